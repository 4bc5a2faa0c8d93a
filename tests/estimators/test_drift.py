"""Next month's file: refused by column, told of, or let through quietly."""

import json
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from chainmodes import ChainmodesWarning, InputError, KPrototypes, load
from chainmodes._command import main
from chainmodes._sources import streams


def month(seed, n_rows=500):
    rng = np.random.default_rng(seed)
    group = rng.choice(3, n_rows, p=[0.5, 0.3, 0.2])
    plan = np.where(rng.random(n_rows) < 0.8, group, rng.integers(3, size=n_rows))
    return pd.DataFrame(
        {
            "plan": np.array(["basic", "plus", "max"])[plan],
            "income": rng.lognormal(9 + 0.8 * group, 0.9).round(2),
            "mass": rng.normal(65 + 8 * group, 9).round(1),
            "rate": rng.normal(30 + 15 * group, 8).clip(1).round(1),
            "refunds": np.where(rng.random(n_rows) < 0.7, 0, rng.lognormal(3, 1, n_rows).round(2)),
            "balance": rng.normal(0, 500, n_rows).round(2),
            "postcode": [f"P{code}" for code in rng.integers(1200, size=n_rows)],
            "note": np.where(rng.random(n_rows) < 0.02, "late", None),
        }
    )


@pytest.fixture(scope="module")
def model():
    return KPrototypes(3, kinds={"postcode": "nominal"}, random_state=0).fit(month(0))


FAULTS = {
    "all blank": ("income", lambda cells: cells * np.nan, "empty"),
    "in cents": ("income", lambda cells: cells * 100, "scale"),
    "in thousands": ("income", lambda cells: cells / 1000, "scale"),
    "a fraction for a percentage": ("rate", lambda cells: cells / 100, "scale"),
    "pounds for kilograms": ("mass", lambda cells: cells * 2.2, "scale"),
    "standardised": ("mass", lambda cells: (cells - cells.mean()) / cells.std(), "scale"),
    "in cents, mostly zero": ("refunds", lambda cells: cells * 100, "scale"),
    "in cents, of either sign": ("balance", lambda cells: cells * 100, "scale"),
    "codes for labels": ("plan", lambda cells: cells.map({"basic": 1, "plus": 2, "max": 3}), "unseen"),
    "no category": ("plan", lambda cells: cells.where(cells == ""), "empty"),
}


@pytest.mark.filterwarnings("ignore:Column 'postcode' has unseen")
@pytest.mark.parametrize(("column", "spoil", "kind"), FAULTS.values(), ids=FAULTS.keys())
def test_an_unusable_column_is_refused_and_can_be_done_without(model, column, spoil, kind):
    later = month(1, 200)
    spoiled = later.assign(**{column: spoil(later[column])})
    assert [(each.column, each.kind) for each in model.drift(spoiled)] == [(column, kind)]
    with pytest.raises(InputError, match=rf"Column '{column}' .* model.ignoring\('{column}'\)"):
        model.predict(spoiled)
    with pytest.raises(InputError, match=f"Column '{column}'"):
        model.describe(spoiled)
    expected = model._measure(
        later.assign(**{column: np.nan}), lambda c, rows: c.assign(rows)[0], check=False
    )
    for table in (spoiled, later.drop(columns=column)):
        assert np.array_equal(model.ignoring(column).predict(table), expected)
    assert model.drift(spoiled[:1]) == []


@pytest.mark.parametrize("n_rows", [1, 20, 60, 500, 20_000])
def test_an_ordinary_month_is_quiet(model, n_rows):
    assert [model.drift(month(seed, n_rows)) for seed in range(1, 9)] == [[]] * 8


def test_no_subset_of_ordinary_rows_is_refused(model):
    later = month(1, 4000)
    subsets = [later.nlargest(100, "income"), later.nsmallest(100, "income"), later[later["refunds"] == 0]]
    for subset in (*subsets, later[later["plan"] == "max"]):
        assert {each.kind for each in model.drift(subset)} == {"values"}


def test_a_running_number_is_drift_and_not_a_new_scale():
    days = np.random.default_rng(0).uniform(1, 180, 500)
    model = KPrototypes(2, random_state=0).fit(month(0)[["plan"]].assign(day=days))
    assert [each.kind for each in model.drift(month(1)[["plan"]].assign(day=180 + days / 6))] == ["values"]


@pytest.mark.filterwarnings("ignore:Column 'postcode' has unseen")
def test_a_milder_shift_is_told_by_column(model):
    later = month(1)
    later.loc[:249, "plan"], later.loc[:199, "rate"], later["mass"] = "max", np.nan, later["mass"] + 10
    found = {each.column: str(each) for each in model.drift(later)}
    assert found.keys() == {"plan", "rate", "mass"}
    assert found["rate"] == "Column 'rate' is blank in 40% of its rows, against 0% at the fit."
    assert f"is 'max' in {(later['plan'] == 'max').mean():.0%} of its cells" in found["plan"]
    with pytest.warns(ChainmodesWarning, match="These rows differ.*'mass' is above"):
        model.predict(later)


@pytest.mark.filterwarnings("ignore:Column 'postcode' has unseen")
def test_a_dask_table_is_judged_as_a_whole(model):
    later = month(1, 1000)
    later.loc[:49, "income"] = np.nan  # all of one partition
    lazy = dd.from_pandas(later, npartitions=20)
    assert np.array_equal(model.predict(lazy).compute(), model.predict(later))
    labels = model.predict(lazy.assign(mass=lazy["mass"] * 100))
    with pytest.raises(InputError, match="'mass' is on another scale"):
        labels.compute()


@pytest.mark.parametrize("is_streamed", [False, True])
@pytest.mark.parametrize("out", ["out.csv", "-"])
def test_the_command_refuses_before_it_writes(model, tmp_path, monkeypatch, capfd, is_streamed, out):
    monkeypatch.chdir(tmp_path)
    if is_streamed:
        monkeypatch.setattr(streams, "MOST_CELLS_IN_MEMORY", 0)
        monkeypatch.setattr(streams, "BATCH_CELLS", 800)
    model.save("m.json")
    month(1).eval("income = income * 100").to_csv("later.csv", index=False)
    assert main(["predict", "m.json", "later.csv", "--out", out]) == 1
    written, said = capfd.readouterr()
    assert "'income' is on another scale" in said and "--ignore income" in said
    assert not written and sorted(path.name for path in tmp_path.iterdir()) == ["later.csv", "m.json"]
    assert main(["predict", "m.json", "later.csv", "--out", "out.csv", "--ignore", "income", "--json"]) == 0
    assert json.loads(capfd.readouterr().out)["drift"] == []


@pytest.mark.parametrize(("fitted", "later"), [("{:.0f} kg", "{:.0f} lb"), ("{:.0f}%", "0.{:02.0f}")])
def test_another_written_unit_is_refused(tmp_path, monkeypatch, capsys, fitted, later):
    monkeypatch.chdir(tmp_path)
    for seed, form in enumerate((fitted, later)):
        frame = month(seed)[["plan", "income", "rate"]]
        frame.assign(rate=frame["rate"].map(form.format)).to_csv(f"{seed}.csv", index=False)
    assert main(["fit", "0.csv", "-k", "3", "--method", "kprototypes", "--save", "m.json"]) == 0
    assert main(["predict", "m.json", "1.csv", "--out", "out.csv"]) == 1
    assert "error: Column 'rate'" in capsys.readouterr().err
    assert main(["predict", "m.json", "1.csv", "--out", "out.csv", "--ignore", "rate"]) == 0


def test_a_unit_that_the_fit_never_saw_is_named_as_the_cause():
    frame = month(0)[["plan", "income", "rate"]]
    model = KPrototypes(3, random_state=0).fit(frame)
    with pytest.raises(InputError, match="where the fit had numbers with no unit"):
        model.predict(frame.assign(rate=frame["rate"].map("{:.0f} kg".format)))


def test_a_format_1_model_judges_by_its_aggregates():
    folder = Path(__file__).parents[1] / "models" / "format-1"
    model = load(folder / "shop-mixture.json")
    assert model.drift(folder / "shop.csv") == []
    cells = pd.read_csv(folder / "shop.csv", sep=";")
    later = cells.assign(Umsatz=np.nan, mass=np.linspace(130, 200, 80), Anteil=np.linspace(0.2, 0.7, 80))
    later = later.assign(
        age=cells["age"].replace(-99, np.nan), code=cells["code"].map("{:03}".format), zone="X"
    )
    found = {each.column: each.kind for each in model.drift(later) if each.is_refused}
    assert found == {"Umsatz": "empty", "mass": "scale", "Anteil": "scale", "zone": "unseen"}


def test_a_format_1_model_does_not_mistake_a_common_code_for_another_scale():
    folder = Path(__file__).parents[1] / "models" / "format-1"
    assert load(folder / "coded-kprototypes.json").drift(folder / "coded.csv") == []


def test_columns_that_are_done_without_are_saved(model, tmp_path):
    model.ignoring("postcode", "income").save(tmp_path / "m.json")
    later = month(1).drop(columns=["postcode", "income"])
    assert np.array_equal(
        load(tmp_path / "m.json").predict(later), model.ignoring("postcode", "income").predict(later)
    )
    with pytest.raises(InputError, match="all of its columns"):
        model.ignoring(*month(0).columns)


@pytest.mark.parametrize("missing", ["skip", "level"])
def test_screening_the_columns_loses_no_finding(monkeypatch, missing):
    rng = np.random.default_rng(0)

    def drawn(n_rows, change):
        columns = {}
        for j in range(6):
            shift, factor, blank = (
                usual if rng.random() > change else rng.uniform(*other) for usual, other in _CHANGES
            )
            numbers = np.where(rng.random(n_rows) < blank, np.nan, factor * rng.normal(3 + shift, 1, n_rows))
            columns[f"x{j}"], columns[f"q{j}"] = (
                numbers,
                pd.cut(numbers, [-np.inf, 2, 3, 4, np.inf], labels=list("pqrs")),
            )
        return pd.DataFrame(columns)

    model = KPrototypes(2, missing=missing, random_state=0).fit(drawn(400, 0))
    batches = [drawn(n_rows, 0.2) for n_rows in (20, 30, 100, 1000) * 8]
    screened = [model.drift(batch) for batch in batches]
    monkeypatch.setattr("chainmodes._model.drift._stirred", lambda *_: np.ones(12, bool))
    assert screened == [model.drift(batch) for batch in batches]
    assert {found.kind for each in screened for found in each} == {"empty", "scale", "blanks", "values"}


_CHANGES = [(0, (-1, 1)), (1, (1, 4)), (0.1, (0, 1.2))]  # the usual and other shifts, factors and blanks


def test_a_column_that_had_one_level_may_have_another():
    model = KPrototypes(3, random_state=0).fit(month(0).assign(wave="first"))
    assert not model.drift(month(1).assign(wave="second"))


def test_a_new_code_for_a_blank_is_told(model):
    later = month(1, 2000)
    (found,) = model.drift(later.assign(mass=later.mass.mask(later.index % 12 == 0, 999)))
    assert (found.column, found.is_refused) == ("mass", False) and "is outside" in found.text


def test_names_in_another_case_match_unless_the_fit_had_both(model):
    assert np.array_equal(model.predict(month(0).rename(columns=str.upper)), model.predict(month(0)))
    both = KPrototypes(2, random_state=0).fit(month(0).assign(MASS=month(1).mass))
    with pytest.raises(InputError, match="'MASS', which this table lacks"):
        both.predict(month(1))
