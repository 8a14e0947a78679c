"""Borůvka's rounds on a list of edges: every component takes its first edge.

It sorts nothing, so it beats Kruskal's algorithm where the objects are few enough for the cache and their edges many.
"""

import numpy as np

from .arrays import Array, Edges, inverse, take
from .jit import bare_kernel
from .kruskal import find_root

_NO_PAIR = 2**62


@bare_kernel
def _find_first(edges: Edges, root: Array, rank: Array, first: Array) -> int:
    """Keep the edges between components, and return how many. Each root's row gets a level and a pair of ranks."""
    count, levels = np.uint64(0), first.view(np.float64)
    for member in range(len(root)):
        levels[member, 0], first[member, 1] = np.inf, _NO_PAIR
    for edge in range(len(edges.u)):
        u, v, level = np.uint32(edges.u[edge]), np.uint32(edges.v[edge]), edges.level[edge]
        edges.u[count], edges.v[count], edges.level[count] = u, v, level
        a, b = np.uint32(root[u]), np.uint32(root[v])
        count += np.uint64(a != b)
        if (a != b) & (level <= max(levels[a, 0], levels[b, 0])):
            pair = np.int64(min(rank[u], rank[v])) << 32 | max(rank[u], rank[v])
            for end in a, b:
                is_first = (level < levels[end, 0]) | ((level == levels[end, 0]) & (pair < first[end, 1]))
                levels[end, 0] = min(level, levels[end, 0])
                first[end, 1] += (pair - first[end, 1]) * is_first
    return np.int64(count)


@bare_kernel
def _take_first(first: Array, of_rank: Array, parent: Array, forest: Edges, count: int) -> int:
    """Append the edges that join two components, return their number, and leave every object pointing at its root."""
    levels = first.view(np.float64)
    for member in range(len(parent)):
        pair = first[member, 1]
        if pair != _NO_PAIR:
            u, v = of_rank[pair >> 32], of_rank[pair & 0xFFFFFFFF]
            a, b = find_root(parent, u), find_root(parent, v)
            parent[max(a, b)] = min(a, b)
            forest.u[count], forest.v[count], forest.level[count] = u, v, levels[member, 0]
            count += a != b
    for member in range(len(parent)):
        parent[member] = parent[parent[member]]
    return count


def thin_to_forest(edges: Edges, rank: Array) -> Edges:
    """The edges of `kruskal.spanning_forest`, in any order. The given ones are overwritten."""
    n, count, of_rank = len(rank), 0, inverse(rank)
    parent, first = np.arange(n, dtype=np.int32), np.empty((n, 2), np.int64)
    forest = Edges(np.empty(n, np.int32), np.empty(n, np.int32), np.empty(n))
    while len(edges.u):
        edges = take(edges, slice(_find_first(edges, parent, rank, first)))
        count = _take_first(first, of_rank, parent, forest, count)
    return take(forest, slice(count))
