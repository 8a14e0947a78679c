"""Single linkage on a lattice, such as pixels, voxels or a mesh of parameters, where a search would drown in ties.

Each axis takes few values, so a table can hold all the cells. It finds the pairs that are one step apart along one
axis, with no search. Up to the least level of any other pair, those are the whole threshold graph. If every cell is
filled, any other pair is farther than each step of a path between the two, so the steps decide all merges. Where
they do not, `shells` goes on.
"""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import NO_EDGES, Array, Edges, inverse, rename, take
from ..jit import bare_kernel
from ..kruskal import spanning_forest
from ..metrics import Spatial
from ..runtime import Runtime
from .shells import widen
from .totals import SURELY, finish_all

_MOST_CELLS_PER_POINT, _MOST_CELLS = 20, 2**29
_SAMPLE, _ONE_THREAD = 64, 50_000
#: Up to so many cells for each point, the steps make most merges.
_FULL = 5


class _Lattice(NamedTuple):
    #: By axis and rank: where a coordinate is among the axis's values.
    places: Array
    #: By axis: how many cells apart a step along it is.
    strides: Array
    #: The cell of each rank, and the rank in each cell, or -1.
    cells: Array
    table: Array

    @classmethod
    def of(cls, places: Array, strides: Array, cells: Array, size: int) -> _Lattice:
        table = np.full(size, -1, np.int32)
        table[cells] = np.arange(len(cells), dtype=np.int32)
        return cls(places, strides, cells, table)


@bare_kernel
def _find_places(column: Array, values: Array, places: Array) -> None:
    """Where each coordinate is among the sorted values. If those are evenly spaced, the first guess is right."""
    last = len(values) - 1
    scale = last / (values[last] - values[0])
    for row in range(len(column)):
        x = column[row]
        guess = (x - values[0]) * scale + 0.5
        low = np.uint64(guess if guess < len(values) else 0)
        if values[low] != x:
            low, count = np.uint64(0), np.uint64(len(values))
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
    places, strides, cells, table = lattice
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


def _levels(metric: Spatial, *gaps: Array) -> Array:
    """The levels between points that differ by these gaps, along one axis for each."""
    totals = np.zeros(len(gaps[0]))
    for gap in gaps:
        totals = metric.add(totals, gap, 0.0)
    finish_all(metric, totals)
    return totals


def _sure_below(metric: Spatial, values: list[Array], is_full: bool) -> float:
    """The level below which the steps alone decide the merges."""
    gaps = [np.diff(axis) for axis in values if len(axis) > 1]
    least, most = np.sort([gap.min() for gap in gaps]), np.array([max(gap.max() for gap in gaps)])
    past_most = np.append(_levels(metric, most, least[:1]), _levels(metric, most + least[0])).min()
    if is_full and past_most > SURELY * _levels(metric, most)[0]:
        return math.inf
    skip = _levels(metric, np.concatenate([axis[2:] - axis[:-2] for axis in values])).min(initial=math.inf)
    return min(skip, _levels(metric, *least[:2, None])[0]) if len(gaps) > 1 else skip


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


def _by_steps(
    lattice: _Lattice, values: list[Array], metric: Spatial, limit: float, runtime: Runtime
) -> tuple[Edges, bool]:
    """The merges that the steps decide, by rank, and whether they are all."""
    (axes, n), steps = lattice.places.shape, [_levels(metric, np.diff(axis)) for axis in values]
    levels, sure_below = np.unique(np.concatenate(steps)), _sure_below(metric, values, len(lattice.table) == n)
    kinds = np.full((axes, max(map(len, values)) + 1), -1.0)
    for row, step in zip(kinds, steps, strict=True):
        row[1 : len(step) + 1] = np.where((step < sure_below) & (step <= limit), levels.searchsorted(step), -1)
    ranks = np.arange(n, dtype=np.int32)
    edges = Edges(*(np.empty(axes * n + 1, dtype) for dtype in (np.int32, np.int32, np.float64)))
    u, v, kind = spanning_forest(take(edges, slice(_list_steps(lattice, kinds, edges))), ranks, runtime)
    return Edges(u, v, levels[kind.astype(np.intp)]), limit < sure_below or len(u) == n - 1


def first_merges(rows: Array, metric: Spatial, rank: Array, limit: float, runtime: Runtime) -> tuple[Edges, bool]:
    """The merges that a lattice decides, if distinct rows fill enough of one; and whether they are all."""
    n, axes = rows.shape
    if axes == 1 and (line := _along_line(rows, metric, limit)):
        return line, True
    # The more axes, the longer a k-d tree takes, and so the emptier a lattice may be.
    most = min(max(_MOST_CELLS_PER_POINT, 2 * min(axes, 16) ** 3 // 3) * n, _MOST_CELLS)
    if not _may_fit(rows, most) or not runtime.allows(most // 5 + n * (100 + 110 * axes)):
        return NO_EDGES, False
    objects, places = inverse(rank), np.empty((axes, n), np.uint32)

    def measure(axis: int) -> Array:
        column = rows[:, axis][objects]
        _find_places(column, values := np.unique(column), places[axis])
        return values

    values = list(runtime.each(measure, range(axes), "Indexing") if n > _ONE_THREAD else map(measure, range(axes)))
    if (size := math.prod(map(len, values))) > most:
        return NO_EDGES, False
    strides = np.cumprod([1, *map(len, values[:-1])]).astype(np.uint32)
    cells, forest = np.einsum("a,an", strides, places), NO_EDGES
    if size <= _FULL * n:
        forest, are_all = _by_steps(_Lattice.of(places, strides, cells, size), values, metric, limit, runtime)
        if are_all:
            return rename(forest, objects), True
    return widen(rename(forest, objects), rows, cells[rank], values, metric, rank, limit, runtime)
