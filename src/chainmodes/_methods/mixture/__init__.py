"""The mixture: class proportions plus families, in which clusters earn only what they do not all share.

    structure    a table -> its families, by way of `numbers`, `batteries` and `redundancy`
    families     models of some columns within a cluster
    model        proportions and families as `Centres`: the two steps of EM
    starts       first partitions, with the help of `projection`
    search       the best clusters for given families, and the criterion that compares fits
    chance       whether clusters are more than shuffled columns give
    association  chains, where clusters differ only in how columns go together
    regression   what categories explain of numbers within every cluster
    method       those steps in order, from the sample to all rows
    wording      a model's chains in original values
    format_1     saved models of that format

docs/mixture.md gives the reason for each rule.
"""

from .method import MixtureMethod
from .model import Mixture

__all__ = ["Mixture", "MixtureMethod"]
