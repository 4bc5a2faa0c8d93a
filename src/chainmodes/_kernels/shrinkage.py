"""The frequencies of chains, shrunk toward independence."""

import numpy as np
from numpy.typing import NDArray

from .cells import Layout
from .jit import kernel


@kernel
def shrunk_frequencies(
    counts: NDArray[np.float32],
    flat: NDArray[np.float32],
    layout: Layout,
    level_prior: float,
    cell_prior: float,
) -> None:
    """Turn `counts`, of shape (n_cells, n_clusters), into each cell's share of its chain.

    A lone column adds `level_prior` to each count. A longer chain adds `cell_prior` rows per cell, dealt out
    as if its columns were independent in the cluster. A cell with a blank gets the share of what is known.
    `flat` is a 1-D view of `counts`, which is slow to compile here.
    """
    members, strides, offsets = layout
    k = counts.shape[1]
    prior = np.empty(k, np.float32)
    for chain in range(len(members)):
        first, n_cells = offsets[chain], offsets[chain + 1] - offsets[chain]
        length, n_complete = 0, 1
        while length < members.shape[1] and strides[chain, length]:
            n_complete *= offsets[members[chain, length] + 1] - offsets[members[chain, length]] - 1
            length += 1
        for cell in range(n_cells):
            for c in range(k):
                prior[c] = level_prior if length == 1 else cell_prior * n_complete
            rest = np.uint32(cell)
            for link in range(length if length > 1 else 0):
                of_level = np.uint64(offsets[members[chain, link]] + rest // strides[chain, link])
                rest = np.uint32(rest % strides[chain, link])
                for c in range(k):
                    prior[c] *= counts[of_level, c]
            for c in range(k):
                counts[np.uint64(first + cell), c] += prior[c]
        span = n_cells * k
        for link in range(length):
            step = strides[chain, link] * k
            for blank in range(first * k, (first + n_cells) * k, span):
                for i in range(blank, blank + step):
                    total = np.float32(0)
                    for level in range(i + step, blank + span, step):
                        total += flat[np.uint64(level)]
                    flat[np.uint64(i)] = total
            span = step
        for c in range(k):  # the first cell, all blanks, now holds the chain's total
            prior[c] = 1 / counts[first, c]
        for cell in range(first, first + n_cells):
            for c in range(k):
                counts[np.uint64(cell), c] *= prior[c]
