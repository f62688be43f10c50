"""The parts of the reward for a problem."""

from __future__ import annotations

from collections.abc import Collection
from functools import partial

from smtplan.batch import cells
from smtplan.equivalence import equivalent
from smtplan.pddl.diagnostics import InputError
from smtplan.pddl.interpreter import State
from smtplan.pddl.model import Task
from smtplan.pddl.reader import read_task, require_certain_start
from smtplan.rewards.attempts import Attempt, Parts
from smtplan.solver.budget import Deadline


def problem_parts(attempt: Attempt, wanted: Collection[str], deadline: Deadline) -> Parts:
    columns, root = attempt.columns, attempt.root
    domain = cells.as_domain(columns["domain"], root)
    reference = read_task(domain, cells.as_reference(columns["problem"], "problem", root))
    require_certain_start(reference, "equiv")
    placeholder = cells.placeholder_in(columns)
    try:
        candidate = read_task(reference.domain, attempt.own_words, "b")
        return _parts(reference, candidate, placeholder, wanted, deadline)
    except InputError as error:
        if error.input in ("domain", "a"):
            raise
        return {}


def _parts(
    reference: Task, candidate: Task, placeholder: bool, wanted: Collection[str], deadline: Deadline
) -> Parts:
    ask = partial(equivalent, reference.domain, reference.problem, candidate.problem, placeholder=placeholder)
    verdict = ask(timeout=deadline.remaining).equivalent
    single = all(warning.code != "several-definitions" for warning in candidate.problem.warnings)
    if verdict:
        return {"equivalent": 1, "readable": single, "init": 1, "goal": 1}
    if not single or State.initial(candidate).holds(candidate.problem.goal):
        return {"equivalent": verdict}
    parts: Parts = {"equivalent": verdict, "readable": 1}
    if "init" in wanted:
        parts["init"] = ask(only="init", timeout=deadline.remaining).equivalent
    if "goal" in wanted:
        parts["goal"] = ask(only="goal", timeout=deadline.remaining).equivalent
    return parts
