"""A reply in free text, through each stage in turn: lines, neighbours, runs, drafts."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise

from smtplan.pddl.diagnostics import Diagnostic, counted
from smtplan.pddl.plans.answer import Scanner, without_thinking
from smtplan.pddl.plans.competition import unwrapped
from smtplan.pddl.plans.content import Kind
from smtplan.pddl.plans.drafts import Choice, Draft, choose
from smtplan.pddl.plans.lines import Line, LineReader
from smtplan.pddl.plans.neighbours import settle
from smtplan.pddl.plans.plan import Plan, warning_at
from smtplan.pddl.plans.runs import runs_in
from smtplan.pddl.plans.vocabulary import Vocabulary
from smtplan.pddl.source import Source


def read_reply(source: Source, vocabulary: Vocabulary) -> Plan:
    answer = unwrapped(without_thinking(source.text.lower()), vocabulary)
    lines = settle(list(Scanner(answer, LineReader(vocabulary)).lines()))
    choice = choose(runs_in(lines), vocabulary)
    steps = tuple(choice.plan.steps) if choice.plan else ()
    differing = {tuple(draft.steps) for draft in [*choice.replaced, choice.plan] if draft}
    warnings = list(_passed_over(choice, source))
    if choice.plan and steps and (stray := _stray_line(choice.plan, lines, vocabulary)):
        message = "this line next to the plan was not taken as a step"
        warnings.append(warning_at(source, stray.row, "skipped-line", message))
    return Plan(steps, choice.plan is not None, tuple(warnings), len(differing), source)


def _stray_line(plan: Draft, lines: list[Line], vocabulary: Vocabulary) -> Line | None:
    """The line before or after the plan, if it could be read as a step and was not."""
    for before, after in pairwise(lines):
        if after is plan.lines[0] or before is plan.lines[-1]:
            line = before if after is plan.lines[0] else after
            if line.kind is Kind.PROSE and not plan.distinct.issuperset(line.steps):
                return line  # "Start with (pick-up a), then:"
            names = [arg for step in line.steps for arg in step.args]
            if line.kind in (Kind.DOUBTFUL, Kind.FACTS) and any(map(vocabulary.looks_like_name, names)):
                return line
    return None


def _passed_over(choice: Choice, source: Source) -> Iterator[Diagnostic]:
    steps = choice.plan.steps if choice.plan else None
    if earlier := [draft for draft in choice.replaced if draft.steps != steps]:
        instead = f"the one at line {choice.plan.row} counts" if choice.plan else "the last cannot be read"
        message = f"passed over {counted(len(earlier), 'earlier draft')} of the plan; {instead}"
        yield warning_at(source, earlier[-1].row, "earlier-draft", message)
    if later := [draft for draft in choice.quoted if draft.steps != steps]:
        count = counted(sum(len(draft.steps) for draft in later), "step")
        yield warning_at(source, later[0].row, "quoted-steps", f"took {count} after the plan as commentary")
