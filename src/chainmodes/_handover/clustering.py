"""All that tables and typing tools know of a model: its columns, its clusters' names, and how it labels."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .._describe.describing import cluster_names
from .._model import Model
from .._model.labelling import labels_of
from .._model.reading import as_fitted
from .._table import Column, Name, Rows, Schema


@dataclass(frozen=True, eq=False)
class Clustering:
    schema: Schema
    names: tuple[str, ...]
    label_fitted: Callable[[Rows], NDArray[np.int32]]

    @classmethod
    def of(cls, model: Model) -> Self:
        return cls(model.schema, cluster_names(model), partial(labels_of, model.centres))

    def __len__(self) -> int:
        return len(self.names)

    def label(self, rows: Rows) -> NDArray[np.int32]:
        """The rows may have profiled columns after the fitted ones."""
        return self.label_fitted(as_fitted(self.schema, rows))

    def is_fitted(self, column: Column) -> bool:
        return column.name in self._used

    def place_of(self, column: Column) -> int:
        """Where a column stands in the user's table."""
        return self._places.get(column.name, self._places.get(column.inputs[0], len(self._places)))

    @cached_property
    def _used(self) -> set[Name]:
        return {column.name for column in self.schema.used}

    @cached_property
    def _places(self) -> dict[Name, int]:
        return {column.name: place for place, column in enumerate(self.schema.columns)}
