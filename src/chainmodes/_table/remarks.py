"""What was decided about a column's cells, for the user to check."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from .._wording import listed, quoted
from .cells import is_placeholder
from .census import Census
from .levels import Key, Name
from .notation import Notation
from .people import is_contact
from .writing import Writing


@dataclass(frozen=True)
class Remark:
    column: Name
    text: str
    is_guess: bool = True
    """Whether it is about what the cells mean, rather than how they are written."""
    question: str = ""
    """What to call the column, if it is one of several in a question."""


def gathered(remarks: Iterable[Remark], most: int = 4) -> list[str]:
    """A remark that is true of forty columns is one phrase."""
    names: dict[str, dict[Name, None]] = defaultdict(dict)
    for remark in remarks:
        names[remark.text][remark.question or remark.column] = None
    return [f"{listed(columns, most)}, {text}" for text, columns in names.items()]


def remarks_on_cells(census: Census, name: Name, spellings: Mapping[Key, Key | None]) -> Iterator[Remark]:
    """How a column's cells were read, where that was not as they stand."""
    writing, notation = census.writings[name], census.reading.notations[name]
    if census.profiles[name].text is not None:
        for text in _on_spellings(census.profiles[name].keys, spellings):
            yield Remark(name, text, is_guess=False)
    if not (notation and writing.has_text):
        return
    for text in _on_notation(writing, notation):
        yield Remark(name, text, is_guess=False)
    if words := sorted(
        word for word in writing.words or () if not (is_placeholder(word) or is_contact(word))
    ):
        yield Remark(name, f"{listed(words)} among numbers is a blank")
    if units := [unit for unit in notation.other_units if not notation.factor(unit)]:
        yield Remark(name, f"numbers in {listed(units)} are blanks")


def _on_spellings(keys: list[Key], spellings: Mapping[Key, Key | None]) -> Iterator[str]:
    for spelling, standard in list(spellings.items())[:3]:
        if not is_contact(str(spelling)):
            yield f"{quoted(spelling)} is read as {quoted(standard)}"
    first: dict[str, str] = {}
    codes = [key for key in keys if isinstance(key, str) and key not in spellings]
    if len(set(map(str.casefold, codes))) < len(codes):
        twin = next(code for code in sorted(codes) if first.setdefault(code.casefold(), code) != code)
        yield f"the codes {quoted(first[twin.casefold()])} and {quoted(twin)} are kept apart"


def _on_notation(writing: Writing, notation: Notation) -> Iterator[str]:
    if notation.unit:
        yield f"the numbers are in {notation.unit}"
    if converted := [unit for unit in notation.other_units if notation.factor(unit)]:
        yield f"numbers in {', '.join(converted)} are converted"
    if notation.is_padded:
        yield "leading zeros pad numbers"
    if notation.date_order and writing.doubtful:
        yield f"the {'day' if notation.date_order == 'dmy' else 'month'} comes first"
    elif notation.decimal == "," and "," in writing.marks:
        yield "the comma is a decimal mark"
    if not notation.date_order and any(mark != notation.decimal for mark in writing.doubtful if mark in ".,"):
        yield f"the {'point' if notation.decimal == ',' else 'comma'} separates thousands"
    if placeholders := sorted(filter(is_placeholder, writing.words or ())):
        yield f"{quoted(placeholders[0])} among numbers is a blank"
