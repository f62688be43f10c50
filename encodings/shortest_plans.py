"""BW-rand-6 takes exactly 10 steps. List every plan of that length, and the steps that they all share."""

from pathlib import Path

import z3

from smtplan.encodings import TransitionSystem

FOLDER = Path(__file__).parent.parent / "problems" / "blocksworld"

run = TransitionSystem.of(FOLDER / "domain.pddl", FOLDER / "bw-rand-6.pddl").unroll(10)
solver = z3.Solver()
solver.add(run.formula)

assert solver.check(run.goal(9)) == z3.unsat
print("No plan has 9 steps or fewer.")

plans = []
while (answer := solver.check(run.goal(10))) == z3.sat:
    plans.append(run.plan(solver.model()))
    solver.add(z3.Not(z3.And([run.taken(step, k) for k, step in enumerate(plans[-1], 1)])))
assert answer == z3.unsat and plans

shared = set.intersection(*map(set, plans))
print(f"Plans of 10 steps: exactly {len(plans)}. Each takes {' '.join(sorted(shared))}.")
