"""What the prose before some steps says about them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum, auto

from smtplan.pddl.plans.content import Kind
from smtplan.pddl.plans.lines import Line
from smtplan.pddl.plans.phrases import words_in
from smtplan.pddl.plans.vocabulary import is_sentence


class Cue(Enum):
    NEW = auto()  # "Here is the corrected plan:"
    NAMED = auto()  # "In PDDL:"
    MORE = auto()  # "Then:"
    COMMENT = auto()  # "The key step is:"
    LEGEND = auto()  # "Notation:"
    NONE = auto()


_PLAN = r"(?:plan|solution|answer|sequence|version)"
_FRESH = re.compile(
    r"\b(?:final|correct|corrected|revised|updated|new|fixed|full|complete|better|shorter|improved|optimi[sz]ed"
    rf"|another|alternative)\s(?:\w++\s)?{_PLAN}\b"
)
_CONCLUDES = re.compile(rf"(?:\b{_PLAN}\s(?:becomes|is\snow)|[.!]\sfinal):$")
_LEGEND = re.compile(r"(?:legend|notation|glossary|where|(?:action\s)?definitions):?")
_GOES_ON = re.compile(r"\b(?:continu\w++|remaining\s(?:steps|actions)|rest\sof\sthe|followed\sby|append)\b")
_EXPLAINS = re.compile(
    r"\b(?:note|notice|expla\w++|verif\w++|check\w*+|validat\w++|simulat\w++|trace|why|key|crucial|critical"
    r"|important|tricky|for\sexample|for\sinstance|such\sas|breakdown|reasoning|justif\w++|works|walk\w*+"
    r"|(?:ends|starts|begins)\swith"
    r"|(?:this|above)\s(?:plan|sequence)|(?:first|last|final)\s(?:\w++\s)?(?:steps?|moves?|actions?))\b"
)
_RETRACTS = re.compile(
    r"^or\b|\b(?:wait|actually|oops|sorry|hmm+|mistake|error|wrong|incorrect|invalid|fails?|redo|retry|rethink"
    r"|reconsider|revis\w++|correction|instead|alternatively|attempt|option|draft|scratch|shorten\w*+"
    r"|alternative|better|improve\w*+|second\sthoughts?|on\sreflection"
    r"|(?:try|start)\s(?:again|over)|(?:not|n't)\s(?:work|right|correct))\b"
)
_NAMES_PLAN = re.compile(rf"\b(?:{_PLAN}|pddl|summary|again)\b")
_FOLLOWS = re.compile(
    r"(?:^|[.!]\s)(?:and|then|next|now|finally|lastly|after|afterwards|also|second|third|once|phase|stage|part"
    r"|subgoal|state|result|effects?|thought|observation)\b|\bnow\b"
)
_SENTENCE_GOES_ON = re.compile(r"(?:would|is|are|was|cannot|can't|fails|does)\b")
_LOOKS_BACK = re.compile(r"(?:this|that|let\sme\sknow|would\syou|if\syou)\b")
_OBJECTS = re.compile(r"\b(?:not|cannot|but|however|first|before|begin|start|different|other)\b|n't")


def cue_in(gap: Sequence[Line]) -> Cue:
    """The nearest clear word decides. Weaker ones count only in the line that leads in."""
    prose = [line for line in gap if line.kind in (Kind.PROSE, Kind.DOUBTFUL, Kind.FACTS)]
    if prose and _LEGEND.fullmatch(prose[-1].text):
        return Cue.NEW if _cue_of(prose[:-1]) is Cue.NEW else Cue.LEGEND
    return _cue_of(prose)


def _cue_of(prose: Sequence[Line]) -> Cue:
    for line in reversed(prose):
        if _CONCLUDES.search(line.text) or (_FRESH.search(line.text) and not _EXPLAINS.match(line.text)):
            return Cue.NEW
        if _GOES_ON.search(line.text):
            return Cue.MORE
        if (line.heading or line is prose[-1]) and _EXPLAINS.search(line.text):
            return Cue.COMMENT
        if _RETRACTS.search(line.text):
            return Cue.NEW
        if (line.heading or line is prose[-1]) and _NAMES_PLAN.search(line.text):
            return Cue.NAMED
    return Cue.MORE if prose and _FOLLOWS.search(prose[-1].text) else Cue.NONE


def retracts(gap: Sequence[Line]) -> bool:
    return any(_RETRACTS.search(line.text) for line in gap)


def is_title(gap: Sequence[Line]) -> bool:
    """Whether prose ends with the title of a part, such as "Clear the tower:", and not with a sentence."""
    last = next((line for line in reversed(gap) if line.kind is not Kind.FENCE), None)
    if last is None or is_sentence(last.text.split()):
        return False
    return last.heading or last.kind is Kind.FACTS


def promises_plan(line: Line) -> bool:
    if _LOOKS_BACK.match(line.text) and not _RETRACTS.search(line.text):
        return False  # "This is the complete plan."
    return line.heading and bool(_FRESH.search(line.text)) and not _EXPLAINS.search(line.text)


def narrates(gap: Sequence[Line], names: set[str]) -> bool:
    """Whether prose tells what becomes of these objects next, and finds no fault with what came before."""
    text = " ".join(line.text for line in gap)
    return not names.isdisjoint(words_in(text)) and not _OBJECTS.search(text)


def is_one_sentence(before: Sequence[Line], after: Sequence[Line]) -> bool:
    """Whether steps stand in the middle of a sentence: "Starting with ... would fail"."""
    start = next((line for line in reversed(before) if line.kind is not Kind.FENCE), None)
    end = next((line for line in after if line.kind is not Kind.FENCE), None)
    return bool(start and end and not start.text.endswith(".") and _SENTENCE_GOES_ON.match(end.text))
