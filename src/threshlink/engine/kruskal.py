"""Single linkage of a graph: Kruskal's algorithm, sorting only the edges that can still matter."""

import numpy as np

from .arrays import NO_EDGES, Array, Edges, join, take
from .jit import bare_kernel, helper
from .numbering import is_in_order, merge_order
from .runtime import Runtime, spans
from .source import read_only

_JOB_EDGES = 500_000
_SAMPLE = 499
_EVERYTHING = (np.inf, 0)


@helper
def find_root(parent: Array, member: int) -> int:
    while parent[member] != member:
        parent[member] = parent[parent[member]]
        member = parent[member]
    return member


@bare_kernel
def unite(u: Array, v: Array, parent: Array, used: Array) -> None:
    """Mark the edges that join two components, and leave every object pointing at its root."""
    for edge in range(len(u)):
        a, b = find_root(parent, u[edge]), find_root(parent, v[edge])
        parent[max(a, b)] = min(a, b)
        used[edge] = a != b
    for member in range(len(parent)):
        parent[member] = parent[parent[member]]


@bare_kernel
def _select(edges: Edges, root: Array, rank: Array, pivot: tuple[float, int], out: Edges) -> int:
    """Copy the edges between different components that come no later than the pivot."""
    count = 0
    for edge in range(len(edges.u)):
        u, v, level = np.uint64(edges.u[edge]), np.uint64(edges.v[edge]), edges.level[edge]
        wanted = level < pivot[0]
        if level == pivot[0]:
            wanted = (np.int64(min(rank[u], rank[v])) << 32 | max(rank[u], rank[v])) <= pivot[1]
        at = np.uint64(count)
        out.u[at], out.v[at], out.level[at] = u, v, level
        count += wanted & (root[u * np.uint64(wanted)] != root[v * np.uint64(wanted)])
    return count


def _crossing(
    edges: Edges, root: Array, rank: Array, pivot: tuple[float, int], runtime: Runtime, overwrite: bool = False
) -> Edges:
    def work(part: slice) -> Edges:
        given = Edges(*map(read_only, take(edges, part)))
        out = take(edges, part) if overwrite else Edges(*map(np.empty_like, given))
        return take(out, slice(_select(given, root, rank, pivot, out)))

    first, *others = runtime.each(work, spans(len(edges.u), _JOB_EDGES), "Filtering edges")
    return join(first, others) if others else first


def _pivot(edges: Edges, rank: Array, wanted: int) -> tuple[float, int]:
    """An edge with about ``wanted`` others before it."""
    sample = take(edges, np.random.default_rng(0).integers(len(edges.u), size=_SAMPLE))
    u, v, level = (column[merge_order(*sample, rank)[_SAMPLE * wanted // len(edges.u)]] for column in sample)
    return float(level), int(min(rank[u], rank[v])) << 32 | int(max(rank[u], rank[v]))


def spanning_forest(edges: Edges, rank: Array, runtime: Runtime) -> Edges:
    """The minimum spanning forest under the order (level, lower rank, higher rank)."""
    n = len(rank)
    parent, found, wanted = np.arange(n, dtype=np.int32), [], 3 * n + 1000
    while len(edges.u):
        is_sorted = is_in_order(*edges, rank)
        is_last = is_sorted or len(edges.u) <= 1.5 * wanted
        light = edges if is_last else _crossing(edges, parent, rank, _pivot(edges, rank, wanted), runtime)
        light = light if is_sorted else take(light, merge_order(*light, rank))
        unite(light.u, light.v, parent, used := np.empty(len(light.u), np.bool_))
        found.append(take(light, used.nonzero()[0]))
        edges = NO_EDGES if is_last else _crossing(edges, parent, rank, _EVERYTHING, runtime, len(found) > 1)
        wanted += wanted // 2
    return join(NO_EDGES, found)
