"""A chunk of encoded rows: the only form in which methods see data."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
from numpy.typing import NDArray

# Not a power of two, so that the columns of a chunk do not compete for the same cache sets.
CHUNK_ROWS = 62_528
_BLOCK_CELLS = 100_000
_ONES = np.ones(CHUNK_ROWS)


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows held column by column, in C-contiguous arrays."""

    codes: NDArray[np.unsignedinteger]
    """Shape (n_categorical, n_rows). Levels count from 1; 0 is blank or unseen."""
    numbers: NDArray[np.float32]
    """Shape (n_numeric, n_rows). NaN is blank."""
    given_weights: NDArray[np.float64] | None = None
    n_unseen: NDArray[np.int32] | None = None
    """How many of each row's zero codes are unseen levels rather than blanks; None if none are."""

    def __len__(self) -> int:
        return self.codes.shape[1]

    @property
    def weights(self) -> NDArray[np.float64]:
        if self.given_weights is not None:
            return self.given_weights
        return _ONES[: len(self)] if len(self) <= CHUNK_ROWS else np.ones(len(self))

    def take(self, indices: NDArray[np.integer] | Sequence[int], weights: NDArray | None = None) -> "Rows":
        """The rows at `indices`, with their own weights unless others are given."""
        if weights is None and self.given_weights is not None:
            weights = self.given_weights.take(indices)
        n_unseen = None if self.n_unseen is None else self.n_unseen.take(indices)
        return Rows(self.codes.take(indices, axis=1), self.numbers.take(indices, axis=1), weights, n_unseen)

    def thin(self, size: int, rng: np.random.Generator | None = None) -> "Rows":
        """At most `size` rows that stand for these, by systematic sampling on their weights.

        A heavy row is always kept, with about its own weight. Without `rng` the choice is fixed.
        """
        if len(self) <= size:
            return self
        cumulative = np.cumsum(self.weights)
        step = cumulative[-1] / size
        marks = (np.arange(size) + (rng.random() if rng else 0.5)) * step
        indices, hits = np.unique(np.searchsorted(cumulative[:-1], marks), return_counts=True)
        return self.take(indices, hits * step)

    def is_blank(self) -> NDArray[np.bool_]:
        """Which rows have no known cell at all."""
        blank = np.ones(len(self), bool)
        for column in chain(self.codes, self.numbers):
            blank &= np.isnan(column) if column.dtype.kind == "f" else column == 0
            if not blank.any():
                break
        return blank

    @classmethod
    def join(cls, chunks: Sequence["Rows"]) -> Self:
        return cls(
            np.concatenate([chunk.codes for chunk in chunks], axis=1),
            np.concatenate([chunk.numbers for chunk in chunks], axis=1),
            np.concatenate([chunk.weights for chunk in chunks]),
        )


def settle(sums: NDArray[np.float64]) -> NDArray[np.float64]:
    """Round sums to 36 bits, which removes the noise that depends on the order of addition.

    Ties then break alike for any row order, chunking or engine. Counts below 2**36 stay exact.
    """
    fraction, exponent = np.frexp(sums)
    return np.ldexp(np.rint(fraction * 2.0**36), exponent - 36)


def column_blocks(n_columns: int, n_rows: int) -> list[slice]:
    """Runs of columns with enough cells to pay for a call into a library, and few enough to stay in cache."""
    width = max(1, _BLOCK_CELLS // max(n_rows, 1))
    return [slice(first, first + width) for first in range(0, n_columns, width)]


def code_dtype(n_levels: int) -> np.dtype:
    """The narrowest type that holds codes up to `n_levels`."""
    return np.min_scalar_type(n_levels)
