"""The merges of the last stage, as a table and as a tree."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..._saved import Saved


class Merge(NamedTuple):
    """Two clusters, numbered as SciPy does: the leaves from 0, and then one number for each merge."""

    first: int
    second: int
    log_similarity: float
    """The summed log p-values of the tests, per chain and direction: at most 0."""


@dataclass(frozen=True)
class History:
    """Every merge from the leaves down to one cluster, those beyond the fitted number included."""

    merges: tuple[Merge, ...] = ()
    nodes: tuple[int, ...] = ()
    """The node of the tree that each fitted cluster is."""

    def merged(self, u: int, v: int, log_similarity: float) -> Self:
        """The history after cluster v has joined the earlier cluster u."""
        nodes, new_node = self.nodes, len(self.nodes) + 2 * len(self.merges)
        merges = (*self.merges, Merge(nodes[u], nodes[v], log_similarity))
        return type(self)(merges, (*nodes[:u], new_node, *nodes[u + 1 : v], *nodes[v + 1 :]))

    def linkage(self) -> NDArray[np.float64]:
        """A SciPy linkage matrix. Heights are minus the log similarities, raised so as never to fall."""
        n_leaves = [1] * (len(self.merges) + 1)
        for merge in self.merges:
            n_leaves.append(n_leaves[merge.first] + n_leaves[merge.second])
        matrix = np.array(self.merges, np.float64).reshape(-1, 3)
        matrix[:, 2] = np.maximum.accumulate(np.maximum(-matrix[:, 2], 0))
        return np.column_stack([matrix, n_leaves[len(self.merges) + 1 :]])

    def leaf_clusters(self) -> NDArray[np.int64]:
        """The fitted cluster into which each leaf was merged, or -1 if its rows all moved elsewhere."""
        clusters = np.full(2 * len(self.merges) + 1, -1)
        clusters[list(self.nodes)] = range(len(self.nodes))
        for node, merge in reversed(list(enumerate(self.merges, len(self.merges) + 1))):
            if clusters[node] >= 0:
                clusters[[merge.first, merge.second]] = clusters[node]
        return clusters[: len(self.merges) + 1]

    def state(self) -> dict[str, Any]:
        return {"merges": self.merges, "nodes": self.nodes}

    @classmethod
    def restore(cls, n_clusters: int, saved: Saved) -> Self:
        rows = saved["merges"].array(np.float64, (None, 3)).tolist()
        merges = tuple(Merge(int(first), int(second), log_p) for first, second, log_p in rows)
        children = sorted(child for merge in merges for child in merge[:2])
        is_ordered = all(max(merge[:2]) < node for node, merge in enumerate(merges, len(merges) + 1))
        saved["merges"].require(is_ordered and children == list(range(2 * len(merges))), "do not form a tree")
        return cls(merges, tuple(saved["nodes"].array(np.int64, (n_clusters,), 0, 2 * len(merges)).tolist()))
