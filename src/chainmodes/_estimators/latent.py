"""LatentClassAnalysis and fit_table."""

from collections.abc import Iterable
from typing import Any, cast

from .._describe import latent as tables
from .._errors import warn
from .._methods.latent import LatentMethod, Solution
from .._methods.latent.comparison import Criteria, compare
from .._methods.latent.method import MAX_ITER, TOLERANCE
from .._methods.method import check_count
from .._model import Weights
from .._report.latent import tables_text
from .._selection.choosing import candidates_of
from .._sources import source_of
from .base import generator
from .mixture import ChainMixture


class LatentClassAnalysis(ChainMixture):
    """Latent class analysis by plain maximum likelihood, with the tables that papers report.

    Indicators are independent within a class. A category has a probability for each level in each class. A
    number is normal, with a mean in each class and one variance for all. Blanks are integrated out, and every
    row and level counts. See `Clusterer` for the shared parameters and attributes.

    Parameters
    ----------
    n_clusters : int
    covariates : list of columns, optional
        These are no indicators. They predict the class by a multinomial logit, which is fitted in the same
        step, and later tables must have them too. `sample` gives them their centroid's values.
    n_init : int or "auto"
        "auto" tries rounds of starts until several reach the best likelihood, and stops hopeless starts
        early. A number is that many starts, each run to its end.
    max_iter : int
        The most passes of EM from one start.
    tol : float
        The fit has converged when a step of Newton's method would gain less log-likelihood than this.
    column_weights : dict or sequence, optional
        0 leaves a column out. Any other weight must be 1.

    Attributes
    ----------
    log_likelihood_, aic_, bic_, entropy_ : float
        With survey weights, those of weights that add up to the effective size.
    converged_, identified_ : bool
        A fit warns if either is false.
    n_starts_, n_best_ : int
        The starts that were tried, and those that reached the best likelihood.
    class_shares_, item_probabilities_, class_means_ : frame
        With standard errors from the observed information, or sandwich errors under survey weights.
    classification_table_, bivariate_residuals_ : frame

    References
    ----------
    L. A. Goodman (1974), "Exploratory latent structure analysis using both identifiable and unidentifiable
    models", *Biometrika* 61.

    Examples
    --------
    >>> rows = [["tea", "home", "early"]] * 30 + [["beer", "pub", "late"]] * 10
    >>> model = LatentClassAnalysis(2, random_state=0).fit(rows)
    >>> round(model.log_likelihood_, 2), model.converged_
    (-22.49, True)
    """

    _method_type = LatentMethod  # type: ignore[assignment]

    def __init__(
        self,
        n_clusters: int = 2,
        *,
        covariates: Any = None,
        n_init: int | str = "auto",
        max_iter: int = MAX_ITER,
        tol: float = TOLERANCE,
        column_weights: Any = None,
        kinds: Any = None,
        use: Any = None,
        categorical: Any = None,
        missing: str = "skip",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())

    def summary(self) -> str:
        """All the tables, as text."""
        solution = self._solution
        return tables_text(
            tables.exhibits_of(self._model), [*solution.cautions(), *tables.fit_remarks(solution)]
        )

    def odds_ratios(self, reference: int = 0) -> Any:
        """The effects of `covariates`, fitted in one step. The frame is like that of `covariate_effects`."""
        return self._frame(tables.odds_ratios(self._solution, reference))

    @property
    def log_likelihood_(self) -> float:
        return self._criteria.log_likelihood

    @property
    def aic_(self) -> float:
        return self._criteria.aic

    @property
    def bic_(self) -> float:
        return self._criteria.bic

    @property
    def entropy_(self) -> float:
        return self._criteria.entropy

    @property
    def converged_(self) -> bool:
        return self._criteria.converged

    @property
    def identified_(self) -> bool:
        return self._criteria.identified

    @property
    def n_starts_(self) -> int:
        return self._criteria.n_starts

    @property
    def n_best_(self) -> int:
        return self._criteria.n_best

    @property
    def class_shares_(self) -> Any:
        return self._frame(tables.shares(self._solution))

    @property
    def item_probabilities_(self) -> Any:
        return self._frame(tables.probabilities(self._solution))

    @property
    def class_means_(self) -> Any:
        return self._frame(tables.means(self._solution))

    @property
    def classification_table_(self) -> Any:
        return self._frame(tables.classification(self._solution))

    @property
    def bivariate_residuals_(self) -> Any:
        return self._frame(tables.residuals(self._solution))

    @property
    def _solution(self) -> Solution:
        return cast(Solution, self._model.centres)

    @property
    def _criteria(self) -> Criteria:
        return Criteria.of(self._solution)

    def _frame(self, exhibit: tables.Exhibit) -> Any:
        return exhibit.frame(self._model.schema.library)

    def _column_options(self, *args: Any, **keywords: Any) -> Any:
        return cast(LatentMethod, self._method()).reading(super()._column_options(*args, **keywords))

    def _further_sheets(self, X: Any) -> list[tuple[str, str, Any]]:
        return tables.sheets_of(tables.exhibits_of(self._model))


def fit_table(
    X: Any,
    ks: Iterable[int] = range(1, 7),
    *,
    n_bootstrap: int = 0,
    sample_weight: Any = None,
    survey_weight: Any = None,
    **parameters: Any,
) -> Any:
    """Fit latent classes for each number in `ks`, and tabulate the figures by which one is chosen.

    Parameters
    ----------
    X : table
        Anything that `fit` takes.
    ks : iterable of int
    n_bootstrap : int
        The tables to simulate for the bootstrap likelihood-ratio test of each number against one fewer.
        With 99, the least p-value is 0.01. `verbose=1` shows a progress bar.
    sample_weight, survey_weight : array or column name, optional
        As in `fit`.
    **parameters
        Any parameter of `LatentClassAnalysis`. With the same `random_state`, that gives the same fits.

    Returns
    -------
    frame
        `k`, `log_likelihood`, `n_parameters`, `aic`, `bic`, `adjusted_bic`; `g2`, `x2` and `df`, where all
        indicators are categories without blanks, covariates or survey weights; `entropy`, `smallest_class`,
        `n_best`, `n_starts`, `converged`, `identified` and, on request, `bootstrap_p`.

    Examples
    --------
    >>> rows = [["tea", "home", "early"]] * 30 + [["beer", "pub", "late"]] * 10
    >>> [round(bic) for bic in fit_table(rows, [1, 2], random_state=0)["bic"]]
    [146, 71]
    """
    check_count("n_bootstrap", n_bootstrap, least=0)
    ks, estimator = candidates_of(ks), LatentClassAnalysis().set_params(**parameters)
    options, method = estimator._column_options(Weights.of(sample_weight, survey_weight)), estimator._method()
    with estimator._working() as threads, source_of(X).table(options, threads) as table:
        lines = compare(method, table, ks, generator(estimator.random_state), threads, n_bootstrap)
    warn(table.notices)
    return tables.fit_table(lines).frame(table.schema.library)
