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
from .._kernels.hashing import hash_rows, sieve, weigh_buckets
from .rows import Rows, settle

SAMPLE_ROWS = 16_384
_N_BUCKETS = 2**16
_CERTAIN = np.ones(1)


@dataclass(frozen=True, eq=False)
class _Draw:
    """Rows drawn from some chunks. They are joined only now and then, to spare copying them at every sum."""

    rows: list[Rows]
    hashes: list[NDArray[np.uint64]]
    buckets: NDArray[np.float64]

    @classmethod
    def of(cls, rows: Rows, chances: NDArray[np.float64], n_buckets: int) -> "_Draw":
        hashes, buckets = hash_rows(rows.codes, rows.numbers.view(np.uint32)), np.zeros(n_buckets)
        if n_buckets:
            weigh_buckets(hashes, rows.weights, buckets)
        kept, weights = sieve(hashes, rows.weights, chances)
        return cls([rows.take(kept, weights)], [hashes[kept]], buckets)

    def __add__(self, other: "_Draw") -> "_Draw":
        both = _Draw(self.rows + other.rows, self.hashes + other.hashes, self.buckets + other.buckets)
        if sum(map(len, both.hashes[1:])) < 4 * SAMPLE_ROWS:
            return both
        rows, hashes = both.distinct()
        return _Draw([rows], [hashes], both.buckets)

    def distinct(self) -> tuple[Rows, NDArray[np.uint64]]:
        """Distinct rows in the order of their hashes, each with the weight of all its copies."""
        rows, hashes = Rows.join(self.rows), np.concatenate(self.hashes)
        kept, weights = sieve(hashes, rows.weights, _CERTAIN)
        order = np.argsort(hashes[kept])
        return rows.take(kept[order], weights[order]), hashes[kept[order]]


def draw_sample(parts: Parts[Rows], n_rows: int) -> tuple[Rows, bool]:
    """The sample, and whether it is the whole table: all distinct rows with their exact weights.

    `n_rows` counts the rows with a positive weight.
    """
    chances = np.array([min(1.0, SAMPLE_ROWS / n_rows)])
    draw = parts.total(partial(_Draw.of, chances=chances, n_buckets=_N_BUCKETS if chances[0] < 1 else 0))
    if chances[0] < 1 and (raised := _raised_chances(settle(draw.buckets), chances[0])) is not None:
        chances = raised
        draw = parts.total(partial(_Draw.of, chances=chances, n_buckets=0))
    rows, hashes = draw.distinct()
    weights = settle(rows.weights) / chances[hashes & np.uint64(len(chances) - 1)]
    return Rows(rows.codes, rows.numbers, weights).thin(2 * SAMPLE_ROWS), bool(chances.min() == 1)


def _raised_chances(buckets: NDArray[np.float64], chance: float) -> NDArray[np.float64] | None:
    """Chances in proportion to each bucket's weight beyond the usual, if any bucket has much of that."""
    if np.count_nonzero(buckets > 0) <= SAMPLE_ROWS:
        return _CERTAIN
    share = buckets / buckets.sum()
    mean_row = chance / SAMPLE_ROWS
    usual = np.median(share[:1024])
    excess = np.maximum(share - usual - 6 * np.sqrt(mean_row * max(usual, mean_row)), 0)
    if (excess**2).sum() < mean_row:  # these repeats do not even double the sample's variance
        return None
    return np.clip(excess * SAMPLE_ROWS, chance, 1)
