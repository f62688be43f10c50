"""What the strategies of `solve` have found out so far."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from smtplan.pddl.steps import Step
from smtplan.planning.unreachability import Evidence


class Proof(NamedTuple):
    """That there is no plan at all."""

    explanation: str
    evidence: Evidence


@dataclass
class Findings:
    max_steps: int | None
    plan: Sequence[Step] | None = None  # the shortest so far, of any length
    refuted: int = -1  # no plan has this many steps or fewer
    proof: Proof | None = None

    def found(self, plan: Sequence[Step]) -> None:
        if self.plan is None or len(plan) < len(self.plan):
            self.plan = plan

    def rule_out(self, steps: int) -> None:
        self.refuted = max(self.refuted, steps)

    @property
    def shortest(self) -> bool:
        return self.plan is not None and self.refuted >= len(self.plan) - 1

    @property
    def beyond_bound(self) -> bool:
        return self.max_steps is not None and self.refuted >= self.max_steps

    @property
    def settled(self) -> bool:
        """Whether more work could not change the answer."""
        if self.plan is None:
            return self.proof is not None
        return self.max_steps is None or self.shortest or self.beyond_bound
