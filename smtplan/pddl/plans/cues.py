"""What the prose before some steps says about them."""

from __future__ import annotations

import re
from collections.abc import Sequence
from enum import Enum, auto

from smtplan.pddl.plans.lines import Kind, Line


class Cue(Enum):
    NEW = auto()  # "Here is the corrected plan:"
    MORE = auto()  # "Then:"
    COMMENT = auto()  # "The key step is:"
    NONE = auto()


_PLAN = r"(?:plan|solution|answer|sequence|version)"
_FRESH = re.compile(
    r"\b(?:final|correct|corrected|revised|updated|new|fixed|full|complete|better|shorter|improved|optimi[sz]ed"
    rf"|another|alternative)\s(?:\w++\s)?{_PLAN}\b"
)
_GOES_ON = re.compile(r"\b(?:continu\w++|remaining\s(?:steps|actions)|rest\sof\sthe|followed\sby|append)\b")
_EXPLAINS = re.compile(
    r"\b(?:note|notice|expla\w++|verif\w++|check\w*+|validat\w++|simulat\w++|trace|why|key|crucial|critical"
    r"|important|tricky|for\sexample|for\sinstance|such\sas|breakdown|reasoning|justif\w++|works|walk\w*+"
    r"|(?:this|above)\s(?:plan|sequence)|(?:first|last|final)\s(?:\w++\s)?(?:steps?|moves?|actions?))\b"
)
_RETRACTS = re.compile(
    r"\b(?:wait|actually|oops|sorry|hmm+|mistake|error|wrong|incorrect|invalid|fails?|redo|retry|rethink"
    r"|reconsider|revis\w++|correction|instead|alternatively|attempt|option|draft|scratch|shorten\w*+"
    r"|(?:try|start)\s(?:again|over)|(?:not|n't)\s(?:work|right|correct))\b"
)
_NAMES_PLAN = re.compile(rf"\b(?:{_PLAN}|pddl|summary|again)\b")
_FOLLOWS = re.compile(
    r"(?:^|[.!]\s)(?:and|then|next|now|finally|lastly|after|afterwards|also|second|third|once|phase|stage|part"
    r"|subgoal|state|result|effects?|thought|observation)\b"
)
_SENTENCE_GOES_ON = re.compile(r"(?:because|since|which|would|is|are|was|cannot|can't|fails|does)\b")


def cue_in(gap: Sequence[Line]) -> Cue:
    """The nearest clear word decides. Weaker ones count only in the line that leads in."""
    prose = [line for line in gap if line.kind in (Kind.PROSE, Kind.DOUBTFUL)]
    for line in reversed(prose):
        if _FRESH.search(line.text) and not _EXPLAINS.match(line.text):
            return Cue.NEW
        if _GOES_ON.search(line.text):
            return Cue.MORE
        if (line.heading or line is prose[-1]) and _EXPLAINS.search(line.text):
            return Cue.COMMENT
        if _RETRACTS.search(line.text):
            return Cue.NEW
        if (line.heading or line is prose[-1]) and _NAMES_PLAN.search(line.text):
            return Cue.NEW
    return Cue.MORE if prose and _FOLLOWS.search(prose[-1].text) else Cue.NONE


def retracts(gap: Sequence[Line]) -> bool:
    return any(_RETRACTS.search(line.text) for line in gap)


def promises_plan(line: Line) -> bool:
    return line.heading and bool(_FRESH.search(line.text)) and not _EXPLAINS.search(line.text)


def continues_sentence(gap: Sequence[Line]) -> bool:
    """Whether the steps before this prose stood in the middle of a sentence."""
    first = next((line for line in gap if line.kind is not Kind.FENCE), None)
    return first is not None and bool(_SENTENCE_GOES_ON.match(first.text))
