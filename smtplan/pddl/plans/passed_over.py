"""What a reply says beside its plan, wherever that could mean another plan."""

from __future__ import annotations

from collections.abc import Iterator

from smtplan.pddl.diagnostics import counted
from smtplan.pddl.plans.content import Kind
from smtplan.pddl.plans.corrections import suggests_change
from smtplan.pddl.plans.cues import retracts
from smtplan.pddl.plans.drafts import Choice, Draft
from smtplan.pddl.plans.lines import Line
from smtplan.pddl.plans.vocabulary import Vocabulary


def passed_over(choice: Choice, lines: list[Line], vocabulary: Vocabulary) -> Iterator[tuple[int, str, str]]:
    """The row, code and message of each warning."""
    plan, steps = choice.plan, choice.plan.steps if choice.plan else None
    if earlier := [draft for draft in choice.replaced if draft.steps != steps]:
        instead = f"the one at line {plan.row} counts" if plan else "the last cannot be read"
        message = f"passed over {counted(len(earlier), 'earlier draft')} of the plan; {instead}"
        yield earlier[-1].row, "earlier-draft", message
    if later := [draft for draft in choice.quoted if draft.steps != steps]:
        count = counted(sum(len(draft.steps) for draft in later), "step")
        yield later[0].row, "quoted-steps", f"took {count} after the plan as commentary"
    lines = [line for line in lines if line.kind is not Kind.BLANK]
    last = plan or (choice.replaced[-1] if choice.replaced else None)
    if last is None or not last.lines:
        return
    if stray := plan and _stray_line(plan, lines, vocabulary):
        yield stray.row, "skipped-line", "this line in or next to the plan was not taken as a step"
    if correction := _correction(last, lines):
        yield correction.row, "unread-correction", "this seems to correct the plan, and was not applied to it"


def _stray_line(plan: Draft, lines: list[Line], vocabulary: Vocabulary) -> Line | None:
    """A line that could be read as a step and was not: next to the plan, or else an aside or a legend."""
    first, last = (_index(line, lines) for line in (plan.lines[0], plan.lines[-1]))
    start = max(first - 1, 0)
    for line in lines[start:first] + lines[last + 1 : last + 2]:
        if line.kind is Kind.PROSE and not plan.distinct.issuperset(line.steps):
            return line  # "Start with (pick-up a), then:"
        names = [arg for step in line.steps for arg in step.args]
        if line.kind in (Kind.DOUBTFUL, Kind.FACTS) and any(map(vocabulary.looks_like_name, names)):
            return line
    for line in lines[start:]:
        is_legend = line.kind is Kind.DOUBTFUL and any(map(vocabulary.is_schema, line.steps))
        if line.kind is Kind.ASIDE or is_legend:
            return line
    return None


def _correction(plan: Draft, lines: list[Line]) -> Line | None:
    """Words that find fault with the plan. Among its steps, models think aloud, so few words count."""
    for line in lines:
        if line.row >= plan.row and line.text not in line.steps and not line.is_bare:
            is_closing = line.row > plan.lines[-1].row and line.kind is not Kind.STEPS
            if suggests_change(line) or (is_closing and retracts([line])):
                return line
    return None


def _index(line: Line, lines: list[Line]) -> int:
    return next((index for index, each in enumerate(lines) if each is line), 0)
