"""How often next month's file is refused: when it is ordinary, and when one column is spoiled.

    python benchmarks/drift.py FILE... [--ignore class]

A model of a random half of each table judges batches of the other half.
"""

import argparse
import warnings
from collections import defaultdict
from pathlib import Path

import numpy as np
import polars as pl
from measuring import markdown

from chainmodes import KPrototypes, read_table

FACTORS = {"× 100": 100, "÷ 100": 0.01, "× 12": 12, "× 2.2": 2.2}


def trials(table, n_rows):
    """Each kind of batch, and what was found in it."""
    shuffled = table.sample(fraction=1, shuffle=True, seed=0)
    model = KPrototypes(4, random_state=0).fit(shuffled[: len(table) // 2])
    later = shuffled[len(table) // 2 :]
    batch = later[:n_rows]
    yield "ordinary", model.drift(batch)
    labels = model.predict(later)
    for cluster in np.unique(labels):
        yield "one cluster's rows", model.drift(later.filter(labels == cluster)[:n_rows])
    numbers = [
        name for name, kind in model.kinds_.items() if kind == "interval" and table[name].dtype.is_numeric()
    ]
    for name in numbers[:5]:
        yield "a number is blank", model.drift(batch.with_columns(pl.lit(None, pl.Float64).alias(name)))
        for fault, factor in FACTORS.items():
            yield f"a number {fault}", model.drift(batch.with_columns(batch[name] * factor))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--ignore", default="class")
    parser.add_argument("--rows", type=int, default=200)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    outcomes = defaultdict(list)
    for file in args.files:
        for kind, drift in trials(read_table(file).drop(args.ignore, strict=False), args.rows):
            outcomes[kind].append((any(each.is_refused for each in drift), bool(drift)))
    lines = (
        [kind, len(found), *(f"{share:.0%}" for share in np.mean(found, axis=0))]
        for kind, found in outcomes.items()
    )
    print(markdown(["Batch", "Trials", "Refused", "Refused or told"], lines))


if __name__ == "__main__":
    main()
