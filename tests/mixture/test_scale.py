"""Numbers as bins on a scale."""

import numpy as np
import pytest
from scipy.stats import skew

from chainmodes._methods.mixture.scale import Scale

RNG = np.random.default_rng(0)
NORMAL = RNG.normal(size=2000)


def scale_of(values):
    values = np.asarray(values, np.float32)
    scale = Scale.of(values, np.ones(len(values)))
    return scale, np.searchsorted(scale.edges, values)


def test_a_normal_column_is_only_standardised():
    scale, bins = scale_of(NORMAL / 10)
    assert np.median(np.abs(scale.positions[bins] - NORMAL)) < 0.05


def test_a_long_tail_is_straightened():
    scale, bins = scale_of(np.exp(1.5 * NORMAL))
    assert abs(skew(scale.positions[bins])) < 0.4


def test_small_clusters_beside_a_large_one_are_not_taken_for_a_tail():
    values = NORMAL + np.repeat([0, 10, 20], [1800, 150, 50])
    scale, bins = scale_of(values)
    assert np.corrcoef(scale.positions[bins], values)[0, 1] > 0.999


def test_evenly_spaced_clusters_are_left_as_they_are():
    values = NORMAL + 8 * (np.arange(2000) % 7)
    scale, bins = scale_of(values)
    assert np.corrcoef(scale.positions[bins], values)[0, 1] > 0.999


def test_a_spike_gets_a_bin_to_itself_off_the_curve():
    values = np.where(np.arange(2000) % 3 == 0, 0.25, NORMAL)
    scale, bins = scale_of(values)
    assert np.array_equal(bins == bins[0], values == 0.25)
    assert not scale.on_curve[bins[0]]


def test_stray_values_do_not_squeeze_the_rest_into_a_few_bins():
    scale, bins = scale_of(np.where(np.arange(2000) < 20, 1e6, NORMAL))
    assert not scale.on_curve[bins[:20]].any()
    assert len(np.unique(bins[20:])) > 25


def test_rounded_numbers_leave_no_gaps_on_the_curve():
    scale, bins = scale_of(np.rint(2 * NORMAL).clip(-5, 5))
    assert np.array_equal(np.unique(bins), np.flatnonzero(scale.on_curve))
    assert (np.diff(np.unique(bins)) == 1).all()


def test_coarse_bins_hold_about_a_fifth_each():
    scale, bins = scale_of(NORMAL)
    assert np.bincount(np.searchsorted(scale.cuts, bins)) / 2000 == pytest.approx([0.2] * 5, abs=0.04)


@pytest.mark.parametrize(
    "values",
    [[np.nan] * 3, [0.5], [0.5] * 9, [0, 1], [0] * 99 + [1], [0] * 999 + [1e-40, 1], [0, 1e-30, 1e-20, 1]],
)
def test_degenerate_columns_get_a_finite_scale(values):
    scale, _ = scale_of(values)
    assert np.isfinite(scale.positions).all()
    assert (np.diff(scale.edges) > 0).all()
