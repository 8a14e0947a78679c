"""Let one thread at a time hold an item, by an atomic change to the item's state in an array."""

from typing import Any

from numba import types
from numba.extending import intrinsic

from ..intrinsics import address


@intrinsic
def claim(context: Any, states: Any, index: Any, free: Any, held: Any) -> Any:
    """Change a state from ``free`` to ``held``, and return what it was. The last holder's writes then show."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = address(context, builder, states, *arguments[:2])
        return builder.extract_value(builder.cmpxchg(pointer, *arguments[2:], "acquire", "acquire"), 0)

    return states.dtype(states, types.intp, states.dtype, states.dtype), emit


@intrinsic
def release(context: Any, states: Any, index: Any, state: Any) -> Any:
    """Set the state of a held item, after all of the holder's other writes."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = address(context, builder, states, *arguments[:2])
        builder.store_atomic(arguments[2], pointer, "release", states.dtype.bitwidth // 8)

    return types.void(states, types.intp, states.dtype), emit
