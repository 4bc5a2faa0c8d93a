"""Run as a script, this fills numba's cache with kernels that the default fit is about to need.

A first run compiles on one core. This works from the other end of the same list, so the two meet in the
middle. It takes only kernels that the command calls with one signature, since two processes that cache
different ones at once could swap them.
"""

from typing import Any

from numba import types
from numba.types import float32, float64, int8, int32, int64, uint32

from . import cells, chains, covariances, gaussian, mixture

_f1, _f2, _f3 = float32[::1], float32[:, ::1], float32[:, :, ::1]
_d1, _d2, _d3 = float64[::1], float64[:, ::1], float64[:, :, ::1]
_i1, _i2 = int64[::1], int64[:, ::1]
_layout = types.NamedTuple((_i2, uint32[:, ::1], _i1), cells.Layout)
_blanks = types.NamedUniTuple(_i1, 5, covariances.Blanks)

LAST_NEEDED_FIRST: dict[Any, tuple] = {
    cells.commonest_cells: (_d2, _i1),
    cells.sum_numbers: (_f2, int32[::1], _d1, int64),
    mixture.add_lanes: (_f3, _f2),
    chains.chain_lifts: (_d2, _layout, int8[:, ::1], _d2, _i1, float64),
    chains.span_forest: (_i2, _i1, int64),
    chains.weigh_chains: (_d2, _layout, int64),
    mixture.to_shares: (_f2, _f2, _d1, _d2),
    mixture.to_odds: (_f2, _f2),
    gaussian.add_student_costs: (_f2, _f2, _f1, _f1, float64, float64, _f2),
    gaussian._distances: (_f2, _blanks, _d2, _f3, _f2, _f2, _f2),
    covariances._impute: (_f2, _blanks, _f2, _f3, _f3, _f3, _f3, _f2, _f2),
    covariances.invert: (_f3, _i1, _f3, _f3, _f1),
    gaussian.estimate: (_d3, _d1, _d1, float64, _d2, _d3),
    mixture.level_probabilities: (_d2, _i1, _i1, _d1, float64, float64, _d2, _d1),
    covariances._add_variances: (_blanks, _f3, _f2, _f3, _f3, _f3),
    gaussian._add_products: (_f2, _blanks, _d2, _f2, _f2, _f2, _d3),
}

if __name__ == "__main__":
    for kernel, signature in LAST_NEEDED_FIRST.items():
        kernel.compile(signature)
