"""Plots of where the clusters lie."""

from typing import TYPE_CHECKING

import numpy as np

from .._describe.findings import RowMap
from .drawing import FAINT, MUTED, NARROW, Drawing, Line, Words, colour, dot, markers

if TYPE_CHECKING:
    from .._methods.chain.history import History

_MOST_BADGES = 30


def row_map(rows: RowMap) -> Drawing:
    drawing, rng = Drawing(460, 380), np.random.default_rng(0)
    # Rows with the same levels would hide each other, and their number with them.
    places = rows.positions + rng.normal(0, 0.02, rows.positions.shape) * (rows.positions.std() or 1)
    size, extent = np.array([drawing.width, drawing.height]), np.ptp(places, axis=0)
    places = size / 2 + (places - places.min(axis=0) - extent / 2) / ((extent / (size - 24)).max() or 1)
    members = {cluster: places[rows.labels == cluster] for cluster in np.unique(rows.labels).tolist()}
    radius = float(np.clip(70 / len(places) ** 0.5, 2, 4))
    drawing.add(*(markers(own, cluster, radius) for cluster, own in members.items()))
    for cluster, own in members.items():
        if cluster < _MOST_BADGES and len(members) > 1:
            # On a member, since the middle of a cluster in two clumps is empty.
            x, y = own[np.abs(own - np.median(own, axis=0)).sum(axis=1).argmin()]
            drawing.badge(x, y, cluster)
    return drawing


def merge_tree(history: "History") -> Drawing:
    """Leaves on the left, and each merge further right the less alike its two halves were."""
    linkage, clusters = history.linkage(), history.leaf_clusters().tolist()
    order = [2 * len(linkage)]
    while (inner := next((node for node in order if node > len(linkage)), None)) is not None:
        at = order.index(inner)
        order[at : at + 1] = linkage[inner - len(linkage) - 1, :2].astype(int).tolist()

    step = min(26, 900 / len(order))
    drawing = Drawing(1.5 * NARROW, step * len(order) + 28)
    # Heights span orders of magnitude, and the first merges would vanish under the leaves.
    reach = np.log1p(linkage[:, 2]) - np.log1p(linkage[0, 2])
    reach = 44 + (drawing.width - 48) * reach / (reach.max() or 1)
    places = [(14.0, 13 + step * order.index(leaf)) for leaf in range(len(order))]
    for (first, second), x in zip(linkage[:, :2].astype(int), reach, strict=True):
        (x1, y1), (x2, y2) = places[first], places[second]
        is_inside = clusters[first] == clusters[second] >= 0
        ink = colour(clusters[first]) if is_inside else MUTED
        drawing.add(Line([(x1, y1), (x, y1), (x, y2), (x2, y2)], ink, 1 + is_inside))
        places.append((x, (y1 + y2) / 2))
        clusters.append(clusters[first] if is_inside else -1)
    for leaf in order:
        if clusters[leaf] >= 0:
            drawing.badge(*places[leaf], clusters[leaf])
        else:
            drawing.add(dot(*places[leaf], FAINT, 7))
    drawing.add(Words(drawing.width, drawing.height - 10, "less alike →", "end", MUTED))
    return drawing
