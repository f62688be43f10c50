"""The question as users ask it."""

from __future__ import annotations

from functools import partial

from smtplan.encodings.colouring import Structure
from smtplan.equivalence.alignment import align
from smtplan.equivalence.matching import match
from smtplan.equivalence.result import Equivalence, Only, Question
from smtplan.equivalence.shapes import named, with_conditions
from smtplan.equivalence.starts import differences
from smtplan.pddl.formulas import conjuncts
from smtplan.pddl.reader import DomainInput, ProblemInput, read_task, require_certain_start
from smtplan.solver.budget import Deadline, Undecided
from smtplan.solver.certificate import Folder


def equivalent(
    domain: DomainInput,
    a: ProblemInput,
    b: ProblemInput,
    *,
    placeholder: bool = False,
    only: Only = None,
    same_names: bool = False,
    timeout: float | None = 10,
    cross_check: bool = False,
    certificate: Folder | None = None,
) -> Equivalence:
    """Decide whether two problems of one domain mean the same."""
    deadline = Deadline(timeout)
    tasks = read_task(domain, a, "a"), read_task(domain, b, "b")
    for role, task in zip("ab", tasks, strict=True):
        require_certain_start(task, "equiv", role)
    answer = partial(Equivalence, _a=tasks[0], _b=tasks[1], _question=Question(placeholder, only, same_names))
    first, second = (Structure.of_start(task, same_names) for task in tasks)
    try:
        if (mapping := match(first, second, deadline)) is None:
            close = align(first, second, deadline)
            difference = differences(first, second, close)
            if only != "goal":
                return answer(equivalent=False, reason="init-differs", mapping=close, difference=difference)
        elif only == "init":
            return answer(equivalent=True, reason="same-init", mapping=mapping)
        elif not any(task.rules for task in tasks):
            first = with_conditions(first, "goal", conjuncts(tasks[0].problem.goal))
            second = with_conditions(second, "goal", conjuncts(tasks[1].problem.goal))
            if (mapping := match(first, second, deadline)) is not None:
                return answer(equivalent=True, reason="same-goal", mapping=named(mapping))
    except Undecided as stop:
        return answer(equivalent=None, reason=stop.reason, left_open=str(stop))
    return answer(equivalent=None, reason="undecided", left_open="the goals are stated differently")
