"""The members of each cluster, side by side, and the farthest pair between two clusters.

A merged cluster lists one part after the other, so any run of its members is compact. Boxes around the runs of one
leaf's width, in a heap like the k-d tree's, then give a large cluster a search tree without any sorting.
"""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..jit import bare_kernel, helper
from ..lanes import WIDTH, aligned, first, greatest, least, load, spread, where
from ..metrics import Squares
from ..runtime import Runtime, spans
from .tree import leaf_of, node_of, totals_to_point

_MEMBERS_PER_PIECE = 2**16


class Members(NamedTuple):
    #: One row for each axis, with room for a set of lanes to start at the last member.
    columns: Array
    #: Cluster ``i`` has the members from ``starts[i]`` up to ``starts[i + 1]``.
    starts: Array
    #: The heap of each cluster with more than one run, at an offset of a quarter of its start.
    boxes: Array
    #: A ball that holds all the points, and a little over the total across it: infinity unless totals are squares.
    centre: Array
    across: float


def singletons(rows: Array, metric: Any) -> Members:
    """Each row as a cluster of its own."""
    columns = rows.T.copy()
    centre, across = np.zeros(len(columns)), np.inf
    if isinstance(metric, Squares):
        for middle in centre, columns.min(axis=1) / 2 + columns.max(axis=1) / 2:
            squares = np.zeros(len(rows))
            for column, coordinate in zip(columns, middle, strict=True):
                squares = metric.add(squares, column, coordinate)
            radius = np.sqrt(squares.max()) + 2.0**-51 * np.abs(middle).sum()  # a mirror image is rounded too
            if (total := 4 * radius**2 * (1 + len(columns) * 2.0**-47) + 1e-300) < across:
                centre, across = middle, float(total)
    return Members(columns, np.arange(len(rows) + 1, dtype=np.uint32), np.empty((0, 0, 2)), centre, across)


@helper
def extent(members: Members, cluster: int) -> tuple[Any, Any]:
    """A cluster's start and size."""
    start = np.int64(members.starts[np.uint64(cluster)])
    return start, members.starts[np.uint64(cluster + 1)] - start


@helper
def _runs(size: int) -> int:
    return (size + WIDTH - 1) // WIDTH


@helper
def _run_start(start: int, size: int, run: int) -> int:
    """The last run overlaps the one before it, so as to be full."""
    return start + max(0, min(run * WIDTH, size - WIDTH))


@bare_kernel
def _gather(old: Members, heads: Array, following: Array, new: Members, begin: int, end: int) -> None:
    for cluster in range(begin, end):
        start, size = extent(new, cluster)
        part, at = np.int64(heads[cluster]), start
        while part >= 0:
            source, count = extent(old, part)
            for axis in range(len(new.columns)):
                for step in range(count):
                    new.columns[axis, np.uint64(at + step)] = old.columns[axis, np.uint64(source + step)]
            part, at = following[part], at + count
        runs, heap = _runs(size), new.boxes[start // 4 :]
        for axis in range(len(new.columns) if runs > 1 else 0):
            for run in range(runs):
                lanes = load(new.columns, axis * new.columns.shape[1] + _run_start(start, size, run))
                node = node_of(run, runs)
                heap[node, axis, 0], heap[node, axis, 1] = least(lanes), greatest(lanes)
            for node in range(runs - 1, 0, -1):
                heap[node, axis, 0] = min(heap[2 * node, axis, 0], heap[2 * node + 1, axis, 0])
                heap[node, axis, 1] = max(heap[2 * node, axis, 1], heap[2 * node + 1, axis, 1])


def regroup(old: Members, heads: Array, following: Array, sizes: Array, runtime: Runtime) -> Members:
    """Make a cluster of each list of old ones, which runs from its head through ``following`` until -1."""
    starts = np.zeros(len(heads) + 1, np.uint32)
    total, dimensions = int(np.cumsum(sizes, out=starts[1:])[-1]), len(old.columns)
    new = old._replace(
        columns=aligned(dimensions, total + WIDTH), starts=starts, boxes=aligned(total // 4 + 1, dimensions, 2)
    )
    pieces = spans(len(heads), len(heads) * _MEMBERS_PER_PIECE / total)
    runtime.map(lambda piece: _gather(old, heads, following, new, piece.start, piece.stop), pieces, "Regrouping")
    return new


@helper
def _ceiling(metric: Any, members: Members, at: int, count: int, box: int, across: float) -> float:
    """The greatest total from so many lanes at ``at`` to anything in a box.

    Between opposite sides of a sphere, a corner of the box overshoots by far more than the totals differ. So with
    squares, and all points within r of a centre c, |a - b|² ≤ 4r² - |(2c - a) - b|² bounds them too. ``across`` is 4r².
    """
    columns, boxes, node = members.columns, members.boxes, np.uint64(box)
    totals = spread(metric.zero)
    for axis in range(len(columns)):
        x, low, high = load(columns, axis * columns.shape[1] + at), boxes[node, axis, 0], boxes[node, axis, 1]
        totals = metric.add(totals, x, where(x - low > high - x, low, high))
    ceiling = greatest(where(first(count), totals, 0.0))
    if 2 * ceiling > across:
        gaps = spread(metric.zero)
        for axis in range(len(columns)):
            x = 2 * members.centre[axis] - load(columns, axis * columns.shape[1] + at)
            gaps = metric.add(gaps, x, np.minimum(boxes[node, axis, 1], np.maximum(boxes[node, axis, 0], x)))
        ceiling = min(ceiling, across - least(where(first(count), gaps, np.inf)))
    return ceiling


@bare_kernel
def farthest(metric: Any, members: Members, a: int, b: int, best: float, enough: float, stack: Array) -> float:
    """Raise ``best`` to the greatest total between two clusters, but stop once it is beyond ``enough``.

    Each run of the smaller cluster searches the heap of the larger.
    """
    if extent(members, a)[1] > extent(members, b)[1]:
        a, b = b, a
    (start, size), (other_start, other_size) = extent(members, a), extent(members, b)
    runs, leaves, heap = _runs(size), _runs(other_size), other_start // 4
    # The most promising run goes first, so that it prunes the others.
    opening, highest = 0, -1.0
    for run in range(runs if runs > 2 else 0):
        ceiling = _ceiling(metric, members, _run_start(start, size, run), size, heap + 1, np.inf)
        if ceiling > highest:
            opening, highest = run, ceiling
    for turn in range(runs):
        at = _run_start(start, size, opening + turn - (runs if opening + turn >= runs else 0))
        stack[0, 0], stack[0, 1], height = 1, np.inf, 1
        while height:
            height -= 1
            node = np.int64(stack[height, 0])
            if stack[height, 1] <= best:
                continue
            if node < leaves:
                for child in range(2):
                    stack[height + child, 0] = 2 * node + child
                    stack[height + child, 1] = _ceiling(
                        metric, members, at, size, heap + 2 * node + child, members.across
                    )
                if stack[height, 1] > stack[height + 1, 1]:
                    stack[height, 0], stack[height + 1, 0] = 2 * node + 1, 2 * node
                    stack[height, 1], stack[height + 1, 1] = stack[height + 1, 1], stack[height, 1]
                height += 2
                continue
            totals, leaf = spread(best), _run_start(other_start, other_size, leaf_of(node, leaves))
            for other in range(leaf, leaf + min(WIDTH, other_size)):
                totals = np.maximum(totals_to_point(metric, members.columns, at, members.columns, other), totals)
            best = greatest(where(first(size), totals, best))
            if best > enough:
                return best
    return best
