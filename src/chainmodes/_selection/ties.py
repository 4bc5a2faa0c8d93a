"""Which columns depend on each other, whatever their kinds."""

from collections.abc import Iterator
from itertools import combinations_with_replacement
from statistics import NormalDist

import numpy as np
from numpy.typing import NDArray

from .._methods.cells import Cells
from .._methods.mixture.projection import middle_ranks
from .._table import Kind, Rows, Schema

_N_GROUPS = 4  # into which a column is cut
_MOST_GROUPS = 32  # against clusters, where the table of counts is smaller
_THIN = 3  # rows, below which a group has no say there
_FEWEST_ROWS = 5  # expected in a cell of two groups, for χ² to hold
_FALSE_TIES = 1e-3  # the chance of even one in a table
_LEAST_TIE = 0.12  # the correlation from which a tie that is left within clusters is worth a look


class Ties:
    """Each column as orthonormal contrasts between a few groups of rows, so that χ² is a sum of squares."""

    def __init__(self, rows: Rows, schema: Schema, columns: list[int]) -> None:
        self.columns, self._n_rows = columns, float(rows.weights.sum())
        self._roots = np.sqrt(rows.weights).astype(np.float32)
        self._places, self._sizes = _by_size(_groups(rows, schema, columns), rows.weights)

    def blocks(self, columns: list[int], known: NDArray | None = None) -> list[list[int]]:
        """The connected sets of two or more columns, largest first; within any `known` clusters."""
        at, fewest = np.searchsorted(self.columns, columns), np.sqrt(_FEWEST_ROWS * self._n_rows / _N_GROUPS)
        counts = (self._sizes[at, 1:_N_GROUPS] >= fewest).sum(axis=1)
        order = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts)]
        if len(order) < 2:
            return []
        # The columns that have a second or a third contrast lead, so that each set of them is a corner.
        contrasts = [self._contrasts(at[order[counts[order] >= n]], n) for n in range(1, counts.max() + 1)]
        if known is not None:
            basis = self._basis(known)
            for n, lines in enumerate(contrasts):
                lines -= lines @ basis.T @ basis
                for earlier in (each[: len(lines)] for each in contrasts[:n]):
                    lines -= earlier * (lines * earlier).sum(axis=1, keepdims=True)
                lines /= np.linalg.norm(lines, axis=1, keepdims=True) + 1e-6
        squares = np.zeros((len(order), len(order)), np.float32)
        for a, b in combinations_with_replacement(contrasts, 2):
            squares[: len(a), : len(b)] += (a @ b.T) ** 2 / (1 + (a is b))
        squares += squares.T.copy()
        are_tied = self._are_sure(squares, np.outer(counts[order], counts[order]))
        if known is not None:
            are_tied &= squares > _LEAST_TIE**2
        sets = (np.take(columns, np.sort(order[members])).tolist() for members in _components(are_tied))
        return sorted(sets, key=lambda block: (-len(block), columns.index(block[0])))

    def explained(
        self, posteriors: NDArray, columns: list[int]
    ) -> tuple[NDArray[np.float64], NDArray[np.int64]]:
        """Each column's χ² per row against some clusters, and its degrees of freedom."""
        basis, at = self._basis(posteriors), np.searchsorted(self.columns, columns)
        sizes = np.where(self._sizes[at] >= _THIN, self._sizes[at], 0)
        sums = _sums(self._places[at], basis * self._roots) * (sizes > 0)
        squares = (sums**2 / (sizes + 1e-300)).sum(axis=2) - sums.sum(axis=2) ** 2 / (
            sizes.sum(axis=1) + 1e-300
        )
        return squares.sum(axis=0).clip(0), np.count_nonzero(sizes[:, 1:], axis=1) * (len(basis) - 1)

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

    def _contrasts(self, at: NDArray[np.intp], n: int) -> NDArray[np.float32]:
        """Helmert's, of the `n` largest groups against the next. Other rows have no say."""
        before, own = self._sizes[at, :n].sum(axis=1, keepdims=True), self._sizes[at, n, None]
        places, both = self._places[at], before + own
        high, low = (np.sqrt(a / (b * both)).astype(np.float32) for a, b in ((own, before), (before, own)))
        return ((places < n) * high - (places == n) * low) * self._roots


def _groups(rows: Rows, schema: Schema, columns: list[int]) -> list[NDArray[np.integer]]:
    """A category's levels, or the quartiles of a number or a long scale. 0 is blank."""
    n_codes = len(rows.codes)
    groups = {j: rows.codes[j] for j in columns if j < n_codes}
    long = [j for j in groups if schema.used[j].kind is Kind.ORDINAL and schema.n_levels[j] > _N_GROUPS]
    numeric = [j for j in columns if j >= n_codes]
    scales = np.where(rows.codes[long], rows.codes[long], np.float32(np.nan))
    cells = np.vstack([scales, rows.numbers[[j - n_codes for j in numeric]]])
    n_known = (cells == cells).sum(axis=1, keepdims=True, dtype=np.float32)
    quartiles = np.fmax(1 + middle_ranks(cells) * _N_GROUPS / (n_known + 1), 0).astype(np.uint8)
    groups.update(zip(long + numeric, quartiles, strict=True))
    return [groups[j] for j in columns]


def _by_size(groups: list[NDArray], weights: NDArray) -> tuple[NDArray[np.uint8], NDArray[np.float64]]:
    """Each cell's place among its column's largest groups, and their weights. Others come after them all."""
    places, sizes = np.empty((len(groups), len(weights)), np.uint8), np.zeros((len(groups), _MOST_GROUPS))
    for line, own_places, own_sizes in zip(groups, places, sizes, strict=True):
        totals = np.bincount(line, weights)
        largest, lookup = (
            1 + (-totals[1:]).argsort(kind="stable")[:_MOST_GROUPS],
            np.full(len(totals), _MOST_GROUPS),
        )
        lookup[largest], own_sizes[: len(largest)] = np.arange(len(largest)), totals[largest]
        own_places[:] = lookup.take(line)
    return places, sizes


def _sums(places: NDArray[np.uint8], lines: NDArray) -> NDArray[np.float64]:
    """Each line's sums over each column's largest groups."""
    cells = Cells.of_columns(np.full(len(places), _MOST_GROUPS))
    labels = np.zeros(places.shape[1], np.int32)
    sums = np.array([cells.count(places, labels, line, 1) for line in lines.astype(np.float64)])
    return sums.reshape(len(lines), len(places), _MOST_GROUPS + 1)[..., :-1]


def _components(are_tied: NDArray[np.bool_]) -> Iterator[NDArray[np.bool_]]:
    """The members of each connected set of two or more."""
    np.fill_diagonal(are_tied, False)
    is_left = are_tied.any(axis=1)
    while is_left.any():
        members = np.arange(len(are_tied)) == is_left.argmax()
        while (grown := members | are_tied[members].any(axis=0)).sum() > members.sum():
            members = grown
        is_left &= ~members
        yield members
