"""A scorecard as one SELECT, in SQL that SQLite and DuckDB both take.

Every cell is read as text first, so it does not matter which type the database gave its column. The user's
text appears only as quoted names and literals.
"""

from collections.abc import Iterable, Iterator, Sequence
from string import ascii_lowercase

import numpy as np
from numpy.typing import NDArray

from .._table import Form
from .._table.vocabulary import MONTHS
from .answers import Answers, Bands, Levels
from .cells import ON_TEXTS, Cells
from .scorecard import Scorecard

# Without it SQLite pastes a subquery's expressions into every place that uses them, and is far slower.
_FENCE = f"LIMIT {2**60} OFFSET 0"
_DIGITS, _SPACES, _IN_DATES = "0123456789", " \t\r\n\xa0", f"{ascii_lowercase} -/.,년월"
_MOST_TERMS = 100  # in one sum: databases limit the depth of an expression


def select(card: Scorecard, table: Sequence[str], keep: Iterable[str] | None, name: str) -> str:
    k = len(card.names)
    answers = [f"{_answer(item, card.cells_of(item))} AS typing_{i}" for i, item in enumerate(card.items, 1)]
    totals = [f"{_total(card, c)} AS points_{c}" for c in range(k)]
    wins = (" AND ".join(f"points_{c} >= points_{later}" for later in range(c + 1, k)) for c in range(k - 1))
    cluster = _case([(condition, c) for c, condition in enumerate(wins)], k - 1)
    kept = ["t.*"] if keep is None else [_cell(str(each)) for each in keep]
    query = _select(["t.*", *answers], ".".join(map(_quoted, table)))
    for added in (["t.*", *totals], [*kept, f"{cluster} AS {_quoted(name)}"]):
        query = _select(added, f"(\n{query}\n{_FENCE}\n)")
    return query


def _select(columns: list[str], source: str) -> str:
    return "SELECT\n  " + ",\n  ".join(columns) + f"\nFROM {source} AS t"


def _total(card: Scorecard, cluster: int) -> str:
    terms = [str(card.start[cluster])]
    for i, (item, table) in enumerate(zip(card.items, card.tables, strict=True), 1):
        if (points := table[1:, cluster]).any():
            terms.append(_points(item, f"typing_{i}", points))
    sums = ["\n    + ".join(terms[at : at + _MOST_TERMS]) for at in range(0, len(terms), _MOST_TERMS)]
    return " + ".join(f"({each})" for each in sums)


def _points(item: Answers, answer: str, points: NDArray) -> str:
    if isinstance(item, Levels):
        return _case([(str(a), each) for a, each in enumerate(points.tolist(), 1) if each], 0, answer)
    bounds = [_day(bound) if item.column.is_date else repr(bound) for bound in item.bounds.tolist()]
    below = [
        (f"{answer} < {bound}", points[i]) for i, bound in enumerate(bounds) if points[i] != points[i + 1]
    ]
    return _case([(f"{answer} IS NULL", 0), *below], points[-1])


def _answer(item: Answers, cells: Cells) -> str:
    """A level's number among the answers, or the value that a band is found by."""
    if isinstance(item, Bands):
        return _date(cells) if item.column.is_date else _number(cells)
    if item.column.form is not Form.PLAIN:
        blank = item.answer_of.get(item.column.code_of(None), 0)
        return _case(
            [(condition, item.answer_of.get(code, 0)) for condition, code in _conditions(cells)], blank
        )
    fold = _folded if cells.ignores_case else lambda text: [_literal(text)]
    known = ((text, item.answer_of[code]) for text, code in cells.codes.items() if code in item.answer_of)
    cases = {literal: answer for text, answer in known for literal in fold(text)}
    return _case(
        cases.items(), 0, (_lowered if cells.ignores_case else _text)(cells.header(item.column.name))
    )


def _conditions(cells: Cells) -> Iterator[tuple[str, int]]:
    """When a box, a choice or a one-hot question has each code. The first that holds counts."""
    column, inputs = cells.column, [cells.header(name) for name in cells.column.inputs]
    is_answered = " OR ".join(f"{_lowered(name)} NOT IN {_set(cells.blank_texts)}" for name in inputs)
    if column.form is Form.BOX:
        yield f"{_lowered(cells.header(column.name))} NOT IN {_set(cells.unticked_texts)}", 2
        yield is_answered, 1
    elif column.form is Form.CHOICE:
        separator = _literal(column.separator)
        text = f"{separator} || {_without(_lowered(inputs[0]), cells.around_choices)} || {separator}"
        for longer in cells.hiding_choices:
            text = f"REPLACE({text}, LOWER({_literal(longer)}), {separator})"
        yield f"INSTR({text}, LOWER({_literal(cells.listed(column.choice))})) > 0", 2
        yield is_answered, 1
    else:
        are_on = [f"{_lowered(name)} IN {_set(ON_TEXTS)}" for name in inputs]
        yield " + ".join(_case([(is_on, 1)], 0) for is_on in are_on) + " > 1", column.code_of(None)
        yield from ((is_on, code) for code, is_on in enumerate(are_on, 1))
        if len(column.levels) > len(are_on):
            yield is_answered, len(are_on) + 1


def _number(cells: Cells) -> str:
    """NULL for a word, which SQLite would cast to 0 and DuckDB would refuse."""
    cell = _cell(cells.header(cells.column.name))
    text = f"LOWER(CAST({cell} AS VARCHAR))"
    bare = f"TRIM({_without(text, cells.around_numbers)}, {_literal(_SPACES)})"
    if cells.notation.decimal == ",":  # only its type tells the number 1.234 from the text for 1234
        is_grouped = f"LOWER(TYPEOF({cell})) IN ('text', 'varchar') AND {text} LIKE '%.___%'"
        bare = f"REPLACE(REPLACE({bare}, '.', CASE WHEN {is_grouped} THEN '' ELSE '.' END), ',', '.')"
    else:
        bare = f"REPLACE({bare}, ',', CASE WHEN {text} LIKE '%,___%' THEN '' ELSE '.' END)"
    digits = f"RTRIM(REPLACE(RTRIM({bare}, ')'), '(', '-'), '-')"  # accounts write (12) or 12-, and $ - for 0
    is_number = f"LTRIM({digits}, '{_DIGITS}.e+-') = '' AND LTRIM({digits}, '.e+-') <> ''"
    sign = _case([(f"{bare} LIKE '%-'", -1)], 1)
    value = _case(
        [
            (is_number, f"CAST({digits} AS DOUBLE PRECISION) * {sign}"),
            (f"{bare} = '-' AND TRIM({text}) <> '-'", 0),
        ],
        "NULL",
    )
    if set(cells.units.values()) - {1}:
        factors = [(f"INSTR({text}, {_literal(unit)}) > 0", repr(f)) for unit, f in cells.units.items()]
        value = f"ROUND({value} * {_case(factors, 1)}, 9)"
    for sentinel in cells.sentinels:
        value = f"NULLIF({value}, {sentinel!r})"
    return value


def _date(cells: Cells) -> str:
    """As a number such as 20240131, since no two databases share their date functions."""
    rest = text = _lowered(cells.header(cells.column.name))
    fields = []
    for _ in range(3):
        start = f"LTRIM({rest}, '{_IN_DATES}')"
        rest = f"LTRIM({start}, '{_DIGITS}')"
        fields.append(f"CAST(NULLIF(SUBSTR({start}, 1, LENGTH({start}) - LENGTH({rest})), '') AS INTEGER)")
    named_month = _case([(f"{text} LIKE '%{name}%'", n) for n, name in enumerate(MONTHS, 1)], "NULL")

    def day(year: str, month: str, day: str) -> str:
        century = _case([(f"{year} < 69", 2000), (f"{year} < 100", 1900)], 0)
        return f"({year} + {century}) * 10000 + {month} * 100 + {day}"

    in_order = day(*(fields[cells.date_order.index(letter)] for letter in "ymd"))
    in_digits = _case([(f"{fields[0]} > 31", day(*fields))], in_order)
    return f"COALESCE({day(fields[1], named_month, fields[0])}, {in_digits})"


def _day(milliseconds: float) -> str:
    return str(np.datetime64(int(milliseconds), "ms").astype("datetime64[D]")).replace("-", "")


def _case(cases: Iterable[tuple[str, object]], otherwise: object, subject: str = "") -> str:
    whens = " ".join(f"WHEN {condition} THEN {result}" for condition, result in cases)
    return f"CASE {subject + ' ' if subject else ''}{whens} ELSE {otherwise} END" if whens else str(otherwise)


def _folded(text: str) -> list[str]:
    """SQLite changes the case of ASCII letters alone, so other text is folded by the database too."""
    if text.isascii():
        return [_literal(text.lower())]
    return [f"LOWER({_literal(each)})" for each in dict.fromkeys([text, text.lower(), text.upper()])]


def _text(name: str) -> str:
    return f"TRIM(COALESCE(CAST({_cell(name)} AS VARCHAR), ''), {_literal(_SPACES)})"


def _lowered(name: str) -> str:
    return f"LOWER({_text(name)})"


def _without(text: str, marks: Iterable[str]) -> str:
    for mark in marks:
        text = f"REPLACE({text}, {_literal(mark)}, '')"
    return text


def _set(texts: Iterable[str]) -> str:
    return f"({', '.join(dict.fromkeys(literal for text in texts for literal in _folded(text)))})"


def _cell(name: str) -> str:
    """With its table: SQLite would take a bare name that it does not know for a string, without a word."""
    return f"t.{_quoted(name)}"


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"
