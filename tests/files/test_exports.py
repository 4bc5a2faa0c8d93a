"""Generated files in the layouts of the survey tools."""

import csv
import io
import json
import random

import pytest
import xlsxwriter

from chainmodes._files import Variable

SCALE = ["Agree", "Neutral", "Disagree"]


def when(rng):
    return f"2026-03-{rng.randint(10, 28)} {rng.randint(10, 23)}:{rng.randint(10, 59)}:00"


def box(rng, text, otherwise=""):
    return rng.choice([text, otherwise])


QUALTRICS = ["StartDate", "Status", "Finished", "ResponseId", "wave", "Q1", "Q2_1", "Q2_2"]
QUESTIONS = ["Start Date", "Response Type", "Finished", "Response ID", "wave", "How old\nare you?"]
QUESTIONS += ["Rate it - Price", "Rate it - Taste"]
IMPORT_IDS = [json.dumps({"ImportId": name}, separators=(",", ":")) for name in QUALTRICS]


def qualtrics(rng, i):
    return [when(rng), "IP Address", "True", f"R_{i:x}z", "a", rng.randint(18, 80), *rng.choices(SCALE, k=2)]


# For each tool: its header rows, a maker of rows, and the names to expect if not those of the first row.
LAYOUTS = {
    "Qualtrics": ([QUALTRICS, QUESTIONS, IMPORT_IDS], qualtrics, None),
    "Qualtrics without its third row": ([QUALTRICS, QUESTIONS], qualtrics, None),
    "Qualtrics with older ids": (
        [QUALTRICS, [*QUALTRICS[:5], *QUESTIONS[5:]], [str({"ImportId": name}) for name in QUALTRICS]],
        qualtrics,
        None,
    ),
    "SurveyMonkey": (
        [
            [
                "Respondent ID",
                "Collector ID",
                "Start Date",
                "Email Address",
                "Smoke?",
                "Pets?",
                "",
                "",
                "Why?",
            ],
            ["", "", "", "", "Response", "Cat", "Dog", "Other (please specify)", "Open-Ended Response"],
        ],
        lambda rng, i: [
            *(114 * 10**9 + i, 4501, when(rng), "", box(rng, "Yes", "No"), box(rng, "Cat"), box(rng, "Dog")),
            *("", box(rng, f"Reason {i}")),
        ],
        [
            *("Respondent ID", "Collector ID", "Start Date", "Email Address", "Smoke?", "Pets?: Cat"),
            *("Pets?: Dog", "Pets?: Other (please specify)", "Why?"),
        ],
    ),
    "SurveyMonkey, only tick boxes": (
        [["Respondent ID", "Travel?", "", ""], ["", "Bus", "Car", "Van"]],
        lambda rng, i: [10**11 + i, box(rng, "Bus"), box(rng, "Car"), box(rng, "Van")],
        ["Respondent ID", "Travel?: Bus", "Travel?: Car", "Travel?: Van"],
    ),
    "Google Forms": (
        [["Timestamp", "Which pets?", "Rate it [Price]", "Rate it [Taste]", "Anything else?"]],
        lambda rng, i: [f"{when(rng)} PM GMT+1", box(rng, "Cat, Dog", "Cat"), *rng.choices(SCALE, k=2), ""],
        None,
    ),
    "LimeSurvey": (
        [
            [
                "id",
                "submitdate",
                "lastpage",
                "startlanguage",
                "seed",
                "G01Q01[SQ001]",
                "G01Q01[other]",
                "G01Q02",
            ]
        ],
        lambda rng, i: (
            [i + 1, when(rng), 2, "en", rng.randrange(10**9), box(rng, "Yes", "No"), "", rng.choice(SCALE)]
            if i % 4
            else [i + 1, "", "", "en", rng.randrange(10**9), "N/A", "", ""]
        ),
        None,
    ),
    "REDCap": (
        [["record_id", "redcap_event_name", "redcap_repeat_instance", "age", "race___1", "form_complete"]],
        lambda rng, i: [
            i // 2 + 1,
            f"visit_{i % 2}_arm_1",
            "",
            *([rng.randint(18, 80), 1, 2] if i % 2 else [""] * 3),
        ],
        None,
    ),
    "Typeform": (
        [["#", "Do you cook?", "Pasta", "Rice", "Soup", "Other", "Start Date (UTC)", "Network ID", "Tags"]],
        lambda rng, i: [
            *(f"{rng.getrandbits(90):x}", rng.randint(0, 1), box(rng, "Pasta"), box(rng, "Rice")),
            *(box(rng, "Soup"), "", when(rng), f"{rng.getrandbits(40):x}", ""),
        ],
        None,
    ),
    "Typeform, mostly tick boxes": (
        [["#", *"ABCDEFGH", "Pasta", "Rice", "Soup", "Submit Date (UTC)"]],
        lambda rng, i: [
            f"{rng.getrandbits(90):x}",
            *(box(rng, text) for text in [*"ABCDEFGH", "Pasta", "Rice", "Soup"]),
            when(rng),
        ],
        None,
    ),
}


def as_text(rows):
    buffer = io.StringIO()
    csv.writer(buffer).writerows(rows)
    return buffer.getvalue()


def export(tool, n_rows):
    headers, make_row, _ = LAYOUTS[tool]
    rng = random.Random(n_rows)
    return [*headers, *(make_row(rng, i) for i in range(n_rows))]


@pytest.mark.parametrize("tool", LAYOUTS)
@pytest.mark.parametrize("n_rows", [5, 12, 400])
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_header_is_found(save, read, tool, n_rows, suffix):
    rows = export(tool, n_rows)
    path = save(as_text(rows), f"export.{suffix}", "utf-8-sig")
    if suffix == "xlsx":
        with xlsxwriter.Workbook(path) as book:
            sheet = book.add_worksheet()
            for number, row in enumerate(rows):
                for column, cell in enumerate(row):
                    (sheet.write_string if isinstance(cell, str) else sheet.write)(number, column, cell)
    cells = read(path).cells
    assert (cells.columns, cells.height) == (LAYOUTS[tool][2] or rows[0], n_rows)


@pytest.mark.parametrize("tool", [tool for tool in LAYOUTS if "Qualtrics" in tool])
def test_second_row_of_qualtrics_holds_the_questions(save, read, tool):
    codebook = read(save(as_text(export(tool, 30)))).codebook
    assert codebook["Q1"] == Variable(question="How old are you?")
    assert codebook["Q2_2"] == Variable(question="Rate it - Taste")
    assert "wave" not in codebook


def test_column_added_to_a_qualtrics_export_leaves_the_questions(save, read):
    rows = [[*row, "" if i else "remarks"] for i, row in enumerate(export("Qualtrics", 30))]
    assert read(save(as_text(rows))).codebook["Q1"] == Variable(question="How old are you?")


def test_choices_know_their_question(save, read):
    assert read(save(as_text(export("SurveyMonkey", 30)))).codebook == {
        f"Pets?: {choice}": Variable(group="Pets?", choice=choice)
        for choice in ["Cat", "Dog", "Other (please specify)"]
    }


def test_tidied_name_remembers_its_spelling(save, read):
    assert read(save("Pick all.   - None,b\nx,1\n")).codebook == {
        "Pick all. - None": Variable(header="Pick all.   - None")
    }


def test_units_are_not_questions(save, read):
    batch = read(save("height,weight,age\ncm,kg,years\n" + "".join(f"17{i},6{i},3{i}\n" for i in range(10))))
    assert (batch.cells.shape, batch.codebook) == ((10, 3), {})


@pytest.mark.parametrize("tool", ["Qualtrics", "SurveyMonkey"])
def test_exports_joined_end_to_end(save, read, tool):
    waves = [as_text(export(tool, n_rows)).encode("utf-8-sig") for n_rows in (40, 30)]
    assert read(save(b"".join(waves))).cells.height == 70


@pytest.mark.parametrize(
    ("name", "n_rows", "second_name"), [("header-repeat", 60, "ResponseSet"), ("cp949-header", 300, "성별")]
)
def test_awkward_exports(data_folder, read, name, n_rows, second_name):
    cells = read(data_folder / "exports" / f"{name}.csv").cells
    assert (cells.height, cells.columns[1]) == (n_rows, second_name)
