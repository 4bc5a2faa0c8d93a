"""What every estimator can say about each row of a later table."""

from copy import copy
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import narwhals as nw
from numpy.typing import NDArray
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from .._engines import SERIAL, Threads
from .._errors import warn
from .._methods import Centres
from .._model import Model, Weights
from .._model.drift import Drift
from .._model.labelling import (
    Measure,
    confidence_of,
    costs_of,
    distances_of,
    labels_of,
    probabilities_of,
    pulls_of,
)
from .._model.scoring import Batch, Scorer, refuse_unusable, told
from .._sources import source_of
from .._table import Name, Rows, write_frame


class Predicting(ClassNamePrefixFeaturesOutMixin, TransformerMixin):
    """The part of `Clusterer` that scores rows.

    Twenty rows or more are also compared with the fitted ones. A column that is now empty, mostly unseen or
    on another scale raises `InputError`, and a milder shift is a warning.
    """

    n_jobs: int | None

    if TYPE_CHECKING:

        @property
        def _model(self) -> Model: ...

    def predict(self, X: Any, categorical: Any = None) -> Any:
        """The cluster of each row.

        Columns are matched by name. A level that the fit never saw counts as a blank, with a warning.
        `categorical` has no effect, since the fit settled the kinds; scripts written for kmodes pass it.
        """
        return self._measure(X, labels_of)

    def predict_proba(self, X: Any) -> Any:
        """Each row's membership of each cluster, shape (n_rows, n_clusters_). A row adds up to 1.

        A mixture's are probabilities. The other methods have no likelihood, and give fuzzy memberships in
        proportion to cost⁻¹⁰, which rank clusters and rows but are not calibrated.
        """
        return self._measure(X, probabilities_of)

    def transform(self, X: Any) -> Any:
        """The cost of each row in each cluster, shape (n_rows, n_clusters_)."""
        return self._measure(X, distances_of)

    def confidence(self, X: Any) -> Any:
        """How clearly each row belongs to its cluster, from 0 to 1. A row with too few answers gets 0."""
        return self._measure(X, partial(confidence_of, schema=self._model.schema))

    def score(self, X: Any, y: Any = None, sample_weight: Any = None, *, survey_weight: Any = None) -> float:
        """The opposite of the total cost of `X`, so that higher is better."""
        total = self._measure(X, costs_of, Weights.of(sample_weight, survey_weight).given).sum()
        return -float(total.compute() if source_of(X).is_lazy else total)

    def explain(self, X: Any) -> Any:
        """Each fitted column's pull toward each row's cluster, against the cluster that came second.

        The result is a frame of rows × fitted columns, in the units of `transform`. A negative pull speaks
        for the runner-up. A row's pulls add up to its margin, but for a mixture's cluster sizes.

        Examples
        --------
        >>> from chainmodes import KModes
        >>> rows = [["tea", "home", "early"]] * 6 + [["beer", "pub", "late"]] * 4
        >>> model = KModes(2, random_state=0).fit(rows)
        >>> model.explain([["tea", "home", "late"]]).tolist()
        [[1.0, 1.0, -1.0]]
        """
        schema, pulls = self._model.schema, self._measure(X, pulls_of)
        place = {column.name: j for j, column in enumerate(schema.columns)}
        order = sorted(
            range(len(schema.used)),
            key=lambda j: place.get(schema.used[j].name, place[schema.used[j].inputs[0]]),
        )
        names = [schema.used[j].name for j in order]
        if source_of(X).is_lazy:
            return pulls[order].rename(columns=dict(zip(order, names, strict=True)))
        frame = nw.from_native(X, pass_through=True)
        library = (
            frame.implementation.value if isinstance(frame, nw.DataFrame | nw.LazyFrame) else schema.library
        )
        if library == "numpy":
            return pulls[:, order]
        explained = write_frame(dict(zip(names, pulls.T[order], strict=True)), library)
        return explained.set_axis(X.index) if library == "pandas" and hasattr(X, "loc") else explained

    def drift(self, X: Any) -> list[Drift]:
        """How the columns of `X` differ from the fitted ones, with nothing refused or warned of.

        Each finding has a `column`, a `kind` and `is_refused`, and prints as a sentence.
        """
        source = source_of(X, self._model.schema)
        scorer = self._scorer(source, labels_of, None)
        if source.is_lazy:
            from .._engines.distributed import summed

            return summed(X.to_delayed(), partial(_batch_of, scorer)).compute().drift(self._model)
        with Threads(self.n_jobs) as threads:
            source.per_row(scorer, threads)
        return scorer.batch.drift(self._model) if scorer.batch else []

    def ignoring(self, *columns: Name) -> Self:
        """A copy that takes these fitted columns as blank in later tables, which need not have them."""
        other: Any = copy(self)
        other.model_ = self._model.ignoring(columns)
        return other

    def _scorer(self, source: Any, measure: Measure, weights: Any, check: bool = True) -> Scorer:
        model = self._model
        source.check_weights(weights)
        # Counts are rows, so drift needs them; survey weights do not change what it compares.
        if check and weights is None and model.weights.are_named_counts:
            measure, counts = partial(_unweighted, measure), model.weights_for(source)
            return Scorer(model, measure, counts, type(self).__name__)
        return Scorer(model, measure, Weights(weights), type(self).__name__, check)

    def _measure(self, X: Any, measure: Measure, weights: Any = None, check: bool = True) -> Any:
        """`measure` of every row of `X`: an array, or a lazy Dask collection for a Dask DataFrame."""
        source = source_of(X, self._model.schema)
        scorer = self._scorer(source, measure, weights, check)
        if source.is_lazy and check:
            from .._engines.distributed import guarded

            source = source_of(guarded(X, partial(_batch_of, scorer), partial(_judge, scorer.model)))
            scorer = self._scorer(source, measure, weights, check=False)
        with Threads(self.n_jobs) as threads:
            values = source.per_row(scorer.warning if source.is_lazy else scorer, threads)
        if scorer.batch:
            _judge(scorer.model, scorer.batch)
            warn(scorer.batch.notices())
        return values


def _unweighted(measure: Measure, centres: Centres, rows: Rows) -> NDArray:
    return measure(centres, Rows(rows.codes, rows.numbers))


def _batch_of(scorer: Scorer, frame: Any) -> Batch:
    return scorer.score(frame, SERIAL)[1]


def _judge(model: Model, batch: Batch) -> None:
    if drift := refuse_unusable(model, batch.drift(model), spell_ignoring):
        warn([f"These rows differ from the fitted ones. {told(drift)}"])


def spell_ignoring(columns: list[Name]) -> str:
    return f"call the same on model.ignoring({', '.join(map(repr, columns))})"
