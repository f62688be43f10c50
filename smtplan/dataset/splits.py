"""Which split each problem goes to. Problems that may be equivalent go together."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Sequence
from random import Random

from smtplan.dataset.config import Selection, Splits
from smtplan.dataset.entries import Entry


def assign(entries: Sequence[Entry], kin: Sequence[Hashable], splits: Splits, seed: int) -> list[str]:
    """The split of each entry. The first held-out split that selects one of a kin takes them all."""
    groups: defaultdict[Hashable, list[Entry]] = defaultdict(list)
    for entry, key in zip(entries, kin, strict=True):
        groups[key].append(entry)
    homes = {key: name for key, group in groups.items() if (name := _held_out(group, splits))}
    rest = [key for key in groups if key not in homes]
    Random(f"{seed} splits").shuffle(rest)
    total, dealt, owed = sum(len(groups[key]) for key in rest), 0, 0.0
    remaining = iter(rest)
    # The small shares go first, so that rounding up leaves none of them empty if that can be helped.
    *smaller, largest = sorted(splits.shares, key=splits.shares.__getitem__)
    for name in smaller:
        owed = max(owed + splits.shares[name] * total, dealt + 1 if dealt + 1 < total else 0)
        while dealt < round(owed) and (key := next(remaining, None)) is not None:
            homes[key] = name
            dealt += len(groups[key])
    return [homes.get(key, largest) for key in kin]


def _held_out(group: list[Entry], splits: Splits) -> str | None:
    for name, selections in splits.held_out.items():
        if any(_selects(selection, entry) for selection in selections for entry in group):
            return name
    return None


def _selects(selection: Selection, entry: Entry) -> bool:
    return all(getattr(entry.label, column) in names for column, names in selection.names.items()) and all(
        getattr(entry.sizes(), column) in span for column, span in selection.sizes.items()
    )
