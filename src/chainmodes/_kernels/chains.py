"""Weighing and choosing chains of two columns."""

import numpy as np
from numpy.typing import NDArray

from .cells import Layout
from .jit import kernel

UNUSED = -1  # in place of the position of a chain's child: the chain is not in this cluster's forest


@kernel
def _pair_table(counts: NDArray[np.float64], layout: Layout, chain: int) -> NDArray[np.float64]:
    """One cluster's counts for a chain, with an axis for each of its two members. Index 0 is blank."""
    return counts[layout.offsets[chain] : layout.offsets[chain + 1]].reshape(-1, layout.strides[chain, 0])


@kernel
def _add_margins(table: NDArray[np.float64], margins: NDArray[np.float64]) -> None:
    """Fill two lines with each member's counts among the rows in which both are known."""
    margins[:] = 0
    for a in range(1, table.shape[0]):
        for b in range(1, table.shape[1]):
            margins[0, a] += table[a, b]
            margins[1, b] += table[a, b]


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
            table = _pair_table(counts[cluster], layout, chain)
            _add_margins(table, margins)
            n = margins[0].sum()
            joint, n_cells = 0.0, 0.0
            for a in range(1, table.shape[0]):
                for b in range(1, table.shape[1]):
                    if table[a, b] > 0:
                        joint += table[a, b] * np.log(n / table[a, b])
                        n_cells += min(table[a, b], 1.0)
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
    children = np.full(len(members), UNUSED, np.int8)
    trees, degrees = np.arange(n_columns), np.zeros(n_columns, np.int64)
    taken, n_taken = np.empty(n_columns, np.int64), 0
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
    lifts = np.ones((len(counts), layout.offsets[-1]))
    members = layout.members.ravel()
    margins = np.empty((2, np.max(starts[members + 1] - starts[members])))
    for cluster in range(len(counts)):
        for chain in range(len(layout.members)):
            child = children[cluster, chain]
            if child == UNUSED:
                continue
            table = _pair_table(counts[cluster], layout, chain)
            out = _pair_table(lifts[cluster], layout, chain)
            alone = marginals[cluster, starts[layout.members[chain, child]] :]
            _add_margins(table, margins)
            for a in range(1, table.shape[0]):
                for b in range(1, table.shape[1]):
                    n_parent, marginal = (margins[0, a], alone[b]) if child else (margins[1, b], alone[a])
                    out[a, b] = (table[a, b] / marginal + prior_rows) / (n_parent + prior_rows)
    return lifts
