"""The interpreter has no clock. On these it raises `Undecided` when a deadline passes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from smtplan.pddl.formulas import UNBOUND, Binding, Condition, Parameter
from smtplan.pddl.interpreter import State
from smtplan.pddl.model import Task
from smtplan.solver.budget import Deadline


class TimedTask(Task):
    """Looks at the clock for each instance of a quantifier."""

    def __init__(self, task: Task, deadline: Deadline) -> None:
        super().__init__(task.domain, task.problem)
        self.deadline = deadline

    def bindings(self, variables: Sequence[Parameter], outer: Binding) -> Iterator[Binding]:
        for binding in super().bindings(variables, outer):
            self.deadline.check()
            yield binding


class TimedState(State):
    """Also looks for each condition, as rules need, whose quantifiers are expanded beforehand."""

    def __init__(self, task: TimedTask, state: State) -> None:
        super().__init__(task, state.facts, state.values)
        self._deadline = task.deadline

    def tick(self) -> None:
        self._deadline.check()

    def holds(self, condition: Condition, binding: Binding = UNBOUND) -> bool:
        self._deadline.check()
        return super().holds(condition, binding)
