"""The life of a worker process: read a request, answer its items one by one, and die with the parent."""

from __future__ import annotations

import os
import pickle
import signal
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from math import ceil
from queue import SimpleQueue
from typing import Any, BinaryIO, Literal, NamedTuple

_LONGEST_ALARM = 10**8


class Failure(NamedTuple):
    """Stands for the result of an item that ran too long, killed its worker, or raised."""

    kind: Literal["timeout", "crash", "internal"]
    message: str


def serve() -> None:
    incoming, outgoing = _take_standard_streams()
    requests: SimpleQueue[bytes] = SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()

    def send(message: bytes) -> None:
        try:
            outgoing.write(message)
            outgoing.flush()
        except OSError:
            kill_group(os.getpid())

    while True:
        try:
            work, items, limit = pickle.loads(requests.get())
        except Exception as error:
            send(pickle.dumps(_described(error)))
            continue
        send(pickle.dumps(None))  # the imports are done, so the clock may start
        for item in items:
            send(_answer(work, item, limit))


def kill_group(pid: int) -> None:
    """End a worker together with any planner that it started."""
    with suppress(ProcessLookupError, PermissionError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


def _take_standard_streams() -> tuple[BinaryIO, BinaryIO]:
    """Private copies, so that whatever the work prints or reads cannot garble the conversation."""
    streams = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)
    return streams


def _listen(incoming: BinaryIO, requests: SimpleQueue[bytes]) -> None:
    """The pipe closes however the parent ends, and this thread sees it even while an item hangs."""
    try:
        while True:
            requests.put(pickle.load(incoming))
    finally:
        kill_group(os.getpid())


def _answer(work: Callable[[Any], object], item: object, limit: float | None) -> bytes:
    # The parent keeps the limit. The alarm ends an orphan whose C code never lets the listener run.
    _alarm(0 if limit is None else ceil(min(2 * limit + 5, _LONGEST_ALARM)))
    try:
        return pickle.dumps(work(item))
    except Exception as error:
        return pickle.dumps(Failure("internal", _described(error)))
    finally:
        _alarm(0)


def _alarm(seconds: int) -> None:
    if sys.platform != "win32":
        signal.alarm(seconds)


def _described(error: Exception) -> str:
    frame = traceback.extract_tb(error.__traceback__)[-1]
    return f"{type(error).__name__}: {str(error)[:500]} (in {frame.name}, {os.path.basename(frame.filename)})"
