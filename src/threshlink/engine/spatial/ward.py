"""Ward linkage of points with no matrix: the dense chain's own steps, on centroids.

The level between two clusters follows from their sizes and centroids, but rounds differently from the dense chain's
updates. So wherever rounding or a tie could decide a merge, or the order of two, `replay` finds the chain's very bits.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Array, Merges, inverse, rename
from ..duplicates import merge_duplicates
from ..jit import bare_kernel, helper
from ..replay import HEIGHT, LEVEL, LEVELS, STEPS, TASKS, Replay, ask, record, work
from ..runtime import Runtime
from .centroids import NEAR_TIE, SEARCH_ROOM, Boxes, enclose, move, rivals_for_nearest

_MERGES, _DEPTH, _ORIGIN, _RIVALS = range(4)
#: A kernel pauses after so many steps of replay, or about so many values searched at worst.
_PAUSE_STEPS, _PAUSE_VALUES = 3_000_000, 300_000_000
#: The dense chain is quicker than more steps of replay than this for each pair.
_MOST_STEPS = 2
#: The height of a cluster of up to this size is cheap enough to replay in any case.
_SMALL = 4
#: The boxes are made anew whenever half of the clusters are gone, until there are so few.
_FEW = 1000


class _Chain(NamedTuple):
    #: By slot. A centroid is the sum of two numbers, so levels keep their digits far from the origin. Searches use the
    #: first. The size of an empty slot is 0.
    centroid: Array
    remainder: Array
    size: Array
    node: Array
    #: By slot: the next with an equal row, or -1; and whether searches see it. Of equal rows that have not merged, only
    #: the lowest two can be anyone's nearest.
    next_copy: Array
    shown: Array
    #: By link: the slot, and whether several were about equally near to it.
    link: Array
    tied: Array
    #: The slots that could be nearest to the last link, and room for the search.
    rivals: Array
    costs: Array
    counters: Array


@helper
def _merge(chain: _Chain, boxes: Boxes, goes: int, stays: int) -> float:
    """Join two slots' centroids, and return their level."""
    centroid, remainder, size, total = chain.centroid, chain.remainder, chain.size, 0.0
    weight = size[goes] / (size[goes] + size[stays])
    for axis in range(centroid.shape[1]):
        before = centroid[stays, axis]
        gap = centroid[goes, axis] - before + (remainder[goes, axis] - remainder[stays, axis])
        step, total = remainder[stays, axis] + gap * weight, total + gap * gap
        centroid[stays, axis] = before + step
        remainder[stays, axis] = step - (centroid[stays, axis] - before)
    level = math.sqrt(2 * weight * size[stays] * total)
    for slot in goes, stays:
        copy = chain.next_copy[slot] if size[slot] == 1 else -1
        while copy >= 0 and chain.shown[copy]:
            copy = chain.next_copy[copy]
        if copy >= 0:
            chain.shown[copy] = True
            move(boxes, copy, centroid[copy], 1)
    size[stays], size[goes] = size[stays] + size[goes], 0
    for slot in goes, stays:
        move(boxes, slot, centroid[slot], size[slot])
    return level


@helper
def _choose(rivals: Array, levels: Array, favourite: int) -> int:
    """The nearest slot; among equals the favourite, or else the lowest."""
    best = 0
    for at in range(1, len(rivals)):
        is_preferred = rivals[best] != favourite and (rivals[at] == favourite or rivals[at] < rivals[best])
        if levels[at] < levels[best] or (levels[at] == levels[best] and is_preferred):
            best = at
    return rivals[best]


@bare_kernel
def _follow(
    chain: _Chain, boxes: Boxes, replay: Replay, like_scipy: bool, blur: float, last: int, until: int, out: Merges
) -> None:
    """Go on as `chain._follow` would, to the merge ``last`` or the step ``until``. Then just do the replay's tasks."""
    n, counters = len(chain.size), chain.counters
    while work(replay, until) and counters[_MERGES] < last:
        count, depth = counters[_MERGES], counters[_DEPTH]
        if depth == 0:
            while chain.size[counters[_ORIGIN]] == 0:
                counters[_ORIGIN] += 1
            chain.link[0], depth = counters[_ORIGIN], 1
        top, previous, counters[_DEPTH] = chain.link[depth - 1], chain.link[max(depth - 2, 0)], depth
        if chain.size[top] == 0 or chain.size[previous] == 0 or depth == n + 1:  # rounding has closed a loop
            counters[_DEPTH] = 0
            continue
        rivals = counters[_RIVALS]
        if not rivals:
            rivals = rivals_for_nearest(
                boxes, top, chain.centroid[top], chain.size[top], blur, chain.rivals, chain.costs
            )
            if rivals > 1:
                for at in range(rivals - 1, -1, -1):
                    ask(replay, LEVEL, chain.node[top], chain.node[chain.rivals[at]])
                counters[_RIVALS] = rivals
                continue
        nearest = _choose(chain.rivals[:rivals], replay.levels, previous if like_scipy else -1)
        chain.tied[depth - 1], counters[_RIVALS], replay.counts[LEVELS] = rivals > 1, 0, 0
        if nearest != previous:
            chain.link[depth], counters[_DEPTH] = nearest, depth + 1
            continue
        goes, stays = (top, previous) if (top < previous) == like_scipy else (previous, top)
        record(replay, n + count, chain.node[goes], chain.node[stays])
        out.a[count], out.b[count], out.level[count] = goes, stays, _merge(chain, boxes, goes, stays)
        out.contested[count] = out.level[count] > 0 and (chain.tied[depth - 1] or chain.tied[depth - 2])
        chain.node[stays], counters[_MERGES], counters[_DEPTH] = n + count, count + 1, depth - 2


def _start(rows: Array, runtime: Runtime) -> _Chain:
    """Every row is alone, in the slot of its position."""
    n, slots = len(rows), np.arange(len(rows), dtype=np.int32)
    first, next_copy, shown = slots.copy(), np.full(n, -1, np.int32), np.ones(n, np.bool_)
    copies = merge_duplicates(rows, slots, runtime)[0]
    if len(copies.a):
        first[copies.b] = copies.a
        first = first[order := first.argsort(kind="stable")]
        next_copy[order[:-1]] = np.where(first[1:] == first[:-1], order[1:], -1)
        shown[order[2:]] = first[2:] != first[:-2]
    clusters = rows.copy(), np.zeros_like(rows), np.ones(n, np.int32), slots, next_copy, shown
    links, room = (np.empty(n + 1, np.int32), np.empty(n + 1, np.bool_)), n + SEARCH_ROOM
    return _Chain(*clusters, *links, np.empty(room, np.int32), np.empty(room), np.zeros(4, np.int64))


def _ask_for_heights(replay: Replay, levels: Array) -> None:
    """For the merges whose order is in doubt, and for the smallest."""
    n, order = len(replay.rows), levels.argsort()
    close = levels[order[1:]] <= levels[order[:-1]] * (1 + NEAR_TIE)
    wanted = replay.size[n:-1] <= _SMALL
    wanted[order[1:][close]] = wanted[order[:-1][close]] = True
    replay.counts[TASKS] = count = np.count_nonzero(wanted)
    replay.tasks[:count] = HEIGHT, 0, 0
    replay.tasks[:count, 1] = n + np.flatnonzero(wanted)


def ward_bytes(rows: Array) -> int:
    """The most working memory that `ward_linkage` takes."""
    return len(rows) * (66 * rows.shape[1] + 260)


def ward_linkage(rows: Array, like_scipy: bool, rank: Array, runtime: Runtime) -> Merges | None:
    """All the merges in the order made, or None if the dense chain must find them."""
    (n, axes), objects = rows.shape, inverse(rank)
    runtime.need(ward_bytes(rows), f"ward linkage of {n:,} points")
    rows = rows.take(objects, axis=0)
    chain, replay, blur = _start(rows, runtime), Replay.of(rows), 4 * axes**0.5 * np.spacing(np.abs(rows).max())
    out = Merges(*(np.empty(n - 1, dtype) for dtype in (np.int32, np.int32, np.float64, np.bool_)))
    left, enclosed = n, math.inf
    with runtime.task(f"Merging {n:,} clusters", n) as report:
        while left > 1 or replay.counts[TASKS]:
            if replay.counts[STEPS] > _MOST_STEPS * n * n / 2 + _PAUSE_STEPS:
                return None
            if 1 < left <= enclosed / 2:
                boxes, enclosed = enclose(chain.centroid, chain.size, chain.shown, runtime), left
            goal = max(enclosed // 2 if enclosed > _FEW else 1, left - max(1000, _PAUSE_VALUES // (enclosed * axes)))
            _follow(chain, boxes, replay, like_scipy, blur, n - goal, replay.counts[STEPS] + _PAUSE_STEPS, out)
            before, left = left, n - int(chain.counters[_MERGES])
            if before > left == 1:
                _ask_for_heights(replay, out.level)
            report(n - left)
    level = np.where(np.isnan(replay.height[n:-1]), out.level, replay.height[n:-1])
    return None if ((level > 0) & (level < 1e-140)).any() else rename(out._replace(level=level), objects)
