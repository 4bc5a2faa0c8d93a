"""Tests of each cluster against all the other rows. Clusters run along the first axis.

Weighted rows count as their effective size, (Σw)² / Σw² (Kish, 1965).
"""

import numpy as np
from numpy.typing import NDArray
from scipy import stats

FALSE_DISCOVERY_RATE = 0.05
_LEAST_EXPECTED = 20  # after correction only the far tail matters, where the usual five are too few
_LEAST_FOR_MEAN = 5


def ratio(above: NDArray, below: NDArray) -> NDArray[np.float64]:
    """NaN where there is nothing to divide by."""
    above, below = np.broadcast_arrays(above, below)
    return np.divide(above, below, out=np.full(above.shape, np.nan), where=below > 0)


def effective_size(weight: NDArray, squared_weight: NDArray) -> NDArray[np.float64]:
    return np.nan_to_num(ratio(weight**2, squared_weight))


def of_the_rest(sums: NDArray) -> NDArray:
    return sums.sum(axis=0) - sums


def share_p_values(counts: NDArray, weight: NDArray, squared_weight: NDArray) -> NDArray[np.float64]:
    """Two-sided p-values for `counts`, shape (n_clusters, n_answers), out of each cluster's `weight`.

    It is the pooled z-test of two proportions, or twice the smaller tail of Fisher's exact test where a
    cell of the two-by-two table expects few rows.
    """
    weight, squared_weight = weight[:, None], squared_weight[:, None]
    share, other = ratio(counts, weight), ratio(of_the_rest(counts), of_the_rest(weight))
    n, m = effective_size(weight, squared_weight), effective_size(*map(of_the_rest, (weight, squared_weight)))
    n, m = np.broadcast_to(n, counts.shape), np.broadcast_to(m, counts.shape)
    pooled = ratio(share * n + other * m, n + m).clip(0, 1)
    error = np.sqrt(pooled * (1 - pooled) * ratio(n + m, n * m))
    p_values = 2 * stats.norm.sf(ratio(np.abs(share - other), error))
    few = np.minimum(n, m) * np.minimum(pooled, 1 - pooled) < _LEAST_EXPECTED
    n, m = np.maximum(np.rint(n[few]), 1), np.maximum(np.rint(m[few]), 1)
    p_values[few] = _fisher(np.rint(share[few] * n), np.rint(other[few] * m), n, m)
    return p_values


def _fisher(hits: NDArray, other_hits: NDArray, n: NDArray, m: NDArray) -> NDArray[np.float64]:
    """Many rare answers share a table, and each is worked out once."""
    tables, inverse = np.unique(np.array([hits, n + m, hits + other_hits, n]), axis=1, return_inverse=True)
    hits, *margins = tables
    tail = np.minimum(stats.hypergeom.cdf(hits, *margins), stats.hypergeom.sf(hits - 1, *margins))
    return np.minimum(2 * tail, 1)[inverse.ravel()]


def mean_p_values(weight: NDArray, squared_weight: NDArray, sums: NDArray, squares: NDArray) -> NDArray:
    """Two-sided p-values for each cluster's mean, from its weighted sum and sum of squares.

    It is the larger of Welch's and Student's. On a skewed column a small cluster that misses the tail
    looks too sure of itself to Welch, and one that catches it does to Student.
    """
    own = (weight, squared_weight, sums, squares)
    (mean, spread, n), (other, other_spread, m) = _moments(*own), _moments(*map(of_the_rest, own))
    with np.errstate(divide="ignore", invalid="ignore"):
        welch, student = (
            stats.ttest_ind_from_stats(mean, spread, n, other, other_spread, m, equal_var).pvalue
            for equal_var in (False, True)
        )
    # Rounding alone must not tell equal constants apart.
    p_values = np.where(np.isclose(mean, other, rtol=1e-9, atol=0), 1.0, np.maximum(welch, student))
    return np.where(np.minimum(n, m) >= _LEAST_FOR_MEAN, p_values, np.nan)


def _moments(
    weight: NDArray, squared_weight: NDArray, sums: NDArray, squares: NDArray
) -> tuple[NDArray, ...]:
    n, mean = effective_size(weight, squared_weight), ratio(sums, weight)
    variance = np.maximum(ratio(squares, weight) - mean**2, 0) * ratio(n, n - 1)
    return mean, np.sqrt(variance), n


def adjusted(families: list[NDArray]) -> list[NDArray]:
    """The p-values of tests made together, after Benjamini and Hochberg (1995). NaN is no test."""
    if not families:
        return []
    p_values = np.concatenate([each.ravel() for each in families])
    made = ~np.isnan(p_values)
    p_values[made] = stats.false_discovery_control(p_values[made])
    parts = np.split(p_values, np.cumsum([each.size for each in families])[:-1])
    return [part.reshape(each.shape) for part, each in zip(parts, families, strict=True)]
