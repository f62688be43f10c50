"""Questions about one problem that come up around comparisons: its plan, what its goal implies, its key."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from hashlib import sha256

from smtplan.encodings.colouring import Structure
from smtplan.equivalence.exclusion import scenery
from smtplan.equivalence.goal_states import Effort, GoalStates
from smtplan.pddl.formulas import Fact, atom_of, conjuncts
from smtplan.pddl.model import Task
from smtplan.pddl.steps import Step
from smtplan.solver.budget import Deadline, Undecided


def some_plan(task: Task, deadline: Deadline) -> tuple[Step, ...] | None:
    """A replayed plan, of any length, or None if it is proved that there is none. Raises `Undecided`."""
    goal_states = GoalStates(task, deadline)
    return goal_states.reached[0].plan if solvable(goal_states, deadline) else None


def solvable(goal_states: GoalStates, deadline: Deadline) -> bool:
    """Raises `Undecided`."""
    for effort in Effort:
        with suppress(Undecided):
            goal_states.work(effort, deadline)
            if (verdict := goal_states.solve()) is not None:
                return verdict
        deadline.check()
    raise Undecided("undecided", "no plan was found, and no proof that there is none")


def implied_facts(task: Task, deadline: Deadline) -> list[Fact] | None:
    """Facts that the goal does not state and the domain's invariants force. None if they forbid the goal.

    Each is proved, though there may be more. Raises `Undecided`.
    """
    goal_states = GoalStates(task, deadline)
    if goal_states.impossible:
        return None
    stated = set(conjuncts(task.problem.goal))
    unstated = sorted(fact for fact in goal_states.certain() if atom_of(fact) not in stated)
    return [fact for fact in unstated if goal_states.entails(atom_of(fact))]


def fingerprint(task: Task, deadline: Deadline) -> str:
    """A key that is the same in every process and under every renaming. Raises `Undecided`.

    It is made of the initial state and, apart from it, the goal with the facts that the domain's
    invariants force. So problems that are equivalent in either mode share it unless it takes more than
    that to see it. Problems that share it are likely to be equivalent, and no more.
    """
    goal_states = GoalStates(task, deadline)
    goal = scenery(task, same_names=False).with_facts("goal", goal_states.certain())
    parts = (
        _shape(Structure.of_start(task), deadline),
        "" if goal_states.impossible else _shape(goal, deadline),
    )
    return sha256(repr(parts).encode()).hexdigest()[:32]


def _shape(structure: Structure, deadline: Deadline) -> str:
    """A digest of each round of colour refinement."""
    digest = sha256(repr([sorted(each.items()) for each in structure.counts()]).encode())
    colours, size = dict(structure.kinds), 0
    while size < (size := len(set(colours.values()))):
        deadline.check()
        seen = defaultdict(list)
        for label, *names in structure.facts:
            for place, name in enumerate(names):
                seen[name].append((label, place, [colours[each] for each in names]))
        looks = {name: repr((colour, sorted(seen[name]))) for name, colour in colours.items()}
        ordered = sorted(looks.values())
        digest.update(repr(ordered).encode())
        ranks = {look: str(rank) for rank, look in enumerate(ordered)}
        colours = {name: ranks[look] for name, look in looks.items()}
    return digest.hexdigest()
