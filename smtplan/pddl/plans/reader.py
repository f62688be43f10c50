"""The ways in."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import TypeAlias

from smtplan.pddl.model import Task
from smtplan.pddl.plans.plan import Plan
from smtplan.pddl.reader import DomainInput, ProblemInput
from smtplan.pddl.source import Text, load
from smtplan.pddl.steps import Step

PlanInput: TypeAlias = Text | Plan | Sequence[str]

_LINE = re.compile(r"\s*(?:\d+[.:)]\s*\(?|\()([^()]+)\)?\s*")


def read_plan(
    plan: PlanInput,
    domain: DomainInput | None = None,
    problem: ProblemInput | None = None,
    *,
    strict: bool = False,
) -> Plan:
    if isinstance(plan, Plan):
        return plan
    lines = plan if type(plan) in (list, tuple) else load(plan, "plan").text.splitlines()
    rows = [m[1].split() for line in lines if (m := _LINE.fullmatch(line.lower().partition(";")[0]))]
    return Plan(tuple(Step(row[0], row[1:]) for row in rows if row))


def plan_for(task: Task, plan: PlanInput, strict: bool = False) -> Plan:
    return read_plan(plan, strict=strict)
