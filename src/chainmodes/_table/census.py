"""Two passes over every row: how each column is written, and then what values it holds."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engines import Parts
from .._errors import InputError
from .._wording import listed
from .cells import blank_keys, values_of
from .columns import Kind
from .levels import Name, tidy
from .notation import Notation
from .options import DATE_HINTS, ColumnOptions, Given, Hint
from .profile import Profile
from .raw import AS_ASKED, FileFacts, RawColumn, RawTable, Unread
from .writing import Writing, date_notation, decimal_marks, notation_of


@dataclass(frozen=True)
class Totals:
    """The rows of a table, and their weights."""

    n_rows: int
    n_weighted_rows: int
    weight: float
    squared_weight: float
    has_whole_weights: bool

    @classmethod
    def of(cls, raw: RawTable) -> "Totals":
        if (weights := raw.weights) is None:
            return cls(raw.n_rows, raw.n_rows, raw.n_rows, raw.n_rows, True)
        n_weighted, is_whole = int(np.count_nonzero(weights)), np.array_equal(weights, np.rint(weights))
        return cls(raw.n_rows, n_weighted, float(weights.sum()), float(np.square(weights).sum()), is_whole)

    def __add__(self, other: "Totals") -> "Totals":
        return Totals(
            self.n_rows + other.n_rows,
            self.n_weighted_rows + other.n_weighted_rows,
            self.weight + other.weight,
            self.squared_weight + other.squared_weight,
            self.has_whole_weights and other.has_whole_weights,
        )


@dataclass(frozen=True, eq=False)
class _ByColumn:
    """Something that adds up, for each column of a part."""

    columns: dict[Name, Any]
    totals: Totals
    library: str
    file: FileFacts | None

    def __add__(self, other: "_ByColumn") -> "_ByColumn":
        if odd := self.columns.keys() ^ other.columns.keys():
            raise InputError(f"Only some parts of the table have the column {listed(list(odd))}.")
        columns = {name: found + other.columns[name] for name, found in self.columns.items()}
        file = self.file
        if file and other.file:
            file = replace(file, encoding=file.encoding or other.file.encoding)
        return _ByColumn(columns, self.totals + other.totals, self.library, file)


@dataclass(frozen=True, eq=False)
class Reading:
    """How each column's cells become values."""

    notations: dict[Name, Notation | None]
    blanks: Mapping[Name, tuple[Any, ...]]

    def values(self, raw: RawTable, name: Name) -> RawColumn:
        if name not in self.notations:
            return Unread(AS_ASKED)
        blanks = (*(raw.file.na if raw.file else ()), *self.blanks.get(name, ()))
        return values_of(raw.columns[name], self.notations[name], blank_keys(blanks) if blanks else {})


@dataclass(frozen=True, eq=False)
class Census:
    totals: Totals
    library: str
    file: FileFacts | None
    given: dict[Name, Given]
    writings: dict[Name, Writing]
    reading: Reading
    profiles: dict[Name, Profile]


def take_census(raw: Parts[RawTable], options: ColumnOptions, keeps_words: bool = False) -> Census:
    written = raw.total(partial(_writings, options=options))
    if written.totals.n_rows == 0:
        raise InputError("The table has no rows (n_samples=0).")
    if written.totals.n_weighted_rows == 0:
        raise InputError("Every row weight is zero. Give at least one row a positive weight.")
    given, writings = options.given(list(written.columns)), written.columns
    notations = {
        name: _notation(name, writing, given[name], keeps_words)
        for name, writing in writings.items()
        if given[name].kind is not Kind.IGNORED
    }
    numeric = {n: notation for n, notation in notations.items() if notation and not notation.date_order}
    marks = decimal_marks({name: writings[name] for name in numeric if writings[name].has_text}, written.file)
    notations |= {name: replace(numeric[name], decimal=",") for name, mark in marks.items() if mark == ","}
    reading = Reading(notations, options.blanks)
    need_levels = {
        n for n, g in given.items() if options.all_categorical or (g.kind and g.kind.is_categorical)
    }
    are_counts = written.totals.has_whole_weights and not options.is_survey
    profiles = raw.total(partial(_profiles, reading=reading, need_levels=need_levels, are_counts=are_counts))
    return Census(written.totals, written.library, written.file, given, writings, reading, profiles.columns)


def _writings(raw: RawTable, options: ColumnOptions) -> _ByColumn:
    totals, kept, given = Totals.of(raw), raw.without_weightless_rows(), options.given(list(raw.columns))
    na = {tidy(marker) for marker in raw.file.na} if raw.file else set()
    writings = {}
    for name, column in kept.columns.items():
        kind, _, _, is_wanted = given[name]
        known_blanks = na.union(map(str, options.blanks[name])) if name in options.blanks else na
        wants_dates = kind.is_numeric if kind else is_wanted
        writings[name] = (
            Writing() if kind is Kind.IGNORED else Writing.of(column, kept.weights, known_blanks, wants_dates)
        )
    return _ByColumn(writings, totals, raw.library, raw.file)


def _notation(name: Name, writing: Writing, given: Given, keeps_words: bool) -> Notation | None:
    if writing.date_orders is not None:
        return date_notation(name, writing, DATE_HINTS.get(given.hint, ""))
    if given.kind and given.kind.is_numeric:
        return notation_of(writing, is_numeric=True) or Notation()
    if given.hint is Hint.MULTI_SELECT or any(
        isinstance(level, str) and not level.isdecimal() for level in given.order or ()
    ):
        return None
    if given.kind is Kind.NOMINAL and not all(style.is_plain for style in writing.styles):
        return None  # 1.10 and 1.1 are two codes
    return notation_of(writing, keeps_words or given.kind is not None or given.hint is Hint.AS_IS)


def _profiles(raw: RawTable, reading: Reading, need_levels: set[Name], are_counts: bool) -> _ByColumn:
    kept = raw.without_weightless_rows()
    repeats: NDArray | None = kept.weights if are_counts else None
    profiles = {
        name: Profile.of(reading.values(kept, name), kept.weights, repeats, name in need_levels)
        for name in kept.columns
    }
    return _ByColumn(profiles, Totals.of(raw), raw.library, None)
