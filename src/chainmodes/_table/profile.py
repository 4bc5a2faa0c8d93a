"""What each column holds. Profiles of parts add up to the profile of the whole, in any order."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import NDArray

from .._errors import MAX_LEVELS, InputError
from .._spelling import spelling_key
from .._wording import listed
from .columns import Kind, Name
from .levels import Key, Level, as_number, key_of
from .raw import Categories, RawColumn, RawTable, Unread

_MOST_NUMBERS_KEPT = 256
_SKETCH_SIZE = 2048


@dataclass(frozen=True, eq=False)
class Span:
    """The extent of a column's numbers."""

    low: float
    high: float
    least_positive: float
    sketch: NDArray[np.float64] | None
    """The cells with the lowest hashes, repeats included; `None` unless all numbers are whole."""

    @classmethod
    def of(cls, values: NDArray, repeats: NDArray[np.int64] | None = None) -> "Span":
        """The span of `values`, each of which stands for `repeats` cells."""
        values = values.astype(np.float64, copy=False)
        if np.isnan(values.min(initial=np.inf)):
            values = values[values == values]
        low, high = values.min(initial=np.inf), values.max(initial=-np.inf)
        least_positive = low if low > 0 else np.where(values > 0, values, np.inf).min(initial=np.inf)
        is_whole = all(np.array_equal(some, np.rint(some)) for some in (values[:16], values))
        sketch = None
        if is_whole:
            cells = values if repeats is None else np.repeat(values, np.minimum(repeats, _SKETCH_SIZE))
            sketch = _lowest_hashes(cells)
        return cls(float(low), float(high), float(least_positive), sketch)

    def __add__(self, other: "Span") -> "Span":
        sketch = None
        if self.sketch is not None and other.sketch is not None:
            sketch = _lowest_hashes(np.concatenate([self.sketch, other.sketch]))
        least_positive = min(self.least_positive, other.least_positive)
        return Span(min(self.low, other.low), max(self.high, other.high), least_positive, sketch)


def _lowest_hashes(values: NDArray[np.float64]) -> NDArray[np.float64]:
    if len(values) <= _SKETCH_SIZE:
        return values
    bits = values.view(np.uint64)
    hashes = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
    return values[np.argpartition(hashes, _SKETCH_SIZE)[:_SKETCH_SIZE]]


@dataclass(frozen=True, eq=False)
class Profile:
    n_filled: int = 0
    weights: dict[Key | None, float] | None = field(default_factory=dict)
    """The weight of rows at each level, `None` being blank. Absent when the levels are too many to keep."""
    spellings: dict[Key | None, Level] = field(default_factory=dict)
    span: Span | None = None
    """The span of numbers whose levels may be too many to keep."""
    text: Key | None = None
    """A value that is not a number, if there is one."""
    order: list[Level] | None = None
    unread: str = ""
    is_declared: bool = False

    def numbers(self) -> Span:
        """The span of a column that holds nothing but numbers."""
        if self.span:
            return self.span
        weights = {key: weight for key, weight in (self.weights or {}).items() if key is not None}
        shares = np.array([*weights.values()]) / (sum(weights.values()) or 1)
        return Span.of(
            np.array([*weights], np.float64), np.maximum(np.rint(shares * self.n_filled), 1).astype(int)
        )

    def with_spellings_merged(self) -> "Profile":
        """The profile in which the heaviest spelling of each answer stands for the rest."""
        if self.weights is None:
            return self
        chosen: dict[Key | None, Key | None] = {}
        weights: dict[Key | None, float] = {}
        for key, weight in sorted(self.weights.items(), key=lambda item: (-item[1], str(item[0]))):
            key = chosen.setdefault(spelling_key(key) if isinstance(key, str) else key, key)
            weights[key] = weights.get(key, 0) + weight
        return replace(self, weights=weights)

    def __add__(self, other: "Profile") -> "Profile":
        weights, spellings = None, {}
        if self.weights is not None and other.weights is not None:
            weights, spellings = dict(self.weights), dict(self.spellings)
            for key, weight in other.weights.items():
                _note(weights, spellings, key, other.spellings[key], weight)
            if len(weights) > MAX_LEVELS + 1:
                weights, spellings = None, {}
        text = self.text if self.text is not None else other.text
        return Profile(
            self.n_filled + other.n_filled,
            weights,
            spellings,
            self.numbers() + other.numbers() if text is None else None,
            text,
            self.order or other.order,
            self.unread or other.unread,
            self.is_declared or other.is_declared,
        )


def _note(weights: dict, spellings: dict, key: Key | None, value: Level, weight: float) -> None:
    if key in weights:
        weights[key] += weight
        spellings[key] = min(spellings[key], value, key=lambda v: (isinstance(v, str), len(repr(v))))
    else:
        weights[key], spellings[key] = weight, value


@dataclass(frozen=True, eq=False)
class Profiles:
    """The profile of every column of a table."""

    columns: dict[Name, Profile]
    n_rows: int
    n_weighted_rows: int
    weight: float
    library: str
    squared_weight: float
    has_whole_weights: bool

    @classmethod
    def of(
        cls, raw: RawTable, kinds: Mapping[Name, Kind], all_categorical: bool, is_survey: bool = False
    ) -> "Profiles":
        kept = raw.without_weightless_rows()
        are_whole = kept.weights is None or np.array_equal(kept.weights, np.rint(kept.weights))
        repeats = kept.weights if are_whole and not is_survey else None
        columns = {}
        for name, column in kept.columns.items():
            needs_levels = all_categorical or (name in kinds and kinds[name].is_categorical)
            columns[name] = _profile(
                column, kept.weights, repeats, MAX_LEVELS if needs_levels else _MOST_NUMBERS_KEPT
            )
        weight = kept.n_rows if kept.weights is None else kept.weights.sum()
        squares = kept.n_rows if kept.weights is None else np.square(kept.weights).sum()
        return cls(columns, raw.n_rows, kept.n_rows, float(weight), raw.library, float(squares), are_whole)

    def __add__(self, other: "Profiles") -> "Profiles":
        if odd := self.columns.keys() ^ other.columns.keys():
            raise InputError(f"Only some parts of the table have the column {listed(list(odd))}.")
        return Profiles(
            {name: profile + other.columns[name] for name, profile in self.columns.items()},
            self.n_rows + other.n_rows,
            self.n_weighted_rows + other.n_weighted_rows,
            self.weight + other.weight,
            self.library,
            self.squared_weight + other.squared_weight,
            self.has_whole_weights and other.has_whole_weights,
        )


def _profile(
    column: RawColumn, row_weights: NDArray | None, repeats: NDArray | None, most_numbers: int
) -> Profile:
    if isinstance(column, Unread):
        return Profile(unread=column.reason)
    if isinstance(column, Categories):
        return _profile_categories(column, row_weights, repeats)
    if column.has_at_most(most_numbers):
        return _profile_categories(column.categories, row_weights, repeats)
    is_filled = column.values == column.values
    if repeats is None:
        return Profile(int(np.count_nonzero(is_filled)), weights=None, span=Span.of(column.values))
    counts = repeats[is_filled].astype(np.int64)
    return Profile(int(counts.sum()), weights=None, span=Span.of(column.values[is_filled], counts))


def _profile_categories(column: Categories, row_weights: NDArray | None, repeats: NDArray | None) -> Profile:
    totals = column.counts if row_weights is None else np.bincount(column.indices, row_weights)[column.slots]
    counts = column.counts if repeats is None else totals.astype(np.int64)
    filled = [v for v, value in enumerate(column.values) if value is not None]
    n_filled = int(counts[filled].sum())
    texts = (value for value in column.values if isinstance(value, str | bool))
    text = next((key for key in map(key_of, texts) if key is not None and as_number(key) is None), None)
    span = None
    if text is None and len(filled) > _MOST_NUMBERS_KEPT:
        span = Span.of(np.array([column.values[v] for v in filled], np.float64), counts[filled])
    if len(filled) > MAX_LEVELS:
        return Profile(n_filled, weights=None, span=span, text=text)

    weights: dict[Key | None, float] = {}
    spellings: dict[Key | None, Level] = {}
    for value, total in zip(column.values, totals.tolist(), strict=True):
        _note(weights, spellings, key_of(value), value, total)
    return Profile(
        n_filled,
        weights,
        spellings,
        span,
        text,
        column.order,
        is_declared=column.is_declared and n_filled > 0,
    )
