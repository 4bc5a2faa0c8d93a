"""Plots of the case for each number of clusters."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.ticker import FuncFormatter, MaxNLocator

from .._selection.selection import Selection
from .canvas import MUTED, NARROW, Plot, canvas, colour, panel, with_scales, write

MEASURES = {"criterion": "Gain over no clusters", "silhouette": "Silhouette", "stability": "Stability"}
_HEIGHT = 220


def evidence(
    selection: Selection, measures: Sequence[str] = tuple(MEASURES), marked: int | None = None
) -> Plot:
    """A panel for each measure, with a band at the chosen number or at `marked`."""
    plot, ks = canvas((NARROW * len(measures), _HEIGHT)), [candidate.k for candidate in selection.evidence]
    for at, measure in enumerate(measures):
        axes = with_scales(panel(plot, NARROW * at + 52, 30, NARROW - 64, _HEIGHT - 72))
        k = marked or selection.best_k
        axes.axvspan(k - 0.4, k + 0.4, color=colour(1), alpha=0.22, linewidth=0)
        values = [getattr(candidate, measure) for candidate in selection.evidence]
        axes.plot(ks, values, "o-", color=colour(0), markersize=5, clip_on=False)
        if measure == "criterion":
            _draw_chance(axes, selection)
        else:
            axes.set_ylim(min(0, *filter(None, values), 0), 1)
        axes.set_xlim(min(ks[0], k) - 0.6, max(ks[-1], k) + 0.6)
        axes.xaxis.set_major_locator(MaxNLocator(12, integer=True, min_n_ticks=1))
        write(axes, -0.18, 1.13, MEASURES[measure], fontweight="bold", transform=axes.transAxes)
        write(axes, 0.5, -0.22, "number of clusters", ha="center", color=MUTED, transform=axes.transAxes)
    return plot


def _draw_chance(axes: Axes, selection: Selection) -> None:
    ks, shuffled = zip(*((candidate.k, candidate.shuffled) for candidate in selection.evidence), strict=True)
    axes.plot(ks, shuffled, "s--", color=MUTED, markersize=3.5, linewidth=1)
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True))
    axes.yaxis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:,.0f}".replace("-", "−")))
    write(axes, 1, 1.13, "- - shuffled", ha="right", color=MUTED, fontsize=11, transform=axes.transAxes)
