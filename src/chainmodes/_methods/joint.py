"""Counting several columns with one increment, in their joint table, whose margins are then the counts."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from .cells import Cells, packed


@dataclass(frozen=True, eq=False)
class JointTables:
    cells: Cells
    parts: NDArray[np.intp]
    """The joint cells that add up to the first column's first cell, then to its second, and so on."""
    starts: NDArray[np.intp]
    """Where each sum starts in `parts`."""

    @classmethod
    def of(cls, columns: Cells, most_cells: int) -> Self:
        """For chains that are lone columns. Only a column on its own has more than `most_cells`."""
        widths = (columns.n_levels + 1).tolist()
        order = sorted((j for (j,) in columns.chains), key=widths.__getitem__)
        starts = packed([widths[j] for j in order], most_cells)[0]
        joint = Cells(columns.n_levels, [tuple(order[a:b]) for a, b in pairwise([*starts, len(order)])])
        numbers, parts = np.arange(len(joint)), dict[int, NDArray]()
        for c, chain in enumerate(joint.chains):
            table = joint.of_chain(numbers, c)
            parts |= {j: table.swapaxes(0, axis).ravel() for axis, j in enumerate(chain)}
        lengths = columns.spread(np.array([len(parts[j]) // widths[j] for (j,) in columns.chains]))
        return cls(joint, np.concatenate([parts[j] for (j,) in columns.chains]), lengths.cumsum() - lengths)

    def count(self, codes: NDArray, labels: NDArray, weights: NDArray, k: int) -> NDArray[np.float64]:
        """The same as the columns' own `count`, if sums of the weights are exact."""
        counts = self.cells.count(codes, labels, weights, k)
        return np.add.reduceat(counts.take(self.parts, axis=1), self.starts, axis=1)
