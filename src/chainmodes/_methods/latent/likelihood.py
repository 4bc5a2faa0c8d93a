"""The likelihood's derivatives, in double precision.

The observed information is that of the complete data, less the covariance of a row's scores over its
possible classes (Louis, 1982). Probabilities enter as logits against their column's likeliest level.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from numpy.typing import NDArray

from ..._engines import Parts
from ..._kernels.latent import sum_cells
from ..._table import Rows
from .classes import LatentClasses
from .membership import logit_information
from .newton import Quadratic

MOST_PARAMETERS = 2000  # the information takes their square in memory, and in time for each row
_NOBODY = 1e-7  # rows: a probability that stands for fewer is held where it is
_SURE = 1 - 1e-9  # a row with such a posterior hides no information
_MOST_SCORES = 1_000_000  # held at once


@dataclass(frozen=True, eq=False)
class Sums:
    """Arrays that add up over chunks of rows."""

    arrays: tuple[NDArray[np.float64], ...]

    def __add__(self, other: "Sums") -> "Sums":
        return Sums(tuple(a + b for a, b in zip(self.arrays, other.arrays, strict=True)))


def log_likelihood(parts: Parts[Rows], classes: LatentClasses) -> float:
    return parts.total(partial(_log_likelihood, classes))


def _log_likelihood(classes: LatentClasses, rows: Rows) -> float:
    return float((classes.exactly(rows)[0] * rows.weights).sum())


def batches(rows: Rows, width: int) -> Iterator[NDArray[np.intp]]:
    """The rows in pieces that are small enough to hold `width` numbers for each."""
    size = max(256, _MOST_SCORES // (1 + width))
    return (np.arange(first, min(first + size, len(rows))) for first in range(0, len(rows), size))


def _as_they_are(rows: Rows) -> Rows:
    return rows


@dataclass(frozen=True, eq=False)
class Likelihood:
    """That of some classes, as a function of their free parameters, for rows of a total `weight`."""

    classes: LatentClasses
    weight: float
    fitted: Callable[[Rows], Rows] = _as_they_are
    """Takes any further columns off the rows."""

    @cached_property
    def is_free(self) -> NDArray[np.bool_]:
        """Which of the `parameters` may move."""
        classes = self.classes
        is_free = np.ones(classes.parameters.shape, bool)
        blocks = classes.blocks(is_free)
        blocks.membership[0] = False
        if family := classes.categorical:
            coding, chances = family.coding, family.factors.copy()
            chances[:, coding.starts[:-1]] = 0
            blocks.cells[:] = chances * self.weight > _NOBODY
            for own, line in zip(blocks.cells, chances, strict=True):
                own[np.lexsort((-line, coding.owners))[coding.starts[:-1]]] = False
        if classes.normal:
            blocks.log_variances[:] = ~classes.normal.is_collapsed
        return is_free

    @cached_property
    def slots(self) -> NDArray[np.intp]:
        """For each free entry, its place among the distinct parameters: all classes share their variances."""
        entries = np.arange(self.is_free.size).reshape(self.is_free.shape)
        shared = self.classes.blocks(entries).log_variances
        shared[:] = shared[0]
        return np.unique(entries[self.is_free], return_inverse=True)[1]

    def quadratic(self, parts: Parts[Rows]) -> Quadratic[LatentClasses]:
        value, gradient, complete, missing = parts.total(self._derivatives).arrays
        scales = np.sqrt(self._tied(complete.diagonal()) + 1e-12)
        information = self._tied(self._tied(complete - missing).T)
        return Quadratic(float(value), self._tied(gradient), information, scales, self._moved)

    def score_products(self, parts: Parts[Rows]) -> NDArray[np.float64]:
        """The middle of the sandwich: the cross-products of the rows' weighted scores."""
        return parts.total(self._score_products)

    def row_scores(self, rows: Rows) -> NDArray[np.float64]:
        """The gradient of each row's log-likelihood, shape (n_free, n_rows)."""
        scores = self._shared_scores(rows := self.fitted(rows))[0]
        logits = self.classes.blocks(self._places).membership[1:]
        scores[logits] -= self.classes.priors(rows)[1:, None] * self._terms(rows)
        return self._tied(scores)

    def posterior_slopes(self, rows: Rows, weights: NDArray[np.float64]) -> NDArray[np.float64]:
        """Each class's gradient of posteriors, summed by each line of `weights`: (k, n_lines, n_free)."""
        scores, posteriors = self._shared_scores(self.fitted(rows))
        slopes = np.stack([-scores @ (weights * chances).T for chances in posteriors], axis=1)
        for c, span in enumerate(self._spans):
            slopes[span, c] += scores[span] @ weights.T
        return np.moveaxis(self._tied(slopes), 0, -1)

    @property
    def n_free(self) -> int:
        return int(self.slots.max(initial=-1)) + 1

    def _tied(self, array: NDArray[np.float64]) -> NDArray[np.float64]:
        if not self.classes.normal:
            return array
        tied = np.zeros((self.n_free, *array.shape[1:]))
        np.add.at(tied, self.slots, array)
        return tied

    def _moved(self, step: NDArray[np.float64]) -> LatentClasses:
        parameters = self.classes.parameters.copy()
        parameters[self.is_free] += step[self.slots]
        return self.classes.with_parameters(parameters)

    @cached_property
    def _places(self) -> NDArray[np.intp]:
        """Where each free entry lies in the gradient."""
        return self.is_free.cumsum().reshape(self.is_free.shape) - 1

    def _terms(self, rows: Rows) -> NDArray[np.float64]:
        return self.classes.membership.matrix(rows) if self.classes.membership else np.ones((1, len(rows)))

    def _derivatives(self, rows: Rows) -> Sums:
        """The log-likelihood, its gradient, the complete information, and the part of it that is missing."""
        classes, weights, size, rows = self.classes, rows.weights, len(self.slots), self.fitted(rows)
        log_likelihoods, posteriors = classes.exactly(rows)
        shares, priors, terms = posteriors * weights, classes.priors(rows), self._terms(rows)
        gradient, complete = np.zeros(self.is_free.shape), np.zeros((size, size))
        slopes, places, is_free = map(classes.blocks, (gradient, self._places, self.is_free))
        slopes.membership[:] = (shares - priors * weights) @ terms.T
        at = places.membership[1:].ravel()
        complete[np.ix_(at, at)] = logit_information(terms, priors, weights)[1:, :, 1:].reshape(
            len(at), len(at)
        )
        if family := classes.categorical:
            coding, counts = family.coding, sum_cells(family.codes(rows), family.coding.starts, shares)
            counts[:, coding.starts[:-1]] = 0
            expected = np.add.reduceat(counts, coding.starts[:-1], axis=1)[:, coding.owners] * family.factors
            slopes.cells[:] = counts - expected
            for c, cells in enumerate(map(np.flatnonzero, is_free.cells)):
                own, at = coding.owners[cells], places.cells[c, cells]
                products = np.outer(expected[c, cells], family.factors[c, cells]) * (own[:, None] == own)
                complete[np.ix_(at, at)] = np.diag(expected[c, cells]) - products
        if normal := classes.normal:
            sizes, sums, squares = np.split(normal.statistics(rows, shares), 3, axis=1)
            slopes.means[:] = (sums - sizes * normal.means) / normal.variances
            halves = (squares - 2 * sums * normal.means + sizes * normal.means**2) / (2 * normal.variances)
            slopes.log_variances[:] = halves - sizes / 2
            complete[places.means, places.means] = sizes / normal.variances
            varies = is_free.log_variances
            means, variances = places.means[varies], places.log_variances[varies]
            complete[means, variances] = complete[variances, means] = slopes.means[varies]
            complete[variances, variances] = halves[varies]
        unsure = np.flatnonzero(posteriors.max(axis=0) < _SURE)
        missing = self._missing(rows.take(unsure), posteriors[:, unsure])
        return Sums(((log_likelihoods * weights).sum(), gradient[self.is_free], complete, missing))

    def _missing(self, rows: Rows, posteriors: NDArray[np.float64]) -> NDArray[np.float64]:
        missing = np.zeros((len(self.slots),) * 2)
        for at in batches(rows, len(self.slots)):
            scores = self._scores(batch := rows.take(at))
            for span, chances in zip(self._spans, posteriors[:, at], strict=True):
                own = scores[span]
                own *= np.sqrt(chances * batch.weights)
                missing[span, span] += own @ own.T
                own *= np.sqrt(chances)
            missing -= scores @ scores.T
        return missing

    def _score_products(self, rows: Rows) -> NDArray[np.float64]:
        products = np.zeros((self.n_free,) * 2)
        for at in batches(rows, self.n_free):
            scores = self.row_scores(batch := rows.take(at)) * batch.weights
            products += scores @ scores.T
        return products

    def _shared_scores(self, rows: Rows) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each class's `_scores` times its posterior, and the posteriors."""
        scores, posteriors = self._scores(rows), self.classes.exactly(rows)[1]
        for span, chances in zip(self._spans, posteriors, strict=True):
            scores[span] *= chances
        return scores, posteriors

    @cached_property
    def _spans(self) -> list[slice]:
        """Each class's part of the gradient."""
        counts = self.is_free.sum(axis=1)
        return [slice(end - count, end) for end, count in zip(counts.cumsum(), counts, strict=True)]

    def _scores(self, rows: Rows) -> NDArray[np.float64]:
        """Each row's score if its class were known, but for the part that all classes have in common."""
        classes, scores = self.classes, np.empty((len(self.slots), len(rows)))
        places, is_free = classes.blocks(self._places), classes.blocks(self.is_free)
        scores[places.membership[1:]] = self._terms(rows)
        if family := classes.categorical:
            codes, coding = family.codes(rows), family.coding
            for c, cells in enumerate(map(np.flatnonzero, is_free.cells)):
                if len(cells):
                    answers, first = codes[coding.owners[cells]], places.cells[c, cells[0]]
                    levels = (cells - coding.starts[coding.owners[cells]]).astype(codes.dtype)
                    out = scores[first : first + len(cells)]
                    np.subtract(answers == levels[:, None], family.factors[c, cells, None], out=out)
                    out[answers == 0] = 0
        if normal := classes.normal:
            values, is_known = normal.read(rows)
            for c, varies in enumerate(is_free.log_variances):
                gaps, variances = values - normal.means[c, :, None], normal.variances[c, :, None]
                scores[places.means[c]] = gaps / variances * is_known
                scores[places.log_variances[c, varies]] = ((gaps**2 / variances - 1) / 2 * is_known)[varies]
        return scores
