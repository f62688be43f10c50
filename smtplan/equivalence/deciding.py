"""Decide whether two problems mean the same, trying the cheap arguments first.

A mapping may be proposed by any means. A yes rests on what is proved under it, and a no on an
argument that covers every mapping.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import replace

from smtplan.encodings.colouring import Structure
from smtplan.encodings.propagation import literals
from smtplan.equivalence.enumeration import Listing, compare_listings
from smtplan.equivalence.exclusion import Bounds, constrained, remaining, scenery, telling
from smtplan.equivalence.finding import Argument, Finding
from smtplan.equivalence.goal_states import Effort, GoalStates
from smtplan.equivalence.matching import match
from smtplan.equivalence.result import Question
from smtplan.equivalence.shapes import Structures, goals_under, propose_with, same_rules
from smtplan.equivalence.starts import inequality
from smtplan.equivalence.transport import transport
from smtplan.pddl.formulas import Condition, atom_of, conjuncts
from smtplan.pddl.model import Task
from smtplan.solver.budget import Deadline, Undecided
from smtplan.solver.session import session

# A round closes in on the goal states with some effort and a share of the time that is left, and then
# lists the states if there are at most so many.
_ROUNDS = ((Effort.LIFTED, 0.8, 0), (Effort.GROUND, 0.4, 30_000), (Effort.THOROUGH, 0.5, 10_000_000))


class Comparison:
    def __init__(self, a: Task, b: Task, question: Question, deadline: Deadline) -> None:
        self.a, self.b = self.sides = GoalStates(a, deadline), GoalStates(b, deadline)
        self.question, self._deadline = question, deadline
        self.starts = Structure.of_start(a, question.same_names), Structure.of_start(b, question.same_names)
        self.mapping: dict[str, str] | None = None  # some bijection between the initial states
        self._tasks = a, b
        self._soon = deadline
        self._proposed_at: object = None
        self._obstacle: Undecided | None = None  # that more effort will not remove

    def decide(self) -> Finding:
        """Raises `Undecided`."""
        finding = self._stated_alike() or self._by_starts() or self._by_goals()
        if finding.verdict:
            assert finding.mapping is not None
            with session(inequality(*self.starts, finding.mapping)) as solver:
                if solver.satisfiable(self._deadline):
                    raise AssertionError("the mapping does not keep the initial state")
        return finding

    def _stated_alike(self) -> Finding | None:
        if self.question.only == "init" or self.starts[0].counts() != self.starts[1].counts():
            return None
        goals = conjuncts(self.a.goal), conjuncts(self.b.goal)
        mapping = propose_with(self._tasks, self.starts, goals, self._deadline)
        if mapping is None:
            return None
        for_a, for_b = goals_under(*self._tasks, mapping)
        proved = self.a.entails_logically(for_a) and self.b.entails_logically(for_b)
        return self._entailment(mapping) if proved else None

    def _by_starts(self) -> Finding | None:
        self.mapping = match(*self.starts, self._deadline)
        if self.mapping is None or self.question.only == "init":
            return Finding(self.mapping is not None, Argument.STARTS, self.mapping)
        return None

    def _by_goals(self) -> Finding:
        for effort, share, most_states in _ROUNDS:
            finding = None
            with suppress(Undecided):
                finding = self._close_in(effort, self._deadline.sooner(share * self._deadline.remaining))
            if not finding and most_states and not self._obstacle:
                with suppress(Undecided):
                    finding = self._by_listing(most_states)
            if finding:
                return replace(finding, mapping=finding.mapping or self.mapping)
            if self._obstacle and (self.a.reached or self.b.reached):
                break
            self._deadline.check()
        raise self._obstacle or Undecided("undecided")

    def _close_in(self, effort: Effort, deadline: Deadline) -> Finding | None:
        self._soon = deadline
        for side in self.sides:
            side.work(effort, deadline)
        while not (finding := self._solvability() or self._agreement() or self._separation()):
            if not any(side.narrow(predicates) for side, predicates in self._doubts()):
                return self._by_counterexamples()
        return finding

    def _solvability(self) -> Finding | None:
        for one, other in (self.sides, self.sides[::-1]):
            if one.impossible and (solvable := other.solve()) is not None:
                return Finding(not solvable, Argument.UNSOLVABLE)
        return None

    def _agreement(self) -> Finding | None:
        """Propose a mapping that takes what is known of one goal to what is known of the other."""
        moment = len(self.a.known.true), len(self.b.known.true), self.a.effort
        if moment == self._proposed_at or self.a.impossible or self.b.impossible:
            return None
        self._proposed_at = moment
        certain: list[list[Condition]] = [[*map(atom_of, side.certain())] for side in self.sides]
        more = [side.remainder() for side in self.sides]
        variants = [(certain[0] + more[0], certain[1] + more[1])] if any(more) else []
        variants.append((certain[0], certain[1]))
        for goals in variants:
            mapping = propose_with(self._tasks, self.starts, goals, self._soon)
            if (
                mapping is not None
                and self._entail_each_other(mapping)
                and (found := self._entailment(mapping))
            ):
                return found
        for goals in variants if self.question.placeholder else ():
            for kept in self._sceneries():
                mapping = propose_with(self._tasks, kept, goals, self._soon)
                if mapping is None:
                    break
                if self._entail_each_other(mapping) and (found := transport(self.a, self.b, mapping)):
                    return found
        return None

    def _sceneries(self) -> Iterator[Structures]:
        """A mapping that also keeps which facts may ever hold is likelier to keep reachability."""
        first, second = self._kept()
        yield first, second
        yield first.with_facts("may", self.a.ground.facts), second.with_facts("may", self.b.ground.facts)

    def _entail_each_other(self, mapping: Mapping[str, str]) -> bool:
        for_a, for_b = goals_under(*self._tasks, mapping)
        return self.a.entails(for_a) and self.b.entails(for_b)

    def _entailment(self, mapping: Mapping[str, str]) -> Finding | None:
        return Finding(True, Argument.ENTAILMENT, mapping) if self._keeps_rules(mapping) else None

    def _keeps_rules(self, mapping: Mapping[str, str]) -> bool:
        if same := same_rules(*self._tasks, mapping):
            return same
        self._obstacle = Undecided("constraints", "the goals agree, but the constraints are not the same")
        return False

    def _kept(self) -> Structures:
        """What a bijection between the goal states has to keep."""
        if not self.question.placeholder:
            return self.starts
        return scenery(self.a.task, self.question.same_names), scenery(self.b.task, self.question.same_names)

    def _bounds(self) -> tuple[Bounds, Bounds]:
        a, b = (
            Bounds(side.task, side.certain(), [each.state for each in side.reached]) for side in self.sides
        )
        return telling(a, b)

    def _separation(self) -> Finding | None:
        if not (self.a.reached or self.b.reached):
            return None
        bounds = self._bounds()
        return (
            self._exclusion(bounds)
            if match(*constrained(self._kept(), *bounds), self._soon) is None
            else None
        )

    def _exclusion(self, bounds: tuple[Bounds, Bounds]) -> Finding | None:
        """Propagation only proposed the certain facts. Z3 has to prove those that the argument uses."""
        claims = [(side, each.claim()) for side, each in zip(self.sides, bounds, strict=True) if each.certain]
        proved = all(side.probe(claim) for side, claim in claims)
        return Finding(False, Argument.EXCLUSION, bounds=bounds) if proved else None

    def _doubts(self) -> Iterator[tuple[GoalStates, Collection[str]]]:
        """Where to narrow next. Where one problem has fewer certain facts, a count may settle it."""
        counts = [Counter([fact[0] for fact in side.certain()]) for side in self.sides]
        stated = {fact[0] for side in self.sides for fact, value in literals(side.expanded) if value}
        shortfalls = [
            (name not in stated, -missing, name, number)
            for number in (0, 1)
            for name, missing in (counts[1 - number] - counts[number]).items()
        ]
        for *_, name, number in sorted(shortfalls):
            yield self.sides[number], {name}
        domain = self.a.task.domain
        changing = domain.predicates.keys() - domain.static_predicates
        for predicates in (
            (stated & changing, changing) if self.question.placeholder else (stated & changing,)
        ):
            yield from ((self.b, predicates), (self.a, predicates))

    def _by_counterexamples(self) -> Finding | None:
        """Z3 proposes a mapping, and a goal state on which the goals differ under it rules it out."""
        mapping, bounds = self._surviving(self.starts)
        if mapping is not None:
            return self._entailment(mapping)
        if self.question.placeholder:
            mapping, bounds = self._surviving(self._kept())
        return self._exclusion(bounds) if mapping is None else transport(self.a, self.b, mapping)

    def _surviving(self, kept: Structures) -> tuple[dict[str, str] | None, tuple[Bounds, Bounds]]:
        """A mapping under which the goals entail each other, or else the bounds that leave none."""
        while (mapping := remaining(kept, *(bounds := self._bounds()), self._soon).find()) is not None:
            for_a, for_b = goals_under(*self._tasks, mapping)
            first = self.a.probe(for_a)
            verdicts = {first, first is not False and self.b.probe(for_b)}
            if verdicts == {True}:
                break
            if False not in verdicts:
                raise Undecided("undecided")
        return mapping, bounds

    def _by_listing(self, most_states: int) -> Finding | None:
        for side in self.sides:
            side.work(side.effort, self._deadline)
        a, b = listings = (
            Listing(self.a.ground, self._deadline, most_states),
            Listing(self.b.ground, self._deadline, most_states),
        )
        mapping = compare_listings(self.starts, a, b, self._deadline).mapping
        if mapping is not None:
            agreed = not a.states or self._keeps_rules(mapping)
            return Finding(True, Argument.ENUMERATION, mapping, listings=listings) if agreed else None
        if self.a.task.rules or self.b.task.rules:
            self._obstacle = Undecided(
                "constraints", "the goals differ, but perhaps only where the constraints forbid"
            )
            return None
        if self.question.placeholder:
            mapping = compare_listings(self._kept(), a, b, self._deadline).mapping
        if mapping is not None and a.unread:
            self._obstacle = Undecided(
                "undecided", f"the goal states agree but for `{min(a.unread)}`, which was not followed"
            )
            return None
        return Finding(mapping is not None, Argument.ENUMERATION, goal_mapping=mapping, listings=listings)
