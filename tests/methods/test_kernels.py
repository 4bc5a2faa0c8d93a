"""Kernels against slow references that share no code with them."""

from itertools import product

import numpy as np
import pytest

from chainmodes._kernels.cells import bin_numbers, lowest_scores, share_cells, sum_numbers
from chainmodes._kernels.encoding import tally
from chainmodes._kernels.hashing import sieve
from chainmodes._kernels.matching import Metric, count_matches, match_rows, two_nearest
from chainmodes._kernels.transposing import transpose
from chainmodes._methods.cells import Cells, from_lanes, in_lanes

N_LEVELS = np.array([2, 5, 3, 2, 2, 4, 2])
CHAINS = [(0,), (3,), (1, 2), (6, 0), (2, 5, 1)]


@pytest.fixture(params=[(1, 1), (37, 3), (2100, 11)], ids=str)
def case(request):
    n, k = request.param
    rng = np.random.default_rng(n)
    codes = rng.integers(0, N_LEVELS[:, None] + 1, (len(N_LEVELS), n)).astype(np.uint8)
    numbers = np.where(rng.random((2, n)) < 0.2, np.nan, rng.normal(size=(2, n))).astype(np.float32)
    return rng, codes, numbers, k


def slow_distance(row, numbers, mode, mean, metric):
    distance = sum(float(w) for x, m, w in zip(row, mode, metric.match, strict=True) if x and x != m)
    distance += sum(w * (x - m) ** 2 for x, m, w in zip(numbers, mean, metric.square, strict=True) if x == x)
    known = [(x == 2, m == 2, w) for x, m, w in zip(row, mode, metric.jaccard, strict=True) if x]
    either, both = sum(w for x, m, w in known if x or m), sum(w for x, m, w in known if x and m)
    return distance + (metric.jaccard.sum() * (1 - both / either) if either else 0)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_matching(case, dtype):
    rng, codes, numbers, k = case
    mixed = dtype is np.float32
    numbers = numbers[: 2 * mixed]
    jaccard = np.array([1, 0, 0, 2, 0, 0, 0.5], np.float32) * mixed
    match = (rng.integers(0, 30, 7) * (jaccard == 0)).astype(dtype)
    metric = Metric(match, dtype(1), jaccard, rng.random(len(numbers), np.float32))
    modes = rng.integers(0, N_LEVELS + 1, (k, 7)).astype(np.uint8)
    means = rng.random((k, len(numbers)), np.float32)
    rows = list(zip(codes.T, numbers.T, strict=True))
    expected = [
        [slow_distance(*row, *centre, metric) for row in rows] for centre in zip(modes, means, strict=True)
    ]
    for n_lines in (k, 1):
        labels, distances = np.zeros(len(rows), np.int32), np.empty((n_lines, len(rows)), np.float32)
        match_rows(
            codes,
            numbers,
            modes,
            means,
            metric if mixed else metric._replace(jaccard=None),
            labels,
            distances,
        )
        assert np.array_equal(labels, np.argmin(expected, axis=0))
        np.testing.assert_allclose(distances, expected if n_lines == k else [np.min(expected, axis=0)], 1e-5)
    _, nearest, second = two_nearest(np.array(expected, np.float32))
    np.testing.assert_allclose(
        [nearest, second], np.sort([*expected, [np.inf] * len(rows)], axis=0)[:2], 1e-5
    )


def test_counting(case):
    rng, codes, numbers, k = case
    cells, n = Cells(N_LEVELS, CHAINS), codes.shape[1]
    labels, weights, shares = (
        rng.integers(k, size=n, dtype=np.int32),
        rng.random(n),
        rng.random((k, n), np.float32),
    )
    hard, soft, sums = np.zeros((k, len(cells))), np.zeros((k, len(cells))), np.zeros((k, 2, 2))
    for i in range(n):
        for c, chain in enumerate(CHAINS):
            cell = tuple(codes[list(chain), i])
            cells.of_chain(hard, c)[labels[i], *cell] += weights[i]
            cells.of_chain(soft, c)[:, *cell] += shares[:, i]
        for j in np.flatnonzero(~np.isnan(numbers[:, i])):
            sums[labels[i], j] += weights[i], weights[i] * numbers[j, i]
    np.testing.assert_allclose(cells.count(codes, labels, weights, k), hard)
    np.testing.assert_allclose(from_lanes(share_cells(codes, cells.layout, in_lanes(shares)), k), soft)
    np.testing.assert_allclose(sum_numbers(numbers, labels, weights, k), sums)


def test_scoring(case):
    rng, codes, _, k = case
    cells = Cells(N_LEVELS, CHAINS)
    table = rng.integers(5, size=(k, len(cells)))
    expected = sum(cells.of_chain(table, c)[:, *codes[list(chain)]] for c, chain in enumerate(CHAINS))
    scores = cells.score(codes, in_lanes(table))
    assert np.array_equal(from_lanes(scores, k), expected)
    labels, lowest = lowest_scores(scores, k)
    assert np.array_equal(labels, expected.argmin(axis=0))
    assert np.array_equal(lowest, expected.min(axis=0))


def test_frequencies_sum_over_blank_members():
    cells = Cells(N_LEVELS, CHAINS)
    counts = np.random.default_rng(0).random((2, len(cells)))
    frequencies = cells.frequencies(counts, 0.5)
    for c, cluster in product(range(len(CHAINS)), range(2)):
        known = cells.of_chain(counts[cluster], c)[(slice(1, None),) * len(CHAINS[c])] + 0.5
        for cell, share in np.ndenumerate(cells.of_chain(frequencies[cluster], c)):
            at = tuple(code - 1 if code else slice(None) for code in cell)
            assert share == pytest.approx(known[at].sum() / known.sum(), rel=1e-5)


@pytest.mark.parametrize("n_slots", [1, 5, 12, 13, 256])
def test_tally(n_slots):
    indices = np.random.default_rng(0).integers(n_slots, size=70_001).astype(np.uint8)
    assert np.array_equal(tally(indices, n_slots), np.bincount(indices))


def test_binning():
    out = np.empty(5, np.uint8)
    bin_numbers(np.array([np.nan, -1, 0, 0.5, 2], np.float32), np.array([0, 1], np.float32), out)
    assert out.tolist() == [0, 1, 1, 2, 3]


@pytest.mark.parametrize("shape", [(1, 1), (1100, 1), (1031, 8), (1100, 15), (1024, 16), (1100, 37)])
@pytest.mark.parametrize("dtype", [np.uint8, np.int8, np.int64])
def test_transposing(shape, dtype):
    matrix, out = (
        np.random.default_rng(0).integers(128, size=shape).astype(dtype),
        np.zeros(shape[::-1], np.uint8),
    )
    transpose(matrix, 0, 7 % shape[0], out)
    transpose(matrix, 7 % shape[0], shape[0], out)
    assert np.array_equal(out, matrix.T)


def test_matches_are_counted_without_shared_blanks():
    codes = np.random.default_rng(0).integers(3, size=(300, 70), dtype=np.uint8)
    row = codes[:, 0].copy()
    expected = [sum(a == b != 0 for a, b in zip(other, row, strict=True)) for other in codes.T]
    assert count_matches(codes, row).tolist() == expected


def test_the_sieve_merges_the_copies_of_the_rows_that_it_draws():
    rng = np.random.default_rng(0)
    hashes, weights = (
        rng.choice(rng.integers(2**64, size=300, dtype=np.uint64), 2000),
        rng.integers(3, size=2000),
    )
    chances, expected = np.array([0.2, 1.0]), {}
    for value, weight in zip(hashes.tolist(), weights, strict=True):
        if weight and value / 2**64 < chances[value % 2]:
            expected[value] = expected.get(value, 0) + weight
    kept, totals = sieve(hashes, weights.astype(float), chances)
    assert list(zip(hashes[kept].tolist(), totals, strict=True)) == list(expected.items())
