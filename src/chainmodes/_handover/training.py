"""From a table and its clusters to a typing tool, and an honest measure of how well it agrees."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import count, takewhile

import numpy as np
from numpy.typing import NDArray

from .._describe.traits import FEWEST_SHARED
from .._engines.forks import shared_out
from .._errors import InputError
from .._model.reading import as_fitted
from .._table import Form, Name, Rows, Schema, Table
from .answers import Answers, Bands, Levels, commonest, copies_in, is_choice, real_rows
from .clustering import Clustering
from .points import Examples, Points, Regression, forward_selection, prior_of
from .scorecard import Agreement, Scorecard
from .typing_tool import TypingTool

_N_FOLDS = 5
_MOST_ROWS = 6000
_MOST_LEVELS = 250
_N_STEPS = 12  # questions that are added one by one, and for which agreement is always given
_N_BLENDS, _MOST_BLENDED_CELLS = 24_000, 4_000_000
_BLEND_WEIGHT = 10.0  # the model's labels hold no noise, so the prior should give way to them
_BLANKED = (0.1, 0.9)  # a beta distribution: most blends lose next to no cells, and a few lose most
_BLANKED_WEIGHT = 0.1  # where numbers are correlated, no points suit whole rows and gappy ones alike


@dataclass(frozen=True)
class _Detail:
    n_bands: int
    points_per_log_odds: int
    sees_skips: bool
    """Whether a box that is not ticked is told from a skipped question, which takes all its boxes."""


_SHORT, _COMPLETE = _Detail(8, 10, False), _Detail(50, 100, True)


def make_typing_tool(
    clustering: Clustering, table: Table, n_questions: int | None, rng: np.random.Generator
) -> TypingTool:
    """A tool of the best `n_questions`, or of all.

    Each fold chooses its own questions. To choose them once, on all rows, would flatter the agreement.
    """
    if len(clustering) == 1:
        raise InputError("There is only one cluster, so a typing tool has nothing to tell apart.")
    rows = as_fitted(clustering.schema, table.observations(_MOST_ROWS))
    copies = copies_in(
        replace(table, sample=rows, is_small=table.is_small and len(rows) == len(table.sample))
    )
    level_rows = table.parts.total(partial(_level_rows, table.schema.n_levels, table.is_survey))
    short, complete = (
        _Trainer(clustering, rows, list(_items(clustering, rows, copies, level_rows, detail)), detail)
        for detail in (_SHORT, _COMPLETE)
    )
    if copies.sum() < 2 * FEWEST_SHARED or not (n_all := len(short.questions)):
        raise InputError(
            f"The table is too small for a typing tool, which needs {2 * FEWEST_SHARED} rows, and answers "
            f"that at least {FEWEST_SHARED} of them give."
        )
    size = min(n_questions or n_all, n_all)
    is_complete = size == n_all
    steps = _steps(min(max(_N_STEPS, 0 if is_complete else size), n_all - 1))
    folds = list(_folds(short.examples.labels, copies, _N_FOLDS, rng))
    confusions = dict(
        zip(steps, np.sum(shared_out(partial(short.confusions, steps), folds), axis=0), strict=True)
    )
    if is_complete:
        # Two folds do, since it learns mostly from blends, and half the rows make those nearly as well.
        confusions[n_all] = np.zeros((len(clustering),) * 2)
        for held_out in _folds(short.examples.labels, copies, 2, rng):
            points = complete.with_all(rows.weights * (1 - held_out), rng)
            confusions[n_all] += complete.confusion(points, rows.weights * held_out)
        trainer, points = complete, complete.with_all(rows.weights, rng)
    else:
        trainer, (*_, points) = short, short.selections(rows.weights, [n for n in steps if n <= size])
    schema, items = _narrowed(clustering.schema, [trainer.items[item] for item in points.tables])
    card = Scorecard(schema, clustering.names, items, points.start, list(points.tables.values()))
    return TypingTool(card, Agreement(size, confusions, int(copies.sum()), table.is_survey))


class _Trainer:
    def __init__(self, clustering: Clustering, rows: Rows, items: list[Answers], detail: _Detail) -> None:
        self._clustering, self._rows, self.items, self._detail = clustering, rows, items, detail
        self._priors = [prior_of(len(item), item.places) for item in items]
        self.examples = self._examples(rows)
        # The choices in one cell come together, as do one-hot columns. A tick box is a question of its own.
        groups: dict[object, list[int]] = {}
        for at, item in enumerate(items):
            groups.setdefault(item.column.inputs, []).append(at)
        self.questions = list(groups.values())

    def selections(self, weights: NDArray, sizes: Sequence[int]) -> Iterator[Points]:
        regression = Regression.of(self.examples.weighted(weights), self._priors, len(self._clustering))
        for points in forward_selection(regression, self.questions, sizes):
            yield points.rounded(self._detail.points_per_log_odds)

    def confusions(self, sizes: Sequence[int], held_out: NDArray) -> list[NDArray]:
        """For the tool of each size, on the part of each row that it did not learn from."""
        weights = self._rows.weights
        tools = self.selections(weights * (1 - held_out), sizes)
        return [self.confusion(points, weights * held_out) for points in tools]

    def with_all(self, weights: NDArray, rng: np.random.Generator) -> Points:
        """With every column the model is the truth, and it can label as many made-up rows as we like."""
        n_blends = min(_N_BLENDS, _MOST_BLENDED_CELLS // len(self.items))
        blends = self._examples(_blends(self._rows, weights, n_blends, rng))
        examples = self.examples.weighted(weights * n_blends / weights.sum() / 4) + blends
        regression = Regression.of(
            examples.weighted(examples.weights * _BLEND_WEIGHT), self._priors, len(self._clustering)
        )
        return regression.fit(range(len(self.items))).points.rounded(self._detail.points_per_log_odds)

    def confusion(self, points: Points, weights: NDArray) -> NDArray:
        k = len(self._clustering)
        pairs = self.examples.labels * k + points.labels(self.examples.answers)
        return np.bincount(pairs, weights, k * k).reshape(k, k)

    def _examples(self, rows: Rows) -> Examples:
        answers = np.empty((len(self.items), len(rows)), np.min_scalar_type(_MOST_LEVELS))
        for own, item in zip(answers, self.items, strict=True):
            own[:] = item.of(rows)
        return Examples(answers, self._clustering.label(rows), rows.weights)


def _level_rows(n_levels: NDArray, is_survey: bool, rows: Rows) -> NDArray[np.float64]:
    """The rows at each level, for one column after another."""
    weights = real_rows(rows, is_survey)
    counts = [np.bincount(codes, weights, n + 1)[1:] for codes, n in zip(rows.codes, n_levels, strict=True)]
    return np.concatenate([np.empty(0), *counts])


def _items(
    clustering: Clustering, rows: Rows, copies: NDArray, level_rows: NDArray, detail: _Detail
) -> list[Answers]:
    """The columns that have answers to show, in the order of the user's table."""
    schema, items = clustering.schema, list[Answers]()
    for j, (column, end) in enumerate(zip(schema.categorical, np.cumsum(schema.n_levels), strict=True)):
        kept = commonest(level_rows[end - len(column.levels) : end], _MOST_LEVELS) + 1
        if is_choice(column) and 2 not in kept:
            continue
        if column.form is Form.BOX and not detail.sees_skips:
            column, kept = replace(column, sources=()), np.array([2])
        elif is_choice(column):
            kept = np.arange(1, len(column.levels) + 1)
        if len(kept) and (column.form is not Form.ONE_HOT or kept[0] <= len(column.inputs)):
            items.append(Levels(column, j, kept))
    for j, column in enumerate(schema.numeric):
        if len(bands := Bands.by_quantiles(column, j, rows, copies, detail.n_bands)) > 1:
            items.append(bands)
    return sorted(items, key=lambda item: clustering.place_of(item.column))


def _narrowed(schema: Schema, items: list[Answers]) -> tuple[Schema, list[Answers]]:
    """A schema that reads only these items' columns, and the items as they stand in it."""
    names = {item.column.name for item in items}
    items = [_without_rare_inputs(item, names) if isinstance(item, Levels) else item for item in items]
    schema = replace(schema, features=tuple(item.column for item in items))
    positions = {c.name: j for columns in (schema.categorical, schema.numeric) for j, c in enumerate(columns)}
    return schema, [replace(item, position=positions[item.column.name]) for item in items]


def _without_rare_inputs(item: Levels, names: Container[Name]) -> Levels:
    """The name of a box or a one-hot column spells out an answer, so a rare one must not be read at all."""
    column = item.column
    if column.form is Form.BOX:
        return replace(item, column=replace(column, sources=tuple(n for n in column.sources if n in names)))
    if column.form is not Form.ONE_HOT:
        return item
    sources = tuple(name for code, name in enumerate(column.inputs, 1) if code in item.answer_of)
    column = replace(column, sources=sources, levels=tuple(item.values))
    return Levels(column, item.position, np.arange(1, len(item) + 1))


def _steps(last: int) -> list[int]:
    """Every number of questions at first, and then a quarter more each time."""
    growing = (round(_N_STEPS * 1.25**power) for power in count(1))
    return sorted({*range(1, min(last, _N_STEPS) + 1), *takewhile(lambda n: n < last, growing), last} - {0})


def _folds(
    labels: NDArray, copies: NDArray, n_folds: int, rng: np.random.Generator
) -> Iterator[NDArray[np.float64]]:
    """The part of each row that each fold holds out. A cluster's rows are dealt round, copy by copy."""
    order = np.lexsort((rng.random(len(labels)), labels))
    ends = np.empty_like(copies)
    ends[order] = np.cumsum(copies[order])
    for fold in range(n_folds):
        yield ((ends + fold) // n_folds - (ends - copies + fold) // n_folds) / copies


def _blends(rows: Rows, weights: NDArray, n_blends: int, rng: np.random.Generator) -> Rows:
    """Rows that take each cell from one of two real rows, so that many lie between two clusters.

    It is the idea of MUNGE (Buciluă, Caruana and Niculescu-Mizil, 2006). Some cells are left blank, so
    that the tool treats a blank as the model does even if the table has none.
    """
    one, other = (rows.take(rng.choice(len(rows), n_blends, p=weights / weights.sum())) for _ in range(2))
    shares, blanked = rng.random(n_blends), rng.beta(*_BLANKED, n_blends)
    is_whole = np.ones(n_blends, bool)

    def blended(these: NDArray, those: NDArray, blank: float) -> NDArray:
        cells = np.where(rng.random(these.shape) < shares, these, those)
        is_blanked = rng.random(these.shape) < blanked
        cells[is_blanked], is_whole[is_blanked.any(axis=0)] = blank, False
        return cells

    codes, numbers = blended(one.codes, other.codes, 0), blended(one.numbers, other.numbers, np.nan)
    return Rows(codes, numbers, np.where(is_whole, 1, _BLANKED_WEIGHT))
