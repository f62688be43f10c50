"""Pairs on which a plausible short cut gives the wrong answer."""

import pytest

from smtplan import equivalent
from smtplan.oracles import enumeration
from smtplan.pddl.reader import read_task
from tests.equivalence.problems import BLOCKS, ROADS, blocks, cycles, problem

EMPTY_TYPE = """(define (domain d) (:requirements :adl) (:types key door)
  (:predicates (open ?d - door) (shut ?d - door))
  (:action force :parameters (?d - door) :precondition (forall (?k - key) (not (= ?k ?k)))
    :effect (open ?d)))"""
EQUAL_PARAMETERS = """(define (domain d) (:predicates (fresh ?x) (left ?x) (right ?x))
  (:action split :parameters (?x ?y) :precondition (and (fresh ?x) (fresh ?y))
    :effect (and (not (fresh ?x)) (not (fresh ?y)) (left ?x) (right ?y))))"""
DERIVED = """(define (domain d) (:predicates (on ?x) (bright)) (:derived (bright) (exists (?x) (on ?x)))
  (:action switch :parameters (?x) :effect (on ?x)))"""
TWO_CYCLE = """(define (domain d) (:predicates (free ?x) (tied ?x ?y))
  (:action tie :parameters (?x ?y) :precondition (and (free ?x) (free ?y) (not (= ?x ?y)))
    :effect (and (not (free ?x)) (not (free ?y)) (tied ?x ?y) (tied ?y ?x))))"""
WIDE_ACTION = """(define (domain d) (:types cat dog) (:predicates (fed ?x - cat) (done))
  (:action feed :parameters (?x) :effect (fed ?x))
  (:action finish :parameters (?x - dog) :precondition (fed ?x) :effect (done)))"""
SETTING = """(define (domain d) (:requirements :adl :fluents) (:predicates (done ?x)) (:functions (mark ?x))
  (:action go :parameters (?x) :effect (and (done ?x) (forall (?y) (assign (mark ?y) 1)))))"""
RESETTING = """(define (domain d) (:requirements :adl :fluents)
  (:predicates (new ?x) (done ?x)) (:functions (mark ?x))
  (:action reset :parameters (?x) :precondition (new ?x) :effect (and (not (new ?x)) (assign (mark ?x) 0)))
  (:action go :parameters (?x) :effect (done ?x)))"""

NEVER = "(= a b)"

TRAPS = {
    "a start that breaks one invariant breaks those proved from it": (
        BLOCKS,
        blocks("ba c", "(on a b) (on b a)", extra="(clear b)"),
        blocks("ba c", NEVER, extra="(clear b)"),
        {},
        False,
    ),
    "a type may be empty": (
        EMPTY_TYPE,
        problem("a b - door", "", "(open a)"),
        problem("a b - door", "", NEVER),
        {},
        False,
    ),
    "parameters may be equal": (
        EQUAL_PARAMETERS,
        problem("a b", "(fresh a)", "(left a) (right a)"),
        problem("a b", "(fresh a)", NEVER),
        {},
        False,
    ),
    "a derived predicate is not static": (
        DERIVED,
        problem("a b", "", "(bright)"),
        problem("a b", "", "(or (on a) (on b))"),
        {},
        True,
    ),
    "one step may add a whole cycle": (
        TWO_CYCLE,
        problem("a b", "(free a) (free b)", "(tied a b) (tied b a)"),
        problem("a b", "(free a) (free b)", NEVER),
        {},
        False,
    ),
    "a predicate's declared types do not bind actions": (
        WIDE_ACTION,
        problem("a - cat b - dog", "", "(done)"),
        problem("a - cat b - dog", "", NEVER),
        {},
        False,
    ),
    "a state rules out only the mappings under which it separates the goals": (
        BLOCKS,
        blocks("a b c", "(or (on a b) (on-table c))"),
        blocks("a b c", "(or (on c a) (on-table b) (on a a))"),
        {},
        True,
    ),
    "goals that read alike under a second mapping, which does not keep reachability": (
        ROADS,
        problem("a b c d", "(at a) (edge a b) (edge c d)", "(not (marked a))"),
        problem("a b c d", "(at a) (edge a b) (edge c d)", "(not (marked c))"),
        {"placeholder": True},
        False,
    ),
    "a number that nothing reads, defined at the start for one object only": (
        SETTING,
        problem("a b", "(= (mark a) 0)", "(done a)"),
        problem("a b", "(= (mark a) 0)", "(done b)"),
        {"placeholder": True},
        True,
    ),
    "a number that nothing reads, which steps can change for one object only": (
        RESETTING,
        problem("a b", "(new a) (= (mark a) 1) (= (mark b) 0)", "(done a) (not (new a))"),
        problem("a b", "(new a) (= (mark a) 1) (= (mark b) 0)", "(done b) (not (new a))"),
        {"placeholder": True},
        True,
    ),
    "colours that match are no bijection": (ROADS, cycles(6), cycles(3, 3), {}, False),
}


@pytest.mark.parametrize("name", TRAPS)
def test_trap(name):
    domain, a, b, options, expected = TRAPS[name]
    assert enumeration.compare(read_task(domain, a), read_task(domain, b), **options).verdict is expected
    assert equivalent(domain, a, b, **options).equivalent is expected
