"""A plot as plain shapes. The report writes them as SVG, and so never waits for matplotlib.

Lengths are in points from the top left, which a page shows as pixels.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field
from html import escape
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._wording import width

NARROW = 330  # fits a phone without scaling
FONT_SIZE = 12
INK, MUTED, FAINT = "#1d2733", "#5b6675", "#d9dee5"

# Okabe and Ito's colours for colour-blind readers, then Tol's. Numbers and markers repeat what they say.
_COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
    "#d55e00", "#332288", "#999933", "#882255", "#666666",
)  # fmt: skip
_MARKERS = ((8, 0.5), (4, 0.5), (3, 0), (4, 0), (3, 0.5), (5, 0))  # regular polygons: corners and turn


class Words(NamedTuple):
    x: float
    y: float
    """Of the middle of the letters."""
    text: str
    anchor: Literal["start", "middle", "end"] = "start"
    colour: str = INK
    size: float = FONT_SIZE
    is_bold: bool = False


class Line(NamedTuple):
    points: ArrayLike
    """Shape (n, 2). Its ends are round."""
    colour: str = FAINT
    width: float = 1.0
    is_dashed: bool = False


class Areas(NamedTuple):
    polygons: ArrayLike
    """Shape (n_polygons, n_corners, 2)."""
    colour: str
    opacity: float = 1.0


Shape = Words | Line | Areas


@dataclass
class Drawing:
    width: float
    height: float
    shapes: list[Shape] = field(default_factory=list)
    """From back to front."""

    def add(self, *shapes: Shape) -> None:
        self.shapes += shapes

    def badge(self, x: float, y: float, cluster: int) -> None:
        """A cluster's number on a disc of its colour."""
        self.add(dot(x, y, "#ffffff", 21), dot(x, y, colour(cluster), 19))
        self.add(Words(x, y, str(cluster), "middle", ink_on(colour(cluster)), 11, is_bold=True))

    def svg(self, label: str = "") -> str:
        """Text stays text, so that the viewer's own fonts draw every script."""
        across, down = round(self.width), round(self.height)
        size = f'width="{across}" height="{down}" viewBox="0 0 {across} {down}"'
        style = 'stroke-linecap="round" stroke-linejoin="round" font-family="sans-serif"'
        body = "".join(element for shape in self.shapes for element in _elements(shape))
        return f'<svg role="img" aria-label="{escape(label)}" {size} {style}>{body}</svg>'


def dot(x: float, y: float, colour: str, diameter: float) -> Line:
    return Line([(x, y), (x + 0.1, y)], colour, diameter)


def box(x: float, y: float, width: float, height: float, colour: str, opacity: float = 1.0) -> Areas:
    return Areas([[(x, y), (x + width, y), (x + width, y + height), (x, y + height)]], colour, opacity)


def markers(places: NDArray[np.float64], cluster: int, radius: float) -> Areas:
    n_corners, turn = _MARKERS[cluster % len(_MARKERS)]
    angles = (np.arange(n_corners) + turn) * 2 * np.pi / n_corners
    corners = radius * (1 + 2.5 / n_corners**2) * np.column_stack([np.sin(angles), -np.cos(angles)])
    return Areas(places[:, None] + corners, colour(cluster), 0.6)


def text_width(text: str) -> float:
    """An estimate, since the font is the viewer's."""
    return 0.55 * FONT_SIZE * width(text)


def letters(points: float) -> int:
    return int(points / text_width("x"))


def colour(cluster: int) -> str:
    return _COLOURS[cluster % len(_COLOURS)]


def ink_on(background: str) -> str:
    red, green, blue = bytes.fromhex(background[1:])
    return INK if 0.3 * red + 0.59 * green + 0.11 * blue > 135 else "#ffffff"


def _elements(shape: Shape) -> Iterator[str]:
    match shape:
        case Words(x, y, text, anchor, ink, size, is_bold):
            style = f'text-anchor="{anchor}" fill="{ink}" font-size="{size}"' + ' font-weight="700"' * is_bold
            yield f'<text x="{x:.1f}" y="{y + 0.35 * size:.1f}" {style}>{escape(text)}</text>'
        case Line(points, ink, thickness, is_dashed):
            style = f'stroke="{ink}" stroke-width="{thickness:.1f}"' + ' stroke-dasharray="3 4"' * is_dashed
            yield f'<path d="{_path(np.asarray(points).tolist())}" fill="none" {style}/>'
        case Areas(polygons, ink, opacity):
            paths = "".join(f'<path d="{_path(corners)}"/>' for corners in np.asarray(polygons).tolist())
            yield f'<g fill="{ink}" fill-opacity="{opacity}">{paths}</g>'


def _path(points: list[list[float]]) -> str:
    return "M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
