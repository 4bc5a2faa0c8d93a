"""A regression's design matrix, held as each row's answers and each answer's terms."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from .._kernels.points import ABREAST, add_lines, add_to_lines


@dataclass(frozen=True, eq=False)
class Design:
    lines: NDArray[np.uint32]
    """Each row's lines of `basis`, shape (n_rows, 1 + n_items)."""
    basis: sparse.csr_array
    """Answers by terms. The first of each is the constant."""

    @classmethod
    def of(cls, answers: NDArray[np.integer], bases: Sequence[NDArray[np.float64]]) -> Self:
        """`answers` has a line for each item, and `bases` a matrix of its answers by its terms."""
        bases = [np.ones((1, 1)), *bases]
        heights, widths = np.array([basis.shape for basis in bases]).T
        lines = np.zeros((answers.shape[1], len(bases)), np.uint32)
        lines[:, 1:] = answers.T
        lines += (heights.cumsum() - heights).astype(np.uint32)
        # SciPy's `block_diag` takes longer than the fit of a few questions.
        lengths, firsts = widths.repeat(heights), (widths.cumsum() - widths).repeat(heights)
        starts = np.append(0, lengths.cumsum())
        terms = np.arange(starts[-1]) + (firsts - starts[:-1]).repeat(lengths)
        entries = np.concatenate([basis.ravel() for basis in bases])
        return cls(lines, sparse.csr_array((entries, terms, starts), (heights.sum(), widths.sum())))

    def totals(self, terms: NDArray[np.float64]) -> NDArray[np.float64]:
        """Shape (n_clusters, n_rows), from coefficients of the shape (n_terms, n_clusters)."""
        table = self._table(k := terms.shape[1])
        table[:, :k] = self.basis @ terms
        add_lines(self.lines, table, totals := np.empty((table.shape[1], len(self.lines))))
        return totals[:k]

    def sums(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each term's sum of products with `values`, which have the shape (n_clusters, n_rows)."""
        return self._transposed @ self._by_answer(values)

    def sums_of_squares(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        return self._transposed.power(2) @ self._by_answer(values)

    @cached_property
    def _transposed(self) -> sparse.csc_array:
        return self.basis.T

    def _table(self, n_clusters: int) -> NDArray[np.float64]:
        return np.zeros((self.basis.shape[0], -(-n_clusters // ABREAST) * ABREAST))

    def _by_answer(self, values: NDArray[np.float64]) -> NDArray[np.float64]:
        table = self._table(k := len(values))
        padded = np.zeros((table.shape[1], len(self.lines)))
        padded[:k] = values
        add_to_lines(self.lines, padded, table)
        return table[:, :k]
