"""The command, as a user runs it."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest
from planted import mixed

from chainmodes import load, read_table
from chainmodes._command import main
from chainmodes._command.arguments import METHOD_NAMES, TRIAL_NAMES
from chainmodes._estimators import ESTIMATORS
from chainmodes._evaluation.trials import VARIANTS


@pytest.fixture
def survey(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    columns, truth = mixed()
    frame = pl.DataFrame({"id": [f"{i:05}" for i in range(400)], **columns, "class": truth})
    frame.write_csv("survey.csv")
    return frame


@pytest.fixture
def run(capsys):
    def run(line, *more, status=0):
        assert main([*line.split(), *more]) == status
        out, err = capsys.readouterr()
        return err if status else json.loads(out) if "--json" in line else out

    return run


def test_the_parser_offers_what_exists():
    assert (set(METHOD_NAMES), set(TRIAL_NAMES)) == (set(ESTIMATORS), set(VARIANTS))


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_fit_save_and_predict(survey, run, method):
    result = run(f"fit survey.csv -k 3 --method {method} --label class --out a.csv --save m.json --json")
    assert (result["n_rows"], result["n_clusters"], sum(result["sizes"])) == (400, 3, 400)
    assert [result["columns"][name] for name in ("id", "q0", "class")] == ["ignored", "nominal", "ignored"]
    assert result["accuracy"] > 0.95
    written = pl.read_csv("a.csv", infer_schema=False)
    assert written.columns == [*survey.columns, "cluster", "cluster_confidence"]
    assert written[survey.columns].equals(pl.read_csv("survey.csv", infer_schema=False))

    assert run("predict m.json survey.csv --out b.csv --json")["shifted_clusters"] == []
    assert pl.read_csv("b.csv", infer_schema=False).equals(written)
    assert load("m.json").predict(survey).tolist() == written["cluster"].cast(int).to_list()


def test_the_command_and_the_library_agree(survey, run):
    run("fit survey.csv -k 5 --seed 7 --method kprototypes --ignore id --ignore class --out a.parquet")
    model = ESTIMATORS["kprototypes"](5, random_state=7).fit(read_table("survey.csv").drop("id", "class"))
    assert pl.read_parquet("a.parquet")["cluster"].to_list() == model.labels_.tolist()


def test_flags_set_kinds_orders_weights_and_names(survey, run):
    survey.with_columns(w=pl.col("class") * 2).write_csv("survey.csv")
    flags = "--kind age=ratio --column-weight q1=0 --weight w --ignore class"
    flags += " --order q0 north south east west centre"
    result = run(
        f"fit survey.csv -k 2 --method kprototypes {flags} --names Big Small --out a.csv --save m.json --json"
    )
    assert [result["columns"][name] for name in ("age", "q0", "w")] == ["ratio", "ordinal", "ignored"]
    assert sum(result["sizes"]) == 400
    assert load("m.json").cluster_sizes_.sum() == pytest.approx(2 * survey["class"].sum())
    assert dict(pl.read_csv("a.csv")["cluster", "cluster_name"].rows()) == {0: "Big", 1: "Small"}


def test_predict_reports_drift(survey, run):
    run("fit survey.csv -k 3 --ignore class --save m.json")
    later = pl.concat([survey, *[survey.filter(pl.col("class") == 0)] * 2])
    later[0, "q3"] = "abroad"
    later = later.with_columns(pl.when(pl.int_range(pl.len()) != 1).then(pl.exclude("id", "class")))
    later.select(reversed(later.columns)).write_csv("later.csv")
    result = run("predict m.json later.csv --out b.csv --json")
    assert result["unseen_levels"] == {"q3": {"abroad": 1}}
    assert (result["n_unknown_rows"], result["shifted_clusters"]) == (1, [0, 1, 2])
    assert pl.read_csv("b.csv")["cluster_confidence"][1] == 0
    assert "grew" in run("predict m.json later.csv --out b.csv")


LOW, HIGH = range(10, 30), range(70, 90)
CONVENTIONS = {
    "a blank marker": (["-99", *LOW, *HIGH], ["--na=-99"]),
    "a given decimal mark": (["8.123", *(f"{n}.500" for n in (*LOW, *HIGH))], ["--decimal", ","]),
    "a decimal mark shown by other rows": (["80.123", *(f"{n}.500,5" for n in (*LOW, *HIGH))], []),
    "a unit": (["$88", *(f"${n}" for n in (*LOW, *HIGH))], []),
    "NA among numbers": (["NA", *LOW, *HIGH], []),
    "codes that look like numbers": (["250.10", *["250.1", "V58"] * 10, *["250.10"] * 20], []),
}


@pytest.mark.parametrize(("cells", "flags"), CONVENTIONS.values(), ids=CONVENTIONS.keys())
def test_a_single_row_is_read_as_it_was_in_the_fitted_file(survey, run, tmp_path, cells, flags):
    lines = ["amount;group", *(f"{cell};{'old' if i < 21 else 'new'}" for i, cell in enumerate(cells))]
    (tmp_path / "all.csv").write_text("\n".join(lines))
    (tmp_path / "one.csv").write_text("\n".join(lines[:2]))
    run("fit all.csv -k 2 --method kprototypes --save m.json --out a.csv", *flags)
    run("predict m.json one.csv --out b.csv")
    assert (tmp_path / "b.csv").read_text().splitlines() == (tmp_path / "a.csv").read_text().splitlines()[:2]
    assert load("m.json").confidence("one.csv") == pytest.approx(pl.read_csv("b.csv")[0, -1], abs=1e-3)


def test_a_second_header_row_is_known_in_a_short_file(survey, run, tmp_path):
    names, *lines = survey.drop("spend", "age", "class").write_csv().splitlines()
    for name, n_rows in (("all.csv", 400), ("one.csv", 1)):
        (tmp_path / name).write_text("\n".join([names, ",Response" * 8, *lines[:n_rows]]))
    assert run("fit all.csv -k 3 --save m.json --json")["n_rows"] == 400
    assert run("predict m.json one.csv --out b.csv --json")["n_rows"] == 1


@pytest.mark.parametrize("command", ["fit t.csv -k 3 --ignore class", "predict m.json t.csv"])
def test_out_has_a_row_for_every_row_and_the_same_byte_order_mark(survey, run, tmp_path, command):
    lines = survey.write_csv().splitlines()
    lines[100:100] = ["," * (survey.width - 1)] * 2
    (tmp_path / "t.csv").write_text("\n".join(lines), encoding="utf-8-sig")
    run("fit survey.csv -k 3 --ignore class --save m.json --out plain.csv")
    run(f"{command} --out o.csv")
    expected = pl.read_csv("plain.csv")["cluster"].to_list()
    assert pl.read_csv("o.csv")["cluster"].to_list() == [*expected[:99], None, None, *expected[99:]]
    assert (tmp_path / "o.csv").read_bytes().startswith(b"\xef\xbb\xbfid,")
    assert (tmp_path / "plain.csv").read_bytes().startswith(b"id,")


def test_neither_a_name_nor_inert_text_becomes_a_formula(survey, run):
    survey.with_columns(id=pl.lit("=1+1")).write_parquet("t.parquet")
    run("fit t.parquet -k 2 --ignore id --names =2+2 @x --out o.csv")
    assert set(pl.read_csv("o.csv")["id", "cluster_name"].rows()) == {("'=1+1", "'=2+2"), ("'=1+1", "'@x")}


def test_rows_that_answered_too_little_are_flagged_and_are_no_drift(survey, run):
    is_kept = pl.int_range(pl.len()) >= 120
    survey.with_columns(pl.when(is_kept).then(pl.exclude("id", "q0"))).drop("class").write_csv("t.csv")
    assert sum(run("fit t.csv -k 3 --save m.json --out a.csv --json")["sizes"]) == 400
    result = run("predict m.json t.csv --out b.csv --json")
    assert (result["n_unknown_rows"], result["drift"]) == (120, [])
    assert result["shares"] == pytest.approx(result["fitted_shares"])
    assert pl.read_csv("a.csv").equals(pl.read_csv("b.csv"))
    assert (pl.read_csv("a.csv")["cluster_confidence"] == 0).to_list() == [True] * 120 + [False] * 280


@pytest.mark.parametrize("method", METHOD_NAMES)
def test_probabilities_are_added_for_every_method(survey, run, method):
    run(f"fit survey.csv -k 3 --method {method} --save m.json --out a.csv --probabilities")
    run("predict m.json survey.csv --out b.csv --probabilities")
    written = pl.read_csv("a.csv")
    assert written.equals(pl.read_csv("b.csv"))
    np.testing.assert_allclose(
        written.select("^cluster_probability_.*$"), load("m.json").predict_proba("survey.csv"), atol=1e-4
    )


def test_a_profiled_column_is_described_and_not_fitted(survey, run):
    profiled = run("fit survey.csv -k 5 --profile age --json")
    assert profiled["columns"]["age"] == "ignored"
    assert profiled["cost"] == run("fit survey.csv -k 5 --ignore age --json")["cost"]
    assert list(profiled["description"]["profiled_importance"]) == ["age"]


@pytest.mark.parametrize("flags", ["-k 100 --names a b", "--names a a", "--names a b c d e f g h i j k l"])
def test_names_are_checked_before_the_file_is_read(survey, run, flags):
    assert run(f"fit survey.csv {flags}", status=1).startswith("chainmodes: error:")


def test_no_message_or_result_quotes_a_column_that_is_left_out(survey, capsys, tmp_path):
    secrets = {
        "mail": [f"secret{i % 300}@example.org" for i in range(400)],
        "illness": ["Secret flu", "SECRET FLU", "secret gout", "N/A"] * 100,
        "debt": ["7 secrets", "9 secrets", "12 secrets", "-"] * 100,
        "class": ["secret a", "secret b"] * 200,
    }
    survey.with_columns(pl.DataFrame(secrets)).write_csv("t.csv")
    flags = "--ignore illness --ignore debt --label class"
    for line in (
        f"fit t.csv -k 3 {flags} --save m.json",
        "predict m.json t.csv --out o.csv",
        "fit t.csv --like m.json",
    ):
        assert main(line.split()) == main([*line.split(), "--json"]) == 0
    assert "secret" not in ("".join(capsys.readouterr()) + (tmp_path / "m.json").read_text()).lower()


def test_inspect(survey, run):
    details = run("inspect survey.csv --json")["details"]
    assert details["id"] == {"kind": "ignored", "reason": "looks like an identifier"}
    assert (details["q0"]["n_levels"], details["q0"]["blank"]) == (5, survey["q0"].null_count() / 400)
    assert (details["age"]["min"], details["age"]["max"]) == (survey["age"].min(), survey["age"].max())
    assert "'centre', 'east', 'north', 'south', 'west'" in run("inspect survey.csv")


def test_trials(survey, run):
    line = "trials survey.csv --label class -k 3 --runs 20 --method kprototypes"
    result = run(f"{line} --json")["kprototypes"]
    assert np.sum(list(result["table"].values())) == 20
    assert np.sum(result["confusion"], axis=1).tolist() == np.bincount(survey["class"]).tolist()
    assert "accuracy \\ iterations" in run(line)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("fit nowhere.csv -k 2", "nowhere.csv"),
        ("fit survey.csv -k 2 --profile ID", "There is no column 'ID'. Did you mean 'id'?"),
        ("fit survey.csv -k 2 --label kind", "There is no column 'kind'. The columns are 'id', 'q0'"),
        ("fit survey.csv -k 2 --kind q0=interval", "Column 'q0' is taken as numbers, but holds"),
        ("fit survey.csv -k 2 --weight q0", "weights must be numbers"),
        ("fit survey.csv -k 2 --out ./survey.csv", "would overwrite an input"),
        ("fit survey.csv -k 2 --save survey.csv", "would overwrite an input"),
        ("fit survey.csv -k 2 --out a.csv --save a.csv", "would overwrite the output of --out"),
        ("fit survey.csv -k 2 --out a.csv --out-column age", "already has a column 'age'"),
        ("fit survey.csv -k 2 --out a.doc", "Cannot tell the format"),
        ("predict survey.csv survey.csv --out a.csv", "not a chainmodes model"),
    ],
)
def test_errors_name_the_cause_and_write_nothing(survey, run, tmp_path, line, message):
    before = (tmp_path / "survey.csv").read_bytes()
    assert message in run(line, status=1)
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [before]


def test_control_characters_never_reach_the_terminal(survey, run):
    survey.rename({"q0": "q\x1b[2J"}).with_columns(q1=pl.col("q1") + "\x1b]0;x\x07").write_csv("survey.csv")
    assert "\x1b" not in run("inspect survey.csv") + run("fit survey.csv -k 3")


def python(code, **options):
    return subprocess.run([sys.executable, *code], capture_output=True, text=True, check=True, **options)


@pytest.mark.parametrize("encoding", ["cp1252", "ascii"])
def test_any_console_encoding_prints(survey, monkeypatch, encoding):
    survey.with_columns(q1=pl.col("q1") + "동").write_csv("survey.csv")
    monkeypatch.setenv("PYTHONIOENCODING", encoding)
    printed = python(["-m", "chainmodes", "fit", "survey.csv", "-k", "3"], encoding=encoding).stdout
    assert "spend <= " in printed and "\\ub3d9" in printed


def test_a_pipe_from_standard_input_to_standard_output(survey):
    command = ["-m", "chainmodes", "fit", "-", "-k", "3", "--out", "-"]
    assert pl.read_csv(python(command, input=survey.write_csv()).stdout.encode()).shape == (400, 14)


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [(["--help"], ["numpy", "polars", "rich"]), (["fit", "survey.csv"], ["sklearn", "pandas", "matplotlib"])],
)
def test_the_command_imports_no_more_than_it_needs(survey, arguments, unwanted):
    lines = python(["-X", "importtime", "-m", "chainmodes", *arguments]).stderr.splitlines()
    assert not {line.rpartition("|")[2].strip() for line in lines} & set(unwanted)


RAW_FILES = {
    "bank.csv": (4521, []),
    "breast-cancer-wisconsin.data": (699, ["column_1"]),
    "credit-g.arff": (1000, []),
    "crime_in_Seoul.cp949.csv": (31, ["관서명"]),
    "crx.data": (690, []),
    "electric.sav": (240, ["CASEID"]),
    "house-votes-84.data": (435, []),
    "steak-risk-survey.csv": (550, ["RespondentID"]),
    "vote.arff": (435, []),
}


@pytest.mark.parametrize("name", RAW_FILES)
def test_files_as_published_need_no_flag_but_k(data_folder, run, name):
    result = run("fit -k 3 --json", str(data_folder / "raw" / name))
    left_out = [column for column, kind in result["columns"].items() if kind == "ignored"]
    assert (result["n_rows"], left_out) == RAW_FILES[name]


def test_two_spellings_of_a_class_are_both_scored(survey, run):
    rows = {"q": ["a"] * 4 + ["b"] * 3, "class": ["1", "1", "1", "1.0", "x", "x", "1"]}
    pl.DataFrame(rows, {"q": pl.String, "class": pl.Categorical}).write_parquet("t.parquet")
    assert run("fit t.parquet -k 2 --method kmodes --label class --json")["accuracy"] == pytest.approx(6 / 7)
