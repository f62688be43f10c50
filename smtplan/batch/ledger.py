"""The file of results, and the record beside it that makes resuming safe.

OUTPUT.resume opens with the settings of the run, and has a fingerprint of each row's input. A fingerprint
is written before its result, so whenever the run is killed, each whole line of results has one.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from hashlib import blake2b
from itertools import chain
from pathlib import Path
from typing import IO, Any, NoReturn

from smtplan.batch.answers import Answer
from smtplan.batch.questions import Entry
from smtplan.pddl.diagnostics import InputError, shortened

_FORMAT = {"format": "smtplan-batch", "version": 1}
_OTHER_FORMATS = (".gz", ".bz2", ".xz", ".zst", ".csv", ".tsv", ".parquet")
_LINE_START = b'{"id": '
_START_AGAIN = "use another output, or --overwrite to start again"


def fingerprint(*parts: object) -> str:
    text = "\0".join([part if isinstance(part, str) else ascii(part) for part in parts])
    return blake2b(text.encode(errors="surrogatepass"), digest_size=6).hexdigest()


class Sink:
    """Somewhere that lines go and cannot be read back from, such as a pipe."""

    def __init__(self, stream: IO[bytes], name: str | None = None) -> None:
        self._stream, self._name = stream, name

    def earlier(self, entries: Iterator[Entry]) -> Iterator[tuple[Entry, Answer]]:
        return iter(())

    def add(self, entry: Entry, answer: Answer) -> None:
        self._write(self._stream, answer.text)

    def _write(self, stream: IO[bytes], text: str) -> None:
        try:
            stream.write(f"{text}\n".encode())
            stream.flush()
        except OSError as error:
            error.filename = self._name
            raise


class Ledger(Sink):
    """A file of results with its record. Go through `earlier` to its end before the first `add`."""

    def __init__(self, results: IO[bytes], name: str, settings: Mapping[str, Any], stack: ExitStack) -> None:
        super().__init__(results, name)
        self._settings, self._stack = {**_FORMAT, **settings}, stack
        self._record_path = Path(f"{os.path.realpath(name)}.resume")
        self._record: IO[bytes] | None = None

    def earlier(self, entries: Iterator[Entry]) -> Iterator[tuple[Entry, Answer]]:
        """The lines that are there, each with its row. Nothing changes unless all belong to these rows."""
        self._stream.seek(0)
        results_end = record_end = 0
        with self._recorded() as recorded:
            for number, text in enumerate(self._stream, 1):
                if _is_torn(text):
                    with suppress(json.JSONDecodeError):
                        json.loads(text)
                        self._read(text, number)  # a whole object is cut off only if it is one of ours
                    break
                (id, answer), entry = self._read(text, number), next(entries, None)
                if number == 1:
                    self._check_settings(recorded.readline())
                if entry is None:
                    self._refuse(f"it has more lines than the input has rows ({number - 1:,})")
                mark = recorded.readline()
                self._check_row(number, id, entry, mark)
                results_end, record_end = results_end + len(text), recorded.tell() if mark else 0
                yield entry, answer
        self._stream.truncate(results_end)
        # Results that came without their whole record are matched by id alone, and go on without one.
        if record_end or not results_end:
            self._record = self._stack.enter_context(_appending(self._record_path))
            self._record.truncate(record_end)
            if not record_end:
                self._write(self._record, json.dumps(self._settings))

    def add(self, entry: Entry, answer: Answer) -> None:
        if self._record:
            self._write(self._record, _mark(entry))
        super().add(entry, answer)

    def _recorded(self) -> IO[bytes]:
        return open(self._record_path if self._record_path.is_file() else os.devnull, "rb")

    def _read(self, text: bytes, number: int) -> tuple[Any, Answer]:
        command = self._settings["command"]
        try:
            line = json.loads(text)
            return line["id"], Answer.of(command, line)
        except (ValueError, TypeError, LookupError, RecursionError):
            self._refuse(f"its line {number:,} is no result of `batch {command}`")

    def _check_settings(self, header: bytes) -> None:
        try:
            stored = {**json.loads(header)} if header else self._settings
        except (ValueError, TypeError):
            self._refuse(f"{self._record_path.name} is damaged")
        for key, value in self._settings.items():
            if stored.get(key) != value:
                self._refuse(f"it was written with another setting of `{key.replace('_', '-')}`")

    def _check_row(self, number: int, id: Any, entry: Entry, mark: bytes) -> None:
        if id != entry.id:
            theirs, ours = (shortened(json.dumps(each)) for each in (id, entry.id))
            self._refuse(f"its line {number:,} has id {theirs}, and {entry.place} of the input has id {ours}")
        if mark and mark != f"{_mark(entry)}\n".encode():
            self._refuse(f"{entry.place} of the input is not the row that its line {number:,} answers")

    def _refuse(self, cause: str) -> NoReturn:
        raise InputError.of(
            "output", "cannot-resume", f"cannot resume: {cause}", _START_AGAIN, self._name or ""
        )


@contextmanager
def open_output(
    output: str | os.PathLike[str] | IO[bytes], settings: Mapping[str, Any], resume: bool, overwrite: bool
) -> Iterator[Sink]:
    if resume and overwrite:
        raise InputError.of("output", "options", "--resume and --overwrite contradict each other")
    name = os.fspath(output) if isinstance(output, str | os.PathLike) else ""
    is_file = bool(name) and (os.path.isfile(name) or not os.path.exists(name))
    if resume and not is_file:
        raise InputError.of("output", "cannot-resume", "only a file can be resumed", file=name)
    if name.lower().endswith(_OTHER_FORMATS):
        raise InputError.of("output", "format", "results are plain JSON Lines", "name it *.jsonl", name)
    if not isinstance(output, str | os.PathLike):
        yield Sink(output)
        return
    with ExitStack() as stack:
        results = stack.enter_context(_appending(Path(name), "a+b" if is_file else "ab"))
        if not is_file:
            yield Sink(results, name)
            return
        _lock(results, name)
        if overwrite:
            results.truncate(0)
        elif os.path.getsize(name) and not resume:
            fix = "pass --resume to carry on, or --overwrite to start again"
            raise InputError.of("output", "exists", "it exists and is not empty", fix, name)
        yield Ledger(results, name, settings, stack)


def _mark(entry: Entry) -> str:
    # A problem or plan that was read earlier stands for its text, which is the same in every process.
    inputs = sorted((field, getattr(value, "source", None) or value) for field, value in entry.inputs.items())
    return fingerprint(entry.id, *chain.from_iterable(inputs))


def _is_torn(text: bytes) -> bool:
    """A kill leaves the start of a line, and a power cut may leave zeros."""
    return not text.endswith(b"\n") and _LINE_START.startswith(text.rstrip(b"\0")[: len(_LINE_START)])


@contextmanager
def _appending(path: Path, mode: str = "ab") -> Iterator[IO[bytes]]:
    file = open(path, mode)  # noqa: SIM115
    try:
        yield file
    finally:
        with suppress(OSError):  # each line is flushed, so this only repeats a failure that was raised
            file.close()


def _lock(results: IO[bytes], name: str) -> None:
    """Two runs on one file would double its rows. The lock ends with the process, however that ends."""
    if sys.platform != "win32":
        import fcntl

        try:
            fcntl.flock(results, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError.of("output", "in-use", "another run is writing to it", file=name) from None
        except OSError:
            pass  # some network file systems have no locks
