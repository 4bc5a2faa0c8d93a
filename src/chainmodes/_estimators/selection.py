"""select_k and find_views."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from sklearn.base import clone

from .._errors import InputError, warn
from .._model import Fitter, Weights
from .._selection.choosing import DEFAULT_KS, candidates_of
from .._selection.selection import Selection
from .._sources import source_of
from .._table import Name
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
    return replace(selection, model=estimator.set_params(n_clusters=selection.best_k))


@dataclass(frozen=True)
class View:
    """Some columns that carry a grouping of their own."""

    columns: list[Name]
    """The most telling first."""
    leading: list[Name]
    """The first of them, which say most of what all do."""
    best_k: int
    model: Clusterer = field(repr=False)
    """Fitted with `best_k` clusters. It takes the whole table, in which other columns weigh nothing."""
    selection: Selection = field(repr=False)
    """The choice of `best_k`, without the evidence for other numbers."""


def find_views(
    X: Any,
    ks: Iterable[int] = DEFAULT_KS,
    *,
    method: str | Clusterer = "mixture",
    sample_weight: Any = None,
    survey_weight: Any = None,
    **parameters: Any,
) -> list[View]:
    """The ways in which a table can be grouped, best first: by attitude, say, and by spending.

    A table with one grouping, or with none, has one view of all its columns. The parameters are those of
    `select_k`.

    Examples
    --------
    >>> drinks = [["tea", "home", "early"], ["beer", "pub", "late"]]
    >>> homes = [["flat", "city", "bus"], ["house", "village", "car"]]
    >>> rows = [drink + home for drink in drinks for home in homes] * 50
    >>> sorted(sorted(view.columns) for view in find_views(rows, random_state=0))
    [[0, 1, 2], [3, 4, 5]]
    """
    ks, template, source = candidates_of(ks), _estimator(method).set_params(**parameters), source_of(X)
    weights, views = Weights.of(sample_weight, survey_weight), []
    fitter = template._fitter(weights)
    with template._working() as threads, source.table(template._column_options(weights), threads) as table:
        for grouping in fitter.views(table, ks).all:
            fit = fitter.chosen(grouping.chooser)
            estimator = clone(template).set_params(column_weights=fit.model.method.column_weights)
            estimator._become(fit, source)
            selection = grouping.chooser.choice
            estimator.set_params(n_clusters=selection.best_k)
            columns, leading = (fit.model.inputs_of(*used) for used in (grouping.columns, grouping.leading))
            views.append(View(columns, leading, selection.best_k, estimator, selection))
        warn(fit.notices())
    return views


def _estimator(method: str | Clusterer) -> Clusterer:
    if isinstance(method, Clusterer):
        return clone(method)
    if not isinstance(method, str) or method not in ESTIMATORS:
        raise InputError(
            f"method must be an estimator or one of {listed(ESTIMATORS, most=9)}; got {method!r}."
        )
    return ESTIMATORS[method]()
