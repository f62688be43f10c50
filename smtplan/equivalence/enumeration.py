"""Compare two problems by listing all their goal states. It is complete, where there are few states."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from math import inf
from typing import NamedTuple

from smtplan.encodings.colouring import Structure, renamed, value_facts
from smtplan.encodings.grounding import GroundTask
from smtplan.equivalence.matching import match
from smtplan.equivalence.shapes import Structures, named
from smtplan.pddl.formulas import Fact
from smtplan.pddl.steps import Step
from smtplan.planning.search import BreadthFirst
from smtplan.planning.space import Node, StateSpace
from smtplan.solver.budget import Deadline, Undecided

_MOST_FACTS = 2_000_000  # in all goal states of one problem together


class Listing:
    """A task's goal states, nearest first, without static facts and fluents that nothing reads."""

    def __init__(self, ground: GroundTask, deadline: Deadline, most_states: float = inf) -> None:
        space = StateSpace(ground, deadline)
        self._search = BreadthFirst(space, deadline)
        self.states: dict[frozenset[Fact], Node] = {}
        hidden = set(ground.fluents).difference(space.fluents)
        self.unread = {fluent[0] for fluent in hidden}
        domain, size = ground.task.domain, 0
        static = frozenset(fact for fact in ground.always if fact[0] in domain.static_predicates)
        for position in self._search:
            if len(self._search.parents) > most_states or size > _MOST_FACTS:
                raise Undecided("too-large", "there are too many states to list")
            if position.is_goal():
                values = position.state.values.items()
                numbers = {f: v for f, v in values if f[0] not in domain.static_functions and f not in hidden}
                state = frozenset(position.state.facts - static).union(value_facts(numbers))
                self.states[state] = position.node
                size += len(state)

    def plan_to(self, state: frozenset[Fact]) -> list[Step]:
        return self._search.plan_to(self.states[state])

    def beyond(
        self, other: Listing, mapping: Mapping[str, str], deadline: Deadline
    ) -> frozenset[Fact] | None:
        """The nearest goal state whose image is no goal state of the other."""
        for state in self.states:
            deadline.check()
            if renamed(state, mapping) not in other.states:
                return state
        return None

    def with_frequencies(self, structure: Structure) -> Structure:
        """Adds each fact with the number of goal states that it holds in."""
        counts = Counter(fact for state in self.states for fact in state)
        facts = [(f"{count} {fact[0]}", *fact[1:]) for fact, count in counts.items()]
        return structure.with_facts("states", [(str(len(self.states)),), *facts])

    def with_states(self, structure: Structure, deadline: Deadline) -> Structure:
        """Adds each goal state as a nameless object."""
        kinds, facts = dict(structure.kinds), []
        common = frozenset.intersection(*self.states) if self.states else frozenset()
        for number, state in enumerate(self.states):
            deadline.check()
            kinds[f"({number})"] = "(state)"
            facts += [(*fact, f"({number})") for fact in state - common]
        return Structure(kinds, structure.facts).with_facts("state", facts)


class Outcome(NamedTuple):
    mapping: dict[str, str] | None
    structures: Structures  # that it takes to each other, or that no bijection does


def compare_listings(kept: Structures, a: Listing, b: Listing, deadline: Deadline) -> Outcome:
    """A bijection between the structures that also takes A's goal states to B's, if there is one."""
    if a.unread != b.unread:
        raise Undecided("undecided", "only one of the goals reads a number that actions change")
    first, second = a.with_frequencies(kept[0]), b.with_frequencies(kept[1])
    mapping = match(first, second, deadline)
    if mapping is not None and a.beyond(b, mapping, deadline) is not None:
        first, second = a.with_states(first, deadline), b.with_states(second, deadline)
        mapping = match(first, second, deadline)
    return Outcome(None if mapping is None else named(mapping), (first, second))
