"""Rewards as trainers call them. Replies are judged in a worker process, so none can hang or end a run."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from math import inf
from typing import Any, ClassVar, TypeAlias

from smtplan.batch.cells import PLACEHOLDER, is_blank, plain
from smtplan.batch.questions import hard_limit
from smtplan.batch.serving import Failure
from smtplan.batch.workers import lasting_workers
from smtplan.pddl.diagnostics import InputError
from smtplan.pddl.reader import DomainInput
from smtplan.rewards.attempts import Attempt, Parts
from smtplan.rewards.plans import plan_parts
from smtplan.rewards.problems import problem_parts
from smtplan.solver.budget import Deadline

Score: TypeAlias = dict[str, float]
_Judge: TypeAlias = Callable[[Attempt, Collection[str], Deadline], Parts]


class _Reward:
    _judge: ClassVar[_Judge]
    _parts: ClassVar[tuple[str, ...]]  # the first is the strict one
    _columns: ClassVar[tuple[str, ...]]
    _default_name: ClassVar[str]

    def __init__(
        self,
        *,
        domain: DomainInput | None = None,
        timeout: float = 10,
        name: str | None = None,
        **weights: float,
    ) -> None:
        if unknown := weights.keys() - set(self._parts):
            raise TypeError(f"there is no part {min(unknown)!r}; the parts are {', '.join(self._parts)}")
        if timeout is None or not 0 <= timeout < inf:
            raise ValueError(f"a reward needs a timeout in seconds, not {timeout}")
        self.__name__ = name or self._default_name  # TRL logs a reward under it
        self._weights = {part: float(weight) for part, weight in weights.items()} or {self._parts[0]: 1.0}
        self._domain, self._timeout = domain, timeout
        self.counts: Counter[str] = Counter(replies=0, unknown=0)

    def __call__(
        self,
        completions: Sequence[Any],
        *,
        prompts: Sequence[Any] | None = None,
        log_metric: Callable[[str, float], object] | None = None,
        **columns: Any,
    ) -> list[float]:
        """One reward for each completion, as TRL's trainers ask. A column is a list, or one value for all."""
        count = len(completions)
        table = {name: _column(name, columns.get(name), count) for name in self._columns}
        attempts = [
            self._attempt(completion, prompt, {name: cells[index] for name, cells in table.items()})
            for index, (completion, prompt) in enumerate(
                zip(completions, _column("prompts", prompts, count), strict=True)
            )
        ]
        scores = self._scores(attempts)
        if log_metric and scores:
            for key in ("unknown", *self._weights):
                log_metric(f"rewards/{self.__name__}/{key}", sum(score[key] for score in scores) / count)
        return [score["score"] for score in scores]

    def score(self, reply: Any, /, *, prompt: Any = None, **columns: Any) -> Score:
        """The reward for one reply under "score", beside each weighted part and "unknown" (0 or 1)."""
        return self._scores([self._attempt(reply, prompt, columns)])[0]

    def _attempt(self, reply: object, prompt: object, row: Mapping[str, Any]) -> Attempt:
        if self._domain is not None:
            row = {**row, "domain": self._domain}
        columns = {name: plain(row.get(name), name) for name in self._columns}
        for name in ("domain", "problem"):
            if is_blank(columns[name]):
                raise InputError.of(name, "missing-column", f"the reward needs a `{name}` for every reply")
        return Attempt.of(reply, prompt, columns)

    def _scores(self, attempts: list[Attempt]) -> list[Score]:
        work = partial(_judged, type(self)._judge, tuple(self._weights), self._timeout)
        return [
            self._weighed(parts) for parts in lasting_workers().run(work, attempts, hard_limit(self._timeout))
        ]

    def _weighed(self, parts: Parts | InputError | Failure) -> Score:
        if isinstance(parts, InputError):
            raise parts
        if isinstance(parts, Failure):
            self.counts[parts.kind] += 1
            parts = {self._parts[0]: None}
        unknown = None in parts.values()
        self.counts["replies"] += 1
        self.counts["unknown"] += unknown
        values = {part: float(parts.get(part) or 0) for part in self._weights}
        total = sum(weight * values[part] for part, weight in self._weights.items())
        return {"score": total, "unknown": float(unknown), **values}


class PlanReward(_Reward):
    """A weighted sum of `valid`, `readable`, `prefix`, `goal` and `cost`; by default, `valid=1` alone."""

    _judge = plan_parts
    _parts = ("valid", "readable", "prefix", "goal", "cost")
    _columns = ("domain", "problem", "spec", "best_cost")
    _default_name = "plan_reward"


class ProblemReward(_Reward):
    """A weighted sum of `equivalent`, `readable`, `init` and `goal`; by default, `equivalent=1` alone."""

    _judge = problem_parts
    _parts = ("equivalent", "readable", "init", "goal")
    _columns = ("domain", "problem", *PLACEHOLDER)
    _default_name = "problem_reward"


plan_reward = PlanReward()
problem_reward = ProblemReward()


def plan_score(
    data_source: Any,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    **options: Any,
) -> Score:
    """The reward for a plan, as verl asks. `options` are those of `PlanReward`."""
    return _for_verl(PlanReward, solution_str, ground_truth, extra_info, options)


def problem_score(
    data_source: Any,
    solution_str: str,
    ground_truth: Any,
    extra_info: Mapping[str, Any] | None = None,
    **options: Any,
) -> Score:
    """The reward for a problem, as verl asks. `options` are those of `ProblemReward`."""
    return _for_verl(ProblemReward, solution_str, ground_truth, extra_info, options)


def _for_verl(
    kind: type[_Reward],
    reply: str,
    problem: Any,
    extra_info: Mapping[str, Any] | None,
    options: Mapping[str, Any],
) -> Score:
    # verl adds arguments such as `reward_router_address`. Any other that is unknown is a misspelt part.
    reward = kind(**{name: value for name, value in options.items() if not name.startswith("reward_")})
    return reward.score(reply, **{**(extra_info or {}), "problem": problem})


def _judged(judge: _Judge, wanted: Collection[str], timeout: float, attempt: Attempt) -> Parts | InputError:
    try:
        return judge(attempt, wanted, Deadline(timeout))
    except InputError as error:
        return error


def _column(name: str, cells: Any, count: int) -> Sequence[Any]:
    cells = cells.tolist() if hasattr(cells, "tolist") else cells
    if not isinstance(cells, list | tuple):
        return [cells] * count
    if len(cells) != count:
        raise ValueError(f"`{name}` has {len(cells)} values for {count} completions")
    return cells
