"""Files that a run writes. An error names its file, which that of a full disk does not do by itself."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, TypeAlias

from smtplan.pddl.diagnostics import InputError

File: TypeAlias = str | os.PathLike[str]


@contextmanager
def blaming(file: File) -> Iterator[None]:
    """An `OSError` that names no file is taken to be about this one."""
    try:
        yield
    except OSError as error:
        if error.errno and error.filename is None and file:
            error.filename = os.fspath(file)
        raise


def save(file: File, text: str) -> None:
    with blaming(file):
        Path(file).write_text(text, encoding="utf-8")


@contextmanager
def appending(file: File, mode: str = "ab") -> Iterator[IO[bytes]]:
    """A stream for `append`."""
    stream = open(file, mode)  # noqa: SIM115
    try:
        yield stream
    finally:
        with suppress(OSError):  # all is flushed, so this only repeats a failure that was raised
            stream.close()


def append(stream: IO[bytes], text: str, file: File) -> None:
    with blaming(file):
        stream.write(text.encode())
        stream.flush()


def keep_apart(**files: object) -> None:
    """Refuses one file in two roles, since writing it in one would destroy it in the other."""
    roles: dict[object, str] = {}
    for role, file in files.items():
        if isinstance(file, str | os.PathLike):
            inode_and_device = os.stat(file)[1:3] if os.path.isfile(file) else None
            identity = inode_and_device or os.path.abspath(file)
            if (other := roles.setdefault(identity, role)) != role:
                raise InputError.of(role, "same-file", f"it is the {other} too", file=os.fspath(file))


def is_plain(file: File) -> bool:
    """Whether it is or will be a file that can be read back, unlike a pipe or a device."""
    return os.path.isfile(file) or not os.path.exists(file)


def lock(stream: IO[bytes], role: str, file: File) -> None:
    """Keeps a second run off the file. The lock ends with the stream or the process, however that ends."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError.of(role, "in-use", "another run is writing to it", file=str(file)) from None
        except OSError:
            pass  # some network file systems have no locks
