import numpy as np
import pandas as pd
import pytest

from chainmodes import KPrototypes
from chainmodes._engines import SERIAL
from chainmodes._sources import source_of
from chainmodes._table import read_frame

ODD_NAME = 'Say "when"; DROP TABLE {0} -- it\'s =1'
ODD_LEVELS = ["=1+1", 'O\'Brien "Bob"', "a*", "ab?", "<r>x</r>", "Zürich", "서울", "1-2", "007", "50%_"]
PETS = ["Cat", "Dog", "Fish"]
SOURCES = ["News", "News, local", "Friends", "Radio"]
RATING = ["Strongly disagree", "Disagree", "Neutral", "Agree", "Strongly agree"]


def export(n_rows, seed):
    """A generated survey as a tool would save it: every cell is text, in each form that a column can take."""
    rng = np.random.default_rng(seed)
    group = rng.integers(3, size=n_rows)

    def answers(levels, blanks=0.05):
        leaning = (group * len(levels) // 3 + rng.integers(1 + len(levels) // 3, size=n_rows)) % len(levels)
        picks = np.where(rng.random(n_rows) < 0.45, rng.integers(len(levels), size=n_rows), leaning)
        return np.where(rng.random(n_rows) < blanks, "", np.array(levels)[picks]).astype(object)

    def numbers(middle, step, pattern, blank=""):
        values = middle + step * (group + rng.normal(size=n_rows))
        return np.where(rng.random(n_rows) < 0.05, blank, [pattern.format(value) for value in values])

    def ticks(choices):
        chances = 0.25 + 0.45 * (group[:, None] == np.arange(len(choices)))
        return (rng.random(chances.shape) < chances) & (rng.random((n_rows, 1)) > 0.08)

    plan, days = answers(["basic", "plus", "pro"], 0), (300 * (group + rng.normal(size=n_rows))).astype(int)
    columns = {
        "email": [f"person{i}@example.com" for i in range(n_rows)],
        ODD_NAME: answers(ODD_LEVELS),
        "owner": answers(["Yes", "YES", " yes", "No", "no", "Unsure"]),
        "genotype": answers(["AA", "Aa", "aa"]),
        "likes it": answers(RATING),
        "score": answers(list("12345")),
        "spend": numbers(2000, 400, "${:,.2f}", "N/A"),
        "balance": [
            "$ -" if abs(v) < 30 else f"${v:,.2f}" if v > 0 else f"(${-v:,.2f})" if i % 2 else f"${-v:,.2f}-"
            for i, v in enumerate(map(float, numbers(-700, 600, "{:.2f}", "0")))
        ],
        "food": [
            (f"{v}만 원", f"{v}0,000원", f"{v}0000")[i % 3]
            for i, v in enumerate(numbers(40, 8, "{:.0f}", "50"))
        ],
        "height": numbers(160, 9, "{:.0f}cm"),
        "age": numbers(45, 7, "{:.0f}", "-99"),
        "joined": (pd.Timestamp("2020-06-01") + pd.to_timedelta(days, "D")).strftime("%d/%m/%Y"),
        **{f"Pets? - {pet}": np.where(each, pet, "") for pet, each in zip(PETS, ticks(PETS).T, strict=True)},
        "Heard from": [", ".join(np.array(SOURCES)[row]) for row in ticks(SOURCES)],
    }
    columns["height"] = [
        f"{int(h[:-2]) / 100} m" if h and i % 9 == 0 else h for i, h in enumerate(columns["height"])
    ]
    plan[:2] = "secret"
    columns |= {f"plan_{p}": (plan == p).astype(int).astype(str) for p in ("basic", "plus", "pro", "secret")}
    columns["Pets? - secret"] = np.where(np.arange(n_rows) < 3, "secret", "")
    columns[ODD_NAME][:3] = "a secret that three people share"
    return pd.DataFrame(columns)


@pytest.fixture(scope="session")
def awkward(tmp_path_factory):
    """The folder with `first.csv` and `second.csv`, and a model of the first. The second has surprises."""
    folder, second = tmp_path_factory.mktemp("awkward"), export(300, 1)
    second.loc[:9, ODD_NAME] = ["never seen", "a", "abc", "ZÜRICH", "  서울 ", "7", "50", "*", "=1+1", "A*"]
    second.loc[10:13, "likes it"] = ["AGREE", "agree ", "Maybe", "strongly AGREE"]
    second.loc[14:16, "Heard from"] = ["Television", "Radio,Friends", "Television, Radio"]
    second.loc[17:19, "age"] = ["18", "45.5", "90"]
    second.loc[21:23, "joined"] = ["3 Feb 2022", "March 14, 2020", "2021-7-24 10:30"]
    second.loc[24:26, "Pets? - Cat"] = ["No", "x", "?"]
    second.loc[27, ["plan_basic", "plan_plus", "plan_pro"]] = ["1", "1", "0"]
    second.loc[28:29, "height"] = ["1.9 m", "150"]
    second.loc[31:32, "owner"] = ["No\xa0", "\tYes"]
    second.loc[20, second.columns[1:]] = ""
    export(600, 0).to_csv(folder / "first.csv", index=False)
    second.to_csv(folder / "second.csv", index=False)
    with pytest.warns(match="email"):
        return folder, KPrototypes(3, kinds={"joined": "interval"}, random_state=0).fit(folder / "first.csv")


@pytest.fixture(scope="session")
def totals_of():
    """Each row's points, as Python reads its cells. A misread cell seldom changes a label, but shows here."""

    def totals_of(tool, table):
        card = tool._card

        def add_up(frame, threads):
            (rows,) = card.schema.encode(read_frame(frame, card.schema.kinds_of))
            pairs = zip(card.items, card.tables, strict=True)
            return card.start + sum(points[item.of(rows)] for item, points in pairs)

        return source_of(table, card.schema).per_row(add_up, SERIAL).tolist()

    return totals_of


@pytest.fixture(scope="session", params=[5, None], ids=["five", "all"])
def tool(awkward, request):
    folder, model = awkward
    return model.typing_tool(folder / "first.csv", request.param)
