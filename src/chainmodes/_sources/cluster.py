"""Tables that Dask workers read: a Dask DataFrame, or files that every worker can open."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

import dask
from numpy.typing import NDArray

from .._engines import SERIAL, Parts, Threads
from .._engines.distributed import DaskParts
from .._table import RawTable
from .source import Reader, Source


class DaskSource(Source):
    is_lazy = True

    def __init__(self, frame: Any) -> None:
        self._frame = frame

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
