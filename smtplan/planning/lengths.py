"""Ask one solver for plans of this or that length."""

from __future__ import annotations

from collections.abc import Sequence

from smtplan.encodings.system import TransitionSystem
from smtplan.pddl.steps import Step
from smtplan.planning.bounded import Unrolled
from smtplan.solver.budget import Deadline
from smtplan.solver.smtlib import TRUE, Term, conjunction, implication, negation


class Lengths:
    """`plan` is the last that was found. It obeys users' rules for some values of their own variables."""

    def __init__(self, system: TransitionSystem, deadline: Deadline) -> None:
        self.solver = Unrolled(system, deadline)
        self.plan: list[Step] = []
        self._custom = bool(system.rules.custom)
        self._posed: set[int] = set()

    def has_plan(self, length: int, effort: int | None, also: Term = TRUE) -> bool | None:
        """None if `effort` did not suffice. `also` is a variable that must be true."""
        assuming = [self._switch(length), *([] if also == TRUE else [also])]
        if not self._custom:
            return self._ask(length, assuming, effort)
        from smtplan.encodings.run_view import user_rules_script

        # In a scope, since each length declares the user's own symbols anew.
        with self.solver.session.scope():
            self.solver.send([user_rules_script(self.solver.unrolling, length, assuming[0])])
            return self._ask(length, assuming, effort)

    def exclude(self, plan: Sequence[Step]) -> None:
        taken = conjunction(self.solver.unrolling.taken(step, k) for k, step in enumerate(plan, 1))
        self.solver.send([f"(assert {implication(self._switch(len(plan)), negation(taken))})"])

    def _ask(self, length: int, assuming: list[Term], effort: int | None) -> bool | None:
        if answer := self.solver.satisfiable(assuming, effort):
            self.plan = self.solver.plan()[:length]
        return answer

    def _switch(self, length: int) -> Term:
        """A variable that, if true, makes the first so many steps a plan."""
        name, solver, unrolling = f"plan{length}", self.solver, self.solver.unrolling
        if length not in self._posed:
            self._posed.add(length)
            solver.extend(length)
            definitions, kept = unrolling.rules(length)
            solver.send(unrolling.commands([(definitions, length)]))
            is_plan = conjunction((unrolling.reached(length), unrolling.goal(length), kept))
            solver.send([f"(declare-fun {name} () Bool)(assert {implication(name, is_plan)})"])
        return name
