"""KModes and KPrototypes: the thesis's known values, and inputs that trouble other tools."""

import numpy as np
import pandas as pd
import pytest
from planted import mixed, planted, same_clusters
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score
from sklearn.preprocessing import StandardScaler

from chainmodes import ChainmodesWarning, InputError, KModes, KPrototypes, KRepresentatives

STARTS = ["separated", "Cao", "HUANG", "refined", "k-means++", "random"]


def test_influence_and_threshold_of_the_thesis_example():
    counts = [(8, 10, 10, 12, 7), (17, 11, 9, 10), (1, 46), (44, 1, 2), (22, 24, 1)]
    X = np.column_stack([np.arange(len(column)).repeat(column) for column in counts])
    model = KModes(2, random_state=0).fit(X)
    assert model.influential_.tolist() == [True, True, False, False, True]
    assert model.threshold_ == 3.5
    assert KModes(2, min_share=0.02).fit(X).influential_.all()


def test_influence_and_threshold_on_soybean(soybean):
    model = KModes(4, random_state=0).fit(soybean[0])
    assert (model.influential_.sum(), model.threshold_) == (21, 24.5)
    assert model.cost_ <= 199  # that of the diseases, with which one other partition ties
    assert adjusted_rand_score(soybean[1], model.labels_) > 0.9


def test_a_column_of_many_even_levels_is_halved_but_not_dropped():
    model = KModes(1).fit(pd.DataFrame({"shop": [f"s{i}" for i in range(50)] * 4}))
    assert not model.influential_[0]
    assert model.cost_ == 196 / 2


@pytest.mark.parametrize("weights", ["influence", None, [1, 0.3, 2.7, 0, 1, 1000, 1]])
def test_cost_and_modes_agree_with_their_definitions(weights):
    X = planted(300, 7, noise=0.5)[0]
    X[:, 6] = np.arange(300) < 5
    model = KModes(4, column_weights=weights, n_init=1, random_state=0).fit(X)
    w = np.where(model.influential_, 1, 0.5) if weights == "influence" else np.array(weights or [1] * 7)
    distances = ((X[:, None] != model.cluster_centroids_) * w).sum(axis=2)
    np.testing.assert_allclose(model.transform(X), distances, atol=1e-3)
    assert model.cost_ == pytest.approx(distances.min(axis=1).sum(), rel=1e-4)
    assert model.score(X) == pytest.approx(-model.cost_)


@pytest.mark.parametrize("seed", range(10))
def test_separated_starts_keep_the_threshold(seed):
    """With three patterns and their near copies, only a start on each pattern keeps the threshold."""
    X, truth, _ = planted(90, 20, noise=0.05)
    assert same_clusters(KModes(3, n_init=1, max_iter=1, random_state=seed).fit_predict(X), truth)


@pytest.mark.parametrize("Estimator", [KModes, KPrototypes, KRepresentatives])
@pytest.mark.parametrize("init", STARTS)
def test_every_start_fills_every_cluster(Estimator, init):
    X = pd.DataFrame(mixed(60, numbers=Estimator is not KModes)[0])
    for n_init in (1, 3, "auto"):
        labels = Estimator(7, init=init, n_init=n_init, random_state=0).fit_predict(X)
        assert len(set(labels)) == 7


@pytest.mark.parametrize("k", [16, 50])
def test_the_default_search_reaches_the_planted_optimum(k):
    X, _, modes = planted(30_000, 30, k, noise=0.3)
    for seed in range(3):
        found = KModes(k, random_state=seed).fit(X).cluster_centroids_
        assert sorted(found.tolist()) == sorted(modes.tolist())


def test_given_rows_are_original_values():
    frame = pd.DataFrame({"u": list("aaabb"), "v": list("xxyzz")})
    model = KModes(2, init=[["b", "z"], ["a", "x"]]).fit(frame)
    assert model.cluster_centroids_.to_numpy().tolist() == [["a", "x"], ["b", "z"]]
    with pytest.warns(ChainmodesWarning, match="'typo', which no row has"):
        KModes(2, init=[["a", "typo"], ["b", "z"]]).fit(frame)
    with pytest.raises(InputError, match="init has 1 rows"):
        KModes(2, init=[["a", "x"]]).fit(frame)
    with pytest.raises(InputError, match="'q', which no row has"):
        KModes(2, init=[["a", "x"], ["q", "q"]]).fit(frame)


@pytest.mark.parametrize("Estimator", [KModes, KPrototypes])
def test_the_last_centres_start_the_next_fit(Estimator, make_frame):
    frame = make_frame(mixed(numbers=Estimator is KPrototypes)[0])
    first = Estimator(3, random_state=0).fit(frame)
    assert np.array_equal(Estimator(3, init=first.cluster_centroids_).fit_predict(frame), first.labels_)


def test_shared_blanks_are_agreement_only_as_a_level():
    rows = [["a", None, None], ["b", None, None], ["a", "p", "p"], ["b", "q", "q"]]
    assert same_clusters(KModes(2, random_state=0).fit_predict(rows), [0, 1, 0, 1])
    labels = KModes(3, missing="level", random_state=0).fit_predict(rows)
    assert same_clusters(labels, [0, 0, 1, 2])


def test_asymmetric_columns_use_the_jaccard_distance():
    rows = [[0, 0, 0, 0]] * 3 + [[1, 1, 0, 0]] * 2
    kinds = dict.fromkeys(range(4), "asymmetric")
    model = KModes(2, kinds=kinds, column_weights=None, random_state=0).fit(rows)
    distances = model.transform([[0, 0, 0, 0], [1, 0, 0, 0], [1, 1, 0, 0]]) / 4
    assert distances.tolist() == [[0, 1], [1, 0.5], [1, 0]]


def test_sparse_baskets_are_told_apart_by_what_they_hold():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=400)
    baskets = (rng.random((400, 20)) < 0.35) & (np.arange(20) // 10 == truth[:, None])
    filled = baskets.any(axis=1)
    model = KModes(2, kinds=dict.fromkeys(range(20), "asymmetric"), random_state=0).fit(baskets[filled])
    assert max(np.mean(model.labels_ == truth[filled]), np.mean(model.labels_ != truth[filled])) > 0.9


def test_kmodes_warns_of_a_continuous_column():
    with pytest.warns(ChainmodesWarning, match="'x' looks continuous"):
        model = KModes(2).fit(pd.DataFrame({"c": list("aabb"), "x": [1.5, 2.5, 5.5, 6.5]}))
    assert model.kinds_ == {"c": "nominal", "x": "nominal"}


class TestKPrototypes:
    @pytest.fixture
    def frame(self):
        return pd.DataFrame({"c": list("aabb"), "x": [1.5, 2.5, 5.5, 6.5]})

    @pytest.mark.parametrize("categorical", [None, ["c"], [0], 0, [True, False]])
    def test_kinds_are_inferred_or_listed(self, frame, categorical):
        model = KPrototypes(2, random_state=0).fit(frame, categorical=categorical)
        assert model.kinds_ == {"c": "nominal", "x": "interval"}
        centres = model.cluster_centroids_.sort_values("c", ignore_index=True)
        pd.testing.assert_frame_equal(centres, pd.DataFrame({"c": ["a", "b"], "x": [2.0, 6.0]}))

    def test_a_kmodes_script_runs(self):
        X = pd.DataFrame(mixed()[0]).dropna().to_numpy()
        model = KPrototypes(n_clusters=3, init="Huang", n_init=2, verbose=1, n_jobs=-1, gamma=None)
        labels = model.fit_predict(X, categorical=list(range(8)))
        assert np.array_equal(labels, model.predict(X, categorical=list(range(8))))
        assert model.cluster_centroids_.shape == (3, 10)

    def test_it_is_kmeans_on_numbers(self):
        X = make_blobs(500, 4, centers=4, random_state=0)[0]
        model = KPrototypes(4, random_state=0).fit(X)
        reference = KMeans(4, n_init=10, random_state=0).fit(StandardScaler().fit_transform(X))
        assert same_clusters(model.labels_, reference.labels_)
        assert model.cost_ == pytest.approx(reference.inertia_, rel=1e-5)

    @pytest.mark.parametrize("factor", [10_000, 1e-9, 1e25])
    def test_units_do_not_matter(self, factor):
        frame = pd.DataFrame(mixed()[0])
        labels = KPrototypes(6, random_state=0).fit_predict(frame)
        frame["spend"] *= factor
        assert np.array_equal(KPrototypes(6, random_state=0).fit_predict(frame), labels)

    def test_categories_matter_beside_standardised_numbers(self):
        codes, truth, _ = planted(400, 4, k=2, noise=0.05, seed=3)
        X = pd.DataFrame(codes).join(
            pd.DataFrame(np.random.default_rng(0).normal(size=(400, 4))).add_prefix("x")
        )
        labels = KPrototypes(2, random_state=0).fit_predict(X)
        assert max(np.mean(labels == truth), np.mean(labels != truth)) > 0.95

    @pytest.mark.parametrize("init", STARTS)
    def test_an_outlier_leaves_no_cluster_empty(self, init):
        X = np.array([*range(29), 1e6])[:, None]
        assert len(set(KPrototypes(5, init=init, random_state=0).fit_predict(X))) == 5

    def test_the_thesis_gamma_is_a_ratio_of_influential_columns(self):
        assert KPrototypes(2, gamma="influence").fit(pd.DataFrame(mixed()[0])).gamma_ == 2 / 8

    def test_ordinal_levels_are_compared_by_rank(self):
        order = ["low", "mid", "high", "top"]
        frame = pd.DataFrame({"grade": pd.Categorical(order * 3, order, ordered=True)})
        model = KPrototypes(2, random_state=0).fit(frame)
        assert model.kinds_ == {"grade": "ordinal"}
        assert same_clusters(model.labels_, [0, 0, 1, 1] * 3)

    def test_ratio_columns_are_compared_by_logarithm(self):
        X = np.array([[1.0], [2.0], [1e3], [2e3], [1e6], [2e6]])
        model = KPrototypes(3, kinds={0: "ratio"}, random_state=0).fit(X)
        assert same_clusters(model.labels_, [0, 0, 1, 1, 2, 2])
        np.testing.assert_allclose(
            np.sort(model.cluster_centroids_[:, 0]), 2**0.5 * np.array([1, 1e3, 1e6]), 1e-5
        )

    def test_infinity_is_refused_by_name(self, frame):
        frame.loc[0, "x"] = np.inf
        with pytest.raises(InputError, match="'x' holds infinity"):
            KPrototypes(2).fit(frame)
