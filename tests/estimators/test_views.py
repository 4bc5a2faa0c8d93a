"""A table with two groupings, through `find_views` and the command."""

import json

import numpy as np
import pandas as pd
import pytest
from planted import planted
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from chainmodes import find_views, load
from chainmodes._command import main

WORDS = np.array(["north", "south", "east", "west", "centre"])
(TASTES, BY_TASTE, _), (HOMES, BY_HOME, _) = (
    planted(800, 9, k=3, seed=1),
    planted(800, 6, k=2, noise=0.15, seed=2),
)
TABLE = pd.DataFrame(WORDS[TASTES]).add_prefix("taste").join(pd.DataFrame(WORDS[HOMES]).add_prefix("home"))


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    TABLE.to_csv("t.csv", index=False)

    def run(flags, status=0):
        assert main(["fit", "t.csv", *flags.split()]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in flags else out

    return run


@pytest.mark.parametrize("method", ["mixture", "kmodes"])
def test_each_view_has_a_model_of_the_whole_frame(method):
    views = find_views(TABLE, method=method, random_state=0)
    assert [view.best_k for view in views] == [3, 2]
    for view, stem, truth in zip(views, ("taste", "home"), (BY_TASTE, BY_HOME), strict=True):
        assert all(name.startswith(stem) for name in view.columns)
        assert adjusted_rand_score(truth, view.model.predict(TABLE)) > 0.95
        assert adjusted_rand_score(truth, clone(view.model).fit_predict(TABLE)) > 0.95
    assert views[0].model.drift(TABLE.assign(home0=None)) == []


def test_one_grouping_is_one_view():
    (view,) = find_views(TABLE.filter(like="taste"), random_state=0)
    assert (len(view.columns), view.best_k) == (9, 3)


def test_the_command_describes_the_best_view_and_names_the_other(run):
    result = run("--json")
    assert [(view["best_k"], view["is_described"]) for view in result["views"]] == [(3, True), (2, False)]
    assert "--view 2: 2 clusters" in run("")
    assert run("--view all -k 2-3 --json")["views"] == []
    assert "the table has 2 views" in run("--view 3", status=1)


@pytest.mark.parametrize("k", ["", "-k 2", "-k 2-4"])
def test_a_view_is_fitted_saved_and_refitted(run, k):
    run(f"--view 2 {k} --out a.csv --save m.json")
    labels = pd.read_csv("a.csv")["cluster"]
    assert adjusted_rand_score(BY_HOME, labels) > 0.95
    assert np.array_equal(load("m.json").predict(TABLE), labels)
    assert [change["stayed"] for change in run("--like m.json --json")["changes"]] == [1, 1]


def test_a_range_is_compared(run):
    assert [each["k"] for each in run("-k 2-5 --json")["selection"]["evidence"]] == [2, 3, 4, 5]
    assert "to 100" in run("-k 2-999999999", status=1)
    with pytest.raises(SystemExit):
        run("-k 5-2")


def test_the_mixture_has_its_own_flags(run):
    run("-k 3 --independent --outliers --out a.csv --save m.json")
    assert load("m.json").chains is None
    scores = pd.read_csv("a.csv")["cluster_outlier_score"]
    np.testing.assert_allclose(scores, load("m.json").outlier_scores(TABLE), atol=0.006)
    assert "is for the mixture" in run("--method kmodes --outliers --out a.csv", status=1)
