"""A column as a list of answers: its levels, or bands of its numbers. Answers count from 1; 0 is blank."""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .._describe.traits import FEWEST_SHARED
from .._model.grouping import DAY
from .._table import Column, Form, Kind, Rows, Table
from .._table.levels import Level
from .._wording import date, number


@dataclass(frozen=True, eq=False)
class Levels:
    column: Column
    position: int
    """Among the categorical columns."""
    kept: NDArray[np.int64]
    """The code of each answer. Other levels count as blank."""

    def __len__(self) -> int:
        return len(self.kept)

    def of(self, rows: Rows) -> NDArray[np.intp]:
        lookup = np.zeros(len(self.column.levels) + 1, np.intp)
        lookup[self.kept] = np.arange(1, len(self) + 1)
        return lookup[rows.codes[self.position]]

    @cached_property
    def answer_of(self) -> dict[int, int]:
        """For each code that is kept."""
        return {code: answer for answer, code in enumerate(self.kept.tolist(), 1)}

    @cached_property
    def values(self) -> list[Level]:
        return self.column.decode_codes(self.kept)

    @property
    def places(self) -> NDArray | None:
        """Where each answer stands on a scale, if there is one."""
        return self.kept.astype(float) if self.column.kind is Kind.ORDINAL else None


@dataclass(frozen=True, eq=False)
class Bands:
    column: Column
    position: int
    """Among the numeric columns."""
    bounds: NDArray[np.float64]
    """The inclusive lower bound of every band but the first, in the column's own units."""
    places: NDArray[np.float64]
    """The median of each band, as `Rows` holds numbers."""
    is_whole: bool

    @classmethod
    def by_quantiles(cls, column: Column, position: int, sample: Rows, copies: NDArray, most: int) -> Self:
        """Bands of about equal weight, each with at least `FEWEST_SHARED` rows."""
        numbers = sample.numbers[position]
        filled = ~np.isnan(numbers)
        if not filled.any():
            return cls(column, position, np.empty(0), np.zeros(1), False)
        values, inverse = np.unique(numbers[filled], return_inverse=True)
        cumulative = np.cumsum(np.bincount(inverse, sample.weights[filled]))
        shares = cumulative / cumulative[-1]
        n_rows = np.append(0, np.cumsum(np.bincount(inverse, copies[filled])))
        bounds, starts = list[float](), [0]
        while (n_left := most - len(bounds)) > 1 and starts[-1] < len(values) - 1:
            below = shares[starts[-1] - 1] if starts[-1] else 0.0
            wanted = below + (1 - below) / n_left * np.array([0.7, 1.3])
            fewest = int(np.searchsorted(n_rows, n_rows[starts[-1]] + FEWEST_SHARED)) - 1
            low = min(max(int(np.searchsorted(shares, wanted[0])), fewest), len(values) - 2)
            high = min(max(int(np.searchsorted(shares, wanted[1])), low + 1), len(values) - 1)
            bound = (_roundest_day if column.is_date else _roundest)(
                *column.decode_numbers(values[[low, high]])
            )
            start = int(np.searchsorted(values, column.encode_numbers(np.array([bound]))[0]))
            if min(n_rows[start] - n_rows[starts[-1]], n_rows[-1] - n_rows[start]) < FEWEST_SHARED:
                break
            bounds.append(bound)
            starts.append(start)
        edges = np.append(0, shares)[[*starts, len(values)]]
        medians = values[np.searchsorted(shares, (edges[:-1] + edges[1:]) / 2)]
        some = column.decode_numbers(values[:: len(values) // 64 + 1])
        return cls(column, position, np.array(bounds), medians.astype(float), bool((some % 1 == 0).all()))

    def __len__(self) -> int:
        return len(self.bounds) + 1

    def of(self, rows: Rows) -> NDArray[np.intp]:
        numbers = rows.numbers[self.position]
        bands = np.searchsorted(self.column.encode_numbers(self.bounds), numbers, side="right") + 1
        return np.where(np.isnan(numbers), 0, bands)

    @cached_property
    def values(self) -> list[Level]:
        """Each band in words."""
        if not len(self.bounds):
            return ["any"]
        if self.column.is_date:
            days = [date(bound) for bound in self.bounds]
            inner = (f"{date(low)} to {date(high - DAY)}" for low, high in pairwise(self.bounds))
            return [f"before {days[0]}", *inner, f"{days[-1]} or later"]
        inner = (self._between(low, high) for low, high in pairwise(self.bounds.tolist()))
        return [f"under {number(self.bounds[0], 15)}", *inner, f"{number(self.bounds[-1], 15)} or more"]

    def _between(self, low: float, high: float) -> str:
        if not self.is_whole or low % 1 or high % 1:
            return f"{number(low, 15)} to under {number(high, 15)}"
        return number(low, 15) if high - low == 1 else f"{number(low, 15)} to {number(high - 1, 15)}"


Answers = Levels | Bands


def copies_in(table: Table) -> NDArray[np.int64]:
    """How many rows each row of the sample is. Equal rows are merged there, and only their weight is kept."""
    weights = table.sample.weights
    if not table.is_survey:
        copies = weights if table.is_small else weights / np.median(weights)
    elif table.is_small and 2 * len(weights) < table.n_rows:
        copies = weights * table.n_rows / weights.sum()
    else:  # a heavy row is far more likely one person than several
        copies = np.ones(len(weights))
    return np.maximum(np.rint(copies), 1).astype(np.int64)


def real_rows(rows: Rows, is_survey: bool) -> NDArray[np.float64]:
    """How many rows each of these counts as in a base: one, or its count."""
    return (rows.weights > 0).astype(float) if is_survey else rows.weights


def commonest(n_rows: NDArray, most: int) -> NDArray[np.int64]:
    """The positions, in order, of at most `most` levels that enough rows have to be shown."""
    order = np.argsort(-n_rows, kind="stable")[:most]
    return np.sort(order[n_rows[order] > FEWEST_SHARED - 0.5])


def is_choice(column: Column) -> bool:
    """Whether it is a no or a yes to one of several answers that could all be given."""
    return column.form in (Form.BOX, Form.CHOICE)


def unit_text(column: Column) -> str:
    """What follows a question whose numbers have a unit."""
    unit = column.notation.unit if column.notation else ""
    return f" ({unit})" if unit else ""


def level_text(level: Level, column: Column) -> str:
    if level is None:
        return "Not ticked" if column.kind is Kind.ASYMMETRIC else "(blank)"
    return number(level, 15) if isinstance(level, float) else str(level)


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    if low < 0 <= high:
        return 0.0
    first = -math.ceil(math.log10(max(abs(low), abs(high), 1e-300)))
    for digits in range(first, first + 16):
        for step in (10.0**-digits, 10.0**-digits / 2):
            middle = round((low + high) / 2 / step)
            for multiple in (middle, middle + 1):
                if low < (bound := round(multiple * step, digits + 1)) <= high:
                    return bound
    return high


def _roundest_day(low: float, high: float) -> float:
    """The first of a year or a month in that span if there is one, and else the next midnight."""
    for unit in "YMD":
        start = np.datetime64(int(low), "ms").astype(f"datetime64[{unit}]") + 1
        if (bound := float(start.astype("datetime64[ms]").astype(np.int64))) <= high:
            break
    return bound
