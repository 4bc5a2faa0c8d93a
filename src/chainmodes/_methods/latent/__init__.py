"""Latent class analysis: the mixture with independent indicators, by plain maximum likelihood.

    normal      the family of numeric indicators
    membership  the family of covariates: a multinomial logit for the class
    classes     the mixture of those and of `Categorical`
    ascent      EM from many starts side by side, accelerated
    search      the starts, and how many are enough
    likelihood  its derivatives in double precision, for `newton`
    estimates   standard errors and measures of fit
    method      those steps in order, from the sample to all rows
    comparison  the table of fits for several numbers of classes
    rates       how often a row is assigned to the wrong class
    three_step  covariates and outcomes of classes that are settled already

docs/latent-classes.md takes a reader through them.
"""

from .method import LatentMethod, Solution

__all__ = ["LatentMethod", "Solution"]
