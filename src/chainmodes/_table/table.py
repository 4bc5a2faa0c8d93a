"""An encoded table, ready for any method."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import _progress
from .._engines import MemoryParts, Parts, Threads
from .._errors import InputError
from .._wording import counted
from .census import Totals
from .columns import Column, Form
from .inference import Inference
from .levels import Name
from .notices import notices
from .options import ColumnOptions, Hint
from .raw import RawTable
from .remarks import Remark
from .rows import Rows, settle
from .sample import draw_sample
from .schema import Schema

_NO_ROWS = Rows(np.empty((0, 0), np.uint8), np.empty((0, 0), np.float32))
_FEWEST_QUESTIONS = 6  # with fewer, any answer is a fair share of them


@dataclass(frozen=True, eq=False)
class Table:
    schema: Schema
    parts: Parts[Rows]
    """Every row, in input order."""
    n_rows: int
    weight: float
    """The total weight of the rows, in observations: their count, or a survey's effective size."""
    sample: Rows
    """Distinct, weighted rows in a canonical order. All searching is done on these."""
    is_small: bool
    """Whether the sample holds the whole table."""
    level_weights: list[NDArray]
    """For each categorical column, the weight of all rows at each code; code 0 is blank."""
    notices: tuple[str, ...] = ()
    """What the user should know about how the columns were taken."""
    unit_weight: float = 1.0
    """The given weight of one observation. `parts` and `sample` hold weights divided by it."""
    is_survey: bool = False
    """Whether the rows have survey weights, rather than counts or none."""
    remarks: tuple[Remark, ...] = ()
    """Every decision about a column's cells. The notices sum up those that are guesses."""
    sparse_rows: str = ""
    """The notice about rows that answered too little, if there are any."""

    @classmethod
    def from_frame(cls, frame: Any, options: ColumnOptions | None = None) -> Self:
        options = options or ColumnOptions()
        return cls.from_parts(MemoryParts([options.read(frame)]), options)

    @classmethod
    def from_parts(cls, raw: Parts[RawTable], options: ColumnOptions) -> Self:
        """Settle the schema, encode the rows and draw the sample."""
        _progress.report("Encoding the columns")
        found = Inference(raw, options)
        table = cls._encoded(found.schema, raw, found.census.totals, options.is_survey)
        table = replace(table, notices=tuple(notices(found)), remarks=tuple(found.remarks))
        if options.keeps_sparse_rows:
            table = table._without_blank_rows()
        elif _may_have_sparse_rows(found):
            table = table._without_sparse_rows()
        table = table._sampled(found.census.totals)
        are_plain = all(column.form is Form.PLAIN for column in table.schema.categorical)
        if table.sparse_rows or table.schema.least_answers > 1 or options.missing == "level" or not are_plain:
            return table._with_level_weights()
        level_weights = []  # the profiles have them already, which spares a pass
        for column in table.schema.categorical:
            profile = found.profiles[column.name]
            codes = [column.code_of(level) for level in profile.spellings.values()]
            weights = list((profile.weights or {}).values())
            level_weights.append(np.bincount(codes, weights, len(column.levels) + 1) / table.unit_weight)
        return replace(table, level_weights=level_weights)

    @classmethod
    def under(cls, fitted: Schema, raw: Parts[RawTable], profile: Sequence[Name], is_survey: bool) -> Self:
        """Rows under a fitted schema, followed by the columns in `profile`, which are judged afresh.

        The parts hold the fitted columns under their fitted names, as `Schema.sources` gives them, and the
        profiled ones. Of those, one that a pattern brought in is passed over if it is of no use.
        """
        totals = raw.total(Totals.of)
        if not totals.n_weighted_rows:
            raise InputError("The table has no rows to describe.")
        columns, features = tuple(fitted.inputs.values()), fitted.used
        names = next(raw.each(_names)) if profile else []
        if others := [name for name in names if name not in fitted.inputs]:
            extra = _profiled(raw, others, [name for name in others if name in profile], is_survey)
            columns, features = columns + tuple(extra.inputs.values()), features + extra.used
        schema = replace(fitted, columns=columns, library="polars", features=features, least_answers=1)
        table = cls._encoded(schema, raw, totals, is_survey)
        if fitted.least_answers > 1:
            table = table._without(fitted)
        return table._sampled(totals)._with_level_weights()

    @classmethod
    def _encoded(cls, schema: Schema, raw: Parts[RawTable], totals: Totals, is_survey: bool) -> Self:
        """A table that still lacks its sample and level weights."""
        # Survey weights are scaled to add up to their effective size (Kish, 1965), and then read as counts.
        is_survey = is_survey or not totals.has_whole_weights
        unit = totals.squared_weight / totals.weight if is_survey else 1.0
        weight = float(settle(np.array(totals.weight / unit)))
        parts = raw.convert(partial(_encode, schema, unit))
        return cls(schema, parts, totals.n_rows, weight, _NO_ROWS, False, [], (), unit, is_survey)

    def _sampled(self, totals: Totals) -> Self:
        sample, is_small = draw_sample(
            self.parts, totals.n_weighted_rows if self.is_survey else round(self.weight)
        )
        return replace(self, sample=sample, is_small=is_small)

    def _with_level_weights(self) -> Self:
        counts = self.distinct.total(partial(_level_weights, n_levels=self.schema.n_levels))
        return replace(self, level_weights=np.split(counts, np.cumsum(self.schema.n_levels + 1))[:-1])

    def _without_sparse_rows(self) -> Self:
        """Rows that answered under a third as much as the median row would only cluster by their blanks."""
        weights, counts = self.parts.total(partial(_count_answers, schema=self.schema))
        median = np.searchsorted(settle(np.cumsum(weights)), settle(weights.sum() / 2))
        least = int(np.ceil(median / 3))
        if least <= 1 or not (n_sparse := counts[:least].sum()):
            return replace(self, schema=replace(self.schema, least_answers=max(least, 1)))
        notice = (
            f"{counted(n_sparse, 'row')} answered fewer than {least} questions, where most answered "
            f"{median} or more. Such rows are labelled with a confidence of 0, and shape no cluster."
        )
        schema = replace(self.schema, least_answers=least)
        return replace(
            self._without(schema), schema=schema, notices=(*self.notices, notice), sparse_rows=notice
        )

    def _without_blank_rows(self) -> Self:
        """They are no evidence, and would only swell the largest class and the n of BIC."""
        if not (n_blank := self.parts.total(_count_blank_rows)):
            return self
        notice = f"{counted(n_blank, 'row')} answered nothing: labelled with a confidence of 0, and left out."
        return replace(self._without(self.schema), notices=(*self.notices, notice), sparse_rows=notice)

    def _without(self, fitted: Schema) -> Self:
        """The table in which the rows that are sparse in the fitted columns weigh nothing."""
        parts = self.parts.convert(partial(_unweight_sparse, fitted))
        weight = float(settle(np.array(parts.total(_weight))))
        if not weight:
            raise InputError("Every row answered too few of the fitted questions to be described.")
        return replace(self, parts=parts, weight=weight)

    @property
    def distinct(self) -> Parts[Rows]:
        """Parts with the same statistics as all rows: the sample where it holds them all."""
        return MemoryParts([self.sample]) if self.is_small else self.parts

    def observations(self, most: int, rng: np.random.Generator | None = None) -> Rows:
        """At most `most` rows whose weights say how much evidence they are.

        A table that has no more is given whole. A drawn row is one observation, however many it stands for.
        """
        rows = self.sample.thin(most, rng)
        if self.is_small and rows is self.sample:
            return rows
        return replace(rows, given_weights=rows.weights / max(1.0, float(np.median(rows.weights))))

    def of_rows(self, rows: Rows) -> Self:
        """A small table of other rows under the same schema: a resample, say, or shuffled columns."""
        pairs = zip(rows.codes, self.schema.n_levels, strict=True)
        return replace(
            self,
            parts=MemoryParts([rows]),
            n_rows=len(rows),
            weight=float(rows.weights.sum()),
            sample=rows,
            is_small=True,
            level_weights=[np.bincount(codes, rows.weights, n + 1) for codes, n in pairs],
        )


def _encode(schema: Schema, unit: float, raw: RawTable, threads: Threads) -> list[Rows]:
    if raw.weights is not None and unit != 1:
        raw = replace(raw, weights=settle(raw.weights / unit))
    return schema.encode(raw, threads)


def _names(raw: RawTable) -> list[Name]:
    return list(raw.columns)


def _profiled(raw: Parts[RawTable], names: list[Name], named: list[Name], is_survey: bool) -> Schema:
    schema = Inference(raw, ColumnOptions(use=names, is_survey=is_survey), may_be_empty=True).schema
    for column in schema.columns:
        if column.reason and column.name in named:
            raise InputError(f"Column {column.name!r} cannot be profiled: it {column.reason}.")
    return schema


def _may_have_sparse_rows(found: Inference) -> bool:
    """Whether two thirds of the questions have any blank at all."""
    questions: list[Column] = list({column.inputs: column for column in found.schema.used}.values())
    as_is = all(found.census.given[name].hint is Hint.AS_IS for name in found.schema.inputs)
    if len(questions) < _FEWEST_QUESTIONS or found.options.missing == "level" or as_is:
        return False
    totals = found.census.totals
    n_rows = (
        totals.weight if totals.has_whole_weights and not found.options.is_survey else totals.n_weighted_rows
    )
    n_gappy = sum(found.profiles[column.inputs[0]].n_filled < n_rows for column in questions)
    return 3 * n_gappy > 2 * len(questions)


def _count_answers(rows: Rows, schema: Schema) -> NDArray[np.float64]:
    """For each number of answers, the weight of the rows that gave so many, and how many rows they are."""
    answers, size = schema.n_answers(rows), len(schema.used) + 1
    return np.array([np.bincount(answers, weights, size) for weights in (rows.weights, rows.weights > 0)])


def _count_blank_rows(rows: Rows) -> int:
    return int(np.count_nonzero(rows.is_blank() * rows.weights))


def _unweight_sparse(fitted: Schema, rows: Rows, threads: Threads) -> list[Rows]:
    own = Rows(rows.codes[: len(fitted.categorical)], rows.numbers[: len(fitted.numeric)])
    return [replace(rows, given_weights=rows.weights * ~fitted.is_sparse(own))]


def _weight(rows: Rows) -> float:
    return rows.weights.sum()


def _level_weights(rows: Rows, n_levels: NDArray[np.int64]) -> NDArray[np.float64]:
    counts = [np.bincount(codes, rows.weights, n + 1) for codes, n in zip(rows.codes, n_levels, strict=True)]
    return np.concatenate([*counts, np.zeros(0)])
