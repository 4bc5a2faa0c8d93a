"""What ChainMixture offers beyond the other estimators."""

import json

import numpy as np
import pandas as pd
import pytest
from planted import mixed, planted

from chainmodes import ChainMixture, InputError, load
from chainmodes._methods.mixture.search import Search


@pytest.fixture(scope="module")
def frame():
    return pd.DataFrame(mixed(600)[0])


@pytest.fixture(scope="module")
def model(frame):
    return ChainMixture(3, random_state=0).fit(frame)


@pytest.fixture(scope="module")
def crossed():
    """In one cluster each answer is the question's own; in the other it is the next."""
    rng = np.random.default_rng(0)
    shift, words = (np.arange(3000) >= 2000).astype(int), np.array(["red", "green", "blue"])
    asked = rng.integers(3, size=(4, 3000))
    columns = {f"q{j}": words[asked[j]] for j in range(4)}
    columns |= {f"a{j}": words[(asked[j] + shift) % 3] for j in range(4)}
    return pd.DataFrame(columns).assign(size=rng.normal(10, 1, 3000))


@pytest.fixture(scope="module")
def chained(crossed):
    return ChainMixture(2, random_state=0).fit(crossed)


def test_probabilities_scores_and_distances_agree(model, frame):
    joint = np.exp(-model.transform(frame))
    assert model.predict_proba(frame) == pytest.approx(joint / joint.sum(axis=1, keepdims=True), abs=1e-5)
    assert model.score_samples(frame) == pytest.approx(np.log(joint.sum(axis=1)), abs=1e-4)
    assert model.score(frame) == pytest.approx(model.score_samples(frame).sum()) == -model.cost_
    assert np.array_equal(model.predict_proba(frame).argmax(axis=1), model.labels_)


@pytest.mark.filterwarnings("ignore::chainmodes.ChainmodesWarning")
def test_a_blank_is_summed_out(model, frame):
    row = frame.dropna()[:1]
    filled = pd.concat([row.assign(q0=level) for level in frame["q0"].dropna().unique()])
    expected = np.log(np.exp(model.score_samples(filled)).sum())
    assert model.score_samples(row.assign(q0=None)) == pytest.approx([expected], abs=1e-4)
    assert model.predict_proba(row.map(lambda _: None))[0] == pytest.approx(model.weights_)


def test_unusual_rows_score_low(model, frame):
    complete = frame.dropna()
    typical = complete.iloc[[model.score_samples(complete).argmax()]]
    usual, far = model.score_samples(pd.concat([typical, typical.assign(spend=1e6)]))
    assert far < usual - 8


@pytest.mark.filterwarnings("ignore::chainmodes.ChainmodesWarning")
def test_outlier_scores_rank_wild_numbers_and_garbage_above_every_real_row(model, frame):
    ordinary, row = model.outlier_scores(frame), frame.dropna()[:1]
    assert abs(ordinary.mean()) < 0.2
    assert 0.6 < ordinary.std() < 1.2
    odd = pd.concat([row.assign(spend=1e12), row.assign(q0="xx", q1="yy", q2="zz")])
    assert model.outlier_scores(odd).min() > ordinary.max()


@pytest.mark.filterwarnings("ignore::chainmodes.ChainmodesWarning")
def test_outlier_scores_do_not_depend_on_how_much_is_blank(model, frame):
    halved = frame.assign(q0=None, q1=None, q2=None, q3=None, age=np.nan)
    assert model.outlier_scores(halved).mean() == pytest.approx(model.outlier_scores(frame).mean(), abs=0.1)
    assert model.score_samples(halved).mean() > model.score_samples(frame).mean() + 2


def test_information_criteria_count_eleven_parameters():
    X = [[i % 2, i % 5] for i in range(40)] + [[0, 0]] * 20
    model = ChainMixture(2, chains=None, random_state=0).fit(X)
    deviance, p = -2 * model.score(X), model.predict_proba(X)
    assert model.n_parameters_ == 11
    assert model.aic(X) == pytest.approx(deviance + 22)
    assert model.bic(X) == pytest.approx(deviance + 11 * np.log(60))
    assert model.icl(X) == pytest.approx(model.bic(X) - 2 * (p * np.log(p)).sum())
    assert model.bic(X, sample_weight=[2] * 60) == pytest.approx(model.bic(X + X))


def test_a_number_has_two_parameters_and_a_spike_one_more():
    x = np.random.default_rng(0).normal(size=(500, 1))
    assert ChainMixture(1).fit(x).n_parameters_ == 2
    assert ChainMixture(1).fit(np.vstack([x, np.zeros((200, 1))])).n_parameters_ == 3


def test_bic_is_lowest_at_the_true_number_of_clusters():
    X = planted(800, 8, k=3, noise=0.4)[0]
    assert np.argmin([ChainMixture(k, random_state=0).fit(X).bic(X) for k in range(1, 6)]) + 1 == 3


def test_chains_are_given_in_original_names_and_values(chained):
    same, shifted = ({frozenset(chain[:2]): chain for chain in chains} for chains in chained.chains_)
    assert (
        set(same)
        == set(shifted)
        == {frozenset(pair) for pair in zip(["q0", "q1", "q2", "q3"], ["a0", "a1", "a2", "a3"], strict=True)}
    )
    chain = shifted[frozenset({"q0", "a0"})]
    assert (chain.parent, chain.values) == ("a0", {"green": "red", "blue": "green", "red": "blue"})
    assert chain.strength == pytest.approx(1, abs=0.01)


def test_samples_follow_the_chains(chained, crossed):
    rows, labels = chained.sample(4000)
    assert list(rows.columns) == list(crossed.columns)
    assert np.bincount(labels) / 4000 == pytest.approx([2 / 3, 1 / 3], abs=0.03)
    assert np.mean((rows["q0"] == rows["a0"]) == (labels == 0)) > 0.98
    assert np.mean(chained.predict(rows) == labels) > 0.99
    assert rows["size"].mean() == pytest.approx(10, abs=0.1)
    assert rows.equals(chained.sample(4000)[0])
    assert not rows.equals(chained.sample(4000, random_state=1)[0])


def test_samples_keep_spikes_and_the_scale_of_amounts():
    rng = np.random.default_rng(0)
    amounts = rng.lognormal(3, 1, 3000) * (rng.random(3000) < 0.6)
    drawn = ChainMixture(1, random_state=0).fit(amounts[:, None]).sample(5000)[0][:, 0]
    assert np.mean(drawn == 0) == pytest.approx(0.4, abs=0.03)
    assert np.median(drawn[drawn > 0]) == pytest.approx(np.exp(3), rel=0.15)


def test_centroids_are_modes_and_means(model, frame):
    groups = frame.groupby(model.labels_)
    assert model.cluster_centroids_["q0"].tolist() == groups["q0"].agg(lambda s: s.mode()[0]).tolist()
    assert model.cluster_centroids_["spend"].tolist() == pytest.approx(
        groups["spend"].mean().tolist(), abs=1e-4
    )


@pytest.mark.filterwarnings("ignore:These rows differ")
def test_a_column_of_weight_zero_has_no_say(frame):
    model = ChainMixture(3, column_weights={"spend": 0}, random_state=0).fit(frame)
    assert np.array_equal(model.transform(frame), model.transform(frame.assign(spend=0.5)))


def test_weights_that_are_shares_smooth_no_more_than_counts(model, frame):
    shared = ChainMixture(3, random_state=0).fit(frame, sample_weight=np.full(600, 1 / 600))
    assert shared.transform(frame) == pytest.approx(model.transform(frame), abs=1e-3)


def test_weights_beyond_single_precision_are_refused(frame):
    with pytest.raises(InputError, match="survey weights"):
        ChainMixture(3).fit(frame, sample_weight=np.full(600, 1e40))


def test_one_start_is_one_run_of_em(frame, monkeypatch):
    begun, begin = [], Search.begin
    monkeypatch.setattr(Search, "begin", lambda *args, **kw: begun.append(args[2]) or begin(*args, **kw))
    ChainMixture(3, chains=None, n_init=1, random_state=0).fit(frame)
    assert begun.count(3) == 1


@pytest.mark.parametrize(
    "options",
    [{"chains": 3}, {"chains": "all"}, {"smoothing": -1}, {"smoothing": "auto"}, {"smoothing": np.nan}],
)
def test_bad_settings_are_named(options):
    with pytest.raises(InputError, match=f"{next(iter(options))} must be"):
        ChainMixture(2, **options).fit([["a"], ["b"]])


def test_a_saved_model_gives_the_same_answers(chained, crossed, tmp_path):
    chained.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    assert loaded.get_params() == chained.get_params()
    assert np.array_equal(loaded.predict_proba(crossed), chained.predict_proba(crossed))
    assert loaded.chains_ == chained.chains_
    assert loaded.sample(50)[0].equals(chained.sample(50)[0])


@pytest.mark.parametrize(
    "damage",
    [
        lambda centres: centres["families"][0]["pairs"][0].__setitem__(0, 99),
        lambda centres: centres["families"][0]["pairs"].pop(),
        lambda centres: centres["families"][0]["columns"][0]["lookup"].__setitem__(1, 3),
        lambda centres: centres["families"][0]["columns"][0].update(parent=0),
        lambda centres: centres["families"][1]["covariances"][0][0].__setitem__(0, -1),
        lambda centres: centres["families"][1].update(family="unheard of"),
        lambda centres: centres["proportions"].__setitem__(0, 0),
    ],
)
def test_a_damaged_model_is_refused(chained, tmp_path, damage):
    chained.save(path := tmp_path / "model.json")
    document = json.loads(path.read_text())
    damage(document["centres"])
    path.write_text(json.dumps(document))
    with pytest.raises(InputError, match="damaged"):
        load(path)
