"""One pass that collects the pairs within their bounds, and notices NaN on the way."""

from collections.abc import Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from .arrays import LAST_LEVEL, NO_EDGES, Array, Edges, join, take
from .intrinsics import LANES, lowest_bit, within
from .jit import helper, kernel
from .runtime import Runtime
from .source import Job, Source, Tile, check

ANY_RANK = np.iinfo(np.int32).max
#: The memory that an edge takes, from its collection to its place in two lists.
EDGE_BYTES = 56


class Bounds(NamedTuple):
    """A pair is collected if it is within the bound of either object, or the bound between their two groups.

    A bound is a value and a rank. A pair at exactly that value is within it if its lower rank is at most that rank.
    The bound between two groups is entry ``bridge[g, h]`` of ``bridge_value`` and ``bridge_rank``.
    """

    value: Array
    tie_rank: Array
    rank: Array
    group: Array
    bridge: Array
    bridge_value: Array
    bridge_rank: Array

    @classmethod
    def plain(cls, value: Array) -> "Bounds":
        """Just one inclusive value for each object."""
        zeros = np.zeros(len(value), np.int32)
        return cls(value, zeros, zeros, zeros, np.zeros((1, 1), np.int16), np.array([-np.inf]), zeros[:1])


@helper
def _is_within(value: float, rank: int, bound: float, bound_rank: int) -> bool:
    return (value < bound) | ((value == bound) & (rank <= bound_rank))


@kernel
def _scan(tile: Tile, first: int, bounds: Bounds, column_bound: Array, out: Edges, count: int) -> tuple[int, int, int]:
    """Append to ``out`` while a whole row would fit.

    Returns the next row to do, the number of edges, and the column of an unusable value in that row, or -1.
    """
    values, offsets, rows, start, stop, sign = tile
    own, tie_rank, rank, groups, bridges, bridge_value, bridge_rank = bounds
    out_u, out_v, out_level = out
    group = -1
    for r in range(first, len(rows)):
        if count + stop - start > len(out_u):
            return r, count, -1
        row, offset = rows[r], offsets[r]
        if groups[row] != group:
            group = groups[row]
            for column in range(np.uint64(start), np.uint64(stop)):
                bridge = np.uint64(bridges[group, np.uint64(groups[column])])
                column_bound[column - np.uint64(start)] = max(own[column], bridge_value[bridge])
        row_bound, row_rank, row_tie_rank = own[row], rank[row], tie_rank[row]
        for base in range(max(start, row + 1), stop, LANES):
            if base + LANES <= stop:
                hits = within(values, offset + base, sign, column_bound, base - start, row_bound)
            else:
                hits = (1 << (stop - base)) - 1
            while hits:
                column = np.uint64(base + lowest_bit(hits))
                hits &= hits - 1
                value = sign * values[np.uint64(offset + np.int64(column))]
                if not value > -np.inf:
                    return r, count, np.int64(column)
                low, bridge = min(row_rank, rank[column]), np.uint64(bridges[group, np.uint64(groups[column])])
                at = np.uint64(count)
                out_u[at], out_v[at], out_level[at] = row, column, value
                count += (
                    _is_within(value, low, row_bound, row_tie_rank)
                    | _is_within(value, low, own[column], tie_rank[column])
                    | _is_within(value, low, bridge_value[bridge], bridge_rank[bridge])
                )
    return len(rows), count, -1


def _collect(source: Source, bounds: Bounds, reach: Array | None, job: Job) -> Edges:
    width = job.stop - job.start
    room = 2 * width + 2**15
    out, column_bound = Edges(np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room)), np.empty(width)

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
            row, count, unusable = _scan(tile, row, bounds, column_bound, out, count)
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
    """All the edges, or None as soon as there are too many."""
    found, count = [], 0
    for part in parts:
        count += len(part.u)
        if count > most:
            return None
        found.append(part)
    return join(NO_EDGES, found)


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
