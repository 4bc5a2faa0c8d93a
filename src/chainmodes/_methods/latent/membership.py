"""Covariates: a multinomial logit for the class, which takes the place of the class proportions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ..._errors import InputError
from ..._saved import Saved
from ..._table import Rows, Schema, Table
from ..mixture.families.base import Clusters, Family, Shares, remembered
from .normal import moments, restore_moments

NUMBER, BLANK = -1, 0
UNBOUNDED = 10.0
"""A standardised coefficient with a larger variance is running off to infinity."""
_MOST_TERMS = 200


@dataclass(frozen=True, eq=False)
class Design:
    """An intercept, and standardised terms: each number, and each level but a column's first.

    A blank lies at the mean of its column's terms and has a term of its own, so that no row is dropped.
    Columns that are blank in the same rows share the first one's term.
    """

    sources: NDArray[np.int64]
    """Each term's position among the schema's `used` columns."""
    codes: NDArray[np.int64]
    """Its level's code, `NUMBER` or `BLANK`."""
    centres: NDArray[np.float64]
    scales: NDArray[np.float64]
    n_rows: NDArray[np.float64]
    """How many real rows bear on it."""

    @classmethod
    def of(cls, table: Table, columns: list[int]) -> Self:
        terms: list[tuple[int, int]] = []
        parts = table.parts if table.is_survey else table.distinct
        with_blanks = _independent(parts.total(partial(_blank_together, columns)))
        for j, has_term in zip(columns, with_blanks, strict=True):
            is_number = j >= len(table.schema.categorical)
            codes = [NUMBER] if is_number else (1 + np.flatnonzero(table.level_weights[j][1:]))[1:].tolist()
            terms += [(j, code) for code in codes + [BLANK] * has_term]
            if len(terms) > _MOST_TERMS:
                raise InputError(
                    f"With {table.schema.used[j].name!r} the covariates have {len(terms):,} terms, and the "
                    f"limit is {_MOST_TERMS}. Merge levels, or leave a covariate out."
                )
        sources, codes = np.array(terms, np.int64).reshape(-1, 2).T
        n_rows = parts.total(partial(_n_rows, sources, codes, table.is_survey))
        return cls(sources, codes, *moments(_values(sources, codes, table.sample), table.sample), n_rows)

    def __len__(self) -> int:
        return 1 + len(self.sources)

    def matrix(self, rows: Rows) -> NDArray[np.float64]:
        """Shape (len(self), n_rows)."""
        terms = (_values(self.sources, self.codes, rows) - self.centres[:, None]) / self.scales[:, None]
        return np.vstack([np.ones(len(rows)), np.nan_to_num(terms)])

    def to_own_units(self, schema: Schema) -> NDArray[np.float64]:
        """The matrix that turns coefficients into those of the user's own numbers and of plain dummies."""
        change = np.eye(len(self))
        for t, (j, code) in enumerate(zip(self.sources, self.codes, strict=True)):
            origin, unit = (schema.used[j].origin, schema.used[j].unit) if code == NUMBER else (0.0, 1.0)
            change[1 + t, 1 + t] = 1 / (self.scales[t] * unit)
            change[0, 1 + t] = -(self.centres[t] + origin / unit) / self.scales[t]
        return change

    @classmethod
    def restore(cls, schema: Schema, saved: Saved) -> Self:
        sources = saved["sources"].array(np.int64, (None,), 0, len(schema.used) - 1)
        n_levels = np.append(schema.n_levels, np.zeros(len(schema.numeric)))[sources]
        least = np.where(sources < len(schema.categorical), BLANK, NUMBER)
        codes = saved["codes"].array(np.int64, sources.shape, least, n_levels)
        return cls(
            sources,
            codes,
            *restore_moments(saved, len(sources)),
            saved["n_rows"].array(np.float64, sources.shape),
        )


@dataclass(frozen=True, eq=False)
class Membership(Family):
    """A row's cost in a class is minus the log of the class's probability, given the row's covariates."""

    design: Design
    coefficients: NDArray[np.float64]
    """Shape (n_clusters, len(design)). Only their differences between classes matter."""
    n_starts: int = 1

    name = "membership"

    @classmethod
    def unfitted(cls, design: Design) -> Self:
        return cls(design, np.empty((0, len(design))))

    def matrix(self, rows: Rows) -> NDArray[np.float64]:
        return remembered(self.design.matrix, rows)

    def priors(self, rows: Rows) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Each class's probability for each row, and its logarithm."""
        # Not by BLAS, which would round a row differently in another batch.
        logs = np.einsum("ct,tn->cn", self.coefficients, self.matrix(rows))
        by_class = logs.reshape(len(logs) // self.n_starts, self.n_starts * len(rows))
        by_class -= by_class.max(axis=0)
        totals = (odds := np.exp(by_class)).sum(axis=0)
        by_class -= np.log(totals)
        return np.divide(odds, totals, out=odds).reshape(logs.shape), by_class.reshape(logs.shape)

    def score(self, rows: Rows, costs: NDArray) -> None:
        costs -= self.priors(rows)[1]

    def e_step(self, rows: Rows, costs: NDArray) -> Callable[[Shares], NDArray[np.float64]]:
        priors, logs = self.priors(rows)
        costs -= logs
        return partial(self._statistics, rows, priors)

    def statistics(self, rows: Rows, shares: Shares) -> NDArray[np.float64]:
        is_fitted = len(shares) == len(self.coefficients)
        return self._statistics(
            rows, self.priors(rows)[0] if is_fitted else self.n_starts / len(shares), shares
        )

    def _statistics(self, rows: Rows, priors: NDArray | float, shares: Shares) -> NDArray[np.float64]:
        """The gradient, and each class's part of the terms' cross-products."""
        x, k = self.matrix(rows), len(shares) // self.n_starts
        products = np.tile(((x * rows.weights) @ x.T).ravel() / k, (len(shares), 1))
        return np.hstack([(shares - priors * rows.weights) @ x.T, products])

    def update(self, statistics: NDArray[np.float64], clusters: Clusters) -> Self:
        """One step under Böhning's (1992) bound on the Hessian, which cannot lower the likelihood."""
        n_terms, k = len(self.design), len(statistics) // self.n_starts
        bound = statistics[0, n_terms:].reshape(n_terms, n_terms) * k / 2
        steps = np.linalg.solve(bound + 1e-9 * bound[0, 0] * np.eye(n_terms), statistics[:, :n_terms].T).T
        return replace(
            self, coefficients=steps + (self.coefficients if len(self.coefficients) == len(steps) else 0)
        )

    def take(self, clusters: NDArray[np.integer]) -> Self:
        return replace(self, coefficients=self.coefficients[clusters])

    @property
    def n_parameters(self) -> float:
        """The mixture counts the intercepts, as its proportions."""
        return (len(self.coefficients) - 1) * (len(self.design) - 1)

    def draw(self, cluster: int, rng: np.random.Generator, out: Rows) -> None:
        """Covariates are given, and the model says nothing of how they are spread."""

    def column_costs(self, rows: Rows, out: NDArray[np.float32]) -> None:
        terms = zip(self.design.sources, self.coefficients.T[1:], self.matrix(rows)[1:], strict=True)
        for source, slopes, values in terms:
            out[source] -= np.outer(slopes, values)

    def state(self) -> dict[str, Any]:
        return vars(self.design) | {"coefficients": self.coefficients}

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Self:
        design = Design.restore(schema, state)
        return cls(design, state["coefficients"].array(np.float64, (n_clusters, len(design)), -1e9, 1e9))


def log_sum(logs: NDArray[np.float64]) -> NDArray[np.float64]:
    """The logarithm of the sum over the first axis."""
    highest = logs.max(axis=0)
    return highest + np.log(np.exp(logs - highest).sum(axis=0))


def logit_information(x: NDArray, probabilities: NDArray, weights: NDArray) -> NDArray[np.float64]:
    """The covariance of class indicators times terms, summed over rows: shape (k, n_terms, k, n_terms)."""
    k = len(probabilities)
    spread = (probabilities[:, None] * x).reshape(k * len(x), x.shape[1])
    weighted = spread * weights
    information = -(weighted @ spread.T).reshape(k, len(x), k, len(x))
    information[np.arange(k), :, np.arange(k)] += (weighted @ x.T).reshape(k, len(x), len(x))
    return information


def unbounded_part(covariance: NDArray[np.float64]) -> NDArray[np.float64]:
    """Where a term rules a class out, no row has a score, and a sandwich alone would claim certainty."""
    side = round(covariance.size**0.5)
    variances, axes = np.linalg.eigh(np.nan_to_num(covariance.reshape(side, side)))
    return ((axes * variances * (variances > UNBOUNDED)) @ axes.T).reshape(covariance.shape)


def _cells(j: int, rows: Rows) -> NDArray[np.float64]:
    """A used column's codes or numbers, with NaN for a blank."""
    if j >= len(rows.codes):
        return rows.numbers[j - len(rows.codes)].astype(np.float64)
    return np.where(rows.codes[j], rows.codes[j], np.nan)


def _blank_together(columns: list[int], rows: Rows) -> NDArray[np.float64]:
    """For each pair of used columns, the rows with any weight in which both are blank."""
    is_blank = np.array([np.isnan(_cells(j, rows)) & (rows.weights > 0) for j in columns], np.float64)
    return is_blank @ is_blank.T


def _independent(products: NDArray[np.float64]) -> Iterator[bool]:
    """From some terms' cross-products, whether each is more than a combination of the earlier ones."""
    rest = products.copy()
    for j in range(len(rest)):
        if is_new := bool(rest[j, j] > 1e-10 * products[j, j]):
            rest -= np.outer(rest[j], rest[j] / rest[j, j])
        yield is_new


def _n_rows(sources: NDArray, codes: NDArray, is_survey: bool, rows: Rows) -> NDArray[np.float64]:
    values = _values(sources, codes, rows)
    counts = np.sign(rows.weights) if is_survey else rows.weights
    return np.where(codes[:, None] == NUMBER, values == values, values == 1) @ counts


def _values(sources: NDArray[np.int64], codes: NDArray[np.int64], rows: Rows) -> NDArray[np.float64]:
    values = np.empty((len(sources), len(rows)))
    for out, j, code in zip(values, sources.tolist(), codes.tolist(), strict=True):
        cells = _cells(j, rows)
        if code == NUMBER:
            out[:] = cells
        else:
            out[:] = np.isnan(cells) if code == BLANK else np.where(np.isnan(cells), np.nan, cells == code)
    return values
