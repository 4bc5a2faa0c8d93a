"""Correlated numbers: each cluster is a Student distribution, its covariance drawn toward the shared one."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...._kernels.covariances import abreast
from ...._kernels.gaussian import Points, Scores, add_student_costs, estimate, mahalanobis, moments
from ...._saved import Saved
from ...._table import Rows, Schema
from ...centres import Remark
from .base import Clusters, Costs, Family, Shares, remembered
from .measures import DEGREES, Measures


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
        points, outliers = self.points(rows), remembered(self.measures.outlier_costs, rows)
        distances, volumes, fills, precisions = mahalanobis(points, self.means, self.covariances)
        add_student_costs(distances, volumes, points.n_known, outliers, self.degrees, self.weight, costs)
        return lambda shares: moments(points, self.means, fills, precisions, shares, shares * distances)

    def statistics(self, rows: Rows, shares: Shares) -> NDArray[np.float64]:
        """With no clusters to go by, a blank is any of its column's values."""
        points, k, p = self.points(rows), len(shares), self.means.shape[1]
        precisions = abreast(np.broadcast_to(np.eye(p), (k, p, p)))
        fills = np.zeros((len(points.blanks.columns), precisions.shape[2]), np.float32)
        return moments(points, np.zeros((k, p)), fills, precisions, shares, shares)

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
        measures, (n_known, scores) = self.measures, self._scores(rows)
        coordinates, costs = measures.coordinates(rows), np.zeros_like(scores.distances)
        self.score(rows, costs)
        slopes = self.weight / 2 * (self.degrees + n_known) * np.log1p(scores.distances / self.degrees)
        slopes /= scores.distances + 1e-30
        is_known, sources = coordinates == coordinates, [scale.source for scale in measures.scales]
        for c, (mean, precision) in enumerate(
            zip(self.means, scores.precisions.T[: len(costs)], strict=True)
        ):
            deviations = coordinates - mean[:, None]
            deviations.T[~is_known.T] = scores.fills[:, c]
            spreads = self.weight / 2 * np.log(self.covariances[c].diagonal())[:, None]
            terms = (deviations * (precision @ deviations) * slopes[c] + spreads) * is_known
            terms += (costs[c] - terms.sum(axis=0)) * is_known / np.maximum(n_known, 1)
            out[sources, c] += measures.loadings.T @ terms

    def surprises(self, rows: Rows, excess: Costs, variance: Costs) -> None:
        measures, degrees, (n_known, scores) = self.measures, self.degrees, self._scores(rows)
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

    def _scores(self, rows: Rows) -> tuple[NDArray[np.float32], Scores]:
        """How many coordinates each row has, and its scores."""
        points = self.points(rows)
        return points.n_known, mahalanobis(points, self.means, self.covariances)
