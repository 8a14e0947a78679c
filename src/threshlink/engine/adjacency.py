"""Each object's list of neighbours, from a list of edges."""

import numpy as np

from .arrays import Array, Edges, take
from .intrinsics import prefetch
from .jit import bare_kernel
from .runtime import Runtime, spans
from .source import read_only

_ENTRY = np.dtype([("level", np.float64), ("other", np.int32)])
_JOB_EDGES = 20_000_000


@bare_kernel
def _count(edges: Edges, reach: Array, lengths: Array) -> None:
    for edge in range(len(edges.u)):
        u, v, level = np.uint64(edges.u[edge]), np.uint64(edges.v[edge]), edges.level[edge]
        lengths[u] += len(reach) == 0 or level <= reach[u]
        lengths[v] += len(reach) == 0 or level <= reach[v]


@bare_kernel
def _fill(edges: Edges, reach: Array, low: int, high: int, cursor: Array, entries: Array, buffer: Array) -> None:
    """Write the lists of the objects from ``low`` to ``high``: first pick the places, then write them unhindered."""
    for first in range(0, len(edges.u), len(buffer) // 2):
        count = 0
        for edge in range(np.uint64(first), np.uint64(min(first + len(buffer) // 2, len(edges.u)))):
            u, v, level = edges.u[edge], edges.v[edge], edges.level[edge]
            for one, other in (u, v), (v, u):
                buffer[count, 0], buffer[count, 1], buffer[count, 2] = one, other, edge
                count += (low <= one) & (one < high) & (len(reach) == 0 or level <= reach[np.uint64(one)])
        for at in range(count):
            one = np.uint64(buffer[at, 0])
            buffer[at, 0] = place = cursor[one]
            cursor[one] = place + 1
            prefetch(entries, place)
        for at in range(count):
            entry = entries[np.uint64(buffer[at, 0])]
            entry.other, entry.level = buffer[at, 1], edges.level[np.uint64(buffer[at, 2])]


def adjacency(edges: Edges, n: int, runtime: Runtime, reach: Array | None = None) -> tuple[Array, Array]:
    """Where each list starts, and the entries. An object lists only the edges within its ``reach``, if any."""
    edges, reach = Edges(*map(read_only, edges)), np.empty(0) if reach is None else reach
    workers = min(runtime.threads, 8, 1 + len(edges.u) // 100_000)

    def count(part: slice) -> Array:
        lengths = np.zeros(n, np.int32)
        _count(take(edges, part), reach, lengths)
        return lengths

    starts = np.zeros(n + 1, np.int64)
    parts = spans(len(edges.u), min(_JOB_EDGES, len(edges.u) // workers + 1))
    starts[1:] = sum(runtime.each(count, parts, "Counting edges"))
    np.cumsum(starts, out=starts)
    entries, cursor = np.empty(starts[-1], _ENTRY), starts.copy()
    cuts = [0, *starts[:-1].searchsorted(np.arange(1, workers) * starts[-1] / workers).tolist(), n]

    def fill(worker: int) -> None:
        _fill(some, reach, cuts[worker], cuts[worker + 1], cursor, entries, np.empty((128, 3), np.int64))

    for part in spans(len(edges.u), _JOB_EDGES):
        some = take(edges, part)
        runtime.map(fill, range(workers), "Listing neighbours")
    return starts, entries
