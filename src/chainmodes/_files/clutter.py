"""Rows among or below the data that are not data: empty rows, repeated headers, totals and remarks."""

import re
from collections.abc import Callable, Sequence

import polars as pl

from .._wording import counted, listed, quoted
from .layout import FIGURES, Row
from .numbers import is_placeholder

BOTTOM_ROWS = 20

_TOTAL = re.compile(r"(grand )?totals?|sum|summe|gesamt|totale|totaal|итого|합계|총계|合計|合计|总计", re.I)


def find_footer(bottom: Sequence[Row], width: int) -> tuple[int, tuple[str, ...]]:
    """Return how many of the last rows are not data, and a note on each kind left out."""
    end = _without_empty_end(bottom, len(bottom))
    notes = []
    remarks = end
    while remarks and width > 2 and _is_remark(bottom[remarks - 1]):
        remarks -= 1
    gap = next((i for i in range(remarks, end) if not bottom[i].filled), None)
    if remarks and gap is not None:
        texts = [row.filled[0] for row in bottom[gap:end] if row.filled]
        notes.append(f"Skipped the text below the table: {listed(texts)}.")
        end = gap
    if end > 2 and _is_total(bottom[end - 1], bottom[: end - 1]):
        notes.append(f"Skipped the last row, {quoted(bottom[end - 1].filled[0])}, which holds totals.")
        end = _without_empty_end(bottom, end - 1)
    return len(bottom) - end, tuple(notes)


def _without_empty_end(rows: Sequence[Row], end: int) -> int:
    while end and rows[end - 1].filled in ([], ["```"], ["\x1a"]):
        end -= 1
    return end


def _is_remark(row: Row) -> bool:
    return len(row.filled) <= 1 and all(" " in text.strip() for text in row.filled)


def _is_total(row: Row, above: Sequence[Row]) -> bool:
    label, *rest = (cell.strip() for cell in row.filled)
    return bool(
        _TOTAL.fullmatch(label.rstrip(":"))
        and rest
        and all(FIGURES.fullmatch(cell) or is_placeholder(cell) for cell in rest)
        and not any(label in other.cells for other in above)
    )


def empty_rows(cells: pl.DataFrame) -> pl.Series:
    """The positions of the rows that hold nothing but spaces."""
    return _rows_where(cells, lambda _, column: column.cast(pl.String).str.strip_chars().fill_null("") == "")


def _rows_where(cells: pl.DataFrame, test: Callable[[str, pl.Series], pl.Series]) -> pl.Series:
    """The positions of the rows whose every cell passes a test."""
    positions = pl.int_range(cells.height, dtype=pl.UInt32, eager=True)
    for column in cells:
        if positions.is_empty():  # nearly always after the first column
            break
        positions = positions.filter(test(column.name, column.alias("cell").gather(positions)))
    return positions


def without_rows(cells: pl.DataFrame, positions: pl.Series) -> pl.DataFrame:
    if positions.is_empty():
        return cells
    return cells.filter(pl.repeat(True, cells.height, eager=True).scatter(positions, False))


def repeated_headers(cells: pl.DataFrame) -> pl.Series:
    """The positions of the rows that repeat the column names, as in files joined end to end."""
    # Short names, such as A and B, may well be answers too.
    if cells.width == 1 or max(map(len, cells.columns)) <= 3:
        return pl.Series(dtype=pl.UInt32)
    return _rows_where(cells, lambda name, column: column.cast(pl.String) == name)


def skipped_note(n_rows: int, kind: str) -> tuple[str, ...]:
    return (f"Skipped {counted(n_rows, kind)}.",) if n_rows else ()
