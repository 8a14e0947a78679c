"""Each point's nearest few, found for a whole leaf at a time. They hold nearly all of the minimum spanning tree."""

from typing import Any

import numpy as np

from ..arrays import LAST_LEVEL, Array, Edges, take
from ..intrinsics import highest_bit, lowest_bit
from ..jit import bare_kernel, helper
from ..lanes import WIDTH, aligned, bits, load, spread, store, with_low_bits
from ..metrics import Spatial
from .tree import (
    DEPTH,
    Tree,
    leaf_of,
    node_of,
    push_children,
    start_search,
    total_between,
    totals_to_box,
    totals_to_point,
)

#: If more lanes than this reach a leaf, all of its points are offered to them.
_MANY_LANES = 10


@helper
def _insert(nearest: Array, offers: Array, count: int) -> None:
    """Sift so many offers down each lane's sorted keys, two places at a time and without a branch."""
    for place in range(0, nearest.size, 2 * WIDTH):
        upper, lower = load(nearest, place), load(nearest, place + WIDTH)
        for at in range(0, count * WIDTH, WIDTH):
            keys = load(offers, at)
            upper, keys = np.minimum(keys, upper), np.maximum(upper, keys)
            lower, keys = np.minimum(keys, lower), np.maximum(lower, keys)
            store(offers, at, keys)
        store(nearest, place, upper)
        store(nearest, place + WIDTH, lower)


@helper
def _wanted_points(metric: Any, columns: Array, own: int, lanes: int, leaf: int, bounds: Array) -> int:
    """One bit for each point of a leaf that could be within the bound of one of the given lanes."""
    if np.bitwise_count(lanes) > _MANY_LANES:
        return 2**WIDTH - 1
    wanted = 0
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        wanted |= bits(totals_to_point(metric, columns, leaf, columns, own + lane) < bounds[lane])
    return wanted


@helper
def _search_leaf(metric: Any, tree: Tree, own: int, field: int, nearest: Array, offers: Array, stack: Array) -> int:
    """Lower the keys of the nearest few of one leaf's points, and return how many leaves that visited."""
    columns, leaves, bounds, visits = tree.columns, len(tree.axes), nearest[len(nearest) - 1], 0
    height = start_search(stack, node_of(own // WIDTH, leaves))
    while height:
        height -= 1
        node, bound = stack[np.uint64(height)], with_low_bits(load(bounds, 0), field, 0)  # a tie cannot lower a floor
        lanes = bits(totals_to_box(metric, columns, own, tree.boxes, node) < bound)
        if not lanes:
            continue
        if node < leaves:
            height = push_children(tree, stack, height, node, own + WIDTH // 2)
            continue
        leaf, count = WIDTH * leaf_of(node, leaves), 0
        wanted = _wanted_points(metric, columns, own, lanes, leaf, bounds)
        while wanted:
            point = lowest_bit(wanted)
            wanted &= wanted - 1
            keys = with_low_bits(totals_to_point(metric, columns, own, columns, leaf + point), field, leaf + point)
            store(offers, count * WIDTH, keys)
            if leaf == own:
                offers[count, point] = np.inf
            count += bits(keys < bound) != 0
        _insert(nearest, offers, count)
        visits += 1
    return visits


@bare_kernel
def _list_nearest(
    metric: Any,
    tree: Tree,
    start: int,
    stop: int,
    most: float,
    floor: Array,
    edges: Edges,
    nearest: Array,
    offers: Array,
    stack: Array,
) -> tuple[int, int]:
    """Return the numbers of edges listed and of leaves visited."""
    # A key is a total that has given its last bits to the neighbour's slot, so that one comparison moves both.
    field = (2 << highest_bit(len(tree.rows) - 1)) - 1
    beyond = min(most * (1 + 2.0**-19) + 1e-300, LAST_LEVEL)
    keys, floors, listed, visits = nearest.view(np.int64), floor.view(np.int64), 0, 0
    for own in range(start, stop, WIDTH):
        for place in range(0, nearest.size, WIDTH):
            store(nearest, place, spread(beyond))
        visits += _search_leaf(metric, tree, own, field, nearest, offers, stack)
        store(floor, own, with_low_bits(load(nearest, nearest.size - WIDTH), field, 0))
        for lane in range(WIDTH):
            for place in range(len(nearest) - 1):
                key = keys[place, lane]
                if key < floors[np.uint64(own + lane)]:
                    other = key & field
                    edges.u[np.uint64(listed)], edges.v[np.uint64(listed)] = own + lane, other
                    # An earlier point of this piece has listed all that lies below its floor.
                    earlier = (start <= other) & (other < own + lane)
                    listed += not (earlier & (key < floors[np.uint64(other)]))
    count = 0
    for at in range(listed):
        u, v, end = edges.u[at], edges.v[at], np.uint64(count)
        edges.u[end], edges.v[end], edges.level[end] = u, v, total_between(metric, tree.columns, u, v)
        count += edges.level[end] <= most
    return count, visits


def blank_edges(size: int) -> Edges:
    """Room for edges between slots, with totals in place of levels. Unsigned indices spare the kernels a test."""
    return Edges(np.empty(size, np.uint32), np.empty(size, np.uint32), np.empty(size))


def nearest_edges(metric: Spatial, tree: Tree, slots: slice, k: int, most: float, floor: Array) -> tuple[Edges, int]:
    """The edges from some leaves' points to those nearer than their ``k``-th nearest, and how many leaves that visited.

    ``k`` is even, and totals go up to ``most``. Fills in those slots of ``floor``: every edge of a point with a total
    below its floor is among the result.
    """
    edges = blank_edges(k * (slots.stop - slots.start))
    scratch = aligned(k, WIDTH), aligned(WIDTH, WIDTH), np.empty(DEPTH, np.int64)
    count, visits = _list_nearest(metric, tree, slots.start, slots.stop, most, floor, edges, *scratch)
    return take(edges, slice(count)), visits
