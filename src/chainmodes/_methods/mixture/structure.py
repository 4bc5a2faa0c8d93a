"""Which families a table calls for. This depends on neither the number of clusters nor the seed.

A dependence that all clusters share belongs to the table, and clusters earn only what is left.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..._table import Rows, Schema, Table
from ..binning import distinct_numbers
from .batteries import ordered_columns
from .families import Categorical, Family, Gaussian, Ratings, Repeats
from .families.coding import Coded, Coding
from .families.measures import Measures, Scale
from .families.ratings import Battery
from .numbers import parted, with_common_logarithm
from .projection import principal_axes, standardised
from .redundancy import counted_once, under_none_of_these
from .restating import restated, with_common_least

_ROWS_PER_LEVEL = 10
_FEW_LEVELS = 32
_THIN = 3  # rows
_MOST_COORDINATES = 40  # a pass costs their square, so more are replaced by...
_N_AXES = 20
_MOST_BLANK_WORK = 1e6  # each pattern of blanks costs the cube of their number, so many call for axes too
_LEAST_VARIANCE = 3e-3


def families_of(table: Table, rows: Rows, weights: NDArray[np.float64], is_independent: bool) -> list[Family]:
    """Families for the used columns whose `weights` are not zero. `rows` are those of the search."""
    schema, sample, among = table.schema, table.sample, np.flatnonzero(weights).tolist()
    repeats = {} if is_independent else restated(rows, among)
    n_categorical, among = len(schema.categorical), [j for j in among if j not in repeats]
    numeric = [j for j in among if j >= n_categorical]
    special = [] if is_independent else with_common_least(rows, numeric)
    parts = [parted(j, sample.numbers[j - n_categorical], sample.weights, j in special) for j in numeric]
    scales = [scale for scale, _ in parts if scale]
    batteries: list[Battery] = []
    if not is_independent:
        if 0 < len(scales) <= _MOST_COORDINATES:
            scales = with_common_logarithm(scales, [schema.used[scale.source] for scale in scales], rows)
        batteries, ranked = ordered_columns(schema, among, weights, scales, rows)
        scales = ranked + scales
    rated = {scale.source for scale in scales}.union(*(battery.sources.tolist() for battery in batteries))
    columns = [_category(schema, j, rows) for j in among if j < n_categorical and j not in rated]
    columns += [coded for _, coded in parts if coded]
    families: list[Family] = []
    if columns := [column for column in columns if column.n_levels > 1]:
        coding = Coding(
            tuple(
                columns if is_independent else counted_once(under_none_of_these(columns, schema, rows), rows)
            )
        )
        families.append(Categorical.unfitted(coding, weights[[column.source for column in coding.columns]]))
    for block in _blocks(scales, weights, is_independent):
        families.append(Gaussian.unfitted(_measures(block, rows), float(weights[block[0].source])))
    families += [Ratings.unfitted(battery, float(weights[battery.sources[0]])) for battery in batteries]
    return [*families, Repeats(repeats)] if repeats else families


def uncorrelated(family: Gaussian, rows: Rows) -> list[Gaussian]:
    """A family for each of its numbers or, where they are many, for those most along their first axis."""
    scales, axes = family.measures.scales, family.measures.axes
    kept = np.argsort(-np.abs(axes[0]), kind="stable")[:_N_AXES] if len(axes) else range(len(scales))
    return [Gaussian.unfitted(_measures([scales[j]], rows), family.weight) for j in sorted(kept)]


def _category(schema: Schema, j: int, rows: Rows) -> Coded:
    """Thin levels have no say: each would only hold its few rows wherever they began."""
    n_levels, most = int(schema.n_levels[j]), max(_FEW_LEVELS, int(rows.weights.sum() / _ROWS_PER_LEVEL))
    if n_levels <= most:
        return Coded(j, np.arange(n_levels + 1))
    totals = np.bincount(rows.codes[j], rows.weights, n_levels + 1)
    totals[0] = 0
    is_kept = totals > max(np.sort(totals)[-most - 1], _THIN)
    return Coded(j, is_kept.cumsum() * is_kept)


def _blocks(scales: list[Scale], weights: NDArray, is_independent: bool) -> Iterator[list[Scale]]:
    """The sets of numbers that may be correlated. A density has one power, so weights part them."""
    if is_independent:
        yield from ([scale] for scale in scales)
        return
    for weight in sorted({weights[scale.source] for scale in scales}):
        yield [scale for scale in scales if weights[scale.source] == weight]


def _measures(scales: list[Scale], rows: Rows) -> Measures:
    p = len(scales)
    steps = np.array([_mean_squared_step(scale.ordinary(rows), rows.weights) for scale in scales])
    plain = Measures(tuple(scales), np.zeros(p, np.float32), np.ones(p, np.float32), steps, np.empty((0, p)))
    scores, means, deviations = standardised(plain.standardised(rows), rows.weights)
    # Rounding hides how close together a cluster's values truly are, so it may not claim less.
    floors = np.minimum(steps / deviations**2, 1) / 4 + _LEAST_VARIANCE
    measures = replace(
        plain, means=means.astype(np.float32), deviations=deviations.astype(np.float32), floors=floors
    )
    is_blank = np.isnan(scores)
    patterns = (
        np.unpackbits(np.unique(np.packbits(is_blank, axis=0), axis=1), axis=0)
        if is_blank.any()
        else is_blank
    )
    if p <= _MOST_COORDINATES and (patterns.sum(axis=0, dtype=float) ** 3).sum() < _MOST_BLANK_WORK:
        return measures
    points = (np.nan_to_num(scores) * np.sqrt(rows.weights / rows.weights.sum())).astype(np.float32)
    variances, axes = principal_axes(
        lambda lines: lines.astype(np.float32) @ points @ points.T, p, min(_N_AXES, max(len(rows) // 8, 2))
    )
    axes = axes.astype(np.float64) / np.sqrt(variances.clip(1e-3))[:, None]
    return replace(measures, axes=axes, floors=axes**2 @ floors, least_known=float(1 - is_blank.mean()) / 2)


def _mean_squared_step(numbers: NDArray[np.float32], weights: NDArray) -> float:
    """From each value to its nearest neighbour."""
    values, mass = distinct_numbers(numbers, weights)
    if len(values) < 2:
        return np.inf
    gaps = np.full(len(values) + 1, np.inf)
    np.subtract(values[1:], values[:-1], out=gaps[1:-1], dtype=np.float64)
    return float((np.minimum(gaps[1:], gaps[:-1]) ** 2 * mass).sum() / mass.sum())
