"""With six blocks, every step can be undone by one step, so there is no dead end.

The run starts from any state that satisfies the invariants, which includes every reachable state.
"""

from pathlib import Path

import z3

from smtplan.encodings import TransitionSystem

FOLDER = Path(__file__).parent.parent / "problems" / "blocksworld"
UNDO = {"pick-up": "put-down", "put-down": "pick-up", "stack": "unstack", "unstack": "stack"}
NEEDS = {
    "pick-up": "(and (clear {0}) (on-table {0}) (arm-empty))",
    "put-down": "(holding {0})",
    "stack": "(and (holding {0}) (clear {1}))",
    "unstack": "(and (on {0} {1}) (clear {0}) (arm-empty))",
}

system = TransitionSystem.of(FOLDER / "domain.pddl", FOLDER / "bw-rand-6.pddl", any_start=True)
run = system.unroll(2)
solver = z3.Solver()
solver.add(run.formula)
restored = z3.And([run.holds(atom, 2) == run.holds(atom, 0) for atom in system.atoms])

possible = [step for step in system.actions if solver.check(run.taken(step, 1)) != z3.unsat]
for step in possible:
    undo = UNDO[step.action]
    applicable = run.holds(NEEDS[undo].format(*step.args), 1)
    undone = run.taken(f"({undo} {' '.join(step.args)})", 2)
    assert solver.check(run.taken(step, 1), z3.Not(applicable)) == z3.unsat
    assert solver.check(run.taken(step, 1), undone, z3.Not(restored)) == z3.unsat
print(f"Each of the {len(possible)} steps that can be taken is undone by its opposite, from any state.")
