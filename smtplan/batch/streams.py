"""Lines of text from a file or a pipe, however it was compressed and encoded."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from importlib import import_module
from typing import IO, Any

from smtplan.pddl.limits import MAX_BYTES
from smtplan.pddl.source import decode

MAX_ROW = 4 * MAX_BYTES  # characters

_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_WIDE_ENCODINGS = {
    re.compile(rb"\xff\xfe\0\0|\0\0\xfe\xff"): "utf-32",
    re.compile(rb"\xff\xfe|\xfe\xff"): "utf-16",
    re.compile(rb"[^\0]\0[^\0]\0"): "utf-16-le",
    re.compile(rb"\0[^\0]\0[^\0]"): "utf-16-be",
}
_UNDECODED = re.compile("[\udc80-\udcff]")


def unpacked(file: IO[bytes]) -> io.BufferedReader[Any]:
    """The content, decompressed if need be, in a form that can be peeked at."""
    file = getattr(file, "buffer", file)  # it may have been opened as text
    stream = file if isinstance(file, io.BufferedReader) else io.BufferedReader(file)  # type: ignore[type-var]
    for mark, module in _COMPRESSIONS.items():
        if stream.peek(len(mark)).startswith(mark):
            unpacking: io.BufferedReader[Any] = import_module(module).open(stream)
            return unpacking
    return stream


def text_lines(stream: io.BufferedReader[Any]) -> Iterator[str]:
    """Each line with its line end. One that is longer than `MAX_ROW` is cut to that length."""
    start = stream.peek(4)
    wide = next((name for mark, name in _WIDE_ENCODINGS.items() if mark.match(start)), None)
    text = io.TextIOWrapper(stream, wide or "utf-8", "replace" if wide else "surrogateescape", newline="")
    try:
        while line := text.readline(MAX_ROW):
            rest = line
            while len(rest) == MAX_ROW and not rest.endswith("\n"):
                rest = text.readline(MAX_ROW)
            if not line.isascii():
                line = line.lstrip("\ufeff")  # on any line, since files get joined
                if _UNDECODED.search(line):
                    line = decode(line.encode(errors="surrogateescape"))
            yield line
    finally:
        if not stream.closed:
            text.detach()  # the stream is the caller's to close
