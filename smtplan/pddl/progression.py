"""Rules read forwards, a state at a time, as a search needs: what a formula still asks after this state."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from smtplan.pddl.interpreter import State
from smtplan.pddl.steps import Step
from smtplan.pddl.temporal import (
    BROKEN,
    KEPT,
    Formula,
    Join,
    Next,
    Now,
    Skip,
    Took,
    Until,
    Window,
    join,
    subformulas,
)

# Simplifying treats shared parts as copies, so it stops at this depth, or at so many visits for each part.
_DEEPEST = 50
_VISITS_PER_PART = 50


class Outlook(NamedTuple):
    pending: Formula  # what must hold from the next state on; `BROKEN` if nothing can help
    may_end: bool  # whether the formula holds if the run ends in this state


_MET, _UNMET = Outlook(KEPT, True), Outlook(BROKEN, False)


def progress(formula: Formula, state: State, step: Step | None) -> Outlook:
    """`step` led to this state."""
    known: dict[Formula, Outlook] = {}
    for part in subformulas([formula], _read_now):
        state.tick()
        known[part] = _outlook(part, known, state, step)
    pending, may_end = known[formula]
    return Outlook(_Simplifier(state, _VISITS_PER_PART * len(known)).simplified(pending, _DEEPEST), may_end)


def _read_now(formula: Formula) -> Sequence[Formula]:
    return () if isinstance(formula, Next) else formula.operands


def _outlook(formula: Formula, known: Mapping[Formula, Outlook], state: State, step: Step | None) -> Outlook:
    match formula:
        case Now() | Took():
            return _MET if formula.holds(state, step) else _UNMET
        case Join(every, parts):
            return _joined(every, [known[part] for part in parts])
        case Until(left, right, release):
            later = _joined(not release, (known[left], Outlook(formula, release)))
            return _joined(release, (known[right], later))
        case Next(operand, weak):
            return Outlook(operand, weak)
        case Window(operand, 0) | Skip(operand, 0):
            return known[operand]
        case Window(operand, ahead, every):
            return _joined(every, (known[operand], Outlook(Window(operand, ahead - 1, every), every)))
        case Skip(operand, ahead):
            return Outlook(Skip(operand, ahead - 1), known[operand].may_end)


def _joined(every: bool, parts: Sequence[Outlook]) -> Outlook:
    open_parts = [part for part in parts if part is not (_MET if every else _UNMET)]
    if len(open_parts) < 2:
        return open_parts[0] if open_parts else _MET if every else _UNMET
    pending, may_end = zip(*open_parts, strict=True)
    return Outlook(join(every, pending), all(may_end) if every else any(may_end))


class _Simplifier:
    """Inside a join its other parts may be taken as settled. This keeps what is pending from growing."""

    def __init__(self, state: State, visits: int) -> None:
        self._tick, self._visits = state.tick, visits
        self._settled: dict[Formula, Formula] = {}

    def simplified(self, formula: Formula, depth: int) -> Formula:
        if not isinstance(formula, Join) or depth == 0 or self._visits < 0:
            return formula
        self._tick()
        self._visits -= len(formula.parts)
        parts = [self._settled.get(part, part) for part in formula.parts]
        plain = [part for part in parts if not isinstance(part, Join)]
        self._settled.update(dict.fromkeys(plain, KEPT if formula.every else BROKEN))
        parts = [self.simplified(part, depth - 1) for part in parts]
        for part in plain:
            del self._settled[part]
        return formula if tuple(parts) == formula.parts else join(formula.every, parts)
