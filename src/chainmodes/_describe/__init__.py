"""What a fit means, as data: each cluster's traits, name and size."""

from .traits import Trait

__all__ = ["Trait"]
