"""What all estimators share: the scikit-learn protocol around a `Model`."""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import fields
from numbers import Integral
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, ClusterMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from .. import _progress
from .._engines import Threads
from .._errors import InputError, warn
from .._methods import Method
from .._model import Model, fit_model, save_model
from .._model.labelling import Measure, Measurer, confidence_of, costs_of, distances_of, labels_of
from .._sources import FrameSource, source_of
from .._table import ColumnOptions, Name, Table
from .._table.extension import extended_table
from .explaining import Explaining

_SHARED_PARAMETERS = ("kinds", "categorical", "missing", "random_state")


class Clusterer(Explaining, ClassNamePrefixFeaturesOutMixin, TransformerMixin, ClusterMixin, BaseEstimator):
    """The base of every estimator.

    Parameters
    ----------
    kinds : dict, optional
        Overrides the inferred kind of some columns, by name or position: "nominal", "asymmetric",
        "ordinal", "interval", "ratio", "ignored", or an ordinal column's levels from the lowest up.
    categorical : list, optional
        The categorical columns, by name or position. Other columns of numbers are then numeric.
    missing : {"skip", "level"}
        Whether a blank category is left out of comparisons or is a level like any other.
    random_state : int, numpy Generator or RandomState, optional
        The same seed and rows give the same clusters, whatever the rows' order, library or engine.
    n_jobs : int, optional
        Threads; all cores by default.
    verbose : int
        Show progress on standard error.

    Attributes
    ----------
    labels_ : ndarray of shape (n_rows,)
        Clusters are numbered largest first. Equal to `predict` on the fitted rows.
    cluster_centroids_ : frame or ndarray of shape (n_clusters_, n_features_in_)
        Each cluster's commonest levels and mean numbers, in original values. Ignored columns are blank.
    cluster_sizes_ : ndarray of shape (n_clusters_,)
    n_clusters_ : int
        Fewer than `n_clusters`, with a warning, when the table holds no more.
    cost_ : float
    n_iter_ : int
    kinds_ : dict
        The kind of every column.
    """

    _method_type: ClassVar[type[Method]]

    kinds: Any
    categorical: Any
    missing: str
    random_state: Any
    n_jobs: int | None
    verbose: int

    def _store(self, arguments: dict[str, Any]) -> None:
        """Keep a constructor's arguments untouched, as scikit-learn requires."""
        for name in arguments.keys() - {"self"}:
            setattr(self, name, arguments[name])

    def __getstate__(self) -> dict[str, Any]:
        """The lazy labels of a Dask fit would drag the whole table into a pickle."""
        state = super().__getstate__()
        return {name: value for name, value in state.items() if not hasattr(value, "__dask_graph__")}

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags

    def fit(self, X: Any, y: Any = None, sample_weight: Any = None, categorical: Any = None) -> Self:
        """Find the clusters of `X`.

        `X` is a pandas, polars or pyarrow frame, a 2-D array or a list of rows; a file, folder or glob or a
        polars LazyFrame, which are streamed; or a Dask DataFrame. `y` is ignored. `sample_weight` has a
        weight per row, or names a column; a row of weight 2 counts as two rows. `categorical` overrides
        the parameter.
        """
        method, source = self._method(), source_of(X)
        options = self._column_options(sample_weight, categorical)
        with self._working() as threads, source.table(options, threads) as table:
            model = self._fit_table(method, table)
            self.labels_ = self.predict(source) if source.is_lazy else model.label(table)
            warn(model.notices(table))
        return self

    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None) -> Self:
        """Fit on one more batch, which may bring new levels. `labels_` is that of the batch.

        Earlier batches are remembered as a bounded, weighted sample, and the clusters are found afresh in
        that sample plus the batch. So a group that first appears late is found, and clusters may be
        renumbered; names given to them are dropped.
        """
        if not isinstance(source_of(X), FrameSource):
            raise InputError("partial_fit takes a frame in memory. fit streams files and lazy frames itself.")
        if not hasattr(self, "model_"):
            return self.fit(X, y, sample_weight)
        schema, sample = self._model.schema, self._model.sample
        if sample is None:
            raise InputError("A model file holds no rows to go on from. Use pickle between partial fits.")
        with self._working() as threads:
            options = self._column_options(sample_weight)
            table = extended_table(schema, sample, X, options, threads, type(self).__name__)
            model = self._fit_table(self._method(), table)
            self.labels_ = model.label(table)[len(sample) :]
        return self

    def fit_predict(self, X: Any, y: Any = None, sample_weight: Any = None, categorical: Any = None) -> Any:
        """Fit, and return `labels_`."""
        return self.fit(X, y, sample_weight, categorical).labels_

    def predict(self, X: Any, categorical: Any = None) -> Any:
        """The cluster of each row.

        Columns are matched by name. A level that the fit never saw counts as a blank, with a warning.
        `categorical` has no effect, since the fit settled the kinds; scripts written for kmodes pass it.
        """
        return self._measure(X, labels_of)

    def transform(self, X: Any) -> Any:
        """The cost of each row in each cluster, shape (n_rows, n_clusters_)."""
        return self._measure(X, distances_of)

    def confidence(self, X: Any) -> Any:
        """How clearly each row belongs to its cluster, from 0 to 1. A row with no known cell gets 0."""
        return self._measure(X, confidence_of)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The opposite of the total cost of `X`, so that higher is better."""
        return -self._total(X, costs_of, sample_weight)

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model as JSON, for `chainmodes.load` or `chainmodes predict`. It holds no rows."""
        save_model(self._model, path)

    @property
    def cluster_centroids_(self) -> Any:
        return self._model.centroids()

    @property
    def kinds_(self) -> dict[Name, str]:
        return {column.name: str(column.kind) for column in self._model.schema.columns}

    @property
    def _model(self) -> Model:
        check_is_fitted(self, "model_")
        return self.model_

    @property
    def _n_features_out(self) -> int:
        return len(self._model.centres)

    def _method(self) -> Method:
        return self._method_type(
            **{field.name: getattr(self, field.name) for field in fields(self._method_type)}
        )

    def _column_options(self, weights: Any = None, categorical: Any = None) -> ColumnOptions:
        return ColumnOptions(
            {} if self.kinds is None else self.kinds,
            self.categorical if categorical is None else categorical,
            self.missing,
            self._method_type.all_categorical,
            weights,
        )

    def _shared_parameters(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _SHARED_PARAMETERS}

    def _fit_table(self, method: Method, table: Table) -> Model:
        rng = generator(self.random_state)
        return self._adopt(fit_model(method, table, rng, **self._shared_parameters()))

    def _adopt(self, model: Model) -> Model:
        """Become the estimator of `model`, keeping nothing from an earlier fit."""
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        self.model_, self.cost_, self.n_iter_ = model, model.cost, model.n_iter
        self.n_clusters_, self.cluster_sizes_ = len(model.centres), model.sizes
        names = [column.name for column in model.schema.columns]
        self.n_features_in_ = len(names)
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)
        return model

    @classmethod
    def _of_model(cls, model: Model) -> Self:
        shared = {name: value for name, value in model.parameters.items() if name in _SHARED_PARAMETERS}
        estimator = cls(**model.method.settings, **shared)
        estimator._adopt(model)
        return estimator

    @contextmanager
    def _working(self) -> Iterator[Threads]:
        with Threads(self.n_jobs) as threads, _progress.progress_bar() if self.verbose else nullcontext():
            yield threads

    def _measure(self, X: Any, measure: Measure, sample_weight: Any = None) -> Any:
        """`measure` of every row of `X`: an array, or a lazy Dask collection for a Dask DataFrame."""
        model = self._model
        source = source_of(X, model.schema)
        source.check_weights(sample_weight)
        measurer = Measurer(model.schema, model.centres, measure, sample_weight, type(self).__name__)
        with Threads(self.n_jobs) as threads:
            values = source.per_row(measurer.warning if source.is_lazy else measurer, threads)
        warn(measurer.surprises.notices())
        return values

    def _total(self, X: Any, measure: Measure, sample_weight: Any = None) -> float:
        """The sum of `measure` over the rows of `X`."""
        total = self._measure(X, measure, sample_weight).sum()
        return float(total.compute() if source_of(X).is_lazy else total)


def generator(random_state: Any) -> np.random.Generator:
    """A generator for a seed of any usual kind. NumPy's global state is neither read nor moved."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    is_seed = isinstance(random_state, Integral) and int(random_state) >= 0
    if not (is_seed or random_state is None or isinstance(random_state, np.random.Generator)):
        raise InputError(f"random_state must be a whole number from 0 up, or None; got {random_state!r}.")
    return np.random.default_rng(random_state)
