"""How well each method recovers known classes, beside its peers. Prints Markdown.

    python benchmarks/quality.py --redo ChainMixture    # and any scores that docs/quality.csv lacks
    python benchmarks/quality.py --suites mixed --methods ChainMixture KMeans

Every method gets the true number of clusters, three seeds and one thread; ours run on their defaults. The
public tables are read from the folder in CHAINMODES_DATA.
"""

import argparse
import csv
import json
import os
import warnings
from collections.abc import Callable
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from generated import ASSOCIATIONS, DISTRACTIONS, FAMILIES, REPORTED_SEEDS, Case, Family, generate
from measuring import markdown
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

import chainmodes

DATA = Path(os.environ.get("CHAINMODES_DATA", Path(__file__).parents[2] / "shared" / "data"))
CATEGORICAL = [
    *("soybean-small", "mushroom", "soybean-large", "house-votes", "zoo", "breast-cancer-wisconsin"),
    *("dermatology", "lymphography", "splice", "promoters", "kr-vs-kp", "primary-tumor"),
]
MIXED = ["heart-statlog", "credit-approval", "german-credit", "hepatitis", "adult"]
SCORES = Path(__file__).parents[1] / "docs" / "quality.csv"
NUMERIC = ["iris", "wine", "breast_cancer", "digits"]
SLOW_PEER_ROWS = 3000  # kmodes and StepMix are fitted on this many rows at most, and then label all
STEPMIX = {"n_init": 10, "max_iter": 300, "abs_tol": 1e-7, "progress_bar": 0}


# Tables


def public_table(name: str, repeat: int) -> Case:
    index = json.loads((DATA / "tables" / "index.json").read_text())
    file = next(file for file in index if file.startswith(f"{name}.csv"))
    frame = pd.read_csv(DATA / "tables" / file, dtype=str, keep_default_na=False, na_values=[""])
    classes, numeric = pd.factorize(frame.pop("class"))[0], index[file]["numeric_columns"]
    if name in CATEGORICAL:  # dermatology goes without its one number
        return Case(frame.drop(columns=numeric), classes)
    return Case(frame.astype(dict.fromkeys(numeric, float)), classes)


def suite_index() -> dict[str, dict]:
    path = DATA / "suite" / "index.json"
    return json.loads(path.read_text()) if path.exists() else {}


def suite_table(name: str, repeat: int) -> Case:
    """With its numbers and its ratings as floats."""
    about = suite_index()[name]
    frame = pd.read_csv(DATA / "suite" / f"{name}.csv.gz", dtype=str, keep_default_na=False, na_values=[""])
    classes, numeric = (
        pd.factorize(frame.pop("class"))[0],
        about["numeric_columns"] + about["ordinal_columns"],
    )
    return Case(frame.astype(dict.fromkeys(numeric, float)), classes)


def bundled_table(name: str, repeat: int) -> Case:
    frame, classes = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    return Case(frame, classes.to_numpy())


def generated_table(family: Family, repeat: int) -> Case:
    return generate(family, REPORTED_SEEDS[repeat])


SET_ASIDE = sorted(suite_index())[::3]  # no rule or constant may be chosen by its score on these
SUITES: dict[str, dict[str, Callable[[int], Case]]] = {
    "varied, set aside": {name: partial(suite_table, name) for name in SET_ASIDE},
    "varied, tuned on": {name: partial(suite_table, name) for name in suite_index() if name not in SET_ASIDE},
    "categorical": {name: partial(public_table, name) for name in CATEGORICAL},
    "mixed": {name: partial(public_table, name) for name in MIXED},
    "numeric": {name: partial(bundled_table, name) for name in NUMERIC},
    "generated": {name: partial(generated_table, family) for name, family in FAMILIES.items()},
    "distraction": {name: partial(generated_table, family) for name, family in DISTRACTIONS.items()},
    "association": {name: partial(generated_table, family) for name, family in ASSOCIATIONS.items()},
}


# Methods


def ours(name: str, case: Case, seed: int) -> np.ndarray:
    if name == "KModes" and case.numeric:
        name = "KPrototypes"
    return getattr(chainmodes, name)(case.n_classes, random_state=seed, n_jobs=1).fit_predict(case.frame)


def encoded(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """Integer codes of the categories and standardised numbers, both with NaN for blanks."""
    numbers = case.frame[case.numeric]
    codes = np.array(
        [pd.factorize(case.frame[name], sort=True)[0] for name in case.frame if name not in numbers]
    )
    codes = codes.reshape(-1, len(numbers)).T
    standardised = (numbers - numbers.mean()) / numbers.std().replace(0, 1)
    return np.where(codes < 0, np.nan, codes), standardised.to_numpy(float)


def some_rows(codes: np.ndarray, seed: int) -> np.ndarray:
    """Rows for a slow peer. They hold each column's highest code, since StepMix fails on a higher one."""
    drawn = np.random.default_rng(seed).permutation(len(codes))[:SLOW_PEER_ROWS]
    return np.union1d(drawn, np.nanargmax(codes, axis=0))


def one_hot_kmeans(case: Case, seed: int) -> np.ndarray:
    codes, numbers = encoded(case)
    indicators = OneHotEncoder(sparse_output=False).fit_transform(codes) if codes.size else codes
    X = np.hstack([indicators, np.nan_to_num(numbers)])
    return KMeans(case.n_classes, n_init=10, random_state=seed).fit_predict(X)


def kmodes(case: Case, seed: int) -> np.ndarray | None:
    from kmodes.kmodes import KModes
    from kmodes.kprototypes import KPrototypes

    codes, numbers = encoded(case)
    if not codes.size:
        return None
    X, rows = np.hstack([np.nan_to_num(codes, nan=-1), np.nan_to_num(numbers)]), some_rows(codes, seed)
    options = {"categorical": list(range(codes.shape[1]))} if case.numeric else {}
    model = (KPrototypes if case.numeric else KModes)(case.n_classes, random_state=seed)
    return model.fit(X[rows], **options).predict(X, **options)


def stepmix(case: Case, seed: int) -> np.ndarray:
    from stepmix.stepmix import StepMix

    codes, numbers = encoded(case)
    measurement = {
        model: {"model": model + "_nan" * bool(np.isnan(block).any()), "n_columns": block.shape[1]}
        for model, block in (("categorical", codes), ("gaussian_diag", numbers))
        if block.size
    }
    X, rows = np.hstack([codes, numbers]), some_rows(codes, seed)
    model = StepMix(case.n_classes, measurement=measurement, random_state=seed, **STEPMIX)
    return model.fit(X[rows]).predict(X)


OURS = ["ChainMixture", "ChainKModes", "KRepresentatives", "KModes"]
METHODS: dict[str, Callable[[Case, int], np.ndarray | None]] = {
    **{name: partial(ours, name) for name in OURS},
    "kmodes": kmodes,
    "KMeans": one_hot_kmeans,
    "StepMix": stepmix,
}


# Measuring


def mean_score(method: str, table: Callable[[int], Case]) -> float:
    cases = [table(seed) for seed in range(len(REPORTED_SEEDS))]
    found = [METHODS[method](case, seed) for seed, case in enumerate(cases)]
    if found[0] is None:
        return np.nan
    return float(
        np.mean(
            [adjusted_rand_score(case.classes, labels) for case, labels in zip(cases, found, strict=True)]
        )
    )


def read_scores() -> dict[tuple[str, ...], float]:
    with SCORES.open() as file:
        return {tuple(key): float(ari or "nan") for *key, ari in list(csv.reader(file))[1:]}


def write_scores(scores: dict[tuple[str, ...], float]) -> None:
    lines = [(*key, "" if np.isnan(ari) else f"{ari:z.3f}") for key, ari in sorted(scores.items())]
    with SCORES.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows([("suite", "table", "method", "ari"), *lines])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--redo", nargs="+", choices=METHODS, default=[], help="measure these again")
    options = parser.parse_args()
    if not DATA.is_dir():
        parser.error(f"{DATA} is absent; set CHAINMODES_DATA")
    scores, lines = read_scores(), []
    for suite in options.suites:
        for (name, table), method in product(SUITES[suite].items(), options.methods):
            if method in options.redo or (suite, name, method) not in scores:
                with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
                    scores[suite, name, method] = mean_score(method, table)
                write_scores(scores)
        means = [
            np.mean([scores[suite, name, method] for name in SUITES[suite]]) for method in options.methods
        ]
        lines.append(
            [f"{suite} ({len(SUITES[suite])})", *("" if np.isnan(m) else f"{m:z.3f}" for m in means)]
        )
    print(markdown(["Suite", *options.methods], lines))


if __name__ == "__main__":
    main()
