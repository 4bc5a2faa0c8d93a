"""How each column is to be read, decided once from the first rows of the table.

A rule then applies to each text on its own, which is why a table gives the same values however it
is cut into batches.
"""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field, replace

import polars as pl

from .._errors import InputError
from .._precedent import Notation
from .._wording import quoted
from .batches import is_text
from .limits import check_lengths
from .numbers import (
    MANY_NUMBERS,
    NumberStyle,
    decimal_evidence,
    find_style,
    is_placeholder,
)
from .options import ReadOptions
from .spellings import tidy

HEAD_ROWS = 10_000

_MOST_TEXTS = 500  # of a column's commonest; the rest add time and no evidence
_BLANKS = frozenset(["", "?", "#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!"])


@dataclass(frozen=True)
class Rule:
    blanks: frozenset[str]
    blank_numbers: frozenset[float]
    # How numbers are written, unless the first rows showed that the column holds words.
    style: NumberStyle | None = None
    # Whether they showed numbers. Only then is NA a blank: rows sorted by region may start with nothing else.
    has_numbers: bool = False
    is_free_text: bool = False
    # The texts of the first rows, commonest first.
    texts: dict[str, int] = field(default_factory=dict)
    remarks: tuple[str, ...] = ()


def decide_rules(
    head: pl.DataFrame, options: ReadOptions, declared: Collection[str], continental: bool
) -> dict[str, Rule]:
    style = NumberStyle(options.decimal or ".,")
    markers = {tidy(text) for text in options.na}
    base = Rule(_BLANKS | markers, frozenset(n for n in map(style.read, markers) if n is not None))
    known = options.precedent.notations
    texts = {*declared, *(name for name, notation in known.items() if notation is None)}
    rules = {c.name: _decide(c, base, style, c.name in texts, known.get(c.name)) for c in head}
    return rules if options.decimal else _settle_decimal_marks(rules, continental, known)


def _decide(
    column: pl.Series, base: Rule, plain: NumberStyle, is_declared: bool, known: Notation | None
) -> Rule:
    if not is_text(column.dtype):  # but another part may hold the same column as text
        return replace(base, style=plain, has_numbers=column.dtype.is_numeric())
    texts, n_distinct = _commonest(column, base.blanks)
    figures = {text: count for text, count in texts.items() if not is_placeholder(text)}
    style = None if is_declared else find_style(figures, plain.marks)
    if known and not is_declared:  # a few rows are too few to show a unit or padding
        style = style if style and style.unit else replace(plain, unit=known.unit)
        style = replace(style, padded=style.padded or known.padded)
    if style:
        remarks = [f"{quoted(style.unit)} is the unit of the numbers"] if style.unit else []
        remarks += ["leading zeros pad numbers"] if style.padded else []
        return replace(
            base, style=style, has_numbers=bool(figures or known), texts=figures, remarks=tuple(remarks)
        )
    suspect = None if is_declared else _possible_blank(texts, plain)
    return replace(
        base,
        is_free_text=n_distinct > HEAD_ROWS / 2,
        texts=texts,
        remarks=(kept_as_text(suspect),) if suspect else (),
    )


def _commonest(column: pl.Series, blanks: frozenset[str]) -> tuple[dict[str, int], int]:
    """Count a column's commonest texts, and say how many distinct cells it has."""
    tally = Counter(column.to_list())
    del tally[None]
    check_lengths(tally, column.name)
    counts: Counter[str] = Counter()
    for cell, count in tally.most_common(_MOST_TEXTS):
        if (text := tidy(cell)) not in blanks:
            counts[text] += count
    # Ties do not go by the order of the rows, and Yes is preferred to YES.
    order = sorted(counts, key=lambda text: (-counts[text], text.isupper(), text))
    return {text: counts[text] for text in order}, len(tally)


def _possible_blank(texts: Collection[str], style: NumberStyle) -> str | None:
    """A text that may have been meant as a blank: a lone word among many numbers, or NA among words."""
    words = [text for text in texts if style.read(text) is None and not is_placeholder(text)]
    if len(texts) > MANY_NUMBERS and 0 < len(words) <= 3 and not words[0].isdecimal():
        return words[0]
    return next((text for text in texts if text.casefold() in ("na", "n/a", "nan", "null")), None)


def kept_as_text(text: str) -> str:
    return f"{quoted(text)} is kept as text; if it means a blank, use --na"


def _settle_decimal_marks(
    rules: dict[str, Rule], continental: bool, known: Mapping[str, Notation | None]
) -> dict[str, Rule]:
    """Read a doubtful 1.234 as its own column's other numbers demand, the other columns', or a precedent."""
    evidence = {name: decimal_evidence(rule.texts, rule.style) for name, rule in rules.items() if rule.style}
    in_table = {mark for required, _ in evidence.values() for mark in required}
    settled = dict(rules)
    for name, (required, doubtful) in evidence.items():
        marks = required or in_table
        if len(marks) != 1 and not required and (notation := known.get(name)):
            marks = {notation.decimal}
        if doubtful and (len(marks) == 2 or (continental and not marks)):
            raise InputError(
                f"The number {quoted(doubtful)} in column {quoted(name)} may have decimals or thousands. "
                "Give the decimal mark, '.' or ',', with --decimal."
            )
        settled[name] = _with_decimal_mark(rules[name], "," if marks == {","} else ".")
    return settled


def _with_decimal_mark(rule: Rule, mark: str) -> Rule:
    """Prefer one mark. The other still reads what only it can, such as 2,5 typed among 1.5s."""
    assert rule.style
    remarks = list(rule.remarks)
    if any("," in text for text in rule.texts):
        remarks.append("the comma is a decimal mark" if mark == "," else "the comma separates thousands")
    if mark == "," and any("." in text for text in rule.texts):
        remarks.append("the point separates thousands")
    return replace(
        rule, style=replace(rule.style, marks=",." if mark == "," else ".,"), remarks=tuple(remarks)
    )
