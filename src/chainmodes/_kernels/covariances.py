"""Inverting covariances, and integrating blanks out, for `WIDTH` clusters at once.

Given a row's known numbers, its blanks are normal, and their precision is the blanks' own block of the
precision matrix. With each blank at its conditional mean, the whole row's distance is that of the known
numbers alone (Little and Rubin, 2019, chapter 11).

Arrays here are `abreast`: their last axis runs over clusters.
"""

from typing import NamedTuple

import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from .jit import kernel
from .simd import WIDTH, Vector, aligned, if_less, load, log, sqrt, store, vector

Abreast = NDArray[np.float32]


class Blanks(NamedTuple):
    """Where they are, in some rows of numbers."""

    starts: NDArray[np.int64]
    """Row i has the blanks `starts[i]:starts[i + 1]` of `columns` and `owners`."""
    columns: NDArray[np.int64]
    owners: NDArray[np.int64]
    """The row of each."""
    rows: NDArray[np.int64]
    """Those that have any, those with the same ones together."""
    runs: NDArray[np.int64]
    """Where each pattern of blanks begins in `rows`, and where the last ends."""

    @classmethod
    def of(cls, is_blank: NDArray[np.bool_]) -> "Blanks":
        """From a line per number."""
        n_blanks = is_blank.sum(axis=0)
        of_rows = is_blank[:, (rows := np.flatnonzero(n_blanks))]
        patterns = np.packbits(of_rows, axis=0)
        order = np.lexsort(patterns)
        is_new = np.diff(patterns[:, order].astype(np.int16), prepend=-1, append=-1).any(axis=0)
        columns, owners = np.flatnonzero(of_rows.T) % len(is_blank), rows.repeat(n_blanks[rows])
        return cls(np.append(0, n_blanks.cumsum()), columns, owners, rows[order], np.flatnonzero(is_new))


def abreast(values: NDArray) -> Abreast:
    """With the axes reversed, and the first cluster repeated to fill the last vector."""
    lanes = aligned(*values.shape[:0:-1], -(-len(values) // WIDTH) * WIDTH)
    lanes[..., : len(values)], lanes[..., len(values) :] = values.T, values[:1].T
    return lanes


@register_jitable
def _invert(matrix: Abreast, chosen: NDArray[np.int64], c: int, root: Abreast, inverse: Abreast) -> Vector:
    """Invert the `chosen` block of a positive definite matrix, and give its log-determinant.

    `root` receives the lower triangle W for which the inverse is WᵀW.
    """
    log_determinant = vector(0)
    for i in range(len(chosen)):  # the Cholesky factor waits in `inverse`
        rest = whole = load(matrix, (chosen[i], chosen[i], c))
        for j in range(i):
            entry = load(matrix, (chosen[i], chosen[j], c))
            for t in range(j):
                entry -= load(inverse, (i, t, c)) * load(inverse, (j, t, c))
            entry *= load(root, (j, j, c))
            store(inverse, (i, j, c), entry)
            rest -= entry * entry
        rest = if_less(1e-7 * whole, rest, rest, 1e-7 * whole)  # below which it is all rounding
        log_determinant += log(rest)
        scale = 1 / sqrt(rest)
        store(root, (i, i, c), scale)
        for j in range(i):
            entry = vector(0)
            for t in range(j, i):
                entry -= load(inverse, (i, t, c)) * load(root, (t, j, c))
            store(root, (i, j, c), entry * scale)
    for i in range(len(chosen)):
        for j in range(i + 1):
            entry = vector(0)
            for t in range(i, len(chosen)):
                entry += load(root, (t, i, c)) * load(root, (t, j, c))
            store(inverse, (i, j, c), entry)
            store(inverse, (j, i, c), entry)
    return log_determinant


@kernel
def invert(
    covariances: Abreast, every: NDArray[np.int64], roots: Abreast, precisions: Abreast, volumes: Abreast
) -> None:
    """Fill the last three arguments; `volumes` with the log-determinants. `every` counts the numbers."""
    for c in range(0, len(volumes), WIDTH):
        store(volumes, (c,), _invert(covariances, every, c, roots, precisions))


def impute(
    values: NDArray[np.float32],
    blanks: Blanks,
    means: NDArray,
    precisions: Abreast,
    volumes: NDArray[np.float32],
) -> Abreast:
    """Each blank's conditional deviation. Its part is taken out of each cluster's line of `volumes`."""
    fills = aligned(len(blanks.columns), precisions.shape[2])
    if len(fills):  # a table without blanks need not wait to have their kernels compiled
        lines, (root, covariance) = aligned(3, *precisions.shape[1:]), aligned(2, *precisions.shape)
        _impute(values, blanks, abreast(means), precisions, root, covariance, lines, fills, volumes)
    return fills


@kernel
def _impute(
    values: NDArray,
    blanks: Blanks,
    means: Abreast,
    precisions: Abreast,
    root: Abreast,
    covariance: Abreast,
    lines: Abreast,
    fills: Abreast,
    volumes: NDArray,
) -> None:
    starts, columns, _, rows, runs = blanks
    gaps, pulls, volume = 0, 1, 2  # the `lines`
    for c in range(0, len(volumes), WIDTH):
        for run in range(len(runs) - 1):
            first = rows[runs[run]]
            own = columns[starts[first] : starts[first + 1]]
            store(lines, (volume, 0, c), _invert(precisions, own, c, root, covariance))
            for at in range(runs[run], runs[run + 1]):
                i = np.uint64(rows[at])
                for j in range(len(values)):
                    store(lines, (gaps, j, c), load(means, (j, c)) - values[j, i])
                for a in range(len(own)):
                    store(lines, (gaps, own[a], c), vector(0))
                for a in range(len(own)):
                    pull = vector(0)
                    for j in range(len(values)):
                        pull += load(precisions, (own[a], j, c)) * load(lines, (gaps, j, c))
                    store(lines, (pulls, a, c), pull)
                for a in range(len(own)):
                    fill = vector(0)
                    for b in range(len(own)):
                        fill += load(covariance, (a, b, c)) * load(lines, (pulls, b, c))
                    store(fills, (starts[i] + a, c), fill)
                for cluster in range(c, min(c + WIDTH, len(volumes))):
                    volumes[np.uint64(cluster), i] += lines[volume, 0, np.uint64(cluster)]


def blank_variances(blanks: Blanks, precisions: Abreast, shares: NDArray[np.float32]) -> NDArray[np.float32]:
    """Each cluster's sum of its rows' conditional covariances, by their `shares`. Lower triangles."""
    root, covariance, sums = aligned(3, *precisions.shape)
    sums[:] = 0
    of_runs = abreast(np.add.reduceat(shares.take(blanks.rows, axis=1), blanks.runs[:-1], axis=1))
    _add_variances(blanks, precisions, of_runs, root, covariance, sums)
    return sums.T[: len(shares)]


@kernel
def _add_variances(
    blanks: Blanks, precisions: Abreast, shares: Abreast, root: Abreast, covariance: Abreast, sums: Abreast
) -> None:
    starts, columns, _, rows, runs = blanks
    for c in range(0, shares.shape[1], WIDTH):
        for run in range(len(shares)):
            first = rows[runs[run]]
            own = columns[starts[first] : starts[first + 1]]
            _invert(precisions, own, c, root, covariance)
            for a in range(len(own)):
                for b in range(a + 1):
                    at = own[b], own[a], c
                    store(sums, at, load(sums, at) + load(shares, (run, c)) * load(covariance, (a, b, c)))
