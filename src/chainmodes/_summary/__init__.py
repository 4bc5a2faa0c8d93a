"""What a fit means, as data: clusters described, the evidence for their number, scores against classes.

describing  a model -> `clusters`, by way of `traits` and `naming`; `description` and `layout` show them
choosing    a table -> a `selection`, by a `criterion` on a `ladder` of mixtures and their rival, one `cloud`
stability   how clusters survive `resampling`
findings    all that a report says, with a map of the rows from `geometry`
scores      agreement with known classes, which `trials` tabulates over many runs
"""
