"""The fitted columns of a table: raw columns to encoded rows, and back."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engines import SERIAL, Threads
from .._errors import InputError
from .._kernels.encoding import recode
from .._wording import listed, quoted
from .columns import Column, Form, Kind, column_finder, decode_numbers
from .forms import as_categories, input_values, read_values
from .levels import Level, Name, as_number, key_of
from .notation import figure_of
from .people import is_contact
from .raw import Categories, FileSettings, Numbers, RawColumn, RawTable, frozen
from .rows import CHUNK_ROWS, Rows, code_dtype
from .vocabulary import NOT_ASKED

_CHUNK_CELLS = 2_000_000
Writer = Callable[[slice, NDArray], Any]


@dataclass(frozen=True)
class Schema:
    columns: tuple[Column, ...]
    """One for each of the user's columns, in their order."""
    library: str = "numpy"
    """Where the fitted table came from. The columns of an array are matched by position."""
    file: FileSettings = field(default_factory=FileSettings)
    features: tuple[Column, ...] = ()
    """The columns that methods see, if they are not `columns` in the table's order."""
    least_answers: int = 1
    """A row that answered fewer questions shapes no cluster."""
    cleans_frames: bool = True
    """False in a model of format 1, for which a frame's "?" or " a" is a level like any other."""

    @property
    def names(self) -> list[Name]:
        return [column.name for column in self.columns]

    @cached_property
    def inputs(self) -> dict[Name, Column]:
        """Those of the user's columns from which the used ones are read."""
        needed = {name for sources in {column.inputs for column in self.used} for name in sources}
        return {column.name: column for column in self.columns if column.name in needed}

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

    @cached_property
    def by_name(self) -> "Schema":
        """The schema for columns that have their fitted names already, as `sources` gives them."""
        return replace(self, library="polars")

    def only(self, columns: Iterable[Column]) -> "Schema":
        """The schema of some used columns, which reads a frame that has just their inputs, by name."""
        return replace(self, library="polars", features=tuple(columns), least_answers=1)

    def match(
        self, names: Sequence[Name], who: str = "the model", without: Collection[Name] = ()
    ) -> dict[Name, Name]:
        """For each input column, its name in new data: by name where both have names, else by position."""
        if list(names) == self.names:
            return {name: name for name in self.inputs if name not in without}
        is_unnamed = list(names) == list(range(len(names)))
        by_text, wanted = {str(name): name for name in names}, [n for n in self.inputs if n not in without]
        if any(str(name) not in by_text for name in wanted):  # a file's names come with single spaces
            spare = by_text.keys() - set(map(str, self.names))
            squeezed = {_loose_name(text): name for text, name in by_text.items() if text in spare}
            found = ((str(name), _loose_name(str(name))) for name in wanted)
            by_text = {text: squeezed[key] for text, key in found if key in squeezed} | by_text
        absent = [name for name in wanted if str(name) not in by_text]
        if self.library != "numpy" and not absent:
            return {name: by_text[str(name)] for name in wanted}
        if self.library != "numpy" and not is_unnamed:
            raise InputError(
                f"The model was fitted on the column {listed(absent)}, which this table lacks. "
                f"Its columns are {listed(names, most=30)}. "
                "To go on without a column, use --ignore, or `ignoring` in Python."
            )
        if len(names) != len(self.columns):
            raise InputError(
                f"X has {len(names)} features, but {who} is expecting {len(self.columns)} features as "
                "input. Columns without names are matched by position."
            )
        at_position = dict(zip(self.names, names, strict=True))
        return {name: at_position[name] for name in wanted}

    def kinds_of(
        self, names: Sequence[Name], who: str = "the model", without: Collection[Name] = ()
    ) -> dict[Name, Kind]:
        """The fitted kind of each column of new data; extra columns are ignored."""
        matched = self.match(names, who, without)
        return dict.fromkeys(names, Kind.IGNORED) | {
            new: self.inputs[name].kind for name, new in matched.items()
        }

    def sources(self, raw: RawTable, without: Collection[Name] = ()) -> dict[Name, RawColumn]:
        """The raw column for each input column; a blank one for those that new data go `without`."""
        matched = self.match(list(raw.columns), without=without)
        return {
            name: raw.columns[matched[name]] if name in matched else Numbers(np.full(raw.n_rows, np.nan))
            for name in self.inputs
        }

    def values(self, raw: RawTable) -> dict[Name, RawColumn]:
        """The values of each used column, read as the fit read them."""
        if not (self.cleans_frames or raw.file):
            return self.sources(raw)
        na = (*self.file.na, *(raw.file.na if raw.file else ()))
        return read_values(self.used, self.inputs, self.sources(raw), na, raw.file)

    def encode(self, raw: RawTable, threads: Threads = SERIAL) -> list[Rows]:
        """Encode a part as chunks of rows, in order; always at least one."""
        return self.encode_values(self.values(raw), raw, threads)

    def encode_values(self, sources: Mapping[Name, RawColumn], raw: RawTable, threads: Threads) -> list[Rows]:
        """Like `encode`, for one who has the part's `values` already."""
        code_writers, n_unseen = [], None
        for column in self.categorical:
            source = as_categories(column, sources[column.name])
            codes = [column.code_of(value) for value in source.values]
            code_writers.append(_code_writer(source, codes, self.dtype))
            if 0 in codes and any(
                unseen := [not code and _is_answer(v) for code, v in zip(codes, source.values, strict=True)]
            ):
                found = source.lookup(unseen, np.int32)[source.indices]
                n_unseen = found if n_unseen is None else n_unseen + found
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
            weights = None if raw.weights is None else raw.weights[rows]
            return Rows(codes, numbers, weights, None if n_unseen is None else n_unseen[rows])

        size = min(CHUNK_ROWS, max(_CHUNK_CELLS // len(self.used), 8256))
        chunks = [slice(first, min(first + size, raw.n_rows)) for first in range(0, raw.n_rows or 1, size)]
        return threads.run(encode_chunk, chunks)

    def unseen(self, raw: RawTable) -> dict[Name, Counter[Level]]:
        """How often each column holds levels that the fit never saw, or numbers in another unit."""
        return self.unseen_values(self.values(raw))

    def unseen_values(self, sources: Mapping[Name, RawColumn]) -> dict[Name, Counter[Level]]:
        found: dict[Name, Counter[Level]] = {}
        for column in self.used:
            if column.kind.is_numeric and isinstance(sources[column.name], Numbers):
                continue
            source = as_categories(column, sources[column.name])
            for value, count in zip(source.values, source.counts.tolist(), strict=True):
                is_unseen = (
                    _has_other_unit(column, value) if column.kind.is_numeric else not column.code_of(value)
                )
                if is_unseen and _is_answer(value):
                    found.setdefault(column.name, Counter())[value] += count
        return found

    def n_answers(self, rows: Rows) -> NDArray[np.int32]:
        """How many questions each row answered. All the boxes or choices of a question are one."""
        answers = np.zeros(len(rows), np.int32)
        for j in {column.inputs: j for j, column in enumerate(self.categorical)}.values():
            answers += rows.codes[j] != 0
        for numbers in rows.numbers:
            answers += numbers == numbers
        return answers

    def is_sparse(self, rows: Rows) -> NDArray[np.bool_]:
        """Which rows answered too little to be placed."""
        return rows.is_blank() if self.least_answers == 1 else self.n_answers(rows) < self.least_answers

    def decode_used(self, rows: Rows) -> dict[Name, list[Any]]:
        """The values of each used column."""
        values = {
            c.name: c.decode_codes(codes) for c, codes in zip(self.categorical, rows.codes, strict=True)
        }
        numbers = zip(self.numeric, decode_numbers(self.numeric, rows.numbers).tolist(), strict=True)
        return values | {column.name: line for column, line in numbers}

    def decode(self, rows: Rows) -> dict[Name, list[Any]]:
        """Rows in the user's own columns, values and order. Ignored columns are blank."""
        values = self.decode_used(rows)
        for column in self.numeric:
            if column.is_date:
                values[column.name] = np.array(np.rint(values[column.name]), "datetime64[ms]").tolist()
        return {name: [None] * len(rows) for name in self.names} | dict(input_values(self.used, values))

    def weights_of(self, given: Any) -> NDArray[np.float64]:
        """Weights of the `used` columns, from a mapping of some columns or a sequence for all of them."""
        names = self.names
        if given is None:
            return np.ones(len(self.used))
        known = names + [column.name for column in self.used if column.name not in self.inputs]
        by_name, by_position = column_finder(known), column_finder(names)
        try:
            pairs = given.items() if hasattr(given, "items") else zip(names, list(given), strict=True)
            weight_of = {
                name: float(weight)
                for key, weight in pairs
                for name in (by_name if isinstance(key, str) else by_position)(key)
            }
        except (TypeError, ValueError) as error:
            raise InputError(
                f"column_weights must map columns to numbers, or list one number for each of the "
                f"{len(names)} columns; got {given!r} ({error})."
            ) from None
        own = (
            [c.name] if c.form in (Form.PLAIN, Form.BOX) or c.name in weight_of else c.inputs
            for c in self.used
        )
        weights = np.array([sum(weight_of.get(name, 1.0) for name in each) / len(each) for each in own])
        if not (np.isfinite(weights).all() and weights.min() >= 0 and weights.any()):
            raise InputError(f"column_weights must be finite, not negative and not all zero; got {given!r}.")
        return weights


def _loose_name(name: str) -> str:
    return " ".join(name.split()).casefold()


def _is_answer(value: Level) -> bool:
    return value is not None and str(value).lower() not in NOT_ASKED and not is_contact(str(value))


def _code_writer(categories: Categories, codes: list[int], dtype: np.dtype) -> Writer:
    indices = frozen(categories.indices)
    shifts = {code - slot for code, slot in zip(codes, categories.slots.tolist(), strict=True)}
    if len(shifts) == 1:  # the indices are in order already, and adding is faster than looking up
        shift = np.array(shifts.pop()).astype(dtype)
        return lambda rows, out: np.add(indices[rows], shift, out=out, casting="unsafe")
    lookup = categories.lookup(codes, dtype)
    return lambda rows, out: recode(indices[rows], lookup, out)


def _number_writer(column: Column, source: RawColumn) -> Writer:
    if isinstance(source, Numbers):
        return lambda rows, out: column.encode_numbers(source.values[rows], out)
    categories = as_categories(column, source)
    values = np.array([_number_of(column, value) for value in categories.values])
    indices, lookup = frozen(categories.indices), categories.lookup(column.encode_numbers(values), np.float32)
    return lambda rows, out: recode(indices[rows], lookup, out)


def _has_other_unit(column: Column, value: Level) -> bool:
    figure = figure_of(value) if isinstance(value, str) else None
    return bool(figure and column.notation and column.notation.is_foreign(figure.unit))


def _number_of(column: Column, value: Level) -> float:
    key = key_of(value)
    if key is None or _has_other_unit(column, value):
        return np.nan
    if isinstance(value, bool):
        return float(value)
    number = as_number(key)
    if number is None:
        raise InputError(
            f"Column {column.name!r} is numeric, but holds {quoted(value)}. "
            "Make that a number or a blank (in a file, with --na)."
        )
    return number
