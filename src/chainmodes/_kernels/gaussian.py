"""Mahalanobis distances and moments of correlated numbers, with blanks integrated out.

Given a row's known numbers, its blanks are normal, and their precision is the blanks' own block of the
precision matrix. With each blank at its conditional mean, the whole row's distance is that of the known
numbers alone (Little and Rubin, 2019, chapter 11).

Blanks have kernels of their own, which a table without any need not wait to have compiled.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .jit import kernel, summing_kernel

_TILE = 256
_OWN_SHARE = 0.5
"""The most that a cluster's covariance owes to its own rows (Friedman, 1989).

Any more, and clusters form round near-constant combinations of columns instead of round different values.
"""


class Points(NamedTuple):
    """Rows of numbers, and where their blanks are."""

    values: NDArray[np.float32]
    """Shape (n_numbers, n_rows), with 0 for a blank."""
    starts: NDArray[np.int64]
    """Row i has the blanks `starts[i]:starts[i + 1]` of `columns`."""
    columns: NDArray[np.int64]
    incomplete: NDArray[np.int64]
    """The rows that have blanks, those with the same ones together."""
    runs: NDArray[np.int64]
    """Where each pattern of blanks begins in `incomplete`, and where the last ends."""


@kernel
def whiten(
    matrix: NDArray[np.float64], m: int, root: NDArray[np.float64], inverse: NDArray[np.float64]
) -> float:
    """Invert the leading m × m block of a positive definite matrix, and give its log-determinant.

    `root` receives the lower triangle W for which the inverse is WᵀW.
    """
    log_determinant = 0.0
    for i in range(m):  # the Cholesky factor waits in `inverse`
        for j in range(i + 1):
            rest = matrix[i, j]
            for t in range(j):
                rest -= inverse[i, t] * inverse[j, t]
            inverse[i, j] = rest * root[j, j] if j < i else math.sqrt(max(rest, 1e-12))
        root[i, i] = 1 / inverse[i, i]
        log_determinant += 2 * math.log(inverse[i, i])
        for j in range(i):
            rest = 0.0
            for t in range(j, i):
                rest -= inverse[i, t] * root[t, j]
            root[i, j] = rest * root[i, i]
    for i in range(m):
        for j in range(i + 1):
            total = 0.0
            for t in range(i, m):
                total += root[t, i] * root[t, j]
            inverse[i, j] = inverse[j, i] = total
    return log_determinant


@kernel
def _blank_covariance(precision: NDArray, blanks: NDArray, scratch: NDArray) -> float:
    """Leave the blanks' conditional covariance in `scratch[2]`, and give minus its log-determinant."""
    for a in range(len(blanks)):
        for b in range(a + 1):
            scratch[0, a, b] = precision[blanks[a], blanks[b]]
    return whiten(scratch[0], len(blanks), scratch[1], scratch[2])


@summing_kernel
def _impute(points: Points, means: NDArray, precisions: NDArray, fills: NDArray, volumes: NDArray) -> None:
    """Fill in each blank's conditional deviation, and take its part out of its row's log-determinant."""
    values, starts, columns, incomplete, runs = points
    p = len(values)
    scratch, deviation, pull = np.empty((3, p, p)), np.empty(p), np.empty(p)
    for cluster in range(len(means)):
        mean, precision = means[cluster], precisions[cluster]
        for run in range(len(runs) - 1):
            first = incomplete[runs[run]]
            blanks = columns[starts[first] : starts[first + 1]]
            volume = _blank_covariance(precision, blanks, scratch)
            for i in incomplete[runs[run] : runs[run + 1]]:
                for j in range(p):
                    deviation[j] = values[j, i] - mean[j]
                for j in blanks:
                    deviation[j] = 0
                for a in range(len(blanks)):
                    line, total = precision[blanks[a]], 0.0
                    for j in range(p):
                        total -= line[j] * deviation[j]
                    pull[a] = total
                for a in range(len(blanks)):
                    total = 0.0
                    for b in range(len(blanks)):
                        total += scratch[2, a, b] * pull[b]
                    fills[cluster, starts[i] + a] = total
                volumes[cluster, i] += volume


@kernel
def _deviations(points: Points, first: int, n: int, mean: NDArray, fills: NDArray, out: NDArray) -> None:
    for j in range(len(mean)):
        column, centre, line = points.values[j, first:], np.float32(mean[j]), out[j]
        for i in range(n):
            line[i] = column[i] - centre
    for i in range(n if len(fills) else 0):
        for cell in range(points.starts[first + i], points.starts[first + i + 1]):
            out[points.columns[cell], i] = fills[cell]


def mahalanobis(
    points: Points,
    means: NDArray[np.float64],
    covariances: NDArray[np.float64],
    distances: NDArray[np.float32],
    volumes: NDArray[np.float32],
    fills: NDArray[np.float32],
    precisions: NDArray[np.float64],
) -> None:
    """Fill the last four arguments, each of which has a line per cluster.

    They are each row's squared distance and log-determinant over its known numbers, each blank's conditional
    deviation from the mean, and the inverse covariances.
    """
    padded = -(-len(points.values) // 4) * 4
    roots = np.zeros((len(means), padded, padded))
    _invert(covariances, roots, precisions, volumes)
    if len(points.incomplete):
        _impute(points, means, precisions, fills, volumes)
    _distances(points, means, roots, fills, distances)


@kernel
def _invert(covariances: NDArray, roots: NDArray, precisions: NDArray, volumes: NDArray) -> None:
    for cluster in range(len(covariances)):
        volume = whiten(covariances[cluster], covariances.shape[1], roots[cluster], precisions[cluster])
        for i in range(volumes.shape[1]):
            volumes[cluster, i] = volume


@summing_kernel
def _distances(points: Points, means: NDArray, roots: NDArray, fills: NDArray, distances: NDArray) -> None:
    """Whole tiles only, so that a row's arithmetic does not depend on where in a chunk it lies."""
    p, n_rows = points.values.shape
    tile, sums = np.zeros((roots.shape[1], _TILE), np.float32), np.zeros((3, _TILE), np.float32)
    total, upper, lower = sums[0], sums[1], sums[2]
    for cluster in range(len(means)):
        root = roots[cluster]
        for first in range(0, n_rows, _TILE):
            n = min(_TILE, n_rows - first)
            _deviations(points, first, n, means[cluster], fills[cluster], tile)
            for i in range(_TILE):
                total[i] = 0
            for a in range(0, p, 2):  # two axes and four columns share each load and store
                for b in range(0, a + 2, 4):
                    x0, x1, x2, x3, u, v = (
                        tile[b],
                        tile[b + 1],
                        tile[b + 2],
                        tile[b + 3],
                        root[a],
                        root[a + 1],
                    )
                    u0, u1, u2, u3 = (
                        np.float32(u[b]),
                        np.float32(u[b + 1]),
                        np.float32(u[b + 2]),
                        np.float32(u[b + 3]),
                    )
                    v0, v1, v2, v3 = (
                        np.float32(v[b]),
                        np.float32(v[b + 1]),
                        np.float32(v[b + 2]),
                        np.float32(v[b + 3]),
                    )
                    for i in range(_TILE):
                        y0, y1, y2, y3 = x0[i], x1[i], x2[i], x3[i]
                        upper[i] += u0 * y0 + u1 * y1 + u2 * y2 + u3 * y3
                        lower[i] += v0 * y0 + v1 * y1 + v2 * y2 + v3 * y3
                for i in range(_TILE):
                    total[i] += upper[i] * upper[i] + lower[i] * lower[i]
                    upper[i] = lower[i] = 0
            out = distances[cluster, first:]
            for i in range(n):
                out[i] = total[i]


def moments(
    points: Points,
    means: NDArray[np.float64],
    precisions: NDArray[np.float64],
    fills: NDArray[np.float32],
    shares: NDArray[np.float32],
    weights: NDArray[np.float32],
) -> NDArray[np.float64]:
    """For each cluster, the expected weighted sum of x xᵀ, where x is a row followed by a 1. Lower triangles.

    A blank's conditional variance counts by its row's `shares`, and everything else by `weights`.
    """
    padded = (len(points.values) + 4) // 4 * 4
    sums = np.zeros((len(means), padded, padded))
    _add_products(points, means, fills, weights, sums)
    if len(points.incomplete):
        _add_blank_variances(points, precisions, shares, sums)
    return sums


@summing_kernel
def _add_products(points: Points, means: NDArray, fills: NDArray, weights: NDArray, sums: NDArray) -> None:
    p, n_rows = points.values.shape
    tile = np.zeros((sums.shape[1], _TILE), np.float32)
    for i in range(_TILE):
        tile[p, i] = 1
    for cluster in range(len(means)):
        out, mean = sums[cluster], means[cluster]
        for first in range(0, n_rows, _TILE):
            n, weight = min(_TILE, n_rows - first), weights[cluster, first:]
            _deviations(points, first, n, mean, fills[cluster], tile)
            for a in range(0, p + 1, 2):
                for b in range(0, a + 2, 4):
                    x0, x1, x2, x3, u, v = (
                        tile[b],
                        tile[b + 1],
                        tile[b + 2],
                        tile[b + 3],
                        tile[a],
                        tile[a + 1],
                    )
                    u0 = u1 = u2 = u3 = v0 = v1 = v2 = v3 = np.float32(0)
                    for i in range(n):
                        s, t = u[i] * weight[i], v[i] * weight[i]
                        u0, u1, u2, u3 = u0 + s * x0[i], u1 + s * x1[i], u2 + s * x2[i], u3 + s * x3[i]
                        v0, v1, v2, v3 = v0 + t * x0[i], v1 + t * x1[i], v2 + t * x2[i], v3 + t * x3[i]
                    for step, (s, t) in enumerate(((u0, v0), (u1, v1), (u2, v2), (u3, v3))):
                        out[a, b + step] += s
                        out[a + 1, b + step] += t
        for a in range(p):  # from deviations, which single precision needed, back to the numbers themselves
            for b in range(a + 1):
                out[a, b] += mean[a] * out[p, b] + mean[b] * out[p, a] + mean[a] * mean[b] * out[p, p]
        for a in range(p):
            out[p, a] += mean[a] * out[p, p]


@kernel
def _add_blank_variances(points: Points, precisions: NDArray, shares: NDArray, sums: NDArray) -> None:
    values, starts, columns, incomplete, runs = points
    scratch = np.empty((3, len(values), len(values)))
    for cluster in range(len(sums)):
        for run in range(len(runs) - 1):
            share, first = 0.0, incomplete[runs[run]]
            for i in incomplete[runs[run] : runs[run + 1]]:
                share += shares[cluster, i]
            blanks = columns[starts[first] : starts[first + 1] if share else 0]
            _blank_covariance(precisions[cluster], blanks, scratch)
            for a in range(len(blanks)):
                for b in range(a + 1):
                    sums[cluster, blanks[a], blanks[b]] += share * scratch[2, a, b]


@kernel
def estimate(
    sums: NDArray[np.float64],
    sizes: NDArray[np.float64],
    floors: NDArray[np.float64],
    chance: float,
    means: NDArray[np.float64],
    covariances: NDArray[np.float64],
) -> float:
    """Fill `means` and `covariances` from `moments`, and give the effective number of their contrasts.

    Every estimate is shrunk by what chance explains: means toward the table's (James and Stein, 1961), the
    shared correlations toward zero (Schäfer and Strimmer, 2005), and each covariance toward the shared one.
    """
    k, p = means.shape
    shared, centre, total, n_rows = np.zeros((p, p)), np.zeros(p), 1e-9, 1e-9
    for c in range(k):
        weight = sums[c, p, p] + 1e-9
        total, n_rows = total + weight, n_rows + sizes[c]
        for a in range(p):
            means[c, a] = sums[c, p, a] / weight
            centre[a] += sums[c, p, a]
            for b in range(a + 1):
                scatter = sums[c, a, b] - weight * means[c, a] * means[c, b]
                covariances[c, a, b] = scatter / weight
                shared[a, b] += scatter
    noise, signal, chi2, strongest = 0.0, 1e-30, np.zeros(p), 0.0
    for a in range(p):
        centre[a] /= total
        shared[a, a] = max(shared[a, a] / total, 0.0) + floors[a]
        for b in range(a):
            shared[a, b] /= total
            square = shared[a, b] ** 2 / (shared[a, a] * shared[b, b])
            noise, signal = noise + (1 - square) ** 2 / n_rows, signal + square
        for c in range(k):
            covariances[c, a, a] = max(covariances[c, a, a], 0.0) + floors[a]
            chi2[a] += sizes[c] * (means[c, a] - centre[a]) ** 2 / shared[a, a]
        strongest = max(strongest, chi2[a])
    correlated, contrasts, stretch = max(1 - noise / signal, 0.0), 0.0, np.empty(p)
    for a in range(p):
        kept = max(1 - min(chance, strongest / 4) / (chi2[a] + 1e-12), 0.1)
        contrasts += kept * (k - 1)
        for c in range(k):
            means[c, a] = centre[a] + kept * (means[c, a] - centre[a])
    unlike = 1e-12  # the mean χ² of the differences between covariances
    for c in range(k):
        for a in range(p):
            for b in range(a + 1):
                usual = shared[a, a] * shared[b, b] + shared[a, b] ** 2
                unlike += sizes[c] * (covariances[c, a, b] - shared[a, b]) ** 2 / (usual * p * (p + 1) / 2)
    differing = max(1 - 2 * chance / unlike, 0.1)
    for c in range(k):
        own, alone = (
            differing * _OWN_SHARE * sizes[c] / (sizes[c] + 2 * p + 5),
            differing * sizes[c] / (sizes[c] + 4),
        )
        own_variance = (own + alone) / 2  # a variance is one number, so its rows say more of it
        contrasts += (own_variance * p + own * correlated * p * (p - 1) / 2) * (k - 1) / k
        out = covariances[c]
        for a in range(p):
            surplus = out[a, a] - shared[a, a]
            variance = shared[a, a] + own_variance * surplus
            stretch[a] = math.sqrt(variance / (shared[a, a] + own * surplus))
            out[a, a] = variance
            for b in range(a):
                blended = shared[a, b] + own * (out[a, b] - shared[a, b])
                out[a, b] = out[b, a] = correlated * blended * stretch[a] * stretch[b]
    return contrasts
