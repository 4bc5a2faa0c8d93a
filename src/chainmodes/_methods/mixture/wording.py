"""A mixture's chains in the table's own names and values."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..._table import Name
from .model import Link, Mixture


class Chain(NamedTuple):
    """Two columns that go together within a cluster."""

    parent: Name
    child: Name
    strength: float
    """From 0 to 1: how much of the simpler column's entropy the other one explains."""
    values: dict[Any, Any]
    """The commonest value of the child for each value of the parent. Numbers are ranges (low, high)."""


def chains_of(mixture: Mixture) -> list[list[Chain]]:
    """Each cluster's chains, the most informative first."""
    return [[_describe(mixture, c, link) for link in mixture.forest(c)] for c in range(len(mixture))]


def _describe(mixture: Mixture, cluster: int, link: Link) -> Chain:
    columns, evidence, at = mixture.schema.used, mixture.evidence, (cluster, link.chain)
    counts = mixture.of_link(mixture.counts, cluster, link)[1:, 1:] / mixture.unit
    children = _values(mixture, link.child)
    lines = zip(_values(mixture, link.parent), counts, strict=True)
    values = {parent: children[line.argmax()] for parent, line in lines if line.sum() >= 0.5}
    strength = min(float(evidence.information[at] / evidence.entropy[at]), 1.0)
    return Chain(columns[link.parent].name, columns[link.child].name, strength, values)


def _values(mixture: Mixture, j: int) -> list[Any]:
    """What each code that chains read of a column stands for."""
    column, coding = mixture.schema.used[j], mixture.binning
    if not coding.is_numeric[j]:
        return list(column.levels)
    scale = coding.scale_of(j)
    bounds = np.insert(scale.extent, 1, scale.edges[scale.cuts])
    return list(pairwise(column.decode_numbers(bounds).tolist()))
