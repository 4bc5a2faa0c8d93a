"""Delimited text to cells, with no row lost or shifted.

Arrow's parser reports each row of the wrong width, where polars' pads short rows without a word. It
forgives an unclosed quote, though, and would lose the rows below in one cell. So it is given only text
that matches the grammar of whole records, which also tells where a file may be cut into blocks.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import partial
from itertools import chain, islice
from types import SimpleNamespace
from typing import NamedTuple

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
_WORTH_DICTIONARIES = 5000  # rows
_QUOTED = r'"(?:[^"]|"")*"'


class _Block(NamedTuple):
    """Whole records, and the line on which they start."""

    text: str
    line: int


class Parser:
    """RFC 4180 with any delimiter. Spaces may surround a quoted cell, and 5" nail needs no quotes."""

    def __init__(self, delimiter: str, encoding: str, names: list[str], top: Sequence[Sequence[str]]) -> None:
        self._delimiter, self._encoding, self._names = delimiter, encoding, names
        rows = [row for row in top if len(row) == len(names)] or [names]
        self._is_varied = [rarely_repeats(n, len(rows)) for n in _count_distinct(rows)]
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
        blocks, has_more = self._blocks(texts), True
        while has_more:
            dtypes = [pl.String() if is_varied else own_categories() for is_varied in self._is_varied]
            frames: list[pl.DataFrame] = []
            with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
                while has_more and sum(frame.height for frame in frames) * len(dtypes) < batch_cells:
                    if has_more := bool(some := list(islice(blocks, BLOCKS_AT_ONCE))):
                        frames.append(self._frame(some, dtypes, pool))
            if frames:
                yield pl.concat(frames)

    def _frame(self, blocks: list[_Block], dtypes: Sequence[pl.DataType], pool: Executor) -> pl.DataFrame:
        """Arrow makes dictionaries faster than polars, but handing one over costs as much as many rows."""
        is_long = self.next_line - blocks[0].line >= _WORTH_DICTIONARIES
        coded = pa.dictionary(pa.int32(), pa.string()) if is_long else pa.string()
        types = (pa.string() if is_varied else coded for is_varied in self._is_varied)
        parse = partial(self._parse, schema=pa.schema(zip(self._names, types, strict=True)))
        table = pa.concat_tables(pool.map(parse, blocks))
        if is_long:
            columns = pool.map(_as_series, table.columns, dtypes)
        else:
            columns = map(pl.Series.cast, pl.DataFrame(_stream(table)), dtypes)
        return pl.DataFrame(list(map(pl.Series.alias, columns, self._names)))

    def check_first_record(self, text: str, line: int) -> None:
        if not self._whole_records(text + "\n"):
            raise _open_quote(text, line)

    def _whole_records(self, text: str) -> str:
        """The start of some lines, up to the first record that is unfinished or wrongly quoted."""
        return pl.Series([text]).str.extract(rf"^(?:{self._record})*", 0).item() if '"' in text else text

    def _blocks(self, texts: Iterable[str]) -> Iterator[_Block]:
        """Cut texts anew between records."""
        rest, line = "", self.next_line
        for text in texts:
            text = text.replace("\n\ufeff", "\n")  # as in files joined end to end
            data = np.frombuffer(as_utf8(text, self.next_line, self._encoding), np.uint8)
            self.next_line += int(np.count_nonzero(data == ord("\n")))
            whole = self._whole_records(text := rest + text)
            rest = text[len(whole) :]
            yield _Block(whole, line)
            line = self.next_line - rest.count("\n")
            if len(rest) > LONGEST_RECORD:
                break
        if rest:
            raise _open_quote(rest, line)

    def _without_padding(self, text: str) -> str:
        if (self._delimiter == " " or '"' in text) and pl.Series([text]).str.contains(self._padded).item():
            return pl.Series([text]).str.replace_all(self._unpadded, "${1}${2}").item()
        return text

    def _parse(self, block: _Block, schema: pa.Schema) -> pa.Table:
        text, line = self._without_padding(block.text), block.line
        if not text:
            return pa.Table.from_batches([], schema)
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
                column_types=schema, null_values=[""], strings_can_be_null=True, check_utf8=False
            ),
        )
        return self._parse(_Block(self._mended(text, line, misfits), line), schema) if misfits else table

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


def _count_distinct(rows: Sequence[Sequence[str]]) -> list[int]:
    """The texts of each column. They are visited row by row, which is how they lie in memory."""
    hashes = np.fromiter(map(hash, chain.from_iterable(rows)), np.int64).reshape(len(rows), -1)
    return (1 + np.count_nonzero(np.diff(np.sort(hashes.T)), axis=1)).tolist()


def _as_series(column: pa.ChunkedArray, dtype: pl.DataType) -> pl.Series:
    if not pa.types.is_dictionary(column.type):
        return pl.Series(_stream(column))
    # Left to itself, polars would put every column's texts in its one shared dictionary.
    coded = column.combine_chunks()
    texts, indices = (pl.Series(_stream(pa.chunked_array([a]))) for a in (coded.dictionary, coded.indices))
    return texts.cast(dtype).gather(indices)


def _stream(data: pa.ChunkedArray | pa.Table) -> SimpleNamespace:
    """Given the data itself, polars would import Arrow's kernels, which takes longer than a small file."""
    return SimpleNamespace(__arrow_c_stream__=data.__arrow_c_stream__)


def _open_quote(text: str, line: int) -> InputError:
    start = quoted(text.partition("\n")[0], 60)
    return InputError(
        f"line {line:,} opens a quote that its cell does not close: {start}. "
        'Close it, and write any quote inside a quoted cell as "".'
    )
