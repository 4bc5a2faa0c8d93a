"""The counts from which clusters are described. They hold no row, so a model file can keep them."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._methods import Centres
from .._methods.cells import Cells, Chain
from .._saved import Saved
from .._table import Rows, Schema, settle
from .grouping import Grouping
from .labelling import confidence_of, labels_of
from .population import Population, as_fitted

_LEADING_COLUMNS = 8
_MOST_PAIRS = 32
_MOST_PAIR_CELLS = 20_000  # over all clusters


@dataclass(frozen=True, eq=False)
class Aggregates:
    grouping: Grouping
    pairs: tuple[Chain, ...]
    """The pairs of columns that say most about the clusters."""
    sizes: NDArray[np.float64]
    confidence: NDArray[np.float64]
    """The mean over each cluster's rows."""
    counts: NDArray[np.float64]
    """Shape (n_clusters, n_cells): every used column on its own, and then the pairs."""
    quartiles: NDArray[np.float64]
    """Shape (n_clusters + 1, n_numeric, 3), in original units. The last line is the whole table's."""
    n_sampled: int
    """The rows behind the quartiles, or 0 if they are exact."""
    has_exact_counts: bool

    @classmethod
    def of(cls, centres: Centres, population: Population) -> Self:
        """Count all rows if they are at hand, and else the sample."""
        schema, sample, k = population.schema, population.sample, len(centres)
        grouping, labels = Grouping.of(schema, sample), labels_of(centres, population.fitted_sample)
        pairs = _telling_pairs(centres, population, grouping, labels)
        count = partial(_count, centres, population.fitted, grouping, _cells(grouping, pairs))
        totals = settle(population.parts.total(count) if population.parts else count(sample))
        sizes, confidence, counts = totals[:, 0], totals[:, 1], totals[:, 2:]
        members = [*(sample.take(np.flatnonzero(labels == c)) for c in range(k)), sample]
        quartiles = np.array([_quartiles(schema, rows) for rows in members])
        n_sampled = 0 if population.is_small else len(sample)
        confidence = (confidence / (sizes + 1e-300)).clip(0, 1)
        return cls(grouping, pairs, sizes, confidence, counts, quartiles, n_sampled, bool(population.parts))

    def scaled_to(self, sizes: NDArray[np.float64]) -> Self:
        """A sample's counts, brought to the clusters' known sizes."""
        return replace(self, sizes=sizes, counts=self.counts * (sizes / (self.sizes + 1e-300))[:, None])

    @cached_property
    def tables(self) -> dict[Chain, NDArray[np.float64]]:
        """The counts of each column and pair, with an axis for the clusters and one for each member."""
        return _tables(_cells(self.grouping, self.pairs), self.counts)

    def state(self) -> dict[str, Any]:
        is_known = ~np.isnan(self.quartiles[..., 0])
        return self.grouping.state() | {
            "pairs": self.pairs,
            "confidence": self.confidence,
            "counts": self.counts,
            "quartiles": np.nan_to_num(self.quartiles),
            "has_quartiles": is_known,
            "n_sampled": self.n_sampled,
            "has_exact_counts": self.has_exact_counts,
        }

    @classmethod
    def restore(cls, schema: Schema, sizes: NDArray[np.float64], saved: Saved) -> Self:
        grouping, k = Grouping.restore(schema, saved), len(sizes)
        members = saved["pairs"].array(np.int64, (None, 2), 0, len(schema.used) - 1)
        saved["pairs"].require(len(members) <= _MOST_PAIRS, "are too many")
        pairs, shape = tuple(map(tuple, members.tolist())), (k + 1, len(schema.numeric))
        quartiles = saved["quartiles"].array(np.float64, (*shape, 3))
        quartiles[~saved["has_quartiles"].array(np.bool_, shape)] = np.nan
        return cls(
            grouping,
            pairs,
            sizes,
            saved["confidence"].array(np.float64, (k,), 0, 1),
            saved["counts"].array(np.float64, (k, len(_cells(grouping, pairs))), 0, 1.001 * sizes[:, None]),
            quartiles,
            int(saved["n_sampled"].number(0)),
            saved["has_exact_counts"].of_type(bool),
        )


def information(table: NDArray[np.float64]) -> float:
    """What a column or pair says of a row's cluster, in nats, beyond chance. A blank says nothing."""
    known = table[:, *[slice(1, None)] * (table.ndim - 1)].reshape(len(table), -1)
    by_cluster, by_cell = known.sum(axis=1), known.sum(axis=0)
    shared = entropy(by_cluster) + entropy(by_cell) - entropy(known)
    # Miller's (1955) correction, which only counts can have: weights that are shares carry no sample size.
    chance = (np.count_nonzero(by_cluster) - 1) * (np.count_nonzero(by_cell) - 1) / 2
    excess = shared * known.sum() - chance * (table.sum() > np.count_nonzero(known))
    return float(max(excess, 0) / (table.sum() + 1e-300)) if known.any() else 0.0


def entropy(counts: NDArray[np.float64]) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def _cells(grouping: Grouping, pairs: tuple[Chain, ...]) -> Cells:
    return Cells(grouping.n_groups, [*((j,) for j in range(len(grouping.n_groups))), *pairs])


def _tables(cells: Cells, counts: NDArray[np.float64]) -> dict[Chain, NDArray[np.float64]]:
    return {chain: cells.of_chain(counts, c) for c, chain in enumerate(cells.chains)}


def _count(centres: Centres, fitted: Schema, grouping: Grouping, cells: Cells, rows: Rows) -> NDArray:
    """For each cluster: its weight, its summed confidence, and its count of every cell."""
    k, narrow = len(centres), as_fitted(fitted, rows)
    labels = labels_of(centres, narrow)
    totals = [np.bincount(labels, rows.weights * each, k) for each in (1, confidence_of(centres, narrow))]
    return np.column_stack([*totals, cells.count(grouping.codes(rows), labels, rows.weights, k)])


def _telling_pairs(
    centres: Centres, population: Population, grouping: Grouping, labels: NDArray[np.int32]
) -> tuple[Chain, ...]:
    """Of the model's own chains and the pairs of leading columns, those that add most to their members."""
    k, codes, weights = len(centres), grouping.codes(population.sample), population.sample.weights

    def informations(chains: list[Chain]) -> dict[Chain, float]:
        cells = Cells(grouping.n_groups, chains)
        tables = _tables(cells, cells.count(codes, labels, weights, k))
        return {chain: information(table) for chain, table in tables.items()}

    n_profiled = len(population.schema.categorical) - len(population.fitted.categorical)
    n_categorical = len(population.fitted.categorical)
    at = [j + n_profiled * (j >= n_categorical) for j in range(len(population.fitted.used))]
    alone = informations([(j,) for j in at])
    leading = sorted(sorted(at, key=lambda j: -alone[j,])[:_LEADING_COLUMNS])
    own = (tuple(sorted((at[a], at[b]))) for a, b in centres.linked_columns())
    candidates = sorted({*own, *combinations(leading, 2)})
    together = informations(
        [pair for pair in candidates if k * (grouping.n_groups[list(pair)] + 1).prod() <= _MOST_PAIR_CELLS]
    )
    added = {pair: told - max(alone[j,] for j in pair) for pair, told in together.items()}
    return tuple(sorted(added, key=lambda pair: -added[pair])[:_MOST_PAIRS]) if k > 1 else ()


def _quartiles(schema: Schema, rows: Rows) -> NDArray[np.float64]:
    """Shape (n_numeric, 3). A quartile that falls between two rows is their mean, as a median is."""
    quartiles = np.full((len(schema.numeric), 3), np.nan)
    for column, numbers, out in zip(schema.numeric, rows.numbers, quartiles, strict=True):
        order = np.argsort(numbers)[: np.count_nonzero(~np.isnan(numbers))]
        if len(order):
            cumulative = np.cumsum(rows.weights[order])
            marks = np.outer([1 - 1e-12, 1 + 1e-12], [0.25, 0.5, 0.75]).ravel() * cumulative[-1]
            around = column.decode_numbers(numbers[order[np.searchsorted(cumulative, marks)]])
            out[:] = around.reshape(2, 3).mean(axis=0)
    return quartiles
