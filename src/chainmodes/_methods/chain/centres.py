"""Clusters as frequencies of chains."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..._saved import Saved
from ..._table import Rows, Schema
from ..binning import Binning
from ..cells import Cells, Chain
from ..frequencies import Frequencies, no_counts, saved_counts
from .choice import Folding, check_size
from .history import History

SMOOTHING = 0.5


@dataclass(frozen=True, eq=False)
class ChainCentres(Frequencies):
    """A row costs the summed negative log of its chains' smoothed frequencies in the cluster."""

    folding: Folding
    smoothing: float
    history: History = field(default_factory=History)

    tolerance = 1e-4

    @classmethod
    def none(cls, schema: Schema, folding: Folding, chains: list[Chain], weights: NDArray) -> Self:
        """Centres with no clusters. A chain weighs as its average member.

        A column counts on its own only where no chain holds all its levels, so that none is dropped.
        """
        cells = _cells(folding, chains)
        alone = np.concatenate([weights, np.zeros(len(folding.kept))])
        alone[[j for chain in cells.chains[len(alone) :] for j in chain]] = 0
        all_weights = np.array([*alone, *(sum(weights[j] for j in chain) / len(chain) for chain in chains)])
        return cls(schema, folding.binning, cells, all_weights, *no_counts(schema, cells), folding, SMOOTHING)

    @property
    def n_columns(self) -> int:
        """The number of code columns, each of which is a chain of one at the head of `cells`."""
        return len(self.cells.n_levels)

    @property
    def chains(self) -> list[Chain]:
        """The chains proper, as positions among the used columns."""
        used = [*range(len(self.schema.used)), *self.folding.kept]
        return [tuple(used[j] for j in chain) for chain in self.cells.chains[self.n_columns :]]

    def codes(self, rows: Rows) -> NDArray:
        return self.folding.codes(rows)

    def cell_costs(self) -> NDArray[np.float32]:
        return np.maximum(-np.log(self.cells.frequencies(self.counts, self.smoothing) + np.float32(1e-37)), 0)

    def take(self, clusters: NDArray[np.integer]) -> Self:
        nodes = tuple(self.history.nodes[c] for c in clusters) if self.history.nodes else ()
        return replace(super().take(clusters), history=replace(self.history, nodes=nodes))

    def state(self) -> dict[str, Any]:
        return super().state() | {
            "folds": [{"column": j, "kept": codes} for j, codes in self.folding.kept.items()],
            "chains": self.chains,
            "smoothing": self.smoothing,
            "history": self.history.state(),
        }

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Self:
        binning, last, kept = Binning.restore(schema, state["edges"]), len(schema.used) - 1, {}
        for fold in state["folds"].entries():
            j = int(fold["column"].array(np.int64, (), 0, last))
            kept[j] = fold["kept"].array(np.int64, (None,), 1, binning.n_levels[j])
            fold.require(len(kept[j]) < binning.n_levels[j], "keeps too many levels")
        chains = [
            tuple(chain.array(np.int64, (None,), 0, last).tolist()) for chain in state["chains"].entries()
        ]
        state["chains"].require(all(len(chain) > 1 for chain in chains), "holds a chain of one column")
        folding = Folding(binning, kept)
        check_size(folding.read(chains), folding.n_levels, n_clusters)
        cells, history = _cells(folding, chains), History.restore(n_clusters, state["history"])
        counts = saved_counts(schema, cells, n_clusters, state)
        return cls(
            schema,
            binning,
            cells,
            counts[0],
            counts[1],
            counts[2],
            folding,
            state["smoothing"].number(1e-300),
            history,
        )


def _cells(folding: Folding, chains: list[Chain]) -> Cells:
    n_levels = folding.n_levels
    return Cells(n_levels, [(j,) for j in range(len(n_levels))] + folding.read(chains))
