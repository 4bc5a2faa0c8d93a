"""A mixture of model format 1, which saved counts and derived its probabilities on loading.

That estimator is frozen here. Each number was some 60 fine bins under a normal curve, and chains read it as
five coarse bins. Both become categorical columns, the fine one within the groups of the coarse one.
"""

import re
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._kernels.chains import chain_lifts
from ..._saved import Saved
from ..._table import Column, Kind, Rows, Schema
from ..cells import Cells
from ..centres import means_of
from .families import Categorical
from .families.chains import MOST_LEVELS, Evidence, pair_layout
from .families.coding import Coded, Coding
from .model import Mixture

_NUMBER = re.compile(r"[+-]?((0|[1-9]\d*)(\.\d*)?|\.\d+)([eE][+-]?\d{1,3})?")


class _Bins(NamedTuple):
    fine: Coded
    coarse: Coded
    positions: NDArray[np.float64]
    on_curve: NDArray[np.bool_]


def upgraded_mixture(schema: Schema, k: int, saved: Saved) -> dict[str, Any]:
    """The format-2 state of the same mixture."""
    n_plain, n_used = len(schema.categorical), len(schema.used)
    numbers = [
        _bins(j, scale) for j, scale in enumerate(saved["scales"].entries(len(schema.numeric)), n_plain)
    ]
    plain = [Coded(j, np.arange(n + 1)) for j, n in enumerate(schema.n_levels)]
    coding = Coding((*plain, *(bins.coarse for bins in numbers), *(bins.fine for bins in numbers)))
    pairs = saved["pairs"].array(np.int64, (None, 2), 0, len(coding.columns) - 1)
    pairs -= len(numbers) * (pairs >= n_used)  # the coarse bins came last
    saved["pairs"].require(
        (coding.n_levels[pairs] <= MOST_LEVELS).all(), "name a column that cannot be chained"
    )
    cells = Cells.of_columns(np.delete(coding.n_levels, range(n_plain, n_used)))
    layout, unit = pair_layout(coding, pairs), saved["unit"].number(1e-300, 1)
    counts = saved["counts"].array(np.float64, (k, len(cells) + layout.offsets[-1]), 0, 1e100) / unit
    sums, smoothing = (
        saved["sums"].array(np.float64, (k, len(numbers) + 1, 2)),
        saved["smoothing"].number(0, 1e6),
    )
    saved["sums"].require((sums[:, -1] >= 0).all(), "gives a cluster a negative size")
    sizes, certain = sums[:, -1].T
    freedom = max((certain / (sizes + 1e-300)).sum() - 1, 0)
    lines = _probabilities(
        schema, [cells.of_chain(counts, j)[:, 1:] for j in range(n_used)], numbers, freedom, smoothing
    )
    coarse = [
        line @ np.eye(bins.coarse.n_levels)[bins.fine.groups[1 : line.shape[1] + 1] - 1]
        for line, bins in zip(lines[n_plain:], numbers, strict=True)
    ]
    within = [
        line / whole[:, bins.fine.groups[1 : line.shape[1] + 1] - 1]
        for line, whole, bins in zip(lines[n_plain:], coarse, numbers, strict=True)
    ]
    factors = np.hstack([np.insert(line, 0, 1, axis=1) for line in (*lines[:n_plain], *coarse, *within)])
    together = np.ascontiguousarray(counts[:, len(cells) :])
    forests = replace(Evidence.of_counts(coding, layout, together), n_columns=n_used).forests()
    if len(pairs):
        lifts = chain_lifts(together, layout, forests.children, factors, coding.starts, 4 * smoothing + 1e-12)
        factors = np.hstack([factors, lifts])
    weights = saved["weights"].array(np.float64, (n_used,), 0, 1e30)[
        [column.source for column in coding.columns]
    ]
    family = replace(Categorical.unfitted(coding, weights, pairs), factors=factors, forests=forests)
    padded = sizes / unit + 4 * smoothing + 1e-12
    centroids = Rows(
        cells.modes(counts, n_plain).T.astype(schema.dtype), means_of(sums[:, :-1], np.array(np.nan)).T
    )
    return Mixture(schema, (family,), smoothing, padded / padded.sum(), (), centroids).state()


def _bins(source: int, saved: Saved) -> _Bins:
    edges, extent = saved["edges"].array(np.float32, (None,)), saved["extent"].array(np.float32, (2,))
    cuts = saved["cuts"].array(np.int64, (None,), 0, len(edges) - 1)
    saved.require(len(edges) < 254 and (np.diff(cuts) > 0).all(), "has too many bins, or cuts out of order")
    fine, coarse = np.arange(len(edges) + 2), np.arange(len(cuts) + 2)
    groups = np.append((fine > 0) + np.searchsorted(cuts, fine - 1), coarse)
    return _Bins(
        Coded(source, fine, np.insert(extent, 1, edges), parent=source, groups=groups),
        Coded(source, coarse, np.insert(extent, 1, edges[cuts])),
        saved["positions"].array(np.float64, (len(edges) + 1,), -1e6, 1e6),
        saved["on_curve"].array(np.bool_, (len(edges) + 1,)),
    )


def _probabilities(
    schema: Schema, counts: list[NDArray], numbers: list[_Bins], freedom: float, smoothing: float
) -> list[NDArray]:
    """Each used column's, shape (n_clusters, n_levels)."""
    prior_rows, n_plain = 2 * smoothing + 1e-12, len(schema.categorical)
    tables = [_shares(own.sum(axis=0) + 0.01 * smoothing + 1e-12) for own in counts]
    lines = [_shares(own + prior_rows * table) for own, table in zip(counts, tables, strict=True)]
    if smoothing and len(counts[0]) > 1:
        expected = [np.outer(own.sum(axis=1), table) for own, table in zip(counts, tables, strict=True)]
        chi2 = [((own - e) ** 2 / (e + 1e-12)).sum() for own, e in zip(counts, expected, strict=True)]
        n_free = [max(len(table) - 1, 1) for table in tables]
        chance = min(1.5 * smoothing * freedom, np.divide(chi2, n_free).max() / 4)
        are_ordered = list(map(_is_ordered, schema.categorical))
        for j, table in enumerate(tables[:n_plain]):
            scores = np.arange(len(table)) * are_ordered[j]
            scores = (scores - scores @ table) / (np.sqrt((scores - scores @ table) ** 2 @ table) + 1e-12)
            trend = np.outer((lines[j] - table) @ scores, table * scores)
            linear = (((counts[j] - expected[j]) @ scores) ** 2 / (counts[j].sum(axis=1) + 1e-12)).sum()
            evidence = np.maximum([linear, chi2[j] - linear], 1e-12)
            kept = np.maximum(1 - chance * np.array([1, n_free[j] - (linear > 0)]) / evidence, 0.1)
            shrunk = table + kept[0] * trend + kept[1] * (lines[j] - table - trend)
            lines[j] = _shares(np.maximum(shrunk, np.minimum(lines[j], 0.1 * table)))
    for j, bins in enumerate(numbers, n_plain):
        own, on_curve = counts[j] * bins.on_curve, bins.on_curve
        share = 0.02 + 1 / (own.sum(axis=1, keepdims=True) + 2)
        outliers, curves = share * _shares(tables[j] * on_curve), (1 - share) * _normal(bins, own)
        for _ in range(2):
            curves = (1 - share) * _normal(bins, own * curves / (curves + outliers + 1e-300))
        lines[j] = np.where(on_curve, (curves + outliers) * (lines[j] @ on_curve)[:, None], lines[j])
    return [np.maximum(line, 1e-30) for line in lines]


def _normal(bins: _Bins, counts: NDArray) -> NDArray:
    """Each bin's probability under the normal distribution that has the counts' mean and variance."""
    sizes, places = counts.sum(axis=1, keepdims=True), bins.positions[bins.on_curve]
    means = counts @ bins.positions[:, None] / (sizes + 1e-12)
    squares = (counts * (bins.positions - means) ** 2).sum(axis=1, keepdims=True)
    deviations = np.sqrt((squares + 2 * squares.sum() / (sizes.sum() + 1e-12)) / (sizes + 2) + 0.04**2)
    between = np.concatenate([[-np.inf], (places[1:] + places[:-1]) / 2, [np.inf]])
    z = (between[np.append(0, bins.on_curve.cumsum())] - means) / deviations
    return np.diff(np.tanh(np.sqrt(2 / np.pi) * z * (1 + 0.044715 * z * z)) / 2).clip(0) * bins.on_curve


def _is_ordered(column: Column) -> bool:
    if len(column.levels) < 3 or column.levels[-1] is None:
        return False
    return column.kind is Kind.ORDINAL or all(map(_is_number, column.levels))


def _is_number(level: Any) -> bool:
    return not isinstance(level, bool) and bool(_NUMBER.fullmatch(str(level)))


def _shares(values: NDArray) -> NDArray:
    return values / (values.sum(axis=-1, keepdims=True) + 1e-300)
