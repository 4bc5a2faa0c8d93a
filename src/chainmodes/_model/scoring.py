"""Scoring later rows, a frame at a time, while counting how they differ from the fitted ones."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engines import Threads
from .._errors import InputError, UnusableWeights, warn
from .._table import Name, Rows
from .._wording import counted, listed
from .baseline import Tally
from .drift import Drift
from .labelling import Measure
from .model import Model
from .reading import read_part
from .weights import UNWEIGHTED, Weights

_MOST_TOLD = 5  # columns


@dataclass(frozen=True, eq=False)
class Batch:
    """What some later rows hold. Those of parts add up, so that the whole table is judged as one."""

    n_rows: int
    n_sparse: int
    """The rows with too little in them to be placed."""
    unseen: dict[Name, Counter[Any]]
    tally: Tally | None
    is_weighted: bool = False

    def __add__(self, other: "Batch") -> "Batch":
        names, none = self.unseen | other.unseen, Counter[Any]()
        unseen = {name: self.unseen.get(name, none) + other.unseen.get(name, none) for name in names}
        tally = self.tally and other.tally and self.tally + other.tally
        return Batch(
            self.n_rows + other.n_rows,
            self.n_sparse + other.n_sparse,
            unseen,
            tally,
            self.is_weighted and other.is_weighted,
        )

    def drift(self, model: Model) -> list[Drift]:
        return model.drift_in(self.tally, self.n_rows, self.unseen) if self.tally else []

    def notices(self) -> Iterator[str]:
        for name, counts in self.unseen.items():
            levels = listed([level for level, _ in counts.most_common()], most=5)
            n_rows = counted(counts.total(), "row")
            yield f"Column {name!r} has unseen levels in {n_rows}, taken as blanks: {levels}."
        yield from sparse_notices(self.n_sparse)


@dataclass(eq=False)
class Scorer:
    model: Model
    measure: Measure
    weights: Weights = UNWEIGHTED
    who: str = "the model"
    is_checked: bool = True
    """Whether the columns are compared with the fitted ones."""
    batch: Batch | None = None
    """All the rows so far."""

    def __call__(self, frame: Any, threads: Threads) -> NDArray:
        values, batch = self.score(frame, threads)
        self.batch = self.batch + batch if self.batch else batch
        return values

    def warning(self, frame: Any, threads: Threads) -> NDArray:
        """For work that runs later or elsewhere, where notices can only be given frame by frame."""
        values, batch = self.score(frame, threads)
        warn(batch.notices())
        return values

    def score(self, frame: Any, threads: Threads) -> tuple[NDArray, Batch]:
        model, schema = self.model, self.model.schema.by_name
        baseline = model.baseline if self.is_checked else None
        as_counts = model.weights.are_named_counts and self.weights.are_named_counts
        read = partial(read_part, model.schema, frame, threads, who=self.who, without=model.ignored)
        try:
            raw = read(self.weights.given)
        except UnusableWeights:
            if not self.weights.is_optional:
                raise
            raw = read()

        def score_chunk(rows: Rows) -> tuple[NDArray, Batch]:
            tally = baseline.ruler.tally(rows, as_counts) if baseline else None
            return self.measure(model.centres, rows), Batch(
                len(rows), int(schema.is_sparse(rows).sum()), {}, tally
            )

        sources = schema.values(raw)
        chunks = schema.encode_values(sources, raw, threads)
        values, batches = zip(*threads.run(score_chunk, chunks), strict=True)
        may_have_unseen = schema.numeric or chunks[0].n_unseen is not None
        batch = replace(
            sum(batches[1:], batches[0]),
            unseen=schema.unseen_values(sources) if may_have_unseen else {},
            is_weighted=raw.weights is not None,
        )
        return np.concatenate(values), batch


def refuse_unusable(model: Model, drift: list[Drift], remedy: Callable[[list[Name]], str]) -> list[Drift]:
    """The drift, if all of it is mild. `remedy` spells how to go on without some columns."""
    if refused := [each for each in drift if each.is_refused]:
        names = model.inputs_of(*(each.column for each in refused))
        them = "it" if len(names) == 1 else "them"
        raise InputError(f"{told(refused)} Correct {them}, refit, or go on without {them}: {remedy(names)}")
    return drift


def told(drift: list[Drift]) -> str:
    rest = [each.column for each in drift[_MOST_TOLD:]]
    return " ".join([*map(str, drift[:_MOST_TOLD]), *([f"Likewise {listed(rest)}."] if rest else [])])


def sparse_notices(n_rows: int) -> Iterator[str]:
    if n_rows:
        rows = counted(n_rows, "row")
        yield f"{rows} wholly blank, or with too few known answers: labelled, with a confidence of 0."
