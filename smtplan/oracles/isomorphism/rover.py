"""Rules for rover-single.

Findings are never lost, none need be made unasked, and one that is reported was made first. Roads may be
one-way, so the rover passes through a series of regions, in each of which it can go to and fro.
"""

from __future__ import annotations

from collections.abc import Set

from smtplan.oracles.answer import Declined
from smtplan.oracles.isomorphism.facts import (
    assume_reachable,
    assume_well_formed,
    closure,
    column,
    neighbours,
    rows,
)
from smtplan.pddl.formulas import Fact
from smtplan.pddl.model import Task

_FINDING_OF = {
    "communicated_soil_data": "have_soil_analysis",
    "communicated_rock_data": "have_rock_analysis",
    "communicated_image_data": "have_image",
}
_MAX_ROUTES = 200


def complete(task: Task, goal: frozenset[Fact]) -> Set[Fact]:
    init, terrain = task.problem.init, _Terrain(task)
    chores = {fact for fact in goal - init if fact[0] != "at_rover"}
    chores |= {_finding(fact) for fact in chores if fact[0] in _FINDING_OF} - init
    ends = {end for end in terrain.ends(frozenset(chores)) if set(column(goal, "at_rover")) <= {end}}
    assume_reachable(bool(ends))
    lasting = {fact for fact in init if fact[0] != "at_rover"}
    return lasting | chores | {("at_rover", end) for end in ends if len(ends) == 1}


def reach(task: Task) -> Set[Fact]:
    terrain = _Terrain(task)
    region = terrain.region(terrain.start)
    if region == closure(terrain.start, terrain.roads):
        return {("roams", site) for site in region}
    return task.problem.init


def _finding(report: Fact) -> Fact:
    return (_FINDING_OF[report[0]], *report[1:])


class _Terrain:
    def __init__(self, task: Task) -> None:
        self.init = init = task.problem.init
        assume_well_formed(len(column(init, "at_rover")) == 1)
        [self.start] = column(init, "at_rover")
        roads = [road for road in rows(init, "can_traverse") if {("visible", *road), ("available",)} <= init]
        self.roads, self._roads_back = neighbours(roads), neighbours(road[::-1] for road in roads)
        self._modes, self._landers = set(column(init, "supports", 1)), column(init, "at_lander")

    def region(self, site: str) -> frozenset[str]:
        return closure(site, self.roads) & closure(site, self._roads_back)

    def ends(self, chores: frozenset[Fact]) -> set[str]:
        """Where the rover can be with all these done. It loses nothing by doing each as early as it can."""
        ends: set[str] = set()
        routes = [(self.region(self.start), chores)]
        for region, left in routes:
            left = self._left_after(region, left)
            ends |= set() if left else region
            for site in {there for here in region for there in self.roads.get(here, ())} - region:
                if (route := (self.region(site), left)) not in routes:
                    routes.append(route)
                if len(routes) > _MAX_ROUTES:
                    raise Declined("the one-way roads allow too many routes")
        return ends

    def _left_after(self, region: Set[str], chores: frozenset[Fact]) -> frozenset[Fact]:
        left = frozenset(fact for fact in chores if not self._can_find(fact, region))
        in_touch = any(("visible", site, lander) in self.init for site in region for lander in self._landers)
        if not (in_touch and {("available",), ("channel_free",)} <= self.init):
            return left
        return frozenset(fact for fact in left if fact[0] not in _FINDING_OF or _finding(fact) in left)

    def _can_find(self, fact: Fact, region: Set[str]) -> bool:
        match fact:
            case ("have_soil_analysis", site):
                return site in region and ("at_soil_sample", site) in self.init
            case ("have_rock_analysis", site):
                return site in region and ("at_rock_sample", site) in self.init
            case ("have_image", target, mode):
                return mode in self._modes and any(("visible_from", target, x) in self.init for x in region)
        return False
