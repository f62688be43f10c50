"""Means-ends search: achieve literals one after another, each by working back from it to the current state.

It grounds nothing and never backtracks far, so it is fast where it works, and failure proves nothing.
"""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from heapq import heappop, heappush
from itertools import count

from smtplan.encodings.propagation import Literal
from smtplan.pddl.formulas import Fact
from smtplan.pddl.interpreter import Inapplicable, State
from smtplan.pddl.steps import Step
from smtplan.planning.regression import Regression, Way
from smtplan.solver.budget import Deadline

_RESTARTS = 3
_PASSES = 4
_WORK = 400  # ways looked at, for each object and each literal to achieve


class _Exhausted(Exception):
    pass


def steer(
    start: State, agenda: Sequence[Literal], optional: Collection[Literal], deadline: Deadline
) -> list[Step] | None:
    """Steps to a state in which all literals of the agenda hold, except perhaps the optional ones."""
    work = _WORK * (len(agenda) + len(start.task.objects))
    for _ in range(_RESTARTS):
        steering = _Steering(start, agenda, optional, work, deadline)
        try:
            missed = steering.run()
        except _Exhausted:
            return None
        if not missed:
            return steering.plan()
        if set(agenda[: len(missed)]) == set(missed):
            return None
        # Something that cannot be undone came too early.
        agenda, work = list(dict.fromkeys([*missed, *agenda])), steering.work
    return None


@dataclass(slots=True)
class _Aim:
    """A literal being achieved in a chosen way."""

    literal: Literal
    way: Way
    unmet: list[Literal]  # when it was last looked at
    tries: int = 0


class _Steering:
    def __init__(
        self,
        start: State,
        agenda: Sequence[Literal],
        optional: Collection[Literal],
        work: int,
        deadline: Deadline,
    ) -> None:
        self._task, self._values, self._facts = start.task, dict(start.values), set(start.facts)
        self._agenda, self._optional, self.work, self._deadline = agenda, optional, work, deadline
        self._state = State(self._task, self._facts, self._values)
        self._regression = Regression(self._state, deadline)
        self._trail: list[tuple[Step, set[Fact]]] = []  # with the facts that each step flipped
        self._wanted: Counter[Literal] = Counter()
        self._urgency: Counter[tuple[str, int]] = Counter()
        self._fragile = {
            literal
            for literal in agenda
            if self._holds(literal)
            and next(self._regression.ways(literal, every=False), None) is None
            and next(self._regression.ways(literal, every=True), None) is None
        }

    def run(self) -> list[Literal]:
        """Goes through the agenda until nothing is undone any more. Gives the literals that it missed."""
        required = [literal for literal in self._agenda if literal not in self._optional]
        for number in range(_PASSES):
            failed = [
                literal for literal in (required if number else self._agenda) if not self._settle(literal)
            ]
            missed = [literal for literal in required if not self._holds(literal)]
            if not missed or set(missed) <= set(failed):
                break
        return missed

    def plan(self) -> list[Step]:
        """The steps taken, without detours that came back to an earlier state."""
        if self._task.domain.functions.keys() - self._task.domain.static_functions - {"total-cost"}:
            return [step for step, _ in self._trail]
        steps: dict[int, Step | None] = {0: None}  # by a hash of the state that each leads to
        state = 0
        for step, flipped in self._trail:
            for fact in flipped:
                state ^= hash(fact)
            while state in steps and next(reversed(steps)) != state:
                steps.popitem()
            steps.setdefault(state, step)
        return [step for step in steps.values() if step is not None]

    def _holds(self, literal: Literal) -> bool:
        return (literal[0] in self._facts) == literal[1]

    def _settle(self, literal: Literal) -> bool:
        if not self._holds(literal):
            length, values = len(self._trail), dict(self._values)
            if not self._achieve(literal):
                while len(self._trail) > length:
                    self._facts ^= self._trail.pop()[1]
                self._values |= values
                return False
        self._wanted[literal] += 1
        return True

    def _achieve(self, literal: Literal) -> bool:
        aims: dict[Literal, _Aim] = {}
        chosen: dict[Literal, _Aim] = {}
        try:
            while self._take_up(literal, aims, chosen):
                while aims and (need := self._next_need(aims)) is None:
                    pass
                if not aims:
                    return True
                assert need is not None
                literal = need
        except Inapplicable:
            pass
        for aim in aims.values():
            self._wanted.subtract(aim.way.needs)
        return False

    def _take_up(self, literal: Literal, aims: dict[Literal, _Aim], chosen: dict[Literal, _Aim]) -> bool:
        if literal in aims:
            return False
        aim = chosen.pop(literal, None)
        if aim is None or any(not self._holds(need) and need not in aim.unmet for need in aim.way.needs):
            found = self._work_back(literal, aims, every=False) or self._work_back(literal, aims, every=True)
            if not found:
                return False
            chosen.update(found)
            aim = chosen.pop(literal)
        aims[literal] = aim
        self._wanted.update(aim.way.needs)
        return True

    def _next_need(self, aims: dict[Literal, _Aim]) -> Literal | None:
        """What the innermost aim lacks. If it lacks nothing, its step is taken and the aim is done."""
        aim = next(reversed(aims.values()))
        needs, name = aim.way.needs, aim.way.schema.action.name
        unmet = [] if self._holds(aim.literal) else [need for need in needs if not self._holds(need)]
        if not unmet:
            if not self._holds(aim.literal):
                self._take(aim.way)
            self._wanted.subtract(aims.pop(aim.literal).way.needs)
            return None
        if aim.tries > 2 * len(needs):
            raise Inapplicable("its needs keep undoing each other")
        if aim.tries and any(need not in aim.unmet[1:] for need in unmet):
            # Achieving that need undid another, so from now on it comes earlier.
            self._urgency[name, needs.index(aim.unmet[0])] += 1
        aim.unmet = sorted(unmet, key=lambda need: -self._urgency[name, needs.index(need)])
        aim.tries += 1
        return aim.unmet[0]

    def _take(self, way: Way) -> None:
        action = way.schema.action
        step = Step(action.name, [way.binding[parameter.name] for parameter in action.parameters])
        added, deleted, values = State(self._task, self._facts, self._values).change(step)
        flipped = (added - self._facts) | (deleted & self._facts)
        self._facts ^= flipped
        self._values |= values
        for fact in sorted(added):
            self._regression.note(fact)
        self._trail.append((step, flipped))

    def _work_back(self, goal: Literal, aims: Collection[Literal], every: bool) -> dict[Literal, _Aim] | None:
        """A way for the goal and for each thing that it needs in turn, as if no step undid anything."""
        found: dict[Literal, _Aim] = {}
        waiting: defaultdict[Literal, list[_Aim]] = defaultdict(list)
        order = count()
        queue = [(0, next(order), goal)]
        while queue and goal not in found:
            self._deadline.check()
            cost, _, literal = heappop(queue)
            for aim in self._options(literal, aims, every):
                lacking = [need for need in aim.unmet if need not in found]
                if not lacking:
                    _solve(aim, found, waiting)
                    break
                for need in lacking:
                    if need not in waiting and need != goal:
                        heappush(queue, (cost + len(aim.unmet), next(order), need))
                    waiting[need].append(aim)
        return found if goal in found else None

    def _options(self, literal: Literal, aims: Collection[Literal], every: bool) -> Iterator[_Aim]:
        """Ways that can be taken at once and undo something that is wanted come last."""
        harmful = []
        for way in self._regression.ways(literal, every):
            self.work -= 1
            if self.work < 0:
                raise _Exhausted
            unmet = [need for need in way.needs if (need[0] in self._facts) != need[1]]
            if any(need in aims or need == literal for need in unmet):
                continue
            if self._fragile and not self._fragile.isdisjoint(way.undoes()):
                continue
            aim = _Aim(literal, way, unmet)
            if not unmet and any(self._wanted[each] for each in way.undoes()):
                harmful.append(aim)
            else:
                yield aim
        yield from harmful


def _solve(aim: _Aim, found: dict[Literal, _Aim], waiting: dict[Literal, list[_Aim]]) -> None:
    pending = [aim]
    while pending:
        aim = pending.pop()
        if aim.literal not in found:
            found[aim.literal] = aim
            ready = [a for a in waiting.get(aim.literal, ()) if all(need in found for need in a.unmet)]
            pending += reversed(ready)
