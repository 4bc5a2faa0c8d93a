"""Any rows under a fitted schema."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from .._engines import MemoryParts, Threads
from .._sources import Source
from .._table import Kind, Name, RawTable, Rows, Schema, Table, find_columns, read_frame
from .weights import Weights


def read_part(
    fitted: Schema,
    frame: Any,
    threads: Threads,
    weights: Any = None,
    profile: Sequence[Name] = (),
    who: str = "the model",
    without: Sequence[Name] = (),
) -> RawTable:
    """The fitted columns under their fitted names, blank if they are in `without`; and the profiled ones."""

    def others(names: Sequence[Name]) -> list[Name]:
        used = fitted.match(names, who, without).values() if profile else ()
        return [name for name in find_columns(profile, names) if name not in used]

    def kinds_of(names: Sequence[Name]) -> dict[Name, Kind]:
        unsettled = others(names)
        return {
            name: kind for name, kind in fitted.kinds_of(names, who, without).items() if name not in unsettled
        }

    raw = read_frame(frame, kinds_of, threads, weights)
    profiled = {name: raw.columns[name] for name in others(list(raw.columns))}
    return replace(raw, columns=fitted.sources(raw, without) | profiled)


@contextmanager
def read_table_under(
    fitted: Schema,
    source: Source,
    threads: Threads,
    profile: Sequence[Name],
    weights: Weights,
    without: Sequence[Name] = (),
) -> Iterator[Table]:
    """The rows of `source`, with the columns in `profile` after the fitted ones."""
    source.check_weights(weights.given)
    with ExitStack() as cleanup:
        reader = partial(read_part, fitted, weights=weights.given, profile=profile, without=without)
        yield Table.under(fitted, source.read(reader, threads, cleanup), profile, weights.is_survey)


def as_fitted(fitted: Schema, rows: Rows) -> Rows:
    """Rows without their profiled columns."""
    if len(rows.codes) + len(rows.numbers) == len(fitted.used):
        return rows
    codes = rows.codes[: len(fitted.categorical)].astype(fitted.dtype, copy=False)
    return Rows(codes, rows.numbers[: len(fitted.numeric)], rows.given_weights)


def fitted_table(fitted: Schema, table: Table) -> Table:
    """The table's sample without its profiled columns. It outlives the table, and can be fitted."""
    sample, level_weights = as_fitted(fitted, table.sample), table.level_weights[: len(fitted.categorical)]
    return replace(
        table, schema=fitted, parts=MemoryParts([sample]), sample=sample, level_weights=level_weights
    )
