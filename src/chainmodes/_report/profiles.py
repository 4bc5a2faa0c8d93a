"""Plots of what the clusters hold."""

from collections.abc import Iterator
from itertools import chain, groupby, zip_longest
from typing import NamedTuple

import numpy as np

from .._describe.clusters import Cluster, Clusters
from .._describe.conditions import TICKED, UNTICKED, Condition
from .._wording import percent, shortened, width
from .drawing import INK, MUTED, NARROW, Drawing, Line, Words, box, colour, dot, ink_on, letters, text_width

MOST_CLUSTERS = 16
MOST_COLUMNS = 12
_MOST_CONDITIONS = 32
_N_CHAINS = 4
_LINE = 24
_BELOW, _EVEN, _ABOVE = np.array([[33, 102, 172], [245, 246, 248], [178, 24, 43]])


class HeatCell(NamedTuple):
    text: str
    colour: str


def heat_rows(description: Clusters) -> Iterator[tuple[str, list[tuple[str, list[HeatCell]]]]]:
    """Each question with its rows: a label, and a cell for each cluster and last for the whole table."""
    clusters = description.clusters[:MOST_CLUSTERS]
    # The clusters take turns to pick.
    turns = filter(None, chain(*zip_longest(*(cluster.levels for cluster in clusters))))
    profiled = (trait for cluster in clusters for trait in cluster.profiled)
    picked = {
        c
        for ts in (turns, profiled)
        for c in [*dict.fromkeys(t.conditions[0] for t in ts)][:_MOST_CONDITIONS]
    }
    # An empty box says nothing that the ticked one does not.
    ticked = {c.column for c in picked if c.answer == TICKED}
    shown = (
        c for c in description.shares if c in picked and not (c.answer == UNTICKED and c.column in ticked)
    )
    for question, conditions in groupby(shown, lambda condition: condition.title.question):
        rows = []
        for condition in conditions:
            *shares, overall = description.shares[condition]
            cells = [_heat(share, overall) for share in (*shares[:MOST_CLUSTERS], overall)]
            rows.append((condition.within_question(80), cells))
        yield question.text(160), rows


def heat_map(description: Clusters) -> Drawing:
    questions, n_across = list(heat_rows(description)), min(len(description), MOST_CLUSTERS) + 1
    labels = [label for _, rows in questions for label, _ in rows]
    left, cell = max(map(text_width, labels), default=0) + 28, max(44, 360 / n_across)
    drawing = Drawing(left + cell * n_across, 32 + _LINE * (len(questions) + len(labels)))
    for x in range(n_across - 1):
        drawing.badge(left + cell * (x + 0.5), 15, x)
    drawing.add(Words(drawing.width - cell / 2, 15, "all", "middle", MUTED))
    lines = iter(range(30, int(drawing.height), _LINE))
    for question, rows in questions:
        drawing.add(
            Words(0, next(lines) + 14, shortened(question, letters(drawing.width / 1.2)), is_bold=True)
        )
        for (label, cells), y in zip(rows, lines, strict=False):
            drawing.add(Words(12, y + _LINE / 2, label))
            for x, (text, fill) in enumerate(cells):
                drawing.add(box(left + cell * x + 1, y + 1, cell - 2, _LINE - 2, fill))
                drawing.add(Words(left + cell * (x + 0.5), y + _LINE / 2, text, "middle", ink_on(fill), 11))
    return drawing


def importance(description: Clusters) -> Drawing:
    leading = list(description.importance.items())[:MOST_COLUMNS]
    drawing, scale = Drawing(NARROW, 32 * len(leading)), (NARROW - 36) / max(leading[0][1], 0.01)
    for line, (name, share) in enumerate(leading):
        drawing.add(
            Words(0, 32 * line + 9, description.titles[name].text(letters(NARROW))),
            box(0, 32 * line + 19, scale * share, 8, MUTED),
            Words(scale * share + 5, 32 * line + 23, f"{share:.2f}", colour=MUTED, size=11),
        )
    return drawing


def chain_diagram(clusters: list[Cluster], n_across: int = 3) -> Drawing:
    """A panel for each cluster, in which an arc joins the two halves of each chain."""
    n_across = min(n_across, len(clusters))
    height = 44 + _LINE * max(max(len(_nodes(cluster)) for cluster in clusters), 1)
    drawing = Drawing((NARROW + 24) * n_across - 24, height * -(-len(clusters) // n_across))
    for at, cluster in enumerate(clusters):
        _draw_chains(drawing, cluster, (NARROW + 24) * (at % n_across), height * (at // n_across))
    return drawing


def _draw_chains(drawing: Drawing, cluster: Cluster, left: float, top: float) -> None:
    drawing.badge(left + 11, top + 14, cluster.number)
    drawing.add(Words(left + 28, top + 14, shortened(cluster.name, letters(NARROW - 44)), is_bold=True))
    x, y_of = left + 44, {node: top + 44 + _LINE * i for i, node in enumerate(_nodes(cluster))}
    if not y_of:
        drawing.add(Words(left + 28, top + 44, "No pair says more than its columns do.", colour=MUTED))
    for trait in cluster.chains[:_N_CHAINS]:
        first, second = (y_of[condition] for condition in trait.conditions)
        reach, turn = min(12 + abs(first - second) * 0.2, 40), np.linspace(0, np.pi, 25)
        arc = [x - reach * np.sin(turn), (first + second + (first - second) * np.cos(turn)) / 2]
        drawing.add(Line(np.transpose(arc), colour(cluster.number), 0.8 + 4 * trait.share))
    for node, y in y_of.items():
        label = _label(node, letters(NARROW - 44))
        drawing.add(dot(x, y, INK, 9), dot(x, y, "#ffffff", 7), Words(x + 12, y, label))


def _nodes(cluster: Cluster) -> list[Condition]:
    return list(dict.fromkeys(c for trait in cluster.chains[:_N_CHAINS] for c in trait.conditions))


def _heat(share: float | None, overall: float | None) -> HeatCell:
    excess = 0 if share is None or overall is None else np.clip((share - overall) / 0.7, -1, 1)
    rgb = _EVEN + abs(excess) * ((_ABOVE if excess > 0 else _BELOW) - _EVEN)
    return HeatCell("–" if share is None else percent(share), f"#{bytes(rgb.astype(np.uint8)).hex()}")


def _label(condition: Condition, most: int) -> str:
    """The longest wording that fits."""
    return next(
        (text for n in range(most, 6, -1) if width(text := condition.text(n)) <= most), condition.text(6)
    )
