"""The best clusters that EM finds with given candidate chains."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import cycle, islice

import numpy as np
from numpy.typing import NDArray

from ... import _progress
from ..._table import Rows
from ..centres import Labels, total_cost
from ..loop import Run, converge
from ..starts import Rng, shuffled
from .model import Mixture
from .starts import Partitions

Fit = Run[Mixture]
Start = Callable[[Rng], Labels]

TOLERANCE = 1e-4  # nats per row
_TRIAL_STEPS = 8
_N_FINALISTS = 3
_MOST_STEPS = 60  # of a run that is only compared with others
_OPENING = 0.5  # the least smoothing with which a run opens
_WORST_SHARE = 0.04
_NEARLY_AS_LIKELY = 0.05  # as a share of the gain over one cluster


@dataclass(frozen=True, eq=False)
class Search:
    partitions: Partitions
    n_init: int | None
    """The number of plain runs, or `None` to search."""
    max_iter: int
    rng: Rng

    @property
    def rows(self) -> Rows:
        return self.partitions.rows

    def best(self, blank: Mixture) -> Fit:
        """Race several starts, regroup the winner's clusters, and hear one rival."""
        starts = (self.partitions.compact, self.partitions.seeded, self.partitions.random)
        if self.n_init or self.partitions.n_clusters == 1:
            return min(map(self.finish, self._trials(blank, starts, self.n_init or 1)), key=rank)
        fit = self.regrouped(self.race(blank, starts, round(6 * self._effort(blank))))
        if not fit.statistics.sizes.all():  # EM keeps merging clusters that were asked for, so stop it early
            return min(fit, self.begin(blank, self.partitions.compact(self.rng), n_steps=0), key=rank)
        return self._clearer(fit, self._focus(fit)) if blank.smoothing else fit

    def race(self, blank: Mixture, starts: Sequence[Start], n_starts: int) -> Fit:
        """Give every start a few steps, and finish only the most promising."""
        trials = self._trials(blank, starts, n_starts)
        if blank.smoothing and not len(blank.pairs) and self._is_wide(blank):
            trials = (self._focus(trial, n_rounds=12) for trial in trials)
        promising = sorted(trials, key=rank)[: max(_N_FINALISTS, n_starts // 3)]
        finalists = [self.finish(trial) for trial in promising]
        best = min(finalists, key=rank)
        return self._most_typical([fit for fit in finalists if not _beats(best, fit)])

    def regrouped(self, fit: Fit) -> Fit:
        """Restarts rarely place every cluster right at once; this mends a few at a time."""
        failures, patience = 0, round(3 * self._effort(fit.centres) ** 0.5) + len(fit.centres) // 16
        for _ in range(4 * patience + len(fit.centres) // 4):
            _progress.report("Splitting and merging")
            regrouped = self._regroup(fit)
            fit, failures = (regrouped, 0) if _beats(regrouped, fit) else (fit, failures + 1)
            if failures == patience:
                break
        return fit

    def begin(self, blank: Mixture, labels: Labels, n_steps: int = _TRIAL_STEPS, k: int = 0) -> Fit:
        """The first steps from a partition. They ignore the tolerance, since EM can be slow to get going."""
        n_steps = min(n_steps, self.max_iter)
        counted = blank.count(self.rows, labels, k or self.partitions.n_clusters)
        if blank.smoothing < _OPENING and n_steps:  # else a level that a part lacks could never come back
            opening = replace(blank, smoothing=_OPENING).update(counted)
            counted = converge(opening, self.rows, n_steps).statistics
        return converge(blank.update(counted), self.rows, n_steps)

    def finish(self, fit: Fit) -> Fit:
        """Go on until a pass gains next to nothing."""
        mixture = fit.centres.update(fit.statistics)
        return converge(mixture, self.rows, min(self.max_iter, _MOST_STEPS), relative(TOLERANCE, fit))

    def labels(self, fit: Fit) -> Labels:
        return fit.centres.assign(self.rows)[0]

    def undivided(self, fit: Fit) -> Fit:
        """The same model with one cluster."""
        whole = fit.centres.update(fit.statistics.pooled(np.zeros(len(fit.centres), np.intp)))
        return Run(whole, whole.summarise(self.rows), 0)

    def _trials(self, blank: Mixture, starts: Sequence[Start], n_starts: int) -> Iterator[Fit]:
        for done, start in enumerate(islice(cycle(starts), n_starts)):
            _progress.report("Trying starts", done, n_starts)
            yield self.begin(blank, start(self.rng))

    def _most_typical(self, fits: list[Fit]) -> Fit:
        """The fit that agrees with the others on most pairs of rows (Dahl, 2006)."""
        k, weights, labels = len(fits[0].centres), self.rows.weights, [self.labels(fit) for fit in fits]
        together = np.array([[(np.bincount(a * k + b, weights) ** 2).sum() for a in labels] for b in labels])
        return fits[(np.diag(together) - 2 * together.mean(axis=1)).argmin()]

    def _is_wide(self, blank: Mixture) -> bool:
        """With more parameters than rows, noise alone holds every row in the cluster where it starts."""
        return bool(blank.column_parameters.sum() > self.rows.weights.sum())

    def _effort(self, blank: Mixture) -> float:
        """How many times the least effort to spend.

        Small tables have the most local optima, and on them a pass costs next to nothing. Without smoothing
        there are more still, and the aim is the very best of them.
        """
        work = (len(self.rows) * len(blank.cells.chains) + 30 * len(blank.cells)) * self.partitions.n_clusters
        return float(np.clip(250_000 / work, 1, 4)) * (1 if blank.smoothing else 3)

    def _regroup(self, fit: Fit) -> Fit:
        """Split off a few new clusters, then give up as many (compare Ueda et al., 2000)."""
        k = len(fit.centres)
        labels, costs = fit.centres.assign(self.rows)
        # A cluster that was missed hides either inside a loose cluster, or among the rows that fit worst.
        loose = shuffled(self._looseness(fit, labels, costs), self.rng)[: min(1 + k // 5, 7)]
        worst = np.argsort(-costs, kind="stable")[: 1 + int(_WORST_SHARE * len(costs))]
        pools = [*(np.flatnonzero(labels == c) for c in loose if fit.statistics.sizes[c]), worst]
        for new, pool in enumerate(pools, k):
            labels[self.partitions.neighbours(pool, self.rng)] = new
        fit = self.begin(fit.centres, labels, k=k + len(pools))
        while len(fit.centres) > k:
            fit = min((converge(fewer, self.rows, 0) for fewer in self._with_one_fewer(fit)), key=rank)
        return self.finish(fit)

    def _looseness(self, fit: Fit, labels: Labels, costs: NDArray) -> NDArray[np.float64]:
        """Each cluster's size, weighted by how much worse its rows fit it than those of others fit theirs."""
        sizes = fit.statistics.sizes + 1e-12
        mean_costs = np.bincount(labels, costs * self.rows.weights, len(sizes)) / sizes
        mean_costs += np.log(fit.centres.proportions)
        return sizes * (np.maximum(mean_costs - np.median(mean_costs), 0) + 0.3) ** 2

    def _with_one_fewer(self, fit: Fit) -> Iterator[Mixture]:
        """Without the cluster that would be missed least, and with the two that overlap most made one."""
        mixture, weights, clusters = fit.centres, self.rows.weights, np.arange(len(fit.centres))
        posteriors = mixture.posteriors(self.rows).T
        losses = -(np.log(1 + 1e-12 - posteriors) * weights).sum(axis=1)
        losses += weights.sum() * np.log1p(1e-12 - mixture.proportions)
        yield mixture.update(fit.statistics.take(np.delete(clusters, losses.argmin())))

        labels = posteriors.argmax(axis=0)
        claims = np.array([np.bincount(labels, shares * weights, len(clusters)) for shares in posteriors])
        sizes = claims.sum(axis=1) + 1e-12
        overlaps, pairs = (
            (claims + claims.T) / np.sqrt(np.outer(sizes, sizes)),
            np.triu_indices(len(sizes), 1),
        )
        kept, merged = np.transpose(pairs)[overlaps[pairs].argmax()]
        groups = np.where(clusters == merged, kept, clusters - (clusters > merged))
        yield mixture.update(fit.statistics.pooled(groups))

    def _focus(self, fit: Fit, n_rounds: int = 6) -> Fit:
        """A rival, found by listening for a while to the columns that tell the clusters apart best.

        Faint dependence among many columns can add up to more likelihood than a sharp difference in a few.
        """
        weights, lone = fit.centres.weights, fit.centres.binning.lone
        whole = self.undivided(fit).centres.marginals.probabilities
        for _ in range(n_rounds):
            ratios = np.log(fit.centres.marginals.probabilities / whole)
            information = lone.total((fit.statistics.counts[:, lone.cells] * ratios).sum(axis=0)).clip(1e-12)
            third = np.sort(information)[-3:][0]  # fewer than three columns cannot identify latent classes
            focus = np.ones(len(weights))
            focus[: len(information)] = np.sqrt(np.minimum(information / third, 1))
            fit = converge(replace(fit.centres.update(fit.statistics), weights=weights * focus), self.rows, 2)
        return self.finish(converge(replace(fit.centres, weights=weights), self.rows, 2))

    def _clearer(self, fit: Fit, rival: Fit) -> Fit:
        """Between fits that are nearly as likely, the one with the better integrated completed likelihood."""
        gain = self.undivided(fit).cost - fit.cost
        if rank(rival)[0] != rank(fit)[0] or abs(rival.cost - fit.cost) > _NEARLY_AS_LIKELY * gain:
            return min(fit, rival, key=rank)
        return min(fit, rival, key=lambda f: f.cost + total_cost(self.rows, f.centres.entropies(self.rows)))


def rank(fit: Fit) -> tuple[int, float]:
    """Lower is better. A cluster that wins no row is the twin of another, whatever the likelihood says."""
    return int((fit.statistics.sizes == 0).sum()), fit.cost


def _beats(fit: Fit, other: Fit) -> bool:
    """Whether `fit` is better by more than chance, which moves a fitted likelihood as it moves a χ²."""
    mixture, (n_twins, cost) = fit.centres, rank(fit)
    chance = np.sqrt(mixture.n_contrasts / 2) * min(mixture.smoothing, 1)
    return (n_twins, cost + chance) < rank(other)


def relative(nats_per_row: float, fit: Fit) -> float:
    """A tolerance as a share of the cost, which grows with every column whether it matters or not."""
    return nats_per_row * fit.statistics.sizes.sum() / max(fit.cost, 1e-9)
