"""From files to tables, whole or in batches."""

import math
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import polars as pl

from .._errors import InputError
from .._wording import counted, listed
from .batches import RawBatch, join_batches, without_dictionaries
from .cleaning import FileTable
from .formats import display_name, read_part
from .options import ReadOptions
from .parts import find_parts, folder_columns

_NO_OVERRIDES = ReadOptions()


def read_table(
    source: str | os.PathLike[str],
    *,
    sheet: str | int | None = None,
    encoding: str | None = None,
    delimiter: str | None = None,
    header: int | None = None,
    na: str | Iterable[str | float] = (),
    decimal: str | None = None,
) -> pl.DataFrame:
    """Read a table as people save it, and clean it for clustering.

    Reads CSV and TSV, Parquet, workbooks, ARFF, SPSS and Stata, gzipped or not. Whatever is not
    given is worked out from the file.

    Parameters
    ----------
    source : str or path
        A file, a folder or glob of parts, or "-" for standard input.
    sheet : str or int, optional
        The name of a workbook's sheet, or its position from 1.
    encoding : str, optional
        Any text encoding that Python knows.
    delimiter : str, optional
        One character, or "tab".
    header : int, optional
        The line or row that holds the column names, counted from 1. 0 means that there is none.
    na : str or iterable, optional
        Values that mean a blank, besides empty cells and "?".
    decimal : {".", ","}, optional
        The decimal mark.

    Returns
    -------
    polars.DataFrame
        Blanks are null, numbers are Int64 or Float64, and text is Categorical, or Enum where the
        file declares an order.

    Raises
    ------
    InputError
        If the file is damaged, ambiguous or past a limit. The message names the place and the remedy.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "pets.csv")
    >>> _ = path.write_text("pet;kg\\ncat;4,5\\nCat;?\\ncat;3\\n")
    >>> read_table(path).rows()
    [('cat', 4.5), ('cat', None), ('cat', 3.0)]
    """
    markers = (na,) if isinstance(na, str | int | float) else na
    options = ReadOptions(sheet, encoding, delimiter, header, tuple(map(str, markers)), decimal)
    values = read_file(source, options).values
    # Only columns in polars' shared dictionary can be compared with, or appended to, the user's others.
    return values.with_columns(pl.selectors.categorical().cast(pl.Categorical))


def read_file(source: str | os.PathLike[str], options: ReadOptions = _NO_OVERRIDES) -> FileTable:
    """Read a whole table into memory."""
    return FileTable.of(join_batches(list(_raw_batches(find_parts(source), options, math.inf))), options)


def read_batches(
    parts: Sequence[Path], options: ReadOptions = _NO_OVERRIDES, batch_cells: int = 8_000_000
) -> Iterator[FileTable]:
    """Read a table in order, in batches of about `batch_cells` cells, none of them empty.

    Text and Parquet are streamed; a part in another format is one batch.
    """
    # No batch is bound to a name here, which would keep it in memory beside the next.
    return map(partial(FileTable.of, options=options), _raw_batches(parts, options, batch_cells))


def part_readers(
    parts: Sequence[Path], options: ReadOptions, batch_cells: int
) -> list[Callable[[], Iterator[FileTable]]]:
    """For each part, a function that yields its rows and can be sent to another process.

    Each yields at least an empty batch.
    """
    opening = next(_raw_batches(parts, options, batch_cells))
    options, first = _like(opening, options), (parts[0], opening.cells.columns)
    declared = tuple(column.clear() for column in opening.declared)
    nothing = replace(opening, cells=without_dictionaries(opening.cells.clear()), declared=declared)

    def read(part: Path, from_folders: Mapping[str, str | None]) -> Iterator[FileTable]:
        yield FileTable.of(nothing, options)
        for batch in read_part(part, options, batch_cells):
            cells = _in_order(_with_constants(batch.cells, from_folders), part, *first)
            yield FileTable.of(replace(batch, cells=cells), options)

    return [
        partial(read, part.resolve(), found) for part, found in zip(parts, folder_columns(parts), strict=True)
    ]


def _raw_batches(parts: Sequence[Path], options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    """Yield the rows of every part, with the columns in the first part's order."""
    first: tuple[Path, list[str]] | None = None
    has_rows = False
    opening_notes = (f"The table is in {counted(len(parts), 'part')}.",) if len(parts) > 1 else ()
    for part, from_folders in zip(parts, folder_columns(parts), strict=True):
        for batch in read_part(part, options, batch_cells):
            options = _like(batch, options)
            cells = _with_constants(batch.cells, from_folders)
            first = first or (part, cells.columns)
            cells = _in_order(cells, part, *first)
            if cells.height:
                has_rows = True
                yield replace(batch, cells=cells, notes=opening_notes + batch.notes)
    if not has_rows:
        where = display_name(parts[0]) if len(parts) == 1 else f"The table in {counted(len(parts), 'part')}"
        if first:
            raise InputError(
                f"{where} has column names but no rows of data. If they are data, use --header 0."
            )
        raise InputError(f"{where} is empty. Check how it was exported.")


def _like(batch: RawBatch, options: ReadOptions) -> ReadOptions:
    """A later part may be too short to judge, so it follows what an earlier one showed."""
    is_headerless = len(batch.unnamed) == batch.cells.width and options.header is None
    return replace(
        options,
        header=0 if is_headerless else options.header,
        subheaders=options.subheaders or batch.subheaders,
        preferred_encoding=options.preferred_encoding or batch.encoding,
    )


def _with_constants(cells: pl.DataFrame, values: Mapping[str, str | None]) -> pl.DataFrame:
    return cells.with_columns(
        pl.lit(value, pl.String).alias(name) for name, value in values.items() if name not in cells
    )


def _in_order(cells: pl.DataFrame, part: Path, first_part: Path, names: list[str]) -> pl.DataFrame:
    if cells.columns == names:
        return cells
    absent, extra = set(names) - set(cells.columns), set(cells.columns) - set(names)
    if absent or extra:
        faults = [
            f"{verb} {listed(sorted(which))}" for verb, which in (("lacks", absent), ("adds", extra)) if which
        ]
        raise InputError(
            f"{part} does not have the columns of {first_part}: it {' and '.join(faults)}. "
            "Move it away, or give a glob that leaves it out."
        )
    return cells[names]
