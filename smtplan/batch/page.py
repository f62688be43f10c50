"""A run's outcomes, fed to the summary page."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from smtplan.batch.answers import Answer
from smtplan.batch.tally import label
from smtplan.report.summary import Summary

_TITLES = {"validate": "Validity of plans", "equiv": "Equivalence of problems"}
_RATES = {"validate": ("yes", "no", "unknown"), "equiv": ("yes", "no", "candidate", "unknown")}


class Page:
    def __init__(self, command: str, by: Sequence[str]) -> None:
        self._command = command
        self.summary = Summary(_TITLES[command], [label(command, outcome) for outcome in _RATES[command]], by)

    def add(self, answer: Answer, labels: Mapping[str, object]) -> None:
        words = label(self._command, answer.outcome)
        self.summary.add(labels, [words], None if answer.outcome == "yes" else f"{words}: {answer.reason}")
        if answer.fault:
            self.summary.add_place(*answer.fault)
