"""Python's `round` for arrays, each value to its own number of digits."""

import numpy as np
from numpy.typing import NDArray

_EXACT_POWERS = np.array([float(10**n) for n in range(23)])


def rounded(values: NDArray[np.float64], digits: NDArray[np.integer]) -> NDArray[np.float64]:
    """Scaling by an exact power of ten gives the same result, unless its error could tip a near tie."""
    scales = _EXACT_POWERS.take(np.abs(digits), mode="clip")
    up, down = np.where(digits < 0, 1, scales), np.where(digits < 0, scales, 1)
    with np.errstate(all="ignore"):
        whole = np.rint(scaled := values * up / down)
        result = whole * down / up
        is_unsure = (np.abs(scaled - whole) > 0.49) | (np.abs(scaled) > 1e13)
    is_unsure |= (np.abs(digits) >= len(_EXACT_POWERS)) & (values == values)
    result[is_unsure] = list(map(round, values[is_unsure].tolist(), digits[is_unsure].tolist()))
    return result
