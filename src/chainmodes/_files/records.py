"""Delimited text to cells, with no row lost or shifted.

Arrow's parser reports each row of the wrong width, where polars' pads short rows without a word. It
forgives an unclosed quote, though, and would lose the rows below in one cell. So it is given only text
that matches the grammar of whole records, which also tells where a file may be cut into blocks.
"""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import polars as pl
import pyarrow as pa
from pyarrow import csv

from .._errors import InputError
from .._wording import counted, quoted
from .batches import own_categories

_QUOTED = r'"(?:[^"]|"")*"'


class Block(NamedTuple):
    """Whole records in UTF-8, each ended by a line feed."""

    text: bytes
    first_line: int


class Dialect:
    """RFC 4180 with any delimiter. Spaces may surround a quoted cell, and 5" nail needs no quotes."""

    def __init__(self, delimiter: str) -> None:
        self.delimiter = delimiter
        sep = f"\\x{ord(delimiter):02x}"
        bare = rf'[^ "\n{sep}][^\n{sep}]*'
        cell = rf" *(?:{_QUOTED} *|{bare})?"
        self._record = rf"{cell}(?:{sep}{cell})*\n"
        # Spaces that Arrow would take for content: a sign of them, and a pattern whose groups omit them.
        self._padded, self._unpadded = (
            ("(?m)^ |  ", rf"(?m)^ +|({_QUOTED}|{bare})|( ) +")
            if delimiter == " "
            else (rf'(?:^|[\n{sep}]) +"', rf" *({_QUOTED})|( *{bare})")
        )

    def whole_records(self, text: str) -> str:
        """The start of some lines, up to the first record that is unfinished or wrongly quoted."""
        if '"' not in text:
            return text
        return pl.Series([text]).str.extract(rf"^(?:{self._record})*", 0).item()

    def parse(self, block: Block, types: Sequence[pa.DataType]) -> pa.Table:
        """Return a row for each record, empty ones included."""
        misfits: list[csv.InvalidRow] = []
        names = [str(position) for position in range(len(types))]
        text = self._without_padding(block.text)
        table = csv.read_csv(
            pa.py_buffer(text),
            csv.ReadOptions(column_names=names, block_size=len(text) + 1, use_threads=False),
            csv.ParseOptions(
                delimiter=self.delimiter,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=lambda row: misfits.append(row) or "skip",  # type: ignore[func-returns-value]
            ),
            csv.ConvertOptions(
                column_types=dict(zip(names, types, strict=True)),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
        return self.parse(self._mended(Block(text, block.first_line), misfits), types) if misfits else table

    def _without_padding(self, text: bytes) -> bytes:
        if self.delimiter != " " and b'"' not in text:
            return text
        lines = pl.Series([text.decode()]).str
        if not lines.contains(self._padded).item():
            return text
        return lines.replace_all(self._unpadded, "${1}${2}").item().encode()

    def _mended(self, block: Block, misfits: Iterable[csv.InvalidRow]) -> Block:
        """Allow an empty row, or spare delimiters at the end. Anything else may be a shifted row."""
        records = pl.Series([block.text.decode()]).str.extract_all(self._record).item().to_list()
        blank = rf'{re.escape(self.delimiter)}(?:"")?[^\S{re.escape(self.delimiter)}\n]*'
        for row in misfits:
            record, n_spare = records[row.number - 1], row.actual_columns - row.expected_columns
            if re.fullmatch(f"(?:{blank})+\n", self.delimiter + record):
                records[row.number - 1] = "\n"
            elif n_spare > 0 and (spare := re.search(rf"(?:{blank}){{{n_spare}}}\n\Z", record)):
                records[row.number - 1] = record[: spare.start()] + "\n"
            else:
                line = block.first_line + "".join(records[: row.number - 1]).count("\n")
                remedy = (
                    "Put quotes round any cell that holds the delimiter"
                    if n_spare > 0
                    else "Add the missing cells"
                )
                raise InputError(
                    f"line {line:,} has {counted(row.actual_columns, 'cell')} where the table has "
                    f"{row.expected_columns:,}: {quoted(record.rstrip(), 60)}. {remedy}, "
                    "or check --delimiter and --header."
                )
        return Block("".join(records).encode(), block.first_line)


def open_quote(line: int, text: str) -> InputError:
    start = quoted(text.partition("\n")[0], 60)
    return InputError(
        f"line {line:,} opens a quote that its cell does not close: {start}. "
        'Close it, and write any quote inside a quoted cell as "".'
    )


def text_type(is_varied: bool) -> pa.DataType:
    return pa.string() if is_varied else pa.dictionary(pa.int32(), pa.string())


def as_series(column: pa.ChunkedArray) -> pl.Series:
    if not pa.types.is_dictionary(column.type):
        return pl.Series(column)
    # Left to itself, polars would put every column's texts in its one shared dictionary.
    coded = column.combine_chunks()
    return pl.Series(coded.dictionary).cast(own_categories()).gather(pl.Series(coded.indices))
