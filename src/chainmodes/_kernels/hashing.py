"""Kernels that choose rows by their contents, so that the choice cannot depend on their order."""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel

_TILE = 1024
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


@kernel
def _scramble(x: np.uint64) -> np.uint64:
    """The SplitMix64 finaliser (Steele, Lea and Flood, 2014)."""
    x = (x ^ (x >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    x = (x ^ (x >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return x ^ (x >> np.uint64(31))


@kernel
def hash_rows(codes: NDArray, number_bits: NDArray[np.uint32]) -> NDArray[np.uint64]:
    """Hash each row to 64 bits: a sum of its cells times one odd key per column, scrambled."""
    hashes = np.full(codes.shape[1], _GOLDEN)
    for first in range(0, len(hashes), _TILE):
        tile = hashes[first : first + _TILE]
        key = _GOLDEN
        for j in range(len(codes)):
            key = _scramble(key) | np.uint64(1)
            column = codes[j, first : first + _TILE]
            for i in range(len(tile)):
                tile[i] += key * np.uint64(column[i])
        for j in range(len(number_bits)):
            key = _scramble(key) | np.uint64(1)
            bits = number_bits[j, first : first + _TILE]
            for i in range(len(tile)):
                tile[i] += key * np.uint64(bits[i])
        for i in range(len(tile)):
            tile[i] = _scramble(tile[i])
    return hashes


@kernel
def sieve(
    hashes: NDArray[np.uint64], weights: NDArray[np.float64], chances: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Keep each row with the chance of its bucket, and weigh the buckets.

    A hash's low bits name the bucket and its high bits are the row's uniform draw.
    """
    kept = np.empty(len(hashes), np.int64)
    buckets = np.zeros(len(chances))
    mask = np.uint64(len(chances) - 1)
    n_kept = 0
    for i in range(len(hashes)):
        bucket = hashes[i] & mask
        buckets[bucket] += weights[i]
        if np.int64(hashes[i] >> np.uint64(24)) < chances[bucket] * 2.0**40 and weights[i] > 0:
            kept[n_kept] = i
            n_kept += 1
    return kept[:n_kept], buckets
