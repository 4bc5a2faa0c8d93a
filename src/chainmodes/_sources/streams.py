"""Files and polars LazyFrames, which are read a batch at a time."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any

import polars as pl
from numpy.typing import NDArray

from .. import _progress
from .._engines import MemoryParts, Parts, Threads
from .._engines.scratch import ScratchParts, spooled
from .._files import FileTable, ReadOptions, find_parts, read_batches, read_file
from .._precedent import Precedent
from .._table import ColumnOptions, RawTable, Table
from .source import Reader, Source

MOST_CELLS_IN_MEMORY = 60_000_000
BATCH_CELLS = 4_000_000


class _Stream(Source):
    @abstractmethod
    def frames(self) -> Iterator[pl.DataFrame]:
        """The rows in order; at least one frame."""

    def read(self, reader: Reader, threads: Threads, cleanup: ExitStack) -> Parts[RawTable]:
        _progress.report("Reading")
        frames = _progress.counted(self.frames())
        return ScratchParts(map(lambda frame: reader(frame, threads), frames), threads, cleanup)  # noqa: C417

    def per_row(self, function: Callable[[Any, Threads], NDArray], threads: Threads) -> NDArray:
        return spooled(function(frame, threads) for frame in self.frames())


class LazySource(_Stream):
    def __init__(self, frame: pl.LazyFrame) -> None:
        self._frame = frame

    def frames(self) -> Iterator[pl.DataFrame]:
        schema = self._frame.collect_schema()
        yield pl.DataFrame(schema=schema)
        yield from self._frame.collect_batches(chunk_size=BATCH_CELLS // max(len(schema), 1))


class FileSource(_Stream):
    """A file, or a folder or glob of parts. It is read once if it fits in memory, and else streamed."""

    def __init__(self, source: str | PathLike[str], options: ReadOptions | None = None) -> None:
        self._source, self.options = source, options or ReadOptions()
        self.parts = find_parts(source)
        self.is_streamed = sum(map(_estimated_cells, self.parts)) > MOST_CELLS_IN_MEMORY
        self.notes: dict[str, None] = {}
        """How the file was read, so far: an ordered set of sentences."""
        self.precedent = Precedent()

    @cached_property
    def _whole(self) -> FileTable:
        return read_file(self._source, self.options)

    def batches(self) -> Iterator[FileTable]:
        for batch in (
            read_batches(self.parts, self.options, BATCH_CELLS) if self.is_streamed else [self._whole]
        ):
            self.notes |= dict.fromkeys(batch.notes)
            self.precedent = batch.precedent
            yield batch

    @contextmanager
    def table(self, options: ColumnOptions, threads: Threads) -> Iterator[Table]:
        with super().table(options, threads) as table:
            used = {str(column.name) for column in table.schema.used}
            notations = {
                name: notation for name, notation in self.precedent.notations.items() if name in used
            }
            precedent = replace(self.precedent, notations=notations)
            yield replace(table, schema=replace(table.schema, precedent=precedent))

    def frames(self) -> Iterator[pl.DataFrame]:
        return (batch.values for batch in self.batches())

    def read(self, reader: Reader, threads: Threads, cleanup: ExitStack) -> Parts[RawTable]:
        if self.is_streamed:
            return super().read(reader, threads, cleanup)
        _progress.report("Reading")
        return MemoryParts([reader(frame, threads) for frame in self.frames()], threads)


def _estimated_cells(part: Path) -> int:
    """Parquet states its shape, and text has a delimiter per cell; gzip packs about two cells in a byte."""
    if not part.is_file():  # a pipe can be read only once, so it is held in memory
        return 0
    if part.suffix.lower() in (".parquet", ".pq"):
        with suppress(pl.exceptions.PolarsError):  # reading will name the damage
            scan = pl.scan_parquet(part, glob=False)
            return scan.select(pl.len()).collect().item() * len(scan.collect_schema())
    if part.suffix.lower() == ".gz":
        return 2 * part.stat().st_size
    with part.open("rb") as file:
        head = file.read(2**16)
    return part.stat().st_size * sum(map(head.count, b",;\t|\n")) // max(len(head), 1)
