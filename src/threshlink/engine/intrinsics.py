"""What kernels need and Numba lacks: the metrics' methods, and a few processor instructions."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload, overload_method

from .arrays import fetch_ahead
from .metrics import Metric

_INLINE = {"forceinline": True, "error_model": "numpy"}


def _method(metric: Any, name: str) -> Any:
    return getattr(metric.instance_class, name) if issubclass(metric.instance_class, Metric) else None


# A metric is passed as a named tuple, whose type picks the method. Unlike a function argument, that can be cached.
@overload_method(types.BaseNamedTuple, "add", jit_options=_INLINE, strict=False)
def _add(self: Any, total: Any, x: Any, y: Any) -> Any:
    return _method(self, "add")


@overload_method(types.BaseNamedTuple, "finish", jit_options=_INLINE, strict=False)
def _finish(self: Any, total: Any) -> Any:
    return _method(self, "finish")


@intrinsic
def _count_ones(context: Any, word: Any) -> Any:
    return word(word), lambda context, builder, signature, arguments: builder.ctpop(arguments[0])


@overload(np.bitwise_count, jit_options=_INLINE)
def _bitwise_count(word):  # type: ignore[no-untyped-def]
    return lambda word: _count_ones(word)


@intrinsic
def lowest_bit(context: Any, word: Any) -> Any:
    """The position of the lowest set bit."""
    return word(word), lambda context, builder, signature, arguments: builder.cttz(arguments[0], ir.IntType(1)(1))


@intrinsic
def highest_bit(context: Any, word: Any) -> Any:
    """The position of the highest set bit of a positive integer."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.sub(ir.IntType(64)(63), builder.ctlz(arguments[0], ir.IntType(1)(1)))

    return types.int64(types.int64), emit


def address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    """Emit a pointer to an element of a contiguous array."""
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


@intrinsic
def prefetch(context: Any, array: Any, index: Any) -> Any:
    """Start loading an element of a contiguous array, by its flat index. An index out of range does no harm."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        byte_pointer, number = ir.IntType(8).as_pointer(), ir.IntType(32)
        function_type = ir.FunctionType(ir.VoidType(), [byte_pointer, number, number, number])
        function = builder.module.declare_intrinsic("llvm.prefetch", [byte_pointer], function_type)
        pointer = builder.bitcast(address(context, builder, array, *arguments), byte_pointer)
        builder.call(function, [pointer, number(0), number(3), number(1)])

    return types.void(array, types.intp), emit


@overload(fetch_ahead, jit_options=_INLINE)
def _fetch_ahead(array, index):  # type: ignore[no-untyped-def]
    return lambda array, index: prefetch(array, index)


#: How many values `within` tests at once.
LANES = 32


@intrinsic
def within(context: Any, values: Any, at: Any, sign: Any, bounds: Any, bounds_at: Any, bound: Any) -> Any:
    """One bit for each of `LANES` values that, times ``sign``, is NaN or at most ``max(bound, its own bound)``."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        doubles = ir.VectorType(ir.DoubleType(), LANES)

        def load(array_type: Any, array: Any, index: Any) -> Any:
            vector = ir.VectorType(context.get_data_type(array_type.dtype), LANES)
            pointer = builder.bitcast(address(context, builder, array_type, array, index), vector.as_pointer())
            loaded = builder.load(pointer, align=1)
            if isinstance(array_type.dtype, types.Integer):
                return (builder.sitofp if array_type.dtype.signed else builder.uitofp)(loaded, doubles)
            return loaded if vector == doubles else builder.fpext(loaded, doubles)

        def spread(number: Any) -> Any:
            first = builder.insert_element(doubles(ir.Undefined), number, ir.IntType(32)(0))
            return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))

        levels = builder.fmul(load(values, *arguments[0:2]), spread(arguments[2]))
        own, common = load(bounds, *arguments[3:5]), spread(arguments[5])
        hits = builder.fcmp_unordered("<=", levels, builder.select(builder.fcmp_ordered(">", own, common), own, common))
        return builder.zext(builder.bitcast(hits, ir.IntType(LANES)), ir.IntType(64))

    return types.int64(values, types.intp, types.float64, bounds, types.intp, types.float64), emit


def _extreme(name: str) -> Any:
    @intrinsic
    def extreme(context: Any, one: Any, other: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            double = ir.DoubleType()
            function = builder.module.declare_intrinsic(name, [double], ir.FunctionType(double, [double, double]))
            return builder.call(function, arguments, fastmath=("nnan", "nsz"))

        return types.float64(types.float64, types.float64), emit

    return extreme


#: `min` and `max` for values that are known not to be NaN. Unlike those, they vectorise.
lesser, greater = _extreme("llvm.minnum"), _extreme("llvm.maxnum")
