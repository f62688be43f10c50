"""Several updates of one fluent in one step: Z3 has to refuse the same ones that the interpreter does."""

import pytest

from smtplan import validate

DOMAIN = """(define (domain d) (:requirements :adl :fluents) (:predicates (yes) (no))
  (:functions (f) (zero) (missing))
  (:action update :parameters () :effect (and {}))
  (:action keep :parameters () :effect (and (yes) (not (no)) (assign (zero) 0) (assign (missing) 0))))"""
PROBLEM = "(define (problem p) (:init (yes) (= (f) 6) (= (zero) 0)) (:goal {}))"


@pytest.mark.parametrize(
    ("effects", "value"),
    [
        ("(increase (f) 3) (decrease (f) 1)", 8),
        ("(scale-up (f) 4) (scale-down (f) 3)", 8),
        ("(assign (f) 2) (assign (f) 2)", 2),
        ("(when (yes) (increase (f) 1)) (when (no) (scale-up (f) 2))", 7),
        ("(when (no) (increase (f) 1)) (when (yes) (assign (f) 2))", 2),
        ("(when (no) (assign (f) 1)) (when (yes) (assign (f) 2))", 2),
        ("(when (no) (assign (f) (missing)))", 6),
        ("(when (no) (scale-down (f) (zero)))", 6),
    ],
)
def test_updates_that_go_together(effects, value):
    assert validate(DOMAIN.format(effects), PROBLEM.format(f"(= (f) {value})"), "(update)").valid is True


@pytest.mark.parametrize(
    "effects",
    [
        "(increase (f) 1) (scale-up (f) 2)",
        "(increase (f) 1) (when (yes) (assign (f) 2))",
        "(assign (f) 1) (when (yes) (assign (f) 2))",
        "(assign (f) (missing))",
        "(increase (f) (missing))",
        "(increase (missing) 1)",
        "(scale-down (f) (zero))",
        "(assign (f) (/ 1 (zero)))",
        "(when (< (missing) 1) (assign (f) 1))",
    ],
)
def test_updates_that_conflict_or_are_undefined_make_the_step_fail(effects):
    assert validate(DOMAIN.format(effects), PROBLEM.format("(and)"), "(update)").valid is False
