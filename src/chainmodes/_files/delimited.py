"""CSV and its relatives: find the delimiter and the header, then read block after block."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import TextIO

from .._errors import InputError
from .batches import RawBatch
from .clutter import BOTTOM_ROWS, find_footer, without_clutter
from .grid import Row, usual_width
from .layout import TOP_ROWS, find_layout
from .options import ReadOptions, delimiter_name
from .records import BLOCKS_AT_ONCE, LONGEST_RECORD, Parser
from .text import as_utf8, find_encoding, has_bom, open_text

_BLOCK_CHARACTERS = 1 << 21
_TOP_CHARACTERS = 1 << 20
_LEAST_TOP_LINES = 20
# In order of preference: a comma is the likeliest to turn up in every row by chance, as in 1,5;2,5.
_DELIMITERS = "\t;|,"

# The limit is process-wide, so it is only ever raised.
csv.field_size_limit(max(csv.field_size_limit(), LONGEST_RECORD))


def read_delimited(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    found = options.encoding or find_encoding(path, options.preferred_encoding)
    encoding = found or "utf-8"
    with open_text(path, encoding) as stream:
        lines = _top_lines(stream, options.header or 0)
        as_utf8("".join(lines), 1, encoding)
        delimiter, rows = _split_top(lines, options.delimiter)
        if all(row.is_empty for row in rows):
            return
        layout = find_layout(rows, options, "line")
        top = rows[layout.start :]
        line = top[0].number if top else len(lines) + 1
        parser = Parser(delimiter, encoding, layout.names, [row.cells for row in top])
        for row in rows[: layout.start]:
            if any("\n" in cell for cell in row.cells):  # it may have swallowed the lines below it
                parser.check_first_record("".join(lines[row.number - 1 :]), row.number)
        form = replace(
            layout.batch(f"Read as {delimiter_name(delimiter)}-separated text in {encoding}."),
            continental=delimiter == ";",
            encoding=found,
            has_bom=has_bom(path),
            verbatim=frozenset(layout.names),
        )
        notes = list(form.notes)

        def body(start: str) -> Iterator[str]:
            # Each column of each block has a cost of its own, so a wide table takes longer blocks.
            size = int(min(max(_BLOCK_CHARACTERS, 1000 * len(layout.names)), batch_cells / BLOCKS_AT_ONCE))
            while True:
                text = "".join([start, stream.read(size), stream.readline()])
                # Reading ahead tells which block is the last, and keeps a footer in one piece.
                start = "".join(ahead := list(islice(stream, BOTTOM_ROWS)))
                if len(ahead) < BOTTOM_ROWS:
                    break
                yield text
            text, footer_notes = _without_footer(text + start, parser.next_line, delimiter, len(layout.names))
            notes.extend(footer_notes)
            yield text

        frames = parser.frames(body("".join(lines[line - 1 :])), line, batch_cells)
        batches = (replace(form, cells=cells, notes=tuple(notes)) for cells in frames)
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
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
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
    full = [row for row in rows if not row.is_empty]
    if not full or (width := usual_width(full)) < least_width:
        return 0
    return sum(len(row.cells) == width for row in full) / len(full)


def _without_footer(text: str, line: int, delimiter: str, width: int) -> tuple[str, tuple[str, ...]]:
    """Cut totals and remarks from the last block, which starts on `line`, and end its last line."""
    lines = text.rstrip("\n").split("\n")
    bottom = [_split([text], delimiter, n)[0] for n, text in list(enumerate(lines, line))[-BOTTOM_ROWS:]]
    n_lines, notes = find_footer(bottom, width, "line")
    if any(text.count('"') % 2 for text in lines[len(lines) - n_lines :]):
        n_lines, notes = 0, ()  # those lines are the end of a quoted cell
    return "\n".join([*lines[: len(lines) - n_lines], ""]), notes
