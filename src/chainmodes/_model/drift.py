"""How later rows differ from the fitted ones: too much to be labelled, or enough to be told."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from .._table import Column, Name
from .._wording import date, listed, number, percent, quoted
from .baseline import Baseline, Tally

LEAST_ROWS = 20
"""Fewer rows, or fewer cells that a column should have filled, are not judged."""
_LEAST_CHANGE = 0.1
_LEAST_OUTSIDE = 0.1  # of the numbers, beyond the fitted range
_LEAST_STRAYS = 0.03
_COLUMN_ERRORS, _CLUSTER_ERRORS = 4.5, 3  # standard errors; columns make hundreds of comparisons

Unseen = Mapping[Name, Counter[Any]]
Problem = Literal["empty", "unseen", "scale", "blanks", "values"]


@dataclass(frozen=True)
class Drift:
    """One way in which a column differs from what it was at the fit."""

    column: Name
    kind: Problem
    text: str

    @property
    def is_refused(self) -> bool:
        return self.kind in ("empty", "unseen", "scale")

    def __str__(self) -> str:
        return f"Column {self.column!r} {self.text}."


def column_drift(baseline: Baseline, tally: Tally, n_rows: int, unseen: Unseen | None) -> Iterator[Drift]:
    """At most one finding for each column, the gravest. Without `unseen`, unseen levels pass for blanks."""
    if n_rows < LEAST_ROWS:
        return
    schema, cells = baseline.ruler.schema, baseline.ruler.cells
    used = schema.used
    for j, is_stirred in enumerate(_stirred(baseline, tally, n_rows).tolist()):
        column = used[j]
        if not (is_stirred or column.name in (unseen or ())):
            continue
        then = cells.of_chain(baseline.tally.counts, j) / baseline.row_weight
        now = cells.of_chain(tally.counts, j)
        if not (then.sum() > 0 and now.sum() > 0) or len(column.levels) == 1:  # one level decides nothing
            continue
        change = _Change.of(column, then, now, n_rows, (unseen or {}).get(column.name, Counter()))
        at = j - len(schema.categorical)
        if found := (
            change.unusable("empty" if unseen is not None or at >= 0 else "empty or unseen")
            or (at >= 0 and _rescaled(column, baseline, tally, at, change.n_filled))
            or change.blanks()
            or (change.numbers(baseline.ruler.binning.edges[at]) if at >= 0 else change.levels())
            or (at >= 0 and _strayed(column, baseline, tally, at, change.n_filled))
        ):
            yield Drift(column.name, *found)


def _stirred(baseline: Baseline, tally: Tally, n_rows: int) -> NDArray[np.bool_]:
    """The columns that may hold a finding, told for all at once. In an ordinary batch there are none."""
    cells, n_categorical = baseline.ruler.cells, len(baseline.ruler.schema.categorical)
    firsts, counts = cells.layout.offsets[:-1], np.array([baseline.tally.counts, tally.counts])
    totals = np.add.reduceat(counts, firsts, axis=1) + 1e-300
    counts *= baseline.ruler.is_filled
    filled = np.add.reduceat(counts, firsts, axis=1)
    sizes = np.array([totals[0] / baseline.row_weight, np.full(len(firsts), n_rows)])
    (then, now), shares = filled / totals, counts / cells.spread(filled + 1e-300)
    # Numbers are compared by their share up to each bin. A column's shares add up to 1, if it has any.
    bins = shares[:, cells.layout.offsets[n_categorical] :]
    has_any = filled[:, n_categorical:] > 0
    before = np.repeat(
        has_any.cumsum(axis=1) - has_any, np.diff(cells.layout.offsets[n_categorical:]), axis=1
    )
    bins[:] = bins.cumsum(axis=1) - before
    n_then, n_now = cells.spread(sizes * (then, now))
    has_moved = _is_beyond_chance(shares[0], n_then, shares[1], n_now, _COLUMN_ERRORS)
    is_stirred = np.logical_or.reduceat(has_moved, firsts) | (now < 0.6 * then)
    is_stirred[n_categorical:] |= tally.magnitudes[:, 3] > _LEAST_STRAYS * tally.magnitudes[:, 0]
    return is_stirred | _is_beyond_chance(then, sizes[0], now, sizes[1], _COLUMN_ERRORS)


def shifted_clusters(before: NDArray, n_before: float, now: NDArray, n_now: float) -> NDArray[np.bool_]:
    """The clusters whose share moved by more than chance, and by more than a tenth of itself."""
    is_sure = _is_beyond_chance(before, n_before, now, n_now, _CLUSTER_ERRORS)
    return is_sure & (np.abs(now - before) > _LEAST_CHANGE * before) & (n_now >= LEAST_ROWS)


Finding = tuple[Problem, str] | None


@dataclass(frozen=True, eq=False)
class _Change:
    """One column's rows at each level or bin, then and now."""

    column: Column
    then: NDArray[np.float64]
    n_then: float
    now: NDArray[np.float64]
    n_now: int
    unseen: Counter[Any]

    @classmethod
    def of(cls, column: Column, then: NDArray, now: NDArray, n_rows: int, unseen: Counter[Any]) -> "_Change":
        is_filled = np.arange(len(then)) > 0
        is_filled[column.code_of(None)] = False
        return cls(column, then * is_filled, then.sum(), now * is_filled * n_rows / now.sum(), n_rows, unseen)

    @property
    def n_filled(self) -> float:
        return float(self.now.sum())

    def unusable(self, emptiness: str) -> Finding:
        filled_then, n_unseen = self.then.sum() / self.n_then, self.unseen.total()
        # Levels that were seen once tell how many new ones to expect (Good, 1953), as of postcodes.
        novel = self.then[self.then < 1.5].sum() / (self.then.sum() or 1) if self.column.levels else 0
        n_expected = self.n_now * filled_then * (1 - novel)
        if n_expected < LEAST_ROWS / 2 or self.n_filled > n_expected / 2:
            return None
        if n_unseen > self.n_filled and n_unseen > (n_unseen + self.n_filled) * (1 + novel) / 2:
            share, values = n_unseen / (n_unseen + self.n_filled), [v for v, _ in self.unseen.most_common()]
            unit = self.column.notation and self.column.notation.unit
            had = listed(self.column.levels, most=3) or (
                f"numbers in {quoted(unit)}" if unit else "numbers with no unit"
            )
            return (
                "unseen",
                f"has unseen values in {percent(share)} of its cells: {listed(values, most=3)}, "
                f"where the fit had {had}",
            )
        if self.n_filled + n_unseen <= 0.05 * n_expected:
            return (
                "empty",
                f"is {'all but ' * (self.n_filled > 0)}{emptiness}, and was {percent(filled_then)} filled",
            )
        return None

    def blanks(self) -> Finding:
        then, now = 1 - self.then.sum() / self.n_then, 1 - (self.n_filled + self.unseen.total()) / self.n_now
        if _most_moved(np.array([then]), self.n_then, np.array([now]), self.n_now) is None:
            return None
        return "blanks", f"is blank in {_against(now, then, 'rows')}"

    def levels(self) -> Finding:
        # Both times among the levels that the fit saw, so that new ones do not make the others look rarer.
        then, now = self.then / (self.then.sum() or 1), self.now / (self.n_filled or 1)
        if (code := _most_moved(then, self.then.sum(), now, self.n_filled)) is None:
            return None
        level = quoted(self.column.levels[code - 1])
        return "values", f"is {level} in {_against(now[code], then[code], 'cells')}"

    def numbers(self, edges: NDArray[np.float32]) -> Finding:
        then, now = (1 - np.cumsum(rows)[1:-1] / (rows.sum() or 1) for rows in (self.then, self.now))
        if (at := _most_moved(then, self.then.sum(), now, self.n_filled)) is None:
            return None
        edge = (date if self.column.is_date else number)(self.column.decode_numbers(edges[at : at + 1])[0])
        return "values", f"is above {edge} in {_against(now[at], then[at], 'cells')}"


def _rescaled(column: Column, baseline: Baseline, tally: Tally, at: int, n_filled: float) -> Finding:
    """Whether the numbers are the fitted ones times a factor.

    A factor takes them out of the fitted range, which no subset of ordinary rows leaves; and it keeps the
    spread of their logarithms, which the next values of a running number such as the week do not.
    """
    then, now = baseline.tally.magnitudes[at], tally.magnitudes[at]
    if column.is_date or min(then[0] / baseline.row_weight / 2, now[0], n_filled) < LEAST_ROWS / 2:
        return None
    (_, mean_then, square_then, _), (_, mean, square, outside) = then / then[0], now / now[0]
    log_factor = abs(mean - mean_then)
    is_far = (outside > 0.5 and log_factor > np.log(1.5)) or (
        outside > _LEAST_OUTSIDE and log_factor > np.log(8)
    )
    if not is_far or square - mean**2 < (square_then - mean_then**2) / 9:
        return None
    factor, (low, high) = number(float(np.exp(min(log_factor, 700))), 2), baseline.ruler.ranges[at]
    return "scale", (
        f"is on another scale: about {factor} times {'larger' if mean > mean_then else 'smaller'} than the "
        f"fitted {number(low, 3)} to {number(high, 3)}"
    )


def _strayed(column: Column, baseline: Baseline, tally: Tally, at: int, n_filled: float) -> Finding:
    """Whether too many numbers lie outside the fitted range, as a new code for a blank does."""
    (n_then, *_, then), (n_now, *_, now) = baseline.tally.magnitudes[at], tally.magnitudes[at]
    if column.is_date or not (n_then and n_now) or now / n_now < then / n_then + _LEAST_STRAYS:
        return None
    if not _is_beyond_chance(
        then / n_then, n_then / baseline.row_weight, now / n_now, n_filled, _COLUMN_ERRORS
    ):
        return None
    low, high = (number(end, 3) for end in baseline.ruler.ranges[at])
    return "values", f"is outside {low} to {high} in {_against(now / n_now, then / n_then, 'cells')}"


def _most_moved(then: NDArray, n_then: float, now: NDArray, n_now: float) -> int | None:
    """Which share moved most, if any moved by ten points and by more than chance."""
    if min(n_then, n_now) < LEAST_ROWS:
        return None
    moves = np.abs(now - then) * _is_beyond_chance(then, n_then, now, n_now, _COLUMN_ERRORS)
    return int(moves.argmax()) if moves.max(initial=0) >= _LEAST_CHANGE else None


def _is_beyond_chance(then: NDArray, n_then: Any, now: NDArray, n_now: Any, errors: float) -> NDArray:
    """Compares shares by their arcsines, whose standard error holds for rare levels too."""
    gap = np.arcsin(np.sqrt(now.clip(0, 1))) - np.arcsin(np.sqrt(then.clip(0, 1)))
    return 2 * np.abs(gap) > errors * np.sqrt(1 / np.maximum(n_then, 1) + 1 / np.maximum(n_now, 1))


def _against(now: float, then: float, what: str) -> str:
    return f"{percent(min(max(now, 0), 1))} of its {what}, against {percent(min(max(then, 0), 1))} at the fit"
