"""From a model and its aggregates to a description."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .._model import Model
from .._model.aggregates import Aggregates, entropy, information
from .._model.labelling import labels_of
from .._model.population import Population
from .._table import Kind, Name
from .clusters import Cluster, Spread
from .description import Description
from .naming import made_names
from .traits import Traits

N_TRAITS = 6
_N_TYPICAL = 3


def describe(
    model: Model,
    population: Population | None = None,
    stability: NDArray[np.float64] | None = None,
    n_traits: int = N_TRAITS,
) -> Description:
    """Describe the model's aggregates. `population` holds their rows, unless it is the fitted table."""
    if (aggregates := model.aggregates) is None:
        raise InputError("This model file holds no description. Pass a table to describe.")
    population = population or model.population()
    traits, used = Traits(aggregates), aggregates.grouping.schema.used
    fitted_names = {column.name for column in model.schema.used}
    fitted = [j for j, column in enumerate(used) if column.name in fitted_names]
    profiled = [j for j, column in enumerate(used) if column.name not in fitted_names]
    typical = _typical_rows(model, population, aggregates) if population else {}
    clusters = [
        Cluster(
            number=c,
            name="",
            size=size,
            share=size / float(aggregates.sizes.sum()),
            confidence=float(aggregates.confidence[c]),
            stability=None if stability is None else float(stability[c]),
            levels=tuple(traits.levels(c, fitted)),
            chains=tuple(traits.chains(c)),
            profiled=tuple(traits.levels(c, profiled)),
            numbers=_spreads(aggregates, c),
            typical_rows=typical.get(c, ()),
        )
        for c, size in enumerate(aggregates.sizes.tolist())
    ]
    names = model.names or made_names(
        model.schema, [cluster.highlights for cluster in clusters], traits.shares
    )
    clusters = [
        replace(cluster, name=name, levels=cluster.levels[:n_traits], chains=cluster.chains[:n_traits])
        for cluster, name in zip(clusters, names, strict=True)
    ]
    conditions = (trait.conditions[0] for cluster in clusters for trait in cluster.levels + cluster.profiled)
    return Description(
        tuple(clusters),
        _importance(aggregates, fitted),
        _importance(aggregates, profiled),
        _spreads(aggregates, -1),
        {condition: traits.shares(condition) for condition in dict.fromkeys(conditions)},
        tuple(_notes(aggregates)),
    )


def cluster_names(model: Model) -> tuple[str, ...]:
    """The user's names, or else those made from the fitted table, which no later table changes."""
    if model.names or model.aggregates is None:
        return model.names or tuple(f"Cluster {c}" for c in range(len(model.centres)))
    return tuple(describe(replace(model, table=None, counted=model.aggregates)).names)


def recounted(model: Model, population: Population) -> Model:
    """The model with the aggregates of other rows or columns, under the names that it has now."""
    names = cluster_names(model) if model.aggregates else model.names
    return replace(model, names=names, counted=Aggregates.of(model.centres, population))


def _spreads(aggregates: Aggregates, line: int) -> dict[Name, Spread]:
    pairs = zip(aggregates.grouping.schema.numeric, aggregates.quartiles[line].tolist(), strict=True)
    return {column.name: Spread(*quartiles) for column, quartiles in pairs if not np.isnan(quartiles[0])}


def _importance(aggregates: Aggregates, columns: list[int]) -> dict[Name, float]:
    """What a column says of the clusters: alone or, if that is more, once its partner in a pair is known."""
    told = {chain: information(table) for chain, table in aggregates.tables.items()}
    best = {j: told[j,] for j in columns}
    for pair in aggregates.pairs:
        for j, partner in (pair, pair[::-1]):
            if j in best:
                best[j] = max(best[j], told[pair] - told[partner,])
    used, doubt = aggregates.grouping.schema.used, entropy(aggregates.sizes) or 1
    return {used[j].name: min(best[j] / doubt, 1.0) for j in sorted(best, key=lambda j: -best[j])}


def _typical_rows(
    model: Model, population: Population, aggregates: Aggregates
) -> dict[int, tuple[dict[Name, Any], ...]]:
    """The rows of the sample that have their cluster's common levels and middling numbers."""
    rows = population.fitted_sample
    labels, likeness = labels_of(model.centres, rows), np.zeros(len(rows))
    fitted_names = dict.fromkeys(c.name for c in model.schema.columns if c.kind is not Kind.IGNORED)
    groups = aggregates.grouping.codes(population.sample)
    for j, column in enumerate(population.schema.used):
        if column.name in fitted_names:
            likeness += _usualness(aggregates.tables[j,], column.kind.is_numeric)[labels, groups[j]]
    order, typical = np.argsort(-likeness, kind="stable"), {}
    for c in range(len(model.centres)):
        best = order[labels[order] == c][:_N_TYPICAL]
        values = model.schema.decode(rows.take(best))
        typical[c] = tuple({name: _cell(values[name][i]) for name in fitted_names} for i in range(len(best)))
    return typical


def _usualness(counts: NDArray[np.float64], is_numeric: bool) -> NDArray[np.float64]:
    """From 0 to 1 for each cluster and group: a level's share, or a range's nearness to the median."""
    known = counts * (np.arange(counts.shape[1]) > 0)
    shares = known / (known.sum(axis=1, keepdims=True) + 1e-300)
    return (1 - np.abs(2 * shares.cumsum(axis=1) - shares - 1)) if is_numeric else shares


def _cell(value: Any) -> Any:
    return None if value != value else value


def _notes(aggregates: Aggregates) -> Iterator[str]:
    if not aggregates.has_exact_counts:
        yield (
            f"Sizes are exact; other figures come from a sample of {aggregates.n_sampled:,} rows. "
            "describe(X) counts every row."
        )
    elif aggregates.n_sampled and aggregates.quartiles.size:
        yield f"Counts cover every row; medians come from a sample of {aggregates.n_sampled:,} rows."
