"""Reading Parquet."""

import math
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from .batches import RawBatch, is_text, own_categories, rarely_repeats
from .limits import check_width
from .options import ReadOptions

_SAMPLE_ROWS = 300


def read_parquet(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    width = len(scan.collect_schema())
    check_width(width)
    if not width:
        return
    sample = scan.head(_SAMPLE_ROWS).collect()
    repetitive = [
        i for i, column in enumerate(sample) if is_text(column.dtype) and not rarely_repeats(column.to_list())
    ]
    n_rows = scan.select(pl.len()).collect().item()
    n_batches = max(1, math.ceil(n_rows * width / batch_cells))
    step = max(1, math.ceil(n_rows / n_batches))
    # Slices, so that nothing is read ahead of a slow consumer.
    for start in range(0, max(1, n_rows), step):
        # Cast within the scan, polars reuses the file's own dictionaries and never builds the strings.
        rows = scan.slice(start, step).with_columns(pl.nth(i).cast(own_categories()) for i in repetitive)
        cells = rows.collect(engine="streaming")
        declared = tuple(
            column
            for column, seen in zip(cells, sample, strict=True)
            if isinstance(seen.dtype, pl.Categorical)
        )
        yield RawBatch(cells, ("Read as Parquet.",), declared)
