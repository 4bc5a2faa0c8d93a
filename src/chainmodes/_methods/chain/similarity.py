"""How alike clusters are: by the G test on their columns, and by Fisher's exact test on their chains."""

import math

import numpy as np
from numpy.typing import NDArray

from ..._kernels.fisher import MEMO_BITS, STEPS, closest_by_chains, log_factorials
from ..._kernels.homogeneity import pooling_losses
from ..cells import Cells
from ..centres import Statistics


def _whole(counts: NDArray[np.float64]) -> NDArray[np.int32]:
    return (counts + 0.5).astype(np.int32)


class CountTests:
    """Tests on the counts of rows that weigh `weight` in all, with tables of the logarithms they need."""

    def __init__(self, weight: float, most_levels: int) -> None:
        # Rounding can double a sum of counts, and Fisher's table holds a row twice.
        most = 4 * math.ceil(weight) + most_levels
        self.log_factorials, x = log_factorials(most), np.arange(most + 1.0)
        self._x_log_x = x * np.log(x.clip(1))
        self.memo = np.zeros(2**MEMO_BITS, np.uint64)

    def pooling_losses(self, cells: Cells, counts: NDArray[np.float64]) -> NDArray[np.float64]:
        by_cell = np.ascontiguousarray(_whole(counts).T, np.uint32)
        return pooling_losses(by_cell, cells.layout.offsets, self._x_log_x)

    def log_marginal(self, cells: Cells, statistics: Statistics, weights: NDArray[np.float64]) -> float:
        """The log-probability of the sizes and of each column's counts, under uniform priors on shares."""
        f, offsets = self.log_factorials, cells.layout.offsets[:-1]
        counts, sizes = _whole(statistics.counts), _whole(statistics.sizes)
        counts[:, offsets] = 0
        totals, free = np.add.reduceat(counts, offsets, axis=1), (cells.n_levels - 1).clip(0)
        columns = np.add.reduceat(f[counts].sum(axis=0), offsets) + (f[free] - f[totals + free]).sum(axis=0)
        shares = f[sizes].sum() + f[len(sizes) - 1] - f[sizes.sum() + len(sizes) - 1]
        return float(shares + (weights * columns).sum())


class Similarities:
    """The similarity of each two clusters by their chains, kept up to date as they merge and change.

    It is the mean log p-value over chains and both directions. That adds up the evidence, as in Fisher's
    method; a mean of the p-values themselves would hear only the few chains on which two clusters agree.
    The columns' own tables add to the sum, since a few chains' commonest combinations say too little.
    """

    def __init__(self, tests: CountTests, cells: Cells, counts: NDArray[np.float64]) -> None:
        k, n_chains = len(counts), len(cells.chains) - len(cells.n_levels)
        self._tests, self._layout, self._n_tests = tests, cells.layout, max(2 * n_chains, 1)
        # A cluster keeps its line of these arrays, so that a merge copies none of them.
        self._lines, self._has_changed = np.arange(k), np.ones(k, bool)
        self._counts, self._sums = _whole(counts), np.zeros((k, k, 2), np.int64)
        self._commonest = np.zeros((k, n_chains, 2 + cells.layout.members.shape[1]), np.int32)

    def update(self, counts: NDArray[np.float64]) -> None:
        whole = _whole(counts)
        self._has_changed[self._lines] |= (whole != self._counts[self._lines]).any(axis=1)
        self._counts[self._lines] = whole

    def merge_closest(self) -> tuple[int, int, float]:
        """Merge cluster v into the earlier cluster u. Gives u, v and their similarity."""
        tests = self._tests
        u, v, total = closest_by_chains(
            self._counts,
            self._layout,
            self._lines,
            self._has_changed,
            tests.log_factorials,
            tests.memo,
            self._commonest,
            self._sums,
        )
        self._counts[self._lines[u]] += self._counts[self._lines[v]]
        self._has_changed[:] = False
        self._has_changed[self._lines[u]] = True
        self._lines = self._lines[self._lines != self._lines[v]]
        return u, v, -total / (STEPS * self._n_tests)
