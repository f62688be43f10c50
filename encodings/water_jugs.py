"""Jugs of 3 and 5 litres measure 4 in six steps. Jugs of 4 and 6 litres never measure an odd amount."""

import z3

from smtplan.encodings import TransitionSystem

DOMAIN = """
(define (domain jugs)
  (:requirements :adl :numeric-fluents)
  (:functions (water ?jug) (size ?jug))
  (:action fill :parameters (?jug) :effect (assign (water ?jug) (size ?jug)))
  (:action empty :parameters (?jug) :effect (assign (water ?jug) 0))
  (:action pour-all
    :parameters (?from ?to)
    :precondition (and (not (= ?from ?to)) (<= (+ (water ?from) (water ?to)) (size ?to)))
    :effect (and (assign (water ?from) 0) (increase (water ?to) (water ?from))))
  (:action top-up
    :parameters (?from ?to)
    :precondition (and (not (= ?from ?to)) (> (+ (water ?from) (water ?to)) (size ?to)))
    :effect (and (decrease (water ?from) (- (size ?to) (water ?to))) (assign (water ?to) (size ?to)))))
"""


def problem(small, large):
    return f"""
    (define (problem measure) (:domain jugs)
      (:objects small large)
      (:init (= (size small) {small}) (= (size large) {large}) (= (water small) 0) (= (water large) 0))
      (:goal (= (water large) 4)))
    """


def even(run, k):
    small, large = run.value("(water small)", k), run.value("(water large)", k)
    return z3.And(z3.Or([small == n for n in (0, 2, 4)]), z3.Or([large == n for n in (0, 2, 4, 6)]))


def check(*terms):
    solver = z3.Solver()
    solver.add(*terms)
    return solver.check()


run = TransitionSystem.of(DOMAIN, problem(3, 5)).unroll(6)
assert check(run.formula, run.goal(5)) == z3.unsat
assert check(run.formula, run.goal(6)) == z3.sat
print("Jugs of 3 and 5 litres measure 4 in 6 steps, and no fewer.")

start = TransitionSystem.of(DOMAIN, problem(4, 6)).unroll(0)
step = TransitionSystem.of(DOMAIN, problem(4, 6), any_start=True).unroll(1)
assert check(start.formula, z3.Not(even(start, 0))) == z3.unsat
assert check(step.formula, even(step, 0), z3.Not(even(step, 1))) == z3.unsat
print("Jugs of 4 and 6 litres only ever hold even amounts.")
