"""The centroids of clusters in nested boxes that follow each merge, and the search for one cluster's nearest.

Nodes come in groups of `WIDTH`, which are tested side by side. Group 0 is the root, and node ``i`` is the box around
group ``i + 1``. The last groups hold the centroids themselves, as boxes of no extent.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..intrinsics import lowest_bit
from ..jit import bare_kernel, helper
from ..lanes import WIDTH, aligned, bits, greatest, least, load, spread, store
from ..runtime import Runtime
from .build import build_tree

#: Levels that differ by less than this share of their size may be tied, or come in either order once rounded.
NEAR_TIE = 1e-11
#: What a search takes at the end of its arrays: a stack with a whole group for each level, and one set of lanes.
_STACK = 10 * WIDTH
SEARCH_ROOM = _STACK + WIDTH


class Boxes(NamedTuple):
    #: By group, axis and lane. An empty box runs from inf to -inf. One more axis holds 1 / size in ``high``.
    low: Array
    high: Array
    #: The slot of the cluster at each node, and the node of each slot.
    slot: Array
    node: Array
    #: The first group of centroids.
    first: int


@helper
def _fit(boxes: Boxes, group: int) -> None:
    height, above, lane = boxes.low.shape[1], (group - 1) // WIDTH, (group - 1) % WIDTH
    for axis in range(height):
        boxes.low[above, axis, lane] = least(load(boxes.low, (group * height + axis) * WIDTH))
        boxes.high[above, axis, lane] = greatest(load(boxes.high, (group * height + axis) * WIDTH))


@helper
def _write(boxes: Boxes, node: int, centroid: Array, size: int) -> None:
    """A size of 0 empties the node."""
    low, high, lane = boxes.low[node // WIDTH], boxes.high[node // WIDTH], node % WIDTH
    for axis in range(len(centroid)):
        low[axis, lane], high[axis, lane] = (centroid[axis], centroid[axis]) if size else (np.inf, -np.inf)
    high[-1, lane] = 1 / size if size else 0.0


@helper
def move(boxes: Boxes, slot: int, centroid: Array, size: int) -> None:
    """Give a slot a new centroid and size, or with a size of 0 take it out."""
    _write(boxes, boxes.node[slot], centroid, size)
    group = boxes.node[slot] // WIDTH
    while group:
        _fit(boxes, group)
        group = (group - 1) // WIDTH


@bare_kernel
def _fill(boxes: Boxes, slots: Array, centroids: Array, sizes: Array) -> None:
    for node, slot in enumerate(slots, boxes.first * WIDTH):
        boxes.slot[node], boxes.node[slot] = slot, node
        _write(boxes, node, centroids[slot], sizes[slot])
    for group in range(len(boxes.low) - 1, 0, -1):
        _fit(boxes, group)


def enclose(centroids: Array, sizes: Array, shown: Array, runtime: Runtime) -> Boxes:
    """The boxes of the slots whose size is not 0. Those that are not shown stay empty until they `move`."""
    slots = np.flatnonzero(sizes)
    slots = slots[build_tree(centroids.take(slots, axis=0), runtime).rows[: len(slots)]]
    leaves = -(-len(slots) // WIDTH)
    first = -(-(leaves - 1) // (WIDTH - 1))
    low, high = (aligned(first + leaves, centroids.shape[1] + 1, WIDTH) for _ in range(2))
    low[:], high[:], high[:, -1] = np.inf, -np.inf, 0.0
    boxes = Boxes(low, high, np.empty(len(low) * WIDTH, np.int32), np.empty(len(sizes), np.int32), first)
    _fill(boxes, slots, centroids, sizes * shown)
    return boxes


@helper
def _totals(boxes: Boxes, group: int, x: Array) -> Any:
    totals, at = spread(0.0), group * boxes.low.shape[1] * WIDTH
    if group >= boxes.first:
        for axis in range(len(x)):
            gaps = load(boxes.high, at + axis * WIDTH) - x[axis]
            totals = totals + gaps * gaps
    else:
        for axis in range(len(x)):
            low, high = load(boxes.low, at + axis * WIDTH), load(boxes.high, at + axis * WIDTH)
            gaps = np.minimum(high, np.maximum(low, x[axis])) - x[axis]
            totals = totals + gaps * gaps
    return totals


@helper
def rivals_for_nearest(boxes: Boxes, slot: int, x: Array, size: int, blur: float, found: Array, costs: Array) -> int:
    """List the slots that could be nearest to the one at ``x``, if centroids are off by ``blur``. Returns how many.

    A cost is half the square of a level.
    """
    groups, floors, lanes = found[-_STACK:], costs[-_STACK:], costs[-SEARCH_ROOM:]
    node, share, slack, bound, count = np.int64(boxes.node[slot]), 1 / size, blur * math.sqrt(size), np.inf, 0
    while node >= 0:  # from the cluster's own group up to the root, leaving out the node that it came from
        groups[0], floors[0], height, others = node // WIDTH, 0.0, 1, ~(1 << node % WIDTH)
        while height:
            height -= 1
            group = np.int64(groups[np.uint64(height)])
            if floors[np.uint64(height)] >= bound:
                continue
            totals = _totals(boxes, group, x)
            shares = load(boxes.high, (group * (len(x) + 1) + len(x)) * WIDTH) + share
            hits, others = bits(totals < bound * shares) & others, -1
            if hits:
                store(lanes, 0, totals / shares)
            while hits:
                lane = np.uint64(lowest_bit(hits))
                hits &= hits - 1
                if group < boxes.first:
                    groups[np.uint64(height)], floors[np.uint64(height)] = (
                        group * WIDTH + 1 + np.int64(lane),
                        lanes[lane],
                    )
                    height += 1
                elif lanes[lane] < bound:
                    found[count], costs[count] = boxes.slot[group * WIDTH + np.int64(lane)], lanes[lane]
                    bound = min(bound, (math.sqrt(lanes[lane]) * (1 + NEAR_TIE) + slack) ** 2 + 1e-300)
                    count += 1
        node = node // WIDTH - 1
    kept = 0
    for at in range(count):
        found[kept] = found[at]
        kept += costs[at] < bound
    return kept
