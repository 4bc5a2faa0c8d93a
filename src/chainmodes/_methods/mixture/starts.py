"""Partitions for EM to start from. They come from distances, which mean something before any cluster does."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ..._table import Rows
from ..centres import Labels
from ..starts import Rng, draw
from .families import Categorical, Gaussian, Ratings
from .model import Mixture, as_odds
from .projection import principal_axes, standardised

Start = Callable[[int, Rng], Labels]
Space = NDArray[np.float32]
"""The rows as points, shape (n_rows, n_axes)."""

_NEIGHBOURHOOD = (0.15, 0.5)  # the least and the greatest share of rows


@dataclass(frozen=True, eq=False)
class Partitions:
    weights: NDArray[np.float64]
    spaces: list[Space]
    """All columns; then with the numbers decorrelated, which shows what a common factor hides; then the
    categories alone."""

    @classmethod
    def of(cls, mixture: Mixture, rows: Rows, most_clusters: int) -> Self:
        n_axes, nothing = min(max(12, most_clusters + 2), 60), np.zeros((1, len(rows)), np.float32)
        levels = np.vstack(
            [nothing, *(_level_scores(family, rows, n_axes) for family in mixture.of_type(Categorical))]
        )
        numbers = [
            family.points(rows).values * (family.weight / 2) ** 0.5 for family in mixture.of_type(Gaussian)
        ]
        numbers += [_item_scores(family, rows) for family in mixture.of_type(Ratings)]
        spaces = [np.vstack([levels, *numbers])]
        if numbers:
            turned = [_turned(block, rows.weights) for block in numbers]
            spaces += [np.vstack([levels, *blocks]) for blocks in zip(*turned, strict=True)]
            spaces += [levels] * (len(levels) > 1)
        return cls(rows.weights, [np.ascontiguousarray(space.T, np.float32) for space in spaces])

    @cached_property
    def _weights(self) -> NDArray[np.float32]:
        return self.weights.astype(np.float32)

    def compact(self) -> list[Start]:
        return [partial(self.k_means, space, 5) for space in self.spaces]

    def starts(self) -> list[Start]:
        return [*self.compact(), partial(self.k_means, self.spaces[0], 0), self.random]

    def k_means(self, space: Space, n_steps: int, k: int, rng: Rng) -> Labels:
        """With no steps, rows gather round seeds that lie far apart, which gives small clusters a chance."""
        centres, places = self._seeds(space, k, rng), np.arange(k, dtype=np.int32)[:, None]
        for step in range(n_steps + 1):
            labels = as_odds(np.einsum("ij,ij->i", centres, centres)[:, None] / 2 - centres @ space.T)[0]
            if step < n_steps:
                shares = (labels == places) * self._weights
                centres = (shares @ space + 1e-6 * centres) / (shares.sum(axis=1, keepdims=True) + 1e-6)
        return labels

    def random(self, k: int, rng: Rng) -> Labels:
        """Free of any notion of distance, so that the model alone decides."""
        return rng.permutation(len(self.weights)).astype(np.int32) % k

    def local(self, k: int, rng: Rng) -> Labels:
        """Neighbourhoods, in which associations show that cancel out in the whole table."""
        labels = np.zeros(len(self.weights), np.int32)
        for cluster in range(1, k):
            labels[self.neighbours(np.arange(len(labels)), rng)] = cluster
        return labels

    def neighbours(self, among: NDArray[np.intp], rng: Rng) -> NDArray[np.intp]:
        """A row drawn from `among`, and some of the others that lie nearest to it."""
        points = self.spaces[rng.integers(min(len(self.spaces), 2))][among]
        gaps = points - points[draw(self.weights[among], rng)]
        size = 1 + int((len(among) - 1) * rng.uniform(*_NEIGHBOURHOOD))
        return among[np.argsort(np.einsum("ij,ij->i", gaps, gaps))[:size]]

    def _seeds(self, space: Space, k: int, rng: Rng) -> Space:
        """Greedy k-means++ (Arthur and Vassilvitskii, 2007)."""
        squares, weights = np.einsum("ij,ij->i", space, space), self._weights
        chosen: list[int] = []
        nearest = np.full(len(space), 1e9, np.float32)
        for _ in range(k):
            candidates = draw(weights * (nearest + 1e-9), rng, 2 + int(np.log(k)) if chosen else 1)
            outcomes = (squares[candidates, None] + squares - 2 * space[candidates] @ space.T).clip(
                0, nearest
            )
            best = (outcomes * weights).sum(axis=1).argmin()
            chosen.append(candidates[best])
            nearest = outcomes[best]
        return space[chosen]


def _level_scores(family: Categorical, rows: Rows, n_axes: int) -> NDArray[np.float32]:
    """The rows on the principal axes of their one-hot levels. A blank lies at its column's mean."""
    coding, weights = family.coding, rows.weights.astype(np.float32)
    bundles = (Categorical.unfitted(coding, family.weights) if len(family.pairs) else family).bundles(rows)
    counts = bundles.count(weights[None])[0]
    shares = counts / (np.bincount(coding.groups, counts)[coding.groups] + 1e-300)
    scale = np.sqrt(family.weights)[coding.owners]
    order = np.argsort(coding.groups, kind="stable")
    _, firsts, group_of = np.unique(coding.groups, return_index=True, return_inverse=True)
    firsts = np.searchsorted(group_of[order], np.arange(len(firsts)))

    def in_group(values: NDArray) -> NDArray:
        return np.add.reduceat(values[:, order], firsts, axis=1)[:, group_of]

    def project(lines: NDArray) -> NDArray[np.float32]:
        scores = np.zeros((len(lines), len(rows)), np.float32)
        bundles.score((lines - in_group(lines * shares)) * scale, scores)
        return scores

    def scatter(lines: NDArray) -> NDArray:
        sums = bundles.count(project(lines) * weights)
        return (sums - in_group(sums) * shares) * scale

    return project(principal_axes(scatter, len(counts), n_axes)[1])


def _item_scores(family: Ratings, rows: Rows) -> NDArray[np.float32]:
    scores = np.nan_to_num(standardised(family.battery.ratings(rows), rows.weights)[0])
    return (scores * (family.weight / 2) ** 0.5).astype(np.float32)


def _turned(numbers: NDArray[np.float32], weights: NDArray) -> tuple[NDArray, NDArray]:
    """The numbers without their first principal axis, and decorrelated. Both keep the total variance."""
    variances, axes = np.linalg.eigh((numbers * (weights / weights.sum())) @ numbers.T)
    scores, shares = axes.T @ numbers, variances.clip(0) / (variances.sum() + 1e-30)
    return scores[:-1] / np.sqrt(shares[:-1].sum() + 1e-3), scores / np.sqrt(shares * len(shares) + 2e-3)[
        :, None
    ]
