import numpy as np
import pytest
from planted import planted

from chainmodes._table import Table
from chainmodes._table.sample import SAMPLE_ROWS


def test_a_large_table_of_few_distinct_rows_is_held_whole():
    X = planted(200_000, 4, noise=1.0)[0]
    table = Table.from_frame(X)
    assert table.is_small
    assert sorted(table.sample.weights) == sorted(np.unique(X, axis=0, return_counts=True)[1])


@pytest.mark.parametrize("seed", range(5))
def test_heavily_repeated_rows_keep_their_weight(seed):
    X = planted(300_000, 20, noise=1.0, seed=seed)[0]
    X[:100_000], X[100_000:100_500] = X[0], X[-1]
    table = Table.from_frame(X)
    assert not table.is_small
    assert np.sort(table.sample.weights)[-2:].tolist() == [501, 100_000]
    assert table.sample.weights.sum() == pytest.approx(300_000, rel=0.03)
    assert len(table.sample) <= 2 * SAMPLE_ROWS


def test_the_sample_ignores_row_order():
    X = planted(100_000, 20, noise=0.1)[0]
    first, second = Table.from_frame(X).sample, Table.from_frame(X[::-1]).sample
    assert np.array_equal(first.codes, second.codes)
    assert np.array_equal(first.weights, second.weights)


def test_thinning_keeps_the_total_weight():
    sample = Table.from_frame(planted(5000, 8)[0]).sample
    thinned = sample.thin(100, np.random.default_rng(0))
    assert len(thinned) <= 100
    assert thinned.weights.sum() == pytest.approx(5000)
