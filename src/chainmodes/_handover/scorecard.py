"""A typing tool as data, from which its predictions, its query and its workbook all come."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._table import Name, Rows, Schema
from .answers import Answers
from .cells import Cells
from .points import Points
from .significance import ratio


@dataclass(frozen=True, eq=False)
class Scorecard:
    schema: Schema
    """Of the items alone."""
    names: tuple[str, ...]
    """Of the clusters."""
    items: list[Answers]
    start: NDArray[np.int64]
    tables: list[NDArray[np.int64]]
    """For each item, shape (1 + n_answers, n_clusters). The first line is for a blank, and is zero."""

    @property
    def inputs(self) -> list[Name]:
        return list(dict.fromkeys(name for item in self.items for name in self.cells_of(item).inputs))

    def cells_of(self, item: Answers) -> Cells:
        return Cells(self.schema, item.column)

    def labels(self, rows: Rows) -> NDArray[np.int32]:
        answers = np.array([item.of(rows) for item in self.items])
        return Points(self.start, dict(enumerate(self.tables))).labels(answers)


@dataclass(frozen=True, eq=False)
class Agreement:
    """With the model's labels, by cross-validation."""

    size: int
    """The tool's number of questions."""
    confusions: dict[int, NDArray[np.float64]]
    """For each number of questions, the weight of the rows by the model's cluster and then the tool's."""
    n_rows: int
    is_weighted: bool

    @property
    def by_size(self) -> dict[int, float]:
        return {n: float(np.trace(each) / each.sum()) for n, each in self.confusions.items()}

    @property
    def overall(self) -> float:
        return self.by_size[self.size]

    @property
    def destinations(self) -> NDArray[np.float64]:
        """Where the tool puts the rows of each cluster, as shares."""
        confusion = self.confusions[self.size]
        return ratio(confusion, confusion.sum(axis=1, keepdims=True))

    @property
    def by_cluster(self) -> NDArray[np.float64]:
        return self.destinations.diagonal().copy()
