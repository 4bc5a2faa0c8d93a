"""Kernels that turn a user's columns into level codes and scaled numbers, and count them."""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel, summing_kernel

_FEW = 12
_TILE = 4096
_MOST_LOG = np.log(1e300)


@kernel
def tally(indices: NDArray, n_slots: int) -> NDArray[np.int64]:
    """Count each value of `indices`, which are unsigned and below `n_slots`."""
    counts = np.zeros(n_slots, np.int64)
    if n_slots > _FEW:
        # An increment must wait for the last one of its slot, so four sets of counts take turns.
        turns = np.zeros(4 * n_slots, np.int64)
        for first in range(0, len(indices) - 3, 4):
            four = indices[first:]
            for turn in range(4):
                turns[np.uint64(turn * n_slots + four[turn])] += 1
        for i in range(len(indices) // 4 * 4, len(indices)):
            counts[indices[i]] += 1
        for turn in range(4):
            for slot in range(n_slots):
                counts[slot] += turns[turn * n_slots + slot]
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


@kernel
def scale_numbers(values: NDArray[np.float64], origin: float, unit: float, out: NDArray[np.float32]) -> bool:
    """Set `out = (values - origin) / unit`, and say whether any value is infinite."""
    has_infinity = False
    for i in range(len(values)):
        has_infinity |= abs(values[i]) == np.inf
        # The bound keeps squares finite in single precision; adding zero turns -0.0 into 0.0 for hashing.
        scaled = (values[i] - origin) / unit
        out[i] = np.float32(1e12 if scaled > 1e12 else -1e12 if scaled < -1e12 else scaled) + np.float32(0)
    return has_infinity


@kernel
def clip_numbers(numbers: NDArray[np.float32], bounds: NDArray[np.float32], out: NDArray[np.float32]) -> None:
    """Copy each column within its lower and upper bound, several times as fast as NumPy. NaN stays."""
    for j in range(len(numbers)):
        column, line, low, high = numbers[j], out[j], bounds[0, j], bounds[1, j]
        for i in range(len(column)):
            line[i] = low if column[i] < low else high if column[i] > high else column[i]


@summing_kernel
def sum_logs(
    values: NDArray[np.float64],
    logs: NDArray[np.float64],
    is_kept: NDArray[np.bool_],
    weights: NDArray[np.float64],
    usual: NDArray[np.float64],
) -> tuple[float, float, float, float]:
    """The weighted sums of 1, log, log² and being outside the `usual` range, over the kept values."""
    total = first = second = outside = 0.0
    low, high = usual[0], usual[1]
    for i in range(len(values)):
        value, log, weight = values[i], logs[i], weights[i]
        if is_kept[i] & (value == value):
            log = _MOST_LOG if log > _MOST_LOG else -_MOST_LOG if log < -_MOST_LOG else log
            total += weight
            first += weight * log
            second += weight * log * log
            outside += weight * ((value < low) | (value > high))
    return total, first, second, outside
