"""The most central and the outermost points of a large cluster, without the exact distance of every pair."""

from typing import Any

import numpy as np

from .arrays import Array
from .farthest import LABEL, farthest_by_tiles
from .jit import helper, kernel
from .lanes import WIDTH
from .measure import Measured
from .metrics import Spatial, Squares
from .runtime import Runtime, spans
from .source import Source
from .spatial.build import build_tree
from .spatial.tree import DEPTH, Tree, leaf_of, total_between

_MOST_AXES_FOR_TREE = 12
_SLOTS_AT_ONCE = 20_000
_PAIRS_AT_ONCE = 2_000_000
#: Far more than rounding can add to a total, or hide when the total is finished.
_SLACK = 1e-10


@helper
def _bound(metric: Any, tree: Tree, centre: Array, reach: Array, slot: int, node: int) -> float:
    """A total that no point of a node exceeds with the point in a slot.

    The box's farthest corner is a poor bound on a globe or a ring. For sums of squares, the parallelogram law about a
    centre is a tight one: |x - y|² = 2|x|² + 2|y|² - |x + y|², where ``reach`` is a node's greatest |y|².
    """
    corner, own, mirrored = metric.zero, 0.0, 0.0
    for axis in range(len(tree.columns)):
        x, low, high = tree.columns[axis, slot], tree.boxes[node, axis, 0], tree.boxes[node, axis, 1]
        corner = metric.add(corner, x, low if x - low > high - x else high)
        x, low, high = x - centre[axis], low - centre[axis], high - centre[axis]
        gap = max(x + low, -x - high, 0.0)
        own, mirrored = own + x * x, mirrored + gap * gap
    return min(corner, 2 * (1 + _SLACK) * (own + reach[node]) - mirrored) if len(reach) else corner


@kernel
def _fill_reach(tree: Tree, centre: Array, reach: Array) -> None:
    leaves = len(reach) // 2
    for node in range(2 * leaves - 1, 0, -1):
        if node >= leaves:
            start = WIDTH * leaf_of(node, leaves)
            for slot in range(start, start + WIDTH):
                total = 0.0
                for axis in range(len(centre)):
                    total += (tree.columns[axis, slot] - centre[axis]) ** 2
                reach[node] = total if total > reach[node] else reach[node]
        reach[node // 2] = max(reach[node // 2], reach[node])


@kernel
def _sweep(
    metric: Any, tree: Tree, centre: Array, reach: Array, slots: Array, outermost: bool, record: float, found: Array
) -> float:
    """Search from each slot for its farthest point, but only while that could set a new ``record`` for its total.

    The record is the greatest total if ``outermost``, and otherwise the least. Returns it, and fills in ``found`` for
    the searches that ran to their end.
    """
    leaves, witness = len(tree.rows) // WIDTH, 0
    nodes, bounds = np.empty(DEPTH, np.int64), np.empty(DEPTH)
    for slot in slots:
        # What was far from the last point is likely to be far from this one.
        total = total_between(metric, tree.columns, slot, witness)
        floor, ceiling = (record, np.inf) if outermost else (-1.0, record * (1 + _SLACK))
        nodes[0], bounds[0], height = 1, np.inf, 1
        while height and total <= ceiling:
            height -= 1
            node = nodes[height]
            if bounds[height] <= max(total, floor):
                continue
            if node >= leaves:
                start = WIDTH * leaf_of(node, leaves)
                for other in range(start, start + WIDTH):
                    to_other = total_between(metric, tree.columns, slot, other)
                    if to_other > total:
                        total, witness = to_other, other
                continue
            for child in range(2):
                bounds[height + child] = _bound(metric, tree, centre, reach, slot, 2 * node + child)
            swap = bounds[height] > bounds[height + 1]
            nodes[height], nodes[height + 1] = 2 * node + swap, 2 * node + 1 - swap
            if swap:
                bounds[height], bounds[height + 1] = bounds[height + 1], bounds[height]
            height += 2
        if floor < total <= ceiling:
            found[tree.rows[slot]] = metric.finish(total)
            record = total if outermost else min(record, total)
    return record


def suits_tree(points: Measured) -> bool:
    return isinstance(points.metric, Spatial) and points.rows.shape[1] <= _MOST_AXES_FOR_TREE


def extremes_by_tree(points: Measured, eligible: Array, runtime: Runtime) -> Array:
    """Each point's distance to the farthest other, or NaN where that leaves the greatest and all the least eligible."""
    metric, rows, n = points.metric, points.rows, points.n
    tree = build_tree(rows, runtime)
    on_sphere = np.ptp(np.einsum("ij,ij->i", rows[:100], rows[:100])) < 1e-12 < np.ptp(rows[:100])
    centre = np.zeros(rows.shape[1]) if on_sphere else tree.boxes[1].mean(axis=1)
    reach = np.zeros(len(tree.boxes) if isinstance(metric, Squares) else 0)
    if len(reach):
        _fill_reach(tree, centre, reach)
    found = np.full(n, np.nan)
    for outermost, slots in (True, np.arange(n)), (False, np.flatnonzero(eligible[tree.rows[:n]])):
        record = -1.0 if outermost else np.inf
        # A coarse sample first sets a record that most searches can stop at.
        for part in slice(None, None, 61), *spans(len(slots), _SLOTS_AT_ONCE):
            record = _sweep(metric, tree, centre, reach, np.ascontiguousarray(slots[part]), outermost, record, found)
    return found


def extremes_by_tiles(points: Measured, tiles: Source, eligible: Array, runtime: Runtime) -> Array:
    """The same from tiles. If those are estimates, they only shortlist the points to measure exactly."""
    everyone = np.arange(points.n)
    rough = farthest_by_tiles(tiles.block, everyone, runtime)
    if tiles.slack is None:
        return rough
    margin = 2 * tiles.slack.max()
    outer, central = rough >= rough.max() - margin, eligible & (rough <= rough[eligible].min() + margin)
    shortlist, found = np.flatnonzero(outer | central), np.full(points.n, np.nan)
    parts = [shortlist[part] for part in spans(len(shortlist), _PAIRS_AT_ONCE / points.n)]
    exact = runtime.map(lambda part: points.block(part, everyone).max(axis=1), parts, LABEL)
    found[shortlist] = np.concatenate(exact)
    return found
