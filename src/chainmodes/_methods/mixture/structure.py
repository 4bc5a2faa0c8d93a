"""Which chains a table calls for.

Chains always raise the likelihood, but they can absorb the very dependence that marks a cluster. So clusters
without chains are the rule, and two kinds of rival must each show that those clusters missed the point.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ... import _progress
from ..centres import Labels
from .chains import Evidence, Pairs, possible_pairs
from .model import Mixture
from .search import Fit, Search

_SCREENING_WORK = 200_000_000  # rows times pairs
_MOST_CANDIDATES = 1024
_N_STARTS = 8
_CLEARLY = 1.4
_FAINT = 0.5  # nats per row; two equal clusters that two columns mark without fail gain 0.69


@dataclass(frozen=True, eq=False)
class Structure:
    search: Search
    blank: Mixture

    def best(self) -> Fit:
        fit = self.search.best(self.blank)
        if len(self._pairs) and len(fit.centres) > 1:
            _progress.report("Looking for chains")
            fit = self._without_echoes(fit) or fit
            fit = self._by_association(fit) or fit
        return fit

    def _without_echoes(self, fit: Fit) -> Fit | None:
        """Clusters in which a fact counts once, if `fit` rests on columns that merely repeat each other."""
        echoes = self._pooled.echoes()
        if not 0 < len(echoes) < self.blank.binning.n_lone / 2:  # what most columns repeat is the structure
            return None
        chained = self.blank.with_pairs(echoes)
        discounted = self.search.begin(chained, self.search.labels(fit), n_steps=0)
        if self._gain(fit) < _CLEARLY * self._gain(discounted):
            return None
        rival = self.search.best(chained)
        return rival if self._overturns(rival, self._dependence(discounted)) else None

    def _by_association(self, fit: Fit) -> Fit | None:
        """Clusters that differ in how columns go together, if they explain clearly more than `fit` does."""
        search, forest = self.search, self._pooled.chosen()
        trials = list(self._association_trials(fit, forest))
        if not trials:
            return None
        rival = min(trials, key=_priced)
        for _ in range(2):
            rival = search.finish(self._grow(search.labels(rival), forest))
        if not self._overturns(rival, self._gain(fit)):
            return None
        return rival if search.n_init else search.regrouped(rival)

    def _association_trials(self, fit: Fit, forest: Pairs) -> Iterator[Fit]:
        """There are none if `fit` is strong, and better than the whole table's forest is on its own."""
        search, chained = self.search, self.blank.with_pairs(forest)
        n_starts = search.n_init or _N_STARTS
        is_faint = self._gain(fit) < max(_FAINT * search.rows.weights.sum(), self._chance(fit))
        whole = search.begin(chained, self._together, n_steps=0, k=1)
        if len(forest) and (is_faint or _priced(whole) < _priced(fit)):
            yield search.race(chained, [search.partitions.random], n_starts)
        if is_faint:
            for _ in range(n_starts // 2):
                yield self._grow(search.partitions.local(search.rng), forest)

    def _grow(self, labels: Labels, forest: Pairs) -> Fit:
        """The first steps from a partition, with each part's own forest among the candidates."""
        own = Evidence.of_rows(self.blank.binning, self._candidates, self.search.rows, labels).chosen()
        return self.search.begin(self.blank.with_pairs(np.unique(np.vstack([forest, own]), axis=0)), labels)

    def _overturns(self, rival: Fit, standing: float) -> bool:
        return self._dependence(rival) > max(_CLEARLY * standing, self._chance(rival))

    def _gain(self, fit: Fit) -> float:
        """What the clusters explain that one cluster, with the same chains to pick from, does not."""
        return _priced(self.search.undivided(fit)) - _priced(fit)

    def _dependence(self, fit: Fit) -> float:
        """The gain without the part that several curves make by fitting a lone column better than one."""
        whole = self.search.undivided(fit)
        return self._gain(fit) - float(fit.centres.shape_gains(whole.centres, whole.statistics).sum())

    def _chance(self, fit: Fit) -> float:
        """The gain that the clusters' parameters must bring, by Hannan and Quinn's criterion."""
        return fit.centres.n_contrasts * float(np.log(np.log(self.search.rows.weights.sum() + 16)))

    @cached_property
    def _together(self) -> Labels:
        return np.zeros(len(self.search.rows), np.int32)

    @cached_property
    def _pairs(self) -> Pairs:
        return possible_pairs(self.blank.binning, self.blank.column_weights)

    @cached_property
    def _candidates(self) -> Pairs:
        """All pairs or, if they are many, those that depend on each other most in the whole table."""
        if len(self._pairs) <= _MOST_CANDIDATES:
            return self._pairs
        rows = self.search.rows.thin(max(_SCREENING_WORK // len(self._pairs), 256))
        screened = Evidence.of_rows(self.blank.binning, self._pairs, rows, self._together[: len(rows)])
        excess = (screened.information / rows.weights.mean() - screened.n_parameters / 2)[0]
        strengths = excess / np.sqrt(screened.n_parameters[0] + 1)
        return self._pairs[np.sort(np.argsort(-strengths, kind="stable")[:_MOST_CANDIDATES])]

    @cached_property
    def _pooled(self) -> Evidence:
        return Evidence.of_rows(self.blank.binning, self._candidates, self.search.rows, self._together)


def _priced(fit: Fit) -> float:
    return fit.cost + fit.centres.chain_price
