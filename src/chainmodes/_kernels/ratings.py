"""The steps of EM for ratings, each of which is a cluster's opinion plus a person's lean plus noise.

`ratings` has a `padded` line per item, with NaN for a blank. `leans` has two such lines per cluster: the mean
and the variance of each row's lean, were the row in that cluster.
"""

import numpy as np
from numpy.typing import NDArray

from .jit import kernel
from .mixture import kept_shares
from .simd import WIDTH, if_known, load, log, read, store, total, vector, write

LEAST_VARIANCE = 1 / 6  # twice that of rounding, so that no cluster closes in on one answer
_PRIOR_ROWS = 4.0
_OWN_SHARE = 0.4
"""The most that a variance owes to its own cluster, lest clusters form round the scale's ends."""

Lines = NDArray[np.float32]


@kernel
def score_ratings(
    ratings: Lines, terms: Lines, lean: float, weight: float, leans: Lines, costs: Lines
) -> None:
    """Fill `leans`, and add `weight` times minus each row's log-density to `costs`.

    `terms` are the items' means, precisions and logs of 2π times the variance, shape (3, n_clusters,
    n_items). The covariance is diagonal plus the constant `lean`, so Sherman and Morrison's formula inverts
    it.
    """
    for i in range(0, costs.shape[1], WIDTH):
        for c in range(len(costs)):
            precision = pull = square = vector(0)
            for j in range(len(ratings)):
                gap = load(ratings, (j, i)) - terms[0, c, j]
                weighted = gap * terms[1, c, j]
                precision += if_known(gap, terms[1, c, j])
                pull += if_known(gap, weighted)
                square += if_known(gap, weighted * gap + terms[2, c, j])
            narrowing = 1 + lean * precision
            variance = lean / narrowing
            store(leans, (c, 0, i), variance * pull)
            store(leans, (c, 1, i), variance)
            cost = square - variance * pull * pull + log(narrowing)
            write(costs, (c, i), read(costs, (c, i)) + weight / 2 * cost)


@kernel
def sum_ratings(
    ratings: Lines, leans: Lines, shares: Lines, scratch: Lines, sums: NDArray[np.float64]
) -> None:
    """Fill `sums`, of shape (n_clusters, n_items + 1, 3), with counts, sums and expected sums of squares.

    They are those of each item less the lean, and then of the lean itself. `scratch` is a `padded` line.
    """
    for c in range(len(shares)):
        count = first = second = vector(0)
        for i in range(0, shares.shape[1], WIDTH):
            share, mean = read(shares, (c, i)), load(leans, (c, 0, i))
            store(scratch, (i,), share)
            count, first = count + share, first + share * mean
            second += share * (mean * mean + load(leans, (c, 1, i)))
        sums[c, -1, 0], sums[c, -1, 1], sums[c, -1, 2] = total(count), total(first), total(second)
        for j in range(len(ratings)):
            count = first = second = vector(0)
            for i in range(0, shares.shape[1], WIDTH):
                share, rest = load(scratch, (i,)), load(ratings, (j, i)) - load(leans, (c, 0, i))
                count += if_known(rest, share)
                first += if_known(rest, share * rest)
                second += if_known(rest, share * (rest * rest + load(leans, (c, 1, i))))
            sums[c, j, 0], sums[c, j, 1], sums[c, j, 2] = total(count), total(first), total(second)


@kernel
def estimate_ratings(
    sums: NDArray[np.float64], chance: float, means: NDArray[np.float64], variances: NDArray[np.float64]
) -> tuple[float, float]:
    """Fill `means` and `variances`, both shrunk. Give the variance of the leans, and the contrasts."""
    k, p = means.shape
    pooled, kept = np.zeros((2, p)), np.zeros((2, p))  # of the means, and of the variances
    n_rows = lean = contrasts = 0.0
    for c in range(k):
        n_rows += sums[c, p, 0] + 1e-9
        lean += sums[c, p, 2] - sums[c, p, 1] ** 2 / (sums[c, p, 0] + 1e-9)
    for j in range(p):
        answered = overall = shared = 0.0
        for c in range(k):
            count = sums[c, j, 0] + 1e-9
            # A lean that a whole cluster shares is its opinion. Moving it there spares EM a long crawl.
            means[c, j] = sums[c, j, 1] / count + sums[c, p, 1] / (sums[c, p, 0] + 1e-9)
            variances[c, j] = max(sums[c, j, 2] - sums[c, j, 1] ** 2 / count, 0.0) / count + LEAST_VARIANCE
            answered, overall, shared = (
                answered + count,
                overall + count * means[c, j],
                shared + count * variances[c, j],
            )
        pooled[0, j], pooled[1, j] = overall, shared = overall / answered, shared / answered
        for c in range(k):
            count = sums[c, j, 0] + 1e-9
            means[c, j] = gap = (means[c, j] - overall) * count / (count + 1e-3)
            variances[c, j] = surplus = (variances[c, j] - shared) * count / (count + _PRIOR_ROWS)
            kept[0, j] += count * gap * gap / shared
            kept[1, j] += count * surplus * surplus / (2 * shared * shared)
    kept_shares(kept[0], chance)
    kept_shares(kept[1], chance)
    for j in range(p):
        contrasts += (k - 1) * (kept[0, j] + _OWN_SHARE * kept[1, j])
        for c in range(k):
            means[c, j] = pooled[0, j] + kept[0, j] * means[c, j]
            variances[c, j] = pooled[1, j] + _OWN_SHARE * kept[1, j] * variances[c, j]
    return max(lean / n_rows, 1e-4), contrasts
