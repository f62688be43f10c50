"""Which rules belong to a domain. Its actions decide that, never its name."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Set
from functools import cache
from typing import NamedTuple, TypeAlias

from smtplan.oracles.answer import Declined
from smtplan.oracles.isomorphism import blocksworld, floor_tile, gripper, rover
from smtplan.pddl.formulas import TRUE, Fact, conjuncts, substitute
from smtplan.pddl.model import Action, Domain, Task
from smtplan.pddl.reader import DomainInput, bundled_domain, read_domain

Completion: TypeAlias = Callable[[Task, frozenset[Fact]], Set[Fact]]
Reach: TypeAlias = Callable[[Task], Set[Fact]]


class Rules(NamedTuple):
    complete: Completion
    reach: Reach | None


_added: dict[Hashable, Rules] = {}


def add_domain(domain: DomainInput, complete: Completion, reach: Reach | None = None) -> None:
    """Give the oracle rules for one more domain, for the rest of this process.

    `complete(task, goal)` returns exactly the facts, static ones included, that hold in every reachable
    state that has the goal's facts. It raises `Declined` if there is no such state, or if it cannot tell.

    `reach(task)` serves placeholder mode. It returns facts, of any name, that together with the completed
    goal determine the reachable goal states. By default that is the whole initial state.
    """
    domain = read_domain(domain)
    if domain.functions:
        raise ValueError("rules complete facts, so the domain must have no functions")
    _added[_meaning(domain)] = Rules(complete, reach)


def rules_for(domain: Domain) -> Rules:
    meaning = _meaning(domain)
    rules = _added.get(meaning) or _built_in().get(meaning)
    if rules is None or domain.functions:
        raise Declined("it has no rules for a domain with these actions")
    return rules


@cache
def _built_in() -> dict[Hashable, Rules]:
    rules = {
        "blocksworld": Rules(blocksworld.complete, blocksworld.reach),
        "floor-tile": Rules(floor_tile.complete, floor_tile.reach),
        "gripper": Rules(gripper.complete, gripper.reach),
        "rover-single": Rules(rover.complete, rover.reach),
    }
    return {_meaning(bundled_domain(name)): each for name, each in rules.items()}


def _meaning(domain: Domain) -> Hashable:
    """Equal for domains that differ only in order, or in the names of the domain, actions and parameters."""
    return (
        frozenset(domain.supertypes.items()),
        domain.named_objects,
        frozenset((name, *[p.types for p in parameters]) for name, parameters in domain.predicates.items()),
        frozenset(domain.axioms),
        frozenset(map(_behaviour, domain.actions.values())),
    )


def _behaviour(action: Action) -> Hashable:
    places = {parameter.name: f"? {i}" for i, parameter in enumerate(action.parameters)}
    needed = frozenset(conjuncts(substitute(action.precondition, places)))
    plain = [effect for effect in action.effects if not effect.variables and effect.condition == TRUE]
    others = frozenset(
        (effect.adds, effect.atom.ground(places), effect.variables, substitute(effect.condition, places))
        for effect in action.effects
        if effect not in plain
    )
    added = {effect.atom for effect in plain if effect.adds}
    deleted = {effect.atom for effect in plain if not effect.adds} - added
    # To add what is needed anyway changes nothing, unless a deletion may hit the same fact.
    at_risk = {atom.name for atom in deleted} | {fact[0] for _, fact, _, _ in others}
    added = {atom for atom in added if atom.name in at_risk or substitute(atom, places) not in needed}
    adds, deletes = (frozenset(atom.ground(places) for atom in atoms) for atoms in (added, deleted))
    return (tuple(parameter.types for parameter in action.parameters), needed, adds, deletes, others)
