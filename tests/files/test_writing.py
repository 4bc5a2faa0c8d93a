import csv
import errno
import gzip
import math
import signal
import subprocess
import sys
from datetime import date, datetime, timedelta

import openpyxl
import polars as pl
import pytest

from chainmodes._errors import InputError
from chainmodes._files import atomic_path, check_writable, read_file, read_table, write_beside, write_table
from chainmodes._files.formats import read_part
from chainmodes._files.options import ReadOptions

SUFFIXES = ["csv", "tsv", "csv.gz", "TSV.GZ", "parquet", "xlsx"]
FRAME = pl.DataFrame({"code": ["007", "012", "007"], "text": ['a, "b"', "é\nf", None], "cluster": [0, 1, 0]})


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_batches_come_back_as_one_table(tmp_path, suffix):
    path = tmp_path / f"out [1].{suffix}"
    batches = [FRAME[:1], FRAME[:0], FRAME[1:]]
    write_table(path, (batch.cast({"code": pl.Categorical(pl.Categories.random())}) for batch in batches))
    assert read_file(path).values.rows() == FRAME.rows()
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize("suffix", ["csv", "parquet", "xlsx"])
def test_names_that_polars_takes_for_patterns(tmp_path, suffix):
    frame = pl.DataFrame({"*": ["a", "b"], "^x.*$": ["c", "d"], "xy": [1, 2]})
    write_table(tmp_path / f"out.{suffix}", [frame, frame])
    assert read_table(tmp_path / f"out.{suffix}").to_dicts() == frame.to_dicts() * 2


def test_text_is_written_cell_for_cell(save, tmp_path, capsysbinary):
    content = 'a,b\n Yes ,"1,50"\nyes,?\né,007\n'
    cells = read_file(save(content)).cells
    write_table("-", [cells[:1], cells[1:]])
    write_table(tmp_path / "out.csv.gz", [cells])
    assert capsysbinary.readouterr().out.decode() == content
    assert gzip.decompress((tmp_path / "out.csv.gz").read_bytes()).decode() == content


def with_names(source, target, name="x", batch_cells=math.inf):
    batches = read_part(source, ReadOptions(), batch_cells)
    write_beside(target, ((b, pl.select(name=pl.repeat(name, b.cells.height))) for b in batches))
    return target


@pytest.mark.parametrize("batch_cells", [2, 50, math.inf])
def test_empty_rows_keep_their_places(save, tmp_path, batch_cells):
    rows = ["" if i % 9 < 2 or 500 < i < 600 else f"p{i % 3},{i}" for i in range(1000 - 1)]
    source = save("\n".join(["kind,n", *rows, *[","] * 50, ""]))
    written = with_names(source, tmp_path / "out.csv", batch_cells=batch_cells).read_text().splitlines()
    assert written[1:] == [f"{row},x" if row else ",," for row in rows]


def test_empty_rows_of_a_workbook_keep_their_places(tmp_path):
    write_table(
        tmp_path / "in.xlsx", [pl.DataFrame({"kind": ["p", None, None, "q"], "n": [1, None, None, 2]})]
    )
    written = pl.read_parquet(with_names(tmp_path / "in.xlsx", tmp_path / "out.parquet"))
    assert written.rows() == [("p", 1, "x"), (None,) * 3, (None,) * 3, ("q", 2, "x")]


@pytest.mark.parametrize(
    ("given", "written"), [("utf-8", "utf-8"), ("utf-8-sig",) * 2, ("utf-16", "utf-8-sig")]
)
def test_bom_is_as_the_input_had_it(save, tmp_path, given, written):
    path = with_names(save("town,n\nZürich,1\n", encoding=given), tmp_path / "out.csv")
    assert path.read_bytes() == "town,n,name\nZürich,1,x\n".encode(written)


def test_our_text_is_no_formula_and_a_csvs_own_cells_are_untouched(save, tmp_path):
    path = with_names(save("=a,b\n=1+1,-5\n@home,-7\n"), tmp_path / "out.csv", "=2+2")
    assert path.read_text() == "=a,b,name\n=1+1,-5,'=2+2\n@home,-7,'=2+2\n"


@pytest.mark.parametrize("suffix", ["parquet", "xlsx"])
def test_text_that_was_inert_stays_so(tmp_path, suffix):
    live, harmless = ["=1+1", "+A1", "-2+3", "@SUM(1)", "\t=1"], ["-5", "-1.5e-3", "-", "a=b", "-12%"]
    write_table(tmp_path / f"in.{suffix}", [pl.DataFrame({"=text": live + harmless, "n": range(-10, 0)})])
    with with_names(tmp_path / f"in.{suffix}", tmp_path / "out.csv").open() as file:
        texts, numbers, _ = zip(*csv.reader(file), strict=True)
    assert list(texts) == ["'" + text for text in ["=text", *live]] + harmless
    assert numbers[1] == "-10"


def test_workbook_keeps_codes_apart_and_prices_as_numbers(tmp_path):
    frame = pl.DataFrame({"code": ["1.10", "1.1", "1.2"], "price": ["17.50", "3.25", "4"]})
    write_table(tmp_path / "out.xlsx", [frame[:1], frame[1:]])
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert list(sheet.values)[1:] == [("1.10", 17.5), ("1.1", 3.25), ("1.2", 4)]
    assert sheet["B2"].number_format == "0.00"


TERMINATED_WRITE = """
import signal, sys, polars as pl
from chainmodes._files import write_table
def batches():
    yield pl.DataFrame({"a": [1]})
    signal.raise_signal(signal.SIGTERM)
    yield pl.DataFrame({"a": [2]})
write_table(sys.argv[1], batches())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="Windows ends a process without warning")
@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_terminated_write_leaves_the_old_file_and_nothing_else(save, tmp_path, suffix):
    path = save("old", f"out.{suffix}")
    assert subprocess.run([sys.executable, "-c", TERMINATED_WRITE, path]).returncode == -signal.SIGTERM
    assert (list(tmp_path.iterdir()), path.read_text()) == ([path], "old")


def test_parquet_takes_batches_of_different_types(tmp_path):
    write_table(tmp_path / "out.parquet", [pl.DataFrame({"a": [1]}), pl.DataFrame({"a": ["x"]})])
    assert pl.read_parquet(tmp_path / "out.parquet")["a"].to_list() == ["1", "x"]


def test_types_that_text_cannot_hold_are_spelled_out(tmp_path):
    frame = pl.DataFrame({"tags": [["a", "é"]], "raw": [b"\x01"], "wait": [timedelta(days=1, seconds=7.5)]})
    write_table(tmp_path / "out.csv", [frame.with_columns(at=pl.time(9, 5))])
    written = pl.read_csv(tmp_path / "out.csv", infer_schema=False).rows()
    assert written == [('["a", "é"]', "01", "24:00:07.5", "09:05:00")]


def test_workbook_keeps_text_as_text_and_numbers_as_numbers(tmp_path):
    columns = {
        "=text": ["=1+1", "https://example.org", "<r>&</r>"],
        "code": ["007", "120", None],
        "amount": ["12", "-1.5", "?"],
        "id": [10**17 + 1, 1, 2],
        "x": [float("inf"), 0.5, None],
        "day": [date(2024, 1, 31), date(1850, 1, 1), None],
    }
    write_table(tmp_path / "out.xlsx", [pl.DataFrame(columns)])
    sheet = openpyxl.load_workbook(tmp_path / "out.xlsx").active
    assert {name: cells for name, *cells in sheet.iter_cols(values_only=True)} == columns | {
        "amount": [12, -1.5, "?"],
        "id": [str(10**17 + 1), 1, 2],
        "x": ["inf", 0.5, None],
        "day": [datetime(2024, 1, 31), "1850-01-01", None],
    }
    assert all(cell.data_type == "s" and not cell.hyperlink for cell in sheet["A"])


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (pl.select(a=pl.int_range(1_048_576)), "at most 1,048,575 rows"),
        (pl.DataFrame({"a": ["x", "x" * 32_768]}), "Row 2 of column 'a' has 32,768 characters"),
    ],
)
def test_workbook_refuses_what_excel_would_cut(tmp_path, frame, message):
    with pytest.raises(InputError, match=message):
        write_table(tmp_path / "out.xlsx", [frame])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("fault", "raised"),
    [(KeyboardInterrupt(), KeyboardInterrupt), (OSError(errno.ENOSPC, "No space left"), InputError)],
)
def test_failed_write_leaves_the_old_file_and_nothing_else(save, tmp_path, suffix, fault, raised):
    def batches():
        yield FRAME
        raise fault

    path = save("old", f"out.{suffix}")
    with pytest.raises(raised):
        write_table(path, batches())
    assert list(tmp_path.iterdir()) == [path]
    assert path.read_text() == "old"


@pytest.mark.skipif(sys.platform == "win32", reason="links and modes are POSIX")
def test_replacing_a_file_keeps_its_mode_and_the_links_to_it(save, tmp_path):
    path = save("old", "model.json")
    path.chmod(0o640)
    (tmp_path / "latest.json").symlink_to(path)
    with atomic_path(tmp_path / "latest.json") as draft:
        draft.write_text("new")
        assert path.read_text() == "old"
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", 0o640)


def test_check_writable(tmp_path, monkeypatch):
    check_writable("-")
    check_writable(tmp_path / "model.json", table=False)
    for name, message in [
        ("out.json", "End it with one of .csv"),
        ("no/out.csv", "no folder"),
        (".", "is a folder"),
    ]:
        with pytest.raises(InputError, match=message):
            check_writable(tmp_path / name)
    monkeypatch.setitem(sys.modules, "xlsxwriter", None)
    with pytest.raises(ImportError, match="'excel' extra"):
        check_writable(tmp_path / "out.xlsx")
    assert not list(tmp_path.iterdir())
