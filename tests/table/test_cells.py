"""One reading of cells, for files and frames, whole or in parts."""

import datetime as dt
import json
import uuid

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from chainmodes import InputError, read_table
from chainmodes._engines import SERIAL, MemoryParts
from chainmodes._files import ReadOptions, read_batches, read_file
from chainmodes._saved import Saved
from chainmodes._sources import source_of
from chainmodes._table import ColumnOptions, Rows, Table, read_frame
from chainmodes._table.notation import Notation
from chainmodes._table.numerals import read_numerals
from chainmodes._table.rounding import rounded
from chainmodes._table.storage import read_schema, schema_document

RNG = np.random.default_rng(0)
N = 600


def fitted(data, **options):
    with source_of(data).table(ColumnOptions(**options), SERIAL) as table:
        return table


def values(table, data=None):
    """What the fit, or else its saved schema given `data`, reads in each used column."""
    if data is None:
        return table.schema.decode_used(Rows.join(list(table.parts.each(lambda rows: rows))))
    schema = read_schema(Saved(json.loads(json.dumps(schema_document(table.schema)))))
    assert schema == table.schema
    frame = next(source_of(data, schema).frames()) if hasattr(data, "suffix") else data
    return schema.decode_used(Rows.join(schema.encode(read_frame(frame, schema.kinds_of))))


@pytest.fixture
def saved(tmp_path):
    def saved(columns, separator=",", name="table.csv"):
        pl.DataFrame(columns).write_csv(tmp_path / name, separator=separator)
        return tmp_path / name

    return saved


def test_a_file_its_frames_and_its_cleaned_values_give_the_same_rows(saved):
    path = saved(
        {
            "owns": RNG.choice(["Yes", "YES", "yes ", "No", "?"], N, p=[0.4, 0.1, 0.1, 0.3, 0.1]),
            "spend": [f"${amount:,.2f}" for amount in RNG.lognormal(7, 1, N)],
            "height": [
                f"{h}{unit}"
                for h, unit in zip(RNG.integers(150, 190, N), ["", "cm", " CM"] * 200, strict=True)
            ],
            "age": [*map(str, RNG.integers(18, 80, N - 9)), *["refused", "999", "####"] * 3],
            "score": RNG.choice(["1", "2", "3", "4", "5", "NA", "-99"], N),
            "mood": RNG.choice(["Agree", "Disagree", "Strongly agree", "N/A", "Don't know"], N),
            "rate": RNG.normal(size=N).round(3),
        }
    )
    expected = fitted(path)
    kinds = [str(column.kind) for column in expected.schema.columns]
    assert kinds == ["nominal", "interval", "interval", "interval", "ordinal", "ordinal", "interval"]
    for frame in (pd.read_csv(path), pl.read_csv(path, infer_schema_length=None), read_table(path)):
        table = fitted(frame)
        assert [str(column.kind) for column in table.schema.columns] == kinds
        assert np.array_equal(table.sample.codes, expected.sample.codes)
        assert np.array_equal(table.sample.numbers, expected.sample.numbers, equal_nan=True)


@pytest.mark.parametrize("batch_cells", [2_000, 25_000])
def test_batches_give_the_schema_and_values_of_the_whole(saved, batch_cells):
    early, late = 5_000, 3_000
    path = saved(
        {
            "answer": ["yes"] * early + ["Yes"] * (late - 2) + ["maybe", "MAYBE"],
            "price": ["1.250", "NA"] * (early // 2) + [f"{n},5" for n in RNG.integers(10**5, size=late)],
            "region": ["NA"] * early + ["EU"] * late,
            "code": ["120"] * early + ["007"] * late,
            "income": [*map(str, RNG.integers(10**5, size=early + late - 3)), "-99", "lots", "-99"],
        }
    )
    options = ColumnOptions()
    parts = [options.read(batch) for batch in read_batches([path], batch_cells=batch_cells)]
    whole, split = fitted(path), Table.from_parts(MemoryParts(parts), options)
    assert split.schema == whole.schema
    assert np.array_equal(split.sample.numbers, whole.sample.numbers, equal_nan=True)
    found = values(split)
    assert (found["price"][0], found["region"][0], found["code"][0]) == (1250, "NA", "120")
    assert set(found["answer"]) == {"yes", "maybe"}
    assert np.isnan(found["income"][-3:]).all()


def test_a_rare_doubtful_number_is_refused_or_settled_however_long_the_file(saved):
    amounts = [
        f"{n:,}".replace(",", ".") for n in [*RNG.integers(1, 600, 9_100), *RNG.integers(1_000, 9_000, 900)]
    ]
    with pytest.raises(InputError, match="may have decimals or thousands"):
        read_table(saved({"k": "k", "amount": amounts}, ";"))
    settled = read_table(saved({"share": "0,5", "amount": amounts}, ";"))
    assert settled["amount"][-900:].min() >= 1_000


@pytest.mark.parametrize("step", [1, -1])
def test_a_decimal_comma_is_found_wherever_it_first_shows(saved, step):
    cells = ["0"] * 10_500 + [f"{n / 1000:.3f}".replace(".", ",") for n in range(4, 4_000)]
    path = saved({"k": "k", "x": cells[::step]}, "\t")
    assert read_table(path)["x"].max() == max(values(fitted(path))["x"]) == 3.999


@pytest.mark.parametrize(
    "spell",
    [
        "{:.2f}".format,
        "{:.0f}".format,
        "${:,.2f}".format,
        "{:.1f} kg".format,
        "{:.3e}".format,
        lambda x: f"{1 + abs(x) % 900:.3f}",
        lambda x: f"{x:,.2f} €".translate(str.maketrans(".,", ",.")),
    ],
)
def test_the_short_cut_reads_what_the_grammar_reads(spell):
    texts = [*(spell(x) for x in RNG.normal(3_000, 2_000, N)), "NA", "?", "-"]
    [numbers] = read_numerals([pl.Series(texts)], None)
    unit = next((unit for unit in ("$", "kg", "€") if unit in texts[0]), "")
    notation = Notation("," if unit == "€" else ".", unit)
    assert np.array_equal(numbers.values, np.array([notation.read(t) for t in texts], float), equal_nan=True)


def test_columns_read_together_are_as_each_alone():
    rng = np.random.default_rng(1)
    amounts, answers = rng.normal(50, 20, N), rng.choice(["low", "mid", "high"], N).tolist()
    frame = pl.DataFrame(
        {
            "points": [f"{x:.2f}" for x in amounts],
            "*": [None if x < 30 else "NA" if x > 80 else f"{x:.1f}" for x in amounts],
            "dollars": [f"${abs(x):.2f}" for x in amounts],
            "words": [None, *answers[1:]],
            "shared": pl.Series(answers, dtype=pl.Categorical),
            "ordered": pl.Series(answers, dtype=pl.Enum(["low", "mid", "high"])),
            "typed": amounts,
        }
    )

    def cells(column):
        found = column.categories
        return found.lookup(found.values, object)[found.indices].tolist(), found.order, found.is_declared

    for alone, (name, column) in zip(frame, read_frame(frame).columns.items(), strict=True):
        assert cells(column) == cells(read_frame(alone.to_frame()).columns[name]), name


def test_arrays_are_rounded_as_python_rounds():
    rng = np.random.default_rng(2)
    ties = (rng.integers(-9999, 9999, 5000) + 0.5) / 100
    values = np.concatenate(
        [ties, rng.normal(size=20_000) * 10.0 ** rng.integers(-30, 30, 20_000), [0, np.nan, np.inf]]
    )
    digits = np.concatenate([np.full(len(ties), 2), rng.integers(-30, 30, len(values) - len(ties))])
    expected = list(map(round, values.tolist(), digits.tolist()))
    assert np.array_equal(rounded(values, digits), expected, equal_nan=True)


@pytest.mark.parametrize("odd", ["007", "1,5", "12 lb", "9007199254740993", "lots"])
def test_the_short_cut_gives_way_to_any_odd_cell(odd):
    texts = [f"{x:.2f}" for x in RNG.normal(size=N)]
    before, spoilt, after = read_numerals([pl.Series(t) for t in (texts, [*texts, odd], texts[::-2])], None)
    assert spoilt is None
    assert before.values.tolist() == list(map(float, texts))
    assert after.values.tolist() == list(map(float, texts[::-2]))


@pytest.mark.parametrize("mark", ".,")
def test_a_long_column_that_reads_two_ways_goes_by_the_others(mark):
    amounts = RNG.integers(1_000, 900_000, 30_000)
    columns = {"x": [f"{amount:,}" for amount in amounts[:-2]] + ["7", None], "y": f"0{mark}5"}
    expected = [*(amounts[:-2] / (1000 if mark == "," else 1)), 7, np.nan]
    for frame in (pd.DataFrame(columns), pl.DataFrame(columns)):
        assert np.allclose(values(fitted(frame))["x"], expected, equal_nan=True)


def test_codes_that_are_one_number_stay_apart_when_nominal(saved):
    path = saved({"code": ["1.10", "1.1", "2"] * 10, "n": ["1", "2", "NA"] * 10})
    table = fitted(path, kinds={"*": "nominal"})
    assert [len(column.levels) for column in table.schema.columns] == [3, 2]
    assert values(table, path)["code"][:2] == ["1.10", "1.1"]
    assert fitted(path, all_categorical=True).schema.columns[0].levels == (1.1, 2)


def test_units_of_one_measure_are_converted_and_a_later_one_is_unseen():
    table = fitted(pl.DataFrame({"height": [*(f"{h} cm" for h in range(150, 190)), "1.75m", "170"]}))
    assert values(table)["height"][-2:] == [175, 170]
    for later in (["70 in"], [f"{n} in" for n in range(50, 80)]):
        raw = read_frame(pl.DataFrame({"height": later}), table.schema.kinds_of)
        assert table.schema.unseen(raw)["height"].total() == len(later)
        assert np.isnan(table.schema.encode(raw)[0].numbers).all()


@pytest.mark.parametrize(
    ("unit", "cells", "read"),
    [
        ("${}", ["($1,200.50)", "$(3.00)", "$4.25-", "$ -", "$-"], [-1200.5, -3, -4.25, 0, 0]),
        ("{}", ["(12)", "12.50-"], [-12, -12.5]),
        ("{}GB", ["500MB", "2 TB"], [0.5, 2000]),
        ("{}만원", ["45", "40만 원", "35만", "300,000원"], [45, 40, 35, 30]),
        ("{}만원", ["450000", "40만 원"], [450_000, 400_000]),
        ("{}cm", ["0.5", "40cm"], [0.5, 0.4]),
    ],
)
def test_amounts_as_accounts_and_people_write_them(unit, cells, read):
    table = fitted(pl.DataFrame({"x": [*map(unit.format, range(20, 80)), *cells]}))
    assert values(table)["x"][-len(cells) :] == pytest.approx(read, rel=1e-4, abs=1e-3)


@pytest.mark.parametrize(
    "cells",
    [[f"{n}{c}" for n in range(1, 21) for c in "AB"], ["1st", "2nd", "3rd", "4"]],
)
def test_codes_that_start_with_a_number_have_no_unit(cells):
    assert fitted(pl.DataFrame({"x": cells * 5})).schema.columns[0].kind == "nominal"


def test_a_later_file_from_another_locale_is_read_in_its_own_way(saved):
    table = fitted(saved({"a": RNG.normal(1_000, 300, N).round(1), "b": RNG.normal(size=N).round(2)}))
    later = saved({"a": ["1.234"], "b": ["0,5"]}, ";", "later.csv")
    assert values(table, later) == {"a": [1234], "b": [0.5]}
    assert values(table, saved({"a": ["1.234"], "b": ["1"]}, ";", "later.csv"))["a"] == [1.234]


def test_spaces_in_a_name_do_not_part_a_file_from_its_frame(saved):
    path = saved({"Which  one? ": list("abab"), "n": [1.5, 2, 3, 4]})
    assert fitted(path).schema.columns[0].header == "Which  one? "
    assert values(fitted(path), pd.read_csv(path)) == values(fitted(path))


def test_weights_are_read_as_any_number_is(saved):
    path = saved({"x": list("abab"), "w": ["0,5", "1,5", "1,250", "1"]}, ";")
    assert read_frame(read_file(path), weights="w").weights.tolist() == [0.5, 1.5, 1.25, 1]


def test_the_blank_markers_of_a_file_hold_for_a_later_frame(saved):
    options = ColumnOptions()
    raw = options.read(read_file(saved({"x": ["a", "b", "skip"]}), ReadOptions(header=1, na=("skip",))))
    schema = Table.from_parts(MemoryParts([raw]), options).schema
    assert not schema.unseen(read_frame(pd.DataFrame({"x": ["skip"]}), schema.kinds_of))


DAYS = [dt.datetime(2026, 1, 1) + dt.timedelta(days=day) for day in range(40)]


@pytest.mark.parametrize(
    "form",
    [
        "%Y-%m-%d",
        "%d/%m/%Y",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y",
        "%b %d, %Y",
        "%d-%b-%Y",
        "%Y년 %m월 %d일",
        "%Y-%m-%dT%H:%M:%SZ",
    ],
)
def test_dates_in_text_are_left_out_until_they_are_asked_for(form):
    frame = pl.DataFrame({"joined": [day.strftime(form) for day in DAYS], "x": ["a", "b"] * 20})
    assert fitted(frame).schema.columns[0].kind == "ignored"
    for table in (fitted(frame, kinds={"joined": "interval"}), fitted(frame, use=["joined"])):
        rows = table.schema.encode(read_frame(frame, table.schema.kinds_of))[0]
        assert table.schema.columns[0].is_date
        assert table.schema.decode(rows)["joined"] == DAYS
        assert values(table, pl.DataFrame({"joined": DAYS, "x": "a"}))["joined"] == values(table)["joined"]


def test_a_date_that_reads_two_ways_is_refused_until_its_order_is_given():
    frame = pl.DataFrame({"joined": ["03/02/2026", "04/02/2026"]})
    with pytest.raises(InputError, match=r"'04/02/2026'.* reads two ways"):
        fitted(frame, kinds={"joined": "interval"})
    spans = [
        fitted(frame, kinds={"joined": hint}).schema.columns[0].unit for hint in ("day-first", "month-first")
    ]
    assert spans == [86_400_000, 31 * 86_400_000]


def test_a_period_is_a_date():
    frame = pd.DataFrame({"month": pd.period_range("2026-01", periods=30, freq="M"), "x": ["a", "b"] * 15})
    assert fitted(frame).schema.columns[0].reason == "holds dates or times"
    assert fitted(frame, kinds={"month": "interval"}).schema.columns[0].is_date


@pytest.mark.parametrize(
    ("array", "n_levels"),
    [
        (pa.array([uuid.UUID(int=i % 3).bytes for i in range(6)], pa.uuid()), 3),
        (pa.RunEndEncodedArray.from_arrays([2, 6], ["a", "b"]), 2),
        (pa.RunEndEncodedArray.from_arrays([2, 6], [1, 2]), 2),
        (pa.DictionaryArray.from_arrays([0, 1, None], pa.array(["a", "b"], pa.string_view())), 2),
    ],
    ids=["uuid", "run-end text", "run-end numbers", "string-view dictionary"],
)
def test_rare_arrow_types(array, n_levels):
    assert len(fitted(pa.table({"x": array})).schema.columns[0].levels) == n_levels


def test_what_an_spss_file_declares_is_kept_and_its_codes_are_understood(tmp_path):
    pyreadstat = pytest.importorskip("pyreadstat")
    codes = pd.DataFrame({"sex": [1.0, 2.0] * 60, "shop": np.arange(120.0) % 30, "q": [1.0, 2, 3] * 40})
    pyreadstat.write_sav(
        codes,
        tmp_path / "survey.sav",
        column_labels={"q": "How was it?"},
        variable_value_labels={"sex": {1: "male", 2: "female"}, "q": {1: "meh", 2: "fine", 3: "grand"}},
        variable_measure={"sex": "nominal", "shop": "nominal", "q": "ordinal"},
    )
    table = fitted(tmp_path / "survey.sav")
    _, shop, question = table.schema.columns
    assert (shop.kind, question.label, question.levels) == (
        "nominal",
        "How was it?",
        ("meh", "fine", "grand"),
    )
    assert values(table, codes) == values(table, codes.astype(int).astype(str)) == values(table)


def test_a_stored_index_is_left_out_and_an_integer_categorical_is_nominal(tmp_path):
    frame = pd.DataFrame(
        {"shop": pd.Categorical(np.arange(120) % 30)}, index=pd.Index(np.arange(120) % 7, name="i")
    )
    frame.to_parquet(tmp_path / "table.parquet")
    kinds = {column.name: column.kind for column in fitted(tmp_path / "table.parquet").schema.columns}
    assert kinds == {"shop": "nominal", "i": "ignored"}


def test_a_few_numbers_in_brackets_are_no_debits():
    assert fitted(pl.DataFrame({"x": ["(1)", "(2)", "(4)"] * 5})).schema.columns[0].levels[0] == "(1)"
