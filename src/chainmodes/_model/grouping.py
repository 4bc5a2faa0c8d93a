"""Every column as a bounded number of groups that a person can read: levels, or ranges with round bounds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._methods.binning import Binning
from .._methods.pooling import commonest_levels, pool_levels
from .._saved import Saved
from .._table import Column, Rows, Schema
from .._table.columns import decode_numbers
from .._table.rounding import rounded

_MOST_LEVELS = 254  # with a blank and a group for all others, a code fits a byte
_N_RANGES = 20
_MOST_GAPS = 10
DAY = 86_400_000  # milliseconds


@dataclass(frozen=True, eq=False)
class Grouping:
    """Groups count from 1, and 0 is blank."""

    schema: Schema
    kept: tuple[NDArray[np.int64], ...]
    """For each categorical column, the codes that have a group each. Any others share one more."""
    bounds: tuple[NDArray[np.float64], ...]
    """For each numeric column, the inclusive upper bound of every range but the last, in original units."""

    @classmethod
    def of(cls, schema: Schema, sample: Rows) -> Self:
        kept = (
            commonest_levels(codes, sample.weights, n, _MOST_LEVELS)
            for codes, n in zip(sample.codes, schema.n_levels, strict=True)
        )
        edges = Binning.by_quantiles(schema, sample, _N_RANGES).edges
        return cls(schema, tuple(kept), tuple(_round_bounds(schema.numeric, sample.numbers, edges)))

    @cached_property
    def n_groups(self) -> NDArray[np.int64]:
        of_levels = np.minimum([len(codes) + 1 for codes in self.kept], self.schema.n_levels)
        return np.array([*of_levels, *(len(bounds) + 1 for bounds in self.bounds)], np.int64)

    def codes(self, rows: Rows) -> NDArray[np.uint8]:
        """The group of every cell, shape (n_used, n_rows)."""
        levels = np.empty(rows.codes.shape, np.uint8)
        for codes, kept, n, out in zip(rows.codes, self.kept, self.schema.n_levels, levels, strict=True):
            if len(kept) == n:
                out[:] = codes
            else:
                pool_levels(codes, kept, n, out)
        return self._binning.codes(Rows(levels, rows.numbers))

    @cached_property
    def _binning(self) -> Binning:
        return Binning.of(self.schema, list(map(Column.encode_numbers, self.schema.numeric, self.bounds)))

    def state(self) -> dict[str, Any]:
        return {"kept": self.kept, "bounds": self.bounds}

    @classmethod
    def restore(cls, schema: Schema, saved: Saved) -> Self:
        entries = zip(saved["kept"].entries(len(schema.categorical)), schema.n_levels, strict=True)
        kept = tuple(codes.array(np.int64, (None,), 1, n) for codes, n in entries)
        bounds = tuple(b.array(np.float64, (None,)) for b in saved["bounds"].entries(len(schema.numeric)))
        are_sound = all(len(each) <= _MOST_LEVELS and (np.diff(each) > 0).all() for each in kept + bounds)
        saved.require(are_sound, "has groups that are too many or out of order")
        return cls(schema, kept, bounds)


def has_whole_days(column: Column) -> bool:
    """Whether a column of dates spans so long that its times of day say nothing."""
    return column.is_date and column.unit > 10 * DAY


def _round_bounds(
    columns: Sequence[Column], numbers: NDArray[np.float32], edges: Sequence[NDArray]
) -> list[NDArray[np.float64]]:
    """The last value of each bin, with no more digits than it takes to tell it from its neighbours.

    Each column is a line, in which NaN follows its values.
    """
    lasts = np.full((len(columns), _N_RANGES + _MOST_GAPS), np.nan, np.float32)
    for line, found in zip(lasts, map(_last_values, numbers, edges), strict=True):
        line[: len(found)] = found
    marks = _distinct(decode_numbers(columns, lasts))
    gaps = np.diff(marks)
    marks = np.where(np.isnan(gaps), np.nan, marks[:, :-1])  # the last range has no bound
    digits = -np.floor(np.log10(np.minimum(gaps, np.hstack([gaps[:, :1], gaps[:, :-1]])) / 2))
    bounds = rounded(marks, np.nan_to_num(digits).astype(int)) + 0.0
    in_days = [j for j, column in enumerate(columns) if has_whole_days(column)]
    bounds[in_days] = np.rint(marks[in_days] / DAY) * DAY
    return [line[line == line] for line in _distinct(bounds)]


def _last_values(numbers: NDArray[np.float32], edges: NDArray) -> NDArray[np.float32]:
    if not len(edges):
        return edges
    values = np.sort(numbers[numbers == numbers])
    values = values[np.append(True, values[1:] != values[:-1])]
    ends = values.searchsorted(edges, side="right") - 1
    # A wide gap between values ends a bin too, or the nearest bound would lie on its far side.
    inner = values[ends[0] : ends[-1] + 1]
    steps = inner[1:] - inner[:-1]
    return np.concatenate([values[ends], inner[:-1][steps > steps.sum() / _MOST_GAPS], values[-1:]])


def _distinct(lines: NDArray[np.float64]) -> NDArray[np.float64]:
    """Each line's values in order, once each, and then NaN."""
    lines = np.sort(lines)
    lines[:, 1:][lines[:, 1:] == lines[:, :-1]] = np.nan
    return np.sort(lines)
