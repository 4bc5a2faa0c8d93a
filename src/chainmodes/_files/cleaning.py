"""Cells to values: blanks, numbers, and one spelling for each answer."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor

import polars as pl

from .._errors import MAX_CELL_CHARACTERS
from .._precedent import Notation, Precedent
from .._wording import listed, quoted
from .batches import FileTable, RawBatch, blank_where, is_text, own_categories, stack
from .limits import check_lengths
from .numbers import is_placeholder, plain_number, spell_number
from .options import ReadOptions
from .rules import HEAD_ROWS, Rule, decide_rules, kept_as_text
from .spellings import Spellings, tidy

Value = int | float | str | None

_ROWS_WORTH_THREADS = 50_000


class Cleaner:
    """Cleans the batches of one table, given enough of them to hold its first `HEAD_ROWS` rows."""

    def __init__(self, opening: Sequence[RawBatch], options: ReadOptions) -> None:
        first = opening[0]
        head = stack([batch.uncleaned().head(HEAD_ROWS) for batch in opening]).head(HEAD_ROWS)
        rules = decide_rules(head, options, {column.name for column in first.declared}, first.continental)
        self._columns = {name: _ColumnCleaner(name, rule) for name, rule in rules.items()}
        self._spacers = {name for name in first.unnamed if not self._clean_column(head[name]).count()}
        self._notes: set[str] = set()
        notations = {
            name: Notation(rule.style.marks[0], rule.style.unit, rule.style.padded)
            for name, rule in rules.items()
            if rule.style and rule.has_numbers and is_text(head.schema[name])
        }
        self.precedent = Precedent(options.na, options.decimal, notations, first.subheaders)

    def clean(self, batch: RawBatch) -> FileTable:
        if batch.cells.height < _ROWS_WORTH_THREADS:
            columns = list(map(self._clean_column, batch.uncleaned()))
        else:
            with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
                columns = list(pool.map(self._clean_column, batch.uncleaned()))
        notes = dict.fromkeys([*batch.notes, *self._describe(columns)])
        fresh = tuple(note for note in notes if note not in self._notes)
        self._notes.update(fresh)
        values = pl.DataFrame([column for column in columns if column.name not in self._spacers])
        return FileTable(batch.cells, values, fresh, self.precedent)

    def _clean_column(self, column: pl.Series) -> pl.Series:
        # polars would take a name such as * or ^a$ for a pattern.
        return self._columns[column.name].clean(column.alias("cell")).alias(column.name)

    def _describe(self, columns: list[pl.Series]) -> Iterator[str]:
        """Gather the columns' remarks, so that a remark true of forty columns is one note."""
        names_by_remark: dict[str, list[str]] = {}
        for name, cleaner in self._columns.items():
            for remark in cleaner.remarks():
                names_by_remark.setdefault(remark, []).append(name)
        for remark, names in names_by_remark.items():
            yield f"In {listed(names)}, {remark}."
        if late := [column.name for column in columns if column.name in self._spacers and column.count()]:
            yield f"Left out {listed(late)}, with no name and no value in the first {HEAD_ROWS:,} rows."


class _ColumnCleaner:
    """Applies a column's rule, and remembers what it has met."""

    def __init__(self, name: str, rule: Rule) -> None:
        self._name = name
        self._rule = rule
        self._spellings = Spellings(() if rule.style or rule.is_free_text else rule.texts)
        self._placeholder: str | None = None
        self._late_word: str | None = None

    def clean(self, column: pl.Series) -> pl.Series:
        if column.dtype.is_numeric():
            return self._clean_numbers(column)
        if isinstance(column.dtype, pl.Enum):
            levels = [level for level in column.dtype.categories if level not in self._rule.blanks]
            return column.cast(pl.String).cast(pl.Enum(levels), strict=False)
        if column.dtype == pl.Boolean:  # another part may spell them True and False
            return self._clean_distinct(column)
        if column.dtype == pl.Null:
            return _encoded(column)
        if not is_text(column.dtype):
            return column
        if self._rule.is_free_text:
            return self._clean_free_text(column.cast(pl.String))
        if self._rule.style and self._rule.has_numbers and column.dtype == pl.String:
            return self._clean_measurements(column, self._rule.style.marks[0])
        return self._clean_distinct(column)

    def _read(self, cell: str) -> Value:
        rule, text = self._rule, tidy(cell)
        if text in rule.blanks:
            return None
        if rule.style and (number := rule.style.read(text)) is not None:
            return None if number in rule.blank_numbers else number
        if rule.has_numbers and is_placeholder(text):
            self._placeholder = self._placeholder or text
            return None
        return self._spellings.standard(text)

    def _clean_distinct(self, column: pl.Series) -> pl.Series:
        """Read each distinct cell once, and spread the results by code."""
        column = _encoded(column)
        assert isinstance(column.dtype, pl.Categorical)
        codes, cells = column.to_physical(), [cell or "" for cell in column.dtype.categories]
        check_lengths(cells, self._name)
        # In order of appearance, since the dictionary's own order depends on polars' threads.
        used = [code for code in codes.unique(maintain_order=True).to_list() if code is not None]
        values: list[Value] = [None] * len(cells)
        for code in used:
            values[code] = self._read(cells[code])

        kinds = set(map(type, values))
        has_numbers = self._rule.has_numbers or bool(kinds & {int, float})
        if has_numbers and str not in kinds:
            return pl.Series(values, dtype=pl.Float64 if float in kinds else pl.Int64).gather(codes)
        if has_numbers and not self._late_word:
            self._late_word = next(word for code in used if isinstance(word := values[code], str))
        if all(values[code] == cells[code] for code in used):
            return column
        texts = [spell_number(value) if isinstance(value, int | float) else value for value in values]
        return pl.Series(texts, dtype=own_categories()).gather(codes)

    def _clean_measurements(self, column: pl.Series, decimal: str) -> pl.Series:
        """A short cut for numbers that rarely repeat: polars reads the plain ones, and we read the rest."""
        is_other = ~column.str.contains(plain_number(decimal))
        others = {cell: self._read(cell) for cell in column.filter(is_other).unique(maintain_order=True)}
        kinds = set(map(type, others.values()))
        if str in kinds:
            return self._clean_distinct(column)
        plain = blank_where(column, is_other) if others else column
        dtype = pl.Float64 if float in kinds or plain.str.contains(decimal, literal=True).any() else pl.Int64
        numbers = (plain if decimal == "." else plain.str.replace(",", ".", literal=True)).cast(dtype)
        if kinds & {int, float}:
            readings = pl.Series(list(others.values()), dtype=dtype)
            numbers = numbers.fill_null(column.replace_strict(list(others), readings, default=None))
        return self._clean_numbers(numbers)

    def _clean_numbers(self, column: pl.Series) -> pl.Series:
        if column.dtype.is_integer():
            numbers = column.cast(pl.Int64, strict=False)
            if numbers.null_count() > column.null_count():  # such as 64-bit hashes
                return _encoded(column)
        else:
            numbers = column.cast(pl.Float64).fill_nan(None)
        if blanks := [float(number) for number in self._rule.blank_numbers]:
            return blank_where(numbers, numbers.cast(pl.Float64).is_in(blanks))
        return numbers

    def _clean_free_text(self, column: pl.Series) -> pl.Series:
        """Identifiers and comments are too varied to visit one by one, and have no spellings to merge."""
        check_lengths(column.filter(column.str.len_bytes() > MAX_CELL_CHARACTERS), self._name)
        texts = column.str.strip_chars()
        return _encoded(blank_where(texts, texts.is_in(list(self._rule.blanks))))

    def remarks(self) -> Iterator[str]:
        yield from self._rule.remarks
        if self._placeholder:
            yield f"{quoted(self._placeholder)} among numbers is a blank"
        if self._late_word:
            yield kept_as_text(self._late_word)
        for spelling, standard in list(self._spellings.merged.items())[:3]:
            yield f"{quoted(spelling)} is read as {quoted(standard)}"
        if pair := self._spellings.kept_apart:
            yield f"the codes {quoted(pair[0])} and {quoted(pair[1])} are kept apart"


def _encoded(column: pl.Series) -> pl.Series:
    if isinstance(column.dtype, pl.Categorical) and not column.dtype.categories.is_global():
        return column
    return column.cast(pl.String).cast(own_categories())
