"""Reading spreadsheets."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import date, datetime, time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import polars as pl

from .._errors import InputError, import_extra
from .._wording import first_line, listed
from .batches import RawBatch, spelled, whole_as_integers
from .clutter import BOTTOM_ROWS, find_footer, without_clutter
from .grid import Row
from .layout import TOP_ROWS, find_layout
from .options import ReadOptions

if TYPE_CHECKING:
    from python_calamine import CalamineSheet, CalamineWorkbook


def read_workbook(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    calamine = import_extra("python_calamine", "excel", "Reading a workbook")
    try:
        # Given a path, the library would go by the suffix.
        with path.open("rb") as file, calamine.load_workbook(file) as book:
            sheet = _main_sheet(book) if options.sheet is None else _load(book, _name_of(book, options.sheet))
            others = [name for name in book.sheet_names if name != sheet.name]
    except calamine.CalamineError as error:
        raise InputError(
            f"it does not open as a workbook ({first_line(error)}). "
            "If it is a zip archive, unpack it; if it has a password, save it without one."
        ) from error
    choice = f"; --sheet chooses {listed(others)}" if others and options.sheet is None else ""
    yield from _read_sheet(sheet, options, f"Read sheet {sheet.name!r} of the workbook{choice}.")


def _load(book: "CalamineWorkbook", name: str) -> "CalamineSheet":
    from python_calamine import MergedCellsNotSupported

    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # OpenDocument
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _main_sheet(book: "CalamineWorkbook") -> "CalamineSheet":
    """The first visible sheet that is not dwarfed by another, as a cover page or a codebook is."""
    from python_calamine import SheetVisibleEnum

    visible = [sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible]
    sheets = [_load(book, name) for name in visible or book.sheet_names]
    largest = max(sheet.height * sheet.width for sheet in sheets)
    return next(sheet for sheet in sheets if 4 * sheet.height * sheet.width >= largest)


def _name_of(book: "CalamineWorkbook", wanted: str | int) -> str:
    by_position = {str(position): name for position, name in enumerate(book.sheet_names, start=1)}
    by_name = {name.strip().casefold(): name for name in book.sheet_names}
    known = by_position if isinstance(wanted, int) else by_position | by_name
    if name := known.get(str(wanted).strip().casefold()):
        return name
    raise InputError(f"it has no sheet {wanted!r}. Choose from {listed(book.sheet_names, most=20)}.")


def _read_sheet(sheet: "CalamineSheet", options: ReadOptions, note: str) -> Iterator[RawBatch]:
    n_above, n_left = sheet.start or (0, 0)
    # With the empty rows above the sheet's first cell, row numbers are those on the screen.
    grid: list[list[Any]] = [[""] * sheet.width for _ in range(n_above)] + sheet.to_python()
    top = _as_rows(grid, 0, (options.header or 0) + TOP_ROWS)
    if all(row.is_empty for row in top):
        return
    layout = find_layout(top, options, "row")
    # A cell merged down a column stands for each of its rows, but is stored only in the first.
    for (first, column), (last, _) in sheet.merged_cell_ranges or ():
        if first >= layout.start and 0 <= column - n_left < sheet.width:
            for row in grid[first + 1 : last + 1]:
                row[column - n_left] = grid[first][column - n_left]
    while len(grid) > layout.start and not any(cell != "" for cell in grid[-1]):
        grid.pop()
    bottom = _as_rows(grid, max(layout.start, len(grid) - BOTTOM_ROWS), len(grid))
    n_footer, footer_notes = find_footer(bottom, sheet.width, "row")
    body = grid[layout.start : len(grid) - n_footer]
    cells = pl.DataFrame({name: _column([row[i] for row in body]) for i, name in enumerate(layout.names)})
    batch = layout.batch(note)
    yield from without_clutter(
        [replace(batch, cells=cells, notes=batch.notes + footer_notes)], layout.headers
    )


def _as_rows(grid: Sequence[Sequence[object]], start: int, stop: int) -> list[Row]:
    return [Row(number, list(map(_text, row))) for number, row in enumerate(grid[start:stop], start + 1)]


def _column(cells: list[Any]) -> pl.Series:
    """A column in its cells' own type if they agree, and else as text. Errors such as #REF! are blanks."""
    values = [None if cell == "" else cell for cell in cells]
    types = set(map(type, values)) - {type(None)}
    if types and types <= {int, float}:
        return whole_as_integers(pl.Series(values, dtype=pl.Float64))
    if types == {date, datetime}:  # midnight comes as a date
        return pl.Series([_at_midnight(value) for value in values], dtype=pl.Datetime)
    if len(types) == 1:
        return pl.Series(values)
    return pl.Series([_text(cell) or None for cell in cells], dtype=pl.String)


def _at_midnight(cell: object) -> object:
    return datetime.combine(cell, time()) if type(cell) is date else cell


def _text(cell: object) -> str:
    return str(cell).lower() if isinstance(cell, bool) else spelled(_at_midnight(cell))
