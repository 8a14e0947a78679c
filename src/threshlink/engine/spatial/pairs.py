"""All the pairs within a level."""

from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from ..arrays import NO_EDGES, Array, Edges, take
from ..intrinsics import lowest_bit
from ..jit import bare_kernel
from ..lanes import WIDTH, bits, first, store
from ..runtime import Runtime, spans
from .build import build_tree
from .totals import total_within
from .tree import DEPTH, Tree, leaf_of, node_of, start_search, totals_to_box, totals_to_point

_SLOTS_PER_PIECE = 2048
#: An edge, and a little more than that again for the graph that is made of it.
_BYTES_PER_EDGE = 36
#: So many pairs take a moment to count. A larger graph that is far over the budget is refused on a sample.
_QUICK_COUNT = 200_000_000
_SAMPLED_LEAVES = 32


@bare_kernel
def _pairs(
    metric: Any, tree: Tree, start: int, stop: int, most: float, edges: Edges, totals: Array, stack: Array
) -> int:
    """Count the pairs from a range of slots to later ones, and write them to ``edges`` unless that is empty."""
    columns, leaves, count = tree.columns, len(tree.axes), 0
    for own in range(start, stop, WIDTH):
        height = start_search(stack, node_of(own // WIDTH, leaves))
        while height:
            height -= 1
            node = stack[height]
            leaf = WIDTH * leaf_of(node, leaves)
            if leaf < own or not bits(totals_to_box(metric, columns, own, tree.boxes, node) <= most):
                continue
            if node < leaves:
                stack[height], stack[height + 1], height = 2 * node + 1, 2 * node, height + 2
                continue
            for other in range(leaf, leaf + WIDTH):
                lanes = totals_to_point(metric, columns, own, columns, other)
                hits = bits((lanes <= most) & first(other - own))
                if not len(edges.u):
                    count += np.bitwise_count(hits)
                    continue
                store(totals, 0, lanes)
                while hits:
                    lane = lowest_bit(hits)
                    hits &= hits - 1
                    u, v = tree.rows[own + lane], tree.rows[other]
                    edges.u[count], edges.v[count] = min(u, v), max(u, v)
                    edges.level[count] = metric.finish(totals[lane])
                    count += 1
    return count


def close_pairs(rows: Array, metric: Any, limit: float, runtime: Runtime) -> Edges:
    """Each pair of rows within the level ``limit`` once, the lower row first. They are counted before they are held."""
    tree_bytes = len(rows) * (16 + 18 * rows.shape[1])
    runtime.need(tree_bytes, f"a tree of {len(rows):,} points")
    tree, most = build_tree(rows, runtime), total_within(metric, limit)

    def search(piece: slice, edges: Edges = NO_EDGES) -> int:
        return _pairs(metric, tree, piece.start, piece.stop, most, edges, np.empty(WIDTH), np.empty(DEPTH, np.int64))

    def need(count: int, about: str = "") -> None:
        runtime.need(tree_bytes + _BYTES_PER_EDGE * count, f"a graph of {about}{count:,} edges")

    slots = len(tree.rows)
    if slots**2 > 2 * _QUICK_COUNT:
        step = slots // (WIDTH * _SAMPLED_LEAVES) * WIDTH
        sample = [slice(start, start + WIDTH) for start in range(step // (2 * WIDTH) * WIDTH, slots, step)]
        expected = sum(map(search, sample)) * step // WIDTH
        if expected > _QUICK_COUNT and not runtime.allows(_BYTES_PER_EDGE * expected / 2):
            need(expected, "about ")
    pieces = spans(slots, _SLOTS_PER_PIECE)
    ends = list(accumulate(runtime.each(search, pieces, "Counting pairs"), initial=0))
    need(ends[-1])
    edges = Edges(np.empty(ends[-1], np.int32), np.empty(ends[-1], np.int32), np.empty(ends[-1]))
    shares = zip(pieces, pairwise(ends), strict=True)
    filled = [(piece, take(edges, slice(start, stop))) for piece, (start, stop) in shares if start < stop]
    runtime.map(lambda job: search(*job), filled, "Listing pairs")
    return edges
