"""The nearest-neighbour chain on full rows: for few clusters, heavy ties, SciPy's order and the other methods.

A merge changes one entry in every other row, and writing those down a column would miss the cache each time. So
a row is left alone until the chain reaches it, and then replays the merges that it has missed. That does the same
arithmetic in the same order. It also makes each row independent of the others, so rows can be loaded on demand.
"""

import math
from typing import NamedTuple

import numpy as np

from .arrays import LAST_LEVEL, Array, Merges, inverse
from .intrinsics import lesser
from .jit import helper, kernel
from .runtime import Runtime, spans
from .source import Source
from .stored import Stored

_COMPLETE, _AVERAGE, _WEIGHTED, _WARD = range(4)
_METHODS = {"complete": _COMPLETE, "average": _AVERAGE, "weighted": _WEIGHTED, "ward": _WARD}
#: The state is two arrays, since a small job would spend its time making a dozen. These are their rows.
_ROW, _REPLAYED, _CHAIN, _FINISHED, _GONE, _KEPT, _CONTESTED, _COUNTERS = range(8)
_SIZE, _HEIGHT, _LEVEL, _GONE_SIZE, _KEPT_SIZE = range(5)
_MERGES, _DEPTH, _ORIGIN = range(3)
_DONE, _PAUSED = -1, -2
_BLOCK = 256
_STEP_VALUES = 100_000_000
_BATCH = 64
_ONE_BLOCK = 600


class Rule(NamedTuple):
    method: int
    like_scipy: bool
    limit: float


@helper
def _update(method: int, to_x: float, to_y: float, level: float, x: float, y: float, size: float) -> float:
    """The distance from a cluster to the union of two of sizes ``x`` and ``y``, rounded as SciPy rounds it."""
    if method == _COMPLETE:
        return to_x if to_x > to_y else to_y
    if method == _AVERAGE:
        return (x * to_x + y * to_y) / (x + y)
    if method == _WEIGHTED:
        return 0.5 * (to_x + to_y)
    share = 1.0 / (x + y + size)
    return math.sqrt((size + x) * share * to_x * to_x + (size + y) * share * to_y * to_y - size * share * level * level)


@helper
def _first_least(row: Array) -> int:
    least, first = np.inf, 0
    for start in range(0, len(row), _BLOCK):
        block, found = row[start : start + _BLOCK], np.inf
        for at in range(len(block)):
            found = lesser(found, block[at])
        if found < least:
            least, first = found, start
    while row[first] > least:
        first += 1
    return first


@kernel
def _follow(rows: Array, integers: Array, reals: Array, rule: Rule, fresh: bool) -> int:
    """Merge for a while. Returns `_DONE`, `_PAUSED`, or the slot of a cluster whose row must be loaded.

    A cluster lives in the slot of its first member, or of its last under SciPy's rule. A chain starts at
    the lowest slot, and the lowest slot wins a tie, unless SciPy's rule prefers the previous link.
    """
    method, like_scipy, limit = rule
    row_of, replayed, chain, finished = integers[_ROW], integers[_REPLAYED], integers[_CHAIN], integers[_FINISHED]
    gone, kept, counters = integers[_GONE], integers[_KEPT], integers[_COUNTERS]
    size, height, levels = reals[_SIZE], reals[_HEIGHT], reals[_LEVEL]
    gone_size, kept_size = reals[_GONE_SIZE], reals[_KEPT_SIZE]
    n = rows.shape[1]
    if fresh:
        for slot in range(n):
            row_of[slot] = slot if len(rows) == n else -1
            size[slot], height[slot] = 1.0, -np.inf
    for _ in range(_STEP_VALUES // n + 1):
        count, depth = counters[_MERGES], counters[_DEPTH]
        if depth == 0:
            origin = counters[_ORIGIN]
            while origin < n and finished[origin]:
                origin += 1
            if origin == n:
                return _DONE
            chain[0], depth = origin, 1
            counters[_ORIGIN], counters[_DEPTH] = origin, depth
        top, previous = chain[depth - 1], chain[max(depth - 2, 0)]
        if finished[top] or finished[previous] or depth == n + 1:  # a rounded average can lead a chain into itself
            counters[_DEPTH] = 0
            continue
        for slot in top, previous:
            if row_of[slot] < 0:
                return slot
            row, own_size = rows[row_of[slot]], size[slot]
            for k in range(np.uint64(replayed[slot]), np.uint64(count)):
                x, y = np.uint64(gone[k]), np.uint64(kept[k])
                row[y] = _update(method, row[x], row[y], levels[k], gone_size[k], kept_size[k], own_size)
                row[x] = np.inf
            replayed[slot], row[slot] = count, np.inf
        row = rows[row_of[top]]
        nearest = _first_least(row)
        level = row[nearest]
        if level > limit or (method == _WARD and not 0 <= level < 1e150):
            finished[top], counters[_DEPTH] = True, depth - 1
            row_of[top] = -1
            continue
        if depth == 1 or not (nearest == previous or (like_scipy and row[previous] == level)):
            chain[depth], counters[_DEPTH] = nearest, depth + 1
            continue

        goes, stays = (top, previous) if (top < previous) == like_scipy else (previous, top)
        to_x, to_y = rows[row_of[goes]], rows[row_of[stays]]
        to_x[stays] = to_y[goes] = np.inf
        one_sided = tied = differ = False
        for at in range(n):
            one_sided |= (to_x[at] == level) != (to_y[at] == level)
            tied |= to_x[at] == level
            differ |= to_x[at] != to_y[at]
            to_y[at] = _update(method, to_x[at], to_y[at], level, size[goes], size[stays], size[at])
        # Under the other methods, the order of merges within one level changes later distances, except among copies.
        tied |= max(height[goes], height[stays]) == level
        integers[_CONTESTED, count] = one_sided or (method != _COMPLETE and tied and differ)
        gone[count], kept[count], levels[count] = goes, stays, level
        gone_size[count], kept_size[count] = size[goes], size[stays]
        size[stays], height[stays], replayed[stays] = size[stays] + size[goes], level, count + 1
        finished[goes], row_of[goes] = True, -1
        counters[_MERGES], counters[_DEPTH] = count + 1, depth - 2
    return _PAUSED


class _Rows:
    """A pool of rows, with columns in the order of the slots."""

    def __init__(self, source: Source, order: Array, count: int, runtime: Runtime) -> None:
        self.source, self.order, self.runtime = source, order, runtime
        self.values = np.empty((count, source.n))

    def load_all(self) -> None:
        source, order = self.source, self.order

        def load(part: slice) -> None:
            if isinstance(source, Stored):
                source.fill(order[part], order, self.values[part])
                return
            for columns in spans(source.n - part.start, source.width):  # compute each pair once
                columns = slice(part.start + columns.start, part.start + columns.stop)
                self.values[part, columns] = block = source.block(order[part], order[columns])
                self.values[columns, part] = block.T

        self.runtime.map(load, spans(source.n, source.height), "Loading rows")

    def load_near(self, slot: int, integers: Array, size: Array) -> None:
        """Load a cluster's row, and those of the single objects nearest to it, which the chain is likely to want."""
        row_of, depth = integers[_ROW, : len(size)], integers[_COUNTERS, _DEPTH]
        batch = min(_BATCH, len(self.values) // 4)
        if (row_of >= 0).sum() + batch + 1 > len(self.values):
            cost = np.where(row_of < 0, np.inf, size)
            cost[integers[_CHAIN, max(0, depth - 2) : depth]] = np.inf
            row_of[np.argpartition(cost, batch)[: batch + 1]] = -1
        is_free = np.ones(len(self.values) + 1, np.bool_)
        is_free[row_of] = False
        free = np.flatnonzero(is_free[:-1])

        row, members = self.values[free[0]], self._members(slot, integers) if size[slot] > 1 else np.array([slot])
        row.fill(-np.inf)
        for part in spans(len(members), batch):
            np.fmax(row, self.source.block(self.order[members[part]], self.order).max(axis=0), out=row)
        row_of[slot], integers[_REPLAYED, slot] = free[0], 0

        wanted = np.flatnonzero((row_of < 0) & (size == 1) & (integers[_FINISHED, : len(size)] == 0))
        wanted = np.sort(wanted[np.argsort(row[wanted], kind="stable")[:batch]])
        row_of[wanted], integers[_REPLAYED, wanted] = free[1 : 1 + len(wanted)], 0

        def load(columns: slice) -> None:
            self.values[row_of[wanted], columns] = self.source.block(self.order[wanted], self.order[columns])

        if len(wanted):
            self.runtime.map(load, spans(self.source.n, 4096), "")

    @staticmethod
    def _members(slot: int, integers: Array) -> Array:
        count = integers[_COUNTERS, _MERGES]
        owner = np.arange(len(integers[_ROW]))
        owner[integers[_GONE, :count]] = integers[_KEPT, :count]
        while not np.array_equal(owner, above := owner[owner]):
            owner = above
        return np.flatnonzero(owner == slot)


def _row_count(n: int, method: str, room: float, runtime: Runtime) -> int:
    """Only under complete linkage can a cluster's row be dropped and computed again from its members' rows."""
    least = min(n, 16 if method == "complete" else n // 2 + 2 * _BATCH + 4)
    runtime.need(8 * n * (least + 16), f"{method} linkage of {n:,} objects")
    return min(n, max(least, int(room // (8 * n))))


def chain(
    source: Source,
    method: str,
    like_scipy: bool,
    rank: Array,
    limit: float,
    runtime: Runtime,
    room: float | None = None,
) -> Merges:
    """The merges up to ``limit``, in the order made, with at most ``room`` bytes of rows."""
    n = source.n
    order, rule = inverse(rank), Rule(_METHODS[method], like_scipy, min(limit, LAST_LEVEL))
    integers, reals = np.zeros((8, n + 3), np.int32), np.empty((5, n))
    if isinstance(source, Stored) and n <= _ONE_BLOCK:
        _follow(source.block(order, order), integers, reals, rule, True)
    else:
        rows = _Rows(source, order, _row_count(n, method, room or 0.9 * runtime.memory, runtime), runtime)
        if len(rows.values) == n:
            rows.load_all()
        with runtime.task(f"Merging {n:,} clusters", n) as report:
            outcome = _follow(rows.values, integers, reals, rule, True)
            while outcome != _DONE:
                if outcome != _PAUSED:
                    rows.load_near(outcome, integers, reals[_SIZE])
                report(int(integers[_COUNTERS, _MERGES]))
                outcome = _follow(rows.values, integers, reals, rule, False)
    count = integers[_COUNTERS, _MERGES]
    a, b = order[integers[_GONE : _KEPT + 1, :count]]
    return Merges(a, b, reals[_LEVEL, :count], integers[_CONTESTED, :count] != 0)
