"""Tests on tables of counts: how alike two clusters are, and how far two columns go together."""

import math

import numpy as np
from numpy.typing import NDArray

from .cells import Layout
from .jit import kernel

_SAME = 1e-7  # probabilities this close are equal but for rounding


@kernel
def log_factorials(most: int) -> NDArray[np.float64]:
    table = np.empty(most + 1)
    for n in range(most + 1):
        table[n] = math.lgamma(n + 1.0)
    return table


@kernel
def _tail(a: int, b: int, c: int, d: int) -> float:
    """The sum of the probabilities of a table and of those with a greater `a`, relative to its own."""
    total = term = 1.0
    while b > 0 and c > 0 and term > 1e-17 * total:
        a, d = a + 1, d + 1
        term *= (b * float(c)) / (a * float(d))
        b, c = b - 1, c - 1
        total += term
    return total


@kernel
def fisher(a: int, b: int, c: int, d: int, log_factorial: NDArray[np.float64]) -> float:
    """The logarithm of the two-sided p-value of Fisher's exact test on [[a, b], [c, d]].

    It sums every table with the same margins that is no more probable. Both tails are summed outward
    until they stop mattering, so counts in the millions take thousands of steps and never underflow.
    """
    if a * float(d) == b * float(c):  # the most probable table
        return 0.0
    if a * float(d) < b * float(c):
        a, b, c, d = b, a, d, c  # now the observed table lies in the upper tail of `a`
    f = log_factorial
    own = -(f[a] + f[b] + f[c] + f[d])
    likeliest = min(a, (a + b + 1) * (a + c + 1) // (a + b + c + d + 2))
    # Bisect for the fewest steps down that reach the other tail.
    low, high = max(a - likeliest, 1), min(a, d) + 1
    while low < high:
        s = (low + high) // 2
        if -(f[a - s] + f[b + s] + f[c + s] + f[d - s]) <= own + _SAME:
            high = s
        else:
            low = s + 1
    total = _tail(a, b, c, d)
    if low <= min(a, d):
        other = -(f[a - low] + f[b + low] + f[c + low] + f[d - low])
        total += math.exp(other - own) * _tail(b + low, a - low, d - low, c + low)
    margins = f[a + b] + f[c + d] + f[a + c] + f[b + d] - f[a + b + c + d]
    return min(0.0, own + margins + math.log(total))


@kernel
def commonest_links(counts: NDArray[np.int64], layout: Layout, n_columns: int) -> NDArray[np.int64]:
    """For each cluster and each link of each chain, the cells of the two levels in its commonest combination.

    The first `n_columns` chains are the lone columns, whose cells these are. A chain of three has two
    links. Where a cluster has no combination without a blank, the cells are -1.
    """
    members, strides, offsets = layout
    links = np.full((len(counts), len(members) * members.shape[1], 2), -1)
    n_links = 0
    for chain in range(n_columns, len(members)):
        length = 0
        while length < members.shape[1] and strides[chain, length]:
            length += 1
        for cluster in range(len(counts)):
            most = 0
            for cell in range(offsets[chain + 1] - offsets[chain]):
                count, rest = counts[cluster, offsets[chain] + cell], cell
                for link in range(length if count > most else 0):
                    count *= rest >= strides[chain, link]
                    rest %= strides[chain, link]
                if count > most:
                    most, rest = count, cell
                    for link in range(length):
                        level = offsets[members[chain, link]] + rest // strides[chain, link]
                        rest %= strides[chain, link]
                        if link < length - 1:
                            links[cluster, n_links + link, 0] = level
                        if link > 0:
                            links[cluster, n_links + link - 1, 1] = level
        n_links += length - 1
    return links[:, :n_links].copy()


@kernel
def link_similarities(
    links: NDArray[np.int64],
    own: NDArray[np.int64],
    others: NDArray[np.int64],
    log_factorial: NDArray[np.float64],
) -> NDArray[np.float64]:
    """Entry (u, v) is the log of the mean p-value that `others[v]` holds u's linked levels as u does."""
    similarities = np.empty((len(own), len(others)))
    for u in range(len(own)):
        for v in range(len(others)):
            peak, scaled = -np.inf, 0.0  # the sum of p-values is scaled * exp(peak)
            for link in range(links.shape[1]):
                alpha, beta = links[u, link, 0], links[u, link, 1]
                # With neither level in v the test would say 1, though the clusters are disjoint.
                if alpha < 0 or others[v, alpha] + others[v, beta] == 0:
                    continue
                log_p = fisher(own[u, alpha], others[v, alpha], own[u, beta], others[v, beta], log_factorial)
                if log_p > peak:
                    scaled, peak = scaled * math.exp(peak - log_p) + 1, log_p
                else:
                    scaled += math.exp(log_p - peak)
            similarities[u, v] = peak + np.log(scaled / max(links.shape[1], 1))
    return similarities


@kernel
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@kernel
def pooling_losses(counts: NDArray[np.uint32], offsets: NDArray[np.int64], most: int) -> NDArray[np.float64]:
    """Half the G statistic of homogeneity for each two clusters, summed over lone columns; blanks apart.

    No column's counts add up to more than `most`, so logarithms come from a table.
    """
    k, x_log_x = len(counts), np.empty(most + 1)
    for x in range(most + 1):
        x_log_x[x] = _x_log_x(float(x))
    losses, pooled = np.zeros((k, k)), np.empty(counts.shape[1], np.uint32)
    for u in range(k):
        for v in range(u + 1):
            for cell in range(len(pooled)):
                pooled[cell] = counts[u, cell] + counts[v, cell] * (u != v)
            entropy = 0.0
            for j in range(len(offsets) - 1):
                total, column = np.uint32(0), 0.0
                for cell in range(np.uint64(offsets[j] + 1), np.uint64(offsets[j + 1])):
                    total, column = np.uint32(total + pooled[cell]), column - x_log_x[pooled[cell]]
                entropy += column + x_log_x[total]
            losses[u, v] = entropy
        for v in range(u):  # the diagonal holds each cluster's own entropy
            losses[u, v] = losses[v, u] = losses[u, v] - losses[u, u] - losses[v, v]
    return losses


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
