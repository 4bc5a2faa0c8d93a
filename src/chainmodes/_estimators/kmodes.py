"""KModes and KPrototypes."""

from typing import Any, cast

import numpy as np

from .._methods.influence import MIN_SHARE, threshold
from .._methods.kmodes import KModesMethod, KPrototypesMethod
from .._methods.prototypes import Prototypes
from .base import Clusterer


class _WithPrototypes(Clusterer):
    threshold: float | None

    @property
    def _prototypes(self) -> Prototypes:
        return cast(Prototypes, self._model.centres)

    @property
    def influential_(self) -> Any:
        schema = self._model.schema
        pairs = zip(schema.used, self._prototypes.influential.tolist(), strict=True)
        found = {name for column, is_so in pairs if is_so for name in self._model.inputs_of(column.name)}
        return np.array([name in found for name in schema.names])

    @property
    def threshold_(self) -> float:
        given = cast(KModesMethod, self._model.method).threshold
        return threshold(self._prototypes.influential) if given is None else float(given)


class KModes(_WithPrototypes):
    """Improved k-modes: every column is a category, and a centre is its cluster's commonest levels.

    A pass costs O(n_rows × n_columns × n_clusters). See `Clusterer` for the shared parameters and
    attributes.

    Parameters
    ----------
    n_clusters : int
    init : {"separated", "cao", "huang", "refined", "k-means++", "random"} or rows
        How a run starts; names may be in any case. Rows hold original values, one row per cluster.
    n_init : "auto" or int
        "auto" searches a sample with restarts and swaps, and finishes the best on all rows. A number is
        that many plain runs on all rows.
    max_iter : int
    column_weights : "influence", None, dict or list
        The cost of a mismatch. "influence" is 1 in an influential column and ½ in any other.
    min_share : float
        A column is influential if two of its levels each hold this share of the rows.
    threshold : float, optional
        The most columns in which two rows of a separated start may match.

    Attributes
    ----------
    influential_ : ndarray of bool, shape (n_features_in_,)
    threshold_ : float
        By default, half the number of influential columns plus the number of others.

    References
    ----------
    Su-min Oh (2006), *Effective way of clustering on categorical attribution database through improvement
    of existing k-mode algorithm*, MSc thesis, Cheju National University.

    Examples
    --------
    >>> rows = [["tea", "home"], ["tea", "home"], ["tea", "work"], ["beer", "pub"], ["wine", "pub"]]
    >>> KModes(2, random_state=0).fit_predict(rows).tolist()
    [0, 0, 0, 1, 1]
    """

    _method_type = KModesMethod

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "separated",
        n_init: int | str = "auto",
        max_iter: int = 100,
        column_weights: Any = "influence",
        min_share: float = MIN_SHARE,
        threshold: float | None = None,
        kinds: Any = None,
        use: Any = None,
        categorical: Any = None,
        missing: str = "skip",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())


class KPrototypes(_WithPrototypes):
    """k-prototypes for mixed tables: squared differences of standardised numbers + gamma × mismatches.

    On a table of numbers alone it is k-means. Ordinal columns count as numbers, by rank. The parameters
    are those of `KModes`, and:

    Parameters
    ----------
    gamma : "balanced", "influence" or float
        "balanced" makes an average category add the same expected cost as a number.
        "influence" is the number of influential numeric columns over that of categorical ones.

    Attributes
    ----------
    gamma_ : float

    References
    ----------
    Zhexue Huang (1998), "Extensions to the k-means algorithm for clustering large data sets with
    categorical values", *Data Mining and Knowledge Discovery* 2. Oh (2006), as for `KModes`.

    Examples
    --------
    >>> rows = [["a", 1.5], ["a", 2.5], ["a", 2.0], ["b", 5.5], ["b", 6.5]]
    >>> KPrototypes(2, random_state=0).fit(rows).cluster_centroids_.tolist()
    [['a', 2.0], ['b', 6.0]]
    """

    _method_type = KPrototypesMethod

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        gamma: float | str | None = "balanced",
        init: Any = "k-means++",
        n_init: int | str = "auto",
        max_iter: int = 100,
        column_weights: Any = None,
        min_share: float = MIN_SHARE,
        threshold: float | None = None,
        kinds: Any = None,
        use: Any = None,
        categorical: Any = None,
        missing: str = "skip",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: int = 0,
    ) -> None:
        self._store(locals())

    @property
    def gamma_(self) -> float:
        return self._prototypes.gamma
