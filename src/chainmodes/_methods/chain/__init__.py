"""Chain k-modes (Oh, 2014): from many modes down to k clusters, by merging.

    choice      which chains to count
    centres     clusters as frequencies of chains
    similarity  the tests that say which clusters to merge
    descent     the three stages
    history     the merges, as a table and as a tree
    strongest   the combinations that mark each cluster
    method      the settings, and the fit

docs/methods.md says which parts are the source's and which are our reading of it.
"""

from .centres import ChainCentres
from .method import ChainMethod

__all__ = ["ChainCentres", "ChainMethod"]
