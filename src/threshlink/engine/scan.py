"""One pass that collects the pairs within their bounds, and notices NaN on the way."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from .arrays import LAST_LEVEL, NO_EDGES, Array, Edges, join, take
from .intrinsics import LANES, below, greater, lowest_bit, ranked, within
from .jit import bare_kernel, helper
from .runtime import Runtime
from .source import Job, Source, Tile, check
from .stored import first_unusable

ANY_RANK = np.iinfo(np.int32).max
#: The memory that an edge takes, from its collection to its place in two lists.
EDGE_BYTES = 56
_FEW_HITS = 3


class Bounds(NamedTuple):
    """A pair is collected if it is within the bound of either object, or the bound between their two groups.

    A bound is a value and a rank. A pair at exactly that value is within it if its lower rank is at most that rank.
    The bound between two groups is entry ``bridge[g, h]`` of ``bridge_rank`` and of ``bridge_value``, whose second
    column holds the number just below.
    """

    value: Array
    tie_rank: Array
    rank: Array
    group: Array
    bridge: Array
    bridge_value: Array
    bridge_rank: Array

    @classmethod
    def plain(cls, value: Array) -> Bounds:
        """Just one inclusive value for each object."""
        zeros = np.zeros(len(value), np.int32)
        return cls(value, zeros, zeros, zeros, np.zeros((1, 1), np.int16), np.full((1, 2), -np.inf), zeros[:1])


@helper
def _is_within(value: float, rank: int, bound: float, bound_rank: int) -> bool:
    return (value < bound) | ((value == bound) & (rank <= bound_rank))


@helper
def _column_bounds(bounds: Bounds, rows: Array, start: int, column_value: Array, column_rank: Array) -> None:
    """The later of each column's own bound and the one between its group and that of the first rows.

    Where no rank would let a tie through, the value goes down a step. That keeps wide ties off the slow path.
    """
    group, first, lowest, rank_of = bounds.group[rows[0]], rows[0], ANY_RANK, bounds.rank[start:]
    for row in rows:
        if bounds.group[row] != group:
            break
        first, lowest = min(first, row), min(lowest, bounds.rank[row])
    own, tie_rank, groups, bridges = (
        bounds.value[start:],
        bounds.tie_rank[start:],
        bounds.group[start:],
        bounds.bridge[group],
    )
    for at in range(np.uint64(max(0, first - start)), np.uint64(len(column_value))):
        bridge = np.uint64(bridges[np.uint64(groups[at])])
        is_closed = np.int32(min(lowest, rank_of[at]) > bounds.bridge_rank[bridge])
        value, rank = bounds.bridge_value[bridge, is_closed], bounds.bridge_rank[bridge] | is_closed * ANY_RANK
        is_own = _is_within(value, rank, own[at], tie_rank[at])
        column_value[at], column_rank[at] = greater(own[at], value), rank + is_own * (tie_rank[at] - rank)


@bare_kernel
def _scan(
    tile: Tile, first: int, bounds: Bounds, scratch: tuple[Array, Array], out: Edges, count: int
) -> tuple[int, int, int]:
    """Append to ``out`` while a whole row would fit.

    Returns the next row to do, the number of edges, and the column of an unusable value in that row, or -1.
    """
    values, offsets, rows, start, stop, sign, top = tile
    column_value, column_rank, rank = scratch[0][: stop - start], scratch[1], bounds.rank[start:]
    group = -1
    for r in range(first, len(rows)):
        if count + stop - start > len(out.u):
            return r, count, -1
        row, offset = rows[r], offsets[r] + start
        if bounds.group[row] != group:
            group = bounds.group[row]
            _column_bounds(bounds, rows[r:], start, column_value, column_rank)
        row_value, row_tie_rank, row_rank = bounds.value[row], bounds.tie_rank[row], bounds.rank[row]
        for base in range(max(0, row + 1 - start), stop - start, LANES):
            if base + LANES <= stop - start:
                hits = within(values, offset + base, sign, column_value, base, row_value)
                if np.bitwise_count(hits) > _FEW_HITS:  # they may be ties that no rank lets through
                    hits &= ranked(rank, column_rank, base, row_rank, row_tie_rank) | below(
                        values, offset + base, sign, column_value, base, row_value
                    )
            else:
                hits = (1 << (stop - start - base)) - 1
            while hits:
                at = np.uint64(base + lowest_bit(hits))
                hits &= hits - 1
                value = sign * values[np.uint64(offset + np.int64(at))]
                if not value > -np.inf:
                    return r, count, start + np.int64(at)
                low, end = min(row_rank, rank[at]), np.uint64(count)
                out.u[end], out.v[end], out.level[end] = row, start + np.int64(at), value
                count += _is_within(value, low, row_value, row_tie_rank) | _is_within(
                    value, low, column_value[at], column_rank[at]
                )
        if top < np.inf:  # while the row is still in the cache
            begin = max(0, row + 1 - start)
            unusable = first_unusable(values[offset + begin : offset + stop - start], top)
            if unusable >= 0:
                return r, count, start + begin + unusable
    return len(rows), count, -1


def _collect(source: Source, bounds: Bounds, reach: Array | None, job: Job) -> Edges:
    width = job.stop - job.start
    room = 2 * width + 2**15
    out = Edges(np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room))
    scratch = np.empty(width), np.empty(width, np.int32)

    def settled(count: int) -> Edges:
        u, v, level = take(out, slice(count))
        if source.is_exact:
            return Edges(u.copy(), v.copy(), level.copy())
        edges = Edges(u, v, source.exact(u, v, level))
        return take(edges, edges.level <= (LAST_LEVEL if reach is None else np.maximum(reach[u], reach[v])))

    found, count = [], 0
    for tile in source.tiles(job):
        row = 0
        while True:
            row, count, unusable = _scan(tile, row, bounds, scratch, out, count)
            if row == len(tile.rows):
                break
            check((unusable, tile.rows[row]))
            found.append(settled(count))
            count = 0
    return join(settled(count), found) if found else settled(count)


def scan(
    source: Source, bounds: Bounds, runtime: Runtime, reach: Array | None = None, order: Array | None = None
) -> Iterator[Edges]:
    """Yield the pairs within the bounds, with their true levels.

    Where the source has estimates, pairs beyond the true level ``reach`` of both their objects are dropped.
    """
    work = partial(_collect, source, bounds, reach)
    return source.each(work, source.jobs(order), f"Scanning {source.n:,} objects", runtime)


def at_most(parts: Iterator[Edges], most: float) -> Edges | None:
    """All the edges, or None as soon as there are too many.

    They go straight into one place, since the threads' heaps would keep the memory of pieces that had piled up.
    """
    room = np.empty((2, max(0, int(most))))  # pages that are never written take no memory
    found, count = Edges._make([*np.split(room[0].view(np.int32), 2), room[1]]), 0
    for part in parts:
        if count + len(part.u) > most:
            return None
        for whole, column in zip(found, part, strict=True):
            whole[count : count + len(column)] = column
        count += len(part.u)
    return take(found, slice(count))


def pairs_within(source: Source, level: float, runtime: Runtime) -> Edges:
    """The edges of the threshold graph."""
    level = min(level, LAST_LEVEL)
    bounds = Bounds.plain(np.full(source.n, source.estimate_above(level)))
    found, count = [], 0
    for part in scan(source, bounds, runtime, np.full(source.n, level)):
        count += len(part.u)
        runtime.need(count * EDGE_BYTES, f"a threshold graph of at least {count:,} edges")
        found.append(part)
    return join(NO_EDGES, found)
