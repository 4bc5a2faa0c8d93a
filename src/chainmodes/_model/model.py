"""A fitted model, free of scikit-learn so that the command can use it."""

from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .._engines import Threads
from .._errors import InputError
from .._methods import Centres, Method
from .._sources import Source
from .._table import Name, Rows, Schema, Table, find_columns, write_frame
from .aggregates import Aggregates
from .baseline import Baseline, Tally
from .drift import Drift, Unseen, column_drift
from .reading import read_table_under
from .weights import UNWEIGHTED, Weights


@dataclass(frozen=True, eq=False)
class Model:
    method: Method
    schema: Schema
    centres: Centres
    sizes: NDArray[np.float64]
    """The weight of the fitted rows in each cluster, as the user weighs them."""
    row_counts: NDArray[np.float64]
    """The fitted rows in each cluster, whatever their survey weights."""
    n_rows: int
    effective_size: float
    """How many unweighted rows would be as much evidence as the fitted ones."""
    weights: Weights
    cost: float
    n_iter: int
    names: tuple[str, ...] = ()
    """The clusters' names, if the user gave any."""
    parameters: dict[str, Any] = field(default_factory=dict)
    """The estimator's parameters beyond the method's settings, kept so that a loaded model can refit."""
    table: Table | None = None
    """The fitted table's sample, for `describe` and `partial_fit`. It is never written to a model file."""
    counted: Aggregates | None = None
    """The aggregates, if they were read from a file or counted while all rows were at hand."""
    tallied: Baseline | None = None
    """The baseline, likewise."""
    ignored: tuple[Name, ...] = ()
    """The columns that later rows go without, as if they were blank."""

    @cached_property
    def baseline(self) -> Baseline | None:
        """What the fitted columns held, with which later rows are compared."""
        if self.tallied or self.table is None:
            return self.tallied
        return Baseline.of_sample(self.schema, self.table.sample)

    @cached_property
    def aggregates(self) -> Aggregates | None:
        """What describes the fitted clusters. It is counted on first use, so that a fit does not wait."""
        if self.counted or self.table is None:
            return self.counted
        return Aggregates.of(self.centres, self.schema, self.table, has_all_rows=False).scaled_to(self.sizes)

    @cached_property
    def weightless(self) -> frozenset[Name]:
        """The used columns that have no say in the clusters, such as those outside a view."""
        given = self.method.column_weights
        weights = self.schema.weights_of(None if isinstance(given, str) else given)
        return frozenset(
            column.name for column, weight in zip(self.schema.used, weights, strict=True) if not weight
        )

    def centroids(self) -> Any:
        """One row per cluster in original values, as a frame of the fitted table's library."""
        return write_frame(self.schema.decode(self.centres.centroids()), self.schema.library)

    def weights_for(self, source: Source, given: Weights = UNWEIGHTED) -> Weights:
        """The given weights, or else the fitted weight column if `source` has it."""
        column = self.weights.column
        is_found = not given and column and column in source.names()
        return replace(self.weights, is_optional=True) if is_found else given

    def read(
        self, source: Source, threads: Threads, profile: Sequence[Name] = (), weights: Weights = UNWEIGHTED
    ) -> AbstractContextManager[Table]:
        """Any rows under the fitted schema, followed by the columns in `profile`."""
        weights = self.weights_for(source, weights)
        return read_table_under(self.schema, source, threads, profile, weights, self.ignored)

    def ignoring(self, columns: Iterable[Name]) -> Self:
        """The model that goes without these columns too. They may be patterns."""
        wanted = {*find_columns(columns, self.schema.names), *self.ignored}
        if wanted >= self.schema.inputs.keys():
            raise InputError("The model cannot go without all of its columns.")
        return replace(self, ignored=tuple(name for name in self.schema.inputs if name in wanted))

    def drift_in(self, tally: Tally, n_rows: int, unseen: Unseen | None) -> list[Drift]:
        found = column_drift(self.baseline, tally, n_rows, unseen) if self.baseline else ()
        counted = (drift for drift in found if drift.column not in self.weightless)
        return [drift for drift in counted if set(self.ignored).isdisjoint(self.inputs_of(drift.column))]

    def unusable_in(self, rows: Rows) -> list[Drift]:
        """What would be refused in rows that are encoded already."""
        drift = self.drift_in(self.baseline.ruler.tally(rows), len(rows), None) if self.baseline else []
        return [each for each in drift if each.is_refused]

    def inputs_of(self, *used: Name) -> list[Name]:
        """The user's columns behind some used ones: themselves, or those from which they are derived."""
        return list(dict.fromkeys(name for column in used for name in self._derived.get(column, (column,))))

    @cached_property
    def _derived(self) -> dict[Name, tuple[Name, ...]]:
        return {
            column.name: column.inputs for column in self.schema.used if column.name not in self.schema.inputs
        }
