"""What the encodings must get right, and random tasks seldom show."""

import pytest

from smtplan import solve
from smtplan.encodings import TransitionSystem
from tests.encodings.reference import model_of
from tests.planning.tasks import problem

DOMAIN = """(define (domain d) (:requirements :adl :fluents) (:predicates (p) (q)) (:functions (x) (y) (c))
  (:action a :precondition {needs} :effect (and (p) (increase (x) 1) (increase (y) 1) {does}))
  (:action b :effect (q)))"""
PROBLEM = problem("d", "", "(= (x) 1) (= (y) 1) (= (c) 2)", "(p)")


@pytest.mark.parametrize(
    ("needs", "does", "logic"),
    [
        ("(< (* (c) (x)) 9)", "", "QF_LRA"),
        ("(< (* (y) (x)) 9)", "", "QF_NRA"),
        ("(< (/ (x) (c)) 9)", "", "QF_LRA"),
        ("(< (/ (c) (x)) 9)", "", "QF_NRA"),
        ("(< (+ (c) (x)) (- (x) (y)))", "", "QF_LRA"),
        ("(and)", "(scale-up (c) 2)", "QF_LRA"),
        ("(and)", "(scale-up (c) (x))", "QF_NRA"),
    ],
)
def test_the_logic_is_the_narrowest_that_fits(needs, does, logic):
    assert TransitionSystem.of(DOMAIN.format(needs=needs, does=does), PROBLEM).logic == logic


def test_a_rule_may_forbid_a_step():
    domain = DOMAIN.format(needs="(and)", does="")
    run = TransitionSystem.of(domain, PROBLEM, spec="(always (not (did (a))))").unroll(1)
    assert model_of(run.formula, run.taken("(b)", 1)) is not None
    assert model_of(run.formula, run.taken("(a)", 1)) is None


def test_a_search_heeds_a_comparison_beside_an_atom():
    domain = DOMAIN.format(needs="(and (q) (> (x) 1))", does="")
    assert solve(domain, PROBLEM).solvable is False
