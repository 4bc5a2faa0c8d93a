"""Workbooks, Parquet, ARFF, SPSS and Stata, and the public files as their publishers saved them."""

import gzip
import json
import subprocess
import sys
from datetime import date, datetime, time

import openpyxl
import pandas as pd
import polars as pl
import pyreadstat
import pytest
import xlsxwriter

from chainmodes._errors import InputError
from chainmodes._files import Variable, read_file, read_table

NAMES = ["code", "pet", "n", "share", "day"]
ROWS = [("007", ["None", "NA", "cat"][i % 3], i, i + 1 / 7, date(2024, 1, i + 1)) for i in range(12)]


@pytest.fixture
def save_book(tmp_path):
    def save_book(top=0, left=0, **sheets):
        path = tmp_path / "book.xlsx"
        with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for number, row in enumerate(rows):
                    sheet.write_row(top + number, left, row)
        return path

    return save_book


def test_workbook_keeps_text_and_every_digit(save_book, capfd):
    rows = [["Pets in 2024"], [], NAMES, *ROWS[:5], [], *ROWS[5:], ["Total", None, 66]]
    path = save_book(top=2, left=1, Cover=[["Read me"]], Empty=[], Data=rows)
    table = read_file(path)
    assert table.values.columns == NAMES
    assert table.values.drop("share").rows() == [(*row[:3], row[4]) for row in ROWS]
    assert table.cells["share"].to_list() == pytest.approx([row[3] for row in ROWS], rel=1e-15)
    assert table.values["n"].dtype == pl.Int64
    assert "The header is row 5." in table.notes
    assert read_table(path, header=5).equals(read_table(path))
    assert capfd.readouterr().err == ""


def test_workbook_with_mixed_columns(save_book):
    path = save_book(Data=[["a", "b", "c"], [1, 1.5, True], ["1", "?", False], ["two", "NA", True]])
    assert read_table(path).rows() == [("1", 1.5, "true"), ("1", None, "false"), ("two", None, "true")]


def test_workbook_cells_keep_their_values(tmp_path, read):
    book = openpyxl.Workbook()
    for row in [
        ["region", "n", "dose", "at", "seen"],
        ["north", 1, 3.4e-10, time(1), datetime(2024, 1, 31, 9)],
        [None, "#NAME?", "NA", time(2, 30), datetime(2024, 2, 1)],
        [None, "#SPILL!", 1.25e-12, time(3), None],
        ["south", 4, 7, time(4), None],
        [None, 5, 8, time(5), None],
    ]:
        book.active.append(row)
    book.active["B4"].data_type = "e"
    book.active.merge_cells("A2:A4")
    book.save(tmp_path / "book.xlsx")
    assert read(tmp_path / "book.xlsx").cells.to_dict(as_series=False) == {
        "region": ["north", "north", "north", "south", None],
        "n": [1, None, None, 4, 5],
        "dose": ["3.4e-10", "NA", "1.25e-12", "7", "8"],
        "at": [time(1), time(2, 30), time(3), time(4), time(5)],
        "seen": [datetime(2024, 1, 31, 9), datetime(2024, 2, 1), None, None, None],
    }


def test_choosing_a_sheet(save_book):
    path = save_book(First=[["a"], ["x"]], Second=[["b"], ["y"], ["z"]])
    assert read_table(path).columns == ["a"]
    assert [read_table(path, sheet=sheet).columns for sheet in ("second", "2", 2)] == [["b"]] * 3
    with pytest.raises(InputError, match=r"no sheet 'Third'\. Choose from 'First', 'Second'"):
        read_table(path, sheet="Third")


def test_parquet_keeps_its_types_and_its_order_of_levels(tmp_path):
    size = pl.Enum(["small", "large"])
    columns = {
        "size": pl.Series(["large", "small"], dtype=size),
        "n": pl.Series([3, 99], dtype=pl.Int8),
        "x": [0.5, float("nan")],
        "pet": pl.Series(["cat ", "?"], dtype=pl.Categorical),
        "hash": pl.Series([2**64 - 1, 1], dtype=pl.UInt64),
    }
    pl.DataFrame(columns).write_parquet(tmp_path / "no [suffix]")
    table = read_table(tmp_path / "no [suffix]", na=[99])
    assert table.rows() == [("large", 3, 0.5, "cat", str(2**64 - 1)), ("small", None, None, None, "1")]
    assert table.dtypes[:3] == [size, pl.Int64, pl.Float64]


def test_parquet_hands_on_what_pandas_noted(tmp_path, read):
    size = pd.Categorical(["large", "small", "large"], ["small", "medium", "large"], ordered=True)
    frame = pd.DataFrame({"shop": pd.Categorical([30, 10, 30]), "size": size}, index=[1, 1, 2])
    frame.to_parquet(tmp_path / "t.parquet")
    batch = read(tmp_path / "t.parquet")
    assert batch.codebook == {
        "shop": Variable(measure="nominal"),
        "size": Variable(measure="ordinal"),
        "__index_level_0__": Variable(is_index=True),
    }
    assert batch.uncleaned()["size"].dtype == pl.Enum(["small", "medium", "large"])


@pytest.mark.parametrize("frequency", ["Y", "Y-JUN", "Q", "Q-MAR", "M", "2M", "W", "W-WED", "D", "h", "min"])
def test_periods_are_the_dates_on_which_they_start(tmp_path, read, frequency):
    periods = pd.PeriodIndex(["1965-05-17", "2024-02-29 13:45", None], freq=frequency)
    pd.DataFrame({"period": periods}).to_parquet(tmp_path / "t.parquet")
    starts = read(tmp_path / "t.parquet").cells["period"].cast(pl.Datetime)
    assert starts.to_list() == [*periods[:2].start_time, None]


@pytest.mark.parametrize("suffix", ["parquet", "sav", "dta", "xlsx"])
def test_any_format_may_be_gzipped(tmp_path, save, read, suffix):
    frame, path = pd.DataFrame({"pet": ["cat", "dog"], "kg": [4, 9]}), tmp_path / f"t.{suffix}"
    writers = {"sav": pyreadstat.write_sav, "dta": pyreadstat.write_dta, "parquet": pd.DataFrame.to_parquet}
    writers.get(suffix, lambda frame, path: frame.to_excel(path, index=False))(frame, path)
    assert read(save(gzip.compress(path.read_bytes()), f"t.{suffix}.gz")).cells.rows() == [
        ("cat", 4),
        ("dog", 9),
    ]


ARFF = """% a comment
@relation pets
@attribute 'the pet' {cat, 'guinea pig'}
@attribute grade {1, 2}
@attribute kg real
@data
cat,1,4.5
'guinea pig',2,?
"""


def test_arff_nominal_columns_stay_text(save):
    table = read_table(save(ARFF, "pets.arff"))
    assert table.columns == ["the pet", "grade", "kg"]
    assert table.rows() == [("cat", "1", 4.5), ("guinea pig", "2", None)]
    with pytest.raises(InputError, match="line 9"):
        read_table(save(ARFF + "cat,1\n", "pets.arff"))


def test_arff_dates_ranges_and_fractions(save, read):
    attributes = ["seen date", "'born on' DATE \"dd/MM/yyyy\"", "score integer [0,10]", "n\tINTEGER"]
    header = "@relation r\n" + "".join(f"@attribute {attribute}\n" for attribute in attributes)
    path = save(header + "@data\n2024-01-31T09:30:00,01/02/1990,7,2.7\n?,?,3,1\n", "t.arff")
    assert read(path).cells.rows() == [
        (datetime(2024, 1, 31, 9, 30), date(1990, 2, 1), 7, 2.7),
        (None, None, 3, 1),
    ]


def test_spss_codebook(tmp_path, read):
    columns = {"q1": [1, 2, 3, 4, 5, 9] * 10, "shop": [*range(30)] * 2, "kg": [0.5, 1.5] * 30}
    pyreadstat.write_sav(
        pd.DataFrame(columns),
        tmp_path / "t.sav",
        column_labels={"q1": "How much?", "shop": "shop"},
        variable_value_labels={
            "q1": {1: "very  low", 2: "-", 3: "-", 4: "-", 5: "high", 8: "unsure", 9: "refused"}
        },
        variable_measure={"q1": "ordinal", "shop": "nominal", "kg": "nominal"},
        missing_ranges={"q1": [{"lo": 8, "hi": 9}]},
    )
    batch, levels = (
        read(tmp_path / "t.sav", encoding="latin-1"),
        ["very  low", "- (2)", "- (3)", "- (4)", "high"],
    )
    assert batch.codebook == {
        "q1": Variable("How much?", measure="ordinal", labels=dict(enumerate(levels, 1)), missing=(8, 9)),
        "shop": Variable(measure="nominal"),
        "kg": Variable(),
    }
    assert batch.uncleaned()["q1"].head(6).to_list() == [*levels, None]
    assert batch.uncleaned()["q1"].dtype == pl.Enum(levels)


def test_spss_labels_order_and_missing_codes(tmp_path):
    frame = pd.DataFrame({"mood": [3, 1, 2, 9] * 5, "sex": [1, 2] * 10, "age": [*range(30, 48), 90, 99]})
    pyreadstat.write_sav(
        frame,
        tmp_path / "survey.sav",
        variable_value_labels={
            "mood": {1: "sad", 3: "glad", 9: "refused"},
            "sex": {1: "m", 2: "f"},
            "age": {90: "90+"},
        },
        variable_measure={"mood": "ordinal", "sex": "nominal", "age": "scale"},
        missing_ranges={"mood": [9], "age": [{"lo": 98, "hi": 99}]},
    )
    table = read_file(tmp_path / "survey.sav")
    assert table.values["mood"].dtype == pl.Enum(["sad", "2", "glad"])
    assert isinstance(table.values["sex"].dtype, pl.Categorical)
    assert table.values.tail(2).rows() == [("2", "m", 90), (None, "f", None)]
    assert table.cells.row(-1) == ("refused", "f", 99)


def test_stata_labels(tmp_path):
    frame = pd.DataFrame({"pet": pd.Categorical(["dog", "cat", None]), "kg": [9.5, None, 1.0]})
    frame.to_stata(tmp_path / "pets.dta", write_index=False)
    assert read_table(tmp_path / "pets.dta").rows() == [("dog", 9.5), ("cat", None), (None, 1.0)]


@pytest.mark.parametrize("suffix", ["xlsx", "parquet", "sav", "dta", "arff"])
def test_damaged_file_is_named(save, suffix):
    with pytest.raises(InputError, match=f"broken.{suffix}: "):
        read_table(save(bytes(range(1, 256)), f"broken.{suffix}"))


def test_missing_extra_says_what_to_install(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "arff", None)
    with pytest.raises(ImportError, match="'stats' extra"):
        read_table(save(ARFF, "pets.arff"))


def test_reading_imports_nothing_heavy(save, save_book):
    script = (
        "import sys; from chainmodes._files import read_table; list(map(read_table, sys.argv[1:]));"
        "print(*{'pandas', 'pyarrow.compute', 'sklearn'} & set(sys.modules))"
    )
    paths = [save("a,b\nx,1\n"), save(ARFF, "pets.arff"), save_book(Data=[NAMES, *ROWS])]
    assert subprocess.check_output([sys.executable, "-c", script, *paths], text=True).split() == []


@pytest.mark.parametrize(
    ("name", "shape", "n_numeric", "first_name"),
    [
        ("bank.csv", (4521, 17), 7, "age"),
        ("breast-cancer-wisconsin.data", (699, 11), 11, "column_1"),
        ("credit-g.arff", (1000, 21), 7, "checking_status"),
        ("crime_in_Seoul.cp949.csv", (31, 11), 10, "관서명"),
        ("crx.data", (690, 16), 6, "column_1"),
        ("electric.sav", (240, 13), 9, "CASEID"),
        ("house-votes-84.data", (435, 17), 0, "column_1"),
        ("pollster-stats-full.xlsx", (517, 21), 17, "Pollster"),
        ("steak-risk-survey.csv", (550, 15), 1, "RespondentID"),
        ("vote.arff", (435, 17), 0, "handicapped-infants"),
    ],
)
def test_files_as_published(data_folder, name, shape, n_numeric, first_name):
    table = read_table(data_folder / "raw" / name)
    assert (table.shape, table.columns[0]) == (shape, first_name)
    assert sum(dtype.is_numeric() for dtype in table.dtypes) == n_numeric


def test_clean_public_tables(data_folder):
    for name, facts in json.loads((data_folder / "tables" / "index.json").read_text()).items():
        table = read_table(data_folder / "tables" / name)
        assert table.shape == (facts["rows"], facts["n_features"] + 1), name
        assert sum(table.null_count().row(0)) == facts["missing_cells"], name
        assert all(table[column].dtype.is_numeric() for column in facts["numeric_columns"]), name
