"""The mixture as `Centres`: `summarise` is the E-step, and the counts that it returns imply the M-step."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..._kernels import mixture as kernels
from ..._kernels.cells import LANES, Layout, lowest_scores, share_cells, sum_numbers
from ..._table import Rows
from ..cells import Cells, from_lanes
from ..centres import Labels, Statistics, total_cost
from ..frequencies import Frequencies
from .chains import NO_PAIRS, Evidence, Pairs, pair_layout
from .coding import Coding
from .marginals import Marginals, estimate

_PRIOR_SIZE = 4.0  # rows added to every cluster, which keeps EM from starving one that starts small
_PRIOR_ROWS = 4.0  # rows that smooth a child's distribution for each level of its parent


class Link(NamedTuple):
    """A chain in one cluster's forest, between two of the schema's `used` columns."""

    parent: int
    child: int
    chain: int
    """Its index among `Mixture.pairs`."""


@dataclass(frozen=True, eq=False)
class Mixture(Frequencies):
    """A row's cost in a cluster is minus the log of the probability of the cluster and the row together.

    All parameters follow from the counts, each cluster's forest included, so that statistics can be pooled,
    streamed and saved like those of any other method. `sums` treats a row's probability of belonging as one
    more numeric column, the last: it holds each cluster's expected size, and that size weighted by certainty.
    """

    binning: Coding
    pairs: Pairs
    """The chains from which each cluster picks its forest."""
    smoothing: float
    unit: float
    """The weight of one observation."""

    @classmethod
    def blank(
        cls, coding: Coding, weights: NDArray, smoothing: float, pairs: Pairs = NO_PAIRS, unit: float = 1.0
    ) -> Self:
        """A mixture with no clusters yet. `weights` are those of the lone columns."""
        cells = Cells(
            coding.n_levels, [(j,) for j in range(coding.n_lone)] + list(map(tuple, pairs.tolist()))
        )
        weights = np.concatenate([weights, weights[coding.lone_columns(pairs)].min(axis=1)])
        counts, sums = np.empty((0, len(cells))), np.empty((0, 1, 2))
        return cls(coding.schema, coding, cells, weights, counts, sums, pairs, smoothing, unit)

    def with_pairs(self, pairs: Pairs) -> Self:
        """A blank mixture like this one, but with other chains to pick from."""
        return self.blank(self.binning, self.column_weights, self.smoothing, pairs, self.unit)

    def in_units(self, unit: float) -> Self:
        """The same model, for rows among which one observation weighs `unit`."""
        factor = unit / self.unit
        return replace(self, counts=self.counts * factor, sums=self.sums * factor, unit=unit)

    def with_means(self, statistics: Statistics) -> Self:
        """The same model, with the numbers' means that a fit on binned rows could not take."""
        return replace(self, sums=np.concatenate([statistics.sums[:, :-1], self.sums[:, -1:]], axis=1))

    @property
    def column_weights(self) -> NDArray[np.float64]:
        return self.weights[: self.binning.n_lone]

    # The M-step

    @cached_property
    def proportions(self) -> NDArray[np.float64]:
        sizes = self.sums[:, -1, 0] / self.unit + _PRIOR_SIZE * self.smoothing + 1e-12
        return sizes / sizes.sum()

    @cached_property
    def marginals(self) -> Marginals:
        sizes, certain = self.sums[:, -1].T
        freedom = max((certain / (sizes + 1e-300)).sum() - 1, 0)
        return estimate(self.binning, self.counts / self.unit, freedom, self.smoothing)

    @cached_property
    def evidence(self) -> Evidence:
        return Evidence.of_counts(self.binning, self._pair_layout, self._pair_counts)

    @cached_property
    def children(self) -> NDArray[np.int8]:
        """See `Evidence.forests`."""
        return self.evidence.forests()

    @cached_property
    def factors(self) -> NDArray[np.float64]:
        """Shape (n_clusters, n_cells). A row's probability in a cluster is the product over its cells."""
        coding, alone = self.binning, self.marginals.probabilities
        if not len(self.pairs):
            return alone
        prior_rows = _PRIOR_ROWS * self.smoothing + 1e-12
        lifts = kernels.chain_lifts(
            self._pair_counts,
            self._pair_layout,
            self.children,
            coding.with_coarse(alone),
            coding.starts,
            prior_rows,
        )
        return np.hstack([alone, lifts])

    def cell_costs(self) -> NDArray[np.float32]:
        return -np.log(self.factors).astype(np.float32)

    @cached_property
    def _table(self) -> NDArray[np.float32]:
        # Every row is in just one cell of the first column, which can therefore carry the cluster's own cost.
        table = super()._table
        own = np.full(len(table) * LANES, 1e30, np.float32)
        own[: len(self)] = -np.log(self.proportions)
        table[:, : self.binning.starts[1]] += own.reshape(-1, 1, LANES)
        return table

    @cached_property
    def _pair_layout(self) -> Layout:
        return pair_layout(self.binning, self.pairs)

    @cached_property
    def _pair_counts(self) -> NDArray[np.float64]:
        return self.counts[:, self.binning.lone.cells.stop :] / self.unit

    # The E-step

    def _odds(self, codes: NDArray) -> tuple[Labels, NDArray, NDArray, NDArray]:
        """Each row's likeliest cluster, its cost, its odds against that cluster in lanes, and their sum."""
        odds = self.cells.score(codes, self._table)
        labels, lowest = lowest_scores(odds, len(self))
        kernels.to_log_odds(odds, lowest)
        totals = kernels.total_odds(np.exp(odds, out=odds))
        return labels, lowest - np.log(totals), odds, totals

    def assign(self, rows: Rows) -> tuple[Labels, NDArray]:
        """Each row's likeliest cluster, and minus the log of its probability under the whole mixture."""
        return self._odds(self.codes(rows))[:2]

    def posteriors(self, rows: Rows) -> NDArray[np.float64]:
        """The probability of each cluster given each row, shape (n_rows, n_clusters)."""
        odds = from_lanes(self._odds(self.codes(rows))[2], len(self)).T.astype(np.float64)
        return odds / odds.sum(axis=1, keepdims=True)

    def confidence(self, rows: Rows) -> NDArray[np.float32]:
        """How much likelier a row's cluster is than the next."""
        ranked = np.sort(np.pad(self.posteriors(rows), ((0, 0), (0, 1))))
        return (ranked[:, -1] - ranked[:, -2]).astype(np.float32)

    def shape_gains(self, whole: "Mixture", statistics: Statistics) -> NDArray[np.float64]:
        """What a blend of these clusters gains on each column alone, over the fit of one cluster."""
        lone, blend = (
            self.binning.lone,
            (self.proportions[:, None] * self.marginals.probabilities).sum(axis=0),
        )
        ratios = np.log(blend / whole.marginals.probabilities[0])
        return lone.total(statistics.counts[0, lone.cells] * ratios) * self.column_weights

    def summarise(self, rows: Rows) -> Statistics:
        """Cells count shares of rows. Sizes and means count each row for its likeliest cluster alone."""
        k, codes, weights = len(self), self.codes(rows), rows.weights
        labels, costs, shares, totals = self._odds(codes)
        certain = kernels.to_shares(shares, totals, weights).ravel()[:k]
        counts = from_lanes(share_cells(codes, self.cells.layout, shares), k)
        sums = np.empty((k, len(rows.numbers) + 1, 2))
        sums[:, -1, 0], sums[:, -1, 1] = counts[:, : self.binning.starts[1]].sum(axis=1), certain
        if len(rows.numbers):
            sums[:, :-1] = sum_numbers(rows.numbers, labels, weights, k)
        return Statistics(total_cost(rows, costs), np.bincount(labels, weights, k), counts, sums)

    def count(self, rows: Rows, labels: Labels, n_clusters: int, cost: float = 0.0) -> Statistics:
        counted = super().count(rows, labels, n_clusters, cost)
        belonging = np.broadcast_to(counted.sizes[:, None, None], (n_clusters, 1, 2))
        return replace(counted, sums=np.concatenate([counted.sums, belonging], axis=1))

    # What the model says

    def forest(self, cluster: int) -> list[Link]:
        """The cluster's chains, the most informative first."""
        columns, children = self.binning.lone_columns(self.pairs).tolist(), self.children[cluster].tolist()
        ranked = np.argsort(-self.evidence.information[cluster], kind="stable").tolist()
        used = (c for c in ranked if children[c] != kernels.UNUSED)
        return [Link(columns[c][1 - children[c]], columns[c][children[c]], c) for c in used]

    def linked_columns(self) -> list[tuple[int, int]]:
        return [(link.parent, link.child) for c in range(len(self)) for link in self.forest(c)]

    def of_link(self, values: NDArray, cluster: int, link: Link) -> NDArray:
        """A chain's part of `counts` or `factors`, with the parent's codes down and the child's across."""
        table = self.cells.of_chain(values[cluster], self.binning.n_lone + link.chain)
        return table if self.children[cluster, link.chain] else table.T

    @property
    def column_parameters(self) -> NDArray[np.float64]:
        """The free parameters that each cluster has for each lone column."""
        coding = self.binning
        n_free = coding.n_levels[: coding.n_lone] - 1.0
        if coding.scales:
            span, is_seen = coding.numeric, self.counts[:, coding.numeric.cells].any(axis=0)
            n_off_curve = span.total(is_seen * (span.is_level - coding.on_curve))
            n_free[coding.is_numeric] = np.where(
                span.total(coding.on_curve), n_off_curve + 2, n_off_curve - 1
            )
        return n_free.clip(0) * (self.column_weights > 0)

    @property
    def n_parameters(self) -> int:
        of_chains = self.evidence.n_parameters[self.children != kernels.UNUSED].sum()
        return round(len(self) * (1 + self.column_parameters.sum()) - 1 + of_chains)

    @property
    def n_contrasts(self) -> float:
        """The parameters by which clusters differ in lone columns, less what shrinkage took away."""
        return (len(self) - 1) * (1 + float((self.column_parameters * self.marginals.trust).sum()))

    @property
    def chain_price(self) -> float:
        """What the chains in use had to pay."""
        return float(self.evidence.prices[self.children != kernels.UNUSED].sum())

    def entropies(self, rows: Rows) -> NDArray[np.float64]:
        """How unsure each row's cluster is, in nats."""
        posteriors = self.posteriors(rows)
        return -(posteriors * np.log(posteriors)).sum(axis=1)

    def centroids(self) -> Rows:
        return Frequencies.centroids(replace(self, sums=self.sums[:, :-1]))

    def state(self) -> dict[str, Any]:
        return {
            "scales": [scale.state() for scale in self.binning.scales],
            "pairs": self.pairs,
            "smoothing": self.smoothing,
            "unit": self.unit,
            "weights": self.column_weights,
            "counts": self.counts,
            "sums": self.sums,
        }
