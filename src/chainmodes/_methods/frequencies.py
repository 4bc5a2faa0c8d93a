"""Centres that are frequencies: each cluster keeps its count of every cell."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._kernels.cells import lowest_scores
from .._saved import Saved
from .._table import Rows, Schema
from .binning import Binning
from .cells import Cells, from_lanes, in_lanes
from .centres import Centres, Labels, Statistics, count_rows, means_of


@dataclass(frozen=True, eq=False)
class Frequencies(Centres):
    """A row's cost in a cluster is a weighted sum over chains of the cost of its cell."""

    schema: Schema
    binning: Binning
    cells: Cells
    """Every used column on its own, and then any longer chains."""
    weights: NDArray[np.float64]
    """One per chain of `cells`."""
    counts: NDArray[np.float64]
    sums: NDArray[np.float64]

    @abstractmethod
    def cell_costs(self) -> NDArray[np.float32]:
        """Shape (n_clusters, n_cells)."""

    def codes(self, rows: Rows) -> NDArray:
        """The code columns that `cells` refers to."""
        return self.binning.codes(rows)

    @cached_property
    def _table(self) -> NDArray[np.float32]:
        return in_lanes(self.cell_costs() * self.cells.spread(self.weights.astype(np.float32)))

    def __len__(self) -> int:
        return len(self.counts)

    def distances(self, rows: Rows) -> NDArray[np.float32]:
        return from_lanes(self.cells.score(self.codes(rows), self._table), len(self)).T

    def assign(self, rows: Rows) -> tuple[Labels, NDArray]:
        return lowest_scores(self.cells.score(self.codes(rows), self._table), len(self))

    def count(self, rows: Rows, labels: Labels, n_clusters: int, cost: float = 0.0) -> Statistics:
        return count_rows(self.cells, self.codes(rows), rows.numbers, labels, rows.weights, n_clusters, cost)

    def update(self, statistics: Statistics) -> Self:
        return replace(self, counts=statistics.counts, sums=statistics.sums)

    def take(self, clusters: NDArray[np.integer]) -> Self:
        return replace(self, counts=self.counts[clusters], sums=self.sums[clusters])

    def equals(self, other: Self) -> bool:
        return np.array_equal(self.counts, other.counts) and np.array_equal(self.sums, other.sums)

    def centroids(self) -> Rows:
        modes = self.cells.modes(self.counts, len(self.schema.categorical))
        means = means_of(self.sums, np.full(len(self.schema.numeric), np.nan))
        return Rows(np.ascontiguousarray(modes.T, self.schema.dtype), np.ascontiguousarray(means.T))

    def state(self) -> dict[str, Any]:
        return {
            "edges": self.binning.edges,
            "weights": self.weights,
            "counts": self.counts,
            "sums": self.sums,
        }


def no_counts(schema: Schema, cells: Cells) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The counts and sums of centres with no clusters."""
    return np.empty((0, len(cells))), np.empty((0, len(schema.numeric), 2))


def saved_counts(schema: Schema, cells: Cells, n_clusters: int, state: Saved) -> tuple[NDArray, ...]:
    """The weights, counts and sums of saved centres."""
    return (
        state["weights"].array(np.float64, (len(cells.chains),), 0, 1e30),
        state["counts"].array(np.float64, (n_clusters, len(cells)), 0),
        state["sums"].array(np.float64, (n_clusters, len(schema.numeric), 2)),
    )
