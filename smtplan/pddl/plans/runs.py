"""Lines gathered into unbroken runs of steps. No later stage splits or shortens a run."""

from __future__ import annotations

from dataclasses import dataclass

from smtplan.pddl.plans.content import Kind
from smtplan.pddl.plans.lines import Line
from smtplan.pddl.plans.phrases import Form


@dataclass(slots=True)
class Run:
    """Lines of steps with nothing between them."""

    before: list[Line]  # the prose, facts, fences and tags since the run before
    lines: list[Line]
    enclosed: bool = False  # within the same tag or fence as the run before


def runs_in(lines: list[Line]) -> list[Run]:
    """The runs, and then one without steps that holds the closing text."""
    runs = [run := Run([], [])]
    fenced = tagged = False
    for line in lines:
        if run.lines and (line.kind is not Kind.STEPS or _interrupts(line, run)):
            runs.append(run := Run([], [], fenced or tagged))
        if line.kind is Kind.STEPS:
            if line.lead and not run.lines:
                run.before.append(Line(Kind.PROSE, line.row, line.lead))
            run.lines.append(line)
            continue
        run.before.append(line)
        if line.kind is Kind.FENCE:
            fenced, run.enclosed = not fenced, run.enclosed and tagged
        elif line.kind in (Kind.OPEN, Kind.CLOSE):
            tagged, run.enclosed = line.kind is Kind.OPEN, False
    return [*runs, Run([], [])] if run.lines else runs


def _interrupts(line: Line, run: Run) -> bool:
    """Whether a line of steps starts a run of its own: it restarts the numbering, or prose is involved."""
    first, last = run.lines[0], run.lines[-1]
    if line.number is not None and last.number is not None:
        goes_back = line.number < last.number and line.indent <= last.indent
        return goes_back and line.number <= 1 and first.number in (None, line.number)
    if line.lead:
        return line.number is None and not (line.bullet and last.bullet)
    return _ends_narrative(last, line)


def _ends_narrative(last: Line, line: Line) -> bool:
    """Whether the steps so far were told in sentences, and now they are listed."""
    if last.form is Form.BRACKETS or line.form is not Form.BRACKETS or last.is_bare:
        return False
    return line.row > last.row + 1 and (bool(last.lead) or (last.is_item and not line.is_item))
