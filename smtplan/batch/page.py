"""A run's outcomes, fed to the summary page."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from smtplan.batch.questions import Line
from smtplan.batch.tally import label, outcome_of
from smtplan.report.summary import Summary

_TITLES = {"validate": "Validity of plans", "equiv": "Equivalence of problems"}
_RATES = {"validate": ("yes", "no", "unknown"), "equiv": ("yes", "no", "candidate", "unknown")}


class Page:
    def __init__(self, command: str, by: Sequence[str]) -> None:
        self._command = command
        self.summary = Summary(_TITLES[command], [label(command, outcome) for outcome in _RATES[command]], by)

    def add(self, line: Line, labels: Mapping[str, Any]) -> None:
        outcome, reason = outcome_of(self._command, line)
        words = label(self._command, outcome)
        self.summary.add(labels, [words], None if outcome == "yes" else f"{words}: {reason}")
        if line.get("failure") not in (None, "unreadable"):
            self.summary.add_place(line["step"], len(line["plan"]))
