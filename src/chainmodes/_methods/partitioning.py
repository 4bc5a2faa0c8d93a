"""The fit that k-modes, k-prototypes and k-representatives share."""

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

from .. import _progress
from .._errors import InputError
from .._table import Table
from .centres import Centres
from .influence import influential, threshold
from .loop import Run, converge, converge_on
from .method import Method
from .search import by_size, search, search_rows
from .starts import Rng, Starts


@dataclass(frozen=True)
class Partitioning(Method):
    """A method that starts from k rows and moves each row to its nearest centre."""

    init: Any = "separated"

    @abstractmethod
    def unfitted(self, table: Table) -> Centres:
        """Centres with no clusters yet."""

    def start_threshold(self, table: Table, unfitted: Any) -> float:
        return threshold(influential(table))

    def fit(self, table: Table, rng: Rng) -> Run:
        return self.fitter(table)(rng)

    def fitter(self, table: Table) -> Callable[[Rng], Run]:
        unfitted = self.unfitted(table)
        return partial(self._fit, table, unfitted, self.start_threshold(table, unfitted))

    def _fit(self, table: Table, unfitted: Centres, threshold: float, rng: Rng) -> Run:
        rows = search_rows(table.sample, self.n_clusters, rng)
        starts = Starts(unfitted, table.schema, rows, min(self.n_clusters, len(rows)), threshold)
        start = starts.named(self.init)
        if not isinstance(self.init, str):
            centres = start(rng)
            if len(centres) != self.n_clusters:
                raise InputError(f"init has {len(centres)} rows, but n_clusters is {self.n_clusters}.")
            return converge_on(table, centres, self.max_iter)
        if self.n_init != "auto":
            runs = []
            for done in range(n_runs := 1 if start == starts.cao else int(self.n_init)):
                _progress.report("Trying starts", done, n_runs)
                runs.append(converge_on(table, start(rng), self.max_iter))
                runs = [min(runs, key=lambda run: run.cost)]
            return runs[0]

        n_restarts = 1 if start == starts.cao else min(max(32 // starts.n_clusters, 1), 10)
        run = search([start] * n_restarts + [starts.cao], starts.rows, self.max_iter, rng)
        if table.is_small:
            return converge_on(table, run.centres, self.max_iter)
        run = converge(run.centres, table.sample, self.max_iter, unfitted.tolerance)
        return converge_on(table, by_size(run), self.max_iter, unfitted.tolerance)
