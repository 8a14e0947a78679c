"""Single linkage by Borůvka's rounds: each component takes its first edge, which must be in the spanning tree.

Pieces of the tree start on their own, from their points' nearest few. There a component takes an edge only if it is
below the floor of every member, so that no unlisted edge can come before it. The components that remain search the
tree, in rounds.
"""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Edges, Merges, join, take
from ..intrinsics import highest_bit
from ..jit import bare_kernel, helper
from ..runtime import Runtime, spans
from .build import build_tree
from .foreign import SCRATCH_ROWS, mark, search_foreign
from .lanes import WIDTH, aligned
from .neighbours import blank_edges, nearest_edges
from .totals import comes_first, finish_all, reach, total_within
from .tree import DEPTH, Tree

_NONE = np.iinfo(np.int64).max
_SLOTS_PER_PIECE = 16384
K = 8
WAIT = 3


class _Forest(NamedTuple):
    """Arrays by slot. A component is known by its lowest slot, its root."""

    label: Array
    rank: Array
    #: At a root: the number of members, its first listed edge, and a total below which that edge is its first of all.
    size: Array
    best: Array
    sure_below: Array
    #: At a former root: the edge that ended it. The totals elsewhere are negative.
    u: Array
    v: Array
    total: Array


@helper
def _pair_rank(rank: Array, edges: Edges, at: int) -> int:
    a, b = rank[edges.u[at]], rank[edges.v[at]]
    return min(a, b) * 2**32 | max(a, b)


@helper
def _offer(metric: Any, forest: _Forest, edges: Edges, root: int, key: int, field: int) -> None:
    """Keep the first of two edges. A key is a total that has given its last bits to the edge's index."""
    held = forest.best[root]
    forest.best[root] = min(key, held)
    if abs(key - held) <= 2 * field + 512:
        new, old = key & field, held & field
        ranks = _pair_rank(forest.rank, edges, new), _pair_rank(forest.rank, edges, old)
        forest.best[root] = key if comes_first(metric, edges.level[new], ranks[0], edges.level[old], ranks[1]) else held


@helper
def _find(label: Array, slot: int) -> int:
    while label[slot] != slot:
        label[slot] = label[label[slot]]
        slot = label[slot]
    return slot


@bare_kernel
def _choose_edges(metric: Any, forest: _Forest, edges: Edges, roots: Array, start: int, stop: int) -> int:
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
def _take_edges(forest: _Forest, edges: Edges, roots: Array, start: int, stop: int) -> int:
    """Merge along the first edges that are sure and stay within the slots, and return how many roots are left."""
    label = forest.label
    for root in roots:
        at = forest.best[root]
        if at >= 0 and not (reach(edges.level[at]) < forest.sure_below[root] and start <= edges.v[at] < stop):
            forest.best[root] = -1
    for root in roots:
        at = forest.best[root]
        if at >= 0:
            a, b = _find(label, edges.u[at]), _find(label, edges.v[at])
            if a != b:
                a, b = min(a, b), max(a, b)
                label[b] = a
                forest.size[a] += forest.size[b]
                forest.sure_below[a] = min(forest.sure_below[a], forest.sure_below[b])
                forest.u[b], forest.v[b], forest.total[b] = edges.u[at], edges.v[at], edges.level[at]
    labels = label[start:stop]
    for at in range(len(labels)):  # labels point to lower slots, so one pass flattens them
        labels[at] = label[labels[at]]
    count = 0
    for root in roots:
        roots[count] = root
        count += label[root] == root
    return count


def _grow_piece(
    metric: Any, tree: Tree, forest: _Forest, floor: Array, most: float, piece: slice
) -> tuple[Edges, Array]:
    """Make the merges that a piece can be sure of, and return its remaining edges and roots."""
    edges = nearest_edges(metric, tree, piece, K, most, floor)
    forest.sure_below[piece], forest.size[piece], forest.total[piece] = floor[piece], 1, -1
    roots = forest.label[piece].copy()
    before = 2 * len(roots)
    while True:
        edges = take(edges, slice(_choose_edges(metric, forest, edges, roots, piece.start, piece.stop)))
        if len(roots) > 0.8 * before:
            return Edges(*map(np.copy, edges)), roots
        before, roots = len(roots), roots[: _take_edges(forest, edges, roots, piece.start, piece.stop)]


def single_linkage(rows: Array, metric: Any, rank: Array, limit: float, runtime: Runtime) -> Merges:
    """The merges of distinct rows, up to the level ``limit``."""
    runtime.need(len(rows) * (150 + 24 * rows.shape[1]), f"single linkage of {len(rows):,} points")
    tree, most = build_tree(rows, runtime), total_within(metric, limit)
    slots = len(tree.rows)
    size, u, v = np.empty((3, slots), np.int32)
    best, sure_below, total, floor, bound = np.empty(slots, np.int64), *(aligned(slots) for _ in range(4))
    forest = _Forest(
        np.arange(slots, dtype=np.uint32), rank.take(tree.rows, mode="clip"), size, best, sure_below, u, v, total
    )
    pieces = spans(slots, WIDTH * min(_SLOTS_PER_PIECE // WIDTH, max(128, slots // WIDTH // 32)))
    grown = runtime.map(lambda piece: _grow_piece(metric, tree, forest, floor, most, piece), pieces, "neighbours")
    edges, roots = join(grown[0][0], (part for part, _ in grown[1:])), np.concatenate([part for _, part in grown])
    roots, bound[len(rows) :] = roots[roots < len(rows)], -1  # the slots that fill up the last leaf
    ranks = mark(forest.rank.view(np.uint32))

    def search(piece: slice) -> Edges:
        found = blank_edges(piece.stop - piece.start)
        scratch = aligned(SCRATCH_ROWS, WIDTH), np.empty(DEPTH, np.int64)
        count = search_foreign(metric, tree, labels, ranks, piece.start, piece.stop, floor, bound, found, *scratch)
        return take(found, slice(count))

    while len(roots) > 1:
        edges = take(edges, slice(_choose_edges(metric, forest, edges, roots, 0, slots)))
        # Large components have the most to search, and can wait for the others to come to them.
        sizes = size[roots]
        waits = sizes > WAIT * sizes.mean()
        waits[sizes.argmax()] = True
        listed = np.append(edges.level, most)[best[roots]]
        bound[roots] = np.where(waits, -1.0, np.minimum(reach.py_func(np.minimum(listed, 1e308)), most))
        sure_below[roots] = np.where(waits, -1.0, np.inf)
        labels = mark(forest.label)
        edges = join(edges, runtime.map(search, pieces, "joining components"))
        edges = take(edges, slice(_choose_edges(metric, forest, edges, roots, 0, slots)))
        roots = roots[waits | (best[roots] >= 0)]  # the others have nothing within the limit
        roots = roots[: _take_edges(forest, edges, roots, 0, slots)]
    ended = total >= 0
    merges = Edges(tree.rows[u[ended]], tree.rows[v[ended]], total[ended])
    finish_all(metric, merges.level)
    return Merges.uncontested(merges)
