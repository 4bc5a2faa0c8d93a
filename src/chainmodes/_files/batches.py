"""Rows on their way from a file: as a format's reader yields them, and once cleaned."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

import polars as pl

from .._precedent import Precedent

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)


@dataclass(frozen=True)
class FileTable:
    """A file, or one batch of its rows.

    `cells` holds every data row and column as it came. `values` holds the same rows cleaned, under
    the same names, less any column that has neither a name nor a value. `notes` says how the file
    was read; a batch carries only the notes that no earlier batch did.

    Each text column has a dictionary of its own, so test for it with `isinstance(dtype, pl.Categorical)`:
    `dtype == pl.Categorical` holds only for polars' shared dictionary.
    """

    cells: pl.DataFrame
    values: pl.DataFrame
    notes: tuple[str, ...]
    precedent: Precedent


@dataclass(frozen=True)
class RawBatch:
    """Rows before cleaning, with what their format knows about them."""

    cells: pl.DataFrame
    notes: tuple[str, ...] = ()
    # Columns that the file itself defines (value labels, missing codes), which need no guessing.
    declared: tuple[pl.Series, ...] = ()
    # Columns for which we made up a name.
    unnamed: frozenset[str] = frozenset()
    # Whether the file may come from a place where 1.234 means more than a thousand.
    continental: bool = False
    subheaders: tuple[tuple[str, ...], ...] = ()

    def uncleaned(self) -> pl.DataFrame:
        """The cells, with the declared columns in place of their own."""
        declared = {column.name: column for column in self.declared}
        return pl.DataFrame([declared.get(column.name, column) for column in self.cells])


def own_categories() -> pl.Categorical:
    """A dictionary for one column alone: its codes are dense, and it is freed with the column."""
    return pl.Categorical(pl.Categories.random())


def rarely_repeats(sample: Sequence[object]) -> bool:
    """Whether a column is so varied that a dictionary would not pay."""
    return len(set(sample)) > max(50, 0.9 * len(sample))


def is_text(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical)


def blank_where(column: pl.Series, mask: pl.Series) -> pl.Series:
    return column.set(mask.fill_null(False), None)


def without_dictionaries(frame: Frame) -> Frame:
    return frame.with_columns(pl.selectors.categorical().cast(pl.String))


def stack(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Put frames end to end, although their dictionaries or types may differ."""
    if len(frames) == 1:
        return frames[0]
    return pl.concat(map(without_dictionaries, frames), how="vertical_relaxed")


def join_batches(batches: Sequence[RawBatch]) -> RawBatch:
    """Make one batch of several that have the same columns."""
    declared = stack(
        [pl.DataFrame(batch.declared) for batch in batches if batch.declared] or [pl.DataFrame()]
    )
    cells = stack([batch.cells for batch in batches])
    return replace(
        batches[0],
        cells=cells,
        notes=tuple(note for batch in batches for note in batch.notes),
        declared=tuple(declared) if declared.height == cells.height else (),
    )
