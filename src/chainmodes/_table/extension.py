"""Going on from an earlier fit: its sample stands for the rows that it saw."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._engines import MemoryParts, Threads
from .cells import FEW_VALUES
from .columns import Column, Form, Kind
from .frames import read_frame
from .levels import Name
from .options import ColumnOptions, Hint, settled_kind
from .raw import BLANK, Categories, Numbers, RawColumn, RawTable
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
    blank = {
        column.name: Column(column.name, Kind.NOMINAL) for column in schema.columns if column.reason == BLANK
    }
    columns = {column.name: blank.get(column.name, column) for column in schema.columns}
    wanted = replace(schema, columns=tuple(columns.values()), features=(*schema.used, *blank.values()))
    raw = read_frame(batch, partial(wanted.kinds_of, who=who), threads, options.weights)
    remembered = dict.fromkeys(blank, Numbers(np.full(len(sample), np.nan))) | _decoded(schema, sample)
    parts = [
        RawTable(remembered, len(sample), sample.weights, "polars"),
        RawTable(wanted.values(raw), raw.n_rows, raw.weights, "polars"),
    ]
    given = options.given(schema.names)
    kinds = {
        column.name: _kind_to_keep(column, column.name in given and bool(given[column.name].kind))
        for column in schema.used
    }
    kinds |= {name: given[name].order or given[name].kind or Hint.AS_IS for name in blank}
    plain = replace(options, kinds=kinds, categorical=None, use=None, profile=(), weights=None)
    table = Table.from_parts(MemoryParts(parts, threads), plain)

    # The values were read already, so each column keeps its own way of reading them.
    earlier = {column.name: column for column in schema.used}
    grown = {c.name: _grown(earlier[c.name], c) if c.name in earlier else c for c in table.schema.columns}
    features = tuple(grown[column.name] for column in table.schema.used)
    inputs = tuple(grown.get(name, column) for name, column in columns.items())
    return replace(
        table,
        schema=replace(schema, columns=inputs, features=features, least_answers=table.schema.least_answers),
    )


def _kind_to_keep(column: Column, was_given: bool) -> Any:
    levels = [level for level in column.levels if level is not None]
    if column.form is not Form.PLAIN:
        return levels
    are_few_numbers = len(levels) <= FEW_VALUES and all(type(level) in (int, float) for level in levels)
    if column.kind in (Kind.NOMINAL, Kind.ORDINAL) and are_few_numbers and not was_given:
        return Hint.AS_IS
    return column.kind if column.is_date else settled_kind(column) or Hint.AS_IS


def _grown(earlier: Column, now: Column) -> Column:
    if earlier.form is not Form.PLAIN:
        return earlier
    return replace(
        earlier,
        **{field: getattr(now, field) for field in ("kind", "levels", "origin", "unit", "floor", "reason")},
        blanks=earlier.blanks + now.blanks,
        aliases=tuple(
            dict.fromkeys(pair for pair in earlier.aliases + now.aliases if pair[0] not in now.levels)
        ),
    )


def _decoded(schema: Schema, rows: Rows) -> dict[Name, RawColumn]:
    columns: dict[Name, RawColumn] = {}
    for column, codes in zip(schema.categorical, rows.codes, strict=True):
        columns[column.name] = Categories.of(codes, column.decode_codes)
    for column, numbers in zip(schema.numeric, rows.numbers, strict=True):
        columns[column.name] = Numbers(column.unscale(numbers.astype(np.float64)))
    return columns
