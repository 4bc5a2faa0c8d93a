"""Every column by cluster: shares, means and top-two boxes, each tested against the other clusters."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._table import Column, Kind, Name, Rows, Table, settle, write_frame
from .._table.levels import Level
from .answers import Answers, Bands, Levels, commonest, copies_in, real_rows
from .clustering import Clustering
from .significance import (
    FALSE_DISCOVERY_RATE,
    adjusted,
    effective_size,
    mean_p_values,
    ratio,
    share_p_values,
)

_N_BANDS = 5
_MOST_SHOWN = 100


@dataclass(frozen=True, eq=False)
class Figures:
    """Some shares or a mean. Arrays by cluster have the shape (n_clusters, n_figures)."""

    values: NDArray[np.float64]
    overall: NDArray[np.float64]
    p_values: NDArray[np.float64]
    adjusted: NDArray[np.float64]
    """NaN for a figure that is never marked."""

    @classmethod
    def of_shares(cls, counts: NDArray, weight: NDArray, squared_weight: NDArray) -> Self:
        p_values = share_p_values(counts, weight, squared_weight)
        return cls(
            ratio(counts, weight[:, None]), ratio(counts.sum(axis=0), weight.sum()), p_values, p_values
        )

    @classmethod
    def of_mean(cls, weight: NDArray, squared_weight: NDArray, sums: NDArray, squares: NDArray) -> Self:
        p_values = mean_p_values(weight, squared_weight, sums, squares)[:, None]
        return cls(
            ratio(sums, weight)[:, None], ratio(sums.sum(keepdims=True), weight.sum()), p_values, p_values
        )

    @property
    def marks(self) -> NDArray[np.int64]:
        """1 where a cluster is higher than the rest, -1 where it is lower, and else 0."""
        return np.where(self.adjusted <= FALSE_DISCOVERY_RATE, np.where(self.values > self.overall, 1, -1), 0)


@dataclass(frozen=True, eq=False)
class Breakdown:
    """One column by cluster, among the rows that answered it."""

    column: Column
    is_fitted: bool
    levels: list[Level]
    shown: NDArray[np.int64]
    """The positions of the levels that are common enough to be shown and marked."""
    bases: NDArray[np.float64]
    effective_bases: NDArray[np.float64]
    """For each cluster, and last for all rows."""
    figures: dict[str, Figures]
    """The "share" of each level; for numbers and ratings the "mean"; for ratings "top_two", "bottom_two"."""


@dataclass(frozen=True, eq=False)
class Crosstab:
    breakdowns: list[Breakdown]
    shares: NDArray[np.float64]
    bases: NDArray[np.float64]
    effective_bases: NDArray[np.float64]
    """For each cluster, and last for all rows."""
    is_survey: bool
    n_left_out: int
    """The rows that answered too little to be placed, or have no weight."""

    @classmethod
    def of(cls, clustering: Clustering, table: Table) -> Self:
        """In one pass over the rows. Columns keep the order of the user's table."""
        schema, copies = table.schema, copies_in(table)
        items: list[Answers] = [
            *(Levels(c, j, np.arange(1, len(c.levels) + 1)) for j, c in enumerate(schema.categorical)),
            *(Bands.by_quantiles(c, j, table.sample, copies, _N_BANDS) for j, c in enumerate(schema.numeric)),
        ]
        items.sort(key=lambda item: clustering.place_of(item.column))
        sums = settle(table.parts.total(partial(_count, items, clustering, table.is_survey)))
        ends = np.cumsum([1, *(len(item) + 1 for item in items)])
        sizes, *blocks = np.split(sums, ends[:-1], axis=2)
        breakdowns = [
            _breakdown(item, block, clustering.is_fitted(item.column))
            for item, block in zip(items, blocks, strict=True)
        ]
        # Fitted columns differ by construction, and would loosen the correction for the others.
        for is_fitted in (True, False):
            _adjust([each for each in breakdowns if each.is_fitted == is_fitted])
        n_rows, weight, squared_weight = _with_total(sizes[..., 0])
        return cls(
            breakdowns,
            ratio(weight, weight[-1]),
            n_rows,
            effective_size(weight, squared_weight),
            table.is_survey,
            table.parts.total(_n_weightless),
        )

    def to_frame(self, library: str) -> Any:
        """One row for each column, level and cluster."""
        columns: dict[Name, list[Any]] = {}
        for each in self.breakdowns:
            shape = each.figures["share"].values.shape
            for name, values in _frame_columns(each):
                cells = np.broadcast_to(values, shape).T.ravel().tolist()
                columns.setdefault(name, []).extend(cells)
        if library != "pandas":
            columns = {name: [None if v != v else v for v in cells] for name, cells in columns.items()}
        return write_frame(columns, "polars" if library == "numpy" else library)


def scale_of(column: Column) -> NDArray[np.float64] | None:
    """The score of each level of a rating: its number, or its place from 1 up. NaN for a blank."""
    levels = [level for level in column.levels if level is not None]
    if not column.is_rating or len(levels) < 3:
        return None
    is_numbered = all(isinstance(level, int | float) for level in levels)
    score: dict[Level, Any] = {level: level if is_numbered else i for i, level in enumerate(levels, 1)}
    return np.array([score.get(level, np.nan) for level in column.levels], float)


def _count(items: list[Answers], clustering: Clustering, is_survey: bool, rows: Rows) -> NDArray[np.float64]:
    """Shape (3, n_clusters, n_cells): rows, weight and squared weight. The first cell is for all rows.

    Each item then has a cell for every answer, after one that holds its numbers' sum and sum of squares.
    """
    labels, weights, k = clustering.label(rows).astype(np.intp), rows.weights, len(clustering)
    factors = [real_rows(rows, True), weights, weights**2] if is_survey else [rows.given_weights]

    def counted(cells: NDArray, n_cells: int) -> NDArray[np.float64]:
        sums = [np.bincount(cells, each, k * n_cells).reshape(k, n_cells) for each in factors]
        return np.array(sums * (3 // len(sums)), float)  # a count of two is two rows of weight one

    blocks = [counted(labels, 1)]
    for item in items:
        block = counted(labels * (len(item) + 1) + item.of(rows), len(item) + 1)
        if isinstance(item, Bands):
            values = np.nan_to_num(_measured(item.column, rows.numbers[item.position]))
            block[:2, :, 0] = [np.bincount(labels, weights * values**power, k) for power in (1, 2)]
        blocks.append(block)
    return np.concatenate(blocks, axis=2)


def _n_weightless(rows: Rows) -> int:
    return int((rows.weights == 0).sum())


def _measured(column: Column, numbers: NDArray[np.float32]) -> NDArray[np.float64]:
    """Numbers as `Rows` holds them, which suits their squares; but not as logarithms."""
    if column.kind is not Kind.RATIO:
        return numbers.astype(np.float64)
    values = column.unscale(numbers.astype(np.float64))
    return np.where(values < 1.001 * column.floor, 0, values)


def _breakdown(item: Answers, block: NDArray[np.float64], is_fitted: bool) -> Breakdown:
    n_rows, counts, squared_counts = block[:, :, 1:]
    weight, squared_weight = counts.sum(axis=1), squared_counts.sum(axis=1)
    shown = commonest(n_rows.sum(axis=0), _MOST_SHOWN)
    shares = Figures.of_shares(counts, weight, squared_weight)
    is_shown = np.isin(np.arange(len(item)), shown)
    figures = {"share": replace(shares, adjusted=np.where(is_shown, shares.p_values, np.nan))}
    if isinstance(item, Bands):
        mean = Figures.of_mean(weight, squared_weight, *block[:2, :, 0])
        if item.column.kind is not Kind.RATIO:
            mean = replace(
                mean, values=item.column.unscale(mean.values), overall=item.column.unscale(mean.overall)
            )
        figures["mean"] = mean
    elif (scale := scale_of(item.column)) is not None:
        rated = ~np.isnan(scale)
        figures |= _of_rating(scale[rated], counts[:, rated], squared_counts[:, rated].sum(axis=1))
    totals = _with_total(np.array([n_rows.sum(axis=1), weight, squared_weight]))
    return Breakdown(
        item.column, is_fitted, item.values, shown, totals[0], effective_size(*totals[1:]), figures
    )


def _of_rating(scale: NDArray, counts: NDArray, squared_weight: NDArray) -> dict[str, Figures]:
    weight = counts.sum(axis=1)
    figures = {"mean": Figures.of_mean(weight, squared_weight, counts @ scale, counts @ scale**2)}
    if len(scale) > 3:
        for name, box in ("top_two", counts[:, -2:]), ("bottom_two", counts[:, :2]):
            figures[name] = Figures.of_shares(box.sum(axis=1, keepdims=True), weight, squared_weight)
    return figures


def _with_total(sums: NDArray) -> NDArray:
    return np.column_stack([sums, sums.sum(axis=1)])


def _adjust(family: list[Breakdown]) -> None:
    tests = [(each.figures, name) for each in family for name in each.figures]
    for (figures, name), p_values in zip(
        tests, adjusted([f[name].adjusted for f, name in tests]), strict=True
    ):
        figures[name] = replace(figures[name], adjusted=p_values)


def _frame_columns(each: Breakdown) -> Iterator[tuple[str, Any]]:
    shares = each.figures["share"]
    yield "column", np.array(each.column.name, object)
    yield "level", np.array(each.levels, object)
    yield "cluster", np.arange(len(shares.values))[:, None]
    yield "share", shares.values
    yield "base", np.rint(each.bases[:-1, None]).astype(np.int64)
    yield "p_value", shares.p_values
    yield "p_adjusted", shares.adjusted
    yield "mark", shares.marks
    yield "overall", shares.overall
    yield "effective_base", each.effective_bases[:-1, None]
    yield "fitted", each.is_fitted
    for name in ("mean", "top_two", "bottom_two"):
        figures = each.figures.get(name)
        yield name, figures.values if figures else np.nan
        yield f"{name}_p_value", figures.p_values if figures else np.nan
        yield f"{name}_mark", figures.marks if figures else 0
