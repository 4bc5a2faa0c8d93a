"""What every estimator can say about its clusters."""

from collections.abc import Callable, Iterable, Mapping
from contextlib import AbstractContextManager
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from .._describe.describing import N_TRAITS, cluster_names, describe, recounted
from .._describe.findings import Findings
from .._describe.latent import exhibits_of
from .._describe.naming import renamed
from .._methods.method import check_count
from .._model import Model
from .._model.reading import fitted_table
from .._report import require_extra
from .._report.text import Description
from .._selection.stability import N_RESAMPLES, cluster_stability
from .._table import Name, Table


class Explaining:
    """The part of `Clusterer` that describes, names and reports.

    Wherever `X` is optional, it may be any table that `predict` takes; without it, the fitted table is meant.
    `sample_weight` counts rows and `survey_weight` weighs them, as in `fit`. With neither, the column that
    weighed the fit is used if `X` has it.
    """

    _table: Callable[..., AbstractContextManager[Table]]

    if TYPE_CHECKING:

        @property
        def _model(self) -> Model: ...

    def describe(
        self,
        X: Any = None,
        *,
        profile: Iterable[Name] = (),
        sample_weight: Any = None,
        survey_weight: Any = None,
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
        sample_weight, survey_weight : array or column name, optional
        n_traits : int
            The most levels, and the most chains, listed for each cluster.

        Examples
        --------
        >>> from chainmodes import KModes
        >>> model = KModes(2, random_state=0).fit([["coffee", "home"]] * 6 + [["beer", "tavern"]] * 5)
        >>> [(cluster.name, cluster.size) for cluster in model.describe()]
        [('coffee, home', 6.0), ('beer, tavern', 5.0)]
        """
        check_count("n_traits", n_traits)
        if X is None and sample_weight is survey_weight is None and profile in ((), []):
            return Description(**vars(describe(self._model, n_traits=n_traits)))
        with self._table(X, profile, sample_weight, survey_weight) as table:
            return Description(**vars(describe(recounted(self._model, table), table, n_traits)))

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
        survey_weight: Any = None,
        n_resamples: int = N_RESAMPLES,
        random_state: Any = 0,
    ) -> NDArray[np.float64]:
        """How well each cluster comes back when up to 3,000 rows are resampled and clustered again.

        Each figure is a mean Jaccard overlap: above 0.75 a cluster is stable, and below 0.6 it is not to be
        relied on. A stable cluster may still be half of one cloud; `select_k` tests for that.
        """
        check_count("n_resamples", n_resamples)
        model, rng = self._model, np.random.default_rng(random_state)
        with self._table(X, (), sample_weight, survey_weight) as table:
            rows = fitted_table(model.schema, table)
            return cluster_stability(model.method, model.centres, rows, rng, n_resamples)

    def report(
        self,
        X: Any = None,
        path: str | PathLike[str] = "report.html",
        *,
        title: str | None = None,
        profile: Iterable[Name] = (),
        sample_weight: Any = None,
        survey_weight: Any = None,
        typical_rows: bool = False,
    ) -> Path:
        """Write one self-contained HTML page on the clusters, and return its path.

        It includes the evidence for their number, whether or not `select_k` chose it. It holds no level that
        fewer than five rows have, no value of an ignored column unless `profile` names it, and no real row
        unless `typical_rows` asks for three of each cluster. This needs the `report` extra.
        """
        require_extra()
        from .._files import check_writable
        from .._report.page import write_report

        check_writable(path, table=False)
        title = title or (Path(X).name if isinstance(X, str | PathLike) else "Cluster report")
        with self._table(X, profile, sample_weight, survey_weight) as table:
            model = self._model if X is None else recounted(self._model, table)
            findings = Findings(
                model,
                table,
                getattr(self, "selection_", None),
                notes=table.notices,
                exhibits=exhibits_of(model),
            )
            write_report(findings, path, title, typical_rows)
        return Path(path)
