"""Towers of blocks. A size counts blocks."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from math import isqrt
from random import Random
from types import MappingProxyType
from typing import NamedTuple

from smtplan.dataset.english import introduced, listed, numbered
from smtplan.dataset.families.base import Families, Scene, cut, draw_parts, shuffled
from smtplan.pddl.formulas import Fact
from smtplan.pddl.steps import Step

_MOST_TOWERS = 12


class Skyline(NamedTuple):
    heights: tuple[int, ...]  # ascending
    holding: bool = False

    @property
    def size(self) -> int:
        return sum(self.heights) + self.holding


class _Stacks(NamedTuple):
    towers: list[list[str]]  # each from the bottom up
    held: str | None = None

    @classmethod
    def of(cls, skyline: Skyline, blocks: list[str]) -> _Stacks:
        return cls(cut(blocks, skyline.heights), blocks[-1] if skyline.holding else None)

    def facts(self) -> list[Fact]:
        facts: list[Fact] = [("holding", self.held) if self.held else ("arm-empty",)]
        for tower in self.towers:
            facts.append(("on-table", tower[0]))
            facts += [("on", upper, lower) for lower, upper in pairwise(tower)]
            facts.append(("clear", tower[-1]))
        return facts

    def stacked_pairs(self) -> list[tuple[str, str]]:
        return [(upper, lower) for tower in self.towers for lower, upper in pairwise(tower)]


class Blocksworld(Families[Skyline, Skyline]):
    domain = "blocksworld"
    smallest = 2
    sentences = MappingProxyType(
        {
            "on": "?x is on ?y",
            "on-table": "?x is on the table",
            "clear": "?x is clear",
            "holding": "The arm is holding ?x",
            "arm-empty": "The arm is empty",
        }
    )
    inits = goals = (
        "on_table",
        "stack",
        "holding_one",
        "staircase",
        "equal_towers",
        "tower",
        "swap",
        "invert",
    )
    relative = frozenset({"swap", "invert"})
    trivial = frozenset((name, name) for name in ("on_table", "stack", "holding_one", "staircase"))

    def fits(self, init: str, goal: str) -> bool:
        return init == goal or self.relative.isdisjoint((init, goal))

    def draw_start(self, init: str, size: int, rng: Random) -> Skyline | None:
        heights: tuple[int, ...] = ()
        match init:
            case "on_table":
                heights = (1,) * size
            case "stack":
                heights = (size,)
            case "holding_one":
                return Skyline((1,) * (size - 1), holding=True)
            case "staircase":
                heights = tuple(range(1, isqrt(2 * size) + 1))
            case "equal_towers" if divisors := [d for d in range(2, size // 2 + 1) if size % d == 0]:
                height = rng.choice(divisors)
                heights = (height,) * (size // height)
            case "tower" if size > 2:
                heights = draw_parts(size, rng.randint(2, min(size - 1, _MOST_TOWERS)), 1, rng)
            case "swap" if size > 3:
                heights = draw_parts(size, 2, 2, rng)
            case "invert":
                heights = draw_parts(size, rng.randint(1, min(size - 1, _MOST_TOWERS)), 1, rng)
        return Skyline(tuple(sorted(heights))) if sum(heights) == size else None

    def draw_end(self, goal: str, start: Skyline, rng: Random) -> Skyline | None:
        return start if goal in self.relative else self.draw_start(goal, start.size, rng)

    def is_met(self, goal: str, start: Skyline, end: Skyline) -> bool:
        return end == start and goal not in self.relative

    def start_words(self, init: str, start: Skyline) -> str:
        match init:
            case "on_table":
                return "Every block lies directly on the table, and the arm is empty."
            case "holding_one":
                return f"The arm is holding one block, and {_rest(start)} directly on the table."
        return f"They stand on the table in {_towers(init, start)}, and the arm is empty."

    def goal_words(self, goal: str, start: Skyline, end: Skyline) -> str:
        match goal:
            case "on_table":
                return "have every block lie directly on the table."
            case "holding_one":
                return f"hold one block while {_rest(end)} directly on the table."
            case "swap":
                return "exchange the bottom blocks of the two towers, keeping the blocks above them in order."
            case "invert":
                towers = "the tower" if len(start.heights) == 1 else "each tower"
                return f"turn {towers} upside down, so that its blocks stand on the table in reverse order."
        return f"stack all the blocks into {_towers(goal, end)}."

    def scene(self, goal: str, start: Skyline, end: Skyline, rng: Random) -> Scene:
        blocks = numbered("b", start.size)
        before = _Stacks.of(start, blocks)
        if goal == "swap":
            first, second = before.towers
            after = _Stacks([second[:1] + first[1:], first[:1] + second[1:]])
        elif goal == "invert":
            after = _Stacks([tower[::-1] for tower in before.towers])
        else:
            after = _Stacks.of(end, shuffled(blocks, rng))
        return Scene(
            objects=dict.fromkeys(blocks, "object"),
            init=before.facts(),
            goal=after.facts(),
            plan=_plan(before, after),
            introduction=introduced(block=blocks),
            legend=_legend(start) if goal in self.relative else "",
        )


def _rest(skyline: Skyline) -> str:
    return "the other block lies" if skyline.size == 2 else "all the others lie"


def _towers(family: str, skyline: Skyline) -> str:
    count, lowest = len(skyline.heights), skyline.heights[0]
    if count == 1:
        return "a single tower"
    if family == "staircase":
        return f"a staircase of {count} towers, whose heights start at 1 and rise by one block each"
    if family == "equal_towers":
        return f"{count} towers of equal height"
    if lowest == skyline.heights[-1]:
        return f"{count} towers of height {lowest}"
    return f"{count} towers of heights {listed(skyline.heights)}"


def _legend(start: Skyline) -> str:
    if len(start.heights) == 1:
        return "The blocks are numbered from the bottom up."
    order = "" if start.heights[0] == start.heights[-1] else " from the shortest to the tallest"
    return f"The blocks are numbered tower by tower{order}, and in each tower from the bottom up."


def _plan(before: _Stacks, after: _Stacks) -> Iterator[Step]:
    """Put everything on the table, then build."""
    if before.held:
        yield Step("putdown", [before.held])
    for upper, lower in reversed(before.stacked_pairs()):
        yield from (Step("unstack", [upper, lower]), Step("putdown", [upper]))
    for upper, lower in after.stacked_pairs():
        yield from (Step("pickup", [upper]), Step("stack", [upper, lower]))
    if after.held:
        yield Step("pickup", [after.held])
