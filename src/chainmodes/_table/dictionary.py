"""A frame library's own encoding of a column of text."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._errors import MAX_LEVELS
from .._forking import check_not_forked
from .columns import Kind
from .levels import plain
from .notation import figure_of
from .numerals import read_numerals
from .raw import TOO_MANY_VALUES, Categories, Numbers, RawColumn

_WORTH_POLARS = 20_000


class Dictionary(NamedTuple):
    """The index -1 is a blank."""

    indices: NDArray
    values_at: Callable[[NDArray], list]
    order: Any = None

    def column(self, kind: Kind | None, is_declared: bool) -> RawColumn:
        if not (kind and kind.is_numeric) and self._has_too_many_words():
            return TOO_MANY_VALUES
        order = None if self.order is None else [plain(level) for level in self.order]
        return Categories.of(self.indices, self._look_up, order, is_declared)

    def numerals(self) -> Numbers | None:
        """Its texts as numbers, if they are so many that loading polars to read them pays."""
        n_values = int(self.indices.max(initial=0)) + 1
        if n_values < _WORTH_POLARS or not any(figure_of(str(v)) for v in self.values_at(np.arange(9))):
            return None
        texts = self.values_at(np.arange(n_values))
        try:
            check_not_forked()
        except RuntimeError:
            return None
        import polars as pl

        numbers = set(map(type, texts)) == {str} and read_numerals([pl.Series([*texts, None])], None)[0]
        return numbers.take(self.indices) if numbers else None

    def _has_too_many_words(self) -> bool:
        """Knowing this spares a column of identifiers its trip through Python."""
        if len(self.indices) <= MAX_LEVELS or self.indices.max() <= MAX_LEVELS:
            return False
        slots = np.flatnonzero(np.bincount(self.indices[self.indices >= 0]))
        some = self.values_at(slots[:100])
        return len(slots) > MAX_LEVELS and sum(figure_of(str(value).strip()) is None for value in some) > 50

    def _look_up(self, slots: NDArray) -> list:
        return [None, *self.values_at(slots[1:])] if len(slots) and slots[0] < 0 else self.values_at(slots)
