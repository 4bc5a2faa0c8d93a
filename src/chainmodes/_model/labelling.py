"""Labelling new rows, and noticing how they differ from the fitted ones."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engines import SERIAL, Threads
from .._methods import Centres
from .._table import Name, RawTable, Rows, Schema
from .._table.columns import listed

Measure = Callable[[Centres, Rows], NDArray]


def labels_of(centres: Centres, rows: Rows) -> NDArray[np.int32]:
    return centres.assign(rows)[0]


def confidence_of(centres: Centres, rows: Rows) -> NDArray[np.float32]:
    """The centres' confidence, except that there can be none in a row of which nothing is known."""
    return np.where(rows.is_blank(), np.float32(0), centres.confidence(rows))


@dataclass(frozen=True, eq=False)
class Surprises:
    """What new rows hold that a model cannot use. Those of parts add up."""

    unseen: dict[Name, Counter]
    n_unknown_rows: int = 0

    def __add__(self, other: "Surprises") -> "Surprises":
        names, none = self.unseen | other.unseen, Counter[Any]()
        unseen = {name: self.unseen.get(name, none) + other.unseen.get(name, none) for name in names}
        return Surprises(unseen, self.n_unknown_rows + other.n_unknown_rows)

    def notices(self) -> Iterator[str]:
        for name, counts in self.unseen.items():
            levels = listed([level for level, _ in counts.most_common()], most=5)
            yield f"Column {name!r} has unseen levels in {counts.total():,} rows, taken as blanks: {levels}."
        if self.n_unknown_rows:
            yield (
                f"{self.n_unknown_rows:,} rows are wholly blank or unseen. "
                "They go to the largest cluster, with a confidence of 0."
            )


@dataclass(frozen=True, eq=False)
class NewRows:
    """A frame encoded under a fitted schema."""

    chunks: list[Rows]
    surprises: Surprises
    threads: Threads

    @classmethod
    def of(cls, schema: Schema, raw: RawTable, threads: Threads = SERIAL) -> "NewRows":
        chunks = schema.encode(raw, threads)
        n_unknown = sum(int(rows.is_blank().sum()) for rows in chunks)
        return cls(chunks, Surprises(schema.unseen(raw), n_unknown), threads)

    def measure(self, centres: Centres, measure: Measure) -> NDArray:
        """One value, or one line of values, for every row."""
        return np.concatenate(self.threads.run(lambda rows: measure(centres, rows), self.chunks))
