"""Influential columns (Oh, 2006, section III.2): those in which at least two levels are common."""

import numpy as np
from numpy.typing import NDArray

from .._table import Table
from .fences import fences

MIN_SHARE = 0.05
_N_BINS = 10


def influential(
    table: Table, min_share: float = MIN_SHARE, bounds: NDArray | None = None
) -> NDArray[np.bool_]:
    """For each used column, whether two or more levels each hold `min_share` of the rows.

    A numeric column is judged on ten bins of equal width, in the sample and within its fences, which a caller
    who has them gives as `bounds`.
    """
    sample = table.sample
    bounds = fences(sample) if bounds is None else bounds
    shares = [weights[1:] / table.weight for weights in table.level_weights]
    for numbers, low, high in zip(sample.numbers, *bounds, strict=True):
        inside = (low <= numbers) & (numbers <= high)
        binned = np.histogram(numbers[inside].astype(float), _N_BINS, weights=sample.weights[inside])[0]
        shares.append(binned / sample.weights.sum())
    return np.array([np.count_nonzero(column >= min_share * (1 - 1e-9)) >= 2 for column in shares])


def threshold(is_influential: NDArray[np.bool_]) -> float:
    """The most columns in which two starting rows may match: half the influential ones, plus the rest."""
    return len(is_influential) - int(is_influential.sum()) / 2
