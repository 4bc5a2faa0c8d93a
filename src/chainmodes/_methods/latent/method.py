"""The settings of a latent class analysis, and its way from a table to the maximum of the likelihood."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from numbers import Real
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from ... import _progress
from ..._errors import InputError
from ..._saved import Saved
from ..._table import ColumnOptions, Schema, Table, find_columns
from ..loop import Run
from ..method import Method, check_total_count
from ..mixture.families import Categorical, Family
from ..mixture.families.coding import Coded, Coding
from .ascent import ascend
from .classes import LatentClasses
from .estimates import Estimates, degrees_of_freedom, estimates_of
from .likelihood import MOST_PARAMETERS, Likelihood, log_likelihood
from .membership import Design, Membership
from .newton import maximise
from .normal import Normal, Numbers
from .search import best_of_starts

TOLERANCE = 1e-5
MAX_ITER = 5000


@dataclass(frozen=True, eq=False)
class Solution(LatentClasses):
    """Classes that carry their estimates, until their parameters change."""

    estimates: Estimates | None = None

    def take(self, clusters: NDArray[np.integer]) -> Self:
        estimates = self.estimates.take(clusters) if self.estimates and len(clusters) == len(self) else None
        return replace(super().take(clusters), estimates=estimates)

    def concluded(self, table: Table) -> Self:
        """A refit, or the loss of a class that was no row's likeliest, has left the maximum."""
        solution = self if self.estimates else self.maximised(table, MAX_ITER, TOLERANCE)
        return solution if solution.typical else solution.final_pass(table)[0]

    def maximised(self, table: Table, max_iter: int, tolerance: float, is_near: bool = False) -> Self:
        """EM on all rows unless it `is_near` its end, and then Newton's method."""
        classes: Any = self
        parts, quadratic = table.distinct, None
        is_large = self.n_parameters > MOST_PARAMETERS
        _progress.report("Maximising the likelihood")
        if is_large or not is_near:
            ascent = ascend(self, self.parameters[:, None], parts, max_iter, tolerance)
            classes, is_converged = self.with_parameters(ascent.points[:, 0]), ascent.has_stalled
        if not is_large:
            classes, quadratic, is_converged = maximise(
                classes,
                lambda point: Likelihood(point, table.weight).quadratic(parts),
                partial(log_likelihood, parts),
                tolerance,
                max_iter,
            )
        estimates = estimates_of(classes, table, quadratic, is_converged)
        proportions = estimates.shares.clip(1e-300) if self.membership else classes.proportions
        return replace(classes, proportions=proportions, estimates=estimates)

    @property
    def figures(self) -> Estimates:
        assert self.estimates
        return self.estimates

    def cautions(self) -> Iterator[str]:
        """Reasons not to publish this fit."""
        if not self.figures.is_converged:
            yield "The fit has not converged to the maximum. Raise max_iter, or fit fewer classes."
        if not self.figures.is_identified:
            freedom = degrees_of_freedom(self)
            cause = (
                f"it has {self.n_parameters} parameters, and the answers can settle only "
                f"{self.n_parameters + freedom:.0f}"
                if freedom < 0
                else "other values of its parameters fit the rows as well"
            )
            remedy = "Fit fewer classes" + ", or leave out a covariate" * bool(self.membership)
            yield (
                f"The {len(self)}-class model is not identified: {cause}. "
                f"It has no standard errors. {remedy}."
            )

    def state(self) -> dict[str, Any]:
        return super().state() | {"estimates": self.figures.state()}

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Self:
        classes = super().restore(schema, n_clusters, state)
        known = tuple(filter(None, (classes.categorical, classes.normal, classes.membership)))
        is_plain = not classes.categorical or not len(classes.categorical.pairs)
        state["families"].require(is_plain and classes.families == known, "are not those of latent classes")
        return replace(classes, estimates=Estimates.restore(classes, state["estimates"]))


@dataclass(frozen=True)
class LatentMethod(Method):
    name = "lca"

    n_clusters: int = 2
    max_iter: int = MAX_ITER
    covariates: Any = None
    tol: float = TOLERANCE

    def __post_init__(self) -> None:
        super().__post_init__()
        if not (isinstance(self.tol, Real) and 0 < float(self.tol) < np.inf):
            raise InputError(f"tol must be a positive number; got {self.tol!r}.")

    @property
    def n_starts(self) -> int | None:
        return None if self.n_init == "auto" else int(self.n_init)

    def reading(self, options: ColumnOptions) -> ColumnOptions:
        """Covariates are read whatever `use` says, and a row counts however little it answered."""
        use = None if options.use is None else [*as_list(options.use), *as_list(self.covariates)]
        return replace(options, use=use, keeps_sparse_rows=True)

    def unfitted(self, table: Table) -> Solution:
        """Every used column that is no covariate is an indicator, with all the levels that any row has."""
        schema, weights = table.schema, table.schema.weights_of(self.column_weights)
        if not np.isin(weights, (0, 1)).all():
            raise InputError(
                "column_weights must be 0 or 1 here, since a likelihood counts each answer once."
            )
        check_total_count(table)
        covariates = used_among(schema, self.covariates, "covariate")
        indicators = [j for j in np.flatnonzero(weights).tolist() if j not in covariates]
        if not indicators:
            raise InputError("Every fitted column is a covariate. Latent classes need indicators too.")
        families: list[Family] = []
        seen = {j: table.level_weights[j][1:] > 0 for j in indicators if j < len(schema.categorical)}
        if coded := [Coded(j, np.append(0, each.cumsum() * each)) for j, each in seen.items() if each.any()]:
            families.append(Categorical.unfitted(Coding(tuple(coded)), np.ones(len(coded))))
        if numeric := [j for j in indicators if j not in seen]:
            families.append(Normal.unfitted(schema, Numbers.of(numeric, table.sample)))
        if covariates:
            families.append(Membership.unfitted(Design.of(table, covariates)))
        return Solution.unfitted(schema, families, 0.0)

    def solve(self, table: Table, rng: np.random.Generator) -> tuple[Solution, int]:
        """The maximum, and the passes of EM that led to it."""
        k = min(self.n_clusters, len(table.sample))
        found = best_of_starts(self.unfitted(table), table, k, self.n_starts, self.max_iter, rng)
        best: Any = found.classes
        solution = best.maximised(table, self.max_iter, self.tol, is_near=table.is_small)
        estimates = replace(solution.figures, n_starts=found.n_starts, n_best=found.n_best)
        return replace(solution, estimates=estimates), found.n_iter

    def fit(self, table: Table, rng: np.random.Generator) -> Run[Solution]:
        solution, n_iter = self.solve(table, rng)
        sizes = solution.figures.classification.sum(axis=0)
        order = np.argsort(-sizes.round(6), kind="stable")
        solution, counted = solution.take(order).final_pass(table)
        return Run(solution, replace(counted, cost=-solution.figures.log_likelihood), n_iter)

    @classmethod
    def restore(cls, schema: Schema, n_clusters: int, state: Saved) -> Solution:
        return Solution.restore(schema, n_clusters, state)


def as_list(columns: Any) -> list[Any]:
    return [] if columns is None else [columns] if isinstance(columns, str | int) else list(columns)


def used_among(schema: Schema, wanted: Any, role: str) -> list[int]:
    """The positions of the used columns that are read from these of the user's, in the order given."""
    positions: list[int] = []
    for name in find_columns(as_list(wanted), schema.names):
        if not (own := [j for j, column in enumerate(schema.used) if name in column.inputs]):
            reason = next(column.reason for column in schema.columns if column.name == name)
            raise InputError(
                f"Column {name!r} cannot be a {role}: it {reason or 'is left out'}. Give it a kind."
            )
        positions += own
    return list(dict.fromkeys(positions))
