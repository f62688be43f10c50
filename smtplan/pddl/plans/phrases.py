"""The steps in one line of lower-case text that has lost its number and its markup."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple

from smtplan.pddl.plans.competition import verbatim
from smtplan.pddl.plans.sizes import check_pieces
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
    start: int
    end: int


_NAME = r"[\w?]++(?:(?:-++|[.'])[\w?]++)*+"
_WORD = re.compile(_NAME)
_BRACKETS = re.compile(r"\([\s({]*+(?::action\b[\s(]*+|:\w++\s*+\(|:)?([^\s();,][^();]*+)(\)*+)")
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
    r"|[-+&/:={](?=\s*+\()|(?:and|then|next|finally|after\sthat|followed\sby)\b(?!-))*+"
)
_RESUMES = re.compile(rf"(?:(?:[,.;]|{_ARROW})\s++(?:(?:and|then)\s++)*+|\band\sthen\s++)({_NAME}|\({_NAME})")
_COMMENT = re.compile(r"\s*+(?:;|#|//)")
_SPACED_COMMENT = re.compile(r"\s++;")
_COST = re.compile(r"[(\[][\d.\s]++[)\]].?")
_EXPLANATION = re.compile(r"[-:(,.|\u2014]|because|since|so\s")
_MORE_TO_DO = re.compile(
    r"[\s(\[,-]*+(?P<do>do\s(?:it|this|that|so)\s)?"
    r"(?:[x\u00d7]\s?\d|\d++\s?[x\u00d7]\b|twice|thrice|repeat"
    r"|(?:\d++|two|three|four|five|six|seven|eight|nine|ten|many|several)\s?(?:more\s)?times\b"
    r"|(?(do)again|(?:and\s)?then\s(?!the\b)))"
)


def words_in(text: str) -> list[str]:
    return _WORD.findall(text)


def mentions(text: str, vocabulary: Vocabulary) -> tuple[Step, ...]:
    """The bracketed steps anywhere in prose."""
    found = _MENTION.findall(text) if "(" in text else ()
    check_pieces(len(found))
    return tuple(
        Step(name, rest.replace(",", " ").split()) for name, rest in found if name in vocabulary.arities
    )


def read_phrase(text: str, vocabulary: Vocabulary) -> Phrase | None:
    """What the text says to do, or None if it does not start like a step."""
    first = _step_at(text, 0, vocabulary)
    if first is None:
        return None
    steps, last = [first.step], first
    # As in competition format, ` ; ` starts a comment, unless the line goes on like that.
    commented = text.count(";") == 1
    while last.end < len(text):
        if commented and _SPACED_COMMENT.match(text, last.end):
            break
        following = _step_after(text, last, vocabulary)
        if following is None:
            break
        between = text[last.end : following.start]
        is_restated = following.step == last.step and following.form is not last.form and between.isspace()
        if not is_restated:
            steps.append(following.step)
            check_pieces(len(steps))
        last = following
    remark = text[last.end :].strip()
    if remark and _alters_step(remark, vocabulary):
        if len(steps) == 1 and first.step.action in vocabulary.predicates and mentions(remark, vocabulary):
            return None  # "(on a b) holds after (stack a b)"
        steps[-1] = verbatim(f"{steps[-1]} {remark}")
    return Phrase(tuple(steps), first.form, remark)


def _step_after(text: str, last: _Found, vocabulary: Vocabulary) -> _Found | None:
    """The next step on the line, past any facts and remarks in brackets."""
    position = last.end
    while connector := _CONNECTOR.match(text, position):
        found = _step_at(text, connector.end(), vocabulary)
        if found is None:
            break
        if _is_next_step(found, connector[0].strip(), last, vocabulary):
            return found
        if text[found.start] != "(" or text[found.end - 1] != ")":
            break
        position = found.end
    return None if _COMMENT.match(text, last.end) else _resumed(text, last, vocabulary)


def _resumed(text: str, last: _Found, vocabulary: Vocabulary) -> _Found | None:
    """A step that takes the list up again after a remark: `(a) to free b, then (c)`."""
    for link in _RESUMES.finditer(text, last.end):
        is_alike = link[1].startswith("(") == (last.form is Form.BRACKETS)
        if is_alike and link[1].lstrip("(") in vocabulary.arities:
            found = _step_at(text, link.start(1), vocabulary)
            return found if found and found.form in (Form.BRACKETS, Form.WORDS) else None
    return None


def _is_next_step(found: _Found, link: str, last: _Found, vocabulary: Vocabulary) -> bool:
    step = found.step
    if found.form is Form.BRACKETS:
        return not _is_aside([step.action, *step.args], last.step, vocabulary)
    if last.form is not Form.BRACKETS:
        return bool(link.strip("[]|"))
    is_terse = bool(step.args) and all(map(vocabulary.looks_like_name, step.args))
    is_linked = bool(link) or (found.form is Form.WORDS and step != last.step)
    return "then" in link or (is_terse and is_linked and ";" not in link)


def _is_aside(words: list[str], last: Step, vocabulary: Vocabulary) -> bool:
    """Whether a bracket after a step is about it: `(frees b)`, `(clear b)`, `(stack a on top of b)`."""
    action, length = vocabulary.action_in(words) or (words[0], 1)
    args = vocabulary.without_filler(words[length:])
    has_filler = 1 + len(args) < len(words)
    if vocabulary.is_action(action):
        return has_filler and Step(action, args) == last
    return has_filler or vocabulary.describes(words) or vocabulary.is_object(action)


def _alters_step(remark: str, vocabulary: Vocabulary) -> bool:
    """Whether what follows a step is more than an explanation: a count, a hidden step, an argument."""
    if _COMMENT.match(remark) or _COST.fullmatch(remark):
        return False
    if _MORE_TO_DO.match(remark) or (not _EXPLANATION.match(remark) and mentions(remark, vocabulary)):
        return True
    words = words_in(remark)
    if words == [remark] and (remark.isdigit() or not vocabulary.describes(words)):
        return True
    return bool(words) and all(map(vocabulary.looks_like_name, words))


def _step_at(text: str, start: int, vocabulary: Vocabulary) -> _Found | None:
    if match := _BRACKETS.match(text, start):
        action, *args = match[1].replace(",", " ").split()
        return _Found(Step(action, args), Form.BRACKETS, start, match.end() if match[2] else match.end(1))
    if (match := _CALL.match(text, start)) and (
        text[match.end(1)] == "(" or vocabulary.arities.get(match[1])
    ):
        return _Found(Step(match[1], match[2].replace(",", " ").split()), Form.BRACKETS, start, match.end())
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
        form = Form.PARAPHRASE if not args and vocabulary.begins_action(action) else Form.GUESS
    else:
        exact = len(args) == arity and all(map(vocabulary.is_object, args))
        form = Form.WORDS if exact else Form.PARAPHRASE
    if form is Form.PARAPHRASE and is_sentence(args[:1]):
        return None  # "stack is ..."
    return _Found(Step(action, args), form, start, end)


def _clause(text: str, start: int) -> tuple[list[str], int, int | None]:
    """The words up to the next stop, where they end, and where they may go on after a comma or `and`."""
    stop = _END_OF_WORDS.search(text, start)
    clause = text[start : stop.start() if stop else None].rstrip()
    return clause.split(), start + len(clause), stop.end() if stop and stop[1] else None
