"""Fast clustering of categorical and mixed tables.

Data flows one way, and imports point against it:

    _files -> _table -> _methods -> _selection -> _model -> _describe -> _report, _handover
              (on _engines and _kernels)      (behind _estimators and _command)

Names load on first use, so that the command starts without scikit-learn.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from ._errors import ChainmodesWarning, InputError

if TYPE_CHECKING:
    from ._estimators import (
        ChainKModes,
        ChainMixture,
        KModes,
        KPrototypes,
        KRepresentatives,
        LatentClassAnalysis,
        find_views,
        fit_table,
        load,
        select_k,
    )
    from ._evaluation.scores import accuracy
    from ._evaluation.trials import trials
    from ._files import read_table

__version__ = "0.2.0"
__all__ = [
    "ChainKModes",
    "ChainMixture",
    "ChainmodesWarning",
    "InputError",
    "KModes",
    "KPrototypes",
    "KRepresentatives",
    "LatentClassAnalysis",
    "accuracy",
    "find_views",
    "fit_table",
    "load",
    "read_table",
    "select_k",
    "trials",
]

_HOMES = {"read_table": "._files", "accuracy": "._evaluation.scores", "trials": "._evaluation.trials"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, "._estimators"), __name__), name)


def __dir__() -> list[str]:
    return __all__
