"""Kernels that turn a user's columns into level codes."""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel

_FEW = 12
_TILE = 4096


@kernel
def tally(indices: NDArray, n_slots: int) -> NDArray[np.int64]:
    """Count each value of `indices`, which are unsigned and below `n_slots`."""
    counts = np.zeros(n_slots, np.int64)
    if n_slots > _FEW:
        # An increment must wait for the last one of its slot, so four sets of counts take turns.
        turns = np.zeros((4, n_slots), np.int64)
        for first in range(0, len(indices) - 3, 4):
            four = indices[first:]
            for turn in range(4):
                turns[turn, four[turn]] += 1
        for index in indices[len(indices) // 4 * 4 :]:
            counts[index] += 1
        for slot in range(n_slots):
            counts[slot] += turns[0, slot] + turns[1, slot] + turns[2, slot] + turns[3, slot]
        return counts
    # With few values, one SIMD comparison per value beats one scalar increment per row.
    for first in range(0, len(indices), _TILE):
        tile = indices[first : first + _TILE]
        for slot in range(n_slots):
            value, count = np.uint8(slot), np.uint16(0)
            for i in range(len(tile)):
                count = np.uint16(count + (tile[i] == value))
            counts[slot] += count
    return counts


@kernel
def recode(indices: NDArray, lookup: NDArray, out: NDArray) -> None:
    """Set `out = lookup[indices]`, without NumPy's copy of the indices in 64 bits."""
    for i in range(len(indices)):
        out[i] = lookup[indices[i]]
