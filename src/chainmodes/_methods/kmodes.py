"""Improved k-modes and k-prototypes (Oh, 2006): how each weighs the columns of a table."""

from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._errors import InputError
from .._saved import Saved
from .._table import Schema, Table
from .fences import fences
from .influence import MIN_SHARE, influential, threshold
from .partitioning import Partitioning
from .prototypes import Prototypes, Quantities, Space


@dataclass(frozen=True)
class _WithInfluence(Partitioning):
    min_share: float = MIN_SHARE
    threshold: float | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.min_share, Real) and 0 <= self.min_share <= 0.5):
            raise InputError(f"min_share must be between 0 and 0.5; got {self.min_share!r}.")
        if self.threshold is not None and not (
            isinstance(self.threshold, Real) and 0 <= self.threshold <= 1e4
        ):
            raise InputError(f"threshold must be a number of columns, or None; got {self.threshold!r}.")

    def start_threshold(self, table: Table, unfitted: Prototypes) -> float:
        return threshold(unfitted.influential) if self.threshold is None else self.threshold

    def _weights(self, table: Table, is_influential: NDArray[np.bool_]) -> NDArray[np.float64]:
        if isinstance(self.column_weights, str) and self.column_weights == "influence":
            return np.where(is_influential, 1.0, 0.5)
        return table.schema.weights_of(self.column_weights)


@dataclass(frozen=True)
class KModesMethod(_WithInfluence):
    column_weights: Any = "influence"

    name = "kmodes"
    all_categorical = True

    def unfitted(self, table: Table) -> Prototypes:
        is_influential = influential(table, self.min_share)
        space = Space.of(table.schema, self._weights(table, is_influential))
        return Prototypes.unfitted(space, is_influential)

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Prototypes:
        return Prototypes.restore(schema, Quantities(), n_clusters, state)


@dataclass(frozen=True)
class KPrototypesMethod(_WithInfluence):
    init: Any = "k-means++"
    gamma: float | str | None = "balanced"

    name = "kprototypes"

    def __post_init__(self) -> None:
        super().__post_init__()
        is_number = isinstance(self.gamma, Real) and 0 <= self.gamma < 1e20
        if not is_number and self.gamma not in ("balanced", "influence", None):
            raise InputError(
                f"gamma must be 'balanced', 'influence' or a number from 0 up; got {self.gamma!r}."
            )

    def unfitted(self, table: Table) -> Prototypes:
        """Numbers and ranks are standardised: each weighs in with the inverse of its variance."""
        schema, quantities = table.schema, Quantities.of(table.schema, fences(table.sample))
        is_influential = influential(table, self.min_share, quantities.fences)
        weights = self._weights(table, is_influential)
        as_numbers = [*range(len(schema.categorical), len(schema.used)), *quantities.ranks]
        as_categories = [j for j in range(len(schema.categorical)) if j not in quantities.ranks]

        if self.gamma == "influence":
            gamma = max(1, is_influential[as_numbers].sum()) / max(1, is_influential[as_categories].sum())
        elif self.gamma in ("balanced", None):
            gamma = _balanced_gamma([table.level_weights[j][1:] for j in as_categories])
        else:
            gamma = float(self.gamma)
        mismatch = np.zeros(len(schema.categorical))
        mismatch[as_categories] = gamma * weights[as_categories]
        means, variances = _moments(quantities.numbers(table.sample), table.sample.weights)
        space = Space.of(schema, mismatch, quantities, weights[as_numbers] / variances, means)
        return Prototypes.unfitted(space, is_influential, float(gamma))

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Prototypes:
        bounds = state["fences"].array(np.float32, (2, len(schema.numeric)))
        return Prototypes.restore(schema, Quantities.of(schema, bounds), n_clusters, state)


def _balanced_gamma(level_weights: list[NDArray[np.float64]]) -> float:
    """The gamma at which an average category costs as much as a number, around the table's own centre.

    A standardised number costs 1 there; a category, the chance of a mismatch with its mode.
    """
    chances = [1 - weights.max() / weights.sum() for weights in level_weights]
    varied = [chance for chance in chances if chance > 1e-12]
    return 1 / float(np.mean(varied)) if varied else 1.0


def _moments(numbers: NDArray[np.float32], weights: NDArray) -> tuple[NDArray[np.float32], NDArray]:
    """Each column's mean and variance. A constant column gets the variance 1."""
    filled = np.where(np.isnan(numbers), 0.0, weights)
    shares = filled / np.maximum(filled.sum(axis=1, keepdims=True), 1e-300)
    values = np.nan_to_num(numbers)
    means = (shares * values).sum(axis=1)
    variances = (shares * (values - means[:, None]) ** 2).sum(axis=1)
    return means.astype(np.float32), np.where(variances > 1e-24 * means**2 + 1e-36, variances, 1.0)
