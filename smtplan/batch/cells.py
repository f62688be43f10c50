"""What a cell of a data set means as an input: text, a file, a bundled domain or a flag."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping
from functools import lru_cache
from math import isnan
from numbers import Number
from pathlib import Path
from typing import Any

from smtplan.batch.row import kind_of
from smtplan.pddl.diagnostics import InputError, shortened
from smtplan.pddl.model import Domain, Problem
from smtplan.pddl.plans import Plan
from smtplan.pddl.reader import bundled_domain
from smtplan.pddl.source import Source

PLACEHOLDER = ("placeholder", "is_placeholder")

_FILE_NAME = re.compile(r"[^\n()]{1,1000}\.[a-zA-Z]\w{1,4}|[\w.-]*(/[\w.-]+)+")
_WORD = re.compile(r"[\w-]{1,100}")
_FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False),
}
_READ = Source | Domain | Problem | Plan
_DEEPEST = 20
_bundled = lru_cache(maxsize=16)(bundled_domain)


def plain(value: Any, role: str, room: int = _DEEPEST) -> Any:
    """The cell in types that are sure to reach a worker, which knows no class of the caller's script.

    What went through pandas comes back with arrays for lists, and NaN for nothing.
    """
    if isinstance(value, str):
        return str.__str__(value)
    value = value.tolist() if hasattr(value, "tolist") else value
    if value is None or (isinstance(value, float) and isnan(value)):
        return None
    if isinstance(value, str | Number | os.PathLike | _READ):
        return value
    if not room:
        raise InputError.of(role, "wrong-type", f"it nests more than {_DEEPEST} deep")
    if isinstance(value, list | tuple):
        return [plain(item, role, room - 1) for item in value]
    if isinstance(value, Mapping):
        return {str(key): plain(item, role, room - 1) for key, item in value.items()}
    raise _not_text(value, role)


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def as_reply(value: Any, role: str, root: Path) -> Any:
    """What a model wrote is never taken for a file name, or it could name the reference."""
    if isinstance(value, str | _READ):
        return value
    if isinstance(value, os.PathLike):
        return root / value  # a worker may have been started in another folder
    raise _not_text(value, role)


def as_reference(value: Any, role: str, root: Path) -> Any:
    """PDDL always has a bracket, so a cell that has none and looks like a file name is one."""
    if isinstance(value, str) and "(" not in value and _FILE_NAME.fullmatch(value.strip()):
        return as_file(value, role, root)
    return as_reply(value, role, root)


def as_domain(value: Any, root: Path) -> Any:
    if isinstance(value, Domain):
        return _first_copy(value, value.warnings)
    if isinstance(value, str) and _WORD.fullmatch(value.strip()):
        return _bundled(value.strip().lower())
    return as_reference(value, "domain", root)


@lru_cache(maxsize=16)
def _first_copy(domain: Domain, warnings: object) -> Domain:
    """A domain reaches a worker again and again, and what is cached for it is found fastest by identity."""
    return domain


def as_spec(value: Any, root: Path) -> list[Any]:
    items = value if isinstance(value, list) else [value]
    return [as_reference(item, "spec", root) for item in items if not is_blank(item)]


def as_file(value: object, role: str, root: Path) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError.of(role, "wrong-type", f"expected a file name, found {kind_of(value)}")
    return root / os.fspath(value).strip()


def placeholder_in(row: Mapping[str, Any], default: bool = False) -> bool:
    """The mode that a row asks for, under either name of its column."""
    flags = {_as_flag(row[name], name) for name in PLACEHOLDER if not is_blank(row.get(name))}
    if len(flags) > 1:
        raise InputError.of(
            "placeholder", "options", "`placeholder` and `is_placeholder` contradict each other"
        )
    return flags.pop() if flags else default


def _as_flag(value: object, role: str) -> bool:
    word = str(value).strip().lower()
    if word not in _FLAGS:
        raise InputError.of(role, "wrong-type", f"expected true or false, found `{shortened(str(value))}`")
    return _FLAGS[word]


def _not_text(value: object, role: str) -> InputError:
    return InputError.of(role, "wrong-type", f"expected text, found {kind_of(value)}")
