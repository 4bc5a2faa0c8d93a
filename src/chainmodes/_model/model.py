"""A fitted model, free of scikit-learn so that the command can use it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._methods import Centres, Method
from .._methods.loop import largest_first
from .._table import Rows, Schema, Table, write_frame
from .labelling import Surprises, labels_of


@dataclass(frozen=True, eq=False)
class Model:
    method: Method
    schema: Schema
    centres: Centres
    sizes: NDArray[np.float64]
    """The weight of the fitted rows in each cluster, largest first."""
    cost: float
    n_iter: int
    names: tuple[str, ...] = ()
    """The clusters' names, if the user gave any."""
    parameters: dict[str, Any] = field(default_factory=dict)
    """The estimator's parameters beyond the method's settings, kept so that a loaded model can refit."""
    sample: Rows | None = None
    """The fitted table's sample, for `describe` and `partial_fit`. It is never written to a model file."""

    def centroids(self) -> Any:
        """One row per cluster in original values, as a frame of the fitted table's library."""
        return write_frame(self.schema.decode(self.centres.centroids()), self.schema.library)

    def label(self, table: Table) -> NDArray[np.int32]:
        """The cluster of every row of the fitted table."""
        return table.parts.gather(partial(labels_of, self.centres))

    def notices(self, table: Table) -> Iterator[str]:
        """What the user should know about this fit of `table`."""
        yield from table.notices
        asked, found = self.method.n_clusters, len(self.centres)
        if asked != "auto" and found < asked:
            cause = (
                f"has only {len(table.sample)} distinct rows"
                if len(table.sample) < asked
                else "supports no more"
            )
            yield f"Found {found} clusters, not {asked}: the table {cause}."
        if table.sample.is_blank().any():
            n_blank = table.parts.total(lambda rows: int(rows.is_blank().sum()))
            yield from Surprises({}, n_blank).notices()


def fit_model(method: Method, table: Table, rng: np.random.Generator, **parameters: Any) -> Model:
    run = largest_first(method.fit(table, rng), table)
    return Model(
        method,
        table.schema,
        run.centres,
        run.statistics.sizes,
        run.cost,
        run.n_iter,
        (),
        parameters,
        table.sample,
    )
