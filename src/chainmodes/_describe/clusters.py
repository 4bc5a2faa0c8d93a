"""A model's clusters in words and figures, as data."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from .._table import Name
from .traits import Condition, Trait


class Spread(NamedTuple):
    """The quartiles of a numeric column."""

    lower: float
    median: float
    upper: float


@dataclass(frozen=True)
class Cluster:
    number: int
    name: str
    size: float
    """The number of its rows, or their total weight."""
    share: float
    confidence: float
    """The mean over its rows of how clearly each belongs here, from 0 to 1."""
    stability: float | None
    """How well it comes back when the rows are resampled, from 0 to 1, if that was measured."""
    levels: tuple[Trait, ...]
    """The levels and ranges most over-represented here, at most one for each column."""
    chains: tuple[Trait, ...]
    """The pairs of those that say more together than either does alone."""
    profiled: tuple[Trait, ...]
    """Like `levels`, for columns that took no part in the fit."""
    numbers: dict[Name, Spread]
    typical_rows: tuple[dict[Name, Any], ...]
    """Real rows, in the fitted columns alone. A loaded model has none unless it is given a table."""

    @property
    def medians(self) -> dict[Name, float]:
        return {name: spread.median for name, spread in self.numbers.items()}

    @property
    def highlights(self) -> list[Trait]:
        """Levels, and before them any chains that say far more than the best level."""
        best = max((trait.strength for trait in self.levels), default=0)
        return [*(chain for chain in self.chains if chain.strength > 3 * best), *self.levels]


@dataclass(frozen=True, repr=False)
class Clusters:
    """A sequence of clusters, largest first."""

    clusters: tuple[Cluster, ...]
    importance: dict[Name, float]
    """The share of the doubt about a row's cluster that each fitted column removes, highest first."""
    profiled_importance: dict[Name, float]
    numbers: dict[Name, Spread]
    """The whole table's."""
    shares: dict[Condition, tuple[float, ...]]
    """For every condition among the clusters' `levels` and `profiled`, its share of each cluster."""
    notes: tuple[str, ...]
    """Which figures come from a sample."""

    def __len__(self) -> int:
        return len(self.clusters)

    def __iter__(self) -> Iterator[Cluster]:
        return iter(self.clusters)

    def __getitem__(self, cluster: int) -> Cluster:
        return self.clusters[cluster]

    @property
    def names(self) -> list[str]:
        return [cluster.name for cluster in self]

    @property
    def size(self) -> float:
        return sum(cluster.size for cluster in self)
