"""Many starts of EM, side by side and accelerated.

The families score any number of clusters in one pass, so the classes of all starts are laid out as one
mixture, and only the sharing of a row is done start by start. A point is an array of `parameters`, shape
(n_classes, n_starts, width).
"""

from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ... import _progress
from ..._engines import MemoryParts, Parts
from ..._table import Rows, Table
from ..centres import Statistics
from ..mixture.families.base import SearchRows
from ..mixture.model import _to_odds
from ..mixture.starts import Partitions
from ..starts import Rng, draw
from .classes import LatentClasses

Points = NDArray[np.float64]

_OPENING_ROWS = 1024
_MOST_HELD = 4_000_000  # costs, over classes, starts and rows
_WORK = 2_500_000  # the cells that one pass of a round's starts may visit
_MOST_ROUNDS = 4
_ENOUGH = 3  # starts that agree on the best value
_NOISE = 2e-7  # of a likelihood that is summed in single precision, as a share of it
_PATIENCE = 50  # a start is given up if so many more cycles like its last would not bring it to the lead


class Ascent(NamedTuple):
    points: Points
    costs: NDArray[np.float64]
    n_iter: int
    has_stalled: bool
    """Whether all starts had stopped before the limit on passes."""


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
    few = rows if n_init else SearchRows.of(rows.thin(max(_OPENING_ROWS, 48 * k)))
    starts = Starts(unfitted, few, k, rng)
    most = max(1, _MOST_HELD // (k * max(len(rows), sum(unfitted.widths))))
    size = min(most, n_init or int(np.clip(_WORK / (k * len(few) * (len(table.schema.used) + 8)), 12, 32)))
    ends, n_starts = list[Ascent](), 0
    while n_starts < (total := 1 if k == 1 else n_init or _MOST_ROUNDS * size):
        _progress.report("Trying starts", n_starts, total)
        points = starts.draw(n_starts, min(size, total - n_starts))
        n_starts += points.shape[1]
        if len(few) < len(rows):  # their likelihood is rough, so it is not worth many digits
            rough = ascend(unfitted, points, MemoryParts([few]), max_iter, 2e-4 * rows.weights.sum())
            costs, points = _step(unfitted, rough.points, MemoryParts([rows]))
            costs, points = _step(unfitted, points, MemoryParts([rows]))
            points = points[:, np.argsort(costs, kind="stable")[: -(-size // 3)]]
        lead = None if n_init else min((end.costs.min() for end in ends), default=np.inf)
        ends.append(ascend(unfitted, points, MemoryParts([rows]), max_iter, 1e-3, lead))
        costs = np.concatenate([end.costs for end in ends])
        n_best = int((costs <= costs.min() + 0.05 + 10 * _NOISE * abs(costs.min())).sum())
        if not n_init and n_best >= _ENOUGH:
            break
    best = min(ends, key=lambda end: end.costs.min())
    return Found(unfitted.with_parameters(best.points[:, best.costs.argmin()]), n_starts, n_best, best.n_iter)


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


def ascend(
    classes: LatentClasses,
    points: Points,
    parts: Parts[Rows],
    max_iter: int,
    tolerance: float,
    lead: float | None = None,
) -> Ascent:
    """EM with SQUAREM (Varadhan and Roland, 2008), until a cycle gains less than `tolerance` nats.

    Given the `lead`, which is the lowest cost so far, hopeless starts are stopped early.
    """
    ends, (costs, stepped) = points.copy(), _step(classes, points, parts)
    running, reach, n_iter = np.arange(len(costs)), np.full(len(costs), 4.0), 1
    while len(running) and n_iter < max_iter:
        between, twice = _step(classes, stepped, parts)
        leap, lengths = _extrapolated(classes, points, stepped, twice, reach)
        settled = _step(classes, leap, parts)[1]
        # A leap may land beside a narrow ridge, so it is judged after one more step.
        landed, after = _step(classes, settled, parts)
        is_kept = landed <= between
        points = np.where(is_kept[:, None], settled, stepped)
        stepped = np.where(is_kept[:, None], after, twice)
        reach = np.where(is_kept, np.maximum(reach, 4 * lengths), np.maximum(lengths / 4, 1))
        now = np.where(is_kept, landed, between)
        gains, n_iter = costs[running] - now, n_iter + 3
        ends[:, running], costs[running] = stepped, now
        enough = tolerance + _NOISE * np.abs(now)
        if lead is not None:
            enough = np.maximum(enough, (now - min(lead, costs.min())) / _PATIENCE)
        goes_on = (gains > enough) | (~is_kept & (lengths > 1))
        running, reach = running[goes_on], reach[goes_on]
        points, stepped = points[:, goes_on], stepped[:, goes_on]
    return Ascent(ends, costs, n_iter, not len(running))


def _step(classes: LatentClasses, points: Points, parts: Parts[Rows]) -> tuple[NDArray[np.float64], Points]:
    """The cost of each start, and where one step of EM takes it."""
    k, n_starts, width = points.shape
    abreast = classes.with_parameters(points.reshape(-1, width), n_starts)
    totals = parts.total(partial(_e_step, abreast, k))
    costs, sums = totals[:n_starts, 0], totals[:, [1, 1]]
    moved = abreast.update(Statistics(0, totals[:, 1], totals[:, 2:], sums)).parameters.reshape(points.shape)
    return costs, moved


def _e_step(abreast: LatentClasses, k: int, rows: Rows) -> NDArray[np.float64]:
    """A line per class and start: the start's cost, the class's size, and the families' statistics."""
    shares = abreast._prior_costs(rows)
    collectors = [family.e_step(rows, shares) for family in abreast.families]
    n_starts = len(shares) // k
    _, costs, totals = _to_odds(shares.reshape(k, -1))
    shares.reshape(k, n_starts, -1)[:] *= rows.weights.astype(np.float32) / totals.reshape(n_starts, -1)
    cost = np.tile(np.einsum("sn,n->s", costs.reshape(n_starts, -1), rows.weights), k)
    sizes = shares.sum(axis=1, dtype=np.float64)
    return np.column_stack([cost, sizes, *(collect(shares) for collect in collectors)])


def _extrapolated(
    classes: LatentClasses, start: Points, once: Points, twice: Points, reach: NDArray[np.float64]
) -> tuple[Points, NDArray[np.float64]]:
    """The leap, and its length in steps. It is made in the roots of probabilities, which may cross zero."""
    path = np.stack([start, once, twice])
    roots = classes.blocks(path).cells
    np.exp(roots / 2, out=roots)
    if not classes.membership:  # the proportions of one start add up to any constant
        path[..., 0] -= path[..., 0].mean(axis=1, keepdims=True)
    first, bend = path[1] - path[0], path[2] - 2 * path[1] + path[0]
    lengths = np.sqrt((first**2).sum(axis=(0, 2)) / ((bend**2).sum(axis=(0, 2)) + 1e-300)).clip(1, reach)
    leap = path[0] + 2 * lengths[:, None] * first + lengths[:, None] ** 2 * bend
    cells = classes.blocks(leap).cells
    np.log(cells**2 + 1e-14, out=cells)
    return leap, lengths
