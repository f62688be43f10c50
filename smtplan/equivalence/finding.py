"""A verdict as the deciding code has it: with the argument for it, and before it is put into words."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from smtplan.equivalence.enumeration import Listing
from smtplan.equivalence.exclusion import Bounds
from smtplan.pddl.steps import Step


class Argument(StrEnum):
    STARTS = "starts"  # a bijection between the initial states, or the lack of one
    ENTAILMENT = "entailment"  # under such a bijection, each goal entails the other
    UNSOLVABLE = "unsolvable"  # both goals are proved unreachable, or one is and a plan reaches the other
    BRIDGES = "bridges"  # see `transport`
    SOLE_STATES = "sole-states"  # see `transport`
    EXCLUSION = "exclusion"
    ENUMERATION = "enumeration"


@dataclass(frozen=True)
class Finding:
    verdict: bool
    argument: Argument
    mapping: Mapping[str, str] | None = None  # that keeps the initial state
    goal_mapping: Mapping[str, str] | None = None  # where another one keeps the goal states
    bounds: tuple[Bounds, Bounds] | None = None
    plans: tuple[Sequence[Step], Sequence[Step]] | None = None  # of A and of B, for `transport`
    listings: tuple[Listing, Listing] | None = None
