"""A bounded sample of a table that does not depend on row order or partitioning.

A row is drawn by a hash of its contents, so all its copies are drawn together and merge into one weighted
row. On its own that would miss a row that makes up a third of the table as easily as any other. So the
same pass weighs 65,536 hash buckets, and if some are unusually heavy a second pass draws their rows with
a higher chance. Each drawn row's weight is divided by its chance (Horvitz and Thompson, 1952).
"""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from .._engines import Parts
from .._kernels.hashing import hash_rows, sieve
from .rows import Rows, settle

SAMPLE_ROWS = 16_384
_N_BUCKETS = 2**16


@dataclass(frozen=True, eq=False)
class _Draw:
    rows: Rows
    hashes: NDArray[np.uint64]
    buckets: NDArray[np.float64]

    def __add__(self, other: "_Draw") -> "_Draw":
        hashes = np.concatenate([self.hashes, other.hashes])
        both = _Draw(Rows.join([self.rows, other.rows]), hashes, self.buckets + other.buckets)
        return both.merged() if len(hashes) > 4 * SAMPLE_ROWS else both

    def merged(self) -> "_Draw":
        """Distinct rows in the order of their hashes, each with the weight of all its copies."""
        order = np.argsort(self.hashes)
        hashes = self.hashes[order]
        starts = np.flatnonzero(
            np.concatenate([np.ones(min(len(hashes), 1), bool), hashes[1:] != hashes[:-1]])
        )
        weights = np.add.reduceat(self.rows.weights[order], starts)
        return _Draw(self.rows.take(order[starts], weights), hashes[starts], self.buckets)


def _draw(rows: Rows, chances: NDArray[np.float64]) -> _Draw:
    hashes = hash_rows(rows.codes, rows.numbers.view(np.uint32))
    kept, buckets = sieve(hashes, rows.weights, chances)
    return _Draw(rows.take(kept), hashes[kept], buckets)


def draw_sample(parts: Parts[Rows], n_rows: int) -> tuple[Rows, bool]:
    """The sample, and whether it is the whole table: all distinct rows with their exact weights.

    `n_rows` counts the rows with a positive weight.
    """
    chances = np.ones(1) if n_rows <= SAMPLE_ROWS else np.full(_N_BUCKETS, SAMPLE_ROWS / n_rows)
    draw = parts.total(partial(_draw, chances=chances))
    if n_rows > SAMPLE_ROWS and (raised := _raised_chances(settle(draw.buckets), chances)) is not None:
        chances = raised
        draw = parts.total(partial(_draw, chances=chances))
    draw = draw.merged()
    weights = settle(draw.rows.weights) / chances[draw.hashes % np.uint64(len(chances))]
    sample = Rows(draw.rows.codes, draw.rows.numbers, weights)
    return sample.thin(2 * SAMPLE_ROWS), bool(chances.min() == 1)


def _raised_chances(buckets: NDArray[np.float64], chances: NDArray[np.float64]) -> NDArray[np.float64] | None:
    """Chances in proportion to each bucket's weight beyond the usual, if any bucket has much of that."""
    if np.count_nonzero(buckets) <= SAMPLE_ROWS:
        return np.ones_like(chances)
    share = buckets / buckets.sum()
    mean_row = chances[0] / SAMPLE_ROWS
    usual = np.median(share[:1024])
    excess = share - usual - 6 * np.sqrt(mean_row * max(usual, mean_row))
    if excess.max() < 4 * mean_row:
        return None
    return np.clip(excess * SAMPLE_ROWS, chances, 1)
