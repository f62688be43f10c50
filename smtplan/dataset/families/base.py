"""What a domain provides so that problems can be drawn from its families."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterator, Mapping
from itertools import pairwise
from random import Random
from typing import ClassVar, Generic, NamedTuple, TypeVar

from smtplan.pddl.formulas import Fact
from smtplan.pddl.steps import Step

Start = TypeVar("Start", bound=Hashable)
End = TypeVar("End", bound=Hashable)


class Scene(NamedTuple):
    """A problem with its objects named, and a plan that is claimed to solve it."""

    objects: dict[str, str]
    init: list[Fact]
    goal: list[Fact]
    plan: Iterator[Step]  # lazy, since a scene is also built just to be measured
    introduction: str  # names the objects, and opens every description
    legend: str  # what an explicit goal needs to be told about the names in an abstract start


class Families(ABC, Generic[Start, End]):
    """The initial and goal families of one bundled domain.

    A problem is drawn as two *shapes*, a start and an end, which say how objects are arranged and not
    which object is where. Shapes are canonical: two problems are equivalent in placeholder mode exactly
    when both their shapes are equal. So telling problems apart needs no solver, and no names.
    """

    domain: ClassVar[str]
    smallest: ClassVar[int]
    sentences: ClassVar[Mapping[str, str]]
    inits: ClassVar[tuple[str, ...]]
    goals: ClassVar[tuple[str, ...]]
    # Goals that refer to the start, and so leave no object's place open.
    relative: ClassVar[frozenset[str]]
    # Tasks whose every start has the shape of its end already.
    trivial: ClassVar[frozenset[tuple[str, str]]] = frozenset()

    @abstractmethod
    def fits(self, init: str, goal: str) -> bool:
        """Whether the two families make a task."""

    @abstractmethod
    def draw_start(self, init: str, size: int, rng: Random) -> Start | None:
        """None if this draw gave no start of the size."""

    @abstractmethod
    def draw_end(self, goal: str, start: Start, rng: Random) -> End | None:
        """None if the goal has no one meaning from this start."""

    @abstractmethod
    def is_met(self, goal: str, start: Start, end: End) -> bool:
        """Whether the start is an answer to the abstract goal as it stands."""

    @abstractmethod
    def start_words(self, init: str, start: Start) -> str:
        """An abstract description that fits this shape and no other."""

    @abstractmethod
    def goal_words(self, goal: str, start: Start, end: End) -> str:
        """What follows "Your goal is to"."""

    @abstractmethod
    def scene(self, goal: str, start: Start, end: End, rng: Random) -> Scene:
        """Name the objects. The start has them in order, and the goal at random where it has a choice."""


def draw_parts(total: int, count: int, least: int, rng: Random) -> tuple[int, ...]:
    """`count` numbers of at least `least` that add up to `total`, in no particular order."""
    slots = total - count * (least - 1)
    cuts = [0, *sorted(rng.sample(range(1, slots), count - 1)), slots]
    return tuple([after - before + least - 1 for before, after in pairwise(cuts)])


def cut(names: list[str], lengths: tuple[int, ...]) -> list[list[str]]:
    remaining = iter(names)
    return [[next(remaining) for _ in range(length)] for length in lengths]


def shuffled(names: list[str], rng: Random) -> list[str]:
    return rng.sample(names, len(names))
