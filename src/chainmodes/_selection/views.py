"""Views: the sets of columns that each carry a grouping of their own (compare Poon et al., 2013).

Columns that have nothing to do with each other cannot share a grouping, so a table is first parted into
blocks of dependent columns. Within a block, what is still dependent once a grouping is known may carry
another.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from .. import _progress
from .._engines.forks import aside
from .._table import Name, Rows
from .choosing import Chooser
from .ties import Ties

MOST_VIEWS = 4
_MOST_COLUMNS = 1000
_FEWEST_COLUMNS = 3  # fewer categories cannot identify latent classes
_LEADING_SHARE = 0.7
_SAME = 0.6  # the share of a grouping's entropy from which another one merely repeats it


@dataclass(frozen=True, eq=False)
class Grouping:
    """A view, before its final fit."""

    chooser: Chooser
    columns: tuple[Name, ...]
    """The used columns that are fitted, the most telling first."""
    leading: tuple[Name, ...]
    """The first of them, which say most of what all do."""


class Outline(NamedTuple):
    """What is told of a view that is not fitted."""

    columns: tuple[Name, ...]
    n_clusters: int


@dataclass(frozen=True, eq=False)
class Views:
    whole: Chooser
    """The choice for all columns together."""

    @cached_property
    def first(self) -> list[Grouping]:
        """A view for each block that holds groups, best first; or one of all columns."""
        whole, among = self.whole, self._ties.columns
        blocks = [] if len(among) > _MOST_COLUMNS else list(filter(self._is_enough, self._ties.blocks(among)))
        if not blocks or (len(blocks) == 1 and self._is_alone(blocks[0])) or whole.path.search.is_chained:
            return [self._grouping(whole, among)]
        found = self._independent_groupings(blocks[: 2 * MOST_VIEWS])
        loose = sorted(set(among).difference(*(block for _, block, _ in found)))
        for chooser, _, joining in found:
            # A column too weak to be tied to any one other may still go with the grouping.
            joining += self._ties.going_with(self._posteriors(chooser), loose)
            loose = [j for j in loose if j not in joining]
        # Few ties show between columns that are weak, or have many thin levels.
        has_untied = len(set(loose).difference(*blocks)) > 1
        if (
            has_untied
            and len(loose) >= _FEWEST_COLUMNS
            and self._holds_groups(chooser := self._chooser(loose))
        ):
            is_new = not any(self._go_together(chooser, other) for other, _, _ in found)
            found += [(chooser, loose, [])] * is_new
        if not found or (len(found) == 1 and whole.choice.has_clusters):
            return [self._grouping(whole, among)]
        found.sort(key=lambda each: -each[0].path.criteria()[each[0].choice.best_k])
        return [
            self._grouping(self._chooser(block + joining) if joining else chooser, block + joining)
            for chooser, block, joining in found[:MOST_VIEWS]
        ]

    @cached_property
    def all(self) -> list[Grouping]:
        """The first views, and then those that hide behind them."""
        views = list(self.first)
        for view in views:  # which grows
            if (
                len(views) < MOST_VIEWS
                and self._holds_groups(view.chooser)
                and len(view.columns) <= _MOST_COLUMNS
            ):
                views += self._behind(view, views)
        return views

    def outlines(self) -> list[Outline]:
        """Those of all views, if there are several."""
        return [Outline(view.columns, view.chooser.choice.best_k) for view in self.all if len(self.all) > 1]

    def _is_alone(self, block: list[int]) -> bool:
        """Whether the other columns hold no view of their own, which spares the block a search of its own."""
        others = sorted(set(self._ties.columns).difference(block))
        if len(others) < _FEWEST_COLUMNS:
            return True

        def hold_no_view() -> bool:
            chooser = self._chooser(others)
            return (
                not self._holds_groups(chooser)
                or len(self._ties.going_with(self._posteriors(chooser), block)) > 2
            )

        with aside(hold_no_view) as verdict:
            return self.whole.choice.has_clusters and verdict()

    def _independent_groupings(self, blocks: list[list[int]]) -> list[tuple[Chooser, list[int], list[int]]]:
        """Blocks are joined if their groupings go together, as when each group has columns of its own."""
        found: list[tuple[Chooser, list[int], list[int]]] = []
        for block in blocks:
            if self._holds_groups(chooser := self._chooser(block)):
                kin = [each for each in found if self._go_together(chooser, each[0])]
                block = block + [j for _, columns, _ in kin for j in columns]
                found = [each for each in found if each not in kin]
                found.append((self._chooser(block) if kin else chooser, block, []))
        return found

    def _go_together(self, one: Chooser, other: Chooser) -> bool:
        return self._ties.are_dependent(self._posteriors(one), self._posteriors(other))

    def _behind(self, view: Grouping, earlier: list[Grouping]) -> Iterator[Grouping]:
        rest = [self._positions[name] for name in view.columns[len(view.leading) :]]
        known = np.vstack([self._posteriors(each.chooser) for each in earlier])
        tied = [j for block in self._ties.blocks(rest, known) for j in block]
        if self._is_enough(tied) and self._holds_groups(chooser := self._chooser(tied, is_side_view=True)):
            own = self._posteriors(chooser)
            if all(self._shared_entropy(own, self._posteriors(each.chooser)) < _SAME for each in earlier):
                yield self._grouping(chooser, tied)

    def _is_enough(self, columns: list[int]) -> bool:
        return len(columns) >= _FEWEST_COLUMNS or (
            len(columns) == 2 and max(columns) >= len(self._rows.codes)
        )

    def _holds_groups(self, chooser: Chooser) -> bool:
        """Columns that only repeat each other are no view, and chains have explained all of theirs."""
        return chooser.choice.has_clusters and chooser.path.search is chooser.search

    def _chooser(self, columns: list[int], is_side_view: bool = False) -> Chooser:
        _progress.report("Looking for other groupings")
        return self.whole.on(columns, is_side_view)

    def _grouping(self, chooser: Chooser, columns: list[int]) -> Grouping:
        told = self._ties.explained(self._posteriors(chooser), columns)[0]
        order, used = np.argsort(-told, kind="stable"), chooser.table.schema.used
        names = tuple(used[columns[at]].name for at in order)
        return Grouping(
            chooser, names, names[: 1 + np.searchsorted(told[order].cumsum(), _LEADING_SHARE * told.sum())]
        )

    def _posteriors(self, chooser: Chooser) -> NDArray[np.float64]:
        fits = chooser.path.fits
        return fits[min(chooser.choice.best_k, max(fits))].centres.posteriors(self._rows).T

    def _shared_entropy(self, own: NDArray, other: NDArray) -> float:
        """The mutual information of two groupings, as a share of the smaller entropy."""
        joint = (own * self._rows.weights) @ other.T / self._rows.weights.sum() + 1e-300
        first, second, both = (-(p * np.log(p)).sum() for p in (joint.sum(axis=0), joint.sum(axis=1), joint))
        return float((first + second - both) / (min(first, second) + 1e-12))

    @property
    def _rows(self) -> Rows:
        return self.whole.search_rows

    @cached_property
    def _positions(self) -> dict[Name, int]:
        return {column.name: j for j, column in enumerate(self.whole.table.schema.used)}

    @property
    def _ties(self) -> Ties:
        return self.whole.ties
