"""Writing a workbook in which text stays text and numbers can be added up."""

import math
import tempfile
from collections.abc import Iterable
from datetime import date, datetime, time
from decimal import Decimal
from pathlib import Path
from types import ModuleType
from typing import Any

import polars as pl

from .._errors import InputError, import_extra
from .._wording import quoted
from .batches import is_text
from .numbers import is_placeholder, plain_number

_MAX_ROWS = 1_048_575  # below the header
_MAX_COLUMNS = 16_384
_MAX_CHARACTERS = 32_767
_DATE_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}


def import_xlsxwriter() -> ModuleType:
    return import_extra("xlsxwriter", "excel", "Writing a workbook")


def write_workbook(path: Path, batches: Iterable[pl.DataFrame]) -> None:
    xlsxwriter = import_xlsxwriter()
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        settings = {"constant_memory": True, "tmpdir": scratch, "remove_timezone": True, "use_zip64": True}
        book = xlsxwriter.Workbook(path, settings)
        sheet = _Sheet(book)
        try:
            for batch in batches:
                sheet.append(batch)
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:
            sheet.release()


class _Sheet:
    def __init__(self, book: Any) -> None:
        self._sheet = book.add_worksheet("data")
        self._sheet.freeze_panes(1, 0)
        self._formats = {kind: book.add_format({"num_format": code}) for kind, code in _DATE_FORMATS.items()}
        self._row = 0

    def append(self, batch: pl.DataFrame) -> None:
        if max(self._row - 1, 0) + batch.height > _MAX_ROWS or batch.width > _MAX_COLUMNS:
            raise InputError(
                f"A workbook holds at most {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns, and this table "
                "has more. Write it as .csv or .parquet."
            )
        names = batch.columns
        if not self._row:
            self._write_row(names, names)
        for cells in zip(*map(_cells, batch), strict=True):
            self._write_row(cells, names)

    def release(self) -> None:
        """Close the scratch file of rows, which the library leaves open after an error."""
        self._sheet.row_data_fh.close()

    def _write_row(self, cells: Iterable[object], names: list[str]) -> None:
        for column, cell in enumerate(cells):
            if cell is None:
                continue
            if isinstance(cell, bool):
                self._sheet.write_boolean(self._row, column, cell)
            elif isinstance(cell, int | float | Decimal) and _fits_as_number(cell):
                self._sheet.write_number(self._row, column, cell)
            elif isinstance(cell, time) or (isinstance(cell, date) and cell.year > 1900):
                self._sheet.write_datetime(self._row, column, cell, self._formats[type(cell)])
            else:
                self._write_text(column, str(cell), names[column])
        self._row += 1

    def _write_text(self, column: int, text: str, name: str) -> None:
        if len(text) > _MAX_CHARACTERS:
            raise InputError(
                f"Row {self._row:,} of column {quoted(name)} has {len(text):,} characters, and a workbook's "
                f"cell holds at most {_MAX_CHARACTERS:,}. Write the table as .csv or .parquet."
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # The library would take this for its own markup, and write it unescaped.
            self._sheet.write_rich_string(self._row, column, text[0], text[1], text[2:])
        else:
            self._sheet.write_string(self._row, column, text)


def _fits_as_number(number: float | Decimal) -> bool:
    """Excel keeps 15 digits, which would spoil a long identifier, and has no infinity."""
    return abs(number) < 10**15 if isinstance(number, int) else math.isfinite(number)


def _cells(column: pl.Series) -> Iterable[object]:
    """A column's cells, as numbers if it is text that plainly holds nothing else."""
    if not is_text(column.dtype):
        return column
    texts = column.alias("cell").cast(pl.String)
    is_number = texts.str.strip_chars().str.contains(plain_number())
    if not all(is_placeholder(text.strip()) for text in texts.filter(~is_number).unique()):
        return texts
    return (float(text) if plain else text for text, plain in zip(texts, is_number, strict=True))
