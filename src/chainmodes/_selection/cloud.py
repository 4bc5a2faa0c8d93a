"""The numeric columns as one cloud of correlated values, which is what clusters must improve on.

A mixture whose columns are independent within clusters gains a great deal by cutting such a cloud into
slices. So the rival of any clusters is a Gaussian copula: the columns' ranks, mapped to normal scores, with
one covariance matrix. It makes no demand on the shape of any single column.
"""

from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

_MOST_AXES = 16
_LEAST_VARIANCE = 1e-3  # of a normal score, so that a column and its copy have a finite likelihood


@dataclass(frozen=True, eq=False)
class Cloud:
    points: NDArray[np.float64]
    """Shape (n_rows, n_axes): the normal scores on their principal axes."""
    gain: float
    """The log-likelihood that the correlations add to independent columns, less their price."""

    @classmethod
    def of(cls, numbers: NDArray[np.float32], unit_price: float, rng: Generator) -> Self:
        scores = normal_scores(numbers, rng)
        n_rows, n_columns = scores.shape
        left, lengths, _ = np.linalg.svd(scores, full_matrices=False)
        variances = np.pad(lengths**2 / n_rows, (0, n_columns - len(lengths))) + _LEAST_VARIANCE
        # Only the leading axes have a variance of their own (Tipping and Bishop, 1999): as many as pay.
        ranks = np.arange(n_columns)
        rest = variances[::-1].cumsum()[::-1] / (n_columns - ranks)
        log_volumes = np.log(variances).cumsum() - np.log(variances) + (n_columns - ranks) * np.log(rest)
        gains = n_rows * (log_volumes[0] - log_volumes) / 2 - unit_price * ranks * (
            n_columns - (ranks + 1) / 2
        )
        return cls((left * lengths)[:, :_MOST_AXES], float(gains.max()))

    def costs(self, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each row's cost in each cluster, if the clusters are clouds of one shape with their own centres.

        `shares` and the result have the shape (n_rows, n_clusters).
        """
        points, sizes = self.points, shares.sum(axis=0) + 1e-9
        centres = shares.T @ points / sizes[:, None]
        covariance = (points.T @ points - (centres.T * sizes) @ centres) / len(points)
        root = np.linalg.cholesky(covariance + _LEAST_VARIANCE * np.eye(len(covariance)))
        points, centres = (np.linalg.solve(root, each.T).T for each in (points, centres))
        return ((points[:, None] - centres) ** 2).sum(axis=2) / 2 + np.log(np.diag(root)).sum()


def normal_scores(numbers: NDArray[np.float32], rng: Generator) -> NDArray[np.float64]:
    """Shape (n_rows, n_columns). Ties and blanks are placed at random, so they form no clump of their own."""
    n_rows = numbers.shape[1]
    quantiles = list(map(NormalDist().inv_cdf, ((np.arange(n_rows) + 0.5) / n_rows).tolist()))
    scores = np.empty(numbers.shape)
    for column, out in zip(numbers, scores, strict=True):
        known = column[~np.isnan(column)]
        filled = np.where(np.isnan(column), rng.choice(known, n_rows) if len(known) else 0, column)
        out[np.lexsort((rng.permutation(int(n_rows)), filled))] = quantiles
    return scores.T
