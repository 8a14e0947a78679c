"""Single linkage on a lattice with few of its cells filled, by looking at the cells around each point.

A *move* goes so many cells along each axis. Each round takes all the moves up to some length from each point outside
the largest component, and so finds every edge below the length of the shortest other move. A move that runs off one
axis lands in some far cell. That does no harm, since an edge's level comes from its two points.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np

from ..arrays import NO_EDGES, Array, Edges, inverse, join, rename, sort_order, take
from ..intrinsics import lowest_bit
from ..jit import bare_kernel, helper
from ..kruskal import spanning_forest, unite
from ..metrics import Spatial
from ..runtime import Runtime, spans
from .totals import SURELY, finish_all

#: The first round brings a point about so many neighbours, and each other takes so many times the moves.
_FIRST_NEIGHBOURS, _GROWTH = 5, 3
_MOST_MOVES = 100_000
#: A look at one word is the unit of cost.
_LOOKS_PER_JOB, _LOOKS_PER_HIT, _LOOKS_PER_MOVE = 1_000_000, 4, 200
#: Rounds may well finish the job while each divides the number of components by this.
_QUICK = 6
#: The density is judged from runs of so many points.
_RUN = 16
#: A round gives up if its points have more edges to other components than this, on average; and an edge's bytes.
_MOST_EDGES, _EDGE_BYTES = 24, 72
_ONE, _WORD, _LAST_BIT = np.uint64(1), np.uint64(6), np.uint64(63)


class _Bitmap(NamedTuple):
    """Points are known by their place in order of cell. An empty word comes before the first cell."""

    rows: Array
    cells: Array
    rank: Array
    root: Array
    #: A bit for each cell, and how many are set before each word.
    words: Array
    before: Array


@bare_kernel
def _set_bits(bitmap: _Bitmap) -> None:
    for point in range(len(bitmap.cells) - 1, -1, -1):
        cell = np.uint64(bitmap.cells[point])
        bitmap.words[cell >> _WORD] |= _ONE << (cell & _LAST_BIT)
        bitmap.before[cell >> _WORD] = point


@helper
def _point_in(bitmap: _Bitmap, cell: np.uint64) -> np.uint64:
    earlier = bitmap.words[cell >> _WORD] & ((_ONE << (cell & _LAST_BIT)) - _ONE)
    return np.uint64(bitmap.before[cell >> _WORD]) + np.bitwise_count(earlier)


@bare_kernel
def _look(
    metric: Any, bitmap: _Bitmap, seekers: Array, windows: tuple[Array, Array], largest: int, below: float, out: Edges
) -> int:
    """List the edges to other components below a level, and return how many there are, or -1 if they do not fit.

    Of a point's edges to the largest component, only the first is listed.
    """
    rows, words, rank, root, (starts, masks), count = bitmap.rows, bitmap.words, bitmap.rank, bitmap.root, windows, 0
    for seeker in seekers:
        own, cell, nearest, least = root[seeker], bitmap.cells[seeker], np.uint64(0), np.inf
        if count + 64 * len(starts) >= len(out.u):
            return -1
        for window in range(len(starts)):
            first = np.uint64(cell + starts[window])
            word, shift = min(first >> _WORD, np.uint64(len(words) - 2)), first & _LAST_BIT
            hits = (words[word] >> shift | words[word + _ONE] << _ONE << (_LAST_BIT - shift)) & masks[window]
            while hits:
                other = _point_in(bitmap, first + lowest_bit(hits))
                hits &= hits - _ONE
                if root[other] != own:
                    total = metric.zero
                    for axis in range(rows.shape[1]):
                        total = metric.add(total, rows[seeker, axis], rows[other, axis])
                    level = metric.finish(total)
                    if root[other] != largest:
                        out.u[count], out.v[count], out.level[count] = seeker, other, level
                        count += level < below
                    elif (level, rank[other]) < (least, rank[nearest]):
                        nearest, least = other, level
        out.u[count], out.v[count], out.level[count] = seeker, nearest, least
        count += least < below
    return count


def _moves(metric: Spatial, values: list[Array], wanted: int) -> tuple[Array, float]:
    """The shortest moves, in cells; and a level that no other reaches below. There are about as many as wanted."""
    totals, moves, stride, beyond = np.zeros(1), np.zeros(1, np.int64), 1, np.inf
    reach = int(wanted ** (1 / len(values))) + 1
    for axis in (axis for axis in values if len(axis) > 1):
        steps, gap = np.arange(-min(reach, len(axis) - 1), min(reach + 1, len(axis))), np.diff(axis).min() / SURELY
        if len(axis) > reach + 1:
            beyond = min(beyond, metric.add(0.0, (reach + 1) * gap, 0.0))
        totals, moves = metric.add(totals, gap * steps[:, None], 0.0).ravel(), (moves + stride * steps[:, None]).ravel()
        most = SURELY * np.partition(totals, wanted)[wanted] if wanted < len(totals) else np.inf
        beyond = totals.min(initial=beyond, where=totals > most)
        totals, moves, stride = totals[kept := totals < beyond], moves[kept], stride * len(axis)
        if len(moves) > _MOST_MOVES:
            return moves, 0.0
    finish_all(metric, level := np.array([beyond]))
    return np.sort(moves), level[0]


def _windows(moves: Array) -> tuple[Array, Array]:
    """Sorted moves in runs that fit one word: each bit of a run's mask is a move of so far beyond its start."""
    starts = (moves + 32 & -64) - 32
    firsts = np.flatnonzero(np.diff(starts, prepend=starts[0] - 1))
    return starts[firsts], np.bitwise_or.reduceat(_ONE << (moves - starts).view(np.uint64), firsts)


def _affordable(n: int, axes: int, components: int, may_finish: bool) -> float:
    """About how many looks a round is worth: it spares a k-d tree's searches, and the last one spares building it."""
    search = 100 + 2 * min(axes, 12) ** 3
    return min(n, 4 * components) * search + (8 + 6 * axes) * n * may_finish


def _edges(
    metric: Spatial, bitmap: _Bitmap, windows: tuple[Array, Array], largest: int, below: float, seekers: Array
) -> Edges | None:
    room = _MOST_EDGES * len(seekers) + 128 * len(windows[0])
    out = Edges(np.empty(room, np.int32), np.empty(room, np.int32), np.empty(room))
    count = _look(metric, bitmap, seekers, windows, largest, below, out)
    return None if count < 0 else Edges(*map(np.copy, take(out, slice(count))))


def _round(
    metric: Spatial, bitmap: _Bitmap, moves: Array, below: float, most_looks: float, runtime: Runtime
) -> Edges | None:
    """The edges below a level that can join components, unless they would take too long or too much room."""
    n, sizes = len(bitmap.root), np.bincount(bitmap.root)
    largest = int(sizes.argmax()) if 2 * sizes.max() > n else -1
    seekers = np.flatnonzero(bitmap.root != largest)
    windows = _windows(moves if largest >= 0 else moves[moves >= 0])  # if all points look, each need look only ahead
    looks = len(windows[0]) + len(moves) * n / (64 * len(bitmap.words)) * _LOOKS_PER_HIT
    if len(seekers) * looks > most_looks:
        return None
    found, size = [], 2 * bitmap.rows.nbytes + 2 * bitmap.words.nbytes + 120 * n
    parts = [seekers[part] for part in spans(len(seekers), _LOOKS_PER_JOB / looks)]
    work = partial(_edges, metric, bitmap, windows, largest, below)
    for edges in runtime.each(work, parts, "Finding neighbours"):
        if edges is None or not runtime.allows(size := size + _EDGE_BYTES * len(edges.u)):
            return None
        found.append(edges)
    return join(NO_EDGES, found)


def _first_moves(bitmap: _Bitmap, axes: int) -> int:
    """How many moves bring the usual point a few neighbours, judging by how many cells each few points span."""
    spanned = bitmap.cells[_RUN::_RUN] - bitmap.cells[:-_RUN:_RUN]
    return int(_FIRST_NEIGHBOURS * max(axes, np.median(spanned) / _RUN))


def widen(
    forest: Edges,
    rows: Array,
    cells: Array,
    values: list[Array],
    metric: Spatial,
    rank: Array,
    limit: float,
    runtime: Runtime,
) -> tuple[Edges, bool]:
    """Go on from the first merges for as long as that pays. Returns all that are made, and whether none is missing."""
    n, objects, size = len(rows), sort_order(cells.astype(np.int64)).astype(np.int32), int(cells.max()) // 64 + 5
    points = rows.take(objects, axis=0), cells[objects].astype(np.int64) + 64, rank[objects]
    _set_bits(
        bitmap := _Bitmap(*points, np.arange(n, dtype=np.int32), np.zeros(size, np.uint64), np.empty(size, np.int32))
    )
    found, count = [rename(forest, inverse(objects))], len(forest.u)
    unite(found[0].u, found[0].v, bitmap.root, np.empty(count, np.bool_))
    wanted, below, before = _first_moves(bitmap, len(values)), 0.0, np.inf
    while count < n - 1 and below <= limit:
        most_looks = _affordable(n, len(values), n - count, _QUICK * (n - count) < before)
        if _LOOKS_PER_MOVE * wanted >= most_looks:
            break
        moves, wider = _moves(metric, values, wanted)
        if wider <= below or not (edges := _round(metric, bitmap, moves, wider, most_looks, runtime)):
            break
        edges = edges if wider <= limit else take(edges, edges.level <= limit)
        found.append(spanning_forest(edges, bitmap.rank, runtime, bitmap.root))
        before, count, wanted, below = n - count, count + len(found[-1].u), _GROWTH * len(moves), wider
    return rename(join(found[0], found[1:]), objects), count == n - 1 or below > limit
