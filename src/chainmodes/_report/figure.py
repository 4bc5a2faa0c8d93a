"""A drawing as a matplotlib figure."""

from functools import cache
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure

from .drawing import Areas, Drawing, Line, Words

_FONTS = ("DejaVu Sans", "Noto Sans CJK KR", "Noto Sans CJK JP", "Malgun Gothic", "AppleGothic")
_MARGIN = 8
_ROUND: dict[str, Any] = {"solid_capstyle": "round", "snap": False}  # snapping would leave a dot no length
_ALIGNMENTS = {"start": "left", "middle": "center", "end": "right"}


class Plot(Figure):
    """A figure that needs no pyplot, and shows itself in a notebook."""

    def __init__(self, drawing: Drawing) -> None:
        right, bottom = drawing.width + _MARGIN, drawing.height + _MARGIN
        super().__init__(figsize=((right + _MARGIN) / 72, (bottom + _MARGIN) / 72), facecolor="white")
        self._drawing, axes = drawing, self.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        for order, shape in enumerate(drawing.shapes):
            match shape:
                case Words(x, y, text, anchor, ink, size, is_bold):
                    font = {"size": size, "family": _fonts(), "weight": "bold" if is_bold else "normal"}
                    # A user's dollar signs are no formula.
                    plain = {"parse_math": False, "usetex": False, "ha": _ALIGNMENTS[anchor], "zorder": order}
                    axes.text(x, y + 0.35 * size, text, font | plain, color=ink)
                case Line(points, ink, width, is_dashed):
                    style = "--" if is_dashed else "-"
                    axes.plot(*np.transpose(points), style, c=ink, lw=width, zorder=order, **_ROUND)
                case Areas(polygons, ink, opacity):
                    areas = PolyCollection(
                        list(np.asarray(polygons)), fc=ink, lw=0, alpha=opacity, zorder=order
                    )
                    axes.add_collection(areas)
        axes.set(xlim=(-_MARGIN, right), ylim=(bottom, -_MARGIN))

    def _repr_svg_(self) -> str:
        return self._drawing.svg().replace("<svg", '<svg xmlns="http://www.w3.org/2000/svg"', 1)


@cache
def _fonts() -> list[str]:
    """Those that are installed. Naming an absent one would log a warning."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return [name for name in _FONTS if name in installed]
