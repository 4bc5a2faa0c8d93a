"""What every estimator can say about its clusters."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from .._describe.describing import N_TRAITS, cluster_names, describe, recounted
from .._describe.description import Description
from .._describe.findings import Findings
from .._describe.naming import renamed
from .._engines import Threads
from .._errors import InputError
from .._methods.method import check_count
from .._model import Model
from .._model.population import Population
from .._report import require_extra
from .._selection.stability import N_RESAMPLES, cluster_stability
from .._sources import source_of
from .._table import Name


class Explaining:
    """The part of `Clusterer` that describes, names and reports.

    Wherever `X` is optional, it may be any table that `predict` takes; without it, the fitted table is meant.
    """

    _working: Callable[[], AbstractContextManager[Threads]]

    if TYPE_CHECKING:

        @property
        def _model(self) -> Model: ...

    def describe(
        self,
        X: Any = None,
        *,
        profile: Iterable[Name] = (),
        sample_weight: Any = None,
        n_traits: int = N_TRAITS,
    ) -> Description:
        """Each cluster's size, name, traits, medians and typical rows; and how much each column matters.

        The result is data, which prints as text and shows as a table in a notebook. With `X` it takes one
        pass over the rows, and every count is exact. Without, a table of more than 16,384 distinct rows is
        described from a sample, and the description says so.

        Parameters
        ----------
        X : table, optional
        profile : list of columns
            Columns of `X` that took no part in the fit, to be described as well.
        sample_weight : array or column name, optional
        n_traits : int
            The most levels, and the most chains, listed for each cluster.

        Examples
        --------
        >>> from chainmodes import KModes
        >>> model = KModes(2, random_state=0).fit([["coffee", "home"]] * 6 + [["beer", "tavern"]] * 4)
        >>> [(cluster.name, cluster.size) for cluster in model.describe()]
        [('coffee, home', 6.0), ('beer, tavern', 4.0)]
        """
        check_count("n_traits", n_traits)
        if X is None and sample_weight is None and not (profile := _listed(profile)):
            return describe(self._model, n_traits=n_traits)
        with self._population(X, profile, sample_weight) as population:
            return describe(recounted(self._model, population), population, n_traits=n_traits)

    @property
    def cluster_names_(self) -> list[str]:
        """The names given to `rename`, or else short ones made from what sets each cluster apart."""
        return list(cluster_names(self._model))

    def rename(self, names: Mapping[int | str, str] | Iterable[str]) -> Self:
        """Name the clusters: all in order, or some by number or by present name. `save` keeps the names."""
        self.model_ = replace(self._model, names=renamed(self.cluster_names_, names))
        return self

    def stability(
        self,
        X: Any = None,
        *,
        sample_weight: Any = None,
        n_resamples: int = N_RESAMPLES,
        random_state: Any = 0,
    ) -> NDArray[np.float64]:
        """How well each cluster comes back when up to 3,000 rows are resampled and clustered again.

        Each figure is a mean Jaccard overlap: above 0.75 a cluster is stable, and below 0.6 it is not to be
        relied on. A stable cluster may still be half of one cloud; `select_k` tests for that.
        """
        check_count("n_resamples", n_resamples)
        with self._population(X, (), sample_weight) as population:
            return cluster_stability(
                self._model.method,
                self._model.centres,
                population.table(),
                np.random.default_rng(random_state),
                n_resamples,
            )

    def report(
        self,
        X: Any = None,
        path: str | PathLike[str] = "report.html",
        *,
        title: str | None = None,
        profile: Iterable[Name] = (),
        sample_weight: Any = None,
    ) -> Path:
        """Write one self-contained HTML page on the clusters, and return its path.

        It includes the evidence for their number, whether or not `select_k` chose it. No value of an ignored
        column appears unless `profile` names it. This needs the `report` extra.
        """
        require_extra()
        from .._files import check_writable
        from .._report.page import write_report

        check_writable(path, table=False)
        title = title or (Path(X).name if isinstance(X, str | PathLike) else "Cluster report")
        with self._population(X, profile, sample_weight) as population:
            model = self._model if X is None else recounted(self._model, population)
            chosen = getattr(self, "selection_", None)
            write_report(Findings.of(title, model, population, chosen, np.random.default_rng(0)), path)
        return Path(path)

    @contextmanager
    def _population(self, X: Any, profile: Iterable[Name] = (), weights: Any = None) -> Iterator[Population]:
        model, profile = self._model, _listed(profile)
        with self._working() as threads:
            if X is not None:
                with Population.read(
                    source_of(X, model.schema), model.schema, threads, profile, weights
                ) as population:
                    yield population
            elif profile or weights is not None:
                raise InputError("profile and sample_weight refer to a table. Pass it as X.")
            elif remembered := model.population():
                yield remembered
            else:
                raise InputError("A model file holds no rows. Pass a table as X.")


def _listed(columns: Iterable[Name] | Name) -> list[Name]:
    return [columns] if isinstance(columns, str | int) else list(columns)
