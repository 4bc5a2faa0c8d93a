"""Plots of where the clusters lie."""

import numpy as np

from .._describe.findings import RowMap
from .._methods.chain.history import History
from .canvas import FAINT, MUTED, NARROW, Plot, badge, canvas, colour, marker, panel, write

_MOST_BADGES = 30


def row_map(rows: RowMap, size: tuple[float, float] = (520, 400)) -> Plot:
    plot = canvas(size)
    axes = panel(plot, 10, 10, size[0] - 20, size[1] - 20)
    # Rows with the same levels would hide each other, and their number with them.
    positions = rows.positions + np.random.default_rng(0).normal(0, 0.02, rows.positions.shape) * (
        rows.positions.std() or 1
    )
    style = {"markersize": np.clip(150 / len(positions) ** 0.5, 4, 8), "markeredgewidth": 0, "alpha": 0.6}
    for cluster in np.unique(rows.labels).tolist():
        members = positions[rows.labels == cluster]
        axes.plot(*members.T, marker(cluster), color=colour(cluster), **style)
        if cluster < _MOST_BADGES and rows.labels.any():
            # On a member, since the middle of a cluster in two clumps is empty.
            x, y = members[np.abs(members - np.median(members, axis=0)).sum(axis=1).argmin()]
            badge(axes, x, y, cluster)
    axes.set_aspect("equal", "datalim")
    return plot


def merge_tree(history: History) -> Plot:
    """Leaves on the left, and each merge further right the less alike its two halves were."""
    linkage, clusters = history.linkage(), history.leaf_clusters().tolist()
    order = [2 * len(linkage)]
    while (inner := next((node for node in order if node > len(linkage)), None)) is not None:
        at = order.index(inner)
        order[at : at + 1] = linkage[inner - len(linkage) - 1, :2].astype(int).tolist()

    height = min(26 * len(order), 900)
    plot = canvas((1.5 * NARROW, height + 28))
    axes = panel(plot, 14, 0, 1.5 * NARROW - 24, height)
    axes.set(xlim=(0, 1.01), ylim=(len(order) - 0.5, -0.5))
    # Heights span orders of magnitude, and the first merges would vanish under the leaves.
    reach = np.log1p(linkage[:, 2]) - np.log1p(linkage[0, 2])
    places = [(0.0, float(order.index(leaf))) for leaf in range(len(order))]
    for (first, second), x in zip(
        linkage[:, :2].astype(int), 0.06 + 0.94 * reach / (reach.max() or 1), strict=True
    ):
        (x1, y1), (x2, y2) = places[first], places[second]
        is_inside = clusters[first] == clusters[second] >= 0
        ink = colour(clusters[first]) if is_inside else MUTED
        axes.plot([x1, x, x, x2], [y1, y1, y2, y2], color=ink, linewidth=2 if is_inside else 1)
        places.append((x, (y1 + y2) / 2))
        clusters.append(clusters[first] if is_inside else -1)
    for y, leaf in enumerate(order):
        if clusters[leaf] >= 0:
            badge(axes, 0, y, clusters[leaf])
        else:
            axes.plot(0, y, "o", color=FAINT, clip_on=False)
    write(axes, 1, -14 / height, "less alike →", ha="right", color=MUTED, transform=axes.transAxes)
    return plot
