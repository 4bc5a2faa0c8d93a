"""One column of any frame or array, by its own library's fastest route."""

import sys
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from itertools import count
from typing import Any, NamedTuple

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from .._errors import MAX_LEVELS
from .._forking import check_not_forked
from .cells import MOST_NUMBERS_KEPT, is_placeholder
from .columns import Kind
from .levels import Name, plain
from .notation import figure_of
from .numerals import read_numerals
from .raw import (
    AS_ASKED,
    DATES,
    TOO_MANY_VALUES,
    Categories,
    FileFacts,
    Numbers,
    RawColumn,
    Unread,
    of_numbers,
)

_WORTH_POLARS = 20_000


def read_column(name: Name, series: nw.Series, kind: Kind | None, file: FileFacts | None) -> RawColumn:
    if kind is Kind.IGNORED:
        return Unread(AS_ASKED)
    heading = file.headings.get(name) if file else None
    if not (heading and heading.measure in ("nominal", "ordinal")):
        return read_series(series, kind, file)
    column = read_series(series, kind or Kind.NOMINAL, file)
    return column if isinstance(column, Unread) else replace(column.categories, is_declared=True)


def read_series(series: nw.Series, kind: Kind | None, file: FileFacts | None) -> RawColumn:
    is_polars = series.implementation.is_polars()
    if is_polars and series.name.startswith(("*", "^")):  # which it would take for a pattern
        series = series.alias("cell")
    native = series.to_native()
    if isinstance(getattr(native, "dtype", None), np.dtype) and native.dtype.kind in "biuf":
        return of_numbers(native.to_numpy())  # a pandas column with no blanks but NaN
    dtype = series.dtype
    keeps_text = kind is not None and kind.is_categorical
    if dtype == nw.Unknown and (usual := _of_usual_type(native)) is not None:
        return read_series(nw.from_native(usual, series_only=True), kind, file)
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
    is_declared = isinstance(dtype, nw.Enum) or (isinstance(dtype, nw.Categorical) and not file)
    may_be_numerals = is_polars and not (keeps_text or is_declared)
    if may_be_numerals and (numbers := _read_numerals(native, file)):
        return numbers
    encode = {"polars": _encode_polars, "pyarrow": _encode_arrow}.get(series.implementation.value)
    dictionary = (encode or _encode_pandas)(native)
    if not isinstance(dictionary, _Dictionary):
        return dictionary
    if not (keeps_text or is_declared or may_be_numerals) and (numbers := dictionary.numerals()):
        return numbers
    if not (kind and kind.is_numeric) and dictionary.has_too_many_words():
        return TOO_MANY_VALUES
    return dictionary.categories(is_declared)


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


def _read_numerals(series: Any, file: FileFacts | None) -> Numbers | None:
    pl = sys.modules["polars"]
    if series.dtype == pl.String:
        first = series[0] if len(series) else None
        is_word = first and first.isalpha() and not is_placeholder(first)
        return None if is_word else read_numerals(series, file)
    if not isinstance(series.dtype, pl.Categorical) or series.dtype.categories.is_global():
        return None
    texts = series.dtype.categories.to_series()
    if len(texts) <= MOST_NUMBERS_KEPT or not (
        numbers := read_numerals(texts.extend_constant(None, 1), file)
    ):
        return None
    return numbers.take(series.to_physical().fill_null(len(texts)).to_numpy())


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
    return _read_objects(np.fromiter(series.to_list(), object, len(series)))


class _Dictionary(NamedTuple):
    """A library's own encoding of a column, in which -1 is a blank."""

    indices: NDArray
    values_at: Callable[[NDArray], list]
    order: Any = None

    def has_too_many_words(self) -> bool:
        """Knowing this spares a column of identifiers its trip through Python."""
        if self.indices.max(initial=0) <= MAX_LEVELS:
            return False
        slots = np.flatnonzero(np.bincount(self.indices[self.indices >= 0]))
        some = self.values_at(slots[:100])
        return len(slots) > MAX_LEVELS and sum(figure_of(str(value).strip()) is None for value in some) > 50

    def numerals(self) -> Numbers | None:
        """Its texts as numbers, if they are so many that loading polars to read them pays."""
        n_values = int(self.indices.max(initial=0)) + 1
        if n_values < _WORTH_POLARS or not any(figure_of(str(v)) for v in self.values_at(np.arange(9))):
            return None
        texts = self.values_at(np.arange(n_values))
        try:
            check_not_forked()
        except RuntimeError:
            return None
        import polars as pl

        numbers = set(map(type, texts)) == {str} and read_numerals(pl.Series([*texts, None]), None)
        return numbers.take(self.indices) if numbers else None

    def categories(self, is_declared: bool) -> Categories:
        def look_up(slots: NDArray) -> list:
            known = slots[slots >= 0]
            return [None] * (len(slots) - len(known)) + self.values_at(known)

        column = Categories.of(self.indices, look_up)
        order = None if self.order is None else [plain(level) for level in self.order]
        return replace(column, order=order, is_declared=is_declared) if order or is_declared else column


def _encode_pandas(series: Any) -> _Dictionary | RawColumn:
    if series.dtype == "category":
        levels = series.cat.categories
        order = levels.tolist() if series.cat.ordered else None
        return _Dictionary(series.array.codes, lambda slots: levels[slots].tolist(), order)
    if series.dtype == object and (numbers := _as_numbers(series.to_numpy())) is not None:
        return numbers
    try:
        indices, values = series.factorize()
    except TypeError:  # a cell that cannot be hashed
        return Unread("holds lists or records")
    return _Dictionary(indices, lambda slots: values.take(slots).tolist())


def _encode_polars(series: Any) -> _Dictionary:
    pl = sys.modules["polars"]
    if not isinstance(series.dtype, pl.Enum | pl.Categorical):
        series = series.cast(pl.String).cast(pl.Categorical(pl.Categories.random()))
    indices = series.to_physical()
    if indices.has_nulls():
        indices = indices.cast(pl.Int32).fill_null(-1)
    is_ordered = isinstance(series.dtype, pl.Enum)

    def values_at(slots: NDArray) -> list:
        if not is_ordered and not series.dtype.categories.is_global():  # several times faster
            return list(map(series.dtype.categories.__getitem__, slots.tolist()))
        return pl.Series(slots).cast(series.to_physical().dtype).cat.to(series.dtype).to_list()

    return _Dictionary(indices.to_numpy(), values_at, series.dtype.categories if is_ordered else None)


def _encode_arrow(chunks: Any) -> _Dictionary:
    pa = sys.modules["pyarrow"]
    if chunks.type == "string_view":  # which Arrow cannot look up by position
        chunks = chunks.cast("large_string")
    elif pa.types.is_dictionary(chunks.type) and chunks.type.value_type == "string_view":
        chunks = chunks.cast(pa.dictionary(chunks.type.index_type, pa.large_string(), chunks.type.ordered))
    array = chunks.dictionary_encode().combine_chunks()
    indices = array.indices.cast("int32").fill_null(-1) if array.null_count else array.indices
    order = array.dictionary.to_pylist() if array.type.ordered else None
    return _Dictionary(indices.to_numpy(), lambda at: array.dictionary.take(at).to_pylist(), order)


def read_array(values: NDArray) -> RawColumn:
    if values.dtype.kind in "biuf":
        return of_numbers(values)
    if values.dtype.kind == "M":
        milliseconds = values.astype("datetime64[ms]").astype(np.float64)
        return Numbers(np.where(np.isnat(values), np.nan, milliseconds), is_date=True)
    if values.dtype.kind == "m":
        return Unread(DATES)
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
