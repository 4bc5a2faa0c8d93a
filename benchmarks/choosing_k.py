"""How often the automatic number of clusters is right. Prints Markdown.

    python benchmarks/choosing_k.py
    python benchmarks/choosing_k.py --parts planted none --method kmodes

Generated tables use `SEEDS`; tune on other seeds only. The public tables are read from the folder in
CHAINMODES_DATA.
"""

import argparse
import warnings
from collections.abc import Iterable, Iterator
from itertools import product

import numpy as np
import pandas as pd
from generated import ASSOCIATIONS, DISTRACTIONS, FAMILIES, generate
from quality import CATEGORICAL, MIXED, SUITES, public_table
from sklearn.metrics import adjusted_rand_score

from chainmodes import find_views
from chainmodes._methods import METHODS
from chainmodes._selection.choosing import DEFAULT_KS, Chooser
from chainmodes._table import ColumnOptions, Table

Lines = Iterator[tuple[object, ...]]
SEEDS = (4001, 4002, 4003)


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
            for seed, k in product(SEEDS, range(2, 9))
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

    def ratings(n_rows: int, n_levels: int, seed: int) -> np.ndarray:
        rng = np.random.default_rng([seed, n_rows, n_levels])
        loadings = rng.uniform(0.7, 1.5, 12) * rng.choice([1, 1, 1, -1], 12)
        scores = rng.normal(size=(n_rows, 1)) * loadings + rng.normal(0.4, 1, (n_rows, 12))
        return 1 + np.digitize(scores, np.linspace(-3, 3, n_levels + 1)[1:-1])

    def smooth(shape: str, n_rows: int, n_idle: int, seed: int) -> pd.DataFrame:
        rng = np.random.default_rng([seed, n_rows, n_idle])
        years, price = rng.integers(1, 60, n_rows), rng.uniform(20, 120, n_rows)
        numbers = {
            "part of a whole": np.c_[years, years * rng.random(n_rows)],
            "product": np.c_[years, price, years * price * rng.normal(1, 0.03, n_rows)],
            "shares": rng.dirichlet(np.ones(4), n_rows),
        }[shape]
        categories = {f"c{j}": rng.choice(list("abcd"), n_rows) for j in range(n_idle)}
        return (
            pd.DataFrame(np.c_[numbers, rng.normal(size=(n_rows, n_idle))])
            .add_prefix("x")
            .assign(**categories)
        )

    smooth_shapes = product(("part of a whole", "product", "shares"), (500, 3000), (0, 4), SEEDS)
    shapes = list(product((150, 1000, 20_000), (2, 5, 12), SEEDS))
    groups = {
        "car and nursery": (public_table(name, 0).frame for name in ("car", "nursery")),
        "public tables, columns shuffled": (shuffled(*case) for case in product(CATEGORICAL + MIXED, SEEDS)),
        "ratings of one factor": (ratings(*case) for case in product((300, 3000), (3, 5, 7), SEEDS)),
        "one correlated Gaussian cloud": (cloud(*shape) for shape in shapes),
        "one correlated log-normal cloud": (np.exp(cloud(*shape) / 3) for shape in shapes),
        "a smooth shape, alone or beside idle columns": (smooth(*case) for case in smooth_shapes),
    }
    yield "tables without clusters", "k = 1 chosen"
    for title, frames in groups.items():
        hits = [chosen_k(method, frame) == 1 for frame in frames]
        yield title, f"{sum(hits)} of {len(hits)}"


def families(method: str) -> Lines:
    yield "generated family", "true k", "chosen, by seed"
    for name, family in (FAMILIES | DISTRACTIONS | ASSOCIATIONS).items():
        cases = [generate(family, seed) for seed in SEEDS]
        yield name, cases[0].n_classes, ", ".join(str(chosen_k(method, case.frame)) for case in cases)


def varied(method: str) -> Lines:
    yield "varied tables", "ARI of the first view", "of the best of three", "k = 1"
    for title in ("varied, set aside", "varied, tuned on"):
        scores, n_none = [], 0
        for table in SUITES[title].values():
            case = table(0)
            views = find_views(case.frame, method=method, random_state=0)[:3]
            own = [adjusted_rand_score(case.classes, view.model.labels_) for view in views]
            scores.append((own[0], max(own)))
            n_none += views[0].best_k == 1
        yield title, *(f"{mean:.3f}" for mean in np.mean(scores, axis=0)), f"{n_none} of {len(scores)}"


def show(lines: Iterable[tuple[object, ...]]) -> None:
    """A line at a time, since some take a while."""
    for number, cells in enumerate(lines):
        print(
            "| " + " | ".join(map(str, cells)) + " |" + ("\n" + "|---" * len(cells) + "|") * (number == 0),
            flush=True,
        )
    print()


PARTS = {part.__name__: part for part in (planted, none, families, varied)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--method", choices=METHODS, default="mixture")
    args = parser.parse_args()
    warnings.simplefilter("ignore")
    for name in args.parts:
        show(PARTS[name](args.method))
