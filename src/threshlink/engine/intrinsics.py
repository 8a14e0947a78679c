"""What kernels need and Numba lacks: the metrics' methods, and a few processor instructions."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload, overload_method

from .arrays import fetch_ahead
from .metrics import ROOT, Metric, Squares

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


def takes_root(metric: Metric) -> bool:
    """Whether a metric finishes by a square root alone."""
    return isinstance(metric, Squares) and metric.form == ROOT


@overload(takes_root, jit_options=_INLINE)
def _takes_root(metric):  # type: ignore[no-untyped-def]
    return (lambda metric: metric.form == ROOT) if metric.instance_class is Squares else (lambda metric: False)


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


#: How many values `within`, `below`, `ranked` and `equal_bytes` test at once. Each gives one bit for a value.
LANES = 32


def _load(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    vector = ir.VectorType(context.get_data_type(array_type.dtype), LANES)
    return builder.load(
        builder.bitcast(address(context, builder, array_type, array, index), vector.as_pointer()), align=1
    )


def _spread(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, LANES)(ir.Undefined), number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, first, ir.VectorType(ir.IntType(32), LANES)(None))


def _as_bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(LANES)), ir.IntType(64))


def _comparison(operator: str) -> Any:
    @intrinsic
    def compare(context: Any, values: Any, at: Any, sign: Any, bounds: Any, bounds_at: Any, bound: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            doubles, levels = ir.VectorType(ir.DoubleType(), LANES), _load(context, builder, values, *arguments[0:2])
            if isinstance(values.dtype, types.Integer):
                levels = (builder.sitofp if values.dtype.signed else builder.uitofp)(levels, doubles)
            elif levels.type != doubles:
                levels = builder.fpext(levels, doubles)
            levels = builder.fmul(levels, _spread(builder, arguments[2]))
            own, common = _load(context, builder, bounds, *arguments[3:5]), _spread(builder, arguments[5])
            higher = builder.select(builder.fcmp_ordered(">", own, common), own, common)
            return _as_bits(builder, builder.fcmp_unordered(operator, levels, higher))

        return types.int64(values, types.intp, types.float64, bounds, types.intp, types.float64), emit

    return compare


#: The values that, times ``sign``, are NaN or at most (less than) ``max(bound, their own bound)``.
within, below = _comparison("<="), _comparison("<")


@intrinsic
def ranked(context: Any, ranks: Any, bounds: Any, at: Any, rank: Any, bound: Any) -> Any:
    """The int32 ranks for which ``min(rank, their own)`` is at most ``max(bound, their own bound)``."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        def extreme(operator: str, array_type: Any, array: Any, number: Any) -> Any:
            own, common = _load(context, builder, array_type, array, arguments[2]), _spread(builder, number)
            return builder.select(builder.icmp_signed(operator, own, common), own, common)

        low, high = extreme("<", ranks, arguments[0], arguments[3]), extreme(">", bounds, arguments[1], arguments[4])
        return _as_bits(builder, builder.icmp_signed("<=", low, high))

    return types.int64(ranks, bounds, types.intp, types.int32, types.int32), emit


@intrinsic
def equal_bytes(context: Any, text: Any, at: Any, byte: Any) -> Any:
    """The bytes that equal one."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        found = _load(context, builder, text, *arguments[:2])
        return _as_bits(builder, builder.icmp_unsigned("==", found, _spread(builder, arguments[2])))

    return types.int64(text, types.intp, types.uint8), emit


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
