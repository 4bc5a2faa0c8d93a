"""The user's columns to the values of the columns in use, and those values back."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .cells import blank_keys, is_placeholder, values_of
from .choices import choice_reader
from .columns import YES_OR_NO, Column, Form
from .levels import Key, Level, Name, key_of, loosely
from .notation import Notation
from .raw import Categories, FileFacts, RawColumn, Unread
from .vocabulary import ABSENT
from .writing import later_marks

_NO, _YES = YES_OR_NO


def is_on(value: Level) -> bool:
    return value is not None and loosely(key_of(value) or 0) == 1


def _is_untouched(value: Level, own: Key) -> bool:
    """Whether a box holds what other programs write for nothing, such as NA or -99, and not its `own`."""
    key = loosely(key_of(value) or 0)
    return key != own and (is_placeholder(key) and key not in ABSENT if isinstance(key, str) else key < 0)


def read_values(
    used: Sequence[Column],
    inputs: Mapping[Name, Column],
    sources: Mapping[Name, RawColumn],
    na: Sequence[str],
    file: FileFacts | None,
) -> dict[Name, RawColumn]:
    """The values of each used column, from the `sources` that stand for the fitted `inputs`."""
    notations = {name: inputs[name].notation for name in sources}
    numeric = {n: (each.decimal, sources[n]) for n, each in notations.items() if each and not each.date_order}
    for name, mark in later_marks(numeric, file).items():
        notations[name] = replace(notations[name] or Notation(), decimal=mark)
    markers = blank_keys(na)
    values = {
        n: values_of(column, notations[n], inputs[n].substitutes | _shared_labels(inputs[n], file) | markers)
        for n, column in sources.items()
    }

    def categories(name: Name) -> Categories:
        found = as_categories(inputs[name], values[name])
        if inputs[name].form is not Form.BOX:
            return found
        own = loosely(key_of(inputs[name].choice) or 0)
        return replace(found, values=[None if _is_untouched(v, own) else v for v in found.values])

    @cache
    def answered(names: tuple[Name, ...]) -> NDArray[np.uint8]:
        filled = (categories(name).where(lambda value: value is not None) for name in names)
        return np.logical_or.reduce(list(filled)).view(np.uint8)

    @cache
    def ticked(name: Name) -> tuple[dict[Name, int], list[set[int] | None]]:
        """For each distinct cell, the numbers of the choices that it lists, if it can be read."""
        columns = [column for column in used if column.form is Form.CHOICE and column.inputs == (name,)]
        read = choice_reader([str(column.choice) for column in columns], columns[0].separator)
        found = [None if value is None else read(str(value)) for value in categories(name).values]
        return {column.name: i for i, column in enumerate(columns)}, found

    def read(column: Column) -> RawColumn:
        if column.form is Form.BOX:
            absent = ABSENT - {loosely(key_of(column.choice) or 0)}  # a box may well be named "None"
            is_ticked = categories(column.name).where(
                lambda v: v is not None and loosely(key_of(v) or 0) not in absent
            )
            return _of_codes(answered(column.inputs) + is_ticked, YES_OR_NO)
        if column.form is Form.CHOICE:
            numbers, cells = ticked(column.inputs[0])
            source = categories(column.inputs[0])
            answers = [
                value if cell is None else _YES if numbers[column.name] in cell else _NO
                for value, cell in zip(source.values, cells, strict=True)
            ]
            return replace(source, values=answers, order=None)
        if column.form is Form.ONE_HOT:
            levels = [level for level in column.levels if level is not None]
            n_set, codes = np.zeros((2, len(answered(column.inputs))), np.int16)
            for code, name in enumerate(column.inputs, 1):
                is_set = categories(name).where(is_on)
                n_set += is_set
                codes[is_set] = code
            if len(levels) > len(column.inputs):
                codes[(n_set == 0) & (answered(column.inputs) == 1)] = len(levels)
            return _of_codes(codes * (n_set <= 1), levels)
        return values[column.name]

    return {column.name: read(column) for column in used}


def _shared_labels(column: Column, file: FileFacts | None) -> dict[Key | None, Level]:
    """Codes with one label come apart as "- (2)" and "- (3)". A model that knew only the label keeps it."""
    if not (file and (heading := file.headings.get(column.name))):
        return {}
    labels = heading.codes.items()
    return {text: text.removesuffix(f" ({code})") for code, text in labels if not column.code_of(text)}


def _of_codes(codes: NDArray, levels: Sequence[Level]) -> Categories:
    return Categories.of(codes, lambda slots: [levels[slot - 1] if slot else None for slot in slots])


def as_categories(column: Column, source: RawColumn) -> Categories:
    if isinstance(source, Unread):
        raise InputError(f"Column {column.name!r} {source.reason}, but it was fitted as {column.kind}.")
    return source.categories


def input_values(
    used: Sequence[Column], values: Mapping[Name, list[Any]]
) -> Iterator[tuple[Name, list[Any]]]:
    """The values of the used columns as the user's own columns would hold them."""
    lists: dict[Name, list[Column]] = {}
    for column in used:
        found = values[column.name]
        if column.form is Form.BOX:
            yield column.name, [column.choice if value == _YES else None for value in found]
        elif column.form is Form.ONE_HOT:
            for name, level in zip(column.inputs, column.levels, strict=False):
                yield name, [None if value is None else int(value == level) for value in found]
        elif column.form is Form.CHOICE:
            lists.setdefault(column.inputs[0], []).append(column)
        else:
            yield column.name, found
    for name, columns in lists.items():
        separator = ", " if columns[0].separator == "," else columns[0].separator
        rows = zip(*(values[column.name] for column in columns), strict=True)
        cells = (
            [str(c.choice) for c, value in zip(columns, row, strict=True) if value == _YES] for row in rows
        )
        yield name, [separator.join(cell) or None for cell in cells]
