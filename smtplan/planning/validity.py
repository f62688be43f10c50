"""Replay a plan that a search or a solver found."""

from __future__ import annotations

from collections.abc import Sequence

from smtplan.encodings.verifier import Rules
from smtplan.pddl.model import Task
from smtplan.pddl.steps import Step
from smtplan.planning.solution import replayed
from smtplan.solver.budget import Deadline


def is_valid(task: Task, plan: Sequence[Step], rules: Rules, deadline: Deadline) -> bool:
    if replayed(task, plan, rules.temporal) is None:
        return False
    if not rules.custom:
        return True
    from smtplan.encodings.user_rules import obeys

    return obeys(task, plan, rules.custom, deadline)
