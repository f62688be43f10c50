"""Runs joined into drafts, and the draft that counts.

The choice rests on the text alone. Asking which reading is valid would reward a list of guesses.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from smtplan.pddl.plans.competition import verbatim
from smtplan.pddl.plans.cues import Cue, continues_sentence, cue_in, promises_plan, retracts
from smtplan.pddl.plans.lines import Kind, Line
from smtplan.pddl.plans.phrases import Form
from smtplan.pddl.plans.runs import Run
from smtplan.pddl.steps import Step

_FEW = 3  # the most steps that prose is taken to quote


@dataclass(slots=True)
class Draft:
    """Steps that were written as one plan, or as one quotation from it."""

    row: int
    cue: Cue
    tagged: bool
    lines: list[Line] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    distinct: set[Step] = field(default_factory=set)
    section: float | None = None  # the number of the heading over its last run
    after: Sequence[Line] = ()

    def extend(self, lines: Sequence[Line]) -> None:
        steps = _steps(lines)
        self.lines += lines
        self.steps += steps
        self.distinct.update(steps)


class Choice(NamedTuple):
    plan: Draft | None
    replaced: list[Draft]  # earlier plans
    quoted: list[Draft]  # later steps that are no new plan


def choose(runs: Sequence[Run]) -> Choice:
    """The last draft that is not a comment on the one before."""
    plans: list[Draft] = []
    quoted: list[Draft] = []
    for draft in _drafts(runs):
        if plans and _is_commentary(draft, plans[-1]):
            quoted.append(draft)
        else:
            plans.append(draft)
            quoted = []
    closing = runs[-1].before
    if _ends_with_empty_plan(closing, plans):
        return Choice(Draft(closing[-1].row, Cue.NEW, tagged=True), plans, [])
    if not plans or _promises_more(closing, plans[-1]):
        return Choice(None, plans, [])
    return Choice(plans[-1], plans[:-1], quoted)


def _drafts(runs: Sequence[Run]) -> Iterator[Draft]:
    draft: Draft | None = None
    listed = {step for run in runs for line in run.lines for step in line.steps} if len(runs) > 2 else set()
    for index, run in enumerate(runs[:-1]):
        cue = cue_in(run.before) if draft else Cue.NONE
        if draft and _continues(draft, runs[index - 1], run, cue):
            draft.extend(_hidden_steps(run, listed))
        else:
            if draft:
                yield draft
            draft = Draft(run.lines[0].row, cue, _opens(run.before))
        draft.extend(run.lines)
        draft.section, draft.after = _section(run) or draft.section, runs[index + 1].before
    if draft:
        yield draft


def _continues(draft: Draft, previous: Run, run: Run, cue: Cue) -> bool:
    """Whether a run is more of the draft before it. The first rule that applies decides."""
    last, first, steps = draft.lines[-1].number, run.lines[0].number, _steps(run.lines)
    if last is not None and first is not None and first > last:
        return True
    if cue is Cue.NEW or not run.before or any(line.kind in (Kind.OPEN, Kind.CLOSE) for line in run.before):
        return cue is Cue.MORE
    if (section := _section(run)) and draft.section and cue is not Cue.COMMENT:
        return section > draft.section
    repeats = len(steps) > 1 and steps[:2] == draft.steps[:2]
    if first is not None and (last is not None or first <= 1):
        return cue is Cue.MORE and not repeats
    if retracts(run.before):
        return False
    is_traced = all(line.kind is Kind.FACTS for line in run.before)
    if run.enclosed or is_traced or len(previous.lines) == len(steps) == 1:
        return not repeats
    if cue is Cue.MORE or repeats:
        return not repeats
    shared = len(draft.distinct.intersection(steps))
    if steps[0] == draft.steps[0] or 2 * shared > min(len(draft.distinct), len(set(steps))):
        return False
    return cue is Cue.NONE and _is_section_break(run.before)


def _is_section_break(gap: Sequence[Line]) -> bool:
    prose = [line for line in gap if line.kind is not Kind.FENCE]
    return bool(prose) and (prose[-1].heading or prose[-1].kind is Kind.FACTS or len(gap) == 1)


def _hidden_steps(run: Run, listed: set[Step]) -> list[Line]:
    """Inside a plan without numbers, prose that names a step found nowhere else may mean it as one."""
    if run.lines[0].number is not None:
        return []
    return [
        Line(Kind.STEPS, line.row, line.text, (verbatim(line.text),))
        for line in run.before
        if line.kind is Kind.PROSE and not listed.issuperset(line.steps)
    ]


def _is_commentary(draft: Draft, plan: Draft) -> bool:
    """Whether a draft only quotes or retells the plan before it."""
    if draft.tagged or draft.cue is Cue.NEW:
        return False
    is_few = len(draft.steps) <= _FEW and len(draft.steps) < len(plan.steps)
    if is_few and continues_sentence(draft.after):
        return True
    if draft.distinct <= plan.distinct:
        is_start = draft.steps == plan.steps[: len(draft.steps)]
        if draft.cue is Cue.COMMENT:
            return is_few or _is_excerpt(draft.steps, plan.steps)
        return is_few and not is_start  # a start may be the plan again, cut off
    is_loose = any(line.form in (Form.PARAPHRASE, Form.GUESS) for line in draft.lines)
    in_words = all(line.form is not Form.BRACKETS for line in draft.lines)
    return (
        in_words
        and (is_loose or plan.lines[0].form is Form.BRACKETS)
        and (is_loose or draft.cue is Cue.COMMENT)
    )


def _is_excerpt(part: Sequence[Step], whole: Sequence[Step]) -> bool:
    rest = iter(whole)
    return all(step in rest for step in part)


def _ends_with_empty_plan(closing: Sequence[Line], plans: Sequence[Draft]) -> bool:
    kinds = [line.kind for line in closing]
    if not plans and kinds[-2:] == [Kind.FENCE, Kind.FENCE]:
        return True
    marks = [line for line in closing if line.kind is not Kind.FENCE]
    return any(a.kind is Kind.OPEN and b.kind is Kind.CLOSE for a, b in pairwise(marks))


def _promises_more(closing: Sequence[Line], plan: Draft) -> bool:
    """Whether the closing text starts another plan, of which nothing can be read."""
    for index, line in enumerate(closing):
        following = closing[index + 1] if index + 1 < len(closing) else None
        if line.kind is Kind.OPEN and index and closing[index - 1].row < line.row:
            if not plan.tagged or following is None:
                return True
        elif promises_plan(line) and (
            following is None or following.kind is not Kind.PROSE or following.number is not None
        ):
            return True
    return False


def _opens(gap: Sequence[Line]) -> bool:
    tags = [line.kind for line in gap if line.kind in (Kind.OPEN, Kind.CLOSE)]
    return tags[-1:] == [Kind.OPEN]


def _section(run: Run) -> float | None:
    return next((line.number for line in reversed(run.before) if line.heading and line.number), None)


def _steps(lines: Sequence[Line]) -> list[Step]:
    return [step for line in lines for step in line.steps]
