"""An encoded table, ready for any method."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from .. import _progress
from .._engines import MemoryParts, Parts, Threads
from .._wording import listed
from .columns import Kind, Name
from .guessing import holds_codes, looks_continuous, words_among_numbers
from .inference import infer_schema
from .options import ColumnOptions
from .profile import Profile, Profiles
from .raw import RawTable
from .rows import Rows, settle
from .sample import draw_sample
from .schema import Schema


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

    @classmethod
    def from_frame(cls, frame: Any, options: ColumnOptions | None = None) -> Self:
        options = options or ColumnOptions()
        return cls.from_parts(MemoryParts([options.read(frame)]), options)

    @classmethod
    def from_parts(cls, raw: Parts[RawTable], options: ColumnOptions) -> Self:
        """Profile the parts, settle the schema, encode the rows and draw the sample."""
        _progress.report("Encoding the columns")
        profiles = raw.total(partial(_profile, options=options))
        schema = infer_schema(profiles, options)
        # Survey weights are scaled to add up to their effective size (Kish, 1965), and then read as counts.
        is_survey = options.is_survey or not profiles.has_whole_weights
        unit = profiles.squared_weight / profiles.weight if is_survey else 1.0
        weight = float(settle(np.array(profiles.weight / unit)))
        parts = raw.convert(partial(_encode, schema, unit))
        sample, is_small = draw_sample(parts, profiles.n_weighted_rows if is_survey else round(weight))
        level_weights = []
        for column in schema.categorical:
            profile = profiles.columns[column.name]
            codes = [column.code_of(level) for level in profile.spellings.values()]
            weights = list((profile.weights or {}).values())
            level_weights.append(np.bincount(codes, weights, len(column.levels) + 1) / unit)
        notices = tuple(_notices(schema, profiles.columns, options))
        return cls(
            schema, parts, profiles.n_rows, weight, sample, is_small, level_weights, notices, unit, is_survey
        )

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


def _profile(raw: RawTable, options: ColumnOptions) -> Profiles:
    return Profiles.of(raw, options.kinds_of(list(raw.columns)), options.all_categorical, options.is_survey)


def _notices(schema: Schema, profiles: dict[Name, Profile], options: ColumnOptions) -> Iterator[str]:
    given = options.kinds_of(list(profiles))
    left_out = [c for c in schema.columns if c.kind is Kind.IGNORED and given.get(c.name) is not Kind.IGNORED]
    if left_out:
        reasons = "; ".join(f"{column.name!r} {column.reason}" for column in left_out)
        yield f"Left out: {reasons}. Give a column a kind to use it."
    guessed = [c.name for c in schema.categorical if not (c.name in given and given[c.name].is_categorical)]
    is_measured = {name: _is_measured(name, profiles[name]) for name in guessed}
    for name in guessed:
        if not is_measured[name] and (words := words_among_numbers(profiles[name])):
            yield (
                f"Column {name!r} is taken as categories, because it holds {listed(words)} among its "
                "numbers. If that means a blank, make it one; or give the column a kind."
            )
    if options.all_categorical and (names := [name for name in guessed if is_measured[name]]):
        yield (
            f"Column {listed(names)} looks continuous, but k-modes takes each value as a category. "
            "The mixture and k-prototypes treat numbers as numbers."
        )


def _is_measured(name: Name, profile: Profile) -> bool:
    """Continuous beyond doubt: many whole numbers may as well be the codes of many levels."""
    if profile.order or holds_codes(name, profile) or not looks_continuous(profile):
        return False
    return profile.text is not None or profile.numbers().sketch is None or len(profile.spellings) > 50
