"""Titles, traits and names, as a client reads them."""

from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from planted import planted

from chainmodes import ChainMixture, KModes, KPrototypes
from chainmodes._describe.conditions import cut_points
from chainmodes._describe.titles import titles_of
from chainmodes._methods.centres import Remark
from chainmodes._report.profiles import heat_rows
from chainmodes._report.text import _cluster_lines
from chainmodes._table import Column, Kind

pytestmark = pytest.mark.filterwarnings("ignore:In .* reads a column as it stands")
AGREEMENT = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]
DISHES = "Which of these side dishes are served at your dinner? Please select all that apply."


def texts(names, most):
    return [title.text(most) for title in titles_of([Column(name, Kind.NOMINAL) for name in names]).values()]


def described(kinds=None, **columns):
    """The description of two clusters that the first 120 and the last 80 rows are known to form."""
    frame = pd.DataFrame(columns).assign(group=np.repeat(["g1", "g2"], [120, 80]))
    model = KPrototypes(2, kinds=kinds, column_weights={"group": 1000}, random_state=0).fit(frame)
    return model.describe()


def trait_of(cluster, column):
    return next(trait for trait in cluster.levels if column in trait.values)


@pytest.mark.parametrize(
    ("names", "most", "expected"),
    [
        (["age", 3], 20, ["age", "column 3"]),
        ([f"{DISHES} - Corn", f"{DISHES} - Rice"], 40, ["side dishes: Corn", "side dishes: Rice"]),
        (["How often do you go? [Gym]", "How often do you go? [Pool]"], 9, ["Gym", "Pool"]),
        ([f"Do you agree with the following? - I {x}" for x in ("cook", "save")], 64, ["I cook", "I save"]),
        (["Do you typically pray before the meal?"], 30, ["pray before the meal"]),
        (["Think of last year. <br>Did you ever gamble online?"], 30, ["gamble online"]),
        (["Time of the first call: hour"], 40, ["Time of the first call: hour"]),
    ],
)
def test_titles(names, most, expected):
    assert texts(names, most) == expected


@pytest.mark.parametrize(
    "template",
    [
        "How satisfied were you last year with the {} in your nearest branch?",
        "Wie zufrieden waren Sie im vergangenen Jahr mit {}",
        "satisfaction_with_the_nearest_branch_last_year_{}_score",
        "지난해가장가까운지점에서경험하신다음항목에대한만족도{}",
        "{}: how would you rate this at the branch that is nearest to you?",
    ],
)
def test_the_part_that_differs_survives(template):
    parts = ["staff", "prices", "parking"]
    for part, text in zip(parts, texts([template.format(part) for part in parts], 30), strict=True):
        assert part in text
        assert len(text) <= 30


def test_an_item_of_two_questions_keeps_its_question():
    questions = ["Which of these pies do you bake?", "Which of these cakes do you buy?"]
    names = [f"{question} - {item}" for question in questions for item in ("None", "Apple")]
    assert texts(names, 24) == [
        f"{topic}: {item}" for topic in ("pies you bake", "cakes you buy") for item in ("None", "Apple")
    ]


def test_shares_are_of_those_who_answered():
    fan = ["yes"] * 72 + ["no"] * 8 + [None] * 40 + ["no"] * 80
    description = described(fan=fan)
    trait = trait_of(description[0], "fan")
    assert (trait.share, trait.overall) == pytest.approx((0.9, 0.45))
    assert "90% vs  45%  (80 answered)" in str(description)


@pytest.mark.parametrize(
    ("scale", "high", "low"),
    [
        (AGREEMENT, "Agree or more", "Strongly disagree to Neutral"),
        ([6, 7, 8, 9, 10], "9 or 10", "6 to 8"),
        (["Under 25", "25-34", "35-44", "45-54", "55-64"], "45-64", "44 or less"),
        (
            ["0-1 months", "2-5 months", "1-2 years", "3-5 years", "Longer"],
            "3 years or more",
            "0 months to 2 years",
        ),
        (
            ["Never", "Yearly", "Monthly", "2-3 times a week", "Daily"],
            "2-3 times a week or more",
            "Never to Monthly",
        ),
    ],
)
def test_an_ordinal_column_has_spans_of_levels(scale, high, low):
    first, second = described({"q": scale}, q=scale[3:] * 60 + (scale[:3] * 27)[:80])
    assert [trait_of(cluster, "q").text() for cluster in (first, second)] == [f"q = {high}", f"q = {low}"]
    assert trait_of(first, "q").share == trait_of(second, "q").share == 1


@pytest.mark.filterwarnings("ignore:.*rows answered fewer")
def test_drop_outs_are_not_counted_and_that_is_said():
    rows = np.char.add("v", planted(300, 20)[0].astype(str)).astype(object)
    rows[:40, 1:] = None
    description = KModes(3, random_state=0).fit(pd.DataFrame(rows).add_prefix("q")).describe()
    assert description.size == 260
    assert "40 rows answered fewer" in str(description)


def test_boxes_and_choices_read_as_what_was_ticked():
    second = np.arange(200) >= 120
    question = "Which of these films have you seen? Select all that apply."
    films = {"Alien": ~second, "Brazil": second, "Casablanca": np.arange(200) % 3 == 0}
    boxes = {f"{question} - {film}": np.where(seen, film, None) for film, seen in films.items()}
    first, _ = description = described(**boxes)
    assert {trait.text() for trait in first.levels} >= {"films seen: Alien", "films seen: not Brazil"}
    assert "Alien" in first.name.split(", ")
    assert [label for label, _ in dict(heat_rows(description))[question]] == ["Alien", "Brazil"]


def test_the_box_for_none_is_not_denied():
    question, row = "Which of these desserts do you have?", np.arange(200)
    ticks = {"None": row >= 120, "Pie": (row < 120) & (row % 3 > 0), "Cake": (row < 120) & (row % 3 < 2)}
    first, second = described(**{f"{question} - {box}": np.where(t, box, None) for box, t in ticks.items()})
    assert "desserts: any" in [trait.text() for trait in first.levels]
    assert "some desserts" in first.name
    assert "no desserts" in second.name


def test_numbers_keep_their_unit():
    spend = [f"${10 + i % 50 + 1000 * (i >= 120):,}.50" for i in range(200)]
    description = described(spend=spend, load=[f"{60 + i % 20 + 30 * (i >= 120)} kg" for i in range(200)])
    assert trait_of(description[1], "load").text() == "load > 79 kg"
    assert f"spend = ${description[1].medians['spend']:.0f}" in str(description)


def test_dates_print_as_dates():
    days = np.datetime64("2020-01-01") + np.append(np.arange(120), 700 + np.arange(80))
    description = described({"joined": "interval"}, joined=days)
    assert trait_of(description[1], "joined").text() == "joined > 2020-04-29"
    assert description[1].numbers["joined"].lower in (date(2021, 12, 20), date(2021, 12, 21))
    assert description.to_dict()["clusters"][0]["typical_rows"][0]["joined"].startswith("2020-0")


def test_cuts_fall_between_clusters_and_a_mere_shift_gets_one():
    apart = np.kron(np.eye(3), np.ones(4))
    shifted = np.array([[30, 30, 20, 12, 8], [8, 12, 20, 30, 30.0]])
    assert cut_points([apart]) == [[4, 8]]
    assert [len(cuts) for cuts in cut_points([shifted, np.ones((2, 3))])] == [1, 0]


def test_a_cut_in_a_gap_is_at_the_edge_of_the_lower_cluster():
    spend = np.append(np.linspace(1000, 1400, 120), np.linspace(4000, 4400, 80))
    spend[:3] = np.nan
    assert trait_of(described(spend=spend)[0], "spend").text() == "spend ≤ 1400"


def test_every_card_cuts_a_number_at_the_same_points():
    rng = np.random.default_rng(0)
    truth = rng.integers(6, size=1500)
    frame = pd.DataFrame({"spend": rng.normal(truth, 0.8), "kind": truth.astype(str)})
    description = KPrototypes(6, column_weights={"kind": 100}, random_state=0).fit(frame).describe()
    ranges = [t.values["spend"] for c in description for t in c.levels + c.chains if "spend" in t.values]
    assert len(ranges) >= 6
    assert len({bound for bounds in ranges for bound in bounds} - {None}) <= 3


def test_names_are_words():
    rng = np.random.default_rng(0)
    is_second = np.arange(200) >= 120
    frame = pd.DataFrame(
        {"age": rng.normal(30 + 30 * is_second, 3), "spend": rng.normal(90 - 50 * is_second, 3)}
    )
    assert KPrototypes(2, random_state=0).fit(frame).cluster_names_ == [
        "high spend, younger",
        "older, low spend",
    ]
    ratings = pd.DataFrame(
        {
            item: np.take(AGREEMENT, 3 * ~is_second + rng.integers(2, size=200))
            for item in ("I cook", "I save")
        }
    )
    model = ChainMixture(2, kinds=dict.fromkeys(ratings, AGREEMENT), random_state=0).fit(ratings)
    assert model.cluster_names_ == ["agrees: I cook, I save", "disagrees: I cook, I save"]


@pytest.mark.parametrize(
    ("column", "names"),
    [
        ("Do you ever gamble?", ["gamble", "do not gamble"]),
        ("Have you been abroad?", ["have been abroad", "have not been abroad"]),
        ("Do you consider yourself to be a fan?", ["a fan", "not a fan"]),
        ("has_car", ["has car", "no car"]),
        ("Q7", ["yes: Q7", "no Q7"]),
    ],
)
def test_yes_and_no_are_said(column, names):
    assert (
        KModes(2, random_state=0).fit(pd.DataFrame({column: ["Yes"] * 9 + ["No"] * 6})).cluster_names_
        == names
    )


def test_twins_are_told_apart_at_the_start_of_their_names():
    rows = [["Offline"] * 3 + [contract] for contract in ("Monthly plan", "Yearly plan") for _ in range(30)]
    rows += [
        ["Fibre"] * 3 + [contract] for contract in ("Monthly plan", "Yearly plan", "Trial") for _ in range(20)
    ]
    init = [rows[0], rows[30], rows[-1]]
    names = KModes(3, init=init, n_init=1, column_weights=None).fit(rows).cluster_names_
    assert len({name[:6] for name in names}) == 3
    assert {name.split(",")[0].split(";")[0] for name in names} > {"Monthly plan", "Yearly plan"}


def test_a_name_does_not_claim_what_only_a_minority_has():
    codes, _, _ = planted(900, 6, 2, n_levels=12, noise=0.75)
    model = ChainMixture(2, random_state=0).fit(np.char.add("v", codes.astype(str)))
    larger, smaller = model.describe()
    assert smaller.levels[0].share < 0.5
    assert (larger.name, smaller.name) == tuple(f"leans {c.levels[0].text()}" for c in (larger, smaller))


def test_a_majority_with_nothing_of_its_own_is_the_mainstream():
    rows = np.random.default_rng(0).choice(["p", "q", "r", "s", "t"], (600, 4))
    rows[:30] = "z"
    assert ChainMixture(2, random_state=0).fit(rows).cluster_names_[0] == "mainstream"


def test_what_was_set_aside_is_said(monkeypatch, tmp_path):
    model = KModes(2, random_state=0).fit(pd.DataFrame({name: ["x", "y"] * 10 for name in ("city", "zip")}))
    monkeypatch.setattr(type(model._model.centres), "remarks", lambda _: [Remark("redundant", (0, 1))])
    sentence = "“city” and “zip” repeat each other, and count once."
    assert sentence in str(model.describe())
    assert sentence in model.report(path=tmp_path / "r.html").read_text()
    assert model.describe().to_dict()["remarks"] == [
        {"kind": "redundant", "columns": ["city", "zip"], "text": sentence}
    ]


def test_a_pair_of_long_questions_takes_two_lines_and_loses_no_word():
    first, second = (
        "Loyalty card shown at the till on the last visit",
        "Delivery chosen for the most recent order",
    )
    a, b = np.tile(["yes", "no"], 100), np.tile(["yes", "no"], 100)
    b[120:] = np.roll(b[120:], 1)
    frame = pd.DataFrame({first: a, second: b, "group": np.repeat(["g1", "g2"], [120, 80])})
    model = KModes(2, column_weights={"group": 1000}, random_state=0).fit(frame)
    cluster = model.describe()[0]
    pair = next(chain for chain in cluster.chains if "group" not in chain.values)
    text = "\n".join(_cluster_lines(replace(cluster, levels=(), chains=(pair,)), model.describe()))
    assert first in text and second in text and "\n       & " in text
