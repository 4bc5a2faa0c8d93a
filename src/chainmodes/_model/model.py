"""A fitted model, free of scikit-learn so that the command can use it."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._methods import Centres, Method, Run
from .._methods.loop import largest_first
from .._table import Rows, Schema, Table, write_frame
from .aggregates import Aggregates
from .labelling import Surprises, labels_of
from .population import Population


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
    is_small: bool = False
    """Whether the sample holds the whole table."""
    n_rows: int = 0
    counted: Aggregates | None = None
    """The aggregates, if they were read from a file or counted while all rows were at hand."""

    @cached_property
    def aggregates(self) -> Aggregates | None:
        """What describes the fitted clusters. It is counted on first use, so that a fit does not wait."""
        population = self.population()
        if self.counted or population is None:
            return self.counted
        return Aggregates.of(self.centres, population).scaled_to(self.sizes)

    def population(self) -> Population | None:
        """What is remembered of the fitted rows."""
        if self.sample is None:
            return None
        return Population.of_sample(self.schema, self.sample, self.is_small, self.n_rows)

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
    return model_of(method, table, method.fit(table, rng), **parameters)


def model_of(method: Method, table: Table, run: Run, **parameters: Any) -> Model:
    centres, sizes, cost = largest_first(run, table)
    return Model(
        method,
        table.schema,
        centres,
        sizes * table.unit_weight,
        cost * table.unit_weight,
        run.n_iter,
        (),
        parameters,
        table.sample,
        table.is_small,
        table.n_rows,
    )
