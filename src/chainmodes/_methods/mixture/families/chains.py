"""Forests of chains (Chow and Liu, 1968), in which every chain must pay for its parameters."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ...._kernels.cells import Layout, count_cells
from ...._kernels.chains import UNUSED, span_forest, weigh_chains
from ...._saved import Saved
from .coding import Coding

Pairs = NDArray[np.int64]
"""Shape (n_chains, 2): the code columns of some chains."""

NO_PAIRS: Pairs = np.empty((0, 2), np.int64)
MOST_LEVELS = 64  # in a column that joins chains
_MOST_PAIRS = 500_000
_BATCH_CELLS = 1_000_000


class Forests(NamedTuple):
    """Each cluster's choice among some chains. Every array has the shape (n_clusters, n_chains)."""

    children: NDArray[np.int8]
    """The position of the child in the chain, or `UNUSED`."""
    strengths: NDArray[np.float64]
    """How much of the simpler member's entropy the other one explains."""
    n_parameters: NDArray[np.float64]

    @classmethod
    def none(cls, n_clusters: int) -> Self:
        nothing = np.empty((n_clusters, 0))
        return cls(nothing.astype(np.int8), nothing, nothing)

    def take(self, clusters: NDArray[np.integer]) -> Self:
        return type(self)(self.children[clusters], self.strengths[clusters], self.n_parameters[clusters])

    @classmethod
    def restore(cls, pairs: Pairs, n_clusters: int, saved: Saved) -> Self:
        shape = (n_clusters, len(pairs))
        children = saved["children"].array(np.int8, shape, UNUSED, 1)
        for line in children:
            used = np.flatnonzero(line != UNUSED)
            spanned = span_forest(pairs, used, int(pairs.max(initial=0)) + 1)
            are_single = len(set(pairs[used, line[used]].tolist())) == len(used)
            saved["children"].require(are_single and (spanned[used] != UNUSED).all(), "do not form a forest")
        figures = (saved[key].array(np.float64, shape, 0, 1e9) for key in cls._fields[1:])
        return cls(children, *figures)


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
        return cls(layout.members, len(coding.columns), *_figures(coding, layout, counts))

    @classmethod
    def of_rows(
        cls, coding: Coding, pairs: Pairs, codes: NDArray, weights: NDArray, labels: NDArray[np.int32]
    ) -> Self:
        """The evidence in coded rows, counted a batch of chains at a time so that memory stays bounded."""
        k = int(labels.max()) + 1
        figures = [
            _figures(coding, layout, count_cells(codes, layout, labels, weights, k))
            for layout in _batches(coding, pairs, _BATCH_CELLS // k)
        ]
        return cls(pairs, len(coding.columns), *np.concatenate(figures, axis=2))

    def forests(self) -> Forests:
        """A chain pays by the Bayesian information criterion, and for naming one parent among all columns."""
        penalties = self.n_parameters * np.log(self.n_rows + 2) / 2 + np.log(self.n_columns)
        gains = self.information - penalties
        ranked, n_paying = np.argsort(-gains, axis=1, kind="stable"), (gains > 0).sum(axis=1)
        children = np.array(
            [span_forest(self.pairs, r[:n], self.n_columns) for r, n in zip(ranked, n_paying, strict=True)]
        )
        is_used = children != UNUSED
        strengths = (self.information / (self.entropy + 1e-300)).clip(0, 1)
        return Forests(children, strengths * is_used, self.n_parameters * is_used)

    def chosen(self) -> Pairs:
        """The chains in any cluster's forest."""
        return self.pairs[(self.forests().children != UNUSED).any(axis=0)]


def possible_pairs(coding: Coding) -> Pairs:
    """Every pair of columns that can be chained or, of thousands of columns, those that stand closest."""
    columns = np.flatnonzero(coding.is_root & (coding.n_levels <= MOST_LEVELS))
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
