"""Single linkage of a graph: Kruskal's algorithm, sorting only the edges that can still matter."""

from collections.abc import Callable
from itertools import accumulate
from typing import Any

import numpy as np

from .arrays import NO_EDGES, Array, Edges, join, take
from .intrinsics import prefetch
from .jit import bare_kernel, helper
from .numbering import is_in_order, merge_order
from .runtime import Runtime, spans
from .source import read_only

_JOB_EDGES = 500_000
_SAMPLE, _AHEAD = 499, 8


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
        if edge + 2 * _AHEAD < len(u):
            for ends in u, v:
                prefetch(parent, ends[edge + 2 * _AHEAD])
                prefetch(parent, parent[ends[edge + _AHEAD]])
        a, b = find_root(parent, u[edge]), find_root(parent, v[edge])
        parent[max(a, b)] = min(a, b)
        used[edge] = a != b
    for member in range(len(parent)):
        parent[member] = parent[parent[member]]


@bare_kernel
def _mark_light(edges: Edges, marks: Array, rank: Array, pivot: float, lower_rank: int) -> None:
    """Mark the edges below a level, and those at it whose lower rank is no higher than the given one."""
    for edge in range(len(marks)):
        ties = np.uint32(edges.level[edge] == pivot)  # the others look up no ranks
        low = min(rank[np.uint32(edges.u[edge]) * ties], rank[np.uint32(edges.v[edge]) * ties])
        marks[edge] = (edges.level[edge] < pivot) | (ties & (low <= lower_rank))


@bare_kernel
def _mark_crossing(edges: Edges, marks: Array, root: Array) -> None:
    for edge in range(len(marks)):
        marks[edge] = root[np.uint32(edges.u[edge])] != root[np.uint32(edges.v[edge])]


@bare_kernel
def _copy_marked(edges: Edges, marks: Array, out: Edges) -> None:
    edge, count = np.uint64(0), np.uint64(0)
    while count < len(out.u):
        out.u[count], out.v[count], out.level[count] = edges.u[edge], edges.v[edge], edges.level[edge]
        count += np.uint64(marks[edge])
        edge += np.uint64(1)


def _select(edges: Edges, runtime: Runtime, mark: Callable[..., None], *arguments: Any) -> Edges:
    """The edges that a kernel marks."""
    edges, marks = Edges(*map(read_only, edges)), np.empty(len(edges.u), np.bool_)
    parts = spans(len(marks), _JOB_EDGES)

    def count(part: slice) -> int:
        mark(take(edges, part), marks[part], *arguments)
        return np.count_nonzero(marks[part])

    def copy(job: int) -> None:
        _copy_marked(take(edges, parts[job]), marks[parts[job]], take(out, slice(ends[job], ends[job + 1])))

    ends = [0, *accumulate(runtime.each(count, parts, "Filtering edges"))]
    out = Edges(*(np.empty(ends[-1], column.dtype) for column in edges))
    runtime.map(copy, range(len(parts)), "Filtering edges")
    return out


def _pivot(edges: Edges, rank: Array, wanted: int) -> tuple[float, int]:
    """The level and the lower rank of an edge with about ``wanted`` others before it."""
    sample = take(edges, np.random.default_rng(0).integers(len(edges.u), size=_SAMPLE))
    u, v, level = (column[merge_order(*sample, rank)[_SAMPLE * wanted // len(edges.u)]] for column in sample)
    return float(level), int(min(rank[u], rank[v]))


def _take_sorted(edges: Edges, parent: Array) -> Edges:
    """Of edges in `merge_order`, those that join two components."""
    unite(edges.u, edges.v, parent, used := np.empty(len(edges.u), np.bool_))
    return edges if used.all() else take(edges, used.nonzero()[0])


def _sort_and_take(edges: Edges, rank: Array, parent: Array) -> Edges:
    """The same for edges in any order. Only the levels of those that are taken need to move."""
    order = merge_order(*edges, rank)
    unite(edges.u.take(order), edges.v.take(order), parent, used := np.empty(len(order), np.bool_))
    return take(edges, order.compress(used))


def spanning_forest(edges: Edges, rank: Array, runtime: Runtime, parent: Array | None = None) -> Edges:
    """The minimum spanning forest under the order (level, lower rank, higher rank).

    It goes on from the components that `unite` has left in ``parent``, and leaves its own there.
    """
    parent = np.arange(len(rank), dtype=np.int32) if parent is None else parent
    if is_in_order(*edges, rank):
        return _take_sorted(edges, parent)
    found, wanted = [], 2 * len(rank) + 1000
    while len(edges.u) > 1.5 * wanted:
        light = _select(edges, runtime, _mark_light, rank, *_pivot(edges, rank, wanted))
        found.append(_sort_and_take(light, rank, parent))
        edges = _select(edges, runtime, _mark_crossing, parent)
        wanted += wanted // 2
    found.append(_sort_and_take(edges, rank, parent))
    return join(NO_EDGES, found)
