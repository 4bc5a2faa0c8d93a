"""NumPy arrays and lists of rows as raw columns."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import count, pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engines import Threads
from .._errors import InputError
from .._kernels.transposing import transpose
from .columns import Kind
from .levels import Name
from .raw import AS_ASKED, DATES, Categories, Numbers, RawColumn, Unread, frozen, of_numbers

_IN_CACHE = 100_000  # cells


def as_matrix(data: Any) -> NDArray:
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


def read_matrix(matrix: NDArray, kinds: Mapping[Name, Kind], threads: Threads) -> list[RawColumn]:
    columns = _transposed(matrix, threads)

    def read(j: int) -> RawColumn:
        return Unread(AS_ASKED) if kinds.get(j) is Kind.IGNORED else read_array(columns[j])

    return threads.run(read, range(len(columns)))


def _transposed(matrix: NDArray, threads: Threads) -> NDArray:
    """The columns of a matrix. Reading them one by one would drag every row through the cache each time."""
    kind = matrix.dtype.kind
    if (
        not (kind in "iuf" and matrix.flags.c_contiguous and matrix.dtype.isnative)
        or matrix.dtype == np.float16
    ):
        return matrix.T
    fits_bytes = matrix.dtype == np.uint8 or (kind != "f" and np.bitwise_or.reduce(matrix, None) >> 8 == 0)
    out = np.empty(matrix.shape[::-1], np.uint8 if fits_bytes else matrix.dtype)
    if matrix.size <= _IN_CACHE:
        out[:] = matrix.T
        return frozen(out)
    bounds = np.linspace(0, len(matrix), 2 * threads.count + 1).astype(int).tolist()
    threads.run(lambda span: transpose(frozen(matrix), *span, out), pairwise(bounds))
    return frozen(out)


def read_array(values: NDArray) -> RawColumn:
    if values.dtype.kind in "biuf":
        return of_numbers(values)
    if values.dtype.kind == "M":
        milliseconds = values.astype("datetime64[ms]").astype(np.float64)
        return Numbers(np.where(np.isnat(values), np.nan, milliseconds), is_date=True)
    if values.dtype.kind == "m":
        return Unread(DATES)
    return as_numbers(values) or read_objects(values)


def as_numbers(values: NDArray) -> Categories | Numbers | None:
    """An object array of measurements as numbers, which spares it a dictionary as long as itself."""
    if values.dtype != object or not len(values) or not isinstance(values[0], float):
        return None
    cells = values.tolist()
    if not set(map(type, cells)) <= {float, int, np.float64, type(None)}:
        return None
    return of_numbers(np.array(cells, np.float64))


def read_objects(values: NDArray) -> RawColumn:
    slot_of: dict[Any, int] = defaultdict(count().__next__)
    try:
        indices = np.fromiter(map(slot_of.__getitem__, values.tolist()), np.int64, len(values))
    except TypeError:
        return Unread("holds lists or records")
    return Categories.of(indices, lambda slots: slot_of)
