"""Plain text for a terminal."""

import re
import sys
from collections.abc import Iterable, Sequence

# Controls but tab and newline; marks that reorder text; and what UTF-8 or XML cannot hold.
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def printable(text: object) -> str:
    """Text from a table, with no control character left for a terminal to obey."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def grid(header: Sequence[object], rows: Iterable[Sequence[object]], numeric: Iterable[int] = ()) -> str:
    """A table as text; the columns at `numeric` are aligned right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    table, right = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False), set(numeric)
    for j, title in enumerate(header):
        table.add_column(Text(printable(title)), justify="right" if j in right else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    console = Console(width=None if sys.stdout.isatty() else 120)
    with console.capture() as captured:
        console.print(table)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())
