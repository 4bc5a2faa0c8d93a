"""The fitted columns of a table: raw columns to encoded rows, and back."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engines import SERIAL, Threads
from .._errors import InputError
from .._kernels.encoding import recode
from .._precedent import Notation, Precedent
from .._wording import listed
from .columns import Column, Kind, Name, find_column
from .levels import Level, as_number, key_of
from .raw import Categories, Numbers, RawColumn, RawTable, Unread, frozen
from .rows import CHUNK_ROWS, Rows, code_dtype

_CHUNK_CELLS = 2_000_000
Writer = Callable[[slice, NDArray], Any]


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    library: str = "numpy"
    """Where the fitted table came from. The columns of an array are matched by position."""
    precedent: Precedent = field(default_factory=Precedent)
    """How the fitted table was read, if it came from a file."""
    features: tuple[Column, ...] = ()
    """The columns that methods see, if they are not `columns` in the table's order."""

    def full_precedent(self) -> Precedent:
        """With what the kinds imply for a later file: numbers must stay numbers, and text must stay text."""
        numbers = {str(column.name): Notation() for column in self.numeric}
        texts = (c.name for c in self.categorical if any(isinstance(level, str) for level in c.levels))
        notations = {**numbers, **self.precedent.notations, **dict.fromkeys(map(str, texts))}
        return replace(self.precedent, notations=notations)

    @cached_property
    def categorical(self) -> tuple[Column, ...]:
        """The columns of `Rows.codes`."""
        return tuple(column for column in self.features or self.columns if column.kind.is_categorical)

    @cached_property
    def numeric(self) -> tuple[Column, ...]:
        """The columns of `Rows.numbers`."""
        return tuple(column for column in self.features or self.columns if column.kind.is_numeric)

    @property
    def used(self) -> tuple[Column, ...]:
        """The categorical columns and then the numeric ones: the order in which methods number them."""
        return self.categorical + self.numeric

    @cached_property
    def n_levels(self) -> NDArray[np.int64]:
        return np.array([len(column.levels) for column in self.categorical], np.int64)

    @cached_property
    def dtype(self) -> np.dtype:
        return code_dtype(int(self.n_levels.max(initial=1)))

    def match(self, names: Sequence[Name], who: str = "the model") -> dict[Name, Name]:
        """For each used column, its name in new data: by name where both have names, else by position."""
        is_unnamed = list(names) == list(range(len(names)))
        by_text = {str(name): name for name in names}
        absent = [column.name for column in self.used if str(column.name) not in by_text]
        if self.library != "numpy" and not absent:
            return {column.name: by_text[str(column.name)] for column in self.used}
        if self.library != "numpy" and not is_unnamed:
            raise InputError(
                f"The model was fitted on the column {listed(absent)}, which this table lacks. "
                f"Its columns are {listed(names, most=30)}."
            )
        if len(names) != len(self.columns):
            raise InputError(
                f"X has {len(names)} features, but {who} is expecting {len(self.columns)} features as "
                "input. Columns without names are matched by position."
            )
        pairs = zip(self.columns, names, strict=True)
        return {column.name: name for column, name in pairs if column.kind is not Kind.IGNORED}

    def kinds_of(self, names: Sequence[Name], who: str = "the model") -> dict[Name, Kind]:
        """The fitted kind of each column of new data; extra columns are ignored."""
        matched = self.match(names, who)
        return dict.fromkeys(names, Kind.IGNORED) | {
            matched[column.name]: column.kind for column in self.used
        }

    def encode(self, raw: RawTable, threads: Threads = SERIAL) -> list[Rows]:
        """Encode a part as chunks of rows, in order; always at least one."""
        sources = self.sources(raw)
        code_writers = [_code_writer(column, sources[column.name], self.dtype) for column in self.categorical]
        number_writers = [_number_writer(column, sources[column.name]) for column in self.numeric]
        n_codes, n_numbers = len(code_writers), len(number_writers)
        # One allocation for all chunks gets huge pages, which are several times cheaper to touch.
        all_codes = np.empty(n_codes * raw.n_rows, self.dtype)
        all_numbers = np.empty(n_numbers * raw.n_rows, np.float32)

        def encode_chunk(rows: slice) -> Rows:
            n_rows = rows.stop - rows.start
            codes = all_codes[n_codes * rows.start : n_codes * rows.stop].reshape(n_codes, n_rows)
            numbers = all_numbers[n_numbers * rows.start : n_numbers * rows.stop].reshape(n_numbers, n_rows)
            for write, out in zip(code_writers + number_writers, (*codes, *numbers), strict=True):
                write(rows, out)
            return Rows(codes, numbers, None if raw.weights is None else raw.weights[rows])

        size = min(CHUNK_ROWS, max(_CHUNK_CELLS // len(self.used), 8256))
        chunks = [slice(first, min(first + size, raw.n_rows)) for first in range(0, raw.n_rows or 1, size)]
        return threads.run(encode_chunk, chunks)

    def unseen(self, raw: RawTable) -> dict[Name, Counter[Level]]:
        """How often each column holds values that the fit never saw."""
        sources = self.sources(raw)
        found: dict[Name, Counter[Level]] = {}
        for column in self.categorical:
            source = _as_categories(column, sources[column.name])
            pairs = zip(source.values, source.counts.tolist(), strict=True)
            if counts := {value: n for value, n in pairs if value is not None and not column.code_of(value)}:
                found[column.name] = Counter(counts)
        return found

    def decode(self, rows: Rows) -> dict[Name, list[Any]]:
        """Rows in their original values and column order. Ignored columns are blank."""
        values: dict[Name, list[Any]] = {column.name: [None] * len(rows) for column in self.columns}
        for column, codes in zip(self.categorical, rows.codes, strict=True):
            values[column.name] = column.decode_codes(codes)
        for column, numbers in zip(self.numeric, rows.numbers, strict=True):
            values[column.name] = column.decode_numbers(numbers).tolist()
        return values

    def weights_of(self, given: Any) -> NDArray[np.float64]:
        """Weights of the `used` columns, from a mapping of some columns or a sequence for all of them."""
        names = [column.name for column in self.columns]
        if given is None:
            return np.ones(len(self.used))
        try:
            pairs = given.items() if hasattr(given, "items") else zip(names, list(given), strict=True)
            weight_of = {find_column(column, names): float(weight) for column, weight in pairs}
        except (TypeError, ValueError) as error:
            raise InputError(
                f"column_weights must map columns to numbers, or list one number for each of the "
                f"{len(names)} columns; got {given!r} ({error})."
            ) from None
        weights = np.array([weight_of.get(column.name, 1.0) for column in self.used])
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise InputError(f"column_weights must be finite, not negative and not all zero; got {given!r}.")
        return weights

    def sources(self, raw: RawTable) -> dict[Name, RawColumn]:
        """The raw column for each used column."""
        return {fitted: raw.columns[name] for fitted, name in self.match(list(raw.columns)).items()}


def _as_categories(column: Column, source: RawColumn) -> Categories:
    categories = source.categories if isinstance(source, Numbers) else source
    if isinstance(categories, Unread):
        raise InputError(f"Column {column.name!r} {categories.reason}, but it was fitted as {column.kind}.")
    return categories


def _code_writer(column: Column, source: RawColumn, dtype: np.dtype) -> Writer:
    categories = _as_categories(column, source)
    indices, codes = frozen(categories.indices), [column.code_of(value) for value in categories.values]
    shifts = {code - slot for code, slot in zip(codes, categories.slots.tolist(), strict=True)}
    if len(shifts) == 1:  # the indices are in order already, and adding is faster than looking up
        shift = np.array(shifts.pop()).astype(dtype)
        return lambda rows, out: np.add(indices[rows], shift, out=out, casting="unsafe")
    lookup = categories.lookup(codes, dtype)
    return lambda rows, out: recode(indices[rows], lookup, out)


def _number_writer(column: Column, source: RawColumn) -> Writer:
    if isinstance(source, Numbers):
        return lambda rows, out: np.copyto(out, column.encode_numbers(source.values[rows]))
    categories = _as_categories(column, source)
    values = np.array([_number_of(column, value) for value in categories.values])
    indices, lookup = frozen(categories.indices), categories.lookup(column.encode_numbers(values), np.float32)
    return lambda rows, out: recode(indices[rows], lookup, out)


def _number_of(column: Column, value: Level) -> float:
    key = key_of(value)
    if key is None:
        return np.nan
    if isinstance(value, bool):
        return float(value)
    number = as_number(key)
    if number is None:
        raise InputError(
            f"Column {column.name!r} is numeric, but holds {value!r}. "
            "Make that a number or a blank (in a file, with --na)."
        )
    return number
