"""Which problems have to stay together, as they may be equivalent.

Drawn problems differ from each other by construction. A problem from a file may match any other, but in
either mode only one whose start is the same up to renaming.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from itertools import combinations

from smtplan.dataset.drawn import Drawn
from smtplan.dataset.given import Given
from smtplan.equivalence import equivalent
from smtplan.equivalence.single import start_key

# Every pair of problems with one start is compared. More problems than this stay together unasked.
_MOST_COMPARED = 50


def kin(drawn: Sequence[Drawn], given: Sequence[Given]) -> list[Hashable]:
    """A key for each problem, the drawn ones first. Problems whose keys differ are proved to differ."""
    keys: list[Hashable] = list(range(len(drawn) + len(given)))
    by_start: defaultdict[str, dict[int, Given | Drawn]] = defaultdict(dict)
    for index, problem in enumerate(given, len(drawn)):
        by_start[start_key(problem.task)][index] = problem
    for index, lookalike in _lookalikes(drawn, given).items():
        if (start := start_key(lookalike.task)) in by_start:
            by_start[start][index] = lookalike
    for problems in by_start.values():
        for index, eldest in _classes(problems).items():
            keys[index] = eldest
    return keys


def _lookalikes(drawn: Sequence[Drawn], given: Sequence[Given]) -> dict[int, Drawn]:
    """The drawn problems with the predicates and the number of objects of a given one."""
    sizes: defaultdict[frozenset[str], set[int]] = defaultdict(set)
    for problem in given:
        sizes[frozenset(problem.task.domain.predicates)].add(len(problem.task.objects))
    return {
        index: problem
        for index, problem in enumerate(drawn if given else ())
        if (wanted := sizes.get(frozenset(problem.domain.predicates))) and problem.sizes().objects in wanted
    }


def _classes(problems: dict[int, Given | Drawn]) -> dict[int, int]:
    """Each problem of one start to the first of its class. Only those of one folder are told apart."""
    own = {index: problem for index, problem in problems.items() if isinstance(problem, Given)}
    if (
        len(own) < len(problems)
        or len(own) > _MOST_COMPARED
        or len({p.label.domain for p in own.values()}) > 1
    ):
        return dict.fromkeys(problems, min(problems))
    eldest = {index: index for index in own}
    for first, second in combinations(own, 2):
        older, younger = sorted([eldest[first], eldest[second]])
        if older != younger and not _differ(own[first], own[second]):
            eldest = {index: older if each == younger else each for index, each in eldest.items()}
    return eldest


def _differ(a: Given, b: Given) -> bool:
    """Problems that differ in placeholder mode differ in the default mode too."""
    result = equivalent(a.task.domain, a.task.problem, b.task.problem, placeholder=True, timeout=a.timeout)
    return result.equivalent is False
