"""Rows of a CSV file, as spreadsheets and people save them."""

from __future__ import annotations

import csv
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

from smtplan.batch.row import Row, column_name
from smtplan.batch.streams import MAX_ROW

_SEPARATORS = ",\t;|"


class Header(NamedTuple):
    line: int
    separator: str
    names: list[str]


def find_header(head: Sequence[str], expected: Collection[str]) -> Header:
    """The line and separator that give the most expected names, so that titles above it are passed over."""
    # The limit is the process's, and by default less than one large problem.
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))
    headers = [
        Header(number, separator, [column_name(cell) for cell in _cells(line, separator)])
        for number, line in enumerate(head, 1)
        for separator in _SEPARATORS
        if line.strip()
    ]
    best = max(headers, key=lambda header: len(set(header.names).intersection(expected)))
    if any(name in expected for name in best.names):
        return best
    return max(headers[: len(_SEPARATORS)], key=lambda header: len(header.names))


def table_rows(lines: Iterator[str], header: Header, fewest: int) -> Iterator[Row]:
    """A row needs `fewest` cells to reach every required column."""
    numbered = (pair for pair in enumerate(lines, 1) if pair[0] > header.line)
    for number, cells in _records(numbered, header.separator, fewest):
        place, width = f"line {number}", len(header.names)
        if isinstance(cells, csv.Error):
            yield Row(place, {}, f"it is not CSV: {cells}")
        elif any(cell.strip("\x1a \t\xa0") for cell in cells) and not _repeats(header, cells):
            surplus = any(cell.strip() for cell in cells[width:])
            flaw = f"it has {len(cells)} cells, and the header {width}; quote text that holds a separator"
            yield Row(place, dict(zip(header.names, cells, strict=False)), flaw if surplus else None)


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=True))


def _repeats(header: Header, cells: list[str]) -> bool:
    """Files that were joined have their header more than once."""
    return sum(map(len, cells)) < 1000 and [column_name(cell) for cell in cells] == header.names


def _records(
    lines: Iterator[tuple[int, str]], separator: str, fewest: int
) -> Iterator[tuple[int, list[str] | csv.Error]]:
    """Records with their first line.

    A wrong quote hides where its record ends. So the next one is sought from each later line in turn, and
    lines that begin too few cells for a row are taken for the rest of the broken one.
    """
    taken: list[tuple[int, str]] = []
    again: deque[tuple[int, str]] = deque()

    def feed() -> Iterator[str]:
        while pair := again.popleft() if again else next(lines, None):
            taken.append(pair)
            yield pair[1]

    seeking = False
    while True:
        try:
            for cells in csv.reader(feed(), delimiter=separator, skipinitialspace=True, strict=True):
                if seeking and len(cells) < fewest:
                    break
                yield taken[0][0], cells
                taken.clear()
                seeking = False
            else:
                return
        except csv.Error as error:
            number, line = taken[0]
            if not seeking or line.count(separator) + 1 >= fewest:
                yield number, error
            seeking = True
        again.extendleft(reversed(taken[1:]))
        taken.clear()
