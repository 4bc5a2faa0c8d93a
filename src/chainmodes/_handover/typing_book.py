"""A typing tool as a workbook, in which formulas turn typed answers into a segment.

Hidden sheets do the work: `Working` finds each answer's line of `Points`, with the help of `Lookup`.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from os import PathLike

from .._describe.titles import titles_of
from .._table import Form, Name
from .._wording import counted, number, percent
from .answers import Answers, Bands, level_text, unit_text
from .formulas import BLANK_LINE, UNKNOWN_LINE, LineFinder, Lookups, Template
from .scorecard import Agreement, Scorecard
from .sheets import (
    BAND,
    CENTRED,
    HEADING,
    INDENTED,
    NOTE,
    PERCENT,
    QUIET,
    RULED,
    TEXT,
    TITLE,
    WHOLE_TITLE,
    Sheet,
    Style,
    address,
    new_book,
    segment_titles,
)

_START_LINE = 2
_MOST_ROWS, _LEAST_ROWS, _MOST_FORMULAS = 1000, 100, 20_000
_TYPED: Style = {"bg_color": "#FFF9E5", "border": 1, "border_color": "#D9CFA8", "align": "left"}
_POINTS: Style = CENTRED | {"num_format": "0"}


@dataclass(frozen=True)
class _Field:
    """One of the user's columns, as a place to type."""

    name: Name
    title: str
    hint: str
    options: str = ""
    """The range that its drop-down list shows."""
    is_date: bool = False

    @property
    def style(self) -> Style:
        """As text, or else a spreadsheet would make a date of "1-2" and 7 of "007"."""
        return _TYPED | {"num_format": "yyyy-mm-dd" if self.is_date else "@"}


def write_typing_book(path: str | PathLike[str], card: Scorecard, agreement: Agreement) -> None:
    k, lookups = len(card.names), Lookups()
    worded = titles_of(card.schema.used)
    titles = {c.name: worded[c.name].text(WHOLE_TITLE) + unit_text(c) for c in card.schema.used}
    with new_book(path) as book:
        form = book.sheet("Type one", [62, 40, 44])
        batch = book.sheet("Type many", [10, 30, 13, *[22] * len(card.inputs)])
        points = book.sheet("Points", [0, 56, *[19] * k])
        _write_agreement(book.sheet("Agreement", [46, 14, *[19] * k]), card, agreement)
        first_lines = _write_points(points, card, titles)
        templates = [
            LineFinder(card.cells_of(item), line, lookups).template(item)
            for item, line in zip(card.items, first_lines, strict=True)
        ]
        fields = _fields(card, titles, lookups)
        names = lookups.range(card.names)
        working = _Working(book.sheet("Working", []), templates, k, points.row, names)
        _write_form(form, fields, working, card, agreement)
        _write_batch(batch, fields, working)
        lookup = book.sheet("Lookup", [])
        for pair in lookups.rows:
            lookup.exact_line(pair)
        for sheet in (working.sheet, lookup):
            sheet.native.hide()


@dataclass(frozen=True)
class _Result:
    """Formulas for one person."""

    segment: str
    name: str
    n_unknown: str
    totals: list[str]


@dataclass(frozen=True, eq=False)
class _Working:
    """A row for each person: whether anything is typed, each item's line, and each segment's total."""

    sheet: Sheet
    templates: list[Template]
    n_clusters: int
    last_line: int
    names: str

    def add(self, source: Sheet, cells: Mapping[Name, str]) -> _Result:
        """`cells` says where in `source` each column is typed. They are side by side, and in order."""
        name, places = f"'{source.native.name}'", list(cells.values())
        row, n_items = self.sheet.row, len(self.templates)
        started, lines = address(row, 0), f"{address(row, 1)}:{address(row, n_items)}"
        totals = [address(row, n_items + 1 + c) for c in range(self.n_clusters)]
        self.sheet.formula(0, f'=IF(COUNTA({name}!{places[0]}:{places[-1]})>0,1,"")', {})
        formulas = [
            *(each.at(name, cells) for each in self.templates),
            *(self._total(lines, c) for c in range(len(totals))),
        ]
        for column, formula in enumerate(formulas, 1):
            self.sheet.formula(column, f'=IF({started}="","",{formula})', {})
        self.sheet.skip()
        scores = f"Working!{totals[0]}:{totals[-1]}"
        best = f"MATCH(MAX({scores}),{scores},0)"

        def shown(formula: str) -> str:
            return f'=IF(Working!{started}="","",{formula})'

        return _Result(
            shown(f"{best}-1"),
            shown(f"INDEX({self.names},{best})"),
            shown(f"COUNTIF(Working!{lines},{UNKNOWN_LINE})"),
            [f"=Working!{total}" for total in totals],
        )

    def _total(self, lines: str, cluster: int) -> str:
        numbers, points = (
            f"Points!{address(_START_LINE - 1, column, True)}:{address(self.last_line - 1, column, True)}"
            for column in (0, cluster + 2)
        )
        return f"{points.partition(':')[0]}+SUMPRODUCT(LOOKUP({lines},{numbers},{points}))"


def _write_points(sheet: Sheet, card: Scorecard, titles: dict[Name, str]) -> list[int]:
    """Return the line of each item's first answer. A line is a row, whose number is in a hidden column."""

    def line(text: str, points: list, style: Style, look: Style = _POINTS) -> None:
        sheet.line([(sheet.row + 1, {}), (text, style), *((each, look) for each in points)])

    k, first_lines = len(card.names), []
    sheet.header(
        [
            "",
            "Add up the points. The highest total wins, and the first of equal ones.",
            *segment_titles(card.names),
        ],
        left=(1,),
    )
    sheet.freeze(2)
    line("Everyone starts with", card.start.tolist(), {"bold": True})
    line("No answer", [0] * k, QUIET, _POINTS | QUIET)
    line("Any answer that is not listed", [0] * k, QUIET, _POINTS | QUIET)
    assert (sheet.row - 1, sheet.row) == (BLANK_LINE, UNKNOWN_LINE)
    for item, table in zip(card.items, card.tables, strict=True):
        sheet.put(0, sheet.row + 1, {})
        sheet.across(titles[item.column.name], BAND, first=1)
        first_lines.append(sheet.row + 1)
        for value, points in zip(item.values, table[1:].tolist(), strict=True):
            line(level_text(value, item.column), points, TEXT | INDENTED)
    sheet.keep_together([line - 2 for line in first_lines])
    return first_lines


def _fields(card: Scorecard, titles: dict[Name, str], lookups: Lookups) -> list[_Field]:
    found: dict[Name, _Field] = {}
    for item in card.items:
        for field in _fields_of(item, card, titles[item.column.name], lookups):
            if field.name not in found or field.name == item.column.name:
                found[field.name] = field
    return [found[name] for name in card.inputs]


def _fields_of(item: Answers, card: Scorecard, title: str, lookups: Lookups) -> Iterator[_Field]:
    column, options = item.column, lookups.range
    if isinstance(item, Bands):
        hint = (
            "A date" if column.is_date else f"A number, such as {number(item.bounds[len(item) // 2 - 1], 15)}"
        )
        yield _Field(column.name, title, hint, is_date=column.is_date)
    elif column.form is Form.PLAIN:
        texts = [level_text(value, column) for value in item.values if value is not None]
        yield _Field(column.name, title, "Choose from the list", options(texts or [""]))
    elif column.form is Form.BOX:
        yield from (_Field(name, str(name), "Anything if ticked") for name in column.inputs)
        yield _Field(
            column.name,
            title,
            "Choose it if ticked. Empty means No",
            options([level_text(column.choice, column), "No"]),
        )
    elif column.form is Form.CHOICE:
        choices = [str(other.column.choice) for other in card.items if other.column.inputs == column.inputs]
        hint = f"Any of these, with {column.separator!r} between them: {' · '.join(choices)}"
        yield _Field(column.inputs[0], column.question, hint)
    else:
        yield from (_Field(name, str(name), "1 or 0", options(["1", "0"])) for name in column.inputs)


def _offer(sheet: Sheet, field: _Field, first: tuple[int, int], n_rows: int = 1) -> None:
    """A list to choose from, which lets other answers pass."""
    if field.options:
        rule = {"validate": "list", "source": f"={field.options}", "show_error": False}
        sheet.native.data_validation(*first, first[0] + n_rows - 1, first[1], rule)


def _write_form(
    sheet: Sheet, fields: list[_Field], working: _Working, card: Scorecard, agreement: Agreement
) -> None:
    first = 7
    result = working.add(sheet, {field.name: address(first + i, 1) for i, field in enumerate(fields)})
    sheet.across("Typing tool", TITLE)
    sheet.across(
        "Give one person's answers in the yellow cells; a question may be left empty. For a list of people, "
        f"use Type many. The tool matches the full segmentation {percent(agreement.overall)} of the time.",
        NOTE,
    )
    outputs = ("Segment", result.segment), ("Name", result.name), ("Answers not recognised", result.n_unknown)
    for text, formula in outputs:
        style = QUIET if formula is result.n_unknown else BAND | {"font_size": 12}
        sheet.native.merge_range(sheet.row, 1, sheet.row, 2, "", sheet.book.format(style))
        sheet.formula(1, formula, style | {"align": "left"})
        sheet.line([(text, style)])
    sheet.skip()
    sheet.header(["Question", "Answer", "How to answer"], left=range(3))
    sheet.native.freeze_panes(first, 0)
    sheet.native.set_selection(first, 1, first, 1)
    for field in fields:
        _offer(sheet, field, (sheet.row, 1))
        sheet.line([(field.title, TEXT | RULED), (None, field.style), (field.hint, NOTE | RULED | INDENTED)])
    sheet.skip()
    sheet.across("Points", HEADING)
    for c, (name, total) in enumerate(zip(card.names, result.totals, strict=True)):
        sheet.formula(1, total, RULED | {"align": "left"})
        sheet.line([(f"Segment {c}: {name}", TEXT | RULED)])


def _write_batch(sheet: Sheet, fields: list[_Field], working: _Working) -> None:
    n_rows = min(max(_MOST_FORMULAS // len(working.templates), _LEAST_ROWS), _MOST_ROWS)
    sheet.header(
        ["Segment", "Name", "Answers not recognised", *(str(field.name) for field in fields)], left=()
    )
    sheet.freeze(2)
    for column, field in enumerate(fields, 3):
        _offer(sheet, field, (1, column), n_rows)
    sheet.native.print_area(0, 0, 25, len(fields) + 2)
    for row in range(1, n_rows + 1):
        result = working.add(sheet, {field.name: address(row, j) for j, field in enumerate(fields, 3)})
        sheet.formula(0, result.segment, CENTRED | RULED | {"bold": True})
        sheet.formula(1, result.name, RULED)
        sheet.formula(2, result.n_unknown, CENTRED | RULED | QUIET)
        for column, field in enumerate(fields, 3):
            sheet.put(column, None, field.style)
        sheet.skip()
    sheet.across(f"This sheet takes {n_rows:,} people at a time. Rows below this line get no segment.", BAND)


def _write_agreement(sheet: Sheet, card: Scorecard, agreement: Agreement) -> None:
    sheet.across("How often the tool agrees with the full segmentation", TITLE)
    sheet.across(
        f"{percent(agreement.overall)} with its {counted(agreement.size, 'question')}. This was measured on "
        f"{counted(agreement.n_rows, 'row')}{', weighted' * agreement.is_weighted}, by cross-validation: "
        "each row was typed by a tool whose questions and points were chosen without it. If the same "
        "rows made the segments, expect less on new people, the more so the smaller the sample.",
        NOTE,
    )
    sheet.skip()
    sheet.header(["Of those in", "Found", *(f"Typed as {c}" for c in range(len(card.names)))])
    for c, shares in enumerate(agreement.destinations.tolist()):
        found = (shares[c], PERCENT | RULED | {"bold": True})
        others = ((share, PERCENT | RULED | ({} if to == c else QUIET)) for to, share in enumerate(shares))
        sheet.line([(f"Segment {c}: {card.names[c]}", TEXT | RULED), found, *others])
    sheet.skip()
    sheet.header(["Number of questions", "Agreement"])
    for n, share in agreement.by_size.items():
        style = RULED | (BAND if n == agreement.size else {})
        sheet.line([(f"{n}{' (this tool)' * (n == agreement.size)}", style), (share, style | PERCENT)])
