"""KRepresentatives."""

from typing import Any

from .._methods.representatives import KRepresentativesMethod
from .base import Clusterer


class KRepresentatives(Clusterer):
    """k-representatives: a centre keeps the frequency of every level, where k-modes keeps the commonest.

    A row's distance is the sum over columns of the share of the cluster that has another level. Numeric
    columns join as quantile bins. `init`, `n_init` and `max_iter` are as in `KModes`; see `Clusterer` for
    the shared parameters and attributes.

    References
    ----------
    O. M. San, V.-N. Huynh and Y. Nakamori (2004), "An alternative extension of the k-means algorithm for
    clustering categorical data", *International Journal of Applied Mathematics and Computer Science* 14.

    Examples
    --------
    >>> rows = [["tea", "home"], ["tea", "home"], ["tea", "work"], ["beer", "pub"], ["wine", "pub"]]
    >>> KRepresentatives(2, random_state=0).fit(rows).transform([["beer", "pub"]]).tolist()
    [[2.0, 0.5]]
    """

    _method_type = KRepresentativesMethod

    def __init__(
        self,
        n_clusters: int = 8,
        *,
        init: Any = "separated",
        n_init: int | str = "auto",
        max_iter: int = 100,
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
