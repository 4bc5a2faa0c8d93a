"""Partitions for EM to start from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..._table import Rows
from ..cells import Cells
from ..centres import Labels
from ..frequencies import Frequencies, no_counts
from ..loop import converge
from ..starts import Rng, Starts, draw
from .coding import Coding
from .model import Mixture

_NEIGHBOURHOOD = (0.15, 0.5)  # the least and the greatest share of rows


@dataclass(frozen=True, eq=False)
class Means(Frequencies):
    """k-means on one-hot categories and on the numbers' scales.

    Unlike a mixture, it has a distance that means something when a cluster is a single row.
    """

    binning: Coding

    def cell_costs(self) -> NDArray[np.float32]:
        coding, lone = self.binning, self.binning.lone
        shares = lone.shares((self.counts + 1e-9) * lone.is_level)
        costs = 1 - 2 * shares + lone.spread(lone.total(shares**2))
        if coding.scales:
            span, positions = coding.numeric, coding.positions
            costs[:, span.cells] = (
                positions - span.spread(span.total(shares[:, span.cells] * positions))
            ) ** 2 / 2
        return (costs.clip(0) * lone.is_level).astype(np.float32)


@dataclass(frozen=True, eq=False)
class Partitions:
    """Ways to divide binned rows into `n_clusters` groups."""

    means: Means
    rows: Rows
    n_clusters: int

    @classmethod
    def of(cls, blank: Mixture, rows: Rows, n_clusters: int) -> Self:
        schema, coding = blank.schema, blank.binning
        cells = Cells.of_columns(coding.n_levels[: coding.n_lone])
        return cls(
            Means(schema, coding, cells, blank.column_weights, *no_counts(schema, cells)), rows, n_clusters
        )

    def compact(self, rng: Rng) -> Labels:
        """A few steps of k-means, which finds large clusters reliably."""
        return converge(self._starts.spread(rng), self.rows, max_iter=5).centres.assign(self.rows)[0]

    def seeded(self, rng: Rng) -> Labels:
        """Around rows that lie far apart, which gives small clusters a chance."""
        return self._starts.spread(rng).assign(self.rows)[0]

    def random(self, rng: Rng) -> Labels:
        """Free of any notion of distance, so that the model alone decides."""
        return rng.permutation(len(self.rows)).astype(np.int32) % self.n_clusters

    def neighbours(self, among: NDArray[np.intp], rng: Rng) -> NDArray[np.intp]:
        """A row drawn from `among`, and some of the others that lie nearest to it."""
        rows = self.rows.take(among)
        distances = self.means.around(rows.take([draw(rows.weights, rng)])).distances(rows)[:, 0]
        size = 1 + int((len(rows) - 1) * rng.uniform(*_NEIGHBOURHOOD))
        return among[np.argsort(distances, kind="stable")[:size]]

    def local(self, rng: Rng) -> Labels:
        """Neighbourhoods, in which associations show that cancel out in the whole table."""
        labels = np.zeros(len(self.rows), np.int32)
        for cluster in range(1, self.n_clusters):
            labels[self.neighbours(np.arange(len(labels)), rng)] = cluster
        return labels

    @cached_property
    def _starts(self) -> Starts[Means]:
        return Starts(self.means, self.means.schema, self.rows, self.n_clusters, threshold=0)
