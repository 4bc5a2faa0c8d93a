"""Frames and arrays in and out."""

import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from itertools import pairwise
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from .._engines import SERIAL, Threads
from .._errors import MAX_COLUMNS, InputError
from .._forking import check_not_forked
from .._kernels.transposing import transpose
from .columns import Kind, find_column
from .levels import Name
from .raw import (
    AS_ASKED,
    FileCells,
    RawColumn,
    RawTable,
    Unread,
    frozen,
)
from .series import read_array, read_column, read_series
from .writing import weights_of

KindsOf = Callable[[Sequence[Name]], Mapping[Name, Kind]]


def read_frame(
    data: Any, kinds_of: KindsOf = lambda names: {}, threads: Threads = SERIAL, weights: Any = None
) -> RawTable:
    """Read a pandas, polars or pyarrow frame, a 2-D array, or a list of rows.

    `kinds_of` gives the kinds already settled for some of the column names: an ignored column is not
    read at all, and a categorical one keeps its text. `weights` may be the name of a column.
    """
    frame, file = _as_frame(data), data.facts if isinstance(data, FileCells) else None
    if not isinstance(frame, nw.DataFrame):
        return _read_matrix(_as_matrix(data), kinds_of, threads).weighted(weights)

    _check_width(*frame.shape)
    series = {_plain_name(name): frame.get_column(name) for name in frame.columns}
    kinds = kinds_of(list(series))
    columns = threads.for_columns(*frame.shape).run(
        lambda name: read_column(name, series[name], kinds.get(name), file), series
    )
    named = dict(zip(series, columns, strict=True))
    if isinstance(weights, str):
        name = find_column(weights, list(series))
        weights = weights_of(name, read_series(series[name], None, file), file)
    return RawTable(named, len(frame), None, str(frame.implementation.value), file).weighted(weights)


def names_of(data: Any) -> list[Name]:
    """The names of the columns of whatever `read_frame` reads."""
    frame = _as_frame(data)
    if isinstance(frame, nw.DataFrame):
        return [_plain_name(name) for name in frame.columns]
    return list(range(_as_matrix(data).shape[1]))


def _as_frame(data: Any) -> Any:
    if isinstance(data, FileCells):
        data = data.frame
    if type(data).__name__ == "RecordBatch":
        data = sys.modules["pyarrow"].table(data)
    if type(data).__module__.startswith("polars"):
        check_not_forked()
    try:
        return nw.from_native(data, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"Column names must be distinct. Rename the repeats: {error}") from None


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
    return nw.from_dict(typed, backend=backend).to_native()


def _of_one_type(values: Sequence[Any]) -> list[Any]:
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


def _as_matrix(data: Any) -> NDArray:
    if hasattr(data, "toarray"):
        raise InputError("Sparse matrices are not supported. Pass the original columns, or X.toarray().")
    # Left to itself, NumPy would turn the numbers in a list of mixed rows into text.
    matrix = np.array(data, object) if isinstance(data, list | tuple) else np.asarray(data)
    if np.ma.is_masked(data):
        matrix = np.array(data.tolist(), object)  # masked cells become None
    if matrix.dtype.names and matrix.ndim == 1:
        matrix = np.array(matrix.tolist(), object)
    if matrix.ndim != 2:
        raise InputError(
            f"Expected a table whose rows all have the same length, but got {matrix.ndim} dimension(s). "
            "Reshape your data: [[a], [b]] is one column, and [[a, b]] is one row."
        )
    if matrix.dtype.kind == "c":
        raise InputError("Complex data not supported. Pass the real and imaginary parts as two columns.")
    return matrix


def _read_matrix(matrix: NDArray, kinds_of: KindsOf, threads: Threads) -> RawTable:
    _check_width(*matrix.shape)
    threads = threads.for_columns(*matrix.shape)
    kinds, columns = kinds_of(range(matrix.shape[1])), _transposed(matrix, threads)

    def read(j: int) -> RawColumn:
        return Unread(AS_ASKED) if kinds.get(j) is Kind.IGNORED else read_array(columns[j])

    return RawTable(dict(enumerate(threads.run(read, range(len(columns))))), len(matrix))


def _transposed(matrix: NDArray, threads: Threads) -> NDArray:
    """The columns of a matrix. Reading them one by one would drag every row through the cache each time."""
    kind, is_large = matrix.dtype.kind, matrix.size > 100_000
    if not (is_large and kind in "iuf" and matrix.flags.c_contiguous and matrix.dtype.isnative):
        return matrix.T
    if matrix.dtype == np.float16:
        return matrix.T
    fits_bytes = matrix.dtype == np.uint8 or (kind != "f" and np.bitwise_or.reduce(matrix, None) >> 8 == 0)
    out = np.empty(matrix.shape[::-1], np.uint8 if fits_bytes else matrix.dtype)
    bounds = np.linspace(0, len(matrix), 2 * threads.count + 1).astype(int).tolist()
    threads.run(lambda span: transpose(frozen(matrix), *span, out), pairwise(bounds))
    return out
