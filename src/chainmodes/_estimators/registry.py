"""Every estimator by the name of its method, and opening a saved model as the right one."""

from os import PathLike

from .._model import load_model
from .base import Clusterer
from .chain import ChainKModes
from .kmodes import KModes, KPrototypes
from .latent import LatentClassAnalysis
from .mixture import ChainMixture
from .representatives import KRepresentatives

ESTIMATORS: dict[str, type[Clusterer]] = {
    estimator._method_type.name: estimator
    for estimator in (ChainMixture, ChainKModes, KModes, KPrototypes, KRepresentatives, LatentClassAnalysis)
}


def load(path: str | PathLike[str]) -> Clusterer:
    """Open a model written by `save` or by `chainmodes fit --save`, as the estimator that fits it.

    The file is plain JSON, and no code in it is run. A damaged file, or one from a newer release, raises
    `InputError`.
    """
    model = load_model(path)
    return ESTIMATORS[model.method.name]._of_model(model)
