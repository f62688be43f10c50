"""The Towers of Hanoi with n discs take 2^n - 1 moves, and only one plan is that short (for n up to 4)."""

import z3

from smtplan.encodings import TransitionSystem

DOMAIN = """
(define (domain hanoi)
  (:requirements :adl)
  (:types disc peg)
  (:predicates (on ?disc - disc ?peg - peg) (smaller ?small ?large - disc))
  (:action move
    :parameters (?disc - disc ?from ?to - peg)
    :precondition (and (on ?disc ?from) (not (= ?from ?to))
                       (forall (?other - disc)
                         (imply (smaller ?other ?disc) (not (or (on ?other ?from) (on ?other ?to))))))
    :effect (and (not (on ?disc ?from)) (on ?disc ?to))))
"""


def problem(n):
    return f"""
    (define (problem tower) (:domain hanoi)
      (:objects {" ".join(f"d{i}" for i in range(n))} - disc left middle right - peg)
      (:init {" ".join(f"(on d{i} left)" for i in range(n))}
             {" ".join(f"(smaller d{i} d{j})" for j in range(n) for i in range(j))})
      (:goal (forall (?disc - disc) (on ?disc right))))
    """


for n in range(2, 5):
    moves = 2**n - 1
    run = TransitionSystem.of(DOMAIN, problem(n)).unroll(moves)
    solver = z3.Solver()
    solver.add(run.formula, run.goal(moves))
    assert solver.check(run.goal(moves - 1)) == z3.unsat
    assert solver.check() == z3.sat
    same = z3.And([run.taken(step, k) for k, step in enumerate(run.plan(solver.model()), 1)])
    assert solver.check(z3.Not(same)) == z3.unsat
    print(f"{n} discs take {moves} moves, in exactly one way.")
