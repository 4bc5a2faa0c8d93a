"""The tables as a workbook that is fit to send."""

import math
from collections.abc import Iterator, Sequence
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np

from .._describe.clusters import SMALL_BASE
from .._describe.traits import FEWEST_SHARED
from .._errors import InputError
from .._files.workbook_writing import import_xlsxwriter
from .._table.levels import plain
from .._wording import counted, width
from .crosstab import Crosstab
from .sheets import (
    BAND,
    CENTRED,
    COUNT,
    HEADING,
    INDENTED,
    NOTE,
    PERCENT,
    QUIET,
    RULED,
    TEXT,
    TITLE,
    Book,
    Sheet,
    Style,
    new_book,
    segment_titles,
)
from .significance import FALSE_DISCOVERY_RATE
from .tabulation import Line, Tabulation, highlights, tabulations_of

_MARKS: dict[int, tuple[str, Style]] = {
    0: ("_ _▲", {}),
    1: ('" ▲"', {"font_color": "#0B5394", "bg_color": "#DCEAF7"}),
    -1: ('" ▼"', {"font_color": "#A33B00"}),
}


def check_path(path: str | PathLike[str]) -> None:
    """Refuse, before any long work, tables that could not be written."""
    if Path(path).suffix.lower() != ".xlsx":
        raise InputError(f"Tables are written as a workbook, so {path} must end in .xlsx.")
    import_xlsxwriter()


def write_tables(
    path: str | PathLike[str],
    crosstab: Crosstab,
    names: Sequence[str],
    title: str,
    further_sheets: Sequence[tuple[str, str, Any]] = (),
) -> None:
    """`further_sheets` describe the fit. Each is a title, a note for the summary, and a frame."""
    tables = list(tabulations_of(crosstab))
    with new_book(path) as book:
        summary = _write_summary(book, title, crosstab, names, tables)
        if further_sheets:
            summary.skip()
            summary.across("The last sheets are of the rows that the model was fitted on", HEADING)
        contents = book.sheet("Questions", [7, 100, 14, 10, 16])
        rows = _write_tables(_segment_sheet(book, "Tables", crosstab, names), tables, crosstab.is_survey)
        _write_contents(contents, tables, rows)
        if rated := [table for table in tables if "top_two" in table.first.figures]:
            _write_ratings(_segment_sheet(book, "Ratings", crosstab, names), rated)
        for sheet_title, note, frame in further_sheets:
            summary.across(f"{sheet_title}: {note}", NOTE)
            _write_frame(book, sheet_title, frame)


def _cells(line: Line, title: str = "") -> Iterator[tuple[Any, Style]]:
    weight = {"bold": line.figure != "share" and not title}
    yield title or line.text, TEXT | INDENTED | weight
    for value, mark in zip(line.values.tolist(), line.marks.tolist(), strict=True):
        sign, colours = _MARKS[mark]
        style = CENTRED | weight | colours | {"num_format": line.number_format + sign}
        yield ("–", CENTRED | QUIET) if math.isnan(value) else (value, style)


def _segment_sheet(book: Book, title: str, crosstab: Crosstab, names: Sequence[str]) -> Sheet:
    sheet = book.sheet(title, [58, 14, *[19] * len(names)])
    sheet.header(["▲ higher, ▼ lower than the other segments", "All", *segment_titles(names)])
    shares = np.roll(crosstab.shares, 1).tolist()
    words = "Share of the sample, weighted" if crosstab.is_survey else "Share of the sample"
    sheet.line([(words, QUIET | RULED), *((share, PERCENT | QUIET | RULED) for share in shares)])
    sheet.freeze(1)
    return sheet


def _write_tables(sheet: Sheet, tables: list[Tabulation], is_survey: bool) -> list[int]:
    """Return the row at which each begins."""
    rows = []
    for number, table in enumerate(tables, 1):
        sheet.skip()
        rows.append(sheet.row)
        sheet.across(f"{number}. {table.title}{'' if table.first.is_fitted else ' (profiled)'}", BAND)
        for line in table.lines:
            sheet.line(_cells(line))
        bases, effective = (
            np.roll(each, 1).tolist() for each in (table.first.bases, table.first.effective_bases)
        )
        looks = [COUNT | QUIET | {"num_format": _base_format(n)} for n in effective]
        sheet.line([("Base (answered)", QUIET | INDENTED), *zip(bases, looks, strict=True)])
        if is_survey:
            sheet.line([("Effective base", QUIET | INDENTED), *zip(effective, looks, strict=True)])
    sheet.keep_together(rows)
    return rows


def _write_ratings(sheet: Sheet, tables: list[Tabulation]) -> None:
    """Every rating on one line, which is how a battery of statements is read."""
    starts = []
    for figure in ("top_two", "mean"):
        picked = [(table, line) for table in tables for line in table.lines if line.figure == figure]
        for heading, group in groupby(picked, lambda pair: pair[1].text):
            sheet.skip()
            starts.append(sheet.row)
            sheet.across(heading, BAND)
            for table, line in group:
                sheet.line(_cells(line, table.title))
    sheet.keep_together(starts)


def _write_contents(sheet: Sheet, tables: list[Tabulation], rows: list[int]) -> None:
    sheet.header(["Table", "Question", "Role", "Base", "Widest marked gap from all"], left=(0, 1))
    sheet.freeze()
    for number, (table, row) in enumerate(zip(tables, rows, strict=True), 1):
        sheet.native.write_url(sheet.row, 0, f"internal:Tables!A{row + 1}")
        sheet.line(
            [
                (number, RULED | {"align": "left", "font_color": "#0B5394", "underline": 1}),
                (table.title, TEXT | RULED),
                ("fitted" if table.first.is_fitted else "profiled", CENTRED | RULED),
                (table.first.bases[-1], COUNT | RULED),
                (100 * table.widest_gap or None, CENTRED | RULED | {"num_format": '0" points"'}),
            ]
        )


def _write_summary(
    book: Book, title: str, crosstab: Crosstab, names: Sequence[str], tables: list[Tabulation]
) -> Sheet:
    bases = {"Rows": crosstab.bases}
    if crosstab.is_survey:
        bases["Effective base"] = crosstab.effective_bases
    sheet = book.sheet("Summary", [10, 32, 10, *[10] * len(bases), 90])
    sheet.across(title, TITLE)
    sheet.across(" ".join(_sample_notes(crosstab)), NOTE)
    sheet.skip()
    sheet.header(["Segment", "Name", "Share", *bases, "What stands out"], left=(1, 3 + len(bases)))
    for c, name in enumerate(names):
        style = COUNT | RULED | {"num_format": _base_format(crosstab.effective_bases[c])}
        sheet.line(
            [
                (c, CENTRED | RULED),
                (name, TEXT | RULED | {"bold": True}),
                (crosstab.shares[c], PERCENT | RULED),
                *((each[c], style) for each in bases.values()),
                ("\n".join(highlights(tables, c)), TEXT | RULED),
            ]
        )
    sheet.skip()
    sheet.across("How to read the tables", HEADING)
    for note in _NOTES:
        sheet.across(note, NOTE)
    return sheet


def _sample_notes(crosstab: Crosstab) -> Iterator[str]:
    yield f"{counted(crosstab.bases[-1], 'row')} in {counted(len(crosstab.bases) - 1, 'segment')}."
    if crosstab.n_left_out:
        yield f"Left out: {counted(crosstab.n_left_out, 'row')} with too few answers or no weight."
    if crosstab.is_survey:
        yield f"Shares and means are weighted; the effective size is {crosstab.effective_bases[-1]:,.0f}."


def _base_format(effective_base: float) -> str:
    return '#,##0" *"' if effective_base < SMALL_BASE else "#,##0_ _▲"


_NOTES = (
    "Shares and means are of those who answered the question, and the base counts them. "
    "Where several answers could be chosen, the shares add up to more than 100%. "
    "The top two are the last points of a scale, so where 1 is best, as in a ranking, they are the worst.",
    "▲ and ▼ mark a segment that is higher or lower than all the others together. The tests use the "
    "effective base, and allow for making many: no more than "
    f"{FALSE_DISCOVERY_RATE:.0%} of the marks are expected by chance (Benjamini and Hochberg).",
    "The segments were made from the fitted questions, and so differ on them by construction: marks there "
    "only describe. Marks on profiled questions, which took no part, are true tests.",
    f"* is a small base, under {SMALL_BASE}: read it with care. Figures for fewer than {FEWEST_SHARED} rows "
    "are withheld (–), and answers as rare as that are not named.",
)


def _write_frame(book: Book, title: str, native: Any) -> None:
    frame = nw.from_native(native, eager_only=True)
    header, rows = list(map(str, frame.columns)), [list(map(plain, row)) for row in frame.iter_rows()]
    texts = ([cell for cell in cells if isinstance(cell, str)] for cells in zip(header, *rows, strict=True))
    sheet = book.sheet(title, [min(max(12, *(width(text) + 2 for text in each)), 60) for each in texts])
    sheet.header(header)
    sheet.freeze()
    for row in rows:
        sheet.line(_plain_cell(cell) for cell in row)


def _plain_cell(cell: Any) -> tuple[Any, Style]:
    if isinstance(cell, bool):
        return "yes" if cell else "no", CENTRED
    if isinstance(cell, str):
        return cell, TEXT
    return cell, CENTRED | {"num_format": "#,##0.000" if isinstance(cell, float) else "0"}
