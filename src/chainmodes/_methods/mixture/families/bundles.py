"""Rows that are scored and counted many times, and so are read a bundle of chains at a time.

Six yes-or-no columns have 64 combinations. Adding up the costs of those first leaves one addition for each of
a thousand rows, in place of six: the method of the Four Russians (Arlazarov et al., 1970).
"""

import numpy as np
from numpy.typing import NDArray

from ...._kernels.bundles import add_from_lanes, gather, scatter, to_lanes
from ...._kernels.cells import Layout
from ...._kernels.simd import WIDTH, padded
from ...cells import packed
from .base import Costs, Shares

_ROWS_PER_COMBINATION = 24  # with fewer, the combinations would take longer than the rows


class Bundles:
    """Vectors are numbered in one sequence: the cells, one for nothing, the combinations, and the rows."""

    def __init__(self, codes: NDArray, layout: Layout) -> None:
        # A chain's digit counts from the lowest cell that it has, so a column without blanks pays for none.
        digits = (codes[layout.members] * layout.strides[..., None]).sum(axis=1, dtype=np.uint32)
        digits -= (lowest := digits.min(axis=1))[:, None]
        radices, first_cells = digits.max(axis=1) + 1, layout.offsets[:-1] + lowest
        starts, strides = packed(radices.tolist(), codes.shape[1] // _ROWS_PER_COMBINATION)
        lengths, sizes = np.diff([*starts, len(digits)]), np.multiply.reduceat(radices, starts, dtype=np.intp)
        owners, firsts = np.repeat(np.arange(len(starts)), sizes), sizes.cumsum() - sizes

        self._n_cells = int(layout.offsets[-1])
        self._first_row = self._n_cells + 1 + len(owners)
        self._cells = np.full((lengths.max(), len(owners)), self._n_cells, np.uint32)
        self._combinations = (self._n_cells + 1 + firsts).astype(np.uint32)[:, None].repeat(codes.shape[1], 1)
        for place, cells in enumerate(self._cells):
            is_long = lengths > place
            chains = starts[is_long] + place
            self._combinations[is_long] += digits[chains] * strides[chains, None]
            at = np.flatnonzero(is_long[owners])
            chains, numbers = starts[owners[at]] + place, at - firsts[owners[at]]
            cells[at] = first_cells[chains] + numbers // strides[chains] % radices[chains]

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
