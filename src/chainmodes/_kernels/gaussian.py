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
from .mixture import kept_shares
from .simd import WIDTH, load, log, padded, read, store, total, vector, write

_TILE = 256
_LOG_TWO_PI = math.log(2 * math.pi)
_OWN_SHARE = 0.5
"""The most that a cluster's covariance owes to its own rows (Friedman, 1989).

Any more, and clusters form round near-constant combinations of columns instead of round different values.
"""


class Points(NamedTuple):
    """Rows of numbers, and where their blanks are."""

    values: NDArray[np.float32]
    """Shape (n_numbers, n_rows), with 0 for a blank."""
    n_known: NDArray[np.float32]
    starts: NDArray[np.int64]
    """Row i has the blanks `starts[i]:starts[i + 1]` of `columns`."""
    columns: NDArray[np.int64]
    incomplete: NDArray[np.int64]
    """The rows that have blanks, those with the same ones together."""
    runs: NDArray[np.int64]
    """Where each pattern of blanks begins in `incomplete`, and where the last ends."""


@kernel
def _whiten(
    matrix: NDArray[np.float64], m: int, factor: NDArray[np.float64], root: NDArray[np.float64]
) -> float:
    """The log-determinant of the leading m × m block of a positive definite matrix.

    `factor` receives its Cholesky factor, and `root` the lower triangle W for which its inverse is WᵀW.
    """
    log_determinant = 0.0
    for i in range(m):
        for j in range(i + 1):
            rest = matrix[i, j]
            for t in range(j):
                rest -= factor[i, t] * factor[j, t]
            factor[i, j] = rest * root[j, j] if j < i else math.sqrt(max(rest, 1e-12))
        root[i, i] = 1 / factor[i, i]
        log_determinant += 2 * math.log(factor[i, i])
        for j in range(i):
            rest = 0.0
            for t in range(j, i):
                rest -= factor[i, t] * root[t, j]
            root[i, j] = rest * root[i, i]
    return log_determinant


@kernel
def _blank_covariance(precision: NDArray, blanks: NDArray, scratch: NDArray) -> float:
    """Leave the blanks' conditional covariance in `scratch[2]`, and give minus its log-determinant."""
    for a in range(len(blanks)):
        for b in range(a + 1):
            scratch[0, a, b] = precision[blanks[a], blanks[b]]
    log_determinant = _whiten(scratch[0], len(blanks), scratch[2], scratch[1])
    for a in range(len(blanks)):
        for b in range(a + 1):
            product = 0.0
            for t in range(a, len(blanks)):
                product += scratch[1, t, a] * scratch[1, t, b]
            scratch[2, a, b] = scratch[2, b, a] = product
    return log_determinant


@summing_kernel
def _impute(points: Points, means: NDArray, precisions: NDArray, fills: NDArray, volumes: NDArray) -> None:
    """Fill in each blank's conditional deviation, and take its part out of its row's log-determinant."""
    values, _, starts, columns, incomplete, runs = points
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
                    line, slope = precision[blanks[a]], 0.0
                    for j in range(p):
                        slope -= line[j] * deviation[j]
                    pull[a] = slope
                for a in range(len(blanks)):
                    fill = 0.0
                    for b in range(len(blanks)):
                        fill += scratch[2, a, b] * pull[b]
                    fills[cluster, starts[i] + a] = fill
                volumes[cluster, i] += volume


@kernel
def _deviations(points: Points, first: int, n: int, mean: NDArray, fills: NDArray, tile: NDArray) -> None:
    for j in range(len(mean)):
        for i in range(0, n, WIDTH):
            store(tile, (j, i), read(points.values, (j, first + i)) - mean[j])
    for i in range(n if len(fills) else 0):
        for cell in range(points.starts[first + i], points.starts[first + i + 1]):
            tile[points.columns[cell], i] = fills[cell]


class Scores(NamedTuple):
    """Each has a line per cluster."""

    distances: NDArray[np.float32]
    """Each row's, squared, over its known numbers."""
    volumes: NDArray[np.float32]
    """The log-determinant of the covariance of each row's known numbers."""
    fills: NDArray[np.float32]
    """Each blank's conditional deviation from the mean."""
    roots: NDArray[np.float64]
    """The lower triangle W for which the inverse covariance is WᵀW, padded with zeros."""


def mahalanobis(points: Points, means: NDArray[np.float64], covariances: NDArray[np.float64]) -> Scores:
    k, (p, n_rows) = len(means), points.values.shape
    distances, volumes = np.empty((2, k, n_rows), np.float32)
    fills, side = np.empty((k, len(points.columns)), np.float32), -(-p // 4) * 4
    roots = np.zeros((k, side, side))
    _whiten_each(covariances, roots, volumes)
    if len(points.incomplete):
        _impute(points, means, roots.mT @ roots, fills, volumes)
    tile = padded(side, _TILE)
    tile[p:] = 0
    _distances(points, means, roots.astype(np.float32), fills, tile, distances)
    return Scores(distances, volumes, fills, roots)


@kernel
def _whiten_each(covariances: NDArray, roots: NDArray, volumes: NDArray) -> None:
    p = covariances.shape[1]
    factor = np.empty((p, p))
    for cluster in range(len(covariances)):
        volume = vector(_whiten(covariances[cluster], p, factor, roots[cluster]))
        for i in range(0, volumes.shape[1], WIDTH):
            write(volumes, (cluster, i), volume)


@kernel
def _distances(
    points: Points, means: NDArray, roots: NDArray, fills: NDArray, tile: NDArray, distances: NDArray
) -> None:
    for c in range(len(means)):
        for first in range(0, distances.shape[1], _TILE):
            n = min(_TILE, distances.shape[1] - first)
            _deviations(points, first, n, means[c], fills[c], tile)
            for i in range(0, n, WIDTH):
                square = vector(0)
                for a in range(0, len(tile), 4):  # a sum must wait for its last term, so four take turns
                    w0 = w1 = w2 = w3 = vector(0)
                    for b in range(a + 4):
                        x = load(tile, (b, i))
                        w0, w1 = w0 + x * roots[c, a, b], w1 + x * roots[c, a + 1, b]
                        w2, w3 = w2 + x * roots[c, a + 2, b], w3 + x * roots[c, a + 3, b]
                    square += w0 * w0 + w1 * w1 + w2 * w2 + w3 * w3
                write(distances, (c, first + i), square)


@kernel
def add_student_costs(
    distances: NDArray,
    volumes: NDArray,
    n_known: NDArray,
    outliers: NDArray,
    degrees: float,
    weight: float,
    costs: NDArray,
) -> None:
    """Add `weight` times each row's cost under Student's distribution, and that of its `outliers`.

    Each distance is overwritten with the row's weight in the moments: the farther out, the less.
    """
    for i in range(0, len(n_known), WIDTH):
        n = read(n_known, (i,))
        common = _LOG_TWO_PI * n + 2 * read(outliers, (i,))
        for c in range(len(costs)):
            span = 1 + read(distances, (c, i)) / degrees
            cost = read(volumes, (c, i)) + (degrees + n) * log(span) + common
            write(costs, (c, i), read(costs, (c, i)) + weight / 2 * cost)
            write(distances, (c, i), (degrees + n) / (degrees * span))


def moments(
    points: Points,
    means: NDArray[np.float64],
    fills: NDArray,
    roots: NDArray,
    shares: NDArray,
    weights: NDArray,
) -> NDArray[np.float64]:
    """For each cluster, the expected weighted sum of x xᵀ, where x is a row followed by a 1. Lower triangles.

    A blank's conditional variance counts by its row's `shares`, and everything else by `weights`.
    """
    p = len(points.values)
    side = (p + 4) // 4 * 4
    sums, tile = np.zeros((len(means), side, side)), padded(side + 1, _TILE)
    tile[p], tile[p + 1 :] = 1, 0
    _add_products(points, means, fills, weights, tile, sums)
    if len(points.incomplete):
        _add_blank_variances(points, roots.mT @ roots, shares, sums)
    return sums.reshape(len(sums), -1)


@kernel
def _add_products(
    points: Points, means: NDArray, fills: NDArray, weights: NDArray, tile: NDArray, sums: NDArray
) -> None:
    p, n_rows = points.values.shape
    last = len(tile) - 1  # the line of the weights
    for c in range(len(means)):
        out, mean = sums[c], means[c]
        for first in range(0, n_rows, _TILE):
            n = min(_TILE, n_rows - first)
            _deviations(points, first, n, mean, fills[c], tile)
            for i in range(0, n, WIDTH):
                store(tile, (last, i), read(weights, (c, first + i)))
            for a in range(0, p + 1, 2):  # eight sums share six loads
                for b in range(0, a + 2, 4):
                    u0 = u1 = u2 = u3 = v0 = v1 = v2 = v3 = vector(0)
                    for i in range(0, n, WIDTH):
                        weight = load(tile, (last, i))
                        u, v = weight * load(tile, (a, i)), weight * load(tile, (a + 1, i))
                        x0, x1 = load(tile, (b, i)), load(tile, (b + 1, i))
                        x2, x3 = load(tile, (b + 2, i)), load(tile, (b + 3, i))
                        u0, u1, u2, u3 = u0 + u * x0, u1 + u * x1, u2 + u * x2, u3 + u * x3
                        v0, v1, v2, v3 = v0 + v * x0, v1 + v * x1, v2 + v * x2, v3 + v * x3
                    for step, (u, v) in enumerate(((u0, v0), (u1, v1), (u2, v2), (u3, v3))):
                        out[a, b + step] += total(u)
                        out[a + 1, b + step] += total(v)
        for a in range(p):  # from deviations, which single precision needed, back to the numbers themselves
            for b in range(a + 1):
                out[a, b] += mean[a] * out[p, b] + mean[b] * out[p, a] + mean[a] * mean[b] * out[p, p]
        for a in range(p):
            out[p, a] += mean[a] * out[p, p]


@kernel
def _add_blank_variances(points: Points, precisions: NDArray, shares: NDArray, sums: NDArray) -> None:
    values, _, starts, columns, incomplete, runs = points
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
    shared, centre, mass, n_rows = np.zeros((p, p)), np.zeros(p), 1e-9, 1e-9
    for c in range(k):
        weight = sums[c, p, p] + 1e-9
        mass, n_rows = mass + weight, n_rows + sizes[c]
        for a in range(p):
            means[c, a] = sums[c, p, a] / weight
            centre[a] += sums[c, p, a]
            for b in range(a + 1):
                scatter = sums[c, a, b] - weight * means[c, a] * means[c, b]
                covariances[c, a, b] = scatter / weight
                shared[a, b] += scatter
    noise, signal, kept = 0.0, 1e-30, np.zeros(p)
    for a in range(p):
        centre[a] /= mass
        shared[a, a] = max(shared[a, a] / mass, 0.0) + floors[a]
        for b in range(a):
            shared[a, b] /= mass
            square = shared[a, b] ** 2 / (shared[a, a] * shared[b, b])
            noise, signal = noise + (1 - square) ** 2 / n_rows, signal + square
        for c in range(k):
            covariances[c, a, a] = max(covariances[c, a, a], 0.0) + floors[a]
            kept[a] += sizes[c] * (means[c, a] - centre[a]) ** 2 / shared[a, a]
    kept_shares(kept, chance)
    correlated, contrasts, stretch = max(1 - noise / signal, 0.0), 0.0, np.empty(p)
    for a in range(p):
        contrasts += kept[a] * (k - 1)
        for c in range(k):
            means[c, a] = centre[a] + kept[a] * (means[c, a] - centre[a])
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
