"""The steps in one line of lower-case text that has lost its number and its markup."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple

from smtplan.pddl.plans.competition import verbatim
from smtplan.pddl.plans.vocabulary import Vocabulary, is_sentence
from smtplan.pddl.steps import Step


class Form(Enum):
    """How a step is written, from the most formal to the least."""

    BRACKETS = auto()  # (stack a b) or stack(a, b)
    WORDS = auto()  # stack a on b
    PARAPHRASE = auto()  # starts with an action, but the rest are not its arguments
    GUESS = auto()  # starts with no action


class Phrase(NamedTuple):
    """Steps that follow one another on a line, and the remark after them."""

    steps: tuple[Step, ...]
    form: Form  # of the first step
    remark: str


class _Found(NamedTuple):
    step: Step
    form: Form
    end: int


_NAME = r"[\w?]++(?:[-.'][\w?]++)*+"
_WORD = re.compile(_NAME)
_BRACKETS = re.compile(r"\([\s({]*+(?::action\b[\s(]*+|:)?([^\s();,][^();]*+)(\)*+)")
_CALL = re.compile(rf"({_NAME})(?:\(|\s\((?![\d.]++\))(?=[\w\s,-]*+\)))([^()]*+)\)")
_MENTION = re.compile(rf"\(({_NAME})([\w\s,-]*+)\)")
_ARROW = r"-{1,2}>|=>|[\u2192\u21d2\u27f6\u2794]"
_PURPOSE = r"to\s(?:free|clear|make|get|achieve|allow|access|prepare|complete|reach|expose|satisfy)\s"
_END_OF_WORDS = re.compile(
    rf"{_ARROW}|[;:()\[\]#|\u2014\u2705\u2713\u2714]|//|[.!](?!\S)|(?<=\s)(?:--?\s|\d{{1,7}}[.):]\s)"
    rf"|(?<![\w-])(?:(?:and\s)?then\s|because\s|since\s|so\s|which\s|in\sorder\s|{_PURPOSE})|(,|(?<=\s)and\s)"
)
_CONNECTOR = re.compile(
    rf"(?:\[[\d.\s]*+\]|{_ARROW}|(?:step\s)?\d[\d.]*+[:)]?(?=\s*+\(|(?<=[.:)])\s)|[\s,;.>|\[\]]"
    r"|-(?=\s*+\()|(?:and|then|next|finally|after\sthat|followed\sby)\b(?!-))*+"
)
_RESUMES = re.compile(r"(?:[,.]|\band)\s++then\s++(?=\()")
_SPACED_COMMENT = re.compile(r"\s++;")
_REPEAT = re.compile(r"[\s(\[,-]*+(?:[x\u00d7]\s?\d|\d++\s?(?:[x\u00d7]\b|times)|twice|thrice|repeat)")


def words_in(text: str) -> list[str]:
    return _WORD.findall(text)


def mentions(text: str, vocabulary: Vocabulary) -> tuple[Step, ...]:
    """The bracketed steps anywhere in prose."""
    found = _MENTION.findall(text) if "(" in text else ()
    return tuple(Step(name, words_in(rest)) for name, rest in found if name in vocabulary.arities)


def read_phrase(text: str, vocabulary: Vocabulary) -> Phrase | None:
    """What the text says to do, or None if it does not start like a step."""
    first = last = _step_at(text, 0, vocabulary)
    if first is None or last is None:
        return None
    steps = [first.step]
    # As in competition format, ` ; ` starts a comment, unless the line goes on like that.
    commented = text.count(";") == 1
    while last.end < len(text):
        if commented and _SPACED_COMMENT.match(text, last.end):
            break
        following = _step_after(text, last, vocabulary)
        if following is None:
            break
        if following.form is last.form or following.step != last.step:  # else the same step, restated
            steps.append(following.step)
        last = following
    remark = text[last.end :].strip()
    if remark and _alters_step(remark, vocabulary):
        steps[-1] = verbatim(f"{steps[-1]} {remark}")
    return Phrase(tuple(steps), first.form, remark)


def _step_after(text: str, last: _Found, vocabulary: Vocabulary) -> _Found | None:
    connector = _CONNECTOR.match(text, last.end)
    assert connector is not None
    link = connector[0].strip()
    found = _step_at(text, connector.end(), vocabulary)
    if found is not None and _is_next_step(found, link, last, vocabulary):
        return found
    resumed = None if ";" in link else _RESUMES.search(text, last.end)
    return _step_at(text, resumed.end(), vocabulary) if resumed else None


def _is_next_step(found: _Found, link: str, last: _Found, vocabulary: Vocabulary) -> bool:
    step = found.step
    if found.form is Form.BRACKETS:
        return step.action in vocabulary.arities or not vocabulary.describes([step.action, *step.args])
    if last.form is Form.BRACKETS:
        return "then" in link or (found.form is Form.WORDS and ";" not in link)
    return bool(link.strip("[]|"))


def _alters_step(remark: str, vocabulary: Vocabulary) -> bool:
    """Whether what follows a step is more than an explanation: an argument, a count, a hidden step."""
    if remark.startswith((";", "#", "//")):
        return False
    if _REPEAT.match(remark) or (remark[0].isalnum() and mentions(remark, vocabulary)):
        return True
    words = [word for word in words_in(remark) if not word.replace(".", "").isdigit()]
    if len(words) == 1 and remark[0].isalpha() and not words[0].isalpha():
        return True
    return bool(words) and bool(vocabulary.arities) and all(map(vocabulary.is_object, words))


def _step_at(text: str, start: int, vocabulary: Vocabulary) -> _Found | None:
    if match := _BRACKETS.match(text, start):
        action, *args = match[1].replace(",", " ").split()
        return _Found(Step(action, args), Form.BRACKETS, match.end() if match[2] else match.end(1))
    if (match := _CALL.match(text, start)) and (text[match.end(1)] == "(" or match[1] in vocabulary.arities):
        return _Found(Step(match[1], match[2].replace(",", " ").split()), Form.BRACKETS, match.end())
    return _words_at(text, start, vocabulary) if _WORD.match(text, start) else None


def _words_at(text: str, start: int, vocabulary: Vocabulary) -> _Found | None:
    words, end, more = _clause(text, start)
    if not words:
        return None
    named = vocabulary.action_in(words)
    if named is None and vocabulary.describes(words):
        return None
    action, length = named or (words[0], 1)
    args = vocabulary.without_filler(words[length:])
    arity = vocabulary.arities.get(action, 0)
    while len(args) < arity and (more or (not args and text.startswith(":", end))):
        words, further, more = _clause(text, more or end + 1)
        if not words or (vocabulary.action_in(words) and not vocabulary.is_object(words[0])):
            break
        args += vocabulary.without_filler(words)
        end = further
    if named is None:
        form = Form.GUESS
    else:
        exact = len(args) == arity and all(map(vocabulary.is_object, args))
        form = Form.WORDS if exact else Form.PARAPHRASE
    if form is Form.PARAPHRASE and is_sentence(args[:1]):
        return None  # "stack is ..."
    return _Found(Step(action, args), form, end)


def _clause(text: str, start: int) -> tuple[list[str], int, int | None]:
    """The words up to the next stop, where they end, and where they may go on after a comma or `and`."""
    stop = _END_OF_WORDS.search(text, start)
    clause = text[start : stop.start() if stop else None].rstrip()
    return clause.split(), start + len(clause), stop.end() if stop and stop[1] else None
