"""The clustering methods.

Each is a kind of `Centres`, which does two things: turn a chunk of rows into `Statistics` that add up, and
turn statistics into new centres. `loop.converge` alternates them on any engine. A `Method` holds the
user's settings, searches on the table's sample, and lets only the winner pass over all rows.
"""

from .centres import Centres, Statistics
from .chain import ChainMethod
from .kmodes import KModesMethod, KPrototypesMethod
from .latent import LatentMethod
from .loop import Run
from .method import Method
from .mixture import MixtureMethod
from .representatives import KRepresentativesMethod

METHODS: dict[str, type[Method]] = {
    method.name: method
    for method in (
        MixtureMethod,
        ChainMethod,
        KModesMethod,
        KPrototypesMethod,
        KRepresentativesMethod,
        LatentMethod,
    )
}

__all__ = ["METHODS", "Centres", "Method", "Run", "Statistics"]
