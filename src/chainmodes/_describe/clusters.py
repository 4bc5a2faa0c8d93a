"""A model's clusters in words and figures, as data."""

from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass
from datetime import date
from typing import Any, NamedTuple

from .._table import Name
from .._wording import joined
from .conditions import Amount, Condition
from .titles import Title
from .traits import CHAIN_LEAD, Trait

SMALL_BASE = 50  # effective rows; a share of so few is uncertain by up to 14 points
_SET_ASIDE = {
    "redundant": "{} repeat each other, and count once.",
    "correlated": "{} move together in every cluster, and count once.",
    "lean": "Some people rate everything higher than others do. That was set aside for {}.",
    "spread": "Some people use the ends of the scale more than others do. That was set aside for {}.",
}


class Spread(NamedTuple):
    """The quartiles of a column of numbers or dates."""

    lower: Amount
    median: Amount
    upper: Amount


@dataclass(frozen=True)
class SetAside:
    """A dependence among columns that all clusters share, and that therefore earned them nothing."""

    kind: str
    columns: tuple[Name, ...]
    text: str

    @classmethod
    def of(cls, kind: str, titles: dict[Name, Title]) -> "SetAside":
        words = [f"“{title.text(40)}”" for title in titles.values()]
        words[3:] = [f"{len(words) - 3:,} more columns"] if len(words) > 4 else words[3:]
        return cls(kind, tuple(titles), _SET_ASIDE[kind].format(joined(words)))


@dataclass(frozen=True)
class Cluster:
    number: int
    name: str
    size: float
    """The number of its rows. A row with a count stands for that many; one with a survey weight for one."""
    effective_size: float
    """The unweighted rows that would give equally sure shares."""
    share: float
    """Of the table, weighted as all shares are."""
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
    def medians(self) -> dict[Name, Amount]:
        return {name: spread.median for name, spread in self.numbers.items()}

    @property
    def highlights(self) -> list[Trait]:
        return highlights(self.levels, self.chains)

    @property
    def has_small_base(self) -> bool:
        return 0 < self.effective_size < SMALL_BASE


@dataclass(frozen=True, repr=False)
class Clusters:
    """A sequence of clusters, by number."""

    clusters: tuple[Cluster, ...]
    is_weighted: bool
    """Whether shares and medians follow survey weights."""
    effective_size: float
    importance: dict[Name, float]
    """The share of the doubt about a row's cluster that each fitted column removes, highest first."""
    profiled_importance: dict[Name, float]
    numbers: dict[Name, Spread]
    """The whole table's."""
    titles: dict[Name, Title]
    shares: dict[Condition, tuple[float | None, ...]]
    """The share of each cluster, and last of the table, for every condition among `levels` and `profiled`.

    Those of one question stand together. A share is None where too few rows answered.
    """
    remarks: tuple[SetAside, ...]
    notes: tuple[str, ...]
    """Which rows are not counted, which figures are weighted, and which come from a sample."""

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

    def measures(self, cluster: Cluster, most: int) -> list[Name]:
        """The numeric columns to show for a cluster: the `most` important, and all that are profiled."""
        fitted = [name for name in self.importance if name in cluster.numbers]
        return fitted[:most] + [name for name in self.profiled_importance if name in cluster.numbers]

    def to_dict(self) -> dict[str, Any]:
        """Plain values that JSON can hold."""
        names = (field.name for field in fields(self) if field.name != "shares")
        return {name: _plain(getattr(self, name)) for name in names}


def highlights(levels: tuple[Trait, ...], chains: tuple[Trait, ...]) -> list[Trait]:
    """Levels, and before them any chains that say far more than the best level."""
    best = max((trait.strength for trait in levels), default=0)
    return [*(chain for chain in chains if chain.strength > CHAIN_LEAD * best), *levels]


def _plain(value: Any) -> Any:
    match value:
        case dict():
            return {key: _plain(entry) for key, entry in value.items()}
        case tuple():
            return _plain(value._asdict()) if hasattr(value, "_asdict") else list(map(_plain, value))
        case Title():
            return value.text()
        case date():
            return value.isoformat()
    if is_dataclass(value):
        text = {"text": value.text(most=200)} if isinstance(value, Trait) else {}
        return text | {f.name: _plain(getattr(value, f.name)) for f in fields(value) if f.compare}
    return None if value != value else value
