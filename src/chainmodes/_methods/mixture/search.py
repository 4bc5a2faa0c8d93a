"""The best clusters that EM finds with given families, and the one criterion by which fits are compared."""

import sys
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle, islice
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ... import _progress
from ..._table import Rows
from ..centres import Labels, total_cost
from ..loop import Run, converge
from ..starts import Rng, shuffled
from .families import Categorical
from .families.base import SearchRows
from .model import Mixture
from .starts import Partitions, Start

Fit = Run[Mixture]

TOLERANCE = 1e-4  # nats per row
ROUGHLY = 5e-4
_TRIAL_STEPS = 8
_N_STARTS = 6
_N_FINALISTS = 3
_MOST_STEPS = 60  # of a run that is only compared with others
_OPENING = 0.5  # the least smoothing with which a run opens
_NEARLY = 0.05  # as a share of the gain over one cluster
_HANDFUL = 10
_WORST_SHARE = 0.04
MANY = 100  # clusters, beyond which every pass is so dear that the search makes do with fewer


@dataclass(frozen=True, eq=False)
class Search:
    unfitted: Mixture
    rows: Rows
    """Their weights count observations."""
    partitions: Partitions
    max_iter: int
    rng: Rng

    @classmethod
    def of(cls, mixture: Mixture, rows: Rows, most_clusters: int, max_iter: int, rng: Rng) -> Self:
        """A search with the families of `mixture`, whose clusters play no part."""
        rows = SearchRows.of(rows)
        return cls(mixture, rows, Partitions.of(mixture, rows, most_clusters), max_iter, rng)

    @cached_property
    def n_rows(self) -> float:
        return float(self.rows.weights.sum())

    # The criterion

    def rank(self, fit: Fit) -> tuple[int, float]:
        """Lower is better. A cluster that wins no row is a twin of another, however likely the fit."""
        chains = sum(family.forests.n_parameters.sum() for family in fit.centres.of_type(Categorical))
        return int((fit.statistics.sizes == 0).sum()), fit.cost + float(chains * np.log(self.n_rows + 2) / 2)

    def gain(self, fit: Fit) -> float:
        """What the clusters explain that one cluster of the same families does not."""
        return self.rank(self.undivided)[1] - self.rank(fit)[1]

    def criterion(self, fit: Fit) -> float:
        return self.gain(fit) - self.penalty(fit)

    def penalty(self, fit: Fit) -> float:
        """Half of what BIC asks of an effective parameter, and no less than AIC does.

        BIC's own merges small clusters that are plain to see, as it assumes that every row bears on every
        parameter. A cluster of a handful of rows pays twice, since any table has some odd rows that are
        alike.
        """
        k, sizes = len(fit.centres), fit.statistics.sizes
        n_handfuls = np.count_nonzero(sizes < min(_HANDFUL, self.n_rows / (4 * k)))
        per_parameter = max(1.0, float(np.log(self.n_rows)) / 4)
        return fit.centres.n_contrasts * per_parameter * float(1 + n_handfuls / max(k - 1, 1))

    def noise(self, fit: Fit) -> float:
        """How far chance moves a fitted likelihood: as it moves half a χ²."""
        return float(np.sqrt(fit.centres.n_contrasts / 2)) * min(fit.centres.smoothing, 1)

    def beats(self, fit: Fit, other: Fit) -> bool:
        n_twins, cost = self.rank(fit)
        return (n_twins, cost + self.noise(fit)) < self.rank(other)

    # Runs

    def begin(self, labels: Labels, k: int, n_steps: int = _TRIAL_STEPS) -> Fit:
        """The first steps from a partition. They ignore the tolerance, since EM can be slow to get going."""
        mixture, n_steps = self.unfitted, min(n_steps, self.max_iter, most_passes(k))
        counted = mixture.count(self.rows, labels, k)
        if mixture.smoothing < _OPENING and n_steps:  # else a level that a part lacks could never come back
            opening = replace(mixture, smoothing=_OPENING).update(counted)
            counted = converge(opening, self.rows, n_steps).statistics
        return converge(mixture.update(counted), self.rows, n_steps)

    def trial(self, labels: Labels, k: int, n_steps: int = _TRIAL_STEPS) -> Fit:
        fit = self.begin(labels, k, n_steps)
        return self._focus(fit, n_rounds=12) if self._is_wide else fit

    def finish(self, fit: Fit, tolerance: float = TOLERANCE) -> Fit:
        """Go on until a pass gains next to nothing."""
        mixture = fit.centres.update(fit.statistics)
        if len(mixture) > 1:  # faint clusters take many small steps
            tolerance = float(np.clip(1e-3 * self.gain(fit) / self.n_rows, TOLERANCE / 2, tolerance))
        return converge(
            mixture,
            self.rows,
            min(self.max_iter, _MOST_STEPS, most_passes(len(mixture))),
            relative(tolerance, fit),
        )

    def labels(self, fit: Fit) -> Labels:
        return fit.centres.assign(self.rows)[0]

    @cached_property
    def undivided(self) -> Fit:
        """The fit of one cluster."""
        return self.finish(self.begin(np.zeros(len(self.rows), np.int32), 1, n_steps=1))

    # Searching

    def plain(self, k: int, n_runs: int) -> Fit:
        starts = islice(cycle(self.partitions.starts()), n_runs)
        return min((self.finish(self.begin(start(k, self.rng), k)) for start in starts), key=self.rank)

    def quick(self, k: int) -> Fit:
        """A lighter search, for fits that are made many times over."""
        n_starts = max(round(max(len(starts := self.starts()), 4) * thrift(k)), 1)
        trials = (self.trial(start(k, self.rng), k, 5) for start in islice(cycle(starts), n_starts))
        fit = self.finish(min(trials, key=self.rank), ROUGHLY)
        for _ in range(int(min(k // 3, 12) * thrift(k))):
            fit = min(fit, self.finish(self._regroup(fit), ROUGHLY), key=self.rank)
        return fit

    def starts(self) -> list[Start]:
        """Chains tell clusters apart by no distance, so starts that rest on one would mislead them."""
        return [self.partitions.random] * 3 if self.is_chained else self.partitions.compact()

    @property
    def is_chained(self) -> bool:
        return any(len(family.pairs) for family in self.unfitted.of_type(Categorical))

    def best(self, k: int) -> Fit:
        """Race several starts, and regroup the winner's clusters."""
        if k == 1:
            return self.undivided
        fit = self.regrouped(self._race(k, max(round(_N_STARTS * self._effort(k) * thrift(k)), 1)))
        if not fit.statistics.sizes.all():  # EM keeps merging clusters that were asked for, so stop it early
            return min(fit, self.begin(self.partitions.starts()[0](k, self.rng), k, n_steps=0), key=self.rank)
        is_focusable = self.unfitted.smoothing and self.unfitted.of_type(Categorical)
        return self._clearer(fit, self._focus(fit)) if is_focusable and k <= MANY else fit

    def _race(self, k: int, n_starts: int) -> Fit:
        """Give every start a few steps, and finish only the most promising."""
        trials = []
        for done, start in enumerate(islice(cycle(self.partitions.starts()), n_starts)):
            _progress.report("Trying starts", done, n_starts)
            trials.append(self.trial(start(k, self.rng), k))
        finalists = list(map(self.finish, sorted(trials, key=self.rank)[: max(_N_FINALISTS, n_starts // 3)]))
        best = min(finalists, key=self.rank)
        return self._most_typical([fit for fit in finalists if not self.beats(best, fit)])

    def regrouped(self, fit: Fit, patience: int = 0) -> Fit:
        """Split off a few clusters and give up as many, until that stops paying (compare Ueda et al., 2000).

        Restarts rarely place every cluster right at once; this mends a few at a time.
        """
        k = len(fit.centres)
        failures, patience = 0, patience or round(2 * self._effort(k) ** 0.5) + k // 16
        for _ in range(int(min(4 * patience + min(k // 4, 12), 40) * thrift(k))):
            _progress.report("Splitting and merging")
            rival = self.finish(self._regroup(fit))
            fit, failures = (rival, 0) if self.beats(rival, fit) else (fit, failures + 1)
            if failures >= patience:
                break
        return fit

    def _regroup(self, fit: Fit) -> Fit:
        k = len(fit.centres)
        fit = self.split(fit, min(1 + k // 5, 7), with_worst=True)
        while len(fit.centres) > k:
            fit = self.merged(fit)
        return fit

    def split(self, fit: Fit, n_loose: int, with_worst: bool, n_steps: int = _TRIAL_STEPS) -> Fit:
        """With more clusters. A missed one hides in a loose one, or among the rows that fit worst."""
        k, (labels, costs) = len(fit.centres), fit.centres.assign(self.rows)
        loose = shuffled(self._looseness(fit, labels, costs), self.rng)[:n_loose]
        pools = [np.flatnonzero(labels == c) for c in loose if fit.statistics.sizes[c]]
        if with_worst:
            pools.append(np.argsort(-costs, kind="stable")[: 1 + int(_WORST_SHARE * len(costs))])
        for new, pool in enumerate(pools, k):
            labels[self.partitions.neighbours(pool, self.rng)] = new
        return self.begin(labels, k + len(pools), n_steps)

    def merged(self, fit: Fit) -> Fit:
        """Without the cluster that would be missed least, or with the two that overlap most made one."""
        mixture, weights, clusters = fit.centres, self.rows.weights, np.arange(len(fit.centres))
        posteriors = mixture.posteriors(self.rows).T
        losses = -(np.log(1 + 1e-12 - posteriors) * weights).sum(axis=1)
        losses += weights.sum() * np.log1p(1e-12 - mixture.proportions)
        labels = posteriors.argmax(axis=0)
        claims = np.array([np.bincount(labels, shares * weights, len(clusters)) for shares in posteriors])
        sizes, pairs = claims.sum(axis=1) + 1e-12, np.triu_indices(len(clusters), 1)
        overlaps = (claims + claims.T) / np.sqrt(np.outer(sizes, sizes))
        kept, merged = np.transpose(pairs)[overlaps[pairs].argmax()]
        fewer = (
            fit.statistics.take(np.delete(clusters, losses.argmin())),
            fit.statistics.pooled(np.where(clusters == merged, kept, clusters - (clusters > merged))),
        )
        return min((converge(mixture.update(each), self.rows, 0) for each in fewer), key=self.rank)

    def _clearer(self, fit: Fit, rival: Fit) -> Fit:
        """Of two fits that are nearly as likely, the one whose clusters overlap less.

        Faint dependence among many columns can add up to more likelihood than a sharp difference in a few.
        """
        if self.rank(rival)[0] != self.rank(fit)[0] or abs(rival.cost - fit.cost) > _NEARLY * self.gain(fit):
            return min(fit, rival, key=self.rank)
        return min(fit, rival, key=lambda f: f.cost + total_cost(self.rows, f.centres.entropies(self.rows)))

    def _most_typical(self, fits: list[Fit]) -> Fit:
        """The fit that agrees with the others on most pairs of rows (Dahl, 2006)."""
        k, weights, labels = len(fits[0].centres), self.rows.weights, [self.labels(fit) for fit in fits]
        together = np.array([[(np.bincount(a * k + b, weights) ** 2).sum() for a in labels] for b in labels])
        return fits[(np.diag(together) - 2 * together.mean(axis=1)).argmin()]

    @property
    def _is_wide(self) -> bool:
        """With more parameters than rows, noise alone holds every row in the cluster where it starts."""
        families = self.unfitted.of_type(Categorical)
        n_free = sum(family.coding.n_free.sum() for family in families if not len(family.pairs))
        return bool(self.unfitted.smoothing and n_free > self.n_rows)

    def _effort(self, k: int) -> float:
        """How many times the least effort to spend.

        Small tables have the most local optima, and on them a pass costs next to nothing. Without smoothing
        there are more still, and the aim is the very best of them.
        """
        work = (len(self.rows) * len(self.unfitted.schema.used) + 30 * sum(self.unfitted.widths)) * k
        return float(np.clip(250_000 / work, 1, 3)) * (1 if self.unfitted.smoothing else 3)

    def _looseness(self, fit: Fit, labels: Labels, costs: NDArray) -> NDArray[np.float64]:
        """Each cluster's size, weighted by how much worse its rows fit it than those of others fit theirs."""
        sizes = fit.statistics.sizes + 1e-12
        mean_costs = np.bincount(labels, costs * self.rows.weights, len(sizes)) / sizes
        mean_costs += np.log(fit.centres.proportions)
        return sizes * (np.maximum(mean_costs - np.median(mean_costs), 0) + 0.3) ** 2

    def _focus(self, fit: Fit, n_rounds: int = 6) -> Fit:
        """A rival, found by listening for a while to the categories that tell the clusters apart best."""
        (original,), (whole,) = (each.centres.of_type(Categorical) for each in (fit, self.undivided))
        at = fit.centres.families.index(original)

        def reweighted(fit: Fit, weights: NDArray) -> Fit:
            mixture = fit.centres.update(fit.statistics)
            families = list(mixture.families)
            families[at] = replace(mixture.of_type(Categorical)[0], weights=weights)
            return converge(replace(mixture, families=tuple(families)), self.rows, 2)

        for _ in range(n_rounds):
            counts = fit.centres.parts_of(fit.statistics)[at][1]
            information = fit.centres.of_type(Categorical)[0].information(counts, whole).clip(1e-12)
            third = np.sort(information)[-3:][0]  # fewer than three columns cannot identify latent classes
            before, fit = fit, reweighted(fit, original.weights * np.sqrt(np.minimum(information / third, 1)))
            if np.array_equal(fit.statistics.counts, before.statistics.counts):
                break  # the next round would be this one again
        return self.finish(reweighted(fit, original.weights))


def thrift(k: int) -> float:
    """The share of its usual starts and rounds that a search for `k` clusters makes."""
    return min(MANY / k, 1.0) ** 2


def most_passes(k: int) -> int:
    """Those of one run. Clusters of a few rows each have little left to settle after the first."""
    return max(int(200 * thrift(k)), 2) if k > MANY else sys.maxsize


def relative(nats_per_row: float, fit: Fit) -> float:
    """A tolerance as a share of the cost, which grows with every column whether it matters or not."""
    return nats_per_row * fit.statistics.sizes.sum() / max(abs(fit.cost), 1e-9)
