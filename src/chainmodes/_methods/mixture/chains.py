"""Forests of chains (Chow and Liu, 1968), in which every chain must pay for its parameters."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..._kernels.cells import Layout, count_cells
from ..._kernels.mixture import UNUSED, span_forest, weigh_chains
from ..._table import Rows
from .coding import Coding

Pairs = NDArray[np.int64]
"""Shape (n_chains, 2): the code columns of some chains."""

NO_PAIRS: Pairs = np.empty((0, 2), np.int64)
MOST_LEVELS = 64  # in a column that joins chains
_MOST_PAIRS = 500_000
_BATCH_CELLS = 1_000_000
_ECHO = 0.8


@dataclass(frozen=True, eq=False)
class Evidence:
    """What speaks for each of some chains. Every figure has the shape (n_clusters, n_chains)."""

    pairs: Pairs
    n_columns: int
    n_rows: NDArray[np.float64]
    information: NDArray[np.float64]
    entropy: NDArray[np.float64]
    """That of the simpler member, which is the most that the information can be."""
    n_parameters: NDArray[np.float64]

    @classmethod
    def of_counts(cls, coding: Coding, layout: Layout, counts: NDArray[np.float64]) -> Self:
        return cls(layout.members, coding.n_lone, *_figures(coding, layout, counts))

    @classmethod
    def of_rows(cls, coding: Coding, pairs: Pairs, rows: Rows, labels: NDArray[np.int32]) -> Self:
        """The evidence in binned rows, counted a batch of chains at a time so that memory stays bounded."""
        k = int(labels.max()) + 1
        figures = [
            _figures(coding, layout, count_cells(rows.codes, layout, labels, rows.weights, k))
            for layout in _batches(coding, pairs, _BATCH_CELLS // k)
        ]
        return cls(pairs, coding.n_lone, *np.concatenate(figures, axis=2))

    @property
    def prices(self) -> NDArray[np.float64]:
        """By the Bayesian information criterion, plus the cost of naming one parent among all columns."""
        return self.n_parameters * np.log(self.n_rows + 2) / 2 + np.log(self.n_columns)

    @property
    def gains(self) -> NDArray[np.float64]:
        return self.information - self.prices

    def forests(self) -> NDArray[np.int8]:
        """For each cluster and chain, the position of the child in the chain, or `UNUSED`."""
        return self._span(self.gains)

    def chosen(self) -> Pairs:
        """The chains in any cluster's forest."""
        return self.pairs[(self.forests() != UNUSED).any(axis=0)]

    def echoes(self) -> Pairs:
        """A forest of the first cluster's chains in which one member all but settles the other."""
        gains = self.gains[:1]
        return self.pairs[self._span(gains * (gains > _ECHO * self.entropy[:1]))[0] != UNUSED]

    def _span(self, gains: NDArray[np.float64]) -> NDArray[np.int8]:
        n_columns = int(self.pairs.max(initial=0)) + 1
        ranked = np.argsort(-gains, axis=1, kind="stable")
        n_paying = (gains > 0).sum(axis=1)
        return np.array(
            [span_forest(self.pairs, r[:n], n_columns) for r, n in zip(ranked, n_paying, strict=True)]
        )


def possible_pairs(coding: Coding, weights: NDArray[np.float64]) -> Pairs:
    """Every pair of columns that can be chained or, of thousands of columns, those that stand closest."""
    columns = coding.chain_columns
    columns = columns[
        (weights > 0) & (coding.n_levels[columns] > 1) & (coding.n_levels[columns] <= MOST_LEVELS)
    ]
    reach = min(len(columns), 1 + 2 * _MOST_PAIRS // max(len(columns), 1))
    return np.concatenate(
        [NO_PAIRS, *(np.column_stack([columns[:-d], columns[d:]]) for d in range(1, reach))]
    )


def pair_layout(coding: Coding, pairs: Pairs) -> Layout:
    """The layout that `Cells` gives these chains, made without a loop since they may be many."""
    widths = coding.n_levels[pairs] + 1
    strides = np.column_stack([widths[:, 1], np.ones(len(pairs))]).astype(np.uint32)
    return Layout(np.ascontiguousarray(pairs), strides, np.concatenate([[0], np.cumsum(widths.prod(axis=1))]))


def _batches(coding: Coding, pairs: Pairs, n_cells: int) -> Iterator[Layout]:
    batch = pair_layout(coding, pairs).offsets[:-1] // n_cells
    for some in np.split(pairs, np.flatnonzero(np.diff(batch)) + 1):
        yield pair_layout(coding, some)


def _figures(coding: Coding, layout: Layout, counts: NDArray[np.float64]) -> NDArray[np.float64]:
    widest = int(coding.n_levels[layout.members].max(initial=0)) + 1
    return weigh_chains(np.ascontiguousarray(counts), layout, widest)
