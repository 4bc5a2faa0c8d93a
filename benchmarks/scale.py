"""Time and peak memory of the command on a generated table in Parquet parts. Prints Markdown. Needs Linux.

    python benchmarks/scale.py FOLDER                       # 10M and 100M rows; about 1 GB of parts
    python benchmarks/scale.py FOLDER --millions 10 --methods kmodes --scheduler tcp://127.0.0.1:8786

The parts stay in FOLDER for the next run. Each has a million rows of 24 text columns round 8 planted modes.
"""

import argparse
import json
import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import polars as pl
from measuring import markdown

N_COLUMNS, K, PART_ROWS = 24, 8, 1_000_000
LEVELS = pl.Series([f"level {i}" for i in range(5)])
MODES = np.random.default_rng(2027).integers(len(LEVELS), size=(N_COLUMNS, K), dtype=np.uint8)


def parts(folder: Path, millions: int) -> Path:
    """A folder of links to the first `millions` parts, which are written if they are absent."""
    table = folder / f"{millions}M"
    table.mkdir(parents=True, exist_ok=True)
    for i in range(millions):
        part = folder / f"part-{i}.parquet"
        if not part.exists():
            rng = np.random.default_rng(i)
            draws = rng.integers(17, size=(N_COLUMNS, PART_ROWS), dtype=np.uint8)  # 5 in 17 are redrawn
            codes = np.where(draws < len(LEVELS), draws, MODES[:, rng.integers(K, size=PART_ROWS)])
            pl.DataFrame({f"q{j}": LEVELS.gather(column) for j, column in enumerate(codes)}).write_parquet(
                part
            )
        if not (table / part.name).exists():
            (table / part.name).hardlink_to(part)
    return table


def fit(table: Path, method: str, flags: list[str]) -> list[str]:
    command = [
        sys.executable,
        "-m",
        "chainmodes",
        "fit",
        table,
        "-k",
        str(K),
        "--method",
        method,
        "--json",
        *flags,
    ]
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    seconds, result = time.perf_counter() - started, json.loads(output)
    found = sorted(zip(*result["centroids"].values(), strict=True))
    is_right = found == sorted(tuple(LEVELS.gather(mode)) for mode in MODES.T)
    return [
        method,
        f"{result['n_rows']:,}",
        f"{seconds:.1f}",
        f"{usage.ru_maxrss / 1024:.0f}",
        "yes" if is_right else "no",
    ]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--millions", type=int, nargs="+", default=[10, 100])
    parser.add_argument("--methods", nargs="*", default=["kmodes", "mixture"])
    args, flags = parser.parse_known_args()
    # Written by another process, because a child's peak memory counts its parent's.
    with ProcessPoolExecutor(1, get_context("spawn")) as writer:
        tables = list(writer.map(partial(parts, args.folder), args.millions))
    lines = [fit(table, method, flags) for method in args.methods for table in tables]
    print(markdown(["Method", "Rows", "Seconds", "Peak MB", "Planted modes found"], lines))
