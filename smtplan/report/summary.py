"""Rates over many rows, gathered in constant memory and shown as a page."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from math import sqrt
from statistics import NormalDist
from typing import NamedTuple

from smtplan.report.rendering import render

MOST_GROUPS = 200
OTHERS, BLANK = "(all others)", "(none)"

_Z = NormalDist().inv_cdf(0.975)
_TENTHS = [f"{10 * tenth}%" for tenth in range(1, 11)]
_STEP_RANGES = {"1": 1, "2": 2, "3": 3, "4": 4, "5": 5, "6-10": 10, "11-20": 20, "21-99": 99}
_STEPS = [*_STEP_RANGES, "100+"]


class Rate(NamedTuple):
    """So many hits in so many rows, with Wilson's 95% interval."""

    hits: int
    share: float
    low: float
    high: float

    @classmethod
    def of(cls, hits: int, rows: int) -> Rate:
        centre = (hits + _Z**2 / 2) / (rows + _Z**2)
        radius = _Z * sqrt(hits * (rows - hits) / rows + _Z**2 / 4) / (rows + _Z**2)
        return cls(hits, hits / rows, centre - radius if hits else 0, centre + radius if hits < rows else 1)


@dataclass
class Group:
    rows: int = 0
    hits: Counter[str] = field(default_factory=Counter)

    def rate(self, name: str) -> Rate:
        return Rate.of(self.hits[name], self.rows)


class Summary:
    """The `rates` in all and for each value of each column in `by`. `orders` may list a column's values."""

    def __init__(
        self,
        title: str,
        rates: Sequence[str],
        by: Sequence[str] = (),
        orders: Mapping[str, Sequence[str]] | None = None,
    ) -> None:
        self.title, self.rates = title, rates
        self.total = Group()
        self.failures: Counter[str] = Counter()
        self._orders = orders or {}
        self._groups: dict[str, dict[str, Group]] = {column: {} for column in by}
        self._tenths: Counter[str] = Counter()
        self._steps: Counter[str] = Counter()

    def add(self, labels: Mapping[str, object], hits: Collection[str], failure: str | None = None) -> None:
        """Count a row: its value in each column, the rates that it counts towards, and how it failed."""
        for group in (self.total, *(self._group(column, labels.get(column)) for column in self._groups)):
            group.rows += 1
            group.hits.update(hits)
        if failure is not None:
            self.failures[failure] += 1

    def add_place(self, step: int | None, length: int) -> None:
        """Note where a plan of this length fails: 0 is the initial state, and None is after its last step."""
        if not step:
            tenth = steps = "end" if step is None else "start"
        else:
            tenth = _TENTHS[(10 * step - 1) // length]
            steps = _STEPS[bisect_left(list(_STEP_RANGES.values()), step)]
        self._tenths[tenth] += 1
        self._steps[steps] += 1

    def groups(self, column: str) -> list[tuple[str, Group]]:
        order = {name: place for place, name in enumerate(self._orders.get(column, ()))}

        def rank(name: str) -> tuple[object, ...]:
            return name in (BLANK, OTHERS), order.get(name, len(order)), _natural(name[:200])

        return [(name, self._groups[column][name]) for name in sorted(self._groups[column], key=rank)]

    def places(self) -> dict[str, dict[str, int]]:
        """Histograms of where plans fail, by their titles."""
        if not self._steps:
            return {}
        start = ["start"] if self._steps["start"] else []
        return {
            "By share of the plan, up to": {bar: self._tenths[bar] for bar in (*start, *_TENTHS, "end")},
            "By number of the step": {bar: self._steps[bar] for bar in (*start, *_STEPS, "end")},
        }

    def html(self) -> str:
        tables = {column: self.groups(column) for column in self._groups}
        return render("summary.html", summary=self, tables=tables, places=self.places())

    def _group(self, column: str, value: object) -> Group:
        groups = self._groups[column]
        name = BLANK if value is None else str(value).strip() or BLANK
        if name not in groups and len(groups) >= MOST_GROUPS:
            name = OTHERS
        return groups.get(name) or groups.setdefault(name, Group())


def _natural(name: str) -> tuple[float, list[str | int]]:
    """Numbers sort by value, and `p9` comes before `p10`."""
    value = float(name) if re.fullmatch(r"-?\d+(\.\d+)?", name) else float("inf")
    return value, [int(part) if odd % 2 else part for odd, part in enumerate(re.split(r"(\d+)", name))]
