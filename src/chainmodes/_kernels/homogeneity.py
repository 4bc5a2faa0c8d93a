"""Tests on tables of counts: how alike two clusters are, and how far two columns go together."""

import math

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
    against all others, and each of its levels against the next. The lowest p-value counts.

    `commonest` and `sums` carry over between calls. `sums[u, v]` holds a sum and the number of tests in it,
    which go on only while the pair can still be the closest. `memo` starts as zeros, and keeps the
    results of small tables, which recur.
    """

    def test(
        a: int, b: int, c: int, d: int
    ) -> int:  # a closure, since passing arrays costs more than a look-up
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
    for u in clusters:
        for chain in range(n_chains if has_changed[u] else 0):
            at = len(layout.members) - n_chains + chain
            _commonest_combination(counts[u], layout, at, commonest[u, chain])
    closest = 0, 1, 2**62
    for i in range(len(clusters)):
        for j in range(i + 1, len(clusters)):
            first, second = np.uint64(clusters[i]), np.uint64(clusters[j])
            if has_changed[first] | has_changed[second]:
                sums[first, second, 0] = sums[first, second, 1] = 0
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


@kernel
def shrunk_frequencies(
    counts: NDArray[np.float32], layout: Layout, level_prior: float, cell_prior: float
) -> None:
    """Turn `counts`, of shape (n_cells, n_clusters), into each cell's share of its chain.

    A lone column adds `level_prior` to each count. A longer chain adds `cell_prior` rows per cell, dealt out
    as if its columns were independent in the cluster. A cell with a blank gets the share of what is known.
    """
    members, strides, offsets = layout
    k = counts.shape[1]
    flat, prior = counts.reshape(-1), np.empty(k, np.float32)
    for chain in range(len(members)):
        first, n_cells = offsets[chain], offsets[chain + 1] - offsets[chain]
        length, n_complete = 0, 1
        while length < members.shape[1] and strides[chain, length]:
            n_complete *= offsets[members[chain, length] + 1] - offsets[members[chain, length]] - 1
            length += 1
        for cell in range(n_cells):
            for c in range(k):
                prior[c] = level_prior if length == 1 else cell_prior * n_complete
            rest = np.uint32(cell)
            for link in range(length if length > 1 else 0):
                level = np.uint64(offsets[members[chain, link]] + rest // strides[chain, link])
                rest = np.uint32(rest % strides[chain, link])
                for c in range(k):
                    prior[c] *= counts[level, c]
            for c in range(k):
                counts[np.uint64(first + cell), c] += prior[c]
        span = n_cells * k
        for link in range(length):
            step = strides[chain, link] * k
            for blank in range(first * k, (first + n_cells) * k, span):
                for i in range(blank, blank + step):
                    total = np.float32(0)
                    for level in range(i + step, blank + span, step):
                        total += flat[np.uint64(level)]
                    flat[np.uint64(i)] = total
            span = step
        for c in range(k):  # the first cell, all blanks, now holds the chain's total
            prior[c] = 1 / counts[first, c]
        for cell in range(first, first + n_cells):
            for c in range(k):
                counts[np.uint64(cell), c] *= prior[c]


@kernel
def _x_log_x(x: float) -> float:
    return x * math.log(x) if x > 0 else 0.0


@kernel
def pooling_losses(
    counts: NDArray[np.uint32], offsets: NDArray[np.int64], x_log_x: NDArray[np.float64]
) -> NDArray[np.float64]:
    """Half the G statistic of homogeneity for clusters u < v, summed over lone columns; blanks apart.

    `counts` has shape (n_cells, n_clusters). The rest of the result is infinite.
    """
    k = counts.shape[1]
    losses, totals = np.zeros((k, k)), np.empty(k, np.uint32)
    for j in range(len(offsets) - 1):
        for v in range(k):
            totals[v] = 0
        # A line of counts adds (a + b) log(a + b) - a log a - b log b, which is nothing where a is zero.
        for cell in range(offsets[j + 1] - 1, offsets[j] - 1, -1):
            line, sign = (counts[cell], -1.0) if cell > offsets[j] else (totals, 1.0)
            for u in range(k):
                a, others, out = line[u], line[u + 1 :], losses[u, u + 1 :]
                own = x_log_x[a]
                for v in range(len(others) if a else 0):
                    out[v] += sign * (x_log_x[a + others[v]] - own - x_log_x[others[v]])
                totals[u] += a
    for u in range(k):
        for v in range(u + 1):
            losses[u, v] = np.inf
    return losses


@kernel
def closest_pairs(losses: NDArray[np.float64], n_pairs: int) -> NDArray[np.int64]:
    """The closest pairs u < v that share no cluster, shape (2, n_pairs)."""
    k = len(losses)
    pairs, nearest, is_taken = np.empty((2, n_pairs), np.int64), np.empty(k, np.int64), np.zeros(k, np.bool_)
    for pair in range(n_pairs):
        first, least = 0, np.inf
        for u in range(k):
            if is_taken[u]:
                continue
            if pair == 0 or is_taken[nearest[u]]:
                nearest[u] = u
                for v in range(u + 1, k):
                    if not is_taken[v] and losses[u, v] < losses[u, nearest[u]]:
                        nearest[u] = v
            if losses[u, nearest[u]] < least:
                first, least = u, losses[u, nearest[u]]
        pairs[0, pair], pairs[1, pair] = first, nearest[first]
        is_taken[first] = is_taken[nearest[first]] = True
    return pairs


@kernel
def associations(
    codes: NDArray, n_levels: NDArray[np.int64], weights: NDArray[np.float64]
) -> NDArray[np.float64]:
    """For each two columns, the G statistic of independence less its degrees of freedom; blanks apart."""
    excess = np.zeros((len(codes), len(codes)))
    for a in range(len(codes)):
        for b in range(a):
            table = np.zeros((n_levels[a] + 1, n_levels[b] + 1))
            for i in range(len(weights)):
                table[codes[a, i], codes[b, i]] += weights[i]
            table[0, :] = table[:, 0] = 0.0  # the blanks' line and column now take the margins
            half = 0.0
            for x in range(1, n_levels[a] + 1):
                for y in range(1, n_levels[b] + 1):
                    half += _x_log_x(table[x, y])
                    table[x, 0] += table[x, y]
                    table[0, y] += table[x, y]
            total, rows, columns = 0.0, -1, -1
            for count in table[:, 0]:
                half, total, rows = half - _x_log_x(count), total + count, rows + (count > 0)
            for count in table[0]:
                half, columns = half - _x_log_x(count), columns + (count > 0)
            excess[a, b] = excess[b, a] = 2 * (half + _x_log_x(total)) - max(rows, 0) * columns
    return excess
