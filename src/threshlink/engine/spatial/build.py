"""Build the k-d tree: split each node's widest axis exactly where its leaves divide."""

import math
from typing import Any

import numpy as np

from ..arrays import LAST_LEVEL, Array
from ..intrinsics import highest_bit
from ..jit import bare_kernel, helper
from ..lanes import WIDTH, aligned, first, greatest, least, load, spread, store, sum_of, where
from ..runtime import Runtime
from .tree import DEPTH, Tree, leaf_of

_LEAVES_PER_PIECE = 8192
_LEAVES_FOR_THREADS = 512
_FEW_TIES = 4


@helper
def _select(values: Array, kept: Array, sample: Array, count: Any, wanted: int) -> tuple[float, int]:
    """The value that sorting would put at the place ``wanted``, and how many equal ones would come before it."""
    while True:
        size = min(count, WIDTH)
        for at in range(WIDTH):
            sample[at] = values[np.uint64(at * max(count, WIDTH) // WIDTH)] if at < size else np.nan
        drawn, place = load(sample, 0), spread(0.0)
        for at in range(WIDTH):
            place = place + where(sample[at] < drawn, 1.0, 0.0)
        # Aiming a little towards the middle leaves the wanted value on the smaller side.
        aim = wanted if count <= WIDTH else 1.5 + (WIDTH - 3) * wanted / count
        pivot = greatest(where((place <= aim) & first(size), drawn, -np.inf))
        lower, equal = spread(0.0), spread(0.0)
        for at in range(0, count, WIDTH):
            lanes = where(first(count - at), load(values, at), np.inf)
            lower, equal = lower + where(lanes < pivot, 1.0, 0.0), equal + where(lanes == pivot, 1.0, 0.0)
        below = int(sum_of(lower))
        through = below + int(sum_of(equal))
        if below <= wanted < through:
            return pivot, wanted - below
        side, end = 1.0 if wanted < below else -1.0, np.uint64(0)
        for at in range(count):
            value = values[at]
            kept[end] = value
            end += np.uint64(side * value < side * pivot)
        values, count, wanted = kept, np.int64(end), wanted if wanted < below else wanted - through


@helper
def _fit_box(columns: Array, start: int, stop: int, box: Array) -> None:
    """Fill in the box of a range of whole leaves."""
    for axis in range(len(columns)):
        low, high = spread(np.inf), spread(-np.inf)
        for at in range(start, stop, WIDTH):
            lanes = load(columns, axis * columns.shape[1] + at)
            low, high = np.minimum(lanes, low), np.maximum(lanes, high)
        box[axis, 0], box[axis, 1] = least(low), greatest(high)


@helper
def _widest(box: Array, used: int) -> int:
    """The widest axis whose bit is not set."""
    widest, width = 0, -1.0
    for axis in range(len(box)):
        if box[axis, 1] - box[axis, 0] > width and not used >> axis & 1:
            widest, width = axis, box[axis, 1] - box[axis, 0]
    return widest


@bare_kernel
def _split(
    tree: Tree, other: Tree, n: int, top: int, to_leaves: bool, target: Array, stack: Array, sample: Array
) -> None:
    """Split a node, or its whole subtree. Each split moves the points across, between ``tree`` and ``other``."""
    slots = len(tree.rows)
    leaves = slots // WIDTH
    stack[0], height = top, 1
    while height:
        height -= 1
        node = stack[height]
        odd = highest_bit(node) & 1
        columns, rows = (other.columns, other.rows) if odd else (tree.columns, tree.rows)
        moved_columns, moved_rows = (tree.columns, tree.rows) if odd else (other.columns, other.rows)
        start = WIDTH * leaf_of(node, leaves)
        stop = WIDTH * leaf_of(node + 1, leaves) if node & (node + 1) else slots
        _fit_box(columns, start, stop, tree.boxes[node])
        count = min(stop, n) - start
        if node >= leaves:
            for axis in range(len(columns)):
                store(tree.columns, axis * slots + start, load(columns, axis * slots + start))
            for slot in range(start, start + count):
                tree.rows[slot] = rows[slot]
            continue
        tree.axes[node] = axis = _widest(tree.boxes[node], 0)
        middle = WIDTH * leaf_of(2 * node + 1, leaves)
        values, places = columns[axis, start:], target[start:]
        keys, used = moved_columns[-1, start:], 1 << axis
        while True:
            pivot, ties = _select(values, moved_columns[0, start:], sample, count, middle - start)
            if ties < _FEW_TIES or np.bitwise_count(used) == len(columns):
                break
            # Dividing equal values at random would leave two boxes on top of each other, so the next axis decides.
            axis = _widest(tree.boxes[node], used)
            others, used = columns[axis, start:], used | 1 << axis
            for at in range(count):
                keys[at] = others[at] if values[at] == pivot else math.copysign(LAST_LEVEL, values[at] - pivot)
            values = keys
        left, sources = start, rows[start:]
        for at in range(count):
            goes_left = values[at] < pivot
            if values[at] == pivot:
                goes_left, ties = ties > 0, ties - 1
            right = middle + at - (left - start)
            places[at] = right + ((left - right) & -np.int64(goes_left))
            moved_rows[places[at]] = sources[at]
            left += goes_left
        for axis in range(len(columns)):
            values, moved = columns[axis, start:], moved_columns[axis]
            for at in range(count):
                moved[places[at]] = values[at]
        if to_leaves:
            stack[height], stack[height + 1] = 2 * node + 1, 2 * node
            height += 2


def build_tree(points: Array, runtime: Runtime) -> Tree:
    """The tree of the given rows."""
    n, dimensions = points.shape
    leaves = -(-n // WIDTH)
    slots = leaves * WIDTH
    boxes, axes = aligned(2 * leaves, dimensions, 2), np.empty(leaves, np.uint32)
    tree, other = (Tree(aligned(dimensions, slots), boxes, axes, np.arange(slots, dtype=np.int32)) for _ in range(2))
    tree.columns[:, :n] = points.T
    tree.columns[:, n:] = other.columns[:, n:] = np.nan
    target = np.empty(slots, np.uint32)

    def split(node: int) -> None:
        _split(tree, other, n, node, node >= subtrees, target, np.empty(DEPTH, np.int64), np.empty(WIDTH))

    wanted = max(leaves // _LEAVES_PER_PIECE, min(2 * runtime.threads, leaves // _LEAVES_FOR_THREADS), 1)
    subtrees = 1 << wanted.bit_length() - 1
    for level in range(subtrees.bit_length()):
        runtime.map(split, range(2**level, 2 ** (level + 1)), "Building the tree")
    return tree
