"""A numeric column's ordinary values, spikes and outliers."""

import numpy as np
import pytest
from scipy.stats import skew

from chainmodes._methods.mixture.numbers import parted
from chainmodes._table import Rows

NORMAL = np.random.default_rng(0).normal(size=2000)


def read(values):
    """The ordinary values and the codes that the families would see."""
    rows = Rows(np.empty((0, len(values)), np.uint8), np.array([values], np.float32))
    scale, coded = parted(0, rows.numbers[0], rows.weights)
    codes = np.zeros(len(values), np.uint8)
    if coded:
        coded.encode(rows, codes)
    return scale.ordinary(rows) if scale else np.full(len(values), np.nan), codes


@pytest.mark.parametrize(
    "values",
    [NORMAL, NORMAL + np.repeat([0, 10, 20], [1800, 150, 50]), NORMAL + 8 * (np.arange(2000) % 7)],
    ids=["normal", "small clusters beside a large one", "evenly spaced clusters"],
)
def test_what_is_no_tail_is_left_as_it_is(values):
    ordinary, codes = read(values)
    assert ordinary == pytest.approx(values, abs=1e-5)
    assert not codes.any()


def test_a_long_tail_is_straightened():
    assert abs(skew(read(np.exp(1.5 * NORMAL))[0])) < 0.4


def test_the_logarithm_of_a_count_leaves_zero_beside_one():
    counts = np.random.default_rng(0).negative_binomial(2, 0.4, 2000)
    steps = np.diff(np.unique(read(counts)[0]))
    assert steps[0] < 2 * steps[1]


@pytest.mark.parametrize(
    ("special", "among"), [(0.25, np.arange(2000) % 3 == 0), (1e6, np.arange(2000) < 20)]
)
def test_spikes_and_outliers_are_categories(special, among):
    ordinary, codes = read(np.where(among, special, NORMAL))
    assert np.array_equal(np.isnan(ordinary), among)
    assert np.array_equal(codes, 1 + among)


@pytest.mark.parametrize(
    "values", [[np.nan] * 3, [0.5] * 9, [0, 1], [0] * 999 + [1e-40, 1], [0, 1e-30, 1e-20, 1]]
)
def test_degenerate_columns_lose_no_value(values):
    ordinary, codes = read(values)
    assert len(set(values)) == 1 or (np.isfinite(ordinary) | (codes > 0)).all()
