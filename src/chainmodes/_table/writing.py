"""Which columns are numbers, and in what notation.

Every distinct cell of every part gives evidence, the evidence adds up, and only then is anything decided. So
a table has the same values in any order and however it is cut.
"""

import math
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError, UnusableWeights
from .._wording import listed, quoted
from .cells import (
    FEW_VALUES,
    MOST_NUMBERS_KEPT,
    blank_keys,
    is_blank,
    is_no_opinion,
    is_placeholder,
    values_of,
)
from .levels import Key, Name, tidy
from .notation import DATE_ORDERS, Figure, Notation, conversion, figure_of, looks_like_date, moment_of
from .raw import FileFacts, Numbers, RawColumn, Unread
from .vocabulary import UNITS

_MOST_WORDS = 100
_STRAY_SHARE = 0.05
_MANY_NUMBERS: frozenset[Key] = frozenset(range(MOST_NUMBERS_KEPT))


class _Style(NamedTuple):
    mark: str = ""
    unit: str = ""
    is_padded: bool = False
    is_zero: bool = False
    is_plain: bool = True
    """Whether reading it as a number loses nothing, as it would for the code 1.10."""
    is_debit: bool = False
    magnitude: int | None = None
    """The nearest power of ten, for a number that was read on its own."""

    @classmethod
    @lru_cache(4096)
    def of(cls, figure: Figure, text: str) -> "_Style":
        number = figure.number
        is_plain = text in (str(number), f"{number}.0")
        magnitude = round(math.log10(abs(number))) if 0 < abs(number) < math.inf else None
        return cls(
            figure.mark, figure.unit, figure.is_padded, not number, is_plain, figure.is_debit, magnitude
        )


@dataclass(frozen=True, eq=False)
class Writing:
    """How the cells of a column are written."""

    styles: Counter[_Style] = field(default_factory=Counter)
    """The rows that hold numbers."""
    numbers: frozenset[Key] = frozenset()
    """Enough of the distinct numbers to tell how many there are."""
    words: Counter[str] | None = field(default_factory=Counter)
    """The rows with any other text, unless there are too many such texts."""
    doubtful: str = ""
    """A number or date that reads two ways."""
    date_orders: frozenset[str] | None = None
    """The orders in which all its texts are dates, if some look like dates and they are wanted."""
    is_declared: bool = False
    has_text: bool = False

    @classmethod
    def of(
        cls, column: RawColumn, repeats: NDArray | None, na: Collection[str], wants_dates: bool
    ) -> "Writing":
        if isinstance(column, Unread):
            return cls()
        if isinstance(column, Numbers):
            figure = figure_of(column.example) if column.example else None
            style = _Style(figure.mark, figure.unit) if figure else _TYPED
            some = column.values[: 4 * FEW_VALUES]
            return cls(
                Counter({style: len(column.values) if repeats is None else repeats.sum()}),
                _MANY_NUMBERS if figure else frozenset(some[some == some].tolist()),
                doubtful=column.example if style.mark == "?" else "",
                has_text=bool(figure),
            )
        if column.order:
            return cls(words=None if any(isinstance(level, str) for level in column.order) else Counter())
        texts, numbers, n_typed = [], set(), 0
        for value, count in zip(column.values, column.totals(repeats).tolist(), strict=True):
            if isinstance(value, (str, bool)):
                texts.append((tidy(str(value)), count))
            elif value is not None:
                numbers.add(value)
                n_typed += count
        styles = Counter({_TYPED: n_typed} if numbers else None)
        if not texts:
            return cls(styles, _enough(numbers))
        words, doubtful = Counter[str](), ""
        if wants_dates and any(looks_like_date(text) for text, _ in texts):
            return _of_dates([t for t, _ in texts if not (is_blank(t) or t in na or is_no_opinion(t))])
        for text, count in texts:
            if is_blank(text) or text in na:
                continue
            if figure := figure_of(text):
                styles[_Style.of(figure, text)] += count
                numbers.add(figure.number)
                doubtful = max(doubtful, text) if figure.mark == "?" else doubtful
            else:
                words[text] += count
                if len(words) > _MOST_WORDS:
                    return cls(words=None)
        return cls(styles, _enough(numbers), words, doubtful, None, column.is_declared, has_text=True)

    def __add__(self, other: "Writing") -> "Writing":
        words = None if self.words is None or other.words is None else self.words + other.words
        orders = [each.date_orders for each in (self, other) if each.date_orders is not None]
        return Writing(
            self.styles + other.styles,
            _enough(self.numbers | other.numbers),
            None if words is None or len(words) > _MOST_WORDS else words,
            max(self.doubtful, other.doubtful),
            frozenset.intersection(*orders) if orders else None,
            self.is_declared or other.is_declared,
            self.has_text or other.has_text,
        )

    @property
    def marks(self) -> set[str]:
        """The decimal marks that some cell proves."""
        return {style.mark for style in self.styles} - {"", "?"}

    @property
    def strays(self) -> list[str]:
        """The words that may mean something, commonest first."""
        words = self.words or Counter()
        return sorted((word for word in words if not is_no_opinion(word)), key=lambda w: (-words[w], w))


_TYPED = _Style()


def _enough(numbers: Collection[Key]) -> frozenset[Key]:
    return frozenset(numbers if len(numbers) <= MOST_NUMBERS_KEPT else list(numbers)[:MOST_NUMBERS_KEPT])


def _of_dates(texts: list[str]) -> Writing:
    moments = {order: [moment_of(text, order) for text in texts] for order in DATE_ORDERS}
    readings = list(zip(texts, moments["dmy"], moments["mdy"], strict=True))
    words = Counter([text for text, first, second in readings if first is None and second is None][:1])
    doubtful = max((text for text, first, second in readings if first != second), default="")
    orders = frozenset(order for order, found in moments.items() if None not in found)
    return Writing(words=words, doubtful=doubtful, date_orders=orders, has_text=True)


def date_notation(name: Name, writing: Writing, given_order: str) -> Notation:
    orders = [o for o in DATE_ORDERS if o in (writing.date_orders or ()) and given_order in ("", o)]
    if not orders:
        fault = listed(writing.words) if writing.words else "dates in another order of day and month"
        raise InputError(f"Column {name!r} is taken as dates, but holds {fault}. Mend that, or ignore it.")
    if len(orders) > 1 and writing.doubtful:
        raise InputError(
            f"The date {quoted(writing.doubtful)} in column {name!r} reads two ways. "
            "Give the column the kind 'day-first' or 'month-first'."
        )
    return Notation(date_order=orders[0])


def notation_of(writing: Writing, keeps_words: bool = False, is_numeric: bool = False) -> Notation | None:
    """The notation in which a column is numbers, if it is; `decimal_marks` settles its mark.

    A few words among many numbers are blanks, unless the caller `keeps_words`. A column that
    `is_numeric` for certain need not have many numbers.
    """
    if writing.words is None or not writing.styles:
        return None
    is_adorned = any(style.unit or style.is_padded or style.is_debit for style in writing.styles)
    if not (writing.has_text and (is_adorned or writing.words or writing.is_declared)):
        return _BARE
    n_numbers, is_many = writing.styles.total(), is_numeric or len(writing.numbers) > FEW_VALUES
    words = [word for word in writing.words if not is_placeholder(word)]
    units = Counter[str]()
    for style, count in writing.styles.items():
        units[style.unit] += count
    # A few amounts that all have a unit, such as $10 and $20, are as well the names of levels.
    has_bare = units.pop("", None) is not None
    if units and not (is_many or (has_bare and units.keys() <= UNITS.keys())):
        return None
    if not is_many and any(style.is_debit for style in writing.styles):  # (1) and (2) are codes
        return None
    unit = _unit_of_bare_numbers(writing.styles, min(units, key=lambda u: (-units[u], u), default=""))
    others = units.keys() - {unit}
    n_strays = sum(units[other] for other in others if conversion(other, unit) is None)
    n_strays += sum(writing.words[word] for word in writing.strays)
    if (words or n_strays) and (keeps_words or not is_many or n_strays > _STRAY_SHARE * n_numbers):
        return None
    n_padded = sum(count for style, count in writing.styles.items() if style.is_padded)
    n_from_zero = sum(count for style, count in writing.styles.items() if style.is_padded or style.is_zero)
    n_zeros = sum(count for style, count in writing.styles.items() if style.is_zero)
    # Codes start from one, whereas padded amounts pile up at zero.
    piles_up = n_zeros > n_numbers * max(2 / max(len(writing.numbers), 1), 0.05)
    are_codes = n_padded and not (is_many and piles_up and 2 * n_from_zero > n_numbers)
    if (are_codes or (writing.is_declared and not words)) and not is_numeric:
        return None
    return Notation(".", unit, tuple(sorted(others)), bool(n_padded), skips_words=bool(n_strays))


_BARE = Notation()


def _unit_of_bare_numbers(styles: Counter[_Style], commonest: str) -> str:
    """The commonest unit, unless they would be far off in it, as 1.7 is beside 170cm."""

    def mean_magnitude(unit: str) -> float | None:
        own = {s: n for s, n in styles.items() if s.unit == unit and s.magnitude is not None}
        return sum((s.magnitude or 0) * n for s, n in own.items()) / sum(own.values()) if own else None

    if commonest not in UNITS:
        return commonest
    bare, written = mean_magnitude(""), mean_magnitude(commonest)
    if bare is None or written is None or abs(bare - written) < 1.5:
        return commonest
    factors = {
        unit: conversion(unit, commonest) for unit, _, size in UNITS.values() if math.log10(size) % 1 == 0
    }
    gaps = {unit: abs(bare + math.log10(factor) - written) for unit, factor in factors.items() if factor}
    return min((unit for unit in gaps if gaps[unit] < 0.5), key=gaps.__getitem__, default=commonest)


def decimal_marks(writings: Mapping[Name, Writing], file: FileFacts | None) -> dict[Name, str]:
    """Read a doubtful 1.234 as the user says, as its column's other numbers demand, or as the table's do."""
    if file and file.decimal:
        return dict.fromkeys(writings, file.decimal)
    in_table = {mark for writing in writings.values() for mark in writing.marks}
    settled = {}
    for name, writing in writings.items():
        marks = writing.marks or in_table
        if writing.doubtful and (len(marks) == 2 or (not marks and file and file.is_continental)):
            raise InputError(
                f"The number {quoted(writing.doubtful)} in column {quoted(name)} may have decimals or "
                "thousands. Give the decimal mark, '.' or ',', with --decimal or read_table(decimal=...)."
            )
        settled[name] = "," if marks == {","} else "."
    return settled


def later_marks(fitted: Mapping[Name, tuple[str, RawColumn]], file: FileFacts | None) -> dict[Name, str]:
    """The decimal marks for later cells: the fitted ones, unless the cells prove another locale's."""
    if file and file.decimal:
        return dict.fromkeys(fitted, file.decimal)
    proved = {name: _proved_marks(column) for name, (_, column) in fitted.items()}
    if not (in_table := set().union(*proved.values())):
        return {}
    has_moved = len(in_table) == 1 and any(marks - {fitted[name][0]} for name, marks in proved.items())
    found = {name: in_table if has_moved else marks for name, marks in proved.items()}
    return {name: min(marks) for name, marks in found.items() if len(marks) == 1}


def _proved_marks(column: RawColumn) -> set[str]:
    if isinstance(column, Unread):
        return set()
    cells = [column.example] if isinstance(column, Numbers) else column.values
    texts = (cell for cell in cells if type(cell) is str and ("." in cell or "," in cell))
    return {figure.mark for text in texts if (figure := figure_of(tidy(text)))} - {"", "?"}


def weights_of(name: Name, column: RawColumn, file: FileFacts | None) -> NDArray:
    """The numbers in a column of row weights. A blank is NaN."""
    writing = Writing.of(column, None, (), wants_dates=False)
    notation = replace(
        notation_of(writing, keeps_words=True) or _BARE, decimal=decimal_marks({name: writing}, file)[name]
    )
    column = values_of(column, notation, blank_keys(file.na if file else ()))
    if isinstance(column, Numbers):
        return column.values
    if isinstance(column, Unread) or any(isinstance(value, str) for value in column.values):
        raise UnusableWeights(f"Row weights must be numbers, but column {name!r} holds other things.")
    return column.lookup(np.array(column.values, float), float)[column.indices]
