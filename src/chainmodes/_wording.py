"""Values, names and tables as text: for errors, notes, descriptions and the terminal.

rich is imported on demand, since most fits measure and align nothing.
"""

import math
import re
import sys
from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta

# Controls but tab and newline; marks that reorder text; and what UTF-8 or XML cannot hold.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """Text from a table, with no control character left for a terminal to obey."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def one_line(text: object) -> str:
    return " ".join(printable(text).split())


def width(text: str) -> int:
    """In columns of a terminal, where Korean, Chinese and Japanese letters take two."""
    from rich.cells import cell_len

    return cell_len(text)


def shortened(text: object, most: int) -> str:
    """One line of at most `most` columns, cut between words unless that loses most of it."""
    from rich.cells import set_cell_size

    line = one_line(text)
    if width(line) <= most:
        return line
    words = set_cell_size(line, most).rpartition(" ")[0]
    return (words if width(words) > most // 2 else set_cell_size(line, most - 1)).rstrip(" ,;:-(") + "…"


def quoted(value: object, width: int = 40) -> str:
    return repr(value[: width - 1] + "…" if isinstance(value, str) and len(value) > width else value)


def listed(values: Iterable[object], most: int = 4) -> str:
    values = list(values)
    rest = f" and {len(values) - most:,} more" if len(values) > most else ""
    return ", ".join(map(quoted, values[:most])) + rest


def joined(words: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(words[:-1])} {last} {words[-1]}" if len(words) > 1 else "".join(words)


def first_line(error: BaseException) -> str:
    """A library's message, without the advice that it gives to its own users."""
    return str(error).strip().partition("\n")[0].rstrip(".") or type(error).__name__


def counted(n: float, noun: str) -> str:
    return f"{n:,.0f} {noun}{'' if round(n) == 1 else 's'}"


def number(value: float, digits: int = 4) -> str:
    """Large numbers in full, and others to so many significant digits. Years get no separator."""
    if not math.isfinite(value):
        return "blank"
    if value and not 1e-4 <= abs(value) < 1e15:
        return f"{value:.{digits - 1}g}"
    if abs(value) >= 10 ** (digits - 1):
        digits = len(str(round(abs(value))))
    return f"{value:,.{digits}g}" if abs(value) >= 10_000 else f"{value:.{digits}g}"


def date(milliseconds: float) -> str:
    """A moment since 1970, with its time unless that is midnight."""
    moment = datetime(1970, 1, 1) + timedelta(milliseconds=milliseconds)
    return moment.isoformat(" ", "minutes").removesuffix(" 00:00")


def percent(share: float) -> str:
    """Never 0% or 100% unless that is exact."""
    if 1e-9 < share < 0.005:
        return "<1%"
    return ">99%" if 0.995 <= share < 1 - 1e-9 else f"{share:.0%}"


def grid(header: Sequence[object], rows: Iterable[Sequence[object]], numeric: Iterable[int] = ()) -> str:
    """A table as text, under a header if there is one; the columns at `numeric` are aligned right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table = Table(
        box=box.SIMPLE_HEAD if header else None, show_header=bool(header), show_edge=False, pad_edge=False
    )
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    for _ in header[len(table.columns) :]:
        table.add_column()
    right = set(numeric)
    for j, column in enumerate(table.columns):
        column.header = Text(printable(header[j]) if header else "")
        column.justify, column.overflow = "right" if j in right else "left", "fold"
    console = Console(width=None if sys.stdout and sys.stdout.isatty() else 120, color_system=None)
    with console.capture() as captured:
        console.print(table)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
