"""A model function that plays back replies, and the texts that the tests share."""

from tests.examples import INVALID_PLAN, ROOT, VALID_PLAN

VALID, INVALID = VALID_PLAN.read_text(), INVALID_PLAN.read_text()
ROAD_TRIP = ROOT / "problems" / "road-trip"


def blocks(goal="(on a b)", init="(on-table a) (on-table b) (clear a) (clear b) (arm-empty)", more=""):
    head = "(define (problem two) (:domain blocksworld-4ops) (:objects a b)"
    return f"{head} (:init {init}) (:goal {goal}) {more})"


A_ON_B = "(pick-up a)\n(stack a b)"
CYCLE = blocks("(and (on a b) (on b a))")
UNSURE = blocks(init="(on-table a) (on-table b) (clear a) (unknown (clear b)) (arm-empty)")


class Scripted:
    def __init__(self, *replies):
        self.replies, self.calls = list(replies), []

    def __call__(self, messages):
        self.calls.append(messages)
        reply = self.replies.pop(0)
        if isinstance(reply, BaseException):
            raise reply
        return reply

    @property
    def prompts(self):
        return [messages[-1]["content"] for messages in self.calls]
