"""Labelling new rows, and noticing how they differ from the fitted ones."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engines import Threads
from .._errors import warn
from .._methods import Centres
from .._table import Name, Rows, Schema, read_frame
from .._wording import counted, listed

Measure = Callable[[Centres, Rows], NDArray]


def labels_of(centres: Centres, rows: Rows) -> NDArray[np.int32]:
    return centres.assign(rows)[0]


def distances_of(centres: Centres, rows: Rows) -> NDArray[np.float64]:
    return centres.distances(rows).astype(np.float64)


def costs_of(centres: Centres, rows: Rows) -> NDArray[np.float64]:
    return centres.assign(rows)[1] * rows.weights


def confidence_of(centres: Centres, rows: Rows) -> NDArray[np.float32]:
    """The centres' confidence, except that there can be none in a row of which nothing is known."""
    return np.where(rows.is_blank(), np.float32(0), centres.confidence(rows))


@dataclass(frozen=True, eq=False)
class Unknowns:
    """What new rows hold that a model cannot use. Those of parts add up."""

    unseen: dict[Name, Counter] = field(default_factory=dict)
    n_unknown_rows: int = 0

    def __add__(self, other: "Unknowns") -> "Unknowns":
        names, none = self.unseen | other.unseen, Counter[Any]()
        unseen = {name: self.unseen.get(name, none) + other.unseen.get(name, none) for name in names}
        return Unknowns(unseen, self.n_unknown_rows + other.n_unknown_rows)

    def notices(self) -> Iterator[str]:
        for name, counts in self.unseen.items():
            levels = listed([level for level, _ in counts.most_common()], most=5)
            n_rows = counted(counts.total(), "row")
            yield f"Column {name!r} has unseen levels in {n_rows}, taken as blanks: {levels}."
        if self.n_unknown_rows:
            yield (
                f"{counted(self.n_unknown_rows, 'row')} wholly blank or unseen: "
                "labelled as the largest cluster, with a confidence of 0."
            )


@dataclass(eq=False)
class Scorer:
    """Scores the rows of one frame after another, and keeps count of the unknowns in them."""

    schema: Schema
    centres: Centres
    measure: Measure
    weights: Any = None
    who: str = "the model"
    unknowns: Unknowns = field(default_factory=Unknowns)

    def __call__(self, frame: Any, threads: Threads) -> NDArray:
        values, unknowns = self._apply(frame, threads)
        self.unknowns += unknowns
        return values

    def warning(self, frame: Any, threads: Threads) -> NDArray:
        """For work that runs later or elsewhere, where unknowns can only be told frame by frame."""
        values, unknowns = self._apply(frame, threads)
        warn(unknowns.notices())
        return values

    def _apply(self, frame: Any, threads: Threads) -> tuple[NDArray, Unknowns]:
        raw = read_frame(frame, partial(self.schema.kinds_of, who=self.who), threads, self.weights)
        chunks = self.schema.encode(raw, threads)
        values = np.concatenate(threads.run(partial(self.measure, self.centres), chunks))
        return values, Unknowns(self.schema.unseen(raw), sum(int(rows.is_blank().sum()) for rows in chunks))
