"""Newton's method, damped as by Marquardt (1963) where the likelihood is flat or not concave.

It keeps to NumPy's linear algebra: SciPy's has threads of its own, which would spin in the way of NumPy's.
"""

from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..._kernels.latent import solve_factored

T = TypeVar("T")

_DAMPINGS = (1e-9, 1e-6, 1e-5, 1e-4, 3e-4, 1e-3, 3e-3, 1e-2, 0.03, 0.1, 1, 10, 1e3)
_LONGEST_STEP = 3.0
_MOST_STEPS = 200
_FLAT = 1e6  # times the variance that a parameter would have if the classes were seen


class Quadratic(NamedTuple, Generic[T]):
    """A log-likelihood round one point."""

    value: float
    gradient: NDArray[np.float64]
    information: NDArray[np.float64]
    """Minus the Hessian."""
    scales: NDArray[np.float64]
    """The roots of its diagonal, if the classes were seen."""
    moved: Callable[[NDArray[np.float64]], T]
    """The point that a step leads to."""

    def factors(self) -> Iterator[NDArray[np.float64]]:
        """Cholesky factors of the scaled information, ever more damped."""
        scaled = self.information / np.outer(self.scales, self.scales)
        diagonal = np.abs(scaled.diagonal())  # a small probability that wants to grow has a negative one
        for damping in _DAMPINGS:
            np.fill_diagonal(scaled, diagonal + damping)
            if (factor := _cholesky(scaled)) is not None:
                yield factor

    def covariance(self) -> tuple[NDArray[np.float64], bool]:
        """The inverse of the information, and whether every direction is curved enough to have one."""
        if not len(self.scales):
            return np.zeros((0, 0)), True
        units = np.outer(self.scales, self.scales)
        scaled = self.information / units
        np.fill_diagonal(scaled, np.abs(scaled.diagonal()) + _DAMPINGS[0])
        if (factor := _cholesky(scaled)) is None:
            return np.full(units.shape, np.nan), False
        root = _inverted(factor)
        inverse = root.T @ root
        return inverse / units, bool(inverse.diagonal().max() < _FLAT)


def maximise(
    point: T,
    expand: Callable[[T], Quadratic[T]],
    value_at: Callable[[T], float],
    tolerance: float,
    max_iter: int = _MOST_STEPS,
) -> tuple[T, Quadratic[T], bool]:
    """The maximum, its quadratic, and whether a further step would gain less than `tolerance`."""
    for _ in range(min(max_iter, _MOST_STEPS)):
        here = expand(point)
        if not len(here.gradient):
            return point, here, True
        for factor in here.factors():
            step = solve_factored(factor, here.gradient / here.scales) / here.scales
            if step @ here.gradient / 2 < tolerance + 1e-13 * abs(here.value):
                return point, here, True
            if (better := _along(step, here, value_at)) is not None:
                point = better
                break
        else:
            return point, here, False
    return point, expand(point), False


def _cholesky(matrix: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """The lower factor, if there is one."""
    try:
        return np.ascontiguousarray(np.linalg.cholesky(matrix.T))
    except np.linalg.LinAlgError:
        return None


def _inverted(lower: NDArray) -> NDArray:
    """By halves, since NumPy would not see that the matrix is triangular."""
    if (half := len(lower) // 2) < 32:
        return np.linalg.inv(lower)
    first, last = _inverted(lower[:half, :half]), _inverted(lower[half:, half:])
    return np.block([[first, np.zeros((half, len(last)))], [-last @ lower[half:, :half] @ first, last]])


def _along(step: NDArray[np.float64], here: Quadratic[T], value_at: Callable[[T], float]) -> T | None:
    """The first point in this direction that is better than `here`, if a near one is."""
    for length in (1, 0.3):
        if value_at(point := here.moved(length * step.clip(-_LONGEST_STEP, _LONGEST_STEP))) > here.value:
            return point
    return None
