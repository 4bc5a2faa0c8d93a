"""Where the table lies in a grid of text: the titles above it, and its header rows."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise, repeat, tee, zip_longest
from string import ascii_lowercase
from typing import NamedTuple

import polars as pl

from .._errors import InputError
from .._wording import listed
from .batches import RawBatch, Variable
from .grid import FIGURES, FILLERS, Row, is_filler, is_import_ids, span, usual_width
from .limits import check_width
from .naming import header_texts, unique_names, variables
from .options import ReadOptions

TOP_ROWS = 300

_MOST_TITLE_ROWS = 20
_MOST_HEADER_ROWS = 3
_FEW_ROWS = 10
_RESPONSE = {"Response", "Open-Ended Response"}  # what SurveyMonkey writes under a question


@dataclass(frozen=True)
class Layout:
    names: list[str]
    unnamed: frozenset[str]
    headers: Sequence[Row]
    start: int  # how many rows lie above the data
    notes: tuple[str, ...]

    def batch(self, opening_note: str) -> RawBatch:
        """A batch with all that the layout tells, and no cells yet."""
        described = zip(self.names, variables(self.headers, self.names), strict=False)
        return RawBatch(
            pl.DataFrame(),
            (opening_note, *self.notes),
            unnamed=self.unnamed,
            subheaders=tuple(tuple(row.filled) for row in self.headers[1:]),
            codebook={name: variable for name, variable in described if variable != Variable()},
        )


class _Votes(NamedTuple):
    """How many of a row's cells resemble the column below them, and how many stand apart."""

    familiar: int = 0
    constants: int = 0  # the one thing that its column ever holds
    ticks: int = 0  # the same, among blanks
    words_over_figures: int = 0
    strangers: int = 0

    @classmethod
    def of(cls, ballots: Iterable[str | None]) -> "_Votes":
        counts = Counter(ballots)
        return cls(*(counts[kind] for kind in cls._fields))

    @property
    def alike(self) -> int:
        return self.familiar + self.constants + self.ticks

    @property
    def apart(self) -> int:
        return self.words_over_figures + self.strangers


def find_layout(rows: Sequence[Row], options: ReadOptions, unit: str) -> Layout:
    """Find the header among a file's top rows, of which at least one is filled.

    `unit` is what messages call a row: "line" or "row".
    """
    full, header = [row for row in rows if not row.is_empty], options.header
    width = usual_width([row for row in full if row.number >= (header or 0)] or full)
    check_width(width)
    if header is None:
        titles, headers = _guess_header(rows, full, width, unit)
    else:
        titles = [row for row in full if row.number < header]
        headers = [row for row in full if row.number == header]
        if header and not headers:
            raise InputError(f"{unit} {header:,} holds no column names. Give --header another {unit}.")

    for row in full[len(titles) + len(headers) :][: _MOST_HEADER_ROWS - 1] if headers else []:
        if tuple(row.filled) not in options.subheaders:
            break
        headers.append(row)  # known from an earlier file, though too few rows follow to show it

    above = titles + headers
    body = full[len(above) :]
    given = header_texts(headers, body, width) if headers else [""] * width
    check_width(len(given))
    names = unique_names(given)
    return Layout(
        names,
        unnamed=frozenset(name for name, text in zip(names, given, strict=True) if not text),
        headers=headers,
        start=rows.index(above[-1]) + 1 if above else 0,
        notes=_describe(titles, headers, given, unit),
    )


def _guess_header(rows: Sequence[Row], full: list[Row], width: int, unit: str) -> tuple[list[Row], list[Row]]:
    """Return the title rows and the header rows."""
    # Qualtrics ends its header with a row of its own, below questions that may repeat the names.
    for end, row in enumerate(full[:_MOST_TITLE_ROWS], start=1):
        if end > 1 and is_import_ids(row):
            top = max(0, end - _MOST_HEADER_ROWS)
            return full[:top], full[top:end]
    top = _skip_titles(rows, full, width)
    if top and len(full[top - 1].filled) > 1 and not full[top].cells[0].strip():
        votes = _vote(full[top], full[top + 1 :])
        if votes.ticks and not votes.words_over_figures and _continues_header(full[top - 1], full[top:]):
            top -= 1  # what passed for a title is an id and one question, above the question's tick boxes
    # Files joined end to end repeat all their header rows, which must not pass for data.
    again = next((i for i in range(top + _FEW_ROWS, len(full)) if full[i].cells == full[top].cells), None)
    end = top + 1
    while end - top < _MOST_HEADER_ROWS and _continues_header(full[end - 1], full[end:again]):
        end += 1
    votes = _vote(full[top], full[end:])
    if votes.words_over_figures and len(set(full[top].filled)) == len(full[top].cells):
        votes = votes._replace(ticks=0)  # Typeform names each tick box by the text that it holds
    if votes.alike > votes.apart and not votes.words_over_figures:
        # With no header, the sparse rows that passed for titles may be data with blanks.
        while top and len(full[top - 1].cells) == width and _vote(full[top - 1], full[top:]).alike:
            top -= 1
        return full[:top], []
    if votes.alike > max(1, votes.apart / 2):
        raise InputError(
            f"{unit} {full[top].number} ({listed(full[top].filled)}) could be column names or data. "
            f"Use --header {full[top].number} for names, or --header 0 for data."
        )
    return full[:top], full[top:end]


def _skip_titles(rows: Sequence[Row], full: list[Row], width: int) -> int:
    """Return the position in `full` of the first row that spans the table."""
    # Excel pads every row to the longest, so the table's width is that of what is filled.
    columns = zip_longest(*(row.cells for row in full[len(full) // 2 :]), fillvalue="")
    if (reach := sum(any(map(str.strip, column)) for column in columns)) < width:
        reach = max(reach, min(width, max(len(row.filled) for row in full)))
    last_gap = max((row.number for row in rows[:_MOST_TITLE_ROWS] if row.is_empty), default=0)

    def is_title(position: int, row: Row) -> bool:
        n_filled = len(row.filled)
        if len(row.cells) != width and position + 1 < len(full):
            votes = _vote(full[position + 1], full[position + 2 :])
            if votes.apart > 1 and not votes.alike:
                return True  # it does not fit the table, and the next row is plainly the header
        if n_filled >= reach or (n_filled == reach - 1 and not row.cells[0].strip()):
            return False  # a data frame's index has no name
        # A sparse row may be a row of group names, unless an empty row sets it off from the table.
        return n_filled <= (max(2, reach / 2) if row.number < last_gap else min(2, reach / 2))

    return next((position for position, row in enumerate(full) if not is_title(position, row)), 0)


def _vote(row: Row, below: Sequence[Row]) -> _Votes:
    return _Votes.of(_ballots(row, below))


def _ballots(row: Row, below: Sequence[Row]) -> Iterator[str | None]:
    """Compare each cell of a row with the column below it."""
    if len(row.cells) > 1 and [cell.lower() for cell in row.cells] == list(ascii_lowercase[: len(row.cells)]):
        return repeat("strangers", len(row.cells))  # A, B, C are names even above answers A, B and C
    others = [other.cells for other in below if len(other.cells) == len(row.cells)]
    if others.count(row.cells) < len(others) / 10:
        # Files joined end to end repeat their header, which must not vouch for itself.
        others = [cells for cells in others if cells != row.cells]
    # A wide table has so many votes that each needs fewer rows.
    others = others[: max(60, 40_000 // max(len(row.cells), 1))]
    counts_up = _counts_up(row)
    return (
        _vote_of(cell.strip().casefold(), column)
        for cell, *column in zip(row.cells, *others, strict=True)
        if not (counts_up and cell.isdecimal())
    )


def _vote_of(cell: str, column: list[str]) -> str | None:
    """Name the field of `_Votes` that a cell adds to. Blanks and free text have no say."""
    if is_filler(cell):
        return None
    seen = Counter(map(str.casefold, map(str.strip, column)))
    n_filled = len(column) - sum(map(seen.pop, FILLERS.intersection(seen)))
    if cell in seen:
        return "familiar" if len(seen) > 1 else "ticks" if n_filled < len(column) else "constants"
    if sum(map(seen.__getitem__, filter(FIGURES.fullmatch, seen))) > 0.9 * n_filled:
        return "familiar" if FIGURES.fullmatch(cell) else "words_over_figures"
    # The share of values seen once estimates the chance that a row of data brings a new one.
    return "strangers" if [*seen.values()].count(1) < 0.2 * n_filled else None


def _counts_up(row: Row) -> bool:
    """Whether the numbers in a row run like names: 0, 1, 2, 3, 4 or 2022, 2023."""
    numbers = [int(cell) for cell in row.filled if re.fullmatch(r"\d{1,4}", cell)]
    enough = len(numbers) > 4 or (len(numbers) > 1 and 1900 < numbers[0] < 2100)
    return enough and all(after == before + 1 for before, after in pairwise(numbers))


def _continues_header(header: Row, below: Sequence[Row]) -> bool:
    """Whether the next row holds units, sub-questions or the names under a row of groups.

    A wrong yes loses a row of data, so nothing in the row may be familiar, and two signs must agree.
    """
    if len(below) < 3:
        return False
    row = below[0]
    if set(row.filled) == {"-"} and len(row.filled) < len(header.filled):  # units, for figures that have none
        return not any("-" in other.cells for other in below[1:])
    preview, ballots = tee(_ballots(row, below[_MOST_HEADER_ROWS - 1 :]))
    if "familiar" in preview:  # which a row of data shows within a few columns
        return False
    votes = _Votes.of(ballots)
    fills_gaps = any(
        own.strip() and not above.strip() for above, own in zip(header.cells, row.cells, strict=False)
    )
    has_id = [bool(other.cells[0].strip()) for other in below]
    if not has_id[0] and all(has_id[1:]) and (fills_gaps or _RESPONSE & set(row.cells)):
        return True  # the one row with no id
    if len(below) < _FEW_ROWS:  # among which blanks, new values and constant columns all come by chance
        return votes.words_over_figures > 1 and not votes.alike
    has_gaps = len(row.filled) < len(header.filled)
    if votes.words_over_figures:
        return votes.apart > 1 or has_gaps
    repeats_itself = len(set(row.filled)) < len(row.filled)
    return votes.apart > 1 and (fills_gaps or (has_gaps and repeats_itself))


def _describe(titles: Sequence[Row], headers: Sequence[Row], given: list[str], unit: str) -> tuple[str, ...]:
    notes = []
    if titles:
        notes.append(f"Skipped {span(titles, unit)}, above the table.")
    if headers:
        notes.append(f"The header is {span(headers, unit)}.")
    else:
        notes.append("There is no header, so columns are named column_1, column_2 and so on.")
    if repeated := [text for text, count in Counter(given).items() if text and count > 1]:
        notes.append(f"Numbered the repeated column names {listed(repeated)}.")
    return tuple(notes)
