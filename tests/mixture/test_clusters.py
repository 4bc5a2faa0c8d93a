"""Tables on which a plain mixture, or a plain search, goes wrong."""

from functools import partial

import generated
import numpy as np
import pandas as pd
import pytest
from planted import planted, same_clusters
from sklearn.metrics import adjusted_rand_score

from chainmodes import ChainMixture


def fit(family, seed=0, **options):
    case = generated.generate(family, seed)
    model = ChainMixture(case.n_classes, random_state=0, **options).fit(case.frame)
    return model, adjusted_rand_score(case.classes, model.labels_)


@pytest.mark.parametrize(("k", "n_levels"), [(2, 3), (3, 4), (5, 5)])
@pytest.mark.parametrize("options", [{}, {"n_noise": 60, "shuffle": True}, {"n_rows": 30_000}])
def test_clusters_that_differ_only_in_association(k, n_levels, options):
    model, agreement = fit(partial(generated.association, n_classes=k, n_levels=n_levels, **options))
    assert agreement > 0.9
    assert [len(chains) for chains in model.chains_] == [6] * k


def test_without_chains_association_is_invisible():
    model, agreement = fit(partial(generated.association, n_classes=2, n_levels=3), chains=None)
    assert agreement < 0.1
    assert model.chains_ == [[], []]


@pytest.mark.parametrize("seed", range(3))
def test_associations_that_cancel_out_in_the_whole_table(seed):
    rng = np.random.default_rng(seed)
    truth, first = rng.integers(2, size=2000), rng.integers(2, size=(2000, 5))
    second = first ^ truth[:, None] ^ (rng.random((2000, 5)) < 0.05)
    labels = ChainMixture(2, random_state=0).fit_predict(np.hstack([first, second]))
    assert adjusted_rand_score(truth, labels) > 0.95


def test_clusters_that_chain_different_columns():
    rng = np.random.default_rng(0)
    truth, first = rng.integers(2, size=2000), rng.integers(4, size=(2000, 4))
    second = np.where(truth[:, None], first, np.roll(first, 1, axis=1))
    model = ChainMixture(2, random_state=0).fit(np.hstack([first, second]))
    assert adjusted_rand_score(truth, model.labels_) > 0.95
    one, other = ({frozenset(chain[:2]) for chain in chains} for chains in model.chains_)
    assert len(one) == len(other) == 4
    assert not one & other


def test_repeated_columns_count_once():
    assert fit(generated.duplicated_columns, chains=None)[1] < 0.1
    assert fit(generated.duplicated_columns)[1] > 0.75


@pytest.mark.parametrize("n_noise", [0, 6])
def test_columns_that_agree_are_the_clusters_when_there_are_no_others(n_noise):
    rng = np.random.default_rng(0)
    truth = rng.integers(3, size=1500)
    frame = pd.DataFrame(rng.random((1500, n_noise))).assign(a=truth, b=2 - truth, c=truth)
    assert same_clusters(ChainMixture(3, random_state=0).fit_predict(frame), truth)


@pytest.mark.parametrize(
    ("family", "least"),
    [
        ("rare clusters", 0.95),
        ("many clusters", 0.95),
        ("noise columns", 0.65),
        ("blanks", 0.8),
        ("skew", 0.8),
    ],
)
@pytest.mark.filterwarnings("ignore:.*answered fewer")
def test_awkward_families_need_no_chains(family, least):
    model, agreement = fit(generated.FAMILIES[family])
    assert agreement > least
    assert not any(model.chains_)


def test_fifty_weak_columns_are_found_among_a_thousand():
    assert fit(generated.wide, seed=1, chains=None)[1] > 0.8


def test_separated_numbers_of_unequal_size_are_not_cut_through():
    truth = np.repeat([0, 1, 2], [900, 80, 20])
    x = np.random.default_rng(0).normal(np.array([0, 10, 20])[truth])
    assert same_clusters(ChainMixture(3, random_state=0).fit_predict(x[:, None]), truth)


def test_many_tight_clusters_are_not_blurred_by_each_others_strays():
    rng = np.random.default_rng(0)
    truth = rng.integers(25, size=2000)
    X = rng.normal(10 * np.column_stack(np.divmod(truth, 5)))
    assert same_clusters(ChainMixture(25, random_state=0).fit_predict(X), truth)


def test_no_cluster_closes_in_on_a_repeated_value():
    X, truth, _ = planted(1000, 6, k=2)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(X).assign(gain=rng.lognormal(8, 1, 1000) * (rng.random(1000) < 0.3))
    assert adjusted_rand_score(truth, ChainMixture(2, random_state=0).fit_predict(frame)) > 0.9


@pytest.mark.parametrize(
    ("X", "k"),
    [
        (np.random.default_rng(0).integers(5, size=(200, 4)), 10),
        (np.random.default_rng(0).integers(10, size=(1000, 1)), 4),
        (np.random.default_rng(0).integers(2, size=(500, 3)), 8),
        (np.random.default_rng(0).normal(size=(12, 2)), 8),
        (np.array([[0]] * 50 + [[1]] * 2 + [[2]]), 3),
        (np.array([[0.5, 1.0], [0.5, np.nan], [0.5, 2.5], [np.nan, 7.0]]), 2),
    ],
)
@pytest.mark.parametrize("smoothing", [0, 1])
def test_a_table_without_clusters_gives_neither_twins_nor_nan(X, k, smoothing):
    model = ChainMixture(k, smoothing=smoothing, random_state=0).fit(X)
    assert len(set(model.labels_)) == k
    assert np.isfinite(model.transform(X)).all()


def test_without_smoothing_the_fit_is_as_likely_as_the_best_of_many_plain_runs(data_folder):
    frame = pd.read_csv(data_folder / "tables" / "zoo.csv").drop(columns="class")
    latent_classes = partial(ChainMixture, 7, chains=None, smoothing=0, random_state=0)
    assert latent_classes().fit(frame).cost_ <= latent_classes(n_init=10).fit(frame).cost_ + 1


def test_soybean_is_recovered(soybean):
    frame, classes = soybean
    assert same_clusters(ChainMixture(4, random_state=0).fit_predict(frame), classes)
