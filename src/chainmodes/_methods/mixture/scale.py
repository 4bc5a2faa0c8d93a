"""A numeric column as fine bins, most of which lie along a scale that evens out its skew."""

from collections.abc import Callable
from dataclasses import dataclass, fields
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..._saved import Saved
from ..binning import N_BINS

_N_STEPS = 56
_FEWEST_ON_CURVE = 4  # a curve has two parameters, which saves nothing on fewer bins
_SPIKE_SHARE = 0.1
_FAR = np.array([0.125, 1.0])  # the edges of far-out bins, in widths of the usual range beyond its ends
_SHIFTS = np.array([1, 0.3, 0.1, 0.03, 0.01, 0.003])
_LEAST_GAIN = 0.05  # nats per row, for which a logarithm is worth taking
_MOST_GAPS = 2

Warp = Callable[[NDArray], NDArray]


@dataclass(frozen=True, eq=False)
class Scale:
    edges: NDArray[np.float32]
    """The inclusive upper bound of every bin but the last."""
    positions: NDArray[np.float64]
    """Where each bin lies on the scale, in standard deviations from the column's mean."""
    on_curve: NDArray[np.bool_]
    """False for a bin that holds a spike or lies far out, and so keeps a frequency of its own."""
    cuts: NDArray[np.int64]
    """Which edges also bound the few coarse bins that chains read."""
    extent: NDArray[np.float32]
    """The lowest and highest number seen."""

    @classmethod
    def of(cls, numbers: NDArray[np.float32], weights: NDArray[np.float64]) -> Self:
        filled = ~np.isnan(numbers)
        values, inverse = np.unique(numbers[filled] if filled.any() else np.float32(0), return_inverse=True)
        mass = np.bincount(inverse, weights[filled]) if filled.any() else np.ones(1)
        is_spike = _spikes(mass)
        usual, usual_mass = values[~is_spike].astype(np.float64), mass[~is_spike]

        warp, unwarp = _straightening(usual, usual_mass)
        low, high = _usual_range(warp(usual), usual_mass)
        far = unwarp(np.concatenate([low - (high - low) * _FAR, high + (high - low) * _FAR]))
        steps = _between(usual, unwarp(np.linspace(low, high, _N_STEPS + 1)[1:-1]))
        spikes = values[is_spike]
        bounds = np.concatenate([steps, far.clip(-1e30, 1e30), np.nextafter(spikes, -np.inf), spikes])
        edges = np.unique(bounds.astype(np.float32))

        bins = np.searchsorted(edges, values)
        places = warp(values.astype(np.float64)).clip(low, high)
        is_on_curve = ~is_spike & (far[0] < values) & (values <= far[len(_FAR)])
        on_curve = np.bincount(bins, is_on_curve, len(edges) + 1) > 0
        on_curve &= on_curve.sum() >= _FEWEST_ON_CURVE
        bin_mass = np.bincount(bins, mass, len(on_curve))
        positions = _positions(np.bincount(bins, mass * places, len(on_curve)), bin_mass, on_curve)
        return cls(edges, positions, on_curve, _coarse_cuts(bin_mass), values[[0, -1]])

    @classmethod
    def restore(cls, saved: Saved) -> Self:
        edges = saved["edges"].array(np.float32, (None,))
        cuts = saved["cuts"].array(np.int64, (None,), 0, len(edges) - 1)
        saved.require(
            len(edges) < 255 and (np.diff(cuts) > 0).all(), "has too many bins, or cuts out of order"
        )
        positions = saved["positions"].array(np.float64, (len(edges) + 1,), -1e6, 1e6)
        on_curve = saved["on_curve"].array(np.bool_, positions.shape)
        return cls(edges, positions, on_curve, cuts, saved["extent"].array(np.float32, (2,)))

    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def bounds(self) -> NDArray[np.float64]:
        """The bins' bounds on the scale. The curve's end bins take its tails; bins off it have no width."""
        places = self.positions[self.on_curve]
        between = np.concatenate([[-np.inf], (places[1:] + places[:-1]) / 2, [np.inf]])
        return between[np.concatenate([[0], np.cumsum(self.on_curve)])]


def _quantiles(values: NDArray, mass: NDArray, shares: Any) -> NDArray:
    cumulative = np.cumsum(mass)
    return values[np.searchsorted(cumulative[:-1], np.multiply(shares, cumulative[-1]))]


def _spikes(mass: NDArray) -> NDArray[np.bool_]:
    """Common values that tower over their neighbours, as zero does among amounts. Never all of them."""
    padded = np.pad(mass, 1)
    neighbours = np.maximum(padded[:-2], padded[2:])
    return (mass > _SPIKE_SHARE * mass.sum()) & (mass > 3 * neighbours) & (neighbours > 0)


def _straightening(values: NDArray, mass: NDArray) -> tuple[Warp, Warp]:
    """The shifted logarithm under which the column is most nearly normal, if any helps, and its inverse.

    Otherwise a long tail would be cut off as a cluster. The logarithm is taken as an inverse hyperbolic
    sine, which goes on below zero.
    """
    points = _quantiles(values, mass, np.linspace(0.01, 0.99, 99))
    if points[0] < points[-1]:
        shifts = _SHIFTS * (points[-1] - points[0])
        logs = np.log(points - points[0] + shifts[:, None])
        # Small clusters to the right of a large one look like a tail, until the gaps are allowed for.
        costs = np.array([_misfit(np.vstack([points, logs]), n_gaps) for n_gaps in range(_MOST_GAPS + 1)])
        costs[:, 1:] += logs.mean(axis=1)  # the Jacobian
        gains = np.minimum(*(cost[0] - cost[1:] for cost in (costs[0], costs.min(axis=0))))
        if gains.max() > _LEAST_GAIN:
            shift = shifts[gains.argmax()]
            origin, unit = points[0] - shift, shift / 2
            return lambda x: np.arcsinh((x - origin) / unit), lambda z: np.sinh(z) * unit + origin
    return np.asarray, np.asarray


def _misfit(lines: NDArray, n_gaps: int) -> NDArray[np.float64]:
    """The cost of each line of sorted points as normal groups of one variance, parted at its widest gaps."""
    is_parted = np.argsort(np.argsort(-np.diff(lines), kind="stable")) < n_gaps
    groups = np.cumsum(np.insert(is_parted, 0, True, axis=1)).reshape(lines.shape) - 1
    sizes = np.bincount(groups.ravel())
    means = np.bincount(groups.ravel(), lines.ravel()) / sizes
    variance = ((lines - means[groups]) ** 2).mean(axis=1) + (1e-3 * np.ptp(lines, axis=1)) ** 2
    return np.log(variance) / 2 - np.log(sizes[groups]).mean(axis=1)


def _usual_range(places: NDArray, mass: NDArray) -> tuple[float, float]:
    """Nearly the whole range, unless stray values would stretch it and leave few bins for the rest."""
    low, lower, upper, high = _quantiles(places, mass, [0.002, 0.05, 0.95, 0.998])
    if lower < upper:
        return max(low, 2 * lower - upper), min(high, 2 * upper - lower)
    return places[0], places[-1]


def _between(values: NDArray, marks: NDArray) -> NDArray:
    """Marks moved midway between values, so that rounded numbers leave no bins empty."""
    above = np.searchsorted(values, marks, side="right")
    above = above[(above > 0) & (above < len(values))]
    return (values[above - 1] + values[above]) / 2


def _positions(sums: NDArray, mass: NDArray, on_curve: NDArray[np.bool_]) -> NDArray[np.float64]:
    """Each bin's mean place, standardised on the curve. An empty bin lies with its neighbours."""
    seen = np.flatnonzero(mass)
    places = np.interp(np.arange(len(mass)), seen, sums[seen] / mass[seen])
    weights = mass * on_curve if on_curve.any() else mass
    places -= np.average(places, weights=weights)
    return places / (np.sqrt(np.average(places**2, weights=weights)) or 1.0)


def _coarse_cuts(mass: NDArray) -> NDArray[np.int64]:
    """The edges after which the bins' middle ranks enter another quantile."""
    seen = np.flatnonzero(mass)
    ranks = (np.cumsum(mass) - mass / 2)[seen] / mass.sum()
    return seen[:-1][np.diff(np.floor(ranks * N_BINS)) > 0]
