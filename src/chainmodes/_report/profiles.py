"""Plots of what the clusters hold."""

from itertools import chain, zip_longest

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Arc

from .._describe.clusters import Cluster
from .._describe.description import Description
from .._describe.traits import Condition
from .._phrases import column_title, percent, shortened, width
from .canvas import INK, MUTED, NARROW, Plot, badge, canvas, colour, letters, panel, text_width, write

MOST_CLUSTERS = 16
_MOST_CONDITIONS = 24
_MOST_COLUMNS = 12
_N_CHAINS = 4
_LINE = 24


def heat_map(description: Description, plot_width: float = 1050) -> Plot:
    """On a narrow plot, each label stands above its cells rather than beside them."""
    clusters, is_narrow = description.clusters[:MOST_CLUSTERS], plot_width < 560
    conditions = _leading_conditions(clusters)
    labels = [
        _label(condition, letters(plot_width if is_narrow else plot_width * 0.5)) for condition in conditions
    ]
    left = 0 if is_narrow else min(max(map(text_width, labels), default=0) + 16, plot_width * 0.55)
    line, n_across = _LINE + 18 * is_narrow, len(clusters) + 1
    cell = min((plot_width - left) / n_across, 140)
    plot = canvas((left + cell * n_across, 30 + line * len(labels)))
    axes = panel(plot, left, 30, cell * n_across, line * max(len(labels), 0.1))
    axes.set(xlim=(0, n_across), ylim=(max(len(labels), 0.1), 0))

    for cluster in clusters:
        badge(axes, cluster.number + 0.5, -15 / line, cluster.number)
    write(axes, n_across - 0.5, -15 / line, "all", ha="center", color=MUTED)
    weights, top = [cluster.share for cluster in description], 1 - _LINE / line
    for y, (condition, label) in enumerate(zip(conditions, labels, strict=True)):
        overall = float(np.dot(description.shares[condition], weights))
        shares = np.array([*description.shares[condition][: len(clusters)], overall])
        corners = range(n_across + 1), [y + top, y + 1]
        axes.pcolormesh(*corners, [shares - overall], cmap="RdBu_r", clim=(-0.9, 0.9), ec="white", lw=1.5)
        if is_narrow:
            write(axes, 0, y + top * 0.6, label, fontsize=11)
        else:
            write(axes, -10 / cell, y + 0.5, label, ha="right")
        for x, share in enumerate(shares if cell >= 30 else []):
            ink = "white" if abs(share - overall) > 0.55 else MUTED if x == len(clusters) else INK
            write(
                axes,
                x + 0.5,
                y + (1 + top) / 2,
                percent(share),
                ha="center",
                va="center_baseline",
                color=ink,
                fontsize=11,
            )
    return plot


def importance(description: Description) -> Plot:
    leading = list(description.importance.items())[:_MOST_COLUMNS]
    plot = canvas((NARROW, 32 * len(leading)))
    axes = panel(plot, 0, 0, NARROW - 36, 32 * len(leading))
    axes.set(xlim=(0, max(leading[0][1], 0.01)), ylim=(len(leading), 0))
    axes.barh(np.arange(len(leading)) + 0.72, [share for _, share in leading], height=0.26, color=MUTED)
    for y, (name, share) in enumerate(leading):
        write(axes, 0, y + 0.32, column_title(name, letters(NARROW)))
        write(axes, share + axes.get_xlim()[1] / 60, y + 0.74, f"{share:.2f}", color=MUTED, fontsize=11)
    return plot


def chain_diagram(clusters: list[Cluster], n_across: int = 3) -> Plot:
    """A panel for each cluster, in which an arc joins the two halves of each chain."""
    n_across = min(n_across, len(clusters))
    height = 44 + _LINE * max(max(len(_nodes(cluster)) for cluster in clusters), 1)
    plot = canvas(((NARROW + 24) * n_across - 24, height * -(-len(clusters) // n_across)))
    for at, cluster in enumerate(clusters):
        axes = panel(plot, (NARROW + 24) * (at % n_across), height * (at // n_across), NARROW, height)
        axes.set(xlim=(0, NARROW), ylim=(height, 0))
        _draw_chains(axes, cluster)
    return plot


def _draw_chains(axes: Axes, cluster: Cluster) -> None:
    badge(axes, 11, 14, cluster.number)
    write(axes, 28, 14, shortened(cluster.name, letters(NARROW - 56)), fontweight="bold")
    x, y_of = 62, {node: 44 + _LINE * i for i, node in enumerate(_nodes(cluster))}
    if not y_of:
        write(axes, 28, 44, "No pair says more than its columns do.", color=MUTED)
    for trait in cluster.chains[:_N_CHAINS]:
        first, second = (y_of[condition] for condition in trait.conditions)
        reach, middle = min(14 + abs(first - second) * 0.3, x - 6), (first + second) / 2
        arc = Arc((x, middle), 2 * reach, abs(first - second), theta1=90, theta2=270)
        arc.set(color=colour(cluster.number), linewidth=0.8 + 5 * trait.share, alpha=0.8)
        axes.add_patch(arc)
    for node, y in y_of.items():
        axes.plot(x, y, "o", markersize=8, color="white", markeredgecolor=INK)
        write(axes, x + 12, y, _label(node, letters(NARROW - x - 12)))


def _nodes(cluster: Cluster) -> list[Condition]:
    return list(dict.fromkeys(c for trait in cluster.chains[:_N_CHAINS] for c in trait.conditions))


def _leading_conditions(clusters: tuple[Cluster, ...]) -> list[Condition]:
    """The clusters take turns to pick, and each one's picks then stand together."""
    ranked = [[(cluster.number, trait.conditions[0]) for trait in cluster.levels[:4]] for cluster in clusters]
    owner: dict[Condition, int] = {}
    for number, condition in filter(None, chain(*zip_longest(*ranked))):
        if len(owner) < _MOST_CONDITIONS:
            owner.setdefault(condition, number)
    profiled = (trait.conditions[0] for cluster in clusters for trait in cluster.profiled)
    return [*sorted(owner, key=owner.__getitem__), *list(dict.fromkeys(profiled))[:_MOST_CONDITIONS]]


def _label(condition: Condition, most: int) -> str:
    """The longest wording that fits."""
    return next(
        (text for n in range(most, 6, -1) if width(text := condition.text(n)) <= most), condition.text(6)
    )
