"""Sixteen float32 values as one number inside numba kernels, so that 16 chains cost about one.

numba does not vectorise short loops reliably, so this module hands LLVM its vector type
directly; LLVM maps it to whatever the processor has. Arithmetic and comparisons work between
``Lanes`` and with scalars, and ``where`` chooses lane by lane. ``row_of`` gives four lanes,
for arithmetic among their own kind. Nothing here runs outside a kernel.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias

import numba
from llvmlite import ir
from numba.core import types
from numba.extending import models, overload, register_model

from graphage.memory import intrinsic

WIDTH, ROW = 16, 4
Lanes: TypeAlias = Any

_INT = ir.IntType(32)
_FLOATS = ir.VectorType(ir.FloatType(), WIDTH)
_INTS = ir.VectorType(_INT, WIDTH)


class _Vector(types.Type):
    def __init__(self, name: str, layout: ir.VectorType) -> None:
        super().__init__(name)
        self.layout = layout


@register_model(_Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: _Vector) -> None:
        super().__init__(manager, vector, vector.layout)


_LANES, _ROW = _Vector("lanes", _FLOATS), _Vector("row", ir.VectorType(ir.FloatType(), ROW))
_MASK = _Vector("lane_mask", ir.VectorType(ir.IntType(1), WIDTH))


def _widen(context: Any, builder: Any, value: Any, kind: Any, layout: ir.VectorType) -> Any:
    """Copy a scalar to every lane, and leave a vector as it is."""
    if isinstance(kind, _Vector):
        return value
    scalar = context.cast(builder, value, kind, types.float32)
    first = builder.insert_element(layout(None), scalar, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, layout.count)(None))


def _lanewise(result: Any, emit: Callable[..., Any], *kinds: Any) -> tuple[Any, Any]:
    """Type and compile ``emit``, which takes LLVM's builder and the widened arguments."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pairs = zip(values, signature.args, strict=True)
        layout = _ROW.layout if result is _ROW else _FLOATS
        return emit(builder, *(_widen(context, builder, *pair, layout) for pair in pairs))

    return result(*kinds), generate


def _define(operators: list[Any], result: Any, emit: Callable[..., Any]) -> None:
    compiled = intrinsic(
        lambda _, left, right: _lanewise(
            _ROW if _ROW in (left, right) else result, emit, left, right
        )
    )
    kinds = {_LANES} if result is _MASK else {_LANES, _ROW}
    for symbol in operators:
        overload(symbol)(
            lambda left, right: (
                (lambda left, right: compiled(left, right)) if kinds & {left, right} else None
            )
        )


_FUSED = {"flags": ["contract"]}  # lets a product and a sum become one instruction
_define([operator.add, operator.iadd], _LANES, partial(ir.IRBuilder.fadd, **_FUSED))
_define([operator.sub, operator.isub], _LANES, partial(ir.IRBuilder.fsub, **_FUSED))
_define([operator.mul, operator.imul], _LANES, partial(ir.IRBuilder.fmul, **_FUSED))
_define([operator.truediv], _LANES, ir.IRBuilder.fdiv)
_define([operator.lt], _MASK, lambda builder, left, right: builder.fcmp_ordered("<", left, right))
_define([operator.eq], _MASK, lambda builder, left, right: builder.fcmp_ordered("==", left, right))


@intrinsic
def where(_: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    """Choose lane by lane."""
    return _lanewise(_LANES, ir.IRBuilder.select, mask, chosen, otherwise)


@intrinsic
def fill(_: Any, scalar: Any) -> Any:
    """The same value in every lane."""
    return _lanewise(_LANES, lambda _, vector: vector, scalar)


@intrinsic
def total(_: Any, vector: Any) -> Any:
    """The sum over the lanes."""

    def emit(builder: Any, sums: Any) -> Any:
        for stride in (8, 4, 2, 1):
            partner = _INTS([lane ^ stride for lane in range(WIDTH)])
            sums = builder.fadd(sums, builder.shuffle_vector(sums, sums, partner))
        return builder.extract_element(sums, _INT(0))

    return _lanewise(types.float32, emit, vector)


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.bitcast(builder.gep(data, [index]), _FLOATS.as_pointer())


@intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """Read the lanes that start at ``index`` of a flat float32 array. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_address(context, builder, signature, values), align=4)

    return _LANES(array, index), generate


@intrinsic
def store(_: Any, array: Any, index: Any, vector: Any) -> Any:
    """Write the lanes from ``index`` of a flat float32 array. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, index, vector), generate


def _row_address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    data = context.make_array(signature.args[0])(context, builder, values[0]).data
    index = context.cast(builder, values[1], signature.args[1], types.intp)
    return builder.gep(builder.bitcast(data, _ROW.layout.as_pointer()), [index])


@intrinsic
def row_of(_: Any, table: Any, index: Any) -> Any:
    """Read a row of a contiguous float32 table of four columns. Bounds are not checked."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.load(_row_address(context, builder, signature, values), align=4)

    return _ROW(table, index), generate


@intrinsic
def set_row(_: Any, table: Any, index: Any, row: Any) -> Any:
    """Write a row of such a table."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _row_address(context, builder, signature, values), align=4)

    return types.void(table, index, row), generate


def _octaves(builder: Any, vector: Any) -> Any:
    """The power of two nearest to each positive lane, as an integer exponent."""
    half_root_two = 0x3F3504F3
    shifted = builder.sub(builder.bitcast(vector, _INTS), _INTS([half_root_two] * WIDTH))
    return builder.ashr(shifted, _INTS([23] * WIDTH))


@intrinsic
def _exponent(_: Any, vector: Any) -> Any:
    return _lanewise(_LANES, lambda ir_, x: ir_.sitofp(_octaves(ir_, x), _FLOATS), vector)


@intrinsic
def _mantissa(_: Any, vector: Any) -> Any:
    def emit(builder: Any, value: Any) -> Any:
        scale = builder.shl(_octaves(builder, value), _INTS([23] * WIDTH))
        return builder.bitcast(builder.sub(builder.bitcast(value, _INTS), scale), _FLOATS)

    return _lanewise(_LANES, emit, vector)


@numba.njit(cache=True, nogil=True, forceinline=True)
def log(value: Lanes) -> Lanes:
    """The logarithm of positive lanes; 0 gives -88, and infinity 89."""
    mantissa = _mantissa(value)
    ratio = (mantissa - 1.0) / (mantissa + 1.0)
    square = ratio * ratio
    return _exponent(value) * 0.69314718 + ratio * (2.0 + square * (2 / 3 + square * 0.4128))


@numba.njit(cache=True, nogil=True, forceinline=True)
def expm1(value: Lanes) -> Lanes:
    """exp(value) - 1 for lanes from 0 up: within 0.01% to 2, and 2% to 7."""
    small = value * 0.125
    grown = small + small * small * (0.5 + small * (1 / 6 + small * (1 / 24)))
    grown = grown * (grown + 2.0)
    grown = grown * (grown + 2.0)
    return grown * (grown + 2.0)
