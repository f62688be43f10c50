"""The library itself, called from threads and from forked and spawned processes."""

import multiprocessing
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import pytest

import smtplan
from tests.examples import BW_RAND_6, DOMAIN, INVALID_PLAN, RENAMED, VALID_PLAN

THREE = """(define (problem three) (:domain blocksworld-4ops) (:objects a b c)
  (:init (on a b) (on-table b) (on-table c) (clear a) (clear c) (arm-empty)) (:goal (and {})))"""
TOWER = THREE.format("(on c b) (on b a)")


def keep_b3_down(run, k):
    return run.holds("(on-table b3)", k)


CALLS = [
    ("validate", (BW_RAND_6, VALID_PLAN), {"relies_on": True}),
    ("validate", (BW_RAND_6, INVALID_PLAN), {}),
    ("validate", (BW_RAND_6, "No plan."), {}),
    ("validate", (BW_RAND_6, VALID_PLAN), {"spec": "(always (on-table b5))"}),
    ("validate", (BW_RAND_6, VALID_PLAN), {"spec": keep_b3_down}),
    ("equivalent", (BW_RAND_6, RENAMED), {}),
    ("equivalent", (BW_RAND_6, RENAMED), {"timeout": 0}),
    ("equivalent", (TOWER, THREE.format("(on c b) (on b a) (clear c)")), {}),
    ("equivalent", (TOWER, THREE.format("(on c b)")), {}),
    ("check", ("(define (problem p) (:goal (red a)))",), {}),
    ("solve", (TOWER,), {}),
    ("prove", (TOWER, "(not (on a a))"), {}),
    ("prove", (TOWER, "(on-table c)"), {}),
    ("repair", (TOWER, "(unstack a b)\n(pick-up b)\n(stack b a)\n(pick-up c)\n(stack c b)"), {}),
]


def call(name, arguments, options):
    return getattr(smtplan, name)(
        DOMAIN, *arguments, **{"timeout": 300, **options} if name != "check" else {}
    )


@pytest.fixture(scope="module")
def results():
    return [call(*each) for each in CALLS]


def test_every_kind_of_result_pickles(results):
    assert {result.verdict for result in results} == {True, False, None}
    for result in results:
        copy = pickle.loads(pickle.dumps(result))
        assert (copy, copy.to_dict(), copy.feedback()) == (result, result.to_dict(), result.feedback())


def test_errors_and_inputs_pickle():
    with pytest.raises(smtplan.InputError) as caught:
        smtplan.read_domain("(define")
    error = pickle.loads(pickle.dumps(caught.value))
    assert (error.input, str(error)) == ("domain", str(caught.value))
    inputs = (
        smtplan.read_domain(DOMAIN),
        smtplan.read_problem(BW_RAND_6, DOMAIN),
        smtplan.read_plan(VALID_PLAN),
    )
    assert smtplan.validate(*pickle.loads(pickle.dumps(inputs))).valid


@pytest.fixture
def eager_switching():
    before = sys.getswitchinterval()
    sys.setswitchinterval(1e-4)
    yield
    sys.setswitchinterval(before)


@pytest.mark.parametrize("kind", ["threads", "fork", "spawn"])
def test_answers_are_the_same_everywhere(results, kind, eager_switching):
    threaded = kind == "threads"
    pool = ThreadPoolExecutor(4) if threaded else ProcessPoolExecutor(2, multiprocessing.get_context(kind))
    times = 4 if threaded else 1
    with pool:
        futures = [pool.submit(call, *each) for each in CALLS for _ in range(times)]
        found = [future.result().to_dict() for future in futures]
    assert found == [result.to_dict() for result in results for _ in range(times)]
