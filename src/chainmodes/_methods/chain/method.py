"""The settings of Chain k-modes, and its fit."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ... import _progress
from ..._saved import Saved
from ..._table import Rows, Schema, Table
from ..binning import Binning
from ..cells import Chain
from ..loop import Run, converge, converge_on
from ..method import Method, check_count
from ..prototypes import Prototypes, Space
from ..search import by_size, search_size
from ..starts import Rng
from .centres import ChainCentres
from .choice import Pooling, all_chains, check_size, named_chains, useful_chains
from .descent import Descent
from .history import History

_N_DESCENTS = 5
_N_FRESH = 2
_NEARLY_ALL = 0.98


@dataclass(frozen=True)
class ChainMethod(Method):
    n_clusters: Any = 8
    chain_length: int = 2
    chains: Any = "useful"
    switch_at: int = 10

    name = "chain"

    def __post_init__(self) -> None:
        super().__post_init__()
        check_count("chain_length", self.chain_length, least=2, most=12)
        check_count("switch_at", self.switch_at, most=100)

    def _check_n_clusters(self) -> None:
        if self.n_clusters != "auto":
            check_count("n_clusters", self.n_clusters, most=1000, alternative="'auto'")

    @property
    def _n_leaves(self) -> int:
        return self.switch_at if self.n_clusters == "auto" else max(self.switch_at, self.n_clusters)

    def fit(self, table: Table, rng: Rng) -> Run:
        return self.fitter(table)(rng)

    def fitter(self, table: Table) -> Callable[[Rng], Run]:
        return partial(self._fit, table, self._descent(table))

    def _fit(self, table: Table, descent: Descent, rng: Rng) -> Run:
        is_search = self.n_init == "auto"
        n_descents = int(np.clip(250 // self._n_leaves, 1, _N_DESCENTS) if is_search else self.n_init)
        _progress.report("Merging modes")
        runs: list[Run[ChainCentres]] = []
        for done in _progress.counted(range(n_descents), n_descents):
            # Merging is greedy. Splitting the best clusters so far lets a wrong merge be undone.
            if is_search and done >= _N_FRESH and self.n_clusters not in ("auto", self._n_leaves):
                leaves = descent.split(runs[0].centres, min(self._n_leaves, len(descent.rows)), rng)
            else:
                leaves = descent.merge_modes(descent.many_modes(self._n_leaves, rng), self._n_leaves)
            runs.append(self._cut(descent, leaves))
            if is_search and len(runs[-1].centres) < self._n_leaves:
                runs.append(descent.loosened(runs[-1]))
            if len(runs) > 1:
                runs = [min(runs, key=partial(self._rank, descent))]
        centres = runs[0].centres
        if self.n_clusters != "auto":
            centres = _with_merges(centres, descent.whole_tree(runs[0]))
        return self._finish(table, centres, descent)

    def _rank(self, descent: Descent, run: Run) -> tuple[int, float]:
        return len(run.centres) if self.n_clusters == "auto" else 0, -descent.evidence(run)

    def _finish(self, table: Table, centres: ChainCentres, descent: Descent) -> Run:
        """Go back from the descent's rows to the table's own, and reassign them until none moves."""
        if descent.rows is not table.sample:
            statistics = centres.count(table.sample, centres.assign(table.sample)[0], len(centres))
            centres = centres.update(statistics)
        if not table.is_small:
            centres = by_size(converge(centres, table.sample, self.max_iter, centres.tolerance))
        is_plain = table.is_small or self.n_init != "auto"
        return converge_on(table, centres, self.max_iter, None if is_plain else centres.tolerance)

    def _cut(self, descent: Descent, leaves: Run[ChainCentres]) -> Run[ChainCentres]:
        """Merge the leaves down to the wanted number of clusters."""
        if self.n_clusters != "auto":
            return deque(descent.merge_chains(leaves, self.n_clusters), maxlen=1)[0]
        cuts = list(descent.merge_chains(leaves, 1))
        run = cuts[_simplest(list(map(descent.evidence, cuts)))]
        return replace(run, centres=_with_merges(run.centres, cuts[-1].centres.history))

    def _descent(self, table: Table) -> Descent:
        schema, rows = table.schema, table.observations(size := search_size(self._n_leaves))
        if len(rows) < self._n_leaves:  # a few heavy rows may crowd out the rest
            rows = table.observations(len(table.sample))
        if (weight := rows.weights.sum()) > size:  # counted rows are searched as a sample of them would be
            rows = replace(rows, given_weights=rows.weights * (size / weight))
        weights = schema.weights_of(self.column_weights)
        binning = Binning.by_quantiles(schema, table.sample)
        pooling, chains = self._chains(schema, binning, rows, np.flatnonzero(weights).tolist())
        check_size(pooling.read(chains), pooling.n_levels, self._n_leaves)
        centres = ChainCentres.unfitted(schema, pooling, chains, weights)
        binned = Rows(pooling.codes(rows)[pooling.in_chains], rows.numbers[:0], rows.weights)
        modes = Prototypes.unfitted(
            Space.of_codes(pooling.n_levels[pooling.in_chains], schema.dtype, weights), weights > 0
        )
        return Descent(modes, centres, rows, binned, self.max_iter)

    def _chains(
        self, schema: Schema, binning: Binning, rows: Rows, columns: list[int]
    ) -> tuple[Pooling, list[Chain]]:
        if not (isinstance(self.chains, str) and self.chains in ("useful", "all")):
            chains = named_chains(self.chains, schema)
            return Pooling.of(binning, rows, max(map(len, chains), default=2)), chains
        pooling = Pooling.of(binning, rows, self.chain_length)
        length = max(2, min(self.chain_length, len(columns)))
        if self.chains == "all":
            return pooling, all_chains(columns, length)
        # A constant column would make chains that all clusters share, which blunts Fisher's test.
        return pooling, useful_chains([j for j in columns if binning.n_levels[j] > 1], length, pooling, rows)

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> ChainCentres:
        return ChainCentres.restore(schema, n_clusters, state)


def _with_merges(centres: ChainCentres, tree: History) -> ChainCentres:
    return replace(centres, history=History(tree.merges, centres.history.nodes))


def _simplest(evidence: list[float]) -> int:
    """Of cuts that end in one cluster, the last that has nearly all of the best one's gain in evidence.

    The very best often has one cluster more, of stray rows that happen to resemble each other.
    """
    gains = np.array(evidence) - evidence[-1]
    return int(np.flatnonzero(gains >= _NEARLY_ALL * gains.max())[-1])
