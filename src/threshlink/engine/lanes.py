"""Sixteen float64 values as one, for kernels.

The compiler will not vectorise a tree search, so the searches say what goes side by side. Lanes take the ordinary
operators, with a number standing for sixteen copies of itself, so a metric's ``add`` works on them as it is written and
rounds as it does on numbers. LLVM maps them to whatever vector instructions the processor has.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

from .arrays import Array
from .intrinsics import address
from .jit import bare_kernel

WIDTH = 16

_FLOATS, _WORDS, _FLAGS = (ir.VectorType(kind, WIDTH) for kind in (ir.DoubleType(), ir.IntType(64), ir.IntType(1)))


class _Vector(types.Type):
    def __init__(self, name: str, machine_type: Any) -> None:
        super().__init__(name)
        self.machine_type = machine_type


register_model(_Vector)(lambda manager, vector: models.PrimitiveModel(manager, vector, vector.machine_type))
_LANES, _MASK = _Vector("lanes", _FLOATS), _Vector("mask", _FLAGS)


def _repeat(builder: Any, value: Any) -> Any:
    empty = ir.VectorType(value.type, WIDTH)(None)
    first = builder.insert_element(empty, value, ir.IntType(32)(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(ir.IntType(32), WIDTH)(None))


def _define(function: Any, result: Any, kinds: list[Any], emit: Callable[..., Any]) -> None:
    """Let kernels call ``function`` on arguments of the given kinds, a number doing for lanes beside other vectors."""

    def typer(*arguments: Any) -> Any:
        fits = (
            argument == kind or (kind == _LANES and isinstance(argument, types.Number)) or kind in (int, np.ndarray)
            for argument, kind in zip(arguments, kinds, strict=False)
        )
        ours = getattr(function, "__module__", "") == __name__ or any(isinstance(one, _Vector) for one in arguments)
        return result if ours and len(arguments) == len(kinds) and all(fits) else None

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = []
        for value, argument, kind in zip(values, signature.args, kinds, strict=True):
            if kind is np.ndarray:
                value = (context, argument, value)
            elif kind is int:
                value = context.cast(builder, value, argument, types.int64)
            elif argument != kind:
                value = _repeat(builder, context.cast(builder, value, argument, types.float64))
            operands.append(value)
        return emit(builder, *operands)

    fixed = [lambda a: typer(a), lambda a, b: typer(a, b), lambda a, b, c: typer(a, b, c)]
    type_callable(function)(lambda context: fixed[len(kinds) - 1])
    if getattr(function, "__module__", "") == __name__:
        lower_builtin(function, *[types.Any] * len(kinds))(lower)
    else:
        for pair in {(_Vector, _Vector), (_Vector, types.Number), (types.Number, _Vector)}:
            if _Vector in pair[: len(kinds)] and (len(kinds) == 2 or pair[1] is _Vector):
                lower_builtin(function, *pair[: len(kinds)])(lower)


def _operation(result: Any, *kinds: Any) -> Callable[[Callable[..., Any]], Any]:
    """Make a function that emits code, given a builder, into one that kernels call without it."""

    def register(emit: Callable[..., Any]) -> Any:
        _define(emit, result, list(kinds), emit)
        return emit

    return register


def _call(builder: Any, name: str, *operands: Any) -> Any:
    function_type = ir.FunctionType(_FLOATS, [_FLOATS] * len(operands))
    return builder.call(
        cgutils.get_or_insert_function(builder.module, function_type, f"llvm.{name}.v{WIDTH}f64"), operands
    )


def _pick(comparison: str) -> Callable[..., Any]:
    """The lesser or the greater value, and the second if either is NaN."""
    return lambda builder, a, b: builder.select(builder.fcmp_ordered(comparison, a, b), a, b)


def _compare(comparison: str) -> Callable[..., Any]:
    return lambda builder, a, b: builder.fcmp_ordered(comparison, a, b)


for _function, _result, _emit in [
    (operator.add, _LANES, ir.IRBuilder.fadd),
    (operator.sub, _LANES, ir.IRBuilder.fsub),
    (operator.mul, _LANES, ir.IRBuilder.fmul),
    (operator.truediv, _LANES, ir.IRBuilder.fdiv),
    (np.minimum, _LANES, _pick("<")),
    (np.maximum, _LANES, _pick(">")),
    (np.float_power, _LANES, lambda builder, a, b: _call(builder, "pow", a, b)),
    (operator.lt, _MASK, _compare("<")),
    (operator.le, _MASK, _compare("<=")),
    (operator.gt, _MASK, _compare(">")),
    (operator.eq, _MASK, _compare("==")),
]:
    _define(_function, _result, [_LANES, _LANES], _emit)
_define(abs, _LANES, [_LANES], lambda builder, a: _call(builder, "fabs", a))
_define(operator.and_, _MASK, [_MASK, _MASK], ir.IRBuilder.and_)
_define(operator.or_, _MASK, [_MASK, _MASK], ir.IRBuilder.or_)


def _pointer(builder: Any, array: Any, index: Any) -> Any:
    context, array_type, value = array
    if context.enable_boundscheck:
        size = context.make_array(array_type)(context, builder, value).nitems
        for end in index, builder.add(index, index.type(WIDTH - 1)):
            cgutils.do_boundscheck(context, builder, end, size)
    pointer = address(context, builder, array_type, value, index)
    return builder.bitcast(pointer, ir.VectorType(context.get_data_type(array_type.dtype), WIDTH).as_pointer())


@_operation(_LANES, np.ndarray, int)
def load(builder: Any, array: Any, index: Any) -> Any:
    """Lanes from a contiguous array of floats or of 32-bit integers below 2**31, from a flat index on."""
    values = builder.load(_pointer(builder, array, index), align=4)
    widen = builder.fpext if isinstance(array[1].dtype, types.Float) else builder.sitofp
    return values if values.type == _FLOATS else widen(values, _FLOATS)


@_operation(types.none, np.ndarray, int, _LANES)
def store(builder: Any, array: Any, index: Any, lanes: Any) -> Any:
    """Write lanes to a contiguous array of float64, from a flat index on."""
    builder.store(lanes, _pointer(builder, array, index), align=8)
    return array[0].get_dummy_value()


@_operation(_LANES, _LANES)
def spread(builder: Any, number: Any) -> Any:
    """A number in every lane."""
    return number


@_operation(_LANES, _MASK, _LANES, _LANES)
def where(builder: Any, mask: Any, chosen: Any, otherwise: Any) -> Any:
    return builder.select(mask, chosen, otherwise)


@_operation(_MASK, int)
def first(builder: Any, count: Any) -> Any:
    """The mask of the first so many lanes."""
    return builder.icmp_signed("<", _WORDS(list(range(WIDTH))), _repeat(builder, count))


@_operation(_MASK, int)
def only(builder: Any, lane: Any) -> Any:
    """The mask of one lane."""
    return builder.icmp_signed("==", _WORDS(list(range(WIDTH))), _repeat(builder, lane))


@_operation(types.int64, _MASK)
def bits(builder: Any, mask: Any) -> Any:
    """A mask as an integer, with one bit for each lane."""
    return builder.zext(builder.bitcast(mask, ir.IntType(WIDTH)), ir.IntType(64))


@_operation(_LANES, _LANES, int, int)
def with_low_bits(builder: Any, lanes: Any, field: Any, number: Any) -> Any:
    """Overwrite the bits that are set in ``field`` with a number."""
    high = builder.and_(builder.bitcast(lanes, _WORDS), _repeat(builder, builder.not_(field)))
    return builder.bitcast(builder.or_(high, _repeat(builder, number)), _FLOATS)


def _reduce(builder: Any, lanes: Any, combine: Callable[..., Any]) -> Any:
    while (half := lanes.type.count // 2) > 0:
        indices = ir.VectorType(ir.IntType(32), half)
        halves = (builder.shuffle_vector(lanes, lanes, indices(list(range(at, at + half)))) for at in (0, half))
        lanes = combine(builder, *halves)
    return builder.extract_element(lanes, ir.IntType(32)(0))


@_operation(types.float64, _LANES)
def least(builder: Any, lanes: Any) -> Any:
    return _reduce(builder, lanes, _pick("<"))


@_operation(types.float64, _LANES)
def greatest(builder: Any, lanes: Any) -> Any:
    return _reduce(builder, lanes, _pick(">"))


@_operation(types.float64, _LANES)
def sum_of(builder: Any, lanes: Any) -> Any:
    return _reduce(builder, lanes, ir.IRBuilder.fadd)


@bare_kernel
def _address(array: Array) -> int:
    """Python takes five times as long to tell."""
    return array.ctypes.data


def aligned(*shape: int) -> Array:
    """An empty array of float64 that starts on a cache line, so that lanes do not straddle two."""
    size = math.prod(shape)
    memory = np.empty(size + 8)
    start = -_address(memory) % 64 // 8
    return memory[start : start + size].reshape(shape)
