"""One line of a reply, taken apart into its markup, its label and its content."""

from __future__ import annotations

import re
from dataclasses import dataclass

from smtplan.pddl.plans.competition import as_verbatim, step_of, verbatim
from smtplan.pddl.plans.content import Content, Kind, content_of
from smtplan.pddl.plans.phrases import Form, words_in
from smtplan.pddl.plans.sizes import check_pieces
from smtplan.pddl.plans.vocabulary import Vocabulary
from smtplan.pddl.steps import Step

_PLAIN = re.compile(r"( *+)(?:(\d{1,9}+)[.):] *+)?(\([a-z][\w -]*+\)) *+")
_MARKUP = re.compile(
    r"""\\(?:begin|end)\{\w++\*?\}(?:\{[lcr]++\})?
    |[*`$"\\]++(?:(?<=\\)(?:text\w*+|mathrm|mathtt|item|quad)\b)?
    |(?<!\w)(?:_++|')|(?<!_)_++(?!\w)|'(?!\w)  # but not those within a word
    |^<\w++>|</\w++>|^\s*+&""",
    re.VERBOSE,
)
_LABEL = re.compile(
    r"""(?P<indent>\s*+)(?:>\s*+)*+(?P<hashes>\#++\s*+)?
    (?P<bullet>(?:(?:[^\w\s(\[{;/.\u2026]{1,3}+|\[[\ x]\]|(?:[a-h]|[ivx]{1,5}+)[.)])\s++)++)?
    (?:(?:step|action|time)\s*+\#?(?P<named>\d{1,9}+(?:\.\d{1,9}+)?)\s*+(?:[-.:)\u2014]|$|(?=[(a-z]))
      |[(\[]?(?P<number>\d{1,9}+(?:\.\d{1,9}+)?)(?:\s*+[-.:)\]]|\ufe0f?\u20e3|\s++(?=\()))?\s*+
    (?P<verb>(?:action|step)\s*+:\s*+)?""",
    re.VERBOSE,
)
_LONGEST_NAME = 60
_MOST_SHARED = 1 << 14
_TABLE_RULE = re.compile(r"[\s|:=_-]++")


@dataclass(slots=True)
class Line:
    kind: Kind
    row: int  # in the source, from 1
    text: str = ""  # without label and markup
    steps: tuple[Step, ...] = ()  # for prose, those that it mentions
    form: Form = Form.GUESS
    number: float | None = None
    indent: int = 0
    bullet: bool = False
    heading: bool = False
    lead: str = ""  # prose before the steps on the same line
    caption: bool = False  # it only names or heads the steps under it

    @property
    def is_item(self) -> bool:
        return self.number is not None or self.bullet

    @property
    def is_bare(self) -> bool:
        """Whether it is a step in words and nothing else, with no filler and no full stop."""
        is_step = bool(self.steps) and self.text == self.steps[0][1:-1]
        return is_step and (" " in self.text or self.form is Form.PARAPHRASE)


class LineReader:
    """Reads the lines of one text. Lines that say the same share their steps."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self.vocabulary = vocabulary
        self._contents: dict[tuple[str, bool], Content] = {}
        self._pieces = 0

    def count(self, pieces: int) -> None:
        """Add to the work done on this text, which has a limit."""
        self._pieces += pieces
        check_pieces(self._pieces)

    def read(self, text: str, row: int) -> Line:
        line = self._line(text, row)
        self.count(len(line.steps) or 1)
        return line

    def _line(self, text: str, row: int) -> Line:
        if not text or text.isspace():
            return Line(Kind.BLANK, row)
        if (plain := _PLAIN.fullmatch(text)) and (line := self._plain_line(plain, row)):
            return line
        if step := as_verbatim(text):
            return Line(Kind.STEPS, row, text, (step,), Form.BRACKETS)
        return self._decorated_line(text, row)

    def item(self, text: str) -> tuple[Step, ...]:
        """An element of a list of steps. Whatever it says, it is meant as a step."""
        if "\n" in text:
            return tuple(step for line in text.split("\n") for step in self.item(line))
        line = self.read(text, 0)
        if not text.partition(";")[0].strip():
            return ()
        return line.steps if line.kind in (Kind.STEPS, Kind.DOUBTFUL, Kind.FACTS) else (verbatim(text),)

    def _plain_line(self, match: re.Match[str], row: int) -> Line | None:
        """A short cut for the usual line: perhaps a number, then a known action in brackets."""
        indent, digits, body = match.groups()
        step = step_of(body[1:-1])
        if step.action not in self.vocabulary.arities:
            return None
        number = float(digits) if digits else None
        return Line(Kind.STEPS, row, body, (step,), Form.BRACKETS, number, len(indent))

    def _decorated_line(self, written: str, row: int) -> Line:
        text = self._without_markup(written)
        label = _LABEL.match(text)
        assert label is not None, "every part of a label is optional"
        indent, hashes, bullet, named, digits, verb = label.groups()
        number = float(named or digits) if named or digits else None
        body = text[label.end() :].rstrip()
        kind, steps, form, lead = self._content(body, number is not None or bool(verb))
        if (number is not None and not body) or (number is None and hashes and form is Form.GUESS):
            kind = Kind.PROSE  # "Step 3:", "## Clear b1"
        if digits and text.strip() == f"({digits})":  # a label if a step follows, and else a step gone wrong
            kind, steps, form = Kind.DOUBTFUL, (step_of(digits),), Form.BRACKETS
        heading = bool(hashes) or not body or body.endswith(":") or written.rstrip().endswith("**")
        return Line(kind, row, body, steps, form, number, len(indent), bool(bullet), heading, lead)

    def _content(self, body: str, labelled: bool) -> Content:
        if (body, labelled) not in self._contents:
            if len(self._contents) >= _MOST_SHARED:
                self._contents.clear()
            self._contents[body, labelled] = content_of(body, labelled, self.vocabulary)
        return self._contents[body, labelled]

    def _without_markup(self, text: str) -> str:
        start = text.lstrip()
        if start.startswith("* "):
            text = text.replace("*", "-", 1)
        text = _MARKUP.sub(self._unless_in_name, text.replace("\\_", "_"))
        return _table_row(text, self.vocabulary) if start.startswith("|") else text

    def _unless_in_name(self, mark: re.Match[str]) -> str:
        """The last character of `x_` or `x'` is no markup if the task has such an object."""
        if mark[0][0] not in "_'" or not self.vocabulary.has_names_like_markup:
            return ""
        before = words_in(mark.string[max(0, mark.start() - _LONGEST_NAME) : mark.start()])
        return mark[0] if before and self.vocabulary.is_known_object(before[-1] + mark[0]) else ""


def _table_row(row: str, vocabulary: Vocabulary) -> str:
    """A row of a markdown table as an item of a list. Its step is the first cell that has one."""
    if _TABLE_RULE.fullmatch(row):
        return ":"  # what stands above the rule is a heading
    cells = [cell.strip() for cell in row.strip("| \t").split("|")]
    number = cells[0].removeprefix("step").strip(" .")
    label = "- "
    if number.isdigit():
        label, cells = f"{number}. ", cells[1:] or [""]
    actions = [vocabulary.action_in(words_in(cell)) for cell in cells]
    index = next((i for i, action in enumerate(actions) if action), 0)
    parts, action = [cells[index]], actions[index]
    if action and len(words_in(parts[0])) == action[1] and vocabulary.arities[action[0]]:
        for words in map(words_in, cells[index + 1 :]):  # the arguments have columns of their own
            if len(words) > 1 and not all(map(vocabulary.is_object, words)):
                break
            parts += words
    return label + " ".join(parts)
