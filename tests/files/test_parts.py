"""Tables in parts, and in batches."""

import gzip

import polars as pl
import pytest

from chainmodes._errors import InputError
from chainmodes._files import find_parts, read_batches, read_table


def streamed(source, **arguments):
    return list(read_batches(find_parts(source), **arguments))


def rows_of(batches):
    return [row for batch in batches for row in batch.values.rows()]


def test_parts_are_in_natural_order_without_the_clutter(save, tmp_path):
    wanted = [save("", name) for name in ["part-2.csv", "part-10.csv.gz", "z/part-1.csv"]]
    for clutter in ["_SUCCESS", ".part-2.csv", "README.md", "_temporary/part-3.csv", "~$book.xlsx"]:
        save("", clutter)
    assert find_parts(tmp_path) == wanted
    assert find_parts(tmp_path / "*.csv*") == wanted[:2]
    assert find_parts(save("", "a[1].csv")) == [tmp_path / "a[1].csv"]


@pytest.mark.parametrize("name", ["absent.csv", "*.csv", "."])
def test_nothing_to_read(tmp_path, name):
    with pytest.raises(InputError, match=r"There (is|are) no file"):
        find_parts(tmp_path / name)


def test_parts_may_differ_in_format_order_and_type_or_be_empty(save, tmp_path):
    save("", "0.csv")
    save("pet,n\nCat,1\nCat,2\n", "1.csv")
    save("pet,n\n", "2.csv")
    save(gzip.compress("n;pet\n3;CAT\n".encode("utf-16")), "3.csv.gz")
    last = pl.DataFrame({"n": [4.5], "pet": pl.Series(["dog"], dtype=pl.Categorical)})
    last.clear().write_parquet(tmp_path / "4.parquet")
    last.write_parquet(tmp_path / "5.parquet")
    expected = [("Cat", 1), ("Cat", 2), ("Cat", 3), ("dog", 4.5)]
    assert read_table(tmp_path).rows() == expected
    assert rows_of(streamed(tmp_path)) == [*expected[:2], ("CAT", 3), expected[3]]


def test_short_part_of_a_table_with_no_header(save, tmp_path):
    save("a,x\nb,y\n" * 3, "part-00000")
    save("c,z\n", "part-00001")
    assert read_table(tmp_path).row(6) == ("c", "z")


def test_short_part_follows_the_header_rows_and_the_encoding_of_the_first(save, tmp_path):
    header, towns = "town,size,age\n,km,years\n", ["Kraków", "Łódź", "Gdańsk"] * 4
    save(header + "".join(f"{town},{i},{i}\n" for i, town in enumerate(towns)), "1.csv", "cp1250")
    save(header + "Plzeň,1,2\n", "2.csv", "cp1250")
    assert read_table(tmp_path)["town"].to_list() == [*towns, "Plzeň"]


def test_partition_folders_become_columns(save, tmp_path):
    save("pet,n\ncat,1\n", "town=New%20York/0.csv")
    save("pet,n\ndog,2\n", "town=Oslo/0.csv")
    assert read_table(tmp_path).rows() == [("cat", 1, "New York"), ("dog", 2, "Oslo")]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a,c\nx,1\n", "2.csv does not have the columns of .*1.csv: it lacks 'b' and adds 'c'"),
        (b"PAR1\x15..", "2.csv: it is damaged"),
    ],
)
def test_bad_part_is_named(save, tmp_path, content, message):
    save("a,b\nx,1\n", "1.csv")
    save(content, "2.csv")
    with pytest.raises(InputError, match=message):
        streamed(tmp_path)
