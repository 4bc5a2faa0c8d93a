"""How well each method recovers known classes, beside its peers. Prints Markdown.

    python benchmarks/quality.py --cache scores.json
    python benchmarks/quality.py --cache scores.json --redo ChainMixture    # the slow peers stay cached
    python benchmarks/quality.py --suites mixed --methods ChainMixture KMeans

Every method gets the true number of clusters and one thread; ours run on their defaults. The public tables
are read from the folder in CHAINMODES_DATA.
"""

import argparse
import json
import os
import time
import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import numpy as np
import pandas as pd
from generated import ASSOCIATIONS, FAMILIES, REPORTED_SEEDS, Case, Family, generate
from measuring import markdown
from scipy.optimize import linear_sum_assignment
from sklearn import datasets
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from sklearn.metrics.cluster import contingency_matrix
from sklearn.preprocessing import OneHotEncoder
from threadpoolctl import threadpool_limits

import chainmodes

DATA = Path(os.environ.get("CHAINMODES_DATA", Path(__file__).parents[2] / "shared" / "data"))
CATEGORICAL = [
    *("soybean-small", "mushroom", "soybean-large", "house-votes", "zoo", "breast-cancer-wisconsin"),
    *("dermatology", "lymphography", "splice", "promoters", "kr-vs-kp", "primary-tumor"),
]
MIXED = ["heart-statlog", "credit-approval", "german-credit", "hepatitis", "adult"]
NUMERIC = ["iris", "wine", "breast_cancer", "digits"]
SLOW_PEER_ROWS = 3000  # kmodes and StepMix are fitted on this many rows at most, and then label all
STEPMIX = {"n_init": 10, "max_iter": 300, "abs_tol": 1e-7, "progress_bar": 0}

Scores = dict[str, float]


# Tables


def public_table(name: str, repeat: int) -> Case:
    index = json.loads((DATA / "tables" / "index.json").read_text())
    file = next(file for file in index if file.startswith(f"{name}.csv"))
    frame = pd.read_csv(DATA / "tables" / file, dtype=str, keep_default_na=False, na_values=[""])
    classes, numeric = pd.factorize(frame.pop("class"))[0], index[file]["numeric_columns"]
    if name in CATEGORICAL:  # dermatology goes without its one number
        return Case(frame.drop(columns=numeric), classes)
    return Case(frame.astype(dict.fromkeys(numeric, float)), classes)


def bundled_table(name: str, repeat: int) -> Case:
    frame, classes = getattr(datasets, f"load_{name}")(return_X_y=True, as_frame=True)
    return Case(frame, classes.to_numpy())


def generated_table(family: Family, repeat: int) -> Case:
    return generate(family, REPORTED_SEEDS[repeat])


SUITES: dict[str, dict[str, Callable[[int], Case]]] = {
    "categorical": {name: partial(public_table, name) for name in CATEGORICAL},
    "mixed": {name: partial(public_table, name) for name in MIXED},
    "numeric": {name: partial(bundled_table, name) for name in NUMERIC},
    "generated": {name: partial(generated_table, family) for name, family in FAMILIES.items()},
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


@cache
def stepmix_fit(case: Case, seed: int) -> tuple[np.ndarray, np.ndarray, float]:
    """StepMix's labels, the rows that it was fitted on, and their mean log-likelihood."""
    from stepmix.stepmix import StepMix

    codes, numbers = encoded(case)
    measurement = {
        model: {"model": model + "_nan" * bool(np.isnan(block).any()), "n_columns": block.shape[1]}
        for model, block in (("categorical", codes), ("gaussian_diag", numbers))
        if block.size
    }
    X, rows = np.hstack([codes, numbers]), some_rows(codes, seed)
    model = StepMix(case.n_classes, measurement=measurement, random_state=seed, **STEPMIX)
    return model.fit(X[rows]).predict(X), rows, model.score(X[rows])


OURS = ["ChainMixture", "ChainKModes", "KRepresentatives", "KModes"]
METHODS: dict[str, Callable[[Case, int], np.ndarray | None]] = {
    **{name: partial(ours, name) for name in OURS},
    "kmodes": kmodes,
    "KMeans": one_hot_kmeans,
    "StepMix": lambda case, seed: stepmix_fit(case, seed)[0],
}


# Measuring


def measure(method: str, case: Case, seed: int) -> Scores:
    started = time.perf_counter()
    labels = METHODS[method](case, seed)
    seconds = time.perf_counter() - started
    if labels is None:
        return {}
    matches = contingency_matrix(case.classes, labels)
    accuracy = matches[linear_sum_assignment(matches, maximize=True)].sum() / len(labels)
    scores = {"ARI": adjusted_rand_score(case.classes, labels), "accuracy": accuracy, "seconds": seconds}
    if method == "StepMix":
        scores["likelihood"] = stepmix_fit(case, seed)[2]
    elif method == "ChainMixture" and not case.numeric:
        scores["likelihood"] = latent_class_likelihood(case, seed)
    return scores


def latent_class_likelihood(case: Case, seed: int) -> float:
    """The mean log-likelihood that our search reaches with StepMix's model, on StepMix's rows."""
    frame = case.frame.iloc[some_rows(encoded(case)[0], seed)]
    model = chainmodes.ChainMixture(case.n_classes, chains=None, smoothing=0, random_state=seed, n_jobs=1)
    return model.fit(frame).score(frame) / len(frame)


@cache
def warm_up(method: str) -> None:
    """Keep imports and compilation out of the timings."""
    for family in ("few rows", "overlapping numbers"):
        case = generate(FAMILIES[family], seed=0)
        METHODS[method](Case(case.frame[:40], np.arange(40) % 2), 0)


@dataclass
class Results:
    """Scores by method, table and repeat, measured when first asked for and kept in `path`, if any."""

    path: Path | None
    n_repeats: int
    known: dict[str, Scores]

    @classmethod
    def load(cls, path: Path | None, n_repeats: int, redo: list[str]) -> "Results":
        known = json.loads(path.read_text()) if path and path.exists() else {}
        return cls(path, n_repeats, {key: s for key, s in known.items() if key.split("/")[0] not in redo})

    def figure(self, name: str, method: str, suite: str, table: str) -> float:
        """The mean over repeats or, for time, the first repeat's."""
        repeats = range(1 if name == "seconds" else self.n_repeats)
        return float(np.mean([self._scores(method, suite, table, r).get(name, np.nan) for r in repeats]))

    def _scores(self, method: str, suite: str, table: str, repeat: int) -> Scores:
        key = f"{method}/{suite}/{table}/{repeat}"
        if key not in self.known:
            warm_up(method)
            self.known[key] = measure(method, SUITES[suite][table](repeat), seed=repeat)
            if self.path:
                self.path.write_text(json.dumps(self.known, indent=1))
        return self.known[key]


# Printing


def formatted(figures: np.ndarray, name: str) -> list[str]:
    """One line of a table, with the best score in bold."""
    pattern = {"seconds": "{:.2f}", "likelihood": "{:.4f}"}.get(name, "{:z.3f}")
    best = pattern.format(np.nanmax(figures)) if name in ("ARI", "likelihood") else None
    texts = ["n/a" if np.isnan(figure) else pattern.format(figure) for figure in figures]
    return [f"**{text}**" if text == best else text for text in texts]


def figure_table(results: Results, name: str, suite: str, methods: list[str]) -> str:
    figures = {t: np.array([results.figure(name, m, suite, t) for m in methods]) for t in SUITES[suite]}
    figures["*mean*"] = np.mean(list(figures.values()), axis=0)
    return markdown(["Table", *methods], ([table, *formatted(f, name)] for table, f in figures.items()))


def sections(results: Results, suites: list[str], methods: list[str]) -> Iterator[str]:
    for suite in suites:
        for name in ("ARI", "accuracy", "seconds"):
            table = figure_table(results, name, suite, methods)
            yield f"### {suite.capitalize()} tables: {name}\n\n{table}\n"
    if "categorical" in suites and {"ChainMixture", "StepMix"} <= set(methods):
        table = figure_table(results, "likelihood", "categorical", ["ChainMixture", "StepMix"])
        yield f"### Latent classes: log-likelihood per row\n\n{table}\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--suites", nargs="+", choices=SUITES, default=list(SUITES))
    parser.add_argument("--methods", nargs="+", choices=METHODS, default=list(METHODS))
    parser.add_argument("--repeats", type=int, choices=(1, 2, 3), default=3)
    parser.add_argument("--cache", type=Path, help="a JSON file that keeps scores between runs")
    parser.add_argument("--redo", nargs="+", choices=METHODS, default=[], help="forget these cached scores")
    options = parser.parse_args()
    if {"categorical", "mixed"} & set(options.suites) and not DATA.is_dir():
        parser.error(f"{DATA} is absent; set CHAINMODES_DATA, or choose --suites that need no files")
    results = Results.load(options.cache, options.repeats, options.redo)
    with threadpool_limits(1), warnings.catch_warnings(action="ignore"):
        for section in sections(results, options.suites, options.methods):
            print(section, flush=True)


if __name__ == "__main__":
    main()
