"""What each line is, judged on its own: steps, something like a step, facts or prose."""

from __future__ import annotations

import re
from dataclasses import dataclass
from enum import Enum, auto
from typing import NamedTuple

from smtplan.pddl.plans.competition import as_verbatim, verbatim
from smtplan.pddl.plans.phrases import Form, Phrase, mentions, read_phrase, words_in
from smtplan.pddl.plans.vocabulary import Vocabulary, is_sentence
from smtplan.pddl.steps import Step


class Kind(Enum):
    STEPS = auto()
    DOUBTFUL = auto()  # a step if it stands among steps, and prose otherwise
    FACTS = auto()
    PROSE = auto()
    BLANK = auto()  # also comments and lone brackets, which separate nothing
    FENCE = auto()
    OPEN = auto()  # a tag that starts a plan
    CLOSE = auto()


@dataclass(slots=True)
class Line:
    kind: Kind
    row: int  # in the source, from 1
    text: str = ""  # without label and markup
    steps: tuple[Step, ...] = ()  # for prose, those that it mentions
    form: Form = Form.GUESS
    number: float | None = None
    bullet: bool = False
    indent: int = 0
    heading: bool = False
    lead: str = ""  # prose before the steps on the same line


class _Content(NamedTuple):
    kind: Kind
    steps: tuple[Step, ...] = ()
    form: Form = Form.GUESS
    lead: str = ""


_MARKUP = re.compile(
    r"""[*`$"\\]++(?:(?<=\\)(?:text\w*+|mathrm|mathtt|item|quad)\b)?|(?<!\w)(?:_++|')|(?<!_)_++(?!\w)|'(?!\w)"""
)
_LABEL = re.compile(
    r"""(?P<indent>\s*+)(?:>\s*+)*+(?P<heading>\#++\s*+)?
    (?P<bullet>(?:(?:[^\w\s(\[{;/.\u2026]{1,3}+|\[[\ x]\]|(?:[a-h]|[ivx]{1,5}+)[.)])\s++)++)?
    (?:(?:step|action|time)\s*+\#?(?P<named>\d{1,9}+(?:\.\d{1,9}+)?)\s*+(?:[-.:)\u2014]|$|(?=[(a-z]))
      |[(\[]?(?P<number>\d{1,9}+(?:\.\d{1,9}+)?)(?:\s*+[-.:)\]]|\s++(?=\()))?\s*+
    (?P<verb>(?:action|step)\s*+:\s*+)?""",
    re.VERBOSE,
)
_SEQUENCER = re.compile(
    r"(?:and\s)?(?:first|second|third|then|next|now|finally|lastly|after\sthat|afterwards|also)\b(?!-)[\s,:]*+"
    r"(?:(?:we|i|you)\s(?:will\s)?)?"
)
_PREFIX = re.compile(r"[\[{\s]*+(?::\w++\s++(?=\()|\d++\s++(?=[a-z]))?")
_LEAD = re.compile(r"(?::|\s=)\s*+|\b(?:plan|answer|solution)\s(?:is|would\sbe)\s++(?!:)")
_MARKER = re.compile(
    r"\(?:?(?:init|initial|goal|end|done|(?:goal|goal[ _-]state)[ _-](?:is\s)?(?:achieved|reached))\)?[.!]?"
)
_NOTHING = re.compile(r"(?:;|//).*+|[\s()\[\]{},=-]*+")
_WRAPPER = re.compile(
    r"\((?:define(?:\s*+\(plan\b[^()]*+\))?|[\w-]{1,20}-plan\s[\w-]++|:[\w-]++|seq|sequence|steps|actions|and)[\s(]*+"
)
_OMISSION = re.compile(r"[(\[]?(?:\.\.\.|\u2026|etc\b|and\sso\son|repeat\b)")
_SCHEMA = re.compile(r"[\s(]\?\w|<\w++>")
_NUMBERED_PART = re.compile(r"(?:phase|stage|part|attempt|try|option|draft|version|round)\s#?\d++")
_PREDICATE_OF_SENTENCE = re.compile(r"(?:[a-z]+s|would|will|can|cannot|can't|must|should|and)\b")
_RULE = re.compile(r"[\s|:=_-]++")


class LineReader:
    """Reads the lines of one text. Lines that say the same share their steps."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._seen: dict[tuple[str, bool], _Content] = {}

    def read(self, text: str, row: int) -> Line:
        if not text or text.isspace():
            return Line(Kind.BLANK, row)
        if '("' in text and (step := as_verbatim(text)):
            return Line(Kind.STEPS, row, text, (step,), Form.BRACKETS)
        start = text.lstrip()
        if start[0] == "|":
            text = self._table_row(_MARKUP.sub("", start))
        elif start.startswith("* "):
            text = text.replace("*", "-", 1)
        text = _MARKUP.sub("", text.replace("\\_", "_"))
        label = _LABEL.match(text)
        assert label is not None
        indent, hashes, bullet, named, number, verb = label.groups()
        number, body = named or number, text[label.end() :].rstrip()
        key = (body, bool(number or verb))
        content = self._seen.get(key) or self._seen.setdefault(key, self._content(*key))
        kind = Kind.PROSE if content.kind is Kind.BLANK and number and not body else content.kind
        heading = bool(hashes) or body.endswith(":") or start.rstrip().endswith("**") or not body
        if hashes and not number and content.form is Form.GUESS:
            kind = Kind.PROSE
        return Line(
            kind, row, body, content.steps, content.form, float(number) if number else None,
            bool(bullet), len(indent), heading, content.lead,
        )  # fmt: skip

    def item(self, text: str) -> tuple[Step, ...]:
        """An element of a list of steps. Whatever it says, it is meant as a step."""
        if "\n" in text:
            return tuple(step for line in text.split("\n") for step in self.item(line))
        line = self.read(text, 0)
        if line.kind is Kind.BLANK and (not text.strip() or line.text.startswith(";")):
            return ()
        is_step = line.kind in (Kind.STEPS, Kind.DOUBTFUL, Kind.FACTS)
        return line.steps if is_step else (verbatim(text),)

    def has_action(self, steps: tuple[Step, ...]) -> bool:
        return any(self._vocabulary.is_action(step.action) for step in steps)

    def _content(self, body: str, labelled: bool) -> _Content:
        """`labelled` says that the line has a number or starts with `Action:`."""
        vocabulary = self._vocabulary
        if _NOTHING.fullmatch(body):
            return _Content(Kind.BLANK)
        is_marker = _MARKER.fullmatch(body) or _WRAPPER.fullmatch(body)
        if is_marker and words_in(body)[0] not in vocabulary.arities:
            return _Content(Kind.BLANK)
        if _OMISSION.match(body) and not vocabulary.action_in(words_in(body)):
            return _Content(Kind.DOUBTFUL, (verbatim(body),))
        direct = self._direct(body, labelled)
        if direct and (direct.form in (Form.BRACKETS, Form.WORDS) or ":" not in body[:-1]):
            quoted = mentions(body, vocabulary) if labelled and direct.kind is Kind.DOUBTFUL else ()
            return _Content(Kind.STEPS, quoted, Form.BRACKETS) if quoted else direct
        if introduced := self._introduced(body):
            return introduced
        quoted = mentions(body, vocabulary)
        if labelled and quoted:
            return _Content(Kind.DOUBTFUL, quoted, Form.PARAPHRASE)
        return direct or _Content(Kind.PROSE, quoted)

    def _direct(self, body: str, labelled: bool) -> _Content | None:
        """A line that starts with a step, or with a word such as "then" and a step."""
        body, lead = _PREFIX.sub("", body, count=1).rstrip("} "), ""
        sequencer = _SEQUENCER.match(body)
        if sequencer and not self._vocabulary.action_in(words_in(body)):
            body, lead = body[sequencer.end() :], sequencer[0]
        phrase = read_phrase(body, self._vocabulary)
        kind = phrase and self._kind(phrase, body, labelled)
        return _Content(kind, phrase.steps, phrase.form, lead) if phrase and kind else None

    def _introduced(self, body: str) -> _Content | None:
        """Steps after a few words of prose: `Final plan: (a) (b)`."""
        lead = _LEAD.search(body)
        content = lead and self._direct(body[lead.end() :], labelled=False)
        if not lead or not content or content.kind is not Kind.STEPS:
            return None
        return content._replace(lead=body[: lead.end()]) if self.has_action(content.steps) else None

    def _kind(self, phrase: Phrase, body: str, labelled: bool) -> Kind | None:
        """How sure it is that a phrase is meant as steps. None is for prose."""
        vocabulary, step = self._vocabulary, phrase.steps[0]
        if step.action in vocabulary.predicates and not self.has_action(phrase.steps):
            return Kind.FACTS
        if _SCHEMA.search(step):
            return Kind.DOUBTFUL
        if phrase.form is Form.BRACKETS:
            return self._kind_in_brackets(phrase, labelled)
        if phrase.form is Form.WORDS:
            return Kind.STEPS
        if body.endswith(":") or _NUMBERED_PART.fullmatch(body):
            return None
        names = [vocabulary.looks_like_name(arg) for arg in step.args]
        if not vocabulary.arities and all(names) and (labelled or names):
            return Kind.STEPS
        is_terse = len(names) < 3 and not phrase.remark
        return Kind.DOUBTFUL if phrase.form is Form.PARAPHRASE or any(names) or is_terse or labelled else None

    def _kind_in_brackets(self, phrase: Phrase, labelled: bool) -> Kind | None:
        step = phrase.steps[0]
        if self._vocabulary.is_action(step.action):
            return (
                Kind.DOUBTFUL if _PREDICATE_OF_SENTENCE.match(phrase.remark) and not labelled else Kind.STEPS
            )
        if step.action.endswith(":") or is_sentence([step.action, *step.args]):
            return None  # a remark in brackets
        return Kind.DOUBTFUL if "the" in step.args else Kind.STEPS

    def _table_row(self, row: str) -> str:
        """A row of a markdown table as an item of a list. Its step is the first cell that has one."""
        if _RULE.fullmatch(row):
            return "-"
        cells = [cell.strip() for cell in row.strip("| \t").split("|")]
        number = cells[0].removeprefix("step").strip(" .")
        label = f"{number}. " if number.isdigit() else "- "
        cells = cells[number.isdigit() :] or [""]
        named = [self._vocabulary.action_in(words_in(cell)) for cell in cells]
        index = next((i for i, action in enumerate(named) if action), 0)
        step, action = cells[index], named[index]
        if action and len(words_in(step)) == action[1] and self._vocabulary.arities[action[0]]:
            for cell in cells[index + 1 :]:  # the arguments have columns of their own
                if len(cell.split()) > 1 and not all(map(self._vocabulary.is_object, words_in(cell))):
                    break
                step += " " + " ".join(words_in(cell))
        return label + step
