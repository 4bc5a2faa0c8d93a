"""A fitted model: what it says about new rows, and how it is saved."""

from .model import Model, fit_model
from .storage import load_model, save_model

__all__ = ["Model", "fit_model", "load_model", "save_model"]
