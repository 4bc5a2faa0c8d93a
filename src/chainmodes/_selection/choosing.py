"""Choosing the number of clusters. docs/segments.md gives the rule and how it fares.

The number is taken to be a property of the table, so one probability model judges it for every method: costs
such as that of k-modes fall with every cluster added, and cannot say when to stop.
"""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from .. import _progress
from .._errors import InputError
from .._methods import Centres, Method
from .._methods.loop import Run
from .._methods.method import check_count
from .._methods.mixture import Mixture, MixtureMethod
from .._table import Table
from .criterion import Criterion
from .geometry import points, silhouette
from .resampling import MOST_ROWS, observations, shuffled
from .selection import Candidate, Selection, Verdict
from .stability import stability, with_clusters

DEFAULT_KS = range(1, 11)
MOST_K = 100

_BEYOND = 2  # numbers fitted past the largest candidate, to see whether the criterion has stopped rising
_LEAST_SHARE = 0.01  # of the whole gain, which a cluster must add to count at all...
_USABLE_SHARE = 0.07  # ...and to be worth a reader's attention when there is no end to them
_FEW = 4
_N_RESAMPLES = 3


def candidates_of(ks: Iterable[int]) -> list[int]:
    if not isinstance(ks, Iterable) or not (ks := list(ks)):
        raise InputError(f"Give the numbers of clusters to try, as in range(1, 11); got {ks!r}.")
    for k in ks:
        check_count("Each number of clusters", k, most=MOST_K)
    return sorted(set(map(int, ks)))


@dataclass(frozen=True, eq=False)
class Chooser:
    """Makes the choice on a bounded sample. The fuller evidence is worked out only if it is asked for."""

    method: Method
    table: Table
    ks: list[int]
    seed: Generator
    """Every fit starts from a copy, so that the chosen model is the one that its number would have given."""
    known: dict[int, Centres] = field(default_factory=dict)
    """Fits made beforehand, by their number of clusters."""
    _runs: dict[int, Run] = field(default_factory=dict)

    @cached_property
    def choice(self) -> Selection:
        """The selection without its evidence."""
        return self._decide(self._criterion)

    @cached_property
    def run(self) -> Run:
        """The fit of the chosen number on the whole table."""
        k = self.choice.best_k
        if self.table.is_small:
            return self._fit_sample(k)
        return with_clusters(self.method, k).fit(self.table, deepcopy(self.seed))

    def selection(self) -> Selection:
        choice, criterion = self.choice, self._criterion
        ks = [k for k in self.ks if k <= self._top] or [choice.best_k]
        _progress.report("Comparing with shuffled columns")
        with _progress.listening(None):
            for judge in (criterion, self._chance):
                judge.extend(max(ks))
        values, by_chance = criterion.values(), self._chance.values()
        _progress.report("Weighing each number of clusters")
        scored = (self._scores(k) for k in ks)
        scores = zip(ks, list(_progress.counted(scored, len(ks))), strict=True)
        return replace(choice, evidence=tuple(Candidate(k, values[k], by_chance[k], *s) for k, s in scores))

    # The choice

    @cached_property
    def _criterion(self) -> Criterion:
        """Without chains, unless the mixture's own thorough search finds that the table calls for them."""
        plain = self._explore(self._blank)
        if not (isinstance(self.method, MixtureMethod) and self.method.chains and self._top > 1):
            return plain
        first = self._decide(plain)
        # Many clusters without chains can imitate a few with them, so if there are many, try two as well.
        probes = [first.best_k, 2][: 1 + (first.best_k > _FEW)] if first.has_clusters else [min(3, self._top)]
        for k in probes:
            probe = self._fit_sample(k).centres
            if isinstance(probe, Mixture) and len(probe.pairs):
                return self._explore(replace(probe.with_pairs(probe.pairs), unit=1.0), probe)
        return plain

    def _explore(self, blank: Mixture, known: Centres | None = None) -> Criterion:
        criterion = Criterion(blank, self._rows, self._rng(0))
        _progress.report("Choosing the number of clusters")
        if known:
            criterion.ladder.adopt(known.assign(self._rows.sample)[0], len(known))
        criterion.explore(max(self.ks[0], len(known or ())), self._top)
        return criterion

    def _decide(self, criterion: Criterion) -> Selection:
        values = criterion.values()
        ks = [k for k in self.ks if k in values] or [max(values)]
        # The shares suit a choice among ten. Among fifty, each cluster is due a fifth as much.
        whole = max(values.values()) * min(1, DEFAULT_KS[-1] / self.ks[-1])
        noise = criterion.noise(min(2, self._top))

        def ranked(among: Iterable[int], share: float) -> list[int]:
            return sorted(among, key=lambda k: (share * whole + 2 * noise) * k - values[k])

        peak = ranked([k for k in values if k > 1] or [1], _LEAST_SHARE)[0]
        if peak == 1 or not self._beats_chance(criterion, peak):
            is_cloud = max(map(criterion.gain_from_dependence, values)) > 10 * noise and criterion.has_cloud
            verdict = Verdict.CLOUD if is_cloud else Verdict.INDEPENDENT
            return Selection(ranked(ks, 0)[0] if ks[0] > 1 else 1, verdict, (), len(self._rows.sample))
        verdict, share = (
            (Verdict.PEAK, _LEAST_SHARE) if peak <= self.ks[-1] else (Verdict.SPLINTERS, _USABLE_SHARE)
        )
        best, *others = ranked([k for k in ks if k > 1] or ks, share)
        return Selection(best, verdict, tuple(k for k in others[:2] if values[k] > 0), len(self._rows.sample))

    def _beats_chance(self, criterion: Criterion, k: int) -> bool:
        """Whether k clusters pay their price, and by more than they do once the columns are shuffled."""
        margin = criterion.values()[k] - 4 * criterion.noise(2)
        if margin <= 0 or margin > criterion.price(k):  # chance gains about the price, never twice that
            return margin > 0
        self._chance.extend(k)
        return margin > max(self._chance.values().values())

    @cached_property
    def _chance(self) -> Criterion:
        rng = self._rng(1)
        return Criterion(self._blank, shuffled(self._rows, rng), rng)

    def _fit_sample(self, k: int) -> Run:
        if k not in self._runs:
            table = self.table if self.table.is_small else self._rows
            _progress.report(None)
            with _progress.listening(None):
                self._runs[k] = with_clusters(self.method, k).fit(table, deepcopy(self.seed))
        return self._runs[k]

    # The evidence

    def _scores(self, k: int) -> tuple[float | None, float | None]:
        """The silhouette and the stability of the method's own k clusters."""
        if k == 1:
            return None, None
        rng = self._rng(k)
        with _progress.listening(None):
            if k in self.known:
                centres = self.known[k]
            elif k in self._runs:
                centres = self._runs[k].centres
            elif isinstance(self.method, MixtureMethod):
                centres = self._criterion.ladder.rungs[k].centres
            else:
                centres = with_clusters(self.method, k).fit(self._rows, rng).centres
            overlaps = stability(self.method, centres, self._rows, rng, _N_RESAMPLES)
        return silhouette(self._points, centres.assign(self._rows.sample)[0]), float(overlaps.mean())

    # What both read

    @cached_property
    def _rows(self) -> Table:
        return observations(self.table, max(MOST_ROWS, 60 * self.ks[-1]))

    @cached_property
    def _points(self) -> np.ndarray:
        return points(self._rows.sample)

    @property
    def _top(self) -> int:
        return min(self.ks[-1] + _BEYOND, len(self.table.sample), len(self._rows.sample))

    @cached_property
    def _blank(self) -> Mixture:
        weights = self.method.column_weights
        schema = self.table.schema
        # The criterion is a likelihood, so a column counts once or not at all.
        counts = schema.weights_of(None if isinstance(weights, str) else weights) > 0
        names = (column.name for column in schema.used)
        return MixtureMethod(column_weights=dict(zip(names, counts, strict=True))).blank(self._rows)

    def _rng(self, purpose: int) -> Generator:
        """A stream for each purpose, so that asking for evidence changes nothing else."""
        return np.random.default_rng([int(deepcopy(self.seed).integers(2**63)), purpose])
