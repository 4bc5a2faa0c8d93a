"""Rows that are scored and counted many times, and so are read a bundle of chains at a time.

Six yes-or-no columns have 64 combinations. Adding up the costs of those first leaves one addition for each of
a thousand rows, in place of six: the method of the Four Russians (Arlazarov et al., 1970).
"""

import numpy as np
from numpy.typing import NDArray

from ...._kernels.bundles import add_from_lanes, gather, scatter, to_lanes
from ...._kernels.cells import Layout
from ...._kernels.simd import WIDTH, padded
from .base import Costs, Shares

_ROWS_PER_COMBINATION = 24  # with fewer, the combinations would take longer than the rows


class Bundles:
    """Vectors are numbered in one sequence: the cells, one for nothing, the combinations, and the rows."""

    def __init__(self, codes: NDArray, layout: Layout) -> None:
        own = sum(
            codes[j] * stride[:, None] for j, stride in zip(layout.members.T, layout.strides.T, strict=True)
        )
        lowest = own.min(axis=1)
        radices = own.max(axis=1) - lowest + 1
        starts, strides = _bundled(radices.tolist(), codes.shape[1] // _ROWS_PER_COMBINATION)
        lengths, sizes = np.diff([*starts, len(own)]), np.multiply.reduceat(radices, starts).astype(np.int64)
        self._n_cells = int(layout.offsets[-1])
        self._first_row = self._n_cells + 1 + int(sizes.sum())

        own -= lowest[:, None]
        own *= strides[:, None]
        firsts = sizes.cumsum() - sizes
        self._combinations = own[starts] + (self._n_cells + 1 + firsts[:, None]).astype(np.uint32)
        self._cells = np.full((lengths.max(), sizes.sum()), self._n_cells, np.uint32)
        bundles = np.repeat(np.arange(len(starts)), sizes)
        for place, line in enumerate(self._cells):
            self._combinations[lengths > place] += own[starts[lengths > place] + place] if place else 0
            at = np.flatnonzero(lengths[bundles] > place)
            chains = starts[bundles[at]] + place
            line[at] = (
                layout.offsets[chains]
                + lowest[chains]
                + (at - firsts[bundles[at]]) // strides[chains] % radices[chains]
            )

    def score(self, table: NDArray, costs: Costs) -> None:
        """Add to `costs` each row's entries of `table`, which has shape (n_clusters, n_cells)."""
        lanes, table = self._lanes(), np.ascontiguousarray(table, np.float32)
        for first in range(0, len(table), WIDTH):
            to_lanes(table[first : first + WIDTH], 0, lanes)
            gather(self._cells, self._n_cells + 1, lanes)
            gather(self._combinations, self._first_row, lanes)
            add_from_lanes(lanes, self._first_row, costs[first : first + WIDTH])

    def count(self, shares: Shares) -> NDArray[np.float64]:
        """The shares in each cell, shape (n_clusters, n_cells)."""
        lanes, counts = self._lanes(), np.zeros((len(shares), self._n_cells), np.float32)
        for first in range(0, len(shares), WIDTH):
            to_lanes(shares[first : first + WIDTH], self._first_row, lanes)
            scatter(self._combinations, self._first_row, lanes)
            scatter(self._cells, self._n_cells + 1, lanes)
            add_from_lanes(lanes, 0, counts[first : first + WIDTH])
        return counts.astype(np.float64)

    def _lanes(self) -> NDArray[np.float32]:
        return padded((self._first_row + self._combinations.shape[1]) * WIDTH)


def _bundled(radices: list[int], most: int) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """The first chain of each bundle, and each chain's stride within its own."""
    starts, strides, size = [], [], most + 1
    for chain, radix in enumerate(radices):
        if size * radix > most:
            starts.append(chain)
            size = 1
        strides.append(size)
        size *= radix
    return np.array(starts), np.array(strides, np.uint32)
