"""Rows as points, whatever the method: for the silhouette, and for a map."""

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .._methods.mixture.projection import standardised
from .._table import Rows

_MOST_CELLS = 12_000_000
_MOST_LEVELS = 32
_FARTHEST = 4.0  # standard deviations, so that one wild number does not set the scale


def points(rows: Rows) -> NDArray[np.float32]:
    """Centred points whose squared distances count mismatches and half the squared standardised differences.

    A blank lies at its column's mean. Rows must weigh alike.
    """
    n_columns = len(rows.codes) + len(rows.numbers)
    n_levels = int(np.clip(_MOST_CELLS // (len(rows) * n_columns), 2, _MOST_LEVELS))
    clipped = standardised(rows.numbers, rows.weights)[0].clip(-_FARTHEST, _FARTHEST)
    numbers = np.nan_to_num(standardised(clipped, rows.weights)[0])
    axes = [*(_indicators(codes, n_levels) for codes in rows.codes), numbers]
    return np.concatenate(axes, dtype=np.float32).T * np.float32(0.5**0.5)


def silhouette(points: NDArray[np.float32], labels: NDArray[np.integer]) -> float:
    """Rousseeuw's (1987), on squared distances: their mean over a cluster follows from its moments."""
    labels = np.unique(labels, return_inverse=True)[1]
    sizes, squares = np.bincount(labels), (points**2).sum(axis=1)
    if len(sizes) < 2:
        return 0.0
    centres = np.eye(len(sizes), dtype=np.float32)[labels].T @ points / sizes[:, None].astype(np.float32)
    means = (squares[:, None] - 2 * points @ centres.T + np.bincount(labels, squares) / sizes).clip(0)
    own, n_own = (np.arange(len(labels)), labels), sizes[labels]
    within = means[own] * n_own / np.maximum(n_own - 1, 1)
    means[own] = np.inf
    nearest = means.min(axis=1)
    return float(((nearest - within) / np.maximum(np.maximum(nearest, within), 1e-9) * (n_own > 1)).mean())


def projection(points: NDArray[np.float32], rng: Generator) -> tuple[NDArray[np.float64], float]:
    """The first two principal components, and their share of the variance.

    The clusters have no say in it, so a cloud that was cut in two still looks like one.
    """
    basis = rng.normal(size=(len(points), min(8, *points.shape))).astype(np.float32)
    for _ in range(8):
        basis = np.linalg.qr(points @ (points.T @ basis))[0]
    left, lengths, _ = np.linalg.svd(basis.T @ points, full_matrices=False)
    plane = (basis @ left * lengths)[:, :2].astype(np.float64)
    share = (plane**2).sum() / max(float((points**2).sum()), 1e-30)
    return np.pad(plane, ((0, 0), (0, 2 - plane.shape[1]))), min(float(share), 1.0)


def _indicators(codes: NDArray, most: int) -> NDArray[np.float32]:
    """A line for each of the commonest levels."""
    counts = np.bincount(codes, minlength=2)[1:]
    levels = np.argsort(-counts, kind="stable")[:most]
    shares = counts[levels] / max(counts.sum(), 1)
    return (((codes == levels[:, None] + 1) - shares[:, None]) * (codes > 0)).astype(np.float32)
