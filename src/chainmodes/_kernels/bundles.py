"""Sums over an index, for `WIDTH` clusters at once.

`lanes` is a `padded` line of vectors, each of which holds the clusters' figures for one cell or one row.
"""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel
from .simd import WIDTH, load, store, vector

_ABREAST = 8  # lines of an index, whose vectors stay in the cache

Index = NDArray[np.uint32]


@kernel
def gather(index: Index, first: int, lanes: NDArray[np.float32]) -> None:
    """Add to each vector from `first` on those that its column of `index` names."""
    for top in range(0, len(index), _ABREAST):
        for i in range(index.shape[1]):
            total = load(lanes, ((first + i) * WIDTH,))
            for j in range(top, min(top + _ABREAST, len(index))):
                total += load(lanes, (index[np.uint64(j), i] * WIDTH,))
            store(lanes, ((first + i) * WIDTH,), total)


@kernel
def scatter(index: Index, first: int, lanes: NDArray[np.float32]) -> None:
    """Add each vector from `first` on to those that its column of `index` names."""
    for top in range(0, len(index), _ABREAST):
        for i in range(index.shape[1]):
            share = load(lanes, ((first + i) * WIDTH,))
            for j in range(top, min(top + _ABREAST, len(index))):
                at = (index[np.uint64(j), i] * WIDTH,)
                store(lanes, at, load(lanes, at) + share)


@kernel
def to_lanes(lines: NDArray[np.float32], first: int, lanes: NDArray[np.float32]) -> None:
    """Lay a line per cluster in the vectors from `first` on, and clear all the others."""
    for at in range(0, len(lanes), WIDTH):
        store(lanes, (at,), vector(0))
    for i in range(lines.shape[1]):
        for cluster in range(len(lines)):
            lanes[np.uint64((first + i) * WIDTH + cluster)] = lines[cluster, i]


@kernel
def add_from_lanes(lanes: NDArray[np.float32], first: int, lines: NDArray[np.float32]) -> None:
    """Add the vectors from `first` on to a line per cluster."""
    for i in range(lines.shape[1]):
        for cluster in range(len(lines)):
            lines[cluster, i] += lanes[np.uint64((first + i) * WIDTH + cluster)]
