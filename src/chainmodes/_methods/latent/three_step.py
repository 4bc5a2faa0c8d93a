"""Covariates and outcomes of settled classes, allowing for rows that are assigned to the wrong one.

A row's likeliest class is taken as one indicator of its true class, with known rates of error. Covariates
follow by maximum likelihood (Vermunt, 2010), and outcomes by undoing the errors with weights (Bolck, Croon
and Hagenaars, 2004; Bakk, Tekle and Vermunt, 2013), which assumes nothing of how an outcome is distributed.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..._errors import InputError
from ..._table import Rows
from ..mixture.families.base import SearchRows
from .likelihood import Sums
from .membership import Design, Membership, logit_information, unbounded_part
from .newton import Quadratic, maximise
from .rates import Assignment, Rates

_MOST_LEVELS = 200


class Logit(NamedTuple):
    design: Design
    coefficients: NDArray[np.float64]
    covariance: NDArray[np.float64]
    """Shape (n_classes, n_terms, n_classes, n_terms)."""


class Outcome(NamedTuple):
    means: NDArray[np.float64]
    """Shape (n_classes, n_levels): each level's share or, in one column, a number's mean."""
    errors: NDArray[np.float64]
    wald: float
    """The χ² for equal means in all classes."""
    freedom: int
    n_rows: NDArray[np.float64]
    """The real rows at each level."""


def logit_of(rates: Rates, columns: list[int]) -> Logit:
    """The classes on these used columns."""
    table, design = rates.table, Design.of(rates.table, columns)

    def at(point: NDArray[np.float64]) -> _Indicator:
        return _Indicator(rates.assignment, rates.matrix, Membership(design, point))

    def sums(point: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
        return table.distinct.total(at(point).sums).arrays

    def expand(point: NDArray[np.float64]) -> Quadratic[NDArray[np.float64]]:
        value, gradient, complete, missing, _ = sums(point)
        scales = np.sqrt(complete.diagonal() + 1e-12)
        return Quadratic(float(value), gradient, complete - missing, scales, partial(_moved, point))

    start = np.zeros((len(rates.matrix), len(design)))
    if np.linalg.matrix_rank(sums(start)[2], rtol=1e-9, hermitian=True) < start[1:].size:
        raise InputError(
            "The covariates repeat each other, so their effects cannot be told apart. Leave one out."
        )
    best, quadratic, _ = maximise(start, expand, lambda point: table.distinct.total(at(point).value), 1e-6)
    inverse = quadratic.covariance()[0]
    covariance = inverse @ rates.covariance(at(best).scores, sums(best)[-1]) @ inverse + unbounded_part(
        inverse
    )
    return Logit(design, best, np.pad(covariance, (len(design), 0)).reshape(best.shape * 2))


def outcome_of(rates: Rates, j: int) -> Outcome:
    """A used column in each class, among the rows that have it."""
    table, weights = rates.table, np.linalg.inv(rates.matrix)
    if len((column := table.schema.used[j]).levels) > _MOST_LEVELS:
        raise InputError(f"The outcome {column.name!r} has over {_MOST_LEVELS} levels. Merge some.")
    values = _Values(rates.assignment, j, len(column.levels), table.is_survey)
    sums, n_rows = (table.parts if table.is_survey else table.distinct).total(values.sums).arrays
    sizes = weights.T @ sums[:, :1]
    is_seen = sizes > 1e-9
    scales = is_seen / np.where(is_seen, sizes, 1)
    means = weights.T @ sums[:, 1:] * scales
    # For each pair of classes, the weighted distance of the rows of one from the other's mean.
    distances = (weights.T @ sums[:, 1:])[None] - means[:, None] * sizes
    slopes = -np.einsum("cdl,sc->clds", distances, weights * scales.T).reshape(means.size, *weights.shape)
    covariance = rates.covariance(partial(values.pulls, weights * scales.T, means), slopes)
    means, errors = (
        np.where(is_seen, each, np.nan)
        for each in (means, np.sqrt(covariance.diagonal().clip(0)).reshape(means.shape))
    )
    return Outcome(means, errors, *_equality(means, covariance), n_rows)


class _Indicator(NamedTuple):
    """The model in which the assigned class is the only indicator. Class 0 is the reference."""

    assignment: Assignment
    rates: NDArray[np.float64]
    family: Membership

    def scores(self, rows: Rows) -> NDArray[np.float64]:
        x, priors, chances, *_ = self._read(rows)
        return ((chances - priors)[1:, None] * x).reshape(self._size, len(rows))

    def value(self, rows: Rows) -> float:
        return _log_likelihood(self._read(rows)[3], rows)

    def sums(self, rows: Rows) -> Sums:
        """The log-likelihood, its gradient, the complete and the missing information, and the gradient's
        slopes in the rates."""
        (x, priors, chances, likelihoods, labels), weights, k = (
            self._read(rows),
            rows.weights,
            len(self.rates),
        )
        complete, missing = (
            logit_information(x, each, weights)[1:, :, 1:].reshape(self._size, self._size)
            for each in (priors, chances)
        )
        slopes = np.zeros((k, len(x), k, k))
        all_pulls = priors * weights / likelihoods
        for assigned in range(k):
            members = np.flatnonzero(labels == assigned)
            pulls, terms = all_pulls.take(members, axis=1), x.take(members, axis=1)
            for c, own in enumerate(chances.take(members, axis=1)):
                slopes[c, :, :, assigned] = terms @ (pulls * (np.eye(k)[c, :, None] - own)).T
        gradient = (((chances - priors) * weights) @ x.T)[1:].ravel()
        value = np.array(_log_likelihood(likelihoods, rows))
        return Sums((value, gradient, complete, missing, slopes[1:].reshape(self._size, k, k)))

    @property
    def _size(self) -> int:
        return self.family.coefficients[1:].size

    def _read(self, rows: Rows) -> tuple[NDArray, ...]:
        """The terms, the priors, the posteriors, the likelihoods and the assigned classes."""
        labels, rows = self.assignment.labels(rows), SearchRows.of(rows)  # so that the terms are made once
        priors = self.family.priors(rows)[0]
        joint = priors * self.rates.take(labels, axis=1) + 1e-300
        likelihoods = joint.sum(axis=0)
        return self.family.matrix(rows), priors, joint / likelihoods, likelihoods, labels


class _Values(NamedTuple):
    """An outcome as lines of values: one for a number, or else one for each level."""

    assignment: Assignment
    source: int
    n_levels: int
    is_survey: bool

    def sums(self, rows: Rows) -> Sums:
        """For each assigned class, the weight of the known cells and the sums of the values; and `n_rows`."""
        values, is_known = self._read(rows)
        sums = (self.assignment.members(rows) * rows.weights) @ np.vstack([is_known, values]).T
        counts = np.sign(rows.weights) if self.is_survey else rows.weights
        return Sums((sums, (values if self.n_levels else is_known[None]) @ counts))

    def pulls(self, weights: NDArray, means: NDArray, rows: Rows) -> NDArray[np.float64]:
        """A row's weight in a class, times its distance from that class's mean."""
        values, is_known = self._read(rows)
        own = weights[self.assignment.labels(rows)].T * is_known
        return (own[:, None] * (values - means[:, :, None])).reshape(means.size, len(rows))

    def _read(self, rows: Rows) -> tuple[NDArray, NDArray[np.bool_]]:
        if self.n_levels:
            codes = rows.codes[self.source]
            return codes == np.arange(1, self.n_levels + 1)[:, None], codes > 0
        numbers = rows.numbers[self.source - len(rows.codes)]
        return np.nan_to_num(numbers)[None], numbers == numbers


def _log_likelihood(likelihoods: NDArray[np.float64], rows: Rows) -> float:
    return float((np.log(likelihoods) * rows.weights).sum())


def _equality(means: NDArray[np.float64], covariance: NDArray[np.float64]) -> tuple[float, int]:
    if np.isnan(means).any():
        return np.nan, 1
    k, n_levels = means.shape
    contrasts = np.kron(np.diff(np.eye(k), axis=0), np.eye(n_levels))
    variances, axes = np.linalg.eigh(contrasts @ covariance @ contrasts.T)
    is_kept = variances > 1e-10 * variances.max()
    gaps = (axes.T @ contrasts @ means.ravel())[is_kept]
    return (float((gaps**2 / variances[is_kept]).sum()), len(gaps)) if len(gaps) else (np.nan, 1)


def _moved(coefficients: NDArray[np.float64], step: NDArray[np.float64]) -> NDArray[np.float64]:
    return coefficients + np.pad(step, (coefficients.shape[1], 0)).reshape(coefficients.shape)
