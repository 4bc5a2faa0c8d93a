"""polars columns of text, many at a time: one query takes as long as thousands of cells."""

import sys
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

from numpy.typing import NDArray

from .cells import MOST_NUMBERS_KEPT, is_placeholder
from .columns import Kind
from .dictionary import Dictionary
from .numerals import read_numerals
from .raw import FileFacts, RawColumn


def is_polars_text(column: Any) -> bool:
    pl = sys.modules.get("polars")
    return bool(
        pl
        and isinstance(column, pl.Series)
        and isinstance(column.dtype, (pl.String, pl.Categorical, pl.Enum))
    )


def read_texts(
    columns: Sequence[Any], kinds: Sequence[Kind | None], file: FileFacts | None
) -> list[RawColumn]:
    """Columns of one length."""
    pl = sys.modules["polars"]
    # Named by position, since polars would take a name such as * for a pattern.
    columns = [column.alias(str(j)) for j, column in enumerate(columns)]
    dtypes = [column.dtype for column in columns]
    are_declared = [isinstance(dtype, pl.Enum if file else (pl.Enum, pl.Categorical)) for dtype in dtypes]
    numerals = {
        j: texts
        for j, kind in enumerate(kinds)
        if not (are_declared[j] or (kind and kind.is_categorical))
        and (texts := _may_be_numerals(columns[j], dtypes[j])) is not None
    }
    numbers = dict(zip(numerals, read_numerals(list(numerals.values()), file), strict=True))
    found: dict[int, RawColumn] = {j: n for j, n in numbers.items() if n and numerals[j] is columns[j]}
    if rest := [j for j in range(len(columns)) if j not in found]:
        dictionaries = _dictionaries([columns[j] for j in rest], [dtypes[j] for j in rest])
        for j, dictionary in zip(rest, dictionaries, strict=True):
            entries = numbers.get(j)
            found[j] = (
                entries.take(dictionary.indices) if entries else dictionary.column(kinds[j], are_declared[j])
            )
    return [found[j] for j in range(len(columns))]


def _may_be_numerals(column: Any, dtype: Any) -> Any:
    """The texts to try as numbers: the cells, or else the entries of a large dictionary and then a blank."""
    if isinstance(dtype, sys.modules["polars"].String):
        first = column[0] if len(column) else None
        return None if first and first.isalpha() and not is_placeholder(first) else column
    if dtype.categories.is_global() or MOST_NUMBERS_KEPT not in dtype.categories:
        return None
    return dtype.categories.to_series().extend_constant(None, 1)


def _dictionaries(columns: list[Any], dtypes: list[Any]) -> Iterator[Dictionary]:
    pl = sys.modules["polars"]
    dtypes = [pl.Categorical(pl.Categories.random()) if isinstance(d, pl.String) else d for d in dtypes]
    coded = pl.DataFrame(list(map(pl.Series.cast, columns, dtypes)))
    indices = pl.all().to_physical()
    if any(column.has_nulls() for column in columns):
        indices = indices.cast(pl.Int32).fill_null(-1)
    for dtype, line in zip(dtypes, coded.select(indices).to_numpy().T, strict=True):
        order = dtype.categories if isinstance(dtype, pl.Enum) else None
        yield Dictionary(line, partial(_values_at, dtype), order)


def _values_at(dtype: Any, slots: NDArray) -> list:
    pl = sys.modules["polars"]
    if isinstance(dtype, pl.Enum):
        return dtype.categories.gather(slots).to_list()
    if not dtype.categories.is_global():  # several times faster
        return list(map(dtype.categories.__getitem__, slots.tolist()))
    return pl.Series(slots).cast(dtype.categories.physical()).cat.to(dtype).to_list()
