"""What every estimator can hand over: tables by cluster, and a typing tool."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

import narwhals as nw
import numpy as np

from .._handover import N_QUESTIONS
from .._handover.clustering import Clustering
from .._handover.crosstab import Crosstab
from .._handover.training import make_typing_tool
from .._handover.typing_tool import TypingTool
from .._methods.method import check_count
from .._model import Model
from .._table import Name, Table


class HandingOver:
    """The part of `Clusterer` that makes tables and typing tools.

    `X` is any table that `predict` takes. The model's weight column is used if `X` has it.
    """

    _table: Callable[..., AbstractContextManager[Table]]

    if TYPE_CHECKING:

        @property
        def _model(self) -> Model: ...

    def crosstab(
        self, X: Any, *, profile: Iterable[Name] = (), sample_weight: Any = None, survey_weight: Any = None
    ) -> Any:
        """Every column by cluster, as a frame with one row for each column, level and cluster.

        `share` is weighted, and is of the cluster's `base` rows that answered. `p_value` tests it against
        the other clusters together. `mark` is 1 or -1 where it is higher or lower after allowing for making
        many tests; on `fitted` columns that only describes. Numbers come in bands, with their `mean`, and
        ratings have a `mean`, `top_two` and `bottom_two`. It takes one pass over the rows.

        Parameters
        ----------
        X : table
        profile : list of columns
            Columns of `X` that took no part in the fit, to be tabulated as well.
        sample_weight, survey_weight : array or column name, optional

        Examples
        --------
        >>> import pandas as pd
        >>> from chainmodes import KModes
        >>> rows = [["coffee", "home"]] * 6 + [["beer", "tavern"]] * 4
        >>> frame = pd.DataFrame(rows, columns=["drink", "place"])
        >>> tables = KModes(2, random_state=0).fit(frame).crosstab(frame)
        >>> tables.query("level == 'coffee'")[["cluster", "share", "base"]].values.tolist()
        [[0.0, 1.0, 6.0], [1.0, 0.0, 4.0]]
        """
        with self._table(X, profile, sample_weight, survey_weight) as table:
            crosstab = Crosstab.of(Clustering.of(self._model), table)
        frame = nw.from_native(X, eager_only=True, pass_through=True)
        is_frame = isinstance(frame, nw.DataFrame)
        return crosstab.to_frame(str(frame.implementation.value) if is_frame else self._model.schema.library)

    def tables(
        self,
        X: Any,
        path: str | PathLike[str] = "tables.xlsx",
        *,
        title: str | None = None,
        profile: Iterable[Name] = (),
        sample_weight: Any = None,
        survey_weight: Any = None,
    ) -> Path:
        """Write `crosstab` as a workbook that is fit to send, and return its path.

        It holds no real row, and no level that fewer than five rows have. This needs the `excel` extra.
        """
        from .._handover.tables_book import check_path, write_tables

        check_path(path)
        title = title or (Path(X).name if isinstance(X, str | PathLike) else "Segment tables")
        clustering = Clustering.of(self._model)
        with self._table(X, profile, sample_weight, survey_weight) as table:
            write_tables(
                path, Crosstab.of(clustering, table), clustering.names, title, self._further_sheets(X)
            )
        return Path(path)

    def typing_tool(
        self,
        X: Any,
        n_columns: int | None = N_QUESTIONS,
        *,
        sample_weight: Any = None,
        survey_weight: Any = None,
        random_state: Any = 0,
    ) -> TypingTool:
        """Pick the few columns that best reproduce the clusters, and give each answer points.

        The tool has `columns`, `points`, a cross-validated `agreement`, `predict`, `to_sql` and `save`. It
        learns from at most 6,000 rows of `X`.

        Parameters
        ----------
        X : table
        n_columns : int or None
            With None it takes them all, and is then the way to score the model in a database. The one-hot
            columns of a question count as one.
        sample_weight, survey_weight : array or column name, optional
        random_state : int
            For the folds.

        Examples
        --------
        >>> from chainmodes import KModes
        >>> rows = [["coffee", "home"]] * 12 + [["beer", "tavern"]] * 8
        >>> tool = KModes(2, random_state=0).fit(rows).typing_tool(rows, n_columns=1)
        >>> tool.columns, tool.agreement
        ([0], 1.0)
        """
        if n_columns is not None:
            check_count("n_columns", n_columns)
        with self._table(X, (), sample_weight, survey_weight) as table:
            rng = np.random.default_rng(random_state)
            return make_typing_tool(Clustering.of(self._model), table, n_columns, rng)

    def _further_sheets(self, X: Any) -> list[tuple[str, str, Any]]:
        """A title, a note and a frame for each plain sheet that a method adds to its tables."""
        return []
