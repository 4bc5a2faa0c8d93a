"""Cells to values: blanks, numbers, and one spelling for each answer.

Whatever must be decided about a column is decided from the table's first rows and then applied to
each distinct text on its own. That is why a table gives the same values however it is cut up.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

import polars as pl

from chainmodes._errors import MAX_CELL_CHARACTERS, InputError
from chainmodes._files.batches import FileTable, RawBatch, is_text, own_categories, stack
from chainmodes._files.numbers import (
    MANY_NUMBERS,
    PLAIN_NUMBER,
    NumberStyle,
    decimal_evidence,
    find_style,
    is_placeholder,
    spell_number,
)
from chainmodes._files.options import ReadOptions
from chainmodes._files.spellings import Spellings, tidy
from chainmodes._files.wording import listed, quoted

HEAD_ROWS = 10_000

_SPREADSHEET_ERRORS = ("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!")
_BLANKS = frozenset(["", "?", *_SPREADSHEET_ERRORS])


class Cleaner:
    """Cleans the batches of one table, given enough of them to hold its first `HEAD_ROWS` rows."""

    def __init__(self, opening: Sequence[RawBatch], options: ReadOptions) -> None:
        first = opening[0]
        head = stack([_before_cleaning(batch).head(HEAD_ROWS) for batch in opening]).head(HEAD_ROWS)
        blanks = _BLANKS | {tidy(text) for text in options.na}
        declared = {column.name for column in first.declared}
        self._columns = {
            column.name: _Column(column, blanks, options.decimal or ".,", column.name in declared)
            for column in head
        }
        self._empty = [
            name for name in head.columns if name in first.unnamed and self._columns[name].is_empty
        ]
        self._notes: set[str] = set()
        if not options.decimal:
            _settle_decimal_marks(list(self._columns.values()), first.continental)

    def clean(self, batch: RawBatch) -> FileTable:
        values = pl.DataFrame(
            [self._columns[column.name].clean(column) for column in _before_cleaning(batch)]
        )
        notes = [*batch.notes, *self._describe(values)]
        fresh = tuple(note for note in dict.fromkeys(notes) if note not in self._notes)
        self._notes.update(fresh)
        return FileTable(batch.cells, values.select(c for c in values if c.name not in self._empty), fresh)

    def _describe(self, values: pl.DataFrame) -> Iterator[str]:
        """Gather the columns' remarks, so that a remark true of forty columns is one note."""
        names_by_remark: dict[str, list[str]] = {}
        for name, column in self._columns.items():
            for remark in column.remarks():
                names_by_remark.setdefault(remark, []).append(name)
        for remark, names in names_by_remark.items():
            yield f"In {listed(names)}, {remark}."
        if late := [name for name in self._empty if values[name].count()]:
            yield f"Left out {listed(late)}, with no name and no value in the first {HEAD_ROWS:,} rows."


def _before_cleaning(batch: RawBatch) -> pl.DataFrame:
    return batch.cells.with_columns(batch.declared) if batch.declared else batch.cells


def _settle_decimal_marks(columns: list["_Column"], continental: bool) -> None:
    """Read a doubtful 1.234 as its own column's other numbers demand, or else the other columns'."""
    in_table = set().union(*(column.required_marks for column in columns))
    for column in columns:
        marks = column.required_marks or in_table
        if column.style and marks == {","}:
            column.style = replace(column.style, marks=",.")
        elif column.doubtful and (len(marks) == 2 or (continental and not marks)):
            raise InputError(
                f"The number {quoted(column.doubtful)} in column {quoted(column.name)} may have decimals "
                "or thousands. Give the decimal mark, '.' or ',', with --decimal."
            )


class _Column:
    """What was decided about one column, and what has been met in it since."""

    def __init__(self, head: pl.Series, blanks: frozenset[str], marks: str, declared: bool) -> None:
        self.name = head.name
        self._blanks = blanks
        self._blank_numbers = [n for n in map(NumberStyle(marks).read, blanks - _BLANKS) if n is not None]
        counts = self._count(head) if is_text(head.dtype) else {}
        self.is_empty = not counts and (is_text(head.dtype) or not head.count())
        figures = {text: count for text, count in counts.items() if not is_placeholder(text)}

        self.style = None if declared and is_text(head.dtype) else find_style(figures, marks)
        # NA is a blank only among numbers: rows sorted by region may well begin with nothing else.
        self._among_numbers = bool(figures) if self.style and is_text(head.dtype) else head.dtype.is_numeric()
        self.required_marks, self.doubtful = (
            decimal_evidence(figures, self.style) if self.style else (set(), None)
        )
        self._is_free_text = not self.style and len(counts) > HEAD_ROWS / 2
        self._spellings = Spellings(() if self.style or self._is_free_text else counts)
        self._placeholder: str | None = None
        self._stray_word = None if self.style or declared else _stray_word(figures, NumberStyle(marks))

    def _count(self, head: pl.Series) -> dict[str, int]:
        """Count the texts, commonest first, in an order that the order of the rows does not affect."""
        counts: Counter[str] = Counter()
        for cell, count in head.alias("cell").drop_nulls().value_counts().iter_rows():
            if (text := tidy(cell)) not in self._blanks:
                counts[text] += count
        return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0].isupper(), item[0])))

    def clean(self, column: pl.Series) -> pl.Series:
        if column.dtype.is_numeric():
            return self._clean_numbers(column)
        if isinstance(column.dtype, pl.Enum):
            levels = [level for level in column.dtype.categories if level not in self._blanks]
            return column.cast(pl.String).cast(pl.Enum(levels), strict=False)
        if column.dtype in (pl.Boolean, pl.Null):
            return column.cast(pl.String).cast(own_categories())
        if not is_text(column.dtype):
            return column
        if self._is_free_text:
            return self._clean_free_text(column.cast(pl.String))
        if self.style and column.dtype == pl.String and (numbers := self._plain_numbers(column)) is not None:
            return self._clean_numbers(numbers)
        return self._clean_distinct(column)

    def _clean_numbers(self, column: pl.Series) -> pl.Series:
        if column.dtype.is_integer():
            integers = column.cast(pl.Int64, strict=False)
            if integers.null_count() > column.null_count():
                return column.cast(pl.String).cast(own_categories())
            numbers = integers
        else:
            numbers = column.cast(pl.Float64).fill_nan(None)
        if self._blank_numbers:
            is_blank = numbers.cast(pl.Float64).is_in([float(number) for number in self._blank_numbers])
            numbers = numbers.set(is_blank.fill_null(False), None)
        return numbers

    def _clean_free_text(self, column: pl.Series) -> pl.Series:
        """Identifiers and comments are too varied to visit one by one, and nobody clusters on them."""
        self._check_length(column)
        texts = column.str.strip_chars()
        return texts.set(texts.is_in(list(self._blanks)).fill_null(False), None).cast(own_categories())

    def _plain_numbers(self, column: pl.Series) -> pl.Series | None:
        """A short cut for measurements, which are nearly all distinct and nearly always plainly written."""
        assert self.style
        if self.style.marks[0] == ",":
            if column.str.contains(".", literal=True).any():
                return None
            column = column.str.replace(",", ".", literal=True)
        others = column.filter(~column.str.contains(PLAIN_NUMBER)).unique(maintain_order=True)
        if any(self._read(cell) is not None for cell in others):
            return None
        has_fractions = column.str.contains(r"\.[0-9]").any()
        return column.cast(pl.Float64 if has_fractions else pl.Int64, strict=False)

    def _clean_distinct(self, column: pl.Series) -> pl.Series:
        if not isinstance(column.dtype, pl.Categorical) or column.dtype.categories.is_global():
            column = column.cast(pl.String).cast(own_categories())
        assert isinstance(column.dtype, pl.Categorical)
        codes = column.to_physical()
        dictionary = column.dtype.categories.to_series()
        self._check_length(dictionary)
        cells = dictionary.to_list()
        # In order of appearance, since the dictionary's own order depends on polars' threads.
        used = [code for code in codes.unique(maintain_order=True).to_list() if code is not None]
        values: list[int | float | str | None] = [None] * len(cells)
        for code in used:
            values[code] = self._read(cells[code])

        kinds = set(map(type, values)) - {type(None)}
        if str not in kinds and (kinds or self._among_numbers):
            dtype = pl.Float64 if float in kinds else pl.Int64
            return pl.Series(column.name, values, dtype, strict=False).gather(codes)
        if all(values[code] == cells[code] for code in used):
            return column
        texts = [spell_number(value) if isinstance(value, int | float) else value for value in values]
        return pl.Series(column.name, texts, own_categories()).gather(codes)

    def _read(self, cell: str) -> int | float | str | None:
        text = tidy(cell)
        if text in self._blanks:
            return None
        if self.style and (number := self.style.read(text)) is not None:
            return None if number in self._blank_numbers else number
        if self._among_numbers:
            if is_placeholder(text):
                self._placeholder = self._placeholder or text
                return None
            self._stray_word = self._stray_word or text
        return self._spellings.standard(text)

    def _check_length(self, texts: pl.Series) -> None:
        long = texts.filter(texts.str.len_bytes() > MAX_CELL_CHARACTERS)
        for text in long.filter(long.str.len_chars() > MAX_CELL_CHARACTERS):
            raise InputError(
                f"Column {quoted(self.name)} has a cell of {len(text):,} characters ({quoted(text)}), "
                f"and the limit is {MAX_CELL_CHARACTERS:,}. Shorten it, or remove the column."
            )

    def remarks(self) -> Iterator[str]:
        if style := self.style:
            if style.marks[0] == "," and "," in self.required_marks:
                yield "the comma is a decimal mark"
            elif self.doubtful and not self.required_marks:
                yield f"the {'comma' if ',' in self.doubtful else 'point'} " + (
                    "is a decimal mark" if style.marks[0] in self.doubtful else "separates thousands"
                )
            if style.unit:
                yield f"{quoted(style.unit)} is the unit of the numbers"
            if style.padded:
                yield "leading zeros pad numbers"
        if self._placeholder:
            yield f"{quoted(self._placeholder)} among numbers is a blank"
        if self._stray_word:
            yield f"{quoted(self._stray_word)} makes the numbers text; if it is a blank, use --na"
        for spelling, standard in list(self._spellings.merged.items())[:3]:
            yield f"{quoted(spelling)} is read as {quoted(standard)}"
        if pair := self._spellings.kept_apart:
            yield f"the codes {quoted(pair[0])} and {quoted(pair[1])} are kept apart"


def _stray_word(counts: dict[str, int], style: NumberStyle) -> str | None:
    """The word that keeps a column of many numbers from being read as numbers, if there are few such."""
    words = []
    for text in counts if len(counts) > MANY_NUMBERS else ():
        if style.read(text) is None:
            words.append(text)
            if len(words) > 3 or text.isdecimal():
                return None
    return words[0] if words else None
