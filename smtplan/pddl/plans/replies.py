"""A reply in free text, through each stage in turn: lines, neighbours, runs, drafts."""

from __future__ import annotations

from smtplan.pddl.plans.answer import Scanner, without_thinking
from smtplan.pddl.plans.competition import unwrapped
from smtplan.pddl.plans.drafts import choose
from smtplan.pddl.plans.lines import LineReader
from smtplan.pddl.plans.neighbours import settle
from smtplan.pddl.plans.passed_over import passed_over
from smtplan.pddl.plans.plan import Plan, warning_at
from smtplan.pddl.plans.runs import runs_in
from smtplan.pddl.plans.vocabulary import Vocabulary
from smtplan.pddl.source import Source


def read_reply(source: Source, vocabulary: Vocabulary) -> Plan:
    answer = unwrapped(without_thinking(source.text.lower()), vocabulary)
    lines = list(Scanner(answer, LineReader(vocabulary)).lines())
    choice = choose(runs_in(settle(lines, vocabulary)), vocabulary)
    steps = tuple(choice.plan.steps) if choice.plan else ()
    differing = {tuple(draft.steps) for draft in [*choice.replaced, choice.plan] if draft}
    warnings = tuple(warning_at(source, *found) for found in passed_over(choice, lines, vocabulary))
    return Plan(steps, choice.plan is not None, warnings, len(differing), source)
