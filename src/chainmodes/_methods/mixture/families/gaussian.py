"""Correlated numbers: each cluster is a Student distribution, its covariance drawn toward the shared one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...._kernels.gaussian import Points, estimate, mahalanobis, moments
from ...._saved import Saved
from ...._table import Rows, Schema
from ...centres import Remark
from .base import Clusters, Costs, Family, Shares, remembered
from .measures import DEGREES, Measures


class _Scores(NamedTuple):
    """The outputs of `mahalanobis`."""

    distances: NDArray[np.float32]
    volumes: NDArray[np.float32]
    fills: NDArray[np.float32]
    precisions: NDArray[np.float64]


@dataclass(frozen=True, eq=False)
class Gaussian(Family):
    measures: Measures
    weight: float
    """The power to which the density is raised."""
    means: NDArray[np.float64]
    """Shape (n_clusters, n_coordinates)."""
    covariances: NDArray[np.float64]
    together: tuple[tuple[int, ...], ...] = ()
    """The sets of used columns that move together within every cluster, once a fit is final."""
    contrasts: float = 0.0
    degrees: float = DEGREES

    name = "gaussian"

    @classmethod
    def unfitted(cls, measures: Measures, weight: float) -> Self:
        p = len(measures.floors)
        return cls(measures, weight, np.empty((0, p)), np.empty((0, p, p)))

    def points(self, rows: Rows) -> Points:
        return remembered(self.measures.points, rows)

    def score(self, rows: Rows, costs: Costs) -> None:
        self.e_step(rows, costs)

    def e_step(self, rows: Rows, costs: Costs) -> Callable[[Shares], NDArray[np.float64]]:
        points, n_known, scores = self._scores(rows)
        spans = scores.distances / np.float32(self.degrees) + np.float32(1)
        powers = np.float32(self.degrees) + n_known
        common = _LOG_TWO_PI * n_known + 2 * remembered(self.measures.outlier_costs, rows)
        costs += np.float32(self.weight / 2) * (scores.volumes + powers * np.log(spans) + common)

        def statistics(shares: Shares) -> NDArray[np.float64]:
            weights = shares * (powers / np.float32(self.degrees)) / spans
            return moments(points, self.means, scores.precisions, scores.fills, shares, weights).reshape(
                len(shares), -1
            )

        return statistics

    def statistics(self, rows: Rows, shares: Shares) -> NDArray[np.float64]:
        """With no clusters to go by, a blank is any of its column's values."""
        points, k, p = self.points(rows), len(shares), self.means.shape[1]
        fills = np.zeros((k, len(points.columns)), np.float32)
        return moments(
            points, np.zeros((k, p)), np.tile(np.eye(p), (k, 1, 1)), fills, shares, shares
        ).reshape(k, -1)

    def update(self, statistics: NDArray[np.float64], clusters: Clusters) -> Self:
        k, p = len(statistics), self.means.shape[1]
        sums = statistics.reshape(k, round(statistics.shape[1] ** 0.5), -1)
        means, covariances = np.empty((k, p)), np.empty((k, p, p))
        contrasts = estimate(sums, clusters.sizes, self.measures.floors, clusters.chance, means, covariances)
        return type(self)(self.measures, self.weight, means, covariances, (), contrasts)

    def take(self, clusters: NDArray[np.integer]) -> Self:
        return replace(self, means=self.means[clusters], covariances=self.covariances[clusters])

    @property
    def n_parameters(self) -> float:
        k, p = self.means.shape
        n_offsets = sum(np.count_nonzero(shifts) for _, shifts in self.measures.offsets)
        return k * p * (p + 3) / 2 + n_offsets

    def n_contrasts(self, n_clusters: int) -> float:
        return self.contrasts

    def draw(self, cluster: int, rng: np.random.Generator, out: Rows) -> None:
        normal = np.linalg.cholesky(self.covariances[cluster]) @ rng.normal(
            size=(self.means.shape[1], len(out))
        )
        widened = normal * np.sqrt(self.degrees / rng.chisquare(self.degrees, len(out)))
        self.measures.write(self.means[cluster][:, None] + widened, rng, out)

    def column_costs(self, rows: Rows, out: NDArray[np.float32]) -> None:
        """A coordinate has its own term of the quadratic form, and an equal part of the rest."""
        measures, (_, n_known, scores) = self.measures, self._scores(rows)
        coordinates, costs = measures.coordinates(rows), np.zeros_like(scores.distances)
        self.score(rows, costs)
        slopes = self.weight / 2 * (self.degrees + n_known) * np.log1p(scores.distances / self.degrees)
        slopes /= scores.distances + 1e-30
        is_known, sources = coordinates == coordinates, [scale.source for scale in measures.scales]
        for c, (mean, precision) in enumerate(zip(self.means, scores.precisions, strict=True)):
            deviations = coordinates - mean[:, None]
            deviations.T[~is_known.T] = scores.fills[c]
            spreads = self.weight / 2 * np.log(self.covariances[c].diagonal())[:, None]
            terms = (deviations * (precision @ deviations) * slopes[c] + spreads) * is_known
            terms += (costs[c] - terms.sum(axis=0)) * is_known / np.maximum(n_known, 1)
            out[sources, c] += measures.loadings.T @ terms

    def surprises(self, rows: Rows, excess: Costs, variance: Costs) -> None:
        measures, degrees, (_, n_known, scores) = self.measures, self.degrees, self._scores(rows)
        power = (degrees + n_known) / 2
        excess += power * (np.log1p(scores.distances / degrees) - np.log1p(n_known / (degrees - 1)))
        variance += power**2 * (2 / (degrees - 1) - 2 / (degrees - 1 + n_known))
        excess += measures.outlier_costs(rows)

    def remarks(self) -> list[Remark]:
        return [Remark("correlated", columns) for columns in self.together]

    def state(self) -> dict[str, Any]:
        return self.measures.state() | {
            "weight": self.weight,
            "centres": self.means,
            "covariances": self.covariances,
            "together": self.together,
            "degrees": self.degrees,
        }

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Self:
        measures = Measures.restore(schema, state)
        shape = (n_clusters, len(measures.floors))
        covariances = state["covariances"].array(np.float64, (*shape, shape[1]), -1e12, 1e12)
        state["covariances"].require(np.linalg.eigvalsh(covariances).min() > 0, "are not positive definite")
        sets = (
            each.array(np.int64, (None,), 0, len(schema.used) - 1) for each in state["together"].entries()
        )
        together = tuple(tuple(columns.tolist()) for columns in sets)
        means, weight = state["centres"].array(np.float64, shape, -1e6, 1e6), state["weight"].number(0, 1e30)
        return cls(measures, weight, means, covariances, together, degrees=state["degrees"].number(2, 1e3))

    def _scores(self, rows: Rows) -> tuple[Points, Any, _Scores]:
        """The points, how many coordinates each has, and their scores."""
        points, (k, p) = self.points(rows), self.means.shape
        per_row = np.empty((2, k, len(rows)), np.float32)
        fills = np.empty((k, len(points.columns)), np.float32)
        scores = _Scores(per_row[0], per_row[1], fills, np.empty((k, p, p)))
        mahalanobis(points, self.means, self.covariances, *scores)
        n_known = (p - np.diff(points.starts)).astype(np.float32) if len(points.columns) else np.float32(p)
        return points, n_known, scores


_LOG_TWO_PI = np.float32(np.log(2 * np.pi))
