"""Linkage of up to a few thousand points in many dimensions, from one square of estimates.

The algorithms for matrices run on the estimates. Sums in float64 decide what those leave open, and give the heights.
"""

from typing import NamedTuple

import numpy as np

from .arrays import Array, Edges
from .intrinsics import lowest_bit
from .jit import bare_kernel, helper
from .lanes import WIDTH, aligned, bits, least, load, spread, store, sum_of
from .products import Products
from .rows import Rows, count_within
from .runtime import Runtime


class Square(NamedTuple):
    """Objects are known by position, and a cluster by the one that leads it."""

    #: The rows are padded. The truth is less than ``estimates[i, j] + slack[i] + slack[j]``.
    estimates: Array
    slack: Array
    points: Array
    #: For each cluster, the most slack of a member. The members form a ring.
    widest: Array
    following: Array
    #: Room for one cluster's members; and two rows that give each cluster a pair.
    members: Array
    ends: Array
    #: One number: how many more coordinates and estimates may be read, before exact tiles would have been quicker.
    allowance: Array

    @classmethod
    def of(cls, products: Products, runtime: Runtime) -> Square:
        points, (n, axes) = products.parent.rows, products.parent.rows.shape
        estimates, slack = products.square(runtime)
        allowance = np.array([_most_sums(n) * axes + 4 * n * n])
        lists = np.arange(n, dtype=np.int32), np.empty(n, np.int32), np.empty((2, n), np.int32)
        return cls(estimates, slack, points, slack.copy(), *lists, allowance)


def _most_sums(n: int) -> int:
    """About how many sums of single pairs take as long as exact tiles."""
    return 8 * n + n * n // 32


@bare_kernel
def _grow(estimates: Array, room: Array, u: Array, v: Array) -> int:
    """Prim's algorithm on the upper bounds. Returns the number of pairs listed, or -1 if they do not fit.

    A pair is listed unless it surely comes after every edge added between its two objects, and so closes a cycle.
    An object has a gap until it is added, and a bridge from then on; the other is NaN, which fails every comparison.
    """
    (n, stride), slack, gaps, bridges = estimates.shape, room[0], room[1], room[2]
    newest, level, count = 0, -np.inf, 0
    for _ in range(n):
        gaps[newest], lowest = np.nan, spread(np.inf)
        for start in range(0, n, WIDTH):
            low, bridge = load(estimates, newest * stride + start), np.maximum(level, load(bridges, start))
            gap = np.minimum(low + (load(slack, start) + slack[newest]), load(gaps, start))
            store(bridges, start, bridge)
            store(gaps, start, gap)
            lowest, hits = np.minimum(gap, lowest), bits(low <= bridge)
            while hits:
                if count == len(u):
                    return -1
                u[count], v[count], count = newest, start + lowest_bit(hits), count + 1
                hits &= hits - 1
        bridges[newest], level = -np.inf, least(lowest)
        for start in range(0, n, WIDTH):
            hits = bits(load(gaps, start) == level)
            if hits:
                newest = start + lowest_bit(hits)
                break
    return count


def tree_pairs(products: Products, runtime: Runtime) -> Edges | None:
    """A set of pairs that holds every minimum spanning tree, or None if the estimates leave too many open."""
    n, (estimates, slack) = products.n, products.square(runtime)
    room, (u, v) = aligned(3, estimates.shape[1]), np.empty((2, _most_sums(n)), np.int32)
    room[:] = np.nan
    room[0, :n], room[1, :n] = slack, np.inf
    count = _grow(estimates, room, u, v)
    return None if count < 0 else Edges(u[:count], v[:count], products.exact(u[:count], v[:count], slack))


@helper
def _quick_total(x: Array, y: Array) -> float:
    """The squared distance, summed in the quickest order."""
    whole, lanes, rest = len(x) & -WIDTH, spread(0.0), 0.0
    for start in range(0, whole, WIDTH):
        gap = load(x, start) - load(y, start)
        lanes = lanes + gap * gap
    for axis in range(whole, len(x)):
        rest += (x[axis] - y[axis]) ** 2
    return sum_of(lanes) + rest


@helper
def _may_tie(square: Square, low: float, high: float) -> bool:
    """Whether the exact sums behind two quick totals could finish as equals, or in the other order."""
    return low * (1 + 1e-15 * (square.points.shape[1] + 8)) + 1e-300 >= high


@helper
def _farthest(square: Square, one: int, other: int, estimate: float) -> float:
    """The largest quick total between two clusters, given their largest estimate. ``one`` keeps the pair."""
    members, following, size = square.members, square.following, 0
    while not size or other != members[0]:
        members[size], other, size = other, following[other], size + 1
    largest, second, floor, a = -np.inf, -np.inf, estimate - square.widest[other], one
    while square.allowance[0] >= 0:
        row, low = square.estimates[a], floor - square.slack[a]
        for at in range(size):
            if row[np.uint32(members[at])] >= low:
                total = _quick_total(square.points[a], square.points[members[at]])
                if total > largest:
                    square.ends[0, one], square.ends[1, one] = a, members[at]
                largest, second = max(total, largest), max(second, min(total, largest))
                square.allowance[0] -= square.points.shape[1]
        square.allowance[0] -= size
        a = following[a]
        if a == one:
            break
    if _may_tie(square, second, largest):
        square.allowance[0] = -1
    return largest


@helper
def truly_nearest(square: Square, rows: Rows, objects: Array, slot: int, nearest: int) -> int:
    """The nearest cluster's slot, given the one with the least estimate. It is -1 after a tie or too much work."""
    row, leader = rows.pool[rows.row_of[slot]], objects[slot]
    bound, lowest, second = row[nearest] + square.widest[leader] + square.widest[objects[nearest]], np.inf, np.inf
    if count_within(rows, slot, bound) > 1:
        for other in range(len(row)):
            if row[other] <= bound and rows.size[other]:
                total = _farthest(square, leader, objects[other], row[other])
                nearest = other if total < lowest else nearest
                lowest, second = min(total, lowest), min(second, max(total, lowest))
        if _may_tie(square, lowest, second):
            return -1
    return -1 if square.allowance[0] < 0 else nearest


@helper
def unite(square: Square, goes: int, stays: int, estimate: float) -> None:
    """Merge two clusters. The leader that goes is left with their farthest pair."""
    _farthest(square, goes, stays, estimate)
    square.following[goes], square.following[stays] = square.following[stays], square.following[goes]
    square.widest[stays] = max(square.widest[goes], square.widest[stays])
