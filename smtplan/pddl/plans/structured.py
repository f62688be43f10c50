"""Plans given as JSON."""

from __future__ import annotations

import json
from typing import Any

from smtplan.pddl.plans.competition import verbatim
from smtplan.pddl.plans.sizes import check_pieces

_PLAN_KEYS = ("final_answer", "answer", "solution", "actions", "steps")
_ACTION_KEYS = ("action", "action_name", "operator", "name", "op", "step")
_REMARK_KEYS = frozenset(
    """step step_number id index number time cost duration comment description explanation note reason
    reasoning thought state result effect effects precondition preconditions""".split()  # noqa: SIM905
)


def plan_in(value: Any) -> list[str] | str | None:
    """The plan in a JSON value: one text for each step, or text still to be read, or None."""
    while isinstance(value, dict):
        keys = [key for key in reversed(value) if _holds_plan(key, value[key])] + list(_PLAN_KEYS)
        keys += [key for key in value if len(value) == 1 and isinstance(value[key], dict)]  # a mere wrapper
        key = next((key for key in keys if key in value), None)
        if key is None:
            return None
        value = value[key]
    if isinstance(value, list):
        check_pieces(len(value))
        return [step_text(item) for item in value]
    return value if isinstance(value, str) else None


def _holds_plan(key: str, value: Any) -> bool:
    return key.endswith("plan") or (key.endswith("answer") and isinstance(value, list))


def step_text(item: Any) -> str:
    """`["stack", "a", "b"]` or `{"action": "stack", "args": ["a", "b"]}` as the text of a step."""
    if isinstance(item, str):
        return item
    parts = _flat(item) if isinstance(item, list | tuple) else _fields(item) if isinstance(item, dict) else []
    if not parts or not all(isinstance(part, str) for part in parts):
        return verbatim(json.dumps(item, default=repr))
    if len(parts) == 1:
        return str(parts[0])
    return (
        " ".join(parts) if any(mark in part for part in parts for mark in "();") else f"({' '.join(parts)})"
    )


def _fields(item: dict[str, Any]) -> list[Any]:
    """The action, then every value that is not a remark, in the order written."""
    key = next((key for key in _ACTION_KEYS if isinstance(item.get(key), str)), None)
    if key is None:
        return []
    return _flat([item[key], *(v for k, v in item.items() if k != key and k not in _REMARK_KEYS)])


def _flat(values: list[Any] | tuple[Any, ...]) -> list[Any]:
    parts: list[Any] = []
    for value in values:
        parts += value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    return [part for part in parts if part is not None]
