"""The settings of the chain mixture, and its way from a sample to all rows."""

from dataclasses import dataclass
from numbers import Real

import numpy as np

from ..._errors import InputError
from ..._saved import Saved
from ..._table import Rows, Schema, Table
from ..loop import Run, converge
from ..method import Method, check_total_count
from ..search import search_size
from .association import by_association
from .chance import beats_chance, margin
from .families import Family, Gaussian
from .families.base import SearchRows
from .humps import are_close_groups, is_one_hump
from .model import Mixture
from .redundancy import with_repeats
from .regression import with_offsets, with_remarks
from .search import MANY, TOLERANCE, Fit, Search, most_passes, relative
from .starts import Partitions
from .structure import families_of, uncorrelated

SEARCH_ROWS = 4096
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

    def families(self, table: Table, rows: Rows) -> list[Family]:
        """What models the table's columns. `rows` are those of the search."""
        return families_of(table, rows, table.schema.weights_of(self.column_weights), self.chains is None)

    def search(
        self, table: Table, most_clusters: int, rng: np.random.Generator, rows: Rows | None = None
    ) -> Search:
        rows = rows_for(table, most_clusters) if rows is None else rows
        unfitted = Mixture.unfitted(table.schema, self.families(table, rows), float(self.smoothing))
        return Search(unfitted, rows, Partitions.of(unfitted, rows, most_clusters), self.max_iter, rng)

    def fit(self, table: Table, rng: np.random.Generator) -> Fit:
        return self.fit_with(self.search(table, self.n_clusters, rng), table)

    def fit_with(self, search: Search, table: Table) -> Fit:
        k, n_runs = (
            min(self.n_clusters, len(search.rows)),
            None if self.n_init == "auto" else int(self.n_init),
        )
        fit = search.plain(k, n_runs) if n_runs else search.best(k)
        if self.chains and 1 < k <= MANY:
            found = by_association(search, fit, n_runs)
            if found is None and (repeating := with_repeats(search)) and not beats_chance(search, fit):
                found = repeating, repeating.plain(k, n_runs) if n_runs else repeating.best(k)
            search, fit = found or (search, fit)
            if bands := _bands(search, fit):
                fit = bands
            elif shifted := with_offsets(search, fit):
                fit = shifted.finish(shifted.begin(search.labels(fit), k))
                fit = fit if n_runs else shifted.regrouped(fit, patience=1)
        return self.finish(fit, search.rows, table)

    def finish(self, fit: Fit, rows: Rows, table: Table) -> Fit:
        """Converge on the whole sample, and then pass once over all rows."""
        mixture = fit.centres.take(np.flatnonzero(fit.statistics.sizes))
        # Without smoothing the aim is the maximum of the likelihood itself, to as many digits as it has.
        tolerance = relative(TOLERANCE, fit) * (1 / 4 if self.smoothing else 1e-4)
        if len(rows) < len(table.sample):
            rows = SearchRows.of(table.observations(len(table.sample)))
        polished = converge(mixture, rows, min(self.max_iter, most_passes(len(mixture))), tolerance)
        if polished.statistics.sizes.all():  # else the last digits would have cost a cluster
            mixture = polished.centres.take(np.argsort(-polished.statistics.sizes, kind="stable"))
        return Run(*with_remarks(mixture, rows).final_pass(table), polished.n_iter)

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Mixture:
        return Mixture.restore(schema, n_clusters, state)


def rows_for(table: Table, most_clusters: int, least: int = SEARCH_ROWS) -> Rows:
    """Those on which a search is made."""
    check_total_count(table)
    return SearchRows.of(table.observations(search_size(most_clusters, least)))


def _bands(search: Search, fit: Fit) -> Fit | None:
    """Where no groups are left once correlation is set aside, the useful segments are bands along it."""
    mixture, rows = search.unfitted, search.rows
    correlated = [family for family in mixture.of_type(Gaussian) if len(family.measures.scales) > 1]
    if not correlated or not is_one_hump(search, fit) or are_close_groups(search, fit):
        return None
    families = [family for family in mixture.families if family not in correlated]
    families += [each for family in correlated for each in uncorrelated(family, rows)]
    plain, k = Mixture.unfitted(mixture.schema, families, mixture.smoothing), len(fit.centres)
    bands = (search := Search.of(plain, rows, k, search.max_iter, search.rng)).quick(k)
    return bands if bands.statistics.sizes.all() and margin(search, bands) > 0 else None
