"""The components of Borůvka's rounds on a k-d tree, and how they choose and take their first edges."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Edges
from ..intrinsics import highest_bit
from ..jit import bare_kernel, helper
from ..kruskal import find_root
from .totals import comes_first, reach

_NONE = np.iinfo(np.int64).max
#: A component of more than so many times the mean size does not search.
_LARGE = 3


class Forest(NamedTuple):
    """Arrays by slot. A component is known by its lowest slot, its root."""

    label: Array
    rank: Array
    #: At a root: the number of members, its first listed edge, and a total below which that edge is its first of all.
    size: Array
    best: Array
    sure_below: Array
    #: At a former root: the edge that ended it, the lower rank first. The totals elsewhere are negative.
    u: Array
    v: Array
    total: Array


@helper
def _pair_rank(rank: Array, edges: Edges, at: int) -> int:
    a, b = rank[edges.u[at]], rank[edges.v[at]]
    return min(a, b) * 2**32 | max(a, b)


@helper
def _offer(metric: Any, forest: Forest, edges: Edges, root: int, key: int, field: int) -> None:
    """Keep the first of two edges. A key is a total whose last bits, the ``field``, hold the edge's index."""
    held = forest.best[root]
    forest.best[root] = min(key, held)
    if abs(key - held) <= 2 * field + 512:  # too close for the keys to tell: `reach` adds up to 256 to a word
        new, old = key & field, held & field
        ranks = _pair_rank(forest.rank, edges, new), _pair_rank(forest.rank, edges, old)
        forest.best[root] = key if comes_first(metric, edges.level[new], ranks[0], edges.level[old], ranks[1]) else held


@bare_kernel
def choose_edges(metric: Any, forest: Forest, edges: Edges, roots: Array, start: int, stop: int) -> int:
    """Find each root's first edge, or -1. Drop the edges inside components, and return how many are left."""
    label, words, count = forest.label, edges.level.view(np.int64), np.uint64(0)
    for at in range(len(words)):
        u, v = edges.u[at], edges.v[at]
        edges.u[count], edges.v[count], words[count] = u, v, words[at]
        count += np.uint64(label[u] != label[v])
    field = (2 << highest_bit(len(words) + 1)) - 1
    for root in roots:
        forest.best[root] = _NONE
    for at in range(np.int64(count)):
        key, v = words[at] & ~field | at, edges.v[at]
        _offer(metric, forest, edges, label[edges.u[at]], key, field)
        if start <= v < stop:
            _offer(metric, forest, edges, label[v], key, field)
    for root in roots:
        forest.best[root] = -1 if forest.best[root] == _NONE else forest.best[root] & field
    return int(count)


@bare_kernel
def plan_searches(forest: Forest, totals: Array, roots: Array, most: float, bound: Array) -> None:
    """Give each root a total that its first edge is within, or -1 if it is to wait.

    Large components have the most to search, and can wait for the others to come to them.
    """
    members, largest = 0, roots[0]
    for root in roots:
        members, largest = members + forest.size[root], root if forest.size[root] > forest.size[largest] else largest
    for root in roots:
        waits = root == largest or forest.size[root] * len(roots) > _LARGE * members
        listed = most if forest.best[root] < 0 else min(reach(totals[forest.best[root]]), most)
        bound[root], forest.sure_below[root] = (-1.0, -1.0) if waits else (listed, np.inf)


@bare_kernel
def take_edges(forest: Forest, edges: Edges, roots: Array, start: int, stop: int) -> int:
    """Merge along the first edges that are sure and stay within the slots, and return how many roots are left."""
    label = forest.label
    for root in roots:
        at = forest.best[root]
        if at >= 0 and not (reach(edges.level[at]) < forest.sure_below[root] and start <= edges.v[at] < stop):
            forest.best[root] = -1
    for root in roots:
        at = forest.best[root]
        if at >= 0:
            u, v = edges.u[at], edges.v[at]
            a, b = find_root(label, u), find_root(label, v)
            if a != b:
                a, b = min(a, b), max(a, b)
                label[b] = a
                forest.size[a] += forest.size[b]
                forest.sure_below[a] = min(forest.sure_below[a], forest.sure_below[b])
                forest.u[b], forest.v[b] = (u, v) if forest.rank[u] < forest.rank[v] else (v, u)
                forest.total[b] = edges.level[at]
    labels = label[start:stop]
    for at in range(len(labels)):  # labels point to lower slots, so one pass flattens them
        labels[at] = label[labels[at]]
    count = 0
    for root in roots:
        roots[count] = root
        count += label[root] == root
    return count


@bare_kernel
def thin_edges(forest: Forest, edges: Edges, table: Array) -> int:
    """Drop most edges that have an earlier one between the same two components, and return how many are left.

    Each row of the table holds the latest pair of components to land there, and the least total and pair rank seen for
    it. The first sweep fills the table, and the second keeps edges.
    """
    count, totals = np.uint64(0), table.view(np.float64)
    for keep in range(2):
        for at in range(len(edges.u)):
            u, v, total = edges.u[at], edges.v[at], edges.level[at]
            a, b = np.int64(forest.label[u]), np.int64(forest.label[v])
            pair = min(a, b) << 32 | max(a, b)
            row = np.uint64(pair * 0x2545F4914F6CDD1D >> 40 & len(table) - 1)
            least = totals[row, 1] if table[row, 0] == pair else np.inf
            rank = _pair_rank(forest.rank, edges, at)
            is_later = (total > least) | ((total == least) & (rank > table[row, 2]))
            table[row, 0], totals[row, 1], table[row, 2] = pair, min(least, total), table[row, 2] if is_later else rank
            if keep:
                edges.u[count], edges.v[count], edges.level[count] = u, v, total
                count += np.uint64((a != b) & (not is_later or least < total <= reach(least)))
    return int(count)
