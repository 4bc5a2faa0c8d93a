"""What a paper reports of a fit, worked out while all rows are at hand."""

from dataclasses import dataclass, fields, replace
from functools import partial
from math import prod
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..._engines import MemoryParts
from ..._kernels.latent import sum_cells, sum_pairs
from ..._saved import Saved
from ..._table import Rows, Table
from .classes import LatentClasses
from .likelihood import MOST_PARAMETERS, Likelihood, Sums
from .membership import logit_information, unbounded_part
from .newton import Quadratic

_BOUNDARY = 0.01  # rows: a probability that stands for fewer is as good as zero
_MOST_PATTERNS = 256


@dataclass(frozen=True, eq=False)
class Estimates:
    """NaN stands for a figure that this fit does not have."""

    log_likelihood: float
    n_observations: float
    is_converged: bool
    is_identified: bool
    is_sandwich: bool
    n_starts: int
    n_best: int
    entropy: float
    """From 0 to 1, which is where every row's class is certain."""
    g2: float
    x2: float
    classification: NDArray[np.float64]
    """The expected weight of each class, down, among the rows assigned to each, across."""
    errors: NDArray[np.float64]
    """Standard errors in `Blocks`: of the share (first), probabilities, means and log-variances."""
    covariance: NDArray[np.float64]
    """Of the logit's coefficients, shape (n_classes, n_terms, n_classes, n_terms)."""
    residuals: NDArray[np.float64]
    """Pearson's χ² per degree of freedom for each pair of categorical indicators, in the order of `tril`."""
    n_rows: NDArray[np.float64]
    """The real rows in each cell."""

    @property
    def shares(self) -> NDArray[np.float64]:
        return self.classification.sum(axis=1) / self.classification.sum()

    def take(self, order: NDArray[np.integer]) -> Self:
        return replace(
            self,
            classification=self.classification[np.ix_(order, order)],
            errors=self.errors[order],
            covariance=self.covariance[order][:, :, order],
        )

    def state(self) -> dict[str, Any]:
        """JSON has no NaN, and no figure that may be absent comes near the stand-in."""
        return {
            name: np.nan_to_num(value, nan=_ABSENT, posinf=_ABSENT).tolist()
            for name, value in vars(self).items()
        }

    @classmethod
    def restore(cls, classes: LatentClasses, saved: Saved) -> Self:
        k, blocks = len(classes), classes.blocks(classes.parameters)
        shapes: dict[str, tuple[int, ...]] = {
            "classification": (k, k),
            "errors": classes.parameters.shape,
            "covariance": blocks.membership.shape * 2,
            "residuals": (_n_pairs(classes),),
            "n_rows": blocks.cells.shape[1:],
        }
        values: dict[str, Any] = {}
        for field in fields(cls):
            if field.type in (bool, int):
                values[field.name] = field.type(saved[field.name].number(0))
            else:
                array = saved[field.name].array(np.float64, shapes.get(field.name, ()))
                array[array == _ABSENT] = np.nan
                values[field.name] = array if array.ndim else float(array)
        saved["classification"].require(values["classification"].sum() > 0, "holds no rows")
        saved["n_observations"].require(values["n_observations"] > 0, "is not positive")
        return cls(**values)


_ABSENT = -1e300


def estimates_of(
    classes: LatentClasses, table: Table, quadratic: Quadratic | None, is_converged: bool
) -> Estimates:
    """Without the `quadratic` at the maximum there are no standard errors."""
    k, (value, entropy, classification, logit, pairs, answered) = (
        len(classes),
        table.distinct.total(partial(_sums, classes)).arrays,
    )
    n, shares = float(classification.sum()), classification.sum(axis=1) / classification.sum()
    errors, covariance = np.full(classes.parameters.shape, np.nan), np.full(logit.shape, np.nan)
    is_identified = not degrees_of_freedom(classes) < 0
    if quadratic and is_identified:
        likelihood, (inverse, is_curved) = Likelihood(classes, table.weight), quadratic.covariance()
        if is_identified := is_curved and _has_full_rank(classes):
            errors, covariance = _errors(likelihood, inverse, shares, logit / n)
        if is_identified and table.is_survey:
            sandwich, unbounded = (
                inverse @ likelihood.score_products(table.parts) @ inverse,
                unbounded_part(covariance),
            )
            errors, covariance = _errors(likelihood, sandwich, shares, logit / n)
            covariance += unbounded
    g2, x2 = _chi_squares(classes, table)
    n_rows = (table.parts if table.is_survey else table.distinct).total(
        partial(_n_rows, classes, table.is_survey)
    )
    return Estimates(
        log_likelihood=float(value),
        n_observations=n,
        is_converged=is_converged,
        is_identified=is_identified,
        is_sandwich=table.is_survey,
        n_starts=1,
        n_best=1,
        entropy=float(1 - entropy / (n * np.log(k))) if k > 1 else np.nan,
        g2=g2,
        x2=x2,
        classification=classification,
        errors=errors,
        covariance=covariance,
        residuals=_residuals(classes, pairs, answered),
        n_rows=n_rows,
    )


def degrees_of_freedom(classes: LatentClasses) -> float:
    """Of the table of all patterns of answers, if the model is of nothing else."""
    if classes.normal or classes.membership or not classes.categorical:
        return np.nan
    return float(min(prod(classes.categorical.coding.n_levels.tolist()), 10**300) - 1 - classes.n_parameters)


def _n_pairs(classes: LatentClasses) -> int:
    family = classes.categorical
    n = len(family.weights) if family and len(family.cells) <= MOST_PARAMETERS else 0
    return n * (n - 1) // 2


def _sums(classes: LatentClasses, rows: Rows) -> Sums:
    log_likelihoods, posteriors = classes.exactly(rows)
    shares, labels = posteriors * rows.weights, classes.assign(rows)[0]
    terms = classes.membership.matrix(rows) if classes.membership else np.ones((1, len(rows)))
    pairs = answered = np.zeros(0)
    if (family := classes.categorical) and _n_pairs(classes):
        codes = family.codes(rows)
        pairs, is_whole = sum_pairs(codes, family.coding.starts, rows.weights.copy()), codes.all(axis=0)
        is_known = (codes[:, ~is_whole] > 0).astype(np.float64)
        answered = np.array(
            [own[is_whole].sum() + (is_known * own[~is_whole]) @ is_known.T for own in shares]
        )
    return Sums(
        (
            (log_likelihoods * rows.weights).sum(),
            -(shares * np.log(posteriors + 1e-300)).sum(),
            np.array([np.bincount(labels, own, len(classes)) for own in shares]),
            logit_information(terms, classes.priors(rows), rows.weights),
            pairs,
            answered,
        )
    )


def _n_rows(classes: LatentClasses, is_survey: bool, rows: Rows) -> NDArray[np.float64]:
    if not (family := classes.categorical):
        return np.zeros(0)
    counts = np.array([rows.weights > 0 if is_survey else rows.weights], np.float64)
    return sum_cells(family.codes(rows), family.coding.starts, counts)[0]


def _errors(
    likelihood: Likelihood,
    inverse: NDArray[np.float64],
    shares: NDArray[np.float64],
    logit: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
    """`Estimates.errors` by the delta method, and `.covariance`. `logit` is its information per row."""
    classes, n = likelihood.classes, likelihood.weight
    slots = np.full(likelihood.is_free.shape, -1)
    slots[likelihood.is_free] = likelihood.slots
    inverse = np.pad(inverse, (0, 1))  # a parameter that is held has the last slot, and no variance
    variances = inverse.diagonal()[slots]
    at, out = classes.blocks(slots), classes.blocks(variances)
    covariance = inverse[np.ix_(at.membership.ravel(), at.membership.ravel())]
    slopes = logit[:, 0].reshape(len(classes), -1)
    # A share is the mean of the rows' priors, so the sampling of their covariates adds to its error.
    spread = shares * (1 - shares) - logit[:, 0, :, 0].diagonal()
    out.membership[:, 0] = ((slopes @ covariance) * slopes).sum(axis=1) + spread.clip(0) / n
    if family := classes.categorical:
        owners, firsts = family.coding.owners, family.coding.starts[:-1]
        for c, chances in enumerate(family.factors):
            block = inverse[np.ix_(at.cells[c], at.cells[c])]
            with_mean = (block * (owners[:, None] == owners)) @ chances
            of_mean = np.add.reduceat(with_mean * chances, firsts)[owners]
            is_inside = np.minimum(chances, 1 - chances) * shares[c] * n > _BOUNDARY
            out.cells[c] = np.where(
                is_inside, chances**2 * (block.diagonal() - 2 * with_mean + of_mean), np.nan
            )
    out.log_variances[at.log_variances < 0] = np.nan
    return np.sqrt(variances.clip(0)), covariance.reshape(logit.shape)


def _has_full_rank(classes: LatentClasses) -> bool:
    """Goodman's (1974) check of a small model, at a point inside: estimates of 0 can hide a ridge."""
    family = classes.categorical
    if not family or not degrees_of_freedom(classes) + classes.n_parameters < _MOST_PATTERNS:
        return True
    patterns = np.array(list(np.ndindex(*family.coding.n_levels))).T + 1
    codes = np.zeros((len(classes.schema.categorical), patterns.shape[1]), classes.schema.dtype)
    for column, own in zip(family.coding.columns, patterns, strict=True):
        codes[column.source] = column.first_cells[own]
    inside = classes.with_parameters(np.random.default_rng(0).normal(size=classes.parameters.shape))
    rows = Rows(codes, np.zeros((len(classes.schema.numeric), codes.shape[1]), np.float32))
    products = Likelihood(inside, 1e9).score_products(MemoryParts([rows]))
    return bool(not len(products) or np.linalg.matrix_rank(products, hermitian=True) == len(products))


def _chi_squares(classes: LatentClasses, table: Table) -> tuple[float, float]:
    """G² and X² against the table of patterns, which needs whole rows of categories that are counted."""
    family = classes.categorical
    if not family or np.isnan(degrees_of_freedom(classes)) or not table.is_small or table.is_survey:
        return np.nan, np.nan
    codes, observed = family.codes(table.sample), table.sample.weights
    if not codes.all():
        return np.nan, np.nan
    logs = classes.exactly(table.sample)[0]
    if len(codes) < len(table.schema.used):  # rows that differ only in columns without a say are one pattern
        _, firsts, patterns = np.unique(codes, return_index=True, return_inverse=True, axis=1)
        logs, observed = logs[firsts], np.bincount(patterns.ravel(), observed).astype(np.float64)
    log_ratios = np.log(observed / observed.sum()) - logs
    x2 = (observed * np.expm1(log_ratios.clip(max=500))).sum()
    return max(float(2 * (observed * log_ratios).sum()), 0.0), max(float(x2), 0.0)


def _residuals(classes: LatentClasses, pairs: NDArray, answered: NDArray) -> NDArray[np.float64]:
    """`answered` is each class's weight among the rows that answered both of two columns."""
    if not (family := classes.categorical) or not _n_pairs(classes):
        return np.zeros(0)
    coding, expected = family.coding, np.zeros(pairs.shape)
    owners, firsts = coding.owners, coding.starts[:-1]
    for chances, sizes in zip(family.factors, answered, strict=True):
        expected += np.outer(chances, chances) * sizes[owners][:, owners]
    terms = (pairs - expected) ** 2 / (expected + 1e-9)
    terms[firsts] = terms[:, firsts] = 0
    chi2 = np.add.reduceat(np.add.reduceat(terms, firsts, axis=0), firsts, axis=1)
    return (chi2 / np.outer(coding.n_free, coding.n_free).clip(1))[np.tril_indices(len(firsts), -1)]
