"""Fuzz the plan reader: every text gets a plan, and the plan reads back the same.

pip install atheris
python -m tests.fuzz.fuzz_plans -max_total_time=1200
"""

import json
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["smtplan.pddl.plans"]):
    import smtplan.pddl.plans.replies  # noqa: F401

from smtplan.pddl.source import decode
from tests.plans.replies import NUMBERED, PLAN, STEPS, X, each
from tests.plans.test_drafts import BREAKS
from tests.plans.test_properties import check_reading
from tests.plans.test_spellings import LINES, NOT_STEPS

SEEDS = [
    *map(each, LINES),
    *(f"{NUMBERED}{between}{PLAN}" for between in BREAKS),
    *(f"{PLAN}\n{line}" for line in NOT_STEPS),
    f"<think>{X}</think>\n<plan>\n{PLAN}\n</plan>\nThe key step is:\n{X}",
    f"(define (problem p) (:init (on b1 b2)))\n\\boxed{{\\text{{{X}}} \\\\ {X}}}",
    "| Step | Action |\n|---|---|\n" + each("| {n} | {action} | {args} |"),
    json.dumps({"plan": [{"action": "stack", "args": ["b1", "b2"]}, ["pick-up", "b5"], *STEPS]}),
    repr(STEPS),
]


def main():
    with tempfile.TemporaryDirectory() as folder:
        for number, seed in enumerate(SEEDS):
            Path(folder, str(number)).write_text(seed, encoding="utf-8")
        atheris.Setup([*sys.argv, "-timeout=5", folder], lambda data: check_reading(decode(data)))
        atheris.Fuzz()


if __name__ == "__main__":
    main()
