"""What the readers hand on reaches the fit, the saved model and the outputs."""

import csv
import json
import random
import uuid

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyreadstat
import pytest

from chainmodes._command import main


def answers(n_rows=120, words=("yes", "no")):
    """Two plain groups, in alternate rows."""
    rng = random.Random(0)
    return pd.DataFrame(
        {f"q{j}": [words[(i + (rng.random() < 0.05)) % 2] for i in range(n_rows)] for j in range(5)}
    )


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def run(command):
        status = main(command.split())
        printed = capsys.readouterr()
        assert status == 0, printed.err
        return printed.out

    return run


def clusters(path):
    with path.open(encoding="utf-8-sig") as file:
        return [row["cluster"] for row in csv.DictReader(file)]


def test_empty_rows_have_no_cluster_and_change_no_other(save, run, tmp_path):
    lines = answers().to_csv(index=False).splitlines(keepends=True)
    save("".join(lines), "clean.csv")
    save("".join([*lines[:51], "\n", ",,,,\n", *lines[51:]]), "gaps.csv")
    run("fit clean.csv -k 2 --out clean-out.csv")
    result = json.loads(run("fit gaps.csv -k 2 --out gaps-out.csv --json"))
    expected = clusters(tmp_path / "clean-out.csv")
    assert clusters(tmp_path / "gaps-out.csv") == [*expected[:50], "", "", *expected[50:]]
    assert result["n_rows"] == sum(result["sizes"]) == 120


def test_outputs_keep_the_bom_and_gain_no_formula_or_title(save, run, tmp_path):
    save("Export by ada@example.org\n" + answers().to_csv(index=False), encoding="utf-8-sig")
    run("fit table.csv -k 2 --names =2+2 other --out out.csv --report report.html --save model.json")
    written = (tmp_path / "out.csv").read_text(encoding="utf-8")
    assert written.startswith("\ufeffq0,")
    assert ",'=2+2," in written and ",=2+2" not in written
    assert not any("ada@" in (tmp_path / name).read_text("utf-8") for name in ["report.html", "model.json"])


def test_model_remembers_the_encoding(save, run, tmp_path):
    save(answers(words=("Plzeň", "Łódź Gdańsk")).to_csv(index=False), encoding="cp1250")
    save("q0,q1,q2,q3,q4\n" + ",".join(["Plzeň"] * 5) + "\n", "next.csv", "cp1250")
    run("fit table.csv -k 2 --save model.json")
    run("predict model.json next.csv --header 1 --out out.csv")
    assert "Plzeň" in (tmp_path / "out.csv").read_text(encoding="utf-8")


def test_spss_declarations_reach_the_model(run, tmp_path):
    codes = answers(words=(1, 2)).assign(shop=[i % 30 for i in range(120)])
    codes.to_csv(tmp_path / "codes.csv", index=False)
    pyreadstat.write_sav(
        codes,
        tmp_path / "survey.sav",
        column_labels={f"q{j}": f"Owns gadget {j}" for j in range(5)},
        variable_value_labels={f"q{j}": {1: "yes", 2: "no"} for j in range(5)},
        variable_measure={"shop": "nominal"},
    )
    assert "Owns gadget" in run("fit survey.sav -k 2 --save model.json --out fitted.csv")
    assert json.loads(run("fit survey.sav -k 2 --json"))["columns"]["shop"] == "nominal"
    run("predict model.json codes.csv --out predicted.csv")
    assert clusters(tmp_path / "predicted.csv") == clusters(tmp_path / "fitted.csv")


def test_parquet_from_pandas_and_arrow(run, tmp_path):
    frame = answers().assign(
        shop=pd.Categorical([10 * (i % 30) for i in range(120)]),
        month=pd.period_range("2015-01", periods=120, freq="M"),
    )
    keys = pa.array([uuid.UUID(int=i).bytes for i in range(120)], pa.uuid())
    table = pa.Table.from_pandas(frame.set_axis([i % 3 for i in range(120)])).append_column("key", keys)
    pq.write_table(table, tmp_path / "table.parquet")
    kinds = json.loads(run("fit table.parquet -k 2 --out out.csv --json"))["columns"]
    assert (kinds["shop"], kinds["key"], kinds["__index_level_0__"]) == ("nominal", "ignored", "ignored")
    assert ",2015-01-01," in (tmp_path / "out.csv").read_text()
