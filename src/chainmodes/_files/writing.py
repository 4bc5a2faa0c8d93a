"""Writing a table, batch by batch."""

import gzip
import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path
from typing import IO, cast

import polars as pl

from .._errors import InputError
from .atomic import atomic_path, check_place
from .batches import without_dictionaries
from .workbook_writing import import_xlsxwriter, write_workbook

Writer = Callable[[Path, Iterable[pl.DataFrame]], None]


def write_table(path: str | os.PathLike[str], batches: Iterable[pl.DataFrame]) -> None:
    """Write batches with the same columns in the format that the suffix names; "-" is standard output."""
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


def _write_text(path: Path, batches: Iterable[pl.DataFrame], delimiter: str, compress: bool = False) -> None:
    # Level 9, the default, takes many times as long for a file that is only a little smaller.
    with gzip.GzipFile(path, "wb", compresslevel=3, mtime=0) if compress else path.open("wb") as stream:
        _write_delimited(cast(IO[bytes], stream), batches, delimiter, directly=not compress)


def _write_delimited(
    stream: IO[bytes], batches: Iterable[pl.DataFrame], delimiter: str, directly: bool = False
) -> None:
    """Given a stream, polars writes to its file descriptor, which would go round gzip or a redirection."""
    with_header = True
    for batch in map(_flatten, batches):
        if directly:
            batch.write_csv(stream, separator=delimiter, include_header=with_header)
            with_header = False
            continue
        for piece in batch.iter_slices(1 + 1_000_000 // batch.width) if batch.height else [batch]:
            stream.write(piece.write_csv(separator=delimiter, include_header=with_header).encode())
            with_header = False


def _write_parquet(path: Path, batches: Iterable[pl.DataFrame]) -> None:
    """polars cannot append to Parquet, and a column's type is known only after the last batch."""
    with tempfile.TemporaryDirectory(dir=path.parent) as folder:
        pieces: list[Path] = []
        for batch in batches:
            pieces.append(Path(folder, f"{len(pieces)}.parquet"))
            _sink_parquet(without_dictionaries(batch.lazy()), pieces[-1])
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


def _write_xlsx(path: Path, batches: Iterable[pl.DataFrame]) -> None:
    write_workbook(path, map(_flatten, batches))


def _flatten(batch: pl.DataFrame) -> pl.DataFrame:
    """Spell out the Parquet types that a cell of text or of a spreadsheet cannot hold."""
    texts = []
    for column in batch:
        if column.dtype.is_nested():
            cells = [
                None if cell is None else json.dumps(cell, ensure_ascii=False, default=str)
                for cell in column.to_list()
            ]
            texts.append(pl.Series(column.name, cells, pl.String))
        elif column.dtype == pl.Binary:
            texts.append(column.bin.encode("hex"))
        elif column.dtype == pl.Duration:
            texts.append(column.dt.to_string())
    return batch.with_columns(texts) if texts else batch


_WRITERS: dict[str, Writer] = {
    ".csv": partial(_write_text, delimiter=","),
    ".tsv": partial(_write_text, delimiter="\t"),
    ".csv.gz": partial(_write_text, delimiter=",", compress=True),
    ".tsv.gz": partial(_write_text, delimiter="\t", compress=True),
    ".parquet": _write_parquet,
    ".xlsx": _write_xlsx,
}
