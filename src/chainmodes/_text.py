"""Moved to `_wording`."""

from ._wording import grid, printable

__all__ = ["grid", "printable"]
