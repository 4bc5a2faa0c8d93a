"""The search behind `n_init="auto"`: a few restarts, then swaps.

Restarts alone stop working at about ten clusters, because nearly every start then seeds some true cluster
twice and another not at all. A swap mends just that: it moves the centre that would be missed least to
where a new one helps most, and is kept if the cost falls (compare Fränti, 2018).
"""

from collections.abc import Callable, Sequence

import numpy as np

from .. import _progress
from .._table import Rows
from .loop import C, Run, converge
from .starts import Rng, draw

_TOLERANCE = 1e-4
_N_CANDIDATES = 12
_PATIENCE = 6


def search_size(n_clusters: int, least: int = 2048) -> int:
    """Enough rows to tell good centres from bad ones."""
    return max(least, 48 * n_clusters)


def search_rows(sample: Rows, n_clusters: int, rng: Rng | None, size: int = 2048) -> Rows:
    rows = sample.thin(search_size(n_clusters, size), rng)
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
    failures = 0
    while failures < _PATIENCE and len(best.centres) > 1 and best.cost > 0:
        _progress.report("Swapping centres")
        swapped = converge(_swap(best, rows, rng, failures), rows, max_iter, _TOLERANCE)
        failures = 0 if swapped.cost < best.cost * (1 - _TOLERANCE) else failures + 1
        best = min(best, swapped, key=lambda run: run.cost)
    return best


def _swap(run: Run[C], rows: Rows, rng: Rng, failures: int) -> C:
    """Move one centre to the best of a few badly served rows; after each failure, a more useful centre."""
    centres, weights = run.centres, rows.weights
    labels, nearest, second = centres.two_nearest(rows)
    losses = np.bincount(labels, weights * (second - nearest), len(centres))
    candidates = draw(weights * nearest**2, rng, max(_N_CANDIDATES, len(centres) // 3))
    distances = centres.around(rows.take(candidates)).distances(rows)
    gains = (np.maximum(nearest - distances.T, 0) * weights).sum(axis=1)
    spared = np.argsort(losses, kind="stable")[[failures % len(centres)]]
    return centres.moved_to(rows.take(candidates[[gains.argmax()]]), spared, run.statistics)
