"""One table, saved in the many ways that people and programs save it."""

import csv
import gzip
import io
import random
import sys

import pytest

from chainmodes._errors import MAX_CELL_CHARACTERS, MAX_COLUMNS, InputError
from chainmodes._files import ReadOptions, read_batches, read_file, read_table

NAMES = ["region", "owns", "code", "income", "score"]
ROWS = [
    (
        ["NA", "Zürich", "São Paulo, SP"][i % 3],
        ["Yes", "No", "None", None][i % 4],
        ["007", "012"][i % 2],
        950 + 125 * i,
        i + 0.25,
    )
    for i in range(24)
]


def text_of(rows, **dialect):
    buffer = io.StringIO()
    csv.writer(buffer, **{"lineterminator": "\n", **dialect}).writerows(rows)
    return buffer.getvalue()


def with_numbers(spell):
    return [NAMES, *([*row[:3], spell(row[3]), spell(row[4])] for row in ROWS)]


TABLE = [NAMES, *ROWS]
CLEAN = text_of(TABLE)
HEADER, BODY = text_of([NAMES]), text_of(ROWS)
CONTINENTAL = str.maketrans(",.", ".,")

SAVED = {
    "clean": CLEAN,
    "semicolons": text_of(TABLE, delimiter=";"),
    "tabs": text_of(TABLE, delimiter="\t"),
    "pipes": text_of(TABLE, delimiter="|"),
    "spaces": text_of([NAMES, *([cell or "?" for cell in row] for row in ROWS)], delimiter=" "),
    "sep line": "sep=^\n" + text_of(TABLE, delimiter="^"),
    "all quoted": text_of(TABLE, quoting=csv.QUOTE_ALL),
    "spaces after delimiters": text_of(TABLE, quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "stray spaces": text_of([[f" {cell or ''}\xa0" for cell in row] for row in TABLE]),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "CR CRLF": CLEAN.replace("\n", "\r\r\n"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 7),
    "no last line end": CLEAN.rstrip(),
    "BOM": CLEAN.encode("utf-8-sig"),
    "BOM and quotes": text_of(TABLE, quoting=csv.QUOTE_ALL).encode("utf-8-sig"),
    "UTF-16": text_of(TABLE, delimiter="\t", lineterminator="\r\n").encode("utf-16"),
    "UTF-16 with no BOM": CLEAN.encode("utf-16-le"),
    "Windows-1252": CLEAN.encode("cp1252"),
    "gzip": gzip.compress(CLEAN.encode()),
    "gzip of UTF-16": gzip.compress(CLEAN.encode("utf-16")),
    "decimal commas": text_of(with_numbers(lambda n: str(n).replace(".", ",")), delimiter=";"),
    "quoted decimal commas": text_of(with_numbers(lambda n: str(n).replace(".", ","))),
    "thousands commas": text_of(with_numbers("{:,}".format)),
    "thousands points": text_of(with_numbers(lambda n: f"{n:,}".translate(CONTINENTAL)), delimiter=";"),
    "thousands spaces": text_of(with_numbers(lambda n: f"{n:,}".replace(",", "\u202f"))),
    "currency": text_of(with_numbers("${:,}".format)),
    "title": "Household survey\n\n" + CLEAN,
    "title with commas": "Survey, wave 3, final, 2024\n" + CLEAN,
    "padded title": "Household survey,,,,\nExported:,2024-01-31,,,\n,,,,\n" + CLEAN,
    "comments": "# made by a script\n# units: euro, points\n" + CLEAN,
    "row of groups": "About you,,,Money,\n" + CLEAN,
    "row of units": HEADER + ",,,EUR,points\n" + BODY,
    "three header rows": HEADER + "Where?,Do you?,Code?,How much?,How good?\nq1,q2,q3,q4,q5\n" + BODY,
    "empty rows": "\n" + HEADER + "\n" + BODY.replace("\n", "\n,,,,\n  \n", 3) + ",,,,\n\n",
    "empty columns": text_of([["", *row[:2], "", *row[2:], ""] for row in TABLE]),
    "delimiter after data rows": HEADER + BODY.replace("\n", ",\n"),
    "delimiter after the header": HEADER.replace("\n", ",\n") + BODY,
    "joined end to end": text_of([NAMES, *ROWS[:10], NAMES, *ROWS[10:]]),
    "totals": CLEAN + "Total,,,57300,282\n",
    "footnotes": CLEAN + ",,,,\nSource: a survey,,,,\nAll sums in euro\n",
    "question marks": CLEAN.replace(",,", ",?,"),
    "letter case": CLEAN.replace("Yes", "yes", 1).replace("Yes", "YES", 1),
    "separate accents": CLEAN.replace("ü", "u\u0308", 3),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_table(save, way):
    path = save(SAVED[way])
    table = read_table(path)
    assert table.columns == NAMES
    assert table.rows() == ROWS
    assert [row for batch in read_batches([path], batch_cells=15) for row in batch.values.rows()] == ROWS


def test_cells_are_as_they_came(save):
    table = read_file(save('a,,b\n Yes ,,"1,50"\nyes,,?\nYes,,2\n'))
    assert table.cells.rows() == [(" Yes ", None, "1,50"), ("yes", None, "?"), ("Yes", None, "2")]
    assert table.values.to_dict(as_series=False) == {"a": ["Yes"] * 3, "b": [1.5, None, 2]}


def test_a_long_file_and_its_start_have_the_same_cells(save):
    rows = [(i, *ROWS[i % len(ROWS)]) for i in range(6000)]
    long, short = (read_file(save(text_of([["id", *NAMES], *rows[:n]]))).cells for n in (6000, 400))
    assert long.head(400).rows() == short.rows()
    assert list(map(type, long.dtypes)) == list(map(type, short.dtypes))


def test_notes_say_how_the_file_was_read(save):
    content = "Household survey\n" + SAVED["decimal commas"].replace("Yes", "YES", 1).replace("\n", "\n\n", 2)
    assert read_file(save(content, encoding="cp1252")).notes == (
        "Read as semicolon-separated text in Windows-1252.",
        "Skipped line 1, above the table.",
        "The header is line 2.",
        "Skipped 2 empty rows.",
    )


def test_notes_give_the_numbers_of_skipped_lines_and_not_their_text(save, read):
    content = "Export by ada@example.org\n" + SAVED["row of units"] + "Total,,,57300,282\n\nAsk Ada Byron\n"
    assert read(save(content)).notes[1:] == (
        "Skipped line 1, above the table.",
        "The header is lines 2 to 3.",
        "Skipped line 30, below the table.",
        "Skipped line 28, which holds totals.",
    )


def test_korean_windows_file(save):
    rows = [("서울특별시", "남자", 31), ("부산광역시", "여자", 45), ("경기도", "여자", 28)] * 5
    table = read_table(save(text_of([("지역", "성별", "나이"), *rows]), encoding="cp949"))
    assert (table.columns, table.rows()) == (["지역", "성별", "나이"], rows)


def test_first_accent_far_down_the_file(save):
    path = save("town,n\n" + "Basel,1\n" * 40_000 + "Zürich,2\nMünchen,3\n", encoding="cp1252")
    assert read_table(path).row(-2) == ("Zürich", 2)


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(SAVED["gzip"])))
    assert read_table("-").rows() == ROWS


def test_options_override_what_is_worked_out(save):
    path = save("x:y\nname:size\nØre:-\nÅ:1.500\n", encoding="cp850")
    table = read_table(path, encoding="cp850", delimiter=":", header=2, na="Å", decimal=",")
    assert table.to_dict(as_series=False) == {"name": ["Øre", None], "size": [None, 1500]}


@pytest.mark.parametrize(
    ("cell", "text"),
    [('5" nail', '5" nail'), ('"two\nlines"', "two\nlines"), ('"say ""hi"", then go"', 'say "hi", then go')],
)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_quotes_and_line_breaks_in_cells(save, cell, text, ending):
    content = "a,b,c\n" + f"x,{cell},1\ny,plain,2\n" * 2
    assert read_table(save(content.replace("\n", ending)))["b"].to_list() == [text, "plain"] * 2


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ("x,1", "has 2 cells where the table has 3"),
        ("x,", "has 2 cells"),
        ("x,p,1,2", "has 4 cells"),
        ('x,"p,1', "opens a quote"),
        ('x,p,"1', "opens a quote"),
        ('x,"p,1\nx,p,1\nx,"p,1', "opens a quote"),
        ('"x","p","1\n"x","p","1"\n"x","p","1', "opens a quote"),
    ],
)
@pytest.mark.parametrize(("n_before", "n_after"), [(2, 3), (700, 0), (700, 700)])
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_broken_row_is_refused_with_its_line(save, fault, message, n_before, n_after, ending):
    lines = ["a,b,c", 'y,"q\nr",2', *["x,p,"] * n_before, fault, *["y,q,2"] * n_after]
    path = save("\n".join(lines).replace("\n", ending))
    with pytest.raises(InputError, match=f"table.csv: line {n_before + 4} {message}"):
        read_file(path)
    with pytest.raises(InputError, match=f"line {n_before + 4} {message}"):
        list(read_batches([path], batch_cells=600))


@pytest.mark.parametrize("seed", range(10))
def test_awkward_cells_survive_any_cut_into_blocks(save, seed):
    rng = random.Random(seed)
    pool = ["a", "b,c", 'd"e', "f\ng", "\n\n", '"', "x^", "é", ""]
    weights = [40, 5, 5, 1, 1, 2, 5, 5, 5]
    rows = [("k", *rng.choices(pool, weights, k=2)) for _ in range(150)]
    path = save(text_of([("p", "q", "r"), *rows], lineterminator=rng.choice(["\n", "\r\n"])))
    batches = read_batches([path], ReadOptions(header=1), batch_cells=rng.randint(1, 200))
    assert [tuple(cell or "" for cell in row) for batch in batches for row in batch.cells.rows()] == rows


@pytest.mark.parametrize("seed", range(60))
def test_damaged_quoting_is_refused_or_read_as_the_strict_parser_reads_it(save, read, seed):
    rng = random.Random(seed)
    rows = [("k", *rng.choices(["a", "b,c", 'd"e', "f\ng", ""], k=2)) for _ in range(40)]
    body = text_of(rows)
    cut = rng.randrange(len(body) - 1)
    body = body[:cut] + rng.choice(['"', "", ",", "\n"]) + body[cut + 1 :] + "k,a,a\n" * 100
    path = save("p,q,r\n" + body)
    try:
        expected = [row for row in csv.reader(io.StringIO(body), strict=True) if any(row)]
    except csv.Error:
        expected = [[]]
    if all(len(row) >= 3 and not any(row[3:]) for row in expected):
        cells = read(path, 30, header=1).cells
        assert [[cell or "" for cell in row] for row in cells.rows()] == [row[:3] for row in expected]
    else:
        with pytest.raises(InputError, match=r"line \d+ (has|opens)"):
            read(path, 30, header=1)


def test_text_that_starts_like_compressed_data(save):
    assert read_table(save("a,b\nx^2,1\nx^3,2\n")).rows() == [("x^2", 1), ("x^3", 2)]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "is empty"),
        ("\n \n", {}, "is empty"),
        ("a,b\n", {}, "no rows of data"),
        ('a,"b\nx,y\nx,"y"\nx,z\n', {}, "line 1 opens a quote"),
        ('{"a": 1, "b": 2}\n', {}, "JSON"),
        (random.Random(0).randbytes(3000), {}, "not text"),
        (gzip.compress(CLEAN.encode())[:-30], {}, "damaged"),
        (CLEAN.encode("cp1252"), {"encoding": "utf-8"}, "line 3 is not utf-8 text.*--encoding"),
        (CLEAN, {"encoding": "ascii"}, "line 3 is not ascii text"),
        (CLEAN, {"encoding": "klingon"}, "no encoding 'klingon'"),
        (CLEAN, {"delimiter": "::"}, "one ASCII character"),
        (CLEAN, {"decimal": ";"}, "decimal mark must be"),
        (CLEAN, {"header": -1}, "line number"),
        (CLEAN, {"header": 99}, "line 99 holds no column names"),
        (CLEAN, {"sheet": "Data"}, "not a workbook"),
        ("x," * MAX_COLUMNS + "x\n", {}, "10,001 columns"),
        ("a,b\nx,y\nx," + "y" * (MAX_CELL_CHARACTERS + 1), {}, "limit (is|of) 1,000,000"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 30 else "",
)
def test_refusals_name_the_cause(save, content, options, message):
    with pytest.raises(InputError, match=message):
        read_table(save(content), **options)
