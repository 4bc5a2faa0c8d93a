"""The settings of Chain k-modes, and its fit."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from math import lgamma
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
from ..representatives import KRepresentativesMethod
from ..search import search_size
from ..starts import Rng
from .centres import ChainCentres
from .choice import Pooling, all_chains, check_size, named_chains, useful_chains
from .descent import Descent
from .history import History

_N_DESCENTS = 4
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
        n_descents = _N_DESCENTS if self.n_init == "auto" else int(self.n_init)
        _progress.report("Merging modes")
        runs = []
        for _ in _progress.counted(range(n_descents), n_descents):
            leaves = descent.merge_modes(descent.many_modes(self._n_leaves, rng), self._n_leaves)
            runs.append(self._cut(descent, leaves))
        if self.n_init == "auto" and self.n_clusters != "auto":
            runs.append(self._cut(descent, self._rival(table, descent, rng)))
        if self.n_clusters == "auto":
            best = min(runs, key=lambda run: (len(run.centres), run.cost))
        else:
            best = min(runs, key=lambda run: run.cost)
        return self._finish(table, best.centres, descent)

    def _rival(self, table: Table, descent: Descent, rng: Rng) -> Run[ChainCentres]:
        """Greedy merging can join the wrong clusters early, so a direct search for k competes with it."""
        direct = KRepresentativesMethod(self.n_clusters, column_weights=self.column_weights)
        centres = direct.fit(table.of_rows(descent.rows), rng).centres
        return descent.from_labels(centres.assign(descent.rows)[0], len(centres))

    def _finish(self, table: Table, centres: ChainCentres, descent: Descent) -> Run:
        """Go back from the descent's rows to the table's own, and reassign them until none moves."""
        if descent.rows is not table.sample:
            statistics = centres.count(table.sample, centres.assign(table.sample)[0], len(centres))
            centres = centres.update(statistics)
        if not table.is_small:
            centres = converge(centres, table.sample, self.max_iter, centres.tolerance).centres
        is_plain = table.is_small or self.n_init != "auto"
        return converge_on(table, centres, self.max_iter, None if is_plain else centres.tolerance)

    def _cut(self, descent: Descent, leaves: Run[ChainCentres]) -> Run[ChainCentres]:
        """Merge the leaves down to one, and keep the step with the wanted number of clusters."""
        fewest = 1 if self.n_clusters == "auto" else self.n_clusters
        merges, cuts = [], [(leaves, list(range(len(leaves.centres))))]
        for merge, run, nodes in descent.merge_chains(leaves, fewest):
            merges.append(merge)
            if len(nodes) >= fewest:
                cuts.append((run, nodes))
        run, nodes = cuts[_simplest([run for run, _ in cuts]) if self.n_clusters == "auto" else -1]
        history = History(tuple(merges), tuple(nodes))
        return replace(run, centres=replace(run.centres, history=history))

    def _descent(self, table: Table) -> Descent:
        schema, rows = table.schema, table.observations(search_size(self._n_leaves))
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
        if "costs" not in state.of_type(dict):
            from ..format_1 import upgraded_centres

            state = Saved(upgraded_centres(cls.name, schema, n_clusters, state), state.path)
        return ChainCentres.restore(schema, n_clusters, state)


def _simplest(cuts: list[Run[ChainCentres]]) -> int:
    """Of cuts that end in one cluster, the last that has nearly all of the best one's gain in evidence.

    The very best often has one cluster more, of stray rows that happen to resemble each other.
    """
    gains = np.array([_evidence(run) for run in cuts]) - _evidence(cuts[-1])
    return int(np.flatnonzero(gains >= _NEARLY_ALL * gains.max())[-1])


def _evidence(run: Run[ChainCentres]) -> float:
    """The log-probability of a partition and its rows, columns being independent within clusters.

    Frequencies are integrated out under uniform priors, which makes this the exact form of the ICL
    criterion (Biernacki, Celeux and Govaert, 2010).
    """
    centres, log_gamma = run.centres, np.vectorize(lgamma)

    def log_probability(counts: Any) -> float:
        n_levels = counts.shape[-1]
        by_cluster = lgamma(n_levels) - log_gamma(counts.sum(axis=-1) + n_levels)
        return float(log_gamma(counts + 1).sum() + by_cluster.sum())

    columns = (centres.cells.of_chain(run.statistics.counts, j)[:, 1:] for j in centres.pooling.in_chains)
    return log_probability(run.statistics.sizes) + sum(map(log_probability, columns))
