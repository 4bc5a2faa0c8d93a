"""Points by row, and sums by answer. `lines` gives each row's lines of a table, shape (n_rows, n_items).

Four clusters go abreast, so that a row's sums stay in registers. Tables are padded to whole fours.
"""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel

ABREAST = 4


@kernel
def add_lines(lines: NDArray[np.uint32], table: NDArray[np.float64], totals: NDArray[np.float64]) -> None:
    """Fill `totals`, shape (n_clusters, n_rows), with the sum of each row's lines."""
    for first in range(0, len(totals), ABREAST):
        at = np.uint32(first)
        for i in range(len(lines)):
            a = b = c = d = 0.0
            for j in range(lines.shape[1]):
                line = lines[i, j]
                a, b = a + table[line, at], b + table[line, at + 1]
                c, d = c + table[line, at + 2], d + table[line, at + 3]
            totals[at, i], totals[at + 1, i], totals[at + 2, i], totals[at + 3, i] = a, b, c, d


@kernel
def add_to_lines(lines: NDArray[np.uint32], values: NDArray[np.float64], table: NDArray[np.float64]) -> None:
    """Add each row's `values`, shape (n_clusters, n_rows), to all its lines of `table`."""
    for first in range(0, len(values), ABREAST):
        at = np.uint32(first)
        for i in range(len(lines)):
            a, b, c, d = values[at, i], values[at + 1, i], values[at + 2, i], values[at + 3, i]
            for j in range(lines.shape[1]):
                line = lines[i, j]
                table[line, at] += a
                table[line, at + 1] += b
                table[line, at + 2] += c
                table[line, at + 3] += d
