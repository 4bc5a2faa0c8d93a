"""Points for each answer and cluster, such that a row's highest total is its cluster.

The points are the coefficients of a multinomial logistic regression. A Gaussian prior shrinks rare answers
toward zero, and makes the points of ordered answers lie on a smooth curve.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import optimize

from .design import Design

_PRIOR_SPREAD = 1.5  # in log odds
_LEAST_LOSS = 0.2  # a row; the tolerance is relative, and would else polish a perfect fit for ever
_N_TRIED = 3  # fitting every question at every step takes four times as long, and chooses no better


@dataclass(frozen=True, eq=False)
class Examples:
    """Labelled rows, as the answers that they gave."""

    answers: NDArray[np.integer]
    """Shape (n_items, n_rows)."""
    labels: NDArray[np.integer]
    weights: NDArray[np.float64]

    def weighted(self, weights: NDArray) -> "Examples":
        kept = np.flatnonzero(weights)
        return Examples(self.answers[:, kept], self.labels[kept], weights[kept])

    def __add__(self, other: "Examples") -> "Examples":
        return Examples(
            np.hstack([self.answers, other.answers]),
            np.hstack([self.labels, other.labels]),
            np.hstack([self.weights, other.weights]),
        )


@dataclass(frozen=True, eq=False)
class Points:
    start: NDArray
    """What each cluster begins with."""
    tables: dict[int, NDArray]
    """For each item in use, shape (1 + n_answers, n_clusters). The first line is for a blank."""

    def totals(self, answers: NDArray) -> NDArray:
        totals = np.tile(self.start, (answers.shape[1], 1))
        for item, table in self.tables.items():
            totals += table.take(answers[item], axis=0)
        return totals

    def labels(self, answers: NDArray) -> NDArray[np.int32]:
        """The first cluster wins a tie."""
        return self.totals(answers).argmax(axis=1).astype(np.int32)

    def rounded(self, scale: float) -> "Points":
        """Whole numbers, which add up alike in any program. A blank earns none."""
        start = self.start + sum(table[0] for table in self.tables.values())
        tables = {item: np.rint(scale * (t - t[0])).astype(np.int64) for item, t in self.tables.items()}
        return Points(np.rint(scale * start).astype(np.int64), tables)


def prior_of(n_answers: int, places: NDArray | None) -> NDArray[np.float64]:
    """The covariance of an item's points, the blank's first. On a scale it is a line, a bend and steps."""
    prior = np.eye(n_answers + 1)
    if places is not None and n_answers > 2:
        scores = (places - places.mean()) / (places.std() or 1)
        ranks = np.linspace(-1.7, 1.7, n_answers)
        curve = np.exp(-((ranks[:, None] - ranks) ** 2) / 2) + np.exp(-np.abs(ranks[:, None] - ranks)) / 4
        prior[1:, 1:] = np.outer(scores, scores) + curve
    return _PRIOR_SPREAD**2 * prior


@dataclass(frozen=True, eq=False)
class Regression:
    """The examples in terms that are independent under the prior and nearly so in the data.

    That lets a quasi-Newton fit finish in a few steps, and lets each term be judged on its own.
    """

    examples: Examples
    n_clusters: int
    bases: list[NDArray[np.float64]]
    """For each item, the points of its answers for each term: shape (1 + n_answers, n_terms)."""

    @classmethod
    def of(cls, examples: Examples, priors: Sequence[NDArray], n_clusters: int) -> Self:
        bases = []
        for answers, prior in zip(examples.answers, priors, strict=True):
            variances, axes = np.linalg.eigh(prior)
            basis = (axes * np.sqrt(variances.clip(0)))[:, variances > 1e-9]
            counts = np.bincount(answers, examples.weights, len(prior))
            basis -= counts @ basis / counts.sum()
            information, axes = np.linalg.eigh(basis.T * counts @ basis)
            bases.append(basis @ axes[:, information > 1e-6])
        return cls(examples, n_clusters, bases)

    def fit(self, items: Sequence[int], earlier: "Fit | None" = None) -> "Fit":
        """The most probable points for these items. The items of `earlier` must be the first of them."""
        weights, k = self.examples.weights, self.n_clusters
        design = Design.of(self.examples.answers[list(items)], [self.bases[item] for item in items])
        first = np.zeros((design.basis.shape[1], k))
        if earlier:
            first[: len(earlier.terms)] = earlier.terms
        penalty = np.append(1e-2, np.ones(len(first) - 1))[:, None]
        steps = 1 / np.sqrt(self._curvature(design, self._chances(design.totals(first))[0]) + penalty)

        def loss(scaled: NDArray) -> tuple[float, NDArray]:
            terms = scaled.reshape(steps.shape) * steps
            chances, surprise = self._chances(design.totals(terms))
            slopes = self._slopes(design, chances) + penalty * terms
            total = ((surprise + _LEAST_LOSS) * weights).sum() + (penalty * terms**2).sum() / 2
            return total, (slopes * steps).ravel()

        found = optimize.minimize(
            loss, (first / steps).ravel(), jac=True, method="L-BFGS-B", options={"ftol": 1e-4, "maxiter": 300}
        )
        terms = found.x.reshape(steps.shape) * steps
        ends = np.cumsum([1, *(len(self.bases[item]) for item in items)])
        start, *tables = np.split(design.basis @ terms, ends[:-1])
        return Fit(Points(start[0], dict(zip(items, tables, strict=True))), terms, found.fun)

    def gains(self, points: Points) -> NDArray:
        """What each item would add to the log evidence, by one Newton step and Laplace's approximation."""
        chances = self._chances(points.totals(self.examples.answers).T.copy())[0]
        slopes, curvature = (each(self._everything, chances) for each in (self._slopes, self._curvature))
        of_terms = (slopes**2 / (1 + curvature) - np.log1p(curvature)).sum(axis=1)[1:] / 2
        owners = np.repeat(np.arange(len(self.bases)), [basis.shape[1] for basis in self.bases])
        return np.bincount(owners, of_terms, len(self.bases))

    @cached_property
    def _truth(self) -> NDArray[np.float64]:
        return (np.arange(self.n_clusters)[:, None] == self.examples.labels).astype(float)

    @cached_property
    def _true_cells(self) -> NDArray[np.intp]:
        labels = self.examples.labels
        return np.ravel_multi_index((labels, np.arange(len(labels))), self._truth.shape)

    @cached_property
    def _everything(self) -> Design:
        return Design.of(self.examples.answers, self.bases)

    def _chances(self, totals: NDArray) -> tuple[NDArray, NDArray]:
        """Each cluster's probability, and minus the log of the true one's.

        `totals` has the shape (n_clusters, n_rows), and is overwritten.
        """
        totals -= totals.max(axis=0)
        own = totals.take(self._true_cells)
        sums = np.exp(totals, out=totals).sum(axis=0)
        return np.divide(totals, sums, out=totals), np.log(sums) - own

    def _slopes(self, design: Design, chances: NDArray) -> NDArray:
        return design.sums((chances - self._truth) * self.examples.weights)

    def _curvature(self, design: Design, chances: NDArray) -> NDArray:
        return design.sums_of_squares(chances * (1 - chances) * self.examples.weights)


@dataclass(frozen=True, eq=False)
class Fit:
    points: Points
    terms: NDArray[np.float64]
    loss: float


def forward_selection(
    regression: Regression, questions: Sequence[Sequence[int]], sizes: Sequence[int]
) -> Iterator[Points]:
    """The points of the best questions, for each of the rising `sizes`. A question is some items."""
    chosen: list[int] = []
    fit = regression.fit([])
    for size in sizes:
        gains = regression.gains(fit.points)
        ranked = sorted(
            set(range(len(questions))) - set(chosen), key=lambda q: (-gains[list(questions[q])].sum(), q)
        )
        n_new = size - len(chosen)
        options = [[*chosen, q] for q in ranked[:_N_TRIED]] if n_new == 1 else [chosen + ranked[:n_new]]
        fits = [regression.fit([item for q in option for item in questions[q]], fit) for option in options]
        chosen, fit = min(zip(options, fits, strict=True), key=lambda pair: pair[1].loss)
        yield fit.points
