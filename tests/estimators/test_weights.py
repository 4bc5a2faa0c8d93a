"""Survey weights, of which only the ratios matter, against counts."""

import json

import numpy as np
import pandas as pd
import pytest
from planted import mixed, planted, same_clusters

from chainmodes import ChainMixture, InputError, KModes, load, select_k
from chainmodes._command import main


@pytest.fixture
def survey():
    """Weights from 1 to 30 that favour one group."""
    columns, truth = mixed(numbers=False)
    weights = np.random.default_rng(0).integers(1, 7, 400) * np.where(truth == 2, 5, 1)
    return pd.DataFrame(columns).assign(w=weights)


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(line, status=0):
        assert main(line.split()) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in line else out

    return run


@pytest.mark.parametrize("factor", [1e-6, 1 / 3, 1000])
def test_the_scale_of_survey_weights_changes_nothing(Estimator, survey, factor):
    whole = Estimator(5, random_state=0).fit(survey, survey_weight="w")
    scaled = Estimator(5, random_state=0).fit(survey.drop(columns="w"), survey_weight=survey["w"] * factor)
    assert np.array_equal(scaled.labels_, whole.labels_)
    np.testing.assert_allclose(scaled.cluster_sizes_, whole.cluster_sizes_ * factor)
    np.testing.assert_allclose(scaled.predict_proba(survey), whole.predict_proba(survey), atol=1e-4)


def test_whole_survey_weights_find_no_clusters_in_noise():
    rng = np.random.default_rng(0)
    noise, weights = rng.integers(4, size=(400, 8)).astype(str), rng.lognormal(0, 0.5, 400)
    for given in (weights, np.rint(1000 * weights)):
        assert select_k(noise, survey_weight=given, random_state=0).best_k == 1


def test_weights_near_one_choose_as_no_weights_do():
    X = planted(1200, 4, n_levels=3, noise=0.3, seed=1)[0]  # few patterns, each with many copies
    weights = np.random.default_rng(0).uniform(0.99, 1.01, len(X))
    assert select_k(X, survey_weight=weights, random_state=0).best_k == select_k(X, random_state=0).best_k > 1


@pytest.mark.parametrize("seed", [0, 3, 5])
def test_a_published_survey_has_its_three_classes_under_weights_near_one(data_folder, seed):
    patterns = pd.read_csv(data_folder / "published" / "gss82.csv")
    rows = patterns.iloc[patterns.index.repeat(patterns.iloc[:, -1]), :-1]
    weights = np.random.default_rng(0).uniform(0.99, 1.01, 1202)
    assert select_k(rows, survey_weight=weights, random_state=seed).best_k == 3


def test_counts_are_copies_on_a_table_larger_than_the_sample(Estimator):
    X = planted(20_000, 12, k=4, noise=0.7)[0]
    counted = Estimator(4, random_state=0).fit(X, sample_weight=np.full(len(X), 2))
    assert np.array_equal(
        counted.labels_.repeat(2), Estimator(4, random_state=0).fit_predict(X.repeat(2, axis=0))
    )


def test_both_kinds_at_once_are_refused(survey):
    with pytest.raises(InputError, match="not both"):
        KModes(2).fit(survey, sample_weight="w", survey_weight="w")


@pytest.mark.parametrize("kind", ["sample_weight", "survey_weight"])
def test_partial_fits_hold_the_evidence_of_one_fit(survey, kind):
    model, whole = ChainMixture(3, random_state=0), ChainMixture(3, random_state=0).fit(survey, **{kind: "w"})
    model.partial_fit(survey[:100], **{kind: "w"})
    for first in (100, 250):
        model.partial_fit(survey[first : first + 150])  # the column is remembered
    assert same_clusters(model.predict(survey), whole.labels_)
    np.testing.assert_allclose(sorted(model.cluster_sizes_), sorted(whole.cluster_sizes_))
    assert model.model_.effective_size == pytest.approx(whole.model_.effective_size)
    assert model.describe().size == pytest.approx(whole.describe().size, rel=0.02)


def test_the_command_counts_rows_and_weighs_shares(survey, run):
    survey.to_csv("t.csv", index=False)
    result = run("fit t.csv -k 3 --weight w --out o.csv --json")
    written = pd.read_csv("o.csv").groupby("cluster")["w"]
    assert result["sizes"] == written.size().tolist()
    assert result["shares"] == pytest.approx((written.sum() / survey["w"].sum()).tolist())
    assert result["effective_size"] == pytest.approx(survey["w"].sum() ** 2 / (survey["w"] ** 2).sum())
    assert run("fit t.csv -k 3 --counts w --json")["effective_size"] == survey["w"].sum()


@pytest.mark.parametrize("flag", ["--weight", "--counts"])
def test_the_fitted_file_shows_no_drift(survey, run, flag):
    survey.to_csv("t.csv", index=False)
    fitted = run(f"fit t.csv -k 3 {flag} w --save m.json --json")
    result = run("predict m.json t.csv --out o.csv --json")
    assert (result["shifted_clusters"], result["drift"], result["weight_column"]) == ([], [], "w")
    assert result["shares"] == pytest.approx(fitted["shares"])
    assert load("m.json").drift(survey) == []


@pytest.mark.parametrize("spoil", [lambda f: f.drop(columns="w"), lambda f: f.assign(w=f["w"].shift())])
def test_a_file_without_usable_weights_is_compared_with_rows(survey, run, spoil):
    survey.to_csv("t.csv", index=False)
    spoil(survey).to_csv("later.csv", index=False)
    run("fit t.csv -k 3 --weight w --save m.json")
    result = run("predict m.json later.csv --out o.csv --json")
    assert result["shares"] == pytest.approx(result["fitted_shares"])
    assert result["drift"] == []
    assert "unweighted" in run("predict m.json later.csv --out o.csv")


@pytest.mark.parametrize("kind", ["sample_weight", "survey_weight"])
def test_weights_given_as_an_array_raise_no_drift_on_the_same_rows(survey, kind):
    answers = survey.drop(columns="w")
    assert KModes(3, random_state=0).fit(answers, **{kind: survey["w"]}).drift(answers) == []


def test_counts_must_be_whole(survey, run):
    survey.assign(half=survey["w"] / 2).to_csv("t.csv", index=False)
    assert "not all whole" in run("fit t.csv -k 3 --counts half", status=1)
    run("fit t.csv -k 3 --counts w --ignore half --save m.json")
    assert "use --weight" in run("predict m.json t.csv --counts half --out o.csv", status=1)
