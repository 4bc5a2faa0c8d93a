"""The chains that mark each cluster, in the table's own names and values."""

from typing import Any, NamedTuple

import numpy as np

from ..._table import Name
from .centres import ChainCentres


class StrongChain(NamedTuple):
    """A combination of values that is far commoner in one cluster than in the table."""

    values: dict[Name, Any]
    """A number's value is its bin (low, high), which includes `high`; `None` is an open end."""
    share: float
    overall: float

    def __str__(self) -> str:
        terms = " and ".join(_term(name, value) for name, value in self.values.items())
        return f"{terms}: {self.share:.0%} here, {self.overall:.0%} overall"


def _term(name: Name, value: Any) -> str:
    if not isinstance(value, tuple):
        return f"{name} = {'blank' if value is None else value}"
    low, high = value
    if low is None:
        return f"{name} is known" if high is None else f"{name} ≤ {high:g}"
    return f"{name} > {low:g}" if high is None else f"{low:g} < {name} ≤ {high:g}"


def strongest_chains(centres: ChainCentres, most: int = 10) -> list[list[StrongChain]]:
    """For each cluster, the best cells of its best chains, by share × log(share / overall)."""
    cells, counts = centres.cells, centres.counts
    sizes = cells.of_chain(counts, 0).sum(axis=1, keepdims=True)
    shares, overall = counts / sizes, counts.sum(axis=0) / sizes.sum()
    strengths = shares * np.log((shares + 1e-300) / (overall + 1e-300))
    values = [_values(centres, j) for j in range(len(centres.schema.used))]

    found: list[list[tuple[float, StrongChain]]] = [[] for _ in counts]
    for c, chain in enumerate(centres.chains, centres.n_columns):
        named = cells.of_chain(strengths, c)[:, *(slice(1, len(values[j]) + 1) for j in chain)]
        for cluster, strength in enumerate(named):
            if strength.max(initial=0) > 1e-9:
                at = np.array(np.unravel_index(strength.argmax(), strength.shape))
                cell = {centres.schema.used[j].name: values[j][i] for j, i in zip(chain, at, strict=True)}
                here, everywhere = (float(cells.of_chain(a, c)[*at + 1]) for a in (shares[cluster], overall))
                found[cluster].append((strength.max(), StrongChain(cell, here, everywhere)))
    return [[chain for _, chain in sorted(chains, key=lambda pair: -pair[0])[:most]] for chains in found]


def _values(centres: ChainCentres, j: int) -> list[Any]:
    """What each code that chains read of a column stands for. The pool of rare levels has no entry."""
    column = centres.schema.used[j]
    values: list[Any] = list(column.levels)
    if column.kind.is_numeric:
        edges = column.decode_numbers(centres.binning.edges[j - len(centres.schema.categorical)]).tolist()
        values = list(zip([None, *edges], [*edges, None], strict=True))
    return [values[code - 1] for code in centres.folding.kept[j]] if j in centres.folding.kept else values
