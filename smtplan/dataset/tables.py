"""Tables that read well in a terminal and can be pasted into Markdown."""

from __future__ import annotations

from collections.abc import Sequence


def markdown(header: Sequence[str], lines: Sequence[Sequence[str]]) -> str:
    """The first column is aligned left, and the others right."""
    first, *rest = (max(3, *map(len, column)) for column in zip(header, *lines, strict=True))
    rule = ["-" * first, *["-" * (width - 1) + ":" for width in rest]]
    return "\n".join(
        f"| {' | '.join([label.ljust(first), *map(str.rjust, cells, rest)])} |"
        for label, *cells in (header, rule, *lines)
    )
