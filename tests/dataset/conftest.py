import pytest

from smtplan import dataset
from tests.llm.server import loopback_only, serve

__all__ = ["loopback_only", "serve"]

SMALL = """
domains:
  blocksworld: {size: [3, 12], count: 1}
  gripper: {size: [5, 14], count: 1}
  floor-tile: {size: [4, 16], count: 1}
splits:
  train: 0.8
  test: 0.2
"""


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    """A folder with one problem of every task."""
    folder = tmp_path_factory.mktemp("small")
    dataset.generate(SMALL, folder, jobs=1)
    return folder


@pytest.fixture
def in_process(monkeypatch):
    """Spares a test the start of worker processes."""

    def ordered_map(work, items, **_):
        yield from ((item, work(item)) for item in items)

    monkeypatch.setattr("smtplan.dataset.generation.ordered_map", ordered_map)
    monkeypatch.setattr("smtplan.dataset.evaluation.ordered_map", ordered_map)
