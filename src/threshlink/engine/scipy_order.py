"""SciPy's single linkage under ties, without visiting all pairs in its order.

Each step of Prim's algorithm takes an edge of some minimum spanning tree. So on any graph that holds all such edges,
it adds the objects in the same order as on all pairs.
"""

import heapq

import numpy as np

from .adjacency import adjacency
from .arrays import Array, Edges, Merges, inverse
from .jit import kernel
from .runtime import Runtime


@kernel
def _visit(starts: Array, entries: Array, order: Array, gaps: Array) -> None:
    """Fill in the objects in the order added, and each one's distance to those before it."""
    added, count = np.zeros(len(order), np.bool_), 0
    for origin in range(len(order)):
        heap = [(np.inf, origin)]
        while heap:
            member = heapq.heappop(heap)[1]
            if added[member]:
                continue
            added[member], order[count] = True, member
            count += 1
            for at in range(starts[member], starts[member + 1]):
                other, level = entries[at].other, entries[at].level
                if level < gaps[other] and not added[other]:
                    gaps[other] = level
                    heapq.heappush(heap, (level, np.int64(other)))


def with_copies(distinct: Edges, objects: Array, copies: Merges) -> Edges:
    """From Prim's order of the first of each set of equal objects, that of all: the copies follow at once, in order."""
    n = len(objects) + len(copies.a)
    place = np.empty(n, np.int64)
    place[objects] = inverse(np.append(0, distinct.v))
    place[copies.b] = place[copies.a]
    order = (np.sort(place << 32 | np.arange(n)) & 0xFFFFFFFF).astype(np.int32)
    gaps = np.zeros(n)
    gaps[objects[distinct.v]] = distinct.level
    return Edges(order[:-1], order[1:], gaps[order[1:]])


def prim_on_edges(edges: Edges, n: int, runtime: Runtime) -> Edges:
    """What `prim.prim` gives under SciPy's rule."""
    order, gaps = np.empty(n, np.int32), np.full(n, np.inf)
    _visit(*adjacency(edges, n, runtime), order, gaps)
    return Edges(order[:-1], order[1:], gaps[order[1:]])
