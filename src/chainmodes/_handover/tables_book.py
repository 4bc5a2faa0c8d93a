"""The tables as a workbook that is fit to send: it shows nothing that fewer than five rows have."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from os import PathLike
from pathlib import Path
from typing import Any

import narwhals as nw
import numpy as np
from numpy.typing import NDArray

from .._describe.clusters import SMALL_BASE
from .._describe.titles import titles_of
from .._describe.traits import FEWEST_SHARED
from .._errors import InputError
from .._files.workbook_writing import import_xlsxwriter
from .._table import Kind
from .._table.levels import plain
from .._wording import counted, percent, width
from .answers import is_choice, level_text
from .crosstab import Breakdown, Crosstab, scale_of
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
    WHOLE_TITLE,
    Book,
    Sheet,
    Style,
    new_book,
    segment_titles,
    serial_day,
)
from .significance import FALSE_DISCOVERY_RATE

_N_HIGHLIGHTS = 5
_MARKS: dict[int, tuple[str, Style]] = {
    0: ("_ _▲", {}),
    1: ('" ▲"', {"font_color": "#0B5394", "bg_color": "#DCEAF7"}),
    -1: ('" ▼"', {"font_color": "#A33B00"}),
}


@dataclass(frozen=True, eq=False)
class _Line:
    """One figure, for all rows and then for each segment."""

    text: str
    values: NDArray[np.float64]
    marks: NDArray[np.int64]
    number_format: str = "0%"
    is_summary: bool = False

    @classmethod
    def of(cls, text: str, each: Breakdown, figure: str, at: int = 0) -> "_Line":
        figures = each.figures[figure]
        values = np.append(figures.overall[at], figures.values[:, at])
        is_shown = np.roll(each.bases, 1) > FEWEST_SHARED - 0.5
        marks = np.append(0, figures.marks[:, at]) * is_shown
        return cls(text, np.where(is_shown, values, np.nan), marks, is_summary=figure != "share")

    def cells(self) -> Iterator[tuple[Any, Style]]:
        weight = {"bold": self.is_summary}
        yield self.text, TEXT | INDENTED | weight
        for value, mark in zip(self.values.tolist(), self.marks.tolist(), strict=True):
            sign, colours = _MARKS[mark]
            style = CENTRED | weight | colours | {"num_format": self.number_format + sign}
            yield ("–", CENTRED | QUIET) if math.isnan(value) else (value, style)


@dataclass(frozen=True, eq=False)
class _Block:
    """One question's table."""

    title: str
    short_title: str
    lines: list[_Line]
    first: Breakdown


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
    further_sheets: Iterable[tuple[str, Any]] = (),
) -> None:
    """`further_sheets` are a title and a frame each, and are written as they are."""
    blocks = list(_blocks(crosstab.breakdowns))
    with new_book(path) as book:
        _write_summary(book, title, crosstab, names, blocks)
        contents = book.sheet("Questions", [7, 100, 14, 10, 16])
        rows = _write_blocks(_segment_sheet(book, "Tables", crosstab, names), blocks, crosstab.is_survey)
        _write_contents(contents, blocks, rows)
        if rated := [block for block in blocks if "top_two" in block.first.figures]:
            _write_ratings(_segment_sheet(book, "Ratings", crosstab, names), rated)
        for sheet_title, frame in further_sheets:
            _write_frame(book, sheet_title, frame)


def _blocks(breakdowns: list[Breakdown]) -> Iterator[_Block]:
    titles = titles_of([each.column for each in breakdowns])

    def question_of(each: Breakdown) -> Any:
        """The choices of a question share a table, as long as they share a base."""
        is_shared = is_choice(each.column)
        return (each.column.question, each.bases.tolist()) if is_shared else each.column.name

    for _, group in groupby(breakdowns, question_of):
        members = list(group)
        first, title = members[0], titles[members[0].column.name]
        if not is_choice(first.column):
            yield _Block(title.text(WHOLE_TITLE), title.text(50), list(_lines(first)), first)
        elif ticked := [each for each in members if 1 in each.shown]:
            lines = [_Line.of(each.column.label or each.column.choice, each, "share", 1) for each in ticked]
            yield _Block(
                title.question.full,
                title.question.text(50),
                sorted(lines, key=lambda line: -line.values[0]),
                first,
            )


def _lines(each: Breakdown) -> Iterator[_Line]:
    lines = [_Line.of(level_text(each.levels[at]), each, "share", at) for at in each.shown.tolist()]
    is_ordered = each.column.kind is not Kind.NOMINAL or not all(isinstance(v, str) for v in each.levels)
    yield from lines if is_ordered else sorted(lines, key=lambda line: -line.values[0])
    if lines and (rest := 1 - np.sum([line.values for line in lines], axis=0))[0] > 1e-9:
        yield _Line("Rarer answers", rest.clip(0), np.zeros(len(rest), np.int64))
    if "top_two" in each.figures:
        rated = [at for at, level in enumerate(each.levels) if level is not None]
        for figure, words, box in ("top_two", "Top two", rated[-2:]), ("bottom_two", "Bottom two", rated[:2]):
            levels = ", ".join(level_text(each.levels[at]) for at in box)
            yield _Line.of(f"{words} ({levels})" if np.isin(box, each.shown).all() else words, each, figure)
    if "mean" in each.figures:
        yield _mean_line(each)


def _mean_line(each: Breakdown) -> _Line:
    line = _Line.of("Mean", each, "mean")
    if (scale := scale_of(each.column)) is not None:
        return replace(
            line, text=f"Mean ({np.nanmin(scale):g} to {np.nanmax(scale):g})", number_format="0.00"
        )
    if each.column.is_date:
        return replace(line, values=serial_day(line.values), number_format="yyyy-mm-dd")
    size = np.nanmax(np.abs(line.values), initial=0) or 1
    n_decimals = 0 if size >= 10_000 else min(max(2 - math.floor(math.log10(size)), 1), 12)
    return replace(line, number_format=f"0.{'0' * n_decimals}" if n_decimals else "#,##0")


def _segment_sheet(book: Book, title: str, crosstab: Crosstab, names: Sequence[str]) -> Sheet:
    sheet = book.sheet(title, [58, 11, *[19] * len(names)])
    sheet.header(["▲ higher, ▼ lower than the other segments", "All", *segment_titles(names)])
    shares = np.roll(crosstab.shares, 1).tolist()
    words = "Share of the sample, weighted" if crosstab.is_survey else "Share of the sample"
    sheet.line([(words, QUIET | RULED), *((share, PERCENT | QUIET | RULED) for share in shares)])
    sheet.freeze(1)
    return sheet


def _write_blocks(sheet: Sheet, blocks: list[_Block], is_survey: bool) -> list[int]:
    """Return the row at which each begins."""
    rows = []
    for number, block in enumerate(blocks, 1):
        sheet.skip()
        rows.append(sheet.row)
        sheet.across(f"{number}. {block.title}{'' if block.first.is_fitted else ' (profiled)'}", BAND)
        for line in block.lines:
            sheet.line(line.cells())
        bases, effective = (
            np.roll(each, 1).tolist() for each in (block.first.bases, block.first.effective_bases)
        )
        looks = [COUNT | QUIET | {"num_format": _base_format(n)} for n in effective]
        sheet.line([("Base (answered)", QUIET | INDENTED), *zip(bases, looks, strict=True)])
        if is_survey:
            sheet.line([("Effective base", QUIET | INDENTED), *zip(effective, looks, strict=True)])
    sheet.keep_together(rows)
    return rows


def _write_ratings(sheet: Sheet, blocks: list[_Block]) -> None:
    """Every rating on one line, which is how a battery of statements is read."""
    for start in ("Top two", "Mean"):
        picked = [
            (block, line)
            for block in blocks
            for line in block.lines
            if line.is_summary and line.text.startswith(start)
        ]
        for heading, group in groupby(picked, lambda pair: pair[1].text):
            sheet.skip()
            sheet.across(heading, BAND)
            for block, line in group:
                sheet.line(replace(line, text=block.title, is_summary=False).cells())


def _write_contents(sheet: Sheet, blocks: list[_Block], rows: list[int]) -> None:
    sheet.header(["Table", "Question", "Role", "Base", "Widest marked gap from all"], left=(0, 1))
    sheet.freeze()
    for number, (block, row) in enumerate(zip(blocks, rows, strict=True), 1):
        gaps = [np.abs(line.values - line.values[0])[line.marks != 0] for line in _shares(block)]
        gap = max((float(each.max()) for each in gaps if len(each)), default=None)
        sheet.native.write_url(sheet.row, 0, f"internal:Tables!A{row + 1}")
        sheet.line(
            [
                (number, RULED | {"align": "left", "font_color": "#0B5394", "underline": 1}),
                (block.title, TEXT | RULED),
                ("fitted" if block.first.is_fitted else "profiled", CENTRED | RULED),
                (block.first.bases[-1], COUNT | RULED),
                (gap and 100 * gap, CENTRED | RULED | {"num_format": '0" points"'}),
            ]
        )


def _shares(block: _Block) -> list[_Line]:
    return [line for line in block.lines if line.number_format == "0%"]


def _highlights(blocks: list[_Block], segment: int) -> str:
    """The answers that a segment gives most above the whole sample: one of each question."""
    found = []
    for block in blocks:
        if higher := [line for line in _shares(block) if line.marks[segment + 1] > 0]:
            line = max(higher, key=lambda line: line.values[segment + 1] - line.values[0])
            found.append((line.values[segment + 1], line.values[0], block.short_title, line.text))
    found.sort(key=lambda each: each[1] - each[0])
    return "\n".join(
        f"{title}: {text}, {percent(share)} (all: {percent(overall)})"
        for share, overall, title, text in found[:_N_HIGHLIGHTS]
    )


def _write_summary(
    book: Book, title: str, crosstab: Crosstab, names: Sequence[str], blocks: list[_Block]
) -> None:
    bases = {"Rows": crosstab.bases} | (
        {"Effective base": crosstab.effective_bases} if crosstab.is_survey else {}
    )
    sheet = book.sheet("Summary", [10, 32, 10, *[10] * len(bases), 90])
    sheet.across(title, TITLE)
    weighted = f" Shares and means are weighted; the effective size is {crosstab.effective_bases[-1]:,.0f}."
    sheet.across(
        f"{counted(crosstab.bases[-1], 'row')} in {counted(len(names), 'segment')}, by "
        f"{counted(len(blocks), 'question')}.{weighted * crosstab.is_survey}",
        NOTE,
    )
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
                (_highlights(blocks, c), TEXT | RULED),
            ]
        )
    sheet.skip()
    sheet.across("How to read the tables", HEADING)
    for note in _NOTES:
        sheet.across(note, NOTE)


def _base_format(effective_base: float) -> str:
    return '#,##0" *"' if effective_base < SMALL_BASE else "#,##0_ _▲"


_NOTES = (
    "Shares and means are of those who answered the question, and the base counts them. "
    "Where several answers could be chosen, the shares add up to more than 100%.",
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
    return cell, TEXT if isinstance(cell, str) else CENTRED | {
        "num_format": "#,##0.000" if isinstance(cell, float) else "0"
    }
