"""Lines judged by their neighbours, and gathered into unbroken runs of steps."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise

from smtplan.pddl.plans.competition import verbatim
from smtplan.pddl.plans.lines import Kind, Line
from smtplan.pddl.plans.phrases import Form

_TEXT = (Kind.STEPS, Kind.DOUBTFUL, Kind.FACTS, Kind.PROSE)


@dataclass(slots=True)
class Run:
    """Lines of steps with nothing between them. Only the last run of a text has none."""

    before: list[Line]  # the prose, facts, fences and tags since the run before
    lines: list[Line]
    enclosed: bool = False  # within the same tag or fence as the run before


def runs_in(lines: list[Line]) -> list[Run]:
    _settle(lines)
    runs = [Run([], [])]
    fenced = tagged = False
    for line in lines:
        run = runs[-1]
        if line.kind is Kind.BLANK:
            continue
        if run.lines and (line.kind is not Kind.STEPS or _interrupts(line, run)):
            runs.append(run := Run([], [], fenced or tagged))
        if line.kind is not Kind.STEPS:
            run.before.append(line)
            if line.kind not in _TEXT:
                fenced ^= line.kind is Kind.FENCE
                tagged = tagged if line.kind is Kind.FENCE else line.kind is Kind.OPEN
                run.enclosed = run.enclosed and tagged and line.kind is Kind.FENCE
            continue
        if line.lead and not run.lines:
            run.before.append(Line(Kind.PROSE, line.row, line.lead))
        run.lines.append(line)
    return [*runs, Run([], [])] if runs[-1].lines else runs


def _restarts(first: Line, last: Line, line: Line) -> bool:
    """Whether numbering that went from `first` to `last` starts again at `line`."""
    if line.number is None or last.number is None:
        return False
    return line.number < last.number and line.number <= 1 and first.number in (None, line.number)


def _interrupts(line: Line, run: Run) -> bool:
    last = run.lines[-1]
    is_introduced = bool(line.lead) and line.number is None and not (line.bullet and last.bullet)
    ends_narrative = (
        bool(last.lead) and not line.lead and (line.form, line.number) != (last.form, last.number)
    )
    return (
        is_introduced
        or ends_narrative
        or (line.indent <= last.indent and _restarts(run.lines[0], last, line))
    )


def _settle(lines: list[Line]) -> None:
    """Decide what is a step. Each rule but the first can only make more lines count."""
    written = [line for line in lines if line.kind is not Kind.BLANK]
    if all(line.kind is Kind.STEPS and line.form is written[0].form for line in written):
        return
    captions = _captions(written)
    for items in _lists(written):
        _settle_list([line for line in items if id(line) not in captions])
    _doubt_stray_facts(written)
    _settle_neighbours(written)
    _settle_neighbours(written[::-1])
    _settle_tagged(written)
    _settle_last_resort(written)


def _captions(lines: list[Line]) -> set[int]:
    """Turn into prose the lines that only name or head the steps under them."""
    found = set()
    above: Line | None = None
    for line in lines:
        if line.kind is Kind.STEPS and above is not None and _is_caption(above, line):
            if above.kind is Kind.STEPS and line.number is None:
                line.number, line.indent = above.number, above.indent
            above.kind, above.steps, above.heading = Kind.PROSE, (), True
            found.add(id(above))
        if line.kind is Kind.STEPS or line.number is not None:
            above = line
        elif line.kind in (Kind.OPEN, Kind.CLOSE):
            above = None
    return found


def _is_caption(above: Line, line: Line) -> bool:
    if above.kind is Kind.STEPS:
        in_words = above.form is Form.WORDS and line.form is Form.BRACKETS
        is_title = above.number is not None or above.heading or bool(above.lead)
        return in_words and is_title and above.steps == line.steps and line.number is None
    if line.number is not None and line.indent <= above.indent:
        return above.heading and line.number <= (above.number or 0)
    return above.heading or line.indent > above.indent or line.bullet or line.row > above.row + 1


def _lists(lines: list[Line]) -> Iterator[list[Line]]:
    """The items of each numbered list, whatever stands between them, and of each bulleted one."""
    numbered: dict[int, list[Line]] = {}
    for line in lines:
        if line.number is not None:
            level = line.indent + len(str(int(line.number))) > 2 and line.indent > 1
            items = numbered.setdefault(level, [])
            if items and not _is_next(items[-1], line):
                yield items
                items = numbered[level] = []
            items.append(line)
    yield from numbered.values()
    for (is_bullet, _), group in groupby(
        lines, lambda line: (line.bullet and line.number is None, line.indent)
    ):
        if is_bullet:
            yield [line for line in group if line.kind is Kind.STEPS or line.steps or not line.heading]


def _is_next(last: Line, line: Line) -> bool:
    return (
        (line.number or 0) > (last.number or 0) or line.row == last.row + 1 > 0 and line.number == last.number
    )


def _settle_list(items: list[Line]) -> None:
    """In a list that is largely steps, every item is meant as one."""
    sure = sum(line.kind is Kind.STEPS for line in items)
    likely = sum(line.kind is Kind.DOUBTFUL and line.form is not Form.GUESS for line in items)
    if 2 * (sure + likely) >= len(items) or (sure and items[0].number is not None and 3 * sure >= len(items)):
        for line in items:
            if line.kind is not Kind.STEPS and (line.number is not None or line.text):
                _count(line)


def _doubt_stray_facts(lines: list[Line]) -> None:
    """A fact written just like the steps around it is meant as one, unless facts trace the whole plan."""
    traces = sum(a.kind is Kind.STEPS and b.kind is Kind.FACTS for a, b in pairwise(lines))
    if traces < 2 or 2 * traces < sum(line.kind is Kind.STEPS for line in lines):
        labelled = False
        for line in lines:
            if line.kind is not Kind.FACTS:
                labelled = line.kind is Kind.PROSE
            elif not labelled and len(line.steps) == 1 and not line.bullet and line.text.count("(") == 1:
                line.kind = Kind.DOUBTFUL


def _settle_neighbours(lines: list[Line]) -> None:
    """A doubtful line counts if it goes on from a step: on the next row, between two, or cut off."""
    for last, line, following in zip(lines, lines[1:], [*lines[2:], None], strict=False):
        if line.kind is Kind.DOUBTFUL and last.kind is Kind.STEPS:
            is_detail = line.number is None and (line.indent > last.indent or line.bullet > last.bullet)
            touches = abs(line.row - last.row) <= 1
            is_between = following is not None and following.kind is Kind.STEPS
            is_title = line.heading and not last.heading and line.form is not Form.BRACKETS
            if not is_detail and not is_title and (touches or is_between or is_bare(line)):
                _count(line)


def is_bare(line: Line) -> bool:
    """Whether a line is its step and nothing else, with no filler and no full stop."""
    step = line.steps[0]
    return (bool(step.args) or line.form is Form.PARAPHRASE) and line.text == step[1:-1]


def _settle_tagged(lines: list[Line]) -> None:
    """Between tags, whatever looks like a step is one."""
    tagged = False
    for line in lines:
        if line.kind in (Kind.OPEN, Kind.CLOSE):
            tagged = line.kind is Kind.OPEN
        elif tagged and line.kind is Kind.DOUBTFUL and not line.heading and not (line.bullet and line.indent):
            if line.form is not Form.GUESS or is_bare(line):
                _count(line)


def _settle_last_resort(lines: list[Line]) -> None:
    """With no sure step in a text, lines that start with an action count if they stand together or alone."""
    if any(line.kind is Kind.STEPS for line in lines):
        return
    for doubtful, group in groupby(lines, lambda line: line.kind is Kind.DOUBTFUL):
        block = list(group)
        likely = [line for line in block if doubtful and (line.form is not Form.GUESS or is_bare(line))]
        if likely and (len(likely) > 1 or len(block) == len(lines)):
            for line in block:
                _count(line)


def _count(line: Line) -> None:
    if line.kind is Kind.PROSE or not line.steps:
        line.steps = (verbatim(line.text),)
    line.kind = Kind.STEPS
