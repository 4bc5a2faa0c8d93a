"""What all plots share. Lengths are in points, which a page shows as pixels."""

import io
import re
import warnings
from functools import cache
from typing import Any

from matplotlib import font_manager, rc_context
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.text import Text

from .._phrases import width

NARROW = 330  # fits a phone without scaling
FONT_SIZE = 12
INK, MUTED, FAINT = "#1d2733", "#5b6675", "#d9dee5"

# Okabe and Ito's colours for colour-blind readers, then Tol's. Numbers and markers repeat what they say.
_COLOURS = (
    "#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9",
    "#d55e00", "#332288", "#999933", "#882255", "#666666",
)  # fmt: skip
_MARKERS = "os^DvPX"
_FONTS = ("DejaVu Sans", "Noto Sans CJK KR", "Noto Sans CJK JP", "Malgun Gothic", "AppleGothic")


class Plot(Figure):
    """A figure that needs no pyplot, and shows itself in a notebook."""

    def svg(self) -> str:
        """Text stays text, so that the viewer's own fonts draw scripts that matplotlib has none for."""
        out = io.StringIO()
        with rc_context({"svg.fonttype": "none", "svg.hashsalt": "chainmodes"}), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
            self.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
        text = out.getvalue()
        return re.sub(r'<g id="[^"]*"', "<g", text[text.index("<svg") :])

    def _repr_svg_(self) -> str:
        return self.svg()


def canvas(size: tuple[float, float]) -> Plot:
    return Plot(figsize=(size[0] / 72, size[1] / 72), facecolor="white")


def panel(plot: Plot, left: float, top: float, width: float, height: float) -> Axes:
    """Bare axes at a place measured from the top left. Fixed places spare matplotlib a layout pass."""
    whole_width, whole_height = plot.get_size_inches() * 72
    axes = plot.add_axes(
        (left / whole_width, 1 - (top + height) / whole_height, width / whole_width, height / whole_height)
    )
    axes.set_axis_off()
    return axes


def with_scales(axes: Axes) -> Axes:
    axes.set_axis_on()
    axes.spines[["top", "right", "left"]].set_visible(False)
    axes.spines["bottom"].set_color(FAINT)
    axes.tick_params(length=0, labelsize=FONT_SIZE - 1, labelcolor=MUTED, pad=5)
    axes.grid(axis="y", color=FAINT, linewidth=0.6)
    axes.set_axisbelow(True)
    return axes


def write(axes: Axes, x: float, y: float, text: str, **style: Any) -> Text:
    """Text as it stands: a user's dollar signs are no formula."""
    defaults: dict[str, Any] = {"color": INK, "fontsize": FONT_SIZE, "va": "center", "fontfamily": _fonts()}
    return axes.text(x, y, text, parse_math=False, usetex=False, **defaults | style)


def badge(axes: Axes, x: float, y: float, cluster: int) -> None:
    """A cluster's number on a disc of its colour."""
    axes.plot(x, y, "o", ms=19, color=colour(cluster), mec="white", zorder=4, clip_on=False)
    look = {"color": ink_on(cluster), "fontsize": 11, "fontweight": "bold", "zorder": 5}
    write(axes, x, y, str(cluster), ha="center", va="center_baseline", **look)


def text_width(text: str) -> float:
    """An estimate, since the font is the viewer's."""
    return 0.55 * FONT_SIZE * width(text)


def letters(points: float) -> int:
    return int(points / text_width("x"))


def colour(cluster: int) -> str:
    return _COLOURS[cluster % len(_COLOURS)]


def ink_on(cluster: int) -> str:
    red, green, blue = bytes.fromhex(colour(cluster)[1:])
    return INK if 0.3 * red + 0.59 * green + 0.11 * blue > 135 else "white"


def marker(cluster: int) -> str:
    return _MARKERS[cluster % len(_MARKERS)]


@cache
def _fonts() -> list[str]:
    """Those that are installed, for a PNG or a PDF. Naming an absent one would log a warning."""
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return [name for name in _FONTS if name in installed]
