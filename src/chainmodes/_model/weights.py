"""Row weights as the user gave them: counts of rows, or the weights of a survey."""

from dataclasses import dataclass
from typing import Any, Self

from .._errors import InputError
from .._saved import Saved


@dataclass(frozen=True, eq=False)
class Weights:
    given: Any = None
    """A weight for each row, or the name of the column that holds them."""
    is_survey: bool = False
    """Whether only their ratios matter. Otherwise a row of weight 2 is two rows."""
    is_optional: bool = False
    """Whether nobody asked for them, so that labels are given even if they cannot be used."""

    @classmethod
    def of(cls, sample_weight: Any = None, survey_weight: Any = None) -> Self:
        if survey_weight is None:
            return cls(sample_weight)
        if sample_weight is not None:
            raise InputError("Give sample_weight, which counts rows, or survey_weight, but not both.")
        return cls(survey_weight, is_survey=True)

    def __bool__(self) -> bool:
        return self.given is not None or self.is_survey

    @property
    def column(self) -> str | None:
        return self.given if isinstance(self.given, str) else None

    @property
    def are_named_counts(self) -> bool:
        return bool(self.column) and not self.is_survey

    def remembered(self, is_survey: bool) -> Self:
        """What a model keeps: the column's name, and what its weights turned out to be."""
        return type(self)(self.column, is_survey)

    def state(self) -> dict[str, Any]:
        return {"column": self.column, "is_survey": self.is_survey}

    @classmethod
    def restore(cls, saved: Saved) -> Self:
        saved["column"].require(isinstance(saved["column"].value, str | None), "is not a column name")
        return cls(saved["column"].value, saved["is_survey"].of_type(bool))


UNWEIGHTED = Weights()
