"""What sets a cluster apart: the levels, ranges and pairs of them that it has more of than the table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._methods.cells import Chain
from .._model.aggregates import Aggregates, Tables, stacked
from .._table import Column, Kind, Name
from .._table.columns import Form
from .conditions import (
    Choices,
    Condition,
    Range,
    Run,
    cut_points,
    figure,
    level_choices,
    range_choices,
    span_choices,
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
    """Of columns or pairs of one shape. The axes are the chain, the cluster and the condition."""

    chains: list[Chain]
    shares: NDArray[np.float64]
    """With one more cluster, for the whole table."""
    strengths: NDArray[np.float64]
    """Zero for what is no trait."""
    support: NDArray[np.float64]
    """The real rows that a trait speaks of."""
    n_answered: NDArray[np.float64]


class Traits:
    """Finds traits in a model's aggregates. Columns are positions among the used ones."""

    def __init__(self, aggregates: Aggregates) -> None:
        self._aggregates, self.columns = aggregates, aggregates.grouping.schema.used
        self.titles = titles_of(self.columns)
        self._choices = _choices(aggregates, self.titles)
        stacks = stacked(aggregates.tables, lambda chain: tuple(len(self._choices[j].runs) for j in chain))
        self._stacks = list(starmap(self._figures_of, stacks))
        self._figures = {chain: (each, i) for each in self._stacks for i, chain in enumerate(each.chains)}
        self._positions = {column.name: j for j, column in enumerate(self.columns)}

    def best(self, chains: Sequence[Chain], most: int, fewest_rows: int) -> list[tuple[Trait, ...]]:
        """For each cluster, the best trait of each of its `most` telling chains, strongest first."""
        clusters, numbers = range(len(self._aggregates.sizes)), {chain: c for c, chain in enumerate(chains)}
        at, peaks = np.zeros((2, len(chains), len(clusters)))
        for figures in self._stacks:
            lines = [i for i, chain in enumerate(figures.chains) if chain in numbers]
            if lines and figures.strengths.size:
                strengths = self._eligible(figures, lines, fewest_rows - 1e-6)
                own = [numbers[figures.chains[i]] for i in lines]
                at[own], peaks[own] = strengths.argmax(axis=2), strengths.max(axis=2)
        order = np.argsort(-peaks.round(9), axis=0, kind="stable")[:most].T
        return [
            tuple(self._trait(k, chains[c], int(at[c, k])) for c in order[k] if peaks[c, k]) for k in clusters
        ]

    def shares(self, condition: Condition, fewest_rows: int = 1) -> NDArray[np.float64]:
        """A condition's share of each cluster and last of the table; NaN where too few rows answered."""
        j, at = self.place(condition)
        figures, i = self._figures[j,]
        is_shown = np.append(figures.n_answered[i] >= fewest_rows - 1e-6, True)
        return np.where(is_shown, figures.shares[i, :, at], np.nan)

    def n_titled(self, j: int) -> float:
        """The rows behind a column's title, if that is one of the choices that the cells of a column list."""
        is_choice = self.columns[j].form is Form.CHOICE
        return float(self._aggregates.row_tables[j,][:, 2].sum()) if is_choice else np.inf

    def place(self, condition: Condition) -> tuple[int, int]:
        """Its column, and its rank among that column's conditions."""
        j = self._positions[condition.column]
        return j, self._choices[j].conditions.index(condition)

    def _eligible(self, figures: _Figures, lines: list[int], least: float) -> NDArray[np.float64]:
        """A trait must rest on `least` rows and quote no rarer level. A pair must add to its columns."""
        strengths = figures.strengths[lines] * (figures.support[lines] >= least)
        for line, chain in zip(strengths, map(figures.chains.__getitem__, lines), strict=True):
            if least > 0 and any(self._n_rarest[j] < least for j in chain):
                line *= reduce(np.minimum.outer, map(self._n_quoted, chain)).ravel() >= least
            if len(chain) > 1:
                alone = np.max([self._peaks(j) for j in chain], axis=0)
                line *= line > _CHAIN_BONUS * alone[:, None]
        return strengths

    def _peaks(self, j: int) -> NDArray[np.float64]:
        figures, i = self._figures[j,]
        return figures.strengths[i].max(axis=1, initial=0)

    def _trait(self, cluster: int, chain: Chain, at: int) -> Trait:
        (figures, i), choices = self._figures[chain], [self._choices[j].conditions for j in chain]
        members = np.unravel_index(at, [len(each) for each in choices])
        return Trait(
            tuple(each[member] for each, member in zip(choices, members, strict=True)),
            float(figures.shares[i, cluster, at]),
            float(figures.shares[i, -1, at]),
            float(figures.n_answered[i, cluster] / self._aggregates.n_counted[cluster]),
        )

    def _figures_of(self, chains: list[Chain], tables: NDArray[np.float64]) -> _Figures:
        aggregates = self._aggregates
        met, answered = support, n_answered = self._totals(chains, tables)
        if aggregates.rows is not None:
            support, n_answered = self._totals(chains, np.array([aggregates.row_tables[c] for c in chains]))
        shares = (_with_total(met) / (_with_total(answered)[..., None] + 1e-300)).clip(0, 1)
        here, overall = shares[:, :-1], shares[:, -1:]
        strengths = _divergence(here, overall) * (n_answered / (aggregates.n_counted + 1e-300))[..., None]
        # What holds for every member is worth saying even of a cluster too small to prove anything.
        is_evident = (here > 1 - 1e-9) | (strengths * aggregates.evidence[:, None] >= _LEAST_EVIDENCE)
        is_above = here - overall > np.minimum(_LEAST_EXCESS, (1 - overall) / 2).clip(1e-9)
        strengths = strengths * _novelty(overall) * (is_evident & is_above)
        return _Figures(chains, shares, strengths, support, n_answered)

    def _totals(
        self, chains: list[Chain], tables: NDArray
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """How much of each cluster meets each condition, and how much has no blank in the chain."""
        n_chains, k, *widths = tables.shape
        answered = tables[:, :, *[slice(1, None)] * len(widths)].reshape(n_chains, k, -1).sum(axis=2)
        for axis, members in enumerate(zip(*chains, strict=True), 2):
            first, last, _ = _as_arrays([self._choices[j].runs for j in members])
            below, lines = tables.cumsum(axis).swapaxes(1, axis), np.arange(n_chains)[:, None]
            tables = (below[lines, last] - below[lines, first - 1]).swapaxes(1, axis)
        return np.ascontiguousarray(tables).reshape(n_chains, k, -1), answered

    @cached_property
    def _n_rarest(self) -> dict[int, float]:
        """For each column, a bound below `_n_quoted` that needs no condition in words."""
        rarest = {j: self.n_titled(j) for j in range(len(self.columns))}
        quoting: Tables = {
            (j,): self._aggregates.row_tables[j,] for j in rarest if _quotes_levels(self.columns[j])
        }
        for chains, tables in stacked(quoting):
            n_rows = tables[:, :, 1:].sum(axis=1).min(axis=1, initial=np.inf)
            rarest.update(zip((j for (j,) in chains), n_rows.tolist(), strict=True))
        return rarest

    def _n_quoted(self, j: int) -> NDArray[np.float64]:
        """The rows of the table that have the rarest level that each condition quotes."""
        choices, n_rows = self._choices[j], self._aggregates.row_tables[j,].sum(axis=0)
        if not _quotes_levels(self.columns[j]):
            return np.full(len(choices.runs), self.n_titled(j))
        [first], [last], [sides] = _as_arrays([choices.runs])
        if sides.any():
            sides = sides * [c.answer.endswith((" or more", " or less")) for c in choices.conditions]
        return np.minimum(
            n_rows[np.where(sides == -1, last, first)], n_rows[np.where(sides == 1, first, last)]
        )


def _quotes_levels(column: Column) -> bool:
    return not column.kind.is_numeric and column.form is not Form.CHOICE


def _as_arrays(runs: list[Sequence[Run]]) -> NDArray[np.intp]:
    """The first groups, the last groups and the sides, each with a line for each column."""
    fields = np.fromiter((field for line in runs for run in line for field in run), np.intp)
    return fields.reshape(len(runs), -1, len(Run._fields)).transpose(2, 0, 1)


def _with_total(counts: NDArray[np.float64]) -> NDArray[np.float64]:
    """The whole table as one more cluster."""
    return np.concatenate([counts, counts.sum(axis=1, keepdims=True)], axis=1)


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
            return range_choices(column, title, grouping.bounds[j - len(grouping.kept)], cuts[j])
        if j in cuts:
            seen = np.flatnonzero(aggregates.tables[j,][:, 1:].sum(axis=0) > 0) + 1
            return span_choices(column, title, seen.tolist(), cuts[j])
        return level_choices(column, title, grouping.kept[j])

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
