"""The chain mixture: each cluster is a probability model with its own forest of chains.

scale      a numeric column -> fine bins on a scale that evens out its skew
coding     rows -> code columns, and what each cell stands for
marginals  counts -> each cluster's distribution of each column
chains     counts -> each cluster's forest
model      both together as `Centres`: the two steps of EM
starts     first partitions
search     the best clusters for given candidate chains
structure  which chains, if any, the table calls for
method     those steps in order, from the sample to all rows
sampling   a model -> new rows
wording    a model -> its chains in original values

docs/mixture.md gives the reason for each rule.
"""

from .method import MixtureMethod
from .model import Mixture

__all__ = ["Mixture", "MixtureMethod"]
