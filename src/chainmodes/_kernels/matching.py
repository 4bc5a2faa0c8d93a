"""Distances from rows to prototypes: weighted mismatches, Jaccard, and squared differences.

Mismatches are counted in the type of `Metric.match`. When that is `uint8`, as it is for equal weights on
up to 255 columns, one AVX2 instruction handles 32 rows.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .jit import kernel

PRESENT = 2  # the code of an asymmetric column's "yes"; 1 is "no" and 0 is blank
_TILE = 2048
_ONE = np.float32(1)


class Metric(NamedTuple):
    """The weight of each column in each part of the distance; zero where it takes no part."""

    match: NDArray
    unit: np.number
    """What one count of `match` adds to a distance, in the type in which distances are compared."""
    jaccard: NDArray[np.float32] | None
    """`None` where no column is asymmetric, which spares compiling that part."""
    square: NDArray[np.float32]
    scale: np.float32 = _ONE
    """What the compared distances are multiplied by in the end."""


@kernel
def _all_mismatched(codes: NDArray, first: int, match: NDArray, out: NDArray) -> None:
    """The distance of rows that match nothing. A blank cell costs nothing."""
    for i in range(len(out)):
        out[i] = 0
    for j in range(len(codes)):
        column, weight = codes[j, first:], match[j]
        for i in range(len(out)):
            out[i] += weight * (column[i] != 0)


@kernel
def _subtract_matches(codes: NDArray, first: int, mode: NDArray, match: NDArray, out: NDArray) -> None:
    # Four columns share each load and store of `out`. A blank in the mode matches nothing.
    n_grouped = len(codes) // 4 * 4
    for j in range(0, n_grouped, 4):
        x0, x1, x2, x3 = codes[j, first:], codes[j + 1, first:], codes[j + 2, first:], codes[j + 3, first:]
        m0, m1, m2, m3 = mode[j], mode[j + 1], mode[j + 2], mode[j + 3]
        w0, w1, w2, w3 = match[j], match[j + 1], match[j + 2], match[j + 3]
        w0, w1, w2, w3 = w0 * (m0 != 0), w1 * (m1 != 0), w2 * (m2 != 0), w3 * (m3 != 0)
        for i in range(len(out)):
            out[i] -= w0 * (x0[i] == m0) + w1 * (x1[i] == m1) + w2 * (x2[i] == m2) + w3 * (x3[i] == m3)
    for j in range(n_grouped, len(codes)):
        x0, m0 = codes[j, first:], mode[j]
        w0 = match[j] * (m0 != 0)
        for i in range(len(out)):
            out[i] -= w0 * (x0[i] == m0)


@kernel
def _add_jaccard(codes: NDArray, first: int, mode: NDArray, jaccard: NDArray | None, out: NDArray) -> None:
    """Add the Jaccard distance over the asymmetric columns, times their total weight."""
    if jaccard is None:
        return
    either, both = np.zeros(len(out), np.float32), np.zeros(len(out), np.float32)
    total = np.float32(0)
    for j in range(len(codes)):
        column, weight, in_mode = codes[j, first:], jaccard[j], mode[j] == PRESENT
        total += weight
        for i in range(len(out) if weight else 0):
            either[i] += weight * ((column[i] == PRESENT) | (in_mode & (column[i] != 0)))
            both[i] += weight * ((column[i] == PRESENT) & in_mode)
    for i in range(len(out)):
        if either[i] > 0:
            out[i] += total * (1 - both[i] / either[i])


@kernel
def _add_squares(numbers: NDArray, first: int, mean: NDArray, square: NDArray, out: NDArray) -> None:
    for j in range(len(numbers)):
        column, centre, weight = numbers[j, first:], mean[j], square[j]
        for i in range(len(out)):
            gap = column[i] - centre
            term = weight * gap * gap
            out[i] += term if term > 0 else np.float32(0)  # one instruction, which also drops a blank's NaN


@kernel
def _keep_nearer(here: NDArray, cluster: int, best: NDArray, nearest: NDArray) -> None:
    # Labels share the distances' type, and so their lanes. An `if` would become a slow masked store.
    label = nearest.dtype.type(cluster)
    for i in range(len(here) if cluster == 0 else 0):
        best[i], nearest[i] = here[i], 0
    for i in range(len(here)):
        nearest[i] = max(nearest[i], nearest.dtype.type(label * (here[i] < best[i])))
        best[i] = min(here[i], best[i])


@kernel
def match_rows(
    codes: NDArray,
    numbers: NDArray[np.float32],
    modes: NDArray,
    means: NDArray[np.float32],
    metric: Metric,
    labels: NDArray[np.int32],
    distances: NDArray[np.float32],
) -> None:
    """Fill `labels` with each row's nearest prototype; ties go to the first.

    `distances` is an output too. With one line it receives the nearest prototype's distance, and with a
    line per prototype, all of them. The type of `metric.unit` must hold every label.
    """
    counts, scratch = np.empty((2, _TILE), metric.match.dtype), np.empty((3, _TILE), type(metric.unit))
    for first in range(0, len(labels), _TILE):
        n = min(_TILE, len(labels) - first)
        worst, mismatches = counts[0, :n], counts[1, :n]
        here, best, nearest = scratch[0, :n], scratch[1, :n], scratch[2, :n]
        _all_mismatched(codes, first, metric.match, worst)
        for cluster in range(len(modes)):
            for i in range(n):  # several times faster, to run and to compile, than assigning to a slice
                mismatches[i] = worst[i]
            _subtract_matches(codes, first, modes[cluster], metric.match, mismatches)
            for i in range(n):
                here[i] = here.dtype.type(mismatches[i]) * metric.unit
            _add_squares(numbers, first, means[cluster], metric.square, here)
            _add_jaccard(codes, first, modes[cluster], metric.jaccard, here)
            _keep_nearer(here, cluster, best, nearest)
            line = distances[min(cluster, len(distances) - 1), first:]
            for i in range(n if len(distances) > 1 else 0):
                line[i] = here[i] * metric.scale
        line, chosen = distances[0, first:], labels[first:]
        for i in range(n):
            chosen[i] = nearest[i]
        for i in range(n if len(distances) == 1 else 0):
            line[i] = best[i] * metric.scale


@kernel
def count_matches(codes: NDArray, row: NDArray) -> NDArray[np.int16]:
    """In how many columns each row has the level of `row`. A shared blank is no match."""
    matches = np.zeros(codes.shape[1], np.int16)
    for j in range(len(codes)):
        column, code = codes[j], row[j]
        for i in range(len(matches) if code else 0):
            matches[i] += column[i] == code
    return matches


@kernel
def two_nearest(distances: NDArray[np.float32]) -> tuple[NDArray[np.int32], NDArray, NDArray]:
    """From a line of distances per cluster: each row's nearest cluster, its distance, and the next one."""
    n = distances.shape[1]
    labels, best, second = np.empty(n, np.float32), np.empty(n, np.float32), np.full(n, np.inf, np.float32)
    for cluster in range(len(distances)):
        here = distances[cluster]
        for i in range(n if cluster else 0):
            second[i] = min(second[i], max(best[i], here[i]))
        _keep_nearer(here, cluster, best, labels)
    return labels.astype(np.int32), best, second
