"""Standard scores and principal axes."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

Product = Callable[[NDArray], NDArray]


def middle_ranks(cells: NDArray) -> NDArray[np.float64]:
    """How many known cells lie below each, its ties counting half. A blank lies above them all."""
    known = np.sort(cells[cells == cells])
    return (np.searchsorted(known, cells) + np.searchsorted(known, cells, "right")) / 2


def standardised(numbers: NDArray, weights: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Each line with mean 0 and variance 1, blanks staying NaN; and the means and the deviations."""
    is_blank = np.isnan(numbers)
    shares = np.where(is_blank, 0.0, weights)
    shares /= shares.sum(axis=1, keepdims=True) + 1e-300
    means = (shares * np.where(is_blank, 0, numbers)).sum(axis=1)
    centred = numbers - means[:, None]
    deviations = np.sqrt((shares * np.where(is_blank, 0, centred) ** 2).sum(axis=1))
    deviations[deviations < 1e-20] = 1
    return centred / deviations[:, None], means, deviations


def principal_axes(scatter: Product, size: int, n_axes: int) -> tuple[NDArray, NDArray]:
    """The leading eigenvalues of a symmetric matrix, and their eigenvectors as lines.

    `scatter` multiplies lines by the matrix, which need never be formed (Halko, Martinsson and Tropp, 2011).
    """
    if size <= n_axes + 8:
        basis = np.eye(size)
    else:
        basis = np.random.default_rng(0).normal(size=(n_axes + 4, size))
        for _ in range(3):
            basis = np.linalg.qr(scatter(basis).T)[0].T
    values, vectors = np.linalg.eigh(scatter(basis) @ basis.T)
    return values[::-1][:n_axes], vectors.T[::-1][:n_axes] @ basis
