"""Scenes as the data that page.js draws.

An object is a box. A fact about one object is a tag beside it, a fact about several is an arrow, and a
fact about none is a chip under the picture.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import chain, combinations, islice
from typing import Any, NamedTuple, TypeAlias

from smtplan.pddl.diagnostics import counted, shortened
from smtplan.pddl.model import Task
from smtplan.report.layout import Graph, Places, arrange
from smtplan.report.scenes import Frame, Item, Scene

MOST_OBJECTS = 150
_MOST_MARKS = _MOST_CHIPS = 60
_MOST_OF_A_RELATION = 1000
_ARROWS_PER_OBJECT = 4
_HUES = 8

Picture: TypeAlias = dict[str, Any]


class _Shape(NamedTuple):
    ends: tuple[str, ...]  # none for a chip, one object for a tag, and two for an arrow
    label: str


def draw(*scenes: Scene) -> list[Picture]:
    """One scene, or the two of a pair. Partners get the same colours and, as far as can be, the same places."""
    numbers: dict[tuple[int, str], int] = {}
    drawings = []
    for side, scene in enumerate(scenes):
        keys = {
            name: (0, scene.partners[name]) if side and name in scene.partners else (side, name)
            for name in scene.task.objects
        }
        drawings.append(
            _Drawing(scene, {n: numbers.setdefault(key, len(numbers)) for n, key in keys.items()})
        )
    kinds = sorted({kind for drawing in drawings for kind in drawing.kinds.values()})
    layouts = iter(arrange([drawing.graph(frame) for drawing in drawings for frame in drawing.scene.frames]))
    return [drawing.picture(list(islice(layouts, len(drawing.scene.frames))), kinds) for drawing in drawings]


class _Drawing:
    def __init__(self, scene: Scene, numbers: Mapping[str, int]) -> None:
        self.scene = scene
        self.kinds, self._coloured = _kinds(scene.task)
        self._nodes = _chosen_objects(scene, numbers)
        everything = scene.background.union(
            *(f.items for f in scene.frames), *(f.marks for f in scene.frames)
        )
        self._shapes = {item: self._shape(item) for item in everything}
        self._drawable = {item for item in everything if set(self._shapes[item].ends) <= self._nodes.keys()}
        self._hidden = self._crowded_relations()
        self._arrows = {item for item in self._drawable if len(self._shapes[item].ends) == 2}
        self._drawable -= {item for item in self._arrows if item.name in self._hidden}
        self._drawable -= {item for item in scene.background if item.name in self._coloured}
        self._chips = {item for item in everything if not item.args}
        self._background = scene.background & self._drawable
        self._edges = {
            item: (self._nodes[self._shapes[item].ends[0]], self._nodes[self._shapes[item].ends[1]])
            for item in self._arrows & self._drawable
            if not item.negated
        }

    def graph(self, frame: Frame) -> Graph:
        implied = [item for item, mark in frame.marks.items() if mark == "implied"]
        arrows = self._edges.keys() & chain(self._background, frame.items, implied)
        return Graph(tuple(self._nodes.values()), frozenset(map(self._edges.__getitem__, arrows)))

    def picture(self, layouts: Sequence[Places], kinds: Sequence[str]) -> Picture:
        table: dict[Item, int] = {}
        frames = list(self._frames(layouts, table))
        domain = self.scene.task.domain
        relations = [name for name, takes in {**domain.predicates, **domain.functions}.items() if takes[1:]]
        hues = {name: place % _HUES for place, name in enumerate(relations)}
        return {
            "nodes": [self._node(name, kinds) for name in self._nodes],
            "items": [self._item(item, hues.get(item.name, 0)) for item in table],
            "frames": frames,
            "notes": [*self.scene.notes, *self._omissions()],
        }

    def _shape(self, item: Item) -> _Shape:
        """An arrow joins two objects of one kind if it can, as in a move from a place to a place."""
        objects = list(dict.fromkeys(item.args))
        alike = (pair for pair in combinations(objects, 2) if self.kinds[pair[0]] == self.kinds[pair[1]])
        ends, rest = next(alike, tuple(objects[:2])), list(item.args)
        for end in ends:
            rest.remove(end)
        words = ["not"] * item.negated + [item.name, *rest] + ["=", item.value] * bool(item.value)
        return _Shape(ends, " ".join(words))

    def _crowded_relations(self) -> list[str]:
        """Those that would bury the rest: derived ones, dense fixed ones, and then the largest."""
        domain, first = self.scene.task.domain, self.scene.background | self.scene.frames[0].items
        links = defaultdict(list)
        for item in first & self._drawable:
            if len(ends := self._shapes[item].ends) == 2:
                links[item.name].append(frozenset(ends))
        fixed = {item.name for item in self.scene.background}
        hidden = [name for name in domain.derived if domain.predicates[name][1:] and self.scene.background]
        room = _ARROWS_PER_OBJECT * len(self._nodes)
        for name in sorted(links, key=lambda name: (name in fixed, len(links[name]), name)):
            pairs = set(links[name])
            dense = name in fixed and len(pairs) >= 2 * len(frozenset().union(*pairs))
            if dense or len(pairs) > room or len(links[name]) > _MOST_OF_A_RELATION:
                hidden.append(name)
            elif name not in hidden:
                room -= len(pairs)
        return sorted(set(hidden))

    def _frames(self, layouts: Sequence[Places], table: dict[Item, int]) -> Iterator[dict[str, Any]]:
        """Each as its difference from the one before, which keeps a long plan's page small."""

        def numbered(items: Iterable[Item]) -> list[int]:
            return [table.setdefault(item, len(table)) for item in items]

        before: frozenset[Item] = frozenset()
        old: Places = {}
        for frame, places in zip(self.scene.frames, layouts, strict=True):
            items = self._background | (frame.items & self._drawable)
            spare_chips = sorted(items & self._chips)[_MOST_CHIPS:]
            items = items.difference(spare_chips)
            marks = dict(islice(frame.marks.items(), _MOST_MARKS))
            moved = {node: place for node, place in places.items() if old.get(node) != place}
            parts = {
                "add": numbered(sorted(items - before)),
                "drop": numbered(sorted(before - items)),
                "move": [[node, round(p.real, 2), round(p.imag, 2)] for node, p in sorted(moved.items())],
                "marks": list(zip(numbered(marks), marks.values(), strict=True)),
                "focus": [self._nodes[name] for name in frame.focus if name in self._nodes],
                "spareChips": len(spare_chips),
                "spareMarks": len(frame.marks) - len(marks),
            }
            yield {key: part for key, part in parts.items() if part}
            before, old = items, places

    def _node(self, name: str, kinds: Sequence[str]) -> dict[str, Any]:
        partner = self.scene.partners.get(name, name)
        return {
            "id": self._nodes[name],
            "name": shortened(name, 200),
            "kind": shortened(self.kinds[name]),
            "hue": kinds.index(self.kinds[name]) % _HUES,
            "partner": shortened(partner) if partner != name else None,
            "lonely": name in self.scene.lonely,
        }

    def _item(self, item: Item, hue: int) -> dict[str, Any]:
        ends, label = self._shapes[item]
        return {
            "text": shortened(str(item), 200),
            "name": shortened(item.name),
            "label": shortened(label),
            "ends": [self._nodes.get(name, -1) for name in ends],
            "hue": hue,
        }

    def _omissions(self) -> Iterator[str]:
        if spare := len(self.scene.objects) - len(self._nodes):
            yield f"Left out: {counted(spare, 'more object')}."
        if self._hidden:
            yield f"Drawn only where marked, to keep the picture clear: {shortened(', '.join(self._hidden), 300)}."


def _kinds(task: Task) -> tuple[dict[str, str], set[str]]:
    """What each object is, and the predicates that tell: untyped domains use fixed ones in place of types."""
    roles = defaultdict(list)
    for fact in sorted(f for f in task.problem.init if len(f) == 2 and f[0] in task.domain.static_predicates):
        if task.objects[fact[1]] == "object":
            roles[fact[1]].append(fact[0])
    kinds = {name: " & ".join(roles.get(name, [kind])) for name, kind in task.objects.items()}
    if len(set(kinds.values())) > _HUES or any(kind != "object" for kind in task.objects.values()):
        return dict(task.objects), set()
    return kinds, set().union(*roles.values())


def _chosen_objects(scene: Scene, numbers: Mapping[str, int]) -> dict[str, int]:
    """If not all fit, those that matter last in the scene come first."""
    latest = (
        name for frame in scene.frames[::-1] for name in chain(frame.focus, *(i.args for i in frame.marks))
    )
    names = sorted(scene.objects, key=numbers.__getitem__)
    ranked = [name for name in dict.fromkeys(chain(scene.lonely, latest, names)) if name in numbers]
    chosen = set(ranked[:MOST_OBJECTS])
    return {name: numbers[name] for name in names if name in chosen}
