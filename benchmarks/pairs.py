"""Generated pairs of problems of any size. B has other names, and leaves out facts that A's goal implies."""

from __future__ import annotations

import random
import re
from collections.abc import Sequence
from math import isqrt
from typing import Any

Row = dict[str, Any]


def blocksworld(rng: random.Random, size: int, near_miss: bool, scattered: bool = False) -> Row:
    """From towers, or from the table, to one tower."""
    names = [f"o{i}" for i in range(size)]
    cuts = range(size) if scattered else rng.sample(range(size), size // 5)
    init = [fact for facts in _towers(names, cuts) for fact in facts]
    goal, implied = _towers(rng.sample(names, size), ())
    return _pair(rng, "blocksworld", {"object": names}, init, goal, implied, near_miss)


def gripper(rng: random.Random, size: int, near_miss: bool) -> Row:
    """Every ball goes from one room to another. A tenth of the objects are rooms."""
    names = [f"o{i}" for i in range(size)]
    hands, rooms, balls = names[:2], names[2 : 2 + size // 10], names[2 + size // 10 :]
    kinds = {"gripper": hands, "room": rooms, "ball": balls}
    free = [f"(free {hand})" for hand in hands]
    init = [f"({kind} {name})" for kind, each in kinds.items() for name in each]
    init += [f"(at-robby {rooms[0]})", *free, *(f"(at {ball} {rng.choice(rooms)})" for ball in balls)]
    goal = [f"(at {ball} {rng.choice(rooms)})" for ball in balls]
    return _pair(rng, "gripper", {"object": names}, init, goal, free, near_miss)


def floor_tile(rng: random.Random, size: int, near_miss: bool) -> Row:
    """Two robots paint a grid, in no particular order. Neither can change its colour."""
    names = [f"o{i}" for i in range(size)]
    robots, colours, tiles = names[:2], names[2:4], names[4:]
    width = isqrt(len(tiles))
    held = [f"(robot-has {robot} {colour})" for robot, colour in zip(robots, colours, strict=True)]
    init = [*held, *(f"(robot-at {robot} {rng.choice(tiles)})" for robot in robots)]
    init += [f"(right {tile} {tiles[i - 1]})" for i, tile in enumerate(tiles) if i % width]
    init += [f"(up {tiles[i - width]} {tile})" for i, tile in enumerate(tiles) if i >= width]
    goal = [f"(painted {tile} {rng.choice(colours)})" for tile in rng.sample(tiles, len(tiles))]
    objects = {"robot": robots, "color": colours, "tile": tiles}
    return _pair(rng, "floor-tile", objects, init, goal, held, near_miss)


def _towers(names: Sequence[str], cuts: Sequence[int]) -> tuple[list[str], list[str]]:
    """The `on` facts, and the others, of towers that start at these places in the list."""
    bottoms = {0, *cuts}
    stacked = [f"(on {name} {names[i - 1]})" for i, name in enumerate(names) if i not in bottoms]
    ends = [f"(on-table {names[i]}) (clear {names[i - 1]})" for i in sorted(bottoms)]
    return stacked, [*ends, "(arm-empty)"]


def _pair(
    rng: random.Random,
    domain: str,
    objects: dict[str, list[str]],
    init: list[str],
    goal: list[str],
    implied: list[str],
    near_miss: bool,
) -> Row:
    """In a near miss, B also leaves out a fact that nothing implies."""
    size, middle = sum(map(len, objects.values())), len(goal) // 2
    order = rng.sample(range(size), size)

    def renamed(text: str) -> str:
        return re.sub(r"\bo(\d+)", lambda name: f"x{order[int(name[1])]}", text)

    others = {kind: sorted(map(renamed, names)) for kind, names in objects.items()}
    terse = goal[:middle] + goal[middle + near_miss :]
    return {
        "domain": f"{domain}.pddl",
        "a": _problem(domain, objects, init, goal + implied),
        "b": renamed(_problem(domain, others, init, terse)),
        "placeholder": False,
        "equivalent": not near_miss,
    }


def _problem(domain: str, objects: dict[str, list[str]], init: list[str], goal: list[str]) -> str:
    typed = "object" not in objects
    declared = " ".join(" ".join(names) + f" - {kind}" * typed for kind, names in objects.items())
    sections = f"(:objects {declared}) (:init {' '.join(init)}) (:goal (and {' '.join(goal)}))"
    return f"(define (problem p) (:domain {domain}) (:requirements :strips{' :typing' * typed}) {sections})"
