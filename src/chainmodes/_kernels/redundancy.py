"""What two categorical columns say in common."""

import math

import numpy as np
from numpy.typing import NDArray

from .jit import kernel

LINK = 0.15  # the share of a level's rows that ties it to a level of the other column


@kernel
def _root(links: NDArray[np.int64], node: int | np.int64) -> int | np.int64:
    while links[node] != node:
        links[node] = links[links[node]]
        node = links[node]
    return node


@kernel
def common_parts(
    codes: NDArray,
    weights: NDArray[np.float64],
    child: int,
    order: NDArray[np.int64],
    parents: NDArray[np.int64],
    totals: NDArray[np.float64],
    starts: NDArray[np.int64],
    groups: NDArray[np.int64],
) -> NDArray[np.float64]:
    """Split the levels of `child` and of each parent into groups that hardly ever meet in a row.

    These are the components of the graph of levels that go together (Gács and Körner, 1973). `order` sorts
    the rows by the child, and `totals[starts[j] + code]` is the weight of a level. For each parent, the
    result has the weight of the rows in which both are known, the share of them whose levels are in one
    group, the share that would be by chance, and the groups' entropy. `groups` receives the last parent's
    grouping: the group of each of the child's codes, and then of the parent's.
    """
    figures, joint, own = np.zeros((len(parents), 4)), np.zeros(len(groups)), codes[child]
    sides, offset = np.zeros((2, len(groups))), starts[child + 1] - starts[child]
    for at, parent in enumerate(parents):
        other, n_nodes = codes[parent], offset + starts[parent + 1] - starts[parent]
        for node in range(n_nodes):
            groups[node], sides[0, node], sides[1, node] = node, 0, 0
        first = 0
        while first < len(order):
            a, last = np.int64(own[order[first]]), first
            while last < len(order) and own[order[last]] == a:
                joint[other[order[last]]] += weights[order[last]]
                last += 1
            for i in order[first:last]:
                b = np.int64(other[i])
                if joint[b]:
                    if (
                        a
                        and b
                        and joint[b] >= LINK * min(totals[starts[child] + a], totals[starts[parent] + b])
                    ):
                        groups[_root(groups, offset + b)] = _root(groups, a)
                    joint[b] = 0
            first = last
        is_split = False
        for node in range(n_nodes):
            groups[node] = _root(groups, node)
            is_split |= 0 < node < offset and groups[node] != groups[1]
        for i in range(len(own) if is_split else 0):
            if own[i] and other[i]:
                g, h = groups[own[i]], groups[offset + other[i]]
                sides[0, g] += weights[i]
                sides[1, h] += weights[i]
                figures[at, 0] += weights[i]
                figures[at, 1] += weights[i] * (g == h)
        n = figures[at, 0]
        if n:
            figures[at, 1] /= n
            for node in range(n_nodes):
                share = sides[0, node] / n
                if share:
                    figures[at, 2] += share * sides[1, node] / n
                    figures[at, 3] -= share * math.log(share)
    return figures
