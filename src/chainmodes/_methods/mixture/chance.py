"""Whether clusters are more than chance, and more than the shapes of single columns."""

import numpy as np

from ..._table import Rows
from .search import ROUGHLY, Fit, Search

CLEARLY = 1.4  # times as much as a rival must earn
_SURE = 4.0  # standard deviations
_PLAIN = 0.15  # nats per row, a lead over shuffled columns that no luck explains
_N_SHUFFLES = 3


def evened(rows: Rows, size: int) -> Rows:
    """So many rows of equal weight that stand for these, by systematic sampling."""
    ends = np.cumsum(rows.weights)
    drawn = np.searchsorted(ends[:-1], (np.arange(size) + 0.5) * ends[-1] / size)
    return rows.take(drawn, np.full(size, ends[-1] / size))


def shuffled(search: Search, seed: int = 0) -> Search:
    """The same search with each column in an order of its own, so that nothing ties one to another."""
    rng = np.random.default_rng(seed)
    rows = evened(search.rows, int(np.clip(round(search.n_rows), 1, max(len(search.rows), 4096))))
    rows = Rows(rng.permuted(rows.codes, axis=1), rng.permuted(rows.numbers, axis=1), rows.weights)
    return Search.of(search.unfitted, rows, 2, search.max_iter, rng)


def earned_by_shapes(search: Search, chance: Search, fit: Fit) -> float:
    """The criterion of as many clusters on the shuffled rows, where only single columns have humps."""
    rivals = chance.quick(min(len(fit.centres), len(chance.rows))), chance.finish(fit, ROUGHLY)
    penalty = search.penalty(fit)  # a rival is not put down for having drawn the same humps less thriftily
    return max(chance.gain(rival) - min(chance.penalty(rival), penalty) for rival in rivals)


def beyond_shuffled(search: Search, chance: Search, fit: Fit) -> tuple[float, float]:
    """The criterion of `fit`, and that which as many clusters reach on shuffled columns.

    Both count from one cluster on the real rows, so the second has no credit for any dependence among them.
    """
    earned = earned_by_shapes(search, chance, fit)
    independent = chance.undivided.centres.summarise(search.rows).cost
    return search.criterion(fit), earned - max(independent - search.undivided.cost, 0)


def margin(search: Search, fit: Fit) -> float:
    """The part of the criterion that is no fluke."""
    return search.criterion(fit) - _SURE * search.noise(fit) / max(len(fit.centres) - 1, 1) ** 0.5


def beats_chance(search: Search, fit: Fit) -> bool:
    """Whether the clusters pay their penalty, and by more than they do once the columns are shuffled."""
    sure = margin(search, fit)
    # Chance gains about the penalty, never twice that. Only a number's shape can gain more.
    if sure <= 0 or (sure > search.penalty(fit) and not len(search.rows.numbers)):
        return sure > 0
    # Luck in either search moves a slight lead, so that must hold against several shuffles.
    for seed in range(_N_SHUFFLES):
        by_chance = beyond_shuffled(search, shuffled(search, seed), fit)[1]
        if sure - by_chance > _PLAIN * search.n_rows:
            return True
        if sure <= CLEARLY * by_chance:
            return False
    return True
