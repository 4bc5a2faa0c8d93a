"""Columns as they came, in a form that is the same for every frame library."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import MAX_LEVELS, InputError, UnusableWeights
from .._kernels.encoding import tally
from .levels import Level, Name, plain
from .rows import code_dtype

_NARROW_SPAN = 256


@dataclass(frozen=True, eq=False)
class Categories:
    """A dictionary-encoded column: a row whose index is `slots[v]` holds `values[v]`."""

    indices: NDArray[np.integer]
    slots: NDArray[np.intp]
    values: list[Level]
    counts: NDArray[np.int64]
    order: list[Level] | None = None
    """Every level of an ordered categorical, lowest first."""
    is_declared: bool = False
    """Whether the frame holds it as a categorical type, which says that its numbers are codes."""

    @classmethod
    def of(
        cls,
        indices: NDArray[np.integer],
        look_up: Callable[[NDArray], Iterable[Any]],
        order: list[Level] | None = None,
        is_declared: bool = False,
    ) -> "Categories":
        """Wrap a library's own codes, dense or not. `look_up` gives the values of those that occur."""
        low, high = 0, int(indices.max()) if len(indices) else 0
        if indices.dtype != np.uint8:  # bytes serve as they are, without a copy
            low = int(indices.min()) if len(indices) else 0
            narrow = np.empty(len(indices), code_dtype(high - low))
            indices = np.subtract(indices, low, out=narrow, casting="unsafe")
        counts = tally(indices := frozen(indices), high - low + 1)
        slots = counts.nonzero()[0]
        values = list(map(plain, look_up(slots + low if low else slots)))
        return cls(indices, slots, values, counts[slots], order, is_declared)

    def take(self, rows: NDArray[np.bool_]) -> "Categories":
        value_at = dict(zip(self.slots.tolist(), self.values, strict=True))
        return Categories.of(
            self.indices[rows], lambda slots: map(value_at.get, slots.tolist()), self.order, self.is_declared
        )

    def totals(self, weights: NDArray[np.float64] | None) -> NDArray:
        """The weight of the rows that hold each value."""
        return self.counts if weights is None else np.bincount(self.indices, weights)[self.slots]

    def where(self, test: Callable[[Level], bool]) -> NDArray[np.bool_]:
        """Which rows hold a value that passes the test."""
        return self.lookup(map(test, self.values), bool)[self.indices]

    @property
    def categories(self) -> "Categories":
        return self

    def lookup(self, per_value: Iterable[Any], dtype: Any) -> NDArray:
        """An array that maps each index to the entry of `per_value` for its value."""
        table = np.zeros(self.slots.max(initial=0) + 1, dtype)
        table[self.slots] = list(per_value)
        return table


@dataclass(frozen=True, eq=False)
class Numbers:
    """A column of numbers; NaN is blank."""

    values: NDArray
    example: str = ""
    """If they were text, a cell that shows the unit and the decimal mark of them all."""
    is_date: bool = False
    """Whether they are milliseconds since 1970."""
    as_thousands: NDArray | None = None
    """Where every mark reads two ways, as in 1.234, the values if it is no decimal mark."""

    def take(self, rows: NDArray) -> "Numbers":
        as_thousands = None if self.as_thousands is None else self.as_thousands[rows]
        return replace(self, values=self.values[rows], as_thousands=as_thousands)

    def has_at_most(self, n_values: int) -> bool:
        """Whether there are no more distinct values than this, besides blanks."""
        if len(self.values) > 4 * n_values and len(np.unique(self.values[: 4 * n_values])) > n_values + 1:
            return False
        return len(self._distinct) <= n_values + 1

    @cached_property
    def _distinct(self) -> NDArray:
        return np.unique(self.values)

    @cached_property
    def categories(self) -> Categories:
        """The same column with a dictionary."""
        is_whole = self.values.dtype.kind in "iu" and len(self.values)
        if is_whole and 0 <= self.values.min() <= self.values.max() < 2**17:
            return Categories.of(self.values, np.ndarray.tolist)
        values = self._distinct
        indices = np.searchsorted(values, self.values)
        if values.dtype == np.float32:  # so that 0.1 is the level 0.1 and not 0.10000000149
            values = values.astype(str).astype(float)
        return Categories.of(indices, lambda slots: values[slots].tolist())


@dataclass(frozen=True)
class Unread:
    """A column that was not read, and why."""

    reason: str

    def take(self, rows: NDArray[np.bool_]) -> "Unread":
        return self


AS_ASKED, BLANK, DATES = "as asked", "is blank", "holds dates or times"
TOO_MANY_VALUES = Unread(f"has more than {MAX_LEVELS:,} values")
RawColumn = Categories | Numbers | Unread


@dataclass(frozen=True)
class FileSettings:
    """What a later file needs in order to be read as this one was."""

    na: tuple[str, ...] = ()
    decimal: str | None = None
    """The blank markers and the decimal mark that the user gave."""
    encoding: str | None = None
    subheaders: tuple[tuple[str, ...], ...] = ()


@dataclass(frozen=True)
class Heading:
    """What a file says of a column, besides its name."""

    label: str = ""
    question: str = ""
    """If this is given, the column is one item of it, and `label` is the item."""
    measure: str | None = None
    codes: Mapping[Any, str] = field(default_factory=dict)
    """The text that stands in the cells for each code."""
    is_index: bool = False
    is_unnamed: bool = False
    header: str = ""
    """The header cell as written, where the name is a tidied form of it."""


@dataclass(frozen=True)
class FileFacts(FileSettings):
    headings: Mapping[Name, Heading] = field(default_factory=dict)
    is_continental: bool = False
    """Whether the file may come from a place where 1.234 means more than a thousand."""


@dataclass(frozen=True, eq=False)
class FileCells:
    """Rows of a file, in a polars frame. Unlike a user's, its categorical types declare nothing."""

    frame: Any
    facts: FileFacts


@dataclass(frozen=True, eq=False)
class RawTable:
    """One part of a table. The columns of an array are named by their positions."""

    columns: dict[Name, RawColumn]
    n_rows: int
    weights: NDArray[np.float64] | None = None
    library: str = "numpy"
    file: FileFacts | None = None

    def without_weightless_rows(self) -> "RawTable":
        if self.weights is None or self.weights.all():
            return self
        rows = self.weights > 0
        columns = {name: column.take(rows) for name, column in self.columns.items()}
        return replace(self, columns=columns, n_rows=int(rows.sum()), weights=self.weights[rows])


def checked_weights(sample_weight: Any, n_rows: int) -> NDArray[np.float64] | None:
    """A weight per row, from one number for all rows or one for each."""
    if sample_weight is None:
        return None
    try:
        weights = np.array(sample_weight, np.float64)
    except (TypeError, ValueError) as error:
        raise UnusableWeights(f"Row weights must be numbers: {error}.") from None
    if weights.ndim == 0:
        weights = np.full(n_rows, weights)
    if weights.shape != (n_rows,):
        raise InputError(f"There are {n_rows} rows, but the weights have shape {weights.shape}.")
    if len(bad := np.flatnonzero(~(np.isfinite(weights) & (weights >= 0)))):
        raise UnusableWeights(
            f"A row has the weight {weights[bad[0]]}. Weights must be finite and not negative; "
            "give 0 to keep a row out of the fit."
        )
    return weights


def of_numbers(values: NDArray) -> Categories | Numbers:
    """Wrap a numeric array. Whole numbers in a narrow span are their own dictionary, found without a sort."""
    if values.dtype == np.uint8:
        return Categories.of(values, np.ndarray.tolist)
    if values.dtype == np.bool_:
        return Categories.of(values.view(np.uint8), lambda slots: slots.astype(bool).tolist())
    if not len(values) or (values.dtype.kind == "f" and np.any(values[:16] > np.floor(values[:16]))):
        return Numbers(values)
    low, high = np.fmin.reduce(values).item(), np.fmax.reduce(values).item()
    if not (high - low < _NARROW_SPAN and abs(low) < 2**53):
        return Numbers(values)
    if values.dtype.kind != "f":
        return Categories.of(values, np.ndarray.tolist)
    filled = np.fmax(values.astype(np.float64, copy=False), low - 1)  # blanks take the slot below the lowest
    whole = filled.astype(np.int64)
    if not np.array_equal(whole, filled):
        return Numbers(values)
    return Categories.of(whole, lambda slots: np.where(slots < low, np.nan, slots).tolist())


def frozen(array: NDArray) -> NDArray:
    """A contiguous, read-only view, so that a kernel compiles once for arrays of any origin."""
    if (flags := array.flags).c_contiguous and not flags.writeable:
        return array
    view = np.ascontiguousarray(array).view()
    view.setflags(write=False)
    return view
