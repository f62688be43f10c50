"""What a line says once its label is gone: steps, something like a step, facts or prose."""

from __future__ import annotations

import re
from enum import Enum, auto
from typing import NamedTuple

from smtplan.pddl.plans.competition import verbatim
from smtplan.pddl.plans.phrases import Form, Phrase, mentions, read_phrase, words_in
from smtplan.pddl.plans.vocabulary import Vocabulary, is_sentence
from smtplan.pddl.steps import Step


class Kind(Enum):
    STEPS = auto()
    DOUBTFUL = auto()  # a step if it stands among steps, and prose otherwise
    FACTS = auto()
    PROSE = auto()
    BLANK = auto()  # also comments and lone brackets, which separate nothing
    ASIDE = auto()  # a sentence in brackets, which separates nothing either
    FENCE = auto()
    OPEN = auto()  # a tag that starts a plan
    CLOSE = auto()


class Content(NamedTuple):
    kind: Kind
    steps: tuple[Step, ...] = ()
    form: Form = Form.GUESS
    lead: str = ""


_NOTHING = re.compile(r"(?:;|//).*+|(?!\(\))[\s()\[\]{},=-]*+")
_MARKER = re.compile(
    r"\(?:?(?:init|initial|goal|end|done|goal(?:[ _-]state)?[ _-](?:is\s)?(?:achieved|reached))\)?[.!]?"
    r"|\((?:define(?:\s*+\(plan\b[^()]*+\))?|[\w-]{1,20}-plan\s[\w-]++|:[\w-]++"
    r"|seq|sequence|steps|actions|and)[\s(]*+"
)
_TALLY = re.compile(  # "(4 steps)", "(plan length: 4)"
    r"\((?:(?:\d++|plan|goal|steps|actions|moves|total|cost|length|in|is|optimal|shortest|valid|complete"
    r"|achieved|reached)\b[\s:=,.!]*+){2,6}\)"
)
_OMISSION = re.compile(r"[(\[]?(?:\.\.\.|\u2026|etc\b|and\sso\son|repeat\b)|\(\)")
_PREFIX = re.compile(r"[\[{\s]*+(?::\w++\s++(?=\()|\d++\s++(?=[a-z]))?")
_SEQUENCER = re.compile(
    r"(?:and\s)?(?:first|second|third|then|next|now|finally|lastly|after\sthat|afterwards|also)\b(?!-)"
    r"[\s,:]*+(?:(?:we|i|you)\s(?:will\s)?)?"
)
_LEAD = re.compile(r"(?::|\s=)\s*+|!\s++(?=\()|\b(?:plan|answer|solution)\s(?:is|would\sbe)\s++(?!:)")
_PLACEHOLDER = re.compile(r"[\s(]\?\w|<\w++>")
_NUMBERED_PART = re.compile(r"(?:phase|stage|part|attempt|try|option|draft|version|round)\s#?\d++")
_VERB = re.compile(r"(?:[a-z]+s|would|will|can|cannot|can't|must|should|and)\b")
_MOST_STRAY_WORDS = 2


def content_of(body: str, labelled: bool, vocabulary: Vocabulary) -> Content:
    """`labelled` says that the line has a number or starts with `Action:`."""
    is_marker = _MARKER.fullmatch(body) or (not labelled and _TALLY.fullmatch(body))
    if _NOTHING.fullmatch(body) or (is_marker and words_in(body)[0] not in vocabulary.arities):
        return Content(Kind.BLANK)
    if _OMISSION.match(body) and not vocabulary.action_in(words_in(body)):
        return Content(Kind.DOUBTFUL, (verbatim(body),))
    direct = _direct(body, labelled, vocabulary)
    if direct and direct.form in (Form.BRACKETS, Form.WORDS):
        return direct
    if introduced := _introduced(body, vocabulary):
        return introduced
    quoted = mentions(body, vocabulary)
    if labelled and quoted:  # "3. Lift the block with (pick-up a)."
        return Content(Kind.DOUBTFUL, quoted, Form.BRACKETS)
    if direct is None and _may_be_step(body, quoted, labelled, vocabulary):
        return Content(Kind.DOUBTFUL, (verbatim(body),))
    return direct or Content(Kind.PROSE, quoted)


def _direct(body: str, labelled: bool, vocabulary: Vocabulary) -> Content | None:
    """A line that starts with a step, or with a word such as "then" and a step."""
    body, lead = _PREFIX.sub("", body, count=1).rstrip("} "), ""
    sequencer = _SEQUENCER.match(body)
    if sequencer and not vocabulary.action_in(words_in(body)):
        body, lead = body[sequencer.end() :], sequencer[0]
    phrase = read_phrase(body, vocabulary)
    if phrase is None:
        return None
    if phrase.steps[0].action in vocabulary.predicates and not vocabulary.has_action(phrase.steps):
        return Content(Kind.FACTS, phrase.steps, phrase.form, lead)
    if _PLACEHOLDER.search(phrase.steps[0]) or (not labelled and _is_definition(phrase, body, vocabulary)):
        return Content(Kind.DOUBTFUL, phrase.steps, Form.GUESS, lead)
    if phrase.form is Form.BRACKETS:
        kind = _kind_in_brackets(phrase, labelled, vocabulary)
    else:
        kind = _kind_in_words(phrase, body, labelled, vocabulary)
    return None if kind is Kind.PROSE else Content(kind, phrase.steps, phrase.form, lead)


def _is_definition(phrase: Phrase, body: str, vocabulary: Vocabulary) -> bool:
    """Whether a line shows an action's form: `stack(x, y)`, or `(stack x y): put x on y`."""
    is_explained = bool(phrase.remark) or not body.startswith("(")
    return is_explained and phrase.form is Form.BRACKETS and all(map(vocabulary.is_schema, phrase.steps))


def _introduced(body: str, vocabulary: Vocabulary) -> Content | None:
    """Steps after some prose: `Final plan: (a) (b)`."""
    lead = _LEAD.search(body)
    content = lead and _direct(body[lead.end() :], False, vocabulary)
    if lead and content and content.kind is Kind.STEPS and vocabulary.has_action(content.steps):
        return content._replace(lead=body[: lead.end()])
    return None


def _kind_in_brackets(phrase: Phrase, labelled: bool, vocabulary: Vocabulary) -> Kind:
    step = phrase.steps[0]
    if vocabulary.is_action(step.action) or step.action.rstrip(":") in vocabulary.arities:
        is_subject = not labelled and _VERB.match(phrase.remark)  # "(stack a b) reaches the goal"
        return Kind.DOUBTFUL if is_subject else Kind.STEPS
    is_wordy = len(step.args) > 1 and not all(map(vocabulary.looks_like_name, step.args))
    if step.action.endswith(":") or (is_wordy and is_sentence([step.action, *step.args])):
        is_aside = not (phrase.remark or labelled or vocabulary.has_action(phrase.steps))
        return Kind.ASIDE if is_aside else Kind.PROSE
    return Kind.DOUBTFUL if "the" in step.args else Kind.STEPS


def _kind_in_words(phrase: Phrase, body: str, labelled: bool, vocabulary: Vocabulary) -> Kind:
    if phrase.form is Form.WORDS:
        return Kind.STEPS
    step = phrase.steps[0]
    names = [vocabulary.looks_like_name(arg) for arg in step.args]
    if body.endswith(":") and all(names) and vocabulary.arities.get(step.action) == len(names):
        return Kind.STEPS  # "pick-up b9:", with an object that does not exist
    if body.endswith(":") or _NUMBERED_PART.fullmatch(body):
        return Kind.PROSE
    if not vocabulary.arities and all(names) and (labelled or names):
        return Kind.STEPS  # as sure as it gets without a domain
    is_terse = len(names) < 3 and not phrase.remark
    is_likely = phrase.form is Form.PARAPHRASE or any(names) or is_terse or labelled
    return Kind.DOUBTFUL if is_likely else Kind.PROSE


def _may_be_step(body: str, quoted: tuple[Step, ...], labelled: bool, vocabulary: Vocabulary) -> bool:
    """Whether a line that does not start like a step has too little else to pass for prose."""
    if body.endswith(":") or labelled:
        return not body.endswith(":")
    words = words_in(body)
    if quoted:
        return len(words) <= _MOST_STRAY_WORDS + sum(1 + len(step.args) for step in quoted)
    rest = words[2:] if vocabulary.action_in(words[1:2]) else words[1:] or words
    return bool(rest) and ":" not in body and all(map(vocabulary.is_known_object, rest))
