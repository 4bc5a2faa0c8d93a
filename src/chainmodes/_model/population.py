"""The rows that a description speaks of: the fitted ones, or any others under the fitted schema."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

from .._engines import MemoryParts, Parts, Threads
from .._errors import InputError
from .._sources import Source
from .._table import Column, ColumnOptions, Kind, Name, RawTable, Rows, Schema, Table, read_frame
from .._table.columns import find_column
from .._table.inference import infer_schema
from .._table.profile import Profiles
from .._table.sample import draw_sample


@dataclass(frozen=True, eq=False)
class Population:
    fitted: Schema
    schema: Schema
    """The fitted columns, followed by any that are only profiled."""
    sample: Rows
    is_small: bool
    """Whether the sample holds every row."""
    n_rows: int
    parts: Parts[Rows] | None = None
    """Every row, if they are still at hand."""

    @classmethod
    def of_table(cls, table: Table) -> Self:
        return cls(table.schema, table.schema, table.sample, table.is_small, table.n_rows, table.distinct)

    @classmethod
    def of_sample(cls, schema: Schema, sample: Rows, is_small: bool, n_rows: int) -> Self:
        return cls(schema, schema, sample, is_small, n_rows, MemoryParts([sample]) if is_small else None)

    @classmethod
    @contextmanager
    def read(
        cls,
        source: Source,
        fitted: Schema,
        threads: Threads,
        profile: Sequence[Name] = (),
        weights: Any = None,
    ) -> Iterator[Self]:
        """The rows of `source`, with the columns in `profile` beside the fitted ones."""
        source.check_weights(weights)
        with ExitStack() as cleanup:
            raw = source.read(partial(_read, fitted, profile, weights), threads, cleanup)
            profiles = raw.total(partial(_profile_others, fitted))
            if not profiles.n_weighted_rows:
                raise InputError("The table has no rows to describe.")
            schema = Schema(fitted.used + _profiled_columns(profiles), library="polars")
            parts = raw.convert(schema.encode)
            yield cls(fitted, schema, *draw_sample(parts, profiles.n_weighted_rows), profiles.n_rows, parts)

    @property
    def fitted_sample(self) -> Rows:
        return as_fitted(self.fitted, self.sample)

    def table(self) -> Table:
        """The sample as a table that can be fitted."""
        rows = self.fitted_sample
        empty = Table(self.fitted, MemoryParts([]), 0, 0, rows, True, [])
        return replace(empty.of_rows(rows), n_rows=self.n_rows)


def as_fitted(fitted: Schema, rows: Rows) -> Rows:
    """Rows without their profiled columns."""
    codes = rows.codes[: len(fitted.categorical)].astype(fitted.dtype, copy=False)
    return Rows(codes, rows.numbers[: len(fitted.numeric)], rows.given_weights)


def _read(fitted: Schema, profile: Sequence[Name], weights: Any, frame: Any, threads: Threads) -> RawTable:
    """The used columns under their fitted names, and the profiled ones."""

    def others(names: Sequence[Name]) -> list[Name]:
        used = fitted.match(names).values()
        return [name for wanted in profile if (name := find_column(wanted, names)) not in used]

    def kinds_of(names: Sequence[Name]) -> dict[Name, Kind]:
        unsettled = others(names)
        return {name: kind for name, kind in fitted.kinds_of(names).items() if name not in unsettled}

    raw = read_frame(frame, kinds_of, threads, weights)
    profiled = {name: raw.columns[name] for name in others(list(raw.columns))}
    return replace(raw, columns=fitted.sources(raw) | profiled)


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
