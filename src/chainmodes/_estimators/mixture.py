"""ChainMixture."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .._methods.method import check_count
from .._methods.mixture import Mixture, MixtureMethod
from .._methods.mixture.wording import Chain, chains_of
from .._table import Rows, write_frame
from .base import Clusterer, generator
from .three_step import ThreeStepEstimates


class ChainMixture(Clusterer, ThreeStepEstimates):
    """A mixture model whose clusters earn only the dependence that they do not all share.

    Categories, ratings and numbers may be mixed, and blanks are integrated out. Columns that repeat each
    other count once, numbers may be correlated, people may differ in how they use a rating scale, and
    clusters may differ in their chains: pairs of categories that go together. The search runs on a few
    thousand rows however large the table is. See `Clusterer` for the shared parameters and attributes.

    Parameters
    ----------
    n_clusters : int
    chains : {"auto", None}
        "auto" models how columns go together, as above. `None` takes them as independent within clusters,
        which is latent class analysis.
    smoothing : float
        How firmly clusters are drawn toward the whole table, which keeps rare levels and irrelevant columns
        from deciding rows. 0 gives the maximum-likelihood fit of the categories.
    n_init : int or "auto"
        "auto" searches with several kinds of start, and by splitting and merging clusters. A number is that
        many plain runs of EM, for each set of chains that is tried.
    max_iter : int
        The most passes in one run of EM.
    column_weights : dict or sequence, optional
        Multiplies each column's log-probability; numbers are correlated only with those of equal weight. With
        weights other than 0 and 1, scores are not log-probabilities.

    Attributes
    ----------
    weights_ : ndarray of shape (n_clusters_,)
        The probability of each cluster.
    chains_ : list of lists of Chain
        Each cluster's chains, as (parent, child, strength, values) in original names and values.
    n_parameters_ : int
    cost_ : float
        Minus the log-likelihood of the fitted rows.

    References
    ----------
    M. Meilă and M. I. Jordan (2000), "Learning with mixtures of trees", *Journal of Machine Learning
    Research* 1.

    Examples
    --------
    >>> rows = [["tea", "home", "early"]] * 30 + [["beer", "pub", "late"]] * 10
    >>> model = ChainMixture(2, random_state=0).fit(rows)
    >>> model.predict_proba([["beer", None, "late"]]).round(2).tolist()
    [[0.0, 1.0]]
    """

    _method_type = MixtureMethod

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        chains: str | None = "auto",
        smoothing: float = 1.0,
        n_init: int | str = "auto",
        max_iter: int = 300,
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

    def score_samples(self, X: Any) -> Any:
        """The log-density of each row's known cells. To find strange rows, use `outlier_scores`."""
        return self._measure(X, _log_probabilities_of, check=False)

    def outlier_scores(self, X: Any) -> Any:
        """How strange each row is, in standard deviations: ordinary rows lie round 0, and few exceed 3.

        A row is judged against what its known cells usually cost in its cluster, so rows with more or fewer
        blanks compare. A level that the fit never saw counts as a very rare one.
        """
        return self._measure(X, _outlier_scores_of, check=False)

    def aic(self, X: Any, sample_weight: Any = None) -> float:
        """Akaike's information criterion. Lower is better."""
        _, cost, _ = self._totals(X, sample_weight)
        return 2 * cost + 2 * self.n_parameters_

    def bic(self, X: Any, sample_weight: Any = None) -> float:
        """The Bayesian information criterion of this smoothed fit. Lower is better.

        It compares `ChainMixture` fits of one table. The maximum-likelihood BIC that papers report is that of
        `LatentClassAnalysis` and `fit_table`.
        """
        n_rows, cost, _ = self._totals(X, sample_weight)
        return 2 * cost + self._penalty(n_rows)

    def icl(self, X: Any, sample_weight: Any = None) -> float:
        """`bic` plus twice the entropy of `predict_proba`, which favours clusters that stand apart."""
        n_rows, cost, entropy = self._totals(X, sample_weight)
        return 2 * (cost + entropy) + self._penalty(n_rows)

    def sample(self, n_samples: int = 1, random_state: Any = None) -> tuple[Any, NDArray[np.int32]]:
        """Generated rows, as a frame like `cluster_centroids_`, and the cluster that each was drawn from.

        The seed is the estimator's own unless another is given.
        """
        check_count("n_samples", n_samples)
        rng = generator(self.random_state if random_state is None else random_state)
        schema, (rows, labels) = self._model.schema, self._mixture.sample(n_samples, rng)
        return write_frame(schema.decode(rows), schema.library), labels

    @property
    def weights_(self) -> NDArray[np.float64]:
        return self._mixture.proportions.copy()

    @property
    def chains_(self) -> list[list[Chain]]:
        return chains_of(self._mixture)

    @property
    def n_parameters_(self) -> int:
        return self._mixture.n_parameters

    @property
    def _mixture(self) -> Mixture:
        return cast(Mixture, self._model.centres)

    def _totals(self, X: Any, sample_weight: Any) -> list[float]:
        """The weight, the cost and the entropy of all rows."""
        return np.asarray(self._measure(X, _criteria_of, sample_weight).sum(axis=0)).tolist()

    def _penalty(self, n_rows: float) -> float:
        return self.n_parameters_ * float(np.log(max(n_rows, 1)))


def _outlier_scores_of(mixture: Any, rows: Rows) -> NDArray[np.float64]:
    return mixture.outlier_scores(rows)


def _log_probabilities_of(mixture: Any, rows: Rows) -> NDArray[np.float64]:
    return -mixture.assign(rows)[1].astype(np.float64)


def _criteria_of(mixture: Any, rows: Rows) -> NDArray[np.float64]:
    terms = np.ones(len(rows)), mixture.assign(rows)[1], mixture.entropies(rows)
    return np.column_stack(terms) * rows.weights[:, None]
