"""A mixture of independent indicators, whose parameters can be read and set as one array."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ..._kernels.latent import subtract_cells
from ..._table import Rows
from ..mixture import Mixture
from ..mixture.families import Categorical, Family
from ..mixture.families.base import Costs
from .membership import Membership, log_sum
from .normal import Normal

LEAST_PROBABILITY = 1e-30


class Blocks(NamedTuple):
    """The parts of an array whose last axis runs over one class's parameters."""

    membership: NDArray
    """The logit's coefficients. Without covariates there is only the log of the class's share."""
    cells: NDArray
    """The log-probabilities of the levels, in the cells of `Coding`."""
    means: NDArray
    log_variances: NDArray


@dataclass(frozen=True, eq=False)
class LatentClasses(Mixture):
    """It has at most one family of each kind, and no smoothing."""

    @cached_property
    def categorical(self) -> Categorical | None:
        return next(iter(self.of_type(Categorical)), None)

    @cached_property
    def normal(self) -> Normal | None:
        return next(iter(self.of_type(Normal)), None)

    @cached_property
    def membership(self) -> Membership | None:
        return next(iter(self.of_type(Membership)), None)

    @cached_property
    def parameters(self) -> NDArray[np.float64]:
        """A line of `Blocks` for each class."""
        blocks = [self.membership.coefficients if self.membership else np.log(self.proportions)[:, None]]
        blocks += [np.log(self.categorical.factors)] if self.categorical else []
        blocks += [self.normal.means, np.log(self.normal.variances)] if self.normal else []
        return np.hstack(blocks)

    def blocks(self, array: NDArray) -> Blocks:
        a = len(self.membership.design) if self.membership else 1
        b = a + (len(self.categorical.cells) if self.categorical else 0)
        c = (b + array.shape[-1]) // 2
        return Blocks(array[..., :a], array[..., a:b], array[..., b:c], array[..., c:])

    def with_parameters(self, parameters: NDArray[np.float64], n_starts: int = 1) -> Self:
        """Probabilities are brought to add up to 1. Of several starts, the classes take turns."""
        blocks, families = self.blocks(parameters), list[Family]()
        if family := self.categorical:
            odds, coding = np.exp(blocks.cells.clip(-100, 100)), family.coding
            odds[:, coding.starts[:-1]] = 0
            odds /= np.add.reduceat(odds, coding.starts[:-1], axis=1)[:, coding.owners]
            odds[:, coding.starts[:-1]] = 1
            forests = family.forests.none(len(odds))
            families.append(replace(family, factors=np.maximum(odds, LEAST_PROBABILITY), forests=forests))
        if self.normal:
            families.append(replace(self.normal.moved_to(*blocks[2:]), n_starts=n_starts))
        if self.membership:
            families.append(replace(self.membership, coefficients=blocks.membership, n_starts=n_starts))
        logits = blocks.membership[:, 0].reshape(-1, n_starts)
        proportions = np.exp(logits - log_sum(logits)).ravel().clip(LEAST_PROBABILITY)
        return type(self)(self.schema, tuple(families), 0.0, proportions, self.widths)

    def priors(self, rows: Rows) -> NDArray[np.float64]:
        """Each class's probability before the indicators are seen, shape (n_classes, n_rows)."""
        if self.membership:
            return self.membership.priors(rows)[0]
        return np.repeat(self.proportions[:, None], len(rows), axis=1)

    def exactly(self, rows: Rows) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """In double precision: each row's log-likelihood, and the posteriors, shape (n_classes, n_rows)."""
        costs = np.zeros((len(self), len(rows))) - (
            0 if self.membership else np.log(self.proportions)[:, None]
        )
        if family := self.categorical:
            subtract_cells(family.codes(rows), family.coding.starts, np.log(family.factors), costs)
        if self.normal:
            self.normal.score(rows, costs)
        if self.membership:
            self.membership.score(rows, costs)
        log_likelihoods = log_sum(-costs)
        return log_likelihoods, np.exp(-costs - log_likelihoods)

    def _prior_costs(self, rows: Rows) -> Costs:
        return np.zeros((len(self), len(rows)), np.float32) if self.membership else super()._prior_costs(rows)
