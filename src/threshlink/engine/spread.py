"""Figures about the inside of each cluster, from its own pairs alone.

Clusters are runs of ``members``, each in rising position, so that a matrix is read along its rows.
"""

from typing import Any, NamedTuple

import numpy as np
from numba.extending import overload

from . import intrinsics  # noqa: F401  (gives kernels the metrics' methods)
from .arrays import Array
from .jit import helper, kernel
from .measure import Measured
from .source import Source
from .stored import Stored


class MatrixSource(NamedTuple):
    """The pair ``a < b`` has the level ``sign * values[offsets[a] + b]``."""

    values: Array
    offsets: Array
    sign: float


class RowSource(NamedTuple):
    rows: Array
    metric: Any


def for_kernels(source: Source) -> MatrixSource | RowSource | None:
    """The source as the kernels here take it, if they can read single pairs from it."""
    if isinstance(source, Stored):
        return MatrixSource(source.values, source.offsets, source.sign)
    return RowSource(source.rows, source.metric) if isinstance(source, Measured) else None


@helper
def _distance(metric: Any, rows: Array, a: int, b: int) -> float:
    total = metric.zero
    for axis in range(rows.shape[1]):
        total = metric.add(total, rows[np.uint64(a), axis], rows[np.uint64(b), axis])
    return metric.finish(total)


def _level(source: Any, a: int, b: int) -> float:
    raise NotImplementedError("only kernels call this")


@overload(_level, jit_options={"forceinline": True, "error_model": "numpy"})
def _level_by_source(source, a, b):  # type: ignore[no-untyped-def]
    if source.instance_class is MatrixSource:
        return lambda source, a, b: source.sign * source.values[np.uint64(source.offsets[np.uint64(a)] + b)]
    return lambda source, a, b: _distance(source.metric, source.rows, a, b)


@kernel
def scan_pairs(source: Any, members: Array, ends: Array, count: int, farthest: Array) -> None:
    """Raise ``farthest`` by the pairs of each of the first ``count`` members with those after it, up to its end."""
    for place in range(count):
        member, own = members[place], farthest[place]
        later, theirs = members[place + 1 : ends[place]], farthest[place + 1 : ends[place]]
        for at in range(len(later)):
            level = _level(source, member, later[at])
            theirs[at] = level if level > theirs[at] else theirs[at]
            own = level if level > own else own
        farthest[place] = own


@kernel
def longest_links(source: Any, members: Array, runs: Array, fragment: Array, joined: Array, links: Array) -> None:
    """Raise each cluster's link, a lower bound, to the least level at which its own pairs connect it.

    This is Prim's algorithm, except that whatever lies within the longest link so far joins at once, together with
    its ``fragment``: a part that is known to be connected. ``joined`` marks one fragment of each cluster to start from.
    """
    for cluster in range(len(runs)):
        own = members[runs[cluster, 0] : runs[cluster, 1]]
        queue, waiting, gaps = own.copy(), own.copy(), np.full(len(own), np.inf)
        queued, done, left, link = 0, 0, len(own), links[cluster]
        grown = True
        while left:
            if grown:
                kept = 0
                for at in range(left):
                    if joined[fragment[waiting[at]]]:
                        queue[queued] = waiting[at]
                        queued += 1
                    else:
                        waiting[kept], gaps[kept] = waiting[at], gaps[at]
                        kept += 1
                left, grown = kept, False
            elif done < queued:
                member = queue[done]
                done += 1
                for at in range(left):
                    level = _level(source, min(member, waiting[at]), max(member, waiting[at]))
                    gaps[at] = level if level < gaps[at] else gaps[at]
                    if level <= link:
                        joined[fragment[waiting[at]]] = grown = True
            else:
                nearest = 0
                for at in range(left):
                    if gaps[at] < gaps[nearest]:
                        nearest = at
                link = gaps[nearest]
                joined[fragment[waiting[nearest]]] = grown = True
        links[cluster] = link


@kernel
def cophenetic_sums(source: Any, rows: Array, positions: Array, gaps: Array, origin: float, unit: float) -> Array:
    """The sums of 1, x, y, xx, yy and xy over the pairs of some rows with all later objects, where both are finite.

    x is a pair's level, from an origin and in a unit. y is the largest of the ``gaps`` between their ``positions``.
    """
    n = len(positions)
    sums, joins = np.zeros(6), np.empty(n)
    for row in rows:
        highest = -np.inf
        for position in range(positions[row] + 1, n):
            joins[position] = highest = gaps[position - 1] if gaps[position - 1] > highest else highest
        highest = -np.inf
        for position in range(positions[row] - 1, -1, -1):
            joins[position] = highest = gaps[position] if gaps[position] > highest else highest
        count = sum_x = sum_y = sum_xx = sum_yy = sum_xy = 0.0
        for other in range(row + 1, n):
            x, y = (_level(source, row, other) - origin) / unit, joins[np.uint64(positions[np.uint64(other)])]
            if x + y < np.inf:
                count, sum_x, sum_y = count + 1, sum_x + x, sum_y + y
                sum_xx, sum_yy, sum_xy = sum_xx + x * x, sum_yy + y * y, sum_xy + x * y
        for at, total in enumerate((count, sum_x, sum_y, sum_xx, sum_yy, sum_xy)):
            sums[at] += total
    return sums
