"""How often rows keep their cluster's number when a model is refitted on the other half of a table.

    python benchmarks/refitting.py FILE... [-k 4] [--ignore class] [--seeds 3]

Each table is cut in two at random. A model of the first half labels the second, and is then compared there
with an independent fit as it is numbered, with that fit under the best matching of numbers, and with `refit`.
"""

import argparse
import warnings
from pathlib import Path

import numpy as np

from chainmodes import accuracy, read_table
from chainmodes._estimators import ESTIMATORS

HEADER = ("fresh fit", "fresh, best matching", "refit", "refit, best matching", "refit cost / fresh")


def kept_numbers(estimator, table, k, seed):
    shuffled = table.sample(fraction=1, shuffle=True, seed=seed)
    first, second = shuffled[: len(table) // 2], shuffled[len(table) // 2 :]
    model = estimator(k, random_state=seed).fit(first)
    before, fresh, refit = (
        model.predict(second),
        estimator(k, random_state=seed).fit(second),
        model.refit(second),
    )
    agreements = [
        agreement
        for after in (fresh.labels_, refit.labels_)
        for agreement in ((before == after).mean(), accuracy(before, after))
    ]
    return [*agreements, refit.cost_ / fresh.cost_]


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("-k", type=int, default=4)
    parser.add_argument("--ignore", default="class")
    parser.add_argument("--seeds", type=int, default=3)
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    tables = [read_table(file).drop(args.ignore, strict=False) for file in args.files]
    print("| Method |", " | ".join(HEADER), "|\n|---|" + "--:|" * len(HEADER))
    for name, estimator in ESTIMATORS.items():
        results = [
            kept_numbers(estimator, table, args.k, seed) for table in tables for seed in range(args.seeds)
        ]
        print(f"| {name} |", " | ".join(f"{mean:.3f}" for mean in np.mean(results, axis=0)), "|", flush=True)


if __name__ == "__main__":
    main()
