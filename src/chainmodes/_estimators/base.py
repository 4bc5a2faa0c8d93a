"""What all estimators share: the scikit-learn protocol around a `Model`."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import fields, replace
from numbers import Integral
from os import PathLike
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.utils.validation import check_is_fitted

from .. import _progress
from .._describe.describing import cluster_names
from .._engines import Threads
from .._errors import InputError, warn
from .._methods import Method
from .._model import Fit, Fitter, Model, Weights, save_model
from .._model.labelling import labels_of
from .._model.reading import as_fitted
from .._model.refitting import options_like
from .._model.scoring import refuse_unusable
from .._model.weights import UNWEIGHTED
from .._sources import FrameSource, Source, source_of
from .._table import ColumnOptions, Name, Table
from .._table.extension import extended_table
from .blas import one_blas_thread
from .explaining import Explaining
from .handover import HandingOver
from .predicting import Predicting, spell_ignoring

_SHARED_PARAMETERS = ("kinds", "use", "categorical", "missing", "random_state")


class Clusterer(Predicting, Explaining, HandingOver, ClusterMixin, BaseEstimator):
    """The base of every estimator.

    Parameters
    ----------
    kinds : dict, optional
        Overrides the inferred kind of some columns, by name, pattern or position: "nominal", "asymmetric",
        "ordinal", "interval", "ratio", "ignored", or an ordinal column's levels from the lowest up. It also
        takes the hints "as-is", "multi-select", "day-first" and "month-first".
    use : list, optional
        The only columns to fit, by name, position or pattern, such as "Q2_*".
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
        Clusters are numbered largest first, except by `refit` and `partial_fit`.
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
    use: Any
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

    def fit(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        categorical: Any = None,
        *,
        survey_weight: Any = None,
    ) -> Self:
        """Find the clusters of `X`.

        `X` is a pandas, polars or pyarrow frame, a 2-D array or a list of rows; a file, folder or glob or a
        polars LazyFrame, which are streamed; or a Dask DataFrame. `y` is ignored. `categorical` overrides the
        parameter.

        Either weight has a number per row, or names a column. `sample_weight` counts: a row of weight 2 is
        two rows. Of `survey_weight` only the ratios matter, and the evidence is the rows' effective size.
        A `sample_weight` that is not whole cannot be counts, and is taken as survey weights.
        """
        weights = Weights.of(sample_weight, survey_weight)
        with self._fitting(source_of(X), weights, self._column_options(weights, categorical), Fitter.fit):
            return self

    def refit(self, X: Any, *, sample_weight: Any = None, survey_weight: Any = None) -> Self:
        """A new estimator, fitted on `X` with this one's clusters as the start. This one stays as it is.

        It keeps the number of clusters, their numbers and names, the columns' settings and the weight
        column. The earlier clusters are kept unless others fit clearly better. `changes_` says which were
        kept, moved, were born or vanished. A loaded model can refit.
        """
        earlier = replace(self._model, names=cluster_names(self._model))
        source, new = source_of(X, earlier.schema), clone(self).set_params(n_clusters=self.n_clusters_)
        weights = earlier.weights_for(source, Weights.of(sample_weight, survey_weight))
        options = replace(self._column_options(weights), kinds={}, use=None)
        options = options_like(earlier, source.names(), options)
        with new._fitting(source, weights, options, lambda fitter, table: fitter.refit(table, earlier)):
            return new

    def partial_fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, *, survey_weight: Any = None
    ) -> Self:
        """Fit on one more batch, which may bring new levels. `labels_` is that of the batch.

        Earlier batches are remembered as a bounded, weighted sample, and the clusters are found afresh in
        that sample plus the batch. So a group that first appears late is found. Clusters that last keep
        their numbers and names, and `changes_` says which did.
        """
        if not isinstance(source_of(X), FrameSource):
            raise InputError("partial_fit takes a frame in memory. fit streams files and lazy frames itself.")
        if not hasattr(self, "model_"):
            return self.fit(X, y, sample_weight, survey_weight=survey_weight)
        earlier, weights = self._model, Weights.of(sample_weight, survey_weight)
        if earlier.table is None:
            raise InputError(
                "A model file holds no rows to go on from. Use refit, or pickle between partial fits."
            )
        weights, sample = earlier.weights_for(source_of(X), weights), earlier.table.sample
        sample = replace(sample, given_weights=sample.weights * earlier.table.unit_weight)
        with self._working() as threads:
            options = self._column_options(weights)
            table = extended_table(earlier.schema, sample, X, options, threads, type(self).__name__)
            fit = self._fitter(weights).extend(table, earlier)
            self._adopt(fit.model)
            self.labels_, self.changes_ = fit.labels()[len(sample) :], fit.changes
        warn(fit.cautions)
        return self

    def fit_predict(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        categorical: Any = None,
        *,
        survey_weight: Any = None,
    ) -> Any:
        """Fit, and return `labels_`."""
        return self.fit(X, y, sample_weight, categorical, survey_weight=survey_weight).labels_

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

    def _column_options(self, weights: Weights = UNWEIGHTED, categorical: Any = None) -> ColumnOptions:
        return ColumnOptions(
            {} if self.kinds is None else self.kinds,
            self.categorical if categorical is None else categorical,
            self.missing,
            self._method_type.all_categorical,
            weights=weights.given,
            is_survey=weights.is_survey,
            use=self.use,
        )

    def _fitter(self, weights: Weights) -> Fitter:
        shared = {name: getattr(self, name) for name in _SHARED_PARAMETERS}
        return Fitter(self._method(), generator(self.random_state), weights, shared)

    @contextmanager
    def _fitting(
        self, source: Source, weights: Weights, options: ColumnOptions, how: Callable[[Fitter, Table], Fit]
    ) -> Iterator[Fit]:
        """Become the fit of `source`, whose rows stay at hand within the block."""
        fitter = self._fitter(weights)
        with self._working() as threads, source.table(options, threads) as table:
            fit = how(fitter, table)
            self._become(fit, source)
            warn(fit.notices())
            yield fit

    def _become(self, fit: Fit, source: Source) -> None:
        self._adopt(fit.model)
        self.labels_ = self._measure(source, labels_of, check=False) if source.is_lazy else fit.labels()
        if fit.changes:
            self.changes_ = fit.changes

    def _adopt(self, model: Model) -> None:
        """Become the estimator of `model`, keeping nothing from an earlier fit."""
        for name in [name for name in vars(self) if name.endswith("_") and not name.startswith("_")]:
            delattr(self, name)
        self.model_, self.cost_, self.n_iter_ = model, model.cost, model.n_iter
        self.n_clusters_, self.cluster_sizes_ = len(model.centres), model.sizes
        names = [column.name for column in model.schema.columns]
        self.n_features_in_ = len(names)
        if all(isinstance(name, str) for name in names):
            self.feature_names_in_ = np.array(names, object)

    @classmethod
    def _of_model(cls, model: Model) -> Self:
        shared = {name: value for name, value in model.parameters.items() if name in _SHARED_PARAMETERS}
        estimator = cls(**model.method.settings, **shared)
        estimator._adopt(model)
        return estimator

    @contextmanager
    def _working(self) -> Iterator[Threads]:
        progress = _progress.progress_bar() if self.verbose else nullcontext()
        with one_blas_thread(), Threads(self.n_jobs) as threads, progress:
            yield threads

    @contextmanager
    def _table(
        self,
        X: Any,
        profile: Iterable[Name] | Name = (),
        sample_weight: Any = None,
        survey_weight: Any = None,
    ) -> Iterator[Table]:
        """The rows of `X` under the fitted schema, or without `X` those that the model remembers."""
        model, weights = self._model, Weights.of(sample_weight, survey_weight)
        profile = [profile] if isinstance(profile, str | int) else list(profile)
        with self._working() as threads:
            if X is not None:
                with model.read(source_of(X, model.schema), threads, profile, weights) as table:
                    refuse_unusable(
                        model, model.unusable_in(as_fitted(model.schema, table.sample)), spell_ignoring
                    )
                    yield table
            elif profile or weights:
                raise InputError("profile and weights refer to a table. Pass it as X.")
            elif model.table is None:
                raise InputError("A model file holds no rows. Pass a table as X.")
            else:
                yield model.table


def generator(random_state: Any) -> np.random.Generator:
    """A generator for a seed of any usual kind. NumPy's global state is neither read nor moved."""
    if isinstance(random_state, np.random.RandomState):
        return np.random.default_rng(random_state.randint(2**31))
    is_seed = isinstance(random_state, Integral) and int(random_state) >= 0
    if not (is_seed or random_state is None or isinstance(random_state, np.random.Generator)):
        raise InputError(f"random_state must be a whole number from 0 up, or None; got {random_state!r}.")
    return np.random.default_rng(random_state)
