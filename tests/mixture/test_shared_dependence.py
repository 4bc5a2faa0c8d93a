"""A dependence that all clusters share belongs to the table, and makes no clusters."""

import generated
import numpy as np
import pandas as pd
import pytest
from planted import planted
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import adjusted_rand_score

from chainmodes import ChainMixture, load

N = 1500


def score(frame, truth, **options):
    model = ChainMixture(len(set(truth)), random_state=0, **options).fit(frame)
    return adjusted_rand_score(truth, model.labels_), model


def set_aside(model):
    used = model.model_.schema.used
    return {(r.kind, frozenset(used[j].name for j in r.columns)) for r in model.model_.centres.remarks()}


@pytest.mark.filterwarnings("ignore::chainmodes.ChainmodesWarning")
@pytest.mark.parametrize(
    ("more", "kind"),
    [
        (generated.incomes, "correlated"),
        (generated.addresses, "redundant"),
        (generated.follow_ups, "redundant"),
    ],
)
def test_columns_that_go_together_count_once(more, kind):
    codes, truth, _ = planted(N, 6, noise=0.35)
    plain = pd.DataFrame(codes).add_prefix("q")
    added = {f"x{j}": column for j, column in enumerate(more(np.random.default_rng(0), N))}
    options = {"kinds": dict.fromkeys(added, "nominal")} if kind == "redundant" else {}
    agreement, model = score(plain.assign(**added), truth, **options)
    assert agreement > 0.95 * score(plain, truth)[0] > 0.7
    assert (kind, frozenset(added)) in set_aside(model)
    assert score(plain.assign(**added), truth, chains=None, **options)[0] < 0.6


@pytest.mark.parametrize(("lean", "stretch", "kind"), [(1.0, 0.0, "lean"), (0.0, 0.6, "spread")])
def test_segments_differ_in_opinion_and_not_in_the_use_of_the_scale(lean, stretch, kind):
    columns, truth = generated.response_styles(np.random.default_rng(0), lean, stretch)
    agreement, model = score(np.transpose(columns), truth)
    assert (
        agreement
        > 0.9 * score(np.transpose(generated.response_styles(np.random.default_rng(0), 0, 0)[0]), truth)[0]
        > 0.6
    )
    assert (kind, frozenset(range(len(columns)))) in set_aside(model)


def test_groups_of_one_shape_are_found_whatever_their_size():
    columns, truth = generated.proportions(np.random.default_rng(0))
    logs = np.log(X := np.transpose(columns))
    told = LinearDiscriminantAnalysis().fit(logs, truth).predict(logs)
    assert score(X, truth)[0] > adjusted_rand_score(truth, told) - 0.02 > 0.9


def test_a_category_that_shifts_numbers_in_every_cluster_makes_none():
    rng = np.random.default_rng(0)
    truth, is_male = rng.integers(2, size=N), rng.random(N) < 0.5
    numbers = rng.normal(size=(N, 4)) + np.outer(truth, [6, -6, 0, 0]) + np.outer(is_male, [1, 1, 1, 1])
    agreement, model = score(pd.DataFrame(numbers).add_prefix("x").assign(male=is_male), truth)
    assert agreement > 0.97
    (offset,) = model.model_.centres.families[1].measures.offsets
    assert (np.diff(offset.shifts[:, 1:]) > 0.2).all()


def test_a_wide_table_of_numbers_with_blanks_and_a_common_factor():
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=400)
    X = rng.normal(0, 0.5, (3, 300))[truth] + rng.normal(size=(400, 300)) + rng.normal(0, 2, (400, 1))
    assert score(np.where(rng.random(X.shape) < 0.1, np.nan, X), truth)[0] > 0.95


def test_whole_numbers_that_are_codes_are_not_taken_for_ratings():
    model = ChainMixture(3, random_state=0).fit(planted(N, 12)[0] + 1)
    assert [family.name for family in model.model_.centres.families] == ["categorical"]


@pytest.mark.filterwarnings("ignore::chainmodes.ChainmodesWarning")
def test_none_of_these_does_not_untick_a_cluster_into_being():
    rng = np.random.default_rng(0)
    codes, truth, _ = planted(N, 5, k=2, noise=0.55)
    has_none, ticks = rng.random(N) < 0.4, rng.random((8, N)) < 0.5
    ticks = np.vstack([ticks & ~has_none, has_none])
    choices = [*(f"Pudding {letter}" for letter in "ABCDEFGH"), "None"]
    boxes = {f"Puddings? - {c}": np.where(line, c, None) for c, line in zip(choices, ticks, strict=True)}
    plain = pd.DataFrame(codes).add_prefix("q")
    assert score(plain.assign(**boxes), truth)[0] > 0.9 * score(plain, truth)[0] > 0.3


@pytest.mark.parametrize("n_columns", [6, 60])
def test_clusters_asked_of_a_continuum_are_bands_along_it(n_columns):
    rng = np.random.default_rng(0)
    factor = rng.normal(size=N)
    X = np.outer(factor, rng.uniform(0.8, 2, n_columns)) + rng.normal(size=(N, n_columns))
    labels = ChainMixture(3, random_state=0).fit_predict(X)
    assert pd.Series(factor).groupby(labels).transform("mean").var() > 0.7  # the best three bands give 0.81


def test_codes_whose_modes_happen_to_lie_along_their_order_are_no_ratings():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=N)
    modes = np.array([[0, 2, 4, 2, 0, 2, 4, 0], [2, 4, 2, 0, 2, 0, 2, 4]])[truth]
    X = np.where(rng.random(modes.shape) < 0.3, rng.integers(5, size=modes.shape), modes)
    assert [family.name for family in score(X, truth)[1].model_.centres.families] == ["categorical"]


AGES = np.random.default_rng(1).integers(18, 80, N)
PLANS = np.random.default_rng(2).integers(6, size=N)


@pytest.mark.parametrize(
    "pair",
    [
        {"age": AGES, "band": pd.cut(AGES, [0, 30, 45, 60, 99], labels=list("wxyz")).astype(str)},
        {"age": AGES, "born": 2026 - AGES},
        {
            "plan": np.array(list("ABCDEF"))[PLANS],
            "price": np.array([4.9, 9.9, 14.9, 19.9, 29.9, 49.9])[PLANS],
        },
    ],
    ids=["band", "copy", "price"],
)
def test_a_column_that_restates_a_number_counts_once(pair, tmp_path):
    X, truth, _ = planted(N, 6, k=3, noise=0.4)
    frame = pd.DataFrame(X).add_prefix("q")
    ari, model = score(frame.assign(**pair), truth)
    assert ari > score(frame, truth)[0] - 0.02
    model.save(tmp_path / "model.json")
    assert set_aside(load(tmp_path / "model.json")) == {("redundant", frozenset(pair))}
    assert model.sample(5)[0].shape == (5, 8)


def test_a_category_whose_numbers_lie_far_apart_is_no_band():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=N)
    frame = pd.DataFrame({"kind": np.array(["a", "b"])[truth], "size": rng.normal(8 * truth)})
    assert not set_aside(score(frame, truth)[1])


def test_the_zero_of_a_count_and_of_its_amount_counts_once():
    X, truth, _ = planted(N, 5, k=3, noise=0.4)
    rng, frame = np.random.default_rng(0), pd.DataFrame(X).add_prefix("q")
    orders = rng.poisson(1.3, N)
    shop = frame.assign(orders=orders, spend=np.round(orders * rng.lognormal(3.5, 0.4, N), 2))
    ari, model = score(shop, truth)
    assert ari > score(frame, truth)[0] - 0.05
    assert ("redundant", frozenset({"orders", "spend"})) in set_aside(model)


def test_codes_with_two_sharp_modes_are_no_ratings():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=N)
    modes = np.array([[0, 1, 4, 3, 0, 4, 1, 0], [3, 4, 1, 0, 3, 1, 4, 4]])[truth]
    X = np.where(rng.random(modes.shape) < 0.15, rng.integers(5, size=modes.shape), modes)
    assert [family.name for family in score(X, truth)[1].model_.centres.families] == ["categorical"]


def test_close_groups_behind_a_common_factor_are_not_given_up_for_bands():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=4000)
    X = rng.normal(size=(4000, 6)) + rng.normal(0, 5, (4000, 1)) + 0.85 * np.outer(truth, [1, -1] * 3)
    assert score(X, truth)[0] > 0.4  # knowing the means gives 0.49
