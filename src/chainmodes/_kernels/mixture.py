"""Sharing rows among clusters, and estimating the probabilities of levels."""

import numpy as np
from numpy.typing import NDArray

from .cells import LANES
from .jit import kernel

_FAINTEST = np.float32(-30)  # smaller odds count for nothing, and denormal numbers are slow
_GRID = np.float32(2**20)
_TINY = 1e-12


@kernel
def add_lanes(lanes: NDArray[np.float32], costs: NDArray[np.float32]) -> None:
    """Add scores of shape (n_groups, n_rows, LANES) to `costs`, which has a line per cluster."""
    for cluster in range(len(costs)):
        source, lane, out = lanes[cluster // LANES], cluster % LANES, costs[cluster]
        for i in range(len(out)):
            out[i] += source[i, lane]


@kernel
def to_log_odds(costs: NDArray[np.float32], labels: NDArray[np.int32], lowest: NDArray[np.float32]) -> None:
    """Find each row's cheapest cluster, the first among equals, and overwrite costs with log-odds to it."""
    for i in range(len(labels)):
        labels[i], lowest[i] = 0, costs[0, i]
    for cluster in range(1, len(costs)):
        line = costs[cluster]
        for i in range(len(labels)):
            labels[i] = max(labels[i], np.int32(cluster * (line[i] < lowest[i])))
            lowest[i] = min(line[i], lowest[i])
    for cluster in range(len(costs)):
        line = costs[cluster]
        for i in range(len(labels)):
            line[i] = max(lowest[i] - line[i], _FAINTEST)


@kernel
def to_shares(
    odds: NDArray[np.float32],
    totals: NDArray[np.float32],
    weights: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> None:
    """Overwrite odds with each cluster's share of each row's weight.

    Probabilities are rounded to a grid, on which their sums are exact in any order. `sums` receives each
    cluster's sum of shares, and of shares times probabilities.
    """
    for cluster in range(len(odds)):
        line, size, certain = odds[cluster], 0.0, 0.0
        for i in range(len(totals)):
            line[i] = np.rint(line[i] * (_GRID / totals[i])) / _GRID
        for i in range(len(totals)):
            probability = line[i]
            line[i] = probability * np.float32(weights[i])
            size, certain = size + line[i], certain + line[i] * probability
        sums[cluster, 0], sums[cluster, 1] = size, certain


@kernel
def level_probabilities(
    counts: NDArray[np.float64],
    groups: NDArray[np.int64],
    owners: NDArray[np.int64],
    n_free: NDArray[np.float64],
    prior_rows: float,
    chance: float,
    probabilities: NDArray[np.float64],
    kept: NDArray[np.float64],
) -> None:
    """Each cell's probability within its group, cluster by cluster, drawn toward the whole table's.

    A cluster gets `prior_rows` rows of the table's frequencies. Then the column that `owners` gives a cell
    keeps the share 1 − `chance` × df / χ² of its differences (James and Stein, 1961), which fills `kept`.
    """
    k, n_cells = counts.shape
    sizes, table, chi2 = np.zeros((k + 1, n_cells)), np.zeros(n_cells), np.zeros(len(kept))
    for cell in range(n_cells):
        table[cell] = 0.005 * prior_rows + _TINY
        for cluster in range(k):
            sizes[cluster, groups[cell]] += counts[cluster, cell]
            table[cell] += counts[cluster, cell]
        sizes[k, groups[cell]] += table[cell]
    for cell in range(n_cells):
        table[cell] /= sizes[k, groups[cell]]
        for cluster in range(k):
            expected = sizes[cluster, groups[cell]] * table[cell]
            chi2[owners[cell]] += (counts[cluster, cell] - expected) ** 2 / (expected + _TINY)
    strongest = 0.0
    for j in range(len(kept)):
        chi2[j] /= max(n_free[j], 1.0)
        strongest = max(strongest, chi2[j])
    # Where no column stands out, as at the start of a run, the best of them must be left room to grow.
    chance = min(chance, strongest / 4)
    for j in range(len(kept)):
        kept[j] = max(1 - chance / max(chi2[j], _TINY), 0.1)
    for cluster in range(k):
        for cell in range(n_cells):
            size = sizes[cluster, groups[cell]]
            surplus = (counts[cluster, cell] - size * table[cell]) / (size + prior_rows + _TINY)
            probabilities[cluster, cell] = max(table[cell] + kept[owners[cell]] * surplus, 1e-30)
