"""From a matrix of rows, as NumPy users hold it, to columns."""

from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from .jit import kernel

_SIDE = 16
_TILE = 512


def _transpose_block(matrix: NDArray, i: int, j: int, out: NDArray) -> None:
    """Copy the 16 × 16 block of `matrix` whose corner is (i, j), or as much of it as there are columns.

    The compiled form reads 16 cells from the start of a narrower row too, so more rows must follow.
    """
    out[j : j + _SIDE, i : i + _SIDE] = matrix[i : i + _SIDE, j : j + _SIDE].T


@intrinsic
def _shuffle_block(_: Any, matrix: Any, i: Any, j: Any, out: Any) -> tuple[Any, Callable[..., None]]:
    # Four rounds of riffling line r with line r + 8 transpose a block without leaving the registers.
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        def line(position: int, first: Any, offset: int, along: Any) -> Any:
            """A line past the end of the array is its last one."""
            array = context.make_array(signature.args[position])(context, builder, args[position])
            index, n_lines = builder.add(first, first.type(offset)), builder.extract_value(array.shape, 0)
            last = builder.sub(n_lines, first.type(1))
            index = builder.select(builder.icmp_signed("<", index, last), index, last)
            start = builder.mul(index, builder.extract_value(array.shape, 1))
            vector = ir.VectorType(array.data.type.pointee, _SIDE)
            return builder.bitcast(builder.gep(array.data, [builder.add(start, along)]), vector.as_pointer())

        half, masks = _SIDE // 2, ir.VectorType(ir.IntType(32), _SIDE)
        riffles = [
            masks([start + lane // 2 + lane % 2 * _SIDE for lane in range(_SIDE)]) for start in (0, half)
        ]
        lines = [builder.load(line(0, args[1], r, args[2]), align=1) for r in range(_SIDE)]
        for _ in range(4):
            lines = [
                builder.shuffle_vector(lines[r], lines[r + half], m) for r in range(half) for m in riffles
            ]
        for r, cells in reversed(list(enumerate(lines))):  # so that the last line ends up with its own cells
            builder.store(cells, line(3, args[2], r, args[1]), align=1)

    return types.void(matrix, types.intp, types.intp, out), generate


@overload(_transpose_block)
def _compiled_transpose_block(matrix, i, j, out):  # type: ignore[no-untyped-def]  # numba compares signatures
    if matrix.dtype == out.dtype == types.uint8:
        return lambda matrix, i, j, out: _shuffle_block(matrix, i, j, out)
    return lambda matrix, i, j, out: _copy_cells(matrix, i, i + _SIDE, j, min(j + _SIDE, len(out)), out)


@kernel
def _copy_cells(matrix: NDArray, top: int, bottom: int, left: int, right: int, out: NDArray) -> None:
    rows = matrix[top:bottom]
    for j in range(left, right):
        column = out[j, top:bottom]
        for i in range(len(rows)):
            column[i] = rows[i, j]


@kernel
def transpose(matrix: NDArray, start: int, stop: int, out: NDArray) -> None:
    """Copy rows `start:stop` of `matrix` into columns of `out`, a cache-sized tile at a time."""
    width = matrix.shape[1]
    for top in range(start, stop, _TILE):
        if top + _TILE > min(stop, len(matrix) - _SIDE) or matrix.itemsize > 1:
            _copy_cells(matrix, top, min(top + _TILE, stop), 0, width, out)
            continue
        for left in range(0, width, _SIDE):
            for i in range(top, top + _TILE, _SIDE):
                _transpose_block(matrix, i, max(0, min(left, width - _SIDE)), out)  # the last may overlap
