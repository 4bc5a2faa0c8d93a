"""Sharing rows among clusters, and estimating the probabilities of levels."""

import numpy as np
from numpy.typing import NDArray

from .cells import LANES
from .jit import kernel, summing_kernel
from .simd import WIDTH, exp, if_less, log, read, vector, write

_FAINTEST = -30.0  # smaller log-odds count for nothing, and denormal numbers are slow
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
def to_odds(costs: NDArray[np.float32], by_row: NDArray[np.float32]) -> None:
    """Overwrite costs, which have a line per cluster, with odds against each row's cheapest.

    The lines of `by_row` receive that cluster, the first among equals; the row's cost under the whole
    mixture; and the sum of its odds.
    """
    for i in range(0, costs.shape[1], WIDTH):
        label, lowest, total = vector(0), read(costs, (0, i)), vector(0)
        for cluster in range(1, len(costs)):
            cost = read(costs, (cluster, i))
            label, lowest = if_less(cost, lowest, cluster, label), if_less(cost, lowest, cost, lowest)
        for cluster in range(len(costs)):
            lead = lowest - read(costs, (cluster, i))
            odds = exp(if_less(lead, _FAINTEST, _FAINTEST, lead))
            write(costs, (cluster, i), odds)
            total += odds
        write(by_row, (0, i), label)
        write(by_row, (1, i), lowest - log(total))
        write(by_row, (2, i), total)


@summing_kernel
def to_shares(
    odds: NDArray[np.float32],
    by_row: NDArray[np.float32],
    weights: NDArray[np.float64],
    sums: NDArray[np.float64],
) -> float:
    """Overwrite odds with each cluster's share of each row's weight, and give the cost of all rows.

    Probabilities are rounded to a grid, on which their sums are exact in any order. `sums` receives each
    cluster's sum of shares; of shares times probabilities; and of the weights of the rows that it wins.
    """
    labels, costs, totals, cost = by_row[0], by_row[1], by_row[2], 0.0
    for cluster in range(len(odds)):
        line, size, certain, won = odds[cluster], 0.0, 0.0, 0.0
        for i in range(len(totals)):
            probability = np.rint(line[i] * (_GRID / totals[i])) / _GRID
            line[i] = share = probability * np.float32(weights[i])
            size, certain = size + share, certain + share * probability
            won += weights[i] * (labels[i] == np.float32(cluster))
        sums[cluster, 0], sums[cluster, 1], sums[cluster, 2] = size, certain, won
    for i in range(len(costs)):
        cost += costs[i] * weights[i]
    return cost


@kernel
def kept_shares(chi2: NDArray[np.float64], chance: float) -> None:
    """Overwrite each χ² with the share of its differences that is not chance (James and Stein, 1961)."""
    strongest = 0.0
    for j in range(len(chi2)):
        strongest = max(strongest, chi2[j])
    # Where nothing stands out, as at the start of a run, the best must be left room to grow.
    chance = min(chance, strongest / 4)
    for j in range(len(chi2)):
        chi2[j] = max(1 - chance / (chi2[j] + _TINY), 0.1)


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
    keeps a share of its differences, which fills `kept`; that starts as zeros.
    """
    k, n_cells = counts.shape
    sizes, table = np.zeros((k + 1, n_cells)), np.zeros(n_cells)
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
            kept[owners[cell]] += (counts[cluster, cell] - expected) ** 2 / (expected + _TINY)
    for j in range(len(kept)):
        kept[j] /= max(n_free[j], 1.0)
    kept_shares(kept, chance)
    for cluster in range(k):
        for cell in range(n_cells):
            size = sizes[cluster, groups[cell]]
            surplus = (counts[cluster, cell] - size * table[cell]) / (size + prior_rows + _TINY)
            probabilities[cluster, cell] = max(table[cell] + kept[owners[cell]] * surplus, 1e-30)
