"""The fit table, and where the tables go."""

import json

import numpy as np
import openpyxl
import pandas as pd
import pytest
from survey import ITEMS, survey

from chainmodes import InputError, KModes, LatentClassAnalysis, fit_table, load, plots
from chainmodes._command import main


@pytest.fixture
def file(tmp_path):
    frame = survey(500, sharpness=0.85, blanks=0.03).round(2)
    frame.loc[:1, "q0"] = "a rare answer"
    frame["q1"] = frame["q1"].replace("yes", "<b>=1+1</b>")
    frame.to_csv(tmp_path / "survey.csv", index=False)
    return str(tmp_path / "survey.csv")


def test_a_line_of_the_fit_table_is_the_fit_of_that_number(make_frame):
    frame = make_frame(survey(500)[ITEMS].to_dict("list"))
    table, model = fit_table(frame, [2, 4], random_state=3), LatentClassAnalysis(4, random_state=3).fit(frame)
    assert type(table) is type(model.class_shares_) is type(frame)
    assert np.asarray(table["log_likelihood"])[1] == model.log_likelihood_
    assert np.asarray(table["adjusted_bic"])[1] == pytest.approx(
        -2 * model.log_likelihood_ + 35 * np.log(502 / 24)
    )


def test_the_bootstrap_finds_the_number_on_any_threads():
    frame = survey(400, sharpness=0.85, blanks=0.05)
    settings = {"use": ITEMS, "n_bootstrap": 9, "random_state": 0}
    serial, threaded = (fit_table(frame, [3, 4], n_jobs=n_jobs, **settings) for n_jobs in (1, 3))
    pd.testing.assert_frame_equal(serial, threaded)
    assert serial["bootstrap_p"][0] == 0.1 < serial["bootstrap_p"][1]
    assert serial["g2"].isna().all()
    with pytest.raises(InputError, match="no survey weights"):
        fit_table(frame, survey_weight="weight", **settings)


def test_the_command_chooses_by_bic_and_gives_every_table(file, tmp_path, capsys):
    report, book, saved = (str(tmp_path / name) for name in ("report.html", "tables.xlsx", "model.json"))
    flags = ["--method", "lca", "--use", "q*", "--covariate", "x", "--predictor", "group", "--outcome", "ill"]
    assert main(["fit", file, *flags, "--report", report, "--tables", book, "--save", saved, "--json"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert result["n_clusters"] == 3
    assert [line["k"] for line in result["latent"]["fit"]] == [1, 2, 3, 4, 5]
    assert [line["odds_ratio"] for line in result["latent"]["odds_ratios"]] == list(
        load(saved).odds_ratios()["odds_ratio"]
    )
    assert "a rare answer" in [line["level"] for line in result["latent"]["probabilities"]]
    page, sheets = (tmp_path / "report.html").read_text(encoding="utf-8"), openpyxl.load_workbook(book)
    titles = ["Model fit", "Class shares", "Item-response probabilities", "Covariates", "Classification"]
    for title in [*titles, "Bivariate residuals", "Three-step covariates", "Distal outcomes"]:
        assert f"<h2>{title}</h2>" in page
        assert title in sheets.sheetnames
    assert any(
        "Covariates: The odds of each class against class 0" in str(row[0])
        for row in sheets["Summary"].values
    )
    cells = [cell for row in sheets["Item-response probabilities"].values for cell in row]
    assert "<b>=1+1</b>" in cells
    assert "a rare answer" not in cells
    assert "a rare answer" not in page
    assert "<b>=1+1" not in page


def test_long_questions_that_begin_alike_are_told_apart():
    question = "Which of the following films have you seen? Please select all that apply. - "
    films = [f"Film {letter}" for letter in "ABCDEFGH"]
    frame = survey(500)[ITEMS].set_axis([question + film for film in films], axis=1)
    model = LatentClassAnalysis(2, random_state=0).fit(frame)
    probabilities, residuals = model.summary().split("Bivariate residuals")
    assert all(film in probabilities and film in plots.profile(model)._repr_svg_() for film in films)
    assert residuals.count("Film") == 20
    assert model.item_probabilities_["column"][0] == question + "Film A"


def test_the_terminal_shows_the_tables_also_after_the_mixture(file, capsys):
    assert main(["fit", file, "--method", "lca", "--use", "q*", "-k", "1-3"]) == 0
    assert "3-class model has the least BIC. It is the largest" in capsys.readouterr().out
    assert main(["fit", file, "--use", "q*", "-k", "3", "--outcome", "score"]) == 0
    assert "Distal outcomes" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--covariate", "x"], "needs --method lca"),
        (["--method", "kmodes", "--outcome", "ill"], "need the probabilities"),
        (["--method", "lca", "--view", "2"], "give --use"),
        (["--method", "lca", "--covariate", "x", "--outcome", "x"], "'x' cannot be a covariate"),
    ],
)
def test_flags_that_do_not_go_together_are_named(file, flags, message, capsys):
    assert main(["fit", file, *flags]) == 1
    assert message in capsys.readouterr().err


def test_the_profile_plot_has_a_line_for_each_item():
    frame = survey(300)[ITEMS]
    figure = plots.profile(LatentClassAnalysis(2, random_state=0).fit(frame))
    assert {f"{item}: yes" for item in ITEMS} <= {text.get_text() for text in figure.axes[0].texts}
    with pytest.raises(InputError, match="LatentClassAnalysis"):
        plots.profile(KModes(2).fit(frame))
