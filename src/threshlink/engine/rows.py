"""The rows of the clusters that the dense chain is working on.

A merge changes one entry in every other row, and writing those down a column would miss the cache each time. But the
level between two clusters is always right in the row of the younger. So a row is left alone until the chain reaches it,
and then copies its entry from each cluster that has formed since. A single object has no row before that.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numba import types
from numba.extending import overload

from .arrays import Array
from .intrinsics import greater, lesser, prefetch
from .jit import helper
from .panels import WIDTH as _BLOCK
from .panels import measure_panel
from .stored import first_unusable, place_of, read_row

COMPLETE, AVERAGE, WEIGHTED, WARD = range(4)
#: The places in `Rows.counts`: the lengths of its lists.
FREE, SINGLES, FORMED, DEAD = range(4)
_AHEAD = 32


class Rows(NamedTuple):
    """Clusters are known by their slot. An object starts in the slot of its rank."""

    pool: Array
    #: By slot: the size, 0 once it is dead; its row in the pool, or -1; and how many deaths that row has seen.
    size: Array
    row_of: Array
    seen: Array
    #: Lists: unused rows; single objects by position; merged clusters, oldest first; and slots in order of death.
    free: Array
    singles: Array
    formed: Array
    formed_at: Array
    dead: Array
    counts: Array
    #: How many slots of each block are alive. Rows hold nothing of use in an empty block.
    alive: Array


#: Rows are kept in two arrays, since a small job would spend its time making a dozen. These are their heights.
INTEGER_ROWS, REAL_ROWS = 9, 1


@helper
def as_rows(pool: Array, whole: Array, real: Array) -> Rows:
    return Rows(pool, real[0], whole[0], whole[1], whole[2], whole[3], whole[4], whole[5], whole[6], whole[7], whole[8])


@helper
def start(rows: Rows) -> None:
    """Every object is alone, and no row is in use. The integers must be zero."""
    n = rows.pool.shape[1]
    for slot in range(n):
        rows.size[slot], rows.row_of[slot], rows.singles[slot] = 1.0, -1, slot
        rows.alive[slot // _BLOCK] += 1
    for row in range(len(rows.pool)):
        rows.free[row] = len(rows.pool) - 1 - row
    rows.counts[FREE], rows.counts[SINGLES] = len(rows.pool), n


def _fill(rows: Rows, slot: int, member: int, matrix: Any, rank: Array) -> int:
    """Write the levels from one single object to the others. Returns the slot of an unusable value, or -1."""
    row = rows.pool[rows.row_of[slot]]
    for low in range(0, len(row), _BLOCK):
        if rows.alive[low // _BLOCK]:
            row[low : low + _BLOCK] = np.inf
    read_row(matrix, member, rows.singles[: rows.counts[SINGLES]], rank, row)
    for low in range(0, len(row), _BLOCK):
        unusable = first_unusable(row[low : low + _BLOCK], np.inf) if rows.alive[low // _BLOCK] else -1
        if unusable >= 0:
            return low + unusable
    return -1


def _measure(rows: Rows, slot: int, member: int, matrix: Any, rank: Array) -> int:
    """`_fill` where the matrix is `Panels`."""
    row = rows.pool[rows.row_of[slot]]
    for low in range(0, len(row), _BLOCK):
        if rows.alive[low // _BLOCK]:
            levels, size = row[low : low + _BLOCK], rows.size[low:]
            measure_panel(matrix, slot, low // _BLOCK, levels)
            for at in range(len(levels)):
                levels[at] += 0.0 if size[at] else np.inf
    row[slot] = np.inf
    return -1


@overload(_fill, jit_options={"forceinline": True, "error_model": "numpy"}, strict=False)
def _by_kind(rows: Any, slot: Any, member: Any, matrix: Any, rank: Any) -> Any:
    return _measure if isinstance(matrix, types.BaseNamedTuple) else _fill


@helper
def load(rows: Rows, slot: int, member: int, matrix: Any, rank: Array) -> int:
    """Give a single object a free row. Returns the slot of an unusable value, or -1."""
    rows.counts[FREE] -= 1
    rows.row_of[slot] = rows.free[rows.counts[FREE]]
    unusable = _fill(rows, slot, member, matrix, rank)
    _copy_from_formed(rows, slot, 0)
    return unusable


@helper
def _copy_from_formed(rows: Rows, slot: int, first: int) -> None:
    pool, row_of, formed, count = rows.pool, rows.row_of, rows.formed, np.uint64(rows.counts[FORMED])
    row = pool[row_of[slot]]
    for at in range(np.uint64(first), count):
        prefetch(pool, row_of[np.uint64(formed[min(at + np.uint64(_AHEAD), count)])] * len(row) + slot)
        other = np.uint64(formed[at])
        row[other] = pool[np.uint64(row_of[other]), np.uint64(slot)]
    rows.seen[slot] = rows.counts[DEAD]


@helper
def catch_up(rows: Rows, slot: int) -> None:
    """Bring a row up to date with the merges made since it was last read."""
    row, seen = rows.pool[rows.row_of[slot]], rows.seen[slot]
    for at in range(np.uint64(seen), np.uint64(rows.counts[DEAD])):
        row[np.uint64(rows.dead[at])] = np.inf
    _copy_from_formed(rows, slot, place_of(rows.formed_at[: rows.counts[FORMED]], seen + 1))


@helper
def nearest(rows: Rows, slot: int) -> tuple[int, float]:
    """The first of the nearest clusters, and its level."""
    row, least, first = rows.pool[rows.row_of[slot]], np.inf, 0
    for low in range(0, len(row), _BLOCK):
        if rows.alive[low // _BLOCK]:
            block, found = row[low : low + _BLOCK], np.inf
            for at in range(len(block)):
                found = lesser(found, block[at])
            if found < least:
                least, first = found, low
    while least < np.inf and row[first] > least:
        first += 1
    return first, least


@helper
def count_within(rows: Rows, slot: int, level: float) -> int:
    """How many clusters are within a level."""
    row, count = rows.pool[rows.row_of[slot]], 0
    for low in range(0, len(row), _BLOCK):
        if rows.alive[low // _BLOCK]:
            block = row[low : low + _BLOCK]
            for at in range(len(block)):
                count += block[at] <= level
    return count


@helper
def ward_update(a: float, b: float, level: float, x: float, y: float, z: float) -> float:
    """From a cluster of size ``z`` to the union of two of sizes ``x`` and ``y``, at ``a`` and ``b`` from it."""
    share = 1.0 / (x + y + z)
    return math.sqrt((z + x) * share * a * a + (z + y) * share * b * b - z * share * level * level)


@helper
def _update(method: int, to_x: Array, to_y: Array, level: float, x: float, y: float, size: Array) -> None:
    """Make ``to_y`` the distances to the union of two clusters of sizes ``x`` and ``y``, rounded as SciPy rounds them.

    Each method has its own loop, because a choice inside one stops it from vectorising.
    """
    if method == COMPLETE:
        for at in range(len(to_x)):
            to_y[at] = greater(to_x[at], to_y[at])
    elif method == AVERAGE:
        for at in range(len(to_x)):
            to_y[at] = (x * to_x[at] + y * to_y[at]) / (x + y)
    elif method == WEIGHTED:
        for at in range(len(to_x)):
            to_y[at] = 0.5 * (to_x[at] + to_y[at])
    else:
        for at in range(len(to_x)):
            to_y[at] = ward_update(to_x[at], to_y[at], level, x, y, size[at])


@helper
def combine(rows: Rows, method: int, goes: int, stays: int, level: float) -> tuple[bool, bool, bool]:
    """Make the row of ``stays`` that of the union.

    Returns whether a third cluster was as near to just one of the two, whether to the first, and whether their rows
    differed at all.
    """
    row_x, row_y, x, y = rows.pool[rows.row_of[goes]], rows.pool[rows.row_of[stays]], rows.size[goes], rows.size[stays]
    row_x[stays] = row_y[goes] = np.inf
    one_sided = tied = differ = 0
    for low in range(0, len(row_x), _BLOCK):
        if rows.alive[low // _BLOCK]:
            to_x, to_y, size = row_x[low : low + _BLOCK], row_y[low:], rows.size[low:]
            for at in range(len(to_x)):
                one_sided += (to_x[at] == level) != (to_y[at] == level)
                tied += to_x[at] == level
                differ += to_x[at] != to_y[at]
            _update(method, to_x, to_y, level, x, y, size)
    return one_sided > 0, tied > 0, differ > 0


@helper
def release(rows: Rows, slot: int) -> None:
    """Free a slot's row, if it has one."""
    if rows.row_of[slot] >= 0:
        rows.free[rows.counts[FREE]], rows.row_of[slot] = rows.row_of[slot], -1
        rows.counts[FREE] += 1


@helper
def _delete(values: Array, place: int, length: int) -> None:
    rest = values[place:length]
    for at in range(len(rest) - 1):
        rest[at] = rest[at + 1]


@helper
def _unlist(rows: Rows, slot: int, member: int) -> None:
    counts = rows.counts
    if rows.size[slot] == 1:
        _delete(rows.singles, place_of(rows.singles[: counts[SINGLES]], member), counts[SINGLES])
        counts[SINGLES] -= 1
        return
    place = counts[FORMED] - 1
    while rows.formed[np.uint64(place)] != slot:
        place -= 1
    _delete(rows.formed, place, counts[FORMED])
    _delete(rows.formed_at, place, counts[FORMED])
    counts[FORMED] -= 1


@helper
def bury(rows: Rows, slot: int, member: int) -> None:
    """Empty a slot, whose first occupant was the given object."""
    _unlist(rows, slot, member)
    release(rows, slot)
    rows.size[slot], rows.dead[rows.counts[DEAD]] = 0.0, slot
    rows.alive[slot // _BLOCK] -= 1
    rows.counts[DEAD] += 1


@helper
def renew(rows: Rows, slot: int, member: int, size: float) -> None:
    """Make the cluster in a slot, whose row is up to date, the youngest."""
    _unlist(rows, slot, member)
    count, now = rows.counts[FORMED], rows.counts[DEAD]
    rows.formed[count], rows.formed_at[count], rows.seen[slot], rows.size[slot] = slot, now, now, size
    rows.counts[FORMED] = count + 1
