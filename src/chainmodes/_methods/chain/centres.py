"""Clusters as frequencies of chains."""

from dataclasses import dataclass, field, replace
from itertools import combinations
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..._kernels.shrinkage import shrunk_frequencies
from ..._saved import Saved
from ..._table import Rows, Schema
from ..binning import Binning
from ..cells import Cells, Chain
from ..frequencies import Frequencies, no_counts, saved_tables
from .choice import Pooling, check_size
from .history import History

_CELL_PRIOR = 5.0  # a table of counts is commonly trusted from five rows a cell
_MOST_LINKED = 512


@dataclass(frozen=True, eq=False)
class ChainCentres(Frequencies):
    """A row costs the summed negative log of its chains' smoothed frequencies in the cluster."""

    pooling: Pooling
    history: History = field(default_factory=History)
    level_prior: float = 0.5

    tolerance = 1e-4

    @classmethod
    def unfitted(cls, schema: Schema, pooling: Pooling, chains: list[Chain], weights: NDArray) -> Self:
        """Centres with no clusters. A chain weighs as its average member.

        A column counts on its own only where no chain holds all its levels, so that none is dropped.
        """
        cells = _cells(pooling, chains)
        alone = np.concatenate([weights, np.zeros(len(pooling.kept))])
        alone[[j for chain in cells.chains[len(alone) :] for j in chain]] = 0
        all_weights = np.array([*alone, *(sum(weights[j] for j in chain) / len(chain) for chain in chains)])
        return cls(schema, pooling.binning, cells, all_weights, *no_counts(schema, cells), pooling)

    @property
    def n_columns(self) -> int:
        """The number of code columns, each of which is a chain of one at the head of `cells`."""
        return len(self.cells.n_levels)

    @property
    def chains(self) -> list[Chain]:
        """The chains proper, as positions among the used columns."""
        used = self.used_columns()
        return [tuple(used[j] for j in chain) for chain in self.cells.chains[self.n_columns :]]

    def linked_columns(self) -> list[tuple[int, int]]:
        return list(
            dict.fromkeys(pair for chain in self.chains[:_MOST_LINKED] for pair in combinations(chain, 2))
        )

    def used_columns(self) -> list[int]:
        return [*super().used_columns(), *self.pooling.kept]

    def codes(self, rows: Rows) -> NDArray:
        return self.pooling.codes(rows)

    def cell_costs(self) -> NDArray[np.float32]:
        """Without shrinkage a row's own count in sparse cells would hold it in whatever cluster it has."""
        shares = self.counts.T.astype(np.float32, order="C")
        shrunk_frequencies(shares, shares.ravel(), self.cells.layout, self.level_prior, _CELL_PRIOR)
        return -np.log(shares.clip(1e-37, 1, out=shares), out=shares).T

    def take(self, clusters: NDArray[np.integer]) -> Self:
        nodes = tuple(self.history.nodes[c] for c in clusters) if self.history.nodes else ()
        return replace(super().take(clusters), history=replace(self.history, nodes=nodes))

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "pools": [{"column": j, "kept": codes} for j, codes in self.pooling.kept.items()],
            "chains": self.chains,
            "history": self.history.state(),
        }

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Self:
        pooling, cells = saved_cells(schema, n_clusters, state)
        history = History.restore(n_clusters, state["history"])
        tables = saved_tables(schema, cells, n_clusters, state)
        return cls(schema, pooling.binning, cells, pooling=pooling, history=history, **tables)


def saved_cells(schema: Schema, n_clusters: int, state: Saved) -> tuple[Pooling, Cells]:
    binning, last, kept = Binning.restore(schema, state["edges"]), len(schema.used) - 1, {}
    for pool in state["pools"].entries():
        j = int(pool["column"].array(np.int64, (), 0, last))
        kept[j] = pool["kept"].array(np.int64, (None,), 1, binning.n_levels[j])
        pool.require(len(kept[j]) < binning.n_levels[j], "keeps too many levels")
    chains = [tuple(chain.array(np.int64, (None,), 0, last).tolist()) for chain in state["chains"].entries()]
    state["chains"].require(all(len(chain) > 1 for chain in chains), "holds a chain of one column")
    pooling = Pooling(binning, kept)
    check_size(pooling.read(chains), pooling.n_levels, n_clusters)
    return pooling, _cells(pooling, chains)


def _cells(pooling: Pooling, chains: list[Chain]) -> Cells:
    n_levels = pooling.n_levels
    return Cells(n_levels, [(j,) for j in range(len(n_levels))] + pooling.read(chains))
