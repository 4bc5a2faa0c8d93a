"""Ways to choose the first centres. Each picks distinct rows, so a start never fails."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Generic

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError, warn
from .._kernels.matching import count_matches
from .._table import Rows, Schema, read_frame
from .._wording import listed
from .binning import Binning
from .loop import C, converge

Rng = np.random.Generator
_TAKEN = np.iinfo(np.int16).max  # more matches than a table has columns


def draw(weights: NDArray, rng: Rng, size: int | None = None) -> Any:
    """Indices drawn with replacement, in proportion to `weights`."""
    cumulative = weights.cumsum(dtype=np.float64)
    return cumulative[:-1].searchsorted(rng.random(size) * cumulative[-1], side="right")


def shuffled(weights: NDArray, rng: Rng) -> NDArray[np.intp]:
    """All indices, in the order of draws without replacement."""
    return np.argsort(_turns(weights, rng))


def _turns(weights: NDArray, rng: Rng) -> NDArray[np.float64]:
    return rng.standard_exponential(len(weights)) / weights


@dataclass(frozen=True, eq=False)
class Starts(Generic[C]):
    """Starts for `n_clusters` clusters, no more than there are `rows`."""

    unfitted: C
    schema: Schema
    rows: Rows
    n_clusters: int
    threshold: float

    def named(self, init: Any) -> Callable[[Rng], C]:
        """The start that `init` asks for: one of those below, or the user's own rows."""
        if not isinstance(init, str):
            centres = self.unfitted.around(self._encode(init))
            return lambda rng: centres
        starts = {
            "separated": self.separated,
            "k-means++": self.spread,
            "cao": self.cao,
            "huang": self.huang,
            "refined": self.refined,
            "random": self.random,
        }
        if init.lower() not in starts:
            raise InputError(f"init must be one of {', '.join(starts)}, or rows to start from; got {init!r}.")
        return starts[init.lower()]

    def random(self, rng: Rng) -> C:
        return self._around(shuffled(self.rows.weights, rng)[: self.n_clusters])

    def separated(self, rng: Rng) -> C:
        """Random rows that match each other in at most `threshold` columns (Oh, 2006).

        When no row is left that does, the farthest one is taken.
        """
        turns = _turns(self.rows.weights, rng)
        # Rows within the threshold are all as good, and the first to have its turn is taken.
        most_matches, chosen = np.full(len(turns), int(self.threshold), np.int16), [turns.argmin()]
        while len(chosen) < self.n_clusters:
            np.maximum(most_matches, self._matches(self._codes[:, chosen[-1]]), out=most_matches)
            most_matches[chosen[-1]] = _TAKEN
            chosen.append(np.where(most_matches == most_matches.min(), turns, np.inf).argmin())
        return self._around(chosen)

    def spread(self, rng: Rng) -> C:
        """Greedy k-means++ (Arthur and Vassilvitskii, 2007), under the method's own distance."""
        weights = self.rows.weights
        chosen = [draw(weights, rng)]
        nearest = self._around(chosen).assign(self.rows)[1]
        while len(chosen) < self.n_clusters:
            pull = weights * (nearest + 1e-30)
            pull[chosen] = 0
            candidates = draw(pull, rng, 2 + int(np.log(self.n_clusters)))
            outcomes = np.minimum(self._around(candidates).distances(self.rows).T, nearest)
            best = (outcomes * weights).sum(axis=1).argmin()
            chosen.append(candidates[best])
            nearest = outcomes[best]
        return self._around(chosen)

    def cao(self, rng: Rng) -> C:
        """Dense rows that are far apart (Cao, Liang and Bai, 2009). Draws nothing from `rng`."""
        density = np.zeros(len(self.rows))
        for column, weights in zip(self._codes, self._level_weights, strict=True):
            density += weights.take(column)
        chosen, nearest = [density.argmax()], np.full(len(density), np.inf)
        while len(chosen) < self.n_clusters:
            mismatches = len(self._codes) - self._matches(self._codes[:, chosen[-1]])
            np.minimum(nearest, mismatches * density, out=nearest)
            nearest[chosen[-1]] = -1
            chosen.append(nearest.argmax())
        return self._around(chosen)

    def huang(self, rng: Rng) -> C:
        """The rows nearest to modes whose levels are drawn by frequency (Huang, 1998)."""
        modes = np.array([draw(weights, rng, self.n_clusters) for weights in self._level_weights])
        chosen: list[np.intp] = []
        for mode in modes.T:
            matches = self._matches(mode)
            matches[chosen] = -1
            chosen.append(matches.argmax())
        return self._around(chosen)

    def refined(self, rng: Rng, n_subsamples: int = 10) -> C:
        """Cluster subsamples, then cluster their pooled centres (Sun, Zhu and Chen, 2002)."""
        k = self.n_clusters
        solutions = []
        for _ in range(n_subsamples):
            subsample = self.rows.take(shuffled(self.rows.weights, rng)[: max(len(self.rows) // 10, 4 * k)])
            start = self.unfitted.around(subsample.take(np.arange(k)))
            solutions.append(converge(start, subsample, max_iter=20).centres)
        pooled = Rows.join([solution.centroids() for solution in solutions])
        runs = (converge(solution, pooled, max_iter=20) for solution in solutions)
        return min(runs, key=lambda run: run.cost).centres

    @cached_property
    def _codes(self) -> NDArray:
        return Binning.by_quantiles(self.schema, self.rows).codes(self.rows)

    @cached_property
    def _level_weights(self) -> list[NDArray]:
        totals = [np.bincount(column, self.rows.weights) for column in self._codes]
        for weights in totals:
            weights[0] = 0  # a blank is no level
        return totals

    def _matches(self, row: NDArray) -> NDArray[np.int16]:
        return count_matches(self._codes, row.astype(self._codes.dtype))

    def _around(self, chosen: Any) -> C:
        return self.unfitted.around(self.rows.take(chosen))

    def _encode(self, init: Any) -> Rows:
        try:
            raw = read_frame(init, self.schema.kinds_of)
            unseen, rows = self.schema.unseen(raw), Rows.join(self.schema.encode(raw))
        except InputError as error:
            raise InputError(f"init must hold one row of original values per cluster. {error}") from None
        strays = [
            f"init gives column {name!r} the value {listed(list(v))}, which no row has."
            for name, v in unseen.items()
        ]
        if strays and rows.is_blank().any():
            raise InputError(strays[0])
        warn(strays)
        return rows
