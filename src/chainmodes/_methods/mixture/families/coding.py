"""Rows as the code columns that the categorical family reads."""

from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...._kernels.cells import bin_numbers
from ...._kernels.encoding import recode
from ...._saved import Saved
from ...._table import Rows, Schema

NO_PARENT = -1
TICKED = 2


@dataclass(frozen=True, eq=False)
class Coded:
    """A category, or the bins of a number, as codes from 1. Code 0 has no say."""

    source: int
    """Its position among the schema's `used` columns."""
    lookup: NDArray[np.int64]
    """The code of each of the source's codes or, after a 0 for blanks, of each bin."""
    bounds: NDArray[np.float32] = field(default_factory=lambda: np.empty(0, np.float32))
    """Of a number: the lowest value seen, then the inclusive upper bound of each bin."""
    ordinary: int = 0
    """The code that stands for all the numbers that another family models, if any does."""
    unless: int = NO_PARENT
    """Of a tick box: the used column of its question's "none of these", under which it has no say."""
    parent: int = NO_PARENT
    """An earlier column that settles which group of codes a row has, so that this one need not."""
    groups: NDArray[np.int64] = field(default_factory=lambda: np.empty(0, np.int64))
    """With a parent: the group of each code, and then the group that each of the parent's codes implies."""

    @cached_property
    def n_levels(self) -> int:
        return int(self.lookup.max())

    @cached_property
    def is_plain(self) -> bool:
        return not len(self.bounds) and np.array_equal(self.lookup, np.arange(len(self.lookup)))

    @cached_property
    def own_groups(self) -> NDArray[np.int64]:
        """For each code, the first code of its group. A blank is a group of its own."""
        if self.parent == NO_PARENT:
            return np.arange(self.n_levels + 1).clip(0, 1)
        _, firsts, inverse = np.unique(
            self.groups[1 : self.n_levels + 1], return_index=True, return_inverse=True
        )
        return np.append(0, firsts[inverse] + 1)

    def encode(self, rows: Rows, out: NDArray) -> None:
        if self.is_plain:
            out[:] = rows.codes[self.source]
        elif len(self.bounds):
            bins = np.empty(len(rows), np.uint8)
            bin_numbers(rows.numbers[self.source - len(rows.codes)], self.bounds[1:-1], bins)
            recode(bins, self.lookup.astype(out.dtype), out)
        else:
            recode(rows.codes[self.source], self.lookup.astype(out.dtype), out)
        if self.unless != NO_PARENT:
            out *= rows.codes[self.unless] != TICKED

    def decode(self, codes: NDArray, rng: np.random.Generator, out: Rows) -> None:
        """Write cells that have these codes. A number is drawn evenly within its bin."""
        cells = self.first_cells[codes]
        if not len(self.bounds):
            out.codes[self.source] = cells
            return
        low, high = np.nextafter(self.bounds[cells - 1], np.inf), self.bounds[cells]
        drawn = high - rng.random(len(codes)) * np.maximum(high - low, 0)
        np.copyto(out.numbers[self.source - len(out.codes)], drawn, where=codes != self.ordinary)

    @cached_property
    def first_cells(self) -> NDArray[np.intp]:
        """The inverse of `lookup`."""
        return np.unique(self.lookup, return_index=True)[1]

    def state(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @classmethod
    def restore(cls, schema: Schema, earlier: list[Self], saved: Saved) -> Self:
        source = int(saved["source"].array(np.int64, (), 0, len(schema.used) - 1))
        bounds = saved["bounds"].array(np.float32, (None,))
        is_number = source >= len(schema.categorical)
        saved["bounds"].require(
            2 <= len(bounds) < 256 if is_number else not len(bounds), "do not fit the column"
        )
        n_cells = len(bounds) if is_number else int(schema.n_levels[source]) + 1
        lookup = saved["lookup"].array(np.int64, (n_cells,), 0, n_cells - 1)
        n_codes = len(np.unique(lookup))
        saved["lookup"].require(lookup[0] == 0 and 1 < n_codes == lookup.max() + 1, "leaves out a code")
        parent = int(saved["parent"].array(np.int64, (), NO_PARENT, len(earlier) - 1))
        n_grouped = 0 if parent == NO_PARENT else n_codes + earlier[parent].n_levels + 1
        unless = int(saved["unless"].array(np.int64, (), NO_PARENT, len(schema.categorical) - 1))
        groups = saved["groups"].array(np.int64, (n_grouped,))
        return cls(source, lookup, bounds, int(saved["ordinary"].number(0, n_codes)), unless, parent, groups)


@dataclass(frozen=True, eq=False)
class Coding:
    """Code columns, and their cells end to end: each column's blank, and then its levels."""

    columns: tuple[Coded, ...]

    def encode(self, rows: Rows) -> NDArray:
        codes = np.empty((len(self.columns), len(rows)), np.min_scalar_type(int(self.n_levels.max())))
        for column, out in zip(self.columns, codes, strict=True):
            column.encode(rows, out)
        return codes

    @cached_property
    def n_levels(self) -> NDArray[np.int64]:
        return np.array([column.n_levels for column in self.columns], np.int64)

    @cached_property
    def starts(self) -> NDArray[np.int64]:
        """The first cell of each column, and the end of the last."""
        return np.append(0, np.cumsum(self.n_levels + 1))

    @cached_property
    def owners(self) -> NDArray[np.int64]:
        """The column of each cell."""
        return np.repeat(np.arange(len(self.columns)), self.n_levels + 1)

    @cached_property
    def groups(self) -> NDArray[np.int64]:
        """For each cell, the first of the cells whose probabilities add up to 1 with its own."""
        return np.concatenate([column.own_groups for column in self.columns]) + self.starts[self.owners]

    @cached_property
    def n_free(self) -> NDArray[np.float64]:
        """Each column's free parameters in one cluster."""
        return np.bincount(self.owners, self.groups != np.arange(len(self.groups))).astype(np.float64)

    def unconditioned(self, most_levels: float = np.inf) -> Self:
        """The coding in which columns of up to so many levels have no parent, and so count in full."""
        return type(self)(
            tuple(
                replace(column, parent=NO_PARENT, groups=column.groups[:0])
                if column.n_levels <= most_levels
                else column
                for column in self.columns
            )
        )

    @cached_property
    def is_root(self) -> NDArray[np.bool_]:
        return np.array([column.parent == NO_PARENT for column in self.columns])
