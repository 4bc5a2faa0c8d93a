"""Going on from an earlier fit: its sample stands for the rows that it saw."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._engines import MemoryParts, Threads
from .columns import Column, Kind, Name
from .frames import read_frame
from .guessing import FEW_VALUES
from .inference import BLANK
from .options import ColumnOptions
from .raw import Categories, Numbers, RawColumn, RawTable, Unread
from .rows import Rows
from .schema import Schema
from .table import Table


def extended_table(
    schema: Schema, sample: Rows, batch: Any, options: ColumnOptions, threads: Threads, who: str
) -> Table:
    """The table of `sample` and then the frame `batch`, with any levels that the batch adds.

    Kinds stay as they are, except where more rows may yet tell: a column that was all blank, or one that
    had few whole numbers, is judged again.
    """
    blank = [column.name for column in schema.columns if column.reason == BLANK]
    wanted = replace(
        schema, columns=tuple(Column(c.name, Kind.NOMINAL) if c.name in blank else c for c in schema.columns)
    )
    raw = read_frame(batch, partial(wanted.kinds_of, who=who), threads, options.weights)

    left_out: dict[Name, RawColumn] = {column.name: Unread(column.reason) for column in schema.columns}
    remembered = dict.fromkeys(blank, Numbers(np.full(len(sample), np.nan))) | _decoded(schema, sample)
    parts = [
        RawTable(left_out | remembered, len(sample), sample.weights, schema.library),
        replace(raw, columns=left_out | wanted.sources(raw)),
    ]
    given = options.kinds_of(list(left_out))
    kinds = {c.name: _settled(c) for c in schema.columns if c.name in given or not _may_change(c)}
    table = Table.from_parts(MemoryParts(parts, threads), replace(options, kinds=kinds, categorical=None))
    return replace(table, schema=replace(table.schema, precedent=schema.precedent))


def _may_change(column: Column) -> bool:
    are_numbers = all(isinstance(level, int | float) for level in column.levels)
    return column.reason == BLANK or (
        column.kind in (Kind.NOMINAL, Kind.ORDINAL) and are_numbers and len(column.levels) <= FEW_VALUES
    )


def _settled(column: Column) -> Any:
    """The column's kind, or the order of its words where it has one."""
    levels = [level for level in column.levels if level is not None]
    has_order = column.kind is Kind.ORDINAL and any(isinstance(level, str) for level in levels)
    return levels if has_order else column.kind


def _decoded(schema: Schema, rows: Rows) -> dict[Name, RawColumn]:
    columns: dict[Name, RawColumn] = {}
    for column, codes in zip(schema.categorical, rows.codes, strict=True):
        columns[column.name] = Categories.of(codes, column.decode_codes)
    for column, numbers in zip(schema.numeric, rows.numbers, strict=True):
        columns[column.name] = Numbers(column.unscale(numbers.astype(np.float64)))
    return columns
