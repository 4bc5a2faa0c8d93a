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
    mask, drawn, n_drawn = np.uint64(len(chances) - 1), np.empty(len(hashes), np.int64), 0
    for i in range(len(hashes)):
        drawn[n_drawn] = i
        n_drawn += (np.int64(hashes[i] >> np.uint64(24)) < chances[hashes[i] & mask] * 2.0**40) & (
            weights[i] > 0
        )

    size = 1
    while size < 2 * n_drawn:
        size *= 2
    slots, totals, n_distinct = np.empty(size, np.int32), np.empty(n_drawn), 0
    for slot in range(size):  # np.full takes longer to compile
        slots[slot] = -1
    for i in drawn[:n_drawn]:  # open addressing; the distinct rows gather at the head of `drawn`
        at = np.int64(hashes[i] >> np.uint64(16)) & (size - 1)
        while slots[at] >= 0 and hashes[drawn[slots[at]]] != hashes[i]:
            at = (at + 1) & (size - 1)
        if slots[at] < 0:
            slots[at], drawn[n_distinct], totals[n_distinct] = n_distinct, i, 0.0
            n_distinct += 1
        totals[slots[at]] += weights[i]
    return drawn[:n_distinct], totals[:n_distinct]
