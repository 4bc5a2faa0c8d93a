"""Bounded tables of single observations: drawn from a table, or resampled."""

import numpy as np
from numpy.random import Generator

from .._methods.mixture.chance import evened
from .._table import Rows, Table

MOST_ROWS = 3000


def observations(table: Table, most: int = MOST_ROWS) -> Table:
    """Up to `most` rows of weight 1 that stand for a table."""
    rows = evened(table.sample, int(np.clip(round(table.weight), 1, most)))
    return table.of_rows(Rows(rows.codes, rows.numbers))


def resampled(table: Table, rng: Generator) -> Table:
    """A bootstrap sample: as many rows, drawn with replacement."""
    n = len(table.sample)
    drawn, repeats = np.unique(rng.integers(n, size=n), return_counts=True)
    return table.of_rows(table.sample.take(drawn, repeats.astype(np.float64)))
