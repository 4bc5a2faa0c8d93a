"""Each cluster's distribution of each lone column, from its counts."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .coding import Coding, Span

_PRIOR_ROWS = 2.0
_CHANCE_MARGIN = 1.5  # clusters are fitted to the rows, so they differ by more than given groups would
_LEAST_TRUST = 0.1
_STRAY_SHARE = 0.02
_N_REFITS = 2
_LEAST_SPREAD = 0.04  # about half a fine bin, in standard deviations of the column
_TINY = 1e-12


@dataclass(frozen=True, eq=False)
class Marginals:
    probabilities: NDArray[np.float64]
    """Shape (n_clusters, n_lone_cells). Those of a column's levels add up to 1, and a blank has 1."""
    trust: NDArray[np.float64]
    """For each column, the part of the clusters' differences that was kept."""


def estimate(coding: Coding, counts: NDArray, freedom: float, smoothing: float) -> Marginals:
    """Smooth toward the table, discount differences that chance explains, and fit curves to numbers.

    `freedom` is the χ² per level that chance alone would give: one less than the number of clusters if
    every row belongs to one, and less when rows are shared.
    """
    lone = coding.lone
    counts = counts[:, lone.cells] * lone.is_level
    sizes = lone.spread(lone.total(counts))
    table = lone.shares(counts.sum(axis=0) + (0.01 * smoothing + _TINY) * lone.is_level)
    prior_rows = _PRIOR_ROWS * smoothing + _TINY
    probabilities = (counts + prior_rows * table) / (sizes + prior_rows)
    trust = np.ones(coding.n_lone)
    if smoothing and len(counts) > 1 and not coding.is_numeric.all():
        surplus = counts - sizes * table
        probabilities, trust = _shrink(coding, probabilities, table, surplus, sizes, freedom, smoothing)
    if coding.scales:
        cells = coding.numeric.cells
        probabilities[:, cells] = _curves(coding, counts[:, cells], probabilities[:, cells], table[cells])
    probabilities[:, lone.blanks] = 1
    return Marginals(np.maximum(probabilities, 1e-30, out=probabilities), trust)


def _shrink(
    coding: Coding,
    probabilities: NDArray,
    table: NDArray,
    surplus: NDArray,
    sizes: NDArray,
    freedom: float,
    smoothing: float,
) -> tuple[NDArray, NDArray]:
    """Keep the share 1 − chance/χ² of each column's differences from the table (James and Stein, 1961).

    On an ordered scale, the trend from low to high levels and the rest are judged apart.
    """
    lone, n_free = coding.lone, np.maximum(coding.n_levels[: coding.n_lone] - 1, 1)
    chi2 = lone.total((surplus**2 / (sizes * table + _TINY)).sum(axis=0))
    # Where no column stands out, as at the start of a run, the best of them must be left room to grow.
    chance = min(_CHANCE_MARGIN * smoothing * freedom, (chi2 / n_free).max() / 4)

    def trusted(chi2: NDArray, n_free: NDArray | int) -> NDArray:
        kept = np.maximum(1 - chance * n_free / np.maximum(chi2, _TINY), _LEAST_TRUST)
        return np.where(coding.is_numeric, 1, kept)

    trust, differences = trusted(chi2, n_free), probabilities - table
    if not coding.ranks.any():
        return table + lone.spread(trust) * differences, trust
    scores = _standardised(lone, coding.ranks, table)
    trend = table * scores * lone.spread(lone.total(differences * scores))
    trend_chi2 = (lone.total(surplus * scores) ** 2 / (sizes[:, lone.blanks] + _TINY)).sum(axis=0)
    rest_trust = trusted(chi2 - trend_chi2, n_free - (trend_chi2 > 0))
    shrunk = (
        table + lone.spread(trusted(trend_chi2, 1)) * trend + lone.spread(rest_trust) * (differences - trend)
    )
    # A straight trend can pass below zero at the far end of the scale.
    return lone.shares(np.maximum(shrunk, np.minimum(probabilities, _LEAST_TRUST * table))), trust


def _standardised(span: Span, values: NDArray, shares: NDArray) -> NDArray:
    centred = values - span.spread(span.total(values * shares))
    return centred / span.spread(np.sqrt(span.total(centred**2 * shares)) + _TINY)


def _curves(coding: Coding, counts: NDArray, frequencies: NDArray, table: NDArray) -> NDArray:
    """Spread what a cluster has on a column's curve as a bell, plus a few strays that follow the table.

    The strays keep one odd number from deciding a row. They must not widen the bell, so it is fitted again
    to the counts that it explains.
    """
    span, on_curve = coding.numeric, coding.on_curve
    counts = counts * on_curve
    stray_share = span.spread(_STRAY_SHARE + 1 / (span.total(counts) + 2))
    strays = stray_share * span.shares(table * on_curve)
    bells = (1 - stray_share) * _bells(coding, counts)
    for _ in range(_N_REFITS):
        bells = (1 - stray_share) * _bells(coding, counts * bells / (bells + strays + 1e-300))
    return np.where(on_curve, (bells + strays) * span.spread(span.total(frequencies * on_curve)), frequencies)


def _bells(coding: Coding, counts: NDArray) -> NDArray:
    """Each bin's probability under the normal distribution that has the counts' mean and variance.

    Unlike a density this is bounded, so no cluster gains by closing in on one repeated value.
    """
    span, positions = coding.numeric, coding.positions
    sizes = span.total(counts)
    means = span.spread(span.total(counts * positions) / (sizes + _TINY))
    squares = span.total(counts * (positions - means) ** 2)
    pooled = squares.sum(axis=0) / (sizes.sum(axis=0) + _TINY)
    spreads = np.sqrt((squares + _PRIOR_ROWS * pooled) / (sizes + _PRIOR_ROWS) + _LEAST_SPREAD**2)
    z = (coding.upper_bounds - means) / span.spread(spreads)
    below = np.tanh(np.sqrt(2 / np.pi) * z * (1 + 0.044715 * z * z)) / 2  # Φ(z) − ½, to within 0.0002
    return np.diff(below, prepend=0).clip(0) * coding.on_curve
