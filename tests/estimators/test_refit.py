"""Next quarter's fit under this quarter's numbers and names; and why a row is where it is."""

import json

import numpy as np
import pandas as pd
import pytest
from planted import mixed, planted

from chainmodes import ChainmodesWarning, InputError, KModes, KPrototypes, load
from chainmodes._command import main

NAMES = ["Ants", "Bees", "Crows"]


def wave(shares, seed, n_rows=600):
    """Rows of four fixed groups in these shares, and each row's group."""
    codes, truth, _ = planted(6000, 12, k=4, noise=0.25)
    rng = np.random.default_rng(seed)
    chances = np.array(shares)[truth]
    rows = rng.choice(6000, n_rows, replace=False, p=chances / chances.sum())
    return pd.DataFrame(np.array(list("abcde"))[codes[rows]]).add_prefix("q"), truth[rows]


def test_numbers_and_names_survive_a_change_in_sizes(Estimator, tmp_path):
    first, (second, truth) = wave([5, 3, 2, 0], 0)[0], wave([2, 3, 5, 0], 1)
    Estimator(3, random_state=0).fit(first).rename(NAMES).save(tmp_path / "m.json")
    earlier = load(tmp_path / "m.json")
    model = earlier.refit(second[second.columns[::-1]].assign(extra=truth))
    assert (model.labels_ == truth).mean() > 0.98
    assert model.cluster_sizes_.tolist() == np.bincount(model.labels_).tolist()
    assert (model.cluster_names_, model.kinds_["extra"]) == (NAMES, "ignored")
    assert [change.status for change in model.changes_] == ["kept"] * 3
    assert model.changes_[0].share == pytest.approx((truth == 0).mean(), abs=0.01)
    assert earlier.cluster_sizes_[0] > earlier.cluster_sizes_[2]


@pytest.mark.parametrize("shares", [[3, 3, 0, 2], [2, 2, 0, 5]])
def test_a_new_group_takes_the_number_of_a_vanished_one(Estimator, shares):
    earlier = Estimator(3, random_state=0).fit(wave([5, 3, 2, 0], 0)[0]).rename(NAMES)
    second, truth = wave(shares, 1)
    model = earlier.refit(second)
    assert (model.labels_ == truth.clip(0, 2)).mean() > 0.98
    assert model.cluster_names_ == ["Ants", "Bees", "New cluster 2"]
    assert [(change.name, change.status) for change in model.changes_[2:]] == [
        ("New cluster 2", "born"),
        ("Crows", "vanished"),
    ]


def test_a_refit_keeps_column_settings_and_weights_and_takes_new_levels(tmp_path):
    frame = pd.DataFrame(mixed()[0]).assign(w=np.arange(400) % 4 + 1)
    kinds = {"age": "ratio", "q1": "ignored", "q0": ["north", "east", "south", "west", "centre"]}
    earlier = KPrototypes(3, kinds=kinds, column_weights={"q2": 0.5}, random_state=0)
    earlier.fit(frame, survey_weight="w").save(tmp_path / "m.json")
    later = frame.assign(q3=frame["q3"].replace("north", "abroad"), spend=frame["spend"] * 100)
    with pytest.warns(ChainmodesWarning, match="'spend' is on another scale"):
        model = load(tmp_path / "m.json").refit(later)
    assert model.kinds_ == earlier.kinds_
    assert model.model_.effective_size == earlier.model_.effective_size
    assert model.drift(later) == []
    assert np.array_equal(model.labels_, earlier.labels_)
    with pytest.warns(ChainmodesWarning, match="also used 'q0'|weighted by 'w'") as caught:
        earlier.refit(frame.drop(columns=["q0", "w"]))
    assert len(caught) == 2


def test_column_weights_follow_their_columns_into_another_table():
    frame = wave([5, 3, 2, 0], 0)[0]
    earlier = KModes(3, column_weights=np.arange(12), random_state=0).fit(frame)
    assert earlier.refit(frame[frame.columns[::-1]].assign(extra="x")).cost_ == earlier.cost_
    with pytest.raises(InputError, match="none of the fitted columns"):
        earlier.refit(frame.to_numpy())


def test_partial_fit_keeps_numbers_and_names(Estimator):
    model = Estimator(3, random_state=0).partial_fit(wave([5, 3, 2, 0], 0)[0]).rename(NAMES)
    batch, truth = wave([0, 1, 6, 0], 1, n_rows=900)
    model.partial_fit(batch)
    assert (model.labels_ == truth).mean() > 0.98
    assert model.cluster_names_ == NAMES


def test_partial_fit_tells_of_a_batch_on_another_scale():
    frame = pd.DataFrame(mixed()[0])
    with pytest.warns(ChainmodesWarning, match="'age' is on another scale: about 12 times larger"):
        KPrototypes(3, random_state=0).partial_fit(frame).partial_fit(frame.assign(age=frame["age"] * 12))


def test_the_command_refits_like_a_saved_model(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    second, truth = wave([2, 3, 5, 0], 1)
    wave([5, 3, 2, 0], 0)[0].to_csv("1.csv", index=False)
    second.to_csv("2.csv", index=False)
    assert (
        main(
            [
                "fit",
                "1.csv",
                "-k",
                "3",
                "--method",
                "chain",
                "--ignore",
                "q4",
                "--save",
                "m.json",
                "--names",
                *NAMES,
            ]
        )
        == 0
    )
    capsys.readouterr()
    assert main(["fit", "2.csv", "--like", "m.json", "--out", "o.csv", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["method"], result["names"], result["columns"]["q4"]) == ("chain", NAMES, "ignored")
    assert [change["status"] for change in result["changes"]] == ["kept"] * 3
    assert (pd.read_csv("o.csv")["cluster_name"] == np.array(NAMES)[truth]).mean() > 0.98
    for flags in ("-k 4", "--method kmodes", "--save m.json", "--names a b"):
        assert main(f"fit 2.csv --like m.json {flags}".split()) == 1


def test_pulls_add_up_to_the_margin(Estimator):
    frame = pd.DataFrame(mixed(numbers=Estimator is not KModes)[0], index=np.arange(400) * 2)
    model = Estimator(3, random_state=0).fit(frame)
    pulls, costs = model.explain(frame), model.transform(frame)
    assert pulls.index.equals(frame.index) and pulls.columns.equals(frame.columns)
    if hasattr(model, "weights_"):
        first, second = np.argsort(costs, axis=1, kind="stable").T[:2]
        pulls = pulls.assign(size=np.log(model.weights_[first] / model.weights_[second]))
    np.testing.assert_allclose(pulls.sum(axis=1), np.diff(np.sort(costs))[:, 0], atol=2e-3, rtol=1e-3)


def test_the_column_that_decides_pulls_hardest(Estimator):
    rows = [["tea", "home", "x"], ["tea", "home", "y"]] * 30 + [
        ["beer", "pub", "x"],
        ["beer", "pub", "y"],
    ] * 20
    (drink, place, other), *_ = Estimator(2, random_state=0).fit(rows).explain([["beer", None, "x"]])
    assert drink > 5 * abs(other) and abs(place) < drink / 5


def test_probabilities_add_up_and_agree_with_the_labels(Estimator):
    frame = pd.DataFrame(mixed(numbers=False)[0])
    model = Estimator(3, random_state=0).fit(frame)
    np.testing.assert_allclose(model.predict_proba(frame).sum(axis=1), 1, rtol=1e-6)
    assert np.array_equal(model.predict_proba(frame).argmax(axis=1), model.labels_)
