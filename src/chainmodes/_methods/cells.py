"""Columns and chains of columns as numbered cells, which the kernels count and score."""

from collections.abc import Sequence
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .._kernels import cells as kernels
from .._kernels.cells import LANES, Layout

Chain = tuple[int, ...]


class Cells:
    """The cells of some chains over code columns with `n_levels` levels each, blanks not counted."""

    def __init__(self, n_levels: NDArray[np.int64], chains: Sequence[Chain]) -> None:
        self.n_levels, self.chains = n_levels, tuple(chains)
        lengths = np.fromiter(map(len, chains), np.int64, len(chains))
        is_member = np.arange(lengths.max(initial=1)) < lengths[:, None]
        members = np.zeros(is_member.shape, np.int64)
        members[is_member] = [j for chain in chains for j in chain]
        widths = np.where(is_member, n_levels[members] + 1, 1)
        spans = widths[:, ::-1].cumprod(axis=1)[:, ::-1]
        strides = (spans // widths * is_member).astype(np.uint32, order="C")
        self.layout = Layout(members, strides, np.concatenate([[0], spans[:, 0].cumsum()]))

    @cached_property
    def shapes(self) -> list[tuple[int, ...]]:
        widths = (self.n_levels + 1).tolist()
        return [tuple(widths[j] for j in chain) for chain in self.chains]

    @classmethod
    def of_columns(cls, n_levels: NDArray[np.int64]) -> Self:
        """Every column on its own."""
        return cls(n_levels, [(j,) for j in range(len(n_levels))])

    def __len__(self) -> int:
        return int(self.layout.offsets[-1])

    def of_chain(self, values: NDArray, c: int) -> NDArray:
        """Chain c's part of `values`, whose last axis runs over cells, with one axis per member."""
        first, last = self.layout.offsets[c : c + 2].tolist()
        return values[..., first:last].reshape(*values.shape[:-1], *self.shapes[c])

    def spread(self, per_chain: NDArray) -> NDArray:
        """Repeat a value per chain for each of its cells, along the last axis."""
        return np.repeat(per_chain, np.diff(self.layout.offsets), axis=-1)

    def count(
        self, codes: NDArray, labels: NDArray, weights: NDArray, n_clusters: int
    ) -> NDArray[np.float64]:
        """The weight of each cluster's rows in each cell, shape (n_clusters, n_cells)."""
        return kernels.count_cells(codes, self.layout, labels, weights, n_clusters)

    def frequencies(self, counts: NDArray[np.float64], smoothing: float = 1e-30) -> NDArray[np.float32]:
        """Each cell's share of its chain. A cell with blanks has the share of its known members."""
        return kernels.cell_frequencies(counts, self.layout, smoothing)

    def modes(self, counts: NDArray[np.float64], n_columns: int) -> NDArray[np.int64]:
        """The commonest code in each of the first `n_columns` chains, which must be lone columns."""
        return kernels.commonest_cells(counts, self.layout.offsets[: n_columns + 1])

    def score(self, codes: NDArray, table: NDArray[np.float32]) -> NDArray[np.float32]:
        """Sum each row's entries of a table. Both the table and the result are `in_lanes`."""
        return kernels.score_cells(codes, self.layout, table)


def packed(widths: list[int], most_cells: int) -> tuple[NDArray[np.intp], NDArray[np.uint32]]:
    """Runs of columns that have at most so many joint cells: the first of each, and each column's stride."""
    starts, strides, size = [], [], most_cells + 1
    for j, width in enumerate(widths):
        if size * width > most_cells:
            starts.append(j)
            size = 1
        strides.append(size)
        size *= width
    return np.array(starts), np.array(strides, np.uint32)


def in_lanes(values: NDArray) -> NDArray[np.float32]:
    """From shape (n_clusters, n) to (n_groups, n, LANES), padded with zeros: clusters side by side."""
    n_groups = -(-len(values) // LANES)
    padded = np.zeros((n_groups * LANES, values.shape[1]), np.float32)
    padded[: len(values)] = values
    return np.ascontiguousarray(padded.reshape(n_groups, LANES, -1).transpose(0, 2, 1))


def from_lanes(values: NDArray, n_clusters: int) -> NDArray:
    """The inverse of `in_lanes`."""
    n_groups, n, _ = values.shape
    return np.ascontiguousarray(values.transpose(0, 2, 1).reshape(n_groups * LANES, n)[:n_clusters])
