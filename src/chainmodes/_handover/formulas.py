"""Spreadsheet formulas that turn a typed answer into its line of the points table.

They use only functions that Excel 2013 and LibreOffice share. The user's text is never part of a formula:
it stands in cells of a look-up sheet, so quotes and wildcards in it mean nothing.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from .._table import Form, Name
from .._table.vocabulary import MONTHS
from .answers import Answers, Bands, Levels
from .cells import ON_TEXTS, Cells
from .sheets import serial_day

BLANK_LINE, UNKNOWN_LINE = 3, 4
"""The lines of the points table for no answer, and for one that is not recognised."""


@dataclass(eq=False)
class Lookups:
    """The rows of the sheet `Lookup`: a text or a bound, and the line that it leads to."""

    rows: list[tuple[Any, int | None]] = field(default_factory=list)
    _ranges: dict[tuple, str] = field(default_factory=dict)

    def add(self, pairs: Sequence[tuple[Any, int | None]]) -> tuple[str, str]:
        """The ranges of the new texts, and of their lines."""
        first = len(self.rows) + 1
        self.rows += pairs
        texts, lines = (f"Lookup!${c}${first}:${c}${len(self.rows)}" for c in "AB")
        return texts, lines

    def range(self, values: Iterable[Any]) -> str:
        if (key := tuple(values)) not in self._ranges:
            self._ranges[key] = self.add([(value, None) for value in key])[0]
        return self._ranges[key]

    def cell(self, text: str) -> str:
        return self.range([text]).partition(":")[0]


@dataclass(frozen=True)
class Template:
    """A formula in which {0} stands for an item's own cell, and {all} for the range of its `inputs`."""

    text: str
    own: Name
    inputs: list[Name]

    def at(self, sheet: str, cells: Mapping[Name, str]) -> str:
        first, last = cells[self.inputs[0]], cells[self.inputs[-1]]
        return self.text.format(f"{sheet}!{cells[self.own]}", all=f"{sheet}!{first}:{last}")


@dataclass(frozen=True, eq=False)
class LineFinder:
    """Makes the formula for one item. `first_line` is that of its first answer."""

    cells: Cells
    first_line: int
    lookups: Lookups

    def template(self, item: Answers) -> Template:
        if isinstance(item, Bands):
            text = self._band(item)
        else:
            text = self._level(item) if item.column.form is Form.PLAIN else self._derived(item)
        own = item.column.name if item.column.form is Form.BOX else self.cells.inputs[0]
        return Template(text, own, self.cells.inputs)

    def _line(self, item: Levels, code: int) -> int:
        return self.first_line + item.answer_of[code] - 1 if code in item.answer_of else BLANK_LINE

    def _level(self, item: Levels) -> str:
        blank = item.column.code_of(None)
        known = {text: code for text, code in self.cells.codes.items() if code in item.answer_of or not text}
        texts, lines = self.lookups.add([(text, self._line(item, code)) for text, code in known.items()])
        tidied = _lowered if self.cells.ignores_case else _tidied
        found = f"SUMPRODUCT(MAX(EXACT({tidied(texts)},{tidied('{0}')})*{lines}))"
        return f'IF({_tidied("{0}")}="",{self._line(item, blank)},MAX({UNKNOWN_LINE},{found}))'

    def _derived(self, item: Levels) -> str:
        cells, column, line = self.cells, item.column, partial(self._line, item)
        blank = line(column.code_of(None))
        if column.form is Form.BOX:
            answered = f"IF({self._is_among('{0}', cells.unticked_texts)},{line(1)},{line(2)})"
        elif column.form is Form.CHOICE:
            separator = self.lookups.cell(column.separator)
            text = f"LOWER({separator}&{self._without('{0}', cells.around_choices)}&{separator})"
            for longer in cells.hiding_choices:
                text = f"SUBSTITUTE({text},LOWER({self.lookups.cell(longer)}),{separator})"
            choice = self.lookups.cell(cells.listed(column.choice))
            answered = f"IF(ISNUMBER(FIND(LOWER({choice}),{text})),{line(2)},{line(1)})"
        else:
            is_on = self._is_among("{all}", ON_TEXTS)
            place = f"SUMPRODUCT({is_on}*(ROW({{all}})+COLUMN({{all}})))-ROW({{0}})-COLUMN({{0}})+1"
            code_of = {name: code for code, name in enumerate(column.inputs, 1)}
            lines = self.lookups.range(line(code_of[name]) for name in cells.inputs)
            by_count = f"{line(len(code_of) + 1)},INDEX({lines},{place}),{blank}"
            answered = f"CHOOSE(1+MIN(2,SUMPRODUCT(--{is_on})),{by_count})"
        n_blanks = f"SUMPRODUCT(--{self._is_among('{all}', cells.blank_texts)})"
        return f"IF({n_blanks}={len(cells.inputs)},{blank},{answered})"

    def _band(self, item: Bands) -> str:
        is_date = item.column.is_date
        bounds = self.lookups.range((serial_day(item.bounds) if is_date else item.bounds).tolist())
        value = f"IF(ISNUMBER({{0}}),{{0}},{self._date() if is_date else self._number()})"
        line = f"{self.first_line}+SUMPRODUCT(--({bounds}<={value}))"
        if sentinels := self.cells.sentinels:
            line = f"IF(SUMPRODUCT(--({self.lookups.range(sentinels)}={value}))>0,{BLANK_LINE},{line})"
        return f'IF({_tidied("{0}")}="",{BLANK_LINE},IFERROR({line},{UNKNOWN_LINE}))'

    def _number(self) -> str:
        """From text, with the file's own marks and not those of the computer that opens the workbook."""
        bare, group = (
            self._without("LOWER({0})", self.cells.around_numbers),
            ",."[self.cells.notation.decimal == ","],
        )
        is_grouped = f'ISNUMBER(VALUE(MID({{0}},FIND("{group}",{{0}})+3,1)))'
        pointed = f'SUBSTITUTE(SUBSTITUTE({bare},"{group}",IF({is_grouped},"",".")),",",".")'
        # Accounts write (12) or 12- for a negative, and $ - for 0.
        digits = f'SUBSTITUTE(SUBSTITUTE({pointed},"(","-"),")","")'
        trailing = f'-_xlfn.NUMBERVALUE("0"&SUBSTITUTE({pointed},"-",""),".",",")'
        ends_in_minus = f'AND(RIGHT({bare})="-",TRIM({{0}})<>"-")'
        value = f'IF({ends_in_minus},{trailing},_xlfn.NUMBERVALUE({digits},".",","))'
        if not set(self.cells.units.values()) - {1}:
            return value
        factor = "1"
        for unit, each in reversed(self.cells.units.items()):
            factor = f"IF(ISNUMBER(FIND({self.lookups.cell(unit)},LOWER({{0}}))),{each!r},{factor})"
        return f"ROUND({value}*{factor},9)"

    def _date(self) -> str:
        spaced = "{0}"
        for mark in "-/.,T년월일":
            spaced = f'SUBSTITUTE({spaced},"{mark}"," ")'
        spread = f'SUBSTITUTE(TRIM({spaced})," ",REPT(" ",50))'
        fields = [f"VALUE(TRIM(MID({spread},{start},50)))" for start in (1, 51, 101)]
        names, numbers = self.lookups.add([(name, n) for n, name in enumerate(MONTHS, 1)])
        named_month = f"SUMPRODUCT(ISNUMBER(FIND({names},LOWER({{0}})))*{numbers})"

        def day(year: str, month: str, day: str) -> str:
            return f"DATE({year}+2000*({year}<69),{month},{day})"

        in_order = day(*(fields[self.cells.date_order.index(letter)] for letter in "ymd"))
        in_words = day(fields[2], named_month, f"IFERROR({fields[0]},{fields[1]})")
        return f"IF({named_month}>0,{in_words},IF({fields[0]}>31,{day(*fields)},{in_order}))"

    def _is_among(self, cells: str, texts: Iterable[str]) -> str:
        """For each of `cells`. MATCH would take a typed * or ? for a wildcard."""
        listed = self.lookups.cell("¦" + "".join(f"{text}¦" for text in dict.fromkeys(texts)))
        return f'ISNUMBER(FIND("¦"&{_lowered(cells)}&"¦",{listed}))'

    def _without(self, text: str, marks: Iterable[str]) -> str:
        for mark in marks:
            text = f'SUBSTITUTE({text},{self.lookups.cell(mark)},"")'
        return text


def _tidied(cell: str) -> str:
    return f'TRIM(CLEAN(SUBSTITUTE({cell},"\xa0"," ")))'


def _lowered(cell: str) -> str:
    return f"LOWER({_tidied(cell)})"
