"""Delimited text to cells, with no row lost or shifted.

polars is fast, but it pads short rows without a word, is confused by stray quotes and gives no line
numbers. So each block goes to polars first, and to the standard library's strict parser whenever
what polars returned cannot be shown to be right.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

import polars as pl

from .._errors import MAX_CELL_CHARACTERS, InputError
from .._wording import counted, quoted
from .clutter import BOTTOM_ROWS
from .layout import Row
from .text import Utf8Stream, decode

_PROOF = ""  # the one name that no column can have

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


def check_quotes(rows: Iterable[Row], lines: Sequence[str], delimiter: str) -> None:
    """Make sure that no title or header from `split_records` has swallowed the lines below it."""
    for row in rows:
        if any("\n" in cell for cell in row.cells):
            try:
                next(
                    csv.reader(
                        lines[row.number - 1 :], delimiter=delimiter, skipinitialspace=True, strict=True
                    )
                )
            except csv.Error as error:
                raise _broken_record(error, row.number, lines[row.number - 1]) from None


class BlockParser:
    """Reads a stream in blocks of whole lines, from `first_line` on, and keeps count of the lines."""

    def __init__(self, stream: Utf8Stream, delimiter: str, encoding: str, first_line: int) -> None:
        self.delimiter = delimiter
        self.at_end = False
        self._stream = stream
        self._encoding = encoding
        self._line = first_line
        # Reading ahead tells which block is the last, and keeps a footer in one piece.
        self._ahead: list[bytes] = []
        for _ in range(first_line - 1):
            stream.readline()

    def read(self, size: int) -> bytes:
        """Return about `size` bytes."""
        pieces = [*self._ahead, self._stream.read(size), self._stream.readline()]
        self._ahead = [self._stream.readline() for _ in range(BOTTOM_ROWS)]
        self.at_end = not self._ahead[-1]
        if self.at_end:
            pieces += self._ahead
            self._ahead = []
        return b"".join(pieces)

    def parse(self, block: bytes, schema: pl.Schema) -> pl.DataFrame:
        """Parse the block that was read last."""
        frame = _parse_quickly(block, self.delimiter, schema)
        if frame is not None:
            self._line += frame.height
            return frame
        texts = pl.DataFrame(
            list(self._strict_rows(block, len(schema))), dict.fromkeys(schema, pl.String), orient="row"
        )
        return texts.select(pl.all().replace("", None)).cast(schema)

    def _strict_rows(self, block: bytes, width: int) -> Iterator[Sequence[str]]:
        """Yield the block's records, reading on if it stops inside a quoted cell."""
        lines = io.StringIO(decode(block, self._line, self._encoding), newline=None).readlines()
        reader = csv.reader(
            chain(lines, self._further_lines(self._line + len(lines))),
            delimiter=self.delimiter,
            skipinitialspace=_is_spaced(block, self.delimiter),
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
            yield decode(line, number, self._encoding).replace("\r\n", "\n")
            number += 1


def _parse_quickly(block: bytes, delimiter: str, schema: pl.Schema) -> pl.DataFrame | None:
    """Parse with polars, or return None unless every line proves to be one whole row.

    The proof is one more cell put at the end of each line. A short row leaves the last column empty,
    and a quote that runs over a line's end leaves fewer rows than lines.
    """
    if _is_spaced(block, delimiter):
        return None
    extra = f"{delimiter}1".encode()
    ending, marked_ending = (b"\r", extra) if block.endswith(b"\r\n") else (b"\n", extra + b"\n")
    marked = block.replace(ending, marked_ending)
    n_lines = (len(marked) - len(block)) // (len(marked_ending) - len(ending))
    try:
        frame = pl.read_csv(
            marked, has_header=False, separator=delimiter, schema={**schema, _PROOF: pl.UInt8}
        )
    except (pl.exceptions.PolarsError, OSError):  # OSError: text that starts like compressed data
        return None
    proof = frame.drop_in_place(_PROOF)
    return frame if frame.height == proof.count() == n_lines else None


def _is_spaced(block: bytes, delimiter: str) -> bool:
    """Whether spaces pad the delimiters in a way that polars would take for content."""
    return delimiter == " " or (b'"' in block and f'{delimiter} "'.encode() in block)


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
