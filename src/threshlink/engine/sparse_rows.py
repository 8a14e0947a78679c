"""Distances between sparse rows, from their products.

Each product is summed in column order, so a pair gets the same bits in every tile and in both directions.
"""

import math
from functools import partial
from typing import Any

import numpy as np

from .arrays import Array
from .runtime import spans
from .warmup import plain_or_compiled

#: Below this share of the squared lengths, too many digits of a squared distance have cancelled.
_CANCELLED = 1e-2


def _most_steps(out: Array, left: tuple[Array, ...], right: tuple[Array, ...], *others: Any) -> int:
    """At worst each value on the left meets every row on the right."""
    return out.size + len(left[2]) * out.shape[1] + len(right[2])


@partial(plain_or_compiled, steps=_most_steps)
def _fill(out: Array, left: tuple[Array, ...], right: tuple[Array, ...], ends: Array, is_cosine: bool) -> None:
    """A side is the three arrays of a CSR matrix. ``out`` and ``ends``, by column, must be zero.

    The right side's values are listed by column, so that a row meets only those that share one with it. A Euclidean
    distance that has cancelled is left as NaN.
    """
    starts, columns, values = right
    sizes, squares, listed = np.zeros(len(ends), np.uint32), np.zeros(len(starts) - 1), 0
    owners, shared = np.empty(len(columns), np.uint32), np.empty(len(columns))
    for column in columns:
        sizes[column] += 1
    for other in range(len(squares)):
        for at in range(starts[other], starts[other + 1]):
            column, value = columns[at], values[at]
            if not ends[column]:
                ends[column], listed = listed, listed + sizes[column]
            owners[ends[column]], shared[ends[column]] = other, value
            ends[column] += 1
            squares[other] += value * value
    starts, columns, values = left
    for row in range(len(out)):
        sums, own = out[row], 0.0
        for at in range(starts[row], starts[row + 1]):
            column, value = columns[at], values[at]
            own += value * value
            for place in range(np.uint64(ends[column] - sizes[column]), np.uint64(ends[column])):
                sums[owners[place]] += value * shared[place]
        for other in range(len(sums) if is_cosine else 0):
            sums[other] = min(max(1 - sums[other] / math.sqrt(own * squares[other]), 0.0), 2.0)
        for other in range(0 if is_cosine else len(sums)):
            total = own + squares[other] - 2 * sums[other]
            sums[other] = math.sqrt(total) if total >= _CANCELLED * (own + squares[other]) else np.nan


def _between(left: Any, right: Any, is_cosine: bool) -> Array:
    out, ends = np.zeros((left.shape[0], right.shape[0])), np.zeros(left.shape[1], np.int64)
    _fill(out, *((side.indptr, side.indices, side.data) for side in (left, right)), ends, is_cosine)
    return out


def cosine(left: Any, right: Any) -> Array:
    """Exactly 0 between equal rows, and exactly 1 between rows that share no column."""
    return _between(left, right, True)


def euclidean(left: Any, right: Any) -> Array:
    result = _between(left, right, False)
    rows, columns = np.divmod(np.flatnonzero(np.isnan(result)), result.shape[1])
    for part in spans(len(rows), 10_000):
        gaps = left[rows[part]] - right[columns[part]]
        result[rows[part], columns[part]] = np.sqrt(gaps.power(2) @ np.ones(gaps.shape[1]))
    return result
