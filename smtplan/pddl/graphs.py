"""Graphs on names, such as types under their parents. Neither walk recurses, so a long chain is safe."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence


def reachable(start: str, edges: Mapping[str, Sequence[str]]) -> set[str]:
    reached, pending = {start}, [start]
    while pending:
        fresh = set(edges.get(pending.pop(), ())) - reached
        reached |= fresh
        pending.extend(fresh)
    return reached


def components(edges: Mapping[str, Sequence[str]]) -> Iterator[frozenset[str]]:
    """The strongly connected components, each after those that it reaches (Gabow's path-based search)."""
    unassigned: list[str] = []
    starts: list[int] = []  # where each component on the current path starts in `unassigned`
    place: dict[str, int | None] = {}  # in `unassigned`, until the name has its component
    path = [("", iter(edges))]
    while path:
        name = next(path[-1][1], None)
        if name is None:
            left, _ = path.pop()
            if path and place[left] == starts[-1]:
                start = starts.pop()
                component, unassigned[start:] = frozenset(unassigned[start:]), []
                place |= dict.fromkeys(component)
                yield component
        elif name not in place:
            place[name] = len(unassigned)
            starts.append(len(unassigned))
            unassigned.append(name)
            path.append((name, iter(edges[name])))
        elif (earlier := place[name]) is not None:
            while starts[-1] > earlier:
                starts.pop()
