"""Single linkage on a lattice, such as pixels, voxels or a mesh of parameters, where a search would drown in ties.

Each axis takes few values, so a table can hold all the cells. It finds the pairs that are one step apart along one
axis, with no search. Up to the least level of any other pair, those are the whole threshold graph. If every cell is
filled, any other pair is farther than each step of a path between the two, so the steps decide all merges. Where
the steps are too few to connect much, the diagonals, which are a step along each of two axes, come next.
"""

import math
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np

from ..arrays import NO_EDGES, Array, Edges, inverse, join, rename, take
from ..jit import bare_kernel
from ..kruskal import spanning_forest, unite
from ..metrics import Spatial
from ..runtime import Runtime
from .totals import finish_all

_MOST_CELLS_PER_POINT, _MOST_CELLS = 20, 2**29
_SAMPLE, _ONE_THREAD = 64, 50_000
#: A level that exceeds another by this factor does so whatever the rounding.
_SURELY = 1 + 1e-9
#: Diagonals pay with so many axes, if the steps make less than this share of the merges.
_DIAGONAL_AXES, _ENOUGH = range(4, 32), 0.95
#: After its axes and its direction, a move has how many cells it goes, and a bit for each of its two ways.
_CELLS, _WAYS = 3, 4


class _Lattice(NamedTuple):
    #: By axis and rank: where a coordinate is among the axis's values.
    places: Array
    #: By axis: how many values it has, and how many cells apart a step along it is.
    sizes: Array
    strides: Array
    #: The cell of each rank, and the rank in each cell, or -1.
    cells: Array
    table: Array

    @classmethod
    def of(cls, places: Array, sizes: list[int]) -> _Lattice:
        strides = np.cumprod([1, *sizes[:-1]]).astype(np.uint32)
        cells, table = np.einsum("a,an", strides, places), np.full(math.prod(sizes), -1, np.int32)
        table[cells] = np.arange(len(cells), dtype=np.int32)
        return cls(places, np.array(sizes), strides, cells, table)


@bare_kernel
def _find_places(column: Array, values: Array, places: Array) -> None:
    """Where each coordinate is among the sorted values."""
    for row in range(len(column)):
        x, low, count = column[row], np.uint64(0), np.uint64(len(values))
        while count > 1:
            half = count >> np.uint64(1)
            low += half * np.uint64(values[low + half] <= x)
            count -= half
        places[row] = low


@bare_kernel
def _list_steps(lattice: _Lattice, kinds: Array, edges: Edges) -> int:
    """List the adjacent pairs in order, by their ranks, and return how many there are.

    ``kinds[axis, place]`` stands for the level of the step up to that place, and is negative if that is not wanted.
    """
    places, _, strides, cells, table = lattice
    count = 0
    for rank in range(len(cells)):
        first = count
        for axis in range(len(strides)):
            for side in range(2):
                kind = kinds[axis, places[axis, rank] + np.uint32(side)]
                other = table[np.uint64(cells[rank] + (2 * side - 1) * strides[axis] * (kind >= 0))]
                edges.v[np.uint64(count)], edges.level[np.uint64(count)] = other, kind
                count += other > rank
        for end in range(np.uint64(first), np.uint64(count)):
            at, other, kind = end, edges.v[end], edges.level[end]
            while at > first and edges.v[at - np.uint64(1)] > other:
                edges.v[at], edges.level[at] = edges.v[at - np.uint64(1)], edges.level[at - np.uint64(1)]
                at -= np.uint64(1)
            edges.u[end], edges.v[at], edges.level[at] = rank, other, kind
    return count


@bare_kernel
def _list_diagonals(metric: Any, lattice: _Lattice, gaps: Array, moves: Array, root: Array, out: Edges) -> int:
    """List the diagonals between different roots, and return how many there are, or -1 if they may not fit.

    ``gaps[axis, place]`` is the step up to that place. A move goes up an axis, and down (0) or up (1) an earlier one.
    """
    places, sizes, _, cells, table = lattice
    count = 0
    for rank in range(len(cells)):
        if count + len(moves) > len(out.u):
            return -1
        blocked, found = 0, np.uint64(count)
        for axis in range(len(sizes)):
            blocked |= ((places[axis, rank] == 0) + 2 * (places[axis, rank] + 1 == sizes[axis])) << 2 * axis
        for move in range(len(moves)):
            is_free = blocked & moves[move, _WAYS] == 0
            other = table[np.uint64(cells[rank] + moves[move, _CELLS] * is_free)]
            out.u[found], out.v[found] = move, other
            found += np.uint64(is_free & (other >= 0))
        for at in range(np.uint64(count), found):
            (a, b, up), other = moves[out.u[at], :_CELLS], out.v[at]
            total = metric.add(0.0, gaps[b, places[b, rank] + up], 0.0)
            out.level[count] = metric.finish(metric.add(total, gaps[a, places[a, rank] + 1], 0.0))
            out.u[count], out.v[count] = rank, other
            count += root[other] != root[rank]
    return count


def _levels(metric: Spatial, *gaps: Array) -> Array:
    """The levels between points that differ by these gaps, along one axis for each."""
    totals = np.zeros(len(gaps[0]))
    for gap in gaps:
        totals = metric.add(totals, gap, 0.0)
    finish_all(metric, totals)
    return totals


def _sure_below(metric: Spatial, values: list[Array], is_full: bool) -> tuple[float, float]:
    """The levels below which the steps alone decide the merges, and the steps with the diagonals."""
    gaps = [np.diff(axis) for axis in values if len(axis) > 1]
    least, most = np.sort([gap.min() for gap in gaps]), np.array([max(gap.max() for gap in gaps)])
    past_most = np.append(_levels(metric, most, least[:1]), _levels(metric, most + least[0])).min()
    if is_full and past_most > _SURELY * _levels(metric, most)[0]:
        return math.inf, math.inf
    skip = _levels(metric, np.concatenate([axis[2:] - axis[:-2] for axis in values])).min(initial=math.inf)
    two, three = (_levels(metric, *least[:count, None])[0] if len(gaps) >= count else math.inf for count in (2, 3))
    return min(skip, two), min(skip, three / _SURELY)  # a sum of three rounds by their order


def _may_fit(rows: Array, most: int) -> bool:
    """Whether some rows take few enough values. It looks at more rows only while the answer is yes."""
    for size in _SAMPLE, 2 * math.isqrt(most):
        sample = np.sort(rows[:: -(-len(rows) // size)], axis=0)
        counts = ((sample[1:] != sample[:-1]).sum(axis=0) + 1).tolist()
        if math.prod(counts) > most:
            return False
    return max(counts) < len(sample)


def _along_line(rows: Array, metric: Spatial, limit: float) -> Edges | None:
    """All the merges on one axis, unless rounding lets a pair that skips a point tie with a step."""
    order = rows[:, 0].argsort().astype(np.int32)
    line = rows[:, 0][order]
    steps, skips = _levels(metric, np.diff(line)), _levels(metric, line[2:] - line[:-2])
    if (skips <= np.maximum(steps[1:], steps[:-1])).any():
        return None
    return take(Edges(order[:-1], order[1:], steps), steps <= limit)


def _diagonals(lattice: _Lattice, values: list[Array], metric: Spatial, forest: Edges) -> Edges | None:
    """The diagonals between the forest's components, by rank, unless there are too many."""
    axes, n = lattice.places.shape
    unite(forest.u, forest.v, root := np.arange(n, dtype=np.int32), np.empty(len(forest.u), np.bool_))
    strides, gaps = lattice.strides.tolist(), np.zeros((axes, lattice.sizes.max()))
    for row, axis in zip(gaps, values, strict=True):
        row[1 : len(axis)] = np.diff(axis)
    moves = [
        (a, b, up, strides[a] + (2 * up - 1) * strides[b], 2 << 2 * a | 1 << 2 * b + up)
        for b, a in combinations(range(axes), 2)
        for up in (0, 1)
    ]
    out = Edges(*(np.empty(axes * (n + axes), dtype) for dtype in (np.int32, np.int32, np.float64)))
    count = _list_diagonals(metric, lattice, gaps, np.array(moves), root, out)
    return None if count < 0 else take(out, slice(count))


def first_merges(rows: Array, metric: Spatial, rank: Array, limit: float, runtime: Runtime) -> tuple[Edges, bool]:
    """The merges that the steps decide, if distinct rows fill much of a lattice; and whether they are all."""
    n, axes = rows.shape
    if axes == 1 and (line := _along_line(rows, metric, limit)):
        return line, True
    # With more cells, a point would have fewer than about two steps and diagonals.
    most = min(max(_MOST_CELLS_PER_POINT, 2 * axes * axes // 3) * n, _MOST_CELLS)
    if not _may_fit(rows, most) or not runtime.allows(4 * most + n * (20 + 110 * axes + 8 * axes * axes)):
        return NO_EDGES, False
    objects, places = inverse(rank), np.empty((axes, n), np.uint32)

    def measure(axis: int) -> Array:
        column = rows[:, axis][objects]
        _find_places(column, values := np.unique(column), places[axis])
        return values

    values = list(runtime.each(measure, range(axes), "Indexing") if n > _ONE_THREAD else map(measure, range(axes)))
    if (size := math.prod(map(len, values))) > most:
        return NO_EDGES, False
    steps = [_levels(metric, np.diff(axis)) for axis in values]
    levels, (sure_below, wider) = np.unique(np.concatenate(steps)), _sure_below(metric, values, size == n)
    kinds = np.full((axes, max(map(len, values)) + 1), -1.0)
    for row, step in zip(kinds, steps, strict=True):
        row[1 : len(step) + 1] = np.where((step < sure_below) & (step <= limit), levels.searchsorted(step), -1)
    lattice, ranks = _Lattice.of(places, list(map(len, values))), np.arange(n, dtype=np.int32)
    edges = Edges(*(np.empty(axes * n + 1, dtype) for dtype in (np.int32, np.int32, np.float64)))
    u, v, kind = spanning_forest(take(edges, slice(_list_steps(lattice, kinds, edges))), ranks, runtime)
    forest = Edges(u, v, levels[kind.astype(np.intp)])
    diagonals_come_next = levels[-1] < sure_below < wider and sure_below <= limit
    diagonals_pay = axes in _DIAGONAL_AXES and len(u) < _ENOUGH * n
    if diagonals_come_next and diagonals_pay and (found := _diagonals(lattice, values, metric, forest)):
        wanted = take(found, (found.level < wider) & (found.level <= limit))
        forest, sure_below = spanning_forest(join(forest, [wanted]), ranks, runtime), wider
    return rename(forest, objects), limit < sure_below or len(forest.u) == n - 1
