"""Cells to values: which texts are blanks, and reading a column in its notation."""

from collections.abc import Iterable, Mapping
from dataclasses import replace

import numpy as np

from .levels import Key, Level, as_number, folded, key_of, tidy
from .notation import Notation, figure_of
from .raw import Categories, Numbers, RawColumn, Unread, of_numbers
from .vocabulary import NO_OPINION, PLACEHOLDERS, SPREADSHEET_ERRORS

FEW_VALUES = 12  # enough for a 0-10 scale or for months
MOST_NUMBERS_KEPT = 256


def is_blank(text: str) -> bool:
    """Whether a tidy text means nothing in any column. A narrow spreadsheet column shows as ####."""
    return text in ("", "?") or (
        text[0] == "#" and (text in SPREADSHEET_ERRORS or text.count("#") == len(text) > 2)
    )


def is_placeholder(text: str) -> bool:
    return text.lower() in PLACEHOLDERS


def is_no_opinion(text: str) -> bool:
    return is_placeholder(text) or bool(NO_OPINION.search(folded(text)))


def blank_keys(markers: Iterable[Level]) -> dict[Key | None, Level]:
    """Substitutes that make blanks of some values. The marker "-99" also stands for the number."""
    keys = [key_of(tidy(marker) if isinstance(marker, str) else marker) for marker in markers]
    return dict.fromkeys(keys + [as_number(key) for key in keys if key is not None])


def values_of(
    column: RawColumn, notation: Notation | None, substitutes: Mapping[Key | None, Level]
) -> RawColumn:
    """A column with its cells read. A text that the notation cannot read stays, for the caller to judge."""
    if isinstance(column, Unread):
        return column
    if isinstance(column, Numbers):
        if not (substitutes or column.example):
            return column
        if any(substitutes.values()):
            return values_of(column.categories, notation, substitutes)
        return _of_numbers(
            column, notation or Notation(), [k for k in substitutes if isinstance(k, int | float)]
        )
    if column.is_declared and notation and any(type(value) is str for value in column.values):
        column = replace(column, is_declared=False)  # it was categorical only for the words among its numbers
    values = [_read(v, notation, substitutes) if type(v) is str else v for v in column.values]
    if substitutes:
        values = [substitutes.get(key_of(value), value) for value in values]
    if column.order:
        order = [tidy(level) if isinstance(level, str) else level for level in column.order]
        kept = [v for v in order if substitutes.get(key_of(v), v) is not None and not is_blank(str(v))]
        return replace(column, values=values, order=kept)
    if len(values) > MOST_NUMBERS_KEPT and not column.is_declared:
        types = set(map(type, values))
        if types <= {int, float, type(None)} and all(abs(v) < 2**53 for v in values if type(v) is int):
            dtype = np.int64 if types == {int} else np.float64
            return of_numbers(column.lookup(np.array(values, dtype), dtype)[column.indices])
    return column if values == column.values else replace(column, values=values)


def _read(cell: str, notation: Notation | None, substitutes: Mapping[Key | None, Level]) -> Level:
    text = tidy(cell)
    if text in substitutes:
        return text
    if is_blank(text):
        return None
    if notation is None:
        return text
    if (number := notation.read(text)) is not None:
        return number
    if (figure := figure_of(text)) and notation.is_foreign(figure.unit):
        return text
    return None if notation.skips_words or is_no_opinion(text) else text


def _of_numbers(column: Numbers, notation: Notation, blanks: list[int | float]) -> RawColumn:
    if column.example and (figure := figure_of(column.example)):
        if notation.is_foreign(figure.unit):
            is_filled = (column.values == column.values).view(np.uint8)
            return Categories.of(is_filled, lambda slots: [column.example if s else None for s in slots])
        if column.as_thousands is not None and notation.decimal not in column.example:
            column = Numbers(column.as_thousands)
        if (factor := notation.factor(figure.unit)) != 1:
            column = replace(column, values=column.values * (factor or np.nan))
    if blanks and (is_code := np.isin(column.values, blanks)).any():
        return replace(column, values=np.where(is_code, np.nan, column.values))
    return column
