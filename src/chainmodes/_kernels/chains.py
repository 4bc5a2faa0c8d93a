"""Weighing and choosing chains of two columns.

NumPy's functions take far longer to compile than the loops that stand for them here.
"""

import numpy as np
from numpy.typing import NDArray

from .cells import Layout
from .jit import kernel

UNUSED = -1  # in place of the position of a chain's child: the chain is not in this cluster's forest


@kernel
def _margins(table: NDArray[np.float64], width: int | np.int64, margins: NDArray[np.float64]) -> float:
    """Fill two lines with each member's counts among the rows in which both are known, and give their sum.

    A chain's cell `a * width + b` holds the codes a and b, of which 0 is blank.
    """
    for code in range(margins.shape[1]):
        margins[0, code] = margins[1, code] = 0
    total = 0.0
    for a in range(1, len(table) // width):
        for b in range(1, width):
            margins[0, a] += table[a * width + b]
            margins[1, b] += table[a * width + b]
        total += margins[0, a]
    return total


@kernel
def weigh_chains(counts: NDArray[np.float64], layout: Layout, widest: int) -> NDArray[np.float64]:
    """Four figures per cluster and chain, shape (4, n_clusters, n_chains).

    They are the number of rows in which both members are known; the mutual information and the smaller of
    the members' entropies, both summed over those rows; and the number of parameters that the chain adds.
    """
    figures = np.zeros((4, len(counts), len(layout.members)))
    margins = np.empty((2, widest))
    for cluster in range(len(counts)):
        for chain in range(len(layout.members)):
            table = counts[cluster, layout.offsets[chain] : layout.offsets[chain + 1]]
            width = np.int64(layout.strides[chain, 0])
            n, joint, n_cells = _margins(table, width, margins), 0.0, 0.0
            for a in range(1, len(table) // width):
                for cell in range(a * width + 1, (a + 1) * width):
                    if table[cell] > 0:
                        joint += table[cell] * np.log(n / table[cell])
                        n_cells += min(table[cell], 1.0)
            information, least, n_free = -joint, np.inf, 1.0
            for member in range(2):
                entropy, n_levels = 0.0, 0.0
                for count in margins[member]:
                    if count > 0:
                        entropy += count * np.log(n / count)
                        n_levels += min(count, 1.0)
                information, least = information + entropy, min(least, entropy)
                n_free *= max(n_levels - 1, 1.0)
            figures[0, cluster, chain], figures[1, cluster, chain] = n, information
            figures[2, cluster, chain], figures[3, cluster, chain] = least, min(n_free, n_cells)
    return figures


@kernel
def span_forest(members: NDArray[np.int64], ranked: NDArray[np.int64], n_columns: int) -> NDArray[np.int8]:
    """Take the `ranked` chains in turn unless they close a cycle (Kruskal), and point them away from roots.

    Returns which of each chain's two members is the child, or `UNUSED`.
    """
    children, degrees = np.empty(len(members), np.int8), np.zeros(n_columns, np.int64)
    trees, taken, n_taken = np.empty(n_columns, np.int64), np.empty(n_columns, np.int64), 0
    for chain in range(len(members)):
        children[chain] = UNUSED
    for column in range(n_columns):
        trees[column] = column
    for chain in ranked:
        a, b = members[chain, 0], members[chain, 1]
        kept, joined = trees[a], trees[b]
        if kept != joined:
            for column in range(n_columns):
                trees[column] = kept if trees[column] == joined else trees[column]
            degrees[a] += 1
            degrees[b] += 1
            taken[n_taken] = chain
            n_taken += 1
    n_left = n_taken
    while n_left:  # a leaf is the child of its one neighbour, and taking it away bares the next
        for chain in taken[:n_taken]:
            a, b = members[chain, 0], members[chain, 1]
            if children[chain] == UNUSED and min(degrees[a], degrees[b]) == 1:
                children[chain] = degrees[b] == 1
                degrees[a] -= 1
                degrees[b] -= 1
                n_left -= 1
    return children


@kernel
def chain_lifts(
    counts: NDArray[np.float64],
    layout: Layout,
    children: NDArray[np.int8],
    marginals: NDArray[np.float64],
    starts: NDArray[np.int64],
    prior_rows: float,
) -> NDArray[np.float64]:
    """P(child | parent) / P(child) for the cells of each cluster's chains; 1 for any other cell.

    `marginals[cluster, starts[j] + code]` is P(code) in column j, toward which `prior_rows` rows smooth.
    """
    lifts, widest = np.empty((len(counts), layout.offsets[-1])), 0
    for j in layout.members.flat:
        widest = max(widest, starts[j + 1] - starts[j])
    margins = np.empty((2, widest))
    for cluster in range(len(counts)):
        for cell in range(lifts.shape[1]):
            lifts[cluster, cell] = 1
        for chain in range(len(layout.members)):
            child = children[cluster, chain]
            if child == UNUSED:
                continue
            first, width = layout.offsets[chain], np.int64(layout.strides[chain, 0])
            table, out = counts[cluster, first : layout.offsets[chain + 1]], lifts[cluster, first:]
            alone = marginals[cluster, starts[layout.members[chain, child]] :]
            _margins(table, width, margins)
            for a in range(1, len(table) // width):
                for b in range(1, width):
                    n_parent, marginal = (margins[0, a], alone[b]) if child else (margins[1, b], alone[a])
                    out[a * width + b] = (table[a * width + b] / marginal + prior_rows) / (
                        n_parent + prior_rows
                    )
    return lifts
