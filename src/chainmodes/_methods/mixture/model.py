"""Class proportions and families as `Centres`: `summarise` is the E-step, and `update` the M-step."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ..._kernels.mixture import to_odds, to_shares
from ..._saved import Saved
from ..._table import Rows, Schema, Table
from ..cells import Cells
from ..centres import Centres, Labels, Remark, Statistics, count_rows, means_of, total_cost
from .families import Categorical, Clusters, Family
from .families.base import Costs, SearchRows, Shares

F = TypeVar("F", bound=Family)

_PRIOR_SIZE = 4.0  # rows added to every cluster, which keeps EM from starving one that starts small
_UNSEEN_COST = 10.0  # nats: that of a level which one row in 20,000 has
_CHANCE_MARGIN = 1.5  # clusters are fitted to the rows, so they differ by more than given groups would


@dataclass(frozen=True, eq=False)
class Mixture(Centres):
    """A row's cost in a cluster is minus the log of the probability of the cluster and the row together.

    In its `Statistics`, `counts` holds those of the families end to end. `sums` holds each cluster's expected
    size, and that size weighted by certainty, whereas `sizes` counts a row for its likeliest cluster alone.
    """

    schema: Schema
    families: tuple[Family, ...]
    smoothing: float
    proportions: NDArray[np.float64]
    widths: tuple[int, ...]
    """The length of each family's line of statistics."""
    typical: Rows | None = None
    """The centroids, once a fit is final."""

    @classmethod
    def unfitted(cls, schema: Schema, families: list[Family], smoothing: float) -> Self:
        widths = tuple(family.width(_empty_rows(schema, 0)) for family in families)
        return cls(schema, tuple(families), smoothing, np.empty(0), widths)

    def __len__(self) -> int:
        return len(self.proportions)

    def of_type(self, kind: type[F]) -> list[F]:
        return [family for family in self.families if isinstance(family, kind)]

    def swapped(self, old: Family, new: Family) -> Self:
        """An unfitted mixture with one family in the place of another."""
        return self.unfitted(
            self.schema, [new if each is old else each for each in self.families], self.smoothing
        )

    # The two steps

    def summarise(self, rows: Rows) -> Statistics:
        odds = self._prior_costs(rows)
        collectors = [family.e_step(rows, odds) for family in self.families]
        to_odds(odds, by_row := np.empty((3, len(rows)), np.float32))
        cost = to_shares(odds, by_row, rows.weights, sums := np.empty((len(odds), 3)))
        counts = np.concatenate([sums[:, :0], *[collect(odds) for collect in collectors]], axis=1)
        return Statistics(cost, sums[:, 2], counts, sums[:, :2])

    def count(self, rows: Rows, labels: Labels, n_clusters: int, cost: float = 0.0) -> Statistics:
        shares: Shares = np.zeros((n_clusters, len(rows)), np.float32)
        shares[labels, np.arange(len(rows))] = rows.weights
        sizes = np.bincount(labels, rows.weights, n_clusters)
        counts = np.hstack([shares[:, :0], *(family.statistics(rows, shares) for family in self.families)])
        return Statistics(cost, sizes, counts, np.column_stack([sizes, sizes]))

    def update(self, statistics: Statistics) -> Self:
        sizes, certain = statistics.sums.T.copy()
        # By chance, χ² has one degree of freedom less than there are clusters, and fewer if rows are shared.
        freedom = max((certain / (sizes + 1e-300)).sum() - 1, 0)
        clusters = Clusters(sizes, self.smoothing, _CHANCE_MARGIN * self.smoothing * freedom)
        families = tuple(family.update(own, clusters) for family, own in self.parts_of(statistics))
        padded = sizes + (_PRIOR_SIZE * self.smoothing + 1e-12)
        return type(self)(self.schema, families, self.smoothing, padded / padded.sum(), self.widths)

    def parts_of(self, statistics: Statistics) -> list[tuple[Family, NDArray[np.float64]]]:
        """Each family with its own statistics."""
        parts, first = [], 0
        for family, width in zip(self.families, self.widths, strict=True):
            parts.append((family, np.ascontiguousarray(statistics.counts[:, first : first + width])))
            first += width
        return parts

    def take(self, clusters: NDArray[np.integer]) -> Self:
        families, proportions = (
            tuple(family.take(clusters) for family in self.families),
            self.proportions[clusters],
        )
        if len(clusters) < len(self):
            proportions = proportions / proportions.sum()
        typical = self.typical and self.typical.take(clusters)
        return replace(self, families=families, proportions=proportions, typical=typical)

    def moved_to(self, rows: Rows, clusters: NDArray[np.integer], statistics: Statistics) -> Self:
        """As rows of the search, whose kernels are compiled already."""
        return super().moved_to(SearchRows.of(rows), clusters, statistics)

    def equals(self, other: Self) -> bool:
        """EM has no fixed point short of rounding. It stops by its tolerance."""
        return False

    # Rows

    def distances(self, rows: Rows) -> NDArray[np.float32]:
        return self._costs(rows).T

    def assign(self, rows: Rows) -> tuple[Labels, NDArray]:
        """Each row's likeliest cluster, and minus the log of its probability under the whole mixture."""
        return as_odds(self._costs(rows))[:2]

    def posteriors(self, rows: Rows) -> NDArray[np.float64]:
        """The probability of each cluster given each row, shape (n_rows, n_clusters)."""
        as_odds(odds := self._costs(rows))
        return (odds / odds.sum(axis=0, dtype=np.float64)).T

    def confidence(self, rows: Rows) -> NDArray[np.float32]:
        """How much likelier a row's cluster is than the next."""
        labels, _, totals = as_odds(odds := self._costs(rows))
        odds[labels, np.arange(len(rows))] = 0
        return (1 - odds.max(axis=0)) / totals

    def entropies(self, rows: Rows) -> NDArray[np.float64]:
        """How unsure each row's cluster is, in nats."""
        posteriors = self.posteriors(rows)
        return -(posteriors * np.log(posteriors)).sum(axis=1)

    def column_costs(self, rows: Rows) -> NDArray[np.float32]:
        costs = np.zeros((len(self.schema.used), len(self), len(rows)), np.float32)
        for family in self.families:
            family.column_costs(rows, costs)
        return costs.transpose(2, 0, 1)

    def outlier_scores(self, rows: Rows) -> NDArray[np.float64]:
        """By how many standard deviations a row's cost exceeds what its known cells usually cost."""
        excess, variance = np.zeros((2, len(self), len(rows)), np.float32)
        for family in self.families:
            family.surprises(rows, excess, variance)
        posteriors = self.posteriors(rows).T
        unseen = 0 if rows.n_unseen is None else _UNSEEN_COST * rows.n_unseen
        return ((posteriors * excess).sum(axis=0) + unseen) / np.sqrt((posteriors * variance).sum(axis=0) + 1)

    def sample(self, n_rows: int, rng: np.random.Generator) -> tuple[Rows, Labels]:
        """Generated rows, and the cluster of each. A column with no say has its centroid's value."""
        labels = rng.choice(len(self), n_rows, p=self.proportions / self.proportions.sum()).astype(np.int32)
        rows, centroids = _empty_rows(self.schema, n_rows), self.centroids().take(labels)
        for cluster in range(len(self)):
            members = np.flatnonzero(labels == cluster)
            drawn = rows.take(members)
            for family in self.families:
                family.draw(cluster, rng, drawn)
            rows.codes[:, members], rows.numbers[:, members] = drawn.codes, drawn.numbers
        codes = np.where(rows.codes, rows.codes, centroids.codes)
        return Rows(codes, np.where(np.isnan(rows.numbers), centroids.numbers, rows.numbers)), labels

    def _prior_costs(self, rows: Rows) -> Costs:
        costs = np.empty((len(self), len(rows)), np.float32)
        costs[:] = -np.log(self.proportions)[:, None].astype(np.float32)
        return costs

    def _costs(self, rows: Rows) -> Costs:
        costs = self._prior_costs(rows)
        for family in self.families:
            family.score(rows, costs)
        return costs

    # The model

    @property
    def n_parameters(self) -> int:
        return round(len(self) - 1 + sum(family.n_parameters for family in self.families))

    @property
    def n_contrasts(self) -> float:
        """The parameters by which clusters differ, less what shrinkage took away."""
        return len(self) - 1 + sum(family.n_contrasts(len(self)) for family in self.families)

    def concluded(self, table: Table) -> Self:
        return self if self.typical else self.final_pass(table)[0]

    def final_pass(self, table: Table) -> tuple[Self, Statistics]:
        """The mixture with its centroids, and the sizes and cost of all rows."""
        cells = Cells.of_columns(self.schema.n_levels)
        counted = table.distinct.total(partial(self._count_cells, cells)).settled()
        modes = cells.modes(counted.counts, len(self.schema.categorical)).T
        means = means_of(counted.sums, np.array(np.nan)).T
        return replace(
            self, typical=Rows(np.ascontiguousarray(modes, self.schema.dtype), means.copy())
        ), counted

    def _count_cells(self, cells: Cells, rows: Rows) -> Statistics:
        labels, costs = self.assign(rows)
        return count_rows(
            cells, rows.codes, rows.numbers, labels, rows.weights, len(self), total_cost(rows, costs)
        )

    def centroids(self) -> Rows:
        assert self.typical is not None
        return self.typical

    def linked_columns(self) -> list[tuple[int, int]]:
        return [
            (family.coding.columns[link.parent].source, family.coding.columns[link.child].source)
            for family in self.of_type(Categorical)
            for cluster in range(len(self))
            for link in family.forest(cluster)
        ]

    def remarks(self) -> list[Remark]:
        return [remark for family in self.families for remark in family.remarks()]

    def state(self) -> dict[str, Any]:
        centroids = self.centroids()
        return {
            "proportions": self.proportions,
            "families": [{"family": family.name} | family.state() for family in self.families],
            "smoothing": self.smoothing,
            "modes": centroids.codes.T,
            "means": np.nan_to_num(centroids.numbers.T),
            "has_means": ~np.isnan(centroids.numbers.T),
        }

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Self:
        families = []
        for saved in state["families"].entries():
            saved["family"].require(saved["family"].of_type(str) in Family.by_name, "is not a known family")
            families.append(Family.by_name[saved["family"].value].restore(schema, n_clusters, saved))
        modes = state["modes"].array(schema.dtype, (n_clusters, len(schema.categorical)), 0, schema.n_levels)
        means = state["means"].array(np.float32, (n_clusters, len(schema.numeric)))
        means[~state["has_means"].array(np.bool_, means.shape)] = np.nan
        return replace(
            cls.unfitted(schema, families, state["smoothing"].number(0)),
            proportions=state["proportions"].array(np.float64, (n_clusters,), 1e-300, 1),
            typical=Rows(modes.T.copy(), means.T.copy()),
        )


def as_odds(costs: Costs) -> tuple[Labels, NDArray[np.float32], NDArray[np.float32]]:
    """Overwrite costs with odds against each row's likeliest cluster.

    Gives that cluster, the row's cost under the whole mixture, and the sum of its odds.
    """
    out = np.empty((3, costs.shape[1]), np.float32)
    to_odds(costs, out)
    return out[0].astype(np.int32), out[1], out[2]


def _empty_rows(schema: Schema, n_rows: int) -> Rows:
    codes = np.zeros((len(schema.categorical), n_rows), schema.dtype)
    return Rows(codes, np.full((len(schema.numeric), n_rows), np.nan, np.float32))
