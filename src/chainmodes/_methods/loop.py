"""The one loop: rows to statistics, statistics to centres, until nothing moves."""

from dataclasses import dataclass
from functools import partial
from typing import Generic, TypeVar

import numpy as np
from numpy.typing import NDArray

from .. import _progress
from .._engines import Parts
from .._table import Rows, Table, settle
from .centres import Centres, Statistics, total_cost

C = TypeVar("C", bound=Centres)
_MOST_REORDERINGS = 50


@dataclass(frozen=True, eq=False)
class Run(Generic[C]):
    """Centres, and the statistics of the rows as these very centres assign them."""

    centres: C
    statistics: Statistics
    n_iter: int

    @property
    def cost(self) -> float:
        return self.statistics.cost


def converge(
    centres: C, sample: Rows, max_iter: int, tolerance: float | None = None, parts: Parts[Rows] | None = None
) -> Run[C]:
    """Iterate on `parts`, or on `sample` if there are none.

    The loop ends at a fixed point, in a cycle, or when a pass gains less than the share `tolerance`.
    A cluster that runs empty starts again on the row of the sample that fits worst.
    """

    def summarise(centres: C) -> Statistics:
        if parts is None:
            return centres.summarise(sample)
        _progress.report(f"Pass {n_iter + 1} over all rows")
        return parts.total(centres.summarise).settled()

    n_iter = 0
    statistics = summarise(centres)
    costs = [statistics.cost]
    while n_iter < max_iter:
        n_iter += 1
        moved = _update(centres, statistics, sample)
        if moved.equals(centres):
            break
        centres, statistics = moved, summarise(moved)
        has_stalled = tolerance is not None and costs[-1] - statistics.cost <= tolerance * abs(
            statistics.cost
        )
        if statistics.cost in costs[:-1] or (has_stalled and statistics.sizes.all()):
            break
        costs.append(statistics.cost)
    return Run(centres, statistics, n_iter)


def _update(centres: C, statistics: Statistics, sample: Rows) -> C:
    if statistics.sizes.all():
        return centres.update(statistics)
    empty = np.flatnonzero(statistics.sizes == 0)[: len(sample)]
    worst = np.argsort(-centres.assign(sample)[1].astype(np.float32), kind="stable")[: len(empty)]
    return centres.moved_to(sample.take(worst), empty, statistics)


def converge_on(table: Table, centres: C, max_iter: int, tolerance: float | None = None) -> Run[C]:
    """Iterate on the whole table."""
    return converge(centres, table.sample, max_iter, tolerance, None if table.is_small else table.parts)


def largest_first(run: Run[C], table: Table) -> tuple[C, NDArray[np.float64], float]:
    """Drop empty clusters and number the others by size. Gives the centres, their sizes and the cost.

    Tied rows go to the first cluster, so a new order can move some, and the sizes must be checked again.
    Ties only ever move to larger clusters, so two or three rounds settle it.
    """
    centres, sizes, cost = run.centres, run.statistics.sizes, run.cost
    for _ in range(_MOST_REORDERINGS):
        order = np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)]
        if np.array_equal(order, np.arange(len(centres))):
            break
        centres = centres.take(order)
        totals = settle(table.distinct.total(partial(_sizes_and_cost, centres)))
        sizes, cost = totals[:-1], float(totals[-1])
        if not sizes.all():  # a cluster held nothing but tied rows
            run = converge_on(table, centres, max_iter=10, tolerance=centres.tolerance)
            centres, sizes, cost = run.centres, run.statistics.sizes, run.cost
    return centres.concluded(table), sizes, cost


def _sizes_and_cost(centres: Centres, rows: Rows) -> NDArray[np.float64]:
    labels, costs = centres.assign(rows)
    return np.append(np.bincount(labels, rows.given_weights, len(centres)), total_cost(rows, costs))
