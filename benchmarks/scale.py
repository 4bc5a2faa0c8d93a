"""Time and peak memory of the command on a generated table in Parquet parts. Prints Markdown. Needs Linux.

    python benchmarks/scale.py FOLDER                                 # 10M and 100M rows; 1 GB of parts
    python benchmarks/scale.py FOLDER --millions 10 --workers 1 2     # with Dask too; under two minutes

The parts stay in FOLDER for the next run. Each has a million rows of 24 text columns round 8 planted modes.
Other flags go to the command. Dask workers are processes of one thread on loopback, new for each fit and
started before its clock. Their lines give the peak of the largest worker.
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
from measuring import markdown, resident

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


def fit(table: Path, method: str, flags: list[str], engine: str = "threads") -> list[str]:
    command = [sys.executable, "-m", "chainmodes", "fit", table, "-k", str(K), "--method", method, "--json"]
    started = time.perf_counter()
    with subprocess.Popen(command + flags, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    seconds, result = time.perf_counter() - started, json.loads(output)
    found = sorted(zip(*result["centroids"].values(), strict=True))
    is_right = found == sorted(tuple(LEVELS.gather(mode)) for mode in MODES.T)
    figures = f"{result['n_rows']:,}", f"{seconds:.1f}", "yes" if is_right else "no"
    return [method, engine, *figures, f"{usage.ru_maxrss / 1024:.0f}"]


def fit_on_dask(table: Path, method: str, flags: list[str], n_workers: int) -> list[str]:
    from distributed import LocalCluster

    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=n_workers, **settings) as cluster, cluster.get_client() as client:
        engine = f"Dask, {n_workers} worker{'s' * (n_workers > 1)}"
        line = fit(table, method, [*flags, "--scheduler", cluster.scheduler_address], engine)
        return [*line[:-1], f"{max(client.run(resident, 'VmHWM').values()):.0f}"]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--millions", type=int, nargs="+", default=[10, 100])
    parser.add_argument("--methods", nargs="*", default=["kmodes", "mixture"])
    parser.add_argument("--workers", type=int, nargs="*", default=[], help="time Dask on the first table")
    args, flags = parser.parse_known_args()
    # Written by another process, because a child's peak memory counts its parent's.
    with ProcessPoolExecutor(1, get_context("spawn")) as writer:
        warming, *tables = writer.map(partial(parts, args.folder), [1, *args.millions])
    for method in args.methods:  # compiles the kernels
        fit(warming, method, flags)
    lines = [fit(table, method, flags) for method in args.methods for table in tables]
    lines += [fit_on_dask(tables[0], method, flags, n) for method in args.methods for n in args.workers]
    print(markdown(["Method", "Engine", "Rows", "Seconds", "Planted modes found", "Peak MB"], lines))
