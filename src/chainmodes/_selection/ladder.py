"""Quick mixtures of 1, 2, 3, … clusters on the same rows: the models by which a number is judged."""

from dataclasses import dataclass, field
from itertools import combinations
from typing import Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from .._methods.centres import Labels
from .._methods.loop import Run, converge
from .._methods.mixture import Mixture
from .._methods.mixture.starts import Partitions
from .._table import Rows, Table

_RARE = 0.02
_TRIAL_STEPS = 6
_MOST_STEPS = 40
_TOLERANCE = 3e-4  # nats per row


@dataclass(frozen=True, eq=False)
class Ladder:
    """Each rung is the best of a few fresh starts, a split of the rung below and a merge of the one above.

    A single search per number would leave some rungs on poor optima, and the next would get their credit.
    """

    blank: Mixture
    rows: Rows
    rng: Generator
    rungs: dict[int, Run[Mixture]] = field(default_factory=dict)

    @classmethod
    def of(cls, blank: Mixture, table: Table, rng: Generator) -> Self:
        ladder = cls(blank, blank.binning.binned(table.sample, 1.0), rng)
        ladder.rungs[1] = ladder._start(np.zeros(len(table.sample), np.int32), 1, n_steps=0)
        return ladder

    def climb(self, k: int) -> None:
        """Add rung k, on top of rung k − 1 if that is there."""
        partitions = Partitions.of(self.blank, self.rows, k)
        # Chains tell clusters apart by no distance, so starts that rest on one would mislead them.
        starts = [partitions.random] * 3 if len(self.blank.pairs) else [partitions.compact]
        labellings = [start(self.rng) for start in starts]
        labellings += (
            self._splits(self.rungs[k - 1]) if k - 1 in self.rungs else [partitions.random(self.rng)]
        )
        self._offer(min((self._start(labels, k) for labels in labellings), key=_cost))

    def descend(self) -> None:
        """Let each rung, from the top down, be bettered by a merge of the one above."""
        for k in range(max(self.rungs), 2, -1):
            merged = converge(self._merged(self.rungs[k]), self.rows, 2)
            if _cost(merged) < _cost(self.rungs[k - 1]):
                self._offer(merged)

    def adopt(self, labels: Labels, k: int) -> None:
        """Take in a partition that a more thorough search has found."""
        self._offer(self._start(labels, k, n_steps=1))

    def _offer(self, run: Run[Mixture]) -> None:
        tolerance = _TOLERANCE * len(self.rows) / max(run.cost, 1e-9)
        finished = converge(run.centres.update(run.statistics), self.rows, _MOST_STEPS, tolerance)
        k = len(finished.centres)
        self.rungs[k] = min(finished, self.rungs.get(k, finished), key=_cost)

    def _start(self, labels: Labels, k: int, n_steps: int = _TRIAL_STEPS) -> Run[Mixture]:
        return converge(self.blank.update(self.blank.count(self.rows, labels, k)), self.rows, n_steps)

    def _splits(self, run: Run[Mixture]) -> list[Labels]:
        """A new cluster of the looser half of the loosest one; and one of the worst rows, for a rare kind."""
        (labels, costs), k = run.centres.assign(self.rows), np.int32(len(run.centres))
        means = np.bincount(labels, costs, k) / np.maximum(np.bincount(labels, minlength=k), 1)
        loosest = (run.statistics.sizes * (means - means.min() + 1)).argmax()
        is_loose = (labels == loosest) & (costs > means[loosest])
        return [np.where(is_new, k, labels) for is_new in (is_loose, costs >= np.quantile(costs, 1 - _RARE))]

    def _merged(self, run: Run[Mixture]) -> Mixture:
        """With the two clusters made one whose counts lose the least likelihood by it."""
        counts, clusters = run.statistics.counts, np.arange(len(run.centres))
        n_chains = len(self.blank.cells.chains)

        def likelihood(cells: NDArray[np.float64]) -> float:
            size = cells.sum() / n_chains + 1e-300
            return float((cells * np.log(cells + 1e-300)).sum() - (n_chains - 1) * size * np.log(size))

        apart = list(map(likelihood, counts))
        u, v = min(
            combinations(range(len(counts)), 2),
            key=lambda pair: apart[pair[0]] + apart[pair[1]] - likelihood(counts[pair[0]] + counts[pair[1]]),
        )
        groups = np.unique(np.where(clusters == v, u, clusters), return_inverse=True)[1]
        return run.centres.update(run.statistics.pooled(groups))


def _cost(run: Run[Mixture]) -> float:
    return run.cost + (run.centres.chain_price if len(run.centres.pairs) else 0)
