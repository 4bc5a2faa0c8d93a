"""What sets a cluster apart: the levels, ranges and pairs of them that it has more of than the table."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._methods.cells import Chain
from .._model.aggregates import Aggregates
from .._phrases import bound, column_title, shortened
from .._table import Name

_LEAST_EXCESS = 0.05
_LEAST_EVIDENCE = 3.0  # nats, about p = 0.01 for one test
_CHAIN_BONUS = 1.1  # how much more than the better of its columns a pair must say


class Range(NamedTuple):
    """Numbers above `low` and up to `high`. `None` leaves a side open."""

    low: float | None
    high: float | None


@dataclass(frozen=True)
class Condition:
    column: Name
    value: Any
    """A level, or a `Range`."""

    def text(self, most: int = 40) -> str:
        """With the column and the value each cut to `most` letters."""
        column = column_title(self.column, most)
        if not isinstance(self.value, Range):
            value = "blank" if self.value is None else shortened(self.value, most)
            return f"{column} {value}" if column.endswith(("?", ":")) else f"{column} = {value}"
        low, high = (None if side is None else bound(side) for side in self.value)
        if low and high:
            return f"{low} < {column} ≤ {high}"
        return f"{column} > {low}" if low else f"{column} ≤ {high}"


@dataclass(frozen=True)
class Trait:
    """One condition or, for a chain, two that hold together."""

    conditions: tuple[Condition, ...]
    share: float
    """Of the cluster's rows."""
    overall: float
    """Of the whole table's rows."""

    @classmethod
    def of_values(cls, values: dict[Name, Any], share: float, overall: float) -> "Trait":
        """From each column's level, or its range as a pair."""
        pairs = ((name, Range(*v) if isinstance(v, tuple) else v) for name, v in values.items())
        return cls(tuple(Condition(*pair) for pair in pairs), share, overall)

    @property
    def values(self) -> dict[Name, Any]:
        return {condition.column: condition.value for condition in self.conditions}

    def __str__(self) -> str:
        terms = " and ".join(condition.text(200) for condition in self.conditions)
        return f"{terms}: {self.share:.0%} here, {self.overall:.0%} overall"

    @property
    def lift(self) -> float:
        return self.share / self.overall

    @property
    def strength(self) -> float:
        return float(_divergence(np.array(self.share), np.array(self.overall)))

    def text(self, most: int = 40) -> str:
        return " & ".join(condition.text(most) for condition in self.conditions)


@dataclass(frozen=True, eq=False)
class Traits:
    """Finds traits in a model's aggregates. Columns are positions among the used ones."""

    aggregates: Aggregates

    def levels(self, cluster: int, columns: list[int]) -> list[Trait]:
        """The best trait of each column, strongest first."""
        found = (self._best(cluster, (j,), self._strengths((j,), cluster)) for j in columns)
        return sorted(filter(None, found), key=lambda trait: -trait.strength)

    def chains(self, cluster: int) -> list[Trait]:
        """The best trait of each pair, if it says more than either column can alone."""
        found = []
        for a, b in self.aggregates.pairs:
            together = self._strengths((a, b), cluster)
            alone = max(self._strengths((j,), cluster).max(initial=0) for j in (a, b))
            found.append(self._best(cluster, (a, b), together * (together > _CHAIN_BONUS * alone)))
        return sorted(filter(None, found), key=lambda trait: -trait.strength)

    def shares(self, condition: Condition) -> tuple[float, ...]:
        """The share of each cluster that meets a condition."""
        j = [column.name for column in self.aggregates.grouping.schema.used].index(condition.column)
        return tuple(self._shares[j,][:-1, self._conditions[j][0].index(condition)].tolist())

    def _best(self, cluster: int, chain: Chain, strengths: NDArray[np.float64]) -> Trait | None:
        if not strengths.any():
            return None
        at = np.unravel_index(strengths.argmax(), strengths.shape)
        share, overall = (float(self._shares[chain][line][at]) for line in (cluster, -1))
        # What holds for every member is worth saying even of a cluster too small to prove anything.
        if share < 1 - 1e-9 and strengths[at] * self._n_rows[cluster] < _LEAST_EVIDENCE:
            return None
        return Trait(tuple(self._conditions[j][0][i] for j, i in zip(chain, at, strict=True)), share, overall)

    def _strengths(self, chain: Chain, cluster: int) -> NDArray[np.float64]:
        share, overall = self._shares[chain][[cluster, -1]]
        return _divergence(share, overall) * (share - overall >= np.minimum(_LEAST_EXCESS, (1 - overall) / 2))

    def _n_simple(self, j: int) -> int:
        """The conditions that may join a chain, which come first: levels, and ranges with one bound."""
        grouping = self.aggregates.grouping
        n_categorical = len(grouping.kept)
        return len(grouping.kept[j]) if j < n_categorical else 2 * len(grouping.bounds[j - n_categorical])

    @cached_property
    def _n_rows(self) -> NDArray[np.float64]:
        """Weights that are shares say nothing of how many rows there were, so no trait is held back."""
        sizes = self.aggregates.sizes
        return sizes if sizes.sum() > len(sizes) else np.full(len(sizes), 1e9)

    @cached_property
    def _shares(self) -> dict[Chain, NDArray[np.float64]]:
        """The share that meets each condition: of each cluster, and last of the whole table."""
        sizes, shares = np.append(self.aggregates.sizes, self.aggregates.sizes.sum()) + 1e-300, {}
        for chain, table in self.aggregates.tables.items():
            met = np.concatenate([table, table.sum(axis=0, keepdims=True)])
            for j in chain:
                meets = self._conditions[j][1][: self._n_simple(j) if len(chain) > 1 else None]
                met = np.tensordot(met, meets, (1, 1))
            shares[chain] = (met.T / sizes).T.clip(0, 1)
        return shares

    @cached_property
    def _conditions(self) -> list[tuple[list[Condition], NDArray[np.float64]]]:
        """For each column, its conditions and which of its groups meet each."""
        grouping, found = self.aggregates.grouping, []
        for j, column in enumerate(grouping.schema.used):
            if column.kind.is_categorical:
                spans = [(level, g, g) for g, level in enumerate(column.decode_codes(grouping.kept[j]), 1)]
            else:
                spans = list(_ranges(grouping.bounds[j - len(grouping.kept)].tolist()))
            meets = np.zeros((len(spans), grouping.n_groups[j] + 1))
            for line, (_, first, last) in zip(meets, spans, strict=True):
                line[first : last + 1] = 1
            found.append(([Condition(column.name, value) for value, _, _ in spans], meets))
        return found


def _ranges(bounds: list[float]) -> Iterator[tuple[Any, int, int]]:
    """Every run of neighbouring groups but the whole, with its first and last group."""
    for group, mark in enumerate(bounds, 1):
        yield Range(None, mark), 1, group
        yield Range(mark, None), group + 1, len(bounds) + 1
    for (below, low), (last, high) in combinations(enumerate(bounds, 1), 2):
        yield Range(low, high), below + 1, last


def _divergence(share: NDArray, overall: NDArray) -> NDArray[np.float64]:
    """Kullback and Leibler's, which favours what is both common in the cluster and rare outside it."""
    share, overall = share.clip(1e-12, 1 - 1e-12), overall.clip(1e-12, 1 - 1e-12)
    return share * np.log(share / overall) + (1 - share) * np.log((1 - share) / (1 - overall))
