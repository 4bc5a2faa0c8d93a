"""k-representatives (San, Huynh and Nakamori, 2004): a centre keeps the frequency of every level."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._saved import Saved
from .._table import Schema, Table
from .binning import Binning
from .cells import Cells
from .frequencies import Frequencies, no_counts, saved_tables
from .partitioning import Partitioning


class Representatives(Frequencies):
    def cell_costs(self) -> NDArray[np.float32]:
        """The share of the cluster's rows that have another level. A blank costs nothing."""
        return np.maximum(1 - self.cells.frequencies(self.counts), 0)


@dataclass(frozen=True)
class KRepresentativesMethod(Partitioning):
    name = "krepresentatives"

    def unfitted(self, table: Table) -> Representatives:
        schema, binning = table.schema, Binning.by_quantiles(table.schema, table.sample)
        cells, weights = Cells.of_columns(binning.n_levels), schema.weights_of(self.column_weights)
        return Representatives(schema, binning, cells, weights, *no_counts(schema, cells))

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Representatives:
        binning = Binning.restore(schema, state["edges"])
        cells = Cells.of_columns(binning.n_levels)
        return Representatives(schema, binning, cells, **saved_tables(schema, cells, n_clusters, state))
