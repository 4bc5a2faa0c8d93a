"""How much better k clusters explain a table than none do, in nats, after paying for their parameters."""

from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from numpy.random import Generator

from .. import _progress
from .._methods.loop import Run
from .._methods.mixture import Mixture
from .._table import Table
from .cloud import Cloud
from .ladder import Ladder

_PATIENCE = 3
_CLOUD_STEPS = 3


@dataclass(frozen=True, eq=False)
class Criterion:
    """Clusters get no credit for the shape of a single column, nor for correlation among numbers."""

    blank: Mixture
    table: Table
    """Rows of weight 1."""
    rng: Generator
    _gains: dict[Run[Mixture], tuple[float, float, float]] = field(default_factory=dict)

    @cached_property
    def ladder(self) -> Ladder:
        return Ladder.of(self.blank, self.table, self.rng)

    def explore(self, least: int, most: int) -> None:
        """Fit 2 clusters and up: to `most`, or past `least` until a few in a row have failed to pay."""
        for k in range(2, most + 1):
            _progress.report(None, k, most)
            self.ladder.climb(k)
            gains = {n: self.gain_over_independence(n) for n in range(1, k + 1)}
            if k - max(least, max(gains, key=gains.__getitem__)) >= _PATIENCE:
                break
        self.ladder.descend()

    def extend(self, most: int) -> None:
        """Fit any numbers up to `most` that are still missing, and leave the others as they are."""
        for k in range(max(self.ladder.rungs) + 1, most + 1):
            self.ladder.climb(k)

    def values(self) -> dict[int, float]:
        """The criterion for every number fitted so far. It is 0 for one cluster."""
        gains = {k: self._gains_of(run) for k, run in sorted(self.ladder.rungs.items())}
        if self._cloud is None:
            return {k: plain for k, (plain, _, _) in gains.items()}
        baseline = self._cloud.gain + max(shapes for _, shapes, _ in gains.values())
        return {k: max(plain - baseline, clouds) for k, (plain, _, clouds) in gains.items()}

    def gain_over_independence(self, k: int) -> float:
        return self._gains_of(self.ladder.rungs[k])[0]

    def gain_from_dependence(self, k: int) -> float:
        plain, shapes, _ = self._gains_of(self.ladder.rungs[k])
        return plain - shapes

    def noise(self, k: int) -> float:
        """The standard deviation of the criterion by chance: that of half a χ²."""
        return float(np.sqrt(self.ladder.rungs[k].centres.n_contrasts / 2))

    def price(self, k: int) -> float:
        return self._unit_price * self.ladder.rungs[k].centres.n_contrasts

    @property
    def has_cloud(self) -> bool:
        return self._cloud is not None and self._cloud.gain > 0

    @property
    def _unit_price(self) -> float:
        """Half the price that BIC asks of a parameter, and no less than AIC's.

        BIC's own merges small clusters that are plain to see, as it assumes that every row bears on every
        parameter. A spurious cluster gains up to 0.9 nats for each.
        """
        return max(1.0, float(np.log(len(self.table.sample))) / 4)

    @cached_property
    def _cloud(self) -> Cloud | None:
        numbers = self.table.sample.numbers[self.blank.column_weights[self.blank.binning.is_numeric] > 0]
        return Cloud.of(numbers, self._unit_price, self.rng) if len(numbers) else None

    def _gains_of(self, run: Run[Mixture]) -> tuple[float, float, float]:
        """The net gain of a mixture; the part of it that the columns' shapes give; and its gain as clouds."""
        if run not in self._gains:
            mixture, whole = run.centres, self.ladder.rungs[1]
            price = (
                self._unit_price * mixture.n_contrasts + _chain_price(mixture) - _chain_price(whole.centres)
            )
            as_clouds = self._gain_as_clouds(mixture, self._cloud) if self._cloud else 0.0
            self._gains[run] = float(whole.cost - run.cost - price), _shape_gain(mixture, whole), as_clouds
        return self._gains[run]

    def _gain_as_clouds(self, mixture: Mixture, cloud: Cloud) -> float:
        """The net gain of the same clusters when numbers may be correlated within them."""
        is_category = ~mixture.binning.is_numeric
        per_cluster = 1 + (mixture.column_parameters * mixture.marginals.trust)[is_category].sum()
        price = self._unit_price * (len(mixture) - 1) * (per_cluster + cloud.points.shape[1])
        return float(self._whole_cost_as_cloud - self._cost_as_clouds(mixture, cloud) - price)

    @cached_property
    def _whole_cost_as_cloud(self) -> float:
        return self._cost_as_clouds(self.ladder.rungs[1].centres, self._cloud) if self._cloud else 0.0

    def _cost_as_clouds(self, mixture: Mixture, cloud: Cloud) -> float:
        rows, coding = self.ladder.rows, mixture.binning
        weights = mixture.column_weights * ~coding.is_numeric
        of_categories = replace(mixture, weights=Mixture.blank(coding, weights, 0, mixture.pairs).weights)
        fixed, shares = of_categories.distances(rows), mixture.posteriors(rows)
        for _ in range(_CLOUD_STEPS):
            scores = -(fixed + cloud.costs(shares))
            totals = np.logaddexp.reduce(scores, axis=1)
            shares = np.exp(scores - totals[:, None])
        return float(_chain_price(mixture) - totals.sum())


def _chain_price(mixture: Mixture) -> float:
    return mixture.chain_price if len(mixture.pairs) else 0.0


def _shape_gain(mixture: Mixture, whole: Run[Mixture]) -> float:
    """What a blend of several curves gains on each numeric column alone, whatever the others hold."""
    return float(mixture.shape_gains(whole.centres, whole.statistics)[mixture.binning.is_numeric].sum())
