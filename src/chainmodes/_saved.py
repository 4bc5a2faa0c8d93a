"""Checked access to the contents of a model file.

Kernels index arrays without bounds checks, so nothing read from a file reaches one unverified.
"""

from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from ._errors import InputError

T = TypeVar("T")


@dataclass(frozen=True)
class Saved:
    """A value in a parsed JSON document, and the path that led to it."""

    value: Any
    path: str = "model"

    def require(self, condition: object, complaint: str) -> None:
        if not condition:
            raise InputError(f"{self.path} {complaint}")

    def __getitem__(self, key: str) -> "Saved":
        self.require(key in self.of_type(dict), f"lacks {key!r}")
        return Saved(self.value[key], f"{self.path}.{key}")

    def of_type(self, kind: type[T]) -> T:
        self.require(isinstance(self.value, kind), f"is not of type {kind.__name__}")
        return self.value

    def entries(self, length: int | None = None) -> list["Saved"]:
        self.require(length in (None, len(self.of_type(list))), f"does not have {length} entries")
        return [Saved(entry, f"{self.path}[{i}]") for i, entry in enumerate(self.value)]

    def number(self, low: float = -np.inf, high: float = np.inf) -> float:
        return float(self.array(np.float64, (), low, high))

    def array(
        self, dtype: Any, shape: tuple[int | None, ...], low: Any = -np.inf, high: Any = np.inf
    ) -> NDArray:
        """A finite array within bounds, which may be arrays themselves. `None` allows any length."""
        try:
            values = np.array(self.value, np.float64)
        except (TypeError, ValueError, OverflowError):
            raise InputError(f"{self.path} is not an array of numbers") from None
        if values.size == 0 and values.ndim < len(shape):  # JSON cannot tell (0, 3) from (0,)
            values = values.reshape(values.shape + tuple(n or 0 for n in shape[values.ndim :]))
        fits = values.ndim == len(shape) and all(
            n in (None, m) for n, m in zip(shape, values.shape, strict=True)
        )
        self.require(fits, f"has the shape {values.shape}, not {shape}")
        with np.errstate(all="ignore"):
            converted = values.astype(dtype)
        is_held = np.isfinite(converted) if converted.dtype.kind == "f" else converted == values
        self.require(np.all(is_held & (low <= values) & (values <= high)), "holds a value out of range")
        return converted
