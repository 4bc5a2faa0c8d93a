"""Writing a table, batch by batch."""

import gzip
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from dataclasses import replace
from datetime import timedelta
from functools import partial
from itertools import starmap
from pathlib import Path
from typing import IO, Any, cast

import polars as pl

from .._errors import InputError
from .._forking import check_not_forked
from .atomic import atomic_path, check_place
from .batches import RawBatch, blank_where, without_dictionaries
from .workbook_writing import import_xlsxwriter, write_workbook

Writer = Callable[[Path, Iterable[RawBatch]], None]

_FORMULA = r"^\s*[-+=@＝＋－＠]"
# A signed number or amount, and dashes that stand for a blank.
_HARMLESS = r"^\s*(?:[-+][$€£]?[\d.,]*\d(?:[eE][-+]?\d+)?%?|-+|\+)\s*$"


def write_table(path: str | os.PathLike[str], batches: Iterable[pl.DataFrame]) -> None:
    """Write batches with the same columns in the format that the suffix names; "-" is standard output."""
    _write(path, map(RawBatch, batches))


def write_beside(path: str | os.PathLike[str], batches: Iterable[tuple[RawBatch, pl.DataFrame]]) -> None:
    """Write a file's rows as they came, with added columns, which are blank in its empty rows."""
    _write(path, starmap(_side_by_side, batches))


def _side_by_side(batch: RawBatch, added: pl.DataFrame) -> RawBatch:
    cells = batch.cells.hstack(added)
    if batch.empty_rows:
        is_empty = pl.repeat(False, cells.height + len(batch.empty_rows), eager=True)
        is_empty.scatter([row + n_earlier for n_earlier, row in enumerate(batch.empty_rows)], True)
        rows = blank_where((~is_empty).cum_sum().cast(pl.Int64) - 1, is_empty)
        cells = pl.DataFrame([column.gather(rows) for column in cells])
    return replace(batch, cells=cells)


def _write(path: str | os.PathLike[str], batches: Iterable[RawBatch]) -> None:
    check_not_forked()
    if str(path) == "-":
        sys.stdout.flush()
        _write_delimited(sys.stdout.buffer, batches, ",")
        sys.stdout.buffer.flush()
        return
    writer = _choose_writer(path)
    with atomic_path(path) as draft:
        writer(draft, batches)


def check_writable(path: str | os.PathLike[str], table: bool = True) -> None:
    """Fail now, not after a long fit, if `path` cannot be written; with `table`, check its format too."""
    if table and str(path) == "-":
        return
    check_place(path)
    if table and _choose_writer(path) is _write_xlsx:
        import_xlsxwriter()


def _choose_writer(path: str | os.PathLike[str]) -> Writer:
    for suffix, writer in _WRITERS.items():
        if str(path).lower().endswith(suffix):
            return writer
    raise InputError(
        f"Cannot tell the format of {path} from its name. End it with one of {', '.join(_WRITERS)}."
    )


def _write_text(path: Path, batches: Iterable[RawBatch], delimiter: str, compress: bool = False) -> None:
    # Level 9, the default, takes many times as long for a file that is only a little smaller.
    with gzip.GzipFile(path, "wb", compresslevel=3, mtime=0) if compress else path.open("wb") as stream:
        _write_delimited(cast(IO[bytes], stream), batches, delimiter, directly=not compress)


def _write_delimited(
    stream: IO[bytes], batches: Iterable[RawBatch], delimiter: str, directly: bool = False
) -> None:
    """Given a stream, polars writes to its file descriptor, which would go round gzip or a redirection."""
    for position, batch in enumerate(batches):
        columns = [
            column if column.name in batch.verbatim else _without_formulas(column)
            for column in _flatten(batch.cells)
        ]
        if not position:
            names = pl.Series(batch.cells.columns)
            names = names.zip_with(names.is_in(batch.verbatim), _without_formulas(names))
            header = names.to_frame().transpose().write_csv(separator=delimiter, include_header=False)
            stream.write(header.encode("utf-8-sig" if batch.has_bom else "utf-8"))
            stream.flush()
        cells = pl.DataFrame(columns)
        style: dict[str, Any] = {"separator": delimiter, "include_header": False, "time_format": "%T%.f"}
        if directly:
            cells.write_csv(stream, **style)
            continue
        for piece in cells.iter_slices(1 + 1_000_000 // cells.width):
            stream.write(piece.write_csv(**style).encode())


def _without_formulas(column: pl.Series) -> pl.Series:
    """Put an apostrophe before each text that a spreadsheet would work out."""
    if not isinstance(column.dtype, pl.String | pl.Categorical | pl.Enum):
        return column
    cells = column.alias("cell")
    texts = (cells if cells.dtype == pl.String else cells.unique()).cast(pl.String)
    formulas = texts.filter(texts.str.contains(_FORMULA) & ~texts.str.contains(_HARMLESS)).unique()
    if formulas.is_empty():
        return column
    return cells.cast(pl.String).replace(formulas, "'" + formulas).alias(column.name)


def _write_parquet(path: Path, batches: Iterable[RawBatch]) -> None:
    """polars cannot append to Parquet, and a column's type is known only after the last batch."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        pieces: list[Path] = []
        for batch in batches:
            pieces.append(Path(folder, f"{len(pieces)}.parquet"))
            _sink_parquet(without_dictionaries(batch.cells.lazy()), pieces[-1])
        if len(pieces) == 1:
            pieces[0].replace(path)
            return
        scans = [pl.scan_parquet(piece, glob=False, hive_partitioning=False) for piece in pieces]
        _sink_parquet(pl.concat(scans or [pl.LazyFrame()], how="vertical_relaxed", parallel=False), path)


def _sink_parquet(rows: pl.LazyFrame, path: Path) -> None:
    try:
        rows.sink_parquet(path)
    except pl.exceptions.ComputeError as error:  # how polars reports a full disk
        raise OSError(str(error)) from error


def _write_xlsx(path: Path, batches: Iterable[RawBatch]) -> None:
    write_workbook(path, (_flatten(batch.cells) for batch in batches))


def _flatten(batch: pl.DataFrame) -> pl.DataFrame:
    """Spell out the Parquet types that a cell of text or of a spreadsheet cannot hold."""
    texts = []
    for column, dtype in zip(batch, batch.dtypes, strict=True):
        if dtype.is_nested():
            cells = [
                None if cell is None else json.dumps(cell, ensure_ascii=False, default=str)
                for cell in column.to_list()
            ]
            texts.append(pl.Series(column.name, cells, pl.String))
        elif isinstance(dtype, pl.Binary):
            texts.append(column.bin.encode("hex"))
        elif isinstance(dtype, pl.Duration):
            texts.append(pl.Series(column.name, map(_elapsed, column), pl.String))
    return batch.with_columns(texts) if texts else batch


def _elapsed(duration: timedelta | None) -> str | None:
    """As a spreadsheet writes it: 26:03:07.5."""
    if duration is None:
        return None
    minutes, seconds = divmod(abs(duration), timedelta(minutes=1))
    clock = f"{minutes // 60}:{minutes % 60:02}:{seconds.total_seconds():09f}".rstrip("0").rstrip(".")
    return "-" * (duration < timedelta()) + clock


_WRITERS: dict[str, Writer] = {
    ".csv": partial(_write_text, delimiter=","),
    ".tsv": partial(_write_text, delimiter="\t"),
    ".csv.gz": partial(_write_text, delimiter=",", compress=True),
    ".tsv.gz": partial(_write_text, delimiter="\t", compress=True),
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}
