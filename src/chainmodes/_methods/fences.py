"""Bounds beyond which a number is an outlier, after Tukey's fences but on a far wider core."""

import numpy as np
from numpy.typing import NDArray

from .._table import Rows
from .binning import distinct_numbers

_FEW_ROWS = 4
_WIDEST = float(np.finfo(np.float32).max)


def fences(sample: Rows) -> NDArray[np.float32]:
    """The lower and the upper bound of each numeric column, shape (2, n_numeric)."""
    bounds = [_fences(numbers, sample.weights) for numbers in sample.numbers]
    return np.array(bounds, np.float32).reshape(-1, 2).T


def no_fences(n_numeric: int) -> NDArray[np.float32]:
    return np.array([[-_WIDEST], [_WIDEST]], np.float32).repeat(n_numeric, axis=1)


def _fences(numbers: NDArray[np.float32], weights: NDArray) -> tuple[float, float]:
    """The core of a column, widened by its own width on each side.

    The core leaves out a tail only as far as it is light both in rows and in distinct values, so a column
    that is nearly all zeros keeps its amounts.
    """
    values, totals = distinct_numbers(numbers, weights)
    total = totals.sum()
    tail = min(max(total / 100, _FEW_ROWS), total / 20)
    if tail < 1:  # too few rows to tell an outlier from a group
        return -_WIDEST, _WIDEST
    below, above = totals.cumsum(), totals[::-1].cumsum()
    most_values = -(-len(values) // 10)
    n_low, n_high = (int((side[:most_values] <= tail).sum()) for side in (below, above))
    low, high = values[n_low], values[-1 - n_high]
    low, high = low - (high - low), high + (high - low)
    if low <= values[0] and values[-1] <= high:
        return low, high
    # A group beyond a fence stays far enough out to earn a cluster. A few rows are no group.
    inside = values[(low <= values) & (values <= high)]
    return (
        inside[0] if 0 < totals[values < low].sum() <= _FEW_ROWS else low,
        inside[-1] if 0 < totals[values > high].sum() <= _FEW_ROWS else high,
    )
