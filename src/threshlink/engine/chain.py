"""The nearest-neighbour chain on full rows: for few clusters, heavy ties, SciPy's order and the other methods."""

from typing import Any

import numpy as np

from . import rows as clusters
from .arrays import LAST_LEVEL, Array, Edges, Merges, UnusableValue
from .batches import NOT_HELD, Batches
from .contract import stored_copy
from .jit import bare_kernel
from .panels import Panels
from .products import Products
from .runtime import Runtime
from .source import Source, read_only
from .square import Square, truly_nearest, unite
from .stored import Stored

_METHODS = {
    "complete": clusters.COMPLETE,
    "average": clusters.AVERAGE,
    "weighted": clusters.WEIGHTED,
    "ward": clusters.WARD,
}
#: The chain's own rows of the two arrays of state.
_A, _B, _CONTESTED, _CHAIN, _OBJECT, _COUNTERS, _INTEGER_ROWS = range(clusters.INTEGER_ROWS, clusters.INTEGER_ROWS + 7)
_LEVEL, _HEIGHT, _REAL_ROWS = range(clusters.REAL_ROWS, clusters.REAL_ROWS + 3)
_MERGES, _DEPTH, _ORIGIN, _STARTED = range(4)
_DONE, _UNDECIDED, _FULL, _PAUSED, _WANTS_ROW, _UNUSABLE = range(6)
_STEP_VALUES = 100_000_000
#: Of the single objects on the chain, so many keep their rows.
_KEPT_LINKS = 8
#: For so few objects, the tiles in which rows are computed are too small to count.
_SMALL_TILES = 2000


@bare_kernel
def _follow(
    matrix: Any, square: Square | None, rank: Array, rule: Any, pool: Array, integers: Array, reals: Array
) -> tuple[int, int, int, int]:
    """Merge for a while. Returns why it stopped, the number of merges, and the objects concerned.

    A cluster lives in the slot of its first member, or of its last under SciPy's rule. A chain starts at
    the lowest slot, and the lowest slot wins a tie, unless SciPy's rule prefers the previous link.
    With a square, the matrix holds its estimates.
    """
    method, like_scipy, limit = rule
    rows, n = clusters.as_rows(pool, integers, reals), len(rank)
    chain, objects, counters, height = integers[_CHAIN], integers[_OBJECT], integers[_COUNTERS], reals[_HEIGHT]
    if not counters[_STARTED]:
        clusters.start(rows)
        for member in range(n):
            objects[rank[member]], height[member] = member, -np.inf
        counters[_STARTED] = True
    for _ in range(_STEP_VALUES // n + 1):
        count, depth = counters[_MERGES], counters[_DEPTH]
        if depth == 0:
            while counters[_ORIGIN] < n and rows.size[counters[_ORIGIN]] == 0:
                counters[_ORIGIN] += 1
            if counters[_ORIGIN] == n:
                return _DONE, count, 0, 0
            chain[0], depth = counters[_ORIGIN], 1
            counters[_DEPTH] = depth
        top, previous = chain[depth - 1], chain[max(depth - 2, 0)]
        is_broken = rows.size[top] * rows.size[previous] == 0 or depth == n + 1  # a rounded average can close a loop
        for link in range(
            0 if is_broken else max(0, depth - _KEPT_LINKS - 1), depth - (0 if is_broken else _KEPT_LINKS)
        ):
            if rows.size[chain[link]] == 1:
                clusters.release(rows, chain[link])
        if is_broken:
            counters[_DEPTH] = 0
            continue
        for slot in top, previous:
            if rows.row_of[slot] >= 0:
                clusters.catch_up(rows, slot)
            elif rows.counts[clusters.FREE] == 0:
                return _FULL, count, 0, 0
            elif matrix[1][objects[slot]] == NOT_HELD:
                return _WANTS_ROW, count, np.int64(objects[slot]), 0
            else:
                unusable = clusters.load(rows, slot, objects[slot], matrix, rank)
                if unusable >= 0:
                    return _UNUSABLE, count, np.int64(objects[slot]), np.int64(objects[unusable])
        nearest, level = clusters.nearest(rows, top)
        if square is not None and level < np.inf:
            nearest = truly_nearest(square, rows, objects, top, nearest)
            if nearest < 0:
                return _UNDECIDED, count, 0, 0
            level = pool[rows.row_of[top], nearest]
        if level > limit or (method == clusters.WARD and not 0 <= level < 1e150):
            clusters.bury(rows, top, objects[top])
            counters[_DEPTH] = depth - 1
        elif depth == 1 or not (nearest == previous or (like_scipy and pool[rows.row_of[top], previous] == level)):
            chain[depth], counters[_DEPTH] = nearest, depth + 1
        else:
            goes, stays = (top, previous) if (top < previous) == like_scipy else (previous, top)
            one_sided, tied, differ = clusters.combine(rows, method, goes, stays, level)
            if square is not None:
                unite(square, objects[goes], objects[stays], level)
            # Under the other methods, the order of merges within a level changes later levels, except among copies.
            tied |= max(height[goes], height[stays]) == level
            integers[_CONTESTED, count] = one_sided or (method != clusters.COMPLETE and tied and differ)
            integers[_A, count], integers[_B, count], reals[_LEVEL, count] = objects[goes], objects[stays], level
            size, height[stays] = rows.size[goes] + rows.size[stays], level
            clusters.bury(rows, goes, objects[goes])
            clusters.renew(rows, stays, objects[stays], size)
            counters[_MERGES], counters[_DEPTH] = count + 1, depth - 2
    return _PAUSED, counters[_MERGES], 0, 0


def chain(source: Source, method: str, like_scipy: bool, rank: Array, limit: float, runtime: Runtime) -> Merges:
    """The merges up to ``limit``, in the order made."""
    n, most = source.n, source.n // 2 + _KEPT_LINKS + 2
    size, job = 8 * n * (most + 32), f"{method} linkage of {n:,} objects"
    if n <= _SMALL_TILES or isinstance(source, Stored):
        runtime.need(size, job)
    else:
        runtime.reserve(size, 0, job)
    return _run(source, (_METHODS[method], like_scipy, min(limit, LAST_LEVEL)), rank, most, None, runtime)[0]


def chain_within(room: float, source: Source, rank: Array, limit: float, runtime: Runtime) -> tuple[Merges, bool]:
    """Complete linkage for as long as the rows fit in so many bytes, and whether that was to the end."""
    most = min(source.n // 2 + _KEPT_LINKS + 2, max(2 * _KEPT_LINKS, int(room // (16 * source.n))))
    return _run(source, (clusters.COMPLETE, False, limit), rank, most, room, runtime)


def chain_on_estimates(products: Products, rank: Array, runtime: Runtime) -> Merges | None:
    """Complete linkage, or None if it meets a tie or the estimates leave too much open."""
    n, rule, square = len(rank), (clusters.COMPLETE, False, LAST_LEVEL), Square.of(products, runtime)
    merges, is_done = _run(Stored(square.estimates[:, :n]), rule, rank, n // 2 + _KEPT_LINKS + 2, None, runtime, square)
    if not is_done or square.allowance[0] < 0:
        return None
    u, v = square.ends.take(merges.a, axis=1)
    return Merges.uncontested(Edges(merges.a, merges.b, products.exact(u, v, merges.level)))


def _run(
    source: Source,
    rule: Any,
    rank: Array,
    most: int,
    room: float | None,
    runtime: Runtime,
    square: Square | None = None,
) -> tuple[Merges, bool]:
    n, batches = source.n, None
    if not isinstance(source, Stored) and not Panels.suits(source):
        size = 8 * n * most + 4 * n * n
        if n <= 64 or (size <= room if room else runtime.allows(size / 0.9)):
            source = stored_copy(source, runtime)
        else:
            spare = (room or 0.9 * runtime.memory) - 8 * n * most
            batches = Batches(source, min(n, max(16, int(spare // (8 * n)))), runtime)
    pool, reals = np.empty((most, n)), np.empty((_REAL_ROWS, n))
    integers = np.zeros((_INTEGER_ROWS, max(most, n + 3)), np.int32)
    matrix = Panels.of(source, rank) if Panels.suits(source) else (batches or source).matrix  # type: ignore[union-attr]
    arguments = matrix, square, read_only(rank), rule, pool, integers, reals
    outcome, count, member, other = _follow(*arguments)
    if outcome > _FULL:
        rows = clusters.as_rows.py_func(pool, integers, reals)
        with runtime.task(f"Merging {n:,} clusters", n) as report:
            while outcome > _FULL:
                if outcome == _UNUSABLE:
                    raise UnusableValue(member, other)
                if batches and outcome == _WANTS_ROW:
                    batches.load(member, rows.singles[: rows.counts[clusters.SINGLES]], lambda levels: levels)
                report(count)
                outcome, count, member, other = _follow(*arguments)
    a, b, contested = integers[_A, :count], integers[_B, :count], integers[_CONTESTED, :count]
    return Merges(a, b, reals[_LEVEL, :count], contested.astype(np.bool_)), outcome == _DONE
