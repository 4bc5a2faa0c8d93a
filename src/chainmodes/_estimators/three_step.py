"""What a mixture's classes have to do with columns that took no part in the fit."""

from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager
from typing import TYPE_CHECKING, Any

from .._describe.latent import distal_outcomes, three_step_covariates
from .._methods.latent.method import as_list
from .._model import Model
from .._table import Name, Table


class ThreeStepEstimates:
    """The bias-adjusted three-step estimates. The classes stay as they were fitted.

    Taking each row's likeliest class as its true one would shrink every difference between the classes.
    These estimates allow for that. After `LatentClassAnalysis` their standard errors also carry those of the
    fit; a `ChainMixture` is taken as known. `X` is any table that `predict` takes, and the model's weight
    column is used if `X` has it.
    """

    _table: Callable[..., AbstractContextManager[Table]]

    if TYPE_CHECKING:

        @property
        def _model(self) -> Model: ...

    def covariate_effects(
        self,
        X: Any,
        columns: Iterable[Name] | Name,
        *,
        reference: int = 0,
        sample_weight: Any = None,
        survey_weight: Any = None,
    ) -> Any:
        """A multinomial logit of the class on `columns`, by Vermunt's (2010) maximum-likelihood correction.

        The frame has a line for each class but `reference` and each term, with its `coefficient`, `se`,
        `odds_ratio`, the `lower` and `upper` ends of that ratio's 95% interval, and `p_value`.
        """
        with self._table(X, names := as_list(columns), sample_weight, survey_weight) as table:
            return three_step_covariates(self._model, table, names, reference).frame(
                self._model.schema.library
            )

    def distal_outcomes(
        self, X: Any, columns: Iterable[Name] | Name, *, sample_weight: Any = None, survey_weight: Any = None
    ) -> Any:
        """Each number's mean and each level's share in each class, by the BCH correction.

        The frame has the `estimate`, `se`, and the `lower` and `upper` ends of its 95% interval. `p_value` is
        that of Wald's test that the classes do not differ in the column.
        """
        with self._table(X, names := as_list(columns), sample_weight, survey_weight) as table:
            return distal_outcomes(self._model, table, names).frame(self._model.schema.library)
