"""Small domains, and a short way to write their problems."""

from itertools import pairwise

from smtplan import bundled_domain

BLOCKS = bundled_domain("blocksworld")
GRIPPER = bundled_domain("gripper")
FLOOR = bundled_domain("floor-tile")

# A token moves along one-way edges, and may mark the node that it is on.
ROADS = """(define (domain roads) (:predicates (edge ?x ?y) (at ?x) (marked ?x))
  (:action go :parameters (?x ?y) :precondition (and (at ?x) (edge ?x ?y))
    :effect (and (not (at ?x)) (at ?y)))
  (:action mark :parameters (?x) :precondition (at ?x) :effect (marked ?x)))"""

# Each step flips two lamps, so an odd number never light up. No invariant of two literals says so.
LAMPS = """(define (domain lamps) (:requirements :adl) (:predicates (lit ?x))
  (:action flip :parameters (?x ?y) :precondition (not (= ?x ?y))
    :effect (and (when (lit ?x) (not (lit ?x))) (when (not (lit ?x)) (lit ?x))
                 (when (lit ?y) (not (lit ?y))) (when (not (lit ?y)) (lit ?y)))))"""

DIALS = """(define (domain dials) (:requirements :fluents) (:functions (level ?x) (total-cost))
  (:action raise :parameters (?x) :precondition (< (level ?x) 3)
    :effect (and (increase (level ?x) 1) (increase (total-cost) 1))))"""


def problem(objects, init, goal, more=""):
    return f"(define (problem p) (:objects {objects}) (:init {init}) (:goal (and {goal})) {more})"


def blocks(towers, goal, more="", extra=""):
    """Each word of `towers` is a tower of one-letter blocks, bottom first."""
    facts = ["(arm-empty)", extra]
    for tower in towers.split():
        facts += [f"(on-table {tower[0]}) (clear {tower[-1]})"]
        facts += [f"(on {upper} {lower})" for lower, upper in pairwise(tower)]
    return problem(" ".join(sorted(towers.replace(" ", ""))), " ".join(facts), goal, more)


def cycles(*lengths):
    """Roads in rings. Colour refinement cannot tell two such problems of one size apart."""
    rings = [[f"n{ring}-{i}" for i in range(length)] for ring, length in enumerate(lengths)]
    edges = [f"(edge {ring[i - 1]} {ring[i]})" for ring in rings for i in range(len(ring))]
    return problem(" ".join(name for ring in rings for name in ring), " ".join(edges), "")


def tower(height, prefix, skip=None, whole=False):
    """From blocks on the table to one tower."""
    names = [f"{prefix}{i}" for i in range(height)]
    init = "(arm-empty)" + "".join(f"(on-table {name}) (clear {name})" for name in names)
    goal = [f"(on {names[i]} {names[i - 1]})" for i in range(1, height) if i != skip]
    goal += [f"(on-table {names[0]}) (clear {names[-1]}) (arm-empty)"] * whole
    return problem(" ".join(sorted(names)), init, " ".join(goal))


# One pair for each argument that a verdict can rest on: domain, A, B, options, verdict.
ARGUMENTS = {
    "starts-differ": (BLOCKS, blocks("ab c", ""), blocks("abc", ""), {}, False),
    "starts-agree": (BLOCKS, blocks("ab c", ""), blocks("a cb", "(on a b)"), {"only": "init"}, True),
    "stated": (BLOCKS, blocks("ab", "(on a b)"), blocks("xy", "(on x y)"), {}, True),
    "propagation": (BLOCKS, blocks("a b", "(on a b)"), blocks("x y", "(on y x) (clear y)"), {}, True),
    "refutation": (BLOCKS, blocks("a b", "(or (on a b) (on a a))"), blocks("a b", "(on a b)"), {}, True),
    "count": (BLOCKS, blocks("a b c", "(on a b)"), blocks("a b c", "(on a b) (on b c)"), {}, False),
    "counterexamples": (
        BLOCKS,
        blocks("a b c", "(or (on a b) (on b a))"),
        blocks("a b c", "(or (on a b) (on b c))"),
        {},
        False,
    ),
    "both-unsolvable": (BLOCKS, blocks("a b", "(on a a)"), blocks("a b", "(on a b) (on b a)"), {}, True),
    "one-unsolvable": (BLOCKS, blocks("a b", "(on a b)"), blocks("a b", "(on a b) (on b a)"), {}, False),
    "bridges": (BLOCKS, blocks("ab c", "(on a b)"), blocks("ab c", "(on c a)"), {"placeholder": True}, True),
    "moved": (BLOCKS, blocks("ab", "(on a b)"), blocks("a b", "(on a b) (clear a)"), {"only": "goal"}, True),
    "search": (
        LAMPS,
        problem("a b c d", "", "(lit a) (lit b) (lit c)"),
        problem("a b c d", "", "(lit a) (lit b) (lit c) (lit d)"),
        {},
        True,
    ),
    "enumeration": (
        DIALS,
        problem("a b", "(= (level a) 0) (= (level b) 0)", "(> (level a) 2)"),
        problem("a b", "(= (level a) 0) (= (level b) 0)", "(= (level b) 3)"),
        {},
        True,
    ),
    "sole-states": (
        ROADS,
        problem("a b c", "(at a) (marked b) (edge a b) (edge b a)", "(at a) (marked a)"),
        problem("a b c", "(at a) (marked b) (edge a b) (edge b a)", "(at b) (marked a)"),
        {"placeholder": True},
        True,
    ),
}
