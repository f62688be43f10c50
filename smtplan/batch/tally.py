"""Counts of what became of every row."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field

from smtplan.batch.questions import VERDICT, Line
from smtplan.pddl.diagnostics import Diagnostic, counted, shortened

_LABELS = {
    "validate": {"yes": "valid", "no": "invalid", "candidate": "plans that cannot be used"},
    "equiv": {"yes": "equivalent", "no": "not equivalent", "candidate": "candidates (b) that do not fit"},
}
_COMMON_LABELS = {"unknown": "unknown", "input": "unusable rows", "ours": "failures of smtplan"}
_OUTCOMES = ("yes", "no", "candidate", "unknown", "input", "ours")
_REASONS_SHOWN = 6


def outcome_of(command: str, line: Line) -> tuple[str, str]:
    """What became of a row, and why."""
    if "error" not in line:
        return {True: "yes", False: "no", None: "unknown"}[line[VERDICT[command]]], line["reason"]
    kind, input = line["error"]["kind"], line["error"]["input"]
    if kind == "row":
        return "input", f"no {input}" if input else "unreadable"
    if kind == "input":
        return "candidate" if input in ("plan", "b") else "input", f"bad {input}"
    return "ours", kind


def label(command: str, outcome: str) -> str:
    return _COMMON_LABELS.get(outcome) or _LABELS[command][outcome]


@dataclass
class Tally:
    """`outcomes` sorts every row into one of yes, no, candidate, unknown, input and ours."""

    command: str
    outcomes: Counter[str] = field(default_factory=Counter)
    resumed: int = 0
    disagreements: int = 0
    _reasons: Counter[tuple[str, str]] = field(default_factory=Counter, repr=False)
    _examples: dict[str, str] = field(default_factory=dict, repr=False)
    _file_names: int = field(default=0, repr=False)

    @property
    def rows(self) -> int:
        return self.outcomes.total()

    def _add(self, line: Line) -> None:
        outcome, reason = outcome_of(self.command, line)
        self.outcomes[outcome] += 1
        self._reasons[outcome, reason] += 1
        if "error" not in line:
            self.disagreements += any(opinion["agrees"] is False for opinion in line["cross_check"])
            self._file_names += any(warning["code"] == "looks-like-path" for warning in line["warnings"])
        elif outcome not in self._examples:
            self._examples[outcome] = shortened(_complaint(line["error"]), 200)

    def __str__(self) -> str:
        return "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        yield counted(self.rows, "row") + (f", {self.resumed:,} of them from before" if self.resumed else "")
        for outcome in _OUTCOMES:
            count = self.outcomes[outcome]
            if count or outcome in ("yes", "no"):
                share = f"{count:>{len(f'{self.rows:,}') + 2},} {count / max(self.rows, 1):>7.1%}"
                yield f"{share}  {label(self.command, outcome)}{self._breakdown(outcome)}"
            if outcome in self._examples:
                yield f"{' ' * len(share)}  the first: {self._examples[outcome]}"
        if self._file_names:
            yield f"File names stand for {counted(self._file_names, 'plan')}; try --column plan_file=plan."
        if self.disagreements:
            yield f"A cross-check disagrees on {counted(self.disagreements, 'row')}. Please report them."

    def _breakdown(self, outcome: str) -> str:
        reasons = [f"{reason} {n:,}" for (of, reason), n in self._reasons.most_common() if of == outcome]
        if not reasons or outcome in ("yes", "candidate"):
            return ""
        return f" ({', '.join(reasons[:_REASONS_SHOWN])}{', ...' * (len(reasons) > _REASONS_SHOWN)})"


def _complaint(error: Line) -> str:
    errors = (str(Diagnostic(**found)) for found in error["diagnostics"] if found["level"] == "error")
    return next(errors, error["message"])
