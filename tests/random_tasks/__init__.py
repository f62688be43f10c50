"""Seeded generators of small tasks, plans, rules and problem pairs, shared by the property tests.

Each takes a `random.Random`, and gives the same result for the same seed in every process.

    domain, problem = random_texts(rng, ADL)         # PDDL text
    task = random_task(rng, random_features(rng))    # the same, read
    task, plans = explored_task(rng, NUMERIC)        # with every reachable state, and a shortest plan to each
    random_condition(rng, task), random_rule(rng, task)      # text
    random_walk(rng, task, 5), random_plan(rng, task)        # lists of steps
    domain, a, b, edit = random_pair(rng, TYPED)
"""

from tests.random_tasks.features import (
    ADL,
    DERIVED,
    EVERYTHING,
    NUMERIC,
    STRIPS,
    TYPED,
    Features,
    random_features,
)
from tests.random_tasks.formulas import random_condition, random_rule
from tests.random_tasks.pairs import Pair, random_pair, renamed
from tests.random_tasks.plans import explore, mutated, random_plan, random_walk
from tests.random_tasks.problems import explored_task, random_goal, random_task, random_texts

__all__ = [
    "ADL",
    "DERIVED",
    "EVERYTHING",
    "NUMERIC",
    "STRIPS",
    "TYPED",
    "Features",
    "Pair",
    "explore",
    "explored_task",
    "mutated",
    "random_condition",
    "random_features",
    "random_goal",
    "random_pair",
    "random_plan",
    "random_rule",
    "random_task",
    "random_texts",
    "random_walk",
    "renamed",
]
