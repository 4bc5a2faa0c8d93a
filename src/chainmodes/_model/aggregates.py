"""The counts from which clusters are described. They hold no row, so a model file can keep them."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._methods import Centres
from .._methods.cells import Cells, Chain
from .._saved import Saved
from .._table import Column, Rows, Schema, Table, settle
from .._table.columns import decode_numbers
from .._table.rows import column_blocks
from .grouping import Grouping
from .labelling import confidence_of, labels_of
from .reading import as_fitted

_LEADING_COLUMNS = 8
_MOST_PAIRS = 32
_MOST_PAIR_CELLS = 20_000  # over all clusters
_AROUND_QUARTILES = np.outer([1 - 1e-9, 1 + 1e-9], [0.25, 0.5, 0.75]).ravel()

Tables = dict[Chain, NDArray[np.float64]]


@dataclass(frozen=True, eq=False)
class Aggregates:
    grouping: Grouping
    pairs: tuple[Chain, ...]
    """The pairs of columns that say most about the clusters."""
    counts: NDArray[np.float64]
    """The weight in each cell, shape (n_clusters, n_cells): every used column alone, and then the pairs."""
    rows: NDArray[np.float64] | None
    """The real rows in each cell, if they are not its weight: under survey weights, or in a sample."""
    evidence: NDArray[np.float64]
    """How many independent rows each cluster's shares are worth: under survey weights, Kish's (1965) size."""
    confidence: NDArray[np.float64]
    """The mean over each cluster's rows."""
    quartiles: NDArray[np.float64]
    """Shape (n_clusters + 1, n_numeric, 3), in original units. The last line is the whole table's."""
    n_sampled: int
    """The rows behind the quartiles, or 0 if they are exact."""
    has_exact_counts: bool
    is_weighted: bool
    """Whether the rows have survey weights."""

    @classmethod
    def of(cls, centres: Centres, fitted: Schema, table: Table, has_all_rows: bool = True) -> Self:
        """Count a table that has the `fitted` columns first. Without all rows, its sample is counted."""
        schema, sample, k = table.schema, table.sample, len(centres)
        grouping, labels = Grouping.of(schema, sample), labels_of(centres, as_fitted(fitted, sample))
        pairs = _telling_pairs(centres, fitted, sample, grouping, labels)
        is_exact = has_all_rows or (table.is_small and not table.is_survey)
        # One drawn row is one real row, however many it stands for. A survey's may be more, but is no fewer.
        row_weight = (
            0.0 if table.is_survey else 1.0 if is_exact else max(1.0, float(np.median(sample.weights)))
        )
        count = partial(_count, centres, fitted, grouping, _cells(grouping, pairs), row_weight)
        parts = table.parts if table.is_survey else table.distinct
        totals = settle(parts.total(count) if is_exact else count(sample))
        (sizes, confidence, squares), (counts, *rows) = (
            totals[:, :3].T,
            np.hsplit(totals[:, 3:], 1 + (row_weight != 1)),
        )
        quartiles = np.empty((k + 1, len(schema.numeric), 3))
        for block in column_blocks(*sample.numbers.shape):
            quartiles[:, block] = _quartiles(
                schema.numeric[block], sample.numbers[block], sample.weights, labels, k
            )
        return cls(
            grouping,
            pairs,
            counts,
            rows[0] if rows else None,
            sizes / row_weight if row_weight else settle(sizes**2 / (squares + 1e-300)),
            (confidence / (sizes + 1e-300)).clip(0, 1),
            quartiles,
            0 if table.is_small else len(sample),
            is_exact,
            table.is_survey,
        )

    def scaled_to(self, sizes: NDArray[np.float64]) -> Self:
        """A sample's counts, brought to the clusters' known sizes."""
        return replace(self, counts=self.counts * (sizes / (self.sizes + 1e-300))[:, None])

    @cached_property
    def tables(self) -> Tables:
        """The weights of each column and pair, with an axis for the clusters and one for each member."""
        return _tables(_cells(self.grouping, self.pairs), self.counts)

    @cached_property
    def row_tables(self) -> Tables:
        """Like `tables`, for the real rows that were counted."""
        return self.tables if self.rows is None else _tables(_cells(self.grouping, self.pairs), self.rows)

    @cached_property
    def sizes(self) -> NDArray[np.float64]:
        return settle(self.tables[0,].sum(axis=1))

    @cached_property
    def n_counted(self) -> NDArray[np.float64]:
        return self.row_tables[0,].sum(axis=1)

    @cached_property
    def informations(self) -> dict[Chain, float]:
        return _informations(self.tables, self.evidence.sum())

    def state(self) -> dict[str, Any]:
        return self.grouping.state() | {
            "pairs": self.pairs,
            "counts": self.counts,
            "rows": self.rows,
            "evidence": self.evidence,
            "confidence": self.confidence,
            "quartiles": np.nan_to_num(self.quartiles),
            "has_quartiles": ~np.isnan(self.quartiles[..., 0]),
            "n_sampled": self.n_sampled,
            "has_exact_counts": self.has_exact_counts,
            "is_weighted": self.is_weighted,
        }

    @classmethod
    def restore(cls, schema: Schema, k: int, saved: Saved) -> Self:
        grouping = Grouping.restore(schema, saved)
        members = saved["pairs"].array(np.int64, (None, 2), 0, len(schema.used) - 1)
        saved["pairs"].require(len(members) <= _MOST_PAIRS, "are too many")
        pairs, shape = tuple(map(tuple, members.tolist())), (k + 1, len(schema.numeric))
        quartiles = saved["quartiles"].array(np.float64, (*shape, 3))
        quartiles[~saved["has_quartiles"].array(np.bool_, shape)] = np.nan
        cells = (k, len(_cells(grouping, pairs)))
        return cls(
            grouping,
            pairs,
            saved["counts"].array(np.float64, cells, 0, 1e100),
            None if saved["rows"].value is None else saved["rows"].array(np.float64, cells, 0, 1e100),
            saved["evidence"].array(np.float64, (k,), 0, 1e100),
            saved["confidence"].array(np.float64, (k,), 0, 1),
            quartiles,
            int(saved["n_sampled"].number(0)),
            saved["has_exact_counts"].of_type(bool),
            saved["is_weighted"].of_type(bool),
        )


def from_format_1(saved: Saved) -> dict[str, Any] | None:
    """A format-1 model's aggregates. It knew only weights, so they go on standing for its rows."""
    if saved.value.get("aggregates") is None:
        return None
    aggregates, sizes = saved["aggregates"].of_type(dict), saved["sizes"].array(np.float64, (None,), 1e-300)
    added = {"rows": None, "evidence": sizes.tolist(), "is_weighted": False}
    if sizes.sum() <= len(sizes):  # weights that are shares say nothing of the rows, and hold no trait back
        counts = saved["aggregates"]["counts"].array(np.float64, (len(sizes), None))
        added |= {"rows": (counts * 1e9).tolist(), "evidence": (sizes * 1e9).tolist()}
    return aggregates | added


def stacked(
    tables: Tables, form: Callable[[Chain], Hashable] = len
) -> Iterator[tuple[list[Chain], NDArray[np.float64]]]:
    """The chains whose tables have one shape, and that have one `form`, with those along a new first axis."""
    alike = defaultdict[Hashable, list[Chain]](list)
    for chain, table in tables.items():
        alike[table.shape, form(chain)].append(chain)
    return ((chains, np.array([tables[chain] for chain in chains])) for chains in alike.values())


def _informations(tables: Tables, n_rows: float) -> dict[Chain, float]:
    """What each column or pair says of a row's cluster, in nats, beyond chance. A blank says nothing."""
    told = dict.fromkeys(tables, 0.0)
    for chains, stack in stacked(tables):
        known = stack[:, :, *[slice(1, None)] * (stack.ndim - 2)].reshape(*stack.shape[:2], -1)
        by_cluster, by_cell = known.sum(axis=2), known.sum(axis=1)
        shared = entropy(by_cluster) + entropy(by_cell) - entropy(known.reshape(len(chains), -1))
        answered = by_cluster.sum(axis=1) / (stack.reshape(len(chains), -1).sum(axis=1) + 1e-300)
        chance = ((by_cluster != 0).sum(axis=1) - 1) * ((by_cell != 0).sum(axis=1) - 1) / 2  # Miller (1955)
        told.update(zip(chains, (shared * answered - chance / n_rows).clip(0).tolist(), strict=True))
    return told


def entropy(counts: NDArray[np.float64]) -> Any:
    """Along the last axis."""
    shares = counts / (counts.sum(axis=-1, keepdims=True) + 1e-300)
    return -(shares * np.log(shares + (shares <= 0))).sum(axis=-1)


def _cells(grouping: Grouping, pairs: tuple[Chain, ...]) -> Cells:
    return Cells(grouping.n_groups, [*((j,) for j in range(len(grouping.n_groups))), *pairs])


def _tables(cells: Cells, counts: NDArray[np.float64]) -> Tables:
    return {chain: cells.of_chain(counts, c) for c, chain in enumerate(cells.chains)}


def _count(
    centres: Centres, fitted: Schema, grouping: Grouping, cells: Cells, row_weight: float, rows: Rows
) -> NDArray:
    """For each cluster: the sums of its weights, confidence and squared weights; and its weight in each cell.

    Its real rows in each cell follow, unless a row weighs 1. A `row_weight` of 0 means that weights vary.
    """
    k, narrow, weights = len(centres), as_fitted(fitted, rows), rows.weights
    labels, codes = labels_of(centres, narrow), grouping.codes(rows)
    totals: list[NDArray] = [
        np.bincount(labels, weights * each, k) for each in (1, confidence_of(centres, narrow), weights)
    ]
    totals.append(cells.count(codes, labels, weights, k))
    if row_weight != 1:
        totals.append(cells.count(codes, labels, weights / row_weight if row_weight else np.sign(weights), k))
    return np.column_stack(totals)


def _telling_pairs(
    centres: Centres, fitted: Schema, sample: Rows, grouping: Grouping, labels: NDArray[np.int32]
) -> tuple[Chain, ...]:
    """Of the model's own chains and the pairs of leading columns, those that add most to their members."""
    k, codes, weights = len(centres), grouping.codes(sample), sample.weights

    def informations(chains: list[Chain]) -> dict[Chain, float]:
        cells = Cells(grouping.n_groups, chains)
        return _informations(_tables(cells, cells.count(codes, labels, weights, k)), weights.sum())

    positions = {column.name: j for j, column in enumerate(grouping.schema.used)}
    at = [positions[column.name] for column in fitted.used]
    alone = informations([(j,) for j in at])
    leading = sorted(sorted(at, key=lambda j: -alone[j,])[:_LEADING_COLUMNS])
    own = (tuple(sorted((at[a], at[b]))) for a, b in centres.linked_columns())
    candidates = sorted({*own, *combinations(leading, 2)})
    together = informations(
        [pair for pair in candidates if k * (grouping.n_groups[list(pair)] + 1).prod() <= _MOST_PAIR_CELLS]
    )
    added = {pair: told - max(alone[j,] for j in pair) for pair, told in together.items()}
    return tuple(sorted(added, key=lambda pair: -added[pair])[:_MOST_PAIRS]) if k > 1 else ()


def _quartiles(
    columns: Sequence[Column], numbers: NDArray, weights: NDArray, labels: NDArray, k: int
) -> NDArray[np.float64]:
    """Of each cluster and then of all rows. One that falls between two rows is their mean, as a median is."""
    (n_columns, n_rows), lines = numbers.shape, np.arange(len(numbers))[:, None]
    order, is_blank = numbers.argsort(), np.isnan(np.sort(numbers))
    # A line has the rows of each cluster in turn, the blanks, and then all again, each run in order of value.
    clusters = np.where(is_blank, np.uint16(k), labels.astype(np.uint16)[order])
    by_cluster = order.take(clusters.argsort(kind="stable") + n_rows * lines)
    runs, below = np.hstack([by_cluster, order]), np.zeros((n_columns, 2 * n_rows + 1))
    np.cumsum(weights[runs] * np.tile(~is_blank, 2), axis=1, out=below[:, 1:])
    sizes = np.bincount((clusters + (k + 1) * lines).ravel(), minlength=n_columns * (k + 1)).reshape(
        -1, k + 1
    )
    first = sizes.cumsum(axis=1) - sizes
    first[:, k], sizes[:, k] = n_rows, n_rows - sizes[:, k]
    last = first + sizes
    low, high = below[lines, first, None], below[lines, last, None]
    at = np.array(list(map(np.searchsorted, below, low + _AROUND_QUARTILES * (high - low)))) - 1
    at = at.clip(first[..., None], last[..., None] - 1).reshape(n_columns, -1)
    around = decode_numbers(columns, numbers[lines, runs[lines, at]]).reshape(n_columns, k + 1, 2, 3)
    return np.where(sizes[..., None], around.mean(axis=2), np.nan).swapaxes(0, 1)
