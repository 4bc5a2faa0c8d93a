"""Centres that are rows: a mode for each category and a mean for each number (Huang, 1998)."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._kernels.encoding import clip_numbers, recode
from .._kernels.matching import PRESENT, Metric, match_rows
from .._saved import Saved
from .._table import Kind, Rows, Schema
from .cells import Cells
from .centres import Centres, Labels, Statistics, means_of, total_cost
from .tally import Tally


@dataclass(frozen=True, eq=False)
class Quantities:
    """The columns that are compared as numbers: numeric ones within their fences, and then ordinal ones.

    Rank r of M levels is (r - 1) / (M - 1) (Oh, 2006, section II.2).
    """

    fences: NDArray[np.float32] = field(default_factory=lambda: np.empty((2, 0), np.float32))
    ranks: dict[int, NDArray[np.float32]] = field(default_factory=dict)
    """For each ordinal column, the rank of each code."""

    @classmethod
    def of(cls, schema: Schema, fences: NDArray[np.float32]) -> Self:
        lookups = {}
        for j, column in enumerate(schema.categorical):
            if column.kind is Kind.ORDINAL:
                lookups[j] = np.full(len(column.levels) + 1, np.nan, np.float32)
                n_ranks = len(column.levels) - (None in column.levels)
                lookups[j][1 : n_ranks + 1] = np.linspace(0, 1, n_ranks)
        return cls(np.ascontiguousarray(fences), lookups)

    def numbers(self, rows: Rows) -> NDArray[np.float32]:
        n_numeric = len(rows.numbers)
        if not n_numeric and not self.ranks:
            return rows.numbers
        numbers = np.empty((n_numeric + len(self.ranks), len(rows)), np.float32)
        if n_numeric:
            clip_numbers(rows.numbers, self.fences, numbers)
        for line, (j, lookup) in enumerate(self.ranks.items(), n_numeric):
            recode(rows.codes[j], lookup, numbers[line])
        return numbers


@dataclass(frozen=True, eq=False)
class Space:
    """How rows are compared with prototypes: all that stays fixed during a fit."""

    cells: Cells
    dtype: np.dtype
    mismatch: NDArray[np.float64]
    """The weight of each code column."""
    is_asymmetric: NDArray[np.bool_]
    quantities: Quantities = field(default_factory=Quantities)
    square: NDArray = field(default_factory=lambda: np.empty(0))
    """The weight of each of `quantities.numbers`."""
    overall_means: NDArray = field(default_factory=lambda: np.empty(0))
    """These stand in where a cluster is wholly blank."""

    @classmethod
    def of(cls, schema: Schema, mismatch: NDArray, *numeric: Any) -> Self:
        is_asymmetric = np.array([column.kind is Kind.ASYMMETRIC for column in schema.categorical], bool)
        return cls(Cells.of_columns(schema.n_levels), schema.dtype, mismatch, is_asymmetric, *numeric)

    @classmethod
    def of_codes(cls, n_levels: NDArray[np.int64], dtype: np.dtype, mismatch: NDArray) -> Self:
        """For plain k-modes on any code columns."""
        return cls(Cells.of_columns(n_levels), dtype, mismatch, np.zeros(len(n_levels), bool))

    @cached_property
    def asymmetric(self) -> NDArray[np.intp]:
        """The asymmetric columns that count and are ever present."""
        return np.flatnonzero(self.is_asymmetric * self.mismatch * (self.cells.n_levels == PRESENT))

    @cached_property
    def metric(self) -> Metric:
        match, unit = _exact_weights(np.where(self.is_asymmetric, 0.0, self.mismatch))
        jaccard = (self.mismatch * self.is_asymmetric).astype(np.float32)
        return Metric(
            match, np.float32(unit), jaccard if jaccard.any() else None, self.square.astype(np.float32)
        )

    @cached_property
    def fastest_metrics(self) -> tuple[Metric, Metric]:
        """Where every distance is a whole number of units, these compare distances as narrow integers.

        That type must also hold a label, so the second is for more than 256 clusters.
        """
        metric = self.metric
        if metric.match.dtype.kind != "u" or len(self.square) or metric.jaccard is not None:
            return metric, metric
        whole = metric._replace(unit=metric.match.dtype.type(1), scale=np.float32(metric.unit))
        return whole, whole._replace(unit=np.uint16(1))

    @cached_property
    def tally(self) -> Tally:
        return Tally()


def _exact_weights(weights: NDArray[np.float64]) -> tuple[NDArray, float]:
    """Weights that add up without rounding, so that equal distances tie; and the unit that they count.

    Small whole multiples of one unit go in the narrowest integers, which are the fastest.
    """
    unit = float(weights[weights > 0].min()) if weights.any() else 1.0
    multiples = weights / unit
    if multiples.sum() < 2**16 and np.array_equal(multiples, np.rint(multiples)):
        return multiples.astype(np.min_scalar_type(int(multiples.sum()))), unit
    unit = 2.0 ** (np.ceil(np.log2(weights.sum())) - 23)
    return np.rint(weights / unit).astype(np.float32), unit


@dataclass(frozen=True, eq=False)
class Prototypes(Centres):
    space: Space
    modes: NDArray
    """Shape (n_clusters, n_categorical)."""
    means: NDArray[np.float32]
    """Shape (n_clusters, n_numeric + n_ordinal)."""
    influential: NDArray[np.bool_]
    gamma: float = 1.0

    @classmethod
    def unfitted(cls, space: Space, influential: NDArray[np.bool_], gamma: float = 1.0) -> Self:
        modes = np.empty((0, len(space.mismatch)), space.dtype)
        return cls(space, modes, np.empty((0, len(space.overall_means)), np.float32), influential, gamma)

    def __len__(self) -> int:
        return len(self.modes)

    def column_costs(self, rows: Rows) -> NDArray[np.float32]:
        """The asymmetric columns share their one Jaccard distance among those that differ."""
        space, metric = self.space, self.space.metric
        codes, modes = rows.codes.T[..., None], self.modes.T
        costs = np.zeros((len(rows), len(modes) + len(rows.numbers), len(self)), np.float32)
        costs[:, : len(modes)] = ((codes != modes) & (codes != 0)) * (metric.match * metric.unit)[:, None]
        if metric.jaccard is not None:
            weights, here, there = metric.jaccard[:, None] * (codes != 0), codes == PRESENT, modes == PRESENT
            either = (weights * (here | there)).sum(axis=1, keepdims=True)
            costs[:, : len(modes)] += (
                metric.jaccard.sum() * weights * (here != there) / (either + (either == 0))
            )
        gaps = space.quantities.numbers(rows).T[..., None] - self.means.T
        quantities = [*range(len(modes), costs.shape[1]), *space.quantities.ranks]
        costs[:, quantities] += np.nan_to_num(metric.square[:, None] * gaps * gaps)
        return costs

    def _match(self, rows: Rows, numbers: NDArray, n_lines: int) -> tuple[Labels, NDArray]:
        """With more than one line of distances, the labels may be wrong."""
        metric, n_rows = (
            self.space.fastest_metrics[n_lines == 1 and len(self.modes) > 256],
            rows.codes.shape[1],
        )
        labels, distances = np.empty(n_rows, np.int32), np.empty((n_lines, n_rows), np.float32)
        match_rows(rows.codes, numbers, self.modes, self.means, metric, labels, distances)
        return labels, distances

    def distances(self, rows: Rows) -> NDArray[np.float32]:
        return self._match(rows, self.space.quantities.numbers(rows), len(self))[1].T

    def assign(self, rows: Rows) -> tuple[Labels, NDArray]:
        labels, distances = self._match(rows, self.space.quantities.numbers(rows), 1)
        return labels, distances[0]

    def count(self, rows: Rows, labels: Labels, n_clusters: int, cost: float = 0.0) -> Statistics:
        numbers = self.space.quantities.numbers(rows)
        return self.space.tally.statistics(
            self.space.cells, rows, rows.codes, numbers, labels, n_clusters, cost
        )

    def summarise(self, rows: Rows) -> Statistics:
        numbers = self.space.quantities.numbers(rows)
        labels, distances = self._match(rows, numbers, 1)
        cost = total_cost(rows, distances[0])
        return self.space.tally.statistics(
            self.space.cells, rows, rows.codes, numbers, labels, len(self.modes), cost
        )

    def update(self, statistics: Statistics) -> Self:
        space = self.space
        modes = space.cells.modes(statistics.counts, len(space.mismatch)).astype(space.dtype)
        if len(space.asymmetric):
            modes[:, space.asymmetric] = _jaccard_modes(statistics, space)
        return type(self)(
            space, modes, means_of(statistics.sums, space.overall_means), self.influential, self.gamma
        )

    def around(self, rows: Rows) -> Self:
        """The same as counting each row on its own, which would take room for every level."""
        space, modes = self.space, rows.codes.T.copy()
        if len(space.asymmetric):
            modes[:, space.asymmetric] = modes[:, space.asymmetric].clip(PRESENT - 1)
        means = space.quantities.numbers(rows).T.copy()
        if means.size:
            np.copyto(means, space.overall_means, where=np.isnan(means))
        return type(self)(space, modes, means, self.influential, self.gamma)

    def take(self, clusters: NDArray[np.integer]) -> Self:
        return replace(self, modes=self.modes[clusters], means=self.means[clusters])

    def equals(self, other: Self) -> bool:
        return self.modes.tobytes() == other.modes.tobytes() and self.means.tobytes() == other.means.tobytes()

    def centroids(self) -> Rows:
        """An ordinal column gives the level nearest to its mean rank."""
        lookups = self.space.quantities.ranks
        n_numeric = self.means.shape[1] - len(lookups)
        codes = self.modes.T.copy()
        for (j, ranks), means in zip(lookups.items(), self.means.T[n_numeric:], strict=True):
            codes[j] = np.nanargmin(np.abs(ranks - means[:, None]), axis=1)
        return Rows(codes, self.means.T[:n_numeric].copy())

    def state(self) -> dict[str, Any]:
        return {
            "modes": self.modes,
            "means": self.means,
            "mismatch_weights": self.space.mismatch,
            "square_weights": self.space.square,
            "fences": self.space.quantities.fences,
            "overall_means": self.space.overall_means,
            "influential": self.influential,
            "gamma": self.gamma,
        }

    @classmethod
    def restore(cls, schema: Schema, quantities: Quantities, n_clusters: int, state: Saved) -> Self:
        n_codes, n_numbers = len(schema.categorical), len(schema.numeric) + len(quantities.ranks)
        space = Space.of(
            schema,
            state["mismatch_weights"].array(np.float64, (n_codes,), 0, 1e30),
            quantities,
            state["square_weights"].array(np.float64, (n_numbers,), 0, 1e38),
            state["overall_means"].array(np.float32, (n_numbers,)),
        )
        return cls(
            space,
            state["modes"].array(schema.dtype, (n_clusters, n_codes), 0, schema.n_levels),
            state["means"].array(np.float32, (n_clusters, n_numbers)),
            state["influential"].array(np.bool_, (len(schema.used),)),
            state["gamma"].number(0),
        )


def _jaccard_modes(statistics: Statistics, space: Space) -> NDArray:
    """The set of commonest presences that overlaps most with the cluster's rows.

    The majority would be "all absent" in any sparse cluster, which is equally far from every row.
    """
    weights = space.mismatch[space.asymmetric]
    present = statistics.counts[:, space.cells.layout.offsets[space.asymmetric] + PRESENT]
    order = np.argsort(-present, axis=1, kind="stable")
    both = np.cumsum(np.take_along_axis(present * weights, order, axis=1), axis=1)
    either = np.cumsum(weights[order], axis=1) * statistics.sizes[:, None] + both[:, -1:] - both
    overlap = np.divide(both, either, out=np.zeros_like(both), where=either > 0)
    # The empty set is at distance 0 from rows with no presence, whose share is about the product below.
    absent = np.prod(1 - present / np.maximum(statistics.sizes, 1e-300)[:, None], axis=1)
    n_present = np.column_stack([absent, overlap]).argmax(axis=1)
    return np.where(np.argsort(order, axis=1) < n_present[:, None], PRESENT, PRESENT - 1)
