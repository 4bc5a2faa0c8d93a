"""A file's rows as the inference pass takes them, and the values that it reads in them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from .._engines import MemoryParts
from .._errors import MAX_CELL_CHARACTERS
from .._table import ColumnOptions, Kind, Name
from .._table.cells import is_blank
from .._table.census import take_census
from .._table.raw import Categories, FileCells, FileFacts, Heading, Numbers, RawColumn
from .batches import RawBatch, Variable, is_text, own_categories, whole_as_integers
from .limits import check_lengths
from .options import ReadOptions


@dataclass(frozen=True, eq=False)
class FileTable(FileCells):
    """A file, or one batch of its rows."""

    raw: RawBatch

    @classmethod
    def of(cls, batch: RawBatch, options: ReadOptions) -> "FileTable":
        for column in batch.cells:
            _check_lengths(column)
        levelled = {column.name for column in batch.declared if is_text(column.dtype)}
        headings: dict[Name, Heading] = {
            name: _heading(batch.codebook.get(name, Variable()), name in levelled, name in batch.unnamed)
            for name in {*batch.codebook, *levelled, *batch.unnamed}
        }
        facts = FileFacts(
            options.na, options.decimal, batch.encoding, batch.subheaders, headings, batch.continental
        )
        return cls(batch.uncleaned() if batch.declared else batch.cells, facts, batch)

    @property
    def cells(self) -> pl.DataFrame:
        """Every data row and column as it came."""
        return self.raw.cells

    @property
    def notes(self) -> tuple[str, ...]:
        return self.raw.notes

    @cached_property
    def values(self) -> pl.DataFrame:
        """Blanks, numbers and one spelling for each answer, less any column with neither name nor value."""
        columns = self._cleaned(self.frame)
        return pl.DataFrame([c for c in columns if c.name not in self.raw.unnamed or c.count()])

    def column(self, name: str) -> pl.Series:
        """The values of one column."""
        return self._cleaned(self.frame.get_column(name).to_frame())[0]

    def _cleaned(self, frame: pl.DataFrame) -> list[pl.Series]:
        others = (c.name for c in frame if not (_has_words(c.dtype) or c.dtype.is_numeric()))
        options = ColumnOptions(dict.fromkeys(others, Kind.IGNORED))
        raw = options.read(FileCells(frame, self.facts))
        census = take_census(MemoryParts([raw]), options, keeps_words=True)
        columns = []
        for cells in frame:
            name = cells.name
            if name in options.kinds:
                columns.append(cells)
                continue
            values, spellings = census.reading.values(raw, name), census.profiles[name].other_spellings()
            if isinstance(values, Categories) and spellings:
                values = replace(values, values=[spellings.get(v, v) for v in values.values])  # type: ignore[arg-type]
            # polars would take a name such as * or ^a$ for a pattern.
            columns.append(_series(values, cells.alias("cell"), self.facts).alias(name))
        return columns


def _heading(variable: Variable, has_levels: bool, is_unnamed: bool) -> Heading:
    return Heading(
        variable.choice if variable.group else variable.question,
        variable.group,
        variable.measure or ("nominal" if has_levels else None),
        variable.labels,
        variable.is_index,
        is_unnamed,
        variable.header,
    )


def _check_lengths(column: pl.Series) -> None:
    if is_text(dtype := column.dtype):
        has_own = isinstance(dtype, pl.Categorical) and not dtype.categories.is_global()
        texts = dtype.categories.to_series() if has_own else column.alias("cell").cast(pl.String)  # type: ignore[attr-defined]
        is_large = texts.estimated_size() > MAX_CELL_CHARACTERS  # all its texts together
        if is_large and (is_long := texts.str.len_bytes() > MAX_CELL_CHARACTERS).any():
            check_lengths(texts.filter(is_long), column.name)


def _has_words(dtype: pl.DataType) -> bool:
    return is_text(dtype) or isinstance(dtype, pl.Enum | pl.Boolean | pl.Null)


def _series(column: RawColumn, cells: pl.Series, facts: FileFacts) -> pl.Series:
    if isinstance(column, Numbers):
        numbers = pl.Series(column.values, nan_to_null=True)
        if cells.dtype.is_float() or cells.dtype.is_decimal():
            return numbers.cast(pl.Float64)
        return (
            numbers.cast(pl.Int64)
            if numbers.dtype.is_integer() and column.values.max(initial=0) < 2**63
            else _whole(numbers)
        )
    if not isinstance(column, Categories):  # identifiers and comments, too varied to visit one by one
        texts = cells.cast(pl.String).str.strip_chars()
        blanks = [*filter(is_blank, texts.filter(texts.str.contains(r"^(\?|#.*|)$")).unique()), *facts.na]
        return texts.set(texts.is_in(blanks).fill_null(False), None).cast(own_categories())
    values, types = column.values, set(map(type, column.values)) - {type(None)}
    rows = column.lookup(range(len(values)), np.uint32)[column.indices]
    if column.order:
        return pl.Series(values, dtype=pl.Enum(column.order)).gather(rows)  # type: ignore[arg-type]
    if float in types or cells.dtype.is_float():
        if types <= {int, float}:
            return pl.Series(values, dtype=pl.Float64).gather(rows)
    elif (types == {int} or cells.dtype.is_integer()) and all(abs(v or 0) < 2**63 for v in values):  # type: ignore[arg-type]
        return pl.Series(values, dtype=pl.Int64).gather(rows)
    words = [v if v is None or isinstance(v, str) else str(v).lower() for v in values]
    return pl.Series(words, dtype=own_categories()).gather(rows)


def _whole(numbers: pl.Series) -> pl.Series:
    """Integers, or text for those such as 64-bit hashes that no integer column of ours holds."""
    return (
        numbers.cast(pl.String).cast(own_categories())
        if numbers.dtype.is_integer()
        else whole_as_integers(numbers)
    )
