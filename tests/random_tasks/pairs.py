"""Pairs of problems that are hard to tell apart. An edit does not settle whether a pair is equivalent."""

from dataclasses import replace
from typing import NamedTuple

from smtplan.pddl.formulas import And, Not, Or, atom_of, conjuncts, substitute
from smtplan.pddl.model import Task
from smtplan.pddl.reader import read_condition
from smtplan.pddl.writer import write_domain, write_problem
from tests.random_tasks.features import STRIPS
from tests.random_tasks.formulas import Formulas
from tests.random_tasks.problems import explored_task, random_goal


class Pair(NamedTuple):
    domain: str
    a: str
    b: str
    edit: str


def random_pair(rng, features=STRIPS, limit=200):
    """A problem with at most `limit` states and an edited copy, mostly renamed, in either order."""
    task, plans = explored_task(rng, features, limit)
    edits = _Edits(rng, task, list(plans), features)
    name = rng.choice(_EDITS + ["exclude_state", "restate_goal", "negate_implied"] * features.adl)
    edited = getattr(edits, name)()
    if rng.random() < 0.7:
        edited = renamed(rng, Task(task.domain, edited))
    texts = [write_problem(task.problem), write_problem(edited)]
    rng.shuffle(texts)
    return Pair(write_domain(task.domain), *texts, name)


def renamed(rng, task):
    """The task's problem with its objects in another order, under new names or each other's."""
    names = [name for name in task.problem.objects if name not in task.domain.named_objects]
    fresh = [f"o{i}" for i in range(len(names))] if rng.random() < 0.6 else names
    mapping = dict(zip(names, rng.sample(fresh, len(fresh)), strict=True))
    problem = task.problem
    objects = sorted((mapping.get(name, name), kind) for name, kind in problem.objects.items())
    return replace(
        problem,
        objects=dict(objects),
        init=frozenset(_mapped(fact, mapping) for fact in problem.init),
        values={_mapped(fluent, mapping): value for fluent, value in problem.values.items()},
        goal=substitute(problem.goal, mapping),
    )


def _mapped(fact, mapping):
    return (fact[0], *[mapping.get(name, name) for name in fact[1:]])


_EDITS = [
    *["add_implied", "drop_goal", "permute_goal"] * 3,
    *["nothing", "complete_goal", "add_possible", "add_goal", "new_goal"],
    *["drop_fact", "add_fact", "move_start", "permute_start", "change_object"],
]


class _Edits:
    def __init__(self, rng, task, states, features):
        self.rng, self.task, self.states, self.features = rng, task, states, features
        self.problem = task.problem
        self.goals = [state for state in states if state.holds(task.problem.goal)] or states
        self.implied = sorted(frozenset.intersection(*[state.facts for state in self.goals]))

    def nothing(self):
        return self.problem

    def add_implied(self):
        changing = [fact for fact in self.implied if fact[0] not in self.task.domain.static_predicates]
        return self._also(map(atom_of, self._some(changing or self.implied)))

    def negate_implied(self):
        never = self._facts(self.states) - self._facts(self.goals)
        return self._also(Not(atom_of(fact)) for fact in self._some(sorted(never)))

    def complete_goal(self):
        return replace(self.problem, goal=And(tuple(map(atom_of, self.implied))))

    def add_possible(self):
        return self._also(map(atom_of, self._some(sorted(self._facts(self.goals)))[:1]))

    def add_goal(self):
        return self._also([self._atom(self.task.domain.predicates)])

    def drop_goal(self):
        parts = conjuncts(self.problem.goal)
        return replace(self.problem, goal=And(tuple(self.rng.sample(parts, max(0, len(parts) - 1)))))

    def permute_goal(self):
        return replace(self.problem, goal=substitute(self.problem.goal, self._permutation()))

    def new_goal(self):
        goal = random_goal(self.rng, self.task, self.features)
        return replace(self.problem, goal=read_condition(self.task, goal))

    def exclude_state(self):
        return self._also([Not(self._describe(self.rng.choice(self.rng.choice([self.goals, self.states]))))])

    def restate_goal(self):
        """A few goal states, listed. That is the same goal if there are no more."""
        return replace(self.problem, goal=Or(tuple(map(self._describe, self.goals[:4]))))

    def drop_fact(self):
        return replace(self.problem, init=self.problem.init - set(self._some(sorted(self.problem.init))[:1]))

    def add_fact(self):
        domain = self.task.domain
        basic = {name: p for name, p in domain.predicates.items() if name not in domain.derived}
        return replace(self.problem, init=self.problem.init | {self._atom(basic).ground({})})

    def move_start(self):
        state = self.rng.choice(self.states)
        return replace(self.problem, init=state.facts, values=state.values)

    def permute_start(self):
        mapping = self._permutation()
        return replace(self.problem, init=frozenset(_mapped(fact, mapping) for fact in self.problem.init))

    def change_object(self):
        objects = dict(self.problem.objects)
        name = self.rng.choice(list(objects))
        if objects[name] == "thing":
            return replace(self.problem, objects=objects | {name: "crate"})
        return replace(self.problem, objects=objects | {"extra": objects[name]})

    def _also(self, parts):
        return replace(self.problem, goal=And((*conjuncts(self.problem.goal), *parts)))

    def _some(self, items):
        return self.rng.sample(items, min(len(items), self.rng.randint(1, 3)))

    def _facts(self, states):
        return {fact for state in states for fact in state.facts}

    def _atom(self, predicates):
        formulas = Formulas(self.rng, self.task.domain, self.task.objects, self.features)
        return read_condition(self.task, formulas.applied(predicates, {}))

    def _describe(self, state):
        changing = self._facts(self.states) - frozenset.intersection(*[s.facts for s in self.states])
        return And(tuple(atom_of(f) if f in state.facts else Not(atom_of(f)) for f in sorted(changing)))

    def _permutation(self):
        """Objects to others of their type. Constants move too, which no bijection can undo."""
        mapping = {}
        for kind in dict.fromkeys(self.task.objects.values()):
            names = [name for name, other in self.task.objects.items() if other == kind]
            mapping |= zip(names, self.rng.sample(names, len(names)), strict=True)
        return mapping
