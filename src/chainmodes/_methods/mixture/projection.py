"""Ranks, standard scores and principal axes."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from ..._table.rows import column_blocks

Product = Callable[[NDArray], NDArray]


def middle_ranks(cells: NDArray) -> NDArray[np.float32]:
    """How many known cells of its line lie below each, its ties counting half. A blank stays NaN."""
    ranks = np.empty(cells.shape, np.float32)
    for lines in column_blocks(*cells.shape):
        block = cells[lines]
        # NumPy's fast sort turns back at a NaN.
        order = np.fmin(block, np.float32(np.inf)).argsort() + block.shape[1] * np.arange(len(block))[:, None]
        ordered, is_new = block.take(order), np.ones(block.shape, bool)
        np.not_equal(ordered[:, 1:], ordered[:, :-1], out=is_new[:, 1:])
        starts = np.flatnonzero(is_new)
        sizes = np.diff(starts, append=block.size)
        ranks[lines].ravel()[order.ravel()] = (starts % block.shape[1] + sizes / 2).repeat(sizes)
    return np.where(cells == cells, ranks, np.nan)


def standardised(numbers: NDArray, weights: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Each line with mean 0 and variance 1, blanks staying NaN; and the means and the deviations."""
    is_blank = np.isnan(numbers)
    shares = np.where(is_blank, 0.0, weights)
    shares /= shares.sum(axis=1, keepdims=True) + 1e-300
    means = (shares * np.where(is_blank, 0, numbers)).sum(axis=1)
    centred = numbers - means[:, None]
    deviations = np.sqrt((shares * np.where(is_blank, 0, centred) ** 2).sum(axis=1))
    deviations[deviations < 1e-12 * np.abs(means) + 1e-20] = 1  # a constant line differs only by rounding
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
