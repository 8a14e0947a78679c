"""Single linkage by Borůvka's rounds: each component takes its first edge, which must be in the spanning tree.

Pieces of the tree start on their own, from their points' nearest few. There a component takes an edge only if it is
below the floor of every member, so that no unlisted edge can come before it. The components that remain search the
tree, in rounds.
"""

from typing import Any

import numpy as np

from ..arrays import Array, Edges, Merges, inverse, join, take
from ..kruskal import unite
from ..lanes import WIDTH, aligned
from ..numbering import merge_order
from ..runtime import Runtime
from .build import build_tree
from .foreign import foreign_edges, mark
from .forest import Forest, choose_edges, plan_searches, take_edges, thin_edges
from .lattice import first_merges
from .neighbours import blank_edges, nearest_edges
from .totals import finish_all, total_within
from .tree import Tree, leaf_runs

#: The least and the most slots of a piece, times the number of axes: the more of those, the longer a search takes.
_CELLS_PER_PIECE = 8192, 49152
#: A piece stops once a round leaves more than this share of its components.
_STALLED = 0.6
_THINNING_ROWS = 8192
_NEIGHBOURS = 6
#: A lattice's first merges stand in for the pieces if they are this share of all.
_SETTLED = 0.8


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
    metric: Any, tree: Tree, forest: Forest, floor: Array, most: float, piece: slice
) -> tuple[Edges, Array]:
    """Make the merges that a piece can be sure of, and return its remaining edges and roots."""
    edges, _ = nearest_edges(metric, tree, piece, _neighbours(metric, tree, floor, most, piece), most, floor)
    forest.sure_below[piece], forest.size[piece], forest.total[piece] = floor[piece], 1, -1
    roots = forest.label[piece].copy()
    before = 2 * len(roots)
    while True:
        edges = take(edges, slice(choose_edges(metric, forest, edges, roots, piece.start, piece.stop)))
        if len(roots) > _STALLED * before:
            return Edges(*map(np.copy, edges)), roots
        before, roots = len(roots), roots[: take_edges(forest, edges, roots, piece.start, piece.stop)]


def _grow_pieces(
    metric: Any, tree: Tree, forest: Forest, floor: Array, most: float, runtime: Runtime
) -> tuple[Edges, Array]:
    """`_grow_piece` for the whole tree."""

    def grow(piece: slice) -> tuple[Edges, Array]:
        return _grow_piece(metric, tree, forest, floor, most, piece)

    def thin(edges: Edges) -> Edges:
        return take(edges, slice(thin_edges(forest, edges, np.zeros((_THINNING_ROWS, 3), np.int64))))

    edges, roots = zip(*runtime.map(grow, _pieces(tree, runtime), "Finding neighbours"), strict=True)
    if len(edges) == 1:  # then few are left
        return edges[0], roots[0]
    thinned = runtime.map(thin, edges, "Thinning edges")
    return join(thinned[0], thinned[1:]), np.concatenate(roots)


def _adopt(first: Edges, tree: Tree, forest: Forest, floor: Array) -> tuple[Edges, Array]:
    """Start from some merges of rows, in place of growing pieces."""
    slot, label = inverse(tree.rows), forest.label
    unite(slot[first.u], slot[first.v], label.view(np.int32), np.empty(len(first.u), np.bool_))
    forest.size[:], forest.total[:], floor[:] = np.bincount(label, minlength=len(label)), -1, 0
    floor[np.isnan(tree.columns[0])] = np.inf
    return blank_edges(0), np.flatnonzero(forest.size).astype(np.uint32)


def _join_components(
    metric: Any, tree: Tree, forest: Forest, first: Edges | None, most: float, n: int, runtime: Runtime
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
        edges = take(edges, slice(choose_edges(metric, forest, edges, roots, 0, slots)))
        plan_searches(forest, edges.level, roots, most, bound)
        marks = mark(forest.label)
        edges = join(edges, runtime.map(search, pieces, "Joining components"))
        edges = take(edges, slice(choose_edges(metric, forest, edges, roots, 0, slots)))
        roots = roots[(bound[roots] < 0) | (forest.best[roots] >= 0)]  # the others have nothing within the limit
        roots = roots[: take_edges(forest, edges, roots, 0, slots)]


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
    forest = Forest(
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
