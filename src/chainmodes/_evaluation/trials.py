"""The experiment of Oh (2006, chapter IV): how often does one run from a random start find the classes?"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .. import _progress
from .._engines import Threads
from .._errors import InputError
from .._methods import METHODS, Method
from .._methods.method import check_count
from .._model.labelling import labels_of
from .._sources import source_of
from .._table import ColumnOptions, Table
from .._table.levels import Level
from .._wording import grid
from .scores import class_codes, confusion, matched_share

GOOD = 0.87
FAST = 5
_MOST_ITERATIONS_SHOWN = 10
_MOST_ACCURACIES_SHOWN = 30

VARIANTS: dict[str, Callable[..., Method]] = {
    "classical": partial(METHODS["kmodes"], init="random", column_weights=None),  # type: ignore[call-arg]
    "improved": METHODS["kmodes"],
    "refined": partial(METHODS["kmodes"], init="refined", column_weights=None),  # type: ignore[call-arg]
    **{name: method for name, method in METHODS.items() if name != "kmodes"},
}


@dataclass(frozen=True, eq=False, repr=False)
class Trials:
    """Many single runs of one method. It prints as the thesis's table."""

    method: str
    accuracies: NDArray[np.float64]
    iterations: NDArray[np.int64]
    classes: tuple[Level, ...]
    confusion: NDArray[np.int64]
    """Rows per class and cluster in the most accurate run."""

    @property
    def perfect(self) -> float:
        return float(np.mean(self.accuracies == 1))

    @property
    def good(self) -> float:
        """The share of runs with an accuracy of 87% or more."""
        return float(np.mean(self.accuracies >= GOOD))

    @property
    def good_and_fast(self) -> float:
        """The share of runs that are good and took at most 5 iterations."""
        return float(np.mean((self.accuracies >= GOOD) & (self.iterations <= FAST)))

    def table(self) -> dict[int, NDArray[np.intp]]:
        """Runs by whole percent of accuracy (in steps of 5 if those are many) and by iterations from 1."""
        percents = (self.accuracies * 100 + 1e-9).astype(int)
        if len(set(percents)) > _MOST_ACCURACIES_SHOWN:
            percents -= percents % 5
        columns = np.clip(self.iterations, 1, _MOST_ITERATIONS_SHOWN) - 1
        return {
            percent: np.bincount(columns[percents == percent], minlength=columns.max() + 1)
            for percent in sorted(set(percents.tolist()), reverse=True)
        }

    def __repr__(self) -> str:
        table = self.table()
        iterations = range(1, len(next(iter(table.values()))) + 1)
        header = [
            "accuracy \\ iterations",
            *(f"{n}+" if n == _MOST_ITERATIONS_SHOWN else n for n in iterations),
            "all",
        ]
        lines = ([f"{percent}%", *(n or "" for n in runs), runs.sum()] for percent, runs in table.items())
        clusters = range(self.confusion.shape[1])
        by_class = ([name, *counts] for name, counts in zip(self.classes, self.confusion, strict=True))
        return "\n\n".join(
            [
                f"{self.method}: {len(self.accuracies):,} runs. Perfect {self.perfect:.1%}, "
                f"good {self.good:.1%}, good and fast {self.good_and_fast:.1%}.",
                grid(header, lines, range(len(header))),
                grid(["best run: class \\ cluster", *clusters], by_class, range(1, len(clusters) + 1)),
            ]
        )


def trials(
    X: Any,
    classes: Any,
    n_clusters: int,
    *,
    methods: str | Iterable[str] = ("classical", "improved"),
    runs: int = 1000,
    random_state: int | None = 0,
    n_jobs: int | None = None,
) -> dict[str, Trials]:
    """Run each method from `runs` single starts, and score every run against known classes.

    `methods` are among "classical", "improved" and "refined" (three ways to run k-modes), "chain",
    "mixture", "kprototypes" and "krepresentatives". The classes never reach a fit.

    >>> rows = [["a", "x"], ["a", "x"], ["b", "y"], ["b", "y"]]
    >>> trials(rows, [1, 1, 2, 2], 2, runs=10)["improved"].perfect
    1.0
    """
    chosen = {
        name: variant(name, n_clusters) for name in ([methods] if isinstance(methods, str) else methods)
    }
    with Threads(n_jobs) as threads:
        options = partial(ColumnOptions, {}, None, "skip")
        return run_trials(X, classes, chosen, options, runs, random_state, threads)


def variant(name: str, n_clusters: int, **settings: Any) -> Method:
    if name not in VARIANTS:
        raise InputError(f"There is no method {name!r}. Use one of {', '.join(VARIANTS)}.")
    return VARIANTS[name](n_clusters, n_init=1, **settings)


def run_trials(
    X: Any,
    classes: Any,
    methods: dict[str, Method],
    options: Callable[[bool], ColumnOptions],
    runs: int,
    seed: int | None,
    threads: Threads,
) -> dict[str, Trials]:
    """`options` gives the column options for a method that does, or does not, take numbers as categories."""
    check_count("runs", runs)
    known, results = class_codes(classes), {}
    for name, method in methods.items():
        with source_of(X).table(options(method.all_categorical), threads) as table:
            results[name] = _try(name, method, table, *known, runs, np.random.default_rng(seed))
    return results


def _try(
    name: str,
    method: Method,
    table: Table,
    codes: NDArray,
    classes: tuple[Level, ...],
    runs: int,
    rng: np.random.Generator,
) -> Trials:
    fit, accuracies, iterations = method.fitter(table), np.empty(runs), np.empty(runs, np.int64)
    for run in range(runs):
        _progress.report(f"Trials of {name}", run, runs)
        with _progress.listening(None):
            fitted = fit(rng)
        counts = confusion(codes, table.parts.gather(partial(labels_of, fitted.centres)))
        accuracies[run], iterations[run] = matched_share(counts), fitted.n_iter
        if accuracies[run] > accuracies[:run].max(initial=-1):
            best = counts
    return Trials(name, accuracies, iterations, classes, best)
