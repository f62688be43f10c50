"""Whether two sets of facts are the same but for the names of their objects."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Set
from typing import TYPE_CHECKING, NamedTuple, TypeAlias

from smtplan.oracles.answer import Clock, Declined
from smtplan.pddl.formulas import Fact

if TYPE_CHECKING:
    from rustworkx import PyGraph

Colours: TypeAlias = Mapping[str, Hashable]
Graph: TypeAlias = "PyGraph[Hashable, Hashable]"

_MAX_NODES = 10_000  # in one piece. VF2 orders them in quadratic time before it can be stopped.


class Scene(NamedTuple):
    colours: Colours  # every object; only objects of one colour may be exchanged
    facts: Set[Fact]


def isomorphic(a: Scene, b: Scene, clock: Clock) -> bool:
    """VF2 alone takes exponential time on like towers or like balls, so it gets small, coloured pieces."""
    while _census(a, clock) == _census(b, clock):
        palette: dict[Hashable, int] = {}
        before = len(set(a.colours.values()))
        a, b = _refined(a, palette, clock), _refined(b, palette, clock)
        if len(palette) == before:
            alike = _census(a, clock) == _census(b, clock)
            return alike and _pair_off(_pieces(a, clock), _pieces(b, clock), clock)
    return False


def _label(fact: Fact, colours: Colours) -> Hashable:
    return (fact[0], *[colours[name] for name in fact[1:]])


def _census(scene: Scene, clock: Clock) -> tuple[Counter[Hashable], Counter[Hashable]]:
    clock.check()
    return Counter(scene.colours.values()), Counter(_label(fact, scene.colours) for fact in scene.facts)


def _refined(scene: Scene, palette: dict[Hashable, int], clock: Clock) -> Scene:
    """Objects keep a common colour only if they stand at the same places in facts with the same labels."""
    roles: dict[str, list[Hashable]] = {name: [] for name in scene.colours}
    for fact in scene.facts:
        clock.check()
        label = _label(fact, scene.colours)
        for place, name in enumerate(fact[1:]):
            roles[name].append((label, place))
    keys = {name: (scene.colours[name], frozenset(Counter(each).items())) for name, each in roles.items()}
    return Scene({name: palette.setdefault(key, len(palette)) for name, key in keys.items()}, scene.facts)


def _pieces(scene: Scene, clock: Clock) -> list[Graph]:
    """The connected parts of a graph with a node for each object and fact, and an edge for each argument.

    An object with a colour of its own needs no node: the labels of the facts say where it stands.
    """
    import rustworkx

    graph: Graph = rustworkx.PyGraph()
    sizes = Counter(scene.colours.values())
    nodes = {name: graph.add_node(colour) for name, colour in scene.colours.items() if sizes[colour] > 1}
    for fact in sorted(scene.facts):
        clock.check()
        args = fact[1:]
        if len(args) > 1 and (ends := [name for name in dict.fromkeys(args) if name in nodes]):
            node = graph.add_node(_label(fact, scene.colours))
            for name in ends:
                graph.add_edge(node, nodes[name], tuple(name == other for other in args))
    pieces = []
    for component in rustworkx.connected_components(graph):
        clock.check()
        if len(component) > _MAX_NODES:
            raise Declined(f"over {_MAX_NODES:,} linked objects and facts look alike")
        pieces.append(graph.subgraph(sorted(component)))
    return pieces


def _pair_off(pieces: list[Graph], others: list[Graph], clock: Clock) -> bool:
    """Isomorphism is transitive, so a piece may take the first partner that fits."""
    import rustworkx

    def same(first: Hashable, second: Hashable) -> bool:
        clock.check()  # unlike `call_limit`, an exception cannot be mistaken for "not isomorphic"
        return first == second

    def labels(piece: Graph) -> Hashable:
        return frozenset(Counter(piece.nodes()).items())

    waiting: defaultdict[Hashable, list[Graph]] = defaultdict(list)
    for other in others:
        waiting[labels(other)].append(other)
    for piece in pieces:
        partners = waiting[labels(piece)]
        fits = (
            i for i, p in enumerate(partners) if rustworkx.is_isomorphic(piece, p, same, same, id_order=False)
        )
        if (index := next(fits, None)) is None:
            return False
        del partners[index]
    return len(pieces) == len(others)
