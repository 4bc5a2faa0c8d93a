"""Values and names as short text."""

import math
from collections.abc import Sequence
from unicodedata import combining, east_asian_width

from ._text import printable


def one_line(text: object) -> str:
    return " ".join(printable(text).split())


def width(text: str) -> int:
    """In columns of a terminal, where Korean, Chinese and Japanese letters take two."""
    return sum(0 if combining(letter) else 1 + (east_asian_width(letter) in "WF") for letter in text)


def shortened(text: object, most: int) -> str:
    """One line of at most `most` columns. The middle goes, since survey questions tend to begin alike."""
    line = one_line(text)
    if width(line) <= most:
        return line
    head, tail = line[: most // 2], line[-((most - 1) // 2) :]
    while width(head) + width(tail) >= most:
        head, tail = (head[:-1], tail) if width(head) > width(tail) else (head, tail[1:])
    return f"{head.rstrip()}…{tail.lstrip()}"


def column_title(name: str | int, most: int) -> str:
    """The columns of an array have only positions, and "3 > 5" would read as nonsense."""
    return f"column {name}" if isinstance(name, int) else shortened(name, most)


def number(value: float) -> str:
    """Whole numbers in full, and others to four significant digits. Years get no separator."""
    if not math.isfinite(value):
        return "blank"
    if value and not 1e-4 <= abs(value) < 1e15:
        return f"{value:.3g}"
    return f"{value:,.0f}" if abs(value) >= 10_000 else f"{value:.4g}"


def bound(value: float) -> str:
    """A number that is round already, with every digit that it has."""
    return f"{value:,.15g}" if abs(value) >= 10_000 else f"{value:.15g}"


def count(weight: float) -> str:
    """A number of rows, which is fractional if they have weights."""
    return f"{weight:,.0f}" if weight >= 100 else f"{weight:.3g}"


def percent(share: float) -> str:
    """Never 0% or 100% unless that is exact."""
    if 1e-9 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def joined(words: list[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def aligned(lines: Sequence[Sequence[str]]) -> list[str]:
    """Lines of cells in columns: the first to the left, and the others to the right."""
    widths = [max(map(width, cells)) for cells in zip(*lines, strict=True)]

    def padded(cell: str, j: int) -> str:
        padding = " " * (widths[j] - width(cell))
        return padding + cell if j else cell + padding

    return ["  ".join(padded(cell, j) for j, cell in enumerate(cells)) for cells in lines]
