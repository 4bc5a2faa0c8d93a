"""The look that both workbooks share. Text is always written as text, so it cannot become a formula."""

import math
import re
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from os import PathLike
from typing import Any

import numpy as np

from .._files import atomic_path
from .._files.workbook_writing import new_workbook, write_text
from .._model.grouping import DAY
from .._wording import printable, width

Style = dict[str, Any]

_INK, _PALE, _GREY = "#1F3A5F", "#E9EEF5", "#666666"
TITLE: Style = {"bold": True, "font_size": 16, "font_color": _INK}
HEADING: Style = {"bold": True, "font_size": 12, "font_color": _INK}
TEXT: Style = {"text_wrap": True}
QUIET: Style = {"font_color": _GREY}
NOTE: Style = TEXT | QUIET
HEADER: Style = TEXT | {"bold": True, "font_color": "#FFFFFF", "bg_color": _INK}
BAND: Style = TEXT | {"bold": True, "bg_color": _PALE}
RULED: Style = {"bottom": 1, "bottom_color": "#D0D7E2"}
CENTRED: Style = {"align": "center"}
INDENTED: Style = {"indent": 1, "align": "left"}
PERCENT: Style = CENTRED | {"num_format": "0%"}
COUNT: Style = CENTRED | {"num_format": "#,##0"}

WHOLE_TITLE = 10_000
"""A width to which no question is shortened."""

_LINE_HEIGHT = 15
_MOST_HEIGHT = 409
_PAGE_SHAPE = 3.95  # points of a landscape page's height for each letter of its width
_MOST_CHARACTERS = 32_767
_NOT_IN_TITLES = re.compile(r"[\[\]:*?/\\']")


class Book:
    def __init__(self, book: Any) -> None:
        self.native = book
        self._formats: dict[tuple, Any] = {}

    def format(self, style: Style) -> Any:
        key = tuple(sorted(style.items()))
        if key not in self._formats:
            self._formats[key] = self.native.add_format({"valign": "vcenter"} | style)
        return self._formats[key]

    def sheet(self, title: str, widths: Sequence[float]) -> "Sheet":
        """A new sheet, under as much of `title` as a spreadsheet allows."""
        stem = _NOT_IN_TITLES.sub(" ", printable(title))[:31].strip() or "Sheet"
        taken = {sheet.name.lower() for sheet in self.native.worksheets()}
        titles = (stem if n == 1 else f"{stem[:27]} {n}" for n in range(1, len(taken) + 2))
        return Sheet(self, next(each for each in titles if each.lower() not in taken), widths)


@contextmanager
def new_book(path: str | PathLike[str]) -> Iterator[Book]:
    with atomic_path(path) as draft, new_workbook(draft) as book:
        yield Book(book)


class Sheet:
    """Written line by line, from the top."""

    def __init__(self, book: Book, title: str, widths: Sequence[float]) -> None:
        self.book, self.native, self.widths, self.row = book, book.native.add_worksheet(title), widths, 0
        self._heights: dict[int, float] = {}
        for column, each in enumerate(widths):
            self.native.set_column(column, column, each or None, options={"hidden": not each})
        self.native.hide_gridlines(2)
        self.native.set_landscape()
        self.native.fit_to_pages(1, 0)
        self.native.set_footer("&L&A&R&P")
        self.native.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})

    def put(self, column: int, value: Any, style: Style) -> None:
        at, look = (self.row, column), self.book.format(style)
        if isinstance(value, str) and value:
            write_text(self.native, *at, printable(value)[:_MOST_CHARACTERS], look)
        elif isinstance(value, int | float) and math.isfinite(value):
            self.native.write_number(*at, value, look)
        else:
            self.native.write_blank(*at, None, look)

    def formula(self, column: int, formula: str, style: Style) -> None:
        """One that gives nothing until something is typed, which is what a viewer then shows."""
        self.native.write_formula(self.row, column, formula, self.book.format(style), "")

    def line(self, cells: Iterable[tuple[Any, Style]]) -> None:
        """The next row, as high as its wrapped text needs: no program works that out on opening."""
        n_lines = 1
        for column, (value, style) in enumerate(cells):
            self.put(column, value, style)
            if value and isinstance(value, str) and style.get("text_wrap"):
                n_lines = max(n_lines, _n_lines(value, self.widths[column], style))
        self._end_row(n_lines)

    def exact_line(self, cells: Iterable[Any]) -> None:
        """The next row, for formulas to read: its text is not made printable."""
        for column, value in enumerate(cells):
            if isinstance(value, str):
                write_text(self.native, self.row, column, value)
            elif value is not None:
                self.native.write_number(self.row, column, value)
        self.skip()

    def across(self, text: str, style: Style, first: int = 0) -> None:
        """The next row, as one cell."""
        style = TEXT | style
        self.native.merge_range(self.row, first, self.row, len(self.widths) - 1, "", self.book.format(style))
        self.put(first, text, style)
        self._end_row(_n_lines(text, sum(self.widths), style) * style.get("font_size", 11) / 11)

    def header(self, titles: Sequence[str], left: Container[int] = (0,)) -> None:
        self.line((title, HEADER if j in left else HEADER | CENTRED) for j, title in enumerate(titles))

    def freeze(self, n_columns: int = 0) -> None:
        """Keep the rows so far in view, and on every printed page."""
        self.native.freeze_panes(self.row, n_columns)
        self.native.repeat_rows(0, self.row - 1)

    def keep_together(self, starts: Sequence[int]) -> None:
        """On paper, begin a new page rather than split a table. Each runs to the next of `starts`."""
        room = _PAGE_SHAPE * max(sum(self.widths), 120)
        tops = np.cumsum([0, *(self._heights.get(row, _LINE_HEIGHT) for row in range(self.row))])
        breaks, page_top = [], tops[starts[0]] if starts else 0
        for start, end in pairwise([*starts, self.row]):
            if tops[end] - page_top > room - tops[starts[0]] and tops[start] > page_top:
                breaks.append(start)
                page_top = tops[start]
        self.native.set_h_pagebreaks(breaks)

    def skip(self) -> None:
        self.row += 1

    def _end_row(self, n_lines: float) -> None:
        self._heights[self.row] = min(_LINE_HEIGHT * n_lines + 2, _MOST_HEIGHT)
        self.native.set_row(self.row, self._heights[self.row])
        self.row += 1


def address(row: int, column: int, is_fixed: bool = False) -> str:
    """Such as B3, for a row and a column that count from 0."""
    from xlsxwriter.utility import xl_rowcol_to_cell

    return xl_rowcol_to_cell(row, column, is_fixed, is_fixed)


def serial_day(milliseconds: Any) -> Any:
    """A moment since 1970 as spreadsheets count dates."""
    return milliseconds / DAY + 25_569


def segment_titles(names: Sequence[str]) -> list[str]:
    return [f"Segment {c}\n{name}" for c, name in enumerate(names)]


def _n_lines(text: str, room: float, style: Style) -> int:
    room *= (0.95 if style.get("bold") else 1.05) * 11 / style.get("font_size", 11)
    if len(text) < room / 2 and "\n" not in text:
        return 1
    n_lines = 0
    for paragraph in text.split("\n"):
        used = math.inf
        for word in paragraph.split() or [""]:
            used += 1 + width(word)
            if used > room:
                n_whole, used = divmod(width(word), room)
                n_lines += 1 + int(n_whole)
    return n_lines
