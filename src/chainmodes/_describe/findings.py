"""All that the command and a report say about a fit, as data. Each part is worked out on demand."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._model import Model
from .._model.reading import fitted_table
from .._selection.choosing import DEFAULT_KS, Chooser
from .._selection.geometry import points, projection, silhouette
from .._selection.resampling import observations
from .._selection.selection import Selection
from .._selection.stability import cluster_stability
from .._table import Column, Table
from .._wording import counted, joined, one_line, quoted
from .clusters import Clusters
from .describing import Describer
from .traits import FEWEST_SHARED

if TYPE_CHECKING:
    from .._methods.chain.history import History

_MAP_ROWS = 1500
_MOST_WEIGHED = 30  # clusters; more were asked for as a code book rather than as segments
_STABLE, _DISSOLVED = 0.75, 0.6  # Hennig's (2007) guide values
_OVERLAPPING, _SURE = 0.15, 0.9
_QUOTATION = re.compile(r"""(?<!\w)('([^'\\]|\\.)*'|"([^"\\]|\\.)*")""")
_EMPTY_LIST = re.compile(r": …(, …)*( and [\d,]+ more)?(?=\.)")


class RowMap(NamedTuple):
    positions: NDArray[np.float64]
    """Shape (n_drawn, 2)."""
    labels: NDArray[np.int32]
    variance_share: float
    silhouette: float

    @classmethod
    def of(cls, model: Model, table: Table) -> Self:
        rows = observations(fitted_table(model.schema, table), _MAP_ROWS).sample
        placed, labels = points(rows), model.centres.assign(rows)[0]
        plane, share = projection(placed, np.random.default_rng(0))
        return cls(plane, labels, share, silhouette(placed, labels))


@dataclass(frozen=True, eq=False)
class Findings:
    model: Model
    table: Table
    """The rows of the model's aggregates. Only its sample is used."""
    chosen: Selection | None = None
    """What chose the number of clusters, unless the user did."""
    seed: int = 0
    notes: Sequence[str] = ()
    """How the file was read."""

    @cached_property
    def description(self) -> Clusters:
        return self._describer.clusters(stability=self._stability)

    def shareable(self, typical_rows: bool = False) -> Clusters:
        """The description without anything that only a few rows have, and by default without real rows."""
        return self._describer.clusters(
            stability=self._stability, fewest_rows=FEWEST_SHARED, typical_rows=typical_rows
        )

    def shareable_notes(self) -> list[str]:
        return list(dict.fromkeys(map(self._without_cells, self.notes)))

    @cached_property
    def row_map(self) -> RowMap:
        return RowMap.of(self.model, self.table)

    @cached_property
    def selection(self) -> Selection | None:
        """A number that the user gave is weighed too, since any table can be cut into any number of parts."""
        model, k = self.model, len(self.model.centres)
        if self.chosen or k > _MOST_WEIGHED:
            return self.chosen
        ks, rng = list(range(1, max(DEFAULT_KS[-1], k) + 1)), np.random.default_rng(self.seed)
        return Chooser(
            model.method, fitted_table(model.schema, self.table), ks, rng, {k: model.centres}
        ).selection()

    @property
    def headline(self) -> str:
        k, rows = len(self.description), counted(self.description.size, "row")
        if k > 1:
            return f"{k} clusters in {rows}"
        return f"No clusters found in {rows}" if self._is_arbitrary else f"One cluster of {rows}"

    def summary(self) -> Iterator[str]:
        """The finding in plain words."""
        description, selection = self.description, self.selection
        if selection and self.chosen:
            yield selection.finding
        elif selection and selection.has_clusters:
            agrees = selection.best_k == len(description)
            yield "The number of clusters was given" + (
                ", and the evidence agrees." if agrees else f"; the evidence favours {selection.best_k}."
            )
        if len(description) == 1:
            return
        leading = (
            description.titles[name] for name, share in description.importance.items() if share >= 0.01
        )
        if questions := list(dict.fromkeys(f"“{title.question.text(70)}”" for title in leading))[:3]:
            yield f"The clusters differ most in {joined(questions)}."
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
        yield from self.unstable()

    def unstable(self) -> Iterator[str]:
        weak = [
            str(c.number) for c in self.description if c.stability is not None and c.stability < _DISSOLVED
        ]
        if weak:
            which = f"Cluster {weak[0]} does" if len(weak) == 1 else f"Clusters {joined(weak[:12])} do"
            yield f"{which} not come back reliably in resampled rows (stability below {_DISSOLVED})."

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
            contents = self._without_cells(_contents(column))
            yield one_line(column.name), str(column.kind), contents, blanks.get(column.name)

    @cached_property
    def _describer(self) -> Describer:
        return Describer(self.model, self.table)

    @cached_property
    def _stability(self) -> NDArray[np.float64] | None:
        model, rng = self.model, np.random.default_rng(self.seed)
        if not 1 < len(model.centres) <= _MOST_WEIGHED:
            return None
        return cluster_stability(model.method, model.centres, fitted_table(model.schema, self.table), rng)

    @cached_property
    def _quotable(self) -> set[str]:
        """The names of columns, and the levels that enough rows have, as notes quote them."""
        texts = [text for c in self.model.schema.columns for text in (c.name, c.label, c.question) if text]
        texts += self._describer.common_levels(FEWEST_SHARED)
        return {*map(quoted, texts), *map(repr, texts)}

    def _without_cells(self, note: str) -> str:
        """A note may quote a skipped line, a rare level or a cell of an ignored column."""
        return _EMPTY_LIST.sub("", _QUOTATION.sub(lambda q: q[0] if q[0] in self._quotable else "…", note))


def _contents(column: Column) -> str:
    if column.kind.is_categorical:
        return counted(len(column.levels), "level")
    if column.kind.is_numeric:
        return "dates" if column.is_date else "numbers"
    return f"left out: {column.reason}"


def merge_history(model: Model) -> "History | None":
    history = getattr(model.centres, "history", None)
    return history if history and history.merges else None
