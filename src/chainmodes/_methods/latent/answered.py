"""A table without the rows that answered no indicator.

They all go to the largest class. Three-step estimates take errors of assignment to be alike for everyone, and
so would credit that class with whatever marks people who do not answer.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from ..._engines import Parts, Threads
from ..._errors import InputError
from ..._table import Rows, Table

U = TypeVar("U")
Fitted = Callable[[Rows], Rows]


def answered(table: Table, fitted: Fitted) -> Table:
    """`fitted` takes any further columns off the rows. The table keeps its `weight`, as the fit did."""
    kept = np.flatnonzero(~fitted(table.sample).is_blank())
    if len(kept) == len(table.sample):
        return table
    if not len(kept):
        raise InputError("No row has an answer in any fitted column.")
    narrowed = replace(table, parts=_Answered(table.parts, fitted), sample=table.sample.take(kept))
    return narrowed._with_level_weights()


@dataclass(frozen=True, eq=False)
class _Answered(Parts[Rows]):
    """A view, since the table's own parts are still needed."""

    parts: Parts[Rows]
    fitted: Fitted

    def each(self, function: Callable[[Rows], U]) -> Iterator[U]:
        return self.parts.each(partial(_of_answered, function, self.fitted))

    def convert(self, function: Callable[[Rows, Threads], Iterable[U]]) -> Parts[U]:
        return self.parts.convert(partial(_of_answered, function, self.fitted))


def _of_answered(function: Callable[..., U], fitted: Fitted, rows: Rows, *others: Threads) -> U:
    return function(replace(rows, given_weights=rows.weights * ~fitted(rows).is_blank()), *others)
