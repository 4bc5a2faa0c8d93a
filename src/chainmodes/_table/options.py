"""What the user said about the columns of a table."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._engines import SERIAL, Threads
from .._errors import InputError
from .._wording import listed
from .columns import Kind, Name, find_column
from .frames import read_frame
from .raw import RawTable


@dataclass(frozen=True, eq=False)
class ColumnOptions:
    """Columns are given by name or by position."""

    kinds: Mapping[Name, Any] = field(default_factory=dict)
    """A kind, or the levels of an ordinal column from the lowest up."""
    categorical: Iterable[Name] | None = None
    """If given, these columns are categories and every other column of numbers is numeric."""
    missing: str = "skip"
    all_categorical: bool = False
    weights: Any = None
    """A weight for each row, or the name of the column that holds them."""
    is_survey: bool = False
    """Whether they are survey weights even if whole. Otherwise whole weights are counts of rows."""
    merge_spellings: bool = False
    """Whether `Yes` and `YES` are one level. A reader sees to that, unless each part had its own."""

    def __post_init__(self) -> None:
        if self.missing not in ("skip", "level"):
            raise InputError(f"missing must be 'skip' or 'level'; got {self.missing!r}.")
        if not isinstance(self.kinds, Mapping):
            raise InputError(f"kinds must map columns to kinds, like {{'age': 'ratio'}}; got {self.kinds!r}.")

    def kinds_of(self, names: Sequence[Name]) -> dict[Name, Kind]:
        """The kinds that the user settled among `names`."""
        kinds = dict.fromkeys(self._listed_categorical(names), Kind.NOMINAL)
        for wanted, given in self.kinds.items():
            kinds[find_column(wanted, names)] = _parse_kind(wanted, given)
        if isinstance(self.weights, str):
            kinds[find_column(self.weights, names)] = Kind.IGNORED
        return kinds

    def read(self, frame: Any, threads: Threads = SERIAL) -> RawTable:
        return read_frame(frame, self.kinds_of, threads, self.weights)

    def _listed_categorical(self, names: Sequence[Name]) -> list[Name]:
        given = self.categorical
        wanted = [] if given is None else [given] if isinstance(given, str | int) else list(given)
        if len(wanted) == len(names) and all(isinstance(flag, bool | np.bool_) for flag in wanted):
            return [name for name, flag in zip(names, wanted, strict=True) if flag]
        return [find_column(column, names) for column in wanted]


def _parse_kind(name: Name, given: Any) -> Kind:
    if isinstance(given, Iterable) and not isinstance(given, str):
        return Kind.ORDINAL
    try:
        return Kind(given)
    except ValueError:
        raise InputError(
            f"Column {name!r} is given the kind {given!r}. "
            f"Use one of {listed([str(kind) for kind in Kind], most=9)}, or a list of levels in order."
        ) from None
