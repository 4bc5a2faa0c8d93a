"""Plots of the case for each number of clusters."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._selection.selection import Selection
from .._wording import number
from .drawing import MUTED, NARROW, Drawing, Line, Words, box, colour, dot

MEASURES = {"criterion": "Gain over no clusters", "silhouette": "Silhouette", "stability": "Stability"}
_TOP, _BOTTOM = 32, 178


def evidence(selection: Selection, measures: Sequence[str] = tuple(MEASURES), marked: int = 0) -> Drawing:
    """A panel for each measure, with a band at the chosen number or at `marked`."""
    drawing = Drawing(NARROW * len(measures), _BOTTOM + 42)
    for at, measure in enumerate(measures):
        _draw_panel(drawing, NARROW * at, selection, measure, marked or selection.best_k)
    return drawing


def _draw_panel(drawing: Drawing, left: float, selection: Selection, measure: str, marked: int) -> None:
    ks = [candidate.k for candidate in selection.evidence]
    series = [measure, "shuffled"] if measure == "criterion" else [measure]
    lines = np.array(
        [[getattr(candidate, name) for candidate in selection.evidence] for name in series], float
    )
    ticks = _ticks(np.nanmin(np.append(lines, 0)), np.nanmax(np.append(lines, 1)))
    across = (min(ks[0], marked) - 0.6, max(ks[-1], marked) + 0.6), (left + 52, left + NARROW - 12)
    down = ticks[[0, -1]], (_BOTTOM, _TOP)
    start, end = np.interp([marked - 0.4, marked + 0.4], *across)
    drawing.add(
        box(start, _TOP, end - start, _BOTTOM - _TOP, colour(1), 0.22),
        Words(left, 10, MEASURES[measure], is_bold=True),
        Words(left + NARROW / 2 + 20, _BOTTOM + 32, "number of clusters", "middle", MUTED),
    )
    for tick, y in zip(ticks, np.interp(ticks, *down), strict=True):
        drawing.add(
            Line([(x, y) for x in across[1]], width=0.6), Words(left + 47, y, number(tick), "end", MUTED, 11)
        )
    for k in ks[:: -(-len(ks) // 12)]:
        drawing.add(Words(np.interp(k, *across), _BOTTOM + 13, str(k), "middle", MUTED, 11))
    for values, ink in zip(lines, (colour(0), MUTED), strict=False):
        points = np.column_stack([np.interp(ks, *across), np.interp(values, *down)])[~np.isnan(values)]
        if len(points):
            drawing.add(Line(points, ink, 1.5, ink == MUTED), *(dot(x, y, ink, 6) for x, y in points))
    if len(lines) > 1:
        drawing.add(Words(left + NARROW - 12, 10, "- - shuffled", "end", MUTED, 11))


def _ticks(low: float, high: float) -> NDArray[np.float64]:
    """About five round numbers that enclose these two."""
    steps = 10 ** np.floor(np.log10((high - low) / 5)) * np.array([1, 2, 5, 10])
    step = steps[steps >= (high - low) / 5.001][0]
    return np.arange(np.floor(low / step), np.ceil(high / step) + 1) * step + 0.0
