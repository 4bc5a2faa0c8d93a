"""The three stages of Chain k-modes, run on a bounded set of rows."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from ..._kernels.homogeneity import commonest_links, link_similarities, log_factorials, pooling_losses
from ..._table import Rows
from ..centres import Labels, Statistics
from ..loop import Run, converge
from ..prototypes import Prototypes
from ..starts import Rng, shuffled
from .centres import ChainCentres
from .history import Merge

_SEED_ROWS = 300
_SHARE_FOR_THRESHOLD = 0.3
_TOLERANCE = 1e-3  # between merges, where the last few rows to move decide nothing


@dataclass(frozen=True, eq=False)
class Descent:
    """`modes` and `chains` have no clusters yet. `binned` is `rows` as code columns, which k-modes reads."""

    modes: Prototypes
    chains: ChainCentres
    rows: Rows
    binned: Rows
    max_iter: int

    def many_modes(self, at_least: int, rng: Rng) -> Prototypes:
        """Stage 1: in a small sample, a row that is not like any mode so far starts a new one."""
        seeds = self.binned.take(shuffled(self.binned.weights, rng)[: max(_SEED_ROWS, 2 * at_least)])
        matches = _matches(seeds.codes[self.modes.space.mismatch > 0])
        np.fill_diagonal(matches, 0)
        best = matches[: math.ceil(_SHARE_FOR_THRESHOLD * len(seeds))].max(axis=1)
        threshold = math.ceil(best.mean())
        while len(leaders := _leaders(matches >= threshold)) < min(at_least, len(seeds)):
            threshold += 1
        return self.modes.around(seeds.take(leaders))

    def merge_modes(self, modes: Prototypes, down_to: int) -> Run[ChainCentres]:
        """Stage 2: k-modes, merging the clusters whose level counts differ least by the G test."""
        while True:
            run = converge(modes, self.binned, self.max_iter if len(modes) <= down_to else 1)
            if len(modes) <= down_to:
                return self.from_labels(run.centres.assign(self.binned)[0], len(modes))
            counts, offsets = (
                np.rint(run.statistics.counts).astype(np.uint32),
                modes.space.cells.layout.offsets,
            )
            losses = pooling_losses(counts, offsets, self._most_counted)
            # A third of the surplus at a time keeps the passes few, yet the last merges come one by one.
            n_merges = max(1, (len(modes) - down_to) // 3)
            modes = modes.update(run.statistics.pooled(_groups(len(modes), _closest_pairs(losses, n_merges))))

    def from_labels(self, labels: Labels, n_clusters: int) -> Run[ChainCentres]:
        """Reassign the rows by chains, starting from these clusters."""
        return self._reassign(self.chains.count(self.rows, labels, n_clusters))

    def merge_chains(
        self, run: Run[ChainCentres], reassign_from: int
    ) -> Iterator[tuple[Merge, Run, list[int]]]:
        """Stage 3: merge the two most similar clusters by Fisher's test, again and again, down to one.

        Yields each merge, the run after it, and the node of each of its clusters. Below `reassign_from`
        clusters the merges only complete the tree, and rows stay where they are.
        """
        nodes, new_node = list(range(len(run.centres))), len(run.centres)
        similarity = self.similarities(run.statistics)
        while len(nodes) > 1:
            u, v = divmod(
                int(np.where(np.tri(len(nodes), dtype=bool), -np.inf, similarity).argmax()), len(nodes)
            )
            merge = Merge(nodes[u], nodes[v], float(similarity[u, v]))
            pooled = run.statistics.pooled(_groups(len(nodes), [(u, v)]))
            nodes = [new_node if c == u else node for c, node in enumerate(nodes) if c != v]
            new_node += 1
            if len(nodes) >= reassign_from:
                run = self._reassign(pooled)
                similarity = self.similarities(run.statistics)
            else:
                run, similarity = Run(run.centres, pooled, 0), np.delete(np.delete(similarity, v, 0), v, 1)
                similarity[u] = similarity[:, u] = self.similarities(pooled, slice(u, u + 1))[0]
            yield merge, run, nodes

    def similarities(self, statistics: Statistics, some: slice | None = None) -> NDArray[np.float64]:
        """For u in `some` clusters and every v, the log of the mean p-value from u to v plus v to u."""
        counts, table = np.rint(statistics.counts).astype(np.int64), self._log_factorials
        links = commonest_links(counts, self.chains.cells.layout, self.chains.n_columns)
        there = link_similarities(links[some or ...], counts[some or ...], counts, table)
        back = link_similarities(links, counts, counts[some], table) if some else there
        return np.maximum(np.logaddexp(there, back.T), -1e9)

    @cached_property
    def _most_counted(self) -> int:
        """A bound on sums of counts: rounding can double them, and Fisher's table holds a row twice."""
        return 4 * math.ceil(self.rows.weights.sum())

    @cached_property
    def _log_factorials(self) -> NDArray[np.float64]:
        return log_factorials(self._most_counted)

    def _reassign(self, statistics: Statistics) -> Run[ChainCentres]:
        return converge(self.chains.update(statistics), self.rows, self.max_iter, _TOLERANCE)


def _matches(codes: NDArray) -> NDArray[np.int16]:
    """In how many columns each two rows agree. A shared blank is no agreement."""
    matches = np.zeros((codes.shape[1],) * 2, np.int16)
    for columns in np.array_split(codes, -(-codes.size * codes.shape[1] // 2**24) or 1):
        matches += ((columns[:, None] == columns[:, :, None]) & (columns[:, None] != 0)).sum(0, np.int16)
    return matches


def _leaders(is_like: NDArray[np.bool_]) -> list[int]:
    leaders, is_covered = [], np.zeros(len(is_like), bool)
    for row, likes in enumerate(is_like):
        if not is_covered[row]:
            leaders.append(row)
            is_covered |= likes
    return leaders


def _closest_pairs(distances: NDArray[np.float64], n_pairs: int) -> list[tuple[int, int]]:
    """The closest pairs (u < v) that share no cluster. Overwrites `distances`, which are symmetric."""
    np.fill_diagonal(distances, np.inf)
    pairs: list[tuple[int, int]] = []
    while len(pairs) < n_pairs:
        u, v = divmod(int(distances.argmin()), len(distances))
        distances[u] = distances[v] = distances[:, u] = distances[:, v] = np.inf
        pairs.append((u, v))
    return pairs


def _groups(n_clusters: int, pairs: list[tuple[int, int]]) -> NDArray[np.intp]:
    """The new number of each cluster, once the second of each pair has joined the first."""
    first, second = np.array(pairs).T
    stays = np.ones(n_clusters, np.intp)
    stays[second] = 0
    groups = stays.cumsum() - 1
    groups[second] = groups[first]
    return groups
