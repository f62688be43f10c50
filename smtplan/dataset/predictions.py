"""Replies that were made elsewhere, and are only to be scored."""

from __future__ import annotations

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from smtplan.batch.reading import read_rows
from smtplan.batch.row import kind_of
from smtplan.dataset.replies import saved_reply
from smtplan.dataset.rows import Row, cell
from smtplan.llm.replies import Reply
from smtplan.pddl.diagnostics import InputError, shortened

_REFERENCE = "problem_pddl"
_ID_COLUMNS = ("problem_id", "id")
_REPLY_COLUMNS = ("reply", "prediction", "output", "completion", "response", _REFERENCE)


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
            # Runs that overlap with no lock may both save one. The first counts, as it does on resuming.
            if id in replies and (requests[id] is None or requests[id] != values.get("request")):
                raise ValueError(f"row {id} has a prediction already")
        except ValueError as error:
            raise InputError.of("predictions", "bad-row", f"{place}: {error}", file=str(file)) from None
        replies.setdefault(id, saved_reply(values[column] or "", values))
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
