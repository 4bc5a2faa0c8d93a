"""CSV and its relatives: find the delimiter and the header, then read block after block."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import polars as pl

from chainmodes._errors import InputError
from chainmodes._files.batches import RawBatch, own_categories
from chainmodes._files.layout import (
    BOTTOM_ROWS,
    TOP_ROWS,
    Layout,
    Row,
    empty_rows_note,
    filled_rows,
    find_footer,
    find_layout,
    usual_width,
)
from chainmodes._files.options import ReadOptions, delimiter_name
from chainmodes._files.records import BlockParser, split_records
from chainmodes._files.text import detect_encoding, open_text

_BLOCK_CHARACTERS = 1 << 22
_TOP_CHARACTERS = 1 << 20
# In order of preference: a comma is the likeliest to turn up in every row by chance, as in 1,5;2,5.
_DELIMITERS = "\t;|,"


def read_delimited(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    encoding = options.encoding or detect_encoding(path)
    with open_text(path, encoding) as stream:
        lines = _top_lines(stream, options.header or 0)
    delimiter, rows = _split_top(lines, options.delimiter)
    if not any(row.filled for row in rows):
        return
    layout = find_layout(rows, options.header, "line")
    data = rows[layout.start :]
    first_line = data[0].number if data else len(lines) + 1
    notes = (f"Read as {delimiter_name(delimiter)}-separated text in {encoding}.", *layout.notes)

    with open_text(path, encoding) as stream:
        for _ in range(first_line - 1):
            stream.readline()
        parser = BlockParser(stream, delimiter, encoding, first_line)
        for cells, more_notes in _gather(parser, layout, data, batch_cells):
            yield RawBatch(cells, notes + more_notes, unnamed=layout.unnamed, continental=delimiter == ";")


def _top_lines(stream: TextIO, header: int) -> list[str]:
    lines = list(islice(stream, header + BOTTOM_ROWS))
    size = sum(map(len, lines))
    while len(lines) < header + TOP_ROWS and size < _TOP_CHARACTERS and (line := stream.readline()):
        lines.append(line)
        size += len(line)
    if lines:
        lines[0] = lines[0].removeprefix("\ufeff")
        if lines[0].lstrip().startswith(('{"', "[{", "<?xml", "<!", "<html")) or lines[0] in ("{\n", "[\n"):
            raise InputError("it holds JSON, XML or HTML, not a table. Save it as CSV, Parquet or xlsx.")
    return lines


def _split_top(lines: list[str], delimiter: str | None) -> tuple[str, list[Row]]:
    """Choose the delimiter, and split the top of the file with it."""
    if hint := lines and re.fullmatch(r'"?sep=([\t -~])"?[,;\t]*\s*', lines[0], re.IGNORECASE):
        delimiter = delimiter or hint[1]
        lines = ["\n", *lines[1:]]
    if delimiter:
        return delimiter, split_records(lines, delimiter)

    text = "".join(lines)
    splits = {candidate: split_records(lines, candidate) for candidate in _DELIMITERS if candidate in text}
    scores = {candidate: _regularity(rows, least_width=2) for candidate, rows in splits.items()}
    if any(scores.values()):
        best = max(scores, key=scores.__getitem__)
        return best, splits[best]
    # Spaces occur in any text, so they count only if they make a perfect table.
    spaced = split_records(lines, " ")
    return (" ", spaced) if _regularity(spaced, least_width=4) == 1 else (",", split_records(lines, ","))


def _regularity(rows: list[Row], least_width: int) -> float:
    """The share of rows that have the usual width, or 0 if that is too narrow."""
    full = [row for row in rows if row.filled]
    if not full or (width := usual_width(full)) < least_width:
        return 0
    return sum(len(row.cells) == width for row in full) / len(full)


def _gather(
    parser: BlockParser, layout: Layout, top: list[Row], batch_cells: float
) -> Iterator[tuple[pl.DataFrame, tuple[str, ...]]]:
    """Yield batches of data rows; the last one has notes on the rows that were left out."""
    width = len(layout.names)
    varied = _varied_columns(top, width)
    characters_per_cell = sum(len(cell) + 1 for row in top for cell in row.cells) / max(1, len(top) * width)
    block_size = int(min(_BLOCK_CHARACTERS, batch_cells * max(1, characters_per_cell) / 2)) + 1
    footer_notes: tuple[str, ...] = ()
    n_empty, at_end = 0, False
    while not at_end:
        schema = pl.Schema(
            {name: pl.String() if i in varied else own_categories() for i, name in enumerate(layout.names)}
        )
        frames, n_cells = [], 0
        while n_cells < batch_cells and not at_end:
            block, at_end = parser.read(block_size)
            if at_end:
                block, footer_notes = _without_footer(block, parser.delimiter, width)
            frames.append(parser.parse(block, schema))
            n_cells += frames[-1].height * width
        cells = pl.concat(frames)
        filled = filled_rows(cells)
        if not filled.all():
            n_empty += cells.height - int(filled.sum())
            cells = cells.filter(filled)
        yield cells, (*footer_notes, *empty_rows_note(n_empty)) if at_end else ()


def _varied_columns(top: list[Row], width: int) -> set[int]:
    """Find the columns whose values repeat too rarely for a dictionary to pay."""
    columns = zip(*(row.cells for row in top if len(row.cells) == width), strict=True)
    return {i for i, column in enumerate(columns) if len(set(column)) > 0.9 * TOP_ROWS}


def _without_footer(block: str, delimiter: str, width: int) -> tuple[str, tuple[str, ...]]:
    lines = block.rstrip("\n").rsplit("\n", BOTTOM_ROWS)
    bottom = [
        Row(0, row.cells) for line in lines[-BOTTOM_ROWS:] for row in split_records([line + "\n"], delimiter)
    ]
    n_lines, notes = find_footer(bottom, width)
    if any(line.count('"') % 2 for line in lines[len(lines) - n_lines :]):
        n_lines, notes = 0, ()  # those lines are the end of a quoted cell
    return "".join(line + "\n" for line in lines[: len(lines) - n_lines]), notes
