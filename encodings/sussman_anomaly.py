"""The Sussman anomaly: a planner that reaches one goal and then protects it is stuck, whichever it picks.

Both halves are proofs by induction, so they cover plans of any length. They are decided through pySMT.
"""

import z3
from pysmt.shortcuts import is_sat, is_unsat

import smtplan
from smtplan.encodings import TransitionSystem

DOMAIN = smtplan.bundled_domain("blocksworld-4ops")
PROBLEM = """
(define (problem sussman) (:domain blocksworld-4ops)
  (:objects a b c)
  (:init (on c a) (on-table a) (on-table b) (clear b) (clear c) (arm-empty))
  (:goal (and (on a b) (on b c))))
"""
# The goal that is reached first, and the rest of the state that its shortest plan leaves.
TRAPS = {"(on a b)": "(on-table b)", "(on b c)": "(on c a)"}

run = TransitionSystem.of(DOMAIN, PROBLEM, any_start=True).unroll(1)
for protected, leftover in TRAPS.items():
    trapped = run.holds(f"(and {protected} {leftover})", 0)
    step = z3.And(run.formula, trapped, run.holds(protected, 1))
    assert is_sat(run.to_pysmt(step), "z3")
    assert is_unsat(run.to_pysmt(z3.And(step, z3.Not(run.holds(leftover, 1)))), "z3")
    assert is_unsat(run.to_pysmt(z3.And(run.formula, trapped, run.goal(0))), "z3")
    print(f"While {protected} is protected, {leftover} stays true, and the goal false.")
