"""Bounded tables of single observations: drawn from a table, resampled, or with their columns shuffled."""

import numpy as np
from numpy.random import Generator

from .._table import Rows, Table

MOST_ROWS = 3000


def observations(table: Table, most: int = MOST_ROWS) -> Table:
    """Up to `most` rows of weight 1 that stand for a table."""
    sample = table.sample
    weights, total = sample.weights, sample.weights.sum()
    size = int(np.clip(round(total), 1, most))
    drawn = np.searchsorted(np.cumsum(weights)[:-1], (np.arange(size) + 0.5) * total / size)
    return table.of_rows(sample.take(drawn, np.ones(size)))


def resampled(table: Table, rng: Generator) -> Table:
    """A bootstrap sample: as many rows, drawn with replacement."""
    n = len(table.sample)
    drawn, repeats = np.unique(rng.integers(n, size=n), return_counts=True)
    return table.of_rows(table.sample.take(drawn, repeats.astype(np.float64)))


def shuffled(table: Table, rng: Generator) -> Table:
    """The same columns, each in an order of its own, so that nothing ties one to another."""
    rows = table.sample
    return table.of_rows(Rows(rng.permuted(rows.codes, axis=1), rng.permuted(rows.numbers, axis=1)))
