"""Which chains to count, and keeping their tables small."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from math import comb, prod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..._errors import InputError
from ..._kernels.homogeneity import associations
from ..._table import Rows, Schema
from ..._table.columns import find_column
from ..binning import Binning
from ..cells import Chain
from ..pooling import commonest_levels, pool_levels

MOST_CELLS = 50_000_000
"""Over all chains and clusters. Each takes some 30 bytes in the course of a pass."""
MOST_CHAINS = 200_000
_CELLS_PER_CHAIN = 4096
_MOST_CANDIDATES = 512
_PARTNERS = 8
_MOST_USEFUL = 128


@dataclass(frozen=True, eq=False)
class Pooling:
    """Chains read a column of many levels through a copy in which all rare levels are one.

    The copies follow the binned columns. A column on its own keeps every level.
    """

    binning: Binning
    kept: dict[int, NDArray[np.int64]]
    """The codes that each pooled column keeps apart."""

    @classmethod
    def of(cls, binning: Binning, sample: Rows, chain_length: int) -> Self:
        most = max(2, round(_CELLS_PER_CHAIN ** (1 / chain_length)) - 1)
        codes, kept = binning.codes(sample), {}
        for j in np.flatnonzero(binning.n_levels > most).tolist():
            kept[j] = commonest_levels(codes[j], sample.weights, binning.n_levels[j], most - 1)
        return cls(binning, kept)

    @property
    def n_levels(self) -> NDArray[np.int64]:
        return np.array([*self.binning.n_levels, *(len(codes) + 1 for codes in self.kept.values())], np.int64)

    @property
    def in_chains(self) -> NDArray[np.int64]:
        """For each used column, the code column that chains read."""
        columns = np.arange(len(self.binning.n_levels))
        columns[list(self.kept)] = len(columns) + np.arange(len(self.kept))
        return columns

    def read(self, chains: Sequence[Chain]) -> list[Chain]:
        """Chains of used columns as chains of code columns."""
        columns = self.in_chains.tolist()
        return [tuple(columns[j] for j in chain) for chain in chains]

    def codes(self, rows: Rows) -> NDArray:
        binned = self.binning.codes(rows)
        if not self.kept:
            return binned
        pooled = np.empty((len(self.kept), len(rows)), binned.dtype)
        for (j, kept), out in zip(self.kept.items(), pooled, strict=True):
            pool_levels(binned[j], kept, self.binning.n_levels[j], out)
        return np.concatenate([binned, pooled])


def named_chains(chains: Any, schema: Schema) -> list[Chain]:
    """The user's own chains, as positions among the used columns."""
    names = [column.name for column in schema.columns]
    position = {column.name: j for j, column in enumerate(schema.used)}
    found = []
    for chain in chains if isinstance(chains, Sequence) and not isinstance(chains, str) else [chains]:
        members = [find_column(c, names) for c in chain] if isinstance(chain, tuple | list) else []
        if len(members) < 2 or len(set(members) & position.keys()) < len(members):
            raise InputError(
                "chains must be 'useful', 'all', or a list of tuples that each name two or more different "
                f"columns in use; got {chain!r}."
            )
        found.append(tuple(position[name] for name in members))
    return found


def all_chains(columns: list[int], length: int) -> list[Chain]:
    if (n_chains := comb(len(columns), length)) > MOST_CHAINS:
        raise _too_many(f"{n_chains:,} chains")
    return list(combinations(columns, length))


def useful_chains(columns: list[int], length: int, pooling: Pooling, rows: Rows) -> list[Chain]:
    """Chains of columns that go together, shared out so that every column has its best few partners."""
    if len(columns) < 2:
        return []
    length = min(length, len(columns))
    codes, n_levels = pooling.codes(rows)[pooling.in_chains], pooling.n_levels[pooling.in_chains]
    if len(columns) > _MOST_CANDIDATES:  # the most varied, since the pairs grow as their square
        sameness = [(np.bincount(codes[j], rows.weights) ** 2).sum() for j in columns]
        columns = sorted(np.take(columns, np.argsort(sameness, kind="stable")[:_MOST_CANDIDATES]).tolist())
    strength = associations(codes[columns], n_levels[columns], rows.weights)
    np.fill_diagonal(strength, -np.inf)
    partners = np.argsort(-strength, axis=1, kind="stable")[:, :-1]
    chains: dict[Chain, None] = {}
    for rank in range(min(_PARTNERS, len(columns) - 1)):
        for j in np.argsort(-strength[np.arange(len(columns)), partners[:, rank]], kind="stable").tolist():
            chain = [j, int(partners[j, rank])]
            while len(chain) < length:
                chain.append(int(strength[chain].sum(axis=0).argmax()))
            if rank == 0 or len(chains) < _MOST_USEFUL:
                chains[tuple(sorted(columns[member] for member in chain))] = None
    return sorted(chains)


def check_size(chains: Sequence[Chain], n_levels: NDArray[np.int64], n_clusters: int) -> None:
    widths = (n_levels + 1).tolist()
    if (n_cells := sum(prod(widths[j] for j in chain) for chain in chains)) * n_clusters > MOST_CELLS:
        raise _too_many(f"{len(chains):,} chains, with {n_cells:,} cells in each of {n_clusters} clusters,")


def _too_many(what: str) -> InputError:
    return InputError(
        f"{what} are more than memory can hold. Use chains='useful', a shorter chain_length, fewer "
        "clusters, or a list of the chains that matter."
    )
