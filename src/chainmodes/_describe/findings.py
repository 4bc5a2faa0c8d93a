"""All that a report says, as data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .._methods.chain import ChainCentres
from .._methods.chain.history import History
from .._model import Model
from .._model.population import Population
from .._phrases import column_title, count, joined, one_line
from .._selection.choosing import DEFAULT_KS, Chooser
from .._selection.geometry import points, projection, silhouette
from .._selection.resampling import observations
from .._selection.selection import Selection
from .._selection.stability import cluster_stability
from .._table import Column
from .describing import describe
from .description import Description

_MAP_ROWS = 1500
_MOST_WEIGHED = 30  # clusters; more were asked for as a code book rather than as segments
_STABLE, _DISSOLVED = 0.75, 0.6  # Hennig's (2007) guide values
_OVERLAPPING, _SURE = 0.15, 0.9


class RowMap(NamedTuple):
    positions: NDArray[np.float64]
    """Shape (n_drawn, 2)."""
    labels: NDArray[np.int32]
    variance_share: float
    silhouette: float

    @classmethod
    def of(cls, model: Model, population: Population) -> Self:
        rows = observations(population.table(), _MAP_ROWS).sample
        placed, labels = points(rows), model.centres.assign(rows)[0]
        plane, share = projection(placed, np.random.default_rng(0))
        return cls(plane, labels, share, silhouette(placed, labels))


@dataclass(frozen=True, eq=False)
class Findings:
    title: str
    model: Model
    description: Description
    row_map: RowMap
    selection: Selection | None
    is_chosen: bool
    """Whether the number of clusters came from the selection, rather than from the user."""
    notes: Sequence[str]
    """How the file was read."""

    @classmethod
    def of(
        cls,
        title: str,
        model: Model,
        population: Population,
        chosen: Selection | None,
        rng: Generator,
        notes: Sequence[str] = (),
    ) -> Self:
        description = describe_with_stability(model, population, rng)
        selection = chosen or _weigh_given_number(model, population, rng)
        return cls(title, model, description, RowMap.of(model, population), selection, bool(chosen), notes)

    @property
    def headline(self) -> str:
        k, rows = len(self.description), f"{count(self.description.size)} rows"
        if k > 1:
            return f"{k} clusters in {rows}"
        return f"No clusters found in {rows}" if self._is_arbitrary else f"One cluster of {rows}"

    def summary(self) -> Iterator[str]:
        """The finding in plain words."""
        description, selection = self.description, self.selection
        if selection and self.is_chosen:
            yield selection.finding
        elif selection and selection.has_clusters:
            agrees = selection.best_k == len(description)
            yield "The number of clusters was given" + (
                ", and the evidence agrees." if agrees else f"; the evidence favours {selection.best_k}."
            )
        if len(description) == 1:
            return
        if leading := [name for name, share in description.importance.items() if share >= 0.01][:3]:
            titles = [f"“{column_title(name, 60)}”" for name in leading]
            yield f"The clusters differ most in {joined(titles)}."
        if not self._is_arbitrary and all((cluster.stability or 0) >= _STABLE for cluster in description):
            yield "Every cluster comes back when the rows are resampled."

    def cautions(self) -> Iterator[str]:
        """Reasons not to take the clusters at face value."""
        description = self.description
        if len(description) == 1:
            return
        # A mixture can be sure of clusters that distances over all columns do not show.
        confidence = sum(cluster.confidence * cluster.share for cluster in description)
        if self.selection and self._is_arbitrary:
            yield f"{self.selection.finding} The groups below exist only because a number was asked for."
        elif self.row_map.silhouette < _OVERLAPPING and confidence < _SURE:
            yield (
                "Over all columns, rows are nearly as close to a neighbouring cluster as to their own "
                f"(silhouette {self.row_map.silhouette:.2f}). Read the clusters as tendencies, not as kinds."
            )
        yield from unstable(description)

    @property
    def _is_arbitrary(self) -> bool:
        return bool(self.selection and not self.selection.has_clusters)

    def columns(self) -> Iterator[tuple[str, str, str, float | None]]:
        """Each column's name, kind, contents and share of blanks. An ignored column shows no values."""
        aggregates, blanks = self.model.aggregates, {}
        if aggregates:
            for j, column in enumerate(aggregates.grouping.schema.used):
                blanks[column.name] = float(aggregates.tables[j,][:, 0].sum() / aggregates.sizes.sum())
        for column in self.model.schema.columns:
            yield one_line(column.name), str(column.kind), _contents(column), blanks.get(column.name)


def _contents(column: Column) -> str:
    if column.kind.is_categorical:
        return f"{len(column.levels):,} level{'s' * (len(column.levels) > 1)}"
    return "numbers" if column.kind.is_numeric else f"left out: {column.reason}"


def describe_with_stability(model: Model, population: Population, rng: Generator) -> Description:
    is_weighed = 1 < len(model.centres) <= _MOST_WEIGHED
    return describe(
        model,
        population,
        cluster_stability(model.method, model.centres, population.table(), rng) if is_weighed else None,
    )


def unstable(description: Description) -> Iterator[str]:
    weak = [str(c.number) for c in description if c.stability is not None and c.stability < _DISSOLVED]
    if weak:
        which = f"Cluster {weak[0]} does" if len(weak) == 1 else f"Clusters {joined(weak[:12])} do"
        yield f"{which} not come back reliably when the rows are resampled (stability below {_DISSOLVED})."


def _weigh_given_number(model: Model, population: Population, rng: Generator) -> Selection | None:
    """The evidence on a number that the user gave, since any table can be cut into any number of parts."""
    k = len(model.centres)
    if k > _MOST_WEIGHED:
        return None
    ks = list(range(1, max(DEFAULT_KS[-1], k) + 1))
    return Chooser(model.method, population.table(), ks, rng, {k: model.centres}).selection()


def merge_history(model: Model) -> History | None:
    centres = model.centres
    return centres.history if isinstance(centres, ChainCentres) and centres.history.merges else None
