"""Rows on their way from a file, as a format's reader yields them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate
from typing import Literal, TypeVar

import polars as pl

Frame = TypeVar("Frame", pl.DataFrame, pl.LazyFrame)


@dataclass(frozen=True)
class Variable:
    """What a file itself says about one of its columns."""

    question: str = ""
    """A variable label, or the text in a second header row."""
    group: str = ""
    choice: str = ""
    """Where one header cell spans several columns: its text, and the text below it in this column."""
    measure: Literal["nominal", "ordinal", "scale"] | None = None
    labels: Mapping[int | float | str, str] = field(default_factory=dict)
    """The text that stands in the cells for each code, in the order of the codes."""
    missing: tuple[int | float | str, ...] = ()
    """The codes that are declared to mean no answer, as far as they occur or have a label."""
    is_index: bool = False
    """Whether it holds the row names of a data frame."""
    header: str = ""
    """The header cell as written, where the column's name differs from it only by tidying."""


@dataclass(frozen=True)
class RawBatch:
    """Rows as their file has them, with what the file declares about them."""

    cells: pl.DataFrame
    notes: tuple[str, ...] = ()
    declared: tuple[pl.Series, ...] = ()
    """Columns whose values the file defines (levels, missing codes), so that they need no guessing."""
    unnamed: frozenset[str] = frozenset()
    """Columns for which we made up a name."""
    continental: bool = False
    """Whether the file may come from a place where 1.234 means more than a thousand."""
    subheaders: tuple[tuple[str, ...], ...] = ()
    """The filled cells of each header row after the first."""
    codebook: Mapping[str, Variable] = field(default_factory=dict)
    """By name, for the columns about which the file says anything."""
    encoding: str | None = None
    """That of a text file, unless it is plain ASCII."""
    has_bom: bool = False
    verbatim: frozenset[str] = frozenset()
    """Columns from delimited text. In any other format, text such as =1+1 was inert, and must stay so."""
    empty_rows: tuple[int, ...] = ()
    """For each wholly empty row, which `cells` leaves out, the number of rows of `cells` above it."""

    def uncleaned(self) -> pl.DataFrame:
        """The cells, with the declared columns in place of their own."""
        declared = {column.name: column for column in self.declared}
        return pl.DataFrame([declared.get(column.name, column) for column in self.cells])


def own_categories() -> pl.Categorical:
    """A dictionary for one column alone: its codes are dense, and it is freed with the column."""
    return pl.Categorical(pl.Categories.random())


def rarely_repeats(n_distinct: int, n_sampled: int) -> bool:
    """Whether a column is so varied that a dictionary would not pay."""
    return n_distinct > max(50, 0.9 * n_sampled)


def is_text(dtype: pl.DataType) -> bool:
    return isinstance(dtype, pl.String | pl.Categorical)


def blank_where(column: pl.Series, mask: pl.Series) -> pl.Series:
    return column.set(mask.fill_null(False), None)


def whole_as_integers(column: pl.Series) -> pl.Series:
    """Undo the habit of spreadsheets and statistics packages of storing 3 as 3.0."""
    if column.dtype.is_float() and ((column == column.floor()) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    return column


def spelled(value: object) -> str:
    """A value as a spreadsheet shows it, with 15 digits at most unless it is whole."""
    if isinstance(value, float):
        return str(int(value)) if value.is_integer() else f"{value:.15g}"
    return str(value)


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
    starts = accumulate((batch.cells.height for batch in batches), initial=0)
    return replace(
        batches[0],
        cells=cells,
        encoding=next((batch.encoding for batch in batches if batch.encoding), None),
        verbatim=frozenset.intersection(*(batch.verbatim for batch in batches)),
        empty_rows=tuple(
            start + row for batch, start in zip(batches, starts, strict=False) for row in batch.empty_rows
        ),
        notes=tuple(note for batch in batches for note in batch.notes),
        declared=tuple(declared) if declared.height == cells.height else (),
    )
