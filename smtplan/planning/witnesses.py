"""Goal states together with plans that reach them. However a plan was found, it is replayed."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from smtplan.encodings.propagation import Literal, as_literal
from smtplan.pddl.formulas import And, Condition, Or
from smtplan.pddl.interpreter import State, replay, trace
from smtplan.pddl.model import Task
from smtplan.pddl.steps import Step, malformation
from smtplan.pddl.temporal import first_breach
from smtplan.solver.budget import Deadline


class Reached(NamedTuple):
    state: State
    plan: tuple[Step, ...] = ()

    @classmethod
    def start(cls, task: Task) -> Reached:
        return cls(State.initial(task))

    def then(self, steps: Sequence[Step], deadline: Deadline) -> Reached | None:
        """Where these further steps lead, or None if one cannot be taken."""
        task = self.state.task
        if any(malformation(task, step) for step in steps):
            return None
        for taken, state in enumerate(replay(self.state, steps)):
            deadline.check()
            if taken == len(steps):
                return Reached(State(task, frozenset(state.facts), state.values), (*self.plan, *steps))
        return None

    def solves(self) -> bool:
        """Whether the plan meets the task's goal and obeys its constraints."""
        task = self.state.task
        if not self.state.holds(task.problem.goal):
            return False
        return not task.rules or not first_breach(
            task.rules, trace(State.initial(task), self.plan), self.plan
        )


def reasons(state: State, condition: Condition, holds: bool) -> Iterator[Literal]:
    """Literals of the state that are enough for an expanded condition to hold, or to fail."""
    if isinstance(condition, And | Or):
        parts = (part for part in condition.operands if state.holds(part) == holds)
        for part in parts:
            yield from reasons(state, part, holds)
            if isinstance(condition, Or) == holds:
                break
    elif (literal := as_literal(condition)) and literal[0][0] not in state.task.domain.derived:
        yield literal[0], literal[1] == holds
