"""EM from many starts at once, accelerated.

The families score any number of clusters in one pass, so the classes of all starts are laid out as one
mixture, and only the sharing of a row is done start by start.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._engines import Parts
from ..._table import Rows, settle
from ..centres import Statistics
from ..mixture.model import as_odds
from .classes import LatentClasses

Points = NDArray[np.float64]
"""The `parameters` of several starts, shape (n_classes, n_starts, width)."""

NOISE = 2e-7  # of a likelihood that is summed in single precision, as a share of it
_PATIENCE = 50  # a start is given up if so many more cycles like its last would not bring it to the lead
_TOGETHER = 0.02  # starts have met once no probability or standardised mean differs by more


class Ascent(NamedTuple):
    points: Points
    costs: NDArray[np.float64]
    counts: NDArray[np.int64]
    """How many starts each point stands for."""
    n_iter: int
    has_stalled: bool
    """Whether all starts had stopped before the limit on passes."""


def ascend(
    classes: LatentClasses,
    points: Points,
    parts: Parts[Rows],
    max_iter: int,
    tolerance: float,
    lead: float | None = None,
    counts: NDArray[np.int64] | None = None,
) -> Ascent:
    """EM with SQUAREM (Varadhan and Roland, 2008), until a cycle gains less than `tolerance` nats.

    Given the `lead`, which is the lowest cost so far, hopeless starts are stopped early. Given `counts`,
    starts that meet go on as one.
    """
    costs, stepped = step(classes, points, parts)
    ends, tally = stepped.copy(), np.ones(len(costs), np.int64) if counts is None else counts.copy()
    running, reach, n_iter = np.arange(len(costs)), np.full(len(costs), 4.0), 1
    while len(running) and n_iter + 3 <= max_iter:
        between, twice = step(classes, stepped, parts)
        leap, lengths = _extrapolated(classes, points, stepped, twice, reach)
        settled = step(classes, leap, parts)[1]
        # A leap may land beside a narrow ridge, so it is judged after one more step.
        landed, after = step(classes, settled, parts)
        is_kept = landed <= between
        points = np.where(is_kept[:, None], settled, stepped)
        stepped = np.where(is_kept[:, None], after, twice)
        reach = np.where(is_kept, np.maximum(reach, 4 * lengths), np.maximum(lengths / 4, 1))
        now = np.where(is_kept, landed, between)
        gains, n_iter = costs[running] - now, n_iter + 3
        ends[:, running], costs[running] = stepped, now
        enough = tolerance + NOISE * np.abs(now)
        if lead is not None:
            enough = np.maximum(enough, (now - min(lead, costs.min())) / _PATIENCE)
        # Where a leap failed, the cycle was one plain step of the many that it would have stood for.
        goes_on = (gains > enough) | (~is_kept & (gains * lengths > enough))
        if counts is not None:
            _pool(classes, ends, costs, tally)
        goes_on &= tally[running] > 0
        running, reach = running[goes_on], reach[goes_on]
        points, stepped = points[:, goes_on], stepped[:, goes_on]
    return Ascent(ends[:, tally > 0], costs[tally > 0], tally[tally > 0], n_iter, not len(running))


def _pool(classes: LatentClasses, points: Points, costs: NDArray, tally: NDArray[np.int64]) -> None:
    """Add to each start's tally that of the next best, if their classes are the same in any order."""
    ranked = np.flatnonzero(tally)[np.argsort(costs[tally > 0], kind="stable")]
    blocks = classes.blocks(points[:, ranked])
    profiles = np.sort(np.concatenate([np.exp(blocks.cells), blocks.means], axis=2), axis=0)
    gaps = np.abs(np.diff(profiles, axis=1)).max(axis=(0, 2), initial=0)
    for at in np.flatnonzero(gaps < _TOGETHER)[::-1]:
        tally[ranked[at]], tally[ranked[at + 1]] = tally[ranked[at : at + 2]].sum(), 0


def step(classes: LatentClasses, points: Points, parts: Parts[Rows]) -> tuple[NDArray[np.float64], Points]:
    """The cost of each start, and where one step of EM takes it."""
    k, n_starts, width = points.shape
    abreast = classes.with_parameters(points.reshape(-1, width), n_starts)
    totals = parts.total(partial(_e_step, abreast, k))
    costs = settle(totals[:n_starts, 0])
    # Leaps would magnify the last digits, which depend on the order of the rows and are noise anyway.
    totals = totals.astype(np.float32).astype(np.float64)
    sums = totals[:, [1, 1]]
    moved = abreast.update(Statistics(0, totals[:, 1], totals[:, 2:], sums)).parameters.reshape(points.shape)
    return costs, moved


def _e_step(abreast: LatentClasses, k: int, rows: Rows) -> NDArray[np.float64]:
    """A line per class and start: the start's cost, the class's size, and the families' statistics."""
    shares = abreast._prior_costs(rows)
    collectors = [family.e_step(rows, shares) for family in abreast.families]
    n_starts = len(shares) // k
    _, costs, totals = as_odds(shares.reshape(k, n_starts * len(rows)))
    by_start = n_starts, len(rows)
    shares.reshape(k, *by_start)[:] *= rows.weights.astype(np.float32) / totals.reshape(by_start)
    cost = np.tile(np.einsum("sn,n->s", costs.reshape(by_start), rows.weights), k)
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
