"""The settings of the chain mixture, and its way from a sample to all rows."""

from dataclasses import dataclass, replace
from numbers import Real

import numpy as np

from ..._errors import InputError
from ..._saved import Saved
from ..._table import Rows, Schema, Table
from ..loop import Run, converge, converge_on
from ..method import Method
from ..search import search_rows
from .chains import MOST_LEVELS
from .coding import Coding
from .model import Mixture
from .scale import Scale
from .search import TOLERANCE, Fit, Search, relative
from .starts import Partitions
from .structure import Structure

_SEARCH_ROWS = 4096
_MOST_PASSES = 30  # over all rows of a large table, which start from the sample's optimum
_MOST_SMOOTHING = 1e6


@dataclass(frozen=True)
class MixtureMethod(Method):
    name = "mixture"

    max_iter: int = 300
    chains: str | None = "auto"
    smoothing: float = 1.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (self.chains is None or (isinstance(self.chains, str) and self.chains == "auto")):
            raise InputError(f"chains must be 'auto' or None; got {self.chains!r}.")
        if not (isinstance(self.smoothing, Real) and 0 <= float(self.smoothing) <= _MOST_SMOOTHING):
            raise InputError(
                f"smoothing must be a number from 0 (none) to a million; got {self.smoothing!r}."
            )

    def blank(self, table: Table) -> Mixture:
        """A mixture with no clusters and no chains yet."""
        scales = [Scale.of(numbers, table.sample.weights) for numbers in table.sample.numbers]
        weights = table.schema.weights_of(self.column_weights)
        return Mixture.blank(Coding.with_scales(table.schema, scales), weights, float(self.smoothing))

    def fit(self, table: Table, rng: np.random.Generator) -> Fit:
        if not 1e-25 < table.weight < 1e30:  # shares of rows are held in single precision
            raise InputError(f"The row weights add up to {table.weight:g}. Rescale them to a mean of 1.")
        blank = self.blank(table)
        rows = search_rows(table.sample, self.n_clusters, rng, _SEARCH_ROWS)
        partitions = Partitions.of(blank, _observations(blank, table, rows), min(self.n_clusters, len(rows)))
        search = Search(partitions, None if self.n_init == "auto" else int(self.n_init), self.max_iter, rng)
        return self._finish(Structure(search, blank).best() if self.chains else search.best(blank), table)

    def _finish(self, fit: Fit, table: Table) -> Fit:
        """Converge on the whole sample, which is cheap, and then on all rows."""
        mixture = fit.centres.take(np.flatnonzero(fit.statistics.sizes))
        # Without smoothing the aim is the maximum of the likelihood itself, to as many digits as it has.
        tolerance = relative(TOLERANCE, fit) * (1 if self.smoothing else 1e-4)
        sample = _observations(mixture, table, table.sample)
        polished = converge(mixture, sample, self.max_iter, tolerance / 4)
        if polished.statistics.sizes.all():  # else the last digits would have cost a cluster
            mixture = polished.centres
        if not table.is_small:
            return converge_on(table, mixture, min(self.max_iter, _MOST_PASSES), tolerance)
        statistics = mixture.summarise(table.sample)
        return Run(mixture.with_means(statistics), statistics, polished.n_iter)

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Mixture:
        scales = [Scale.restore(scale) for scale in state["scales"].entries(len(schema.numeric))]
        coding = Coding.with_scales(schema, scales)
        pairs = state["pairs"].array(np.int64, (None, 2))
        state["pairs"].require(
            np.isin(pairs, coding.chain_columns).all() and (coding.n_levels[pairs] <= MOST_LEVELS).all(),
            "names a column that cannot be chained",
        )
        weights = state["weights"].array(np.float64, (coding.n_lone,), 0, 1e30)
        smoothing, unit = state["smoothing"].number(0, _MOST_SMOOTHING), state["unit"].number(1e-300, 1)
        blank = Mixture.blank(coding, weights, smoothing, pairs, unit)
        counts = state["counts"].array(np.float64, (n_clusters, len(blank.cells)), 0, 1e100)
        sums = state["sums"].array(np.float64, (n_clusters, len(scales) + 1, 2))
        state["sums"].require((sums[:, -1] >= 0).all(), "gives a cluster a negative size")
        return replace(blank, counts=counts, sums=sums)


def _observations(mixture: Mixture, table: Table, rows: Rows) -> Rows:
    """Binned rows whose weights count observations. A drawn row is one, however many rows it stands for."""
    is_whole = table.is_small and len(rows) == len(table.sample)
    return mixture.binning.binned(rows, 1.0 if is_whole else float(np.median(rows.weights)))
