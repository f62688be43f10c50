"""Prose that changes a plan after it was written. No change is applied, since a guess could be wrong."""

from __future__ import annotations

import re

from smtplan.pddl.plans.lines import Line
from smtplan.pddl.steps import Step

_SECOND_THOUGHT = r"(?:wait|actually|oops|sorry|correction|edit|update|no(?=,))"
_STEPS = (
    r"(?:(?:steps?|actions?|moves?|lines?)\s#?\d"
    r"|(?:first|second|third|last|final|previous|this|that|these)\s(?:\w++\s)?(?:step|action|move|line)s?\b)"
)
_EDIT = (
    r"(?:(?:swap|switch|exchange|reverse|reorder|remove|delete|drop|skip|omit|ignore|disregard|replace|change"
    r"|move|repeat|redo|undo)\s(?:the\s)?(?:order\sof\s(?:the\s)?)?"
    r"|(?:insert|add)\s(?:\S{1,40}+\s){1,6}?(?:before|after|between)\s(?:the\s)?)"
)
_AMENDS = re.compile(
    rf"(?:{_SECOND_THOUGHT}|then|next|finally|and|also|replace|insert|append)\b(?!,?\snot(?:e|ice)\b)"
)
_PLACE = rf"(?:the\s)?(?:{_STEPS}|[\d(]|(?:end|start|front|beginning|position)\b)"
# What may follow the steps in an order. Other words make it advice: "Reverse these steps to get back."
_REST = (
    rf"\d*+(?:(?:\s?[,&\u2013-]\s?|\s(?:and|to|through|before|after|at)\s){_PLACE}\d*+){{0,20}}"
    r"(?:\W*+$|[.,;:!]|\s[(\u2013\u2014-]|\u2014|(?<=\()"
    r"|\s(?:with|by|because|since|as|again|once|twice|\w++\s(?:more\s)?times|entirely|above|instead|from)\b)"
)
_ORDERS = re.compile(
    rf"(?:\b{_SECOND_THOUGHT}\W{{1,4}}+(?:please\s)?{_EDIT}{_STEPS}"
    rf"|(?:^|[.!]\s)(?:please\s)?{_EDIT}{_STEPS}(?={_REST}))"
    r"(?![^.]{0,100}?(?:\?|\b(?:if|would|fails?|breaks?)\b))"  # "Skip step 2, and the plan fails."
)
_SUGGESTS = re.compile(
    rf"\b(?:{_EDIT}(?:{_STEPS}|(?:plan|steps|above)\b)"
    rf"|{_STEPS}[^.]{{0,20}}?\s"
    r"(?:should|(?:is|are|be)\s(?:wrong|redundant|unnecessary|swapped|removed|reversed))"
    r"|oops|correction|my\smistake|i\s(?:meant|forgot)|reverse\sorder|other\sway\sa?round)"
)


def changes_plan(line: Line, steps: set[Step]) -> bool:
    """Whether a line surely does: "Then do (pick-up a)." with a new step, or "Swap steps 1 and 2"."""
    return bool(_ORDERS.search(line.text) or (_AMENDS.match(line.text) and not steps.issuperset(line.steps)))


def suggests_change(line: Line) -> bool:
    """Whether a line may: "You could remove step 3.", "Step 2 should come first"."""
    return bool(_SUGGESTS.search(line.text))
