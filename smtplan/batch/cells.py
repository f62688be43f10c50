"""What a cell of a data set means as an input: text, a file, a bundled domain or a flag."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from math import isnan
from pathlib import Path
from typing import Any

from smtplan.batch.row import kind_of
from smtplan.pddl.diagnostics import InputError, shortened
from smtplan.pddl.model import Domain, Problem
from smtplan.pddl.plans import Plan
from smtplan.pddl.reader import bundled_domain
from smtplan.pddl.source import Source

_FILE_NAME = re.compile(r"[^\n()]{1,1000}\.[a-zA-Z]\w{1,4}|[\w.-]*(/[\w.-]+)+")
_WORD = re.compile(r"[\w-]{1,100}")
_FLAGS = {
    **dict.fromkeys(["true", "t", "yes", "y", "1", "1.0"], True),
    **dict.fromkeys(["false", "f", "no", "n", "0", "0.0"], False),
}
_bundled = lru_cache(maxsize=16)(bundled_domain)


def plain(value: Any) -> Any:
    """What went through pandas comes back with arrays for lists, and NaN for nothing."""
    value = value.tolist() if hasattr(value, "tolist") else value
    return None if isinstance(value, float) and isnan(value) else value


def is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def as_reply(value: Any, role: str) -> Any:
    """What a model wrote is never taken for a file name, or it could name the reference."""
    if isinstance(value, str | os.PathLike | Source | Domain | Problem | Plan):
        return value
    raise InputError.of(role, "wrong-type", f"expected text, found {kind_of(value)}")


def as_reference(value: Any, role: str, root: Path) -> Any:
    """PDDL always has a bracket, so a cell that has none and looks like a file name is one."""
    if isinstance(value, str) and "(" not in value and _FILE_NAME.fullmatch(value.strip()):
        return as_file(value, role, root)
    return as_reply(value, role)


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
    items = value if isinstance(value, list | tuple) else [value]
    return [as_reference(item, "spec", root) for item in items if not is_blank(item)]


def as_file(value: object, role: str, root: Path) -> Path:
    if not isinstance(value, str | os.PathLike):
        raise InputError.of(role, "wrong-type", f"expected a file name, found {kind_of(value)}")
    return root / os.fspath(value).strip()


def as_flag(value: object, role: str) -> bool:
    word = str(value).strip().lower()
    if word not in _FLAGS:
        raise InputError.of(role, "wrong-type", f"expected true or false, found `{shortened(str(value))}`")
    return _FLAGS[word]
