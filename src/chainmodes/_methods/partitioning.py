"""The fit that k-modes, k-prototypes and k-representatives share."""

from abc import abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import _progress
from .._errors import InputError
from .._table import Table
from .centres import Centres
from .influence import influential, threshold
from .loop import Run, converge, converge_on
from .method import Method
from .search import search, search_rows
from .starts import Starts


@dataclass(frozen=True)
class Partitioning(Method):
    """A method that starts from k rows and moves each row to its nearest centre."""

    init: Any = "separated"

    @abstractmethod
    def unfitted(self, table: Table) -> Centres:
        """Centres with no clusters yet."""

    def start_threshold(self, table: Table, unfitted: Any) -> float:
        return threshold(influential(table))

    def starts(self, table: Table, rng: np.random.Generator) -> Starts:
        unfitted = self.unfitted(table)
        rows = search_rows(table.sample, self.n_clusters, rng)
        n_clusters = min(self.n_clusters, len(rows))
        return Starts(unfitted, table.schema, rows, n_clusters, self.start_threshold(table, unfitted))

    def fit(self, table: Table, rng: np.random.Generator) -> Run:
        starts = self.starts(table, rng)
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

        n_restarts = 1 if start == starts.cao else int(np.clip(32 // starts.n_clusters, 1, 10))
        centres = search([start] * n_restarts + [starts.cao], starts.rows, self.max_iter, rng).centres
        if not table.is_small:
            centres = converge(centres, table.sample, self.max_iter, centres.tolerance).centres
        return converge_on(table, centres, self.max_iter, None if table.is_small else centres.tolerance)
