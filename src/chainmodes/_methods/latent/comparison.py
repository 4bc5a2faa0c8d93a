"""Fits with several numbers of classes, and the figures by which papers choose among them."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import replace
from functools import partial
from math import log
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator

from ... import _progress
from ..._engines import MemoryParts, Threads
from ..._engines.forks import shared_out
from ..._errors import InputError
from ..._table import Rows, Table
from ..._table.sample import SAMPLE_ROWS, draw_sample
from .estimates import degrees_of_freedom
from .likelihood import log_likelihood
from .method import LatentMethod, Solution
from .search import best_of_starts

_MOST_SIMULATED = 1_000_000  # rows
_N_ABREAST = 4  # starts in a typical pass of a search


class Criteria(NamedTuple):
    """One line of the fit table."""

    k: int
    log_likelihood: float
    n_parameters: int
    aic: float
    bic: float
    adjusted_bic: float
    """With (n + 2) / 24 for n (Sclove, 1987)."""
    g2: float
    x2: float
    df: float
    entropy: float
    smallest_class: float
    n_best: int
    n_starts: int
    converged: bool
    identified: bool
    bootstrap_p: float = np.nan
    """Of one class fewer, against this many."""

    @classmethod
    def of(cls, solution: Solution) -> Self:
        figures, p = solution.figures, solution.n_parameters
        deviance, n = -2 * figures.log_likelihood, figures.n_observations
        return cls(
            len(solution),
            figures.log_likelihood,
            p,
            deviance + 2 * p,
            deviance + p * log(n),
            deviance + p * log((n + 2) / 24),
            figures.g2,
            figures.x2,
            np.nan if np.isnan(figures.g2) else degrees_of_freedom(solution),
            figures.entropy,
            float(figures.shares.min()),
            figures.n_best,
            figures.n_starts,
            figures.is_converged,
            figures.is_identified,
        )


def compare(
    method: LatentMethod,
    table: Table,
    ks: Iterable[int],
    seed: Generator,
    threads: Threads,
    n_bootstrap: int = 0,
    stops_early: bool = False,
) -> list[Criteria]:
    """Every fit starts from a copy of `seed`, and so is the one that its number alone would give.

    If it `stops_early`, that is two numbers past the least BIC.
    """
    if n_bootstrap:
        _check_bootstrap(table)
    lines, solutions = list[Criteria](), dict[int, Solution]()

    def solution(k: int) -> Solution:
        if k not in solutions:
            _progress.report(f"Fitting the {k}-class model")
            with _progress.listening(None):
                solutions[k] = replace(method, n_clusters=k).solve(table, deepcopy(seed))[0]
        return solutions[k]

    for k in dict.fromkeys(min(k, len(table.sample)) for k in ks):
        lines.append(Criteria.of(solution(k)))
        if n_bootstrap and k > 1:
            p_value = _bootstrap(method, solution(k - 1), solution(k), table, n_bootstrap, seed, threads)
            lines[-1] = lines[-1]._replace(bootstrap_p=p_value)
        if stops_early and k >= least_bic(lines).k + 2:
            break
    return lines


def least_bic(lines: Iterable[Criteria]) -> Criteria:
    return min(lines, key=lambda line: line.bic)


def _check_bootstrap(table: Table) -> None:
    if table.is_survey:
        raise InputError(
            "The bootstrap test simulates a simple random sample, so it takes no survey weights."
        )
    if not table.is_small or table.weight > _MOST_SIMULATED:
        raise InputError(
            f"The bootstrap test takes up to {SAMPLE_ROWS:,} distinct rows, and {_MOST_SIMULATED:,} in all. "
            "With more, it favours every further class; go by BIC."
        )


def _bootstrap(
    method: LatentMethod,
    null: Solution,
    fuller: Solution,
    table: Table,
    n: int,
    seed: Generator,
    threads: Threads,
) -> float:
    """The share of tables drawn from `null` in which a further class gains as much (McLachlan, 1987)."""
    _progress.report(f"Testing {len(fuller)} classes against {len(null)}", 0, n)
    sample, stream = table.sample, int(deepcopy(seed).integers(2**63))
    people = sample.take(np.arange(len(sample)).repeat(np.rint(sample.weights).astype(np.intp)))
    simulate = partial(_simulated_gain, method, null, table, Rows(people.codes, people.numbers))
    rngs = [np.random.default_rng([stream, len(null), i]) for i in range(n)]
    # The search of a small table is mostly Python, in which threads would only wait for each other.
    if threads.for_work(_N_ABREAST * len(fuller) * len(sample) * len(table.schema.used)).count > 1:
        gains = np.array(list(_progress.counted(threads.map(simulate, rngs), n)))
    else:
        gains = np.array(shared_out(simulate, rngs))
    observed = fuller.figures.log_likelihood - null.figures.log_likelihood
    return (1 + int((gains >= observed - 0.01).sum())) / (1 + n)


def _simulated_gain(
    method: LatentMethod, null: Solution, table: Table, people: Rows, rng: Generator
) -> float:
    rows = simulated(null, people, rng)
    merged, is_whole = draw_sample(MemoryParts([rows]), len(rows))
    drawn = table.of_rows(merged if is_whole else rows)
    with _progress.listening(None):
        fits = [
            best_of_starts(null, drawn, len(null) + more, method.n_starts, method.max_iter, rng)
            for more in (0, 1)
        ]
    fewer, more = (log_likelihood(drawn.parts, fit.classes) for fit in fits)
    return more - fewer


def simulated(classes: Solution, people: Rows, rng: Generator) -> Rows:
    """Generated answers of these rows, which keep their covariates and their blanks."""
    labels = (rng.random(len(people)) > classes.priors(people).cumsum(axis=0)[:-1]).sum(axis=0)
    codes, numbers = np.empty_like(people.codes), np.empty_like(people.numbers)
    for c in range(len(classes)):
        drawn = people.take(members := np.flatnonzero(labels == c))
        for family in classes.families:
            family.draw(c, rng, drawn)
        codes[:, members], numbers[:, members] = drawn.codes, drawn.numbers
    return Rows(codes * (people.codes > 0), np.where(np.isnan(people.numbers), people.numbers, numbers))
