"""What single columns mean, each rule beside its near misses."""

import json

import numpy as np
import polars as pl
import pytest

from chainmodes import InputError
from chainmodes._table import ColumnOptions, Table
from chainmodes._table.people import REASONS
from chainmodes._table.storage import schema_document

RNG = np.random.default_rng(0)
N = 240


def table_of(columns, **options):
    cycled = {name: [cells[i % len(cells)] for i in range(N)] for name, cells in columns.items()}
    return Table.from_frame(
        pl.DataFrame({**cycled, "anchor": ["a", "b"] * (N // 2)}), ColumnOptions(**options)
    )


def column_of(cells, name="x", **options):
    return table_of({name: list(cells)}, **options).schema.columns[0]


SCALES = [
    "Strongly disagree|Disagree|Somewhat disagree|Neither|Somewhat agree|Agree|Strongly agree",
    "Disagree strongly|Disagree a little|Neutral|Agree a little|Agree strongly",
    "Very dissatisfied|Dissatisfied|Neutral|Satisfied|Very satisfied",
    "Extremely unlikely|Somewhat unlikely|Somewhat likely|Extremely likely",
    "Not at all useful|Slightly useful|Moderately useful|Very useful|Extremely useful",
    "Not at all important|Not very important|Somewhat important|Very important",
    "Not at all difficult|Somewhat difficult|Very difficult",
    "Not at all interested|Slightly interested|Very interested",
    "Very difficult|Difficult|Easy|Very easy",
    "Strongly oppose|Somewhat oppose|Somewhat support|Strongly support",
    "Very uncomfortable|Somewhat uncomfortable|Somewhat comfortable|Very comfortable",
    "Never|Rarely|Sometimes|Often|Always",
    "Never|Monthly|Weekly|Daily",
    "Poor|Fair|Good|Very good|Excellent",
    "Low|Medium|High",
    "전혀 그렇지 않다|그렇지 않다|보통이다|그렇다|매우 그렇다",
    "전혀 그렇지 않다|별로 그렇지 않다|약간 그렇다|매우 그렇다",
    "매우 불만족|불만족|보통|만족|매우 만족",
    "매우불만족|약간불만족|보통|약간만족|매우만족",
    "전혀 동의하지 않는다|동의하지 않는다|보통이다|동의한다|매우 동의한다",
    "전혀 중요하지 않다|중요하지 않은 편이다|중요한 편이다|매우 중요하다",
    "전혀 안 함|가끔|자주|항상",
    "Sehr unzufrieden|Eher unzufrieden|Eher zufrieden|Sehr zufrieden",
    "Stimme überhaupt nicht zu|Stimme eher nicht zu|Teils/teils|Stimme eher zu|Stimme voll und ganz zu",
    "Pas du tout d'accord|Plutôt pas d'accord|Plutôt d'accord|Tout à fait d'accord",
    "Totalmente en desacuerdo|En desacuerdo|De acuerdo|Totalmente de acuerdo",
    "Never|Less than once a month|2-3 times a month|Once a week|4-6 times a week|Almost daily|Every day",
    "Rarely|Every 2-3 months|Once or twice a month|A few times a week|More than once a day",
    "전혀 안 함|거의 안 함|3개월에 1회|월 1~2회|주 1~2회|주 3회 이상|거의 매일",
    "① 전혀 아니다|② 아니다|③ 보통이다|④ 그렇다|⑤ 매우 그렇다",
    "1점|2점|3점|4점|5점",
    "1 star|2 stars|3 stars|4 stars",
    "Not at all likely0|1|2|3|Extremely likely4",
    "1 - Not at all|2|3|4|5 - Very much",
    "Strongly disagree (1)|Disagree (2)|Agree (3)|Strongly agree (4)",
    "1. 매우 불만족|2. 불만족|3. 만족|4. 매우 만족",
]
RANGES = [
    "Under 18|18-24|25–34|35 to 99|100+",
    "Less than $9,999|$10,000 to $49,999|$50,000 to $74,999|$100,000 or more",
    "<25k|25-50k|50k-100k|>100k",
    "unter 900 €|900 bis 1.500 €|1.500 bis 10.000 €",
    "None|1|2|3-5|6 or more",
    "10대|20대|30대|60대 이상",
    "200만원 미만|200~300만원|300~1000만원|1000만원 이상",
    "$5|$10|$20",
    "Less than 6 months|6-12 months|1-2 years|More than 2 years",
]


@pytest.mark.parametrize("scale", SCALES + RANGES)
def test_scales_are_put_in_order(scale):
    steps = scale.split("|")
    column = column_of(RNG.permutation([*steps, "Don't know"]).tolist())
    assert (column.kind, column.levels, column.blanks) == ("ordinal", tuple(steps), ("Don't know",))
    assert column.is_rating == (scale in SCALES)


@pytest.mark.parametrize(
    "levels",
    [
        "Agree|Disagree|Pizza",
        "Yes|No|Don't know",
        "s|m|l",
        "Very spicy|Mildly sweet|Sour",
        "Neutral|Democrat|Independent",
        "1. Bus|2. Car|3. Train",
        "2-1|3-0|1-1",
        "10-30|20-40|50-60",
        "Weekday|Weekend|Holiday",
        "Daily Mail|Weekly Standard|The Times",
        "월요일|매주 화요일|주말",
        "Room 1|Room 2|Hall 3",
        "Route 66|Galaxy S9+|Pixel 7",
    ],
)
def test_words_that_only_resemble_a_scale_stay_nominal(levels):
    column = column_of(levels.split("|"))
    assert (column.kind, len(column.levels)) == ("nominal", 3)


@pytest.mark.parametrize(
    ("cells", "blanks"),
    [
        ([1, 2, 3, 4, 5, -99], [-99]),
        ([1, 2, 3, 4, 5, 8, 9], [8, 9]),
        ([1, 2, 3, -1], [-1]),
        ([*range(11), 98, 99], [98, 99]),
        ([*range(18, 100), 999], [999]),
        ([*RNG.normal(size=N - 1), -999.0], [-999]),
        ([*RNG.lognormal(10, 1, N - 2), -9.0, -99.0], [-9, -99]),
        (["Yes", "No", "N/A"], ["N/A"]),
        (["Agree", "Disagree", "NA"], ["NA"]),
        (["1", "2", "3", "4", "Don't know"], ["Don't know"]),
        ([*range(18, 80), 99], []),
        ([*range(100, 990, 7), 999], []),
        ([99, 199, 299, 999], []),
        ([9.99, 19.99, 49.99, 999.0], []),
        ([-1, 0, 1], []),
        ([-1, 1], []),
        ([*range(-60, 60), -99], []),
        ([0, 1, 2, 3, 4, 9], []),
        (["NA", "EU", "APAC"], []),
        (["NA", "Europe", "Asia"], []),
        (["None", "Some", "Plenty"], []),
    ],
)
def test_codes_for_a_blank_and_values_that_are_none(cells, blanks):
    assert set(column_of(cells).blanks) == set(blanks)


@pytest.mark.parametrize("kind", ["as-is", "nominal"])
def test_a_code_can_be_kept(kind):
    assert 99 in column_of([1, 2, 3, 99], kinds={"x": kind}).levels
    assert "N/A" in column_of(["Yes", "No", "N/A"], kinds={"x": kind}).levels


FIRST, LAST = (
    ["Maria", "James", "Ngozi", "Wei", "Sarah", "Tariq", "Emma", "Kofi"],
    ["Okafor", "Smith", "Lindqvist", "Chen", "Haddad"],
)
RARE_NAMES = [
    f"{first} {last}"
    for first in ("Ngozi", "Tariq", "Kofi", "Ines")
    for last in ("Okafor", "Haddad", "Berg", "Oz")
]
PEOPLE = {
    "e-mail": ("x", [f"user{i}@example.org" for i in range(3)]),
    "e-mail in some rows": ("x", ["none", *(f"user{i}@example.org" for i in range(30))]),
    "phones": ("x", [f"(555) 010-{i:04}" for i in range(20)]),
    "international phones": ("x", [f"+4915501{i:05}" for i in range(20)]),
    "Korean phones": ("x", [f"010-0000-{i:04}" for i in range(20)]),
    "phones as numbers": ("mobile", [5550100000 + 37 * i for i in range(10)]),
    "national numbers": ("x", [f"900-12-{i:04}" for i in range(20)]),
    "names": ("x", [f"{first} {last}" for first in FIRST for last in LAST]),
    "surnames first": ("x", [f"{last}, {first}" for first in FIRST for last in LAST]),
    "Korean names": ("x", [a + b for a in "김이박최" for b in ("민준", "서연", "지우", "하은")]),
    "names by heading": ("Customer Name", RARE_NAMES),
    "a few staff": ("Account Owner", ["Dana Fox", "Raj Mehta", "Bob Stone"]),
    "a few Korean staff": ("담당자", ["김철수", "이영희", "박민수"]),
    "masked numbers": (
        "x",
        [f"010-****-{i:04}" for i in range(10)] + [f"90010{i}-1******" for i in range(10)],
    ),
    "profiles": ("x", [f"https://www.linkedin.com/in/example-{i}" for i in range(20)]),
    "names on a bill": ("Billing Name", RARE_NAMES),
    "Korean recipients": ("수취인명", ["김민준", "이서연", "박지우"]),
    "logins": ("아이디", [f"kim{i}" for i in range(40)]),
    "medical records": ("MRN", list(range(100_000, 100_050))),
    "first names": ("firstName", FIRST),
    "customer numbers": ("customer_id", list(range(1000, 1010))),
    "customer codes": ("CustomerID", [f"C-{i}" for i in range(40)]),
    "streets": ("address", [f"{i} Elm Street, Springfield" for i in range(1, 40)]),
}
CITIES = "New York|San Jose|Santa Barbara|St Paul|Los Angeles|Fort Worth|El Paso"
CITIES += "|Las Vegas|Boston|Austin|Denver|Tulsa|Omaha|Charlotte"
THINGS = {
    "cities": ("city name", CITIES.split("|")),
    "countries": ("name", "France|South Korea|New Zealand|Chad|Jordan|Peru|Georgia".split("|")),  # noqa: SIM905
    "products": (
        "product_name",
        [f"{a} {b}" for a in ("Green", "Black", "Iced", "Mint") for b in ("Tea", "Latte", "Soda", "Mix")],
    ),
    "Korean districts": (
        "x",
        [
            "강남구",
            "서초구",
            "송파구",
            "강동구",
            "강서구",
            "양천구",
            "정선군",
            "고양시",
            "안산시",
            "김포시",
            "오산시",
            "이천시",
            "안양시",
        ],
    ),
    "who owns a home": ("home owner", ["yes", "no", "with a mortgage"]),
    "teams": ("assigned to", ["Billing", "Field sales", "Support"]),
    "who has a phone": ("phone", ["yes", "no", "unknown"]),
    "makes of phone": ("mobile", ["Galaxy S21", "iPhone 13", "Pixel 7"]),
    "ways to make contact": ("contact", ["email", "phone", "post"]),
    "shops": ("store_id", list(range(1, 30))),
    "income bands": ("x", ["10000-19999", "20000-49999", "50000-99999"]),
    "prices of about a million": ("x", RNG.integers(1_000_000, 1_090_000, N).tolist()),
}


@pytest.mark.parametrize(("name", "cells"), PEOPLE.values(), ids=PEOPLE.keys())
@pytest.mark.parametrize("all_categorical", [False, True])
def test_details_of_people_are_left_out_however_often_they_repeat(name, cells, all_categorical):
    table = table_of({name: cells}, all_categorical=all_categorical)
    assert table.schema.columns[0].reason in REASONS
    told = json.dumps([schema_document(table.schema), table.notices], ensure_ascii=False)
    assert not any(str(cell) in told for cell in cells)


@pytest.mark.parametrize(("name", "cells"), THINGS.values(), ids=THINGS.keys())
def test_things_are_not_people(name, cells):
    assert not column_of(cells, name).reason


def test_a_bare_name_is_personal_beside_other_details_of_people():
    assert left_out({"name": RARE_NAMES, "x": PEOPLE["phones"][1]}) == {"name", "x"}


def test_an_address_among_answers_reaches_no_model():
    table = table_of({"how": ["Post", "Phone"] * 50 + ["write to a@example.org", "Write to A@example.org"]})
    assert "example" not in json.dumps(schema_document(table.schema))


def test_a_kind_brings_back_a_personal_column():
    assert len(column_of(range(10), "customer_id", kinds={"customer_id": "nominal"}).levels) == 10


def left_out(columns, **options):
    return {column.name for column in table_of(columns, **options).schema.columns if column.reason}


SECONDS = RNG.lognormal(5, 1, N).round(1).tolist()


@pytest.mark.parametrize(
    "names",
    [
        ["Duration (in seconds)", "UserLanguage", "Progress", "Status", "Q3_First Click", "Q9_Browser"],
        ["lastpage", "startlanguage", "seed", "interviewtime", "groupTime12"],
        ["Collector ID", "Custom Data 1", "Time Spent"],
        ["_submission_time", "_validation_status", "_status", "duration"],
    ],
)
def test_the_columns_of_survey_tools_are_left_out(names):
    columns = dict.fromkeys(names, SECONDS)
    assert left_out(columns) == set(names)
    assert left_out(columns, use=[names[0], "anchor"]) == set(names[1:])


def test_the_same_names_in_another_table_are_answers():
    assert not left_out(
        {"duration": SECONDS, "status": ["open", "won"], "browser": ["a", "b"], "click_count": SECONDS}
    )


def test_a_weight_draws_a_notice_but_a_body_weight_is_an_answer():
    factors = RNG.lognormal(-0.05, 0.3, N).tolist()
    table = table_of({"weight": factors, "final_wt": SECONDS})
    assert [column.kind for column in table.schema.columns[:2]] == ["ignored"] * 2
    assert "--weight" in table.notices[1]
    assert not left_out({"weight": RNG.normal(70, 9, N).tolist(), "wt": RNG.uniform(1.5, 5, N).tolist()})


def test_patterns_choose_columns_and_a_name_prevails():
    columns = {name: [1, 2, 3] for name in ("Q1", "Q2_1", "Q2_2", "Q2_10", "Why? [a*]")}
    assert left_out(columns, use=["Q2_?", "Why? [a*]"]) == {"Q1", "Q2_10", "anchor"}
    assert left_out(columns, profile=["Q2_*"]) == {"Q2_1", "Q2_2", "Q2_10"}
    schema = table_of(columns, kinds={"Q2_1": "ratio", "Q2_*": "nominal"}).schema
    assert [column.kind for column in schema.columns[:4]] == ["ordinal", "ratio", "nominal", "nominal"]
    with pytest.raises(InputError, match=r"no column 'Q3_\*'"):
        table_of(columns, use=["Q3_*"])


OWN_WORDS = [f"the parcel came {n} days late" for n in range(30)]


@pytest.mark.parametrize(
    ("name", "stock", "is_left_out"),
    [
        ("Q9", ["No", "None", "Thanks!", "없음"], True),
        ("Any other comments?", ["Keep it up", "Love it"], True),
        ("Why did you leave?", ["It cost too much", "I moved away", "No time"], False),
    ],
)
def test_comments_are_free_text_however_many_had_nothing_to_say(name, stock, is_left_out):
    column = column_of([*OWN_WORDS, *stock * N][:N], name)
    assert (column.reason == "looks like free text") == is_left_out


@pytest.mark.parametrize(
    ("name", "cells", "is_left_out"),
    [
        ("x", ["2026-01", "2026-02", "2026-03"], True),
        ("x", ["Jan 2026", "February 2026"], True),
        ("x", ["2026-Q1", "Q2 2026"], True),
        ("청구년월", [202601, 202602], True),
        ("x", [f"{n % 24}:{n % 60:02}" for n in range(100)], True),
        ("생년월일", [850101 + 10_000 * (n % 14) + n % 27 for n in range(100)], True),
        ("dob", [f"{n % 20:02}03{10 + n % 17}" for n in range(100)], True),
        ("product", [202601, 202602], False),
        ("slot", ["9:00", "12:30", "18:00"], False),
        ("season", ["2019-20", "2020-21"], False),
    ],
)
def test_periods_and_times_of_day_are_left_out_as_dates_are(name, cells, is_left_out):
    assert (column_of(cells, name).reason == "holds dates or times") == is_left_out


def test_made_up_tokens_are_identifiers_however_often_they_repeat():
    tokens = [f"cus_{RNG.bytes(10).hex()}" for _ in range(40)]
    assert column_of(tokens).reason == "looks like an identifier"
    assert not column_of([f"KETTLE-{n:06}" for n in range(40)]).reason


def test_the_results_of_an_earlier_fit_are_not_fitted_again():
    results = {"cluster": [0, 1, 2], "cluster_name": ["a", "b"], "cluster_confidence": [0.5, 0.9, 0.7]}
    answers = {"segment": ["retail", "trade"], "maths": [1, 2, 3], "maths_confidence": [1, 2]}
    assert {column.name for column in table_of(results | answers).schema.used} == {*answers, "anchor"}


def test_amounts_that_cannot_be_read_draw_a_notice():
    (notice,) = table_of({"revenue": [f"${n / 10}M" for n in range(10, 50)]}).notices
    assert "'$4.9M' cannot be read as numbers" in notice


@pytest.mark.parametrize(
    ("name", "kind"), [("region", "nominal"), ("거주 지역", "nominal"), ("years in region", "interval")]
)
def test_numbered_places_are_codes(name, kind):
    assert column_of(range(1, 18), name).kind == kind
    assert column_of(range(1, 6), name).kind == "ordinal"


@pytest.mark.parametrize(
    ("name", "cells"), [("month", ["2026-01", "2026-02"]), ("account owner", ["Raj Mehta", "Bob Stone"])]
)
def test_periods_and_staff_come_back_when_they_are_named(name, cells):
    assert column_of(cells, name).reason and column_of(cells, name, use=[name]).kind == "nominal"
