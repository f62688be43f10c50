"""Text from strings and files, however they were saved."""

from __future__ import annotations

import codecs
import os
import re
import unicodedata
from typing import NamedTuple, TypeAlias

from smtplan.pddl.diagnostics import InputError
from smtplan.pddl.limits import MAX_BYTES


class Source(NamedTuple):
    """Cleaned text, with the name that diagnostics give it."""

    text: str
    name: str


Text: TypeAlias = str | os.PathLike[str] | Source
"""A `str` is always the text itself, and a path is a file."""

_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_PLAIN_SPELLING = {
    **dict.fromkeys("\u2010\u2011\u2012\u2013\u2212", "-"),
    **dict.fromkeys("\u2018\u2019", "'"),
    **dict.fromkeys("\u201c\u201d", '"'),
    **dict.fromkeys("\u00a0\u2007\u2009\u202f\u3000", " "),
    **dict.fromkeys("\u2028\u2029", "\n"),
    **dict.fromkeys("\ufeff\u00ad\u200b\u200e\u200f\u2060", ""),
}
_SURROGATE = re.compile(r"[\ud800-\udfff]")
_STRAY_BYTES = {chr(0xDC00 + byte): bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
_MANY_MARKS = re.compile(r"([^\0-\x7f\w]{30})")  # to normalise a run of accents takes quadratic time
_FILE_NAME = re.compile(r"[^\n()]{1,300}\.(?:pddl|plan|txt|soln?|ltl)|(?:\.{0,2}/)?[\w.-]+(?:/[\w.-]+)+")


def load(text: Text, role: str) -> Source:
    """`role` names the input in errors: "domain", "plan" and so on."""
    if isinstance(text, Source):
        return text
    if isinstance(text, str):
        _check_size(len(text), role, "")
        return Source(clean(text), f"<{role}>")
    if not isinstance(text, os.PathLike):
        raise TypeError(f"the {role} must be text or a path, not {type(text).__name__}")
    name = os.fspath(text)
    try:
        with open(name, "rb") as file:
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        cause = "it is a folder" if os.path.isdir(name) else getattr(error, "strerror", None) or str(error)
        raise InputError.of(role, "unreadable-file", f"cannot read it: {cause.lower()}", file=name) from error
    return from_bytes(data, role, name)


def from_bytes(data: bytes, role: str, name: str) -> Source:
    _check_size(len(data), role, name)
    return Source(clean(decode(data)), name)


def decode(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS:
        if data.startswith(mark):
            return data.decode(encoding, "replace")
    if b"\0" in data[:2]:
        return data.decode("utf-16-be" if data[0] == 0 else "utf-16-le", "replace")
    try:
        return data.decode()
    except UnicodeDecodeError:
        # Only the stray bytes, since one Latin-1 comment must not garble the UTF-8 names around it.
        return _replaced(data.decode(errors="surrogateescape"), _STRAY_BYTES)


def clean(text: str) -> str:
    """One kind of line end, and plain spellings of what word processors and models make typographic."""
    if "\r" in text:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    if not text.isascii():
        pieces = _MANY_MARKS.split(_SURROGATE.sub("\ufffd", _replaced(text, _PLAIN_SPELLING)))
        text = "".join([unicodedata.normalize("NFC", piece) for piece in pieces])
    return text.rstrip("\x1a")


def path_hint(source: Source) -> str | None:
    """Advice for a string that was meant as the name of a file."""
    if source.name.startswith("<") and len(source.text) < 400 and _FILE_NAME.fullmatch(source.text):
        return f"a string is read as text; to read the file, pass Path({source.text!r})"
    return None


def _replaced(text: str, spellings: dict[str, str]) -> str:
    """Many times faster than `str.translate`, outside ASCII."""
    for old, new in spellings.items():
        text = text.replace(old, new)
    return text


def _check_size(size: int, role: str, name: str) -> None:
    if size > MAX_BYTES:
        raise InputError.of(role, "limit-size", f"it is over the limit of {MAX_BYTES >> 20} MB", file=name)
