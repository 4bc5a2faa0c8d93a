"""Going on from an earlier fit: its sample stands for the rows that it saw."""

from dataclasses import replace
from typing import Any

import numpy as np

from .._engines import MemoryParts, Threads
from .columns import Column, Kind, Name
from .options import ColumnOptions
from .raw import Categories, Numbers, RawColumn, RawTable, Unread
from .rows import Rows
from .schema import Schema
from .table import Table


def extended_table(
    schema: Schema, sample: Rows, batch: RawTable, options: ColumnOptions, threads: Threads
) -> Table:
    """The table of `sample` and then `batch`, with the kinds of `schema` and any new levels."""
    left_out: dict[Name, RawColumn] = {column.name: Unread(column.reason) for column in schema.columns}
    parts = [
        RawTable(left_out | _decoded(schema, sample), len(sample), sample.weights, schema.library),
        replace(batch, columns=left_out | schema.sources(batch)),
    ]
    kinds = {column.name: _settled(column) for column in schema.columns}
    return Table.from_parts(MemoryParts(parts, threads), replace(options, kinds=kinds, categorical=None))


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
