import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from chainmodes import InputError
from chainmodes._engines import MemoryParts
from chainmodes._table import ColumnOptions, Table, read_frame

RNG = np.random.default_rng(0)
N = 200
ANCHOR = ["a", "b"] * (N // 2)


def column_of(frame, **options):
    return Table.from_frame(frame, ColumnOptions(**options)).schema.columns[0]


CASES = {
    "words": ("x", ["yes", "no", None, "maybe"] * 50, "nominal"),
    "flags": ("x", [True, False, None, True] * 50, "nominal"),
    "a 0-10 scale": ("x", RNG.integers(0, 11, N).tolist(), "ordinal"),
    "a scale with blanks": ("x", [1.0, 2.0, None, 5.0] * 50, "ordinal"),
    "a few far codes": ("x", [101, 205, 999, 101] * 50, "nominal"),
    "zero-padded codes": ("x", ["007", "010", "123", "007"] * 50, "nominal"),
    "ages": ("x", RNG.integers(18, 80, N).tolist(), "interval"),
    "incomes": ("x", RNG.lognormal(11, 1, N).astype(int).tolist(), "interval"),
    "revenues": ("x", RNG.lognormal(16, 1, N).astype(int).tolist(), "interval"),
    "house prices": ("x", RNG.integers(1_000_000, 2_500_000, N).tolist(), "interval"),
    "an acid": ("uric_acid", RNG.choice(5000, N, replace=False).tolist(), "interval"),
    "a scale with refusal codes": ("x", RNG.choice([*range(11), 98, 99], N).tolist(), "ordinal"),
    "a small count": ("x", np.repeat(range(8), [90, 50, 30, 15, 8, 4, 2, 1]).tolist(), "interval"),
    "a named count": ("number of cars", RNG.integers(0, 4, N).tolist(), "interval"),
    "sorted years": ("x", [2021] * 150 + [2022] * 50, "nominal"),
    "postal codes": ("zip", RNG.choice(RNG.integers(10_000, 99_999, 40), N).tolist(), "nominal"),
    "phone numbers": ("phone", RNG.integers(2 * 10**9, 9 * 10**9, N).tolist(), "ignored"),
    "a saved index": ("__index_level_0__", RNG.choice(5000, N, replace=False).tolist(), "ignored"),
    "an unnamed index": ("column_1", RNG.choice(5000, N, replace=False).tolist(), "ignored"),
    "dates as numbers": ("x", (20200101 + RNG.integers(0, 28, N)).tolist(), "ignored"),
    "a spreadsheet's dates": ("joined", RNG.integers(44_000, 46_000, N).tolist(), "ignored"),
    "measurements": ("x", RNG.normal(size=N).tolist(), "interval"),
    "measurements as text": ("x", [f"{x:.2f}" for x in RNG.normal(size=N)], "interval"),
    "a running number": ("x", RNG.permutation(N).tolist(), "ignored"),
    "a named identifier": ("CustomerID", RNG.choice(90_000, N, replace=False).tolist(), "ignored"),
    "serial numbers": ("x", (3_234_000_000 + RNG.choice(10**6, N, replace=False)).tolist(), "ignored"),
    "text identifiers": ("x", [f"c-{i}" for i in range(N)], "ignored"),
    "free text": ("x", [f"it was rather good {i % 150}" for i in range(N)], "ignored"),
    "dates": ("x", [dt.date(2020, 1, 1 + i % 9) for i in range(N)], "ignored"),
    "dates as text": ("x", [f"{1 + i % 9}/3/2020" for i in range(N)], "ignored"),
    "lists": ("x", [[1, 2]] * N, "ignored"),
    "blanks": ("x", [None] * N, "ignored"),
}


@pytest.mark.parametrize(("name", "values", "kind"), CASES.values(), ids=CASES.keys())
def test_kinds_are_inferred_and_leaving_out_is_noticed(make_frame, name, values, kind):
    table = Table.from_frame(make_frame({name: values, "anchor": ANCHOR}))
    assert table.schema.columns[0].kind == kind
    assert any(notice.startswith(f"Left out: {name!r}") for notice in table.notices) == (kind == "ignored")


@pytest.mark.parametrize(("name", "values", "kind"), CASES.values(), ids=CASES.keys())
def test_parts_give_the_schema_and_sample_of_the_whole(name, values, kind):
    frame = pl.DataFrame({name: values, "anchor": ANCHOR})
    parts = [read_frame(frame[a:b]) for a, b in [(150, 200), (0, 3), (3, 3), (3, 150)]]
    whole, split = Table.from_frame(frame), Table.from_parts(MemoryParts(parts), ColumnOptions())
    assert split.schema == whole.schema
    assert np.array_equal(split.sample.codes, whole.sample.codes)
    assert np.array_equal(split.sample.numbers, whole.sample.numbers)


@pytest.mark.parametrize(("name", "values", "kind"), CASES.values(), ids=CASES.keys())
def test_counts_give_the_schema_and_sample_of_repeated_rows(name, values, kind):
    frame, counts = pl.DataFrame({name: values, "anchor": ANCHOR}), np.arange(N) % 4
    counted = Table.from_frame(frame, ColumnOptions(weights=counts))
    repeated = Table.from_frame(frame[np.repeat(np.arange(N), counts)])
    assert counted.schema == repeated.schema
    assert np.array_equal(counted.sample.codes, repeated.sample.codes)
    assert np.array_equal(counted.sample.weights, repeated.sample.weights)


def test_the_order_of_named_columns_changes_nothing():
    frame = pd.DataFrame(RNG.integers(0, 3, (N, 4)), columns=list("dbca")).assign(x=RNG.normal(size=N))
    first, second = Table.from_frame(frame), Table.from_frame(frame.iloc[:, ::-1])
    assert first.schema.used == second.schema.used
    assert np.array_equal(first.sample.codes, second.sample.codes)
    assert list(first.schema.decode(first.sample)) == list("dbcax")


def test_a_kind_brings_back_a_column_that_would_be_left_out(make_frame):
    days = [dt.datetime(2020, 1, 1 + i % 9) for i in range(N)]
    assert column_of(make_frame({"x": days}), kinds={"x": "interval"}).unit == 8 * 86_400_000
    assert len(column_of(make_frame({"x": days}), kinds={0: "nominal"}).levels) == 9


def test_spellings_of_a_number_are_one_level_but_codes_are_not():
    column = column_of([[1], [1.0], ["1"], ["01"], ["1.10"], ["1.1"], ["x"]])
    assert column.levels == (1, "1.1", "01", "1.10", "x")


def test_case_is_kept_apart_when_the_fit_saw_both():
    column = column_of([["Aa"], ["AA"], ["yes"]])
    assert [column.code_of(value) for value in ("AA", "Aa", "aa", "YES ")] == [1, 2, 0, 3]


def test_orders_come_from_the_frame_or_the_user():
    order = ["low", "mid", "high"]
    for frame in (
        pd.DataFrame({"x": pd.Categorical(["high", "low"], order, ordered=True)}),
        pl.DataFrame({"x": pl.Series(["high", "low"], dtype=pl.Enum(order))}),
    ):
        assert column_of(frame).levels == tuple(order)
    assert column_of([["high"], ["low"]], kinds={0: order}).levels == tuple(order)
    with pytest.raises(InputError, match="'top', which its order lacks"):
        column_of([["top"], ["low"]], kinds={0: order})
    with pytest.raises(InputError, match=r"order of .* is unknown"):
        column_of([["tea"], ["milk"], ["water"]], kinds={0: "ordinal"})


@pytest.mark.parametrize(
    ("values", "levels"),
    [(["yes", "yes", "No"], ("No", "yes")), (["x", None, None], (None, "x")), (["b", "b", "a"], ("b", "a"))],
)
def test_asymmetric_columns_put_absence_first(values, levels):
    assert column_of([[value] for value in values], kinds={0: "asymmetric"}).levels == levels


def test_a_common_word_among_measurements_is_refused_by_name():
    with pytest.raises(InputError, match="'x' is taken as numbers, but holds 'trace'"):
        column_of(pd.DataFrame({"x": [*RNG.normal(size=N), *["trace"] * 30]}))


@pytest.mark.parametrize(
    "dtype", ["int8", "uint8", "int64", ">i4", "uint64", "float32", "float16", "O", "U4"]
)
@pytest.mark.parametrize("order", "CF")
def test_arrays_of_any_type_and_layout_decode_to_themselves(dtype, order):
    values = RNG.integers(0, 4, (30_000, 4)) * 3 - (dtype == "int8") * 5
    table = Table.from_frame(np.array(values.astype(dtype), order=order))
    decoded = table.schema.decode(next(table.parts.each(lambda rows: rows)))
    assert np.array_equal(np.array(list(decoded.values()), float).T, values)


def test_nullable_pandas_types():
    frame = pd.DataFrame(
        {"i": [1, None, 3], "b": [True, None, False], "s": ["a", None, "b"]}
    ).convert_dtypes()
    table = Table.from_frame(frame)
    decoded = table.schema.decode(next(table.parts.each(lambda rows: rows)))
    assert decoded == {"i": [1, None, 3], "b": [True, None, False], "s": ["a", None, "b"]}


def test_one_zero_does_not_cost_large_numbers_their_digits():
    values = [0.0, *(1.7e9 + RNG.integers(-500, 500, N))]
    table = Table.from_frame(np.array([values]).T, ColumnOptions({0: "interval"}))
    assert table.schema.decode(next(table.parts.each(lambda rows: rows)))[0][1:] == values[1:]


def test_limits_are_refused():
    with pytest.raises(InputError, match="limit is 10,000"):
        column_of(np.zeros((2, 10_001)))
    with pytest.raises(InputError, match="limit is 200,000"):
        column_of(np.arange(200_005.0)[:, None], kinds={0: "nominal"})


def test_a_categorical_type_makes_numbers_codes():
    stores = [str(store) for store in range(1, 41)] * 5
    assert column_of(pd.DataFrame({"x": pd.Categorical(map(int, stores))})).kind == "nominal"
    assert column_of(pl.DataFrame({"x": pl.Series(stores, dtype=pl.Categorical)})).kind == "nominal"
    assert column_of(pa.table({"x": pa.array(stores).dictionary_encode()})).kind == "nominal"


def test_words_among_a_few_numbers_are_noticed():
    table = Table.from_frame(pd.DataFrame({"age": [*range(18, 40), *["retired"] * 3] * 5}))
    assert "'age' is taken as categories, because it holds 'retired'" in table.notices[0]


@pytest.mark.parametrize(
    ("frame", "levels"),
    [
        (pd.DataFrame({"x": pd.array([2**60, 2**60 + 1, None], "Int64")}), (2**60, 2**60 + 1)),
        (pl.DataFrame({"x": pl.Series([1, 2], dtype=pl.Int128)}), (1, 2)),
        (pl.DataFrame({"x": [b"a", b"\xff"]}), ("\\xff", "a")),
        (pa.table({"x": pa.array(["b", None, "a"], pa.string_view())}), ("a", "b")),
        (pa.record_batch({"x": ["b", "a"]}), ("a", "b")),
    ],
)
def test_rare_types_keep_their_levels(frame, levels):
    assert column_of(frame, kinds={"x": "nominal"}).levels == levels


def test_a_column_of_a_multi_index_is_named_by_its_tuple():
    frame = pd.DataFrame({("a", "x"): [1, 2], ("a", "y"): [1, 2]})
    assert column_of(frame, kinds={("a", "x"): "ratio"}).kind == "ratio"


def test_flags_match_however_they_are_written():
    assert [column_of([[True], [False]]).code_of(value) for value in (0, 1, "TRUE")] == [1, 2, 2]


def test_declared_codes_that_tail_off_like_counts_stay_codes():
    codes = pl.Series(np.random.default_rng(0).geometric(0.3, N) - 1).cast(pl.String).cast(pl.Categorical)
    assert column_of(pl.DataFrame({"x": codes, "y": ANCHOR})).kind.is_categorical
