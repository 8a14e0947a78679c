"""SciPy's single linkage under ties, without visiting all pairs in its order.

Each step of Prim's algorithm takes an edge of some minimum spanning tree. So on any graph that holds all such edges,
it adds the objects in the same order as on all pairs.
"""

import heapq

import numpy as np

from .adjacency import adjacency
from .arrays import Array, Edges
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


def prim_on_edges(edges: Edges, n: int, runtime: Runtime) -> Edges:
    """What `prim.prim` gives under SciPy's rule."""
    order, gaps = np.empty(n, np.int32), np.full(n, np.inf)
    _visit(*adjacency(edges, n, runtime), order, gaps)
    return Edges(order[:-1], order[1:], gaps[order[1:]])
