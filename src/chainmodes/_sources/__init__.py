"""Whatever a user passes as a table, and the engine that suits it."""

import sys
from os import PathLike
from typing import Any

from .._table import Schema
from .source import FrameSource, Source

__all__ = ["FrameSource", "Source", "source_of"]


def source_of(data: Any, fitted: Schema | None = None) -> Source:
    """Recognise a table without importing a library that the user has not imported already.

    A file for a `fitted` schema is read as the fitted one was.
    """
    if isinstance(data, Source):
        return data
    if isinstance(data, str | PathLike):
        from .streams import FileSource

        return FileSource(data, fitted=fitted)
    if _is_instance(data, "polars", "LazyFrame"):
        from .streams import LazySource

        return LazySource(data)
    if _is_instance(data, "dask.dataframe", "DataFrame"):
        from .dask import DaskSource

        return DaskSource(data)
    return FrameSource(data)


def _is_instance(data: Any, module: str, name: str) -> bool:
    return isinstance(data, getattr(sys.modules.get(module), name, ()))
