"""Reading Parquet."""

import math
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from chainmodes._files.batches import RawBatch
from chainmodes._files.limits import check_width
from chainmodes._files.options import ReadOptions


def read_parquet(path: Path, options: ReadOptions, batch_cells: float) -> Iterator[RawBatch]:
    scan = pl.scan_parquet(path, glob=False, hive_partitioning=False)
    width = len(scan.collect_schema())
    check_width(width)
    if not width:
        return
    n_rows = scan.select(pl.len()).collect().item()
    # Slices, not polars' own batches, which are read far ahead of a slow consumer.
    n_batches = max(1, math.ceil(n_rows * width / batch_cells))
    step = max(1, math.ceil(n_rows / n_batches))
    for start in range(0, max(1, n_rows), step):
        yield RawBatch(scan.slice(start, step).collect(), ("Read as Parquet.",))
