"""Candidate invariants, guessed from the shape of the actions. A wrong guess costs only time."""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, islice, product
from typing import NamedTuple, TypeAlias

from smtplan.encodings.invariants.kinds import ANY, Acyclic, Group, Implication, Signature, variable
from smtplan.pddl.formulas import TRUE, Atom, Equal, Not, Parameter, conjuncts, walk
from smtplan.pddl.model import Action, Domain
from smtplan.solver.budget import Deadline

_MAX_SHAPES = 3000
_MAX_ANY = 2
_MAX_JOINT = 60

Shape: TypeAlias = tuple[tuple[str, tuple[int, ...]], ...]
"""The members of a group: each predicate, with the arguments at which it has the parameters."""


class Sketch(NamedTuple):
    """The atoms that an action plainly needs and changes."""

    required: list[Atom]
    needs: list[Atom]  # also by the conditions of effects
    forbids: list[Atom]
    adds: list[Atom]
    deletes: list[Atom]
    certain: list[Atom]  # those added whatever the state
    types: dict[str, tuple[str, ...]]

    @classmethod
    def of(cls, action: Action) -> Sketch:
        required = conjuncts(action.precondition)
        parts = [*required, *(part for effect in action.effects for part in conjuncts(effect.condition))]
        adds = [e for e in action.effects if e.adds and e.atom not in required]
        variables = [*action.parameters, *(v for effect in action.effects for v in effect.variables)]
        return cls(
            required=[part for part in required if isinstance(part, Atom)],
            needs=list(dict.fromkeys(part for part in parts if isinstance(part, Atom))),
            forbids=[p.operand for p in parts if isinstance(p, Not) and isinstance(p.operand, Atom)],
            adds=[effect.atom for effect in adds],
            deletes=[effect.atom for effect in action.effects if not effect.adds],
            certain=[e.atom for e in action.effects if e.adds and e.condition == TRUE],
            types={v.name: v.types for v in variables},
        )

    def afterwards(self) -> list[Atom]:
        kept = [atom for atom in self.needs if atom not in self.deletes]
        return list(dict.fromkeys([*self.adds, *self.certain, *kept]))


class Guesser:
    """Raises `Undecided` at the deadline."""

    def __init__(self, domain: Domain, deadline: Deadline) -> None:
        self._domain, self._deadline = domain, deadline
        self._sketches = [Sketch.of(action) for action in domain.actions.values()]
        self._adders: defaultdict[str, list[tuple[Sketch, Atom]]] = defaultdict(list)
        self._users: defaultdict[str, list[tuple[Sketch, Atom]]] = defaultdict(list)
        for sketch in self._sketches:
            for atom in sketch.adds:
                self._adders[atom.name].append((sketch, atom))
            for atom in sketch.required:
                self._users[atom.name].append((sketch, atom))
        self._changing = [
            name
            for name in domain.predicates
            if name not in domain.static_predicates and name not in domain.derived
        ]

    def signatures(self) -> Iterator[Signature]:
        """The declared types, widened by whatever the actions put there."""
        for name in self._changing:
            parameters = []
            for place, declared in enumerate(self._domain.predicates[name]):
                added = [self._types(sketch, atom.args[place]) for sketch, atom in self._adders[name]]
                parameters.append(Parameter(variable(place), self._widest([declared.types, *added])))
            if any(parameter.types != ("object",) for parameter in parameters):
                yield Signature(name, tuple(parameters))

    def _types(self, sketch: Sketch, term: str) -> tuple[str, ...]:
        return sketch.types.get(term) or (self._domain.constants.get(term, "object"),)

    def _widest(self, unions: Iterable[tuple[str, ...]]) -> tuple[str, ...]:
        names = {name for union in unions for name in union}
        return tuple(sorted(name for name in names if names & self._domain.supertypes[name] == {name}))

    def mutexes(self) -> list[Group]:
        """Grow each atom into sets in which whatever adds a member also removes one."""
        seen = dict.fromkeys(self._seeds())
        pending, balanced = deque(seen), []
        while pending:
            self._deadline.check()
            shape = pending.popleft()
            plausible, wider = self._balance(shape)
            if plausible and (len(shape) > 1 or len(shape[0][1]) < self._arity(shape[0][0])):
                balanced.append(shape)
            for each in wider:
                if each not in seen and len(seen) < _MAX_SHAPES:
                    seen[each] = None
                    pending.append(each)
        coarse = {coarser for shape in balanced for coarser in _coarsenings(shape)}
        return [self._group(shape) for shape in balanced if shape not in coarse]

    def _arity(self, name: str) -> int:
        return len(self._domain.predicates[name])

    def _seeds(self) -> Iterator[Shape]:
        for name in self._changing:
            places = range(self._arity(name))
            for free in range(min(len(places), _MAX_ANY) + 1) if self._adders[name] else ():
                yield from (((name, kept),) for kept in combinations(places, len(places) - free))

    def _balance(self, shape: Shape) -> tuple[bool, list[Shape]]:
        """Whether the shape could be a mutex group, and the wider ones that could mend its first fault."""
        places = dict(shape)
        plausible, wider = True, list[Shape]()
        for name in places:
            if any(_crowded(places, atom, sketch.required) for sketch, atom in self._users[name]):
                return False, []  # it could hold only by keeping that action from ever being taken
            for sketch, added in self._adders[name]:
                if _crowded(places, added, sketch.certain):
                    return False, []
                key = _key(places, added)
                if any(atom in sketch.deletes for atom in sketch.needs if _key(places, atom) == key):
                    continue
                removed = [*sketch.deletes, *sketch.forbids]
                plausible &= any(atom != added and _key(places, atom) == key for atom in removed)
                wider = wider or [
                    _normal([*shape, (atom.name, spots)])
                    for atom in removed
                    if atom.name not in places and atom.name in self._changing
                    if key or not atom.args or self._adders[atom.name]  # else it counts a whole supply
                    for spots in _occurrences(key or (), atom)
                ]
                if not (plausible or wider):
                    return False, []
        return plausible, wider

    def _group(self, shape: Shape) -> Group:
        members = [
            Atom(name, tuple(variable(at.index(i)) if i in at else ANY for i in range(self._arity(name))))
            for name, at in shape
        ]
        return Group(tuple(Parameter(variable(i)) for i in range(len(shape[0][1]))), tuple(members))

    def covers(self, mutex: Group) -> list[Group]:
        """That some member is always true: of any object, and of each sort of object that the actions use."""
        places = {name: tuple(place - 1 for place in at) for name, at in mutex.places.items()}
        cover = replace(mutex, at_most=False, at_least=True, exempt=frozenset())
        sorts = [cover] + [
            replace(cover, parameters=parameters, guard=guard)
            for parameters, guard in dict.fromkeys(self._sorts(places))
        ]
        return list(dict.fromkeys(sorts))

    def _sorts(
        self, places: dict[str, tuple[int, ...]]
    ) -> Iterator[tuple[tuple[Parameter, ...], tuple[Atom, ...]]]:
        static = self._domain.static_predicates
        for name, at in places.items():
            declared = self._domain.predicates[name]
            yield tuple(Parameter(variable(i), declared[place].types) for i, place in enumerate(at)), ()
        for sketch in self._sketches:
            for key in filter(None, (_key(places, atom) for atom in (*sketch.needs, *sketch.deletes))):
                parameters = tuple(Parameter(variable(i), self._types(sketch, t)) for i, t in enumerate(key))
                tests = [
                    [
                        Atom(a.name, (variable(i),))
                        for a in sketch.needs
                        if a.args == (t,) and a.name in static
                    ]
                    for i, t in enumerate(key)
                ]
                yield from ((parameters, guard) for guard in product(*filter(None, tests)))

    def relations(self) -> list[Implication | Acyclic]:
        return [*self._acyclic_relations(), *self._implications()]

    def _implications(self) -> list[Implication]:
        """One atom implies another if that one is true after each action that adds the first."""
        found = dict.fromkeys(
            implication
            for sketch in self._sketches
            for premise, conclusion in product(sketch.adds, sketch.afterwards())
            if (implication := self._implication((premise,), conclusion)) and not self._undone(implication)
        )
        while True:
            by_premise = defaultdict(list)
            for implication in found:
                by_premise[implication.premises[0].name].append(implication)
            unsupported = [each for each in found if not self._supported(each, by_premise)]
            if not unsupported:
                return list(found)
            for each in unsupported:
                del found[each]

    def _supported(self, implication: Implication, known: defaultdict[str, list[Implication]]) -> bool:
        self._deadline.check()
        for sketch, added in self._adders[implication.premises[0].name]:
            implied = [_conclusion(each, atom) for atom in sketch.needs for each in known[atom.name]]
            if _conclusion(implication, added) not in [*sketch.afterwards(), *implied]:
                return False
        return True

    def joint_implications(self) -> list[Implication]:
        """Two atoms that imply a third, as a carrier's place and its load imply the place of the load."""
        return list(islice(dict.fromkeys(self._joint()), _MAX_JOINT))

    def _joint(self) -> Iterator[Implication]:
        for sketch in self._sketches:
            true = [atom for atom in sketch.afterwards() if atom.name in self._changing and atom.args]
            for first, second, third in product(sketch.adds, true, true):
                a, b, c = set(first.args), set(second.args), set(third.args)
                linked = a ^ b <= c and not (c <= a or c <= b)  # no variable is idle, and no premise
                implication = self._implication((first, second), third) if linked else None
                if implication and not self._undone(implication):
                    yield implication

    def _undone(self, implication: Implication) -> bool:
        """Whether some action plainly leaves the premises true, and has no word for the conclusion."""
        self._deadline.check()
        for sketch in self._sketches:
            true = sketch.afterwards()
            for atoms in product(*[[a for a in true if a.name == p.name] for p in implication.premises]):
                conclusion = _conclusion(implication, *atoms)
                if conclusion is None or conclusion in true:
                    continue
                if conclusion in sketch.deletes or (len(atoms) > 1 and any(a in sketch.adds for a in atoms)):
                    return True
        return False

    def _implication(self, premises: Sequence[Atom], conclusion: Atom) -> Implication | None:
        terms = dict.fromkeys(arg for premise in premises for arg in premise.args)
        if conclusion in premises or conclusion.name in self._domain.derived:
            return None
        if not terms.keys() >= set(conclusion.args) or (terms and not conclusion.args):
            return None
        names = {term: variable(number) for number, term in enumerate(terms)}
        *renamed, last = (Atom(atom.name, atom.ground(names)[1:]) for atom in (*premises, conclusion))
        return Implication(tuple(renamed), last)

    def _acyclic_relations(self) -> list[Acyclic]:
        """The binary predicates whose two arguments are the same sort of thing."""
        sort = self._argument_sorts()
        binary = [name for name in self._changing if self._arity(name) == 2 and self._adders[name]]
        alike = [name for name in binary if sort[name, 0] is sort[name, 1]]
        return [Acyclic(name) for name in alike if self._overlap(*self._domain.predicates[name])]

    def _overlap(self, first: Parameter, second: Parameter) -> bool:
        kinds = self._domain.supertypes.values()
        return any(not (above.isdisjoint(first.types) or above.isdisjoint(second.types)) for above in kinds)

    def assumptions(self) -> Iterator[Implication]:
        """That a static relation never links an object to itself. A proof may need this of the start."""
        sort = self._argument_sorts()
        for name in filter(self._domain.static_predicates.__contains__, self._domain.predicates):
            args = tuple(map(variable, range(self._arity(name))))
            for i, j in combinations(range(len(args)), 2):
                if sort[name, i] is sort[name, j]:
                    yield Implication((Atom(name, args),), Not(Equal(args[i], args[j])))

    def _argument_sorts(self) -> dict[tuple[str, int], set[tuple[str, int]]]:
        """Arguments are of one sort if some variable of an action stands at both."""
        sort = {(name, i): {(name, i)} for name in self._domain.predicates for i in range(self._arity(name))}
        for action in self._domain.actions.values():
            uses = defaultdict(list)
            for atom in (a for formula in action.formulas() for a in walk(formula) if isinstance(a, Atom)):
                for place, term in enumerate(atom.args):
                    uses[term].append((atom.name, place))
            for arguments in uses.values():
                merged = set().union(*[sort[argument] for argument in arguments])
                sort.update(dict.fromkeys(merged, merged))
        return sort


def _key(places: dict[str, tuple[int, ...]], atom: Atom) -> tuple[str, ...] | None:
    return tuple([atom.args[place] for place in places[atom.name]]) if atom.name in places else None


def _crowded(places: dict[str, tuple[int, ...]], member: Atom, atoms: Iterable[Atom]) -> bool:
    """Whether another member of the same instance is among the atoms."""
    key = _key(places, member)
    return any(atom != member and _key(places, atom) == key for atom in atoms)


def _occurrences(key: tuple[str, ...], atom: Atom) -> Iterator[tuple[int, ...]]:
    options = [[place for place, arg in enumerate(atom.args) if arg == term] for term in key]
    return (places for places in product(*options) if len(set(places)) == len(places))


def _normal(members: Iterable[tuple[str, tuple[int, ...]]]) -> Shape:
    """The same shape however its members and its parameters were ordered."""
    members = sorted(members)
    order = sorted(range(len(members[0][1])), key=members[0][1].__getitem__)
    return tuple((name, tuple([places[i] for i in order])) for name, places in members)


def _coarsenings(shape: Shape) -> Iterator[Shape]:
    """The shape with fewer parameters. Such a group holds only where there is one object to count."""
    size = len(shape[0][1])
    for kept in (kept for fewer in range(size) for kept in combinations(range(size), fewer)):
        yield _normal((name, tuple([places[i] for i in kept])) for name, places in shape)


def _conclusion(implication: Implication, *premises: Atom) -> Atom | None:
    """What follows from these atoms, or None if they do not fit the premises."""
    assert isinstance(implication.conclusion, Atom)
    binding: dict[str, str] = {}
    for pattern, atom in zip(implication.premises, premises, strict=True):
        if any(
            binding.setdefault(name, arg) != arg for name, arg in zip(pattern.args, atom.args, strict=True)
        ):
            return None
    return Atom(implication.conclusion.name, implication.conclusion.ground(binding)[1:])
