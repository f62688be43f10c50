"""Replies on disk: those that are saved as they arrive, and predictions that were made elsewhere."""

from __future__ import annotations

import json
import os
from collections.abc import Mapping
from hashlib import sha256
from pathlib import Path
from typing import Any, cast

from smtplan.batch.reading import read_rows
from smtplan.batch.row import kind_of
from smtplan.dataset.rows import Row, cell
from smtplan.llm.client import parsed
from smtplan.llm.replies import FAULTS, Ending, Message, Reply, as_reply
from smtplan.pddl.diagnostics import InputError, shortened

VERSION = 1

_OPENING = b'{"version": %d, "id": ' % VERSION
_REFERENCE = "problem_pddl"
_ID_COLUMNS = ("problem_id", "id")
_REPLY_COLUMNS = ("reply", "prediction", "output", "completion", "response", _REFERENCE)


class ReplyLog:
    """One line for each reply. It notes what was asked of whom, and how, so that runs cannot get mixed."""

    def __init__(self, path: Path | None, model: str, sampling: Mapping[str, float]) -> None:
        self._path, self._model, self._sampling = path, model, sampling
        self.replies: dict[int, Reply] = {}
        self._requests: dict[int, str] = {}
        if path is not None:
            self._resume(path)

    def has(self, id: int, messages: list[Message]) -> bool:
        if id in self._requests and self._requests[id] != self._digest(messages):
            raise self._error(
                "other-run", f"its reply to row {id} came from another model, prompt or dataset"
            )
        return id in self.replies

    def add(self, id: int, messages: list[Message], reply: Reply) -> None:
        asked = {"model": self._model, "sampling": self._sampling, "request": self._digest(messages)}
        line = {"version": VERSION, "id": id, **asked, "reply": reply.text, "ending": reply.ending}
        self._append(json.dumps(line) + "\n")
        self.replies[id] = reply

    def _digest(self, messages: list[Message]) -> str:
        return sha256(json.dumps([self._model, messages]).encode()).hexdigest()[:16]

    def _resume(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._append("")  # a file that cannot be written must show before a model is paid
        with path.open("rb+") as file:
            line = b"\n"
            for number, line in enumerate(file, 1):
                if _is_torn(line):
                    file.truncate(file.seek(-len(line), os.SEEK_END))
                    return
                if line.strip():
                    self._load(number, line)
        if not line.endswith(b"\n"):
            self._append("\n")

    def _load(self, number: int, line: bytes) -> None:
        match saved := parsed(line):
            case {"version": version, "id": _} if version != VERSION:
                raise self._error("version", f"line {number} has version {shortened(str(version))}")
            case {"id": int(id), "model": model, "request": str(request), "reply": str(text)}:
                if model != self._model:
                    raise self._error("other-run", f"it holds the replies of `{shortened(str(model))}`")
                if (sampling := saved.get("sampling", {})) != self._sampling:
                    before, now = _in_words(sampling), _in_words(self._sampling)
                    raise self._error("other-run", f"its replies were asked for with {before}, not {now}")
                self._requests.setdefault(id, request)
                self.replies.setdefault(id, _reply(text, saved))
            case _:
                raise self._error("not-replies", f"line {number} is not a saved reply")

    def _append(self, text: str) -> None:
        if self._path is not None:
            with self._path.open("ab") as file:
                file.write(text.encode())

    def _error(self, code: str, message: str) -> InputError:
        return InputError.of("replies", code, message, "name a new file with --replies", str(self._path))


def _is_torn(line: bytes) -> bool:
    """Whether a run was killed while it wrote this line."""
    return not line.endswith(b"\n") and _OPENING.startswith(line[: len(_OPENING)]) and parsed(line) is None


def _in_words(sampling: object) -> str:
    return f"`{shortened(json.dumps(sampling), 100)}`" if sampling else "the server's own settings"


def read_predictions(file: Path) -> dict[int, Reply]:
    """Replies by the id of their row. A file of rows serves too, with each reference as the reply."""
    replies: dict[int, Reply] = {}
    requests: dict[int, object] = {}
    are_references: set[bool] = set()
    for place, values, flaw in read_rows(file, [_ID_COLUMNS, _REPLY_COLUMNS]):
        try:
            if flaw:
                raise ValueError(flaw)
            id, column = _prediction(values)
            are_references.add(column == _REFERENCE)
            if len(are_references) > 1:
                raise ValueError(f"some rows have a reply, and others only `{_REFERENCE}`; give those a null")
            # Two runs that overlap may both save a reply. The first counts, as it does on resuming.
            if id in replies and (requests[id] is None or requests[id] != values.get("request")):
                raise ValueError(f"row {id} has a prediction already")
        except ValueError as error:
            raise InputError.of("predictions", "bad-row", f"{place}: {error}", file=str(file)) from None
        replies.setdefault(id, _reply(values[column] or "", values))
        requests.setdefault(id, values.get("request"))
    return replies


def _prediction(values: Mapping[str, Any]) -> tuple[int, str]:
    """The id of a row, and the column that holds its reply."""
    id = next((values[name] for name in _ID_COLUMNS if values.get(name) is not None), None)
    column = next((name for name in _REPLY_COLUMNS if name in values), None)
    if id is None or column is None:
        raise ValueError(f"it needs an `id`, and one of {', '.join(_REPLY_COLUMNS)}")
    if not isinstance(values[column], str | None):
        raise ValueError(f"`{column}` must be text, not {kind_of(values[column])}")
    # With its reply under a name that is not known, a copy of a row would score as correct.
    if column == _REFERENCE and (others := [name for name in values if name and name not in Row._fields]):
        raise ValueError(
            f"it is unclear whether `{shortened(others[0])}` or `{_REFERENCE}` holds the reply; "
            "name that column `reply`"
        )
    return cell("id", id), column


def _reply(text: str, values: Mapping[str, Any]) -> Reply:
    ending = str(values.get("ending"))
    return Reply(text, cast(Ending, ending)) if ending in FAULTS else as_reply(text)
