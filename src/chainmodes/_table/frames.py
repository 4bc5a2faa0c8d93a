"""Frames and arrays in and out, each by its own library's fastest route."""

import sys
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from importlib.util import find_spec
from itertools import count, pairwise
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from .._engines import SERIAL, Threads
from .._errors import MAX_COLUMNS, MAX_LEVELS, InputError
from .._kernels.transposing import transpose
from .columns import Kind, Name, find_column
from .levels import as_number, plain
from .raw import TOO_MANY_VALUES, Categories, Numbers, RawColumn, RawTable, Unread, frozen, of_numbers

KindsOf = Callable[[Sequence[Name]], Mapping[Name, Kind]]


def read_frame(
    data: Any, kinds_of: KindsOf = lambda names: {}, threads: Threads = SERIAL, weights: Any = None
) -> RawTable:
    """Read a pandas, polars or pyarrow frame, a 2-D array, or a list of rows.

    `kinds_of` gives the kinds already settled for some of the column names: an ignored column is not
    read at all, and dates are read only when they have a kind. `weights` may be the name of a column.
    """
    if type(data).__name__ == "RecordBatch":
        data = sys.modules["pyarrow"].table(data)
    try:
        frame = nw.from_native(data, eager_only=True, pass_through=True)
    except nw.exceptions.DuplicateError as error:
        raise InputError(f"Column names must be distinct. Rename the repeats: {error}") from None
    if not isinstance(frame, nw.DataFrame):
        return _read_matrix(_as_matrix(data), kinds_of, threads).weighted(weights)

    _check_width(*frame.shape)
    series = {_plain_name(name): frame.get_column(name) for name in frame.columns}
    kinds = kinds_of(list(series))
    columns = threads.for_work(len(frame) * len(series)).run(
        lambda name: _read_series(series[name], kinds.get(name)), series
    )
    named = dict(zip(series, columns, strict=True))
    if isinstance(weights, str):
        weights = series[find_column(weights, list(series))].to_numpy()
    return RawTable(named, len(frame), library=str(frame.implementation.value)).weighted(weights)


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


def _read_series(series: nw.Series, kind: Kind | None) -> RawColumn:
    dtype, native = series.dtype, series.to_native()
    if kind is Kind.IGNORED:
        return Unread("as asked")
    if dtype.is_nested():
        return Unread("holds lists or records")
    if dtype.is_temporal():
        if kind is None:
            return Unread("holds dates or times")
        if kind.is_numeric and dtype in (nw.Date, nw.Datetime):
            return _read_series(series.dt.timestamp("ms"), kind)
        if kind.is_numeric and dtype == nw.Duration:
            return _read_series(series.dt.total_milliseconds(), kind)
        return _read_cells(series)
    if dtype.is_float() or dtype.is_decimal():
        return of_numbers((series if dtype.is_float() else series.cast(nw.Float64)).to_numpy())
    if dtype.is_integer() or dtype == nw.Boolean:
        return _read_whole(series)
    if dtype == nw.Binary or (dtype == nw.Object and series.implementation.is_polars()):
        return _read_cells(series)
    encode = {"polars": _encode_polars, "pyarrow": _encode_arrow}.get(series.implementation.value)
    column = (encode or _encode_pandas)(native)
    if isinstance(column, Categories) and isinstance(dtype, nw.Categorical | nw.Enum):
        return replace(column, is_declared=True)
    return column


def _read_whole(series: nw.Series) -> RawColumn:
    """Integers or booleans. With blanks they need floats, which hold only 53 bits."""
    if not series.null_count() and series.dtype not in (nw.Int128, nw.UInt128):
        return _read_array(series.to_numpy())
    known = series.drop_nulls()
    if series.dtype == nw.Boolean or not len(known) or max(-int(known.min()), int(known.max())) > 2**53:
        return _read_cells(series)
    column = of_numbers(series.cast(nw.Float64).to_numpy())
    if isinstance(column, Numbers):
        return column
    return replace(column, values=[None if value is None else int(value) for value in column.values])


def _read_cells(series: nw.Series) -> RawColumn:
    """The slow route, for rare types."""
    return _read_objects(np.fromiter(series.to_list(), object, len(series)))


def _from_dictionary(indices: NDArray, values_at: Callable[[NDArray], list], order: Any = None) -> RawColumn:
    """Wrap codes in which -1 is a blank."""
    if indices.max(initial=0) > MAX_LEVELS:  # spare a column of identifiers its trip through Python
        slots = np.flatnonzero(np.bincount(indices[indices >= 0]))
        if len(slots) > MAX_LEVELS and any(as_number(str(value)) is None for value in values_at(slots[:100])):
            return TOO_MANY_VALUES

    def look_up(slots: NDArray) -> list:
        known = slots[slots >= 0]
        return [None] * (len(slots) - len(known)) + values_at(known)

    column = Categories.of(indices, look_up)
    return column if order is None else replace(column, order=[plain(level) for level in order])


def _encode_pandas(series: Any) -> RawColumn:
    if series.dtype == "category":
        levels = series.cat.categories
        order = levels.tolist() if series.cat.ordered else None
        return _from_dictionary(series.array.codes, lambda slots: levels[slots].tolist(), order)
    if series.dtype == object and (numbers := _as_numbers(series.to_numpy())) is not None:
        return numbers
    try:
        indices, values = series.factorize()
    except TypeError:  # a cell that cannot be hashed
        return Unread("holds lists or records")
    return _from_dictionary(indices, lambda slots: values.take(slots).tolist())


def _encode_polars(series: Any) -> RawColumn:
    pl = sys.modules["polars"]
    if not isinstance(series.dtype, pl.Enum | pl.Categorical):
        series = series.cast(pl.String).cast(pl.Categorical(pl.Categories.random()))
    indices = series.to_physical()
    if indices.has_nulls():
        indices = indices.cast(pl.Int32).fill_null(-1)
    is_ordered = isinstance(series.dtype, pl.Enum)

    def values_at(slots: NDArray) -> list:
        return pl.Series(slots).cast(series.to_physical().dtype).cat.to(series.dtype).to_list()

    return _from_dictionary(indices.to_numpy(), values_at, series.dtype.categories if is_ordered else None)


def _encode_arrow(chunks: Any) -> RawColumn:
    if chunks.type == "string_view":  # which Arrow cannot look up by position
        chunks = chunks.cast("large_string")
    array = chunks.dictionary_encode().combine_chunks()
    indices = array.indices.cast("int32").fill_null(-1) if array.null_count else array.indices
    order = array.dictionary.to_pylist() if array.type.ordered else None
    return _from_dictionary(indices.to_numpy(), lambda at: array.dictionary.take(at).to_pylist(), order)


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
    threads = threads.for_work(matrix.size)
    kinds, columns = kinds_of(range(matrix.shape[1])), _transposed(matrix, threads)

    def read(j: int) -> RawColumn:
        return Unread("as asked") if kinds.get(j) is Kind.IGNORED else _read_array(columns[j])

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


def _read_array(values: NDArray) -> RawColumn:
    if values.dtype.kind in "biuf":
        return of_numbers(values)
    if values.dtype.kind in "mM":
        return Unread("holds dates or times")
    return _as_numbers(values) or _read_objects(values)


def _as_numbers(values: NDArray) -> Categories | Numbers | None:
    """An object array of measurements as numbers, which spares it a dictionary as long as itself."""
    if values.dtype != object or not len(values) or not isinstance(values[0], float):
        return None
    cells = values.tolist()
    if not set(map(type, cells)) <= {float, int, np.float64, type(None)}:
        return None
    return of_numbers(np.array(cells, np.float64))


def _read_objects(values: NDArray) -> RawColumn:
    slot_of: dict[Any, int] = defaultdict(count().__next__)
    try:
        indices = np.fromiter(map(slot_of.__getitem__, values.tolist()), np.int64, len(values))
    except TypeError:
        return Unread("holds lists or records")
    return Categories.of(indices, lambda slots: slot_of)
