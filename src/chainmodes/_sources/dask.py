"""Tables that Dask workers read: a Dask DataFrame, or files that every worker can open."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import dask
from distributed import Client
from numpy.typing import NDArray

from .._engines import SERIAL, Parts, Threads
from .._engines.distributed import DaskParts
from .._errors import InputError
from .._files import ReadOptions, part_readers
from .._table import ColumnOptions, Name, RawTable, Table
from .._table.frames import names_of
from .source import Reader, Source
from .streams import BATCH_CELLS, FileSource


class DaskSource(Source):
    is_lazy = True

    def __init__(self, frame: Any) -> None:
        self._frame = frame

    def names(self) -> list[Name]:
        return names_of(self._frame._meta)

    def read(self, reader: Reader, threads: Threads, cleanup: ExitStack) -> Parts[RawTable]:
        frames = DaskParts[Any]([dask.delayed(list)([frame]) for frame in self._frame.to_delayed()])
        return frames.convert(lambda frame, threads: [reader(frame, threads)])

    def per_row(self, function: Callable[[Any, Threads], NDArray], threads: Threads) -> Any:
        """A lazy Series or DataFrame with the same index."""

        def apply(partition: Any) -> Any:
            import pandas as pd

            values = function(partition, SERIAL)
            return (pd.Series if values.ndim == 1 else pd.DataFrame)(values, index=partition.index)

        return self._frame.map_partitions(apply, meta=apply(self._frame._meta))


class DaskFiles(FileSource):
    """Files that the workers of a running cluster read, each its own parts. Labelling stays here."""

    def __init__(self, source: str, options: ReadOptions, scheduler: str) -> None:
        super().__init__(source, options)
        self._scheduler, self.is_streamed = scheduler, True
        if not all(part.is_file() for part in self.parts):
            raise InputError("Workers cannot read a pipe. Give --scheduler files that they all can see.")

    @contextmanager
    def table(self, options: ColumnOptions, threads: Threads) -> Iterator[Table]:
        with (
            Client(self._scheduler, timeout=10),
            super().table(options, threads) as table,
        ):
            yield table

    def read(self, reader: Reader, threads: Threads, cleanup: ExitStack) -> Parts[RawTable]:
        next(self.batches())  # for the notes on how the file is read
        parts = DaskParts.of(part_readers(self.parts, self.options, BATCH_CELLS))
        return parts.convert(lambda frames, threads: [reader(frame, threads) for frame in frames()])
