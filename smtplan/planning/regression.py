"""The steps that would make one literal true, found from the action schemas without grounding the task."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import islice
from typing import NamedTuple

from smtplan.encodings.propagation import Literal
from smtplan.pddl.formulas import And, Atom, Binding, Condition, Equal, Fact, Not, Parameter, conjuncts
from smtplan.pddl.interpreter import State
from smtplan.pddl.matching import FactIndex
from smtplan.pddl.model import Action, Domain
from smtplan.solver.budget import Deadline

_FEW = 12  # a literal with no more ways than this has them all listed, once
_LIKELY = 3  # how many bindings of one schema are tried at first otherwise


class Schema(NamedTuple):
    """One effect of an action, with all that it needs. Conditions that are no literals are left out."""

    action: Action
    effect: Atom
    variables: Mapping[str, Parameter]
    needs: tuple[tuple[Atom, bool], ...]  # on predicates that change
    tests: tuple[Condition, ...]  # static literals and equalities
    joined: tuple[Atom, ...]  # the positive atoms among both


class Way(NamedTuple):
    schema: Schema
    binding: Binding
    needs: list[Literal]

    def undoes(self) -> list[Literal]:
        """The literals that it is sure to make false."""
        effects = [e for e in self.schema.action.effects if not e.variables and e.condition == And(())]
        made = [(effect.atom.ground(self.binding), effect.adds) for effect in effects]
        return [(fact, not adds) for fact, adds in made if adds or (fact, True) not in made]


@lru_cache(maxsize=64)
def schemas(domain: Domain) -> Mapping[tuple[str, bool], Sequence[Schema]]:
    """By the predicate and sign that they achieve. Those that delete least come first."""
    found = defaultdict(list)
    for action in sorted(domain.actions.values(), key=lambda a: sum(not e.adds for e in a.effects)):
        for effect in action.effects:
            needs, tests, joined = [], [], []
            for part in conjuncts(And((action.precondition, effect.condition))):
                inner = part.operand if isinstance(part, Not) else part
                if isinstance(inner, Equal) or (
                    isinstance(inner, Atom) and inner.name in domain.static_predicates
                ):
                    tests.append(part)
                elif isinstance(inner, Atom) and inner.name not in domain.derived:
                    needs.append((inner, inner is part))
                if isinstance(part, Atom) and part.name not in domain.derived:
                    joined.append(part)
            variables = {each.name: each for each in (*action.parameters, *effect.variables)}
            schema = Schema(action, effect.atom, variables, tuple(needs), tuple(tests), tuple(joined))
            found[effect.atom.name, effect.adds].append(schema)
    return dict(found)


class Regression:
    """Ways to achieve literals in a state whose facts change in place. Each new fact must be `note`d."""

    def __init__(self, state: State, deadline: Deadline) -> None:
        self._state, self._task, self._deadline = state, state.task, deadline
        self._schemas = schemas(state.task.domain)
        self._noted = set(state.facts)
        self._index = FactIndex(sorted(state.facts))  # of all facts that were ever true
        self._listed: dict[Literal, list[Way]] = {}
        self._many: set[tuple[str, bool]] = set()

    def note(self, fact: Fact) -> None:
        if fact not in self._noted:
            self._noted.add(fact)
            self._index.add(fact)

    def ways(self, literal: Literal, every: bool) -> Iterator[Way]:
        """All of them, or else a few whose parameters the current state suggests."""
        kind = literal[0][0], literal[1]
        if literal not in self._listed and kind not in self._many:
            ways = list(islice(self._ways(literal, every=True), _FEW + 1))
            if len(ways) > _FEW:
                self._many.add(kind)
            else:
                self._listed[literal] = ways
        return iter(self._listed[literal]) if literal in self._listed else self._ways(literal, every)

    def _ways(self, literal: Literal, every: bool) -> Iterator[Way]:
        fact, sign = literal
        for schema in self._schemas.get((fact[0], sign), ()):
            if (start := self._unify(schema, schema.effect.args, fact, {})) is None:
                continue
            for binding in islice(
                self._bindings(schema, start, schema.joined, every), None if every else _LIKELY
            ):
                yield Way(schema, binding, [(atom.ground(binding), value) for atom, value in schema.needs])

    def _bindings(
        self, schema: Schema, binding: Binding, atoms: Sequence[Atom], every: bool
    ) -> Iterator[Binding]:
        """Static atoms must match. Others bind what they can, and are left to be achieved otherwise."""
        if len(binding) == len(schema.variables):
            if all(self._state.holds(test, binding) for test in schema.tests):
                yield binding
            return
        self._deadline.check()
        static = self._task.domain.static_predicates
        loose = [
            (self._index.like(atom.ground(binding)), atom)
            for atom in atoms
            if not (every and atom.name not in static)
            and any(a[0] == "?" and a not in binding for a in atom.args)
        ]
        if not loose:
            unbound = [each for name, each in schema.variables.items() if name not in binding]
            if every or not any(each.name in atom.args for each in unbound for atom in schema.joined):
                for full in self._task.bindings(unbound, binding):
                    yield from self._bindings(schema, full, (), every)
            return
        facts, atom = min(loose, key=lambda pair: len(pair[0]))
        rest, matched = [other for _, other in loose if other is not atom], False
        for fact in reversed(facts):
            if (
                fact in self._state.facts
                and (more := self._unify(schema, atom.args, fact, binding)) is not None
            ):
                for full in self._bindings(schema, more, rest, every):
                    matched = True
                    yield full
        if not matched and atom.name not in static:
            yield from self._bindings(schema, binding, rest, every)

    def _unify(self, schema: Schema, terms: Sequence[str], fact: Fact, binding: Binding) -> Binding | None:
        more = dict(binding)
        for term, name in zip(terms, fact[1:], strict=True):
            if term[0] != "?" or term in more:
                if more.get(term, term) != name:
                    return None
            elif self._task.is_a(name, schema.variables[term].types):
                more[term] = name
            else:
                return None
        return more
