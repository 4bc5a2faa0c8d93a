"""A fitted model: how it comes about, what it says about new rows, and how it is saved."""

from .fitting import Fit, Fitter
from .model import Model
from .storage import load_model, save_model
from .weights import Weights

__all__ = ["Fit", "Fitter", "Model", "Weights", "load_model", "save_model"]
