"""Covariates and outcomes of settled classes, allowing for rows that are assigned to the wrong one.

A row's likeliest class is taken as one indicator of its true class, with known rates of error. Covariates
follow by maximum likelihood (Vermunt, 2010), and outcomes by undoing the errors with weights (Bolck, Croon
and Hagenaars, 2004; Bakk, Tekle and Vermunt, 2013), which assumes nothing of how an outcome is distributed.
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
from .likelihood import Sums
from .membership import Design, Membership, logit_information
from .newton import Quadratic, maximise

_MOST_LEVELS = 200
_LEAST_CONTRAST = 1e-3  # the least singular value of the rates of error, below which nothing can be undone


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


@dataclass(frozen=True, eq=False)
class ThreeStep:
    table: Table
    posteriors: Callable[[Rows], NDArray[np.float64]]
    """Of the table's rows, shape (n_rows, n_classes)."""

    @cached_property
    def rates(self) -> NDArray[np.float64]:
        """The probability that a row of each class, down, is assigned to each, across."""
        counts = self._parts.total(partial(_classification, self.posteriors))
        rates = counts / (counts.sum(axis=1, keepdims=True) + 1e-300)
        if len(rates) < 2:
            raise InputError("There is only one class, so there is nothing to compare.")
        if np.linalg.svd(rates, compute_uv=False).min() < _LEAST_CONTRAST:
            raise InputError("These rows do not tell all the classes apart, so errors cannot be allowed for.")
        return rates

    def logit(self, columns: list[int]) -> Logit:
        """The classes on these used columns."""
        design, k = Design.of(self.table, columns), len(self.rates)

        def sums(coefficients: NDArray[np.float64]) -> tuple[NDArray[np.float64], ...]:
            family = Membership(design, coefficients)
            return self._parts.total(partial(_logit_sums, self.posteriors, self.rates, family)).arrays

        def expand(point: NDArray[np.float64]) -> Quadratic[NDArray[np.float64]]:
            value, gradient, complete, missing, _ = sums(point)
            scales = np.sqrt(complete.diagonal() + 1e-12)
            return Quadratic(float(value), gradient, complete - missing, scales, partial(_moved, point))

        best, quadratic, _ = maximise(np.zeros((k, len(design))), expand, lambda at: float(sums(at)[0]), 1e-8)
        inverse, is_identified = quadratic.covariance()
        if not is_identified:
            raise InputError(
                "The covariates repeat each other, so their effects cannot be told apart. Leave one out."
            )
        if self.table.is_survey:
            inverse = inverse @ sums(best)[-1] @ inverse
        return Logit(design, best, np.pad(inverse, (len(design), 0)).reshape(best.shape * 2))

    def outcome(self, j: int) -> Outcome:
        """A used column in each class, among the rows that have it."""
        column, weights = self.table.schema.used[j], np.linalg.inv(self.rates)
        if len(column.levels) > _MOST_LEVELS:
            raise InputError(f"The outcome {column.name!r} has over {_MOST_LEVELS} levels. Merge some.")
        counts = partial(_outcome_sums, self.posteriors, j, max(len(column.levels), 1), self.table.is_survey)
        sums, products, n_rows = self._parts.total(counts).arrays
        sizes = weights.T @ sums[:, :1]
        sizes = np.where(sizes > 1e-9, sizes, np.nan)
        means, (k, n_levels) = weights.T @ sums[:, 1:] / sizes, sums[:, 1:].shape
        # A row's pull on a mean is its weight in the class times its distance from that mean.
        distances = np.concatenate([-means[:, :, None], np.tile(np.eye(n_levels), (k, 1, 1))], axis=2)
        covariance = np.zeros((k * n_levels,) * 2)
        for own, moments in zip(weights, products, strict=True):
            pulls = (distances * (own[:, None] / sizes)[:, :, None]).reshape(k * n_levels, -1)
            covariance += pulls @ moments @ pulls.T
        errors = np.sqrt(covariance.diagonal().clip(0)).reshape(means.shape)
        return Outcome(means, errors, *_equality(means, covariance), n_rows)

    @property
    def _parts(self) -> Parts[Rows]:
        """A sandwich needs each row's own weight."""
        return self.table.parts if self.table.is_survey else self.table.distinct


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


def _classification(posteriors: Callable[[Rows], NDArray], rows: Rows) -> NDArray[np.float64]:
    chances = posteriors(rows)
    labels = chances.argmax(axis=1)
    return np.array([np.bincount(labels, own * rows.weights, chances.shape[1]) for own in chances.T])


def _logit_sums(
    posteriors: Callable[[Rows], NDArray], rates: NDArray, family: Membership, rows: Rows
) -> Sums:
    """The log-likelihood, its gradient, the complete and the missing information, and a sandwich's middle."""
    x, weights, priors = family.matrix(rows), rows.weights, np.exp(family.log_priors(rows))
    joint = priors * rates[:, posteriors(rows).argmax(axis=1)] + 1e-300
    chances, size = joint / joint.sum(axis=0), (len(rates) - 1) * len(x)
    scores = ((chances - priors)[1:, None] * x).reshape(size, len(rows)) * weights
    informations = (
        logit_information(x, each, weights)[1:, :, 1:].reshape(size, size) for each in (priors, chances)
    )
    return Sums(
        ((np.log(joint.sum(axis=0)) * weights).sum(), scores.sum(axis=1), *informations, scores @ scores.T)
    )


def _outcome_sums(
    posteriors: Callable[[Rows], NDArray], j: int, n_levels: int, is_survey: bool, rows: Rows
) -> Sums:
    """For each assigned class, the sums of 1 and the outcome, and their cross-products; and the real rows."""
    if j < len(rows.codes):
        values, is_known = rows.codes[j] == np.arange(1, n_levels + 1)[:, None], rows.codes[j] > 0
    else:
        values = rows.numbers[None, j - len(rows.codes)]
        is_known = values[0] == values[0]
    terms, chances = np.vstack([is_known, np.nan_to_num(values)], dtype=np.float64), posteriors(rows)
    weights = (chances.argmax(axis=1) == np.arange(chances.shape[1])[:, None]) * rows.weights
    products = np.array([(terms * (own**2 if is_survey else own)) @ terms.T for own in weights])
    counted = terms[1:] if j < len(rows.codes) else terms[:1]
    return Sums((weights @ terms.T, products, counted @ (rows.weights > 0 if is_survey else rows.weights)))
