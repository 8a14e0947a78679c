"""Single linkage by Prim's algorithm on all pairs: for small matrices, and for SciPy's order of ties."""

from functools import partial
from typing import Any

import numpy as np

from .arrays import Array, Edges, UnusableValue
from .batches import NOT_HELD, Batches
from .intrinsics import lesser
from .jit import bare_kernel, helper
from .runtime import Runtime
from .source import Source, read_only
from .stored import Stored, first_unusable, place_of, read_row

_STEP_VALUES = 10_000_000
#: The rows of the integers, each by place: an object, its rank, the rank of the nearest added object, and that object.
#: The last row holds the object of each rank.
_OBJECT, _RANK, _NEAR_RANK, _NEAREST, _OF_RANK = range(5)


@helper
def _offer(levels: Array, newest_rank: int, gaps: Array, near_rank: Array) -> float:
    """Let each object take the newest one as its nearest, and return the least gap."""
    least = np.inf
    for at in range(len(gaps)):
        level, gap, known = levels[at], gaps[at], near_rank[at]
        chosen = newest_rank if (level < gap) | ((level == gap) & (newest_rank < known)) else known
        near_rank[at] = min(chosen, np.int32(len(levels)))  # changes nothing, but averts a slow masked store
        gaps[at] = gap = lesser(level, gap)
        least = lesser(least, gap)
    return least


@helper
def _places(gaps: Array, least: float) -> tuple[int, int]:
    """How many gaps are the least, and the sum of their places."""
    count = total = 0
    for at in range(len(gaps)):
        count += gaps[at] == least
        total += at & -np.int64(gaps[at] == least)
    return count, total


@helper
def _first_edge(least: float, gaps: Array, ranks: Array, near_rank: Array) -> int:
    """The rank of the object whose edge the tie rule takes first.

    Where the lower rank is an object's own, it identifies it. Otherwise the edges share their added end.
    """
    first = 2**62
    for at in range(len(gaps)):
        key = np.int64(min(ranks[at], near_rank[at])) << 31 | ranks[at]
        first = min(first, np.int64(gaps[at] != least) << 62 | key)  # a condition would stop it from vectorising
    return first & (2**31 - 1)


@helper
def _to_front(values: Array, place: int) -> None:
    moved = values[place]
    for at in range(place):
        values[np.uint64(place - at)] = values[np.uint64(place - at - 1)]
    values[0] = moved


@bare_kernel
def _grow(
    matrix: Any, top: float, rank: Array, like_scipy: bool, first: int, last: int, integers: Array, reals: Array
) -> tuple[int, int]:
    """Add an object per step until a row is missing. Returns the next step, and one with an unusable value or -1.

    The objects come in the order added, followed by the others in order of position.
    """
    objects, of_rank, n = integers[_OBJECT], integers[_OF_RANK], len(rank)
    if first == 0:
        for member in range(n):
            objects[member], integers[_RANK, member], of_rank[rank[member]] = member, rank[member], member
            integers[_NEAR_RANK, member], reals[0, member] = rank[0], np.inf
    for step in range(max(1, first), last):
        newest, others, gaps = objects[step - 1], objects[step:], reals[0, step:]
        ranks, near_rank = integers[_RANK, step:], integers[_NEAR_RANK, step:]
        if matrix[1][newest] == NOT_HELD:
            return step, -1
        read_row(matrix, newest, others, None, reals[1])
        unusable = first_unusable(reals[1, : len(others)], top)
        if unusable >= 0:
            return step, others[unusable]
        least = _offer(reals[1], rank[newest], gaps, near_rank)
        count, place = _places(gaps, least)
        if count > 1 and like_scipy:
            place = 0
            while gaps[place] > least:
                place += 1
        elif count > 1:
            place = place_of(others, of_rank[_first_edge(least, gaps, ranks, near_rank)])
        integers[_NEAREST, step] = newest if like_scipy else of_rank[near_rank[place]]
        for row in others, ranks, near_rank:
            _to_front(row, place)
        _to_front(gaps, place)
    return last, -1


def prim(source: Source, rank: Array, like_scipy: bool, runtime: Runtime) -> Edges:
    """The edge by which each object joins the tree that grows from object 0, in that order; ``inf`` where none does.

    SciPy takes the lowest position among equals, and records the object added before in place of the nearest.
    """
    n, rank, batches = source.n, read_only(rank), None
    if not isinstance(source, Stored):
        batches = Batches(source, min(n, max(4, min(1024, runtime.memory // (32 * n)))), runtime)
    matrix, stride = (batches or source).matrix, max(2, _STEP_VALUES // n)  # type: ignore[union-attr]
    integers, reals = np.empty((5, n), np.int32), np.empty((2, n))
    objects, gaps = integers[_OBJECT], reals[0]
    step, unusable = _grow(matrix, source.top, rank, like_scipy, 0, min(stride, n), integers, reals)
    if step < n:
        with runtime.task("Growing the spanning tree", n) as report:
            while step < n:
                if unusable >= 0:
                    raise UnusableValue(objects[step - 1], unusable)
                if batches and matrix[1][objects[step - 1]] == NOT_HELD:
                    batches.load(objects[step - 1], objects[step:], partial(np.minimum, gaps[step:]))
                step, unusable = _grow(
                    matrix, source.top, rank, like_scipy, step, min(step + stride, n), integers, reals
                )
                report(step)
    return Edges(integers[_NEAREST, 1:], objects[1:], gaps[1:])
