"""Which ordered columns are ratings, and on which of them people differ in how they use the scale."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..._table import Kind, Rows, Schema
from .families.measures import Scale
from .families.ratings import Battery, own_moments
from .numbers import spikes
from .projection import standardised

_FEWEST_LEVELS = 4  # a mean and a variance save nothing on fewer
_MOST_WITNESSES = 64
_RELIABLE = 0.6
_RELIABLE_BEYOND = 0.5  # the first factor
_REPEATS = 0.8  # the correlation from which a rating says little that another has not
_SMOOTH = 4.0  # among codes, a straight trend explains no more than a wiggly one
_FEWEST_ITEMS = 6  # from which a person's way with a scale can be told


def _by_scale(schema: Schema, among: list[int]) -> dict[tuple, list[int]]:
    """The ordinal columns by their scale, of which an item may have left a level or two unused."""
    found: dict[tuple, list[int]] = {}
    for j in sorted(among, key=lambda j: -len(schema.used[j].levels)):
        levels = schema.used[j].levels
        if schema.used[j].kind is Kind.ORDINAL and len(levels) >= _FEWEST_LEVELS and None not in levels:
            wider = (scale for scale in found if len(scale) - len(levels) <= 2 and set(levels) <= set(scale))
            found.setdefault(next(wider, levels), []).append(j)
    return found


def ordered_columns(
    schema: Schema, among: list[int], weights: NDArray, numbers: list[Scale], rows: Rows
) -> tuple[list[Battery], list[Scale]]:
    """The batteries of ratings; and the ordinal columns that move with another, and so count as numbers.

    Either must be tied to the rest of the table along its order, since whole numbers may as well be codes.
    """
    by_scale = _by_scale(schema, among)
    scales = {j: Scale(j, 1, len(schema.used[j].levels)) for items in by_scale.values() for j in items}
    if not scales:
        return [], []
    some = rows.thin(2048)
    sources, witnesses = _witnesses(schema, among, {scale.source: scale for scale in numbers} | scales, some)
    # The copy of a code shares its straight trend too, and gives itself away by also sharing its cubic one.
    ordinal = [j for j in sources if j in scales]
    cubics = _polynomials(some.codes[ordinal], some.weights)[1]
    lines, owners = np.vstack([witnesses, cubics], dtype=np.float32), np.append(sources, ordinal)
    is_measured = np.isin(sources, [*scales, *(scale.source for scale in numbers)])
    batteries, repeating = [], []
    for levels, items in by_scale.items():
        tested = items[:: 1 + len(items) // _MOST_WITNESSES]
        trends = _trends(some.codes[tested], some.weights, lines)
        straight, cubic, curved = trends.sum(axis=(1, 2), where=np.not_equal.outer(tested, owners))
        # People who differ in how much of the scale they use bend a true trend, and add a curved one.
        battery = _battery(schema, levels, items)
        is_bent = len(items) >= _FEWEST_ITEMS and _with_spread(battery, some).variance > 0
        wiggly = 0.4 * cubic if is_bent else max(cubic, 1.2 * curved * (len(items) >= _FEWEST_ITEMS))
        if straight < max(_SMOOTH * wiggly, 4 * np.sqrt(2 * len(tested) * len(owners))):
            continue
        if sum(_is_jagged(some.codes[j], some.weights) for j in tested) > max(1, len(tested) / 6):
            continue
        ratings = np.nan_to_num(standardised(battery.ratings(some), some.weights)[0])
        if len(items) >= _FEWEST_ITEMS:
            ratings = standardised(ratings - ratings.mean(axis=0), some.weights)[0]
        others = witnesses[is_measured & ~np.isin(sources, items)]
        ties = np.abs(ratings * some.weights @ np.vstack([ratings, others]).T) / some.weights.sum()
        np.fill_diagonal(ties, 0)
        repeating += (own := np.compress(ties.max(axis=1) > _REPEATS, items).tolist())
        for weight in np.unique(weights[items]):
            members = [j for j in items if weights[j] == weight and j not in own]
            if len(members) >= _FEWEST_ITEMS:
                batteries.append(_with_spread(_battery(schema, levels, members), rows))
    return batteries, [scales[j] for j in sorted(repeating)]


def _battery(schema: Schema, levels: tuple, items: list[int]) -> Battery:
    firsts = np.array([levels.index(schema.used[j].levels[0]) for j in items])
    return Battery(np.array(items), schema.n_levels[items], (len(levels) + 1) / 2 - firsts)


def _is_jagged(codes: NDArray, weights: NDArray) -> bool:
    """Whether two levels tower over their neighbours, as among ratings only the ends and the middle do."""
    mass = np.bincount(codes, weights)[1:]
    peaks = np.flatnonzero(spikes(mass))
    return len(peaks) > 1 and bool((2 * peaks % (len(mass) - 1)).any())


def _trends(codes: NDArray, weights: NDArray, witnesses: NDArray[np.float32]) -> NDArray:
    """The χ², beyond chance, of each column's straight, cubic and curved trend with each witness."""
    scores = _polynomials(codes, weights)
    weighted = scores * weights.astype(np.float32)
    return (weighted @ witnesses.T) ** 2 / (weighted * scores @ witnesses.T**2 + 1e-6) - 1


def _polynomials(codes: NDArray, weights: NDArray) -> NDArray[np.float32]:
    """The orthogonal polynomials of degree 1, 3 and 2 in each column's ranks, as standard scores."""
    scores, tops = np.empty((3, *codes.shape), np.float32), codes.max(axis=1, initial=_FEWEST_LEVELS)
    for n in np.unique(tops).tolist():
        lines, ranks = codes[tops == n], np.arange(n) - (n - 1) / 2
        mass = np.array([np.bincount(line, weights, n + 1)[1:] for line in lines])
        roots, table = (
            np.sqrt(mass / weights.sum() + 1e-12)[..., None],
            np.zeros((len(lines), n + 1, 4), np.float32),
        )
        table[:, 1:] = np.linalg.qr(np.vander(ranks, 4, increasing=True) * roots)[0] / roots
        cells = lines + (n + 1) * np.arange(len(lines))[:, None]
        scores[:, tops == n] = table.reshape(-1, 4).T[[1, 3, 2]].take(cells, axis=1)
    return scores


def _witnesses(
    schema: Schema, among: list[int], scales: dict[int, Scale], rows: Rows
) -> tuple[NDArray, NDArray]:
    """Some columns as standardised numbers, a category by its commonest level; and their positions."""
    sources = [j for j in among if j in scales or j < len(rows.codes)]
    sources = sources[:: 1 + len(sources) // _MOST_WITNESSES]

    def line(j: int) -> NDArray:
        if j in scales:
            return scales[j].ordinary(rows)
        commonest = 1 + np.bincount(rows.codes[j], rows.weights, 2)[1:].argmax()
        return np.where(rows.codes[j], rows.codes[j] == commonest, np.nan)

    return np.array(sources), np.nan_to_num(standardised(np.array(list(map(line, sources))), rows.weights)[0])


def _with_spread(battery: Battery, rows: Rows) -> Battery:
    """Spreads are evened out if a person who uses the ends for some items does so for the others.

    So does anyone far along a scale with reversed items, so it must also hold without the first factor.
    """
    ratings, weights = battery.ratings(rows), rows.weights
    means, squares, n_known = own_moments(ratings)
    if _reliability(ratings, weights) < _RELIABLE:
        return battery
    scores, _, deviations = standardised(ratings - means, weights)
    scores = np.nan_to_num(scores) * deviations[:, None]
    factor = np.linalg.eigh(scores * weights @ scores.T)[1][:, -1:]
    if _reliability(ratings - factor @ (factor.T @ scores), weights) < _RELIABLE_BEYOND:
        return battery
    variance = (squares * weights).sum() / ((n_known - 1).clip(0) * weights).sum()
    return replace(battery, variance=float(variance))


def _reliability(ratings: NDArray, weights: NDArray) -> float:
    """That of each person's spread, from the odd and the even items by Spearman and Brown's formula."""
    halves = (own_moments(ratings[half::2]) for half in (0, 1))
    spreads = [np.sqrt(squares / np.where(n > 1, n - 1, np.nan)) for _, squares, n in halves]
    odd, even = np.nan_to_num(standardised(np.array(spreads), weights)[0])
    agreement = float(np.average(odd * even, weights=weights))
    return 2 * agreement / (1 + abs(agreement))
