"""Writing a workbook in which text stays text and numbers can be added up."""

import math
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime, time
from decimal import Decimal
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import polars as pl

from .._errors import InputError, import_extra
from .._wording import quoted
from .batches import is_text, stack
from .grid import is_filler

_MAX_ROWS = 1_048_575  # below the header
_MAX_COLUMNS = 16_384
_MAX_CHARACTERS = 32_767
_DATE_FORMATS = {date: "yyyy-mm-dd", datetime: "yyyy-mm-dd hh:mm:ss", time: "hh:mm:ss"}
# No grouping or padding, and a whole part that a float holds exactly.
_PLAIN_NUMBER = r"^-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?$"


class _Figure(NamedTuple):
    """A number that was text, and so has a way of being shown."""

    value: float
    number_format: str


def import_xlsxwriter() -> ModuleType:
    return import_extra("xlsxwriter", "excel", "Writing a workbook")


@contextmanager
def new_workbook(path: Path, **settings: object) -> Iterator[Any]:
    """Yield an xlsxwriter book, which is saved if the block ends without an error."""
    xlsxwriter = import_xlsxwriter()
    with tempfile.TemporaryDirectory(dir=path.parent) as scratch:
        book = xlsxwriter.Workbook(path, {"tmpdir": scratch, "remove_timezone": True} | settings)
        try:
            yield book
            book.close()
        except xlsxwriter.exceptions.FileCreateError as error:
            raise error.args[0] from None
        finally:  # after an error, the library leaves its scratch files open
            for sheet in book.worksheets():
                if sheet.row_data_fh:
                    sheet.row_data_fh.close()


def write_text(sheet: Any, row: int, column: int, text: str, cell_format: Any = None) -> None:
    """Write a cell that is never taken for a formula, a link or markup."""
    if text.startswith("<r>") and text.endswith("</r>"):
        # The library would take this for its own markup, and write it unescaped.
        sheet.write_rich_string(row, column, text[0], text[1], text[2:], *filter(None, [cell_format]))
    else:
        sheet.write_string(row, column, text, cell_format)


def write_workbook(path: Path, batches: Iterable[pl.DataFrame]) -> None:
    table = _whole(batches)  # since all of a column decides whether it is numbers
    with new_workbook(path, constant_memory=True, use_zip64=True) as book:
        sheet = book.add_worksheet("data")
        sheet.freeze_panes(1, 0)
        shown_as = cache(lambda code: book.add_format({"num_format": code}) if code else None)
        for column, name in enumerate(table.columns):
            write_text(sheet, 0, column, name)
        for row, cells in enumerate(zip(*map(_cells, table), strict=True), start=1):
            for column, cell in enumerate(cells):
                if cell is None:
                    continue
                if isinstance(cell, _Figure):
                    sheet.write_number(row, column, cell.value, shown_as(cell.number_format))
                elif isinstance(cell, bool):
                    sheet.write_boolean(row, column, cell)
                elif isinstance(cell, int | float | Decimal) and _fits_as_number(cell):
                    sheet.write_number(row, column, cell)
                elif isinstance(cell, time) or (isinstance(cell, date) and cell.year > 1900):
                    sheet.write_datetime(row, column, cell, shown_as(_DATE_FORMATS[type(cell)]))
                elif len(text := str(cell)) <= _MAX_CHARACTERS:
                    write_text(sheet, row, column, text)
                else:
                    raise InputError(
                        f"Row {row:,} of column {quoted(table.columns[column])} has {len(text):,} "
                        f"characters, and a workbook's cell holds at most {_MAX_CHARACTERS:,}. "
                        "Write the table as .csv or .parquet."
                    )


def _whole(batches: Iterable[pl.DataFrame]) -> pl.DataFrame:
    taken, n_rows = [], 0
    for batch in batches:
        taken.append(batch)
        n_rows += batch.height
        if n_rows > _MAX_ROWS or batch.width > _MAX_COLUMNS:
            raise InputError(
                f"A workbook holds at most {_MAX_ROWS:,} rows and {_MAX_COLUMNS:,} columns, and this table "
                "has more. Write it as .csv or .parquet."
            )
    return stack(taken or [pl.DataFrame()])


def _fits_as_number(number: float | Decimal) -> bool:
    """Excel keeps 15 digits, which would spoil a long identifier, and has no infinity."""
    return abs(number) < 10**15 if isinstance(number, int) else math.isfinite(number)


def _cells(column: pl.Series) -> Iterable[object]:
    """A column's cells, as numbers if it is text that plainly holds nothing else."""
    if not is_text(column.dtype):
        return column
    texts = column.alias("cell").cast(pl.String)
    distinct = texts.drop_nulls().str.strip_chars().unique()
    is_number = distinct.str.contains(_PLAIN_NUMBER)
    numbers = distinct.filter(is_number)
    # 1.1 beside 1.10 shows that these are codes. 1 beside 1.0 shows only that two programs wrote them.
    are_codes = numbers.str.strip_suffix(".0").n_unique() > numbers.cast(pl.Float64).n_unique()
    if are_codes or not all(map(is_filler, distinct.filter(~is_number))):
        return texts
    return (text if text is None or is_filler(text.strip()) else _figure(text.strip()) for text in texts)


def _figure(text: str) -> _Figure:
    decimals = text.partition(".")[2]
    return _Figure(float(text), "0." + "0" * len(decimals) if decimals.endswith("0") else "")
