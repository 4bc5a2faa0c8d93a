"""What the user said about the columns of a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import StrEnum
from typing import Any, NamedTuple

import numpy as np

from .._engines import SERIAL, Threads
from .._errors import InputError
from .._wording import listed
from .columns import Column, Form, Kind, column_finder, find_column, find_columns, is_pattern
from .frames import read_frame
from .levels import Level, Name, plain
from .raw import RawTable
from .scales import find_scale
from .schema import Schema


class Hint(StrEnum):
    """What may be given in place of a kind, to say how cells are to be read."""

    AS_IS = "as-is"
    MULTI_SELECT = "multi-select"
    DAY_FIRST = "day-first"
    MONTH_FIRST = "month-first"


DATE_HINTS: dict[Hint | None, str] = {Hint.DAY_FIRST: "dmy", Hint.MONTH_FIRST: "mdy"}
_HINTED_KINDS = {Hint.MULTI_SELECT: Kind.NOMINAL} | dict.fromkeys(DATE_HINTS, Kind.INTERVAL)


class Given(NamedTuple):
    """What the user said of one column."""

    kind: Kind | None = None
    order: list[Level] | None = None
    hint: Hint | None = None
    is_wanted: bool = False
    """Whether it was asked for by name."""

    @property
    def is_open(self) -> bool:
        """Whether nothing was said of how to read it."""
        return not (self.kind or self.hint)


@dataclass(frozen=True, eq=False)
class ColumnOptions:
    """Columns are given by name, by position, or by a pattern such as "Q2_*"."""

    kinds: Mapping[Name, Any] = field(default_factory=dict)
    """A kind, a hint, or the levels of an ordinal column from the lowest up."""
    categorical: Iterable[Name] | None = None
    """If given, these columns are categories and every other column of numbers is numeric."""
    missing: str = "skip"
    all_categorical: bool = False
    weights: Any = None
    """A weight for each row, or the name of the column that holds them."""
    is_survey: bool = False
    """Whether they are survey weights even if whole. Otherwise whole weights are counts of rows."""
    use: Iterable[Name] | None = None
    """If given, every other column is left out."""
    profile: Iterable[Name] = ()
    """Columns that are described but not fitted."""
    blanks: Mapping[Name, tuple[Level, ...]] = field(default_factory=dict)
    """Values that are known to mean a blank, by the exact name of their column."""
    keeps_sparse_rows: bool = False
    """Whether a row that answered very little still shapes the clusters, unless it answered nothing."""

    def __post_init__(self) -> None:
        if self.missing not in ("skip", "level"):
            raise InputError(f"missing must be 'skip' or 'level'; got {self.missing!r}.")
        if not isinstance(self.kinds, Mapping):
            raise InputError(f"kinds must map columns to kinds, like {{'age': 'ratio'}}; got {self.kinds!r}.")

    def given(self, names: Sequence[Name]) -> dict[Name, Given]:
        """What was said of each of `names`. A name prevails over a pattern."""
        given = dict.fromkeys(names, Given())
        given |= dict.fromkeys(self._listed_categorical(names), Given(Kind.NOMINAL))
        find = column_finder(names)
        for wanted in sorted(self.kinds, key=lambda wanted: not is_pattern(wanted, names)):
            given |= dict.fromkeys(find(wanted), _parse_kind(wanted, self.kinds[wanted]))
        left_out = set(find_columns(_as_list(self.profile), names))
        if isinstance(self.weights, str):
            left_out.add(find_column(self.weights, names))
        if self.use is not None:
            left_out |= set(names) - set(find_columns(_as_list(self.use), names))
            for name in find_columns([w for w in _as_list(self.use) if not is_pattern(w, names)], names):
                given[name] = given[name]._replace(is_wanted=True)
        return given | dict.fromkeys(left_out, Given(Kind.IGNORED))

    def kinds_of(self, names: Sequence[Name]) -> dict[Name, Kind]:
        """The kinds that the user settled among `names`."""
        return {name: given.kind for name, given in self.given(names).items() if given.kind}

    def read(self, frame: Any, threads: Threads = SERIAL) -> RawTable:
        return read_frame(frame, self.kinds_of, threads, self.weights)

    def like(self, schema: Schema, names: Sequence[Name]) -> "ColumnOptions":
        """For a table with these names: the kinds, orders and blanks of a fitted schema, unless said here.

        Its questions are found afresh, and columns that it never had are left out.
        """
        earlier = {column.name: column for column in schema.columns}
        listing = {column.inputs[0] for column in schema.used if column.form is Form.CHOICE}
        kinds: dict[Name, Any] = {}
        for name, given in self.given(names).items():
            column = earlier.get(name, Column(name, Kind.IGNORED))
            if given == Given() and (name in listing or column.form is Form.PLAIN):
                kinds[name] = Hint.MULTI_SELECT if name in listing else settled_kind(column)
        return replace(
            self,
            kinds={name: kind for name, kind in kinds.items() if kind} | dict(self.kinds),
            blanks={name: column.blanks for name, column in schema.inputs.items()} | dict(self.blanks),
        )

    def _listed_categorical(self, names: Sequence[Name]) -> list[Name]:
        wanted = _as_list(self.categorical)
        if len(wanted) == len(names) and all(isinstance(flag, bool | np.bool_) for flag in wanted):
            return [name for name, flag in zip(names, wanted, strict=True) if flag]
        return find_columns(wanted, names)


def settled_kind(column: Column) -> Any:
    """What to give for a column so that it stays as it is; None for a known scale, which may gain a step."""
    if column.notation and column.notation.date_order in ("dmy", "mdy"):
        return Hint.DAY_FIRST if column.notation.date_order == "dmy" else Hint.MONTH_FIRST
    levels = [level for level in column.levels if level is not None]
    if column.kind is not Kind.ORDINAL or not any(isinstance(level, str) for level in levels):
        return column.kind
    scale = find_scale(levels)
    return None if scale and scale.order == levels else levels


def _as_list(given: Any) -> list[Any]:
    return [] if given is None else [given] if isinstance(given, str | int) else list(given)


def _parse_kind(name: Name, given: Any) -> Given:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return Given(Kind.ORDINAL, [plain(level) for level in given])
    if given in tuple(Kind):
        return Given(Kind(given))
    if given in tuple(Hint):
        return Given(_HINTED_KINDS.get(Hint(given)), hint=Hint(given), is_wanted=True)
    raise InputError(
        f"Column {name!r} is given the kind {given!r}. "
        f"Use one of {listed(map(str, [*Kind, *Hint]), most=12)}, or a list of levels in order."
    )
