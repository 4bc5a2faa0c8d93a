"""Any rows under a fitted schema."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from .._engines import MemoryParts, Threads
from .._errors import InputError
from .._sources import Source
from .._table import Column, ColumnOptions, Kind, Name, RawTable, Rows, Schema, Table, read_frame, settle
from .._table.columns import find_column
from .._table.inference import infer_schema
from .._table.profile import Profiles
from .._table.raw import Numbers
from .._table.sample import draw_sample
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
    wanted = replace(
        fitted,
        columns=tuple(Column(c.name, Kind.IGNORED) if c.name in without else c for c in fitted.columns),
    )

    def others(names: Sequence[Name]) -> list[Name]:
        used = fitted.match(names).values() if profile else ()
        return [name for column in profile if (name := find_column(column, names)) not in used]

    def kinds_of(names: Sequence[Name]) -> dict[Name, Kind]:
        unsettled = others(names)
        return {name: kind for name, kind in wanted.kinds_of(names, who).items() if name not in unsettled}

    raw = read_frame(frame, kinds_of, threads, weights)
    found = wanted.sources(raw) | {name: Numbers(np.full(raw.n_rows, np.nan)) for name in without}
    profiled = {name: raw.columns[name] for name in others(list(raw.columns))}
    return replace(raw, columns=found | profiled)


def column_names(source: Source) -> list[Name]:
    frame = next(source.frames()) if hasattr(source, "frames") else getattr(source, "frame", None)
    frame = getattr(source, "_frame", None) if frame is None else frame
    return list(getattr(frame, "column_names", None) or getattr(frame, "columns", ()))


def by_name(fitted: Schema) -> Schema:
    """The schema that encodes what `read_part` gives."""
    return replace(fitted, library="polars")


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
        raw = source.read(reader, threads, cleanup)
        profiles = raw.total(partial(_profile_others, fitted))
        if not profiles.n_weighted_rows:
            raise InputError("The table has no rows to describe.")
        schema = Schema(fitted.used + _profiled_columns(profiles), library="polars")
        is_survey = weights.is_survey or not profiles.has_whole_weights
        unit = profiles.squared_weight / profiles.weight if is_survey else 1.0
        weight = float(settle(np.array(profiles.weight / unit)))
        parts = raw.convert(partial(_encode, schema, unit))
        sample, is_small = draw_sample(parts, profiles.n_weighted_rows if is_survey else round(weight))
        table = Table(schema, parts, profiles.n_rows, weight, sample, is_small, [], (), unit, is_survey)
        yield replace(table, level_weights=table.of_rows(sample).level_weights)


def as_fitted(fitted: Schema, rows: Rows) -> Rows:
    """Rows without their profiled columns."""
    codes = rows.codes[: len(fitted.categorical)].astype(fitted.dtype, copy=False)
    return Rows(codes, rows.numbers[: len(fitted.numeric)], rows.given_weights)


def fitted_table(fitted: Schema, table: Table) -> Table:
    """The table's sample without its profiled columns. It outlives the table, and can be fitted."""
    sample, level_weights = as_fitted(fitted, table.sample), table.level_weights[: len(fitted.categorical)]
    return replace(
        table, schema=fitted, parts=MemoryParts([sample]), sample=sample, level_weights=level_weights
    )


def _encode(schema: Schema, unit: float, raw: RawTable, threads: Threads) -> list[Rows]:
    weights = None if raw.weights is None else settle(raw.weights / unit)
    return schema.encode(replace(raw, weights=weights), threads)


def _profile_others(fitted: Schema, raw: RawTable) -> Profiles:
    used = {column.name for column in fitted.used}
    others = {name: column for name, column in raw.columns.items() if name not in used}
    return Profiles.of(replace(raw, columns=others), {}, all_categorical=False)


def _profiled_columns(profiles: Profiles) -> tuple[Column, ...]:
    columns: list[Column] = []
    for name, profile in profiles.columns.items():
        try:
            columns += infer_schema(replace(profiles, columns={name: profile}), ColumnOptions()).columns
        except InputError:
            raise InputError(
                f"Column {name!r} cannot be profiled: it holds neither categories nor measurements."
            ) from None
    return tuple(columns)
