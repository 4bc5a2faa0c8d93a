"""Numeric indicators, as in latent profile analysis.

Each is normal within a class, with one variance for all classes. With a variance of its own, a class could
close in on a single value, and the likelihood would have no maximum.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..._saved import Saved
from ..._table import Rows, Schema
from ..mixture.families.base import Clusters, Costs, Family, remembered

_LEAST_VARIANCE = 1e-6  # as a share of the column's own; it matters if the classes can tell every value


@dataclass(frozen=True, eq=False)
class Numbers:
    """Some numeric columns, standardised."""

    sources: NDArray[np.int64]
    """Positions among the schema's `used` columns."""
    centres: NDArray[np.float64]
    scales: NDArray[np.float64]

    @classmethod
    def of(cls, sources: list[int], rows: Rows) -> Self:
        return cls(np.array(sources), *moments(rows.numbers[np.array(sources) - len(rows.codes)], rows))

    def read(self, rows: Rows) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        """The values, with 0 for a blank, and which are known."""
        values = (rows.numbers[self.sources - len(rows.codes)] - self.centres[:, None]) / self.scales[:, None]
        return np.nan_to_num(values), values == values

    def units(self, schema: Schema) -> NDArray[np.float64]:
        """One standard unit of each column in the user's own units, or in their logarithm."""
        return self.scales * [schema.used[j].unit for j in self.sources]


@dataclass(frozen=True, eq=False)
class Normal(Family):
    numbers: Numbers
    log_units: NDArray[np.float64]
    """These make the density that of the user's own units."""
    means: NDArray[np.float64]
    """Shape (n_clusters, n_columns), like the `variances`."""
    variances: NDArray[np.float64]
    n_starts: int = 1

    name = "normal"

    @classmethod
    def unfitted(cls, schema: Schema, numbers: Numbers) -> Self:
        nothing = np.empty((0, len(numbers.sources)))
        return cls(numbers, np.log(numbers.units(schema)), nothing, nothing)

    def read(self, rows: Rows) -> tuple[NDArray[np.float64], NDArray[np.bool_]]:
        return remembered(self.numbers.read, rows)

    def score(self, rows: Rows, costs: NDArray) -> None:
        for j, (values, is_known) in enumerate(zip(*self.read(rows), strict=True)):
            costs += self._costs(j, values) * is_known

    def statistics(self, rows: Rows, shares: NDArray) -> NDArray[np.float64]:
        values, is_known = self.read(rows)
        return shares @ np.vstack([is_known, values, values**2]).T

    def update(self, statistics: NDArray[np.float64], clusters: Clusters) -> Self:
        sizes, sums, squares = np.split(statistics, 3, axis=1)
        means, by_start = sums / (sizes + 1e-300), (-1, self.n_starts, sizes.shape[1])
        within, size = ((each.reshape(by_start)).sum(axis=0) for each in (squares - means * sums, sizes))
        variances = np.maximum(within / (size + 1e-300), _LEAST_VARIANCE)
        return replace(self, means=means, variances=np.tile(variances, (len(means) // self.n_starts, 1)))

    def take(self, clusters: NDArray[np.integer]) -> Self:
        return replace(self, means=self.means[clusters], variances=self.variances[clusters])

    def moved_to(self, means: NDArray[np.float64], log_variances: NDArray[np.float64]) -> Self:
        return replace(self, means=means, variances=np.exp(log_variances.clip(np.log(_LEAST_VARIANCE), 30)))

    @property
    def is_collapsed(self) -> NDArray[np.bool_]:
        return self.variances[0] < 1.01 * _LEAST_VARIANCE

    @property
    def n_parameters(self) -> float:
        return self.means.size + self.means.shape[1]

    def draw(self, cluster: int, rng: np.random.Generator, out: Rows) -> None:
        drawn = rng.normal(
            self.means[cluster], self.variances[cluster] ** 0.5, (len(out), len(self.log_units))
        )
        numbers = self.numbers
        out.numbers[numbers.sources - len(out.codes)] = (drawn * numbers.scales + numbers.centres).T

    def column_costs(self, rows: Rows, out: NDArray[np.float32]) -> None:
        for j, (values, is_known) in enumerate(zip(*self.read(rows), strict=True)):
            out[self.numbers.sources[j]] += self._costs(j, values) * is_known

    def surprises(self, rows: Rows, excess: Costs, variance: Costs) -> None:
        for j, (values, is_known) in enumerate(zip(*self.read(rows), strict=True)):
            excess += (self._costs(j, values) - self._least_costs[:, j, None] - 0.5) * is_known
            variance += 0.5 * is_known

    def state(self) -> dict[str, Any]:
        return vars(self.numbers) | {"means": self.means, "variances": self.variances[0]}

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Self:
        sources = state["sources"].array(np.int64, (None,), len(schema.categorical), len(schema.used) - 1)
        state["sources"].require(len(sources), "are none")
        numbers = Numbers(sources, *restore_moments(state, len(sources)))
        return replace(
            cls.unfitted(schema, numbers),
            means=state["means"].array(np.float64, (n_clusters, len(sources)), -1e30, 1e30),
            variances=np.tile(
                state["variances"].array(np.float64, sources.shape, 1e-12, 1e30), (n_clusters, 1)
            ),
        )

    @cached_property
    def _least_costs(self) -> NDArray[np.float64]:
        return np.log(2 * np.pi * self.variances) / 2 + self.log_units

    def _costs(self, j: int, values: NDArray[np.float64]) -> NDArray[np.float64]:
        squares = np.minimum((values - self.means[:, j, None]) ** 2, 1e24)  # which single precision can add
        return squares / (2 * self.variances[:, j, None]) + self._least_costs[:, j, None]


def moments(values: NDArray, rows: Rows) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The mean and the standard deviation of each line's known values; 1 where they do not vary."""
    weights = (values == values) * rows.weights
    weights /= weights.sum(axis=1, keepdims=True) + 1e-300
    means = (np.nan_to_num(values) * weights).sum(axis=1)
    deviations = np.sqrt((np.nan_to_num(values - means[:, None]) ** 2 * weights).sum(axis=1))
    return means, np.where(deviations > 1e-12, deviations, 1)


def restore_moments(saved: Saved, n: int) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    return saved["centres"].array(np.float64, (n,), -1e13, 1e13), saved["scales"].array(
        np.float64, (n,), 1e-12, 1e13
    )
