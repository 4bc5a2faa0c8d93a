"""Pooling rare levels: a column keeps its commonest levels, and all the others become one."""

import numpy as np
from numpy.typing import NDArray

from .._kernels.encoding import recode


def commonest_levels(codes: NDArray, weights: NDArray, n_levels: int, most: int) -> NDArray[np.int64]:
    """The codes of the `most` heaviest levels, in ascending order."""
    if n_levels <= most:
        return np.arange(1, n_levels + 1)
    totals = np.bincount(codes, weights, n_levels + 1)[1:]
    return np.sort(np.argsort(-totals, kind="stable")[:most]) + 1


def pool_levels(codes: NDArray, kept: NDArray[np.int64], n_levels: int, out: NDArray) -> None:
    """Fill `out` with each code's place in `kept`, counting from 1; other levels share the next code."""
    lookup = np.full(n_levels + 1, len(kept) + 1, out.dtype)
    lookup[0], lookup[kept] = 0, np.arange(1, len(kept) + 1)
    recode(codes, lookup, out)
