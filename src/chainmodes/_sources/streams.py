"""Files and polars LazyFrames, which are read a batch at a time."""

from abc import abstractmethod
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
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
from .._forking import check_not_forked
from .._table import ColumnOptions, Name, RawTable, Schema, Table
from .._table.frames import names_of
from .._table.remarks import gathered
from .source import Reader, Source

MOST_CELLS_IN_MEMORY = 60_000_000
BATCH_CELLS = 4_000_000


class _Stream(Source):
    @abstractmethod
    def frames(self) -> Iterator[pl.DataFrame | FileTable]:
        """The rows in order; at least one frame."""

    def names(self) -> list[Name]:
        return names_of(next(self.frames()))

    def read(self, reader: Reader, threads: Threads, cleanup: ExitStack) -> Parts[RawTable]:
        _progress.report("Reading")
        frames = _progress.counted(self.frames())
        return ScratchParts(map(lambda frame: reader(frame, threads), frames), threads, cleanup)  # noqa: C417

    def per_row(self, function: Callable[[Any, Threads], NDArray], threads: Threads) -> NDArray:
        return spooled(function(frame, threads) for frame in self.frames())


class LazySource(_Stream):
    def __init__(self, frame: pl.LazyFrame) -> None:
        check_not_forked()
        self._frame = frame

    def frames(self) -> Iterator[pl.DataFrame]:
        schema = self._frame.collect_schema()
        yield pl.DataFrame(schema=schema)
        yield from self._frame.collect_batches(chunk_size=BATCH_CELLS // max(len(schema), 1))


class FileSource(_Stream):
    """A file, or a folder or glob of parts. It is read once if it fits in memory, and else streamed.

    A file for a `fitted` schema is read as the fitted one was, where `options` say nothing.
    """

    def __init__(
        self, source: str | PathLike[str], options: ReadOptions | None = None, fitted: Schema | None = None
    ) -> None:
        check_not_forked()
        options = options or ReadOptions()
        self._source, self.options = source, options.following(fitted.file) if fitted else options
        self.parts = find_parts(source)
        self.is_streamed = sum(map(_estimated_cells, self.parts)) > MOST_CELLS_IN_MEMORY
        self.notes: dict[str, None] = {}
        """How the file was read, so far: an ordered set of sentences."""

    @cached_property
    def _whole(self) -> FileTable:
        return read_file(self._source, self.options)

    def batches(self) -> Iterator[FileTable]:
        for batch in (
            read_batches(self.parts, self.options, BATCH_CELLS) if self.is_streamed else [self._whole]
        ):
            self.notes |= dict.fromkeys(batch.notes)
            yield batch

    def frames(self) -> Iterator[FileTable]:
        return self.batches()

    @contextmanager
    def table(self, options: ColumnOptions, threads: Threads) -> Iterator[Table]:
        with super().table(options, threads) as table:
            phrases = gathered(remark for remark in table.remarks if not remark.is_guess)
            self.notes |= dict.fromkeys(f"In {phrase}." for phrase in phrases)
            yield table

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
