"""Limits on time and effort stay with the solver that they were meant for."""

from itertools import combinations

import pytest
import z3

from smtplan.solver import second_solver
from smtplan.solver.budget import Deadline, Undecided
from smtplan.solver.session import Session, given_up

NO_LIMIT = Deadline(None)


def pigeonhole(holes):
    rows = [[f"p{pigeon}_{hole}" for hole in range(holes)] for pigeon in range(holes + 1)]
    lines = [f"(declare-const {name} Bool)" for row in rows for name in row]
    lines += [f"(assert (or {' '.join(row)}))" for row in rows]
    for hole in zip(*rows, strict=True):
        lines += [f"(assert (not (and {a} {b})))" for a, b in combinations(hole, 2)]
    return "".join(lines)


def holding(script):
    solver = Session()
    solver.run(script)
    return solver


@pytest.mark.parametrize("engine", ["(set-logic QF_FD)", "(push)"])
def test_effort_and_time_are_told_apart(engine):
    solver = holding(engine + pigeonhole(20))
    assert solver.attempt(NO_LIMIT, [], 5000) is None
    with pytest.raises(Undecided) as stop:
        solver.attempt(Deadline(0.05), [], 10**12)
    assert stop.value.reason == "timeout"


def test_a_limit_on_effort_is_for_one_question():
    solver = holding(f"(push){pigeonhole(6)}")
    assert solver.attempt(NO_LIMIT, [], 100) is None
    assert solver.satisfiable(NO_LIMIT) is False


def test_limits_end_with_their_question():
    solver = holding("(push)")
    solver.attempt(NO_LIMIT, [], 1)
    with solver.scope(pigeonhole(5)), solver.scope():
        assert solver.satisfiable(NO_LIMIT) is False


def test_canceled_with_time_left_is_ctrl_c():
    assert isinstance(given_up("canceled", NO_LIMIT), KeyboardInterrupt)
    assert given_up("canceled", Deadline(0)).reason == "timeout"
    assert given_up("incomplete", NO_LIMIT).reason == "solver-gave-up"


@pytest.mark.parametrize("name", ["timeout", "rlimit"])
def test_a_users_own_limits_and_ours_do_not_meet(name):
    default = z3.get_param(name)
    z3.set_param(name, 1)
    try:
        assert holding(f"(push){pigeonhole(7)}").satisfiable(NO_LIMIT) is False
        assert holding("").attempt(Deadline(60), [], 5000) is True
        assert z3.get_param(name) == "1"
    finally:
        z3.set_param(name, default)


def test_cvc5_decides_long_scripts_in_a_process_that_can_be_ended(monkeypatch):
    monkeypatch.setattr(second_solver, "_SHORT", 0)

    def says(script, deadline=NO_LIMIT):
        return second_solver.cvc5_satisfiable(f"(set-logic QF_UF){script}(check-sat)", deadline)

    assert (says(""), says(pigeonhole(3))) == (True, False)
    with pytest.raises(Undecided, match="time ran out"):
        says(pigeonhole(20), Deadline(0.3))
    with pytest.raises(Undecided, match="ended with status"):
        says("(assert undeclared)")
