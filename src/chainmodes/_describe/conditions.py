"""What can be said of a row's value in one column: that it is a level, or lies in a range."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, timedelta
from functools import cache, cached_property, lru_cache
from itertools import combinations, compress, count
from typing import Any, NamedTuple
from unicodedata import category

import numpy as np
from numpy.typing import NDArray

from .._model.grouping import DAY, has_whole_days
from .._table import Column, Name
from .._table.columns import Form
from .._wording import number, one_line, shortened
from .titles import Title

Amount = float | date
TICKED, UNTICKED = "ticked", "not ticked"
_MOST_CUTS = 3
# What a further cut must gain, as a share of the first one's gain. Where clusters are merely shifted along a
# column, a second cut gains about a quarter.
_LEAST_GAIN = 1 / 3
_BAND = re.compile(r"(\D{0,3}\d[\d,.]*\w?)(\s*(?:-|–|~|to)\s*)(\D{0,3}\d[\d,.]*(.*))")


class Range(NamedTuple):
    """Numbers or dates above `low` and up to `high`. `None` leaves a side open."""

    low: Any
    high: Any


@dataclass(frozen=True)
class Span:
    """Neighbouring levels of an ordinal column, from low to high."""

    levels: tuple[Any, ...]


@dataclass(frozen=True)
class Condition:
    column: Name
    value: Any
    """A level, a `Span` of levels or a `Range`."""
    title: Title = field(compare=False, repr=False)
    answer: str = field(compare=False, repr=False)
    """The value in words. That of a tick box is `TICKED` or `UNTICKED`."""
    side: int | None = field(default=None, compare=False, repr=False)
    """-1 at the low end of an ordered column, 1 at its high end and 0 between."""

    def text(self, most: int = 40, beside: "Condition | None" = None) -> str:
        """With the column and the value each cut to about `most` letters.

        The question is left out if it is that of the condition `beside` which this one stands.
        """
        title = self.title
        if beside and title.item and title.question == beside.title.question:
            title = replace(title, question=title.item, item=None)
        if self.title.is_none and self.answer == UNTICKED:
            return f"{self.title.question.brief(most)}: any"
        if self.title.item and self.answer in (TICKED, UNTICKED):
            return title.text(most + 12, "not " * (self.answer == UNTICKED))
        column = title.text(most)
        # The end of a span says as much as its start.
        answer = shortened(self.answer, max(most * 2 // 3, 24)) if self.side is None else self.answer
        if column.rstrip('"”').endswith(("?", ":")):
            return f"{column} {answer}"
        if title.is_asked or self.answer in (TICKED, UNTICKED):
            return f"{column}: {answer}"
        if not isinstance(self.value, Range):
            return f"{column} = {answer}"
        low, high = (side is not None and figure(side, 15, title.unit) for side in self.value)
        if low and high:
            return f"{low} < {column} ≤ {high}"
        return f"{column} > {low}" if low else f"{column} ≤ {high}"

    def within_question(self, most: int) -> str:
        """For a line beneath the question's own text."""
        item, answer = self.title.item and self.title.item.text(most), shortened(self.answer, most)
        if item and self.answer in (TICKED, UNTICKED):
            return item if self.answer == TICKED else "any" if self.title.is_none else f"not {item}"
        return f"{item}: {answer}" if item else answer


class Run(NamedTuple):
    """The groups of a column from the `first` to the `last`, which meet one condition."""

    first: int
    last: int
    side: int = 0


@dataclass(frozen=True, eq=False)
class Choices:
    """A column's conditions. Few are ever shown, so they are put in words only when asked for."""

    runs: Sequence[Run]
    condition_of: Callable[[Run], Condition]

    @cached_property
    def conditions(self) -> list[Condition]:
        return list(map(self.condition_of, self.runs))


def level_choices(column: Column, title: Title, codes: NDArray) -> Choices:
    def condition(run: Run) -> Condition:
        level, is_box = column.levels[codes[run.first - 1] - 1], column.form in (Form.BOX, Form.CHOICE)
        answer = (UNTICKED, TICKED)[run.first - 1] if is_box and run.first <= 2 else figure(level)
        return Condition(column.name, level, title, answer)

    return Choices(_lone_groups(len(codes)), condition)


def range_choices(column: Column, title: Title, bounds: NDArray, cuts: Sequence[int]) -> Choices:
    def condition(run: Run) -> Condition:
        marks = [None, *bounds.tolist(), None]
        ends = Range(*amounts(column, (marks[run.first - 1], marks[run.last])))
        words = zip(("after", "until") if column.is_date else ("over", "up to"), ends, strict=True)
        answer = ", ".join(f"{word} {figure(end, 15, title.unit)}" for word, end in words if end is not None)
        return Condition(column.name, ends, title, answer, run.side)

    return Choices(_runs(tuple(cuts), len(bounds) + 1), condition)


def span_choices(column: Column, title: Title, seen: list[int], cuts: Sequence[int]) -> Choices:
    """A span starts and ends at levels that were `seen`."""

    def condition(run: Run) -> Condition:
        levels = column.levels[run.first - 1 : run.last]
        value = levels[0] if run.first == run.last else Span(levels)
        return Condition(column.name, value, title, _span_text(column, levels, run.side), run.side)

    runs = [
        Run(seen[bisect_left(seen, first)], seen[bisect_right(seen, last) - 1], side)
        for first, last, side in _runs(tuple(cuts), len(column.levels))
    ]
    return Choices(runs, condition)


def cut_points(tables: Sequence[NDArray[np.float64]]) -> list[list[int]]:
    """For each ordered column, the few groups after which to cut it, chosen greedily by information gain.

    A table has a line for each cluster. All clusters share the cuts, so that their figures can be compared.
    """
    if not tables:
        return []
    n_groups, columns = max(table.shape[1] for table in tables), np.arange(len(tables))
    below = np.zeros((len(tables), n_groups + 1, len(tables[0])))
    for line, table in zip(below, tables, strict=True):
        line[1 : table.shape[1] + 1] = table.T
    below, places = below.cumsum(axis=1), np.arange(n_groups + 1)
    is_cut, first_gain = np.tile(np.isin(places, [0, n_groups]), (len(tables), 1)), np.zeros(len(tables))
    for _ in range(_MOST_CUTS):
        starts = below[columns[:, None], np.maximum.accumulate(places * is_cut, axis=1)]
        ends = below[
            columns[:, None], np.minimum.accumulate(np.where(is_cut, places, n_groups)[:, ::-1], 1)[:, ::-1]
        ]
        gains = (_mixing(ends - starts) - _mixing(below - starts) - _mixing(ends - below)).round(6)
        best = gains.argmax(axis=1)
        is_worth = gains[columns, best] > _LEAST_GAIN * first_gain
        is_cut[columns[is_worth], best[is_worth]] = True
        first_gain = np.maximum(first_gain, gains[columns, best])
    return [list(compress(count(1), line)) for line in is_cut[:, 1:-1].tolist()]


def amount(column: Column, value: float) -> Amount:
    """A number as the column's owner knows it."""
    if not column.is_date:
        return value
    if has_whole_days(column):
        return date(1970, 1, 1) + timedelta(days=round(value / DAY))
    return datetime(1970, 1, 1) + timedelta(seconds=round(value / 1000))


def amounts(column: Column, values: Iterable[float | None]) -> list[Any]:
    """Likewise for several, where a blank is None."""
    return [None if x is None or x != x else amount(column, x) for x in values]


def figure(value: Any, digits: int = 4, unit: str = "") -> str:
    """Any cell as text."""
    if not isinstance(value, float):
        return "blank" if value is None else one_line(value)
    if unit and category(unit[-1]) == "Sc":  # a currency
        return "-" * int(value < 0) + unit + number(abs(value), digits)
    return number(value, digits) + " " * unit[:1].isalpha() + unit


def _mixing(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The entropy of the clusters, which run along the last axis, times their count."""
    counts = counts.clip(1e-300)
    return (counts * np.log(counts.sum(axis=-1, keepdims=True) / counts)).sum(axis=-1)


@cache
def _lone_groups(n_groups: int) -> tuple[Run, ...]:
    return tuple(Run(group, group) for group in range(1, n_groups + 1))


@lru_cache(4096)
def _runs(cuts: tuple[int, ...], n_groups: int) -> tuple[Run, ...]:
    """Every run between cuts but the whole, from low to high."""
    ends = sorted(combinations([0, *cuts, n_groups], 2), key=sum)
    return tuple(Run(a + 1, b, (b == n_groups) - (a == 0)) for a, b in ends if b - a < n_groups)


def _span_text(column: Column, levels: Sequence[Any], side: int) -> str:
    """As "Agree or more", "8 to 10", or "25-44" for the levels "25-34" and "35-44"."""
    low, high = (shortened(figure(level), 40) for level in (levels[0], levels[-1]))
    # The numbers in a step such as "2-3 times a month" are no bounds.
    start, end = (None if column.is_rating else _BAND.fullmatch(text) for text in (low, high))
    if len(levels) == 1:
        return low
    least = start[1] + start[4] * start[1][-1].isdigit() if start else low  # with its unit
    if start and end:
        return start[1] + start[2] + end[3] if start[4] == end[4] else f"{least} to {end[3]}"
    # On a scale with two poles, "Disagree or more" and "Disagree or less" could each mean the other.
    is_clear = not column.is_rating or (side > 0 and 2 * len(levels) <= len(column.levels))
    if side and is_clear and isinstance(levels[0], str):
        return f"{least} or more" if side > 0 else f"{end[3] if end else high} or less"
    if side and len(low + high) > 48:
        return f"from {low} up" if side > 0 else f"up to {high}"
    return f"{low} {'or' if len(levels) == 2 else 'to'} {high}"
