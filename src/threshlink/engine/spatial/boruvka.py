"""Single linkage by Borůvka's rounds: each component takes its first edge, which must be in the spanning tree.

Pieces of the tree start on their own, from their points' nearest few. There a component takes an edge only if it is
below the floor of every member, so that no unlisted edge can come before it. The components that remain search the
tree, in rounds.
"""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Edges, Merges, inverse, join, take
from ..intrinsics import highest_bit
from ..jit import bare_kernel, helper
from ..kruskal import find_root, unite
from ..numbering import merge_order
from ..runtime import Runtime
from .build import build_tree
from .foreign import foreign_edges, mark
from .lanes import WIDTH, aligned
from .lattice import first_merges
from .neighbours import blank_edges, nearest_edges
from .totals import comes_first, finish_all, reach, total_within
from .tree import Tree, leaf_runs

_NONE = np.iinfo(np.int64).max
#: The least and the most slots of a piece, times the number of axes: the more of those, the longer a search takes.
_CELLS_PER_PIECE = 8192, 49152
#: A piece stops once a round leaves more than this share of its components.
_STALLED = 0.6
#: A component of more than so many times the mean size does not search.
_LARGE = 3
_THINNING_ROWS = 8192
_NEIGHBOURS = 6
#: A lattice's first merges stand in for the pieces if they are this share of all.
_SETTLED = 0.8


class _Forest(NamedTuple):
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
def _offer(metric: Any, forest: _Forest, edges: Edges, root: int, key: int, field: int) -> None:
    """Keep the first of two edges. A key is a total whose last bits, the ``field``, hold the edge's index."""
    held = forest.best[root]
    forest.best[root] = min(key, held)
    if abs(key - held) <= 2 * field + 512:  # too close for the keys to tell: `reach` adds up to 256 to a word
        new, old = key & field, held & field
        ranks = _pair_rank(forest.rank, edges, new), _pair_rank(forest.rank, edges, old)
        forest.best[root] = key if comes_first(metric, edges.level[new], ranks[0], edges.level[old], ranks[1]) else held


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
def _thin_edges(forest: _Forest, edges: Edges, table: Array) -> int:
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


def _pieces(tree: Tree, runtime: Runtime, scale: int = 1) -> list[slice]:
    """Runs of whole leaves, several for each thread."""
    least, most = (scale * cells for cells in _CELLS_PER_PIECE)
    cells = min(max(least, tree.columns.size // (4 * runtime.threads)), most if len(tree.columns) < 8 else least)
    return leaf_runs(tree, cells)


def _neighbours(metric: Any, tree: Tree, floor: Array, most: float, piece: slice) -> int:
    """How many to list. Those that tie with the last are lost, so it takes more if a leaf's floors show ties."""
    leaf = slice(piece.start, piece.start + WIDTH)
    nearest_edges(metric, tree, leaf, _NEIGHBOURS, most, floor)
    floors = [total for total in floor[leaf].tolist() if total < most]
    return _NEIGHBOURS + 2 * min(3, -(-len(tree.columns) // 4)) * (2 * len(set(floors)) < len(floors))


def _grow_piece(
    metric: Any, tree: Tree, forest: _Forest, floor: Array, most: float, piece: slice
) -> tuple[Edges, Array]:
    """Make the merges that a piece can be sure of, and return its remaining edges and roots."""
    edges, _ = nearest_edges(metric, tree, piece, _neighbours(metric, tree, floor, most, piece), most, floor)
    forest.sure_below[piece], forest.size[piece], forest.total[piece] = floor[piece], 1, -1
    roots = forest.label[piece].copy()
    before = 2 * len(roots)
    while True:
        edges = take(edges, slice(_choose_edges(metric, forest, edges, roots, piece.start, piece.stop)))
        if len(roots) > _STALLED * before:
            return Edges(*map(np.copy, edges)), roots
        before, roots = len(roots), roots[: _take_edges(forest, edges, roots, piece.start, piece.stop)]


def _grow_pieces(
    metric: Any, tree: Tree, forest: _Forest, floor: Array, most: float, runtime: Runtime
) -> tuple[Edges, Array]:
    """`_grow_piece` for the whole tree."""

    def grow(piece: slice) -> tuple[Edges, Array]:
        return _grow_piece(metric, tree, forest, floor, most, piece)

    def thin(edges: Edges) -> Edges:
        return take(edges, slice(_thin_edges(forest, edges, np.zeros((_THINNING_ROWS, 3), np.int64))))

    edges, roots = zip(*runtime.map(grow, _pieces(tree, runtime), "Finding neighbours"), strict=True)
    thinned = runtime.map(thin, edges, "Thinning edges")
    return join(thinned[0], thinned[1:]), np.concatenate(roots)


def _adopt(first: Edges, tree: Tree, forest: _Forest, floor: Array) -> tuple[Edges, Array]:
    """Start from some merges of rows, in place of growing pieces."""
    slot, label = inverse(tree.rows), forest.label
    unite(slot[first.u], slot[first.v], label.view(np.int32), np.empty(len(first.u), np.bool_))
    forest.size[:], forest.total[:], floor[:] = np.bincount(label, minlength=len(label)), -1, 0
    floor[np.isnan(tree.columns[0])] = np.inf
    return blank_edges(0), np.flatnonzero(forest.size).astype(np.uint32)


def _join_components(
    metric: Any, tree: Tree, forest: _Forest, first: Edges | None, most: float, n: int, runtime: Runtime
) -> None:
    """Make the first components, and then let them search the tree until none finds an edge."""
    floor = aligned(slots := len(tree.rows))
    if first is None:
        edges, roots = _grow_pieces(metric, tree, forest, floor, most, runtime)
    else:
        edges, roots = _adopt(first, tree, forest, floor)
    bound, ranks = np.full(slots, -1.0), mark(forest.rank.view(np.uint32))
    roots = roots[roots < n]  # the other slots fill up the last leaf
    pieces = _pieces(tree, runtime, 4)  # most leaves have nothing to search

    def search(piece: slice) -> Edges:
        return foreign_edges(metric, tree, marks, ranks, piece, floor, bound)

    while len(roots) > 1:
        edges = take(edges, slice(_choose_edges(metric, forest, edges, roots, 0, slots)))
        # Large components have the most to search, and can wait for the others to come to them.
        sizes = forest.size[roots]
        waits = sizes > _LARGE * sizes.mean()
        waits[sizes.argmax()] = True
        listed = np.append(edges.level, most)[forest.best[roots]]
        bound[roots] = np.where(waits, -1.0, np.minimum(reach.py_func(np.minimum(listed, 1e308)), most))
        forest.sure_below[roots] = np.where(waits, -1.0, np.inf)
        marks = mark(forest.label)
        edges = join(edges, runtime.map(search, pieces, "Joining components"))
        edges = take(edges, slice(_choose_edges(metric, forest, edges, roots, 0, slots)))
        roots = roots[waits | (forest.best[roots] >= 0)]  # the others have nothing within the limit
        roots = roots[: _take_edges(forest, edges, roots, 0, slots)]


def single_bytes(rows: Array) -> int:
    """The most working memory that `single_linkage` takes. The more axes, the more edges outlast their piece."""
    n, axes = rows.shape
    return n * (18 * axes + min(90 + 30 * axes, 260))


def single_linkage(rows: Array, metric: Any, rank: Array, limit: float, runtime: Runtime) -> Merges:
    """The merges of distinct rows, up to the level ``limit``."""
    runtime.need(single_bytes(rows), f"single linkage of {len(rows):,} points")
    steps, are_all = first_merges(rows, metric, rank, limit, runtime)
    if are_all:
        return Merges.uncontested(steps)
    first = steps if len(steps.u) >= _SETTLED * len(rows) else None
    tree = build_tree(rows, runtime)
    slots = len(tree.rows)
    forest = _Forest(
        label=np.arange(slots, dtype=np.uint32),
        rank=rank.take(tree.rows, mode="clip"),
        size=np.empty(slots, np.int32),
        best=np.empty(slots, np.int64),
        sure_below=np.empty(slots),
        u=np.empty(slots, np.int32),
        v=np.empty(slots, np.int32),
        total=np.empty(slots),
    )
    _join_components(metric, tree, forest, first, total_within(metric, limit), len(rows), runtime)
    ended = forest.total >= 0
    merges = Edges(tree.rows[forest.u[ended]], tree.rows[forest.v[ended]], forest.total[ended])
    finish_all(metric, merges.level)
    return Merges.uncontested(join(first, [take(merges, merge_order(*merges, rank))]) if first else merges)
