"""One column of any frame, by its own library's fastest route."""

import sys
from dataclasses import replace
from typing import Any

import narwhals as nw
import numpy as np

from .arrays import as_numbers, read_array, read_objects
from .columns import Kind
from .dictionary import Dictionary
from .raw import DATES, FileFacts, Numbers, RawColumn, Unread, of_numbers
from .texts import read_texts


def read_series(column: Any, kind: Kind | None, file: FileFacts | None) -> RawColumn:
    series = nw.from_native(column, series_only=True)
    is_polars = series.implementation.is_polars()
    if is_polars and series.name.startswith(("*", "^")):  # which it would take for a pattern
        series = series.alias("cell")
    native = series.to_native()
    if isinstance(getattr(native, "dtype", None), np.dtype) and native.dtype.kind in "biuf":
        return of_numbers(native.to_numpy())  # a pandas column with no blanks but NaN
    dtype = series.dtype
    keeps_text = kind is not None and kind.is_categorical
    if dtype == nw.Unknown and (usual := _of_usual_type(native)) is not None:
        return read_series(usual, kind, file)
    if dtype.is_nested():
        return Unread("holds lists or records")
    if dtype.is_temporal():
        if not keeps_text and dtype in (nw.Date, nw.Datetime):
            return Numbers(series.dt.timestamp("ms").cast(nw.Float64).to_numpy(), is_date=True)
        if kind is None:
            return Unread(DATES)
        if kind.is_numeric and dtype == nw.Duration:
            return read_series(series.dt.total_milliseconds(), kind, file)
        return _read_cells(series)
    if dtype.is_float() or dtype.is_decimal():
        return of_numbers((series if dtype.is_float() else series.cast(nw.Float64)).to_numpy())
    if dtype.is_integer() or dtype == nw.Boolean:
        return _read_whole(series)
    if dtype == nw.Binary or (dtype == nw.Object and is_polars):
        return _read_cells(series)
    if is_polars:
        return read_texts([series.cast(nw.String).to_native()], [kind], file)[0]
    is_declared = isinstance(dtype, nw.Enum) or (isinstance(dtype, nw.Categorical) and not file)
    dictionary = _encode_arrow(native) if series.implementation.is_pyarrow() else _encode_pandas(native)
    if not isinstance(dictionary, Dictionary):
        return dictionary
    if not (keeps_text or is_declared) and (numbers := dictionary.numerals()):
        return numbers
    return dictionary.column(kind, is_declared)


def _of_usual_type(native: Any) -> Any:
    """The same values in a type that narwhals knows, if the column's type is one of a few rare ones."""
    if str(getattr(native, "dtype", "")).startswith("period"):
        return native.dt.to_timestamp()
    if not hasattr(native, "chunks"):
        return None
    pa = sys.modules["pyarrow"]
    if pa.types.is_run_end_encoded(native.type):
        return pa.chunked_array([pa.array(native.to_pylist(), native.type.value_type)])
    if isinstance(native.type, pa.BaseExtensionType):  # such as UUID
        return pa.chunked_array([[None if v is None else str(v) for v in native.to_pylist()]], pa.string())
    return None


def _read_whole(series: nw.Series) -> RawColumn:
    """Integers or booleans. With blanks they need floats, which hold only 53 bits."""
    if not series.null_count() and series.dtype not in (nw.Int128, nw.UInt128):
        return read_array(series.to_numpy())
    known = series.drop_nulls()
    if series.dtype == nw.Boolean or not len(known) or max(-int(known.min()), int(known.max())) > 2**53:
        return _read_cells(series)
    column = of_numbers(series.cast(nw.Float64).to_numpy())
    if isinstance(column, Numbers):
        return column
    return replace(column, values=[None if value is None else int(value) for value in column.values])


def _read_cells(series: nw.Series) -> RawColumn:
    """The slow route, for rare types."""
    return read_objects(np.fromiter(series.to_list(), object, len(series)))


def _encode_pandas(series: Any) -> Dictionary | RawColumn:
    if series.dtype == "category":
        levels = series.cat.categories
        order = levels.tolist() if series.cat.ordered else None
        return Dictionary(series.array.codes, lambda slots: levels[slots].tolist(), order)
    if series.dtype == object and (numbers := as_numbers(series.to_numpy())) is not None:
        return numbers
    try:
        indices, values = series.factorize()
    except TypeError:  # a cell that cannot be hashed
        return Unread("holds lists or records")
    return Dictionary(indices, lambda slots: values.take(slots).tolist())


def _encode_arrow(chunks: Any) -> Dictionary:
    pa = sys.modules["pyarrow"]
    if chunks.type == "string_view":  # which Arrow cannot look up by position
        chunks = chunks.cast("large_string")
    elif pa.types.is_dictionary(chunks.type) and chunks.type.value_type == "string_view":
        chunks = chunks.cast(pa.dictionary(chunks.type.index_type, pa.large_string(), chunks.type.ordered))
    array = chunks.dictionary_encode().combine_chunks()
    indices = array.indices.cast("int32").fill_null(-1) if array.null_count else array.indices
    order = array.dictionary.to_pylist() if array.type.ordered else None
    return Dictionary(indices.to_numpy(), lambda at: array.dictionary.take(at).to_pylist(), order)
