"""Frames and arrays in and out."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from .._engines import SERIAL, Threads
from .._errors import MAX_COLUMNS, InputError
from .._forking import check_not_forked
from .arrays import as_matrix, read_matrix
from .columns import Kind, find_column
from .levels import Name
from .raw import AS_ASKED, FileCells, FileFacts, RawColumn, RawTable, Unread, checked_weights
from .rows import column_blocks
from .texts import is_polars_text, read_texts
from .writing import weights_of

KindsOf = Callable[[Sequence[Name]], Mapping[Name, Kind]]


class _Frame(NamedTuple):
    series: dict[Name, Any]
    n_rows: int
    library: str


def read_frame(
    data: Any, kinds_of: KindsOf = lambda names: {}, threads: Threads = SERIAL, weights: Any = None
) -> RawTable:
    """Read a pandas, polars or pyarrow frame, a 2-D array, or a list of rows.

    `kinds_of` gives the kinds already settled for some of the column names: an ignored column is not
    read at all, and a categorical one keeps its text. `weights` may be the name of a column.
    """
    if (frame := _as_frame(data)) is None:
        n_rows, n_columns = (matrix := as_matrix(data)).shape
        _check_width(n_rows, n_columns)
        columns = read_matrix(matrix, kinds_of(range(n_columns)), threads.for_columns(n_rows, n_columns))
        return RawTable(dict(enumerate(columns)), n_rows, checked_weights(weights, n_rows))

    (series, n_rows, library), file = frame, data.facts if isinstance(data, FileCells) else None
    _check_width(n_rows, len(names := list(series)))
    kinds = kinds_of(names)
    blocks = threads.for_columns(n_rows, len(names)).map(
        lambda block: _read_block({name: series[name] for name in names[block]}, kinds, file),
        column_blocks(len(names), n_rows),
    )
    named = dict(zip(names, chain.from_iterable(blocks), strict=True))
    if isinstance(weights, str):
        name = find_column(weights, names)
        weights = weights_of(name, _read_columns({name: series[name]}, {}, file)[name], file)
    return RawTable(named, n_rows, checked_weights(weights, n_rows), library, file)


def _read_block(
    series: dict[Name, Any], kinds: Mapping[Name, Kind], file: FileFacts | None
) -> list[RawColumn]:
    """What a file declares to be nominal or ordinal is read as categories."""
    wanted = {name: column for name, column in series.items() if kinds.get(name) is not Kind.IGNORED}
    headings = file.headings if file else {}
    declared = [
        name for name in wanted if name in headings and headings[name].measure in ("nominal", "ordinal")
    ]
    settled = dict.fromkeys(declared, Kind.NOMINAL) | {name: kinds[name] for name in wanted if name in kinds}
    found = _read_columns(wanted, settled, file)
    for name in declared:
        if not isinstance(column := found[name], Unread):
            found[name] = replace(column.categories, is_declared=True)
    return [found[name] if name in found else Unread(AS_ASKED) for name in series]


def _read_columns(
    series: dict[Name, Any], kinds: Mapping[Name, Kind], file: FileFacts | None
) -> dict[Name, RawColumn]:
    found: dict[Name, RawColumn] = {}
    if texts := {name: column for name, column in series.items() if is_polars_text(column)}:
        found.update(zip(texts, read_texts([*texts.values()], [*map(kinds.get, texts)], file), strict=True))
    if others := [name for name in series if name not in texts]:
        from .series import read_series  # and with it narwhals, which a text file does without

        found |= {name: read_series(series[name], kinds.get(name), file) for name in others}
    return found


def names_of(data: Any) -> list[Name]:
    """The names of the columns of whatever `read_frame` reads."""
    frame = _as_frame(data)
    return list(frame.series if frame else range(as_matrix(data).shape[1]))


def _as_frame(data: Any) -> _Frame | None:
    if isinstance(data, np.ndarray | list):
        return None
    if isinstance(data, FileCells):
        data = data.frame
    if type(data).__name__ == "RecordBatch":
        data = sys.modules["pyarrow"].table(data)
    if (pl := sys.modules.get("polars")) and isinstance(data, pl.DataFrame):
        check_not_forked()
        return _Frame(dict(zip(data.columns, data, strict=True)), len(data), "polars")
    import narwhals as nw

    try:
        frame = nw.from_native(data, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"Column names must be distinct. Rename the repeats: {error}") from None
    if not isinstance(frame, nw.DataFrame):
        return None
    if frame.implementation.is_polars():
        return _as_frame(frame.to_native())
    series = {_plain_name(name): frame.get_column(name) for name in frame.columns}
    return _Frame(series, len(frame), str(frame.implementation.value))


def write_frame(columns: Mapping[Name, Sequence[Any]], library: str) -> Any:
    """A frame of the named library, or an array for "numpy"; polars stands in for an absent library."""
    if library == "numpy":
        cells = np.array(list(columns.values()), object).T
        if all(isinstance(cell, int | float) for cell in cells.flat):
            return np.array(cells.tolist())
        return cells
    if library == "pandas" and find_spec("pandas"):
        import pandas as pd

        return pd.DataFrame(dict(columns))
    typed = {str(name): _of_one_type(values) for name, values in columns.items()}
    backend: Any = "pyarrow" if library == "pyarrow" and find_spec("pyarrow") else "polars"
    if backend == "polars":
        check_not_forked()
    import narwhals as nw

    return nw.from_dict(typed, backend=backend).to_native()


def _of_one_type(values: Sequence[Any]) -> Sequence[Any]:
    if isinstance(values, np.ndarray) and values.dtype.kind == "f":
        return values
    types = {type(value) for value in values if value is not None}
    convert = float if types == {int, float} else str
    return [value if len(types) < 2 or value is None else convert(value) for value in values]


def _plain_name(name: Any) -> Name:
    return name if isinstance(name, str) else int(name) if isinstance(name, int | np.integer) else str(name)


def _check_width(n_rows: int, n_columns: int) -> None:
    if n_columns == 0:
        raise InputError(
            f"The table has 0 feature(s) (shape=({n_rows}, 0)) while a minimum of 1 is required."
        )
    if n_columns > MAX_COLUMNS:
        raise InputError(f"The table has {n_columns:,} columns; the limit is {MAX_COLUMNS:,}. Keep fewer.")
