"""The search behind `n_init="auto"`: a few restarts, then swaps.

Restarts alone stop working at about ten clusters, because nearly every start then seeds some true cluster
twice and another not at all. A swap mends just that: it moves the centre that would be missed least to
where a new one helps most, and is kept if the cost falls (compare Fränti, 2018). Among many clusters
a round makes several swaps at once, and half as many after each failure.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numpy.typing import NDArray

from .. import _progress
from .._table import Rows
from .centres import Centres
from .loop import C, Run, converge
from .starts import Rng, draw

_TOLERANCE = 1e-4
_FEWEST_CANDIDATES, _MOST_CANDIDATES = 12, 400  # one per cluster, within these bounds
_PATIENCE = 6
_CLUSTERS_PER_SWAP = 16
_ROUNDS_BY_CLUSTERS = 20_000  # a bound on their product, since a round's work grows with the clusters


def search_size(n_clusters: int, least: int = 2048) -> int:
    """Enough rows to tell good centres from bad ones."""
    return max(least, 48 * n_clusters)


def search_rows(sample: Rows, n_clusters: int, rng: Rng | None) -> Rows:
    rows = sample.thin(search_size(n_clusters), rng)
    return rows if len(rows) >= n_clusters else sample  # a few heavy rows may crowd out the rest


def search(starts: Sequence[Callable[[Rng], C]], rows: Rows, max_iter: int, rng: Rng) -> Run[C]:
    """The best run on `rows` from these starts, improved by swaps until they stop paying."""
    runs: list[Run[C]] = []
    for done, start in enumerate(starts):
        _progress.report("Trying starts", done, len(starts))
        runs.append(converge(start(rng), rows, max_iter, _TOLERANCE))
        best = min(runs, key=lambda run: run.cost)
        if sum(run.cost == best.cost for run in runs) >= 4:
            return best  # an optimum that four starts reach leaves swaps nothing to find
    failures, n_swaps = 0, max(1, len(best.centres) // _CLUSTERS_PER_SWAP)
    for _ in range(max(1, _ROUNDS_BY_CLUSTERS // len(best.centres))):
        if failures == _PATIENCE or len(best.centres) == 1 or best.cost == 0:
            break
        _progress.report("Swapping centres")
        swapped = converge(_swap(best, rows, rng, n_swaps, failures), rows, max_iter, _TOLERANCE)
        if swapped.cost < best.cost * (1 - _TOLERANCE):
            failures = 0
        else:
            failures, n_swaps = failures + (n_swaps == 1), max(1, n_swaps // 2)
        best = min(best, swapped, key=lambda run: run.cost)
    return best


def by_size(run: Run[C]) -> C:
    """The centres, largest cluster first. If all rows keep that order, numbering them takes no pass."""
    return run.centres.take(np.argsort(-run.statistics.sizes, kind="stable"))


def _swap(run: Run[C], rows: Rows, rng: Rng, n_swaps: int, failures: int) -> C:
    """Move centres to the best of some badly served rows; after each failure, more useful centres."""
    centres, weights = run.centres, rows.weights
    labels, nearest, second = centres.two_nearest(rows)
    spared = _least_missed(
        centres, np.bincount(labels, weights * (second - nearest), len(centres)), n_swaps, failures
    )
    candidates = draw(weights * nearest**2, rng, min(max(len(centres), _FEWEST_CANDIDATES), _MOST_CANDIDATES))
    savings = nearest - centres.around(rows.take(candidates)).distances(rows).T
    gains = np.einsum("cr,r->c", np.maximum(savings, 0, out=savings), weights)
    chosen = [gains.argmax()]
    while len(chosen) < len(spared):
        served = np.flatnonzero(savings[chosen[-1]])
        taken = np.minimum(savings[:, served], savings[chosen[-1], served])
        savings[:, served] -= taken
        gains -= np.einsum("cr,r->c", taken, weights[served])
        chosen.append(gains.argmax())
    return centres.moved_to(rows.take(candidates[chosen]), spared, run.statistics)


def _least_missed(centres: Centres, losses: NDArray, n_swaps: int, failures: int) -> NDArray[np.intp]:
    """The clusters whose loss costs least. Of two that stand in for each other, only one can go."""
    order = np.argsort(losses, kind="stable")
    if n_swaps == 1:
        return order[[failures % len(order)]]
    distances = centres.distances(centres.centroids())
    np.fill_diagonal(distances, np.inf)
    is_first = np.argsort(order) < np.argsort(order)[distances.argmin(axis=1)]
    return order[is_first[order]][:n_swaps]
