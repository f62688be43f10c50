"""The parts that random domains are made of: predicates that belong together, and moves that keep them so.

In the templates `?x` and `?y` are things, `?p` and `?q` are places, and `#` is the motif's number.
"""

from collections.abc import Callable
from typing import NamedTuple


class Move(NamedTuple):
    name: str
    needs: str  # atoms, separated by commas, that the move deletes
    gives: str
    keeps: str = ""  # atoms that it needs and leaves alone


class Motif(NamedTuple):
    predicates: str
    moves: list[Move]
    start: Callable  # from a generator, the things and the places to the facts of a well-formed state


def _token(rng, things, places):
    return [f"here# {rng.choice(places)}"] if places else []


def _positions(rng, things, places):
    return [f"at# {thing} {rng.choice(places)}" for thing in things if places]


def _switches(rng, things, places):
    return [f"{rng.choice(['lit#', 'dark#'])} {thing}" for thing in things]


def _stages(rng, things, places):
    return [f"{rng.choice(['raw#', 'raw#', 'cut#'])} {thing}" for thing in things]


def _hand(rng, things, places):
    return ["free#", *(f"in# {thing} {rng.choice(places)}" for thing in things if places)]


def _towers(rng, things, places):
    facts, tops = [], []
    for thing in rng.sample(things, len(things)):
        below = tops.pop(rng.randrange(len(tops))) if tops and rng.random() < 0.5 else None
        facts.append(f"on# {thing} {below}" if below else f"base# {thing}")
        tops.append(thing)
    return facts + [f"top# {thing}" for thing in tops]


def _parking(rng, things, places):
    spots = rng.sample(places, len(places))
    parked = [f"parked# {thing} {spot}" for thing, spot in zip(things, spots[1:], strict=False)]
    return parked + [f"vacant# {spot}" for spot in [*spots[:1], *spots[len(things) + 1 :]]]


MOTIFS = [
    Motif("here# ?p", [Move("go", "here# ?p", "here# ?q")], _token),
    Motif(
        "here# ?p, seen# ?p",
        [Move("visit", "here# ?p", "here# ?q, seen# ?q")],
        _token,
    ),
    Motif("at# ?x ?p", [Move("move", "at# ?x ?p", "at# ?x ?q")], _positions),
    Motif(
        "lit# ?x, dark# ?x",
        [Move("light", "dark# ?x", "lit# ?x"), Move("dim", "lit# ?x", "dark# ?x")],
        _switches,
    ),
    Motif(
        "raw# ?x, cut# ?x, done# ?x",
        [Move("cut", "raw# ?x", "cut# ?x"), Move("finish", "cut# ?x", "done# ?x")],
        _stages,
    ),
    Motif(
        "in# ?x ?p, held# ?x, free#",
        [Move("take", "in# ?x ?p, free#", "held# ?x"), Move("drop", "held# ?x", "in# ?x ?p, free#")],
        _hand,
    ),
    Motif(
        "on# ?x ?y, base# ?x, top# ?x",
        [
            # Nothing stops a thing from being piled on itself, unless the action gains a test for it.
            Move("pile", "base# ?x, top# ?y", "on# ?x ?y", keeps="top# ?x"),
            Move("unpile", "on# ?x ?y", "base# ?x, top# ?y", keeps="top# ?x"),
        ],
        _towers,
    ),
    Motif(
        "on# ?x ?y, base# ?x, top# ?x, up# ?x",
        [
            Move("lift", "base# ?x, top# ?x", "up# ?x"),
            Move("lower", "up# ?x", "base# ?x, top# ?x"),
            Move("stack", "up# ?x, top# ?y", "on# ?x ?y, top# ?x"),
            Move("unstack", "on# ?x ?y, top# ?x", "up# ?x, top# ?y"),
        ],
        _towers,
    ),
    Motif(
        "parked# ?x ?p, vacant# ?p",
        [Move("slide", "parked# ?x ?p, vacant# ?q", "parked# ?x ?q, vacant# ?p")],
        _parking,
    ),
]


def atoms(template, number):
    """The atoms of a template, each a list of words."""
    return [atom.split() for atom in template.replace("#", str(number)).split(",") if atom]
