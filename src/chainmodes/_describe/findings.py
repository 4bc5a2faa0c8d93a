"""All that the command and a report say about a fit, as data. Each part is worked out on demand."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from .._methods.latent import Solution
from .._model import Model
from .._model.reading import fitted_table
from .._selection.choosing import DEFAULT_KS, Chooser
from .._selection.geometry import points, projection, silhouette
from .._selection.resampling import observations
from .._selection.selection import Selection, Verdict
from .._selection.stability import cluster_stability
from .._table import Column, Table
from .._table.columns import Form
from .._wording import counted, joined, one_line, quoted
from .clusters import Clusters
from .describing import Describer
from .latent import Exhibit, choice_of, fit_remarks
from .titles import Title, titles_of
from .traits import FEWEST_SHARED

if TYPE_CHECKING:
    from .._methods.chain.history import History

_MAP_ROWS = 1500
_MOST_WEIGHED = 30  # clusters; more were asked for as a code book rather than as segments
_STABLE, _DISSOLVED = 0.75, 0.6  # Hennig's (2007) guide values
_OVERLAPPING, _SURE = 0.15, 0.9
_N_RANKING, _ALIGNED = 6, 0.7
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


class ViewLine(NamedTuple):
    """One of the groupings that a table holds."""

    number: int
    columns: Sequence[Column]
    """Those that carry it, strongest first."""
    n_clusters: int
    is_described: bool

    @property
    def text(self) -> str:
        topics = _topics(titles_of(self.columns).values(), 4)
        return f"{counted(self.n_clusters, 'cluster')} by {topics} ({counted(len(self.columns), 'column')})"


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
    is_compared: bool = False
    """Whether the user asked to see the numbers of clusters side by side."""
    find_views: Callable[[], Sequence[ViewLine]] = tuple
    exhibits: Sequence[Exhibit] = ()
    """The tables of latent classes, and any three-step estimates."""

    @cached_property
    def description(self) -> Clusters:
        return self._describer.clusters(stability=self._stability)

    @cached_property
    def views(self) -> Sequence[ViewLine]:
        return self.find_views()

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
        """With the evidence for every number."""
        selection = self.chosen or (self._chooser.selection() if self._chooser else None)
        if selection is None or self._stability is None:
            return selection
        # The described clusters were resampled more often, and one page must not give two figures for them.
        own = {len(self._stability): float(self._stability.mean())}
        evidence = (each._replace(stability=own.get(each.k, each.stability)) for each in selection.evidence)
        return replace(selection, evidence=tuple(evidence))

    @property
    def headline(self) -> str:
        k, rows = len(self.description), counted(self.description.size, "row")
        if self.selection and self.selection.verdict is Verdict.CONTINUUM:
            return (
                f"{k} bands of one continuum in {rows}"
                if k > 1
                else f"No clusters found in {rows}: one continuum"
            )
        if k > 1:
            return f"{k} clusters in {rows}"
        return f"No clusters found in {rows}" if self._is_arbitrary else f"One cluster of {rows}"

    def summary(self) -> Iterator[str]:
        """The finding in plain words."""
        description, selection = self.description, self.selection
        if self.chosen:
            yield self.finding(self.chosen)
        elif selection and selection.has_clusters:
            agrees, more = (
                selection.best_k == len(description),
                " or more" * (selection.verdict is Verdict.RANGE_END),
            )
            yield "The number of clusters was given" + (
                ", and the evidence agrees."
                if agrees and not more
                else f"; the evidence favours {selection.best_k}{more}."
            )
        if len(description) == 1:
            return
        leading = (
            description.titles[name] for name, share in description.importance.items() if share >= 0.01
        )
        if topics := _topics(leading, 3):
            yield f"The clusters differ most in {topics}."
        if not self._is_arbitrary and all((cluster.stability or 0) >= _STABLE for cluster in description):
            yield "Every cluster comes back when the rows are resampled."

    def cautions(self) -> Iterator[str]:
        """Reasons not to take the clusters at face value."""
        description = self.description
        if isinstance(self.model.centres, Solution):
            yield from self.model.centres.cautions()
        if len(description) == 1:
            return
        # A mixture can be sure of clusters that distances over all columns do not show.
        confidence = sum(cluster.confidence * cluster.share for cluster in description)
        if self.selection and self._is_arbitrary:
            if not self.chosen:
                yield self.finding(self.selection)
        elif self.row_map.silhouette < _OVERLAPPING and confidence < _SURE:
            yield (
                "Over all columns, rows are nearly as close to a neighbouring cluster as to their own "
                f"(silhouette {self.row_map.silhouette:.2f}). Read the clusters as tendencies, not as kinds."
            )
        yield from self.unstable()

    def finding(self, selection: Selection) -> str:
        """What a selection says of these clusters, in the columns' own titles."""
        k, titles = len(self.model.centres), self.description.titles
        if selection.verdict is Verdict.CONTINUUM:
            along = _topics((titles[name] for name in selection.along if name in titles), 4)
            found = f"the rows lie along one continuum, which shows in {along}."
            if k == 1:
                return f"No clusters found: {found} Ask for a number of clusters to cut it into bands."
            return f"These {k} clusters are bands, not separate groups: {found}"
        if k > 1 and not selection.has_clusters:
            return f"{selection.finding} The groups below exist only because a number was asked for."
        return selection.finding

    def opening(self) -> Iterator[str]:
        """What the terminal says first. A given number is weighed only if its clusters could be bands."""
        if self.chosen:
            yield self.finding(self.chosen)
        elif self._are_ranked and self._chooser and self._chooser.choice.verdict is Verdict.CONTINUUM:
            yield self.finding(self._chooser.choice)

    def method_remarks(self) -> Iterator[str]:
        """What goes before the tables of latent classes."""
        if isinstance(solution := self.model.centres, Solution):
            yield from choice_of(self.exhibits[0])
            yield from fit_remarks(solution)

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

    @property
    def _are_ranked(self) -> bool:
        """Whether the leading columns are ordered, and all put the clusters in one order."""
        description = self.description
        leading = [*description.importance][:_N_RANKING]
        ends = {
            c.column: shares[:-1]
            for c, shares in description.shares.items()
            if c.side and c.column in leading
        }
        shares = np.array([line for line in ends.values() if None not in line and len(set(line)) > 1], float)
        return len(shares) > 1 and bool(np.abs(np.corrcoef(shares)).mean() > _ALIGNED)

    @cached_property
    def _chooser(self) -> Chooser | None:
        """A number that the user gave is weighed too, since any table can be cut into any number of parts."""
        model, k = self.model, len(self.model.centres)
        if k > _MOST_WEIGHED or isinstance(model.centres, Solution):  # which has its fit table
            return None
        ks, rng = list(range(1, max(DEFAULT_KS[-1], k) + 1)), np.random.default_rng(self.seed)
        return Chooser(model.method, fitted_table(model.schema, self.table), ks, rng, {k: model.centres})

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


def _topics(titles: Iterable[Title], most: int) -> str:
    """The first few questions, each named once however many of its items there are."""
    return joined([*dict.fromkeys(f"“{title.question.text(60)}”" for title in titles)][:most])


def _contents(column: Column) -> str:
    if column.form is Form.PART:
        return "a list of choices, or one level of a question"
    if column.form is Form.BOX:
        return "a tick box"
    if column.kind.is_categorical:
        return counted(len(column.levels), "level")
    if column.kind.is_numeric:
        return "dates" if column.is_date else "numbers"
    return f"left out: {column.reason}"


def merge_history(model: Model) -> "History | None":
    history = getattr(model.centres, "history", None)
    return history if history and history.merges else None
