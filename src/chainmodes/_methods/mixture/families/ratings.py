"""Ratings on one scale, apart from how each person uses it.

A rating is its cluster's opinion, plus the person's own lean, plus noise. The lean is normal and is
integrated out (Maydeu-Olivares and Coffman, 2006), so one hump of agreement makes no clusters while two still
do. Before that, each person's ratings are brought to a common spread round their own mean.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...._saved import Saved
from ...._table import Rows, Schema
from ...centres import Remark
from .base import Clusters, Costs, Family, SearchRows, Shares, remembered

_PRIOR_ROWS = 4.0
_OWN_SHARE = (
    0.4  # the most that a variance owes to its own cluster, lest clusters form round the scale's ends
)
_LEAST_VARIANCE = 1 / 6  # twice that of rounding, so that no cluster closes in on one answer
_NOTABLE_LEAN = 0.2  # as a share of the variance

Powers = tuple[NDArray, NDArray, NDArray]
"""Ratings to the powers 0, 1 and 2, with zeros for blanks. With no blanks, the first has one row for all."""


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

    def powers(self, rows: Rows) -> Powers:
        # A matrix product rounds by where a row lies, which only a search can afford to let show.
        ratings = self.ratings(rows).astype(np.float32 if isinstance(rows, SearchRows) else np.float64)
        is_known, filled = ratings == ratings, np.nan_to_num(ratings)
        return (is_known[:, :1] if is_known.all() else is_known).astype(ratings.dtype), filled, filled**2


def own_moments(ratings: NDArray) -> tuple[NDArray, NDArray, NDArray]:
    """Each row's mean, its sum of squares round that, and the number of its known ratings."""
    n_known = np.count_nonzero(ratings == ratings, axis=0)
    means = np.nansum(ratings, axis=0) / np.maximum(n_known, 1)
    return means, np.nansum((ratings - means) ** 2, axis=0), n_known


class _Leans(NamedTuple):
    """Given each cluster and row: the lean's mean and variance, and the row's cost."""

    means: NDArray[np.float64]
    variances: NDArray[np.float64]
    costs: NDArray[np.float64]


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

    def powers(self, rows: Rows) -> Powers:
        return remembered(self.battery.powers, rows)

    def score(self, rows: Rows, costs: Costs) -> None:
        self.e_step(rows, costs)

    def e_step(self, rows: Rows, costs: Costs) -> Callable[[Shares], NDArray[np.float64]]:
        powers = self.powers(rows)
        leans = self._leans(powers)
        costs += self.weight * leans.costs
        return lambda shares: _moments(powers, shares, leans.means, leans.variances)

    def statistics(self, rows: Rows, shares: Shares) -> NDArray[np.float64]:
        """With no clusters to go by, a lean is how far the row lies above the rest of its part."""
        powers = self.powers(rows)
        means = shares @ powers[1].T / (_over_known(shares, powers[0]) + 1e-9)
        return _moments(
            powers, shares, (powers[1].sum(axis=0) - means @ powers[0]) / (powers[0].sum(axis=0) + 1), 0.0
        )

    def update(self, statistics: NDArray[np.float64], clusters: Clusters) -> Self:
        k, sizes = len(statistics), clusters.sizes + 1e-9
        counts, sums, squares = statistics[:, :-2].reshape(k, 3, -1).transpose(1, 0, 2)
        counts = counts + 1e-9
        # A lean that a whole cluster shares is its opinion. Moving it there at once spares EM a long crawl.
        shifts = statistics[:, -2] / sizes
        lean = max(float((statistics[:, -1] - sizes * shifts**2).sum() / sizes.sum()), 1e-4)
        scatters = np.maximum(squares - sums**2 / counts, 0) + _LEAST_VARIANCE * counts
        shared, means = scatters.sum(axis=0) / counts.sum(axis=0), sums / counts + shifts[:, None]
        overall = (counts * means).sum(axis=0) / counts.sum(axis=0)
        gaps, surpluses = (
            (means - overall) * counts / (counts + 1e-3),
            (scatters - counts * shared) / (counts + _PRIOR_ROWS),
        )
        kept = clusters.kept((counts * gaps**2).sum(axis=0) / shared)
        own = _OWN_SHARE * clusters.kept((counts * surpluses**2).sum(axis=0) / (2 * shared**2))
        contrasts = (k - 1) * float(kept.sum() + own.sum())
        return type(self)(
            self.battery, self.weight, overall + kept * gaps, shared + own * surpluses, lean, contrasts
        )

    def take(self, clusters: NDArray[np.integer]) -> Self:
        return replace(self, means=self.means[clusters], variances=self.variances[clusters])

    @property
    def n_parameters(self) -> float:
        return 2 * self.means.size + 1

    def n_contrasts(self, n_clusters: int) -> float:
        return self.contrasts

    def draw(self, cluster: int, rng: np.random.Generator, out: Rows) -> None:
        battery, deviations = self.battery, np.sqrt(np.maximum(self.variances[cluster] - _LEAST_VARIANCE, 0))
        ratings = rng.normal(self.means[cluster] + battery.centres, deviations, (len(out), len(deviations)))
        ratings += rng.normal(0, self.lean**0.5, (len(out), 1))
        out.codes[battery.sources] = np.rint(ratings).clip(1, battery.n_levels).T

    def column_costs(self, rows: Rows, out: NDArray[np.float32]) -> None:
        """An item has its own term, given the lean, and an equal part of the lean's."""
        known, ratings, _ = powers = self.powers(rows)
        leans = self._leans(powers)
        for c, (means, variances) in enumerate(
            zip(self.means[..., None], self.variances[..., None], strict=True)
        ):
            terms = known * ((ratings - means - leans.means[c]) ** 2 / variances + np.log(variances)) / 2
            terms += known * (leans.costs[c] - terms.sum(axis=0)) / np.maximum(known.sum(axis=0), 1)
            out[self.battery.sources, c] += self.weight * terms

    def surprises(self, rows: Rows, excess: Costs, variance: Costs) -> None:
        powers = self.powers(rows)
        leans, n_known = self._leans(powers), powers[0].sum(axis=0)
        usual = (np.log(2 * np.pi * self.variances) + 1 - _LEAST_VARIANCE / self.variances) @ powers[0]
        excess += leans.costs - (usual + np.log(self.lean / leans.variances)) / 2
        variance += n_known / 2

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

    def _leans(self, powers: Powers) -> _Leans:
        """The covariance is diagonal plus a constant, so Sherman and Morrison's formula inverts it."""
        k, precisions = len(self.means), 1 / self.variances
        pulls = self.means * precisions
        factors = np.vstack(
            [precisions, pulls, self.means * pulls + np.log(2 * np.pi * self.variances)],
            dtype=powers[0].dtype,
        )
        of_known = factors @ powers[0]
        of_ratings = factors[: 2 * k] @ powers[1]
        variances, pull = 1 / (1 / self.lean + of_known[:k]), of_ratings[:k] - of_known[k : 2 * k]
        means, squares = variances * pull, factors[:k] @ powers[2] - 2 * of_ratings[k:] + of_known[2 * k :]
        return _Leans(means, variances, (squares - means * pull + np.log(self.lean / variances)) / 2)


def _moments(powers: Powers, shares: Shares, leans: NDArray, variances: Any) -> NDArray[np.float64]:
    """The count, sum and sum of squares of each item less the lean; and the lean's sum and sum of squares."""
    k, first, second = len(shares), shares * leans, shares * (leans**2 + variances)
    stacked = np.vstack([shares, first, second])
    of_known, of_ratings = _over_known(stacked, powers[0]), stacked[: 2 * k] @ powers[1].T
    squares = stacked[:k] @ powers[2].T - 2 * of_ratings[k:] + of_known[2 * k :]
    sums = of_ratings[:k] - of_known[k : 2 * k]
    return np.column_stack([of_known[:k], sums, squares, first.sum(axis=1), second.sum(axis=1)]).astype(
        np.float64
    )


def _over_known(values: NDArray, known: NDArray) -> NDArray:
    """Each line's sum over the rows that rated each item."""
    return (values.sum(axis=1, keepdims=True) if known.shape[1] == 1 else values) @ known.T
