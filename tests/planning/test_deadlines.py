"""Work that the interpreter does for a search looks at the clock too."""

import threading

import pytest

from smtplan._lazy import once
from smtplan.encodings.grounding import GroundTask
from smtplan.encodings.system import TransitionSystem
from smtplan.encodings.unrolling import Unrolling
from smtplan.encodings.verifier import read_spec
from smtplan.pddl.reader import read_task
from smtplan.pddl.steps import Step
from smtplan.planning.replaying import replayed
from smtplan.planning.space import StateSpace
from smtplan.solver.budget import Deadline, Undecided
from tests.examples import DOMAIN
from tests.planning.tasks import blocks

TASK = read_task(DOMAIN, blocks(6, "(and)"))
RULES = [
    "(forall (?a ?b ?c ?d) (always (not (and (on ?a ?b) (on ?c ?d)))))",
    "(always (forall (?a ?b ?c ?d) (not (and (on ?a ?b) (on ?c ?d)))))",
]


class Looks(Deadline):
    """Passes once it has been looked at so often."""

    def __init__(self, looks):
        super().__init__(None)
        self.looks = looks

    def check(self):
        self.looks -= 1
        if self.looks < 0:
            raise Undecided("timeout")


@pytest.mark.parametrize("rule", RULES)
def test_a_rule_over_many_tuples_can_be_stopped(rule):
    ground, rules = GroundTask(TASK, Deadline(None)), read_spec(TASK, rule)
    with pytest.raises(Undecided):
        StateSpace(ground, Looks(1000), rules=rules.temporal)
    with pytest.raises(Undecided):
        replayed(TASK, [], rules.temporal, Looks(1000))


def test_the_unrolling_stops_while_it_expands_a_rule():
    system = TransitionSystem(
        GroundTask(TASK, Deadline(None)), Deadline(None), rules=read_spec(TASK, RULES[0])
    )
    system.deadline = Looks(1000)
    with pytest.raises(Undecided):
        _ = Unrolling(system)._rules


def test_a_long_replay_can_be_stopped():
    plan = [Step("pick-up", ["b1"]), Step("put-down", ["b1"])] * 100
    assert replayed(TASK, plan, (), Looks(1000)) is not None
    with pytest.raises(Undecided):
        replayed(TASK, plan, (), Looks(100))


def test_a_thread_does_not_wait_for_what_another_computes_once():
    both = threading.Barrier(2)

    class Slow:
        @once
        def value(self):
            return both.wait(30)

    other = threading.Thread(target=lambda: Slow().value)
    other.start()
    mine = Slow()
    assert mine.value == mine.value
    other.join()
