"""Processes that run unified-planning.

It cannot be interrupted, keeps its terms in one global table that only grows, and prints. In a process
of its own none of that reaches the caller. Loading it is slow, so an idle process is kept for the next call.
"""

from __future__ import annotations

import atexit
import json
import os
import subprocess
import sys
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

from smtplan.oracles.answer import Clock, Declined

_SCRIPT = Path(__file__).with_name("worker.py")
_JOBS_PER_WORKER = 200  # bounds the memory that its table takes
_SECONDS_TO_STOP = 0.5
_FOR_EVER = 1e6  # seconds; a much longer wait overflows the system's timers


class _Worker:
    def __init__(self) -> None:
        self.jobs = 0
        self.process = subprocess.Popen(
            [sys.executable, "-P", _SCRIPT],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def exchange(self, request: dict[str, Any]) -> dict[str, Any]:
        assert self.process.stdin and self.process.stdout
        self.jobs += 1
        self.process.stdin.write(json.dumps(request).encode() + b"\n")
        self.process.stdin.flush()
        reply: dict[str, Any] = json.loads(self.process.stdout.readline())
        return reply

    def stop(self) -> None:
        """Ask first, so that it can end its planner and remove its files."""
        self.process.terminate()
        try:
            self.process.wait(_SECONDS_TO_STOP)
        except subprocess.TimeoutExpired:
            self.process.kill()
        with suppress(OSError), self.process:  # closes the pipes
            pass


# By process id, since a forked child must leave its parent's workers alone.
_idle: dict[int, deque[_Worker]] = {}


def ask(request: dict[str, Any], clock: Clock) -> dict[str, Any]:
    """Have a worker that no other thread is using answer the request in time."""
    clock.check()
    idle = _idle.setdefault(os.getpid(), deque())
    worker = _take(idle)
    reusable = False
    # A read from a pipe has no timeout on every platform, but waiting for a thread has.
    with ThreadPoolExecutor(1) as thread:
        try:
            seconds = clock.remaining if clock.remaining < _FOR_EVER else None
            reply = thread.submit(worker.exchange, request | {"seconds": seconds}).result(seconds)
            reusable = worker.jobs < _JOBS_PER_WORKER
            return reply
        except TimeoutError:
            raise Declined("the time ran out") from None
        except (OSError, ValueError):
            raise Declined("the process that runs unified-planning ended without an answer") from None
        finally:
            if reusable:
                idle.append(worker)
            else:
                worker.stop()


def _take(idle: deque[_Worker]) -> _Worker:
    with suppress(IndexError):
        while (worker := idle.pop()).process.poll() is not None:  # Ctrl-C at a prompt ends idle workers
            worker.stop()
        return worker
    try:
        return _Worker()
    except OSError as error:
        raise Declined(f"cannot start a process for unified-planning ({error})") from None


@atexit.register
def _stop_idle() -> None:
    for worker in _idle.pop(os.getpid(), ()):
        worker.stop()
