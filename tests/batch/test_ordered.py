import multiprocessing
import os
from concurrent.futures import Future, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import closing, nullcontext
from itertools import count, islice

import psutil
import pytest

from smtplan.batch import WorkerError
from smtplan.batch.ordered import ordered_map
from smtplan.batch.workers import lasting_workers
from tests.batch.rows import PATIENCE, is_gone, misbehave

EXECUTORS = {
    "none": nullcontext,
    "threads": lambda: ThreadPoolExecutor(2),
    "processes": lambda: ProcessPoolExecutor(2, multiprocessing.get_context("fork")),
}


def results(items, limit=None, **options):
    return [value for _, value in ordered_map(misbehave, items, limit=limit, **options)]


def test_order_is_kept():
    assert list(ordered_map(abs, range(0, -3000, -1), limit=None, jobs=3)) == [(-n, n) for n in range(3000)]


@pytest.mark.parametrize(("kind", "jobs"), [("none", 1), ("threads", 2), ("processes", 2)])
def test_a_fault_costs_only_its_own_item(kind, jobs, instant_limit):
    items = [*range(40), "stall", 1, "die", 2, "raise", "print", *range(40)]
    with EXECUTORS[kind]() as executor:
        found = results(items, limit=PATIENCE, jobs=jobs, executor=executor)
    assert [getattr(value, "kind", value) for value in found[40:46]] == [
        *("timeout", 2, "crash", 4, "internal", "printprint")
    ]
    assert found[:40] == found[46:] == list(range(0, 80, 2))
    assert "KeyError: 'oops'" in found[44].message


def test_a_hang_in_c_code_and_an_exit_are_named():
    assert results(["spin"], limit=0.5, jobs=1) == [("timeout", "there was no answer after 0.5 seconds")]
    assert results(["exit"], jobs=1) == [("crash", "the worker process died (exit status 7)")]


def test_an_item_is_not_blamed_for_a_worker_killed_once(tmp_path):
    assert results([1, tmp_path / "flag", 2], jobs=1) == [2, "survived", 4]


def test_input_is_read_only_as_needed_and_closing_ends_the_workers():
    numbers = count()
    with closing(
        ordered_map(misbehave, ("hang" if n else "pid" for n in numbers), limit=None, jobs=1)
    ) as pairs:
        worker = psutil.Process(next(pairs)[1])
    assert is_gone(worker)
    assert next(numbers) < 10


def test_work_waiting_behind_a_slow_item_is_bounded():
    numbers = count()
    with closing(ordered_map(misbehave, (n or "hang" for n in numbers), limit=2, jobs=2)) as pairs:
        assert next(pairs)[1].kind == "timeout"
    assert next(numbers) < 30_000


def test_items_before_an_error_in_the_input_are_given():
    pairs = ordered_map(abs, (1 // (20 - n) for n in count()), limit=None, jobs=1)
    assert len(list(islice(pairs, 20))) == 20
    with pytest.raises(ZeroDivisionError):
        next(pairs)


class Flaky(ThreadPoolExecutor):
    def __init__(self, fails):
        super().__init__(1)
        self.fails, self.calls = fails, count()

    def submit(self, *arguments):
        if not self.fails(next(self.calls)):
            return super().submit(*arguments)
        future = Future()
        future.set_exception(ConnectionError("lost"))
        return future


def test_a_chunk_that_the_executor_loses_is_sent_again():
    with Flaky(lambda call: call in (0, 3, 7)) as executor:
        assert results(range(200), executor=executor, jobs=1) == list(range(0, 400, 2))


def test_a_broken_executor_is_not_blamed_on_the_items():
    with Flaky(lambda call: True) as executor, pytest.raises(WorkerError, match="lost"):
        results(range(5), executor=executor)


class Vanishing(ThreadPoolExecutor):
    """Like a client that loses its scheduler: it takes work, closes, and never says what became of it."""

    def __init__(self):
        super().__init__(1)
        self.calls = count()

    def submit(self, task):
        super().submit(int)
        if next(self.calls) == 1:
            self.shutdown()
        return Future()


def test_an_executor_that_vanishes_does_not_hang_the_run(monkeypatch):
    monkeypatch.setattr("smtplan.batch.ordered._SECONDS_OF_SILENCE", 0.01)
    with pytest.raises(WorkerError, match="takes no more work"):
        results(range(5), executor=Vanishing(), jobs=1)


def test_a_worker_that_cannot_start_is_not_blamed_on_the_items(monkeypatch):
    monkeypatch.setattr("smtplan.batch.workers._PROGRAM", "raise SystemExit(3)")
    with pytest.raises(WorkerError, match=r"cannot start.*exit status 3"):
        results(range(5), jobs=1)


def own_worker():
    return psutil.Process(lasting_workers().run(misbehave, ["pid"], None)[0]).ppid() == os.getpid()


def test_a_forked_child_gets_workers_of_its_own():
    before = lasting_workers().run(misbehave, ["pid"], None)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply(own_worker)
    assert lasting_workers().run(misbehave, ["pid"], None) == before
