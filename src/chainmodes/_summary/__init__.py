"""What a fit means, as data: clusters described, the evidence for their number, scores against classes."""
