"""Two problems under comparison, and what has been found out about them."""

from __future__ import annotations

from collections.abc import Mapping

from smtplan.encodings.colouring import Structure
from smtplan.encodings.invariants.kinds import Group
from smtplan.equivalence.alignment import align
from smtplan.equivalence.exclusion import scenery
from smtplan.equivalence.goal_states import GoalStates
from smtplan.equivalence.matching import complete
from smtplan.equivalence.result import Question
from smtplan.equivalence.shapes import Structures, same_rules
from smtplan.pddl.model import Task
from smtplan.solver.budget import Deadline, Undecided


class Comparison:
    def __init__(self, a: Task, b: Task, question: Question, deadline: Deadline) -> None:
        self.tasks, self.question, self.deadline = (a, b), question, deadline
        self.a, self.b = self.sides = GoalStates(a, deadline), GoalStates(b, deadline)
        self.starts = Structure.of_start(a, question.same_names), Structure.of_start(b, question.same_names)
        self.starts_compared = False
        self.mapping: dict[str, str] | None = None  # some bijection between the initial states
        self.obstacle: Undecided | None = None  # that more effort will not remove

    def share_invariants(self) -> None:
        """Starts that match obey the same invariants, as long as none singles objects out."""
        if not any(isinstance(each, Group) and each.exempt is not None for each in self.a.invariants):
            self.b.invariants = self.a.invariants

    def kept(self) -> Structures:
        """What a bijection between the goal states has to keep."""
        if not self.question.placeholder:
            return self.starts
        return scenery(self.a.task, self.question.same_names), scenery(self.b.task, self.question.same_names)

    def keeps_rules(self, mapping: Mapping[str, str]) -> bool:
        """For a mapping under which the goal states are the same."""
        same = same_rules(*self.tasks, mapping)
        if not same:
            detail = "the initial states and the goals are the same, but the constraints are not"
            self.obstacle = Undecided("constraints", detail)
        return same

    def close_mapping(self, deadline: Deadline) -> dict[str, str]:
        """One that keeps the initial state, and as much of the goals as is easy to find."""
        assert self.mapping is not None
        a, b = self.starts
        close = align(
            a.with_facts("goal", self.a.certain()), b.with_facts("goal", self.b.certain()), deadline
        )
        return close if a.maps_to(b, close) else complete(a, b, close, deadline) or self.mapping
