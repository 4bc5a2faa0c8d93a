"""A fitted column: its kind, and how its values become codes or numbers and back."""

import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .._kernels.encoding import scale_numbers
from .._wording import listed
from .cells import blank_keys
from .levels import Key, Level, Name, key_of, loosely
from .notation import Notation
from .raw import frozen
from .rounding import rounded

YES_OR_NO = ("No", "Yes")


class Kind(StrEnum):
    """How a column's values are compared (Oh, 2006, section II.2)."""

    NOMINAL = "nominal"
    ASYMMETRIC = "asymmetric"
    ORDINAL = "ordinal"
    INTERVAL = "interval"
    RATIO = "ratio"
    IGNORED = "ignored"

    @property
    def is_categorical(self) -> bool:
        return self in (Kind.NOMINAL, Kind.ASYMMETRIC, Kind.ORDINAL)

    @property
    def is_numeric(self) -> bool:
        return self in (Kind.INTERVAL, Kind.RATIO)


class Form(StrEnum):
    """How a column is read from the user's own."""

    PLAIN = "plain"
    BOX = "box"
    """Yes if its own cell is filled, no if another box of the question is."""
    CHOICE = "choice"
    """Whether a cell that lists several choices holds this one."""
    ONE_HOT = "one-hot"
    """The level whose column holds a 1. A further level is that of rows where none does."""
    PART = "part"
    """An input column that methods see only through the choices or the one-hot column made from it."""


@dataclass(frozen=True)
class Column:
    name: Name
    kind: Kind
    levels: tuple[Level, ...] = ()
    """The value of each code from 1 up; `None` where blanks are a level. Asymmetric: (absent, present)."""
    origin: float = 0.0
    unit: float = 1.0
    """Numbers are held as (x - origin) / unit, within [-1, 1] on the fitted rows whatever their units."""
    floor: float = 1.0
    """A ratio column takes the logarithm of max(x, floor) first, so that zero has one."""
    reason: str = ""
    """Why an ignored column is left out."""
    label: str = ""
    """The text of the question, where the file gives one beside the name."""
    question: str = ""
    """The question that this column is one choice or item of, if any."""
    is_date: bool = False
    """Whether its numbers are milliseconds since 1970, which print as dates."""
    is_rating: bool = False
    """Whether an ordinal column's levels are the steps of a scale, rather than ranges of an amount."""
    notation: Notation | None = None
    """How its cells write numbers, unless they are words."""
    blanks: tuple[Level, ...] = ()
    """The values that mean a blank here, such as -99 or "N/A"."""
    aliases: tuple[tuple[Level, Level], ...] = ()
    """Other spellings and declared codes, each with its level."""
    form: Form = Form.PLAIN
    sources: tuple[Name, ...] = ()
    choice: Level = None
    """What the cell holds, or lists, where the answer is yes."""
    separator: str = ""
    header: str = ""
    """In `Schema.columns`: the file's header cell as written, where the name is a tidied form of it."""

    def __hash__(self) -> int:
        return hash(self.name)

    @property
    def inputs(self) -> tuple[Name, ...]:
        """The user's columns from which it is read."""
        return self.sources or (self.name,)

    @cached_property
    def substitutes(self) -> dict[Key | None, Level]:
        return {key_of(alias): level for alias, level in self.aliases} | blank_keys(self.blanks)

    def cell_codes(self) -> dict[Level, int]:
        """The code of every value that the fit met in a plain categorical column, as it was spelled."""
        pairs = [*((level, level) for level in self.levels), *self.aliases, *((b, None) for b in self.blanks)]
        return {cell: self.code_of(level) for cell, level in pairs if cell is not None}

    @cached_property
    def _codes(self) -> dict[Key | None, int]:
        return {key_of(level): code for code, level in enumerate(self.levels, 1)}

    @cached_property
    def _loose_codes(self) -> dict[Key, int]:
        codes: dict[Key, int] = {}
        for key, code in self._codes.items():
            if key is not None:
                codes[loosely(key)] = 0 if loosely(key) in codes else code
        return codes

    def code_of(self, value: Level) -> int:
        """The value's code, or 0. Next month's `YES` is the fitted `Yes`, unless that is ambiguous."""
        if type(value) in (int, str) and (code := self._codes.get(value)):  # nearly all are their own keys
            return code
        key = key_of(value)
        code = self._codes.get(key, 0)
        return code if code or key is None else self._loose_codes.get(loosely(key), 0)

    def encode_numbers(self, values: NDArray, out: NDArray[np.float32] | None = None) -> NDArray[np.float32]:
        values = values.astype(np.float64, copy=False)
        if self.kind is Kind.RATIO:
            if (values < 0).any():
                raise InputError(
                    f"Column {self.name!r} holds {np.nanmin(values):g}, but a ratio column cannot be "
                    "negative. Make it an interval column."
                )
            values = np.log(np.maximum(values, self.floor))
        out = np.empty(len(values), np.float32) if out is None else out
        if scale_numbers(frozen(values), float(self.origin), float(self.unit), out):
            raise holds_infinity(self.name)
        return out

    @cached_property
    def zero(self) -> np.float32:
        """How zero is held, by which it is known: it does not survive being scaled and unscaled."""
        return self.encode_numbers(np.zeros(1))[0]

    def unscale(self, numbers: NDArray) -> NDArray[np.float64]:
        return _unscaled([self], numbers.reshape(1, -1)).reshape(numbers.shape)

    def decode_numbers(self, numbers: NDArray) -> NDArray[np.float64]:
        return decode_numbers([self], numbers[None])[0]

    def decode_codes(self, codes: Sequence[int] | NDArray[np.integer]) -> list[Level]:
        return [self.levels[code - 1] if code else None for code in np.asarray(codes).tolist()]


def decode_numbers(columns: Sequence[Column], numbers: NDArray) -> NDArray[np.float64]:
    """A line for each column in original units, without the digits that single precision made up."""
    values = _unscaled(columns, numbers)
    error = np.abs(_unscaled(columns, numbers.astype(np.float64) * (1 + 2.0**-23)) - values)
    digits = -np.ceil(np.log10(np.fmax(np.fmax(error, np.abs(values) * 1e-14), 1e-300)))
    return rounded(values, np.maximum(digits, -308).astype(int))


def _unscaled(columns: Sequence[Column], numbers: NDArray) -> NDArray[np.float64]:
    values = numbers.astype(np.float64)
    values *= np.array([column.unit for column in columns])[:, None]
    values += np.array([column.origin for column in columns])[:, None]
    if ratios := [j for j, column in enumerate(columns) if column.kind is Kind.RATIO]:
        values[ratios] = np.exp(values[ratios])
    return values


def holds_infinity(name: Name) -> InputError:
    return InputError(f"Column {name!r} holds infinity. Replace it with a number or a blank.")


def find_column(wanted: Name, names: Sequence[Name]) -> Name:
    """The name that `wanted` means: a name if there is one, or else a position."""
    wanted = str(wanted) if isinstance(wanted, tuple) else wanted  # as the levels of a MultiIndex are kept
    if wanted in names:
        return names[list(names).index(wanted)]
    if isinstance(wanted, int | np.integer) and -len(names) <= wanted < len(names):
        return names[wanted]
    near = [name for name in names if str(wanted).casefold() in str(name).casefold()]
    known = (
        f"Did you mean {listed(near)}?"
        if near and isinstance(wanted, str)
        else f"The columns are {listed(names, most=30)}."
    )
    raise InputError(f"There is no column {wanted!r}. {known}")


def find_columns(wanted: Iterable[Name], names: Sequence[Name]) -> list[Name]:
    """The columns that names, positions or patterns mean. In a pattern, * is any text and ? one letter."""
    find = column_finder(names)
    return list(dict.fromkeys(name for each in wanted for name in find(each)))


def column_finder(names: Sequence[Name]) -> Callable[[Name], list[Name]]:
    """What finds the columns of one name, position or pattern; those of a name without a search."""
    known = {name: name for name in names}

    def find(wanted: Name) -> list[Name]:
        if isinstance(wanted, str | int) and wanted in known:
            return [known[wanted]]
        if not is_pattern(wanted, names):
            return [find_column(wanted, names)]
        pattern = re.compile(re.escape(str(wanted)).replace(r"\*", ".*").replace(r"\?", "."), re.DOTALL)
        return [name for name in names if pattern.fullmatch(str(name))] or [find_column(wanted, names)]

    return find


def is_pattern(wanted: Name, names: Sequence[Name]) -> bool:
    return isinstance(wanted, str) and ("*" in wanted or "?" in wanted) and wanted not in names
