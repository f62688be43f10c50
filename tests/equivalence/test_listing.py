"""Listing the goal states is the last resort, so here it has to decide with no other argument before it."""

import pytest

from smtplan import equivalent
from smtplan.equivalence import deciding
from tests.equivalence.problems import ARGUMENTS, BLOCKS, DIALS, blocks, problem

SWITCHES = """(define (domain switches) (:predicates (on ?x))
  (:action press :parameters (?x) :effect (on ?x)))"""

# The one step either swaps left and right, at a cost that nothing reads, or does nothing for free.
SWAP = """(define (domain swap) (:requirements :fluents) (:predicates (left ?x) (right ?x) (ready))
  (:functions ({0}))
  (:action swap :parameters (?x ?y) :precondition (and (ready) (left ?x) (right ?y))
    :effect (and (not (ready)) (not (left ?x)) (not (right ?y)) (left ?y) (right ?x) (increase ({0}) 1)))
  (:action stay :parameters () :precondition (ready) :effect (not (ready))))"""

METERS = """(define (domain meters) (:requirements :fluents) (:predicates (sealed ?x) (open ?x))
  (:functions (uses ?x))
  (:action unseal :parameters (?x) :precondition (sealed ?x)
    :effect (and (not (sealed ?x)) (open ?x) (increase (uses ?x) 1))))"""


@pytest.fixture(autouse=True)
def only_listing(monkeypatch):
    monkeypatch.setattr(deciding, "_stated_alike", lambda *_: None)
    monkeypatch.setattr(deciding, "close_in", lambda *_: None)


@pytest.mark.parametrize("name", ARGUMENTS)
def test_listing_agrees_with_every_other_argument(name):
    domain, a, b, options, expected = ARGUMENTS[name]
    assert equivalent(domain, a, b, **options, timeout=None).equivalent is expected


def just_one_of(pairs):
    """The goal states are those with exactly the two switches of one of these pairs on."""
    states = (" ".join(f"(on {x})" if x in pair else f"(not (on {x}))" for x in "abcdef") for pair in pairs)
    return problem("a b c d e f", "", f"(or {' '.join(f'(and {state})' for state in states)})")


@pytest.mark.parametrize(("pairs", "expected"), [("ac ce eb bd df fa", True), ("ab bc ca de ef fd", False)])
def test_goal_states_in_which_every_fact_is_equally_frequent(pairs, expected):
    ring, other = just_one_of(["ab", "bc", "cd", "de", "ef", "fa"]), just_one_of(pairs.split())
    assert equivalent(SWITCHES, ring, other, timeout=None).equivalent is expected


def test_goal_states_that_differ_only_in_a_number():
    a, b = (problem("a", "(= (level a) 0)", f"(= (level a) {level})") for level in (1, 2))
    assert equivalent(DIALS, a, b, timeout=None).equivalent is False


def test_under_a_second_mapping_numbers_that_nothing_reads_still_count():
    start = "(sealed a) (sealed b) (= (uses a) 0) (= (uses b) 5)"
    a, b = (problem("a b", start, f"(open {x}) (sealed {y})") for x, y in ("ab", "ba"))
    assert equivalent(METERS, a, b, placeholder=True, timeout=None).equivalent is False


@pytest.mark.parametrize(("count", "expected"), [("broken", False), ("total-cost", None)])
def test_goal_states_that_agree_except_in_what_it_took_to_reach_them(count, expected):
    start = f"(ready) (left a) (right b) (= ({count}) 0)"
    a, b = (problem("a b", start, f"(left {x}) (not (ready))") for x in "ab")
    assert equivalent(SWAP.format(count), a, b, placeholder=True, timeout=None).equivalent is expected


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize("goal", ["(on a b)", "(on a b) (on-table c)"])
def test_constraints_on_one_side_leave_the_question_open(goal, order):
    pair = blocks("a b c", "(on a b)", "(:constraints (always (on-table c)))"), blocks("a b c", goal)
    result = equivalent(BLOCKS, *pair[::order], timeout=60)
    assert (result.equivalent, result.reason) == (None, "constraints")


def test_without_goal_states_constraints_make_no_difference():
    a, b = blocks("a b", "(on a a)", "(:constraints (always (clear b)))"), blocks("a b", "(on a a)")
    assert equivalent(BLOCKS, a, b, timeout=None).equivalent is True


def test_a_cost_that_nothing_reads_does_not_hide_a_difference():
    a, b = (problem("a", "(= (level a) 0) (= (total-cost) 0)", f"(= (level a) {x})") for x in (1, 2))
    assert equivalent(DIALS, a, b, timeout=None).equivalent is False
