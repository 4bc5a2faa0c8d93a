"""Counting rows by cluster, pass after pass, at the cost of only the rows that moved."""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from .._kernels.cells import sum_numbers
from .._table import Rows
from .cells import Cells
from .centres import Labels, Statistics
from .joint import JointTables

_WORTH_REMEMBERING = 30_000  # increments, which take as long as finding the rows that moved
_MOST_MOVED = 0.15  # a moved row is gathered, and counted twice
_JOINT_SIZES = (512, 256, 64)
_ROWS_PER_JOINT_CELL = 15  # with fewer, the margins take longer than the increments that they save


class _Counted(NamedTuple):
    cells: Cells
    labels: NDArray
    weights: NDArray[np.float64]
    counts: NDArray[np.float64]


class Tally:
    """Counts rows into cells. The result never depends on what was counted before.

    A chunk's labels and counts are remembered for as long as the chunk lives, so streaming keeps nothing.
    """

    def __init__(self) -> None:
        self._last = WeakKeyDictionary[Rows, _Counted]()
        self._joint: dict[tuple[Cells, int], JointTables] = {}

    def __reduce__(self) -> Any:
        return Tally, ()

    def statistics(
        self,
        cells: Cells,
        rows: Rows,
        codes: NDArray,
        numbers: NDArray,
        labels: Labels,
        n_clusters: int,
        cost: float,
    ) -> Statistics:
        """`codes` and `numbers` are those of `rows`, as the centres read them."""
        weights, offsets = rows.weights, cells.layout.offsets
        # Counts that take more room than the chunk are also slower to copy than to make.
        if len(labels) * len(offsets) < max(_WORTH_REMEMBERING, 8 * n_clusters * offsets[-1]):
            counts = cells.count(codes, labels, weights, n_clusters)
        else:
            counts = self._recount(cells, rows, codes, labels, n_clusters)
        sizes = (
            np.add.reduce(counts[:, : offsets[1]], 1)
            if len(codes)
            else np.bincount(labels, weights, n_clusters)
        )
        sums = (
            sum_numbers(numbers, labels, weights, n_clusters)
            if len(numbers)
            else np.empty((n_clusters, 0, 2))
        )
        return Statistics(cost, sizes, counts, sums)

    def _recount(
        self, cells: Cells, rows: Rows, codes: NDArray, labels: Labels, k: int
    ) -> NDArray[np.float64]:
        last, narrow = self._last.get(rows), labels.astype(np.min_scalar_type(k))
        weights = last.weights if last else _summable(rows)
        if last and (last.cells is not cells or len(last.counts) != k):
            last = None
        if last and len(moved := np.flatnonzero(narrow != last.labels)) <= _MOST_MOVED * len(rows):
            clusters = np.concatenate([labels[moved], last.labels[moved]], dtype=np.int32)
            changes = np.concatenate([weights[moved], -weights[moved]])
            counts = cells.count(
                np.concatenate([codes.take(moved, axis=1)] * 2, axis=1), clusters, changes, k
            )
            counts += last.counts
        else:
            counts = self._counter(cells, len(rows), k).count(codes, labels, weights, k)
        self._last[rows] = _Counted(cells, narrow, weights, counts)
        return counts.copy()

    def _counter(self, cells: Cells, n_rows: int, k: int) -> Cells | JointTables:
        size = next((size for size in _JOINT_SIZES if size * k * _ROWS_PER_JOINT_CELL <= n_rows), None)
        if size is None or cells.layout.members.shape[1] > 1:
            return cells
        if (cells, size) not in self._joint:
            self._joint[cells, size] = JointTables.of(cells, size)
        return self._joint[cells, size]


def _summable(rows: Rows) -> NDArray[np.float64]:
    """The weights, rounded so that every sum of them is exact: taking a row out then leaves no trace."""
    if rows.given_weights is None:
        return rows.weights
    step = np.spacing(4 * rows.weights.sum())
    return np.ceil(rows.weights / step) * step
