"""Ward linkage of points with no matrix: rounds in which all clusters that are each other's nearest merge.

The level between two clusters follows from their sizes and centroids. That rounds differently from the dense chain's
updates, so this gives up wherever rounding or a tie could decide a merge, or the order of two.
"""

from typing import Any

import numpy as np

from ..arrays import NO_EDGES, Array, Edges, Merges, inverse, join
from ..jit import bare_kernel
from ..metrics import ROOT, Squares
from ..runtime import Runtime
from .build import build_tree
from .foreign import Marks, mark
from .lanes import WIDTH, aligned, bits, load, only, spread, store, where
from .tree import DEPTH, Tree, leaf_of, leaf_runs, node_of, push_children, start_search, totals_to_box, totals_to_point

EUCLIDEAN = Squares(ROOT, 1.0)
#: Levels that differ by less than this share of their size count as tied: from one cluster, and of two merges.
_RIVALS, _MERGES = 1e-11, 2.0**-46
#: It gives up after so many searches for each point, as where few merges are possible at a time.
_MOST_SEARCHES = 16
#: What a round costs besides its searches, in searches.
_ROUND = 100
_CELLS_PER_PIECE = 4096


@bare_kernel
def _search(metric: Any, tree: Tree, sizes: Marks, start: int, stop: int, found: Array, stack: Array) -> None:
    """For some leaves' clusters, fill in the slot of the nearest, and half the squares of the two lowest levels."""
    columns, leaves, slots = tree.columns, len(tree.axes), len(tree.rows)
    for own in range(start, stop, WIDTH):
        share, partner, best, second = 1.0 / load(sizes.slots, own), spread(0.0), spread(np.inf), spread(np.inf)
        height = start_search(stack, node_of(own // WIDTH, leaves))
        while height:
            height -= 1
            node = stack[np.uint64(height)]
            within = second * (share + 1.0 / sizes.low[np.uint64(node)])
            if not bits(totals_to_box(metric, columns, own, tree.boxes, node) < within):
                continue
            if node < leaves:
                height = push_children(tree, stack, height, node, own + WIDTH // 2)
                continue
            leaf = WIDTH * leaf_of(node, leaves)
            for other in range(leaf, leaf + WIDTH):
                totals = totals_to_point(metric, columns, own, columns, other)
                shares = share + 1.0 / sizes.slots[np.uint64(other)]
                if bits(totals < second * shares):
                    cost = where(only(other - own), np.inf, totals / shares)
                    partner, second = where(cost < best, other, partner), np.minimum(np.maximum(best, cost), second)
                    best = np.minimum(cost, best)
        store(found, own, partner)
        store(found, slots + own, best)
        store(found, 2 * slots + own, second)


def _nearest(centroids: Array, size: Array, runtime: Runtime) -> tuple[Array, ...]:
    """The clusters in the order of a new tree; and in that order, each one's nearest and its two lowest levels."""
    tree, count = build_tree(centroids, runtime), len(size)
    sizes, found = mark(size.take(tree.rows, mode="clip")), aligned(3, len(tree.rows))

    def search(piece: slice) -> None:
        _search(EUCLIDEAN, tree, sizes, piece.start, piece.stop, found, np.empty(DEPTH, np.int64))

    runtime.map(search, leaf_runs(tree, _CELLS_PER_PIECE), f"Merging {count:,} clusters")
    return tree.rows[:count], found[0, :count].astype(np.int32), *np.sqrt(2 * found[1:, :count])


def ward_bytes(rows: Array) -> int:
    """The most working memory that `ward_linkage` takes."""
    return len(rows) * (60 * rows.shape[1] + 150)


def ward_linkage(rows: Array, rank: Array, runtime: Runtime) -> Merges | None:
    """All the merges, or None if the dense chain must decide."""
    n, axes = rows.shape
    runtime.need(ward_bytes(rows), f"ward linkage of {n:,} points")
    # A centroid is the sum of two numbers, so levels keep their digits far from the origin. Searches use the first.
    centroids, remainders, size, first = rows, np.zeros_like(rows), np.ones(n, np.int32), rank
    blur = 4 * np.sqrt(axes) * np.spacing(max(rows.max(), -rows.min()))
    found, searches = [], _MOST_SEARCHES * n
    while len(size) > 1:
        searches -= len(size) + _ROUND
        if searches < 0:
            return None
        order, partner, best, second = _nearest(centroids, size, runtime)
        if not 1e-140 < best.min() <= best.max() < 1e140:
            return None
        centroids, remainders, size, first = (part.take(order, axis=0) for part in (centroids, remainders, size, first))
        mutual = partner[partner] == np.arange(len(size))
        if (mutual & (second < best * (1 + _RIVALS) + blur * np.sqrt(size))).any():
            return None
        a = np.flatnonzero(mutual & (first < first[partner]))
        b = partner[a]
        gap, weight = centroids[b] - centroids[a] + (remainders[b] - remainders[a]), size[b] / (size[a] + size[b])
        found.append(Edges(first[a], first[b], np.sqrt(2 * weight * size[a] * np.einsum("ij,ij->i", gap, gap))))
        before, step = centroids[a], remainders[a] + gap * weight[:, None]
        centroids[a], size[a], size[b] = before + step, size[a] + size[b], 0
        remainders[a] = step - (centroids[a] - before)
        left = np.flatnonzero(size)
        centroids, remainders, size, first = (part.take(left, axis=0) for part in (centroids, remainders, size, first))
    u, v, level = join(NO_EDGES, found)
    levels, objects = np.sort(level), inverse(rank)
    if (levels[1:] <= levels[:-1] * (1 + _MERGES)).any():
        return None
    return Merges.uncontested(Edges(objects[u], objects[v], level))
