"""The highest of the likelihood's many maxima."""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _progress
from ..._engines import MemoryParts
from ..._table import Rows, Table
from ..centres import Statistics
from ..mixture.families.base import SearchRows
from ..mixture.starts import Partitions
from ..search import search_size
from ..starts import Rng, draw
from .ascent import NOISE, Ascent, Points, ascend, step
from .classes import LatentClasses

_OPENING_ROWS = 1024
_MOST_HELD = 4_000_000  # costs, over classes, starts and rows
_WORK = 2_500_000  # the cells that one pass of a round's starts may visit
_MOST_ROUNDS = 4
_ENOUGH = 3  # starts that agree on the best value
_N_FINALISTS = 4
_N_RELEASES = 8
_MOST_FAILURES = 6
_RARE = 5  # rows
_TOLERANCE = 1e-3  # nats


class Found(NamedTuple):
    classes: LatentClasses
    n_starts: int
    n_best: int
    """The starts that ended at the best likelihood."""
    n_iter: int


def best_of_starts(
    unfitted: LatentClasses, table: Table, k: int, n_init: int | None, max_iter: int, rng: Rng
) -> Found:
    """The best of `n_init` starts on the table's sample; or else of rounds of them, until several agree."""
    rows = SearchRows.of(table.sample)
    few = rows if n_init else SearchRows.of(rows.thin(search_size(k, _OPENING_ROWS)))
    starts, parts = Starts(unfitted, few, k, rng), MemoryParts[Rows]([rows])
    most = max(1, _MOST_HELD // (k * max(len(rows), sum(unfitted.widths))))
    size = min(most, n_init or int(np.clip(_WORK / (k * len(few) * (len(table.schema.used) + 8)), 12, 32)))
    ends, n_starts = list[Ascent](), 0
    while n_starts < (total := 1 if k == 1 else n_init or _MOST_ROUNDS * size):
        _progress.report("Trying starts", n_starts, total)
        points = starts.draw(n_starts, min(size, total - n_starts))
        n_starts += points.shape[1]
        if n_init:
            ends.append(ascend(unfitted, points, parts, max_iter, _TOLERANCE))
            continue
        counts = np.ones(points.shape[1], np.int64)
        if len(few) < len(rows):  # their likelihood is rough, so it is not worth many digits
            rough = ascend(unfitted, points, MemoryParts([few]), max_iter, 2e-4 * table.weight, None, counts)
            costs, points = step(unfitted, _softened(unfitted, rough.points, k / len(few) / 4), parts)
            finalists = np.argsort(costs, kind="stable")[:_N_FINALISTS]
            points, counts = points[:, finalists], rough.counts[finalists]
        lead = min((end.costs.min() for end in ends), default=np.inf)
        ends.append(ascend(unfitted, points, parts, max_iter, _TOLERANCE, lead, counts))
        if _n_best(ends) >= _ENOUGH:
            break
    best, n_best = min(ends, key=lambda end: end.costs.min()), _n_best(ends)
    point = best.points[:, best.costs.argmin()]
    if not n_init and k > 1:
        point = _released(unfitted, point, best.costs.min(), rows, min(most, _N_RELEASES), max_iter, rng)
    return Found(unfitted.with_parameters(point), n_starts, n_best, best.n_iter)


def _n_best(ends: list[Ascent]) -> int:
    costs, counts = (np.concatenate(each) for each in zip(*(end[1:3] for end in ends), strict=True))
    return int(counts[costs <= costs.min() + _margin(costs.min())].sum())


def _margin(cost: float) -> float:
    """Within this, two starts have reached one value."""
    return 0.05 + 3 * NOISE * abs(cost)


def _softened(classes: LatentClasses, points: Points, floors: NDArray | float) -> Points:
    """EM cannot raise a probability from zero, so that a level would keep its rows wherever they are."""
    cells = classes.blocks(points := points.copy()).cells
    np.maximum(cells, np.log(floors), out=cells)
    k, n_starts, width = points.shape
    return classes.with_parameters(points.reshape(-1, width), n_starts).parameters.reshape(k, -1, width)


def _released(
    classes: LatentClasses, point: NDArray, cost: float, rows: Rows, n_tries: int, max_iter: int, rng: Rng
) -> NDArray[np.float64]:
    """A rare level binds its few rows to one class. Try them in the others, while that pays."""
    if not (family := classes.categorical):
        return point
    n = rows.weights.sum()
    totals = family.statistics(rows, rows.weights[None].astype(np.float32))[0]
    is_rare = (totals < _RARE) & (family.coding.groups != family.coding.starts[family.coding.owners])
    n_bound = (is_rare & (classes.blocks(point).cells < np.log(0.01 / n))).any(axis=0).sum()
    patience = min(-(-n_bound // 4), _MOST_FAILURES)
    while patience:
        points = np.repeat(point[:, None], n_tries, axis=1)
        cells = classes.blocks(points).cells
        leans = rng.normal(size=(len(point), n_tries, is_rare.sum())) * np.linspace(0.5, 3, n_tries)[:, None]
        cells[..., is_rare] = np.log((totals[is_rare] + 1e-9) / n) + leans
        points, ones = _softened(classes, points, 0.1 / n), np.ones(n_tries, np.int64)
        tried = ascend(classes, points, MemoryParts([rows]), max_iter, _TOLERANCE, cost, ones)
        if tried.costs.min() < cost - _margin(cost):
            point, cost = tried.points[:, tried.costs.argmin()], tried.costs.min()
        else:
            patience -= 1
    return point


@dataclass(frozen=True, eq=False)
class Starts:
    """Most starts are random, as is the custom. Some come from distances, which find small classes."""

    unfitted: LatentClasses
    rows: Rows
    k: int
    rng: Rng

    def draw(self, first: int, n: int) -> Points:
        kinds = [self._compact, *[self._random, self._around_rows] * 4]
        points = np.stack([kinds[i % len(kinds)]() for i in range(first, first + n)], axis=1)
        flat = points.reshape(self.k * n, -1)
        return self.unfitted.with_parameters(flat, n).parameters.reshape(points.shape)

    @cached_property
    def _whole(self) -> Statistics:
        return self.unfitted.count(self.rows, np.zeros(len(self.rows), np.int32), 1)

    @cached_property
    def _centre(self) -> NDArray[np.float64]:
        return self.unfitted.update(self._whole).parameters

    @cached_property
    def _partitions(self) -> Partitions:
        levels = Partitions.of(self.unfitted, self.rows, self.k).spaces[0]
        numbers = [self.unfitted.normal.read(self.rows)[0].T / 2**0.5] if self.unfitted.normal else []
        return Partitions(self.rows.weights, [np.hstack([levels, *numbers], dtype=np.float32)])

    def _random(self) -> NDArray[np.float64]:
        points = np.repeat(self._centre, self.k, axis=0)
        blocks = self.unfitted.blocks(points)
        blocks.cells[:] = np.log(self.rng.random(blocks.cells.shape) + 1e-3)
        blocks.means[:] += self.rng.normal(0, 0.7, blocks.means.shape)
        return points

    def _around_rows(self) -> NDArray[np.float64]:
        """Each class halfway between the whole table and one of its rows."""
        points, seeds = (
            np.repeat(self._centre, self.k, axis=0),
            self.rows.take(draw(self.rows.weights, self.rng, self.k)),
        )
        blocks = self.unfitted.blocks(points)
        if family := self.unfitted.categorical:
            odds = np.exp(blocks.cells) * self.rng.uniform(0.7, 1.3, blocks.cells.shape) + 1e-3
            odds[np.arange(self.k), family.codes(seeds) + family.coding.starts[:-1, None]] += 1
            blocks.cells[:] = np.log(odds)
        if self.unfitted.normal:
            blocks.means[:] = self.unfitted.normal.read(seeds)[0].T / 2 + self.rng.normal(
                0, 0.1, blocks.means.shape
            )
        return points

    def _compact(self) -> NDArray[np.float64]:
        if self.k == 1:
            return self._centre
        labels = self._partitions.k_means(self._partitions.spaces[0], 5, self.k, self.rng)
        counted, whole = self.unfitted.count(self.rows, labels, self.k), self._whole
        # A little of the whole table in each class, or a level that a part lacks could never come back.
        blend = partial(np.multiply, 0.05 / self.k)
        padding = Statistics(0, blend(whole.sizes), blend(whole.counts), blend(whole.sums))
        return self.unfitted.update(counted + padding).parameters
