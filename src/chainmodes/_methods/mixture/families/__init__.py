"""Families: models of some columns within a cluster. A mixture is class proportions plus families.

base         the interface
categorical  levels, with chains between their columns; reads rows through `coding` and `bundles`
gaussian     correlated numbers; reads rows through `measures`
ratings      items on one scale, with each person's own lean and spread
repeats      columns that only repeat another
"""

from .base import Clusters, Family
from .categorical import Categorical
from .gaussian import Gaussian
from .ratings import Ratings
from .repeats import Repeats

__all__ = ["Categorical", "Clusters", "Family", "Gaussian", "Ratings", "Repeats"]
