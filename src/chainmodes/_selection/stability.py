"""How well each cluster comes back when the rows are resampled (Hennig, 2007)."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .. import _progress
from .._methods import Centres, Method
from .._methods.centres import Labels
from .._methods.loop import converge
from .._methods.mixture import Mixture
from .._table import Table
from .ladder import Ladder
from .resampling import observations, resampled

N_RESAMPLES = 8
_MOST_STEPS = 30


def cluster_stability(
    method: Method, centres: Centres, table: Table, rng: Generator, n_resamples: int = N_RESAMPLES
) -> NDArray[np.float64]:
    _progress.report("Resampling the rows")
    return stability(method, centres, observations(table), rng, n_resamples)


def stability(
    method: Method, centres: Centres, table: Table, rng: Generator, n_resamples: int
) -> NDArray[np.float64]:
    """Each cluster's mean Jaccard overlap with its closest match among the clusters of a resample.

    `table` holds rows of weight 1. A cluster with none of them gets 0.
    """
    k, labels = len(centres), centres.assign(table.sample)[0]
    if k == 1:
        return np.ones(1)
    overlaps = []
    for _ in _progress.counted(range(n_resamples), n_resamples):
        with _progress.listening(None):
            refitted = _refit(method, centres, resampled(table, rng), rng)
        overlaps.append(_best_overlaps(labels, refitted.assign(table.sample)[0], k))
    return np.mean(overlaps, axis=0)


def with_clusters(method: Method, k: int, **settings: Any) -> Method:
    """The same method for another number of clusters, which starting rows given by the user do not fit."""
    if not isinstance(getattr(method, "init", ""), str):
        settings["init"] = next(field.default for field in fields(method) if field.name == "init")
    return replace(method, n_clusters=k, **settings)


def _refit(method: Method, centres: Centres, table: Table, rng: Generator) -> Centres:
    """The better of a fresh fit and one that goes on from `centres`.

    With fresh fits alone, a quick search that missed the optimum would pass for instability in the data.
    """
    k, rows = len(centres), table.sample
    labels = centres.assign(rows)[0]
    if isinstance(centres, Mixture):
        ladder = Ladder.of(replace(centres.with_pairs(centres.pairs), unit=1.0), table, rng)
        ladder.adopt(labels, k)
        ladder.climb(min(k, len(rows)))
        return ladder.rungs[k].centres
    fresh = with_clusters(method, k, n_init=4).fit(table, rng).centres.assign(rows)[0]
    starts = (centres.update(centres.count(rows, start, k)) for start in (labels, fresh))
    return min((converge(start, rows, _MOST_STEPS) for start in starts), key=lambda run: run.cost).centres


def _best_overlaps(labels: Labels, others: Labels, k: int) -> NDArray[np.float64]:
    both = np.bincount(labels * k + others, minlength=k * k).reshape(k, k)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return (both / np.maximum(either, 1)).max(axis=1)
