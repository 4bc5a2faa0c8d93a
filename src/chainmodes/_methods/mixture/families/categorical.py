"""Levels: each cluster has its own frequencies, and may have its own forest of chains."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...._kernels.cells import Layout, share_cells
from ...._kernels.chains import UNUSED, chain_lifts
from ...._kernels.mixture import add_lanes, level_probabilities
from ...._saved import Saved
from ...._table import Rows, Schema
from ...cells import Cells, from_lanes, in_lanes
from ...centres import Remark
from ...starts import draw
from .base import Clusters, Costs, Family, SearchRows, Shares, remembered
from .bundles import Bundles
from .chains import MOST_LEVELS, NO_PAIRS, Evidence, Forests, Pairs, pair_layout
from .coding import NO_PARENT, Coded, Coding

_PRIOR_ROWS = 2.0  # of the table's frequencies, so that one rare level cannot rule a cluster out
_PRIOR_ROWS_PER_PARENT = 4.0


class Link(NamedTuple):
    """A chain in one cluster's forest, between two code columns."""

    parent: int
    child: int
    strength: float
    lifts: NDArray[np.float64]
    """P(child | parent) / P(child), with the parent's codes down and the child's across."""


@dataclass(frozen=True, eq=False)
class Categorical(Family):
    """A row's probability in a cluster is the product of the `factors` of its cells."""

    coding: Coding
    cells: Cells
    """Every column on its own, and then the chains from which each cluster picks its forest."""
    pairs: Pairs
    weights: NDArray[np.float64]
    """The power to which each column's probability is raised."""
    factors: NDArray[np.float64]
    """Shape (n_clusters, n_cells): the probabilities of levels, and then the lifts of pairs of them."""
    forests: Forests
    kept: NDArray[np.float64]
    """The share of its differences between clusters that shrinkage left each column."""

    name = "categorical"

    @classmethod
    def unfitted(cls, coding: Coding, weights: NDArray[np.float64], pairs: Pairs = NO_PAIRS) -> Self:
        cells = Cells(coding.n_levels, [*((j,) for j in range(len(weights))), *map(tuple, pairs.tolist())])
        factors, kept = np.empty((0, len(cells))), np.ones(len(weights))
        return cls(coding, cells, pairs, weights, factors, Forests.none(0), kept)

    def codes(self, rows: Rows) -> NDArray:
        return remembered(self.coding.encode, rows)

    def bundles(self, rows: Rows) -> Bundles:
        return remembered(_bundles, rows, self.coding, self.cells)

    def score(self, rows: Rows, costs: Costs) -> None:
        if isinstance(rows, SearchRows):
            self.bundles(rows).score(self._costs(), costs)
        else:
            add_lanes(self.cells.score(self.codes(rows), self._table), costs)

    def statistics(self, rows: Rows, shares: Shares) -> NDArray[np.float64]:
        """Only a search can afford single precision, whose sums depend on how the rows are parted."""
        if isinstance(rows, SearchRows):
            return self.bundles(rows).count(shares)
        return from_lanes(share_cells(self.codes(rows), self.cells.layout, in_lanes(shares)), len(shares))

    def update(self, statistics: NDArray[np.float64], clusters: Clusters) -> Self:
        coding, (alone, together) = self.coding, self._parted(statistics)
        factors, kept, forests = np.empty(alone.shape), np.zeros(len(self.weights)), Forests.none(len(alone))
        prior_rows = _PRIOR_ROWS * clusters.smoothing
        level_probabilities(
            alone, coding.groups, coding.owners, coding.n_free, prior_rows, clusters.chance, factors, kept
        )
        if len(self.pairs):
            layout = self._pair_layout
            forests = Evidence.of_counts(coding, layout, together).forests()
            prior_rows = _PRIOR_ROWS_PER_PARENT * clusters.smoothing + 1e-12
            lifts = chain_lifts(together, layout, forests.children, factors, coding.starts, prior_rows)
            factors = np.hstack([factors, lifts])
        return type(self)(coding, self.cells, self.pairs, self.weights, factors, forests, kept)

    def take(self, clusters: NDArray[np.integer]) -> Self:
        return replace(self, factors=self.factors[clusters], forests=self.forests.take(clusters))

    @property
    def n_parameters(self) -> float:
        return float(len(self.factors) * self.coding.n_free.sum() + self.forests.n_parameters.sum())

    def width(self, no_rows: Rows) -> int:
        return len(self.cells)

    def n_contrasts(self, n_clusters: int) -> float:
        return (n_clusters - 1) * float((self.coding.n_free * self.kept).sum())

    def information(self, statistics: NDArray[np.float64], whole: Self) -> NDArray[np.float64]:
        """What each column on its own gains from these clusters, over the one cluster of `whole`."""
        gains = (statistics * np.log(self.factors / whole.factors)).sum(axis=0)
        return np.add.reduceat(gains[: self.coding.starts[-1]], self.coding.starts[:-1])

    def forest(self, cluster: int) -> list[Link]:
        """The cluster's chains, the strongest first."""
        links = []
        for c in np.flatnonzero(self.forests.children[cluster] != UNUSED).tolist():
            lifts, (a, b) = (
                self.cells.of_chain(self.factors[cluster], len(self.weights) + c),
                self.pairs[c].tolist(),
            )
            strength = float(self.forests.strengths[cluster, c])
            links.append(
                Link(a, b, strength, lifts)
                if self.forests.children[cluster, c]
                else Link(b, a, strength, lifts.T)
            )
        return sorted(links, key=lambda link: -link.strength)

    def draw(self, cluster: int, rng: np.random.Generator, out: Rows) -> None:
        """Each column once its parent is known."""
        columns, links = self.coding.columns, {link.child: link for link in self.forest(cluster)}
        codes: dict[int, NDArray] = {NO_PARENT: np.zeros(len(out), np.intp)}
        while waiting := [j for j in range(len(columns)) if j not in codes]:
            for j in waiting:
                column = columns[j]
                parent, lifts = (
                    (links[j].parent, links[j].lifts) if j in links else (column.parent, _allowed(column))
                )
                if parent in codes:
                    odds, codes[j] = (
                        self.cells.of_chain(self.factors[cluster], j)[1:],
                        np.empty(len(out), np.intp),
                    )
                    for level in np.unique(codes[parent]):
                        among = codes[parent] == level
                        codes[j][among] = 1 + draw(odds * lifts[level, 1:], rng, int(among.sum()))
                    column.decode(codes[j], rng, out)

    def column_costs(self, rows: Rows, out: NDArray[np.float32]) -> None:
        """The two columns of a chain share its cost."""
        codes, costs = self.codes(rows), self._costs()
        for c, chain in enumerate(self.cells.chains):
            part = self.cells.of_chain(costs, c)[:, *codes[list(chain)]] / len(chain)
            for j in chain:
                out[self.coding.columns[j].source] += part

    def surprises(self, rows: Rows, excess: Costs, variance: Costs) -> None:
        groups, chances = self.coding.groups, self.factors.copy()
        for c, (a, b) in enumerate(self.pairs.tolist(), len(self.weights)):
            joint = self.cells.of_chain(chances, c)
            joint *= self.cells.of_chain(chances, a)[:, :, None] * self.cells.of_chain(chances, b)[:, None]
            joint[:, 0] = joint[:, :, 0] = 0
            own = np.arange(joint[0].size).reshape(joint.shape[1:])
            own[1:, 1:] = own[1, 1]
            groups = np.append(groups, len(groups) + own)

        def expected(values: NDArray) -> NDArray:
            return np.array([np.bincount(groups, line, len(groups))[groups] for line in chances * values])

        excesses = (costs := self._costs()) - expected(costs)
        for table, out in ((excesses, excess), (expected(excesses**2), variance)):
            add_lanes(self.cells.score(self.codes(rows), in_lanes(table)), out)

    def remarks(self) -> list[Remark]:
        trees: dict[int, list[int]] = {}
        for j, column in enumerate(self.coding.columns):
            trees[j] = trees.get(column.parent, [])
            trees[j].append(column.source)
        sources = {tuple(sorted(set(tree))) for tree in trees.values()}
        return [Remark("redundant", columns) for columns in sorted(sources) if len(columns) > 1]

    def state(self) -> dict[str, Any]:
        return {
            "columns": [column.state() for column in self.coding.columns],
            "weights": self.weights,
            "pairs": self.pairs,
            "factors": self.factors,
            **self.forests._asdict(),
        }

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Self:
        columns: list[Coded] = []
        for column in state["columns"].entries():
            columns.append(Coded.restore(schema, columns, column))
        state["columns"].require(columns, "are none")
        coding, pairs = Coding(tuple(columns)), state["pairs"].array(np.int64, (None, 2), 0, len(columns) - 1)
        are_fit = (coding.n_levels[pairs] <= MOST_LEVELS) & coding.is_root[pairs]
        state["pairs"].require(are_fit.all(), "name a column that cannot be chained")
        family = cls.unfitted(coding, state["weights"].array(np.float64, (len(columns),), 0, 1e30), pairs)
        factors = state["factors"].array(np.float64, (n_clusters, len(family.cells)), 1e-300)
        return replace(family, factors=factors, forests=Forests.restore(pairs, n_clusters, state))

    def _costs(self) -> NDArray[np.float64]:
        if (self.weights == 1).all():
            return -np.log(self.factors)
        weights = np.append(self.weights, self.weights[self.pairs].min(axis=1))
        return np.log(self.factors) * -self.cells.spread(weights)

    @cached_property
    def _table(self) -> NDArray[np.float32]:
        return in_lanes(self._costs())

    @property
    def _pair_layout(self) -> Layout:
        return pair_layout(self.coding, self.pairs)

    def _parted(self, counts: NDArray[np.float64]) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        end = self.coding.starts[-1]
        return np.ascontiguousarray(counts[:, :end]), np.ascontiguousarray(counts[:, end:])


def _bundles(rows: Rows, coding: Coding, cells: Cells) -> Bundles:
    return Bundles(remembered(coding.encode, rows), cells.layout)


def _allowed(column: Coded) -> NDArray[np.float64]:
    """Which of a column's codes, across, go with each of its parent's; all, where none does."""
    if column.parent == NO_PARENT:
        return np.ones((1, column.n_levels + 1))
    own, implied = np.split(column.groups, [column.n_levels + 1])
    return (implied[:, None] == own) + 1e-30
