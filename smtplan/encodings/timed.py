"""The interpreter has no clock. On these it raises `Undecided` when a deadline passes."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any

from smtplan.pddl.formulas import UNBOUND, Binding, Condition, Parameter
from smtplan.pddl.interpreter import State
from smtplan.pddl.model import Task
from smtplan.pddl.steps import Step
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


class TimedSteps(Sequence[Step]):
    """Whatever goes through these steps, or a part of them, looks at the clock for each."""

    def __init__(self, steps: Sequence[Step], deadline: Deadline) -> None:
        self._steps, self._deadline = steps, deadline

    def __len__(self) -> int:
        return len(self._steps)

    def __getitem__(self, index: Any) -> Any:
        found: Any = self._steps[index]
        return TimedSteps(found, self._deadline) if isinstance(index, slice) else found

    def __iter__(self) -> Iterator[Step]:
        for step in self._steps:
            self._deadline.check()
            yield step


class TimedState(State):
    """Also looks for each condition and each part of a rule, whose quantifiers are expanded beforehand."""

    def __init__(self, task: TimedTask, state: State) -> None:
        super().__init__(task, state.facts, state.values)
        self._deadline = task.deadline

    def tick(self) -> None:
        self._deadline.check()

    def holds(self, condition: Condition, binding: Binding = UNBOUND) -> bool:
        self._deadline.check()
        return super().holds(condition, binding)
