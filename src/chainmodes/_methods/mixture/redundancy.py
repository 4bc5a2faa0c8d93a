"""Columns that repeat each other count once: copies, nested places, and blocks fixed by a filter.

All three are the same thing. Two columns have a common part if their levels fall into groups that never
meet: the cities of one state, or "no service" against any answer. The later column is then modelled within
its group, so that it adds only what the earlier one has not said.
"""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from ..._kernels.redundancy import LINK, common_parts
from ..._table import Rows, Schema
from ..._table.columns import Form
from .families import Categorical
from .families.coding import TICKED, Coded, Coding
from .search import Search

_MOST_WORK = 60_000_000  # rows times pairs of columns
_NEARLY_ALL = 0.9
_FEWEST_TICKS = 20
_MOST_SCREENED = 32  # levels


def counted_once(columns: list[Coded], rows: Rows) -> list[Coded]:
    """The columns, coarsest first, each with the earlier one that settles most of it as its parent."""
    n_known = [rows.weights[line > 0].sum() for line in Coding(tuple(columns)).encode(rows)]
    order = sorted(range(len(columns)), key=lambda j: (columns[j].n_levels, -round(n_known[j], 6)))
    coding = Coding(tuple(columns[j] for j in order))
    rows = rows.thin(max(2 * _MOST_WORK // len(columns) ** 2, 256))
    rows = replace(rows, given_weights=rows.weights / max(1.0, rows.weights.min()))
    reach = max(_MOST_WORK // (len(columns) * len(rows)), 8)
    codes, weights, found = coding.encode(rows), rows.weights, list(coding.columns)
    totals: NDArray = np.concatenate(
        [np.bincount(line, weights, n + 1) for line, n in zip(codes, coding.n_levels, strict=True)]
    )
    groups = np.empty(2 * coding.n_levels.max() + 2, np.int64)
    levels = np.split(totals, coding.starts[1:-1])
    at_commonest = (codes == np.array([[1 + own[1:].argmax()] for own in levels])) * weights.astype(
        np.float32
    )
    for j, column in enumerate(found[1:], 1):
        first = max(j - reach, 0)
        if not len(parents := first + np.flatnonzero(_may_split(codes[j], levels[j], at_commonest[first:j]))):
            continue
        by_level = np.argsort(codes[j], kind="stable")

        def compare(parents: NDArray, j: int = j, by_level: NDArray = by_level) -> NDArray:
            return common_parts(codes, weights, j, by_level, parents, totals, coding.starts, groups)

        n_rows, agreement, chance, entropy = compare(parents).T
        # The common part must outweigh naming the parent and the group of every level.
        gains = (n_rows / 2 - column.n_levels) * entropy - 2 * np.log(len(found)) - 3
        is_close = agreement - chance > _NEARLY_ALL * (1 - chance)
        gains *= is_close & (n_rows >= _NEARLY_ALL * weights[codes[j] > 0].sum())
        if gains.max() > 0:
            parent = int(parents[gains.argmax()])
            compare(np.array([parent]))
            found[j] = replace(
                column, parent=parent, groups=groups[: column.n_levels + found[parent].n_levels + 2].copy()
            )
    return found


def _may_split(codes: NDArray, totals: NDArray, at_commonest: NDArray[np.float32]) -> NDArray[np.bool_]:
    """A column whose commonest level goes with all of these has no common part with them. Most are such."""
    if len(totals) > _MOST_SCREENED:
        return np.ones(len(at_commonest), bool)
    together = at_commonest @ (codes == np.arange(1, len(totals))[:, None]).T.astype(np.float32)
    return (together < 1.001 * LINK * totals[1:]).any(axis=1)  # with room for rounding


def under_none_of_these(columns: list[Coded], schema: Schema, rows: Rows) -> list[Coded]:
    """The columns, with each tick box silent where another of its question rules out all the rest."""
    questions: dict[str, list[int]] = {}
    for coded in columns:
        if (column := schema.used[coded.source]).form in (Form.BOX, Form.CHOICE) and column.question:
            questions.setdefault(column.question, []).append(coded.source)
    unless: dict[int, int] = {}
    for boxes in questions.values():
        ticks = rows.codes[boxes] == TICKED
        sizes, alone = ticks @ rows.weights, (ticks & (ticks.sum(axis=0) == 1)) @ rows.weights
        is_exclusive = (sizes > _FEWEST_TICKS) & (alone > _NEARLY_ALL * sizes)
        if is_exclusive.sum() == 1 and len(boxes) > 2:
            none = boxes[is_exclusive.argmax()]
            unless |= {box: none for box in boxes if box != none}
    return [replace(coded, unless=unless.get(coded.source, coded.unless)) for coded in columns]


def with_repeats(search: Search) -> Search | None:
    """For a table with no other groups: the search in which every column counts, if any here does not."""
    for family in search.unfitted.of_type(Categorical):
        if not family.coding.is_root.all():
            mixture = search.unfitted.swapped(
                family, Categorical.unfitted(family.coding.unconditioned(), family.weights)
            )
            return Search.of(mixture, search.rows, 10, search.max_iter, search.rng)
    return None
