"""How the fitted file was read, so that next month's is read alike.

A reader decides a column's meaning from the cells that it sees. Left to itself, it could take `8.123` for
thousands in one file and for a decimal in the next, or fail to see that a lone `$34` is a price.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class Notation(NamedTuple):
    """How a column writes its numbers."""

    decimal: str = "."
    unit: str = ""
    padded: bool = False


@dataclass(frozen=True)
class Precedent:
    na: tuple[str, ...] = ()
    decimal: str | None = None
    """The blank markers and the decimal mark that the user gave."""
    notations: Mapping[str, Notation | None] = field(default_factory=dict)
    """By column; `None` where the column holds text, however much a cell may look like a number."""
    subheaders: tuple[tuple[str, ...], ...] = ()
    """The filled cells of each header row after the first."""
