"""CSV and its relatives: find the delimiter and the header, then read block after block."""

import csv
import re
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TextIO

import polars as pl
import pyarrow as pa

from .._errors import MAX_CELL_CHARACTERS, InputError
from .batches import RawBatch, rarely_repeats
from .clutter import BOTTOM_ROWS, find_footer, without_clutter
from .layout import TOP_ROWS, Row, find_layout, usual_width
from .options import ReadOptions, delimiter_name
from .records import Block, Dialect, as_series, open_quote, text_type
from .text import as_utf8, find_encoding, has_bom, open_text

_BLOCK_CHARACTERS = 1 << 21
_LONGEST_RECORD = 16 * MAX_CELL_CHARACTERS
_TOP_CHARACTERS = 1 << 20
_LEAST_TOP_LINES = 20
# In order of preference: a comma is the likeliest to turn up in every row by chance, as in 1,5;2,5.
_DELIMITERS = "\t;|,"

# The limit is process-wide, so it is only ever raised.
csv.field_size_limit(max(csv.field_size_limit(), _LONGEST_RECORD))


def read_delimited(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    found = options.encoding or find_encoding(path, options.preferred_encoding)
    encoding = found or "utf-8"
    with open_text(path, encoding) as stream:
        lines = _top_lines(stream, options.header or 0)
        as_utf8("".join(lines), 1, encoding)
        delimiter, rows = _split_top(lines, options.delimiter)
        if not any(row.filled for row in rows):
            return
        layout, dialect = find_layout(rows, options, "line"), Dialect(delimiter)
        _check_quotes(rows[: layout.start], lines, dialect)
        top = rows[layout.start :]
        first_line = top[0].number if top else len(lines) + 1
        body = _Body(stream, "".join(lines[first_line - 1 :]), first_line, encoding, dialect, layout.names)
        blank = layout.batch(f"Read as {delimiter_name(delimiter)}-separated text in {encoding}.")
        blank = replace(
            blank,
            continental=delimiter == ";",
            encoding=found,
            has_bom=has_bom(path),
            verbatim=frozenset(layout.names),
        )
        batches = (
            replace(blank, cells=cells, notes=blank.notes + body.notes)
            for cells in body.frames(top, batch_cells)
        )
        yield from without_clutter(batches, layout.headers)


def _top_lines(stream: TextIO, header: int) -> list[str]:
    lines = list(islice(stream, header + _LEAST_TOP_LINES))
    size = sum(map(len, lines))
    while len(lines) < header + TOP_ROWS and size < _TOP_CHARACTERS and (line := stream.readline()):
        lines.append(line)
        size += len(line)
    lines = [line.removeprefix("\ufeff") for line in lines]
    if lines and re.match(r'\s*(\[?{"|<\?xml|<!|<html)|[{[]\n', lines[0]):
        raise InputError("it holds JSON, XML or HTML, not a table. Save it as CSV, Parquet or xlsx.")
    return lines


def _split(lines: Iterable[str], delimiter: str, first_line: int = 1) -> list[Row]:
    """Split a few lines of any widths for a first look, forgiving faults that the real pass will report."""
    reader = csv.reader(
        (line[:_LONGEST_RECORD] for line in lines), delimiter=delimiter, skipinitialspace=True
    )
    rows, number = [], first_line
    for cells in reader:
        rows.append(Row(number, cells))
        number = first_line + reader.line_num
    return rows


def _split_top(lines: list[str], delimiter: str | None) -> tuple[str, list[Row]]:
    """Choose the delimiter, and split the top of the file with it."""
    if hint := lines and re.fullmatch(r'"?sep=([\t -~])"?[,;\t]*\s*', lines[0], re.IGNORECASE):
        delimiter = delimiter or hint[1]
        lines = ["\n", *lines[1:]]
    if delimiter:
        return delimiter, _split(lines, delimiter)

    text = "".join(lines)
    splits = {candidate: _split(lines, candidate) for candidate in _DELIMITERS if candidate in text}
    scores = {candidate: _regularity(rows, least_width=2) for candidate, rows in splits.items()}
    if any(scores.values()):
        best = max(scores, key=scores.__getitem__)
        return best, splits[best]
    # Spaces occur in any text, so they count only if they make a perfect table.
    spaced = _split(lines, " ")
    return (" ", spaced) if _regularity(spaced, least_width=4) == 1 else (",", _split(lines, ","))


def _regularity(rows: list[Row], least_width: int) -> float:
    """The share of rows that have the usual width, or 0 if that is too narrow."""
    full = [row for row in rows if row.filled]
    if not full or (width := usual_width(full)) < least_width:
        return 0
    return sum(len(row.cells) == width for row in full) / len(full)


def _check_quotes(rows: Iterable[Row], lines: list[str], dialect: Dialect) -> None:
    """Make sure that no title or header has swallowed the lines below it."""
    for row in rows:
        if any("\n" in cell for cell in row.cells):
            text = "".join(lines[row.number - 1 :]) + "\n"
            if not dialect.whole_records(text):
                raise open_quote(row.number, text)


class _Body:
    """The text between the header and the footer. `start` is the part that has left the stream."""

    def __init__(
        self, stream: TextIO, start: str, line: int, encoding: str, dialect: Dialect, names: list[str]
    ) -> None:
        self._stream, self._rest, self._line = stream, start, line
        self._encoding, self._dialect, self._names = encoding, dialect, names
        self.notes: tuple[str, ...] = ()
        """On the footer, once it has been reached."""

    def frames(self, top: list[Row], batch_cells: float) -> Iterator[pl.DataFrame]:
        """Yield the rows in batches. The `top` rows show which columns repeat, and how long cells are."""
        width = len(self._names)
        sample = [row.cells for row in top if len(row.cells) == width] or [self._names]
        types = [text_type(rarely_repeats(column)) for column in zip(*sample, strict=True)]
        batch_size = batch_cells * sum(len(cell) + 1 for row in sample for cell in row) / len(sample) / width
        blocks = self._blocks(int(min(_BLOCK_CHARACTERS, batch_size / 4)) + 1)
        while True:
            with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
                jobs, n_cells = [], 0
                try:
                    while n_cells < batch_cells and (block := next(blocks, None)):
                        jobs.append(pool.submit(self._dialect.parse, block, types))
                        n_cells += (self._line - block.first_line) * width
                finally:  # so that the first of two faults is the one reported
                    tables = [job.result() for job in jobs]
                table = pa.concat_tables(
                    tables or [pa.table([pa.nulls(0, pa.string())] * width, self._names)]
                )
                columns = list(pool.map(as_series, table.columns))
            del jobs, tables, table
            yield pl.DataFrame(dict(zip(self._names, columns, strict=True)))
            if n_cells < batch_cells:
                return

    def _blocks(self, size: int) -> Iterator[Block]:
        at_end, ahead = False, [""]
        while not at_end:
            size_now = max(size, len(self._rest))  # a long record takes few tries
            text = "".join([self._rest, *ahead, self._stream.read(size_now), self._stream.readline()])
            # Reading ahead tells which block is the last, and keeps a footer in one piece.
            ahead = list(islice(self._stream, BOTTOM_ROWS))
            if at_end := len(ahead) < BOTTOM_ROWS:
                text = self._without_footer("".join([text, *ahead]))
            text = text.replace("\n\ufeff", "\n")  # as in files joined end to end
            data = as_utf8(text, self._line, self._encoding)
            whole = self._dialect.whole_records(text)
            self._rest = text[len(whole) :]
            if whole:
                block = Block(whole.encode() if self._rest else data, self._line)
                self._line += block.text.count(b"\n")
                yield block
            if self._rest and (at_end or len(self._rest) > _LONGEST_RECORD):
                raise open_quote(self._line, self._rest)

    def _without_footer(self, text: str) -> str:
        """Cut totals and remarks from the last block, and make sure that its last line is ended."""
        pieces = text.rstrip("\n").rsplit("\n", BOTTOM_ROWS)
        lines = pieces[-BOTTOM_ROWS:]
        first = self._line + text.rstrip("\n").count("\n") + 1 - len(lines)
        rows = [_split([line], self._dialect.delimiter, n)[0] for n, line in enumerate(lines, first)]
        n_lines, notes = find_footer(rows, len(self._names), "line")
        # An odd quote shows those lines to be the end of a quoted cell.
        if not any(line.count('"') % 2 for line in lines[len(lines) - n_lines :]):
            pieces, self.notes = pieces[: len(pieces) - n_lines], notes
        return "\n".join([*pieces, ""])
