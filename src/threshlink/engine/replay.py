"""The very bits that the dense chain would hold between two clusters under Ward linkage, without its matrix.

Its entry for two clusters was written when the younger formed, from the entries of that one's two parts. Following
that down to the points costs the product of the two sizes, so it is for the few pairs that nearly tie. Between two
small clusters it is quicker to make their merges again on a block of the matrix.
"""

import math
from typing import NamedTuple

import numpy as np

from .arrays import Array
from .jit import helper
from .metrics import ROOT, Squares
from .rows import ward_update

EUCLIDEAN = Squares(ROOT, 1.0)
#: What a task asks: the level between two nodes; that level from the two that were just found; a node's height; or
#: that the level just found be stored as that.
LEVEL, _COMBINE, HEIGHT, _STORE = range(4)
#: The places in `Replay.counts`: the heights of the two stacks, and the tasks done in all.
TASKS, LEVELS, STEPS = range(3)
#: A level is remembered if it stands for so many pairs of points.
_DEAR = 8
#: The sizes of the clusters that go by a block.
_LEAST_SIDE, _SIDE = 12, 64


class Replay(NamedTuple):
    """The points are the nodes below ``n``, and node ``n + i`` is merge ``i``."""

    rows: Array
    #: By node: its two parts, its size, one of its points, and its height, or NaN until that is needed.
    parts: Array
    size: Array
    member: Array
    height: Array
    #: Two stacks: what is still to do, and the answers.
    tasks: Array
    levels: Array
    counts: Array
    #: A cache of pairs of nodes, and their levels.
    pairs: Array
    known: Array
    #: Room for a block: its levels, the node in each of its rows and columns, and the merges still to make.
    block: Array
    sides: Array
    pending: Array

    @classmethod
    def of(cls, rows: Array) -> Replay:
        n, room = len(rows), 1 << len(rows).bit_length()
        nodes = np.empty((2 * n, 2), np.int32), np.ones(2 * n, np.int32), np.arange(2 * n, dtype=np.int32)
        stacks = np.empty((3 * n + 4, 3), np.int32), np.empty(2 * n + 2), np.zeros(3, np.int64)
        block = np.empty((_SIDE, _SIDE)), np.empty((2, _SIDE), np.int32), np.empty(2 * _SIDE, np.int64)
        return cls(rows, *nodes, np.zeros(2 * n), *stacks, np.zeros(room, np.int64), np.empty(room), *block)


@helper
def _distance(replay: Replay, a: int, b: int) -> float:
    x, y, total = replay.rows[replay.member[a]], replay.rows[replay.member[b]], 0.0
    for axis in range(len(x)):
        total = EUCLIDEAN.add(total, x[axis], y[axis])
    return math.sqrt(total)


@helper
def _are_copies(replay: Replay, a: int, b: int) -> bool:
    return replay.height[a] == 0 and replay.height[b] == 0 and _distance(replay, a, b) == 0


@helper
def record(replay: Replay, node: int, a: int, b: int) -> None:
    """Note the merge of two nodes."""
    replay.parts[node, 0], replay.parts[node, 1], replay.member[node] = a, b, replay.member[a]
    replay.size[node], replay.height[node] = replay.size[a] + replay.size[b], 0 if _are_copies(replay, a, b) else np.nan


@helper
def _put(tasks: Array, at: int, kind: int, a: int, b: int) -> int:
    place = np.uint64(at)
    tasks[place, 0], tasks[place, 1], tasks[place, 2] = kind, max(a, b), min(a, b)
    return at + 1


@helper
def ask(replay: Replay, kind: int, a: int, b: int) -> None:
    """Add a task. The answers come in the reverse order."""
    replay.counts[TASKS] = _put(replay.tasks, replay.counts[TASKS], kind, a, b)


@helper
def _take_apart(replay: Replay, side: int, node: int, merges: int) -> int:
    """List a node's points, and add its merges to so many pending ones, which stay in order. Returns their number."""
    nodes, pending, count = replay.sides[side], replay.pending, 1
    nodes[0] = node
    for place in range(replay.size[node]):
        while nodes[place] >= len(replay.rows):
            merge, at = np.int64(nodes[place]), merges
            while at and pending[at - 1] >> 1 < merge:
                pending[at], at = pending[at - 1], at - 1
            pending[at], merges = merge << 1 | side, merges + 1
            nodes[place], nodes[count], count = replay.parts[merge, 0], replay.parts[merge, 1], count + 1
    return merges


@helper
def _merge_lines(replay: Replay, lines: Array, own: Array, others: Array, node: int) -> None:
    """Put a node's line in place of its parts' lines, and move the last line into the gap."""
    x, y, size, at_x, at_y = replay.parts[node, 0], replay.parts[node, 1], replay.size, 0, 0
    for at in range(len(own)):
        at_x, at_y = at if own[at] == x else at_x, at if own[at] == y else at_y
    kept, gap, last = min(at_x, at_y), max(at_x, at_y), len(own) - 1
    height, size_x, size_y = replay.height[node], size[x], size[y]
    for at in range(len(others)):
        level = ward_update(lines[at_x, at], lines[at_y, at], height, size_x, size_y, size[np.uint32(others[at])])
        lines[kept, at], lines[gap, at] = level, lines[last, at]
    own[kept], own[gap] = node, own[last]


@helper
def _by_block(replay: Replay, a: int, b: int) -> float:
    """The level between two nodes whose heights are known, and with them all those below."""
    rows, columns = replay.sides[0, : replay.size[a]], replay.sides[1, : replay.size[b]]
    merges = _take_apart(replay, 1, b, _take_apart(replay, 0, a, 0))
    for row in range(len(rows)):
        for column in range(len(columns)):
            replay.block[row, column] = _distance(replay, rows[row], columns[column])
    for at in range(merges - 1, -1, -1):
        if replay.pending[at] & 1:
            _merge_lines(replay, replay.block.T, columns, rows, replay.pending[at] >> 1)
            columns = columns[:-1]
        else:
            _merge_lines(replay, replay.block, rows, columns, replay.pending[at] >> 1)
            rows = rows[:-1]
    return replay.block[0, 0]


@helper
def work(replay: Replay, until: int) -> bool:
    """Do tasks until there have been so many steps in all, and return whether none is left."""
    tasks, levels, size, height = replay.tasks, replay.levels, replay.size, replay.height
    left, found, steps = replay.counts[TASKS], replay.counts[LEVELS], replay.counts[STEPS]
    while left and steps < until:
        left, steps = left - 1, steps + 1
        kind, young, old = tasks[left, 0], np.int64(tasks[left, 1]), np.int64(tasks[left, 2])
        if young < len(replay.rows):
            levels[found], found = _distance(replay, young, old), found + 1
            continue
        x, y, pair = replay.parts[young, 0], replay.parts[young, 1], young << 32 | old
        place, is_dear = pair * 0x2545F4914F6CDD1D >> 32 & len(replay.pairs) - 1, size[young] * size[old] >= _DEAR
        if kind == _STORE:
            height[young], found = levels[found - 1], found - 1
        elif kind == _COMBINE:
            found -= 1
            levels[found - 1] = ward_update(
                levels[found], levels[found - 1], height[young], size[x], size[y], size[old]
            )
            if is_dear:
                replay.pairs[place], replay.known[place] = pair, levels[found - 1]
        elif np.isnan(height[young]):
            left = _put(tasks, _put(tasks, left + 1, _STORE, young, 0), LEVEL, x, y)
        elif kind == HEIGHT:
            continue
        elif is_dear and replay.pairs[place] == pair:
            levels[found], found = replay.known[place], found + 1
        elif _are_copies(replay, young, old):
            levels[found], found = 0.0, found + 1
        elif _LEAST_SIDE <= min(size[young], size[old]) and max(size[young], size[old]) <= _SIDE:
            if np.isnan(height[old]):
                left = _put(tasks, left + 1, HEIGHT, old, 0)
                continue
            replay.pairs[place], replay.known[place] = pair, _by_block(replay, young, old)
            left, steps = left + 1, steps + size[young] * size[old] // 2
        else:
            left = _put(tasks, _put(tasks, _put(tasks, left, _COMBINE, young, old), LEVEL, x, old), LEVEL, y, old)
    replay.counts[TASKS], replay.counts[LEVELS], replay.counts[STEPS] = left, found, steps
    return left == 0
