"""What each column held, in sums that add up: at the fit, and in later rows that are compared with it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._kernels.encoding import sum_logs, tally
from .._methods.binning import Binning
from .._methods.cells import Cells
from .._saved import Saved
from .._table import Column, Rows, Schema
from .._table.raw import frozen

_N_BINS = 10
_TAIL = 0.005  # of the numbers at either end, which do not count as the column's range


@dataclass(frozen=True, eq=False)
class Tally:
    counts: NDArray[np.float64]
    """The rows in each cell: every used column's blanks, and then its levels or bins."""
    magnitudes: NDArray[np.float64]
    """Shape (n_numeric, 4). Of the numbers other than zero: how many there are, the sums of log |x| and of
    its square, and how many lie outside the fitted range."""

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.counts + other.counts, self.magnitudes + other.magnitudes)


@dataclass(frozen=True, eq=False)
class Ruler:
    """The marks against which rows are tallied."""

    schema: Schema
    binning: Binning
    ranges: NDArray[np.float64]
    """Shape (n_numeric, 2): the least and greatest usual |x| other than zero, in original units."""

    @classmethod
    def of(cls, schema: Schema, sample: Rows) -> Self:
        ranges = [
            usual_range(*_magnitudes(*pair, sample.weights))
            for pair in zip(schema.numeric, sample.numbers, strict=True)
        ]
        return cls(schema, Binning.by_quantiles(schema, sample, _N_BINS), np.reshape(ranges, (-1, 2)))

    @cached_property
    def cells(self) -> Cells:
        return Cells.of_columns(self.binning.n_levels)

    @cached_property
    def is_filled(self) -> NDArray[np.bool_]:
        """Which cells are no blanks, be they code 0 or a level of their own."""
        firsts, is_filled = self.cells.layout.offsets[:-1], np.ones(len(self.cells), bool)
        blanks = np.array([column.code_of(None) for column in self.schema.used], np.int64)
        is_filled[firsts] = is_filled[firsts + blanks] = False
        return is_filled

    def tally(self, rows: Rows, as_counts: bool = False) -> Tally:
        """Each row counts once, unless its weight is a count."""
        rows = rows if as_counts else Rows(rows.codes, rows.numbers)
        codes, weights = self.binning.codes(rows), rows.weights
        if rows.given_weights is None:  # ten times as fast
            widths = (self.binning.n_levels + 1).tolist()
            counts = np.concatenate(list(map(tally, frozen(codes), widths)), dtype=np.float64)
        else:
            [counts] = self.cells.count(codes, np.zeros(len(rows), np.int32), weights, 1)
        with np.errstate(divide="ignore"):
            magnitudes = [
                magnitude_sums(np.abs(column.unscale(numbers)), numbers != column.zero, weights, usual)
                for column, numbers, usual in zip(self.schema.numeric, rows.numbers, self.ranges, strict=True)
            ]
        return Tally(counts, np.reshape(magnitudes, (-1, 4)))


@dataclass(frozen=True, eq=False)
class Baseline:
    ruler: Ruler
    tally: Tally
    row_weight: float = 1.0
    """How many rows a tallied one stands for: more than one if they were a sample."""

    @classmethod
    def of_sample(cls, schema: Schema, sample: Rows) -> Self:
        ruler = Ruler.of(schema, sample)
        return cls(ruler, ruler.tally(sample, as_counts=True), float(sample.weights.min()))

    def state(self) -> dict[str, Any]:
        return {
            "edges": self.ruler.binning.edges,
            "ranges": self.ruler.ranges,
            "counts": self.tally.counts,
            "magnitudes": self.tally.magnitudes,
            "row_weight": self.row_weight,
        }

    @classmethod
    def restore(cls, schema: Schema, saved: Saved) -> Self:
        n_numeric = len(schema.numeric)
        ranges = saved["ranges"].array(np.float64, (n_numeric, 2), 0)
        ruler = Ruler(schema, Binning.restore(schema, saved["edges"]), ranges)
        tally = Tally(
            saved["counts"].array(np.float64, (len(ruler.cells),), 0, 1e100),
            saved["magnitudes"].array(np.float64, (n_numeric, 4), -1e100, 1e100),
        )
        return cls(ruler, tally, saved["row_weight"].number(1e-100))


def usual_range(magnitudes: NDArray, weights: NDArray) -> NDArray[np.float64]:
    """Without the very least and greatest even in a short column, since either may be a typing error."""
    if not len(magnitudes):
        return np.zeros(2)
    order = np.argsort(magnitudes)
    cumulative = np.cumsum(weights[order])
    tail = min(max(_TAIL * cumulative[-1], 1.5 * weights.min()), 0.05 * cumulative[-1])
    return magnitudes[order[np.searchsorted(cumulative, [tail, cumulative[-1] - tail])]]


def magnitude_sums(
    magnitudes: NDArray, is_kept: NDArray, weights: NDArray, usual: NDArray
) -> tuple[float, ...]:
    return sum_logs(magnitudes, np.log(magnitudes), is_kept, frozen(weights), usual)


def _magnitudes(column: Column, numbers: NDArray[np.float32], weights: NDArray) -> tuple[NDArray, NDArray]:
    """|x| in original units, and the weights, of the cells that are neither blank nor zero."""
    is_kept = np.abs(numbers - column.zero) > 0
    return np.abs(column.unscale(numbers[is_kept])).clip(1e-300, 1e300), weights[is_kept]
