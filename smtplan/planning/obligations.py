"""Obligations of certificates, built within a deadline and a limit on their size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from io import StringIO
from typing import Any

from smtplan.encodings.blocks import Block
from smtplan.encodings.plan_slice import PlanSlice
from smtplan.encodings.timed import TimedTask
from smtplan.encodings.unrolling import Unrolling
from smtplan.pddl.model import Task
from smtplan.pddl.steps import Step
from smtplan.solver.budget import Deadline, Undecided
from smtplan.solver.certificate import Obligation
from smtplan.solver.smtlib import Term

_MAX_CHARACTERS = 100_000_000


def impossible(
    name: str, unrolling: Unrolling, steps: int, *claims: Term, definitions: Iterable[tuple[Block, int]] = ()
) -> Obligation:
    """That no run of at most so many steps meets the claims."""
    script = StringIO()
    for text in unrolling.script(steps, *claims, definitions=definitions):
        script.write(text)
        if script.tell() > _MAX_CHARACTERS:
            raise Undecided("too-large", f"the obligation `{name}` is too large")
    return Obligation(name, script.getvalue())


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


class TimedSlice(PlanSlice):
    """Looks at the clock for each step, and for each term that it names."""

    def __init__(
        self, task: Task, steps: Sequence[Step], deadline: Deadline, *, history: bool = False
    ) -> None:
        self._deadline = deadline
        super().__init__(TimedTask(task, deadline), TimedSteps(steps, deadline), history=history)

    def define(self, sort: str, term: Term) -> Term:
        self._deadline.check()
        return super().define(sort, term)

    def obligation(self, name: str, claim: Term, *, satisfiable: bool = False) -> Obligation:
        return Obligation(
            name, f"(set-logic ALL)\n{self.script}\n(assert {claim})\n(check-sat)\n", satisfiable
        )
