"""The fewest insertions, deletions and replacements that turn one plan into another."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import zip_longest

from rapidfuzz.distance import Levenshtein

from smtplan.pddl.steps import Step


@dataclass(frozen=True, slots=True)
class DiffLine:
    """A step kept, replaced, inserted (there is no `old`) or deleted (there is no `new`)."""

    old: Step | None
    new: Step | None


def edit_distance(old: Sequence[Step], new: Sequence[Step]) -> int:
    return Levenshtein.distance(*_as_numbers(old, new), score_hint=32)


def diff(old: Sequence[Step], new: Sequence[Step]) -> Iterator[DiffLine]:
    for block in Levenshtein.opcodes(*_as_numbers(old, new), score_hint=32):
        pairs = zip_longest(old[block.src_start : block.src_end], new[block.dest_start : block.dest_end])
        yield from (DiffLine(*pair) for pair in pairs)


def _as_numbers(old: Sequence[Step], new: Sequence[Step]) -> tuple[list[int], list[int]]:
    """The library compares items by their hashes, and those of strings could collide."""
    numbers = {step: number for number, step in enumerate((*old, *new))}
    return [numbers[step] for step in old], [numbers[step] for step in new]
