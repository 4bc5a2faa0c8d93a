"""select_k."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from sklearn.base import clone

from .._errors import InputError, warn
from .._model.model import model_of
from .._selection.choosing import DEFAULT_KS, Chooser, candidates_of
from .._selection.selection import Selection
from .._selection.stability import with_clusters
from .._sources import source_of
from .._wording import listed
from .base import Clusterer, generator
from .registry import ESTIMATORS


def select_k(
    X: Any,
    ks: Iterable[int] = DEFAULT_KS,
    *,
    method: str | Clusterer = "mixture",
    sample_weight: Any = None,
    **parameters: Any,
) -> Selection:
    """Choose the number of clusters, or find that there are none, and fit that many.

    Numbers are compared on at most a few thousand rows, so only the final fit grows with the table.

    Parameters
    ----------
    X : table
        Anything that `fit` takes.
    ks : iterable of int
        The numbers to choose from, each at most 100.
    method : {"mixture", "chain", "kmodes", "kprototypes", "krepresentatives"} or estimator
        An estimator is copied, and its settings apply to every fit.
    sample_weight : array or column name, optional
    **parameters
        Any parameter of the estimator, such as `random_state`, `kinds`, `n_jobs` or `verbose`.

    Returns
    -------
    Selection
        `best_k`, which is 1 if no clusters were found; `finding`, the reason in words; `runners_up`;
        `evidence`, with the criterion, its value on shuffled columns, the silhouette and the stability for
        each number; and `model`, the estimator fitted with `best_k` clusters. If `ks` lacks 1, `best_k` is
        one of them regardless, and `has_clusters` tells whether to believe it.

    Examples
    --------
    >>> rows = [["tea", "home", "early"]] * 30 + [["beer", "pub", "late"]] * 20
    >>> select_k(rows, range(1, 6), random_state=0).best_k
    2
    """
    ks, source = candidates_of(ks), source_of(X)
    estimator = _estimator(method).set_params(**parameters)
    options = estimator._column_options(sample_weight)
    with estimator._working() as threads, source.table(options, threads) as table:
        chooser = Chooser(estimator._method(), table, ks, generator(estimator.random_state))
        model = model_of(with_clusters(chooser.method, chooser.choice.best_k), table, chooser.run)
        selection = chooser.selection()
        estimator.set_params(n_clusters=selection.best_k)
        estimator._adopt(replace(model, parameters=estimator._shared_parameters()))
        estimator.labels_ = estimator.predict(source) if source.is_lazy else model.label(table)
        estimator.selection_ = selection
        warn(model.notices(table))
    return replace(selection, model=estimator)


def _estimator(method: str | Clusterer) -> Clusterer:
    if isinstance(method, Clusterer):
        return clone(method)
    if not isinstance(method, str) or method not in ESTIMATORS:
        raise InputError(
            f"method must be an estimator or one of {listed(ESTIMATORS, most=9)}; got {method!r}."
        )
    return ESTIMATORS[method]()
