"""What must hold for every estimator."""

import pickle
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pytest
from planted import mixed, planted, same_clusters
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer
from sklearn.utils.estimator_checks import parametrize_with_checks

from chainmodes import ChainmodesWarning, InputError, KModes
from chainmodes._estimators import ESTIMATORS


@pytest.fixture
def columns(Estimator):
    return mixed(numbers=Estimator is not KModes)[0]


def expected_failures(estimator):
    if isinstance(estimator, KModes):
        return {"check_clustering": "k-modes takes continuous blobs as distinct categories"}
    return {}


@pytest.mark.filterwarnings("ignore::chainmodes.ChainmodesWarning")
@parametrize_with_checks([E(3) for E in ESTIMATORS.values()], expected_failed_checks=expected_failures)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


def test_finds_planted_clusters_and_numbers_them_largest_first(Estimator):
    X, truth, _ = planted()
    model = Estimator(3, random_state=0).fit(X)
    assert adjusted_rand_score(truth, model.labels_) > 0.95
    assert model.cluster_sizes_.tolist() == sorted(np.bincount(model.labels_), reverse=True)
    assert model.cluster_sizes_.tolist() == np.bincount(model.labels_).tolist()


@pytest.mark.parametrize("seed", range(4))
def test_labels_agree_with_predict_and_transform_on_a_table_full_of_ties(Estimator, seed):
    X = planted(200, 4, noise=1.0, seed=seed)[0]
    model = Estimator(5, random_state=seed).fit(X)
    assert np.array_equal(model.labels_, model.predict(X))
    assert np.array_equal(model.labels_, model.transform(X).argmin(axis=1))
    assert (np.diff(np.bincount(model.labels_)) <= 0).all()


def test_every_frame_library_gives_the_same_fit(Estimator, columns, make_frame):
    columns = dict(sorted(columns.items()))  # as named columns are taken
    expected = Estimator(4, random_state=1).fit([list(row) for row in zip(*columns.values(), strict=True)])
    model = Estimator(4, random_state=1).fit(make_frame(columns))
    assert np.array_equal(model.labels_, expected.labels_)
    assert model.cost_ == expected.cost_
    assert type(model.cluster_centroids_) is type(make_frame(columns))


@pytest.mark.parametrize("n_rows", [300, 70_000])
def test_row_order_and_threads_do_not_matter(Estimator, n_rows):
    frame = pl.DataFrame(mixed(n_rows, numbers=Estimator is not KModes)[0])
    rng = np.random.default_rng(0)
    weights, order = rng.random(n_rows) + 0.1, rng.permutation(n_rows)
    first = Estimator(5, random_state=3, n_jobs=1).fit(frame, sample_weight=weights)
    second = Estimator(5, random_state=3, n_jobs=3).fit(frame[order], sample_weight=weights[order])
    assert np.array_equal(first.labels_[order], second.labels_)


def test_the_order_of_named_columns_does_not_matter(Estimator):
    frame = pd.DataFrame(np.array(list("vwxyz"))[planted(20_000, 12, k=4, noise=0.7)[0]]).add_prefix("q")
    forward, backward = (Estimator(4, random_state=0).fit(X) for X in (frame, frame[frame.columns[::-1]]))
    assert np.array_equal(forward.labels_, backward.labels_)


@pytest.mark.parametrize("convert", [list, np.array, lambda w: np.array(w, float)])
def test_weights_equal_repeated_rows(Estimator, columns, convert):
    frame = pd.DataFrame(columns)
    weights = np.random.default_rng(0).integers(0, 4, len(frame))
    weighted = Estimator(4, random_state=0).fit(frame, sample_weight=convert(weights.tolist()))
    repeated = Estimator(4, random_state=0).fit(frame.loc[frame.index.repeat(weights)])
    assert np.array_equal(weighted.labels_.repeat(weights), repeated.labels_)
    assert weighted.cost_ == pytest.approx(repeated.cost_)


def test_a_second_fit_keeps_nothing_and_touches_nothing(Estimator, columns):
    frame, other = pd.DataFrame(columns), planted(seed=5)[0]
    untouched, state = other.copy(), pickle.dumps(np.random.get_state())  # noqa: NPY002
    model = Estimator(3, random_state=0)
    parameters = model.get_params()
    model.fit(frame).fit(other)
    assert np.array_equal(model.labels_, Estimator(3, random_state=0).fit_predict(other))
    assert not hasattr(model, "feature_names_in_")
    assert model.get_params() == parameters
    Estimator(3).fit(other)
    assert pickle.dumps(np.random.get_state()) == state  # noqa: NPY002
    assert np.array_equal(other, untouched)


def test_pipeline_clone_pickle_and_set_output(Estimator, columns):
    frame = pd.DataFrame(columns)
    pipeline = clone(make_pipeline(FunctionTransformer(), Estimator(3, random_state=0))).fit(frame)
    model = pickle.loads(pickle.dumps(pipeline[-1]))
    assert np.array_equal(pipeline.predict(frame), model.predict(frame))
    distances = model.set_output(transform="pandas").transform(frame)
    assert list(distances.columns) == [f"{Estimator.__name__.lower()}{c}" for c in range(3)]


def test_more_clusters_than_distinct_rows_warns_once(Estimator):
    with pytest.warns(ChainmodesWarning, match="only 2 distinct rows") as caught:
        model = Estimator(3, random_state=0).fit([["a"], ["a"], ["b"], ["b"]])
    assert len(caught) == 1
    assert same_clusters(model.labels_, [0, 0, 1, 1])


@pytest.mark.parametrize(
    "X",
    [
        pd.DataFrame({"a": [1, "x", 2, "x"], "b": list("pqpq")}),
        pd.DataFrame({7: list("aabb"), 3: list("ppqq")}),
        [["a", 1], ["a", 1], ["b", 2], ["b", None]],
        np.array([["a", "p"], ["a", "p"], ["b", "q"], ["b", "q"]]),
        np.array([[True, False], [True, False], [False, True], [False, True]]),
    ],
)
def test_awkward_tables_fit(Estimator, X):
    assert sorted(set(Estimator(2, random_state=0).fit_predict(X))) == [0, 1]


def test_one_row_and_one_cluster(Estimator):
    assert Estimator(1).fit_predict([["a", "b"]]).tolist() == [0]


@pytest.mark.parametrize("n_levels", [300, 70_000])
def test_many_levels_do_not_overflow(Estimator, n_levels):
    codes, truth, _ = planted(2 * n_levels, 8, k=2, noise=0.05)
    frame = pl.DataFrame(np.array(list("vwxyz"))[codes]).with_columns(
        shop=pl.format("s{}", pl.int_range(pl.len()) // 2)
    )
    model = Estimator(2, random_state=0).fit(frame)
    assert model.kinds_["shop"] == "nominal"
    assert adjusted_rand_score(truth, model.labels_) > 0.95


def test_three_hundred_columns_do_not_overflow(Estimator):
    X, truth, _ = planted(200, 300, noise=0.1)
    assert same_clusters(Estimator(3, random_state=0).fit_predict(X), truth)


def test_three_hundred_clusters_do_not_overflow(Estimator):
    modes = planted(k=300, n_columns=20)[2]
    labels = Estimator(300, random_state=0).fit_predict(modes.repeat(4, axis=0))
    assert same_clusters(labels, np.arange(300).repeat(4))


@pytest.mark.parametrize(
    ("X", "options", "message"),
    [
        ([[None, None], [None, None]], {}, "No column is left"),
        ([["a"], ["b", "c"]], {}, "same length"),
        ([["a"], ["b"]], {"n_clusters": 0}, "n_clusters must be a whole number"),
        ([["a"], ["b"]], {"n_init": "many"}, "n_init must be"),
        ([["a"], ["b"]], {"missing": "drop"}, "missing must be"),
        ([["a"], ["b"]], {"kinds": {"z": "nominal"}}, "no column 'z'"),
        ([["a"], ["b"]], {"kinds": {0: "fancy"}}, "the kind 'fancy'"),
        ([["a"], ["b"]], {"column_weights": [-1]}, "column_weights must be"),
        ([["a"], ["b"]], {"random_state": -1}, "random_state must be"),
    ],
)
def test_bad_input_is_named(Estimator, X, options, message):
    with pytest.raises(InputError, match=message):
        Estimator(**options).fit(X)


@pytest.mark.parametrize("weights", [[0, 0], [1, -1], [1, np.nan], [1], ["a", "b"]])
def test_bad_weights_are_refused(Estimator, weights):
    with pytest.raises(InputError, match="eight"):
        Estimator(1).fit([["a"], ["b"]], sample_weight=weights)


class TestNextMonth:
    @pytest.fixture
    def frame(self, columns):
        return pd.DataFrame(columns).assign(score=lambda f: (f["q0"] == "north") + 1.0)

    @pytest.fixture
    def model(self, Estimator, frame):
        return Estimator(3, random_state=0).fit(frame)

    def test_columns_are_matched_by_name(self, model, frame):
        changed = frame[frame.columns[::-1]].assign(extra=range(len(frame)))
        assert np.array_equal(model.predict(changed), model.labels_)

    def test_an_absent_column_is_named(self, model, frame):
        with pytest.raises(InputError, match="column 'q3', which this table lacks"):
            model.predict(frame.drop(columns="q3"))

    @pytest.mark.parametrize(
        "spell", [lambda s: s.astype(int), lambda s: s.astype(int).astype(str), lambda s: s.astype(str)]
    )
    def test_a_level_is_the_same_however_it_is_spelled(self, model, frame, spell):
        changed = frame.assign(score=spell(frame["score"]), q1=frame["q1"].str.upper())
        assert np.array_equal(model.transform(changed), model.transform(frame))

    def test_an_unseen_level_is_a_blank_and_is_reported(self, model, frame):
        blanked, changed = frame.copy(), frame.copy()
        blanked.loc[0, "q2"], changed.loc[0, "q2"] = None, "abroad"
        with pytest.warns(ChainmodesWarning, match="'q2' has unseen levels in 1 row.*'abroad'"):
            distances = model.transform(changed)
        assert np.array_equal(distances, model.transform(blanked))
        assert np.array_equal(distances[1:], model.transform(frame)[1:])

    def test_a_single_row_gets_its_label_in_a_batch(self, model, frame):
        assert [model.predict(frame[i : i + 1])[0] for i in range(20)] == model.labels_[:20].tolist()

    def test_a_wholly_blank_row_is_flagged(self, model, frame):
        changed = frame[:2].astype(object)
        changed.iloc[0] = None
        with pytest.warns(ChainmodesWarning, match="wholly blank"):
            confidence = model.confidence(changed)
        assert confidence[0] == 0 < confidence[1]

    def test_no_rows_get_no_labels(self, model, frame):
        with warnings.catch_warnings(action="error"):
            assert model.predict(frame[:0]).shape == (0,)
