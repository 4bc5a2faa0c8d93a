"""What centres say of each row of a chunk."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from .._methods import Centres
from .._table import Rows, Schema

Measure = Callable[[Centres, Rows], NDArray]
_SHARPNESS = 10  # of fuzzy memberships: a fuzzifier of 1.1, since counts of mismatches differ little
_MOST_COSTS = 4_000_000  # held at once, over rows, columns and clusters


@dataclass(frozen=True, eq=False, kw_only=True)
class Placed(Rows):
    """Rows that carry what their model says of them, so that several passes need not score them again."""

    labels: NDArray[np.int32]
    confidence: NDArray[np.float32]

    @classmethod
    def of(cls, centres: Centres, rows: Rows) -> "Placed":
        return cls(**vars(rows), labels=centres.assign(rows)[0], confidence=centres.confidence(rows))


def labels_of(centres: Centres, rows: Rows) -> NDArray[np.int32]:
    return rows.labels if isinstance(rows, Placed) else centres.assign(rows)[0]


def distances_of(centres: Centres, rows: Rows) -> NDArray[np.float64]:
    return centres.distances(rows).astype(np.float64)


def costs_of(centres: Centres, rows: Rows) -> NDArray[np.float64]:
    return centres.assign(rows)[1] * rows.weights


def confidence_of(centres: Centres, rows: Rows, schema: Schema | None = None) -> NDArray[np.float32]:
    """The centres' confidence, except that there is none in a blank row, or one too sparse for `schema`."""
    confidence = rows.confidence if isinstance(rows, Placed) else centres.confidence(rows)
    return np.where(schema.is_sparse(rows) if schema else rows.is_blank(), np.float32(0), confidence)


def probabilities_of(centres: Centres, rows: Rows) -> NDArray[np.float64]:
    """A mixture's posteriors. Centres without a likelihood give fuzzy memberships, by powers of the cost."""
    if posteriors := getattr(centres, "posteriors", None):
        return posteriors(rows)
    costs = distances_of(centres, rows).clip(1e-30)
    memberships = (costs.min(axis=1, keepdims=True) / costs) ** _SHARPNESS
    return memberships / memberships.sum(axis=1, keepdims=True)


def pulls_of(centres: Centres, rows: Rows) -> NDArray[np.float64]:
    """Each used column's cost in a row's runner-up, less that in its own cluster: shape (n_rows, n_used)."""
    n_used, labels, distances = (
        len(rows.codes) + len(rows.numbers),
        labels_of(centres, rows),
        centres.distances(rows),
    )
    runners_up = np.where(np.arange(len(centres)) == labels[:, None], np.inf, distances).argmin(axis=1)
    pulls, step = np.empty((len(rows), n_used)), 1 + _MOST_COSTS // (n_used * len(centres))
    for first in range(0, len(rows), step):
        at = np.arange(first, min(first + step, len(rows)))
        costs = centres.column_costs(rows.take(at))
        pulls[at] = costs[at - first, :, runners_up[at]] - costs[at - first, :, labels[at]]
    return pulls
