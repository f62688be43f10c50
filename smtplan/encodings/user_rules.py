"""Check rules that users state in Z3, over the terms of a plan's slice."""

from __future__ import annotations

import threading
from bisect import bisect_left
from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import z3

from smtplan.encodings.plan_slice import PlanSlice
from smtplan.encodings.verifier import UserRule
from smtplan.pddl.formulas import Fact
from smtplan.pddl.interpreter import State
from smtplan.pddl.model import Task
from smtplan.pddl.reader import read_condition, read_expression, read_step
from smtplan.pddl.steps import Step
from smtplan.solver.budget import Deadline
from smtplan.solver.session import given_up
from smtplan.solver.smtlib import Term

# Users build their terms in Z3's main context, which only one thread may use at a time.
MAIN_CONTEXT = threading.RLock()


class PlanRun:
    """What a user's rule sees of a plan. Past its end the last state stays, and no step is taken."""

    def __init__(self, run: PlanSlice) -> None:
        self.steps = len(run.steps)
        self._run = run
        self._condition = cache(lambda text: read_condition(run.task, text))
        self._expression = cache(lambda text: read_expression(run.task, text))
        self._step = cache(lambda text: read_step(run.task, text))
        self._variables: dict[Term, z3.ExprRef] = {}

    def holds(self, condition: str, k: int) -> z3.BoolRef:
        """The PDDL condition is true in state k."""
        return self._variable(self._run.at(self._state(k)).condition(self._condition(condition)), "Bool")

    def value(self, expression: str, k: int) -> z3.ArithRef:
        """The value of a numeric expression in state k. It could be anything where it is undefined."""
        value, defined = self._run.at(self._state(k)).number(self._expression(expression))
        return self._variable(f"(ite {defined} {value} {self._run.declare('Real')})", "Real")

    def taken(self, step: str, k: int) -> z3.BoolRef:
        """Step k, which leads to state k, is this one."""
        wanted = self._step(step)
        return z3.BoolVal(0 < self._state(k) == k and self._run.steps[k - 1] == wanted)

    def _state(self, k: int) -> int:
        if k < 0:
            raise IndexError(f"there is no state {k}; state 0 is the first")
        return min(k, self.steps)

    def _variable(self, term: Term, sort: str) -> z3.ExprRef:
        if term not in self._variables:
            # A prefix keeps it apart from the user's own variables.
            name = f"smtplan!{len(self._variables)}"
            self._run.require(f"(= {self._run.declare(sort, name)} {term})")
            self._variables[term] = z3.Bool(name) if sort == "Bool" else z3.Real(name)
        return self._variables[term]


class UserBreach(NamedTuple):
    rule: str
    step: int
    start: State


def obeys(task: Task, steps: Sequence[Step], rules: Sequence[UserRule], deadline: Deadline) -> bool:
    return not rules or first_user_breach(task, steps, rules, len(steps), deadline) is None


def first_user_breach(
    task: Task, steps: Sequence[Step], rules: Sequence[UserRule], last: int, deadline: Deadline
) -> UserBreach | None:
    """The first of the states up to `last` in which a rule can be false, with the start that makes it so."""
    with MAIN_CONTEXT:
        sliced = PlanSlice(task, steps, history=True, deadline=deadline)
        run = PlanRun(sliced)
        claims = []
        for k in range(last + 1):
            deadline.check()
            claims += [(k, rule.name, rule_term(rule, run, k)) for rule in rules]
        unknown = {
            fact: run._variable(sliced.at(0).frame.fact(fact), "Bool")
            for fact in sorted(task.problem.unknown)
        }
        solver = z3.Solver()
        solver.from_string(sliced.script)

        def counterexample(count: int) -> list[Fact] | None:
            solver.push()
            solver.add(z3.Not(z3.And(*(term for _, _, term in claims[:count]), True)))
            model = solver.model() if _satisfiable(solver, deadline) else None
            solver.pop()
            return (
                None
                if model is None
                else [f for f, term in unknown.items() if z3.is_true(model.eval(term, True))]
            )

        if counterexample(len(claims)) is None:
            return None
        count = bisect_left(range(len(claims)), True, key=lambda n: counterexample(n) is not None)
        k, name, _ = claims[count - 1]
        return UserBreach(name, k, State.initial(task, counterexample(count) or ()))


def rule_term(rule: UserRule, run: object, k: int) -> z3.BoolRef:
    term = rule.rule(run, k)
    if not isinstance(term, bool | z3.BoolRef):
        raise TypeError(f"the rule {rule.name} must return a Z3 formula or a bool, not {type(term).__name__}")
    return z3.BoolVal(term) if isinstance(term, bool) else term


def _satisfiable(solver: z3.Solver, deadline: Deadline) -> bool:
    solver.set(timeout=deadline.milliseconds, rlimit=0)  # a user's global limit would look like Ctrl-C
    answer = solver.check()
    if answer == z3.unknown:
        raise given_up(solver.reason_unknown(), deadline)
    return bool(answer == z3.sat)
