"""The one way from a table to a model, behind `fit`, `partial_fit`, `refit`, `select_k` and the command."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._engines import MemoryParts
from .._methods import Centres, Method, Run
from .._methods.latent import Solution
from .._methods.loop import largest_first
from .._selection.choosing import Chooser
from .._selection.stability import with_clusters
from .._selection.views import Views
from .._table import Rows, Table, settle
from .._wording import listed
from .aggregates import Aggregates
from .baseline import Baseline, Ruler
from .drift import Drift
from .labelling import Placed, labels_of
from .model import Model
from .reading import fitted_table
from .refitting import Changes, changed_columns, column_weights_like, continued, earlier_labels, matched
from .scoring import sparse_notices, told
from .weights import UNWEIGHTED, Weights


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, while the rows that it was fitted on are at hand."""

    model: Model
    table: Table
    chooser: Chooser | None = None
    """What chose the number of clusters, unless that was given."""
    changes: Changes | None = None
    """What became of an earlier model's clusters."""
    cautions: tuple[str, ...] = ()
    """How the table differs from the earlier model's."""

    def labels(self) -> NDArray[np.int32]:
        return self.table.parts.gather(partial(labels_of, self.model.centres))

    def placed(self) -> "Fit":
        """The same fit with every row scored once and for all, if the rows are in memory."""
        if not isinstance(parts := self.table.parts, MemoryParts):
            return self
        placed = MemoryParts[Rows](list(parts.each(partial(Placed.of, self.model.centres))), parts.threads)
        return replace(self, table=replace(self.table, parts=placed))

    def count_rows(self) -> NDArray[np.int64]:
        """The table's rows in each cluster, whatever they weigh."""
        return self.table.parts.total(partial(_sizes, self.model.centres, is_weighted=False))

    def notices(self) -> Iterator[str]:
        """What the user should know about this fit."""
        table = self.table
        yield from (*table.notices, *self.cautions)
        asked, found = self.model.method.n_clusters, len(self.model.centres)
        if asked != "auto" and found < asked:
            n_distinct = len(table.sample)
            cause = f"has only {n_distinct} distinct rows" if n_distinct < asked else "supports no more"
            yield f"Found {found} clusters, not {asked}: the table {cause}."
        if isinstance(self.model.centres, Solution) and len(table.sample) >= asked:
            yield from self.model.centres.cautions()
        if not table.sparse_rows and table.sample.is_blank().any():
            yield from sparse_notices(table.parts.total(lambda rows: int(rows.is_blank().sum())))


@dataclass(frozen=True, eq=False)
class Fitter:
    """What was asked for, whichever way the number of clusters comes about."""

    method: Method
    rng: np.random.Generator
    weights: Weights = UNWEIGHTED
    parameters: Mapping[str, Any] = field(default_factory=dict)

    def fit(self, table: Table) -> Fit:
        return self._finished(table, self.method.fit(table, self.rng))

    def choose(self, table: Table, ks: list[int]) -> Fit:
        """Fit the best of `ks` clusters."""
        return self.chosen(Chooser(self.method, table, ks, self.rng))

    def views(self, table: Table, ks: list[int]) -> Views:
        """The sets of columns that each carry a grouping. Each one's chooser can be `chosen`."""
        return Views(Chooser(self.method, table, ks, self.rng))

    def chosen(self, chooser: Chooser) -> Fit:
        fitter = replace(self, method=with_clusters(chooser.method, chooser.choice.best_k))
        return replace(fitter._finished(chooser.table, chooser.run), chooser=chooser)

    def refit(self, table: Table, earlier: Model, **settings: Any) -> Fit:
        """Go on from an earlier model's clusters, and keep their numbers and names."""
        settings = {"column_weights": column_weights_like(earlier, table.schema)} | settings
        fitter = replace(self, method=with_clusters(self.method, len(earlier.centres), **settings))
        changed = changed_columns(earlier, table.schema, table.sample)
        labels = earlier_labels(earlier, table, [drift.column for drift in changed])
        fresh = fitter.method.fit(table, self.rng)
        fit = fitter._finished(table, continued(fresh, labels, table, self.method.max_iter), earlier, labels)
        return replace(fit, cautions=tuple(_differences(earlier, fit.model, changed)))

    def extend(self, table: Table, earlier: Model) -> Fit:
        """Fit afresh a table of the earlier model's sample and a batch, and keep its numbers and names."""
        assert earlier.table
        sample, table = earlier.table.sample, _weighed_together(earlier.table, table, self.weights)
        fit = self._finished(table, self.method.fit(table, self.rng), earlier, earlier_labels(earlier, table))
        if fit.model.counted:
            counted = _unmerged(fit.model.counted, table)
            fit = replace(fit, model=replace(fit.model, counted=counted, row_counts=counted.n_counted))
        rows = next(table.parts.each(lambda rows: rows.take(np.arange(len(sample), len(rows)))))
        rescaled = [drift for drift in changed_columns(earlier, table.schema, rows) if drift.kind == "scale"]
        lost = [change.name for change in fit.changes or () if change.status == "vanished" and change.name]
        cautions = [*map(str, rescaled), *(f"The cluster {name!r} is no longer found." for name in lost)]
        return replace(fit, cautions=tuple(cautions))

    def _finished(
        self, table: Table, run: Run, earlier: Model | None = None, labels: NDArray[np.int32] | None = None
    ) -> Fit:
        centres, sizes, cost = largest_first(run, table)
        changes, names = None, tuple[str, ...]()
        if earlier and labels is not None:
            order, changes = matched(earlier, labels, centres, table)
            centres = centres.take(order)  # which moves tied rows, so they are counted again
            sizes = settle(table.distinct.total(partial(_sizes, centres)))
            names = tuple(change.name for change in changes[: len(centres)] if earlier.names)
        # Real rows can only be told from their weights while they are at hand.
        counted = Aggregates.of(centres, table.schema, table) if table.is_survey else None
        weights = self.weights.remembered(table.is_survey)
        is_plain = not self.weights and table.weight == table.n_rows
        model = Model(
            method=self.method,
            schema=table.schema,
            centres=centres,
            sizes=sizes * table.unit_weight,
            row_counts=counted.n_counted if counted else np.rint(sizes),
            n_rows=table.n_rows,
            effective_size=table.weight,
            weights=weights,
            cost=cost * table.unit_weight,
            n_iter=run.n_iter,
            names=names,
            parameters=dict(self.parameters),
            table=fitted_table(table.schema, table),
            counted=counted,
            tallied=None if is_plain else _baseline(table, weights.are_named_counts),
        )
        return Fit(model, table, changes=changes)


def _sizes(centres: Centres, rows: Rows, is_weighted: bool = True) -> NDArray:
    return np.bincount(labels_of(centres, rows), rows.weights if is_weighted else None, len(centres))


def _baseline(table: Table, as_counts: bool) -> Baseline:
    ruler = Ruler.of(table.schema, table.sample)
    return Baseline(ruler, table.parts.total(partial(ruler.tally, as_counts=as_counts)))


def _differences(earlier: Model, model: Model, changed: list[Drift]) -> Iterator[str]:
    used = {str(column.name) for column in model.schema.used}
    if lost := [column.name for column in earlier.schema.used if str(column.name) not in used]:
        yield f"The earlier model also used {listed(lost)}, which this fit goes without."
    if changed := [drift for drift in changed if str(drift.column) in used]:
        yield f"{told(changed)} Such a column is fitted as it is, but had no say in matching the clusters."
    if earlier.weights.column and not model.weights:
        yield f"The earlier model was weighted by {earlier.weights.column!r}, which this table lacks."


def _unmerged(counted: Aggregates, table: Table) -> Aggregates:
    """Aggregates of a survey whose earlier rows were merged, brought to its known rows and effective size."""
    assert counted.rows is not None
    shares, scale = counted.sizes / counted.sizes.sum(), table.n_rows / counted.n_counted.sum()
    effective_size = 1 / (shares**2 / counted.evidence.clip(1e-300)).sum()
    # What only a few rows are known to have must not come to look common enough to be shared.
    rows = np.where(counted.rows < 5, counted.rows, np.rint(counted.rows * scale))
    return replace(counted, rows=rows, evidence=counted.evidence * table.weight / effective_size)


def _weighed_together(earlier: Table, table: Table, weights: Weights) -> Table:
    """A table of an earlier sample and a batch, with the evidence and row count of all the rows behind it."""
    rows, n_earlier = Rows.join(list(table.parts.each(lambda rows: rows))), len(earlier.sample)
    batch = settle(rows.weights[n_earlier:] * table.unit_weight)
    is_survey = earlier.is_survey or weights.is_survey or not np.allclose(batch, np.rint(batch), 1e-9, 0)
    total = earlier.weight * earlier.unit_weight + batch.sum()
    unit = float(earlier.weight * earlier.unit_weight**2 + (batch**2).sum()) / total if is_survey else 1.0

    def rescaled(rows: Rows) -> Rows:
        return replace(rows, given_weights=settle(rows.weights * (table.unit_weight / unit)))

    return replace(
        table,
        parts=MemoryParts([rescaled(rows)]),
        n_rows=earlier.n_rows + len(batch),
        weight=float(settle(np.array(total / unit))),
        sample=rescaled(table.sample),
        is_small=table.is_small and earlier.is_small,
        level_weights=[weights * (table.unit_weight / unit) for weights in table.level_weights],
        unit_weight=unit,
        is_survey=is_survey,
    )
