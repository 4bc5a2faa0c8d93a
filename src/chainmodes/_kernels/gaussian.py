"""The steps of EM for correlated numbers, with blanks integrated out."""

import math
from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from .covariances import Abreast, Blanks, abreast, blank_variances, impute, invert
from .jit import kernel
from .mixture import kept_shares
from .simd import WIDTH, aligned, load, log, padded, read, store, total, vector, write

_TILE = 256
_LOG_TWO_PI = math.log(2 * math.pi)
_OWN_SHARE = 0.5
"""The most that a cluster's covariance owes to its own rows (Friedman, 1989).

Any more, and clusters form round near-constant combinations of columns instead of round different values.
"""


class Points(NamedTuple):
    """Rows of numbers."""

    values: NDArray[np.float32]
    """Shape (n_numbers, n_rows), with 0 for a blank."""
    n_known: NDArray[np.float32]
    blanks: Blanks

    @classmethod
    def of(cls, numbers: NDArray[np.float32]) -> "Points":
        """From numbers in which NaN is blank. They are overwritten."""
        blanks = Blanks.of(is_blank := np.isnan(numbers))
        numbers[is_blank] = 0
        return cls(numbers, (len(numbers) - np.diff(blanks.starts)).astype(np.float32), blanks)


class Scores(NamedTuple):
    distances: NDArray[np.float32]
    """Each row's, squared, over its known numbers. It has a line per cluster."""
    volumes: NDArray[np.float32]
    """Likewise the log-determinant of their covariance."""
    fills: Abreast
    """Each blank's conditional deviation from the mean."""
    precisions: Abreast


def mahalanobis(points: Points, means: NDArray[np.float64], covariances: NDArray[np.float64]) -> Scores:
    (values, _, blanks), (k, p), lanes = points, means.shape, abreast(covariances)
    side, precisions = -(-p // 4) * 4, aligned(*lanes.shape)
    roots, whole = np.zeros((side, side, lanes.shape[2]), np.float32), np.empty(lanes.shape[2], np.float32)
    invert(lanes, np.arange(p), roots, precisions, whole)
    distances, volumes = np.empty((2, k, values.shape[1]), np.float32)
    volumes[:] = whole[:k, None]
    fills, tile = impute(values, blanks, means, precisions, volumes), padded(side, _TILE)
    tile[p:] = 0
    _distances(values, blanks, means, np.ascontiguousarray(roots.T[:k]), fills, tile, distances)
    return Scores(distances, volumes, fills, precisions)


@register_jitable
def _deviations(
    values: NDArray, blanks: Blanks, first: int, n: int, means: NDArray, fills: Abreast, c: int, tile: NDArray
) -> None:
    """Fill `tile` with those of `n` rows from cluster `c`."""
    for j in range(len(values)):
        mean = vector(means[c, j])
        for i in range(0, n, WIDTH):
            store(tile, (j, i), read(values, (j, first + i)) - mean)
    for cell in range(np.uint64(blanks.starts[first]), np.uint64(blanks.starts[first + n])):
        tile[np.uint64(blanks.columns[cell]), np.uint64(blanks.owners[cell] - first)] = fills[cell, c]


@kernel
def _distances(
    values: NDArray,
    blanks: Blanks,
    means: NDArray,
    roots: NDArray,
    fills: Abreast,
    tile: NDArray,
    out: NDArray,
) -> None:
    for c in range(len(means)):
        for first in range(0, out.shape[1], _TILE):
            n = min(_TILE, out.shape[1] - first)
            _deviations(values, blanks, first, n, means, fills, c, tile)
            for i in range(0, n, WIDTH):
                square = vector(0)
                for a in range(0, len(tile), 4):  # a sum must wait for its last term, so four take turns
                    w0 = w1 = w2 = w3 = vector(0)
                    for b in range(a + 4):
                        x = load(tile, (b, i))
                        w0, w1 = w0 + x * roots[c, b, a], w1 + x * roots[c, b, a + 1]
                        w2, w3 = w2 + x * roots[c, b, a + 2], w3 + x * roots[c, b, a + 3]
                    square += w0 * w0 + w1 * w1 + w2 * w2 + w3 * w3
                write(out, (c, first + i), square)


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
    for c in range(len(costs)):
        for i in range(0, len(n_known), WIDTH):
            n, span = read(n_known, (i,)), 1 + read(distances, (c, i)) * (1 / degrees)
            cost = (
                read(volumes, (c, i)) + _LOG_TWO_PI * n + (degrees + n) * log(span) + 2 * read(outliers, (i,))
            )
            write(costs, (c, i), read(costs, (c, i)) + weight / 2 * cost)
            write(distances, (c, i), (degrees + n) / (degrees * span))


def moments(
    points: Points,
    means: NDArray[np.float64],
    fills: Abreast,
    precisions: Abreast,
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
    _add_products(points.values, points.blanks, means, fills, weights, tile, sums)
    if len(fills):
        sums[:, :p, :p] += blank_variances(points.blanks, precisions, shares)
    return sums.reshape(len(sums), -1)


@kernel
def _add_products(
    values: NDArray,
    blanks: Blanks,
    means: NDArray,
    fills: Abreast,
    weights: NDArray,
    tile: NDArray,
    sums: NDArray,
) -> None:
    p, n_rows = values.shape
    last = len(tile) - 1  # the line of the weights
    for c in range(len(means)):
        out, mean = sums[c], means[c]
        for first in range(0, n_rows, _TILE):
            n = min(_TILE, n_rows - first)
            _deviations(values, blanks, first, n, means, fills, c, tile)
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
