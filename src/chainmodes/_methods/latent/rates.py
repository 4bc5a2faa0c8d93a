"""The rates at which rows are assigned to the wrong class, and how unsure those rates are themselves.

Later estimates inherit that doubt (Bakk, Oberski and Vermunt, 2014). Here it is carried row by row: each row
pulls on an estimate directly, through the rates, and through the parameters from which the rates follow.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._engines import Parts
from ..._errors import InputError
from ..._table import Rows, Table
from ..mixture import Mixture
from .likelihood import MOST_PARAMETERS, Likelihood, batches
from .method import Solution

_LEAST_CONTRAST = 1e-3  # the least singular value of the rates, below which no error can be undone

Pulls = Callable[[Rows], NDArray[np.float64]]
"""How each row moves some estimates for each unit of its weight, shape (n_estimates, n_rows)."""


@dataclass(frozen=True, eq=False)
class Assignment:
    """A mixture's likeliest class for each row. It travels to wherever the rows are."""

    mixture: Mixture
    fitted: Callable[[Rows], Rows]
    """The rows without the columns that the mixture does not know."""

    def posteriors(self, rows: Rows) -> NDArray[np.float64]:
        return self.mixture.posteriors(self.fitted(rows)).T

    def labels(self, rows: Rows) -> NDArray[np.int32]:
        return self.mixture.assign(self.fitted(rows))[0]

    def members(self, rows: Rows) -> NDArray[np.bool_]:
        return self.labels(rows) == np.arange(len(self.mixture))[:, None]

    def counts(self, rows: Rows) -> NDArray[np.float64]:
        return (self.posteriors(rows) * rows.weights) @ self.members(rows).T


class _FirstStep(NamedTuple):
    likelihood: Likelihood
    inverse: NDArray[np.float64]
    """Of its information in the rows at hand."""
    responses: NDArray[np.float64]
    """The slope of each count of true and assigned classes in each parameter."""
    has_these_rows: bool
    n_observations: float


@dataclass(frozen=True, eq=False)
class Rates:
    assignment: Assignment
    table: Table

    @cached_property
    def matrix(self) -> NDArray[np.float64]:
        """The probability that a row of each class, down, is assigned to each, across."""
        rates = self._counts / (self._counts.sum(axis=1, keepdims=True) + 1e-300)
        if len(rates) < 2:
            raise InputError("There is only one class, so there is nothing to compare.")
        if np.linalg.svd(rates, compute_uv=False).min() < _LEAST_CONTRAST:
            raise InputError("These rows do not tell all the classes apart, so errors cannot be allowed for.")
        return rates

    def covariance(self, pulls: Pulls, slopes: NDArray[np.float64]) -> NDArray[np.float64]:
        """Of estimates that have these `slopes` in the rates, shape (n_estimates, n_classes, n_classes)."""
        slopes = slopes - (slopes * self.matrix).sum(axis=2, keepdims=True)
        slopes = (slopes / self._counts.sum(axis=1)[:, None]).reshape(len(slopes), -1)  # now in the counts
        likelihood, through, apart = None, np.zeros(0), 0.0
        if first := self._first_step:
            through = slopes @ first.responses @ first.inverse
            if first.has_these_rows:
                likelihood = first.likelihood
            else:  # the errors of other rows are independent
                apart = through @ (slopes @ first.responses).T * self.table.weight / first.n_observations
        parts: Parts[Rows] = self.table.parts if self.table.is_survey else self.table.distinct
        terms = self.assignment, pulls, slopes, likelihood, through, self.table.is_survey
        return parts.total(partial(_sandwich, *terms)) + apart

    @cached_property
    def _counts(self) -> NDArray[np.float64]:
        return self.table.distinct.total(self.assignment.counts)

    @cached_property
    def _first_step(self) -> _FirstStep | None:
        """A smoothed mixture has no information matrix, so its parameters are taken as known."""
        classes, table = self.assignment.mixture, self.table
        if not isinstance(classes, Solution) or classes.n_parameters > MOST_PARAMETERS:
            return None
        likelihood, figures = Likelihood(classes, table.weight, self.assignment.fitted), classes.figures
        quadratic = likelihood.quadratic(table.distinct)
        inverse, is_curved = quadratic.covariance()
        if not (is_curved and figures.is_identified):
            return None
        responses = table.distinct.total(partial(_responses, self.assignment, likelihood))
        is_own = np.isclose(quadratic.value, figures.log_likelihood, rtol=1e-8)
        return _FirstStep(likelihood, inverse, responses, bool(is_own), figures.n_observations)


def _responses(assignment: Assignment, likelihood: Likelihood, rows: Rows) -> NDArray[np.float64]:
    total = np.zeros((len(assignment.mixture) ** 2, likelihood.n_free))
    for at in batches(rows, likelihood.n_free):
        batch = rows.take(at)
        total += likelihood.posterior_slopes(batch, assignment.members(batch) * batch.weights).reshape(
            total.shape
        )
    return total


def _sandwich(
    assignment: Assignment,
    pulls: Pulls,
    slopes: NDArray[np.float64],
    likelihood: Likelihood | None,
    through: NDArray[np.float64],
    is_survey: bool,
    rows: Rows,
) -> NDArray[np.float64]:
    products = np.zeros((len(slopes),) * 2)
    for at in batches(rows, sum(slopes.shape) + (likelihood.n_free if likelihood else 0)):
        batch = rows.take(at)
        counted = assignment.posteriors(batch)[:, None] * assignment.members(batch)
        whole = pulls(batch) + slopes @ counted.reshape(-1, len(batch))
        if likelihood:
            whole += through @ likelihood.row_scores(batch)
        products += (whole * batch.weights ** (1 + is_survey)) @ whole.T
    return products
