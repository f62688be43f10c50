"""What is asked of every row, and the line that answers it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from smtplan.batch import cells
from smtplan.batch.row import Row, column_name
from smtplan.pddl.diagnostics import Diagnostic, InputError
from smtplan.pddl.model import Domain
from smtplan.results import Result

Command: TypeAlias = Literal["validate", "equiv"]
Line: TypeAlias = dict[str, Any]

VERDICT = {"validate": "valid", "equiv": "equivalent"}
OPTIONS: dict[str, dict[str, Any]] = {
    "validate": {"spec": (), "strict": False, "cross_check": False},
    "equiv": {"placeholder": False, "only": None, "same_names": False, "cross_check": False},
}
RENAMING = "--column FIELD=COLUMN reads a field from a column of another name"
_TEXTS = {"validate": ("domain", "problem", "plan"), "equiv": ("domain", "a", "b")}
_EXTRAS = {"validate": ("spec", "spec_file"), "equiv": ("placeholder", "is_placeholder")}
_SECONDS_OF_GRACE = 5


class Entry(NamedTuple):
    """The part of a row that matters. `labels` are the columns that a summary groups by."""

    id: Any
    place: str
    inputs: dict[str, Any]
    flaw: str | None
    labels: dict[str, Any]


def fields_of(command: str) -> list[str]:
    """The columns that a command reads, by their default names."""
    return ["id", *_TEXTS[command], *(f"{text}_file" for text in _TEXTS[command]), *_EXTRAS[command]]


def hard_limit(timeout: float | None) -> float | None:
    """When a row is taken to hang. Until then it has the chance to answer unknown by itself."""
    return None if timeout is None else timeout + _SECONDS_OF_GRACE


def error_line(
    id: Any, kind: str, input: str | None, message: str, diagnostics: Iterable[Diagnostic] = ()
) -> Line:
    details = [diagnostic.to_dict() for diagnostic in diagnostics]
    return {"id": id, "error": {"kind": kind, "input": input, "message": message, "diagnostics": details}}


@dataclass(frozen=True)
class Question:
    command: Command
    decide: Callable[..., Result]  # held here, so that a worker has imported it before its clock starts
    options: Mapping[str, Any]  # all of the command's `OPTIONS`
    timeout: float | None
    domain: Domain | None
    renamed: Mapping[str, str]  # field to column
    root: Path

    @cached_property
    def columns(self) -> dict[str, str]:
        """Where each field is read from. Naming a column for `plan_file` leaves none for `plan`."""
        taken = set(map(_subject, self.renamed))
        kept = {field: field for field in fields_of(self.command) if _subject(field) not in taken}
        return kept | {field: column_name(column) for field, column in self.renamed.items()}

    @property
    def required(self) -> list[list[str]]:
        """Groups of columns, of each of which a table must have one."""
        texts = _TEXTS[self.command][self.domain is not None :]
        return [*map(self._columns_for, texts), *([self.columns[field]] for field in self.renamed)]

    def _columns_for(self, text: str) -> list[str]:
        return [self.columns[field] for field in (text, f"{text}_file") if field in self.columns]

    def entry(self, row: Row, by: Iterable[str] = ()) -> Entry:
        values = row.values
        found = ((f, cells.plain(values[column])) for f, column in self.columns.items() if column in values)
        inputs = {field: value for field, value in found if value is not None}
        labels = {column: values.get(column) for column in by}
        return Entry(_as_id(inputs.pop("id", None)), row.place, inputs, row.flaw, labels)

    def answer(self, entry: Entry) -> Line:
        if entry.flaw:
            return error_line(entry.id, "row", None, f"{entry.place}: {entry.flaw}")
        if text := self._missing(entry.inputs):
            advice = "--domain gives one to all rows" if text == "domain" else RENAMING
            message = f"{entry.place}: it has no `{self._columns_for(text)[0]}`; {advice}"
            return error_line(entry.id, "row", text, message)
        ask = self._validate if self.command == "validate" else self._compare
        try:
            return {"id": entry.id, **ask(entry.inputs)}
        except InputError as error:
            return error_line(entry.id, "input", error.input, str(error), error.diagnostics)

    def _missing(self, inputs: dict[str, Any]) -> str | None:
        texts = _TEXTS[self.command][self.domain is not None :]
        return next((t for t in texts if t not in inputs and cells.is_blank(inputs.get(f"{t}_file"))), None)

    def _validate(self, inputs: dict[str, Any]) -> Line:
        domain, problem = self._domain(inputs), self._reference(inputs, "problem")
        plan = self._file(inputs, "plan") or inputs["plan"]
        if not (isinstance(plan, list | tuple) and all(isinstance(step, str | list | dict) for step in plan)):
            plan = cells.as_reply(plan, "plan")
        own = cells.as_spec([self._file(inputs, "spec")], self.root) + cells.as_spec(
            inputs.get("spec"), self.root
        )
        options = {**self.options, "spec": [*self.options["spec"], *own]}
        return self.decide(domain, problem, plan, timeout=self.timeout, **options).to_dict()

    def _compare(self, inputs: dict[str, Any]) -> Line:
        domain, a = self._domain(inputs), self._reference(inputs, "a")
        b = self._file(inputs, "b") or cells.as_reply(inputs["b"], "b")
        options = dict(self.options)
        if not cells.is_blank(flag := inputs.get("placeholder", inputs.get("is_placeholder"))):
            options["placeholder"] = cells.as_flag(flag, "placeholder")
        return self.decide(domain, a, b, timeout=self.timeout, **options).to_dict()

    def _domain(self, inputs: dict[str, Any]) -> Any:
        # Data sets often use the column for a mere label, which must not win over the domain that was given.
        cell = inputs.get("domain")
        label = cell is None or (isinstance(cell, str) and "(" not in cell)
        given = self._given_domain if label else None
        return self._file(inputs, "domain") or given or cells.as_domain(cell, self.root)

    @cached_property
    def _given_domain(self) -> Domain | None:
        return self.domain and cells.as_domain(self.domain, self.root)

    def _reference(self, inputs: dict[str, Any], text: str) -> Any:
        return self._file(inputs, text) or cells.as_reference(inputs[text], text, self.root)

    def _file(self, inputs: dict[str, Any], text: str) -> Path | None:
        name = inputs.get(f"{text}_file")
        return None if cells.is_blank(name) else cells.as_file(name, text, self.root)


def _subject(field: str) -> str:
    return field.removesuffix("_file").removeprefix("is_")


def _as_id(value: object) -> Any:
    """The id as it will read back from JSON."""
    if value is None or type(value) in (str, int):
        return value
    return json.loads(json.dumps(value, default=str), parse_constant=lambda _: None)
