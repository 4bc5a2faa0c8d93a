"""Telling separate groups from bands along one scale."""

import numpy as np
from numpy.typing import NDArray

from .._methods.mixture.humps import TOUCHING, are_tiles, deepest_valley, is_one_hump, overlaps
from .._methods.mixture.projection import middle_ranks, principal_axes, standardised
from .._methods.mixture.search import Fit, Search
from .._table import Kind

_IN_LINE = 0.93  # of the variance between clusters
_THIN_MIDDLE = 0.42
_MOST_LEVELS = 8
_LOADING = 0.45
_BLOCK = 32  # lines that stay in the cache


class Scores:
    """The columns that have a say, as standard scores: a number, a rank, or a line for each level."""

    def __init__(self, search: Search, weights: NDArray[np.float64]) -> None:
        schema, rows = search.unfitted.schema, search.rows
        lines: list[NDArray] = []
        sources: list[int] = []
        ranks = iter(middle_ranks(rows.numbers[weights[len(rows.codes) :] != 0]))
        for j in np.flatnonzero(weights).tolist():
            if j >= len(rows.codes):
                own = [next(ranks)]
            else:
                codes, column = np.where(rows.codes[j], rows.codes[j], np.nan), schema.used[j]
                levels = (
                    1 + np.argsort(-np.bincount(rows.codes[j], minlength=2)[1:], kind="stable")[:_MOST_LEVELS]
                )
                is_ordered = column.kind is Kind.ORDINAL or len(levels) <= 2
                own = [codes] if is_ordered else list(0 * codes + (codes == levels[:, None]))
            lines, sources = lines + own, sources + [j] * len(own)
        self._search, self._sources = search, np.array(sources)
        self._scores = np.zeros((len(lines), len(rows)), np.float32)
        for first in range(0, len(lines), _BLOCK):
            block = standardised(np.array(lines[first : first + _BLOCK]), rows.weights)[0]
            np.copyto(self._scores[first : first + _BLOCK], block, where=block == block)

    def are_bands(self, fit: Fit) -> bool:
        """Whether the clusters only shape one hump, or lie in a line with each running into the next.

        Two clusters always lie in a line. They are bands if they only part people who lean high and low.
        """
        search = self._search
        if are_tiles(search, fit):
            return True
        if deepest_valley(overlaps(search, fit)) < TOUCHING:
            return False
        if is_one_hump(search, fit):
            return True
        shares = fit.centres.posteriors(search.rows).T * search.rows.weights
        centres = shares @ self._scores.T / np.sqrt(shares.sum(axis=1, keepdims=True) + 1e-9)
        _, lengths, axes = np.linalg.svd(centres, full_matrices=False)
        places = axes[0] @ self._scores
        thirds = np.histogram(
            places.clip(*np.quantile(places, [0.02, 0.98])), 3, weights=search.rows.weights
        )[0]
        if thirds[1] < _THIN_MIDDLE * thirds[::2].min():  # two camps, with a few rows between them
            return False
        if len(centres) > 2:
            return bool(lengths[0] ** 2 > _IN_LINE * (lengths**2).sum())
        leaning = (np.isin(self._sources, r.columns) for r in fit.centres.remarks() if r.kind == "lean")
        return any(axes[0, items].sum() ** 2 > items.sum() / 2 for items in leaning)

    def along(self) -> list[int]:
        """The used columns on the first principal axis, strongest first, if it stands out from chance."""
        weights = self._search.rows.weights
        points = self._scores * np.sqrt(weights / weights.sum()).astype(np.float32)
        (variance,), (axis,) = principal_axes(lambda lines: lines @ points @ points.T, len(points), 1)
        loadings = np.abs(axis) * np.sqrt(max(variance, 0))
        columns = dict.fromkeys(self._sources[np.argsort(-loadings)[: (loadings > _LOADING).sum()]].tolist())
        by_chance = (1 + np.sqrt(len(points) / weights.sum())) ** 2  # Marchenko and Pastur's edge
        is_one_category = np.bincount(self._sources).max() > 1 and variance < 2 * by_chance
        return (
            list(columns) if variance > 1.3 * by_chance and len(columns) > 1 and not is_one_category else []
        )
