"""Time `read_table` on a generated CSV of 30 columns, saved in several ways, beside polars' bare parser.

python benchmarks/reading.py [ROWS]     # a million by default, in under half a minute
"""

import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from chainmodes import read_table

WORDS = pl.Series(["Strongly agree", "Agree", "Neutral", "Disagree", "Yes", "No", "north", "south"])
WAYS = {"plain": {}, "CRLF": {"line_terminator": "\r\n"}, "text in quotes": {"quote_style": "non_numeric"}}


def generated(n_rows: int) -> pl.DataFrame:
    rng = np.random.default_rng(0)
    codes = rng.integers(0, len(WORDS), (27, n_rows))
    answers = {f"q{i}": WORDS.gather(column) if i % 3 else column for i, column in enumerate(codes)}
    figures = {"x": rng.normal(size=n_rows).round(3), "age": rng.integers(18, 90, n_rows)}
    return pl.DataFrame(answers | figures | {"id": np.arange(n_rows)})


def seconds(work: Callable[[], object]) -> str:
    """The least wall time and processor time of three runs."""
    runs = []
    for _ in range(3):
        wall, processor = time.perf_counter(), time.process_time()
        work()
        runs.append((time.perf_counter() - wall, time.process_time() - processor))
    return "{:.2f} ({:.2f})".format(*np.min(runs, axis=0))


if __name__ == "__main__":
    table = generated(int(sys.argv[1]) if sys.argv[1:] else 1_000_000)
    print("| Saved as | read_table, s (processor) | polars.read_csv, s (processor) |\n|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for way, settings in WAYS.items():
            table.write_csv(path, **settings)
            print(f"| {way} | {seconds(partial(read_table, path))} | {seconds(partial(pl.read_csv, path))} |")
