"""What every method offers, and the checks that its settings share."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, fields
from functools import partial
from numbers import Integral
from typing import Any, ClassVar

import numpy as np

from .._errors import InputError
from .._saved import Saved
from .._table import Schema, Table
from .centres import Centres
from .loop import Run

MAX_CLUSTERS = 10_000
_MOST_COUNTED = 1e25


@dataclass(frozen=True)
class Method(ABC):
    """A method with its settings, whose names are those of the estimator's parameters."""

    n_clusters: int = 8
    n_init: int | str = "auto"
    max_iter: int = 100
    column_weights: Any = None

    name: ClassVar[str]
    all_categorical: ClassVar[bool] = False
    """Whether numbers are taken as categories."""

    def __post_init__(self) -> None:
        self._check_n_clusters()
        check_count("max_iter", self.max_iter)
        if self.n_init != "auto":
            check_count("n_init", self.n_init, alternative="'auto'")

    def _check_n_clusters(self) -> None:
        check_count("n_clusters", self.n_clusters, most=MAX_CLUSTERS)

    @property
    def settings(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @abstractmethod
    def fit(self, table: Table, rng: np.random.Generator) -> Run:
        """The best run found, converged on the whole table. It may have fewer clusters than asked."""

    def fitter(self, table: Table) -> Callable[[np.random.Generator], Run]:
        """`fit` for many seeds. A method may do here, once, the work that no seed affects."""
        return partial(self.fit, table)

    @classmethod
    @abstractmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Centres:
        """Rebuild the centres whose `state` was saved."""


def check_count(
    name: str, value: Any, least: int = 1, most: int | None = None, alternative: str = ""
) -> None:
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= (most or np.inf)
    ):
        bounds = f"from {least} to {most:,}" if most else f"of at least {least}"
        raise InputError(
            f"{name} must be a whole number {bounds}{alternative and ', or '}{alternative}; got {value!r}."
        )


def check_total_count(table: Table) -> None:
    """For methods that use EM, which holds shares of rows in single precision."""
    if table.weight > _MOST_COUNTED:
        raise InputError(f"The counts add up to {table.weight:g} rows. If they are survey weights, say so.")
