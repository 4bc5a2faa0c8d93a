"""The scikit-learn estimators. No other layer imports scikit-learn, which takes a second."""

from .chain import ChainKModes
from .kmodes import KModes, KPrototypes
from .latent import LatentClassAnalysis, fit_table
from .mixture import ChainMixture
from .registry import ESTIMATORS, load
from .representatives import KRepresentatives
from .selection import find_views, select_k

__all__ = [
    "ESTIMATORS",
    "ChainKModes",
    "ChainMixture",
    "KModes",
    "KPrototypes",
    "KRepresentatives",
    "LatentClassAnalysis",
    "find_views",
    "fit_table",
    "load",
    "select_k",
]
