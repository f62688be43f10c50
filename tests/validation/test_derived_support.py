"""A recursive derived atom is true only if true atoms lead up to it, whichever way the start turns out."""

import pytest

from smtplan import validate

DOMAIN = """(define (domain d) (:requirements :adl :derived-predicates)
  (:predicates (source ?x) (wire ?x ?y) (live ?x) (used ?x) (spare))
  (:derived (live ?x) (or (source ?x) (exists (?y) (and (wire ?y ?x) (live ?y)))))
  (:action use :parameters (?x) :precondition (live ?x) :effect (used ?x)))"""


def problem(start, goal):
    return f"(define (problem p) (:objects a b c) (:init (wire a b) (wire b c) {start}) (:goal {goal}))"


@pytest.mark.parametrize("doubt", ["", "(unknown (spare))"])
@pytest.mark.parametrize("loop", ["", "(wire c a)"])
@pytest.mark.parametrize("source", ["", "(source a)"])
def test_wires_carry_nothing_without_a_source(source, loop, doubt):
    start, live = f"{source} {loop} {doubt}", bool(source)
    assert validate(DOMAIN, problem(start, "(used c)"), "(use c)").valid is live
    assert validate(DOMAIN, problem(start, "(not (live c))"), []).valid is not live
