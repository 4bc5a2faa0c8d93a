"""The chains that mark each cluster, in the table's own names and values."""

from typing import Any

import numpy as np

from ..._table import Name
from .centres import ChainCentres

Combination = tuple[dict[Name, Any], float, float]
"""Values by column, with their share of a cluster and of the table. A number's value is its bin (low, high),
which includes `high`; `None` is an open end."""


def strongest_chains(centres: ChainCentres, most: int = 10) -> list[list[Combination]]:
    """For each cluster, the best cells of its best chains, by share × log(share / overall)."""
    cells, counts = centres.cells, centres.counts
    sizes = cells.of_chain(counts, 0).sum(axis=1, keepdims=True)
    shares, overall = counts / sizes, counts.sum(axis=0) / sizes.sum()
    strengths = shares * np.log((shares + 1e-300) / (overall + 1e-300))
    used = centres.schema.used
    values = [_values(centres, j) for j in range(len(used))]

    found: list[list[tuple[float, Combination]]] = [[] for _ in counts]
    for c, chain in enumerate(centres.chains, centres.n_columns):
        named = cells.of_chain(strengths, c)[:, *(slice(1, len(values[j]) + 1) for j in chain)]
        for cluster, strength in enumerate(named):
            if strength.max(initial=0) > 1e-9:
                at = np.array(np.unravel_index(strength.argmax(), strength.shape))
                members = ((used[j].name, values[j][i]) for j, i in zip(chain, at, strict=True))
                cell = {name: value for name, value in members if value != (None, None)}
                here, everywhere = (float(cells.of_chain(a, c)[*at + 1]) for a in (shares[cluster], overall))
                found[cluster].append((strength.max(), (cell, here, everywhere)))
    return [[chain for _, chain in sorted(chains, key=lambda pair: -pair[0])[:most]] for chains in found]


def _values(centres: ChainCentres, j: int) -> list[Any]:
    """What each code that chains read of a column stands for. The pool of rare levels has no entry."""
    column = centres.schema.used[j]
    values: list[Any] = list(column.levels)
    if column.kind.is_numeric:
        edges = column.decode_numbers(centres.binning.edges[j - len(centres.schema.categorical)]).tolist()
        values = list(zip([None, *edges], [*edges, None], strict=True))
    return [values[code - 1] for code in centres.pooling.kept[j]] if j in centres.pooling.kept else values
