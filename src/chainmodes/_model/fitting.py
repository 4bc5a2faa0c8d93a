"""The one way from a source of rows to a model, behind `fit`, `select_k` and the command."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._methods import Method, Run
from .._methods.loop import largest_first
from .._selection.choosing import Chooser
from .._selection.stability import with_clusters
from .._table import Table
from .aggregates import Aggregates
from .labelling import Unknowns, labels_of
from .model import Model
from .reading import fitted_table
from .weights import UNWEIGHTED, Weights


@dataclass(frozen=True, eq=False)
class Fit:
    """A model, while the rows that it was fitted on are at hand."""

    model: Model
    table: Table
    chooser: Chooser | None = None
    """What chose the number of clusters, unless that was given."""

    @classmethod
    def of(
        cls,
        method: Method,
        table: Table,
        rng: np.random.Generator,
        ks: list[int] | None = None,
        weights: Weights = UNWEIGHTED,
        **parameters: Any,
    ) -> Self:
        """Fit the method's number of clusters, or the best of `ks`."""
        if ks is None:
            return cls(_model_of(method, table, method.fit(table, rng), weights, parameters), table)
        chooser = Chooser(method, table, ks, rng)
        method = with_clusters(method, chooser.choice.best_k)
        return cls(_model_of(method, table, chooser.run, weights, parameters), table, chooser)

    def labels(self) -> NDArray[np.int32]:
        return self.table.parts.gather(partial(labels_of, self.model.centres))

    def notices(self) -> Iterator[str]:
        """What the user should know about this fit."""
        table = self.table
        yield from table.notices
        asked, found = self.model.method.n_clusters, len(self.model.centres)
        if asked != "auto" and found < asked:
            n_distinct = len(table.sample)
            cause = f"has only {n_distinct} distinct rows" if n_distinct < asked else "supports no more"
            yield f"Found {found} clusters, not {asked}: the table {cause}."
        if table.sample.is_blank().any():
            yield from Unknowns({}, table.parts.total(lambda rows: int(rows.is_blank().sum()))).notices()


def _model_of(method: Method, table: Table, run: Run, weights: Weights, parameters: dict[str, Any]) -> Model:
    centres, sizes, cost = largest_first(run, table)
    # The real rows behind survey weights can only be counted while they are at hand.
    counted = Aggregates.of(centres, table.schema, table) if table.is_survey else None
    return Model(
        method=method,
        schema=table.schema,
        centres=centres,
        sizes=sizes * table.unit_weight,
        row_counts=counted.n_counted if counted else np.rint(sizes),
        n_rows=table.n_rows,
        effective_size=table.weight,
        weights=weights.remembered(table.is_survey),
        cost=cost * table.unit_weight,
        n_iter=run.n_iter,
        parameters=parameters,
        table=fitted_table(table.schema, table),
        counted=counted,
    )
