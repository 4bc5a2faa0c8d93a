"""Ratings on one scale, apart from how each person uses it.

A rating is its cluster's opinion, plus the person's own lean, plus noise. The lean is normal and is
integrated out (Maydeu-Olivares and Coffman, 2006), so one hump of agreement makes no clusters while two still
do. Before that, each person's ratings are brought to a common spread round their own mean.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...._kernels.ratings import LEAST_VARIANCE, Lines, estimate_ratings, score_ratings, sum_ratings
from ...._kernels.simd import padded
from ...._saved import Saved
from ...._table import Rows, Schema
from ...centres import Remark
from .base import Clusters, Costs, Family, Shares, remembered

_NOTABLE_LEAN = 0.2  # as a share of the variance


@dataclass(frozen=True, eq=False)
class Battery:
    """Columns that are rated on one scale."""

    sources: NDArray[np.int64]
    """Positions among the schema's `used` columns."""
    n_levels: NDArray[np.int64]
    centres: NDArray[np.float64]
    """The middle of the scale, in each column's own codes."""
    variance: float = 0.0
    """That of the average person's ratings; or 0, where people do not differ in it."""
    prior_items: float = 0.3
    """A person's own variance is estimated as if they had also rated so many items with the average one."""

    def ratings(self, rows: Rows) -> NDArray[np.float64]:
        """Shape (n_items, n_rows), in steps from the middle of the scale. NaN is blank."""
        codes = rows.codes[self.sources]
        ratings = np.where(codes, codes - self.centres[:, None], np.nan)
        if not self.variance:
            return ratings
        means, squares, n_known = own_moments(ratings)
        own = (squares / self.variance + self.prior_items) / (np.maximum(n_known - 1, 0) + self.prior_items)
        return means + (ratings - means) / np.sqrt(own)

    def lines(self, rows: Rows) -> Lines:
        """The `ratings` as the kernels read them."""
        lines = padded(len(self.sources), len(rows))
        lines[:, : len(rows)], lines[:, len(rows) :] = self.ratings(rows), np.nan
        return lines


def own_moments(ratings: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Each row's mean, its sum of squares round that, and the number of its known ratings."""
    n_known = np.count_nonzero(ratings == ratings, axis=0)
    means = np.nansum(ratings, axis=0) / np.maximum(n_known, 1)
    return means, np.nansum((ratings - means) ** 2, axis=0), n_known


@dataclass(frozen=True, eq=False)
class Ratings(Family):
    battery: Battery
    weight: float
    """The power to which the density is raised."""
    means: NDArray[np.float64]
    """Shape (n_clusters, n_items)."""
    variances: NDArray[np.float64]
    lean: float = 0.0
    """The variance of people's leans."""
    contrasts: float = 0.0

    name = "ratings"

    @classmethod
    def unfitted(cls, battery: Battery, weight: float) -> Self:
        nothing = np.empty((0, len(battery.sources)))
        return cls(battery, weight, nothing, nothing)

    def lines(self, rows: Rows) -> Lines:
        return remembered(self.battery.lines, rows)

    def score(self, rows: Rows, costs: Costs) -> None:
        self.e_step(rows, costs)

    def e_step(self, rows: Rows, costs: Costs) -> Callable[[Shares], NDArray[np.float64]]:
        lines = self.lines(rows)
        return partial(_sums, lines, self._leans(lines, costs))

    def statistics(self, rows: Rows, shares: Shares) -> NDArray[np.float64]:
        """With no clusters to go by, a lean is how far the row lies above the rest of its part."""
        lines, k = self.lines(rows), len(shares)
        none = np.zeros((k, 2, lines.shape[1]), np.float32)
        counts, sums, _ = _sums(lines, none, shares).reshape(k, -1, 3)[:, :-1].T
        parts = Ratings(self.battery, 1.0, (sums / (counts + 1e-9)).T, np.ones_like(counts.T), lean=1.0)
        leans = parts._leans(lines, np.zeros_like(shares))
        leans[:, 1] = 0
        return _sums(lines, leans, shares)

    def update(self, statistics: NDArray[np.float64], clusters: Clusters) -> Self:
        sums = statistics.reshape(len(statistics), -1, 3)
        means, variances = np.empty((2, len(sums), len(self.battery.sources)))
        lean, contrasts = estimate_ratings(sums, clusters.chance, means, variances)
        return type(self)(self.battery, self.weight, means, variances, lean, contrasts)

    def take(self, clusters: NDArray[np.integer]) -> Self:
        return replace(self, means=self.means[clusters], variances=self.variances[clusters])

    @property
    def n_parameters(self) -> float:
        return 2 * self.means.size + 1

    def n_contrasts(self, n_clusters: int) -> float:
        return self.contrasts

    def draw(self, cluster: int, rng: np.random.Generator, out: Rows) -> None:
        battery, deviations = self.battery, np.sqrt(np.maximum(self.variances[cluster] - LEAST_VARIANCE, 0))
        ratings = rng.normal(self.means[cluster] + battery.centres, deviations, (len(out), len(deviations)))
        ratings += rng.normal(0, self.lean**0.5, (len(out), 1))
        out.codes[battery.sources] = np.rint(ratings).clip(1, battery.n_levels).T

    def column_costs(self, rows: Rows, out: NDArray[np.float32]) -> None:
        """An item has its own term, given the lean, and an equal part of the lean's."""
        is_known, ratings, leans, costs = self._scores(rows)
        for c, (means, variances) in enumerate(
            zip(self.means[..., None], self.variances[..., None], strict=True)
        ):
            terms = is_known * ((ratings - means - leans[c, 0]) ** 2 / variances + np.log(variances)) / 2
            terms += is_known * (costs[c] - terms.sum(axis=0)) / np.maximum(is_known.sum(axis=0), 1)
            out[self.battery.sources, c] += self.weight * terms

    def surprises(self, rows: Rows, excess: Costs, variance: Costs) -> None:
        is_known, _, leans, costs = self._scores(rows)
        usual = (np.log(2 * np.pi * self.variances) + 1 - LEAST_VARIANCE / self.variances) @ is_known
        excess += costs - (usual + np.log(self.lean / leans[:, 1])) / 2
        variance += is_known.sum(axis=0) / 2

    def remarks(self) -> list[Remark]:
        columns, remarks = tuple(sorted(self.battery.sources.tolist())), []
        if self.variances.size and self.lean > _NOTABLE_LEAN * (self.lean + self.variances.mean()):
            remarks.append(Remark("lean", columns))
        return remarks + [Remark("spread", columns)] * bool(self.battery.variance)

    def state(self) -> dict[str, Any]:
        return {
            "sources": self.battery.sources,
            "centres": self.battery.centres,
            "variance": self.battery.variance,
            "prior_items": self.battery.prior_items,
            "weight": self.weight,
            "means": self.means,
            "variances": self.variances,
            "lean": self.lean,
        }

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Self:
        sources = state["sources"].array(np.int64, (None,), 0, len(schema.categorical) - 1)
        state["sources"].require(len(sources), "are none")
        centres, shape = (
            state["centres"].array(np.float64, sources.shape, -1e6, 1e6),
            (n_clusters, len(sources)),
        )
        spread = state["variance"].number(0, 1e12), state["prior_items"].number(1e-6, 1e12)
        return cls(
            Battery(sources, schema.n_levels[sources], centres, *spread),
            state["weight"].number(0, 1e30),
            state["means"].array(np.float64, shape, -1e6, 1e6),
            state["variances"].array(np.float64, shape, 1e-6, 1e12),
            state["lean"].number(1e-12, 1e12),
        )

    def _leans(self, lines: Lines, costs: Costs) -> Lines:
        """Each row's lean in each cluster. Its cost is added to `costs`."""
        terms = np.array([self.means, 1 / self.variances, np.log(2 * np.pi * self.variances)], np.float32)
        leans = padded(len(costs), 2, costs.shape[1])
        score_ratings(lines, terms, self.lean, self.weight, leans, costs)
        return leans

    def _scores(self, rows: Rows) -> tuple[NDArray[np.bool_], Lines, Lines, Costs]:
        """Which ratings are known, their values or zero, the leans, and the costs at a weight of 1."""
        lines, costs = self.lines(rows), np.zeros((len(self.means), len(rows)), np.float32)
        leans, ratings = replace(self, weight=1.0)._leans(lines, costs), lines[:, : len(rows)]
        return ratings == ratings, np.nan_to_num(ratings), leans[..., : len(rows)], costs


def _sums(lines: Lines, leans: Lines, shares: Shares) -> NDArray[np.float64]:
    sums = np.empty((len(shares), len(lines) + 1, 3))
    sum_ratings(lines, leans, shares, padded(shares.shape[1]), sums)
    return sums.reshape(len(sums), -1)
