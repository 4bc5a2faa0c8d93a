"""Tests of each cluster against all the other rows. Clusters run along the first axis.

Weighted rows count as their effective size, (Σw)² / Σw² (Kish, 1965).
"""

import numpy as np
from numpy.typing import NDArray
from scipy.special import betaln, ndtr, stdtr

FALSE_DISCOVERY_RATE = 0.05
_LEAST_EXPECTED = 20  # after correction only the far tail matters, where the usual five are too few
_LEAST_FOR_MEAN = 5
_N_TERMS = 64  # of a tail: with so few rows expected, later ones are lost in rounding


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
    p_values = 2 * ndtr(-ratio(np.abs(share - other), error))
    few = np.minimum(n, m) * np.minimum(pooled, 1 - pooled) < _LEAST_EXPECTED
    n, m = np.maximum(np.rint(n[few]), 1), np.maximum(np.rint(m[few]), 1)
    p_values[few] = _fisher(np.rint(share[few] * n), np.rint(other[few] * m), n, m)
    return p_values


def _fisher(hits: NDArray, other_hits: NDArray, n: NDArray, m: NDArray) -> NDArray[np.float64]:
    """Many rare answers share a table, and each is worked out once."""
    cells = np.array([hits, n - hits, other_hits, m - other_hits])
    is_known = ~np.isnan(cells).any(axis=0)
    tables, inverse = np.unique(cells[:, is_known], axis=1, return_inverse=True)
    a, b, c, d = np.where(tables[0] * tables[3] < tables[1] * tables[2], tables[[1, 0, 3, 2]], tables)
    own = np.exp(_log_ways(a, b) + _log_ways(c, d) - _log_ways(a + c, b + d))
    # Now `a` is at least what is expected, and each greater one is less likely by a known factor.
    step = np.arange(_N_TERMS)[:, None]
    factors = (b - step).clip(0) * (c - step).clip(0) / ((a + step + 1) * (d + step + 1))
    beyond = own * factors.cumprod(axis=0).sum(axis=0)
    p_values = np.full(len(hits), np.nan)
    p_values[is_known] = np.minimum(2 * np.minimum(own + beyond, 1 - beyond), 1)[inverse.ravel()]
    return p_values


def _log_ways(some: NDArray, others: NDArray) -> NDArray[np.float64]:
    """The log of a binomial coefficient."""
    return -np.log1p(some + others) - betaln(some + 1, others + 1)


def mean_p_values(weight: NDArray, squared_weight: NDArray, sums: NDArray, squares: NDArray) -> NDArray:
    """Two-sided p-values for each cluster's mean, from its weighted sum and sum of squares.

    It is the larger of Welch's and Student's. On a skewed column a small cluster that misses the tail
    looks too sure of itself to Welch, and one that catches it does to Student.
    """
    own = (weight, squared_weight, sums, squares)
    (mean, variance, n), (other, other_variance, m) = _moments(*own), _moments(*map(of_the_rest, own))
    with np.errstate(divide="ignore", invalid="ignore"):
        parts = variance / n, other_variance / m
        freedom = sum(parts) ** 2 / (parts[0] ** 2 / (n - 1) + parts[1] ** 2 / (m - 1))
        pooled = ((n - 1) * variance + (m - 1) * other_variance) / (n + m - 2)
        welch = _t_test(mean - other, parts[0] + parts[1], np.where(np.isnan(freedom), 1, freedom))
        student = _t_test(mean - other, pooled * (1 / n + 1 / m), n + m - 2)
    # Rounding alone must not tell equal constants apart.
    p_values = np.where(np.isclose(mean, other, rtol=1e-9, atol=0), 1.0, np.maximum(welch, student))
    return np.where(np.minimum(n, m) >= _LEAST_FOR_MEAN, p_values, np.nan)


def _t_test(gap: NDArray, variance: NDArray, freedom: NDArray) -> NDArray[np.float64]:
    return 2 * stdtr(freedom, -np.abs(gap) / np.sqrt(variance))


def _moments(
    weight: NDArray, squared_weight: NDArray, sums: NDArray, squares: NDArray
) -> tuple[NDArray, ...]:
    n, mean = effective_size(weight, squared_weight), ratio(sums, weight)
    variance = np.maximum(ratio(squares, weight) - mean**2, 0) * ratio(n, n - 1)
    return mean, variance, n


def adjusted(families: list[NDArray]) -> list[NDArray]:
    """The p-values of tests made together, after Benjamini and Hochberg (1995). NaN is no test."""
    if not families:
        return []
    p_values = np.concatenate([each.ravel() for each in families])
    ranked = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    scaled = p_values[ranked] * (len(ranked) / np.arange(1, len(ranked) + 1))
    p_values[ranked] = np.minimum.accumulate(scaled[::-1])[::-1]
    parts = np.split(p_values, np.cumsum([each.size for each in families])[:-1])
    return [part.reshape(each.shape) for part, each in zip(parts, families, strict=True)]
