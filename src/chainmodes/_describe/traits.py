"""What sets a cluster apart: the levels, ranges and pairs of them that it has more of than the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._methods.cells import Chain
from .._model.aggregates import Aggregates
from .._table import Column, Kind, Name
from .._table.columns import Form
from .conditions import (
    Choices,
    Condition,
    Range,
    cut_points,
    figure,
    level_conditions,
    range_conditions,
    span_conditions,
)
from .titles import Title, titles_of

FEWEST_SHARED = 5
"""What fewer real rows have may identify them, and stays out of anything that is meant to be sent on."""

CHAIN_LEAD = 3
"""A pair that says this many times what its columns do alone comes before them."""

_LEAST_EXCESS = 0.05
_LEAST_EVIDENCE = 3.0  # nats, about p = 0.01 for one test
_CHAIN_BONUS = 1.1  # how much more than the better of its columns a pair must say
_COMMONPLACE = 0.6
_AMPLE_ROWS = 100  # clusters this large have an equal say in where columns are cut


@dataclass(frozen=True)
class Trait:
    """One condition or, for a chain, several that hold together. Shares are of the rows that answered."""

    conditions: tuple[Condition, ...]
    share: float
    """In the cluster."""
    overall: float
    """In the whole table."""
    answered: float = 1.0
    """The share of the cluster's rows that `share` rests on."""

    @classmethod
    def of_values(cls, values: dict[Name, Any], share: float, overall: float) -> "Trait":
        """From each column's level, or its range as a pair."""
        titles = titles_of([Column(name, Kind.NOMINAL) for name in values])
        pairs = ((name, Range(*v) if isinstance(v, tuple) else v) for name, v in values.items())
        return cls(tuple(Condition(name, v, titles[name], figure(v)) for name, v in pairs), share, overall)

    @property
    def values(self) -> dict[Name, Any]:
        return {condition.column: condition.value for condition in self.conditions}

    @property
    def lift(self) -> float:
        return self.share / self.overall

    @cached_property
    def strength(self) -> float:
        return self.answered * float(
            _divergence(np.array(self.share), np.array(self.overall)) * _novelty(self.overall)
        )

    def text(self, most: int = 40) -> str:
        first, *others = self.conditions
        return " & ".join([first.text(most), *(condition.text(most, first) for condition in others)])

    def __str__(self) -> str:
        terms = " and ".join(condition.text(200) for condition in self.conditions)
        return f"{terms}: {self.share:.0%} here, {self.overall:.0%} overall"


class _Figures(NamedTuple):
    """Of a column or a pair, with a line for each cluster and an entry for each condition."""

    shares: NDArray[np.float64]
    """With one more line, for the whole table."""
    strengths: NDArray[np.float64]
    """Zero for what is no trait."""
    support: NDArray[np.float64]
    """The real rows that a trait speaks of or, if fewer, that have the rarest level that it quotes."""
    n_answered: NDArray[np.float64]


class Traits:
    """Finds traits in a model's aggregates. Columns are positions among the used ones."""

    def __init__(self, aggregates: Aggregates) -> None:
        self._aggregates, self.columns = aggregates, aggregates.grouping.schema.used
        self.titles = titles_of(self.columns)
        self._choices = _choices(aggregates, self.titles)
        self._figures = {chain: self._figures_of(chain) for chain in aggregates.tables}
        self._positions = {column.name: j for j, column in enumerate(self.columns)}

    def best(self, chains: Sequence[Chain], most: int, fewest_rows: int) -> list[tuple[Trait, ...]]:
        """For each cluster, the best trait of each of its `most` telling chains, strongest first."""
        clusters = range(len(self._aggregates.sizes))
        at, peaks = np.zeros((2, len(chains), len(clusters)))
        for c, chain in enumerate(chains):
            figures = self._figures[chain]
            strengths = figures.strengths * (figures.support >= fewest_rows - 1e-6)
            if len(chain) > 1:
                alone = np.max([self._figures[j,].strengths.max(axis=1, initial=0) for j in chain], axis=0)
                strengths *= strengths > _CHAIN_BONUS * alone[:, None]
            if strengths.size:
                at[c], peaks[c] = strengths.argmax(axis=1), strengths.max(axis=1)
        order = np.argsort(-peaks.round(9), axis=0, kind="stable")[:most].T
        return [
            tuple(self._trait(k, chains[c], int(at[c, k])) for c in order[k] if peaks[c, k]) for k in clusters
        ]

    def shares(self, condition: Condition, fewest_rows: int = 1) -> NDArray[np.float64]:
        """A condition's share of each cluster and last of the table; NaN where too few rows answered."""
        j, at = self.place(condition)
        figures = self._figures[j,]
        is_shown = np.append(figures.n_answered >= fewest_rows - 1e-6, True)
        return np.where(is_shown, figures.shares[:, at], np.nan)

    def n_titled(self, j: int) -> float:
        """The rows behind a column's title, if that is one of the choices that the cells of a column list."""
        is_choice = self.columns[j].form is Form.CHOICE
        return float(self._aggregates.row_tables[j,][:, 2].sum()) if is_choice else np.inf

    def place(self, condition: Condition) -> tuple[int, int]:
        """Its column, and its rank among that column's conditions."""
        j = self._positions[condition.column]
        return j, self._choices[j].conditions.index(condition)

    def _trait(self, cluster: int, chain: Chain, at: int) -> Trait:
        figures, choices = self._figures[chain], [self._choices[j].conditions for j in chain]
        members = np.unravel_index(at, [len(each) for each in choices])
        return Trait(
            tuple(each[i] for each, i in zip(choices, members, strict=True)),
            float(figures.shares[cluster, at]),
            float(figures.shares[-1, at]),
            float(figures.n_answered[cluster] / self._aggregates.n_counted[cluster]),
        )

    def _figures_of(self, chain: Chain) -> _Figures:
        aggregates = self._aggregates
        met, answered = self._totals(chain, aggregates.tables[chain])
        support, n_answered = self._totals(chain, aggregates.row_tables[chain])
        shares = np.vstack([met, met.sum(axis=0)]) / (np.append(answered, answered.sum())[:, None] + 1e-300)
        shares = shares.clip(0, 1)
        here, overall = shares[:-1], shares[-1]
        strengths = _divergence(here, overall) * (n_answered / (aggregates.n_counted + 1e-300))[:, None]
        # What holds for every member is worth saying even of a cluster too small to prove anything.
        is_evident = (here > 1 - 1e-9) | (strengths * aggregates.evidence[:, None] >= _LEAST_EVIDENCE)
        is_above = here - overall > np.minimum(_LEAST_EXCESS, (1 - overall) / 2).clip(1e-9)
        n_quoted = reduce(np.minimum.outer, map(self._n_quoted, chain))
        support = np.minimum(support, n_quoted.ravel())
        return _Figures(shares, strengths * _novelty(overall) * (is_evident & is_above), support, n_answered)

    def _totals(self, chain: Chain, table: NDArray) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """How much of each cluster meets each condition, and how much has no blank in the chain."""
        answered = table[:, *[slice(1, None)] * len(chain)].reshape(len(table), -1).sum(axis=1)
        for axis, j in enumerate(chain, 1):
            table = self._choices[j].total(table, axis)
        return table.reshape(len(table), -1), answered

    def _n_quoted(self, j: int) -> NDArray[np.float64]:
        """The rows of the table that have the rarest level that each condition quotes."""
        conditions, first, last = self._choices[j]
        n_rows = self._aggregates.row_tables[j,].sum(axis=0)
        if self.columns[j].kind.is_numeric or self.columns[j].form is Form.CHOICE:
            return np.full(len(conditions), self.n_titled(j))
        sides = np.array([c.side if c.answer.endswith((" or more", " or less")) else 0 for c in conditions])
        return np.minimum(
            n_rows[np.where(sides == -1, last, first)], n_rows[np.where(sides == 1, first, last)]
        )


def _choices(aggregates: Aggregates, titles: dict[Name, Title]) -> list[Choices]:
    grouping, columns = aggregates.grouping, aggregates.grouping.schema.used
    ordered = [j for j, c in enumerate(columns) if c.kind.is_numeric or _is_scale(c, grouping.kept[j])]
    say = (np.minimum(aggregates.evidence, _AMPLE_ROWS) / (aggregates.sizes + 1e-300))[:, None]
    cuts = dict(zip(ordered, cut_points([aggregates.tables[j,][:, 1:] * say for j in ordered]), strict=True))
    # A column that tells the clusters apart only beside a partner is cut where the two together do.
    told = aggregates.informations
    for pair in sorted(aggregates.pairs, key=told.__getitem__):
        if told[pair] > CHAIN_LEAD * sum(told[j,] for j in pair):
            table = aggregates.tables[pair][:, 1:, 1:] * say[:, None]
            for j, lines in zip(pair, (table.swapaxes(1, 2), table), strict=True):
                if j in cuts:
                    [cuts[j]] = cut_points([lines.reshape(-1, lines.shape[2])])

    def choices(j: int, column: Column) -> Choices:
        title = titles[column.name]
        if column.kind.is_numeric:
            return Choices.of(
                range_conditions(column, title, grouping.bounds[j - len(grouping.kept)], cuts[j])
            )
        if j in cuts:
            return Choices.of(
                span_conditions(column, title, aggregates.tables[j,][:, 1:].sum(axis=0) > 0, cuts[j])
            )
        return Choices.of(level_conditions(column, title, grouping.kept[j]))

    return [choices(j, column) for j, column in enumerate(columns)]


def _is_scale(column: Column, kept: NDArray) -> bool:
    """Whether every group of a column is one level, and has its place in one order."""
    return column.kind is Kind.ORDINAL and 2 < len(kept) == len(column.levels) and None not in column.levels


def _novelty(overall: Any) -> Any:
    """What most rows have tells a reader little, however surely all of one cluster has it."""
    return np.minimum(1, (1 - overall) / (1 - _COMMONPLACE))


def _divergence(share: NDArray, overall: NDArray) -> NDArray[np.float64]:
    """Kullback and Leibler's, which favours what is both common in the cluster and rare outside it."""
    share, overall = share.clip(1e-12, 1 - 1e-12), overall.clip(1e-12, 1 - 1e-12)
    return share * np.log(share / overall) + (1 - share) * np.log((1 - share) / (1 - overall))
