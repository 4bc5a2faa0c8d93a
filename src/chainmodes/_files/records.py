"""Delimited text to cells, with no row lost or shifted.

Arrow's parser reports each row of the wrong width, where polars' pads short rows without a word. It
forgives an unclosed quote, though, and would lose the rows below in one cell. So it is given only text
that matches the grammar of whole records, which also tells where a file may be cut into blocks.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import islice
from types import SimpleNamespace

import numpy as np
import polars as pl
import pyarrow as pa
from pyarrow import csv

from .._errors import MAX_CELL_CHARACTERS, InputError
from .._wording import counted, quoted
from .batches import own_categories, rarely_repeats
from .text import as_utf8

LONGEST_RECORD = 16 * MAX_CELL_CHARACTERS

BLOCKS_AT_ONCE = 8
_QUOTED = r'"(?:[^"]|"")*"'


class Parser:
    """RFC 4180 with any delimiter. Spaces may surround a quoted cell, and 5" nail needs no quotes."""

    def __init__(self, delimiter: str, encoding: str, names: list[str], top: Sequence[Sequence[str]]) -> None:
        self._delimiter, self._encoding, self._names = delimiter, encoding, names
        columns = zip(*[row for row in top if len(row) == len(names)] or [names], strict=True)
        self._types = {
            name: pa.string() if rarely_repeats(column) else pa.dictionary(pa.int32(), pa.string())
            for name, column in zip(names, columns, strict=True)
        }
        sep = f"\\x{ord(delimiter):02x}"
        bare = rf'[^ "\n{sep}][^\n{sep}]*'
        self._record = rf" *(?:{_QUOTED} *|{bare})?(?:{sep} *(?:{_QUOTED} *|{bare})?)*\n"
        # Spaces that Arrow would take for content: a sign of them, and a pattern whose groups omit them.
        self._padded, self._unpadded = (
            ("(?m)^ |  ", rf"(?m)^ +|({_QUOTED}|{bare})|( ) +")
            if delimiter == " "
            else (rf'(?:^|[\n{sep}]) +"', rf" *({_QUOTED})|( *{bare})")
        )
        self.next_line = 0

    def frames(self, texts: Iterable[str], first_line: int, batch_cells: float) -> Iterator[pl.DataFrame]:
        """Yield a row for each record in texts of whole lines, in at least one batch."""
        self.next_line = first_line
        blocks, tables = self._blocks(texts), [None]
        while tables:
            dtypes = [own_categories() for _ in self._names]
            frames: list[pl.DataFrame] = []
            with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
                while sum(frame.height for frame in frames) * len(dtypes) < batch_cells and (
                    tables := list(pool.map(self._parse, islice(blocks, BLOCKS_AT_ONCE)))
                ):
                    columns = pool.map(_as_series, pa.concat_tables(tables).columns, dtypes)
                    frames.append(pl.DataFrame(dict(zip(self._names, columns, strict=True))))
            if frames:
                yield pl.concat(frames)

    def check_first_record(self, text: str, line: int) -> None:
        if not self._whole_records(text + "\n"):
            raise _open_quote(text, line)

    def _whole_records(self, text: str) -> str:
        """The start of some lines, up to the first record that is unfinished or wrongly quoted."""
        return pl.Series([text]).str.extract(rf"^(?:{self._record})*", 0).item() if '"' in text else text

    def _blocks(self, texts: Iterable[str]) -> Iterator[tuple[str, int]]:
        """Cut texts anew between records, and give each block its first line."""
        rest, line = "", self.next_line
        for text in texts:
            text = text.replace("\n\ufeff", "\n")  # as in files joined end to end
            data = np.frombuffer(as_utf8(text, self.next_line, self._encoding), np.uint8)
            self.next_line += int(np.count_nonzero(data == ord("\n")))
            whole = self._whole_records(text := rest + text)
            rest = text[len(whole) :]
            yield whole, line
            line = self.next_line - rest.count("\n")
            if len(rest) > LONGEST_RECORD:
                break
        if rest:
            raise _open_quote(rest, line)

    def _without_padding(self, text: str) -> str:
        if (self._delimiter == " " or '"' in text) and pl.Series([text]).str.contains(self._padded).item():
            return pl.Series([text]).str.replace_all(self._unpadded, "${1}${2}").item()
        return text

    def _parse(self, block: tuple[str, int]) -> pa.Table:
        text, line = self._without_padding(block[0]), block[1]
        if not text:
            return pa.Table.from_batches([], pa.schema(self._types))
        misfits: list[csv.InvalidRow] = []

        def set_aside(row: csv.InvalidRow) -> str:
            misfits.append(row)
            return "skip"

        table = csv.read_csv(
            pa.py_buffer(data := text.encode()),  # as one block, so that no quoted line feed is cut at
            csv.ReadOptions(column_names=self._names, block_size=len(data) + 1, use_threads=False),
            csv.ParseOptions(
                delimiter=self._delimiter, ignore_empty_lines=False, invalid_row_handler=set_aside
            ),
            csv.ConvertOptions(
                column_types=self._types, null_values=[""], strings_can_be_null=True, check_utf8=False
            ),
        )
        return self._parse((self._mended(text, line, misfits), line)) if misfits else table

    def _mended(self, text: str, line: int, misfits: Iterable[csv.InvalidRow]) -> str:
        """Allow an empty row, or spare delimiters at the end. Anything else may be a shifted row."""
        records = pl.Series([text]).str.extract_all(self._record).item().to_list()
        blank = rf'{re.escape(self._delimiter)}(?:"")?[^\S{re.escape(self._delimiter)}\n]*'
        for row in misfits:
            record, n_spare = records[row.number - 1], row.actual_columns - row.expected_columns
            if re.fullmatch(f"(?:{blank})+\n", self._delimiter + record):
                records[row.number - 1] = "\n"
            elif n_spare > 0 and (spare := re.search(rf"(?:{blank}){{{n_spare}}}\n\Z", record)):
                records[row.number - 1] = record[: spare.start()] + "\n"
            else:
                line += "".join(records[: row.number - 1]).count("\n")
                remedy = "Quote any cell that holds the delimiter" if n_spare > 0 else "Add the missing cells"
                raise InputError(
                    f"line {line:,} has {counted(row.actual_columns, 'cell')} where the table has "
                    f"{row.expected_columns:,}: {quoted(record.rstrip(), 60)}. {remedy}, "
                    "or check --delimiter and --header."
                )
        return "".join(records)


def _as_series(column: pa.ChunkedArray, dtype: pl.Categorical) -> pl.Series:
    if not pa.types.is_dictionary(column.type):
        return _shared(column)
    # Left to itself, polars would put every column's texts in its one shared dictionary.
    coded = column.combine_chunks()
    return _shared(coded.dictionary).cast(dtype).gather(_shared(coded.indices))


def _shared(array: pa.Array | pa.ChunkedArray) -> pl.Series:
    """Given the array itself, polars would import Arrow's kernels, which takes longer than a small file."""
    stream = pa.chunked_array([array]) if isinstance(array, pa.Array) else array
    return pl.Series(SimpleNamespace(__arrow_c_stream__=stream.__arrow_c_stream__))


def _open_quote(text: str, line: int) -> InputError:
    start = quoted(text.partition("\n")[0], 60)
    return InputError(
        f"line {line:,} opens a quote that its cell does not close: {start}. "
        'Close it, and write any quote inside a quoted cell as "".'
    )
