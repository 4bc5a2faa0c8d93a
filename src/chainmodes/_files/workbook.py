"""Reading spreadsheets."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from .._errors import InputError, import_extra
from .._wording import first_line, listed
from .batches import RawBatch
from .clutter import (
    BOTTOM_ROWS,
    empty_rows,
    find_footer,
    skipped_note,
    without_rows,
)
from .layout import TOP_ROWS, Row, find_layout
from .numbers import whole_as_integers
from .options import ReadOptions

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet

_SILENCE = logging.NullHandler()


def read_workbook(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    fastexcel = import_extra("fastexcel", "excel", "Reading a workbook")
    # It logs a warning for each empty column, which Python would print for want of a handler.
    logging.getLogger("fastexcel").addHandler(_SILENCE)
    try:
        # Given a path, the library would go by the suffix.
        yield from _read_sheet(fastexcel.read_excel(path.read_bytes()), options)
    except fastexcel.FastExcelError as error:
        raise InputError(
            f"it does not open as a workbook ({first_line(error)}). "
            "If it is a zip archive, unpack it; if it has a password, save it without one."
        ) from error


def _read_sheet(book: "ExcelReader", options: ReadOptions) -> Iterator[RawBatch]:
    sheet = _main_sheet(book) if options.sheet is None else _load_text(book, _sheet_name(book, options.sheet))
    text = sheet.to_polars()
    top = _as_rows(text.head((options.header or 0) + TOP_ROWS))
    if not any(row.filled for row in top):
        return
    layout = find_layout(top, options, "row")
    text = text.slice(layout.start)
    n_footer, footer_notes = find_footer(_as_rows(text.tail(BOTTOM_ROWS)), text.width)
    text = text.head(text.height - n_footer)

    cells = without_rows(_with_types(book, sheet.name, text, layout.start), empty_rows(text))
    cells.columns = layout.names
    others = [name for name in book.sheet_names if name != sheet.name]
    choice = f"; --sheet chooses {listed(others)}" if others and options.sheet is None else ""
    notes = (
        f"Read sheet {sheet.name!r} of the workbook{choice}.",
        *layout.notes,
        *footer_notes,
        *skipped_note(text.height - cells.height, "empty row"),
    )
    yield RawBatch(
        cells, notes, unnamed=layout.unnamed, subheaders=layout.subheaders, codebook=layout.codebook
    )


def _load_text(book: "ExcelReader", name: str) -> "ExcelSheet":
    # skip_rows=0 keeps empty rows at the top, so that row numbers are those on the screen.
    return book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")


def _main_sheet(book: "ExcelReader") -> "ExcelSheet":
    """The first visible sheet that is not dwarfed by another, as a cover page or a codebook is."""
    sheets = [_load_text(book, name) for name in book.sheet_names]
    sheets = [sheet for sheet in sheets if sheet.visible == "visible"] or sheets
    largest = max(sheet.height * sheet.width for sheet in sheets)
    return next(sheet for sheet in sheets if 4 * sheet.height * sheet.width >= largest)


def _sheet_name(book: "ExcelReader", wanted: str | int) -> str:
    by_position = {str(position): name for position, name in enumerate(book.sheet_names, start=1)}
    by_name = {name.strip().casefold(): name for name in book.sheet_names}
    known = by_position if isinstance(wanted, int) else by_position | by_name
    if name := known.get(str(wanted).strip().casefold()):
        return name
    raise InputError(f"it has no sheet {wanted!r}. Choose from {listed(book.sheet_names, most=20)}.")


def _as_rows(text: pl.DataFrame) -> list[Row]:
    return [Row(number, cells) for number, cells in enumerate(text.fill_null("").iter_rows(), start=1)]


def _with_types(book: "ExcelReader", name: str, text: pl.DataFrame, start: int) -> pl.DataFrame:
    """Read the data rows again with their own types, because as text numbers keep only nine decimals."""
    if text.is_empty():
        return text
    sheet = book.load_sheet(
        name, header_row=None, skip_rows=start, n_rows=text.height, schema_sample_rows=None
    )
    return pl.DataFrame(
        [_best_of(typed, plain) for typed, plain in zip(sheet.to_polars(), text, strict=True)]
    )


def _best_of(typed: pl.Series, text: pl.Series) -> pl.Series:
    if typed.null_count() > text.null_count() or typed.dtype == pl.Null:
        return text  # while guessing types, the library takes words such as NA and None for blanks
    if typed.dtype == pl.Datetime and (typed.dt.truncate("1d") == typed).all():
        return typed.dt.date()
    return whole_as_integers(typed)
