"""Choosing questions, their points, and what is claimed of them."""

import pickle
import runpy
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from planted import mixed, planted
from sklearn.linear_model import LogisticRegression

from chainmodes import ChainMixture, InputError, KModes, KPrototypes, load
from chainmodes._handover.points import Examples, Regression

EXAMPLES = Path(__file__).parents[2] / "examples"


def test_the_points_are_those_of_a_logistic_regression():
    codes, truth, _ = planted(500, 4, noise=0.6)
    examples = Examples(codes.T.astype(np.intp), truth, np.ones(500))
    totals = Regression.of(examples, [np.eye(5)] * 4, 3).fit(range(4)).points.totals(examples.answers)
    dummies = np.eye(5)[codes].reshape(500, -1)
    expected = LogisticRegression(C=1, tol=1e-8).fit(dummies, truth).predict_proba(dummies)
    assert np.exp(totals) / np.exp(totals).sum(axis=1, keepdims=True) == pytest.approx(expected, abs=0.02)


def test_with_all_columns_it_follows_the_model_on_fresh_customers(tmp_path):
    make_columns = runpy.run_path(str(EXAMPLES / "make_customers.py"))["make_columns"]
    pd.DataFrame(make_columns(np.random.default_rng(1))).to_csv(tmp_path / "fresh.csv", index=False)
    model = ChainMixture(4, random_state=0)
    with pytest.warns(match="customer_id"):
        model.fit(EXAMPLES / "customers.csv")
    tool = model.typing_tool(EXAMPLES / "customers.csv", n_columns=None)
    assert (tool.predict(tmp_path / "fresh.csv") == model.predict(tmp_path / "fresh.csv")).mean() >= 0.97


def test_every_method_is_followed_on_overlapping_clusters(Estimator):
    frame = pd.DataFrame(planted(2500, 8, noise=0.55)[0]).astype(str).map("level {}".format).add_prefix("q")
    model = Estimator(3, random_state=0).fit(frame[:500])
    tool = model.typing_tool(frame[:500], n_columns=None)
    assert (tool.predict(frame[500:]) == model.predict(frame[500:])).mean() > 0.96


def test_it_picks_the_columns_that_matter_and_no_copy_of_them():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.choice(["yes", "no"], (400, 8)), columns=list("abcdefgh"))
    frame["copy"] = frame["c"]
    start = frame[["c", "f"]].drop_duplicates().reindex(columns=frame.columns, fill_value="no")
    weights = dict.fromkeys(frame, 0) | {"c": 1, "f": 1}
    tool = KModes(4, init=start, column_weights=weights, n_init=1).fit(frame).typing_tool(frame, 2)
    assert "f" in tool.columns and len(tool.columns) == 2
    assert tool.agreement == 1 and tool.agreement_by_size[1] < 0.6
    assert tool.agreement_by_cluster.tolist() == [1] * 4


def test_the_agreement_claimed_is_the_one_that_fresh_rows_get():
    """Among many weak columns, the best on the rows at hand are mostly lucky."""
    claimed, fresh, flattering = [], [], []
    for seed in range(4):
        frame = pd.DataFrame(np.random.default_rng(seed).choice(list("abc"), (2150, 60))).add_prefix("q")
        model = KModes(3, random_state=0, n_init=1).fit(frame)
        tool = model.typing_tool(frame[:150], 5)
        is_same = tool.predict(frame) == model.predict(frame)
        (
            claimed.append(tool.agreement),
            fresh.append(is_same[150:].mean()),
            flattering.append(is_same[:150].mean()),
        )
    assert np.mean(claimed) == pytest.approx(np.mean(fresh), abs=0.06)
    assert np.mean(flattering) > np.mean(claimed) + 0.1


def test_the_points_table_adds_up_to_the_prediction():
    frame = pd.DataFrame(mixed(300, numbers=False)[0])
    tool = KModes(3, random_state=0).fit(frame).typing_tool(frame, 3)
    start, points = tool.points.iloc[0, 2:], tool.points[1:].set_index(["column", "level"])
    totals = [
        start + sum(points.loc[cell] for cell in row.dropna().items())
        for _, row in frame[tool.columns].iterrows()
    ]
    assert np.array(totals, int).argmax(axis=1).tolist() == tool.predict(frame[tool.columns]).tolist()


def test_row_order_saving_and_pickling_change_nothing(tmp_path):
    frame = pd.DataFrame(mixed(300)[0])
    model = KPrototypes(3, random_state=0).fit(frame)
    model.save(tmp_path / "model.json")
    tool, other = model.typing_tool(frame, 3), load(tmp_path / "model.json").typing_tool(frame[::-1], 3)
    assert (tool.to_sql("t"), tool.agreement) == (other.to_sql("t"), other.agreement)
    assert pickle.loads(pickle.dumps(tool)).predict(frame).tolist() == tool.predict(frame).tolist()


def test_counts_are_repeated_rows():
    frame = pd.DataFrame(mixed(200)[0])
    model, counts = KPrototypes(3, random_state=0).fit(frame), np.arange(200) % 3
    counted, repeated = (
        model.typing_tool(frame, 2, sample_weight=counts),
        model.typing_tool(frame.loc[frame.index.repeat(counts)], 2),
    )
    assert (counted.to_sql("t"), counted.agreement) == (repeated.to_sql("t"), repeated.agreement)


def test_what_cannot_be_done_is_refused(tmp_path):
    frame = pd.DataFrame(mixed(100, numbers=False)[0]).dropna()
    model = KModes(3, random_state=0).fit(frame)
    tool = model.typing_tool(frame, 2)
    for attempt, message in [
        (lambda: model.typing_tool(frame, 0), "n_columns"),
        (lambda: model.typing_tool(frame[:6]), "too small"),
        (lambda: KModes(1).fit(frame).typing_tool(frame), "only one cluster"),
        (lambda: tool.predict(frame.drop(columns=tool.columns[0])), tool.columns[0]),
        (lambda: tool.save(tmp_path / "tool.csv"), r"\.xlsx or \.sql"),
        (lambda: tool.save(tmp_path / "absent" / "tool.xlsx"), "no folder"),
    ]:
        with pytest.raises(InputError, match=message):
            attempt()
    assert not list(tmp_path.iterdir())
