"""How well each cluster comes back when the rows are resampled and clustered afresh (Hennig, 2007)."""

from collections.abc import Mapping
from dataclasses import fields, replace
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .. import _progress
from .._engines.forks import shared_out
from .._methods import Centres, Method
from .._methods.centres import Labels
from .._methods.chain import ChainMethod
from .._methods.mixture import Mixture
from .._methods.mixture.families.base import SearchRows
from .._methods.mixture.search import Search
from .._table import Table
from .path import Path
from .resampling import observations, resampled

N_RESAMPLES = 8
_DOMINANT = 0.75
"""A cluster of this share overlaps its like by 0.6 by chance, so the rows outside it judge it."""


def cluster_stability(
    method: Method, centres: Centres, table: Table, rng: Generator, n_resamples: int = N_RESAMPLES
) -> NDArray[np.float64]:
    """Each cluster's mean Jaccard overlap with its closest match. One with none of the rows gets 0."""
    _progress.report("Resampling the rows")
    return stabilities(method, {len(centres): centres}, table, rng, n_resamples)[len(centres)]


def stabilities(
    method: Method, solutions: Mapping[int, Centres], table: Table, rng: Generator, n_resamples: int
) -> dict[int, NDArray[np.float64]]:
    """`cluster_stability` for solutions with different numbers of clusters, on the same resamples."""
    table = observations(table)
    rows = SearchRows.of(table.sample)
    labels = {k: centres.assign(rows)[0] for k, centres in solutions.items() if len(centres) > 1}

    def resample(rng: Generator) -> dict[int, NDArray[np.float64]]:
        with _progress.listening(None):
            refits = _refits(method, {k: solutions[k] for k in labels}, resampled(table, rng), rng)
        return {k: _best_overlaps(labels[k], refits[k].assign(rows)[0], len(solutions[k])) for k in labels}

    seeds = rng.integers(2**63, size=n_resamples if labels else 0)
    overlaps = shared_out(resample, list(map(np.random.default_rng, seeds)))
    return {
        k: np.mean([each[k] for each in overlaps], axis=0) if k in labels else np.ones(1) for k in solutions
    }


def with_clusters(method: Method, k: int, **settings: Any) -> Method:
    """The same method for another number of clusters, which starting rows given by the user do not fit."""
    if not isinstance(getattr(method, "init", ""), str):
        settings["init"] = next(field.default for field in fields(method) if field.name == "init")
    return replace(method, n_clusters=k, **settings)


def _refits(
    method: Method, solutions: Mapping[int, Centres], table: Table, rng: Generator
) -> dict[int, Centres]:
    """Fresh fits, which know nothing of the solutions' clusters. A mixture keeps its choice of families."""
    sizes = {k: min(len(centres), len(table.sample)) for k, centres in solutions.items()}
    first = next(iter(solutions.values()))
    if type(first) is not Mixture:
        if isinstance(method, ChainMethod):  # one descent is nearly as good as the best of several
            method = replace(method, n_init=1)
        return {k: with_clusters(method, size).fit(table, rng).centres for k, size in sizes.items()}
    search = Search.of(first, table.sample, max(sizes.values()), method.max_iter, rng)
    if len(sizes) == 1:
        return {k: search.quick(size).centres for k, size in sizes.items()}
    path = Path(search)
    path.explore(max(sizes.values()), max(sizes.values()))
    return {k: path.fits[size].centres for k, size in sizes.items()}


def _best_overlaps(labels: Labels, others: Labels, k: int) -> NDArray[np.float64]:
    both = np.bincount(labels * k + others, minlength=k * k).reshape(k, k)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    overlaps, n_rows = both / np.maximum(either, 1), len(labels)
    of_the_rest = (n_rows - either) / np.maximum(n_rows - both, 1)
    is_dominant = both.sum(axis=1, keepdims=True) > _DOMINANT * n_rows
    return np.where(is_dominant, of_the_rest, overlaps).max(axis=1)
