"""Centres that are frequencies: each cluster keeps its count of every cell."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._kernels.cells import LANES, lowest_scores
from .._saved import Saved
from .._table import Rows, Schema
from .binning import Binning
from .cells import Cells, from_lanes, in_lanes
from .centres import Centres, Labels, Statistics, means_of, total_cost
from .tally import Tally

_BLOCK = 4 * LANES  # clusters whose scores stay in the cache while the chains add to them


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
    tally: Tally = field(default_factory=Tally, kw_only=True)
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

    def _scores(self, codes: NDArray) -> Iterator[tuple[int, int, NDArray[np.float32]]]:
        """Block by block: the first cluster, the number of clusters, and their scores in lanes."""
        for first in range(0, len(self), _BLOCK):
            table = self._table[first // LANES : (first + _BLOCK) // LANES]
            yield first, min(_BLOCK, len(self) - first), self.cells.score(codes, table)

    def _lowest(self, codes: NDArray) -> tuple[Labels, NDArray]:
        blocks = ((first, *lowest_scores(scores, n)) for first, n, scores in self._scores(codes))
        _, labels, lowest = next(blocks)
        for first, nearest, costs in blocks:
            labels, lowest = np.where(costs < lowest, nearest + first, labels), np.minimum(costs, lowest)
        return labels, lowest

    def __len__(self) -> int:
        return len(self.counts)

    def distances(self, rows: Rows) -> NDArray[np.float32]:
        blocks = [from_lanes(scores, n) for _, n, scores in self._scores(self.codes(rows))]
        return (np.concatenate(blocks) if len(blocks) > 1 else blocks[0]).T

    def column_costs(self, rows: Rows) -> NDArray[np.float32]:
        """Of a chain's cost a column takes what it would cost alone, and an equal share of the rest."""
        codes, table, used = self.codes(rows), self._weighted_costs(), self.used_columns()
        costs = np.zeros((len(self.schema.used), len(rows), len(self)), np.float32)
        for c in np.flatnonzero(self.weights).tolist():
            members = codes[list(self.cells.chains[c])]
            of_chain, is_own = self.cells.of_chain(table, c), np.eye(len(members), dtype=bool)[..., None]
            alone = [of_chain[:, *members * own].T for own in is_own]
            rest = of_chain[:, *members].T - sum(alone)
            shares = (members != 0) / np.count_nonzero(members, axis=0).clip(1)
            for j, own, share in zip(self.cells.chains[c], alone, shares, strict=True):
                costs[used[j]] += (own + rest * share[:, None]) * (share[:, None] > 0)
        return costs.transpose(1, 0, 2)

    def assign(self, rows: Rows) -> tuple[Labels, NDArray]:
        return self._lowest(self.codes(rows))

    def count(self, rows: Rows, labels: Labels, n_clusters: int, cost: float = 0.0) -> Statistics:
        return self.tally.statistics(
            self.cells, rows, self.codes(rows), rows.numbers, labels, n_clusters, cost
        )

    def summarise(self, rows: Rows) -> Statistics:
        codes = self.codes(rows)
        labels, costs = self._lowest(codes)
        cost = total_cost(rows, costs)
        return self.tally.statistics(self.cells, rows, codes, rows.numbers, labels, len(self), cost)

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
