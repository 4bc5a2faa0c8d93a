"""Numbers as people write them: 1,234.5 and 1.234,5, $12 and 40 %, but not the code 007."""

import re
import unicodedata
from collections.abc import Collection, Mapping
from dataclasses import dataclass

import polars as pl

# With more distinct values than this, a column is unlikely to be a set of codes.
MANY_NUMBERS = 12

_PLACEHOLDERS = frozenset(
    ["", "?", "na", "n/a", "n.a.", "<na>", "nan", "null", "\\n", ".", "..", "-", "--", "–", "—"]
)
_PADDED = re.compile(r"0[0-9]+")
_INFINITY = re.compile(r"[+-]?inf(?:inity)?", re.IGNORECASE)
_UNIT = re.compile(
    r"[+-]?((?:[A-Z]{0,2}[$€£¥₩₹])|[A-Z]{3}(?= )) ?[-+\d].*|.*\d(?: ?([%$€£¥₩₹°]\w?)| ([^\d ]{1,8}))"
)


def _grammar(decimal: str, thousands: str) -> re.Pattern[str]:
    grouped = (
        rf"[1-9]\d{{0,2}}(?:[{thousands} '’]\d{{3}})+|[1-9]\d?(?:[{thousands}]\d\d)+[{thousands}]\d{{3}}"
    )
    return re.compile(rf"([+-]?)(?=[{decimal}]?\d)({grouped}|\d*)(?:[{decimal}](\d+))?([eE][+-]?\d+)?")


_GRAMMARS = {".": _grammar(".", ","), ",": _grammar(",", ".")}


def plain_number(decimal: str = ".") -> str:
    """A pattern for numbers with no grouping or padding, and a whole part that a float holds exactly."""
    return rf"^-?(?:0|[1-9][0-9]{{0,14}})(?:[{decimal}][0-9]+)?$"


def is_placeholder(text: str) -> bool:
    """Whether a text stands for a missing number. Among words it may be an answer, as NA is a region."""
    return text.casefold() in _PLACEHOLDERS


def parse_number(text: str, decimal: str) -> int | float | None:
    match = _GRAMMARS[decimal].fullmatch(text)
    if not match:
        return float(text) if _INFINITY.fullmatch(text) else None
    sign, whole, fraction, exponent = match.groups("")
    digits = whole if whole.isdecimal() else re.sub(r"\D", "", whole)
    if fraction or exponent:
        return float(f"{sign}{digits}.{fraction}{exponent}")
    # Anything longer is an identifier, which no integer column could hold.
    return int(sign + digits) if len(digits) <= 18 else None


def spell_number(number: float) -> str:
    return repr(number).removesuffix(".0")


def whole_as_integers(column: pl.Series) -> pl.Series:
    """Undo the habit of spreadsheets and statistics packages of storing 3 as 3.0."""
    if column.dtype.is_float() and ((column == column.floor()) & (column.abs() < 2**53)).all():
        return column.cast(pl.Int64)
    return column


@dataclass(frozen=True)
class NumberStyle:
    """How one column writes its numbers."""

    marks: str = ".,"  # the decimal marks to try, in order
    unit: str = ""
    padded: bool = False  # whether 007 is the number 7

    def bare(self, text: str) -> str:
        if self.unit:
            text = text.replace(self.unit, "").strip()
        return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("−", "-")

    def read(self, text: str) -> int | float | None:
        text = self.bare(text)
        if not self.padded and _PADDED.fullmatch(text):
            return None
        for mark in self.marks:
            if (number := parse_number(text, mark)) is not None:
                return number
        return None


def find_style(counts: Mapping[str, int], marks: str) -> NumberStyle | None:
    """Return a style in which all the texts are numbers, if there is one."""
    many = len(counts) > MANY_NUMBERS
    style = NumberStyle(
        marks, unit=_unit(next(iter(counts))) if many else "", padded=many and _is_amount(counts)
    )
    return style if all(style.read(text) is not None for text in counts) else None


def _unit(text: str) -> str:
    match = _UNIT.fullmatch(text)
    return "".join(match.groups("")) if match else ""


def _is_amount(counts: Mapping[str, int]) -> bool:
    """Whether leading zeros are padding. Codes start from one, whereas amounts pile up at zero."""
    commonest = max(counts, key=counts.__getitem__)
    n_padded = sum(count for text, count in counts.items() if text.startswith("0"))
    return (
        not commonest.strip("0")
        and counts[commonest] > 2 * sum(counts.values()) / len(counts)
        and 2 * n_padded > sum(counts.values())
        and any(map(_PADDED.fullmatch, counts))
    )


def decimal_evidence(texts: Collection[str], style: NumberStyle) -> tuple[set[str], str | None]:
    """Return the decimal marks that some text requires, and a text that reads either way, if any."""
    required, doubtful = set(), None
    for text in texts:
        if "." in text or "," in text:
            point, comma = (parse_number(style.bare(text), mark) for mark in ".,")
            if point is None or comma is None:
                required.add("," if point is None else ".")
                if doubtful:
                    break
            else:
                doubtful = doubtful or text
    return required, doubtful
