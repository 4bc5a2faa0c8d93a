"""Which columns depend on each other, whatever their kinds."""

from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from .._methods.mixture.projection import middle_ranks
from .._table import Kind, Rows, Schema

_N_GROUPS = 4  # into which a column is cut
_FEWEST_ROWS = 5  # expected in a cell of two groups, for χ² to hold
_FALSE_TIES = 1e-3  # the chance of even one in a table
_LEAST_TIE = 0.12  # the correlation from which a tie that is left within clusters is worth a look


class Ties:
    """Each column as orthonormal contrasts between a few groups of rows, so that χ² is a sum of squares."""

    def __init__(self, rows: Rows, schema: Schema, columns: list[int]) -> None:
        self.columns, self._n_rows = columns, float(rows.weights.sum())
        self._roots = np.sqrt(rows.weights).astype(np.float32)
        self._groups = {j: _groups(rows, schema, j) for j in columns}
        fewest = np.sqrt(_FEWEST_ROWS * self._n_rows / _N_GROUPS)
        self._contrasts = {j: self._contrasts_of(self._groups[j], _N_GROUPS, fewest) for j in columns}

    def blocks(self, columns: list[int], known: NDArray | None = None) -> list[list[int]]:
        """The connected sets of two or more columns, largest first; within any `known` clusters."""
        columns = [j for j in columns if len(self._contrasts[j])]
        if len(columns) < 2:
            return []
        lines, sizes = (
            np.vstack([self._contrasts[j] for j in columns]),
            [len(self._contrasts[j]) for j in columns],
        )
        if known is not None:
            basis = self._basis(known)
            lines = lines - lines @ basis.T @ basis
            lines /= np.linalg.norm(lines, axis=1, keepdims=True) + 1e-6
        starts = np.cumsum([0, *sizes[:-1]])
        squares = np.add.reduceat(np.add.reduceat((lines @ lines.T) ** 2, starts), starts, axis=1)
        are_tied = self._are_sure(squares, np.outer(sizes, sizes)) & (
            known is None or squares > _LEAST_TIE**2
        )
        blocks, is_left = [], np.ones(len(columns), bool)
        while is_left.any():
            members = np.arange(len(columns)) == is_left.argmax()
            while (grown := members | are_tied[members].any(axis=0)).sum() > members.sum():
                members = grown
            blocks.append(np.compress(members, columns).tolist())
            is_left &= ~members
        return sorted((block for block in blocks if len(block) > 1), key=len, reverse=True)

    def explained(
        self, posteriors: NDArray, columns: list[int]
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Each column's χ² per row against some clusters, and its degrees of freedom."""
        basis, contrasts = (
            self._basis(posteriors),
            [self._contrasts_of(self._groups[j], 8 * _N_GROUPS, 3) for j in columns],
        )
        squares = np.array([((own @ basis.T) ** 2).sum() for own in contrasts], np.float64)
        return squares, np.array([len(own) for own in contrasts], np.int64) * (len(basis) - 1)

    def going_with(self, posteriors: NDArray, columns: list[int]) -> list[int]:
        return np.compress(self._are_sure(*self.explained(posteriors, columns), 0.05), columns).tolist()

    def are_dependent(self, posteriors: NDArray, others: NDArray) -> bool:
        """Whether two groupings of the rows go together."""
        first, second = self._basis(posteriors), self._basis(others)
        square, freedom = ((first @ second.T) ** 2).sum() - 1, (len(first) - 1) * (len(second) - 1)
        return bool(self._are_sure(np.array(max(square, 0)), np.array(freedom)))

    def _are_sure(self, squares: NDArray, freedom: NDArray, risk: float = _FALSE_TIES) -> NDArray[np.bool_]:
        """By Wilson and Hilferty's (1931) approximation of χ², with Bonferroni's correction."""
        variance, bound = 2 / (9 * np.maximum(freedom, 1)), -NormalDist().inv_cdf(risk / max(squares.size, 1))
        return np.cbrt(squares * self._n_rows * 4.5 * variance) > 1 - variance + bound * np.sqrt(variance)

    def _basis(self, lines: NDArray) -> NDArray[np.float32]:
        """Orthonormal lines that span these, under the rows' weights."""
        weighted = lines * self._roots
        variances, axes = np.linalg.eigh(weighted @ weighted.T)
        is_kept = variances > 1e-6 * variances[-1]
        return ((axes[:, is_kept] / np.sqrt(variances[is_kept])).T @ weighted).astype(np.float32)

    def _contrasts_of(self, groups: NDArray, most: int, fewest_rows: float) -> NDArray[np.float32]:
        """Between the common groups. The rows of the others, and blanks, have no say."""
        sizes = np.bincount(groups, self._roots**2)[1:]
        common = np.argsort(-sizes, kind="stable")[:most]
        common = common[sizes[common] >= fewest_rows]
        if len(common) < 2:
            return np.empty((0, len(groups)), np.float32)
        is_in = groups == common[:, None] + 1
        return self._basis(is_in - np.outer(sizes[common] / sizes[common].sum(), is_in.any(axis=0)))


def _groups(rows: Rows, schema: Schema, j: int) -> NDArray[np.integer]:
    """A category's levels, or the quartiles of a number or a long scale. 0 is blank."""
    if j < len(rows.codes) and (schema.used[j].kind is not Kind.ORDINAL or schema.n_levels[j] <= _N_GROUPS):
        return rows.codes[j]
    cells = (
        np.where(rows.codes[j], rows.codes[j], np.nan)
        if j < len(rows.codes)
        else rows.numbers[j - len(rows.codes)]
    )
    is_known = cells == cells
    return (1 + middle_ranks(cells) * _N_GROUPS // (is_known.sum() + 1)).astype(np.intp) * is_known
