"""How often the automatic number of clusters is right, and what it costs. Prints Markdown.

    python benchmarks/choosing_k.py
    python benchmarks/choosing_k.py --parts planted none --method kmodes

Generated tables use `REPORTED_SEEDS`; tune on other seeds only. The public tables are read from the folder
in CHAINMODES_DATA.
"""

import argparse
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from itertools import product
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd
from generated import ASSOCIATIONS, FAMILIES, REPORTED_SEEDS, generate
from quality import CATEGORICAL, DATA, MIXED, public_table

from chainmodes._methods import METHODS
from chainmodes._selection.choosing import DEFAULT_KS, Chooser
from chainmodes._table import ColumnOptions, Table

Lines = Iterator[tuple[object, ...]]
PEER_ROWS = 5000


def chosen_k(method: str, frame: object, seed: int = 0) -> int:
    """`select_k(frame).best_k`, without the final fit and the evidence, on which it does not depend."""
    table = Table.from_frame(frame, ColumnOptions(all_categorical=METHODS[method].all_categorical))
    return Chooser(METHODS[method](), table, list(DEFAULT_KS), np.random.default_rng(seed)).choice.best_k


def around_modes(rng: np.random.Generator, n_rows: int, k: int, redrawn: float) -> np.ndarray:
    """Rows around k random modes, in 10 to 20 columns of 3 to 6 levels."""
    n_levels = rng.integers(3, 7, rng.integers(10, 21))
    modes, noise = (rng.integers(n_levels, size=(n, len(n_levels))) for n in (k, n_rows))
    return np.where(rng.random(noise.shape) < redrawn, noise, modes[rng.integers(k, size=n_rows)])


def planted(method: str) -> Lines:
    yield "rows", "cells redrawn", "true k chosen (k from 2 to 8)"
    for n_rows, percent in product((500, 20_000), (15, 30, 45)):
        hits = [
            chosen_k(
                method, around_modes(np.random.default_rng([seed, k, percent]), n_rows, k, percent / 100)
            )
            == k
            for seed, k in product(REPORTED_SEEDS, range(2, 9))
        ]
        yield f"{n_rows:,}", f"{percent}%", f"{sum(hits)} of {len(hits)}"


def none(method: str) -> Lines:
    def shuffled(name: str, seed: int) -> pd.DataFrame:
        frame, rng = public_table(name, 0).frame, np.random.default_rng(seed)
        return pd.DataFrame({column: rng.permutation(cells) for column, cells in frame.items()})

    def cloud(n_rows: int, n_columns: int, seed: int) -> np.ndarray:
        rng = np.random.default_rng([seed, n_rows, n_columns])
        common = rng.normal(size=(n_rows, 2)) @ rng.normal(0, 1.5, (2, n_columns))
        return common + rng.normal(size=common.shape)

    shapes = list(product((150, 1000, 20_000), (2, 5, 12), REPORTED_SEEDS))
    groups = {
        "car and nursery": (public_table(name, 0).frame for name in ("car", "nursery")),
        "public tables, columns shuffled": (
            shuffled(*case) for case in product(CATEGORICAL + MIXED, REPORTED_SEEDS)
        ),
        "one correlated Gaussian cloud": (cloud(*shape) for shape in shapes),
        "one correlated log-normal cloud": (np.exp(cloud(*shape) / 3) for shape in shapes),
    }
    yield "tables without clusters", "k = 1 chosen"
    for title, frames in groups.items():
        hits = [chosen_k(method, frame) == 1 for frame in frames]
        yield title, f"{sum(hits)} of {len(hits)}"


def families(method: str) -> Lines:
    yield "generated family", "true k", "chosen, by seed"
    for name, family in (FAMILIES | ASSOCIATIONS).items():
        cases = [generate(family, seed) for seed in REPORTED_SEEDS]
        yield name, cases[0].n_classes, ", ".join(str(chosen_k(method, case.frame)) for case in cases)


def public(method: str) -> Lines:
    yield "public table", "classes", "chosen, by seed"
    for name in CATEGORICAL + MIXED:
        case = public_table(name, 0)
        yield (
            name,
            case.n_classes,
            ", ".join(str(chosen_k(method, case.frame, seed)) for seed in REPORTED_SEEDS),
        )


def command(method: str) -> Lines:
    def seconds(file: str, *flags: object) -> str:
        line = [sys.executable, "-m", "chainmodes", "fit", DATA / "tables" / file, "--ignore", "class"]
        line += ["--method", method, *flags]
        runs = [timed(lambda: subprocess.run(line, check=True, capture_output=True)) for _ in range(3)]
        return f"{median(runs):.2f} s"

    yield "`chainmodes fit`", "median of 3"
    yield "soybean-small, `-k 1`", seconds("soybean-small.csv", "-k", "1")
    yield "soybean-small", seconds("soybean-small.csv")
    yield "soybean-small, `--json`", seconds("soybean-small.csv", "--json")
    yield "adult", seconds("adult.csv.gz")
    with tempfile.TemporaryDirectory() as folder:
        report = Path(folder, "report.html")
        taken = seconds("adult.csv.gz", "--report", report)
        yield f"adult, `--report` ({report.stat().st_size / 1e6:.1f} MB)", taken


def peer(_: str) -> Lines:
    from kmodes.kprototypes import KPrototypes

    case = public_table("adult", 0)
    frame = case.frame.head(PEER_ROWS).fillna("?")
    categorical = [j for j, name in enumerate(frame) if name not in case.numeric]
    yield "peer", "one run"
    taken = timed(lambda: KPrototypes(random_state=0).fit(frame, categorical=categorical))
    yield f"kmodes' default `KPrototypes` on {PEER_ROWS:,} rows of adult", f"{taken:.1f} s"


def timed(work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return time.perf_counter() - started


def show(lines: Iterable[tuple[object, ...]]) -> None:
    """A line at a time, since some take a while."""
    for number, cells in enumerate(lines):
        print(
            "| " + " | ".join(map(str, cells)) + " |" + ("\n" + "|---" * len(cells) + "|") * (number == 0),
            flush=True,
        )
    print()


PARTS = {part.__name__: part for part in (planted, none, families, public, command, peer)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--method", choices=METHODS, default="mixture")
    args = parser.parse_args()
    for name in args.parts:
        show(PARTS[name](args.method))
