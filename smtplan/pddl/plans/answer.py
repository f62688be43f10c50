"""From a whole reply to its lines: thinking and echoed PDDL go, and tags, fences and JSON are marked."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cached_property
from typing import Any

from smtplan.pddl.diagnostics import InputError
from smtplan.pddl.plans.competition import verbatim
from smtplan.pddl.plans.content import Kind
from smtplan.pddl.plans.lines import Line, LineReader
from smtplan.pddl.plans.phrases import Form
from smtplan.pddl.plans.structured import plan_in, step_text
from smtplan.pddl.source import clean

_THINKING = re.compile(
    r"[<\u25c1](?P<slash>/?)(?:\w{1,12}:)?(?:think|thinking|thought|reasoning|scratchpad)\s?[>\u25b7]"
    r"|\[(?P<square>/?)think\]|<\|(?:channel\|>(?:analysis|(?P<final>final))|(?:begin|(?P<end>end))_of_thought\|>)"
)
_TAG_NAME = r"(?:(?:final|query)[ _-]?)?(?:plan|answer|solution|output)"
_START = rf"(?:start|begin)[ _-](?:of[ _-])?{_TAG_NAME}|{_TAG_NAME}[ _-](?:start|begin)"
_END = rf"end[ _-](?:of[ _-])?{_TAG_NAME}|{_TAG_NAME}[ _-]end"
_LANDMARK = re.compile(
    rf"""(?P<comment>\n[ \t]*+;[^\n]*+)
    |(?P<fence>```++[a-z0-9]*+(?=[ \t]*+(?:\n|$))|```++|~~~++[a-z]*+)
    |(?P<close></{_TAG_NAME}>|\[/{_TAG_NAME}\]|[<\[(](?:{_END})[>\])]|end[_-]plan\b(?!-)
        |\n[ \t*#=-]{{0,9}}+(?:{_END})[ \t*=:.-]*+(?=\n|$))
    |(?P<open><{_TAG_NAME}>|\[{_TAG_NAME}\]|[<\[(](?:{_START})[>\])]|(?:start|begin)[_-]plan\b(?!-)
        |\n[ \t*#=-]{{0,9}}+(?:{_START})[ \t*=:-]*+(?=\n|$)|(?<!\w)\(:?plan(?:\)|(?=[ \t]*+[\n(])))
    |(?P<echo>\((?:define\s*+\((?:domain|problem)\s|:(?:init|goal|objects|predicates)\s
        |:action\s++[\w-]++\s++:parameters))
    |(?P<box>\\boxed\{{)
    |(?P<json>(?:\[\s*+(?:[{{\[]\s*+)?|\{{\s*+)["'])
    |(?P<empty>\n[ \t]*+(?:{_TAG_NAME}[ \t]*+[:=][ \t]*+)?(?:\[\s*+\]|\([ \t]*+\))(?=\s*+(?:```\s*+)?$))
    |(?P<noise><[|\uff5c][\w\u2581]{{1,30}}[|\uff5c]>|<(?:end_of_turn|eos)>|</?(?:s|ol|ul|pre|code|b|p)>)
    |(?P<newline></?(?:li|step|action)(?:\s(?:n|number|id|index)=[^<>\n]{{1,12}})?>|<br\s?/?>)""",
    re.VERBOSE,
)
# Quicker than trying each landmark at each character.
_HINT = re.compile(
    r"""\n(?![\d`\n])|```|~~~|\\boxed|<(?!<)|\[(?!\[\[)|\{(?!\{)|\((?=[:dpebsfqa])|(?:start|begin|end)[_-]plan"""
)
_LATEX = re.compile(r"\\(?:begin|end)\{\w++\*?\}(?:\{[lcr]++\})?|\\text\w*+(?=\{)|\\[ ,;]|[{}&]")
_LATEX_BREAK = re.compile(r"\\\\|\\(?:right|long)\w*+|\\to\b")
_ROUND, _CURLY = re.compile(r"[()]|;[^\n]*+|\n\n(?![\s(;)])|```"), re.compile(r"[{}]")
_JSON = json.JSONDecoder(strict=False)
_TRAILING_COMMA = re.compile(r",(?=\s*+[\]}])")
_PLAN_KEY = re.compile(r"""["'](?:\w*plan|\w*answer|actions?|steps)["']\s*+:""")
_YAML_STEP = re.compile(r"action: ([\w-]++) *+\n *+(?:args|arguments|parameters|params): \[([^\[\]\n]*+)\]")
# Broken JSON is tried again from each bracket in it. So many characters count as one piece of work:
# those decoded, and those that the error passes to find its line.
_DECODED, _SKIPPED = 200, 20_000
_MARKS = {"fence": Kind.FENCE, "open": Kind.OPEN, "close": Kind.CLOSE}


def without_thinking(text: str) -> str:
    """The text with its thinking blanked, and its lines where they were."""
    kept: list[str] = []
    position, thinking, blanked = 0, False, 0
    for tag in _THINKING.finditer(text):
        opens = not any(tag.groups())
        before = text[position : tag.start()]
        kept.append(_blank(before) if thinking else before)
        if not thinking and not opens:  # the prompt opened it, so all so far was thinking
            blanked = len(kept)
        position, thinking = tag.end(), opens
    return _blank("".join(kept[:blanked])) + "".join(kept[blanked:]) + ("" if thinking else text[position:])


def _blank(text: str) -> str:
    return "\n" * text.count("\n")


class Scanner:
    """Cuts a reply at its landmarks, and has the text between them read line by line."""

    def __init__(self, text: str, reader: LineReader) -> None:
        self._text, self._reader = "\n" + _YAML_STEP.sub(r"action: (\1 \2)\n", text), reader
        self._position = self._row = 0

    def lines(self) -> Iterator[Line]:
        text, resume = self._text, 0
        while hint := _HINT.search(text, resume):
            resume = hint.start() + 1
            if mark := _LANDMARK.match(text, hint.start()):
                self._reader.count(1)
                marked, resume = self._landmark(mark)
                if marked is not None:
                    yield from self._advance(mark.start())
                    self._row += mark[0].startswith("\n")
                    for line in marked:
                        line.row = self._row
                        yield line
                    self._row += text.count("\n", mark.start() + 1, resume)
                    self._position = resume
        yield from self._advance(len(text))

    def _advance(self, end: int) -> Iterator[Line]:
        rows = self._text[self._position : end].split("\n")
        for offset, text in enumerate(rows):
            if text.strip() or 0 < offset < len(rows) - 1:  # else the rest of a landmark's line
                yield self._reader.read(text, self._row + offset)
        self._row += len(rows) - 1

    def _landmark(self, mark: re.Match[str]) -> tuple[list[Line] | None, int]:
        """The lines that stand for a landmark, or None if it is only text; and where it ends."""
        match mark.lastgroup:
            case "open" | "close" if mark[0].strip("\n ():") in self._reader.vocabulary.arities:
                return None, mark.end()  # the domain has an action of that name
            case "fence" | "open" | "close" as name:
                return [Line(_MARKS[name], 0, mark[0].strip())], mark.end()
            case "echo":
                return [Line(Kind.FACTS, 0, mark[0], bullet=True)], _closing(self._text, mark.start(), _ROUND)
            case "box":
                end = _closing(self._text, mark.end() - 1, _CURLY)
                inside = _LATEX.sub(" ", _LATEX_BREAK.sub("\n", self._text[mark.end() : end]))
                lines = self._read(inside)
                return _tagged(lines) if any(line.kind is Kind.STEPS for line in lines) else lines, end
            case "json":
                return self._json(mark)
            case "empty":
                return [Line(Kind.OPEN, 0, mark[0].strip()), Line(Kind.CLOSE, 0)], mark.end()
        return [], mark.end()

    def _json(self, mark: re.Match[str]) -> tuple[list[Line] | None, int]:
        text = self._requoted if mark[0].endswith("'") else self._mended
        try:
            value, end = _JSON.raw_decode(text, mark.start())
            return self._json_lines(value), end
        except json.JSONDecodeError as error:
            end = max(error.pos, mark.end())
            self._reader.count((end - mark.start()) // _DECODED + end // _SKIPPED)
            if not _PLAN_KEY.search(text, mark.start(), end):
                return None, mark.end()  # a list of strings is read well enough line by line
        except InputError:
            raise
        except (ValueError, RecursionError):  # a number or a nesting without end
            end = len(text)
        return [Line(Kind.STEPS, 0, "", (verbatim(text[mark.start() : end]),))], end

    @cached_property
    def _mended(self) -> str:
        """The text without the trailing commas that JSON forbids."""
        return _TRAILING_COMMA.sub(" ", self._text)

    @cached_property
    def _requoted(self) -> str:
        """Python's lists and dicts as JSON."""
        return self._mended.replace("'", '"')

    def _json_lines(self, value: Any) -> list[Line] | None:
        plan = plan_in(value)
        if isinstance(plan, str):
            return _tagged(self._read(without_thinking(plan)))
        if plan is None:  # perhaps one object for each step
            return [self._item(step_text(value))] if "action" in value else None
        lines = [self._item(text) for text in plan]
        if isinstance(value, dict):
            return _tagged(lines)
        # A list may also hold facts, objects, or the words of a single step.
        has_action = any(self._reader.vocabulary.has_action(line.steps) for line in lines)
        is_words = len(plan) > 1 and all(text.replace("-", "_").isidentifier() for text in plan)
        return lines if has_action and not is_words else None

    def _item(self, text: str) -> Line:
        steps = self._reader.item(clean(text).lower())
        return Line(Kind.STEPS if steps else Kind.BLANK, 0, text, steps, Form.BRACKETS)

    def _read(self, text: str) -> list[Line]:
        return [self._reader.read(line, 0) for line in clean(text).lower().split("\n")]


def _tagged(lines: list[Line]) -> list[Line]:
    return [Line(Kind.OPEN, 0), *lines, Line(Kind.CLOSE, 0)]


def _closing(text: str, start: int, brackets: re.Pattern[str]) -> int:
    """Where the bracket at `start` closes. One left open ends with its paragraph or fence."""
    depth = 0
    for token in brackets.finditer(text, start):
        if token[0][0] in "\n`":
            return token.start()
        depth += (token[0] in "({") - (token[0] in ")}")
        if depth == 0:
            return token.end()
    return len(text)
