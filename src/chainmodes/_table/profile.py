"""What values each column holds. Profiles of parts add up to the profile of the whole, in any order."""

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from .._errors import MAX_LEVELS
from .cells import MOST_NUMBERS_KEPT
from .levels import Key, Level, key_of, may_be_respelled, spelling_key
from .raw import Categories, RawColumn, Unread
from .vocabulary import MISSING_CODES

_HUGE = 1e15
_SKETCH_SIZE = 2048
_MOST_TEXTS_JUDGED = 200


@dataclass(frozen=True, eq=False)
class Span:
    """The extent of a column's numbers."""

    low: float
    high: float
    least_positive: float
    total: float
    sketch: NDArray[np.float64] | None
    """The cells with the lowest hashes, repeats included; `None` unless all numbers are whole."""
    codes: dict[float, int] = field(default_factory=dict)
    """The cells at either end that may be codes for a blank, such as -99. The other fields lack them."""
    n_huge: int = 0
    """The cells so large that, if they set the unit, single precision would lose ordinary numbers."""
    ordinary: tuple[float, float] = (np.inf, -np.inf)
    """`low` and `high` without those."""

    @classmethod
    def of(cls, values: NDArray, repeats: NDArray | None = None, parts_codes: bool = True) -> "Span":
        """The span of `values`, each of which stands for `repeats` cells."""
        values = values.astype(np.float64, copy=False)
        low, high = float(values.min(initial=np.inf)), float(values.max(initial=-np.inf))
        if low != low or (parts_codes and not MISSING_CODES.isdisjoint((low, high))):
            code = low if low in MISSING_CODES or low != low else high
            kept = values == values if low != low else values != code
            rest = cls.of(values[kept], None if repeats is None else repeats[kept], parts_codes)
            count = len(values) - kept.sum() if repeats is None else repeats[~kept].sum()
            return rest if low != low else replace(rest, codes=rest.codes | {code: int(count)})
        least_positive = low if low > 0 else np.where(values > 0, values, np.inf).min(initial=np.inf)
        sketch = None
        if all((some == np.rint(some)).all() for some in (values[:16], values)):
            times = None if repeats is None else np.minimum(repeats, _SKETCH_SIZE).astype(np.intp)
            sketch = _lowest_hashes(values, times)
        with np.errstate(all="ignore"):
            total = values.sum() if repeats is None else values @ repeats
        n_huge, ordinary = 0, (low, high)
        if max(-low, high) > _HUGE:
            is_huge = np.abs(values) > _HUGE
            n_huge = int(is_huge.sum() if repeats is None else repeats[is_huge].sum())
            ordinary = values[~is_huge].min(initial=np.inf), values[~is_huge].max(initial=-np.inf)
        return cls(low, high, float(least_positive), float(total), sketch, {}, n_huge, ordinary)

    def __add__(self, other: "Span") -> "Span":
        sketch = None
        if self.sketch is not None and other.sketch is not None:
            sketch = _lowest_hashes(np.concatenate([self.sketch, other.sketch]))
        return Span(
            min(self.low, other.low),
            max(self.high, other.high),
            min(self.least_positive, other.least_positive),
            self.total + other.total,
            sketch,
            {code: self.codes.get(code, 0) + other.codes.get(code, 0) for code in self.codes | other.codes},
            self.n_huge + other.n_huge,
            (min(self.ordinary[0], other.ordinary[0]), max(self.ordinary[1], other.ordinary[1])),
        )

    def with_codes(self, codes: Collection[float]) -> "Span":
        """The span in which these of its codes are numbers like any other."""
        if not codes:
            return self
        added = Span.of(np.array([*codes]), np.array([self.codes[code] for code in codes]), parts_codes=False)
        return replace(self + added, codes={code: n for code, n in self.codes.items() if code not in codes})


def _lowest_hashes(values: NDArray[np.float64], repeats: NDArray | None = None) -> NDArray[np.float64]:
    if len(values) > _SKETCH_SIZE:
        lowest = np.argpartition(_hashes(values), _SKETCH_SIZE)[:_SKETCH_SIZE]
        values, repeats = values[lowest], None if repeats is None else repeats[lowest]
    if repeats is None:
        return values
    order = _hashes(values).argsort()
    room = _SKETCH_SIZE - repeats[order].cumsum() + repeats[order]
    return values[order].repeat(np.minimum(repeats[order], np.maximum(room, 0)))


def _hashes(values: NDArray[np.float64]) -> NDArray[np.uint64]:
    bits = values.view(np.uint64)
    return (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Profile:
    n_filled: int = 0
    """The rows that are not blank, a counted row being so many."""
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
    is_date: bool = False

    @classmethod
    def of(
        cls, column: RawColumn, weights: NDArray | None, repeats: NDArray | None, needs_levels: bool
    ) -> "Profile":
        """`repeats` are the rows' `weights` if those are counts, and else None."""
        if isinstance(column, Unread):
            return cls(unread=column.reason)
        is_date = not isinstance(column, Categories) and column.is_date
        if isinstance(column, Categories) or column.has_at_most(
            MAX_LEVELS if needs_levels else MOST_NUMBERS_KEPT
        ):
            return _of_categories(column.categories, weights, repeats, is_date)
        is_filled = column.values == column.values
        n_filled = np.count_nonzero(is_filled) if repeats is None else repeats @ is_filled
        return cls(int(n_filled), None, span=Span.of(column.values, repeats), is_date=is_date)

    @cached_property
    def keys(self) -> list[Key]:
        """The levels, unless they were too many to keep."""
        return [key for key in self.weights or () if key is not None]

    @cached_property
    def whole_levels(self) -> dict[int, float]:
        """The weight of each level, if all are whole numbers."""
        whole = {key: weight for key, weight in (self.weights or {}).items() if isinstance(key, int)}
        return whole if len(whole) == len(self.keys) else {}

    @cached_property
    def some_texts(self) -> list[str]:
        """Enough of a text column's levels to judge it by."""
        keys = [] if self.text is None else sorted(map(str, self.keys))
        return keys[:: 1 + len(keys) // _MOST_TEXTS_JUDGED]

    @cached_property
    def parted(self) -> Span:
        """The span of a column of numbers, with its possible codes apart."""
        if self.span:
            return self.span
        weights = np.array([(self.weights or {})[key] for key in self.keys])
        repeats = np.maximum(np.rint(weights * self.n_filled / (weights.sum() or 1)), 1)
        return Span.of(np.array(self.keys, np.float64), repeats)

    @cached_property
    def numbers(self) -> Span:
        """The span of a column of numbers."""
        return self.parted.with_codes(self.parted.codes)

    def substituted(self, substitutes: dict[Key, Key | None]) -> "Profile":
        """The profile once some levels are read as others, or as blanks."""
        if not substitutes:
            return self
        span, weights, n_filled = self.span, self.weights, self.n_filled
        if span:
            n_filled -= sum(count for code, count in span.codes.items() if code in substitutes)
            span = replace(span, codes={c: count for c, count in span.codes.items() if c not in substitutes})
        if weights is None:
            return replace(self, n_filled=n_filled, span=span)
        merged: dict[Key | None, float] = {}
        for key, weight in weights.items():
            key = key if key is None else substitutes.get(key, key)
            merged[key] = merged.get(key, 0) + weight
        before, after = (sum(each.values()) - each.get(None, 0) for each in (weights, merged))
        return replace(
            self,
            n_filled=int(np.ceil(round(self.n_filled * after / before, 6))) if before else 0,
            weights=merged,
            spellings={key: self.spellings.get(key) for key in merged},
            span=span,
            text=next((key for key in merged if _is_word(self.spellings.get(key))), None),
            order=self.order and [level for level in self.order if key_of(level) not in substitutes],
        )

    def other_spellings(self) -> dict[Key, Key | None]:
        """For each lesser spelling of an answer, the heaviest. Of equals, Yes is preferred to YES."""
        weights, texts = self.weights or {}, [key for key in self.keys if isinstance(key, str)]
        texts = [] if self.order else may_be_respelled(texts)
        chosen: dict[str, str] = {}
        texts.sort(key=lambda text: (-round(weights[text], 6), text.isupper(), text))
        return {text: best for text in texts if (best := chosen.setdefault(spelling_key(text), text)) != text}

    def __add__(self, other: "Profile") -> "Profile":
        weights, spellings = None, {}
        if self.weights is not None and other.weights is not None:
            weights, spellings = dict(self.weights), dict(self.spellings)
            for key, weight in other.weights.items():
                _note(weights, spellings, key, other.spellings[key], weight)
            if len(weights) > MAX_LEVELS + 1:
                weights, spellings = None, {}
        text = self.text if self.text is not None else other.text
        needs_span = text is None and (weights is None or len(weights) > MOST_NUMBERS_KEPT)
        return Profile(
            self.n_filled + other.n_filled,
            weights,
            spellings,
            self.parted + other.parted if needs_span else None,
            text,
            self.order or other.order,
            self.unread or other.unread,
            self.is_declared or other.is_declared,
            self.is_date or other.is_date,
        )


def _is_word(value: Level) -> bool:
    return isinstance(value, (str, bool)) and value not in ("inf", "-inf")


def _note(weights: dict, spellings: dict, key: Key | None, value: Level, weight: float) -> None:
    if key in weights:
        weights[key] += weight
        spellings[key] = min(spellings[key], value, key=lambda v: (isinstance(v, str), len(repr(v))))
    else:
        weights[key], spellings[key] = weight, value


def _of_categories(
    column: Categories, row_weights: NDArray | None, repeats: NDArray | None, is_date: bool
) -> Profile:
    totals = column.totals(row_weights)
    counts = column.counts if repeats is None else totals
    filled = [value is not None for value in column.values]
    n_filled, n_values = int(sum(compress(counts.tolist(), filled))), sum(filled)
    text = key_of(next(filter(_is_word, column.values), None))
    span = None
    if text is None and n_values > MOST_NUMBERS_KEPT:
        span = Span.of(np.array(list(compress(column.values, filled)), np.float64), counts[filled])
    if n_values > MAX_LEVELS:
        return Profile(n_filled, None, span=span, text=text, is_date=is_date)
    weights: dict[Key | None, float] = {}
    spellings: dict[Key | None, Level] = {}
    for value, total in zip(column.values, totals.tolist(), strict=True):
        _note(weights, spellings, key_of(value), value, total)
    is_declared = column.is_declared and n_filled > 0
    return Profile(n_filled, weights, spellings, span, text, column.order, "", is_declared, is_date)
