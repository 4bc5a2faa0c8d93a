"""Parting a numeric column into ordinary values, on a scale that evens out their skew, and special ones."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ..._table import Column, Rows
from ..binning import distinct_numbers
from .families.coding import Coded
from .families.measures import Scale

_FEWEST_VALUES = 4  # a mean and a variance save nothing on fewer
_SPIKE_SHARE = 0.1
_SHIFTS = np.array([1, 0.3, 0.1, 0.03, 0.01, 0.003])
_PERCENTILES = np.linspace(0.01, 0.99, 99)
_LEAST_GAIN = 0.05  # nats per row, for which a logarithm is worth taking
_LEAST_JOINT_GAIN = 0.02
_MOST_GAPS = 2


def parted(
    source: int, numbers: NDArray[np.float32], weights: NDArray, is_least_special: bool = False
) -> tuple[Scale | None, Coded | None]:
    """The scale of the ordinary values, and the codes of spikes and outliers. A column may lack either.

    Zero among amounts is a category, and a mistyped number should not stretch the scale.
    """
    values, mass = distinct_numbers(numbers, weights)
    if len(values) < 2:
        return None, None
    is_spike = spikes(mass)
    is_spike[0] |= is_least_special
    if np.count_nonzero(~is_spike) < _FEWEST_VALUES:
        return None, _coded(source, values, values, ())
    usual, mass = values[~is_spike].astype(np.float64), mass[~is_spike]
    scale = Scale(source, 0, 0, *_logarithm(usual, mass), tuple(values[is_spike].tolist()))
    low, high = np.array(_fences(scale, usual, mass)).clip(-1e30, 1e30).astype(np.float32)
    has_special = scale.spikes or values[0] < low or values[-1] > high
    coded = _coded(source, values, values[is_spike], (low, high)) if has_special else None
    return scale._replace(low=float(low), high=float(high)), coded


def with_common_logarithm(scales: list[Scale], columns: list[Column], rows: Rows) -> list[Scale]:
    """The scales, or plain logarithms where those make positive columns lie straighter against each other.

    Measurements that all grow with size are hardly skewed one by one, yet only their logarithms differ by a
    constant.
    """
    zeros = [float(column.encode_numbers(np.zeros(1))[0]) for column in columns]
    cells = np.array([scale._replace(origin=0, unit=0).ordinary(rows) for scale in scales], np.float64)
    least = np.fmin.reduce(cells, axis=1) - zeros
    logs = [
        s._replace(origin=zero, unit=float(gap) / 10)
        for s, zero, gap in zip(scales, zeros, least, strict=True)
    ]
    if not (p := int((is_positive := least > 1e-12).sum())):
        return scales
    positive = np.flatnonzero(is_positive).tolist()
    choices = [each[j] for each in (scales, logs) for j in positive]
    cells = np.tile(cells[positive], (2, 1))
    straight = np.array([scale.straightened(line) for scale, line in zip(choices, cells, strict=True)])
    slopes = [
        -np.log(np.hypot(x - s.origin, s.unit)) if s.unit else 0 * x
        for s, x in zip(choices, cells, strict=True)
    ]
    shares = np.where(np.isnan(cells), 0, rows.weights)
    shares /= shares.sum(axis=1, keepdims=True)
    centred = np.nan_to_num(straight - np.nansum(shares * straight, axis=1, keepdims=True)) * np.sqrt(shares)
    deviations = np.linalg.norm(centred, axis=1) + 1e-30
    correlations = centred @ centred.T / np.outer(deviations, deviations) + 1e-3 * np.eye(2 * p)
    alone = np.log(deviations) - np.nansum(shares * slopes, axis=1)
    # A greater gain for a column on its own has been judged already, with its gaps allowed for.
    losses = np.maximum(alone[p:] - alone[:p], -_LEAST_GAIN) + _LEAST_JOINT_GAIN

    def cost(is_log: NDArray[np.bool_]) -> float:
        chosen = np.arange(p) + p * is_log
        return float(np.linalg.slogdet(correlations[np.ix_(chosen, chosen)])[1] / 2 + losses[is_log].sum())

    is_log = min(np.zeros(p, bool), np.ones(p, bool), key=cost)
    for flip in np.eye(p, dtype=bool) if is_log.any() else ():
        is_log = min(is_log, is_log ^ flip, key=cost)
    taken = np.compress(is_log, positive).tolist()
    return [logs[j] if j in taken else scale for j, scale in enumerate(scales)]


def _coded(source: int, values: NDArray[np.float32], towering: NDArray[np.float32], fences: tuple) -> Coded:
    """A code for the ordinary values within `fences`, and one for each other bin that holds any values."""
    starts = np.nextafter(np.array([*towering, *fences[:1]], np.float32), -np.inf)
    edges = np.unique(np.concatenate([starts, towering, fences[1:]]).astype(np.float32))
    uppers, is_seen = (
        np.append(edges, np.inf),
        np.bincount(np.searchsorted(edges, values), minlength=len(edges) + 1) > 0,
    )
    low, high = fences or (np.inf, -np.inf)
    is_ordinary = (low <= uppers) & (uppers <= high) & ~np.isin(uppers, towering)
    is_special = is_seen & ~is_ordinary
    lookup = np.append(0, is_ordinary + is_special * (bool(fences) + is_special.cumsum()))
    bounds = np.concatenate(
        [[min(values[0], edges[0])], edges, [max(values[-1], edges[-1])]], dtype=np.float32
    )
    return Coded(source, lookup, bounds, ordinary=int(bool(fences)))


def _quantiles(values: NDArray, mass: NDArray, shares: Any) -> NDArray:
    cumulative = mass.cumsum()
    return values[cumulative[:-1].searchsorted(np.multiply(shares, cumulative[-1]))]


def spikes(mass: NDArray) -> NDArray[np.bool_]:
    """Common values that tower over their neighbours."""
    padded = np.concatenate([[0], mass, [0]])
    return (mass > _SPIKE_SHARE * mass.sum()) & (mass > 3 * np.maximum(padded[:-2], padded[2:]))


def _logarithm(values: NDArray, mass: NDArray) -> tuple[float, float]:
    """The origin and unit of the shifted logarithm that makes the column most nearly normal, or zeros.

    Otherwise a long tail would be cut off as a cluster.
    """
    points = _quantiles(values, mass, _PERCENTILES)
    if points[0] == points[-1]:
        return 0.0, 0.0
    # A shift below one step would only make a cluster of the lowest value.
    shifts = np.maximum(_SHIFTS * (points[-1] - points[0]), values[values > points[0]][0] - points[0])
    logs = np.log(points - points[0] + shifts[:, None])
    lines, jacobians = np.vstack([points, logs]), np.append(0, logs.mean(axis=1))
    costs = np.log(lines.std(axis=1)) + jacobians
    gains = costs[0] - costs[1:]
    if gains.max() > _LEAST_GAIN:
        # Small clusters to the right of a large one look like a tail, until the gaps are allowed for.
        costs = np.min([costs, *(_misfit(lines, n + 1) + jacobians for n in range(_MOST_GAPS))], axis=0)
        gains = np.minimum(gains, costs[0] - costs[1:])
    shift = float(shifts[gains.argmax()])
    return (float(points[0]) - shift, shift / 2) if gains.max() > _LEAST_GAIN else (0.0, 0.0)


def _misfit(lines: NDArray, n_gaps: int) -> NDArray[np.float64]:
    """The cost of each line of sorted points as normal groups of one variance, parted at its widest gaps."""
    is_parted = np.argsort(np.argsort(-np.diff(lines), kind="stable")) < n_gaps
    groups = np.cumsum(np.insert(is_parted, 0, True, axis=1)).reshape(lines.shape) - 1
    sizes = np.bincount(groups.ravel())
    means = np.bincount(groups.ravel(), lines.ravel()) / sizes
    variance = ((lines - means[groups]) ** 2).mean(axis=1) + (1e-3 * np.ptp(lines, axis=1)) ** 2
    return np.log(variance) / 2 - np.log(sizes[groups]).mean(axis=1)


def _fences(scale: Scale, values: NDArray, mass: NDArray) -> NDArray[np.float64]:
    """Nearly the whole range, unless outliers stretch it; and then as much again on either side."""
    places = scale.straightened(values)
    low, lower, upper, high = _quantiles(places, mass, [0.002, 0.05, 0.95, 0.998])
    low, high = (
        (max(low, 2 * lower - upper), min(high, 2 * upper - lower)) if lower < upper else places[[0, -1]]
    )
    fences = np.array([2 * low - high, 2 * high - low])
    return np.sinh(fences.clip(-60, 60)) * scale.unit + scale.origin if scale.unit else fences
