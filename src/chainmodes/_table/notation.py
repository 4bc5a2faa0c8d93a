"""Numbers and dates as people write them: 1,234.5 and 1.234,5, $12, 170cm and 3/2/2026."""

import re
import unicodedata
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import lru_cache
from typing import NamedTuple

from .vocabulary import MONTHS, UNITS

Number = int | float
DATE_ORDERS = ("ymd", "dmy", "mdy")

_FIGURE = re.compile(
    r"(?P<sign>[+-]?)(?P<before>[A-Z]{0,2}[$€£¥₩₹] ?|[A-Z]{3} )?(?P<late_sign>[+-]?)"
    r"(?P<digits>[.,]?[0-9](?:[0-9.,'’ ]*[0-9])?(?:[eE][+-]?[0-9]{1,3})?)"
    r"(?P<after> ?[%$€£¥₩₹°]\w?| ?[^\W\d_][^\d ]{0,7})?"
)
# How accounts write a negative, ($12.00) or 12.00-, and zero, $ -.
_DEBIT = re.compile(r"([^\d(]{0,4})\(([^()]+)\)|(.*\d)-")
_NIL = re.compile(r"([$€£¥₩₹]) *-|- *([$€£¥₩₹])")
_INFINITY = re.compile(r"[+-]?inf(?:inity)?", re.IGNORECASE)
_MONTH = rf"(?:{'|'.join(MONTHS)})[a-z]*\.?"
_DATE = re.compile(
    rf"(?:(\d{{4}})(?:[-/.]|년) ?(\d\d?)(?:[-/.]|월) ?(\d\d?)[.일]?|(\d\d?)[-/.](\d\d?)[-/.](\d{{4}}|\d\d)"
    rf"|(\d\d?)[-/. ]({_MONTH})[-/. ](\d{{4}}|\d\d)|({_MONTH}) (\d\d?),? (\d{{4}}))"
    r"(?:(?:t|,? )(오전 |오후 )?(\d\d?):(\d\d)(?::(\d\d(?:\.\d+)?))? ?([ap]m)?"
    r" ?(?:[a-z]{1,4})?(?:([+-])(\d\d?):?(\d\d)?)?)?"
)


def number_pattern(decimal: str) -> str:
    """The grammar of an unsigned number, in a syntax that Python and polars share."""
    group = f"[{',' if decimal == '.' else '.'} '’]"
    whole = (
        rf"[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:{group[:2]}][0-9]{{2}})+{group}[0-9]{{3}}"
    )
    return rf"({whole}|[0-9]*)(?:[{decimal}]([0-9]+))?([eE][+-]?[0-9]{{1,3}})?"


_GRAMMARS = [re.compile(number_pattern(mark)) for mark in ".,"]


class Figure(NamedTuple):
    """A text as a number: its value if the decimal mark is a point, and if it is a comma."""

    point: Number | None
    comma: Number | None
    unit: str = ""
    is_padded: bool = False
    is_debit: bool = False

    @property
    def number(self) -> Number:
        """Its value, with a point for the decimal mark if it reads either way."""
        return (self.comma if self.point is None else self.point) or 0

    @property
    def mark(self) -> str:
        """The decimal mark that it proves; "?" if it reads differently with each, and "" if alike."""
        if self.point == self.comma:
            return ""
        return "," if self.point is None else "." if self.comma is None else "?"


@lru_cache(2**15)
def figure_of(text: str) -> Figure | None:
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("만 원", "만원")
    if not (match := _FIGURE.fullmatch(text)):
        return _without_digits(text) or _debit(text)
    sign, before, late_sign, digits, after = match.groups("")
    unit = (before or after).strip()
    is_code = after[:1].isalpha() and (
        unit.lower() not in UNITS or (len(unit) == 1 and unit.isupper())
    )  # 12B
    is_phone = sign == "+" and len(digits) > 8 and "." not in digits and "," not in digits
    if (before and after) or (sign and late_sign) or is_code or is_phone:
        return None
    point, comma = (_value(grammar, sign + late_sign, digits) for grammar in _GRAMMARS)
    if point is None and comma is None:
        return None
    is_padded = digits[0] == "0" and len(digits) > 1 and digits.isdecimal()
    return Figure(point, comma, Notation.unit_of(unit), is_padded)


def _without_digits(text: str) -> Figure | None:
    if nil := _NIL.fullmatch(text):
        return Figure(0, 0, Notation.unit_of(nil[1] or nil[2]))
    return Figure(float(text), float(text)) if _INFINITY.fullmatch(text) else None


def _debit(text: str) -> Figure | None:
    match = _DEBIT.fullmatch(text)
    figure = match and "-" not in text[:-1] and figure_of("-" + "".join(match.groups("")).strip())
    return figure._replace(is_debit=True) if figure else None


def _value(grammar: re.Pattern[str], sign: str, text: str) -> Number | None:
    if not (match := grammar.fullmatch(text)):
        return None
    whole, fraction, exponent = match.groups("")
    digits = whole if whole.isdecimal() else re.sub(r"\D", "", whole)
    if exponent and digits != whole:
        return None
    if fraction or exponent:
        return float(f"{sign}{digits}.{fraction}{exponent}")
    # Anything longer is an identifier, which no integer column could hold.
    return int(sign + digits) if len(digits) <= 18 else None


def conversion(unit: str, to: str) -> float | None:
    """The factor from one unit to another of the same measure."""
    if unit in ("", to):
        return 1
    if unit in UNITS and to in UNITS and UNITS[unit][1] == UNITS[to][1]:
        return UNITS[unit][2] / UNITS[to][2]
    return None


def looks_like_date(text: str) -> bool:
    return bool(_DATE.fullmatch(text.lower()))


def moment_of(text: str, order: str) -> float | None:
    """Milliseconds since 1970. `order` matters only for dates such as 3/2/2026."""
    if not (match := _DATE.fullmatch(text.lower())):
        return None
    fields = match.groups("")
    form = next(i for i in range(4) if fields[3 * i])
    if form == 1 and order == "ymd":
        return None
    date = dict(zip(("ymd", order, "dmy", "mdy")[form], fields[3 * form :], strict=False))
    year = int(date["y"]) + (0 if len(date["y"]) == 4 else 2000 if date["y"] < "69" else 1900)
    month = int(date["m"]) if date["m"].isdecimal() else MONTHS.index(date["m"][:3]) + 1
    korean_half, hours, minutes, seconds, half, sign, zone_hours, zone_minutes = fields[12:]
    hour = int(hours or 0)
    if half or korean_half:
        hour = hour % 12 + 12 * (half == "pm" or korean_half == "오후 ")
    try:
        moment = datetime(year, month, int(date["d"]), hour, int(minutes or 0), tzinfo=UTC)
    except ValueError:
        return None
    zone = int(f"{sign}1") * (3600 * int(zone_hours or 0) + 60 * int(zone_minutes or 0))
    return 1000 * (moment.timestamp() + float(seconds or 0) - zone)


@dataclass(frozen=True)
class Notation:
    """How one column writes its numbers."""

    decimal: str = "."
    """The mark for a number that reads either way. The other still reads what only it can."""
    unit: str = ""
    other_units: tuple[str, ...] = ()
    """Those that the fit saw besides. They are converted, or else blanks."""
    is_padded: bool = False
    """Whether 007 is the number 7."""
    date_order: str = ""
    """One of `DATE_ORDERS`, if the numbers are dates."""
    skips_words: bool = False
    """Whether a word among the numbers is a blank."""

    @staticmethod
    def unit_of(spelling: str) -> str:
        return UNITS.get(spelling.lower(), (spelling,))[0]

    def read(self, text: str) -> Number | None:
        if self.date_order:
            return moment_of(text, self.date_order)
        figure = figure_of(text)
        if figure is None or (figure.is_padded and not self.is_padded):
            return None
        first, second = figure[:2] if self.decimal == "." else figure[1::-1]
        number, factor = second if first is None else first, self.factor(figure.unit)
        if number is None or factor is None:
            return None
        return number if factor == 1 else float(f"{number * factor:.12g}")

    def factor(self, unit: str) -> float | None:
        return None if self.is_foreign(unit) else conversion(unit, self.unit)

    def is_foreign(self, unit: str) -> bool:
        return unit not in ("", self.unit) and unit not in self.other_units
