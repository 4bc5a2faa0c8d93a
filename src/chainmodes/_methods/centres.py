"""The two things that every method is made of: centres, and the statistics that move them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._kernels.cells import sum_numbers
from .._kernels.matching import two_nearest
from .._table import Rows, Table, settle
from .cells import Cells

Labels = NDArray[np.int32]


@dataclass(frozen=True, eq=False)
class Statistics:
    """Sums over rows. Clusters run along the first axis of every array."""

    cost: float
    sizes: NDArray
    """The weight of the rows assigned to each cluster."""
    counts: NDArray[np.float64]
    """Shape (n_clusters, n_cells)."""
    sums: NDArray[np.float64]
    """Shape (n_clusters, n_numeric, ...): the weight of filled cells, their sum, and any higher moments."""

    def __add__(self, other: "Statistics") -> "Statistics":
        return Statistics(
            self.cost + other.cost,
            self.sizes + other.sizes,
            self.counts + other.counts,
            self.sums + other.sums,
        )

    def settled(self) -> "Statistics":
        cost = float(settle(np.array(self.cost)))
        return Statistics(cost, settle(self.sizes), settle(self.counts), settle(self.sums))

    def take(self, clusters: NDArray[np.integer]) -> "Statistics":
        return Statistics(self.cost, self.sizes[clusters], self.counts[clusters], self.sums[clusters])

    def pooled(self, groups: NDArray[np.integer]) -> "Statistics":
        """The statistics after cluster c has joined group `groups[c]`; groups count from 0 without gaps."""
        order = np.argsort(groups, kind="stable")
        starts = np.searchsorted(groups[order], np.arange(groups.max() + 1))
        arrays = (np.add.reduceat(array[order], starts) for array in (self.sizes, self.counts, self.sums))
        return Statistics(self.cost, *arrays)

    def without(self, clusters: NDArray[np.integer]) -> "Statistics":
        """The statistics with these clusters emptied."""
        emptied = self.take(np.arange(len(self.sizes)))
        emptied.sizes[clusters] = emptied.counts[clusters] = emptied.sums[clusters] = 0
        return emptied


class Remark(NamedTuple):
    """A dependence among columns that all clusters share, and that the fit therefore set aside."""

    kind: Literal["redundant", "correlated", "lean", "spread"]
    """The columns repeat each other; move together; or are ratings on which people differ in how high they
    rate everything, or in how much of the scale they use."""
    columns: tuple[int, ...]
    """Positions among the schema's `used` columns."""


class Centres(ABC):
    """The immutable state of a fit.

    An instance also carries what stays fixed during the fit (weights, bins, chains), so one with no
    clusters at all can make the first centres, through `around`.
    """

    tolerance = 1e-5
    """A large table is finished when a pass lowers the cost by less than this share."""

    @abstractmethod
    def __len__(self) -> int:
        """The number of clusters."""

    @abstractmethod
    def distances(self, rows: Rows) -> NDArray[np.float32]:
        """The cost of each row in each cluster, shape (n_rows, n_clusters)."""

    @abstractmethod
    def assign(self, rows: Rows) -> tuple[Labels, NDArray]:
        """Each row's cheapest cluster, the first among equals, and the row's cost."""

    @abstractmethod
    def count(self, rows: Rows, labels: Labels, n_clusters: int, cost: float = 0.0) -> Statistics:
        """The statistics of rows whose clusters are given."""

    @abstractmethod
    def update(self, statistics: Statistics) -> Self:
        """The best centres for these statistics, however many clusters they hold."""

    @abstractmethod
    def take(self, clusters: NDArray[np.integer]) -> Self:
        """These clusters, in this order."""

    @abstractmethod
    def equals(self, other: Self) -> bool:
        """Whether another pass would give the same statistics for both."""

    @abstractmethod
    def centroids(self) -> Rows:
        """One row per cluster: its commonest levels and mean numbers."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """What `Method.restore` needs to rebuild these centres: arrays and plain values."""

    def column_costs(self, rows: Rows) -> NDArray[np.float32]:
        """Each used column's part of `distances`, shape (n_rows, n_used, n_clusters)."""
        raise NotImplementedError

    def linked_columns(self) -> list[tuple[int, int]]:
        """The pairs of used columns that the clusters' own chains tie."""
        return []

    def concluded(self, table: Table) -> Self:
        """The centres of a finished fit of `table`, with anything that was too costly to keep up to date."""
        return self

    def remarks(self) -> list[Remark]:
        return []

    def summarise(self, rows: Rows) -> Statistics:
        """Assign the rows and count them: one pass's work on one chunk."""
        labels, costs = self.assign(rows)
        return self.count(rows, labels, len(self), total_cost(rows, costs))

    def two_nearest(self, rows: Rows) -> tuple[Labels, NDArray[np.float32], NDArray[np.float32]]:
        """Each row's nearest cluster, its distance, and the distance to the next."""
        return two_nearest(np.ascontiguousarray(self.distances(rows).T, np.float32))

    def confidence(self, rows: Rows) -> NDArray[np.float32]:
        """From 0 for a row midway between two clusters to 1 for a row on its centre."""
        if len(self) == 1:
            return np.ones(len(rows), np.float32)
        _, nearest, second = self.two_nearest(rows)
        return np.divide(second - nearest, second, out=np.zeros_like(second), where=second > 0)

    def around(self, rows: Rows) -> Self:
        """Centres with one cluster on each of these rows."""
        return self.update(self.count(rows, np.arange(len(rows), dtype=np.int32), len(rows)))

    def moved_to(self, rows: Rows, clusters: NDArray[np.integer], statistics: Statistics) -> Self:
        """The update for `statistics`, except that each of `clusters` starts afresh on one of `rows`."""
        fresh = self.count(rows, clusters.astype(np.int32), len(statistics.sizes))
        return self.update(statistics.without(clusters) + fresh)


def count_rows(
    cells: Cells,
    codes: NDArray,
    numbers: NDArray,
    labels: Labels,
    weights: NDArray,
    n_clusters: int,
    cost: float,
) -> Statistics:
    """The statistics of rows that each belong to one cluster."""
    counts = cells.count(codes, labels, weights, n_clusters)
    sizes = cells.of_chain(counts, 0).sum(axis=1) if len(cells) else np.bincount(labels, weights, n_clusters)
    return Statistics(cost, sizes, counts, sum_numbers(numbers, labels, weights, n_clusters))


def means_of(sums: NDArray[np.float64], otherwise: NDArray) -> NDArray[np.float32]:
    """The means of `Statistics.sums`, and `otherwise` where a cluster has no filled cell."""
    means = np.empty(sums.shape[:2], np.float32)
    if means.size:
        means[:] = otherwise
        np.divide(sums[..., 1], sums[..., 0], out=means, where=sums[..., 0] > 0, casting="unsafe")
    return means


def total_cost(rows: Rows, costs: NDArray) -> float:
    # Not a dot product: BLAS would start threads of its own, and its sum would depend on how many.
    return float((costs if rows.given_weights is None else costs * rows.weights).sum(dtype=np.float64))
