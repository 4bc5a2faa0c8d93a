"""Telling names from data."""

import pytest

from chainmodes._errors import InputError
from chainmodes._files import read_table

VOTES = "y,n,red\nn,n,blue\ny,y,red\nn,y,blue\n" * 3


@pytest.mark.parametrize(
    ("content", "names", "n_rows"),
    [
        ("a,b\nx,y\n", ["a", "b"], 1),
        ("c,x\na,1.5\nb,2.5\n", ["c", "x"], 2),
        ("colour\nred\nblue\nred\n", ["colour"], 3),
        ("town\nNew York\nSan Diego\nLas Vegas\n", ["town"], 3),
        ("x,y,z\n" + VOTES, ["x", "y", "z"], 12),
        ("a,a,a_2\n" + VOTES, ["a", "a_3", "a_2"], 12),
        ("*,^a.*$,\n" + VOTES, ["*", "^a.*$", "column_3"], 12),
        ('"Do you\nagree?", b ,c\n' + VOTES, ["Do you agree?", "b", "c"], 12),
        (",a\n0,x\n1,y\n2,x\n", ["column_1", "a"], 3),
        ('"a","b"\n"1","x","p"\n"2","y","q"\n"3","x","p"\n', ["column_1", "a", "b"], 3),
        ("0,1,2,3,4\n" + "0,1,1,0,1\n1,0,0,1,0\n" * 5, ["0", "1", "2", "3", "4"], 10),
        ("land,2022,2023\nPeru,1.5,2.5\nChad,3.5,4.5\nFiji,5.5,6.5\n", ["land", "2022", "2023"], 3),
        ("a,b,c\nmaybe,unsure,green\n" + VOTES, ["a", "b", "c"], 13),
        ("a,b,c\n,,green\n" + VOTES, ["a", "b", "c"], 13),
        ("a,b,c\n,unsure,green\n" + VOTES, ["a", "b", "c"], 13),
        ("A,B,C\n" + "A,B,A\nB,C,C\nC,A,B\n" * 3, ["A", "B", "C"], 9),
        ("name,age\nAda,unknown\nBo,31\nCy,45\nDi,28\nEd,52\n", ["name", "age"], 5),
        ("a,b,c\n" + VOTES + "n,,\n", ["a", "b", "c"], 13),
        ("a,b,c\n" + VOTES + "\nnot sure,y,red\n", ["a", "b", "c"], 13),
        ("a,b,c,d\n" + "x,,,\ny,,,\n" * 4, ["a", "b", "c", "d"], 8),
        ("kind,n\nTotal,1\nPart,2\nPart,3\nTotal,4\n", ["kind", "n"], 4),
    ],
)
def test_header_is_found_and_no_row_is_lost(save, content, names, n_rows):
    table = read_table(save(content))
    assert (table.columns, table.height) == (names, n_rows)


@pytest.mark.parametrize(
    "content",
    [VOTES, "y,,\n" + VOTES, "y,n,green\n" + VOTES, "1,2\n3,4\n", "1.5,2024-01-31,Ada\n2.5,2024-02-01,Bo\n"],
)
def test_file_with_no_header_keeps_its_first_row(save, content):
    table = read_table(save(content))
    assert table.columns == [f"column_{i + 1}" for i in range(table.width)]
    assert table.height == content.count("\n")


def test_survey_export_names_each_choice_of_a_question(save):
    header = "ID,Smoke?,Pets?,,Age,\n,Response,Cat,Dog,Response,\n"
    body = "".join(f"{100 + i},Yes,Cat,,young,\n{200 + i},No,Cat,Dog,old,\n" for i in range(6))
    table = read_table(save(header + body))
    assert table.columns == ["ID", "Smoke?", "Pets?: Cat", "Pets?: Dog", "Age"]
    assert table.height == 12


def test_doubtful_first_row_asks_for_the_header_option(save):
    path = save("a,b,p,q\n" + "a,b,x,y\nb,a,y,x\n" * 5)
    with pytest.raises(InputError, match=r"line 1 .* --header 1 .* --header 0"):
        read_table(path)
    assert read_table(path, header=1).shape == (10, 4)
    assert read_table(path, header=0).shape == (11, 4)


def test_header_of_mostly_numbers_is_not_taken_for_data(save):
    with pytest.raises(InputError, match="--header 1"):
        read_table(save("id,10,20,50\n1,3,4,5\n2,6,7,8\n"))


@pytest.mark.parametrize(
    ("third", "n_rows"), [("a,5,6", 21), ("a,-,6", 22)], ids=["units", "a row of blanks"]
)
def test_dashes_under_figures_are_units_unless_the_data_has_them_too(tmp_path, third, n_rows):
    (tmp_path / "t.csv").write_text(
        "\n".join(["kind,width,depth", ",-,-", third, *(f"b,{i},2" for i in range(20))])
    )
    assert read_table(tmp_path / "t.csv").shape == (n_rows, 3)
