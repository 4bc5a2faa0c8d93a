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
    hashes = np.empty(codes.shape[1], np.uint64)
    for first in range(0, len(hashes), _TILE):
        tile = hashes[first : first + _TILE]
        key = _GOLDEN
        for i in range(len(tile)):
            tile[i] = key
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
def weigh_buckets(
    hashes: NDArray[np.uint64], weights: NDArray[np.float64], buckets: NDArray[np.float64]
) -> None:
    """Add each row's weight to the bucket that its hash's low bits name."""
    mask = np.uint64(len(buckets) - 1)
    for i in range(len(hashes)):
        buckets[hashes[i] & mask] += weights[i]


@kernel
def sieve(
    hashes: NDArray[np.uint64], weights: NDArray[np.float64], chances: NDArray[np.float64]
) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
    """Draw rows with the chance of their bucket. Gives the first copy of each, and the weight of all copies.

    A hash's high bits are the row's uniform draw.
    """
    # An unsigned index spares the test for a negative one.
    mask, drawn, n_drawn = np.uint64(len(chances) - 1), np.empty(len(hashes), np.int64), 0
    for i in range(len(hashes)):
        drawn[np.uint64(n_drawn)] = i
        n_drawn += (np.int64(hashes[i] >> np.uint64(24)) < chances[hashes[i] & mask] * 2.0**40) & (
            weights[i] > 0
        )

    size = 1
    while size < 2 * n_drawn:
        size *= 2
    # Open addressing. A slot holds the number of a distinct row, from 1; they gather at the head of `drawn`.
    slots, mask, n_distinct = np.zeros(size, np.uint32), np.uint64(size - 1), 0
    seen, totals = np.empty(n_drawn + 1, np.uint64), np.empty(n_drawn + 1)
    for i in drawn[:n_drawn]:
        key, weight = hashes[np.uint64(i)], weights[np.uint64(i)]
        at = (key >> np.uint64(16)) & mask
        while slots[at] and seen[slots[at]] != key:
            at = (at + np.uint64(1)) & mask
        if not slots[at]:
            drawn[n_distinct] = i
            n_distinct += 1
            slots[at], seen[n_distinct], totals[n_distinct] = n_distinct, key, 0.0
        totals[slots[at]] += weight
    return drawn[:n_distinct], totals[1 : n_distinct + 1]
