"""The answer to "is there a plan?", and its explanation in words."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from fractions import Fraction

from smtplan.encodings.timed import TimedState, TimedTask
from smtplan.encodings.verifier import Rules
from smtplan.pddl.diagnostics import counted
from smtplan.pddl.interpreter import State, replay
from smtplan.pddl.model import Rule, Task
from smtplan.pddl.plans import Plan
from smtplan.pddl.steps import Step, malformation
from smtplan.pddl.temporal import first_breach
from smtplan.pddl.writer import write_number
from smtplan.results import Result
from smtplan.solver.budget import Deadline


@dataclass(frozen=True, kw_only=True)
class Solution(Result):
    """Whether there is a plan. `no_plan_within` is the longest length that has been ruled out, if any."""

    verdict_field = "solvable"

    solvable: bool | None
    plan: Plan | None = None
    shortest: bool = False  # proved to be
    no_plan_within: int | None = None
    cost: Fraction | None = None
    cause: str | None = None

    def feedback(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        within = f"No plan has at most {counted(self.no_plan_within or 0, 'step')}."
        if self.plan is not None:
            # As comments, so that the whole text is a plan file.
            cost = (
                ""
                if self.cost in (None, len(self.plan))
                else f", cost {write_number(self.cost or Fraction())}"
            )
            yield f"; Found a {'shortest ' * self.shortest}plan: {counted(len(self.plan), 'step')}{cost}."
            if self.cause:
                yield f"; It is unknown whether there is a shorter one: {self.cause}."
            yield from self.plan
        elif self.solvable is False:
            yield "There is no plan."
            yield f"Proof: {self.cause}."
        elif self.reason == "bound":
            yield within
            yield f"{(self.cause or 'it is unknown whether there is a longer one').capitalize()}."
        else:
            yield f"It is unknown whether there is a plan: {self.cause}."
            if self.no_plan_within is not None:
                yield within


def replayed(task: Task, plan: Sequence[Step], rules: Sequence[Rule], deadline: Deadline) -> State | None:
    """The state in which a valid plan ends, or None if it is not valid."""
    timed = TimedTask(task, deadline)
    taken, end = 0, State.initial(timed)

    def states() -> Iterator[State]:
        nonlocal taken, end
        for number, state in enumerate(replay(end, plan)):
            deadline.check()
            taken, end = number, state
            yield TimedState(timed, state)

    if any(malformation(task, step) for step in plan) or first_breach(rules, states(), plan) is not None:
        return None
    return end if taken == len(plan) and end.holds(task.problem.goal) else None


def is_valid(task: Task, plan: Sequence[Step], rules: Rules, deadline: Deadline) -> bool:
    if replayed(task, plan, rules.temporal, deadline) is None:
        return False
    if not rules.custom:
        return True
    from smtplan.encodings.user_rules import obeys

    return obeys(task, plan, rules.custom, deadline)
