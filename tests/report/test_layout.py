import random
from itertools import combinations

import pytest

from smtplan.report.layout import Graph, arrange


def graph(size, edges):
    return Graph(tuple(range(size)), frozenset(edges))


@pytest.mark.parametrize("seed", range(30))
def test_no_two_cells_overlap(seed):
    rng = random.Random(seed)
    size = rng.randint(2, 40)
    forest = [(node, rng.randrange(node)) for node in range(1, size) if rng.random() < 0.8]
    extra = [tuple(rng.sample(range(size), 2)) for _ in range(seed % 2 * rng.randint(1, size))]
    [places] = arrange([graph(size, forest + extra)], rng.uniform(0.8, 3))
    assert places.keys() == set(range(size))
    assert all(max(abs((a - b).real), abs((a - b).imag)) > 0.999 for a, b in combinations(places.values(), 2))


def test_a_tower_moves_with_its_blocks():
    before, after = arrange([graph(3, [(0, 1)]), graph(3, [(0, 2)])], 1)
    assert (before[0] - before[1], after[0] - after[2]) == (1j, 1j)


def test_a_tower_whose_crates_all_point_at_its_place_is_still_a_tower():
    [places] = arrange([graph(4, [(1, 0), (2, 0), (3, 0), (2, 1), (3, 2)])], 1)
    assert [places[node] for node in range(4)] == [0, 1j, 2j, 3j]


def test_a_map_stays_still_while_things_move_on_it():
    roads = [(0, 1), (1, 2), (2, 3), (3, 0)]
    before, after = arrange([graph(5, [*roads, (4, 0)]), graph(5, [*roads, (4, 2)])], 1)
    assert before == after


def test_a_grid_lies_straight():
    edges = [(n, n + 1) for n in range(12) if n % 4 < 3] + [(n, n + 4) for n in range(8)]
    [places] = arrange([graph(12, edges)], 1)
    spans = [places[a] - places[b] for a, b in edges]
    assert all(min(abs(span.real), abs(span.imag)) < 0.2 * abs(span) for span in spans)
