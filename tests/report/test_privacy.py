"""A report is for sending on."""

import re

import numpy as np
import pandas as pd
import pytest
from planted import planted

from chainmodes import KModes, KPrototypes
from chainmodes._command import main

PLACES = np.array(["North", "South", "East", "West", "Centre"])


@pytest.fixture(scope="module")
def frame():
    """Two large groups, and three rows that are like nobody else."""
    codes, truth, _ = planted(120, 4, 2, noise=0.1)
    common = pd.DataFrame(PLACES[codes], columns=list("abcd")).assign(income=1000.5 + 500 * truth)
    few = pd.DataFrame({name: [f"Secret {name}"] * 3 for name in "abcd"}).assign(income=876.0)
    return pd.concat([common, few], ignore_index=True)


def words_of(path):
    return re.sub(r"<path [^>]*>", "", path.read_text())


@pytest.mark.parametrize("weight", [None, 5.5])
@pytest.mark.parametrize("has_table", [False, True])
def test_nothing_is_said_of_fewer_than_five_real_rows(frame, weight, has_table, tmp_path):
    weights = weight and np.where(frame.income == 876, weight, 1)
    init = frame.iloc[[(frame.income == 1000.5).argmax(), frame.income.argmax(), -1]]
    model = KPrototypes(3, init=init, n_init=1).fit(frame, survey_weight=weights)
    own = str(model.describe())
    assert "Secret a" in own
    assert "876" in own
    table = {"X": frame, "survey_weight": weights} if has_table else {}
    page = words_of(model.report(path=tmp_path / "r.html", **table))
    assert not re.search("Secret|876", page)
    assert "Too few rows to describe." in page
    assert (
        page.count(">–<")
        == page.count("<tr><th") - page.count("<tr><th><th") - page.count('<tr><th class="q') - 1
    )


def test_a_counted_row_stands_for_so_many_people(frame, tmp_path):
    model = KPrototypes(3, random_state=0).fit(frame, sample_weight=np.where(frame.income == 876, 20, 1))
    assert "Secret a" in words_of(model.report(path=tmp_path / "r.html"))


def test_a_span_does_not_quote_a_rare_level(tmp_path):
    ranks = ["Clerk", "Officer", "Bishop", "Manager", "Director"]
    frame = pd.DataFrame(
        {"rank": ranks[:2] * 30 + ["Bishop"] * 2 + ranks[3:] * 20, "x": ["p"] * 60 + ["q"] * 42}
    )
    model = KModes(2, kinds={"rank": ranks}, column_weights={"x": 9}, random_state=0).fit(frame)
    assert "Bishop or more" in str(model.describe())
    assert "Bishop" not in words_of(model.report(path=tmp_path / "r.html"))


@pytest.mark.filterwarnings("ignore:In .hobbies")
def test_a_choice_that_few_made_stays_out(tmp_path):
    rng = np.random.default_rng(0)
    groups = [["Chess", "Reading", "Coding"], ["Running", "Rowing", "Hiking"]]
    hobbies = [
        ", ".join(rng.permutation(groups[i % 2])[:2]) + ", Secret" * (i in (0, 2, 4, 6)) for i in range(60)
    ]
    model = KModes(2, random_state=0).fit(pd.DataFrame({"hobbies": hobbies, "x": ["p", "q"] * 30}))
    page = words_of(model.report(path=tmp_path / "r.html"))
    assert "hobbies: Chess" in page
    assert "Secret" not in page


def test_real_rows_and_skipped_lines_stay_out(frame, tmp_path):
    table = frame.assign(a=frame.a.mask(frame.index == 122, "SECRET A"))
    source, page = tmp_path / "export.csv", tmp_path / "r.html"
    source.write_text(f"Export by ann@example.org\n\n{table.to_csv(index=False)}\nChecked by Bob's team\n")
    command = ["fit", str(source), "-k", "2", "--report", str(page)]
    assert main(command) == 0
    assert not re.search("(?i)example.org|Bob|secret|Typical rows", words_of(page))
    assert "Skipped" in words_of(page)
    assert main([*command, "--typical-rows"]) == 0
    assert words_of(page).count("Typical rows") == 2
