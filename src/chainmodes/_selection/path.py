"""Mixtures of 1, 2, 3, … clusters on the same rows, and what each of them earns."""

from dataclasses import dataclass, field

import numpy as np

from .. import _progress
from .._methods.centres import Labels
from .._methods.loop import converge
from .._methods.mixture.search import ROUGHLY, Fit, Search

_PATIENCE = 2
_FEW_ROWS = 256
_SLIGHT = 0.1  # as a share of the average cluster's gain


@dataclass(frozen=True, eq=False)
class Path:
    """Each fit is the best of a fresh start, a split of the fit below and a merge of the one above.

    A single search per number would leave some on poor optima, and the next would get their credit.
    """

    search: Search
    fits: dict[int, Fit] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.fits[1] = self.search.undivided

    def criteria(self) -> dict[int, float]:
        return {k: self.search.criterion(self.fits[k]) for k in sorted(self.fits)}

    def explore(self, least: int, most: int) -> None:
        """Fit up to `most` clusters, or past `least` until a few in a row have added next to nothing."""
        while any(k not in self.fits for k in range(2, most + 1)):
            _progress.report(None, k := self.grow(), most)
            criteria = self.criteria()
            best, steps = max(criteria, key=criteria.__getitem__), np.diff(list(criteria.values()))
            is_flat = steps[-_PATIENCE:].max() < _SLIGHT * criteria[best] / (k - 1)
            if k - least >= _PATIENCE and (k - best >= _PATIENCE or is_flat):
                break
        self.shrink()

    def extend(self, most: int) -> None:
        """Fit any numbers up to `most` that are still missing."""
        while any(k not in self.fits for k in range(2, most + 1)):
            self.grow()

    def grow(self) -> int:
        """Fit one cluster more than so far, and give that number."""
        search, k = self.search, 1 + next(k for k in self.fits if k + 1 not in self.fits)
        # Few columns make EM crawl, so its first steps tell little. But they leave few distinct rows.
        starts, is_slow = search.starts(), len(search.rows) < min(_FEW_ROWS, search.n_rows / 4)
        starts = starts if k <= 3 or search.is_chained else [starts[k % len(starts)]]
        starts += [search.partitions.random] * 2 * is_slow
        trials = [search.trial(start(k, search.rng), k, 5) for start in starts]
        trials += [search.split(self.fits[k - 1], *which, n_steps=5) for which in ((1, False), (0, True))]
        for trial in trials if is_slow else [min(trials, key=search.rank)]:
            self._offer(trial)
        return k

    def shrink(self) -> None:
        """Let each fit, from the top down, be bettered by a merge of the one above."""
        for k in sorted(self.fits, reverse=True)[:-2]:
            if k - 1 in self.fits:
                merged = converge(self.search.merged(self.fits[k]).centres, self.search.rows, 2)
                if self.search.rank(merged) < self.search.rank(self.fits[k - 1]):
                    self._offer(merged)

    def adopt(self, labels: Labels, k: int) -> None:
        """Take in a partition that a more thorough search has found."""
        self._offer(self.search.begin(labels, k, n_steps=1))

    def _offer(self, fit: Fit) -> None:
        finished, k = self.search.finish(fit, ROUGHLY), len(fit.centres)
        self.fits[k] = min(finished, self.fits.get(k, finished), key=self.search.rank)
