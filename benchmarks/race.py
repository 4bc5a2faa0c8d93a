"""The default command against the plain script in shortcut.py, each as a process, from file to labelled file.

    python benchmarks/race.py [--only TEXT] [--runs 3] [--keep FOLDER]
    python benchmarks/race.py --runs 1     # about two minutes

Real tables come from CHAINMODES_DATA, and are left out where it is absent. To compile and fill caches, the
command is run once unmeasured on each table, and the script once before all. Then the two take turns. The
adjusted Rand index is against the planted groups of generated tables.
"""

import argparse
import os
import resource
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl
from measuring import duration, markdown
from sklearn.metrics import adjusted_rand_score

HERE = Path(__file__).parent
DATA = Path(os.environ.get("CHAINMODES_DATA", HERE.parents[1] / "shared" / "data"))
# An installed package has its bytecode, so a checkout must be let to write it.
ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
RATINGS = np.array(["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"])


def generated(n_rows, ratings=0, categories=0, numbers=0, k=4):
    """Groups of unequal sizes that differ in about half of the columns; and each row's group."""
    rng = np.random.default_rng(0)
    truth = rng.choice(k, n_rows, p=np.arange(2, k + 2) / np.arange(2, k + 2).sum())
    n_columns, columns = ratings + categories + numbers, {}
    apart = max(0.8, 6 / np.sqrt(n_columns))

    def scores():
        is_telling = n_columns < 10 or rng.random() < 0.5
        return rng.normal(0, apart * is_telling, k)[truth] + rng.normal(size=n_rows)

    for j in range(ratings):
        columns[f"rating_{j}"] = RATINGS[np.rint(scores() + 2).clip(0, 4).astype(int)]
    for j in range(categories):
        levels = np.array([f"level {i}" for i in range(rng.integers(3, 12))])
        columns[f"category_{j}"] = levels[np.rint(scores()).astype(int) % len(levels)]
    for j in range(numbers):
        columns[f"number_{j}"] = (50 + 10 * scores()).round(2)
    return pl.DataFrame(columns), truth


def real(name):
    return pl.read_csv(DATA / name, infer_schema=False).drop("class", strict=False), None


TABLES = {
    "generated survey": partial(generated, 3000, ratings=120, categories=15),
    "generated numbers": partial(generated, 600, numbers=700),
    "generated mixed": partial(generated, 33_000, categories=8, numbers=6),
    "generated long": partial(generated, 400_000, categories=3, numbers=2),
}
REAL = (
    "suite/ipsos-attitudes.csv.gz",
    "suite/young-people.csv.gz",
    "suite/semeion.csv.gz",
    "suite/fifa-positions.csv.gz",
    "suite/bank-marketing.csv.gz",
    "suite/pendigits.csv.gz",
)
SET_ASIDE = ("guatemala-families", "satellite", "student-survey", "wdbc")
"""Tables on which no speed was tuned."""
if DATA.is_dir():
    TABLES |= {
        Path(name).name.partition(".")[0]: partial(real, name)
        for name in (*REAL, "tables/mushroom.csv", "tables/adult.csv.gz")
    }
    TABLES |= {f"{name} (set aside)": partial(real, f"suite/{name}.csv.gz") for name in SET_ASIDE}


def timed(arguments):
    """Wall and processor seconds."""
    used, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True, env=ENVIRONMENT)
    now = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - started, now.ru_utime + now.ru_stime - used.ru_utime - used.ru_stime


def race(name, folder, n_runs):
    table, truth = TABLES[name]()
    table.write_csv(file := folder / f"{name.replace(' ', '-')}.csv")
    outs = folder / "ours.csv", folder / "theirs.csv"
    sides = ["-m", "chainmodes", "fit", file, "--out", outs[0]], [HERE / "shortcut.py", file, outs[1]]
    for side in sides[: 1 if outs[1].exists() else 2]:
        timed(side)
    rounds = [[timed(side) for side in sides] for _ in range(n_runs)]
    (ours, our_processor), (theirs, their_processor) = np.median(rounds, axis=0)
    labels = [pl.read_csv(out, columns=["cluster"]).to_series() for out in outs]
    return [
        name,
        f"{table.height:,} × {table.width:,}",
        duration(ours),
        duration(theirs),
        f"{theirs / ours:.1f}×",
        f"{our_processor:.2f} / {their_processor:.2f}",
        " / ".join(str(found.n_unique()) for found in labels),
        "" if truth is None else " / ".join(f"{adjusted_rand_score(truth, found):.2f}" for found in labels),
    ]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--only", default="", help="the tables whose names hold this")
    parser.add_argument("--runs", type=int, default=3)
    parser.add_argument("--keep", type=Path, help="leave the tables in this folder")
    args = parser.parse_args()
    if args.keep:
        args.keep.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        lines = [race(name, args.keep or Path(scratch), args.runs) for name in TABLES if args.only in name]
    header = ["Table", "Shape", "chainmodes", "Script", "Speed-up", "Processor s, ours / script", "k", "ARI"]
    print(markdown(header, lines))


if __name__ == "__main__":
    main()
