"""Reading Parquet, with what pandas has noted in it."""

import json
import math
import re
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from .batches import RawBatch, Variable, is_text, own_categories, rarely_repeats
from .limits import check_width
from .options import ReadOptions

_SAMPLE_ROWS = 300
_MONTHS = ("JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC")
_WEEKDAYS = ("SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT")
_MONTHS_IN = {"M": 1, "Q": 3, "Y": 12, "A": 12}
_MICROSECONDS_IN = {"h": 3600 * 10**6, "min": 60 * 10**6, "s": 10**6, "ms": 1000, "us": 1}


def read_parquet(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    width = len(scan.collect_schema())
    check_width(width)
    if not width:
        return
    codebook = _pandas_codebook(path)
    sample = scan.head(_SAMPLE_ROWS).collect()
    categorical = [column.name for column in sample if isinstance(column.dtype, pl.Categorical)]
    orders = _orders(
        path, [name for name in categorical if codebook.get(name) == Variable(measure="ordinal")]
    )
    repetitive = [
        i
        for i, column in enumerate(sample)
        if is_text(column.dtype) and not rarely_repeats(len(set(column)), len(column))
    ]
    n_rows = scan.select(pl.len()).collect().item()
    n_batches = max(1, math.ceil(n_rows * width / batch_cells))
    step = max(1, math.ceil(n_rows / n_batches))
    # Slices, so that nothing is read ahead of a slow consumer.
    for start in range(0, max(1, n_rows), step):
        # Cast within the scan, polars reuses the file's own dictionaries and never builds the strings.
        rows = scan.slice(start, step).with_columns(pl.nth(i).cast(own_categories()) for i in repetitive)
        cells = pl.DataFrame(map(_without_extension, rows.collect(engine="streaming")))
        declared = tuple(
            cells[name].cast(pl.String).cast(orders[name]) if name in orders else cells[name]
            for name in categorical
        )
        yield RawBatch(cells, ("Read as Parquet.",), declared, codebook=codebook)


def _pandas_codebook(path: Path) -> dict[str, Variable]:
    """Parquet has no index and no categories of numbers, so pandas describes them in the metadata."""
    try:
        noted = json.loads(pl.read_parquet_metadata(path)["pandas"])
        return {
            column["field_name"]: Variable(measure="ordinal" if column["metadata"]["ordered"] else "nominal")
            for column in noted["columns"]
            if column["pandas_type"] == "categorical"
        } | {name: Variable(is_index=True) for name in noted["index_columns"] if isinstance(name, str)}
    except (KeyError, TypeError, ValueError):  # none, or that of some other program
        return {}


def _orders(path: Path, names: list[str]) -> dict[str, pl.Enum]:
    """The levels of ordered categoricals, which polars reads without their order."""
    if not names:
        return {}
    from pyarrow.parquet import ParquetFile

    levels: dict[str, dict[str, None]] = {name: {} for name in names}
    with ParquetFile(path) as file:
        for batch in file.iter_batches(columns=names):
            for name in names:
                levels[name] |= dict.fromkeys(batch[name].dictionary.to_pylist())
    return {name: pl.Enum(list(found)) for name, found in levels.items()}


def _without_extension(column: pl.Series) -> pl.Series:
    dtype = column.dtype
    if not isinstance(dtype, pl.BaseExtension):
        return column
    stored = column.alias("cell").ext.storage()
    if dtype.ext_name() == "pandas.period":
        stored = _period_starts(stored, json.loads(dtype.ext_metadata() or "")["freq"])
    return stored.alias(column.name)


def _period_starts(counts: pl.Series, frequency: str) -> pl.Series:
    """pandas counts periods from 1970. Q-MAR is a quarter of a year that ends in March."""
    unit, _, end = re.sub(r"^\d+", "", frequency).partition("-")
    if unit in _MONTHS_IN:
        months = pl.lit(counts) * _MONTHS_IN[unit] + _MONTHS.index(end or "DEC") - 11
        return pl.select(pl.date(1970 + months // 12, months % 12 + 1, 1)).to_series()
    if unit == "W":
        return (7 * counts - 10 + _WEEKDAYS.index(end or "SUN")).cast(pl.Date)
    if unit in _MICROSECONDS_IN:
        return (counts * _MICROSECONDS_IN[unit]).cast(pl.Datetime("us"))
    return counts.cast(pl.Date) if unit == "D" else counts
