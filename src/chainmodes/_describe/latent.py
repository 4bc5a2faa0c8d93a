"""The tables of a latent class analysis, as data."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from itertools import product
from math import erfc
from typing import Any, Self, cast

import numpy as np

from .._errors import InputError
from .._methods.latent import Solution
from .._methods.latent.answered import answered
from .._methods.latent.comparison import Criteria
from .._methods.latent.membership import BLANK, NUMBER, UNBOUNDED
from .._methods.latent.method import used_among
from .._methods.latent.rates import Assignment, Rates
from .._methods.latent.three_step import Logit, logit_of, outcome_of
from .._methods.mixture import Mixture
from .._model import Model
from .._model.reading import as_fitted
from .._table import Column, Kind, Name, Schema, Table, write_frame
from .._wording import listed, shortened, width
from .titles import Title, titles_of
from .traits import FEWEST_SHARED

_Z = 1.959964  # of a 95% interval
_YEAR = 365.25 * 86_400_000  # in the milliseconds of a date


@dataclass(frozen=True, eq=False)
class Exhibit:
    """A tidy table. A figure that does not exist is None."""

    key: str
    title: str
    note: str
    header: tuple[str, ...]
    rows: list[tuple[Any, ...]]
    n_rows: Sequence[float] | None = None
    """For each line that names a level, how many real rows have it."""
    columns: Sequence[Column] = ()
    """Those that its lines may name."""

    def brief(self, name: Name, most: int) -> str:
        """A column's name; or, if that is too long, the part of its question that tells it from others."""
        if width(str(name)) > most and name in self._titles:
            return self._titles[name].text(most)
        return shortened(name, most)

    @cached_property
    def _titles(self) -> dict[Name, Title]:
        return titles_of(self.columns)

    def records(self) -> list[dict[str, Any]]:
        return [dict(zip(self.header, map(_plain, row), strict=True)) for row in self.rows]

    def frame(self, library: str) -> Any:
        """An array has no names, so it gets a pandas frame."""
        records = self.records()
        columns: dict[Name, list[Any]] = {name: [record[name] for record in records] for name in self.header}
        if library in ("numpy", "pandas"):  # whose floats have no None
            for name, cell in zip(self.header, self.rows[0] if self.rows else (), strict=False):
                if isinstance(cell, float) and name != "level":
                    columns[name] = [np.nan if value is None else value for value in columns[name]]
        return write_frame(columns, "pandas" if library == "numpy" else library)

    def shareable(self) -> Self:
        """Without the levels that only a few rows have."""
        if self.n_rows is None or min(self.n_rows, default=np.inf) >= FEWEST_SHARED:
            return self
        rows = [row for row, n in zip(self.rows, self.n_rows, strict=True) if n >= FEWEST_SHARED]
        note = f"{self.note} Levels that fewer than {FEWEST_SHARED} rows have are left out."
        return replace(self, rows=rows, note=note, n_rows=None)


def exhibits_of(model: Model, compared: Sequence[Criteria] = ()) -> list[Exhibit]:
    """All the tables of a model of latent classes that have any lines; none for another model."""
    if not isinstance(solution := model.centres, Solution):
        return []
    tables = [fit_table(compared or [Criteria.of(solution)]), shares(solution), probabilities(solution)]
    tables += [means(solution), odds_ratios(solution), classification(solution), residuals(solution)]
    return [table for table in tables if table.rows]


def sheets_of(exhibits: Sequence[Exhibit]) -> list[tuple[str, str, Any]]:
    """A title, a note and a frame for each, for a workbook that may be sent on."""
    return [(each.title, each.note, each.frame("polars")) for each in map(Exhibit.shareable, exhibits)]


def choice_of(fits: Exhibit) -> Iterator[str]:
    """Why this number of classes, if several were weighed."""
    if len(lines := fits.records()) > 1:
        best = min(lines, key=lambda line: line["bic"])
        more = " It is the largest that was tried, and a larger may be better." * (best is lines[-1])
        yield f"The {best['k']}-class model has the least BIC.{more}"


def fit_remarks(solution: Solution) -> Iterator[str]:
    """How the estimates came about."""
    figures, schema = solution.figures, solution.schema
    if figures.n_starts > 1:
        found = f"{figures.n_best} of {figures.n_starts} starts reached the best log-likelihood"
        yield found + (", so a higher one may exist. Try more starts." if figures.n_best == 1 else ".")
    if solution.normal:
        names = listed(schema.used[j].name for j in solution.normal.numbers.sources)
        yield (
            f"Numeric indicators ({names}) are taken as normal within each class, with one variance for all "
            "classes. To take one as categories, give it the kind nominal."
        )
    if figures.is_sandwich:
        yield (
            f"Survey weights are scaled to their effective size of {figures.n_observations:,.0f}, which the "
            "log-likelihood and the criteria use. Standard errors are sandwich estimates."
        )
    if figures.is_identified and np.isnan(figures.errors).all():
        yield f"With {solution.n_parameters:,} parameters, the model is too large for standard errors."


def fit_table(lines: Sequence[Criteria]) -> Exhibit:
    n_kept = len(Criteria._fields) - all(np.isnan(line.bootstrap_p) for line in lines)
    note = "Lower criteria are better. Entropy is 1 where every row's class is certain."
    return Exhibit("fit", "Model fit", note, Criteria._fields[:n_kept], [line[:n_kept] for line in lines])


def shares(solution: Solution) -> Exhibit:
    figures = solution.figures
    assigned = figures.classification.sum(axis=0) / figures.n_observations
    rows = list(zip(range(len(solution)), figures.shares, figures.errors[:, 0], assigned, strict=True))
    note = "A share is the model's estimate. Assigned is the share of rows whose likeliest class it is."
    return Exhibit("shares", "Class shares", note, ("cluster", "share", "se", "assigned"), rows)


def probabilities(solution: Solution) -> Exhibit:
    rows, n_rows, errors = [], [], solution.blocks(solution.figures.errors).cells
    if family := solution.categorical:
        for j in _in_table_order(solution.schema, [coded.source for coded in family.coding.columns]):
            coded = family.coding.columns[j]
            column = solution.schema.used[coded.source]
            for cell, level in enumerate(
                column.decode_codes(coded.first_cells[1:]), family.coding.starts[j] + 1
            ):
                for c, chance in enumerate(family.factors[:, cell].round(12)):
                    rows.append((column.name, level, c, chance, errors[c, cell]))
                    n_rows.append(solution.figures.n_rows[cell])
    note = "The probability of each answer in each class. An estimate of 0 or 1 has no standard error."
    header = ("column", "level", "cluster", "probability", "se")
    return Exhibit(
        "probabilities", "Item-response probabilities", note, header, rows, n_rows, solution.schema.used
    )


def means(solution: Solution) -> Exhibit:
    rows, errors = [], solution.blocks(solution.figures.errors).means
    if normal := solution.normal:
        numbers, units = normal.numbers, normal.numbers.units(solution.schema)
        for j in _in_table_order(solution.schema, numbers.sources.tolist()):
            column = solution.schema.used[numbers.sources[j]]
            centre, deviation = (
                column.origin + numbers.centres[j] * column.unit,
                normal.variances[0, j] ** 0.5,
            )
            for c, mean in enumerate(normal.means[:, j]):
                figures = centre + mean * units[j], errors[c, j] * units[j], deviation * units[j]
                rows.append((_name(column), c, *_in_years(column, *figures)))
    note = "The mean of each number in each class, and the standard deviation that the classes share."
    return Exhibit(
        "means",
        "Class means",
        note,
        ("column", "cluster", "mean", "se", "sd"),
        rows,
        columns=solution.schema.used,
    )


def odds_ratios(solution: Solution, reference: int = 0) -> Exhibit:
    family, figures = solution.membership, solution.figures
    logit = Logit(family.design, family.coefficients, figures.covariance) if family else None
    return _logit_table("odds_ratios", "Covariates", logit, solution.schema, reference)


def classification(solution: Solution) -> Exhibit:
    counts, k = solution.figures.classification, len(solution)
    chances = counts / (counts.sum(axis=0) + 1e-300)
    rows = [
        (assigned, c, counts[c, assigned], chances[c, assigned]) for assigned, c in np.ndindex(k, k) if k > 1
    ]
    note = "Among the rows assigned to each class, the mean probability of truly being in each."
    return Exhibit(
        "classification", "Classification", note, ("assigned", "cluster", "rows", "probability"), rows
    )


def residuals(solution: Solution) -> Exhibit:
    values, rows = solution.figures.residuals, []
    if (family := solution.categorical) and len(values):
        names = [solution.schema.used[coded.source].name for coded in family.coding.columns]
        later, earlier = np.tril_indices(len(names), -1)
        rows = [(names[earlier[i]], names[later[i]], values[i]) for i in np.argsort(-values, kind="stable")]
    note = (
        "Pearson's χ² per degree of freedom for each pair of categories, largest first. A value well above 4 "
        "suggests that the pair goes together within classes, against the model."
    )
    return Exhibit(
        "residuals",
        "Bivariate residuals",
        note,
        ("column", "other", "residual"),
        rows,
        columns=solution.schema.used,
    )


def three_step_covariates(model: Model, table: Table, columns: Sequence[Name], reference: int = 0) -> Exhibit:
    """`table` holds these columns after the fitted ones."""
    logit = logit_of(_rates(model, table), _outside(model, table, columns, "covariate"))
    return _logit_table("three_step_odds_ratios", "Three-step covariates", logit, table.schema, reference)


def distal_outcomes(model: Model, table: Table, columns: Sequence[Name]) -> Exhibit:
    from scipy.special import chdtrc

    rates, rows, n_rows = _rates(model, table), [], []
    for j in _outside(model, table, columns, "distal outcome"):
        column, outcome = table.schema.used[j], outcome_of(rates, j)
        p_value = float(chdtrc(outcome.freedom, outcome.wald))
        for (at, level), c in product(enumerate(column.levels or [None]), range(len(outcome.means))):
            mean, error = outcome.means[c, at], outcome.errors[c, at]
            if column.kind.is_numeric:
                mean, error = _in_years(column, column.origin + mean * column.unit, error * column.unit)
            figures = mean + np.array([0, -_Z, _Z]) * error
            estimate, *bounds = figures.clip(0, 1) if column.levels else figures
            rows.append((_name(column), level, c, estimate, error, *bounds, p_value))
            n_rows.append(outcome.n_rows[at])
    note = (
        "Each number's mean and each level's share, allowing for rows that are assigned to the wrong class. "
        "The p-value is that of Wald's test that the classes do not differ in the column."
    )
    header = ("column", "level", "cluster", "estimate", "se", "lower", "upper", "p_value")
    return Exhibit("outcomes", "Distal outcomes", note, header, rows, n_rows, table.schema.used)


def _rates(model: Model, table: Table) -> Rates:
    fitted = partial(as_fitted, model.schema)
    return Rates(Assignment(cast(Mixture, model.centres), fitted), answered(table, fitted))


def _outside(model: Model, table: Table, columns: Sequence[Name], role: str) -> list[int]:
    if not (positions := used_among(table.schema, columns, role)):
        raise InputError(f"Name at least one column as a {role}.")
    weights = model.schema.weights_of(model.method.column_weights)
    fitted = {column.name for column, weight in zip(model.schema.used, weights, strict=True) if weight}
    if inside := [name for j in positions if (name := table.schema.used[j].name) in fitted]:
        raise InputError(
            f"The classes were fitted on {listed(inside)}, and a {role} must be left out of the fit."
        )
    return positions


def _logit_table(key: str, title: str, logit: Logit | None, schema: Schema, reference: int) -> Exhibit:
    header = ("cluster", "column", "level", "coefficient", "se", "odds_ratio", "lower", "upper", "p_value")
    if logit is None:
        return Exhibit(key, title, "", header, [])
    design, k, rows, has_unbounded = logit.design, len(logit.coefficients), [], False
    if reference not in range(k):
        raise InputError(f"reference must be the number of a class, from 0 to {k - 1}; got {reference!r}.")
    change, terms = design.to_own_units(schema), list[tuple[Any, Any]]([("(intercept)", None)])
    for t, (j, code) in enumerate(zip(design.sources, design.codes, strict=True), 1):
        column = schema.used[j]
        level = None if code == NUMBER else "(blank)" if code == BLANK else column.levels[code - 1]
        terms.append((_name(column), level))
        change[t] *= _YEAR if column.is_date and code == NUMBER else 1
    for contrast in np.delete(np.eye(k) - np.eye(k)[reference], reference, axis=0):
        covariance = np.einsum("c,csdt,d->st", contrast, logit.covariance, contrast)
        slopes = change @ (contrast @ logit.coefficients)
        errors = np.sqrt((change @ covariance @ change.T).diagonal().clip(1e-300))
        is_unbounded = covariance.diagonal() > UNBOUNDED
        errors[is_unbounded], has_unbounded = np.nan, has_unbounded or is_unbounded.any()
        for term, slope, error in zip(terms, slopes, errors, strict=True):
            ratios = np.exp((slope + np.array([0, -_Z, _Z]) * error).clip(-700, 700))
            p_value = erfc(abs(slope / error) / 2**0.5)
            rows.append((int(contrast.argmax()), *term, slope, error, *ratios, p_value))
    note = f"The odds of each class against class {reference}, with 95% intervals. "
    note += "A number's ratio is for one unit, and a level's is against its column's first."
    if BLANK in design.codes and len(set(design.sources)) > 1:
        note += " Columns that are blank in the same rows share one term for that."
    if has_unbounded:
        note += " A term without an error all but rules a class out, so that its ratio cannot be estimated."
    return Exhibit(key, title, note, header, rows, [np.inf, *design.n_rows] * (k - 1), schema.used)


def _in_table_order(schema: Schema, sources: list[int]) -> list[int]:
    place = {name: at for at, name in enumerate(schema.names)}
    return sorted(range(len(sources)), key=lambda j: place[schema.used[sources[j]].inputs[0]])


def _name(column: Column) -> Name:
    return f"log({column.name})" if column.kind is Kind.RATIO else column.name


def _in_years(column: Column, value: float, *spreads: float) -> tuple[float, ...]:
    """A date as a year with a fraction."""
    if not column.is_date:
        return value, *spreads
    return 1970 + value / _YEAR, *(spread / _YEAR for spread in spreads)


def _plain(cell: Any) -> Any:
    cell = cell.item() if isinstance(cell, np.generic) else cell
    return None if isinstance(cell, float) and not np.isfinite(cell) else cell
