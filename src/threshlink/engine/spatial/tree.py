"""A k-d tree whose every leaf is one set of lanes.

The tree is a binary heap: the root is node 1, node ``i`` has the children ``2i`` and ``2i + 1``, and with ``L`` leaves
those are the nodes from ``L`` on. Points are stored in leaf order, and are known by their *slot* in that order.

A bound from a box is the metric's own sum for the box's nearest or farthest corner. Rounding is monotonic, so that sum
bounds the rounded sum of every point in the box, with no allowance for error.
"""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..intrinsics import highest_bit
from ..jit import helper
from ..lanes import WIDTH, load, spread
from ..runtime import spans

#: Enough for a search's stack: two nodes for each level.
DEPTH = 64


class Tree(NamedTuple):
    #: One row for each axis. NaN fills up the last leaf, and fails every comparison.
    columns: Array
    #: For each node, the low and the high end of each axis.
    boxes: Array
    #: For each inner node, the axis that it splits.
    axes: Array
    #: For each slot, the row that it came from.
    rows: Array


def leaf_runs(tree: Tree, cells: int) -> list[slice]:
    """Runs of whole leaves, each of about so many slots times axes."""
    axes, slots = tree.columns.shape
    return spans(slots, max(1, cells // (axes * WIDTH)) * WIDTH)


@helper
def node_of(leaf: int, leaves: int) -> int:
    """The heap's last level holds the leftmost leaves, and the level above it the rest."""
    node = leaf + (1 << highest_bit(2 * leaves - 1))
    return node if node < 2 * leaves else node - leaves


@helper
def leaf_of(node: int, leaves: int) -> int:
    """The first leaf under a node."""
    last_level = highest_bit(2 * leaves - 1)
    node <<= last_level - highest_bit(node)
    return (node if node < 2 * leaves else (node >> 1) + leaves) - (1 << last_level)


@helper
def totals_to_point(metric: Any, columns: Array, start: int, others: Array, slot: int) -> Any:
    """The totals from the lanes at ``start`` of ``columns`` to one point of ``others``."""
    totals = spread(metric.zero)
    for axis in range(len(columns)):
        totals = metric.add(totals, load(columns, axis * columns.shape[1] + start), others[axis, np.uint64(slot)])
    return totals


@helper
def totals_to_box(metric: Any, columns: Array, start: int, boxes: Array, node: int) -> Any:
    """The least totals from the lanes at ``start`` to anything in a box."""
    totals, box = spread(metric.zero), np.uint64(node)
    for axis in range(len(columns)):
        x = load(columns, axis * columns.shape[1] + start)
        totals = metric.add(totals, x, np.minimum(boxes[box, axis, 1], np.maximum(boxes[box, axis, 0], x)))
    return totals


@helper
def total_between(metric: Any, columns: Array, a: int, b: int) -> float:
    total = metric.zero
    for axis in range(len(columns)):
        total = metric.add(total, columns[axis, np.uint64(a)], columns[axis, np.uint64(b)])
    return total


@helper
def start_search(stack: Array, node: int) -> int:
    """Stack a leaf on top of all else, the nearest subtrees uppermost, and return the stack's height."""
    depth = highest_bit(node)
    for level in range(depth):
        stack[level] = (node >> (depth - 1 - level)) ^ 1
    stack[depth] = node
    return depth + 1


@helper
def push_children(tree: Tree, stack: Array, height: int, node: int, slot: int) -> int:
    """Stack a node's children, the one on the side of a slot uppermost, and return the stack's height."""
    axis = tree.axes[np.uint64(node)]
    near = 2 * node + (tree.columns[axis, np.uint64(slot)] > tree.boxes[np.uint64(2 * node), axis, 1])
    stack[np.uint64(height)], stack[np.uint64(height + 1)] = near ^ 1, near
    return height + 2
