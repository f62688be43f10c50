"""Lines judged by their neighbours: which of the doubtful ones are meant as steps."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import groupby, pairwise

from smtplan.pddl.plans.competition import verbatim
from smtplan.pddl.plans.content import Kind
from smtplan.pddl.plans.cues import Cue, cue_in
from smtplan.pddl.plans.lines import Line
from smtplan.pddl.plans.phrases import Form
from smtplan.pddl.plans.vocabulary import Vocabulary, is_sentence


def settle(lines: list[Line], vocabulary: Vocabulary) -> list[Line]:
    """The lines that say something, with their final kinds. Only a caption ever stops being a step."""
    _mark_cut_off(lines)
    lines = [line for line in lines if line.kind not in (Kind.BLANK, Kind.ASIDE)]
    _mark_captions(lines)
    if any(line.is_item or line.kind is not Kind.PROSE for line in lines if line.kind is not Kind.STEPS):
        for items in (*_numbered_lists(lines), *_bulleted_lists(lines)):
            _count_items([line for line in items if not line.caption])
        _doubt_stray_facts(lines)
        _count_announced(lines, vocabulary)
        _count_adjacent(lines)
        _count_adjacent(lines[::-1])
        _count_tagged(lines)
        _count_as_last_resort(lines)
    return lines


def _mark_cut_off(lines: list[Line]) -> None:
    """A missing bracket is mended, except where the text ends: `(stack a b1` may have been `b12`."""
    last = next((line for line in reversed(lines) if line.kind is not Kind.BLANK or line.text), None)
    if last is None or ";" in last.text or (opened := last.text.rfind("(")) <= last.text.rfind(")"):
        return
    if last.kind is Kind.STEPS or last.text == "(":
        last.kind, last.steps = Kind.STEPS, (*last.steps[:-1], verbatim(last.text[opened:]))


def _mark_captions(lines: list[Line]) -> None:
    """Turn into prose the items that only name or head the steps under them."""
    above: Line | None = None
    among_steps = False  # whether the numbered item before `above` is a step
    for line in lines:
        if line.kind is Kind.STEPS and above is not None and _is_caption(above, line, among_steps):
            if above.kind is Kind.STEPS:
                line.number, line.indent = above.number, above.indent
            above.kind, above.steps, above.heading, above.caption = Kind.PROSE, (), True, True
        if line.kind is Kind.STEPS or line.number is not None:
            among_steps = above is not None and above.kind is Kind.STEPS and above.number is not None
            above = line
        elif line.kind in (Kind.OPEN, Kind.CLOSE):
            above = None


def _is_caption(above: Line, line: Line, among_steps: bool) -> bool:
    if above.kind is Kind.STEPS:  # "1. Stack a on b", and under it "(stack a b)"
        is_restated = above.form is Form.WORDS and line.form is Form.BRACKETS and above.steps == line.steps
        is_title = is_restated and (above.number is not None or above.heading or bool(above.lead))
        return is_title and line.number is None
    if line.number is not None and line.indent <= above.indent:
        return above.heading and line.number <= (above.number or 0)
    if above.form is Form.PARAPHRASE and above.is_bare and above.steps[0].action != line.steps[0].action:
        return False
    is_nested = line.indent > above.indent or line.bullet
    return is_nested or (not among_steps and (above.heading or not above.is_bare))


def _numbered_lists(lines: list[Line]) -> Iterator[list[Line]]:
    """The items of each list, outer or nested, whatever stands between them."""
    current: dict[bool, list[Line]] = {}
    for line in lines:
        if line.number is not None:
            is_nested = line.indent > 1
            if is_nested in current and not _is_next_item(current[is_nested][-1], line):
                yield current.pop(is_nested)
            current.setdefault(is_nested, []).append(line)
    yield from current.values()


def _is_next_item(last: Line, line: Line) -> bool:
    if line.number == last.number:  # markdown lets every item be "1."
        return line.row == last.row + 1
    return (line.number or 0) > (last.number or 0)


def _bulleted_lists(lines: list[Line]) -> Iterator[list[Line]]:
    for indent, group in groupby(
        lines, lambda line: line.indent if line.bullet and line.number is None else None
    ):
        if indent is not None:
            yield [line for line in group if line.steps or not line.heading]


def _count_items(items: list[Line]) -> None:
    """In a list that is largely steps, every item is meant as one."""
    sure = sum(line.kind is Kind.STEPS for line in items)
    likely = sum(line.kind is Kind.DOUBTFUL and line.form is not Form.GUESS for line in items)
    if 2 * (sure + likely) >= len(items) or (items[0].number is not None and 3 * sure >= len(items)):
        for line in items:
            _count(line)


def _doubt_stray_facts(lines: list[Line]) -> None:
    """A fact written just like the steps around it is meant as one, unless facts trace the whole plan."""
    traced = sum(a.kind is Kind.STEPS and b.kind is Kind.FACTS for a, b in pairwise(lines))
    if traced >= 2 and 2 * traced >= sum(line.kind is Kind.STEPS for line in lines):
        return
    introduced = False
    for line in lines:
        if line.kind is not Kind.FACTS:
            introduced = line.kind is Kind.PROSE
        elif not introduced and not line.bullet and line.text.replace("(not ", "").count("(") == 1:
            line.kind = Kind.DOUBTFUL


def _count_announced(lines: list[Line], vocabulary: Vocabulary) -> None:
    """A bare `stack(x, y)` is no legend where a new plan, or more of one, was announced."""
    for above, line in pairwise(line for line in lines if line.kind is not Kind.FENCE):
        is_call = line.kind is Kind.DOUBTFUL and line.text.endswith(")")
        is_led_in = is_call and above.heading and any(map(vocabulary.is_schema, line.steps))
        if is_led_in and cue_in([above]) in (Cue.NEW, Cue.MORE):
            _count(line)


def _count_adjacent(lines: list[Line]) -> None:
    """A doubtful line counts if it goes on from a step: bare, on the next row, or between two."""
    for last, line, following in zip(lines, lines[1:], [*lines[2:], None], strict=False):
        if line.kind is Kind.DOUBTFUL and last.kind is Kind.STEPS:
            is_title = line.heading and not last.heading and line.form is not Form.BRACKETS
            is_nested = line.bullet > last.bullet or (line.indent > last.indent and " " in line.text)
            is_detail = is_nested and line.number is None
            is_close = abs(line.row - last.row) <= 1 or (
                following is not None and following.kind is Kind.STEPS
            )
            if not is_title and (line.is_bare or (is_close and not is_detail)):
                _count(line)


def _count_tagged(lines: list[Line]) -> None:
    """Between tags, whatever looks like a step is one."""
    tagged = False
    for line in lines:
        if line.kind in (Kind.OPEN, Kind.CLOSE):
            tagged = line.kind is Kind.OPEN
        elif tagged and line.kind is Kind.DOUBTFUL:
            is_aside = line.heading or (line.bullet and line.indent > 0) or is_sentence(line.text.split())
            if not is_aside:
                _count(line)


def _count_as_last_resort(lines: list[Line]) -> None:
    """With no sure step in a text, likely ones count if several stand together or there is nothing else."""
    if any(line.kind is Kind.STEPS for line in lines):
        return
    for doubtful, group in groupby(lines, lambda line: line.kind is Kind.DOUBTFUL):
        block = list(group)
        likely = sum(doubtful and (line.form is not Form.GUESS or line.is_bare) for line in block)
        if likely > 1 or (likely and len(block) == len(lines)):
            for line in block:
                _count(line)


def _count(line: Line) -> None:
    if line.kind is Kind.PROSE or not line.steps:
        line.steps = (verbatim(line.text),)
    line.kind = Kind.STEPS
