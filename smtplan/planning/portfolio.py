"""Searches, solvers and provers take turns at one planning problem until it is settled.

Turns go by counted work and not by the clock, so the same input gives the same plan on any machine.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from math import inf
from typing import TypeAlias

from smtplan.encodings.grounding import GroundTask
from smtplan.encodings.invariants.kinds import Invariant
from smtplan.encodings.invariants.lifted import task_invariants
from smtplan.encodings.invariants.pairs import Pairs
from smtplan.encodings.invariants.refutation import Refutation, refute
from smtplan.encodings.system import TransitionSystem
from smtplan.encodings.verifier import Rules
from smtplan.pddl.model import Task
from smtplan.pddl.steps import Step
from smtplan.planning.bounded import Deepening, Unrolled
from smtplan.planning.findings import Findings, Proof
from smtplan.planning.search import BreadthFirst, Greedy, Search
from smtplan.planning.space import StateSpace
from smtplan.planning.trimming import trimmed
from smtplan.planning.unreachability import EXHAUSTION, Induction, Sought, by_invariants
from smtplan.solver.budget import Deadline, Undecided

_Turns: TypeAlias = Iterator[float]
"""A strategy at work. After each turn it tells how much work it has done in all."""

_SECOND = 1_000_000  # of work, roughly
_GRACE = 0.1  # seconds of work, to look for a proof once the bound is known to be too low


class Portfolio:
    def __init__(self, task: Task, rules: Rules, max_steps: int | None, deadline: Deadline) -> None:
        self._task, self._rules, self._deadline = task, rules, deadline
        self.findings = Findings(max_steps)
        self.invariants: Sequence[Invariant] = ()

    def run(self) -> None:
        """Ends with the findings settled or beyond the bound, or else raises `Undecided`."""
        # This needs no grounding, so it comes first. It gets more time if there is nothing else to try.
        with suppress(Undecided):
            self._refute(self._deadline.sooner(min(1, self._deadline.remaining / 4)))
        if self.findings.settled:
            return
        try:
            self._take_turns()
        except Undecided as stop:
            if stop.reason != "timeout":
                self._refute(self._deadline)
            if not self.findings.settled:
                raise

    def _strategies(self) -> Iterator[tuple[_Turns, float, float]]:
        """Each with its share of the work, and the seconds of work that it waits before it starts."""
        shortest, rules = self.findings.max_steps is not None, self._rules
        yield self._greedy(), 1 if shortest else 4, 0
        if shortest:
            yield self._breadth_first(), 2, 0
        if shortest or any(rules):
            yield self._deepen(parallel=False), 3 if shortest or rules.custom else 1, 0.02
        if not any(rules):
            yield self._deepen(parallel=True), 1, 0.02
        yield self._prove(), 0.5, 0.02

    def _take_turns(self) -> None:
        findings, failure = self.findings, Undecided("solver-gave-up", "every method gave up")
        _ = self._space  # without it no strategy can work
        clocks = {_paced(turns, share, wait): wait for turns, share, wait in self._strategies()}
        end = inf
        while clocks and not findings.settled:
            strategy = min(clocks, key=clocks.__getitem__)
            if findings.beyond_bound:
                end = min(end, clocks[strategy] + _GRACE)
            if clocks[strategy] > end:
                return
            try:
                clocks[strategy] = next(strategy)
            except (StopIteration, Undecided) as stop:
                failure = stop if isinstance(stop, Undecided) else failure
                del clocks[strategy]
                if not findings.settled:
                    self._deadline.check()
        if not (findings.settled or findings.beyond_bound):
            raise failure

    @cached_property
    def _space(self) -> StateSpace:
        return StateSpace(GroundTask(self._task, self._deadline), self._deadline, rules=self._rules.temporal)

    # Users' rules are opaque to a search. What it proves without them still holds with them.

    def _greedy(self) -> _Turns:
        search = Greedy(self._space, self._deadline)
        for position in search:
            if position.is_goal():
                self._offer(search.plan_to(position.node))
                return
            yield search.work
        self._exhausted(search)

    def _breadth_first(self) -> _Turns:
        search = BreadthFirst(self._space, self._deadline)
        for position in search:
            self.findings.rule_out(search.depth - 1)
            if position.is_goal():
                self._offer(search.plan_to(position.node))
                return
            yield search.work
        self._exhausted(search)

    def _exhausted(self, search: Search) -> None:
        tried = f"the search tried every state that could lead on ({len(search.parents):,} in all)"
        kept = " by a run that keeps the rules" * bool(self._rules.temporal)
        self.findings.proof = Proof(f"{tried}, and the goal is not reached{kept}", EXHAUSTION)

    def _deepen(self, parallel: bool) -> _Turns:
        """A plan is also a parallel plan of as many steps, so a bound on those is a bound on plans."""
        ground = self._space.ground
        yield (setup := _setup_work(ground))
        system = TransitionSystem(
            ground, self._deadline, rules=self._rules, invariants=self.invariants, parallel=parallel
        )
        deepening = Deepening(system, self._deadline)
        while not self.findings.beyond_bound:
            plan = deepening.advance(_effort(deepening.solver))
            self.findings.rule_out(deepening.refuted)
            if plan is not None:
                if self._offer(plan):
                    return
                deepening.exclude(plan)
            yield setup + deepening.solver.work

    def _prove(self) -> _Turns:
        """By the invariants of this problem alone, and then by induction. Neither looks at the rules."""
        ground, sought = self._space.ground, Sought(self._task.problem.goal)
        yield (setup := 2 * _setup_work(ground) + len(ground.facts) ** 2 // 5)
        pairs = None
        with suppress(Undecided):
            pairs = Pairs(ground, soon := self._deadline.sooner(min(10, self._deadline.remaining / 4)))
            self._refute(soon, pairs)
        yield (setup := 2 * setup)
        induction = Induction(ground, sought, self.invariants, pairs, self._deadline)
        while (step := induction.advance(_effort(induction.solver))) is None:
            yield setup + induction.solver.work
        base = Deepening(sought.system(ground, self._deadline, self.invariants), self._deadline)
        while base.refuted < induction.depth - 1:
            if base.advance(_effort(base.solver)) is not None:
                return
            yield setup + induction.solver.work + base.solver.work
        explanation = f"an induction of depth {induction.depth} shows that no run ever reaches the goal"
        self.findings.proof = Proof(explanation, step)

    def _refute(self, deadline: Deadline, pairs: Pairs | None = None) -> None:
        self.invariants = task_invariants(self._task, deadline)
        refutation = refute(self._task, self._task.problem.goal, self.invariants, deadline, pairs=pairs)
        if refutation is not None:
            self.findings.proof = Proof(_contradiction(refutation), by_invariants(refutation))

    def _offer(self, plan: Sequence[Step]) -> bool:
        """Keep the plan, without its detours, unless a user's rule forbids it."""
        if self._rules.custom:
            from smtplan.encodings.user_rules import obeys

            if not obeys(self._task, plan, self._rules.custom, self._deadline):
                return False
        else:
            plan = trimmed(self._space, plan, self._deadline)
        self.findings.found(plan)
        return True


def _paced(turns: _Turns, share: float, wait: float) -> _Turns:
    """A strategy's work as seconds on a clock that all share."""
    return (wait + work / share / _SECOND for work in turns)


def _setup_work(ground: GroundTask) -> int:
    """To encode a task. It is paid in advance, so that a large one does not hold a quick search up."""
    return 60 * sum(len(operator.outcomes) for operator in ground.operators)


def _effort(solver: Unrolled) -> int:
    """Turns grow longer, since a solver that is stopped loses some ground."""
    return max(_SECOND // 10, solver.work // 4)


def _contradiction(refutation: Refutation) -> str:
    needed = [str(invariant) for invariant in refutation.needed]
    if refutation.uses_pairs:
        needed.append("some facts of this problem never change, or never hold together")
    if not needed:
        return "the goal contradicts itself, or facts that no action changes"
    return "\n- ".join(["the goal contradicts what is true in every reachable state:", *needed])
