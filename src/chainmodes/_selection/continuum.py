"""Telling separate groups from bands along one scale."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._methods.mixture.humps import TOUCHING, are_tiles, deepest_valley, is_one_hump, overlaps
from .._methods.mixture.projection import middle_ranks, principal_axes, standardised
from .._methods.mixture.search import Fit, Search
from .._table import Kind
from .._table.rows import column_blocks

_IN_LINE = 0.93  # of the variance between clusters
_THIN_MIDDLE = 0.42
_MOST_LEVELS = 8
_LOADING = 0.45


class Scores:
    """The columns that have a say, as standard scores: a number, a rank, or a line for each level."""

    def __init__(self, search: Search, weights: NDArray[np.float64]) -> None:
        self._search, self._weights = search, weights

    @cached_property
    def _lines(self) -> tuple[NDArray[np.float32], NDArray[np.intp]]:
        """The scores, and the used column of each. Clusters that stand apart never call for them."""
        schema, rows = self._search.unfitted.schema, self._search.rows
        categorical, numeric = map(np.flatnonzero, np.split(self._weights, [len(rows.codes)]))
        tables = [_code_scores(rows.codes[j], rows.weights, schema.used[j].kind) for j in categorical]
        sources = np.append(
            categorical.repeat(np.fromiter(map(len, tables), np.intp)), len(rows.codes) + numeric
        )
        scores, first = np.empty((len(sources), len(rows)), np.float32), 0
        for j, table in zip(categorical, tables, strict=True):
            scores[first : (first := first + len(table))] = table.take(rows.codes[j], axis=1)
        for lines in column_blocks(len(numeric), len(rows)):
            ranks = middle_ranks(rows.numbers[numeric[lines]])
            scores[first:][lines] = np.nan_to_num(standardised(ranks, rows.weights)[0])
        return scores, sources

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
        scores, sources = self._lines
        shares = fit.centres.posteriors(search.rows).T * search.rows.weights
        centres = shares @ scores.T / np.sqrt(shares.sum(axis=1, keepdims=True) + 1e-9)
        _, lengths, axes = np.linalg.svd(centres, full_matrices=False)
        places = axes[0] @ scores
        thirds = np.histogram(
            places.clip(*np.quantile(places, [0.02, 0.98])), 3, weights=search.rows.weights
        )[0]
        if thirds[1] < _THIN_MIDDLE * thirds[::2].min():  # two camps, with a few rows between them
            return False
        if len(centres) > 2:
            return bool(lengths[0] ** 2 > _IN_LINE * (lengths**2).sum())
        leaning = (np.isin(sources, r.columns) for r in fit.centres.remarks() if r.kind == "lean")
        return any(axes[0, items].sum() ** 2 > items.sum() / 2 for items in leaning)

    def along(self) -> list[int]:
        """The used columns on the first principal axis, strongest first, if it stands out from chance."""
        (scores, sources), weights = self._lines, self._search.rows.weights
        points = scores * np.sqrt(weights / weights.sum()).astype(np.float32)
        (variance,), (axis,) = principal_axes(lambda lines: lines @ points @ points.T, len(points), 1)
        loadings = np.abs(axis) * np.sqrt(max(variance, 0))
        columns = dict.fromkeys(sources[np.argsort(-loadings)[: (loadings > _LOADING).sum()]].tolist())
        by_chance = (1 + np.sqrt(len(points) / weights.sum())) ** 2  # Marchenko and Pastur's edge
        is_one_category = np.bincount(sources).max() > 1 and variance < 2 * by_chance
        return (
            list(columns) if variance > 1.3 * by_chance and len(columns) > 1 and not is_one_category else []
        )


def _code_scores(codes: NDArray, weights: NDArray, kind: Kind) -> NDArray[np.float32]:
    """The standard score of each code: by its rank, or on a line for each common level. A blank's is 0."""
    mass = np.bincount(codes, weights, 2)[1:]
    ranks, shares = np.arange(len(mass)), mass / (mass.sum() + 1e-300)
    is_ordered = kind is Kind.ORDINAL or len(mass) <= 2
    lines = ranks[None] if is_ordered else ranks == (-mass).argsort(kind="stable")[:_MOST_LEVELS, None]
    centred = lines - (lines * shares).sum(axis=1, keepdims=True)
    table = np.zeros((len(lines), len(mass) + 1), np.float32)
    table[:, 1:] = centred / np.sqrt((centred**2 * shares).sum(axis=1, keepdims=True) + 1e-12)
    return table
