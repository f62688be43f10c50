"""Planning as satisfiability: one solver that is given a step more each time it finds no plan."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from smtplan.encodings.system import TransitionSystem
from smtplan.encodings.unrolling import Unrolling
from smtplan.pddl.diagnostics import counted
from smtplan.pddl.steps import Step
from smtplan.solver.budget import Deadline, Undecided
from smtplan.solver.session import Session
from smtplan.solver.smtlib import TRUE, Term, conjunction, implication, negation, parse

_MAX_CHARACTERS = 30_000_000  # Z3 needs some 40 times the memory of the text
_UNITS_PER_WORK = 15  # of Z3's resource counter


class Unrolled:
    """A solver of its own that holds the first layers of an unrolling."""

    def __init__(self, system: TransitionSystem, deadline: Deadline) -> None:
        self.unrolling, self._deadline = Unrolling(system, "_smt"), deadline
        # A used context would answer alike, but perhaps with another plan.
        self.session = Session()
        self.steps = -1
        self._spent = 0
        if system.logic == "QF_UF" and not system.rules.custom:
            self.session.run("(set-logic QF_FD)")  # which selects Z3's SAT solver

    @property
    def work(self) -> int:
        """A repeatable measure of the time spent, comparable to that of a search."""
        return self.session.sent // 6 + self._spent // _UNITS_PER_WORK

    def extend(self, steps: int) -> None:
        while self.steps < steps:
            self.steps += 1
            self.send(self.unrolling.layer(self.steps))

    def send(self, texts: Iterable[str]) -> None:
        for text in texts:
            self._deadline.check()
            if self.session.sent + len(text) > _MAX_CHARACTERS:
                raise Undecided("too-large", f"the formula for {counted(self.steps, 'step')} is too large")
            self.session.run(text)

    def satisfiable(self, assuming: Sequence[Term], effort: int | None = None) -> bool | None:
        """None if that takes more than `effort`, in which case it may be asked again."""
        limit = min((effort or 0) * _UNITS_PER_WORK, 2**32 - 1)
        self.session.run(f"(set-option :rlimit {limit})")
        before = self._count()
        try:
            return self.session.satisfiable(self._deadline, assuming)
        except Undecided as stop:
            if stop.reason != "timeout" and 0 < limit <= self._count() - before:
                return None
            if "canceled" in stop.detail:  # neither by time nor by effort, so by Ctrl-C
                raise KeyboardInterrupt from None
            raise
        finally:
            self._spent = self._count()
            self.session.run("(set-option :rlimit 0)")

    def plan(self) -> list[Step]:
        return self.unrolling.plan(self.steps, lambda terms: [v == TRUE for v in self.session.values(terms)])

    def _count(self) -> int:
        return int(parse(self.session.run("(get-info :rlimit)"))[0][1])


class Deepening:
    """Looks for a plan of 0 steps, then of 1, and so on, so the first that it finds is a shortest."""

    def __init__(self, system: TransitionSystem, deadline: Deadline) -> None:
        self.solver = Unrolled(system, deadline)
        self.refuted = -1  # no plan has this many steps or fewer
        self._asked = -1
        self._custom = bool(system.rules.custom)

    def advance(self, effort: int | None = None) -> list[Step] | None:
        """Work on the next length. None if there is no plan that long, or if `effort` did not suffice."""
        steps = self.refuted + 1
        if self._asked < steps:
            self._ask(steps)
        answer = self.solver.satisfiable([f"plan{steps}"], effort)
        if answer:
            return self.solver.plan()
        if answer is False:
            self.refuted = steps
            self.solver.send(["(pop)" * self._custom, f"(assert (not plan{steps}))"])
        return None

    def exclude(self, plan: Sequence[Step]) -> None:
        """Look for another plan of the present length."""
        taken = conjunction(self.solver.unrolling.taken(step, k) for k, step in enumerate(plan, 1))
        self._require(negation(taken))

    def _ask(self, steps: int) -> None:
        solver, unrolling = self.solver, self.solver.unrolling
        self._asked = steps
        solver.extend(steps)
        definitions, kept = unrolling.rules(steps)
        solver.send(unrolling.commands([(definitions, steps)]))
        solver.send([f"(declare-fun plan{steps} () Bool)"])
        self._require(conjunction((unrolling.reached(steps), unrolling.goal(steps), kept)))
        if self._custom:
            from smtplan.encodings.run_view import user_rules_script

            # In a scope, since each length declares the user's own symbols anew.
            solver.send(["(push)", user_rules_script(unrolling, steps, f"plan{steps}")])

    def _require(self, term: Term) -> None:
        self.solver.send([f"(assert {implication(f'plan{self._asked}', term)})"])
