"""Rules for floor-tile.

A robot roams the tiles that are joined to its own, and can paint each that has a neighbour. It may change to
any available colour, but never back to an unavailable one. Paint stays, and none need be added unasked.
"""

from __future__ import annotations

from collections.abc import Set
from typing import NamedTuple

from smtplan.oracles.isomorphism.facts import (
    assume_reachable,
    assume_well_formed,
    closure,
    column,
    distinct,
    each_once,
    neighbours,
    rows,
    table,
)
from smtplan.pddl.formulas import Fact
from smtplan.pddl.model import Task

_CHANGING = ("robot-at", "robot-has")


class _Robot(NamedTuple):
    colour: str
    area: frozenset[str]
    can_paint: bool


def complete(task: Task, goal: frozenset[Fact]) -> Set[Fact]:
    init, robots = task.problem.init, _robots(task)
    available = set(column(init, "available-color"))
    assume_reachable(
        all(fact in init for fact in goal if fact[0] not in (*_CHANGING, "painted"))
        and all(distinct(column(goal, predicate)) for predicate in _CHANGING)
        and all(tile in robots[name].area for name, tile in rows(goal, "robot-at"))
        and all(colour in {robots[name].colour, *available} for name, colour in rows(goal, "robot-has"))
    )
    asked = table(goal, "robot-has")
    # One that must end with an unavailable colour has no other. Every other robot has the most by changing.
    changers = {name for name in robots if available and (name not in asked or asked[name] in available)}
    bound_to_change: set[str] = set()
    for tile, colour in rows(goal - init, "painted"):
        nearby = [name for name, robot in robots.items() if robot.can_paint and tile in robot.area]
        if not any(robots[name].colour == colour for name in nearby):
            painters = changers.intersection(nearby)
            assume_reachable(colour in available and bool(painters))
            bound_to_change |= painters if len(painters) == 1 else set()
    facts = {*goal, *(fact for fact in init if fact[0] not in _CHANGING)}
    for name, robot in robots.items():
        colours = available if name in bound_to_change else {robot.colour, *available}
        facts |= {("robot-has", name, colour) for colour in colours if len(colours) == 1}
        facts |= {("robot-at", name, tile) for tile in robot.area if len(robot.area) == 1}
    return facts


def reach(task: Task) -> Set[Fact]:
    init, robots = task.problem.init, _robots(task)
    available = set(column(init, "available-color"))
    facts: set[Fact] = {("roams", name, tile) for name, robot in robots.items() for tile in robot.area}
    for_now = {
        ("robot-has", name, robot.colour) for name, robot in robots.items() if robot.colour not in available
    }
    if for_now and available:  # whether a robot can keep its colour depends on what is left to paint
        facts |= for_now | {fact for fact in init if fact[0] == "painted"}
    return facts


def _robots(task: Task) -> dict[str, _Robot]:
    init = task.problem.init
    assume_well_formed(all(each_once(column(init, name), task.objects_of(("robot",))) for name in _CHANGING))
    edges = rows(init, "up") + rows(init, "right")
    adjacent = neighbours(edges + [edge[::-1] for edge in edges])
    colours = table(init, "robot-has")
    return {
        name: _Robot(colours[name], closure(tile, adjacent), can_paint=tile in adjacent)
        for name, tile in rows(init, "robot-at")
    }
