"""Small tools for writing rules."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set

from smtplan.oracles.answer import Declined
from smtplan.pddl.formulas import Fact


def rows(facts: Iterable[Fact], predicate: str) -> list[tuple[str, ...]]:
    """The arguments of each fact of the predicate."""
    return [fact[1:] for fact in facts if fact[0] == predicate]


def column(facts: Iterable[Fact], predicate: str, place: int = 0) -> list[str]:
    """One argument of each fact of the predicate, with repetitions."""
    return [row[place] for row in rows(facts, predicate)]


def table(facts: Iterable[Fact], predicate: str) -> dict[str, str]:
    """The first argument of each fact of the predicate, to its second."""
    return {row[0]: row[1] for row in rows(facts, predicate)}


def distinct(names: list[str]) -> bool:
    return len(set(names)) == len(names)


def each_once(names: list[str], wanted: Iterable[str]) -> bool:
    return sorted(names) == sorted(wanted)


def neighbours(edges: Iterable[tuple[str, ...]]) -> Mapping[str, Set[str]]:
    found = defaultdict(set)
    for source, target in edges:
        found[source].add(target)
    return found


def closure(start: str, edges: Mapping[str, Set[str]]) -> frozenset[str]:
    reached, pending = {start}, [start]
    while pending:
        fresh = {name for name in edges.get(pending.pop(), ()) if name not in reached}
        reached |= fresh
        pending += fresh
    return frozenset(reached)


def assume_well_formed(holds: bool) -> None:
    if not holds:
        raise Declined("an initial state is ill-formed")


def assume_reachable(holds: bool) -> None:
    if not holds:
        raise Declined("a goal is contradictory or out of reach")
