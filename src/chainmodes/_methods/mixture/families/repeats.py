"""Columns that only repeat another, and so have no say."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ...._saved import Saved
from ...._table import Rows, Schema
from ...centres import Remark
from .base import Clusters, Costs, Family, Shares


@dataclass(frozen=True, eq=False)
class Repeats(Family):
    """Given the column that it repeats, each is certain in every cluster, and costs nothing."""

    originals: dict[int, int]
    """For each such used column, the one that it repeats."""

    name = "repeats"

    def score(self, rows: Rows, costs: Costs) -> None:
        pass

    def statistics(self, rows: Rows, shares: Shares) -> NDArray[np.float64]:
        return np.empty((len(shares), 0))

    def update(self, statistics: NDArray[np.float64], clusters: Clusters) -> Self:
        return self

    def take(self, clusters: NDArray[np.integer]) -> Self:
        return self

    @property
    def n_parameters(self) -> float:
        return 0

    def draw(self, cluster: int, rng: np.random.Generator, out: Rows) -> None:
        pass

    def remarks(self) -> list[Remark]:
        return [
            Remark("redundant", (original, *(j for j, own in self.originals.items() if own == original)))
            for original in sorted(set(self.originals.values()))
        ]

    def state(self) -> dict[str, Any]:
        return {"pairs": list(self.originals.items())}

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Self:
        return cls(dict(state["pairs"].array(np.int64, (None, 2), 0, len(schema.used) - 1).tolist()))
