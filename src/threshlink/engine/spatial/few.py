"""Single linkage of too few points to pay for a tree: Prim's algorithm on their totals, with no matrix."""

from typing import Any

import numpy as np

from ..arrays import Array, Edges
from ..intrinsics import lowest_bit
from ..jit import bare_kernel, helper
from ..lanes import WIDTH, aligned, bits, least, load, spread, store, where
from .totals import close_reach, comes_first
from .tree import total_between, totals_to_point

#: The last rows of the table, after one for each axis. A column holds a point that has yet to join: its rank, and the
#: total to the nearest that has joined and the rank of that one. The newest to join is in the last column.
_RANK, _GAP, _NEAR_RANK, _ROWS = -3, -2, -1, 3
#: Two ranks and a place fit in a float64, for up to so many points.
_SHIFT = 2**17


@helper
def _offer(metric: Any, table: Array, left: int) -> float:
    """Let each point take the newest as its nearest, and return the least gap."""
    columns, gaps, near_ranks, newest = table[:-_ROWS], table[_GAP], table[_NEAR_RANK], table.shape[1] - 1
    rank, lowest = table[_RANK, newest], spread(np.inf)
    for start in range(0, left, WIDTH):
        totals, known = totals_to_point(metric, columns, start, columns, newest), load(near_ranks, start)
        low, high = np.minimum(totals, load(gaps, start)), np.maximum(totals, load(gaps, start))
        ranks = where(low == high, np.minimum(known, rank), where(totals == low, rank, known))
        may_tie = (low < high) & (high <= close_reach(metric, low))
        lanes = bits(may_tie)
        store(near_ranks, start, where(may_tie, known, ranks) if lanes else ranks)
        while lanes:
            at = start + lowest_bit(lanes)
            lanes &= lanes - 1
            if comes_first(metric, total_between(metric, columns, at, newest), rank, gaps[at], near_ranks[at]):
                near_ranks[at] = rank
        store(gaps, start, low)
        lowest = np.minimum(low, lowest)
    return least(lowest)


@helper
def _first_place(metric: Any, table: Array, left: int, gap: float, like_scipy: bool, places: Array) -> int:
    """The place of the point that joins next. Gaps that finish at the least gap's level become that gap."""
    gaps, first, bound = table[_GAP], spread(np.inf), close_reach(metric, gap)
    for start in range(0, left, WIDTH):
        totals = load(gaps, start)
        if bits(totals <= bound):
            lanes = bits((totals <= bound) & (totals > gap))
            while lanes:
                at = start + lowest_bit(lanes)
                lanes &= lanes - 1
                if metric.finish(gaps[at]) == metric.finish(gap):
                    gaps[at] = gap
            a, b = load(table[_RANK], start), load(table[_NEAR_RANK], start)
            keys = a if like_scipy else np.minimum(a, b) * _SHIFT + np.maximum(a, b)
            first = np.minimum(where(load(gaps, start) == gap, keys * _SHIFT + load(places, start), np.inf), first)
    return int(least(first)) % _SHIFT


@bare_kernel
def _grow(metric: Any, rows: Array, rank: Array, like_scipy: bool, room: Array, of_rank: Array, out: Edges) -> None:
    """Past the points that have yet to join, the gaps are NaN, which fails every comparison."""
    (n, axes), table, places, newest = rows.shape, room[1:], room[0], room.shape[1] - 1
    for at in range(newest):
        row = min(at, n - 1)
        for axis in range(axes):
            table[axis, at] = rows[row, axis]
        table[_RANK, at], table[_GAP, at], table[_NEAR_RANK, at] = rank[row], np.inf if at < n else np.nan, n
        places[at], of_rank[rank[row]] = at, row
    place = 0
    for left in range(n - 1, 0, -1):
        for row in range(len(table)):
            table[row, newest], table[row, place] = table[row, place], table[row, left]
        table[_GAP, left] = np.nan
        gap = _offer(metric, table, left)
        place, step = _first_place(metric, table, left, gap, like_scipy, places), n - 1 - left
        out.u[step] = of_rank[int(table[_RANK, newest] if like_scipy else table[_NEAR_RANK, place])]
        out.v[step], out.level[step] = of_rank[int(table[_RANK, place])], metric.finish(gap)


def prim_on_points(rows: Array, metric: Any, rank: Array, like_scipy: bool) -> Edges:
    """What `prim.prim` returns."""
    n, axes = rows.shape
    out = Edges(np.empty(n - 1, np.int32), np.empty(n - 1, np.int32), np.empty(n - 1))
    room = aligned(1 + axes + _ROWS, (n + WIDTH & -WIDTH) + WIDTH // 2)
    _grow(metric, rows, rank, like_scipy, room, np.empty(n, np.int32), out)
    return out
