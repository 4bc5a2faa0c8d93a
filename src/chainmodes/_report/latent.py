"""The tables of a latent class analysis as papers lay them out, and its profile plot."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from textwrap import fill
from typing import Any, NamedTuple

import numpy as np

from .._describe.latent import Exhibit
from .._wording import counted, grid, number, shortened
from .drawing import MUTED, Drawing, Line, Words, colour, dot, text_width

MOST_LINES = 300
_N_RESIDUALS = 10
_NAME_WIDTH = 44
_N_PROFILED, _MOST_PROFILES = 60, 12
_LINE_HEIGHT, _PLOT_WIDTH, _TOP = 19, 340, 56

Record = dict[str, Any]


class Layout(NamedTuple):
    header: list[str]
    rows: list[list[str]]
    n_names: int
    """The columns of text, which come before those of figures."""
    note: str


class Summary(str):
    """Text that shows itself as it prints."""

    __slots__ = ()

    def __repr__(self) -> str:
        return str(self)


def tables_text(exhibits: Iterable[Exhibit], remarks: Iterable[str] = ()) -> Summary:
    blocks = ["\n".join(fill(remark, 110) for remark in remarks)]
    for exhibit in exhibits:
        header, rows, n_names, note = layout(exhibit)
        blocks.append(
            f"{exhibit.title}\n{grid(header, rows, range(n_names, len(header)))}\n{fill(note, 110)}"
        )
    return Summary("\n\n".join(filter(None, blocks)))


def layout(exhibit: Exhibit) -> Layout:
    k = _n_classes(exhibit) if exhibit.key in _ACROSS else 1
    shown = replace(
        exhibit, rows=exhibit.rows[: k * (_N_RESIDUALS if exhibit.key == "residuals" else MOST_LINES)]
    )
    if exhibit.key == "fit":
        header, rows, n_names = *_fits(shown.records()), 1
    elif exhibit.key in _ACROSS:
        names, cell, trailing = _ACROSS[exhibit.key]
        header, rows, n_names = *_classes_across(shown, names, cell, trailing), len(names)
    else:
        n_names, columns = _DOWN[exhibit.key.removeprefix("three_step_")]
        worded = (_worded(exhibit, record) for record in shown.records())
        header, rows = list(columns), [[show(record) for show in columns.values()] for record in worded]
    n_more = (len(exhibit.rows) - len(shown.rows)) // k
    more = f" Not shown: {counted(n_more, 'more line')}." if n_more else ""
    return Layout(header, rows, n_names, exhibit.note + more)


def profile(probabilities: Exhibit) -> Drawing:
    """A line per class through its probability of each answer. Of two answers, only the second is shown."""
    lines: list[tuple[str, list[float]]] = []
    for column, records in groupby(probabilities.records(), lambda record: record["column"]):
        levels = [
            (level, [r["probability"] for r in own]) for level, own in groupby(records, lambda r: r["level"])
        ]
        lines += [
            (f"{probabilities.brief(column, 34)}: {shortened(level, 20)}", p)
            for level, p in levels[len(levels) == 2 :]
        ]
    telling = sorted(np.argsort([-np.ptp(chances) for _, chances in lines], kind="stable")[:_N_PROFILED])
    labels, chances = [lines[at][0] for at in telling], np.array([lines[at][1] for at in telling])
    left, ys = max(map(text_width, labels), default=0) + 14, _TOP + _LINE_HEIGHT * np.arange(len(labels))
    drawing = Drawing(left + _PLOT_WIDTH + 14, _TOP + _LINE_HEIGHT * len(labels))
    for tick in np.linspace(0, 1, 5):
        x = left + tick * _PLOT_WIDTH
        drawing.add(
            Line([(x, _TOP - 10), (x, drawing.height - 9)]), Words(x, _TOP - 20, f"{tick:g}", "middle", MUTED)
        )
    drawing.add(*(Words(left - 12, y, label, "end") for y, label in zip(ys.tolist(), labels, strict=True)))
    for c, own in enumerate(chances.T[:_MOST_PROFILES]):
        points = np.column_stack([left + own * _PLOT_WIDTH, ys])
        drawing.add(Line(points, colour(c), 1.4), *(dot(x, y, colour(c), 7) for x, y in points))
        drawing.badge(left + 10 + 26 * c, 12, c)
    return drawing


def _n_classes(exhibit: Exhibit) -> int:
    at = exhibit.header.index("cluster")
    return 1 + max((row[at] for row in exhibit.rows), default=0)


def _worded(exhibit: Exhibit, record: Record) -> Record:
    return record | {
        key: exhibit.brief(record[key], _NAME_WIDTH) for key in ("column", "other") if key in record
    }


def _name(key: str) -> Callable[[Record], str]:
    return lambda record: "" if record[key] is None else shortened(record[key], _NAME_WIDTH)


def _fixed(key: str, digits: int = 3) -> Callable[[Record], str]:
    def show(record: Record) -> str:
        if (value := record[key]) is None:
            return "–"
        return f"{value:.{digits}f}" if abs(value) < 1e10 else f"{value:.2g}"

    return show


def _significant(key: str, digits: int = 4) -> Callable[[Record], str]:
    return lambda record: "–" if record[key] is None else number(record[key], digits)


def _p_value(key: str) -> Callable[[Record], str]:
    return lambda record: "<0.001" if record[key] is not None and record[key] < 0.001 else _fixed(key)(record)


def _with_error(value: Callable[[Record], str], error: Callable[[Record], str]) -> Callable[[Record], str]:
    return lambda record: f"{value(record)} ({error(record)})"


def _interval(record: Record) -> str:
    return "–" if record["lower"] is None else f"{number(record['lower'])} to {number(record['upper'])}"


_FIT_LINES: dict[str, Callable[[Record], str]] = {
    "log-likelihood": _fixed("log_likelihood", 2),
    "parameters": _fixed("n_parameters", 0),
    "AIC": _fixed("aic", 1),
    "BIC": _fixed("bic", 1),
    "adj. BIC": _fixed("adjusted_bic", 1),
    "G²": _fixed("g2", 2),
    "df": _significant("df", 9),
    "entropy": _fixed("entropy", 2),
    "smallest": _fixed("smallest_class"),
}
_ACROSS: dict[str, tuple[tuple[str, ...], Callable[[Record], str], dict[str, Callable[[Record], str]]]] = {
    "probabilities": (("column", "level"), _with_error(_fixed("probability"), _fixed("se")), {}),
    "means": (
        ("column",),
        _with_error(_significant("mean"), _significant("se", 2)),
        {"sd": _significant("sd")},
    ),
    "classification": (("assigned",), _fixed("probability"), {}),
    "outcomes": (
        ("column", "level"),
        _with_error(_significant("estimate"), _significant("se", 2)),
        {"p": _p_value("p_value")},
    ),
}
_DOWN: dict[str, tuple[int, dict[str, Callable[[Record], str]]]] = {
    "shares": (
        1,
        {
            "class": _name("cluster"),
            "share (se)": _with_error(_fixed("share"), _fixed("se")),
            "assigned": _fixed("assigned"),
        },
    ),
    "residuals": (2, {"column": _name("column"), "other": _name("other"), "residual": _fixed("residual", 2)}),
    "odds_ratios": (
        3,
        {
            "class": _name("cluster"),
            "column": _name("column"),
            "level": _name("level"),
            "coefficient (se)": _with_error(_significant("coefficient", 3), _significant("se", 2)),
            "odds ratio": _significant("odds_ratio"),
            "95% interval": _interval,
            "p": _p_value("p_value"),
        },
    ),
}


def _fits(records: Sequence[Record]) -> tuple[list[str], list[list[str]]]:
    """Figures that no fit has are left out."""
    columns = {"classes": _name("k"), **_FIT_LINES, "best/starts": lambda r: f"{r['n_best']}/{r['n_starts']}"}
    if "bootstrap_p" in records[0]:
        columns["boot. p"] = _p_value("bootstrap_p")
    columns[""] = lambda r: (
        "not identified" if not r["identified"] else "" if r["converged"] else "not converged"
    )
    cells = {title: [show(record) for record in records] for title, show in columns.items()}
    kept = {title: own for title, own in cells.items() if set(own) - {"", "–"}}
    return list(kept), list(map(list, zip(*kept.values(), strict=True)))


def _classes_across(
    exhibit: Exhibit,
    names: Sequence[str],
    cell: Callable[[Record], str],
    trailing: dict[str, Callable[[Record], str]],
) -> tuple[list[str], list[list[str]]]:
    k, records = _n_classes(exhibit), exhibit.records()

    def rows() -> Iterator[list[str]]:
        for first in range(0, len(records), k):
            line = records[first]
            texts = [_name(name)(_worded(exhibit, line)) for name in names]
            closing = [show(line) for show in trailing.values()]
            if first and len(names) > 1 and line[names[0]] == records[first - 1][names[0]]:
                texts[0], closing = "", [""] * len(closing)
            yield [*texts, *map(cell, records[first : first + k]), *closing]

    return [*names, *(f"class {c}" for c in range(k)), *trailing], list(rows())
