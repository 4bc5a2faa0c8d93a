"""A mixture's chains in the table's own names and values."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from ..._table import Name, Schema
from .families.categorical import Categorical, Link
from .families.coding import Coded
from .model import Mixture


class Chain(NamedTuple):
    """Two columns that go together within a cluster."""

    parent: Name
    child: Name
    strength: float
    """From 0 to 1: how much of the simpler column's entropy the other one explains."""
    values: dict[Any, Any]
    """The commonest value of the child for each value of the parent. Numbers are ranges (low, high)."""


def chains_of(mixture: Mixture) -> list[list[Chain]]:
    """Each cluster's chains, the strongest first."""
    families = mixture.of_type(Categorical)
    return [
        [_describe(mixture.schema, family, c, link) for family in families for link in family.forest(c)]
        for c in range(len(mixture))
    ]


def _describe(schema: Schema, family: Categorical, cluster: int, link: Link) -> Chain:
    parent, child = (family.coding.columns[j] for j in link[:2])
    of_parent, of_child = (family.cells.of_chain(family.factors[cluster], j)[1:] for j in link[:2])
    children, likeliest = _values(schema, child), (link.lifts[1:, 1:] * of_child).argmax(axis=1)
    is_seen = ~np.isclose(link.lifts[1:, 1:], 1, atol=0.05).all(axis=1) | (of_parent > 0.05)
    values = {
        value: children[at]
        for value, at, seen in zip(_values(schema, parent), likeliest, is_seen, strict=True)
        if seen
    }
    return Chain(schema.used[parent.source].name, schema.used[child.source].name, link.strength, values)


def _values(schema: Schema, coded: Coded) -> list[Any]:
    """What each code stands for."""
    column, cells = schema.used[coded.source], coded.first_cells[1:]
    if not len(coded.bounds):
        return column.decode_codes(cells)
    ranges = list(pairwise(column.decode_numbers(coded.bounds).tolist()))
    return [ranges[cell - 1] for cell in cells]
