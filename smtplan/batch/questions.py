"""What is asked of every row, and the line that answers it."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeAlias

from smtplan.batch import cells, fingerprints
from smtplan.batch.answers import Answer, Line
from smtplan.batch.row import Row, column_name, kind_of
from smtplan.pddl.diagnostics import InputError
from smtplan.pddl.model import Domain
from smtplan.pddl.writer import write_domain
from smtplan.results import Result, error_to_json

Command: TypeAlias = Literal["validate", "equiv"]

OPTIONS: dict[str, dict[str, Any]] = {
    "validate": {"spec": (), "strict": False, "cross_check": False},
    "equiv": {"placeholder": False, "only": None, "same_names": False, "cross_check": False},
}
RENAMING = "--column FIELD=COLUMN reads a field from a column of another name"
_TEXTS = {"validate": ("domain", "problem", "plan"), "equiv": ("domain", "a", "b")}
_EXTRAS = {"validate": ("spec", "spec_file"), "equiv": cells.PLACEHOLDER}
_SECONDS_OF_GRACE = 5


class Entry(NamedTuple):
    """The part of a row that matters. `labels` are the columns that a summary groups by."""

    id: Any
    place: str
    inputs: dict[str, Any]
    error: Line | None  # why the row cannot be asked about
    labels: dict[str, str | None]


class _Call(NamedTuple):
    """The arguments that a row gives to `validate` or `equivalent`."""

    texts: tuple[Any, Any, Any]
    options: dict[str, Any]

    @property
    def files(self) -> str:
        return fingerprints.of_files([*self.texts, *self.options.get("spec", ())])


def fields_of(command: str) -> list[str]:
    """The columns that a command reads, by their default names."""
    return ["id", *_TEXTS[command], *(f"{text}_file" for text in _TEXTS[command]), *_EXTRAS[command]]


def hard_limit(timeout: float | None) -> float | None:
    """When a row is taken to hang. Until then it has the chance to answer unknown by itself."""
    return None if timeout is None else timeout + _SECONDS_OF_GRACE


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

    @property
    def settings(self) -> dict[str, Any]:
        """What a resumed run must share with the first. The timeout may differ: it changes no yes or no."""
        domain = self.domain and fingerprints.fingerprint(write_domain(self.domain))
        settings = {"command": self.command, "domain": domain, **self.options}
        if "spec" in settings:
            settings["spec"] = [fingerprints.fingerprint(source.text) for source in settings["spec"]]
        return settings

    def _columns_for(self, text: str) -> list[str]:
        return [self.columns[field] for field in (text, f"{text}_file") if field in self.columns]

    def entry(self, row: Row, by: Iterable[str] = ()) -> Entry:
        """Whatever the row holds, its entry can be sent to a worker."""
        values, id = row.values, None
        labels = {column: _as_label(values.get(column)) for column in by}
        try:
            id = _as_json(values.get(self.columns["id"]), "id")
            inputs = {
                field: cell
                for field, column in self.columns.items()
                if field != "id"
                and column in values
                and (cell := cells.plain(values[column], field)) is not None
            }
        except InputError as error:
            return Entry(id, row.place, {}, _refusal(error), labels)
        flaw = error_to_json("row", None, f"{row.place}: {row.flaw}") if row.flaw else None
        return Entry(id, row.place, inputs, flaw, labels)

    def answer(self, entry: Entry) -> Answer:
        line, files = entry.error or self._lack(entry), ""
        if line is None:
            try:
                call = self._call(entry.inputs)
                files = call.files  # first, so that a file that changes meanwhile counts as changed
                line = self.decide(*call.texts, timeout=self.timeout, **call.options).to_dict()
            except InputError as error:
                line = _refusal(error)
        return Answer.of(self.command, {"id": entry.id, **line})._replace(files=files)

    def files_of(self, entry: Entry) -> str:
        """The `files` that an answer to the row would have now."""
        try:
            return "" if entry.error or self._lack(entry) else self._call(entry.inputs).files
        except InputError:
            return ""

    def _lack(self, entry: Entry) -> Line | None:
        """The error for a row that lacks one of its texts."""
        for text in _TEXTS[self.command][self.domain is not None :]:
            if text not in entry.inputs and cells.is_blank(entry.inputs.get(f"{text}_file")):
                advice = "--domain gives one to all rows" if text == "domain" else RENAMING
                message = f"{entry.place}: it has no `{self._columns_for(text)[0]}`; {advice}"
                return error_to_json("row", text, message)
        return None

    def _call(self, inputs: dict[str, Any]) -> _Call:
        return self._validation(inputs) if self.command == "validate" else self._comparison(inputs)

    def _validation(self, inputs: dict[str, Any]) -> _Call:
        domain, problem = self._domain(inputs), self._reference(inputs, "problem")
        plan = self._file(inputs, "plan") or inputs["plan"]
        if not (isinstance(plan, list) and all(isinstance(step, str | list | dict) for step in plan)):
            plan = cells.as_reply(plan, "plan", self.root)
        file = self._file(inputs, "spec")
        own = ([file] if file else []) + cells.as_spec(inputs.get("spec"), self.root)
        options = {**self.options, "spec": [*self.options["spec"], *own]}
        return _Call((domain, problem, plan), options)

    def _comparison(self, inputs: dict[str, Any]) -> _Call:
        domain, a = self._domain(inputs), self._reference(inputs, "a")
        b = self._file(inputs, "b") or cells.as_reply(inputs["b"], "b", self.root)
        options = {**self.options, "placeholder": cells.placeholder_in(inputs, self.options["placeholder"])}
        return _Call((domain, a, b), options)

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


def _refusal(error: InputError) -> Line:
    return error_to_json("input", error.input, str(error), error.diagnostics)


def _as_json(value: object, role: str) -> Any:
    """The value as it will read back from JSON."""
    if value is None or type(value) in (str, int):
        return value
    try:
        text = json.dumps(value, default=lambda odd: odd.tolist() if hasattr(odd, "tolist") else str(odd))
        return cells.plain(json.loads(text, parse_constant=lambda _: None), role)
    except (TypeError, ValueError, RecursionError):
        raise InputError.of(role, "wrong-type", "it nests too deeply, or JSON cannot hold it") from None


def _as_label(value: object) -> str | None:
    try:
        value = _as_json(value, "label")
    except InputError:
        return kind_of(value)
    return None if value is None else str(value)
