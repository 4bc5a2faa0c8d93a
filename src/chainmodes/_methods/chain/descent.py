"""The three stages of Chain k-modes, run on a bounded set of rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..._kernels.homogeneity import closest_pairs
from ..._table import Rows
from ..centres import Labels, Statistics
from ..loop import Run, converge
from ..prototypes import Prototypes
from ..starts import Rng, shuffled
from .centres import ChainCentres
from .history import History
from .similarity import CountTests, Similarities

_SEED_ROWS = 300
_SEED_CELLS = 300_000  # merging compares every two modes in every column
_SHARE_FOR_THRESHOLD = 0.3
_LOOSE_PRIOR = 0.05  # of an average cluster's rows
_TOLERANCE = 1e-3  # between merges, where the last few rows to move decide nothing


@dataclass(frozen=True, eq=False)
class Descent:
    """`modes` and `chains` have no clusters yet. `binned` is `rows` as code columns, which k-modes reads."""

    modes: Prototypes
    chains: ChainCentres
    rows: Rows
    binned: Rows
    max_iter: int

    def many_modes(self, at_least: int, rng: Rng) -> Prototypes:
        """Stage 1: in a small sample, a row that is not like any mode so far starts a new one."""
        n_seeds = max(min(_SEED_ROWS, _SEED_CELLS // len(self.binned.codes)), 2 * at_least)
        seeds = self.binned.take(shuffled(self.binned.weights, rng)[:n_seeds])
        mismatches = self._unweighted.around(seeds).distances(seeds)
        matches = np.count_nonzero(seeds.codes[self._unweighted.space.mismatch > 0], axis=0) - mismatches.T
        np.fill_diagonal(matches, 0)
        best = matches[: math.ceil(_SHARE_FOR_THRESHOLD * len(seeds))].max(axis=1)
        threshold = math.ceil(best.mean())
        while len(leaders := _leaders(matches >= threshold)) < min(at_least, len(seeds)):
            threshold += 1
        return self.modes.around(seeds.take(leaders))

    def merge_modes(self, modes: Prototypes, down_to: int) -> Run[ChainCentres]:
        """Stage 2: k-modes, merging the clusters whose level counts differ least by the G test."""
        while len(modes) > down_to:
            statistics = converge(modes, self.binned, max_iter=1).statistics
            losses = self._tests.pooling_losses(modes.space.cells, statistics.counts)
            # A third of the surplus at a time keeps the passes few, yet the last merges come one by one.
            pairs = closest_pairs(losses, max(1, (len(modes) - down_to) // 3))
            modes = modes.update(_merged(statistics, *pairs))
        modes = converge(modes, self.binned, self.max_iter).centres
        return self._from_labels(modes.assign(self.binned)[0], len(modes))

    def split(self, centres: ChainCentres, n_leaves: int, rng: Rng) -> Run[ChainCentres]:
        """Leaves to merge anew: each cluster dealt at random into parts, whose rows are then reassigned."""
        labels = centres.assign(self.rows)[0]
        sizes, n_parts = np.bincount(labels, self.rows.weights, len(centres)), np.ones(len(centres), np.int32)
        for _ in range(n_leaves - len(centres)):
            n_parts[(sizes / n_parts).argmax()] += 1
        parts = (n_parts.cumsum() - n_parts)[labels] + rng.integers(n_parts[labels])
        return self._from_labels(parts.astype(np.int32), n_leaves)

    def merge_chains(self, run: Run[ChainCentres], down_to: int) -> Iterator[Run[ChainCentres]]:
        """Stage 3: merge the two most similar clusters by Fisher's test and reassign, again and again.

        Yields the run that it is given and the run after each merge, each with its history so far.
        """
        yield run
        similarities = self._similarities(run)
        while len(run.centres) > down_to:
            u, v, similarity = similarities.merge_closest()
            run = self._reassign(_merged(run.statistics, u, v), run.centres.history.merged(u, v, similarity))
            similarities.update(run.statistics.counts)
            yield run

    def loosened(self, run: Run[ChainCentres]) -> Run[ChainCentres]:
        """The run after heavier smoothing, which lets rows join clusters that lack their levels."""
        smoothed = replace(run.centres, level_prior=_LOOSE_PRIOR * run.statistics.sizes.mean())
        return self._reassign(
            converge(smoothed, self.rows, self.max_iter, _TOLERANCE).statistics, run.centres.history
        )

    def whole_tree(self, run: Run[ChainCentres]) -> History:
        """The run's history, continued down to one cluster while every row stays where it is."""
        similarities, history = self._similarities(run), run.centres.history
        while len(history.nodes) > 1:
            history = history.merged(*similarities.merge_closest())
        return history

    def evidence(self, run: Run[ChainCentres]) -> float:
        """The log-probability of a partition and its rows, columns being independent within clusters.

        This is the exact form of the ICL criterion (Biernacki, Celeux and Govaert, 2010). Unlike the cost,
        it counts each column once, and does not favour clusters of equal size.
        """
        space, labels = self.modes.space, run.centres.assign(self.rows)[0]
        statistics = self.modes.count(self.binned, labels, len(run.centres))
        return self._tests.log_marginal(space.cells, statistics, space.mismatch / space.mismatch.max())

    def _similarities(self, run: Run[ChainCentres]) -> Similarities:
        return Similarities(self._tests, self.chains.cells, run.statistics.counts)

    @cached_property
    def _tests(self) -> CountTests:
        return CountTests(float(self.rows.weights.sum()), int(self.modes.space.cells.n_levels.max()))

    @cached_property
    def _unweighted(self) -> Prototypes:
        space = self.modes.space
        return replace(self.modes, space=replace(space, mismatch=np.sign(space.mismatch)))

    def _from_labels(self, labels: Labels, n_leaves: int) -> Run[ChainCentres]:
        return self._reassign(
            self.chains.count(self.rows, labels, n_leaves), History((), tuple(range(n_leaves)))
        )

    def _reassign(self, statistics: Statistics, history: History) -> Run[ChainCentres]:
        centres = replace(self.chains, counts=statistics.counts, sums=statistics.sums, history=history)
        return converge(centres, self.rows, self.max_iter, _TOLERANCE)


def _merged(statistics: Statistics, first: int | NDArray, second: int | NDArray) -> Statistics:
    """The statistics after each of the clusters `second` has joined its earlier partner in `first`."""
    stays = np.ones(len(statistics.sizes), bool)
    stays[second] = False
    merged, at = statistics.take(np.flatnonzero(stays)), stays.cumsum()[first] - 1
    merged.sizes[at] += statistics.sizes[second]
    merged.counts[at] += statistics.counts[second]
    merged.sums[at] += statistics.sums[second]
    return merged


def _leaders(is_like: NDArray[np.bool_]) -> list[int]:
    leaders, is_covered = [], np.zeros(len(is_like), bool)
    for row, likes in enumerate(is_like):
        if not is_covered[row]:
            leaders.append(row)
            is_covered |= likes
    return leaders
