"""Competition format: one bracketed step a line, and comments after a semicolon."""

from __future__ import annotations

import re
from collections.abc import Iterable

from smtplan.pddl.diagnostics import shortened
from smtplan.pddl.plans.vocabulary import Vocabulary
from smtplan.pddl.steps import Step

_LINE = re.compile(r'\s*+(?:\(\s*+([^\s();"][^();]*+)\)\s*+)?(?:;.*+)?')
_PLAIN_LINE = re.compile(r"\s*+(?:\(\s*+(\w[\w\s.-]*+)\)\s*+(?!;\s*+\())?(?:;.*+)?")
_VERBATIM = re.compile(r'\s*+\("([^"]*+)"\)\s*+')


def verbatim(text: str) -> Step:
    """Text that stands where a step should. The quotes keep it from ever being a step of a task."""
    return Step('"' + shortened(text, 200).replace('"', "'") + '"')


def as_verbatim(line: str) -> Step | None:
    """The step that `verbatim` made, read back."""
    match = _VERBATIM.fullmatch(line)
    return verbatim(match[1]) if match else None


def is_verbatim(step: Step) -> bool:
    return step.action.startswith('"')


def strict_step(line: str) -> Step | None:
    """The step on a line, or None for a blank line or a comment."""
    match = _LINE.fullmatch(line)
    if match is None:
        return as_verbatim(line) or verbatim(line)
    return _step(match[1]) if match[1] else None


def plain_steps(lines: Iterable[str], vocabulary: Vocabulary) -> list[Step] | None:
    """The fast path: the steps, if every line is beyond doubt a step, a comment or blank."""
    steps = []
    seen: dict[str, Step] = {}
    for line in lines:
        step = seen.get(line)
        if step is None:
            match = _PLAIN_LINE.fullmatch(line)
            if match is None:
                return None
            if match[1] is None:
                continue
            step = seen[line] = _step(match[1])
            if not vocabulary.is_action(step.action):
                return None
        steps.append(step)
    return steps


def _step(inside: str) -> Step:
    action, *args = inside.split()
    return Step(action, args)
