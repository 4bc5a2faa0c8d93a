"""The query gives the tool's own labels, whatever types the database gave the columns."""

import sqlite3
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pytest
from planted import mixed, planted

from chainmodes import KModes, KPrototypes

pytestmark = pytest.mark.filterwarnings("ignore::chainmodes.ChainmodesWarning")
TABLE = 'next "wave"'


def in_sqlite(frame, query):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql(TABLE, database, index=False)
        cursor = database.execute(query)
        return pd.DataFrame(cursor.fetchall(), columns=[each[0] for each in cursor.description])


def in_duckdb(frame, query):
    with duckdb.connect() as database:
        database.register("frame", frame)
        database.execute('CREATE TABLE "next ""wave""" AS SELECT * FROM frame')
        return database.execute(query).df()


@pytest.fixture(params=[in_sqlite, in_duckdb], ids=["sqlite", "duckdb"])
def run(request):
    return request.param


@pytest.mark.parametrize("as_text", [True, False], ids=["text", "typed"])
def test_a_raw_export(awkward, tool, totals_of, run, as_text):
    path = awkward[0] / "second.csv"
    frame = pd.read_csv(path, dtype=str, keep_default_na=False) if as_text else pd.read_csv(path)
    if not as_text:
        frame["joined"] = pd.to_datetime(frame["joined"], dayfirst=True, format="mixed")
    found = run(frame[tool.columns], tool.to_sql(TABLE))
    assert found["cluster"].tolist() == tool.predict(path).tolist()
    assert found.filter(like="points_").values.tolist() == totals_of(tool, path)


def test_yes_and_no_that_were_loaded_as_booleans(tmp_path):
    rng = np.random.default_rng(0)
    is_on = (rng.random((4, 300)) < 0.2) != (np.arange(300) < 180)
    words = ("Yes", "No"), ("yes", "no"), ("T", "F"), ("TRUE", "FALSE")
    frame = pd.DataFrame({f"q{j}": np.where(is_on[j], *pair) for j, pair in enumerate(words)})
    frame.to_csv(path := tmp_path / "answers.csv", index=False)
    tool = KModes(2, random_state=0).fit(path).typing_tool(path, None)
    with duckdb.connect() as database:
        database.read_csv(path, dtype=dict.fromkeys(frame, "BOOLEAN")).create("answers")
        found = database.execute(tool.to_sql("answers")).df()
    assert found.filter(like="typing_").all(axis=None)
    assert found["cluster"].tolist() == tool.predict(path).tolist()


def test_with_all_columns_the_export_is_scored_as_by_the_model(awkward):
    folder, model = awkward
    tool, path = model.typing_tool(folder / "first.csv", None), folder / "second.csv"
    assert set(tool.columns) == set(pd.read_csv(path).columns) - {"email", "plan_secret", "Pets? - secret"}
    assert (tool.predict(path) == model.predict(path)).mean() > 0.95
    assert "secret" not in tool.to_sql("t")


@pytest.mark.parametrize("name", ["thanksgiving-poll.csv", "bank.csv"])
def test_published_files(data_folder, totals_of, run, name):
    path = data_folder / "raw" / name
    tool = KPrototypes(3, random_state=0).fit(path).typing_tool(path, 25)
    cells = pd.read_csv(path, sep=None, engine="python", dtype=str, keep_default_na=False)
    assert run(cells, tool.to_sql(TABLE)).filter(like="points_").values.tolist() == totals_of(tool, path)


def test_a_column_is_named_as_its_file_spells_it(tmp_path, run):
    frame = pd.DataFrame({"Which  one?": ["tea", "beer"] * 10})
    frame.to_csv(tmp_path / "a.csv", index=False)
    model = KModes(2).fit(tmp_path / "a.csv")
    assert (
        run(frame, model.typing_tool(tmp_path / "a.csv").to_sql(TABLE))["cluster"].tolist()
        == model.labels_.tolist()
    )


def test_decimal_commas(tmp_path, run):
    rng = np.random.default_rng(0)
    amounts = np.rint(rng.normal(1200, 500, 300) * 100) / 100
    texts = [f"{amount:,.2f}".translate(str.maketrans(",.", ".,")).removesuffix(",00") for amount in amounts]
    frame = pd.DataFrame({"amount": [*texts[2:], "1.900", "700"], "kind": rng.choice(["a", "b"], 300)})
    frame.to_csv(tmp_path / "a.csv", sep=";", index=False)
    tool = KPrototypes(4, random_state=0).fit(tmp_path / "a.csv").typing_tool(tmp_path / "a.csv")
    typed = frame.assign(amount=[*amounts[2:], 1900, 700.125])
    for each in (frame, typed):
        assert run(each, tool.to_sql(TABLE))["cluster"].tolist() == tool.predict(tmp_path / "a.csv").tolist()


def test_booleans_codes_and_blanks_as_a_level(run):
    codes = planted(300, 3, n_levels=3, noise=0.4)[0]
    frame = pd.DataFrame(
        {
            "member": codes[:, 0] > 0,
            "code": np.array([1, 2.5, np.nan])[codes[:, 1]],
            "word": np.array(["x", "y", None])[codes[:, 2]],
        }
    )
    model = KModes(4, missing="level", random_state=0).fit(frame)
    tool = model.typing_tool(frame)
    assert run(frame, tool.to_sql(TABLE))["cluster"].tolist() == model.labels_.tolist()


def test_kept_columns_and_another_name(run):
    frame = pd.DataFrame(mixed(100)[0])
    tool = KPrototypes(3, random_state=0).fit(frame).typing_tool(frame, 2)
    found = run(frame.assign(cluster=7), tool.to_sql(["main", TABLE], keep=["cluster"], name="new one"))
    assert found.to_dict("list") == {"cluster": [7] * 100, "new one": tool.predict(frame).tolist()}
    with pytest.raises((sqlite3.OperationalError, duckdb.BinderException)):
        run(frame.drop(columns=tool.columns[0]), tool.to_sql(TABLE))
