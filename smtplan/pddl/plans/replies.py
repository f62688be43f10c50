"""A reply in free text, through each stage in turn: lines, neighbours, runs, drafts."""

from __future__ import annotations

from collections.abc import Iterator

from smtplan.pddl.diagnostics import Diagnostic, counted
from smtplan.pddl.plans.answer import Scanner, without_thinking
from smtplan.pddl.plans.drafts import Choice, choose
from smtplan.pddl.plans.lines import LineReader
from smtplan.pddl.plans.neighbours import settle
from smtplan.pddl.plans.plan import Plan, warning_at
from smtplan.pddl.plans.runs import runs_in
from smtplan.pddl.plans.vocabulary import Vocabulary
from smtplan.pddl.source import Source


def read_reply(source: Source, vocabulary: Vocabulary) -> Plan:
    answer = without_thinking(source.text.lower())
    lines = list(Scanner(answer, LineReader(vocabulary)).lines())
    choice = choose(runs_in(settle(lines)))
    steps = tuple(choice.plan.steps) if choice.plan else ()
    differing = {tuple(draft.steps) for draft in [*choice.replaced, choice.plan] if draft}
    return Plan(steps, choice.plan is not None, tuple(_passed_over(choice, source)), len(differing), source)


def _passed_over(choice: Choice, source: Source) -> Iterator[Diagnostic]:
    steps = choice.plan.steps if choice.plan else None
    if earlier := [draft for draft in choice.replaced if draft.steps != steps]:
        instead = f"the one at line {choice.plan.row} counts" if choice.plan else "the last cannot be read"
        message = f"passed over {counted(len(earlier), 'earlier draft')} of the plan; {instead}"
        yield warning_at(source, earlier[-1].row, "earlier-draft", message)
    if later := [draft for draft in choice.quoted if draft.steps != steps]:
        count = counted(sum(len(draft.steps) for draft in later), "step")
        yield warning_at(source, later[0].row, "quoted-steps", f"took {count} after the plan as commentary")
