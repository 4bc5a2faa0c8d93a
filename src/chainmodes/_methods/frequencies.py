"""Centres that are frequencies: each cluster keeps its count of every cell."""

from abc import abstractmethod
from dataclasses import dataclass, field, replace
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
    saved_costs: NDArray[np.float32] | None = field(default=None, kw_only=True)
    """A loaded model scores by the costs in its file, however `cell_costs` may have changed since."""

    @abstractmethod
    def cell_costs(self) -> NDArray[np.float32]:
        """The cost of each cell, as estimated from `counts`; shape (n_clusters, n_cells)."""

    def codes(self, rows: Rows) -> NDArray:
        """The code columns that `cells` refers to."""
        return self.binning.codes(rows)

    def used_columns(self) -> list[int]:
        """The used column that each code column comes from."""
        return list(range(len(self.schema.used)))

    def _weighted_costs(self) -> NDArray[np.float32]:
        if self.saved_costs is not None:
            return self.saved_costs
        return self.cell_costs() * self.cells.spread(self.weights.astype(np.float32))

    @cached_property
    def _table(self) -> NDArray[np.float32]:
        return in_lanes(self._weighted_costs())

    def __len__(self) -> int:
        return len(self.counts)

    def distances(self, rows: Rows) -> NDArray[np.float32]:
        return from_lanes(self.cells.score(self.codes(rows), self._table), len(self)).T

    def column_costs(self, rows: Rows) -> NDArray[np.float32]:
        """A chain's cost is shared equally among those of its columns that the row has."""
        codes, table, used = self.codes(rows), self._weighted_costs(), self.used_columns()
        costs = np.zeros((len(self.schema.used), len(rows), len(self)), np.float32)
        for c in np.flatnonzero(self.weights).tolist():
            members = codes[list(self.cells.chains[c])]
            cost = self.cells.of_chain(table, c)[:, *members].T
            shares = (members != 0) / np.count_nonzero(members, axis=0).clip(1)
            for j, share in zip(self.cells.chains[c], shares, strict=True):
                costs[used[j]] += cost * share[:, None]
        return costs.transpose(1, 0, 2)

    def assign(self, rows: Rows) -> tuple[Labels, NDArray]:
        return lowest_scores(self.cells.score(self.codes(rows), self._table), len(self))

    def count(self, rows: Rows, labels: Labels, n_clusters: int, cost: float = 0.0) -> Statistics:
        return count_rows(self.cells, self.codes(rows), rows.numbers, labels, rows.weights, n_clusters, cost)

    def update(self, statistics: Statistics) -> Self:
        return replace(self, counts=statistics.counts, sums=statistics.sums, saved_costs=None)

    def take(self, clusters: NDArray[np.integer]) -> Self:
        costs = None if self.saved_costs is None else self.saved_costs[clusters]
        return replace(self, counts=self.counts[clusters], sums=self.sums[clusters], saved_costs=costs)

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
            "costs": self._weighted_costs(),
            "counts": self.counts,
            "sums": self.sums,
        }


def no_counts(schema: Schema, cells: Cells) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """The counts and sums of centres with no clusters."""
    return np.empty((0, len(cells))), np.empty((0, len(schema.numeric), 2))


def saved_tables(schema: Schema, cells: Cells, n_clusters: int, state: Saved) -> dict[str, Any]:
    """The fields of saved centres that hold numbers."""
    return {
        "weights": state["weights"].array(np.float64, (len(cells.chains),), 0, 1e30),
        "counts": state["counts"].array(np.float64, (n_clusters, len(cells)), 0),
        "sums": state["sums"].array(np.float64, (n_clusters, len(schema.numeric), 2)),
        "saved_costs": state["costs"].array(np.float32, (n_clusters, len(cells)), 0, 1e33),
    }
