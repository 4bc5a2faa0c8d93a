"""Delimited text to cells, with no row lost or shifted.

polars is fast, but it pads short rows without a word, is confused by stray quotes and gives no line
numbers. So each block goes to polars first, and to the standard library's strict parser whenever
what polars returned cannot be shown to be right.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import TextIO

import polars as pl

from chainmodes._errors import MAX_CELL_CHARACTERS, InputError
from chainmodes._files.layout import BOTTOM_ROWS, Row
from chainmodes._files.text import as_utf8
from chainmodes._files.wording import counted, quoted

# The limit is process-wide, so it is only ever raised.
csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL_CHARACTERS))


def split_records(lines: Iterable[str], delimiter: str) -> list[Row]:
    """Split a few lines for a first look, forgiving faults that the real pass will report."""
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    rows: list[Row] = []
    while True:
        number = reader.line_num + 1
        try:
            rows.append(Row(number, next(reader)))
        except StopIteration:
            return rows
        except csv.Error:
            rows.append(Row(number, ["?"]))


class BlockParser:
    """Reads a text stream in blocks of whole lines, and keeps count of the lines."""

    def __init__(self, stream: TextIO, delimiter: str, encoding: str, first_line: int) -> None:
        self.delimiter = delimiter
        self._stream = stream
        self._encoding = encoding
        self._line = first_line
        # Reading ahead tells which block is the last, and keeps a footer in one piece.
        self._ahead: list[str] = []

    def read(self, size: int) -> tuple[str, bool]:
        """Return about `size` characters, and whether they end the file."""
        pieces = [*self._ahead, self._stream.read(size), self._stream.readline()]
        self._ahead = [self._stream.readline() for _ in range(BOTTOM_ROWS)]
        at_end = not self._ahead[-1]
        if at_end:
            pieces += self._ahead
            self._ahead = []
        block = "".join(pieces)
        return block.removeprefix("\ufeff") if self._line == 1 else block, at_end

    def parse(self, block: str, schema: pl.Schema) -> pl.DataFrame:
        """Parse the block that was read last."""
        frame = self._parse_quickly(block, schema)
        if frame is not None:
            self._line += frame.height
            return frame
        columns = list(zip(*self._strict_rows(block, len(schema)), strict=True)) or [()] * len(schema)
        texts = pl.DataFrame(columns, schema=dict.fromkeys(schema, pl.String), orient="col")
        return texts.select(pl.all().replace("", None)).cast(schema)

    def _parse_quickly(self, block: str, schema: pl.Schema) -> pl.DataFrame | None:
        has_quotes = '"' in block
        if self.delimiter == " " or (has_quotes and f'{self.delimiter} "' in block):
            return None
        # polars takes the width from the first line, and compression from the first bytes.
        ruler = self.delimiter * (len(schema) - 1) + "\n"
        data = as_utf8(ruler + block, self._line - 1, self._encoding)
        try:
            frame = pl.read_csv(data, has_header=False, separator=self.delimiter, schema=schema).slice(1)
        except pl.exceptions.PolarsError:
            return None
        if has_quotes and frame.height != block.count("\n"):
            return None  # a line break in a cell, or an unclosed quote that swallowed rows
        if frame[:, -1].has_nulls():  # only then can a row be short
            inside_cells = _count_in_cells(frame, self.delimiter) if has_quotes else 0
            if block.count(self.delimiter) - inside_cells != frame.height * (frame.width - 1):
                return None
        return frame

    def _strict_rows(self, block: str, width: int) -> Iterator[Sequence[str]]:
        """Yield the block's records, reading on if it stops inside a quoted cell."""
        as_utf8(block, self._line, self._encoding)
        lines = io.StringIO(block).readlines()
        reader = csv.reader(
            chain(lines, self._further_lines(self._line + len(lines))),
            delimiter=self.delimiter,
            skipinitialspace=self.delimiter == " " or f'{self.delimiter} "' in block,
            strict=True,
        )
        while (done := reader.line_num) < len(lines):
            try:
                cells = next(reader)
            except csv.Error as error:
                raise _broken_record(error, self._line + done, lines[done]) from None
            if len(cells) != width:
                cells = _fit_width(cells, width, self._line + done, lines[done])
            yield cells
        self._line += reader.line_num

    def _further_lines(self, number: int) -> Iterator[str]:
        while line := self._ahead.pop(0) if self._ahead else self._stream.readline():
            as_utf8(line, number, self._encoding)
            yield line
            number += 1


def _count_in_cells(frame: pl.DataFrame, character: str) -> int:
    total = 0
    for column in frame:
        texts, counts = column.alias("text").value_counts()
        total += int((texts.cast(pl.String).str.count_matches(character, literal=True) * counts).sum())
    return total


def _fit_width(cells: list[str], width: int, number: int, line: str) -> list[str]:
    """Allow an empty line, or spare delimiters at the end. Anything else may be a shifted row."""
    if not "".join(cells).strip():
        return [""] * width
    if len(cells) > width and not "".join(cells[width:]).strip():
        return cells[:width]
    remedy = (
        "Put quotes round any cell that holds the delimiter"
        if len(cells) > width
        else "Add the missing cells"
    )
    raise InputError(
        f"line {number:,} has {counted(len(cells), 'cell')} where the table has {width:,}: "
        f"{quoted(line.rstrip(), 60)}. {remedy}, or check --delimiter and --header."
    )


def _broken_record(error: csv.Error, number: int, line: str) -> InputError:
    if "limit" in str(error):
        return InputError(
            f"line {number:,} starts a cell longer than the limit of {MAX_CELL_CHARACTERS:,} characters. "
            "Close its quote if one is open, or shorten it."
        )
    return InputError(
        f"line {number:,} opens a quote that its cell does not close: {quoted(line.rstrip(), 60)}. "
        'Close it, and write any quote inside a quoted cell as "".'
    )
