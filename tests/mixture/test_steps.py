"""The compiled and batched parts of a search, each against a slow reference."""

import numpy as np
import pytest
from scipy.special import logsumexp, softmax
from scipy.stats import rankdata

from chainmodes._methods.cells import Cells
from chainmodes._methods.mixture import redundancy
from chainmodes._methods.mixture.batteries import _polynomials
from chainmodes._methods.mixture.families import Clusters, Ratings
from chainmodes._methods.mixture.families.bundles import Bundles
from chainmodes._methods.mixture.families.coding import Coded
from chainmodes._methods.mixture.families.ratings import Battery
from chainmodes._methods.mixture.model import as_odds
from chainmodes._methods.mixture.projection import middle_ranks, standardised
from chainmodes._table import Rows


@pytest.mark.parametrize(("n_rows", "k"), [(1, 1), (37, 3), (900, 16), (5000, 35)])
def test_bundles_score_and_count_as_single_cells_do(n_rows, k):
    rng, n_levels = np.random.default_rng(k), np.array([2] * 9 + [5, 3, 300, 1, 4, 2])
    codes = rng.integers(rng.integers(2, size=(15, 1)), n_levels[:, None] + 1, (15, n_rows)).astype(np.uint16)
    cells = Cells(n_levels, [*((j,) for j in range(15)), (0, 9), (10, 3)])
    indicators = np.zeros((len(cells), n_rows))
    for c, chain in enumerate(cells.chains):
        indicators[cells.of_chain(np.arange(len(cells)), c)[*codes[list(chain)]], np.arange(n_rows)] = 1
    table, shares = rng.normal(size=(k, len(cells))), rng.random((k, n_rows), np.float32)
    bundles, costs = Bundles(codes, cells.layout), np.ones((k, n_rows), np.float32)
    bundles.score(table, costs)
    np.testing.assert_allclose(costs, 1 + table @ indicators, atol=1e-5)
    np.testing.assert_allclose(bundles.count(shares), shares @ indicators.T, rtol=1e-5)


def test_odds_are_those_of_softmax():
    costs = np.random.default_rng(0).integers(100, 120, (5, 203)).astype(np.float32)
    labels, mixed, totals = as_odds(odds := costs.copy())
    assert np.array_equal(labels, costs.argmin(axis=0))
    np.testing.assert_allclose(mixed, -logsumexp(-costs, axis=0), rtol=1e-6)
    np.testing.assert_allclose(odds / totals, softmax(-costs, axis=0), rtol=1e-5)


@pytest.fixture
def rated():
    rng = np.random.default_rng(0)
    rows = Rows(rng.integers(6, size=(7, 70), dtype=np.uint8), np.empty((0, 70), np.float32))
    battery = Battery(np.arange(7), np.full(7, 5), np.full(7, 3.0))
    family = Ratings(battery, 1.0, rng.normal(size=(2, 7)), rng.uniform(0.5, 2, (2, 7)), lean=0.8)
    return family, rows, rng.random((2, 70), np.float32)


def test_the_sums_of_ratings_integrate_the_lean_out(rated):
    family, rows, shares = rated
    expected = np.zeros((2, 8, 3))
    for c, i in np.ndindex(shares.shape):
        known = np.flatnonzero(rows.codes[:, i])
        ratings = rows.codes[known, i] - 3.0
        slopes = 0.8 * np.linalg.inv(np.diag(family.variances[c, known]) + 0.8).sum(axis=0)
        lean, variance = slopes @ (ratings - family.means[c, known]), 0.8 * (1 - slopes.sum())
        for j, value in zip([*known, 7], [*ratings - lean, lean], strict=True):
            expected[c, j] += shares[c, i] * np.array([1, value, value**2 + variance])
    found = family.e_step(rows, np.zeros_like(shares))(shares)
    np.testing.assert_allclose(found.reshape(expected.shape), expected, atol=1e-4)


def test_unshrunk_ratings_have_each_clusters_own_means(rated):
    family, rows, shares = rated
    statistics = family.e_step(rows, np.zeros_like(shares))(shares)
    counts, sums, squares = statistics.reshape(2, 8, 3).transpose(2, 0, 1)
    means, scatters = sums / counts, squares - sums**2 / counts
    fitted = family.update(statistics, Clusters(counts[:, -1], 0.0, 0.0))
    np.testing.assert_allclose(fitted.means, means[:, :-1] + means[:, -1:], atol=1e-4)
    assert fitted.lean == pytest.approx(scatters[:, -1].sum() / counts[:, -1].sum())
    own, shared = scatters / counts, scatters.sum(axis=0) / counts.sum(axis=0)
    blended = shared + 0.4 * (own - shared) * counts / (counts + 4) + 1 / 6
    np.testing.assert_allclose(fitted.variances, blended[:, :-1])
    shrunk = family.update(statistics, Clusters(counts[:, -1], 1.0, 5.0))
    assert (np.ptp(shrunk.means, axis=0) < np.ptp(fitted.means, axis=0)).all()


def test_a_rating_costs_the_same_wherever_it_lies(rated):
    family, rows, shares = rated
    family.score(rows, whole := np.zeros_like(shares))
    family.score(rows.take([67]), alone := np.zeros((2, 1), np.float32))
    assert np.array_equal(whole[:, [67]], alone)


def test_a_constant_line_has_standard_scores_of_zero():
    assert standardised(np.full((1, 3000), 1234.567, np.float32), np.ones(3000))[0] == pytest.approx(
        0, abs=1e-9
    )


def test_a_scales_polynomials_are_orthonormal_beside_a_longer_one():
    codes = np.random.default_rng(0).integers(1, [[6], [300]], (2, 3000))
    for scores in _polynomials(codes, np.ones(3000)).transpose(1, 0, 2):
        np.testing.assert_allclose(scores @ scores.T / 3000, np.eye(3), atol=1e-4)


def test_middle_ranks():
    rng = np.random.default_rng(0)
    cells = np.where(rng.random((70, 40)) < 0.2, np.nan, rng.integers(9, size=(70, 40))).astype(np.float32)
    np.testing.assert_array_equal(middle_ranks(cells), rankdata(cells, axis=1, nan_policy="omit") - 0.5)


@pytest.mark.parametrize("seed", range(5))
def test_screening_loses_no_common_part(seed, monkeypatch):
    rng = np.random.default_rng(seed)
    place = rng.choice(12, 600, p=rng.dirichlet(np.ones(12)))
    lines = [
        place,
        place // 4,
        place % 2,
        place > 9,
        (place > 2) * rng.integers(1, 4, 600),
        *rng.integers(3, size=(4, 600)),
    ]
    codes = ((np.array(lines) + 1) * (rng.random((9, 600)) > 0.02)).astype(np.uint8)
    rows = Rows(codes, np.empty((0, 600), np.float32), rng.integers(1, 4, 600).astype(float))
    columns = [Coded(j, np.arange(line.max() + 1)) for j, line in enumerate(codes)]
    screened = [column.parent for column in redundancy.counted_once(columns, rows)]
    monkeypatch.setattr(redundancy, "_MOST_SCREENED", 0)
    assert screened == [column.parent for column in redundancy.counted_once(columns, rows)]
    assert max(screened) >= 0
