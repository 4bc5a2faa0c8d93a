"""Fisher's exact test, and the two clusters whose chains it finds most alike."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .cells import Layout
from .jit import kernel

MEMO_BITS = 16
STEPS = 2**21  # per unit of a log p-value
_SAME = 1e-7  # probabilities this close are equal but for rounding


def log_factorials(most: int) -> NDArray[np.float64]:
    return np.log(np.arange(most + 1, dtype=np.longdouble).clip(1)).cumsum().astype(np.float64)


@kernel
def _tail(a: int, b: int, c: int, d: int) -> float:
    """The sum of the probabilities of a table and of those with a greater `a`, relative to its own."""
    total = term = 1.0
    while b > 0 and c > 0 and term > 1e-11 * total:
        a, d = a + 1, d + 1
        term *= (b * float(c)) / (a * float(d))
        b, c = b - 1, c - 1
        total += term
    return total


@kernel
def fisher(a: int, b: int, c: int, d: int, log_factorial: NDArray[np.float64]) -> float:
    """The logarithm of the two-sided p-value of Fisher's exact test on [[a, b], [c, d]].

    It sums every table with the same margins that is no more probable. Both tails are summed outward
    until they stop mattering, so counts in the millions take thousands of steps and never underflow.
    """
    if a * float(d) == b * float(c):  # the most probable table
        return 0.0
    if a * float(d) < b * float(c):
        a, b, c, d = b, a, d, c  # now the observed table lies in the upper tail of `a`
    f = log_factorial
    own = -(f[a] + f[b] + f[c] + f[d])
    likeliest = min(a, (a + b + 1) * (a + c + 1) // (a + b + c + d + 2))
    # Bisect for the fewest steps down that reach the other tail.
    low, high = max(a - likeliest, 1), min(a, d) + 1
    while low < high:
        s = (low + high) // 2
        if -(f[a - s] + f[b + s] + f[c + s] + f[d - s]) <= own + _SAME:
            high = s
        else:
            low = s + 1
    total = _tail(a, b, c, d)
    if low <= min(a, d):
        other = -(f[a - low] + f[b + low] + f[c + low] + f[d - low])
        total += math.exp(other - own) * _tail(b + low, a - low, d - low, c + low)
    margins = f[a + b] + f[c + d] + f[a + c] + f[b + d] - f[a + b + c + d]
    return min(0.0, own + margins + math.log(total))


@kernel
def _commonest_combination(counts: NDArray[np.int32], layout: Layout, chain: int, out: NDArray) -> None:
    """Fill `out` with the total of the chain's complete cells, the commonest, and its levels' cells.

    Every column must be a chain of its own, at the head of the layout.
    """
    members, strides, offsets = layout
    total = most = 0
    for cell in range(offsets[chain], offsets[chain + 1]):
        count, rest = counts[cell], np.uint32(cell - offsets[chain])
        for link in range(members.shape[1] if count else 0):
            count *= rest >= strides[chain, link]
            rest = np.uint32(rest % max(strides[chain, link], np.uint32(1)))
        total += count
        if count > most:
            most, out[1] = count, cell
    out[0], rest = total, out[1] - offsets[chain]
    for link in range(members.shape[1] if total else 0):
        stride = np.int64(strides[chain, link])
        out[2 + link] = offsets[members[chain, link]] + rest // stride if stride else -1
        rest %= max(stride, 1)


@kernel
def closest_by_chains(
    counts: NDArray[np.int32],
    layout: Layout,
    clusters: NDArray[np.int64],
    has_changed: NDArray[np.bool_],
    log_factorial: NDArray[np.float64],
    memo: NDArray[np.uint64],
    commonest: NDArray[np.int32],
    sums: NDArray[np.int64],
) -> tuple[int, int, int]:
    """The two positions in `clusters` whose chains give the least sum of -log p, and that sum in `STEPS`.

    Each chain is tested on the commonest combination of one cluster and then of the other: the combination
    against all others, and each of its levels against the next. The lowest p-value counts. To these, each
    column adds the exact probability of its whole table of levels by the two clusters.

    `commonest` and `sums` carry over between calls. `sums[u, v]` holds a sum and the number of tests in it,
    which go on only while the pair can still be the closest. `memo` starts as zeros, and keeps the
    results of small tables, which recur.
    """

    # A closure is inlined, whereas passing the arrays to a kernel would cost more than the look-up.
    def test(a: Any, b: Any, c: Any, d: Any) -> Any:
        # One word holds a table's four bytes and its result, so that no thread can read half an entry.
        key, is_small = np.uint64(a << 24 | b << 16 | c << 8 | d), a | b | c | d < 256
        slot = np.uint32(key * np.uint64(0x9E3779B1)) >> np.uint32(32 - MEMO_BITS)
        entry = memo[slot]
        if is_small and np.uint32(entry) == key:
            return np.int64(entry >> np.uint64(32))
        surprise = np.int64(0.5 - STEPS * fisher(a, b, c, d, log_factorial))
        if is_small:
            memo[slot] = np.uint64(surprise) << np.uint64(32) | key
        return surprise

    n_chains, width = commonest.shape[1:]
    offsets, n_columns = layout.offsets, len(layout.members) - n_chains
    for u in clusters:
        for chain in range(n_chains if has_changed[u] else 0):
            at = n_columns + chain
            _commonest_combination(counts[u], layout, at, commonest[u, chain])
    closest = 0, 1, 2**62
    for i in range(len(clusters)):
        for j in range(i + 1, len(clusters)):
            first, second = np.uint64(clusters[i]), np.uint64(clusters[j])
            if has_changed[first] | has_changed[second]:
                log_p, f = 0.0, log_factorial
                for column in range(n_columns):
                    m = n = np.uint32(0)
                    for level in range(np.uint64(offsets[column] + 1), np.uint64(offsets[column + 1])):
                        x, y = np.uint32(counts[first, level]), np.uint32(counts[second, level])
                        log_p, m, n = log_p + f[x + y] - f[x] - f[y], np.uint32(m + x), np.uint32(n + y)
                    log_p -= f[m + n] - f[m] - f[n]
                sums[first, second, 0], sums[first, second, 1] = 0.5 - STEPS * log_p, 0
            total, done = sums[first, second, 0], sums[first, second, 1]
            if total >= closest[2]:
                continue
            while total < closest[2] and done < 2 * n_chains:
                chain, most = done // 2, 0
                here, there = (second, first) if done % 2 else (first, second)
                for link in range(2, width if commonest[here, chain, 0] else 0):
                    cell, following = commonest[here, chain, link - 1], commonest[here, chain, link]
                    if following < 0:
                        break
                    a, b = np.int64(counts[here, cell]), np.int64(counts[there, cell])
                    if link == 2:
                        c, d = commonest[here, chain, 0] - a, commonest[there, chain, 0] - b
                    else:
                        c, d = np.int64(counts[here, following]), np.int64(counts[there, following])
                    most = max(most, test(a, b, c, d))
                total, done = total + most, done + 1
            sums[first, second, 0], sums[first, second, 1] = total, done
            if total < closest[2]:
                closest = i, j, total
    return closest
