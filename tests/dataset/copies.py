"""Copies of a drawn problem whose verdicts are known from how they were made."""

from dataclasses import replace

from smtplan import equivalent
from smtplan.oracles import isomorphism
from smtplan.pddl.formulas import And, Atom, conjuncts
from smtplan.pddl.model import Task
from tests.random_tasks import renamed


def without_implied(goal, task):
    """Where every block or ball is tells what is clear, empty or free. A painted tile implies nothing."""
    balls = sum(fact[0] == "ball" for fact in task.problem.init)
    every_ball_placed = sum(atom.name in ("at", "carry") for atom in goal) == balls
    implied = {"clear", "arm-empty", *(["free"] if every_ball_placed else [])}
    return [atom for atom in goal if atom.name not in implied]


def with_needed_changed(goal, rng):
    """One more block on the table, one ball more or fewer in a gripper, or one tile left alone."""

    def pick(name):
        return rng.choice([atom for atom in goal if atom.name == name] or [None])

    if on := pick("on"):
        return [*(a for a in goal if a != on), Atom("on-table", on.args[:1]), Atom("clear", on.args[1:])]
    if tile := pick("painted"):
        return [atom for atom in goal if atom != tile]
    if carry := pick("carry"):
        return [*(a for a in goal if a != carry), Atom("at", (carry.args[0], "room1"))]
    if at := pick("at"):
        rest = [atom for atom in goal if atom not in (at, Atom("free", ("gripper1",)))]
        return [*rest, Atom("carry", (at.args[0], "gripper1"))]
    if holding := pick("holding"):
        return [*(a for a in goal if a != holding), Atom("on-table", holding.args)]
    return [Atom("on", ("b1", "b2")), *(a for a in goal if a.name == "on-table" and a.args != ("b1",))]


def copies(problem, rng):
    """What was edited, the copy, the mode, and whether the copy is equivalent in that mode."""
    task = problem.task
    goal = conjuncts(task.problem.goal)
    edits = {
        "renamed": (goal, True),
        "without implied facts": (without_implied(goal, task), True),
        "with a needed fact changed": (with_needed_changed(goal, rng), False),
    }
    for edit, (atoms, expected) in edits.items():
        copy = renamed(rng, Task(task.domain, replace(task.problem, goal=And(tuple(atoms)))))
        yield from ((edit, copy, placeholder, expected) for placeholder in (False, True))
    # Another seed gives another problem that fits the same abstract description.
    other_reading = renamed(rng, problem._replace(seed=rng.random()).task)
    yield "read another way", other_reading, bool(problem.build().open_styles), True


def disagreements(problem, rng):
    """A line for each copy on which `equiv` or the oracle does not give the known verdict."""
    task = problem.task
    for edit, copy, placeholder, expected in copies(problem, rng):
        ours = equivalent(task.domain, task.problem, copy, placeholder=placeholder).equivalent
        oracle = isomorphism.compare(task, Task(task.domain, copy), placeholder=placeholder).verdict
        if not ours is oracle is expected:
            yield f"{problem.label.name} {edit}, {placeholder=}: equiv {ours}, oracle {oracle}"
