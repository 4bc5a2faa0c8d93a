"""Messages and progress, which go to standard error; and results as text or JSON."""

import json
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from .. import _progress

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Text from a table, with no control character left for a terminal to obey."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], str(text))


def say(*messages: str) -> None:
    for message in messages:
        print(printable(message), file=sys.stderr)


@contextmanager
def showing_progress() -> Iterator[None]:
    """Show a bar if the work lasts, and say so if the wait is for the compiler."""
    from numba.core import event

    class CompileNotice(event.Listener):
        is_said = False

        def on_start(self, _: Any) -> None:
            if not self.is_said:
                self.is_said = True
                say("Compiling kernels for this machine. Later runs reuse them.")

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", CompileNotice()), _progress.progress_bar(after=2.0):
        yield


def as_json(result: dict[str, Any]) -> str:
    return json.dumps(result, indent=2, allow_nan=False, default=lambda array: array.tolist())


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
