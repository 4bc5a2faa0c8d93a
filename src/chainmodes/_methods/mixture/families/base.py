"""What a mixture asks of a family."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, ClassVar, NamedTuple, Self, TypeVar

import numpy as np
from numpy.typing import NDArray

from ...._saved import Saved
from ...._table import Rows, Schema
from ...centres import Remark

T = TypeVar("T")
Costs = NDArray[np.float32]
"""Minus a log-probability, shape (n_clusters, n_rows)."""
Shares = NDArray[np.float32]
"""The part of each row's weight that belongs to each cluster, shape (n_clusters, n_rows)."""


class Clusters(NamedTuple):
    """What an M-step knows of the clusters, besides a family's own statistics."""

    sizes: NDArray[np.float64]
    smoothing: float
    chance: float
    """The χ² per parameter by which clusters would differ in a column that has nothing to do with them."""


class Family(ABC):
    """An immutable model of some columns in each cluster. It may have no clusters yet."""

    name: ClassVar[str]
    by_name: ClassVar[dict[str, type["Family"]]] = {}
    """Every family that has been defined, so that a model file can name it."""

    def __init_subclass__(cls) -> None:
        Family.by_name[cls.name] = cls

    @abstractmethod
    def score(self, rows: Rows, costs: Costs) -> None:
        """Add each row's cost in each cluster to `costs`. A blank costs nothing."""

    @abstractmethod
    def statistics(self, rows: Rows, shares: Shares) -> NDArray[np.float64]:
        """A line of sums per cluster, which add up over rows and over clusters."""

    @abstractmethod
    def update(self, statistics: NDArray[np.float64], clusters: Clusters) -> Self:
        """The M-step, for however many clusters the statistics hold."""

    @abstractmethod
    def take(self, clusters: NDArray[np.integer]) -> Self:
        """These clusters, in this order."""

    @property
    @abstractmethod
    def n_parameters(self) -> float:
        """The free parameters of all clusters together."""

    @abstractmethod
    def draw(self, cluster: int, rng: np.random.Generator, out: Rows) -> None:
        """Fill this family's columns of `out` with generated cells."""

    @abstractmethod
    def state(self) -> dict[str, Any]:
        """All that scoring needs, as arrays and plain values."""

    @classmethod
    @abstractmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Self:
        """The family whose `state` was saved, with everything checked."""

    # A family may refine the rest.

    def e_step(self, rows: Rows, costs: Costs) -> Callable[[Shares], NDArray[np.float64]]:
        """`score`, and then `statistics` for the same rows, which may use what scoring found."""
        self.score(rows, costs)
        return partial(self.statistics, rows)

    def width(self, no_rows: Rows) -> int:
        """The length of a line of `statistics`."""
        return self.statistics(no_rows, np.empty((1, 0), np.float32)).shape[1]

    def n_contrasts(self, n_clusters: int) -> float:
        """The parameters by which clusters differ, less what shrinkage took away."""
        return self.n_parameters * (n_clusters - 1) / n_clusters

    def column_costs(self, rows: Rows, out: NDArray[np.float32]) -> None:  # noqa: B027
        """Add each used column's part of the costs to `out`, shape (n_used, n_clusters, n_rows)."""

    def surprises(self, rows: Rows, excess: Costs, variance: Costs) -> None:  # noqa: B027
        """Add how far each cost exceeds what its known cells usually cost, and the variance of that."""

    def remarks(self) -> list[Remark]:
        return []


@dataclass(frozen=True, eq=False)
class SearchRows(Rows):
    """Rows that are passed over many times, and so keep what each family has made of them."""

    made: dict[Any, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, rows: Rows) -> Self:
        return cls(rows.codes, rows.numbers, rows.weights)


def remembered(read: Callable[..., T], rows: Rows, *args: Hashable) -> T:
    """`read(rows, *args)`, worked out only once for `SearchRows`."""
    if not isinstance(rows, SearchRows):
        return read(rows, *args)
    if (key := (read, *args)) not in rows.made:
        rows.made[key] = read(rows, *args)
    return rows.made[key]
