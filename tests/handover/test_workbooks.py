"""The two workbooks, as a client opens them."""

import shutil
import subprocess
import zipfile

import numpy as np
import openpyxl
import pandas as pd
import polars as pl
import pytest

from chainmodes import InputError, KModes, KPrototypes
from chainmodes._handover.clustering import Clustering
from chainmodes._handover.crosstab import Crosstab
from chainmodes._handover.tables_book import write_tables

pytestmark = pytest.mark.filterwarnings("ignore::chainmodes.ChainmodesWarning")


def all_text(path):
    with zipfile.ZipFile(path) as book:
        return b"".join(map(book.read, book.namelist())).decode()


def recalculated(path):
    options = [
        f"-env:UserInstallation={(path.parent / 'profile').as_uri()}",
        "--headless",
        "--convert-to",
        "xlsx",
    ]
    subprocess.run(
        ["soffice", *options, "--outdir", path.parent / "out", path], check=True, capture_output=True
    )
    return openpyxl.load_workbook(path.parent / "out" / path.name, data_only=True)


@pytest.mark.skipif(not shutil.which("soffice"), reason="LibreOffice is not installed")
def test_typed_answers_give_the_tools_labels(awkward, tool, totals_of, tmp_path):
    source = awkward[0] / "second.csv"
    texts = pd.read_csv(source, dtype=str, keep_default_na=False)[tool.columns]
    typed = pd.read_csv(
        source,
    )
    typed = typed.assign(joined=pd.to_datetime(typed["joined"], dayfirst=True, format="mixed"))[tool.columns]
    book = openpyxl.load_workbook(tool.save(tmp_path / "tool.xlsx"))
    assert [cell.value for cell in book["Type many"][1][3:]] == tool.columns
    assert max(len(cell.value) for cell in book["Working"][1]) < 8192  # Excel's limit

    def put(cell, value):
        cell.value = None if pd.isna(value) or value == "" else value
        cell.data_type = "s" if isinstance(cell.value, str) else cell.data_type

    for row, values in enumerate([*texts.values, *typed.astype(object).values], 2):
        for column, value in enumerate(values, 4):
            put(book["Type many"].cell(row, column), value)
    for row, value in enumerate(texts.values[30], 8):
        put(book["Type one"].cell(row, 2), value)
    book.save(tmp_path / "filled.xlsx")

    book, labels = recalculated(tmp_path / "filled.xlsx"), tool.predict(source).tolist()
    names = awkward[1].cluster_names_
    expected = [
        (c, names[c]) if any(row) else (None, None) for c, row in zip(labels, texts.values, strict=True)
    ]
    found = list(book["Type many"].iter_rows(2, 602, max_col=3, values_only=True))
    assert [row[:2] for row in found] == [*expected, *expected, (None, None)]
    assert (book["Type one"]["B3"].value, book["Type one"]["B4"].value) == expected[30]
    worked = [list(row[-3:]) for row in book["Working"].iter_rows(2, 601, values_only=True) if row[0]]
    assert (
        worked
        == [each for each, row in zip(totals_of(tool, source), texts.values, strict=True) if any(row)] * 2
    )
    if "likes it" in tool.columns:
        assert [row[2] for row in found[10:14]] == [0, 0, 1, 0]


def test_nothing_personal_or_rare_is_sent(awkward, tool, tmp_path):
    folder, model = awkward
    for path in (
        tool.save(tmp_path / "tool.xlsx"),
        model.tables(folder / "first.csv", tmp_path / "tables.xlsx"),
    ):
        assert not any(word in all_text(path) for word in ("secret", "example.com", "email"))


def test_the_tables_hold_the_crosstabs_figures_and_only_text_as_text(awkward, tmp_path):
    folder, model = awkward
    book = openpyxl.load_workbook(model.tables(folder / "first.csv", tmp_path / "tables.xlsx"))
    assert book.sheetnames == ["Summary", "Questions", "Tables", "Ratings"]
    assert not [cell for sheet in book for row in sheet for cell in row if cell.data_type == "f"]
    assert book["Tables"].freeze_panes == "B3"
    assert any("only describe" in str(row[0].value) for row in book["Summary"])
    lines, crosstab = {row[0].value: row for row in book["Tables"]}, model.crosstab(folder / "first.csv")
    for level in ("=1+1", "<r>x</r>", "007", "Agree"):
        rows, cells = crosstab.filter(pl.col("level") == level), lines[level][2:]
        assert [cell.value for cell in cells] == pytest.approx(rows["share"].to_list())
        marks = [('" ▲"' in cell.number_format) - ('" ▼"' in cell.number_format) for cell in cells]
        assert marks == rows["mark"].to_list()
    assert lines["Rarer answers"][1].value == pytest.approx(2 / 600)  # of the last question, the plan
    assert {"Top two (Agree, Strongly agree)", "Cat", "Radio"} <= set(lines)


def test_a_tiny_segment_shows_no_figure_and_weights_are_declared(tmp_path):
    frame = pd.DataFrame(
        [["tea", "home"]] * 60 + [["beer", "pub"]] * 20 + [["tea", "pub"]] * 2, columns=["a", "b"]
    )
    weights = np.linspace(1, 3, 82)
    book = openpyxl.load_workbook(
        KModes(3).fit(frame).tables(frame, tmp_path / "t.xlsx", survey_weight=weights)
    )
    lines = {row[0].value: row for row in book["Tables"]}
    assert [cell.value for cell in lines["tea"][2:]] == [1, 0, "–"]
    assert [(cell.value, "*" in cell.number_format) for cell in lines["Base (answered)"][2:4]] == [
        (60, False),
        (20, True),
    ]
    assert lines["Effective base"][1].value == pytest.approx(weights.sum() ** 2 / (weights**2).sum())
    assert "weighted" in book["Summary"]["A2"].value


def test_the_summary_gives_the_ranks_and_calls_none_of_them_top(tmp_path):
    frame = pd.DataFrame({"rank": [5, 6] * 30 + [1, 2, 3, 4] * 10, "fan": ["no"] * 60 + ["yes"] * 40})
    KPrototypes(2, random_state=0).fit(frame).tables(frame, tmp_path / "t.xlsx")
    assert "rank: 5 or 6 — 100%" in openpyxl.load_workbook(tmp_path / "t.xlsx")["Summary"]["E5"].value


def test_further_sheets(tmp_path, make_frame):
    frame = pd.DataFrame({"a": list("xy") * 10})
    model = KModes(2).fit(frame)
    further = make_frame({"=term": ["=A1", None], "classes": [1, 2], "BIC": [10.5, float("nan")]})
    with model._table(frame) as table:
        crosstab = Crosstab.of(Clustering.of(model.model_), table)
    write_tables(
        tmp_path / "t.xlsx",
        crosstab,
        ["x", "y"],
        "Title",
        [("Fit: 1/2", "", further), ("tables", "=B", further)],
    )
    book = openpyxl.load_workbook(tmp_path / "t.xlsx")
    assert book.sheetnames[-2:] == ["Fit  1 2", "tables 2"]
    assert list(book["Summary"].values)[-1][0] == "tables: =B"
    assert list(book["tables 2"].values) == [("=term", "classes", "BIC"), ("=A1", 1, 10.5), (None, 2, None)]
    with pytest.raises(InputError, match=r"must end in \.xlsx"):
        model.tables(frame, tmp_path / "t.csv")
