"""Bytes to the right text, or a refusal that names the line."""

import pytest

from chainmodes._errors import InputError

ANSWERS = [
    ("cp1252", "Sí|No"),
    ("cp1252", "Sì|No"),
    ("cp1252", "Não|Sim"),
    ("cp1252", "männlich|weiblich"),
    ("cp1252", "Très bien|Bien|Médiocre"),
    ("cp1252", "España|Francia"),
    ("cp1252", "Perú|Chile"),
    ("cp1252", "£10|£20"),
    ("cp1252", "20°C|30°C"),
    ("cp1252", "18–24|Don’t know"),
    ("cp949", "남|여"),
    ("cp949", "예|아니오"),
    ("cp949", "만족|보통|불만족"),
    ("cp932", "男性|女性"),
    ("cp932", "はい|いいえ"),
    ("gbk", "女|女|男"),
    ("gbk", "北京|上海|广州"),
    ("big5", "滿意|普通|不滿意"),
    ("cp1250", "Kraków|Łódź|Gdańsk"),
    ("cp1250", "muž|žena"),
    ("cp1251", "Да|Нет"),
    ("cp1253", "Ναι|Όχι"),
    ("cp1254", "Evet|Hayır"),
    ("cp1255", "כן|לא"),
    ("cp1256", "نعم|لا"),
    ("cp874", "ชาย|หญิง"),
]


def survey(answers):
    return "id,answer,score\n" + "".join(f"{i},{answer},{i % 7}\n" for i, answer in enumerate(answers))


@pytest.mark.parametrize(("encoding", "answers"), ANSWERS, ids=[encoding for encoding, _ in ANSWERS])
def test_one_column_of_answers_in_a_legacy_encoding(save, read, encoding, answers):
    answers = answers.split("|") * 100
    assert read(save(survey(answers), encoding=encoding)).cells["answer"].to_list() == answers


def test_korean_names_above_figures(save, read):
    names = ["회원번호", "성별", "나이", "키", "몸무게"]
    content = ",".join(names) + "\n" + "".join(f"{i},{i % 2},{20 + i % 50},170.5,61.2\n" for i in range(300))
    assert read(save(content, encoding="cp949")).cells.columns == names


@pytest.mark.parametrize("row", [0, 500, 39_999])
@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig"])
def test_stray_byte_in_utf8_is_refused_with_its_line(save, read, row, encoding):
    answers = ["Zürich", "Bern"] * 20_000
    answers[row] = "caf@"
    with pytest.raises(InputError, match=f"line {row + 2:,} is not utf-8 text"):
        read(save(survey(answers).encode(encoding).replace(b"@", b"\xe9")))


def test_files_of_two_encodings_joined_are_refused(save, read):
    with pytest.raises(InputError, match="line 2 is not utf-8 text"):
        read(save(survey(["Zürich"] * 60).encode("cp1252") + survey(["Zürich"] * 30).encode()))


def test_earlier_encoding_settles_what_a_few_letters_cannot(save, read):
    fitted = read(save(survey(["Kraków", "Łódź", "Gdańsk", "Łeba"]), encoding="cp1250"))
    later = save(survey(["Łeba"]), encoding="cp1250")
    assert read(later, preferred_encoding=fitted.encoding).cells["answer"].to_list() == ["Łeba"]


@pytest.mark.parametrize(
    ("before", "now"), [("cp1250", "utf-8"), ("cp1250", "utf-16"), ("utf-16", "cp1252"), ("cp949", "cp1252")]
)
def test_earlier_encoding_gives_way_to_a_file_saved_otherwise(save, read, before, now):
    path = save(survey(["Zürich", "Café"]), encoding=now)
    assert read(path, preferred_encoding=before).cells["answer"].to_list() == ["Zürich", "Café"]


def test_plain_ascii_has_no_encoding_to_remember(save, read):
    assert read(save(survey(["yes", "no"]))).encoding is None
