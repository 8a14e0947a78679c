"""The very bits that the dense chain would hold between two clusters under Ward linkage, without its matrix.

Its entry for two clusters was written when the younger formed, from the entries of that one's two parts. Following
that down to the points costs the product of the two sizes, so it is for the few pairs that nearly tie.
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

    @classmethod
    def of(cls, rows: Array) -> Replay:
        n, room = len(rows), 1 << len(rows).bit_length()
        nodes = np.empty((2 * n, 2), np.int32), np.ones(2 * n, np.int32), np.arange(2 * n, dtype=np.int32)
        stacks = np.empty((3 * n + 4, 3), np.int32), np.empty(2 * n + 2), np.zeros(3, np.int64)
        return cls(rows, *nodes, np.zeros(2 * n), *stacks, np.zeros(room, np.int64), np.empty(room))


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
        else:
            left = _put(tasks, _put(tasks, _put(tasks, left, _COMBINE, young, old), LEVEL, x, old), LEVEL, y, old)
    replay.counts[TASKS], replay.counts[LEVELS], replay.counts[STEPS] = left, found, steps
    return left == 0
