"""The one way in which kernels are compiled."""

from collections.abc import Callable
from typing import TypeVar

import numba

F = TypeVar("F", bound=Callable[..., object])


def kernel(function: F) -> F:
    """Compile on first call, and cache the result wherever a folder can be written."""
    return _compiled(function)


def summing_kernel(function: F) -> F:
    """A kernel that may add in any order and fuse products, so that its sums run in SIMD lanes."""
    return _compiled(function, fastmath={"reassoc", "contract"})


def _compiled(function: F, **options: object) -> F:
    # Nothing calls a kernel from C, and the wrapper for that takes a twentieth of the compiling.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        return numba.njit(function, cache=True, **options)
    except RuntimeError:  # numba found no writable cache folder
        return numba.njit(function, **options)
