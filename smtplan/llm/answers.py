"""What a reply says when it holds no plan: rules, a refusal, or the claim that there is no plan."""

from __future__ import annotations

import re
from collections.abc import Iterator

from smtplan.pddl.formula_reader import CONNECTIVES
from smtplan.pddl.formulas import TEMPORAL_OPERATORS
from smtplan.pddl.plans.answer import without_thinking
from smtplan.pddl.source import clean

_NO_PLAN = re.compile(
    r"\bno[\s_-](?:\w++,?\s){0,2}(?:plan|solution|sequence|way)\b"
    r"|\b(?:unsolvable|impossible|infeasible|unreachable|unachievable|unattainable)\b"
    r"|(?:not|n't)\s(?:possible|solvable|achievable|reachable|feasible|exist|be\s(?:solved|reached|achieved))\b"
)
_REFUSAL = re.compile(
    r"(?:can(?:not|'t)|won't|will\snot|unable\sto|not\sable\sto)\s(?:help|assist|comply|fulfil)|must\sdecline"
)
_FENCED = re.compile(r"(?:```++|~~~++)(?:[\w-]*+[ \t]*+\n)?(.*?)(?:```++|~~~++|\Z)", re.DOTALL)
_RULE_HEADS = "|".join(sorted({*CONNECTIVES, *TEMPORAL_OPERATORS, "did"}))
_FORMULA_START = re.compile(rf"^[ \t]*+\(|\(\s*+(?::\w|(?:{_RULE_HEADS})\s++[(\d])", re.MULTILINE)
_COMMENT = re.compile(r"(?:^[ \t]*+|(?<=\))[ \t]++);[^\n]*+", re.MULTILINE)  # others may be punctuation
_BRACKET = re.compile(r"[()]|;[^\n]*+")


def claims_no_plan(reply: str) -> bool:
    """Errs toward yes, which costs only a call of the planner."""
    return bool(_NO_PLAN.search(_answer(reply)))


def declines(reply: str) -> bool:
    """A refusal in plain words, from a server that does not mark them."""
    answer = _answer(reply).strip()
    brief = len(answer) < 400 and "\n" not in answer and "(" not in answer
    return brief and bool(_REFUSAL.search(answer)) and not claims_no_plan(answer)


def rules_in(reply: str) -> str:
    """The formulas of a reply without the prose around them, or all of it if there are none.

    Every code block counts. A stray formula draws a diagnostic, but a dropped rule would go unnoticed.
    """
    answer = _answer(reply)
    blocks = [block.strip() for block in _FENCED.findall(answer) if "(" in block]
    return re.sub(r"\(\s*+:constraints\b", "(and", "\n".join(blocks or _formulas(answer)) or answer)


def _formulas(text: str) -> Iterator[str]:
    text, end = _COMMENT.sub("", text), 0
    while start := _FORMULA_START.search(text, end):
        end = _end_of_formula(text, start.start())
        yield text[start.start() : end].strip()


def _end_of_formula(text: str, start: int) -> int:
    depth = 0
    for token in _BRACKET.finditer(text, start):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0:
            return token.end()
    return len(text)


def _answer(reply: str) -> str:
    return without_thinking(clean(reply).lower())
