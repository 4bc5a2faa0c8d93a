"""select_k."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import Any

from sklearn.base import clone

from .._errors import InputError
from .._model import Fitter, Weights
from .._selection.choosing import DEFAULT_KS, candidates_of
from .._selection.selection import Selection
from .._sources import source_of
from .._wording import listed
from .base import Clusterer
from .registry import ESTIMATORS


def select_k(
    X: Any,
    ks: Iterable[int] = DEFAULT_KS,
    *,
    method: str | Clusterer = "mixture",
    sample_weight: Any = None,
    survey_weight: Any = None,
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
    sample_weight, survey_weight : array or column name, optional
        As in `fit`.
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
    ks, estimator = candidates_of(ks), _estimator(method).set_params(**parameters)
    weights = Weights.of(sample_weight, survey_weight)
    options, choose = estimator._column_options(weights), partial(Fitter.choose, ks=ks)
    with estimator._fitting(source_of(X), weights, options, choose) as fit:
        assert fit.chooser
        estimator.selection_ = selection = fit.chooser.selection()
    estimator.set_params(n_clusters=selection.best_k)
    return replace(selection, model=estimator)


def _estimator(method: str | Clusterer) -> Clusterer:
    if isinstance(method, Clusterer):
        return clone(method)
    if not isinstance(method, str) or method not in ESTIMATORS:
        raise InputError(
            f"method must be an estimator or one of {listed(ESTIMATORS, most=9)}; got {method!r}."
        )
    return ESTIMATORS[method]()
