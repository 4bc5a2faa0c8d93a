"""From a model and its aggregates to a description."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .._model import Model
from .._model.aggregates import Aggregates, Tables, entropy, stacked
from .._model.labelling import labels_of
from .._model.reading import as_fitted
from .._table import Name, Rows, Schema, Table
from .._wording import counted
from .clusters import Cluster, Clusters, SetAside, Spread, highlights
from .conditions import Condition, amounts
from .naming import made_names
from .traits import FEWEST_SHARED, Trait, Traits

N_TRAITS = 6
_N_NAMING = 12  # the traits from which a name is chosen
_N_TYPICAL = 3
_N_OUTSIDE, _TELLING = 3, 0.01


def describe(model: Model, table: Table | None = None, n_traits: int = N_TRAITS) -> Clusters:
    return Describer(model, table).clusters(n_traits)


def cluster_names(model: Model) -> tuple[str, ...]:
    """The user's names, or else those made from the fitted table, which no later table changes."""
    if model.names or model.aggregates is None:
        return model.names or tuple(f"Cluster {c}" for c in range(len(model.centres)))
    return Describer(model).names


def recounted(model: Model, table: Table) -> Model:
    """The model with the aggregates of other rows or columns, under the names that it has now."""
    names = cluster_names(model) if model.aggregates else model.names
    return replace(model, names=names, counted=Aggregates.of(model.centres, model.schema, table))


@dataclass(eq=False)
class Describer:
    """Describes a model's aggregates, for its owner or for others. `table` holds their rows."""

    model: Model
    table: Table | None = None

    def __post_init__(self) -> None:
        if self.model.aggregates is None:
            raise InputError("This model file holds no description. Pass a table to describe.")
        self._aggregates = self.model.aggregates
        self._traits, fitted = Traits(self._aggregates), {column.name for column in self.model.schema.used}
        names, weightless = [column.name for column in self._traits.columns], self.model.weightless
        self._fitted = [j for j, name in enumerate(names) if name in fitted and name not in weightless]
        self._profiled = [j for j, name in enumerate(names) if name not in fitted]
        # Columns of no weight, as outside a view, may be most of the table. The most telling are profiled.
        outside = [j for j, name in enumerate(names) if name in weightless and self._told[j] >= _TELLING]
        self._profiled += sorted(outside, key=lambda j: -self._told[j])[:_N_OUTSIDE]

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Names are sent on with every output, so they say nothing that only a few rows have."""
        if self.model.names:
            return self.model.names
        traits = list(map(highlights, *self._fitted_traits(_N_NAMING, FEWEST_SHARED)))
        return tuple(made_names(self._traits, traits, self._aggregates.sizes))

    def clusters(
        self,
        n_traits: int = N_TRAITS,
        stability: NDArray[np.float64] | None = None,
        fewest_rows: int = 0,
        typical_rows: bool = True,
    ) -> Clusters:
        """No trait, share or quartile rests on fewer than `fewest_rows` real rows."""
        aggregates, titles, used = self._aggregates, self._traits.titles, self.model.schema.used
        levels, chains = self._fitted_traits(n_traits, fewest_rows)
        profiled = self._traits.best([(j,) for j in self._profiled], len(self._profiled), fewest_rows)
        *numbers, overall = self._spreads(fewest_rows)
        n_rows = aggregates.n_counted if aggregates.is_weighted else aggregates.sizes
        effective = aggregates.evidence if aggregates.is_weighted else n_rows
        shares, table = aggregates.sizes / aggregates.sizes.sum(), self.table or self.model.table
        typical = self._typical_rows(table) if table and typical_rows else {}
        clusters = tuple(
            Cluster(
                number=c,
                name=name,
                size=float(n_rows[c]),
                effective_size=float(effective[c]),
                share=float(shares[c]),
                confidence=float(aggregates.confidence[c]),
                stability=None if stability is None else float(stability[c]),
                levels=levels[c],
                chains=chains[c],
                profiled=profiled[c],
                numbers=numbers[c],
                typical_rows=typical.get(c, ()),
            )
            for c, name in enumerate(self.names)
        )
        in_all = 1 / (shares**2 / effective.clip(1e-300)).sum() if aggregates.is_weighted else n_rows.sum()
        conditions = self._by_question({t.conditions[0] for c in clusters for t in c.levels + c.profiled})
        importance = self._importance(self._fitted, fewest_rows)
        remarks = [(r.kind, [used[j].name for j in r.columns]) for r in self.model.centres.remarks()]
        return Clusters(
            clusters,
            aggregates.is_weighted,
            float(in_all),
            importance,
            self._importance(self._profiled, fewest_rows),
            overall,
            titles,
            {c: _or_none(self._traits.shares(c, max(fewest_rows, 1))) for c in conditions},
            tuple(
                SetAside.of(kind, {name: titles[name] for name in names})
                for kind, names in remarks
                if all(name in importance for name in names)
            ),
            tuple(_notes(aggregates, in_all, table)),
        )

    def common_levels(self, fewest_rows: int) -> Iterator[Any]:
        grouping = self._aggregates.grouping
        for j, (column, codes) in enumerate(zip(grouping.schema.categorical, grouping.kept, strict=True)):
            n_rows = self._aggregates.row_tables[j,].sum(axis=0)[1 : len(codes) + 1]
            yield from column.decode_codes(codes[n_rows >= fewest_rows])

    def _fitted_traits(self, most: int, fewest_rows: int) -> Iterator[list[tuple[Trait, ...]]]:
        """Each cluster's levels, and each cluster's chains."""
        pairs = [pair for pair in self._aggregates.pairs if set(pair) <= set(self._fitted)]
        for chains in ([(j,) for j in self._fitted], pairs):
            yield self._traits.best(chains, most, fewest_rows)

    def _spreads(self, fewest_rows: int) -> list[dict[Name, Spread]]:
        aggregates, schema = self._aggregates, self._aggregates.grouping.schema
        if not schema.numeric:
            return [{} for _ in aggregates.quartiles]
        tables = (aggregates.row_tables[j,] for j in range(len(schema.categorical), len(schema.used)))
        n_known = np.array([table[:, 1:].sum(axis=1) for table in tables]).T
        is_shown = np.vstack([n_known, n_known.sum(axis=0)]) >= fewest_rows
        is_shown &= ~np.isnan(aggregates.quartiles[..., 0])
        return [
            {
                c.name: Spread(*amounts(c, own))
                for c, own in compress(zip(schema.numeric, line, strict=True), shown)
            }
            for line, shown in zip(aggregates.quartiles.tolist(), is_shown.tolist(), strict=True)
        ]

    @cached_property
    def _told(self) -> NDArray[np.float64]:
        """What each column says of the clusters: alone or, if that is more, once its partner is known."""
        aggregates, told = self._aggregates, self._aggregates.informations
        best = np.array([told[j,] for j in range(len(self._traits.columns))])
        for pair in aggregates.pairs:
            for j, partner in (pair, pair[::-1]):
                best[j] = max(best[j], told[pair] - told[partner,])
        return (best / (entropy(aggregates.sizes) or 1)).clip(0, 1).round(9)

    def _importance(self, columns: list[int], fewest_rows: int = 0) -> dict[Name, float]:
        shown = (j for j in columns if self._traits.n_titled(j) >= fewest_rows)
        ranked = sorted(shown, key=lambda j: -self._told[j])
        return {self._traits.columns[j].name: float(self._told[j]) for j in ranked}

    def _by_question(self, conditions: set[Condition]) -> list[Condition]:
        """The most important question first, then its columns, then their values in order; profiles last."""
        ranks: dict[Any, int] = {}
        for name in [*self._importance(self._fitted), *self._importance(self._profiled)]:
            ranks.setdefault(self._traits.titles[name].question, len(ranks))
        return sorted(conditions, key=lambda c: (ranks[c.title.question], self._traits.place(c)))

    def _typical_rows(self, table: Table) -> dict[int, tuple[dict[Name, Any], ...]]:
        """The rows of the sample that have their cluster's common levels and middling numbers."""
        model, rows = self.model, as_fitted(self.model.schema, table.sample)
        labels, likeness = labels_of(model.centres, rows), np.zeros(len(rows))
        groups = self._aggregates.grouping.codes(table.sample)
        columns = self._traits.columns
        tables: Tables = {(j,): self._aggregates.tables[j,] for j in self._fitted}
        for chains, counts in stacked(tables, lambda chain: columns[chain[0]].kind.is_numeric):
            usualness = _usualness(counts, columns[chains[0][0]].kind.is_numeric)
            for (j,), own in zip(chains, usualness, strict=True):
                likeness += own[labels, groups[j]]
        order = np.lexsort((-likeness.round(9), labels))
        best = order[np.arange(len(order)) - np.searchsorted(labels[order], labels[order]) < _N_TYPICAL]
        cells = _cells(model.schema, rows.take(best))
        typical: dict[int, tuple[dict[Name, Any], ...]] = {}
        names = [
            name for name in dict.fromkeys([*(c.name for c in model.schema.columns), *cells]) if name in cells
        ]
        for i, label in enumerate(labels[best].tolist()):
            typical[label] = (*typical.get(label, ()), {name: cells[name][i] for name in names})
        return typical


def _or_none(values: NDArray[np.float64]) -> tuple[float | None, ...]:
    return tuple(np.where(np.isnan(values), None, values).tolist())  # type: ignore[call-overload]


def _usualness(counts: NDArray[np.float64], is_numeric: bool) -> NDArray[np.float64]:
    """From 0 to 1 by column, cluster and group: a level's share, or a range's nearness to the median."""
    known = counts * (np.arange(counts.shape[2]) > 0)
    shares = known / (known.sum(axis=2, keepdims=True) + 1e-300)
    return (1 - np.abs(2 * shares.cumsum(axis=2) - shares - 1)) if is_numeric else shares


def _cells(schema: Schema, rows: Rows) -> dict[Name, list[Any]]:
    cells = schema.decode_used(rows)
    return cells | {c.name: amounts(c, cells[c.name]) for c in schema.numeric}


def _notes(aggregates: Aggregates, effective_size: float, table: Table | None) -> Iterator[str]:
    if table and table.sparse_rows:
        yield f"{table.sparse_rows.partition('. ')[0]}. They are not counted here."
    if aggregates.is_weighted:
        rows = counted(aggregates.n_counted.sum(), "row")
        yield (
            "Shares and medians are weighted, and sizes count rows. "
            f"The {rows} have an effective size of {effective_size:,.0f}."
        )
    if not aggregates.has_exact_counts:
        yield (
            f"Sizes are exact; other figures come from a sample of {aggregates.n_sampled:,} rows. "
            "describe(X) counts every row."
        )
    elif aggregates.n_sampled and aggregates.quartiles.size:
        yield f"Counts cover every row; medians come from a sample of {aggregates.n_sampled:,} rows."
