"""Newton's method, damped as by Marquardt (1963) where the likelihood is flat or not concave."""

from collections.abc import Callable, Iterator
from typing import Generic, NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray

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
        from scipy.linalg.lapack import dpotrf

        scaled = np.asfortranarray(self.information / np.outer(self.scales, self.scales))
        diagonal = np.abs(scaled.diagonal())  # a small probability that wants to grow has a negative one
        for damping in _DAMPINGS:
            np.fill_diagonal(scaled, diagonal + damping)
            factor, has_failed = dpotrf(scaled)
            if not has_failed:
                yield factor

    def covariance(self) -> tuple[NDArray[np.float64], bool]:
        """The inverse of the information, and whether every direction is curved enough to have one."""
        from scipy.linalg.lapack import dpotrf, dpotri

        if not len(self.scales):
            return np.zeros((0, 0)), True
        units = np.outer(self.scales, self.scales)
        scaled = self.information / units
        np.fill_diagonal(scaled, np.abs(scaled.diagonal()) + _DAMPINGS[0])
        factor, has_failed = dpotrf(scaled)
        if has_failed:
            return np.full(units.shape, np.nan), False
        upper = dpotri(factor)[0]
        return (upper + np.triu(upper, 1).T) / units, bool(upper.diagonal().max() < _FLAT)


def maximise(
    point: T,
    expand: Callable[[T], Quadratic[T]],
    value_at: Callable[[T], float],
    tolerance: float,
    max_iter: int = _MOST_STEPS,
) -> tuple[T, Quadratic[T], bool]:
    """The maximum, its quadratic, and whether a further step would gain less than `tolerance`."""
    from scipy.linalg.lapack import dpotrs

    for _ in range(min(max_iter, _MOST_STEPS)):
        here = expand(point)
        if not len(here.gradient):
            return point, here, True
        for factor in here.factors():
            step = dpotrs(factor, here.gradient / here.scales)[0] / here.scales
            if step @ here.gradient / 2 < tolerance + 1e-13 * abs(here.value):
                return point, here, True
            if (better := _along(step, here, value_at)) is not None:
                point = better
                break
        else:
            return point, here, False
    return point, expand(point), False


def _along(step: NDArray[np.float64], here: Quadratic[T], value_at: Callable[[T], float]) -> T | None:
    """The first point in this direction that is better than `here`, if a near one is."""
    for length in (1, 0.3):
        if value_at(point := here.moved(length * step.clip(-_LONGEST_STEP, _LONGEST_STEP))) > here.value:
            return point
    return None
