"""Two values for one pair: when they count as equal, and how they become one."""

import numpy as np

from ..engine.arrays import Array, is_rounding
from ..errors import InputError
from .data import Data

_ROUNDING = {"float64": 1e-9, "float32": 1e-5, "float16": 2e-3}


def tolerance(dtype: np.dtype) -> tuple[float, float]:
    """The share and the noise for `is_rounding`. Integers have none."""
    return (_ROUNDING[dtype.name], 4 * float(np.finfo(dtype).eps)) if dtype.kind == "f" else (0.0, 0.0)


def reconcile(data: Data, one: Array, other: Array, rule: str | None, a: Array, b: Array) -> Array:
    """Combine the two values of each pair ``(a, b)`` by a rule; with none, they must agree up to rounding.

    Values that differ by rounding give the farther one, so that the order of the rows cannot matter.
    """
    if rule == "mean":
        precision = data.scale.precision
        with np.errstate(invalid="ignore"):
            return np.where(one == other, one, one.astype(precision) / 2 + other.astype(precision) / 2)
    if rule is None and (differ := one != other).any():
        a, b = (np.broadcast_to(objects, differ.shape)[differ] for objects in (a, b))
        _check_rounding(data, one[differ], other[differ], a, b)
    return (np.minimum if rule == "min" or (rule is None and data.similarity) else np.maximum)(one, other)


def _check_rounding(data: Data, one: Array, other: Array, a: Array, b: Array) -> None:
    with np.errstate(invalid="ignore", over="ignore"):
        close = a == b
        if one.dtype.kind == "f":
            close |= is_rounding(one, other, *tolerance(one.dtype)) | np.isnan(one - other)
    for at in np.flatnonzero(~close)[:1]:
        values = (one[at], other[at]) if a[at] < b[at] else (other[at], one[at])
        raise InputError(
            f"there are two values between {data.pair(*sorted((a[at], b[at])))}: {values[0]!s} and {values[1]!s}; "
            'correct them, or set symmetrize to "min", "max" or "mean"'
        )
