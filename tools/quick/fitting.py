"""Makes text fit a terminal: exporters give layers names of hundreds of characters."""

from __future__ import annotations

import shutil
import sys
import unicodedata
from collections.abc import Sequence

from .commands import printable

USUAL_WIDTH = 80
LEAST_WIDTH = 60
GAP = "  "
CUT = "..."


def terminal_width() -> int | None:
    """`COLUMNS`, or else the width of the terminal on standard output, if there is one."""
    width = shutil.get_terminal_size((USUAL_WIDTH if sys.stdout.isatty() else 0, 0)).columns
    return max(width, LEAST_WIDTH) if width else None


def display_width(shown: str) -> int:
    return sum(2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in shown)


def start_that_fits(shown: str, width: int) -> str:
    shown = shown[: max(width, 0)]
    while shown and display_width(shown) > width:
        shown = shown[:-1]
    return shown


def keep_start(raw: str, width: int) -> str:
    shown = printable(raw)
    if display_width(shown) <= width:
        return shown
    return start_that_fits(shown, width - len(CUT)) + CUT


def keep_end(raw: str, width: int) -> str:
    return keep_start(printable(raw)[::-1], width)[::-1]


def wrap(raw: str, width: int) -> list[str]:
    """Breaks a line at spaces where it can, and indents what is carried over."""
    lines, rest = [], printable(raw)
    while display_width(rest) > width:
        size = len(start_that_fits(rest, width))
        space = rest.rfind(" ", len(GAP) + 1, size + 1)
        size = space if space > 0 else size
        lines.append(rest[:size])
        rest = GAP + rest[size:].lstrip(" ")
    return [*lines, rest]


def column_widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(display_width(row[i]) for row in rows) for i in range(len(rows[0]))]


def room_beside(rows: Sequence[Sequence[str]], width: int) -> int:
    """What these columns, with a gap each, leave of `width`."""
    return width - sum(column + len(GAP) for column in column_widths(rows))


def table(rows: Sequence[Sequence[str]], alignment: str) -> list[str]:
    """Lines printable cells up. `alignment` has an "l" or an "r" for each column."""
    widths = column_widths(rows)

    def padded(cell: str, column: int) -> str:
        space = " " * (widths[column] - display_width(cell))
        return space + cell if alignment[column] == "r" else cell + space

    return [GAP.join(padded(cell, i) for i, cell in enumerate(row)).rstrip() for row in rows]
