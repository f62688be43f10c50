"""The obligations behind "the search ran out of states": they are closed under steps, and none is a goal."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from math import prod

from smtplan.encodings.blocks import NOW, Block
from smtplan.encodings.grounding import GroundTask
from smtplan.encodings.relation import ACTIVE
from smtplan.encodings.state_sets import one_of
from smtplan.encodings.system import TransitionSystem
from smtplan.encodings.unrolling import Unrolling
from smtplan.pddl.model import Rule, Task
from smtplan.pddl.temporal import BROKEN
from smtplan.planning.relaxed_plan import Trap
from smtplan.planning.search import Greedy
from smtplan.planning.space import Node, StateSpace
from smtplan.solver.budget import Deadline
from smtplan.solver.certificate import Obligation, Rejected
from smtplan.solver.smtlib import Term, conjunction, disjunction, negation

_FEW_INSTANCES = 20_000  # up to so many, actions are not pruned, and the solver checks the pruning too


def obligations(task: Task, rules: Sequence[Rule], deadline: Deadline) -> list[Obligation]:
    """Searches again. The rules' progress is replayed here, and the steps are left to the solver."""
    ground = GroundTask(task, deadline, prune=_instances(task) > _FEW_INSTANCES)
    space = StateSpace(ground, deadline, rules=rules)
    search = Greedy(space, deadline)
    if search.run() is not None:
        raise Rejected("the search finds a plan")
    system = TransitionSystem(ground, deadline, fluents=space.fluents, any_start=True)
    dead = set(search.dead_ends)
    alive = [node for node in search.parents if node not in dead]
    trapped = disjunction(_described(trap, system) for trap in _traps(search, deadline))
    unrolling = Unrolling(system)

    def impossible(
        name: str, steps: int, *parts: tuple[int, Iterable[Node], Callable[[Term], Term]]
    ) -> Obligation:
        """Each part makes a claim about a state from "it is one of these nodes, or in a trap"."""
        claims, definitions = [], []
        for k, nodes, claim in parts:
            block = Block("x", NOW, deadline)
            listed = one_of((node[:2] for node in nodes), system.state, block)
            claims.append(unrolling.at(claim(disjunction((listed, trapped))), k))
            definitions.append((block, k))
        return Obligation(name, "".join(unrolling.script(steps, *claims, definitions=definitions)))

    start = conjunction(system.state.describe(ground.start))
    going_on = (node for node in alive if node.pending != BROKEN)
    ending = (node for node in alive if node.may_end)
    return [
        impossible("start-is-listed", 0, (0, alive, lambda listed: conjunction((start, negation(listed))))),
        impossible(
            "steps-stay-listed",
            1,
            (0, going_on, lambda listed: conjunction((listed, ACTIVE))),
            (1, alive, negation),
        ),
        impossible("no-goal-is-listed", 0, (0, ending, lambda listed: conjunction((listed, system.goal)))),
    ]


def _instances(task: Task) -> int:
    actions = task.domain.actions.values()
    return sum(prod(len(task.objects_of(p.types)) for p in action.parameters) for action in actions)


def _traps(search: Greedy, deadline: Deadline) -> list[Trap]:
    traps: list[Trap] = []
    for node in search.dead_ends:
        deadline.check()
        position = search.space.at(node)
        if not any(trap.holds(position) for trap in traps):
            traps.append(search.planner.trap(position))
    return traps


def _described(trap: Trap, system: TransitionSystem) -> Term:
    atoms = list(system.state.atoms.values())
    unmet = map(system.translator().condition, trap.unmet)
    return conjunction(
        [*(atoms[n] for n in trap.true), *map(negation, [*(atoms[n] for n in trap.false), *unmet])]
    )
