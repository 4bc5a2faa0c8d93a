"""The rows of text at the top and bottom of a table, and what their cells look like."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

FIGURES = re.compile(r"\W*\d[\d\W]*(?:[eET][\d\W]+Z?)?")  # numbers, amounts, dates and times
FILLERS = {"", "?", "na", "n/a", "n.a.", "<na>", "nan", "null", "\\n", ".", "..", "-", "--", "–", "—"}
_INVISIBLE = dict.fromkeys(map(ord, "\0\u200b\ufeff")) | dict.fromkeys(map(ord, "\xa0\u202f"), " ")
_IMPORT_ID = re.compile(r"""\{["']ImportId["']:""")


@dataclass(frozen=True)
class Row:
    number: int  # of the line or spreadsheet row, from 1
    cells: Sequence[str]

    @cached_property
    def filled(self) -> list[str]:
        return list(filter(str.strip, self.cells))

    @property
    def is_empty(self) -> bool:
        return not any(map(str.strip, self.cells))


def is_filler(text: str) -> bool:
    """Whether a cell may stand for a blank, and so tells nothing about its row."""
    return text.lower() in FILLERS


def tidy(text: str) -> str:
    """Remove what nobody can see: stray spaces, and accents stored apart from their letters."""
    return unicodedata.normalize("NFC", text.translate(_INVISIBLE).strip())


def span(rows: Sequence[Row], unit: str) -> str:
    """Notes reach reports that are sent on, so they give the numbers of rows and never their text."""
    first, last = rows[0].number, rows[-1].number
    return f"{unit} {first:,}" if first == last else f"{unit}s {first:,} to {last:,}"


def usual_width(rows: Sequence[Row]) -> int:
    """The commonest number of cells in a row, and the larger of two that tie."""
    counts = Counter(len(row.cells) for row in rows)
    return max(counts, key=lambda width: (counts[width], width))


def is_import_ids(row: Row) -> bool:
    return all(map(_IMPORT_ID.match, row.filled))
