"""Progress of a long run, on standard error."""

from __future__ import annotations

import sys
from contextlib import suppress
from time import monotonic

from smtplan.cli.output import tell

_SECONDS_ON_A_TERMINAL = 0.2
_SECONDS_IN_A_LOG = 10


class Progress:
    """One line that is redrawn on a terminal, and a new line now and then in a log. Use it with `with`."""

    def __init__(self, noun: str = "rows") -> None:
        self._noun = noun
        self._live = sys.stderr is not None and sys.stderr.isatty()
        self._interval = _SECONDS_ON_A_TERMINAL if self._live else _SECONDS_IN_A_LOG
        self._started = self._shown = monotonic()

    @property
    def seconds(self) -> float:
        return monotonic() - self._started

    def update(self, done: int, skipped: int = 0) -> None:
        """`skipped` of those done cost nothing, and do not count toward the rate."""
        if monotonic() - self._shown >= self._interval:
            self._shown = monotonic()
            text = f"{done:,} {self._noun} so far, {(done - skipped) / self.seconds:,.0f} a second"
            (self._draw if self._live else tell)(text)

    def _draw(self, text: str) -> None:
        with suppress(OSError):
            sys.stderr.write(f"\r\x1b[K{text}")
            sys.stderr.flush()

    def __enter__(self) -> Progress:
        return self

    def __exit__(self, *_: object) -> None:
        if self._live:
            self._draw("")
