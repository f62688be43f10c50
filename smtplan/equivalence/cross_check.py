"""What independent oracles say about a comparison."""

from __future__ import annotations

from collections.abc import Sequence

from smtplan.equivalence.result import ROLES, Question
from smtplan.oracles import enumeration, isomorphism, planners
from smtplan.pddl.model import Task
from smtplan.results import Opinion
from smtplan.solver.budget import Deadline

_MOST_STATES = 10_000


def opinions(
    tasks: tuple[Task, Task],
    question: Question,
    verdict: bool | None,
    solvability: Sequence[tuple[Task, bool | None]],
    deadline: Deadline,
) -> tuple[Opinion, ...]:
    """The oracles share the time that is left. A planner is asked about each claim of solvability."""
    options = question._asdict()
    answers = [
        isomorphism.compare(*tasks, **options, timeout=deadline.remaining / 2),
        enumeration.compare(*tasks, **options, timeout=deadline.remaining / 2, max_states=_MOST_STATES),
    ]
    found = [Opinion.beside(verdict, each.oracle, each.verdict, each.detail) for each in answers]
    for role, (task, solvable) in zip(ROLES, solvability, strict=True):
        if solvable is not None:
            answer = planners.find_plan(task, timeout=deadline.remaining)
            claim = f"we say that {role.upper()} is {'' if solvable else 'un'}solvable"
            found.append(
                Opinion.beside(solvable, answer.oracle, answer.verdict, f"{answer.detail} ({claim})")
            )
    return tuple(found)
