"""No sequence of moves swaps two tiles of a sliding puzzle with two rows of three cells.

The proof adds an invariant of our own to those that smtplan finds: reading the board row by row, the
number of pairs of tiles that are out of order stays even.
"""

from functools import reduce
from itertools import combinations

import z3

from smtplan.encodings import TransitionSystem

DOMAIN = """
(define (domain sliding-tiles)
  (:requirements :typing :disjunctive-preconditions)
  (:types tile cell)
  (:predicates (at ?tile - tile ?cell - cell) (blank ?cell - cell) (beside ?a ?b - cell))
  (:action slide
    :parameters (?tile - tile ?from ?to - cell)
    :precondition (and (at ?tile ?from) (blank ?to) (or (beside ?from ?to) (beside ?to ?from)))
    :effect (and (not (at ?tile ?from)) (not (blank ?to)) (at ?tile ?to) (blank ?from))))
"""
TILES, CELLS = range(5), range(6)
BESIDE = [(c, c + 1) for c in CELLS if c % 3 < 2] + [(c, c + 3) for c in CELLS if c < 3]
PROBLEM = f"""
(define (problem swap) (:domain sliding-tiles)
  (:objects {" ".join(f"t{t}" for t in TILES)} - tile {" ".join(f"c{c}" for c in CELLS)} - cell)
  (:init (blank c5) {" ".join(f"(at t{t} c{t})" for t in TILES)}
         {" ".join(f"(beside c{a} c{b})" for a, b in BESIDE)})
  (:goal (and (at t0 c1) (at t1 c0) {" ".join(f"(at t{t} c{t})" for t in TILES[2:])})))
"""


def inverted(run, k, low, high):
    orders = (f"(and (at t{high} c{a}) (at t{low} c{b}))" for a, b in combinations(CELLS, 2))
    return run.holds(f"(or {' '.join(orders)})", k)


def odd(terms):
    return reduce(z3.Xor, terms)


pairs = list(combinations(TILES, 2))
start = TransitionSystem.of(DOMAIN, PROBLEM).unroll(0)
step = TransitionSystem.of(DOMAIN, PROBLEM, any_start=True).unroll(1)
solver = z3.SolverFor("QF_FD")
solver.add(start.formula, step.formula)

assert solver.check(odd(inverted(start, 0, *pair) for pair in pairs)) == z3.unsat
print("The start is even.")
assert solver.check(odd(z3.Xor(inverted(step, 0, *p), inverted(step, 1, *p)) for p in pairs)) == z3.unsat
print("Every move changes the order of an even number of pairs.")
assert solver.check(step.goal(0), z3.Not(odd(inverted(step, 0, *pair) for pair in pairs))) == z3.unsat
print("The goal is odd, so no plan reaches it.")
