"""Two values for one pair: when they count as equal, and how they become one."""

from typing import Any

import numpy as np

from ..engine.arrays import Array
from ..errors import InputError
from .data import Data

_ROUNDING = {"float64": 1e-9, "float32": 1e-5, "float16": 2e-3}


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
    close: Any = a == b
    if one.dtype.kind == "f":
        # The absolute part is for cosines and correlations, whose rounding is relative to 1 however small they are.
        noise = 4 * np.finfo(one.dtype).eps
        with np.errstate(invalid="ignore", over="ignore"):
            gap = np.abs(one - other)
            near = gap <= _ROUNDING[data.scale.precision] * np.minimum(np.abs(one), np.abs(other))
            close |= near | ((gap <= noise) & (gap >= noise / 64)) | np.isnan(gap)
    for at in np.flatnonzero(~close)[:1]:
        values = (one[at], other[at]) if a[at] < b[at] else (other[at], one[at])
        raise InputError(
            f"there are two values between {data.pair(*sorted((a[at], b[at])))}: {values[0]!s} and {values[1]!s}; "
            'correct them, or set symmetrize to "min", "max" or "mean"'
        )
