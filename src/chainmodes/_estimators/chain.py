"""ChainKModes."""

from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from .._describe import Trait
from .._methods.chain import ChainCentres, ChainMethod
from .._methods.chain.history import Merge
from .._methods.chain.strongest import strongest_chains
from .._table import Name
from .base import Clusterer


class ChainKModes(Clusterer):
    """Chain k-modes: clusters are compared by which values occur together, not column by column.

    A chain is a few columns read as one. The fit starts from many modes, merges them by k-modes down to
    `switch_at`, and then by Fisher's exact test on chains, reassigning rows by their chains' frequencies.
    Numeric columns join as quantile bins. A pass costs O(n_rows × n_chains × n_clusters / 8). See
    `Clusterer` for the shared parameters and attributes.

    Parameters
    ----------
    n_clusters : int or "auto"
        "auto" cuts the merge history at the fewest clusters, from 1 to `switch_at`, that have 98% of the
        best cut's gain in log-probability (exact ICL) over a single cluster.
    chain_length : int
    chains : "useful", "all" or list of tuples of columns
        "useful" chains each column with those that go with it most, about 128 chains in all.
    switch_at : int
    n_init : "auto" or int
        A number is that many descents. "auto" makes five, of which the last three split the best
        clusters so far and merge them anew. The highest exact ICL wins.
    max_iter : int
    column_weights : dict or list, optional
        A chain weighs as its average column.

    Attributes
    ----------
    chains_ : list of tuples of column names
    strongest_chains_ : list of lists of Trait
        For each cluster, the combinations that mark it. Each prints as a sentence.
    merges_ : list of Merge
        Every merge by Fisher's test, down to one cluster, with its log similarity.
    linkage_ : ndarray of shape (len(merges_), 4)
        The same merges for `scipy.cluster.hierarchy`.
    leaf_clusters_ : ndarray of shape (len(merges_) + 1,)
        The cluster into which each leaf of that tree was merged.

    References
    ----------
    Su-min Oh (2014), *Initial points selection method for the clustering of categorical data in data
    mining*, PhD thesis.

    Examples
    --------
    >>> rows = [["luxury", "large"]] * 3 + [["small", "flat"]] * 7
    >>> print(ChainKModes(2, random_state=0).fit(rows).strongest_chains_[1][0])
    column 0 = luxury and column 1 = large: 100% here, 30% overall
    """

    _method_type = ChainMethod

    def __init__(
        self,
        n_clusters: int | str = 8,
        *,
        chain_length: int = 2,
        chains: Any = "useful",
        switch_at: int = 10,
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

    @property
    def chains_(self) -> list[tuple[Name, ...]]:
        columns = self._model.schema.used
        return [tuple(columns[j].name for j in chain) for chain in self._centres.chains]

    @property
    def strongest_chains_(self) -> list[list[Trait]]:
        return [[Trait.of_values(*chain) for chain in chains] for chains in strongest_chains(self._centres)]

    @property
    def merges_(self) -> list[Merge]:
        return list(self._centres.history.merges)

    @property
    def linkage_(self) -> NDArray[np.float64]:
        return self._centres.history.linkage()

    @property
    def leaf_clusters_(self) -> NDArray[np.int64]:
        return self._centres.history.leaf_clusters()

    @property
    def _centres(self) -> ChainCentres:
        return cast(ChainCentres, self._model.centres)
