"""A crosstab as the tables that a client reads. They show nothing that fewer than five rows have."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .._describe.titles import titles_of
from .._describe.traits import FEWEST_SHARED
from .._table import Kind, Name
from .._wording import percent
from .answers import is_choice, level_text, unit_text
from .crosstab import Breakdown, Crosstab, scale_of
from .sheets import WHOLE_TITLE, serial_day

_TITLE_WIDTHS = (WHOLE_TITLE, 60)
_N_HIGHLIGHTS = 5


@dataclass(frozen=True, eq=False)
class Line:
    """One figure, for all rows and then for each cluster. NaN is withheld."""

    text: str
    figure: str
    values: NDArray[np.float64]
    marks: NDArray[np.int64]
    number_format: str = "0%"
    answers: str = ""
    """What a box holds, since a top two may be the worst of a ranking."""

    @classmethod
    def of(cls, text: str, each: Breakdown, figure: str, at: int = 0) -> Self:
        figures = each.figures[figure]
        values = np.append(figures.overall[at], figures.values[:, at])
        is_shown = np.roll(each.bases, 1) > FEWEST_SHARED - 0.5
        return cls(
            text, figure, np.where(is_shown, values, np.nan), np.append(0, figures.marks[:, at]) * is_shown
        )

    @property
    def gaps(self) -> NDArray[np.float64]:
        """By how much each cluster's share exceeds the whole's, where that is marked."""
        is_marked = (self.marks != 0) & (self.figure != "mean")
        return np.where(is_marked, self.values - self.values[0], 0)[1:]


@dataclass(frozen=True, eq=False)
class Tabulation:
    """One question's table."""

    title: str
    short_title: str
    lines: list[Line]
    first: Breakdown
    """Of its columns, which all have the same base."""

    @property
    def widest_gap(self) -> float:
        return max((float(np.abs(line.gaps).max()) for line in self.lines), default=0)


def tabulations_of(crosstab: Crosstab) -> Iterator[Tabulation]:
    """The boxes or choices of a question share a table."""
    titles = titles_of([each.column for each in crosstab.breakdowns])
    questions: dict[tuple[Name, ...], list[Breakdown]] = {}
    for each in crosstab.breakdowns:
        questions.setdefault(each.column.inputs, []).append(each)
    for first, *others in questions.values():
        title = titles[first.column.name]
        if not is_choice(first.column):
            whole, short = (title.text(most) + unit_text(first.column) for most in _TITLE_WIDTHS)
            yield Tabulation(whole, short, list(_lines(first)), first)
        elif ticked := [each for each in (first, *others) if 1 in each.shown]:
            lines = [Line.of(str(each.column.label or each.column.name), each, "share", 1) for each in ticked]
            has_question = bool(first.column.question)
            whole, short = (title.question.text(most) if has_question else "Ticked" for most in _TITLE_WIDTHS)
            yield Tabulation(whole, short, _commonest_first(lines), first)


def highlights(tabulations: list[Tabulation], cluster: int) -> Iterator[str]:
    """The answers that a cluster gives most above the whole sample: at most one of each question."""
    best = [
        (each, max(each.lines, key=lambda line: line.gaps[cluster])) for each in tabulations if each.lines
    ]
    for each, line in sorted(best, key=lambda pair: -pair[1].gaps[cluster])[:_N_HIGHLIGHTS]:
        if line.gaps[cluster] > 0:
            title = each.short_title + ":" * (not each.short_title.endswith(("?", ":")))
            share, overall = percent(line.values[cluster + 1]), percent(line.values[0])
            yield f"{title} {line.answers or line.text} — {share}, against {overall} of all"


def _commonest_first(lines: list[Line]) -> list[Line]:
    return sorted(lines, key=lambda line: -line.values[0])


def _lines(each: Breakdown) -> Iterator[Line]:
    lines = [
        Line.of(level_text(each.levels[at], each.column), each, "share", at) for at in each.shown.tolist()
    ]
    is_ordered = each.column.kind is not Kind.NOMINAL or not any(isinstance(v, str) for v in each.levels)
    yield from lines if is_ordered else _commonest_first(lines)
    if lines and (rest := 1 - np.sum([line.values for line in lines], axis=0))[0] > 1e-9:
        yield Line("Rarer answers", "share", rest.clip(0), np.zeros(len(rest), np.int64))
    if "top_two" in each.figures:
        rated = [at for at, level in enumerate(each.levels) if level is not None]
        for figure, words, box in ("top_two", "Top two", rated[-2:]), ("bottom_two", "Bottom two", rated[:2]):
            levels = [level_text(each.levels[at], each.column) for at in box]
            if np.isin(box, each.shown).all():
                line = Line.of(f"{words} ({', '.join(levels)})", each, figure)
                yield replace(line, answers=" or ".join(levels))
            else:
                yield Line.of(words, each, figure)
    if "mean" in each.figures:
        yield _mean_line(each)


def _mean_line(each: Breakdown) -> Line:
    line = Line.of("Mean", each, "mean")
    if (scale := scale_of(each.column)) is not None:
        text = f"Mean ({np.nanmin(scale):g} to {np.nanmax(scale):g})"
        return replace(line, text=text, number_format="0.00")
    if each.column.is_date:
        return replace(line, values=serial_day(line.values), number_format="yyyy-mm-dd")
    size = np.abs(np.nan_to_num(line.values)).max() or 1
    n_decimals = 0 if size >= 10_000 else min(max(2 - math.floor(math.log10(size)), 1), 12)
    return replace(line, number_format=f"0.{'0' * n_decimals}" if n_decimals else "#,##0")
