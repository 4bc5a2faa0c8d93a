"""Rows among or below the data that are not data: empty rows, repeated headers, totals and remarks."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import chain, repeat

import polars as pl

from .._wording import counted
from .batches import RawBatch
from .grid import FIGURES, Row, is_filler, span

BOTTOM_ROWS = 20

_TOTAL = re.compile(r"(grand )?totals?|sum|summe|gesamt|totale|totaal|итого|합계|총계|合計|合计|总计", re.I)


def find_footer(bottom: Sequence[Row], width: int, unit: str) -> tuple[int, tuple[str, ...]]:
    """Return how many of the last rows are not data, and a note on each kind left out."""
    end = _without_empty_end(bottom, len(bottom))
    notes = []
    remarks = end
    while remarks and width > 2 and _is_remark(bottom[remarks - 1]):
        remarks -= 1
    gap = next((i for i in range(remarks, end) if not bottom[i].filled), None)
    if remarks and gap is not None:
        notes.append(
            f"Skipped {span([row for row in bottom[gap:end] if row.filled], unit)}, below the table."
        )
        end = gap
    if end > 2 and _is_total(bottom[end - 1], bottom[: end - 1]):
        notes.append(f"Skipped {span([bottom[end - 1]], unit)}, which holds totals.")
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
        and all(FIGURES.fullmatch(cell) or is_filler(cell) for cell in rest)
        and not any(label in other.cells for other in above)
    )


def without_clutter(batches: Iterable[RawBatch], headers: Sequence[Row] = ()) -> Iterator[RawBatch]:
    """Take out repeated headers, and set empty rows aside. Those below the last row of data are dropped."""
    # Files joined end to end repeat their header. But short names, such as A and B, may well be answers.
    telling = [row.cells for row in headers if len(row.cells) > 1 and max(map(len, row.cells)) > 3]
    n_waiting = n_empty = n_repeats = 0
    held: RawBatch | None = None  # until it is known whether it is the last, which gets the notes
    for batch in batches:
        cells = batch.cells
        empty = _rows_of(cells, [])
        repeats = pl.concat([empty.clear(), *(_rows_of(cells, texts) for texts in telling)])
        places: list[int] = []
        if len(empty) or len(repeats):
            is_data = pl.repeat(True, cells.height, eager=True).scatter(pl.concat([empty, repeats]), False)
            cells, places = cells.filter(is_data), is_data.cum_sum().gather(empty).to_list()
        places = [0] * n_waiting + places
        inside = tuple(place for place in places if place < cells.height)
        n_waiting = len(places) - len(inside)
        n_empty, n_repeats = n_empty + len(inside), n_repeats + len(repeats)
        if held and cells.is_empty():
            held = replace(held, notes=batch.notes)
            continue
        if held:
            yield held
        held = replace(batch, cells=cells, empty_rows=inside)
    if held:
        counts = {"empty row": n_empty, "repeated header row": n_repeats}
        notes = tuple(f"Skipped {counted(count, kind)}." for kind, count in counts.items() if count)
        yield replace(held, notes=held.notes + notes)


def _rows_of(cells: pl.DataFrame, texts: Sequence[str]) -> pl.Series:
    """The positions of the rows that hold these texts, give or take spaces, and are blank after them."""
    positions = pl.int_range(cells.height, dtype=pl.UInt32, eager=True)
    for column, text in zip(cells, chain(texts, repeat("")), strict=False):
        if positions.is_empty():  # nearly always after the first column
            break
        found = column.alias("cell").gather(positions)
        if isinstance(found.dtype, pl.Categorical):  # each distinct text is looked at once
            same = [cell for cell in found.unique() if (cell or "").strip() == text.strip()]
            positions = positions.filter(found.is_in(same, nulls_equal=True))
        elif found.dtype == pl.String:
            positions = positions.filter(found.str.strip_chars().fill_null("") == text.strip())
        else:
            positions = positions.filter(found.is_null() & (not text))
    return positions
