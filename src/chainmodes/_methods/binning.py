"""Numbers as quantile bins, for the methods that compare nothing but categories."""

from bisect import bisect_left
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .._kernels.cells import bin_numbers
from .._saved import Saved
from .._table import Rows, Schema

N_BINS = 5


@dataclass(frozen=True, eq=False)
class Binning:
    """Gives every used column a code column: categories as they are, then the numbers' bins."""

    n_levels: NDArray[np.int64]
    edges: tuple[NDArray[np.float32], ...]
    """The inclusive upper bound of every bin but the last, for each numeric column."""

    @classmethod
    def of(cls, schema: Schema, edges: list[NDArray[np.float32]]) -> Self:
        n_bins = np.array([len(bounds) + 1 for bounds in edges], np.int64)
        return cls(np.concatenate([schema.n_levels, n_bins]), tuple(edges))

    @classmethod
    def by_quantiles(cls, schema: Schema, sample: Rows, n_bins: int = N_BINS) -> Self:
        return cls.of(schema, [_quantile_edges(column, sample.weights, n_bins) for column in sample.numbers])

    @classmethod
    def restore(cls, schema: Schema, saved: Saved) -> Self:
        edges = [bounds.array(np.float32, (None,)) for bounds in saved.entries(len(schema.numeric))]
        saved.require(all(len(bounds) < 255 for bounds in edges), "has more bins than a byte holds")
        return cls.of(schema, edges)

    def codes(self, rows: Rows) -> NDArray:
        if not self.edges:
            return rows.codes
        codes = np.empty((len(self.n_levels), len(rows)), rows.codes.dtype)
        codes[: len(rows.codes)] = rows.codes
        for numbers, edges, out in zip(rows.numbers, self.edges, codes[len(rows.codes) :], strict=True):
            bin_numbers(numbers, edges, out)
        return codes


def distinct_numbers(numbers: NDArray[np.float32], weights: NDArray) -> tuple[NDArray[np.float32], NDArray]:
    """A column's values in order, blanks aside, and the weight of each."""
    order = numbers.argsort()[: np.count_nonzero(numbers == numbers)]
    ordered, is_new = numbers[order], np.ones(len(order), bool)
    np.not_equal(ordered[1:], ordered[:-1], out=is_new[1:])
    ranks = np.zeros(len(numbers), np.intp)
    ranks[order] = is_new.cumsum()
    return ordered[is_new], np.bincount(ranks, weights)[1:]


def _quantile_edges(numbers: NDArray[np.float32], weights: NDArray, n_bins: int) -> NDArray[np.float32]:
    """Edges midway between values. A value that fills several quantiles, as zero may, takes one bin."""
    values, totals = distinct_numbers(numbers, weights)
    cumulative, last = np.cumsum(totals).data, len(values) - 1
    cuts: list[int] = []
    while len(cuts) < n_bins - 1 and (first := cuts[-1] + 1 if cuts else 0) < last:
        below = cumulative[first - 1] if first else 0.0
        target = below + (cumulative[last] - below) / (n_bins - len(cuts))
        cut = bisect_left(cumulative, target, first, last - 1)
        is_past = cut > first and target - cumulative[cut - 1] <= cumulative[cut] - target
        cuts.append(cut - is_past)
    at = np.array(cuts, np.intp)
    return (values[at] + values[at + 1]) / 2
