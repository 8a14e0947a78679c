"""Single linkage by Prim's algorithm on all pairs: for small matrices, and for SciPy's order of ties."""

import numpy as np

from .arrays import Array, Edges
from .intrinsics import prefetch
from .jit import helper, kernel
from .runtime import Runtime
from .source import Source, check, read_only
from .stored import Stored

_AHEAD = 24
_STEP_VALUES = 10_000_000


@helper
def _key(rank: Array, one: int, other: int) -> int:
    return np.int64(min(rank[one], rank[other])) << 32 | max(rank[one], rank[other])


@kernel
def _grow(
    values: Array,
    offsets: Array,
    sign: float,
    square: bool,
    rank: Array,
    like_scipy: bool,
    steps: tuple[int, int],
    work: Array,
    gaps: Array,
) -> tuple[int, int]:
    """Add one object per step, and return the place of an unusable value, if any.

    ``work`` holds the objects in the order added, followed by the others in order of position; and beside each, the
    added object nearest to it. ``gaps`` holds that distance.
    """
    objects, nearest = work[0], work[1]
    n = len(objects)
    if steps[0] == 1:
        for member in range(n):
            objects[member], nearest[member], gaps[member] = member, 0, np.inf
    for step in range(steps[0], steps[1]):
        newest = objects[step - 1]
        offset, best, least = offsets[newest], np.uint64(step), np.inf
        for at in range(np.uint64(step), np.uint64(n)):
            other = objects[at]
            if square or other > newest:
                level = sign * values[np.uint64(offset + other)]
            else:
                prefetch(values, offsets[np.uint64(objects[min(at + np.uint64(_AHEAD), np.uint64(n - 1))])] + newest)
                level = sign * values[np.uint64(offsets[np.uint64(other)] + newest)]
            gap = gaps[at]
            if not level > gap:
                if not level > -np.inf:
                    return newest, other
                if level < gap or (not like_scipy and rank[newest] < rank[nearest[at]]):
                    gaps[at] = gap = level
                    nearest[at] = newest
            if gap <= least and (
                gap < least
                or (not like_scipy and _key(rank, other, nearest[at]) < _key(rank, objects[best], nearest[best]))
            ):
                best, least = at, gap
        chosen, partner = objects[best], newest if like_scipy else nearest[best]
        one = np.uint64(1)
        while best > step:
            objects[best], nearest[best], gaps[best] = objects[best - one], nearest[best - one], gaps[best - one]
            best -= one
        objects[step], nearest[step], gaps[step] = chosen, partner, least
    return -1, -1


def prim(source: Source, rank: Array, like_scipy: bool, runtime: Runtime) -> Edges:
    """The edge by which each object joins the tree that grows from object 0, in that order; ``inf`` where none does.

    SciPy takes the lowest position among equals, and records the object added before in place of the nearest.
    """
    n, rank = source.n, read_only(rank)
    work, gaps = np.empty((2, n), np.int32), np.empty(n)
    if isinstance(source, Stored) and n * n <= _STEP_VALUES:
        check(_grow(source.values, source.offsets, source.sign, source.square, rank, like_scipy, (1, n), work, gaps))
        return Edges(work[1, 1:], work[0, 1:], gaps[1:])
    stride = max(1, _STEP_VALUES // n) if isinstance(source, Stored) else 1
    row, no_offsets = np.empty(n), np.zeros(n, np.int64)
    work[0] = np.arange(n)
    with runtime.task("Growing the spanning tree", n) as report:
        for step in range(1, n, stride):
            if isinstance(source, Stored):
                matrix = source.values, source.offsets, source.sign, source.square
            else:
                row[work[0, step:]] = source.block(work[0, step - 1 : step], work[0, step:])[0]
                matrix = read_only(row), no_offsets, 1.0, True
            check(_grow(*matrix, rank, like_scipy, (step, min(step + stride, n)), work, gaps))
            report(step)
    return Edges(work[1, 1:], work[0, 1:], gaps[1:])
