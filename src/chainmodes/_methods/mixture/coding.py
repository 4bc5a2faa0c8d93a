"""Rows as code columns, and what each cell of a lone column stands for."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..._kernels.cells import bin_numbers
from ..._table import Column, Kind, Rows, Schema
from ..._table.levels import as_number, key_of
from ..binning import Binning
from .scale import Scale


@dataclass(frozen=True, eq=False)
class Coding(Binning):
    """The code columns are the categories, then the numbers' fine bins, then their coarse bins.

    Each cluster has a distribution of each of the first two kinds, the *lone* columns. Chains read the
    first kind and the last, since a pair of finely binned columns would have thousands of cells.
    """

    schema: Schema
    scales: tuple[Scale, ...]

    @classmethod
    def with_scales(cls, schema: Schema, scales: list[Scale]) -> Self:
        edges = [scale.edges for scale in scales] + [scale.edges[scale.cuts] for scale in scales]
        binning = Binning.of(schema, edges)
        return cls(binning.n_levels, binning.edges, schema, tuple(scales))

    def codes(self, rows: Rows) -> NDArray:
        if not len(rows.numbers):
            return rows.codes
        codes = np.empty((len(self.n_levels), len(rows)), rows.codes.dtype)
        codes[: len(rows.codes)] = rows.codes
        for j, out in enumerate(codes[len(rows.codes) :]):
            bin_numbers(rows.numbers[j % len(rows.numbers)], self.edges[j], out)
        return codes

    def binned(self, rows: Rows, unit: float) -> Rows:
        """Rows that need no more binning, with weights counted in `unit`s: the form that a search reads."""
        return Rows(self.codes(rows), rows.numbers[:0], rows.weights / unit)

    @cached_property
    def n_lone(self) -> int:
        return len(self.schema.used)

    @cached_property
    def chain_columns(self) -> NDArray[np.int64]:
        """For each lone column, the code column that stands for it in chains."""
        lone = np.arange(self.n_lone)
        return lone + len(self.scales) * self.is_numeric

    @cached_property
    def is_numeric(self) -> NDArray[np.bool_]:
        return np.arange(self.n_lone) >= len(self.schema.categorical)

    def lone_columns(self, code_columns: NDArray[np.int64]) -> NDArray[np.int64]:
        """The inverse of `chain_columns`."""
        return code_columns - len(self.scales) * (code_columns >= self.n_lone)

    def scale_of(self, column: int) -> Scale:
        return self.scales[column - len(self.schema.categorical)]

    def chain_codes(self, column: int) -> NDArray[np.int64]:
        """For each code of a lone column, the code that chains read."""
        codes = np.arange(self.n_levels[column] + 1)
        if not self.is_numeric[column]:
            return codes
        return (codes > 0) + np.searchsorted(self.scale_of(column).cuts, codes - 1)

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """The first cell of each code column, which is its blank, and the end of the last."""
        return np.concatenate([[0], np.cumsum(self.n_levels + 1)])

    @cached_property
    def lone(self) -> "Span":
        return Span(self.starts[: self.n_lone + 1])

    @cached_property
    def numeric(self) -> "Span":
        return Span(self.starts[len(self.schema.categorical) : self.n_lone + 1])

    @cached_property
    def ranks(self) -> NDArray[np.float64]:
        """Each lone cell's code if its column is a scale of ordered levels, or else 0."""
        lone, is_ordered = self.lone, np.array([_is_ordered(column) for column in self.schema.used], float)
        return (np.arange(len(lone.owners)) - lone.spread(lone.blanks)) * lone.spread(is_ordered)

    @cached_property
    def positions(self) -> NDArray[np.float64]:
        """`Scale.positions` for each numeric cell."""
        return _after_blanks([scale.positions for scale in self.scales])

    @cached_property
    def on_curve(self) -> NDArray[np.float64]:
        return _after_blanks([scale.on_curve for scale in self.scales])

    @cached_property
    def upper_bounds(self) -> NDArray[np.float64]:
        """Each numeric cell's upper bound on its scale, which is the lower bound of the next."""
        return np.concatenate([scale.bounds() for scale in self.scales])

    def with_coarse(self, values: NDArray) -> NDArray:
        """From a value per lone cell to one per cell of every code column, by adding up fine bins."""
        if not self.scales:
            return values
        return np.hstack([values, np.add.reduceat(values, self._coarse_starts, axis=1)])

    @cached_property
    def _coarse_starts(self) -> NDArray[np.int64]:
        firsts = self.starts[len(self.schema.categorical) : self.n_lone]
        pairs = zip(firsts, self.scales, strict=True)
        return np.concatenate([first + np.array([0, 1, *scale.cuts + 2]) for first, scale in pairs])


class Span:
    """The cells of some neighbouring columns, for arithmetic within each. Cells run along the last axis."""

    def __init__(self, starts: NDArray[np.int64]) -> None:
        self.cells = slice(starts[0], starts[-1])
        self.blanks = starts[:-1] - starts[0]
        self.owners = np.repeat(np.arange(len(self.blanks)), np.diff(starts))
        self.is_level = np.ones(len(self.owners))
        self.is_level[self.blanks] = 0

    def total(self, values: NDArray) -> NDArray:
        """The sum over each column's cells."""
        return np.add.reduceat(values, self.blanks, axis=-1)

    def spread(self, per_column: NDArray) -> NDArray:
        """A column's value for each of its cells."""
        return per_column.take(self.owners, axis=-1)

    def shares(self, values: NDArray) -> NDArray:
        """Values as shares of their column's sum, or zeros where that is zero."""
        return values / self.spread(self.total(values) + 1e-300)


def _after_blanks(per_bin: list[NDArray]) -> NDArray[np.float64]:
    return np.concatenate([np.pad(values, (1, 0)) for values in per_bin], dtype=np.float64)


def _is_ordered(column: Column) -> bool:
    """Whether the levels may form a scale. Numbers that prove to be mere codes lose nothing by it."""
    if len(column.levels) < 3 or column.levels[-1] is None:  # blanks as a level have no place on a scale
        return False
    return column.kind is Kind.ORDINAL or all(
        as_number(key_of(level) or 0) is not None for level in column.levels
    )
