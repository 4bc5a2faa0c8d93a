"""Whether there are valleys between a fit's clusters, or they only draw the shape of one hump."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from .chance import CLEARLY, earned_by_shapes, margin, shuffled
from .families import Gaussian
from .search import Fit, Search

TOUCHING = 0.08  # the overlap below which two clusters are plainly apart
_NO_VALLEY = 0.3  # the overlap from which two normal humps of one size merge into one
_ELSEWHERE = 1.5  # standard deviations between two means, below which clusters differ only in spread
_TAIL = 0.2  # of an even share, below which a cluster may be a tail of the hump
_FEWEST_TILES = 4
MOST_PAVED = 5  # numbers
_NO_DIP = 0.75  # the rows midway between two clusters, against those at the thinner centre
_GAP = 0.1  # likewise
_SURE_DIP = 2.5  # standard deviations of the two counts, since clusters are drawn to chance gaps
_FEWEST_ROWS = 300  # below which not even a true dip would be that sure
_SLIGHT = 0.05  # nats per row, which clusters gain by drawing the shape of one hump


def is_one_hump(search: Search, fit: Fit) -> bool:
    sure = margin(search, fit)
    if sure > _SLIGHT * search.n_rows:
        return False
    return deepest_valley(overlaps(search, fit)) > (_NO_VALLEY if sure > 0 else TOUCHING)


def are_close_groups(search: Search, fit: Fit) -> bool:
    """Whether clusters that merge into one hump still differ in place, and in no single column's shape."""
    k, sure = len(fit.centres), margin(search, fit) - search.penalty(fit)
    if sure <= 0 or fit.centres.proportions.min() < _TAIL / k:
        return False
    squares = np.zeros((k, k))
    for family in fit.centres.of_type(Gaussian):
        gaps = family.means[:, None] - family.means
        squares += (gaps @ np.linalg.inv(family.covariances.mean(axis=0)) * gaps).sum(axis=2)
    is_elsewhere = squares[np.triu_indices(k, 1)].min() > _ELSEWHERE**2
    return bool(is_elsewhere and sure > CLEARLY * earned_by_shapes(search, shuffled(search), fit))


def are_tiles(search: Search, fit: Fit) -> bool:
    """Whether many clusters only pave a smooth shape in a few numbers, with no dip in the rows between them.

    Normal humps that pave a triangle overlap little, so the rows must be counted.
    """
    k, (family, *others) = len(fit.centres), fit.centres.families
    if not isinstance(family, Gaussian) or any(other.n_parameters for other in others):
        return False
    if k < _FEWEST_TILES or family.means.shape[1] > MOST_PAVED:
        return False
    points, labels, evenness = family.points(search.rows).values, search.labels(fit), np.zeros((k, k))
    for a, b in combinations(range(k), 2):
        gap, own = family.means[b] - family.means[a], (labels == a) | (labels == b)
        direction = np.linalg.solve(family.covariances[a] + family.covariances[b], gap)
        places = (direction @ points - direction @ family.means[a]) / (direction @ gap + 1e-30)
        midway, thinner = _midway_and_thinner(places, search.rows.weights)
        if midway < _GAP * thinner and _is_sure_dip(midway, thinner):
            return False  # a gap through all the rows, though a cluster of outliers may lie across it
        midway, thinner = _midway_and_thinner(places[own], search.rows.weights[own])
        is_slight = (
            search.n_rows >= _FEWEST_ROWS and midway > thinner / 3 and not _is_sure_dip(midway, thinner)
        )
        evenness[a, b] = evenness[b, a] = max(midway / (thinner + 1), is_slight)
    return deepest_valley(evenness) > _NO_DIP


def _midway_and_thinner(places: NDArray, weights: NDArray) -> tuple[float, float]:
    """The rows round ½, and those round 0 or round 1, whichever are fewer."""
    counts = np.histogram(places, [-0.2, 0.2, 0.3, 0.7, 0.8, 1.2], weights=weights)[0]
    return counts[2], min(counts[0], counts[4])


def _is_sure_dip(midway: float, thinner: float) -> bool:
    return bool(thinner - midway > _SURE_DIP * np.sqrt(thinner + midway))


def overlaps(search: Search, fit: Fit) -> NDArray[np.float64]:
    """For each two clusters, the share of the smaller that lies under the other's density."""
    posteriors, weights = fit.centres.posteriors(search.rows).T, search.rows.weights
    common = np.array([(np.minimum(posteriors, own) * weights).sum(axis=1) for own in posteriors])
    sizes = common.diagonal() + 1e-9
    return common / np.minimum.outer(sizes, sizes) * ~np.eye(len(sizes), dtype=bool)


def deepest_valley(overlaps: NDArray[np.float64]) -> float:
    """The least overlap that must be crossed to reach every cluster from the first (Prim, 1957)."""
    reach, is_left, deepest = overlaps[0].copy(), np.arange(len(overlaps)) > 0, 1.0
    while is_left.any():
        nearest = int(np.where(is_left, reach, -1).argmax())
        deepest, is_left[nearest] = min(deepest, float(reach[nearest])), False
        reach = np.maximum(reach, overlaps[nearest])
    return deepest
