"""What numbers have in common within every cluster: with categories, and with each other."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..._table import Rows
from .families import Categorical, Gaussian
from .families.measures import Offset
from .model import Mixture
from .search import Fit, Search

_MOST_LEVELS = 32
_MOST_CELLS = 256
_PRIOR_ROWS = 20.0
_LEAST_GAIN = 0.1  # nats per row
_TOGETHER = 0.7  # the correlation from which two numbers are said to move together


def with_offsets(search: Search, fit: Fit) -> Search | None:
    """A search on the numbers less what categories explain of them within the clusters of `fit`.

    Males weigh more in every species, and that is no reason to part them. There is none if they explain
    little.
    """
    mixture, rows = search.unfitted, search.rows
    sources = [
        column.source
        for family in mixture.of_type(Categorical)
        for column in family.coding.columns
        if column.is_plain and column.n_levels <= _MOST_LEVELS
    ]
    if not sources or not mixture.of_type(Gaussian):
        return None
    posteriors, gain = fit.centres.posteriors(rows).T.astype(np.float32), 0.0
    for family in mixture.of_type(Gaussian):
        offsets, own_gain = _regress(family, rows, sources, mixture.schema.n_levels, posteriors)
        shifted = Gaussian.unfitted(replace(family.measures, offsets=offsets), family.weight)
        mixture, gain = mixture.swapped(family, shifted), gain + own_gain
    return replace(search, unfitted=mixture) if gain > _LEAST_GAIN * search.n_rows else None


def _regress(
    family: Gaussian, rows: Rows, sources: list[int], n_levels: NDArray, posteriors: NDArray[np.float32]
) -> tuple[tuple[Offset, ...], float]:
    """Ridge regression on levels and clusters at once; and what it gains, less the penalty."""
    sources = [j for j, end in zip(sources, n_levels[sources].cumsum(), strict=True) if end <= _MOST_CELLS]
    roots, k = np.sqrt(rows.weights).astype(np.float32), len(posteriors)
    lines = [rows.codes[j] == np.arange(n_levels[j] + 1)[:, None] for j in sources]
    design, numbers = np.vstack([posteriors, *lines]) * roots, family.points(rows).values * roots
    gram, products = (design @ design.T).astype(np.float64), (design @ numbers.T).astype(np.float64)
    scatter = numbers @ numbers.T + np.diag(family.measures.floors * rows.weights.sum())
    ridged = gram + np.diag(np.where(np.arange(len(gram)) < k, 1e-3, _PRIOR_ROWS))
    effects, of_clusters = np.linalg.solve(ridged, products), np.linalg.solve(ridged[:k, :k], products[:k])
    before, after = (
        np.linalg.slogdet(scatter - each.T @ products[: len(each)])[1] for each in (of_clusters, effects)
    )
    gain = rows.weights.sum() * (before - after) / 2 - len(numbers) * (n_levels[sources] - 1).sum()
    shifts = np.split(effects[k:].T.astype(np.float32), np.cumsum(list(map(len, lines)))[:-1], axis=1)
    return tuple(Offset(j, each.copy()) for j, each in zip(sources, shifts, strict=True)), float(gain)


def with_remarks(mixture: Mixture, rows: Rows) -> Mixture:
    """The mixture, with a note of what moves together within its clusters."""
    labels = mixture.assign(rows)[0]
    families = (
        replace(family, together=_together(family, rows, labels)) if isinstance(family, Gaussian) else family
        for family in mixture.families
    )
    return replace(mixture, families=tuple(families))


def _together(family: Gaussian, rows: Rows, labels: NDArray) -> tuple[tuple[int, ...], ...]:
    measures, k = family.measures, len(family.means)
    sources = [scale.source for scale in measures.scales]
    residuals, sizes = (
        np.nan_to_num(measures.standardised(rows)),
        np.bincount(labels, rows.weights, k) + 1e-300,
    )
    for line in residuals:
        line -= (np.bincount(labels, line * rows.weights, k) / sizes)[labels]
    residuals *= np.sqrt(rows.weights).astype(np.float32)
    residuals /= np.linalg.norm(residuals, axis=1, keepdims=True) + 1e-30
    remarks, is_free = [], np.ones(len(sources), bool)
    are_close = np.abs(residuals @ residuals.T) > max(_TOGETHER, 4 / np.sqrt(len(rows)))
    for line in are_close[np.argsort(-are_close.sum(axis=1), kind="stable")]:
        if (members := line & is_free).sum() > 1:
            remarks.append(tuple(np.compress(members, sources).tolist()))
            is_free &= ~members
    return tuple(remarks)
