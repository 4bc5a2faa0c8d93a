"""From a file to tables, a typing tool and a second wave, by commands alone."""

import json
import subprocess
import sys
from pathlib import Path

import duckdb
import openpyxl
import polars as pl
import pytest
from planted import mixed

from chainmodes._command import main
from chainmodes._command.arguments import METHOD_NAMES


@pytest.fixture(autouse=True)
def waves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    frame = pl.DataFrame(mixed(600)[0]).with_columns(w=1 + pl.int_range(600) % 3)
    frame[:400].write_csv("first.csv")
    frame[400:].write_csv("second.csv")


def column_of(path, sheet, at):
    return [row[at] for row in openpyxl.load_workbook(path)[sheet].values]


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_two_waves(capsys, method):
    fit = f"fit first.csv -k 3 --method {method} --weight w --profile age --profile spend --names A B C"
    outputs = (
        "--save m.json --tables a.xlsx --typing-tool t.xlsx --typing-tool t.sql --typing-columns 4 --json"
    )
    assert main([*fit.split(), *outputs.split()]) == 0
    result = json.loads(capsys.readouterr().out)
    assert len(result["typing_tool"]["columns"]) == 4 and result["typing_tool"]["agreement"] > 0.9
    assert column_of("t.xlsx", "Type one", 0)[7:11] == result["typing_tool"]["columns"]
    assert column_of("a.xlsx", "Summary", 2)[4:7] == pytest.approx(result["shares"])
    assert column_of("a.xlsx", "Summary", 3)[4:7] == result["sizes"]
    assert column_of("a.xlsx", "Questions", 2)[1:] == ["fitted"] * 8 + ["profiled"] * 2
    assert 'FROM "first"' in Path("t.sql").read_text(encoding="utf-8")

    predict = "predict m.json second.csv --out b.csv --out-column segment --profile age --tables b.xlsx"
    assert (
        main([*predict.split(), "--typing-tool=b.sql", "--typing-columns=all", "--sql-table=second.csv"]) == 0
    )
    assert column_of("b.xlsx", "Summary", 1)[4:7] == ["A", "B", "C"]
    assert "weighted" in column_of("b.xlsx", "Summary", 0)[1]
    found = duckdb.sql(Path("b.sql").read_text(encoding="utf-8")).pl()["segment"]
    assert (found == pl.read_csv("b.csv")["segment"]).mean() > 0.98


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--tables t.csv", "must end in .xlsx"),
        ("--typing-tool t.txt", ".xlsx or .sql"),
        ("--tables t.xlsx --typing-tool t.xlsx", "would overwrite the output of --tables"),
        ("--typing-tool absent/t.sql", "no folder"),
    ],
)
def test_a_bad_output_is_refused_before_the_fit(capsys, tmp_path, flags, message):
    assert main(["fit", "first.csv", "--save", "m.json", *flags.split()]) != 0
    error = capsys.readouterr().err
    assert message in error and "Rows:" not in error
    assert len(list(tmp_path.iterdir())) == 2


def test_predict_needs_no_labelled_file(capsys, tmp_path):
    assert main(["fit", "first.csv", "-k", "3", "--ignore", "w", "--save", "m.json"]) == 0
    assert main(["predict", "m.json", "second.csv"]) == 0
    assert "at fit" in capsys.readouterr().out and len(list(tmp_path.iterdir())) == 3
    assert main(["predict", "m.json", "second.csv", "--profile", "w"]) == 1
    assert "--tables" in capsys.readouterr().err
    assert main(["predict", "m.json", "second.csv", "--profile", "w", "--tables", "t.xlsx"]) == 0
    assert sum(column_of("t.xlsx", "Summary", 3)[4:7]) == 200


def test_one_cluster_gets_tables_and_no_tool(capsys):
    assert main(["fit", "first.csv", "-k", "1", "--tables", "t.xlsx", "--typing-tool", "t.sql"]) == 0
    assert "only one cluster" in capsys.readouterr().err
    assert Path("t.xlsx").exists() and not Path("t.sql").exists()


def test_slow_imports_are_spared():
    line = "fit first.csv -k 3 --method kmodes --tables t.xlsx --typing-tool u.xlsx"
    code = f"import sys; from chainmodes._command import main; assert not main({line.split()})"
    code += "; assert not {'sklearn', 'scipy.stats'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True)
