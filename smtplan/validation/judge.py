"""Z3's part in validation: is there an allowed start from which the plan fails?"""

from __future__ import annotations

from collections.abc import Sequence
from fractions import Fraction
from functools import lru_cache
from typing import NamedTuple

from smtplan.encodings.plan_slice import PlanSlice
from smtplan.pddl.diagnostics import InputError
from smtplan.pddl.formulas import Fluent, Not, atom_of, walk
from smtplan.pddl.interpreter import State, replay
from smtplan.pddl.model import Domain, Rule, Task
from smtplan.pddl.steps import Step
from smtplan.pddl.writer import write
from smtplan.solver.budget import Deadline
from smtplan.solver.session import Session, has_model, session
from smtplan.solver.smtlib import TRUE, Term, as_number, conjunction, equality, negation, real

_STRETCH = 2000  # steps in one query: on very deep terms Z3 needs more than linear time and memory
_NEVER = Deadline(None)


class Judgement(NamedTuple):
    failing_start: State | None
    cost: Fraction | None = None


def judge(
    task: Task, steps: Sequence[Step], rules: Sequence[Rule], finished: bool, deadline: Deadline
) -> Judgement:
    """Judge well-formed steps: a whole plan if `finished`, and otherwise the beginning of one."""
    if not task.problem.uncertain:
        deadline = _NEVER  # there is nothing to search
        if _numbers_compound(task.domain):
            # The interpreter enforces the limit on numbers, and spares Z3 the steps never reached.
            reached = sum(1 for _ in replay(State.initial(task), steps))
            steps, finished = steps[:reached], finished and reached > len(steps)
        if len(steps) > _STRETCH and not rules:
            return _judge_in_stretches(task, steps, finished, deadline)
    return _judge_whole(task, steps, rules, finished, deadline, len(steps))


def _judge_in_stretches(task: Task, steps: Sequence[Step], finished: bool, deadline: Deadline) -> Judgement:
    """Each stretch starts from the state that Z3 found at the end of the one before."""
    failed = Judgement(State.initial(task))
    *earlier, last = range(0, len(steps), _STRETCH)
    for first in earlier:
        run = PlanSlice(task, steps[first : first + _STRETCH])
        succeeds = run.succeeds((), finished=False)
        with session(f"{run.script}(assert {succeeds})") as z3:
            if not z3.satisfiable(deadline):
                return failed
            task = Task(task.domain, run.remaining_problem(z3.values))
    judgement = _judge_whole(task, steps[last:], (), finished, deadline, len(steps))
    return failed if judgement.failing_start else judgement


def _judge_whole(
    task: Task, steps: Sequence[Step], rules: Sequence[Rule], finished: bool, deadline: Deadline, length: int
) -> Judgement:
    """`length` counts the steps of earlier stretches too."""
    run = PlanSlice(task, steps, history=bool(rules))
    succeeds = run.succeeds(rules, finished=finished)
    cost = run.cost(length) if finished and task.problem.metric else None
    if task.problem.uncertain:
        with session(f"{run.script}(assert {negation(succeeds)})") as z3:
            if z3.satisfiable(deadline):
                return Judgement(_start(z3, run))
    elif not has_model(run.asserting(succeeds)):  # there is one run, and Z3 refutes faster than it satisfies
        return Judgement(State.initial(task))
    elif cost is None:
        return Judgement(None, Fraction(length))
    with session(run.script) as z3:
        if not z3.satisfiable(deadline):
            file = task.problem.source.name if task.problem.source else ""
            raise InputError.of("problem", "contradictory-init", "`:init` allows no state at all", file=file)
        return Judgement(None, Fraction(length) if cost is None else _only_value(z3, *cost, deadline))


def _start(z3: Session, run: PlanSlice) -> State:
    unknown = sorted(run.task.problem.unknown & run.start.keys())
    values = z3.values([run.start[fact] for fact in unknown])
    return State.initial(
        run.task, [fact for fact, value in zip(unknown, values, strict=True) if value == TRUE]
    )


def _only_value(z3: Session, value: Term, defined: Term, deadline: Deadline) -> Fraction | None:
    """The value, if it is defined and the same from every start."""
    number = as_number(z3.values([value])[0])
    if number is None:
        return None
    with z3.scope(f"(assert {negation(conjunction((defined, equality(value, real(number)))))})"):
        return None if z3.satisfiable(deadline) else number


@lru_cache(maxsize=64)
def _numbers_compound(domain: Domain) -> bool:
    """Whether a value can feed on itself, and so outgrow any limit within a few steps."""
    return any(
        update.operator.startswith("scale")
        or any(isinstance(p, Fluent) and p.name not in domain.static_functions for p in walk(update.value))
        for action in domain.actions.values()
        for update in action.updates
    )


def literals_relied_on(
    task: Task, steps: Sequence[Step], rules: Sequence[Rule], deadline: Deadline
) -> tuple[str, ...]:
    """A minimal set of known initial literals from which a valid plan's success follows."""
    run = PlanSlice(task, steps, history=bool(rules), free_start=True)
    fails = negation(run.succeeds(rules))
    literals = {}
    for fact, name in sorted(run.start.items()):
        if fact in task.problem.init:
            literals[name] = write(atom_of(fact))
        elif fact not in task.problem.unknown:
            literals[negation(name)] = write(Not(atom_of(fact)))
    with session(f"{run.script}(assert {fails})") as z3:
        needed = list(literals)
        for candidate in [None, *literals]:
            if candidate is None or candidate in needed:
                rest = [literal for literal in needed if literal != candidate]
                if not z3.satisfiable(deadline, rest):
                    core = set(z3.core()) if rest else set()
                    needed = [literal for literal in rest if literal in core]
    return tuple(literals[literal] for literal in needed)
