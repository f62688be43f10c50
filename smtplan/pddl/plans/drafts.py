"""Runs joined into drafts, and the draft that counts.

The choice rests on the text alone. Asking which reading is valid would reward a list of guesses.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from typing import NamedTuple

from smtplan.pddl.plans.competition import verbatim
from smtplan.pddl.plans.content import Kind
from smtplan.pddl.plans.corrections import changes_plan
from smtplan.pddl.plans.cues import (
    Cue,
    cue_in,
    is_one_sentence,
    is_title,
    narrates,
    promises_plan,
    retracts,
)
from smtplan.pddl.plans.lines import Line
from smtplan.pddl.plans.phrases import Form
from smtplan.pddl.plans.runs import Run
from smtplan.pddl.plans.vocabulary import Vocabulary
from smtplan.pddl.steps import Step

_TAGS = (Kind.OPEN, Kind.CLOSE)
_FRESH_STARTS = (Cue.NEW, Cue.NAMED, Cue.LEGEND)
_LANGUAGES = ("python", "py", "bash", "sh", "shell", "javascript")
_FEW = 3  # the most steps that prose is taken to quote


@dataclass(slots=True)
class Draft:
    """Steps that were written as one plan, or as one quotation from it."""

    row: int
    cue: Cue
    tagged: bool
    mid_sentence: bool = False
    in_code: bool = False  # it stands in the fence of a programming language
    lines: list[Line] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    distinct: set[Step] = field(default_factory=set)
    section: float | None = None  # the number of the heading over its last run

    def extend(self, lines: Sequence[Line]) -> None:
        steps = _steps(lines)
        self.lines += lines
        self.steps += steps
        self.distinct.update(steps)


class Choice(NamedTuple):
    plan: Draft | None
    replaced: list[Draft]  # earlier plans
    quoted: list[Draft]  # later steps that are no new plan


def choose(runs: Sequence[Run], vocabulary: Vocabulary) -> Choice:
    """The last draft that is not a comment on the one before."""
    plans: list[Draft] = []
    quoted: list[Draft] = []
    for draft in _drafts(runs, vocabulary):
        if plans and _is_commentary(draft, plans[-1], vocabulary):
            quoted.append(draft)
        else:
            plans.append(draft)
            quoted = []
    closing = runs[-1].before
    if _holds_empty_plan(closing, plans):
        return Choice(Draft(closing[-1].row, Cue.NEW, tagged=True), plans, [])
    if not plans or _is_withdrawn(plans[-1], closing):
        return Choice(None, plans, [])
    return Choice(_with_its_start(plans), plans[:-1], quoted)


def _drafts(runs: Sequence[Run], vocabulary: Vocabulary) -> list[Draft]:
    drafts: list[Draft] = []
    listed = {step for run in runs for step in _steps(run.lines)} if len(runs) > 2 else set()
    in_code = False
    for index, (run, following) in enumerate(pairwise(runs)):
        if fences := [line.text for line in run.before if line.kind is Kind.FENCE]:
            in_code = fences[-1].lstrip("`~") in _LANGUAGES
        cue = cue_in(run.before) if drafts else Cue.NONE
        mid_sentence = (
            cue is not Cue.MORE and not run.enclosed and is_one_sentence(run.before, following.before)
        )
        if drafts and not mid_sentence and _continues(drafts[-1], runs[index - 1], run, cue, vocabulary):
            drafts[-1].extend(_hidden_steps(run, listed))
        else:
            drafts.append(Draft(run.lines[0].row, cue, _opens(run.before), mid_sentence, in_code))
        drafts[-1].extend(run.lines)
        drafts[-1].section = _section(run) or drafts[-1].section
    return drafts


def _continues(draft: Draft, previous: Run, run: Run, cue: Cue, vocabulary: Vocabulary) -> bool:
    """Whether a run is more of the draft before it. The first rule that applies decides."""
    last, first, steps = draft.lines[-1].number, run.lines[0].number, _steps(run.lines)
    if last is not None and first is not None and first > last:
        return True  # the numbering goes on
    if cue in _FRESH_STARTS or not run.before or any(line.kind in _TAGS for line in run.before):
        return cue is Cue.MORE
    if (section := _section(run)) and draft.section and cue is not Cue.COMMENT:
        return section > draft.section  # the numbering of the headings goes on
    if retracts(run.before) or (len(steps) > 1 and steps[:2] == draft.steps[:2]):
        return False
    if cue is Cue.MORE or first is not None:
        return cue is Cue.MORE  # nothing else outweighs numbering that starts again
    is_trace = all(line.kind is Kind.FACTS for line in run.before) or len(previous.lines) == len(steps) == 1
    if run.enclosed or is_trace:
        return True
    if all(map(vocabulary.is_schema, steps)) != all(map(vocabulary.is_schema, _steps(previous.lines))):
        return False  # one of the two is a legend
    leads_on = is_title(run.before) or narrates(run.before, {arg for step in steps for arg in step.args})
    return (cue is Cue.COMMENT or leads_on) and _could_follow(draft, run)


def _could_follow(draft: Draft, run: Run) -> bool:
    """Whether a run looks like another part of a draft: written alike, and mostly other steps."""
    steps = _steps(run.lines)
    shared = len(draft.distinct.intersection(steps))
    overlaps = steps[0] == draft.steps[0] or 2 * shared > min(len(draft.distinct), len(set(steps)))
    is_alike = (run.lines[0].form is Form.BRACKETS) == (draft.lines[0].form is Form.BRACKETS)
    return is_alike and not overlaps and not _is_retelling(run.lines)


def _hidden_steps(run: Run, listed: set[Step]) -> list[Line]:
    """Inside a plan without numbers, prose that names a step found nowhere else may mean it as one."""
    if run.lines[0].number is not None:
        return []
    return [
        Line(Kind.STEPS, line.row, line.text, (verbatim(line.text),))
        for line in run.before
        if line.kind is Kind.PROSE and not listed.issuperset(line.steps)
    ]


def _is_commentary(draft: Draft, plan: Draft, vocabulary: Vocabulary) -> bool:
    """Whether a draft only quotes or retells the plan before it."""
    if draft.tagged or draft.cue is Cue.NEW:
        return False
    if draft.cue is Cue.LEGEND or all(map(vocabulary.is_schema, draft.distinct)):
        return True
    if draft.in_code and not any(map(vocabulary.has_name, draft.distinct)):
        return True  # such as `print(plan)`
    is_formal = plan.lines[0].form is Form.BRACKETS
    if _is_retelling(draft.lines, line_for_line=is_formal and len(draft.steps) == len(plan.steps)):
        return is_formal or draft.cue is Cue.COMMENT
    is_shorter = len(draft.steps) < len(plan.steps)
    is_few = is_shorter and len(draft.steps) <= _FEW
    if not draft.distinct <= plan.distinct:
        in_words = is_formal and draft.lines[0].form is not Form.BRACKETS
        return (is_few and draft.mid_sentence) or (in_words and draft.cue is Cue.COMMENT)
    if draft.cue is Cue.COMMENT or draft.mid_sentence:
        return is_shorter
    may_be_cut_off = draft.steps == plan.steps[: len(draft.steps)]
    has_same_ends = (draft.steps[0], draft.steps[-1]) == (plan.steps[0], plan.steps[-1])
    may_be_abridged = has_same_ends and 2 * len(draft.steps) > len(plan.steps)
    return is_few and draft.cue is not Cue.NAMED and not (may_be_cut_off or may_be_abridged)


def _is_retelling(lines: Sequence[Line], line_for_line: bool = False) -> bool:
    """Whether lines are mostly talk about steps, such as "Put it down to free the arm"."""
    if any(line.form is Form.BRACKETS or not line.text for line in lines):
        return False
    talk = [
        line for line in lines if (line.form is not Form.WORDS and not line.is_bare) or " it " in line.text
    ]
    only_names_actions = len(lines) > 1 and all(
        line.form is Form.PARAPHRASE and " " not in line.text for line in lines
    )
    return only_names_actions or (4 if line_for_line else 2) * len(talk) >= len(lines)


def _with_its_start(plans: Sequence[Draft]) -> Draft:
    """The last draft. If it goes back to a step in the middle, the steps before that one stand."""
    last = plans[-1]
    parts, start = [last.lines], last.lines[0].number
    for earlier in reversed(plans[:-1]):
        if start is None or start <= 1 or earlier.lines[0].number is None:
            break
        parts.append([line for line in earlier.lines if (line.number or 0) < start])
        start = min(start, earlier.lines[0].number)
    if len(parts) == 1:
        return last
    whole = Draft(last.row, last.cue, last.tagged)
    for part in reversed(parts):
        whole.extend(part)
    return whole


def _holds_empty_plan(closing: Sequence[Line], plans: Sequence[Draft]) -> bool:
    kinds = [line.kind for line in closing]
    if not plans and kinds[-2:] == [Kind.FENCE, Kind.FENCE]:
        return True
    if plans and closing and closing[0].text in ("[]", "()"):
        return False  # nothing sets it apart from the steps before it
    lines = [line for line in closing if line.kind is not Kind.FENCE]
    for tag, end, after in zip(lines, lines[1:], [*lines[2:], None], strict=False):
        is_mention = after is not None and after.row == tag.row and after.text[:1].isalpha()
        if (tag.kind, end.kind) == _TAGS and not is_mention:  # as in "between <plan></plan> tags"
            return True
    return False


def _is_withdrawn(plan: Draft, closing: Sequence[Line]) -> bool:
    """Whether the closing text amends the plan, or starts another, in a way that cannot be read."""
    for before, line, after in zip([None, *closing], closing, [*closing[1:], None], strict=False):
        starts_row = before is None or before.row < line.row
        if line.kind is Kind.OPEN and starts_row and (not plan.tagged or after is None):
            return True
        if promises_plan(line) and (
            after is None or after.kind is not Kind.PROSE or after.number is not None
        ):
            return True
        if changes_plan(line, plan.distinct):
            return True
    return False


def _opens(gap: Sequence[Line]) -> bool:
    tags = [line.kind for line in gap if line.kind in _TAGS]
    return tags[-1:] == [Kind.OPEN]


def _section(run: Run) -> float | None:
    return next((line.number for line in reversed(run.before) if line.heading and line.number), None)


def _steps(lines: Sequence[Line]) -> list[Step]:
    return [step for line in lines for step in line.steps]
