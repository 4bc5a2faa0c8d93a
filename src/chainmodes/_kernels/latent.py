"""The likelihood's loops, in double precision. Column j's code c is cell `starts[j] + c`."""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel


@kernel
def subtract_cells(
    codes: NDArray, starts: NDArray[np.int64], table: NDArray[np.float64], costs: NDArray[np.float64]
) -> None:
    """Take each row's entries of `table`, shape (n_classes, n_cells), from `costs`, (n_classes, n_rows)."""
    for c in range(len(table)):
        for j in range(len(codes)):
            entries, column, out = table[c, starts[j] :], codes[j], costs[c]
            for i in range(len(out)):
                out[i] -= entries[column[i]]


@kernel
def sum_cells(codes: NDArray, starts: NDArray[np.int64], shares: NDArray[np.float64]) -> NDArray[np.float64]:
    """Add up `shares`, shape (n_classes, n_rows), by cell."""
    sums = np.zeros((len(shares), starts[-1]))
    for i in range(codes.shape[1]):
        for c in range(len(shares)):
            out, share = sums[c], shares[c, i]
            for j in range(len(codes)):
                out[np.uint64(starts[j] + codes[j, i])] += share
    return sums


@kernel
def sum_pairs(codes: NDArray, starts: NDArray[np.int64], weights: NDArray[np.float64]) -> NDArray[np.float64]:
    """The weight of the rows in each pair of cells, the later column's down and the earlier one's across."""
    sums, cells = np.zeros((starts[-1], starts[-1])), np.empty(len(codes), np.uint32)
    for i in range(len(weights)):
        for j in range(len(codes)):
            cells[j] = starts[j] + codes[j, i]
            out, weight = sums[cells[j]], weights[i]
            for earlier in range(j):
                out[cells[earlier]] += weight
    return sums


@kernel
def solve_factored(lower: NDArray[np.float64], values: NDArray[np.float64]) -> NDArray[np.float64]:
    """Overwrite `values` with the x for which `lower @ lower.T @ x` equals them."""
    for i in range(len(values)):
        rest = values[i]
        for j in range(i):
            rest -= lower[i, j] * values[j]
        values[i] = rest / lower[i, i]
    for i in range(len(values) - 1, -1, -1):
        values[i] = value = values[i] / lower[i, i]
        for j in range(i):
            values[j] -= lower[i, j] * value
    return values
