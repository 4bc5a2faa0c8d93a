"""G tests on tables of counts: how alike two clusters are, and how far two columns go together."""

import math

import numpy as np
from numpy.typing import NDArray

from .jit import kernel


@kernel
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@kernel
def pooling_losses(
    counts: NDArray[np.uint32], offsets: NDArray[np.int64], x_log_x: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Half the G statistic of homogeneity for clusters u < v, summed over lone columns; blanks apart.

    `counts` has shape (n_cells, n_clusters). The rest of the result is infinite.
    """
    k = counts.shape[1]
    losses, totals = np.zeros((k, k)), np.empty(k, np.uint32)
    for j in range(len(offsets) - 1):
        for v in range(k):
            totals[v] = 0
        # A line of counts adds (a + b) log(a + b) - a log a - b log b, which is nothing where a is zero.
        for cell in range(offsets[j + 1] - 1, offsets[j] - 1, -1):
            line, sign = (counts[cell], -1.0) if cell > offsets[j] else (totals, 1.0)
            for u in range(k):
                a, others, out = line[u], line[u + 1 :], losses[u, u + 1 :]
                own = x_log_x[a]
                for v in range(len(others) if a else 0):
                    out[v] += sign * (x_log_x[a + others[v]] - own - x_log_x[others[v]])
                totals[u] += a
    for u in range(k):
        for v in range(u + 1):
            losses[u, v] = np.inf
    return losses


@kernel
def closest_pairs(losses: NDArray[np.float64], n_pairs: int) -> NDArray[np.int64]:
    """The closest pairs u < v that share no cluster, shape (2, n_pairs)."""
    k = len(losses)
    pairs, nearest, is_taken = np.empty((2, n_pairs), np.int64), np.empty(k, np.int64), np.zeros(k, np.bool_)
    for pair in range(n_pairs):
        first, least = 0, np.inf
        for u in range(k):
            if is_taken[u]:
                continue
            if pair == 0 or is_taken[nearest[u]]:
                nearest[u] = u
                for v in range(u + 1, k):
                    if not is_taken[v] and losses[u, v] < losses[u, nearest[u]]:
                        nearest[u] = v
            if losses[u, nearest[u]] < least:
                first, least = u, losses[u, nearest[u]]
        pairs[0, pair], pairs[1, pair] = first, nearest[first]
        is_taken[first] = is_taken[nearest[first]] = True
    return pairs


@kernel
def associations(
    codes: NDArray, n_levels: NDArray[np.int64], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """For each two columns, the G statistic of independence less its degrees of freedom; blanks apart."""
    excess = np.zeros((len(codes), len(codes)))
    for a in range(len(codes)):
        for b in range(a):
            table = np.zeros((n_levels[a] + 1, n_levels[b] + 1))
            for i in range(len(weights)):
                table[codes[a, i], codes[b, i]] += weights[i]
            table[0, :] = table[:, 0] = 0.0  # the blanks' line and column now take the margins
            half = 0.0
            for x in range(1, n_levels[a] + 1):
                for y in range(1, n_levels[b] + 1):
                    half += _x_log_x(table[x, y])
                    table[x, 0] += table[x, y]
                    table[0, y] += table[x, y]
            total, rows, columns = 0.0, -1, -1
            for count in table[:, 0]:
                half, total, rows = half - _x_log_x(count), total + count, rows + (count > 0)
            for count in table[0]:
                half, columns = half - _x_log_x(count), columns + (count > 0)
            excess[a, b] = excess[b, a] = 2 * (half + _x_log_x(total)) - max(rows, 0) * columns
    return excess
