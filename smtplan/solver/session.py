"""Z3, spoken to in SMT-LIB. Threads that share a context crash, so each has its own."""

from __future__ import annotations

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from smtplan.solver.budget import NO_DEADLINE, Deadline, Undecided
from smtplan.solver.libz3 import Context
from smtplan.solver.smtlib import Term, parse

_LARGEST_LIMIT = 2**32 - 1
# Z3 keeps some memory of all that a context has seen, so one is retired after this much text.
_RETIRE_AFTER = 5_000_000


class Session:
    """One Z3 context with a stack of assertions."""

    def __init__(self) -> None:
        self._context = Context()
        self._limits: tuple[int, int] | None = None
        self.sent = 0
        self.run("(set-option :produce-unsat-assumptions true)")
        self._limit()

    def run(self, script: str) -> str:
        self.sent += len(script)
        return self._context.evaluate(script)

    def satisfiable(self, deadline: Deadline, assuming: Sequence[Term] = ()) -> bool:
        """Whether the assertions have a model. Raises `Undecided` unless Z3 says exactly sat or unsat."""
        answer = self._check(deadline, assuming, effort=0)
        if answer is None:
            raise self._given_up(deadline)
        return answer

    def attempt(self, deadline: Deadline, assuming: Sequence[Term], effort: int) -> bool | None:
        """Like `satisfiable`, but None once `effort` more has been `spent`. It may then be asked again."""
        effort, before = min(effort, _LARGEST_LIMIT), self.spent
        answer = self._check(deadline, assuming, effort)
        if answer is None and self.spent - before < effort:
            raise self._given_up(deadline)
        return answer

    @property
    def spent(self) -> int:
        """Z3's own count of its work, which is the same on every machine."""
        return int(parse(self.run("(get-info :rlimit)"))[0][1])

    def _check(self, deadline: Deadline, assuming: Sequence[Term], effort: int) -> bool | None:
        deadline.check()
        self._limit(min(deadline.milliseconds + 10, _LARGEST_LIMIT), effort)  # so it ends past the deadline
        try:
            answer = self.run(f"(check-sat-assuming ({' '.join(assuming)}))" if assuming else "(check-sat)")
        finally:
            self._limit()  # or a later `push` would fail by these limits
        return {"sat": True, "unsat": False}.get(answer.strip())

    def _limit(self, milliseconds: int = _LARGEST_LIMIT, effort: int = 0) -> None:
        if (milliseconds, effort) == self._limits:
            return
        self._limits = None  # should this be interrupted
        self._context.set_timeout(milliseconds)
        # Unlike :rlimit, this option stays within the context. 0 is no limit.
        self._context.evaluate(f"(set-option :reproducible-resource-limit {effort})")
        self._limits = milliseconds, effort

    def _given_up(self, deadline: Deadline) -> BaseException:
        return given_up(self.run("(get-info :reason-unknown)"), deadline)

    def values(self, terms: Sequence[Term]) -> list[Any]:
        """The values of terms in the last model: "true", "false", or something for `as_number`."""
        return [pair[1] for pair in parse(self.run(f"(get-value ({' '.join(terms)}))"))[0]] if terms else []

    def core(self) -> list[Term]:
        """The assumptions that the last `unsat` needed."""
        literals = parse(self.run("(get-unsat-assumptions)"))[0]
        return [literal if isinstance(literal, str) else f"({' '.join(literal)})" for literal in literals]

    @contextmanager
    def scope(self, script: str = "") -> Iterator[Session]:
        """Whatever is declared or asserted inside is forgotten afterwards."""
        try:
            self.run(f"(push){script}")
            yield self
        finally:
            self.run("(pop)")


def given_up(reason: str, deadline: Deadline) -> BaseException:
    """What to raise for an `unknown` that no limit on effort explains. Z3 swallows Ctrl-C."""
    if "keyboard" in reason:
        return KeyboardInterrupt()
    if deadline.remaining == 0:
        return Undecided("timeout", "the time ran out")
    if "canceled" in reason:  # the SMT core has one word for time, effort and Ctrl-C
        return KeyboardInterrupt()
    return Undecided("solver-gave-up", f"Z3 gave up: {reason.strip()}")


class _Idle(threading.local):
    def __init__(self) -> None:
        self.sessions: list[Session] = []


_idle = _Idle()


@contextmanager
def session(script: str = "") -> Iterator[Session]:
    """An empty session that has run `script`. Contexts are slow to make, so they are used again."""
    borrowed = _borrow()
    try:
        with borrowed.scope(script):
            yield borrowed
    except Undecided:
        _give_back(borrowed)
        raise
    _give_back(borrowed)


def has_model(script: str) -> bool:
    """Like `satisfiable` with no deadline, in one exchange: for a small script the exchanges are the cost."""
    borrowed = _borrow()
    reply = borrowed.run(f"(push){script}(check-sat)(get-info :reason-unknown)(pop)")
    answer, _, reason = reply.partition("\n")
    if answer not in ("sat", "unsat"):
        raise given_up(reason, NO_DEADLINE)
    _give_back(borrowed)
    return answer == "sat"


def _borrow() -> Session:
    return _idle.sessions.pop() if _idle.sessions else Session()


def _give_back(borrowed: Session) -> None:
    if borrowed.sent < _RETIRE_AFTER:
        _idle.sessions.append(borrowed)
