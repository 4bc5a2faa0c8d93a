"""A vector of single-precision numbers, which a kernel can keep in a register.

LLVM vectorises only the innermost loop. Ours sum over columns for many rows at once, which would send every
sum through memory. With a `Vector` the rows are one value, the loop over columns is a plain one, and the
kernel compiles several times sooner. All lanes round alike, so a row's result does not depend on where it
lies.

Vectors add, subtract, multiply and divide. Wherever one is taken, a plain number stands for all its lanes.
"""

import math
import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_jitable, register_model, type_callable
from numpy.typing import NDArray

WIDTH = 16
Vector = Any


class _VectorType(types.Type):
    pass


_VECTOR = _VectorType("Vector")
_FLOATS, _INTEGERS = ir.VectorType(ir.FloatType(), WIDTH), ir.VectorType(ir.IntType(32), WIDTH)
_BIAS, _FRACTION_BITS = _INTEGERS([127] * WIDTH), _INTEGERS([23] * WIDTH)
register_model(_VectorType)(lambda manager, kind: models.PrimitiveModel(manager, kind, _FLOATS))


def aligned(*shape: int) -> NDArray[np.float32]:
    """An empty array that starts on a cache line, so that no vector in it need straddle two."""
    memory = np.empty(math.prod(shape) + WIDTH, np.float32)
    return np.ndarray(shape, np.float32, memory, -memory.ctypes.data % (4 * WIDTH))


def padded(*shape: int) -> NDArray[np.float32]:
    """An `aligned` array with its lines lengthened to whole vectors.

    Their number is odd, so that the lines do not compete for the same cache sets.
    """
    return aligned(*shape[:-1], (-(-shape[-1] // WIDTH) | 1) * WIDTH)


# From numba's values to LLVM's


def _spread(builder: Any, value: Any) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, WIDTH)(None), value, _INTEGERS.element(0))
    return builder.shuffle_vector(first, first, _INTEGERS(None))


def _emit(generate: Callable[..., Any], context: Any, builder: Any, signature: Any, args: Any) -> Any:
    vectors = (
        value if kind == _VECTOR else _spread(builder, context.cast(builder, value, kind, types.float32))
        for value, kind in zip(args, signature.args, strict=True)
    )
    return generate(builder, *vectors)


def _lanewise(generate: Callable[..., Any], *kinds: Any, result: Any = _VECTOR) -> Any:
    """An intrinsic's definition, from a function of LLVM's builder and vectors."""
    return result(*kinds), partial(_emit, generate)


def _call(builder: Any, name: str, result: Any, *args: Any, **flags: Any) -> Any:
    signature = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args, **flags)


def _define(instruction: str, *operators: Any) -> None:
    def generate(builder: Any, a: Any, b: Any) -> Any:
        return getattr(builder, instruction)(a, b, flags=("contract",))

    for each in operators:
        type_callable(each)(lambda _: lambda a, b: _VECTOR if _VECTOR in (a, b) else None)
        for kinds in ((_VectorType, _VectorType), (_VectorType, types.Number), (types.Number, _VectorType)):
            lower_builtin(each, *kinds)(partial(_emit, generate))


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv, operator.itruediv)


# Memory. An index is a tuple, and the lanes run along the last axis.


def _place(context: Any, builder: Any, signature: Any, args: Any, reach: int) -> tuple[Any, Any]:
    """The address of `array[index]`, and which lanes from there on lie within its line."""
    array_type, index_type = signature.args[:2]
    if (array_type.dtype, array_type.layout) != (types.float32, "C"):
        raise TypeError(f"A vector cannot lie in {array_type}.")
    array = context.make_array(array_type)(context, builder, args[0])
    index = zip(cgutils.unpack_tuple(builder, args[1]), index_type, strict=True)
    *line, first = (context.cast(builder, value, kind, types.intp) for value, kind in index)
    for at in (builder.add(first, first.type(reach)), first):  # both ends, for when bounds are checked
        address = cgutils.get_item_pointer(
            context, builder, array_type, array, [*line, at], boundscheck=context.enable_boundscheck
        )
    n_left = builder.trunc(
        builder.sub(cgutils.unpack_tuple(builder, array.shape)[-1], first), _INTEGERS.element
    )
    is_within = builder.icmp_signed("<", _INTEGERS(list(range(WIDTH))), _spread(builder, n_left))
    return builder.bitcast(address, _FLOATS.as_pointer()), is_within


@intrinsic
def load(_: Any, array: Any, index: Any) -> Vector:
    """From a `padded` array."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_place(context, builder, signature, args, WIDTH - 1)[0], align=4)

    return _VECTOR(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _place(context, builder, signature, args, WIDTH - 1)[0], align=4)

    return types.void(array, index, _VECTOR), generate


@intrinsic
def read(_: Any, array: Any, index: Any) -> Vector:
    """`load` from any array, with zeros past the end of the line. It is slower."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address, is_within = _place(context, builder, signature, args, 0)
        name, alignment = f"llvm.masked.load.v{WIDTH}f32.p0", _INTEGERS.element(4)
        return _call(builder, name, _FLOATS, address, alignment, is_within, _FLOATS(None))

    return _VECTOR(array, index), generate


@intrinsic
def write(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    """`store` in any array, as far as the end of the line."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        address, is_within = _place(context, builder, signature, args, 0)
        name, alignment = f"llvm.masked.store.v{WIDTH}f32.p0", _INTEGERS.element(4)
        _call(builder, name, ir.VoidType(), args[2], address, alignment, is_within)

    return types.void(array, index, _VECTOR), generate


# Functions


@intrinsic
def vector(_: Any, number: Any) -> Vector:
    return _lanewise(lambda builder, lanes: lanes, number)


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    def generate(builder: Any, lanes: Any) -> Any:
        name, lane = f"llvm.vector.reduce.fadd.v{WIDTH}f32", _FLOATS.element
        return _call(builder, name, lane, lane(-0.0), lanes, fastmath=("reassoc",))

    return _lanewise(generate, lanes, result=types.float32)


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Vector:
    def generate(builder: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", a, b), then, otherwise)

    return _lanewise(generate, a, b, then, otherwise)


@intrinsic
def if_known(_: Any, cells: Any, then: Any) -> Vector:
    """Zero where `cells` are NaN."""

    def generate(builder: Any, cells: Any, then: Any) -> Any:
        return builder.select(builder.fcmp_ordered("ord", cells, cells), then, _FLOATS(None))

    return _lanewise(generate, cells, then)


@intrinsic
def rint(_: Any, x: Any) -> Vector:
    return _lanewise(lambda builder, x: _call(builder, f"llvm.rint.v{WIDTH}f32", _FLOATS, x), x)


@intrinsic
def sqrt(_: Any, x: Any) -> Vector:
    return _lanewise(lambda builder, x: _call(builder, f"llvm.sqrt.v{WIDTH}f32", _FLOATS, x), x)


@intrinsic
def _power_of_two(_: Any, exponent: Any) -> Vector:
    def generate(builder: Any, exponent: Any) -> Any:
        biased = builder.add(builder.fptosi(exponent, _INTEGERS), _BIAS)
        return builder.bitcast(builder.shl(biased, _FRACTION_BITS), _FLOATS)

    return _lanewise(generate, exponent)


@intrinsic
def _exponent(_: Any, x: Any) -> Vector:
    def generate(builder: Any, x: Any) -> Any:
        biased = builder.lshr(builder.bitcast(x, _INTEGERS), _FRACTION_BITS)
        return builder.sitofp(builder.sub(biased, _BIAS), _FLOATS)

    return _lanewise(generate, x)


_LOG_TWO = math.log(2)


@register_jitable
def exp(x: Vector) -> Vector:
    """For x within ±87: a power of two, and Taylor's series for the rest."""
    power = rint(x * (1 / _LOG_TWO))
    x = x - power * (355 / 512) - power * (_LOG_TWO - 355 / 512)  # in two parts, of which the first is exact
    tail = 1 / 24 + x * (1 / 120 + x * (1 / 720 + x * (1 / 5040)))
    return _power_of_two(power) * (1 + x * (1 + x * (1 / 2 + x * (1 / 6 + x * tail))))


@register_jitable
def log(x: Vector) -> Vector:
    """For x from 1e-37 to 1e37: that of a power of two, and the series of 2 artanh for the rest."""
    power = _exponent(x * 2**0.5)
    x = x * _power_of_two(0 - power)
    ratio = (x - 1) / (x + 1)
    square = ratio * ratio
    return power * _LOG_TWO + ratio * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))
