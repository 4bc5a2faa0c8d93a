"""CPU time from cells to encoded rows, for generated frames and files. Run it on two checkouts to compare."""

import argparse
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import polars as pl

from chainmodes._engines import Threads
from chainmodes._sources import source_of
from chainmodes._table import ColumnOptions

WORDS = np.array(["north", "south", "east", "west", "centre"], object)


def tables(n_rows: int, folder: Path) -> Iterator[tuple[str, Any]]:
    rng = np.random.default_rng(0)
    codes = rng.integers(5, size=(n_rows, 30), dtype=np.uint8)
    words = {f"q{j}": pl.Series(WORDS.tolist()).gather(codes[:, j]) for j in range(30)}
    numbers = {f"x{j}": rng.normal(50, 20, n_rows).round(2 + j % 3) for j in range(5)}
    numbers |= {f"n{j}": rng.integers(18, 80 * 10**j, n_rows) for j in range(5)}
    mixed = pl.DataFrame(dict(list(words.items())[:20]) | numbers)
    yield "array of bytes", codes
    yield "array of floats", rng.normal(size=(n_rows, 10))
    yield "polars, mixed", mixed
    yield "pandas, mixed", pd.DataFrame(mixed.to_arrow().to_pandas())
    for name, frame in {"words": pl.DataFrame(words), "digits": pl.DataFrame(codes), "mixed": mixed}.items():
        frame.write_csv(folder / f"{name}.csv")
        yield f"CSV, {name}", folder / f"{name}.csv"


def encode(data: Any) -> None:
    with Threads(1) as threads, source_of(data).table(ColumnOptions(), threads):
        pass


def least_time(work: Callable[[], None], n_runs: int) -> float:
    times = []
    for _ in range(n_runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[500, 1_000_000])
    for n_rows in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as folder:
            for name, data in tables(n_rows, Path(folder)):
                seconds = least_time(partial(encode, data), 30 if n_rows < 10_000 else 2)
                print(f"{n_rows:>9,} rows  {name:<16} {1000 * seconds:9.1f} ms")


if __name__ == "__main__":
    main()
