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
from smtplan.llm.replies import FAULTS, Ending, Message, Reply, as_reply
from smtplan.pddl.diagnostics import InputError, shortened

VERSION = 1

_OPENING = '{"version": '
_ID_COLUMNS = ("problem_id", "id")
_REPLY_COLUMNS = ("reply", "prediction", "output", "completion", "response", "problem_pddl")


class ReplyLog:
    """One line for each reply. It notes a digest of the request, so that runs cannot get mixed."""

    def __init__(self, path: Path | None, model: str) -> None:
        self._path, self._model = path, model
        self.replies: dict[str, Reply] = {}
        self._requests: dict[str, str] = {}
        if path is not None:
            self._resume(path)

    def has(self, id: int, messages: list[Message]) -> bool:
        if str(id) in self._requests and self._requests[str(id)] != self._digest(messages):
            raise self._error(
                "other-run", f"its reply to row {id} came from another model, prompt or dataset"
            )
        return str(id) in self.replies

    def add(self, id: int, messages: list[Message], reply: Reply) -> None:
        line = {"version": VERSION, "id": id, "model": self._model, "request": self._digest(messages)}
        self._append(json.dumps({**line, "reply": reply.text, "ending": reply.ending}) + "\n")
        self.replies[str(id)] = reply

    def _digest(self, messages: list[Message]) -> str:
        return sha256(json.dumps([self._model, messages]).encode()).hexdigest()[:16]

    def _resume(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self._append("")  # a file that cannot be written must show before a model is paid
        with path.open("rb+") as file:
            for number, line in enumerate(file, 1):
                if not _OPENING.encode().startswith(line[: len(_OPENING)]):
                    raise self._error("not-replies", f"line {number} is not a saved reply")
                if line.endswith(b"\n"):
                    self._load(number, line)
                else:  # a run was killed while it wrote this line
                    file.truncate(file.seek(-len(line), os.SEEK_END))
                    break

    def _load(self, number: int, line: bytes) -> None:
        try:
            saved = json.loads(line)
        except ValueError:
            saved = None
        match saved:
            case {"version": version} if version != VERSION:
                raise self._error("version", f"line {number} has version {shortened(str(version))}")
            case {"id": id, "model": model, "request": str(request), "reply": str()}:
                if model != self._model:
                    raise self._error("other-run", f"it holds the replies of `{shortened(str(model))}`")
                self._requests[str(id)], self.replies[str(id)] = request, _reply(saved["reply"], saved)
            case _:
                raise self._error("not-replies", f"line {number} is not a saved reply")

    def _append(self, text: str) -> None:
        if self._path is not None:
            with self._path.open("ab") as file:
                file.write(text.encode())

    def _error(self, code: str, message: str) -> InputError:
        return InputError.of("replies", code, message, "name a new file with --replies", str(self._path))


def read_predictions(file: Path) -> dict[str, Reply]:
    """Replies by the id of their row. A file of rows serves too, with each reference as the reply."""
    replies: dict[str, Reply] = {}
    for place, values, flaw in read_rows(file, [_ID_COLUMNS, _REPLY_COLUMNS]):
        id = next((str(values[name]) for name in _ID_COLUMNS if values.get(name) is not None), None)
        column = next((name for name in _REPLY_COLUMNS if name in values), None)
        if id is None or column is None:
            flaw = flaw or f"it needs an `id`, and one of {', '.join(_REPLY_COLUMNS)}"
        elif id in replies:
            flaw = f"row {shortened(id)} has a prediction already"
        elif not isinstance(values[column], str | None):
            flaw = f"`{column}` must be text, not {kind_of(values[column])}"
        else:
            replies[id] = _reply(values[column] or "", values)
        if flaw:
            raise InputError.of("predictions", "bad-row", f"{place}: {flaw}", file=str(file))
    return replies


def _reply(text: str, values: Mapping[str, Any]) -> Reply:
    ending = str(values.get("ending"))
    return Reply(text, cast(Ending, ending)) if ending in FAULTS else as_reply(text)
