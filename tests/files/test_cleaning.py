"""Cells to values."""

import math

import polars as pl
import pytest

from chainmodes._engines import SERIAL
from chainmodes._errors import InputError
from chainmodes._files import ReadOptions, read_file, read_table
from chainmodes._sources.streams import FileSource
from chainmodes._table import ColumnOptions

AMOUNTS = list(range(5, 105, 5))


def notes_on(path):
    source = FileSource(path, ReadOptions(header=1))
    with source.table(ColumnOptions(), SERIAL):
        return list(source.notes)


@pytest.fixture(params=["csv", "parquet"])
def read_column(request, tmp_path):
    """Read a column of cells, whether it reaches the cleaning with a dictionary or as plain strings."""

    def read_column(cells, **options):
        path = tmp_path / f"column.{request.param}"
        getattr(pl.DataFrame({"k": "k", "x": cells}), f"write_{request.param}")(path)
        return read_file(path, ReadOptions(header=1, **options))

    return read_column


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1", " -2 ", "+3", "?", "", "NA", "n/a", "#DIV/0!"], [1, -2, 3, None, None, None, None, None]),
        (["1.5", "2", ".5", "1e-3", "NaN", "-inf"], [1.5, 2.0, 0.5, 0.001, None, -math.inf]),
        (["1,395", "477", "1,234,567", "12,34,567"], [1395, 477, 1234567, 1234567]),
        (["1,395", "4,5", "1.000", "7"], [1.395, 4.5, 1000.0, 7.0]),
        (["1'200", "1 200", "−５"], [1200, 1200, -5]),
        ([f"{n} kg" for n in AMOUNTS], AMOUNTS),
        ([f"{n}%" for n in AMOUNTS], AMOUNTS),
        ([f"-€{n}.50" for n in AMOUNTS], [-n - 0.5 for n in AMOUNTS]),
        ([f"{n:05}" for n in [0] * 9 + AMOUNTS], [0] * 9 + AMOUNTS),
        (["9007199254740993", "1"], [9007199254740993, 1]),
    ],
)
def test_numbers(read_column, cells, values):
    column = read_column(cells).values["x"]
    assert column.to_list() == values
    assert column.dtype == (pl.Float64 if isinstance(values[0], float) else pl.Int64)


@pytest.mark.parametrize(
    "cells",
    [
        ["007", "12", "000"],
        [f"{n:03}" for n in range(30)],
        ["NA", "EU", "None", "-"],
        ["NA", "NA"],
        ["None", "1", "2"],
        ["1", "1,2", "1,2,3"],
        ["$10", "$20"],
        ["1.0", "5more"],
        ["12345678901234567890123", "12345678901234567890124"],
        ["AA", "Aa", "aa"],
        ["AABB", "AaBb", "aabb"],
        ["a", "A", "b1", "B1"],
        ["A", "A+", "A-", "C#", "C"],
    ],
)
def test_text_that_must_stay_as_it_is(read_column, cells):
    column = read_column(cells).values["x"]
    assert isinstance(column.dtype, pl.Categorical)
    assert column.to_list() == cells


@pytest.mark.parametrize(
    "cells",
    [
        ["YES", "Yes", "yes", "Yes.", "Ｙｅｓ"],
        ["no", "No", "NO"],
        ["Don’t  know", "Don't know", "don't\xa0know"],
        ["18–24", "18-24"],
    ],
)
def test_spellings_merge_into_the_commonest_with_a_note(read_column, cells, tmp_path):
    table = read_column([*cells, cells[1]])
    assert set(table.values["x"]) == {cells[1]}
    assert any(f"is read as {cells[1]!r}" in note for note in notes_on(next(tmp_path.iterdir())))


def test_codes_kept_apart_are_noted(save):
    assert "In 'x', the codes 'Y' and 'y' are kept apart." in notes_on(save("x\nY\nY\ny\nN\n"))


def test_word_among_numbers_is_kept_and_can_be_made_a_blank(read_column):
    cells = [*map(str, AMOUNTS), "refused", "-99", "-99.0"]
    assert read_column(cells).values["x"].to_list() == cells
    assert read_column(cells, na=("refused", "-99")).values["x"].to_list() == [*AMOUNTS, None, None, None]


def test_doubtful_number_goes_by_the_other_columns_or_is_refused(save):
    assert read_table(save("a;b\n1.234;2,5\n950;3\n"))["a"].to_list() == [1234, 950]
    assert read_table(save("a;b\n1.234;2.5\n950;3\n"))["a"].to_list() == [1.234, 950]
    path = save("a;b\n1.234;2\n950;3\n")
    with pytest.raises(InputError, match=r"'1\.234' in column 'a'.*--decimal"):
        read_table(path)
    assert read_table(path, decimal=",")["a"].to_list() == [1234, 950]


def test_identifiers_are_stripped(read_column):
    names = [f"id{i}" for i in range(6000)]
    assert read_column([f"{name} " for name in names] + ["?"]).values["x"].to_list() == [*names, None]


def test_tables_that_were_read_apart_can_be_joined(save):
    both = pl.concat([read_table(save("a,b\nx,y\n")), read_table(save("a,b\nz,z\n"))])
    assert both.dtypes == [pl.Categorical] * 2
    assert both.filter(pl.col("a") == pl.col("b")).rows() == [("z", "z")]
