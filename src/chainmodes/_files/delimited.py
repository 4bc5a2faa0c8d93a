"""CSV and its relatives: find the delimiter and the header, then read block after block."""

import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import TextIO

import polars as pl

from .._errors import InputError
from .batches import RawBatch, own_categories, rarely_repeats
from .clutter import (
    BOTTOM_ROWS,
    empty_rows,
    find_footer,
    repeated_headers,
    skipped_note,
    without_rows,
)
from .layout import TOP_ROWS, Row, find_layout, usual_width
from .options import ReadOptions, delimiter_name
from .records import BlockParser, check_quotes, split_records
from .text import detect_encoding, open_text, open_utf8

_BLOCK_BYTES = 1 << 22
_TOP_CHARACTERS = 1 << 20
_LEAST_TOP_LINES = 20
# In order of preference: a comma is the likeliest to turn up in every row by chance, as in 1,5;2,5.
_DELIMITERS = "\t;|,"


def read_delimited(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    encoding = options.encoding or detect_encoding(path)
    with open_text(path, encoding) as stream:
        lines = _top_lines(stream, options.header or 0)
    delimiter, rows = _split_top(lines, options.delimiter)
    if not any(row.filled for row in rows):
        return
    layout = find_layout(rows, options, "line")
    check_quotes(rows[: layout.start], lines, delimiter)
    data = rows[layout.start :]
    first_line = data[0].number if data else len(lines) + 1
    notes = (f"Read as {delimiter_name(delimiter)}-separated text in {encoding}.", *layout.notes)

    with open_utf8(path, encoding) as stream:
        parser = BlockParser(stream, delimiter, encoding, first_line)
        n_empty = n_repeats = 0
        for cells, end_notes in _gather(parser, layout.names, data, batch_cells):
            empty, repeats = empty_rows(cells), repeated_headers(cells)
            n_empty, n_repeats = n_empty + len(empty), n_repeats + len(repeats)
            if parser.at_end:
                end_notes += skipped_note(n_empty, "empty row") + skipped_note(n_repeats, "repeated header")
            cells = without_rows(cells, empty.append(repeats))
            yield RawBatch(
                cells,
                notes + end_notes,
                unnamed=layout.unnamed,
                subheaders=layout.subheaders,
                continental=delimiter == ";",
                codebook=layout.codebook,
                encoding=None if encoding == "ascii" else encoding,
                verbatim=frozenset(layout.names),
            )


def _top_lines(stream: TextIO, header: int) -> list[str]:
    lines = list(islice(stream, header + _LEAST_TOP_LINES))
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
    parser: BlockParser, names: list[str], top: list[Row], batch_cells: float
) -> Iterator[tuple[pl.DataFrame, tuple[str, ...]]]:
    """Yield batches of rows up to the footer; the last one has notes on what the footer held."""
    width = len(names)
    samples = zip(*(row.cells for row in top if len(row.cells) == width), strict=True)
    varied = {i for i, sample in enumerate(samples) if rarely_repeats(sample)}
    bytes_per_cell = sum(len(cell) + 1 for row in top for cell in row.cells) / max(1, len(top) * width)
    block_size = int(min(_BLOCK_BYTES, batch_cells * max(1, bytes_per_cell) / 2))
    notes: tuple[str, ...] = ()
    while not parser.at_end:
        schema = pl.Schema(
            {name: pl.String() if i in varied else own_categories() for i, name in enumerate(names)}
        )
        frames, n_cells = [], 0
        while n_cells < batch_cells and not parser.at_end:
            block = parser.read(block_size)
            if parser.at_end:
                block, notes = _without_footer(block, parser.delimiter, width)
            frames.append(parser.parse(block, schema))
            n_cells += frames[-1].height * width
        yield pl.concat(frames), notes


def _without_footer(block: bytes, delimiter: str, width: int) -> tuple[bytes, tuple[str, ...]]:
    """Cut totals and remarks from a file's last block, and make sure that its last line is ended."""
    pieces = block.rstrip(b"\r\n").rsplit(b"\n", BOTTOM_ROWS)
    lines = [line.decode(errors="replace") for line in pieces[-BOTTOM_ROWS:]]
    n_lines, notes = find_footer([split_records([line], delimiter)[0] for line in lines], width)
    if any(line.count('"') % 2 for line in lines[len(lines) - n_lines :]):
        n_lines, notes = 0, ()  # those lines are the end of a quoted cell
    body = b"\n".join(pieces[: len(pieces) - n_lines]).removesuffix(b"\r")
    return body and body + (b"\r\n" if b"\r\n" in body else b"\n"), notes
