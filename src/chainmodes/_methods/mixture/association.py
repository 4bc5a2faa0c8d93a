"""Clusters that differ only in how their categories go together.

Chains always raise the likelihood, but they can absorb the very dependence that marks a cluster. So clusters
without chains are the rule, and these must show that those missed the point.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np

from ... import _progress
from ..._table import Rows
from ..centres import Labels
from .chance import CLEARLY
from .families import Categorical
from .families.base import remembered
from .families.chains import MOST_LEVELS, Evidence, Pairs, possible_pairs
from .families.coding import Coding
from .search import ROUGHLY, Fit, Search

_SCREENING_WORK = 100_000_000  # rows times pairs
_MOST_CANDIDATES = 1024
_N_STARTS = 8
_FAINT = 0.5  # nats per row; two equal clusters that two columns mark without fail gain 0.69


def by_association(search: Search, fit: Fit, n_runs: int | None = None) -> tuple[Search, Fit] | None:
    """A search with chains and its fit, if that explains clearly more than `fit` does."""
    for family in search.unfitted.of_type(Categorical):
        _progress.report("Looking for chains")
        if len(fit.centres) > 1 and (found := _Chaining(search, family, fit, n_runs).best()):
            return found
    return None


@dataclass(frozen=True, eq=False)
class _Chaining:
    search: Search
    family: Categorical
    fit: Fit
    n_runs: int | None

    def best(self) -> tuple[Search, Fit] | None:
        if not len(self._survey.candidates) or not (trials := list(self._trials())):
            return None
        rival = min(trials, key=self.search.rank)
        for _ in range(2):
            if self._chained(rival.centres.of_type(Categorical)[0].pairs).gain(rival) < self._standing / 2:
                return None
            chained, rival = self._grow(self.search.labels(rival))
            rival = chained.finish(rival)
        if chained.criterion(rival) < max(CLEARLY * self._standing, chained.penalty(rival)):
            return None
        return chained, rival if self.n_runs else chained.regrouped(rival)

    def _trials(self) -> Iterator[Fit]:
        """There are none if the fit is strong, and better than the whole table's forest is on its own."""
        search, chained, k = self.search, self._chained(self._survey.forest), len(self.fit.centres)
        n_starts = self.n_runs or _N_STARTS
        is_faint = self._standing < max(_FAINT * search.n_rows, search.penalty(self.fit))
        if len(self._survey.forest) and (is_faint or search.rank(chained.undivided) < search.rank(self.fit)):
            trials = (chained.begin(search.partitions.random(k, search.rng), k) for _ in range(n_starts))
            yield chained.finish(min(trials, key=search.rank), ROUGHLY)
        if is_faint:
            for _ in range(n_starts // 2):
                yield self._grow(search.partitions.local(k, search.rng))[1]

    def _grow(self, labels: Labels) -> tuple[Search, Fit]:
        """The first steps from a partition, with each part's own forest among the candidates."""
        rows, (coding, candidates, forest) = self.search.rows, self._survey
        own = Evidence.of_rows(coding, candidates, self.family.codes(rows), rows.weights, labels).chosen()
        chained = self._chained(np.unique(np.vstack([forest, own]), axis=0))
        return chained, chained.begin(labels, len(self.fit.centres))

    def _chained(self, pairs: Pairs) -> Search:
        family = Categorical.unfitted(self._survey.coding, self.family.weights, pairs)
        return replace(self.search, unfitted=self.search.unfitted.swapped(self.family, family))

    @cached_property
    def _survey(self) -> "_Survey":
        return remembered(_Survey.of, self.search.rows, self.family.coding)

    @cached_property
    def _standing(self) -> float:
        return self.search.gain(self.fit)


class _Survey(NamedTuple):
    """What the whole table says of chains, whatever its clusters."""

    coding: Coding
    """Chains take over from the columns that count once, as far as they can."""
    candidates: Pairs
    """All pairs or, if they are many, those that depend on each other most."""
    forest: Pairs

    @classmethod
    def of(cls, rows: Rows, coding: Coding) -> Self:
        def evidence(pairs: Pairs, rows: Rows) -> Evidence:
            codes, together = remembered(coding.encode, rows), np.zeros(len(rows), np.int32)
            return Evidence.of_rows(unconditioned, pairs, codes, rows.weights, together)

        pairs = possible_pairs(unconditioned := coding.unconditioned(MOST_LEVELS))
        if len(pairs) > _MOST_CANDIDATES:
            screened = evidence(pairs, some := rows.thin(max(_SCREENING_WORK // len(pairs), 256)))
            excess = (screened.information / some.weights.mean() - screened.n_parameters / 2)[0]
            strengths = excess / np.sqrt(screened.n_parameters[0] + 1)
            pairs = pairs[np.sort(np.argsort(-strengths, kind="stable")[:_MOST_CANDIDATES])]
        return cls(unconditioned, pairs, evidence(pairs, rows).chosen() if len(pairs) else pairs)
