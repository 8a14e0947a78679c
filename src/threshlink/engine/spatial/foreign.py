"""Search the tree for the nearest point of another component, a whole leaf at a time."""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array, Edges, take
from ..intrinsics import lowest_bit
from ..jit import bare_kernel, helper
from ..lanes import WIDTH, aligned, bits, greatest, least, load, only, spread, store, where
from .neighbours import blank_edges
from .totals import close_reach, comes_first
from .tree import DEPTH, Tree, leaf_of, node_of, push_children, start_search, totals_to_box, totals_to_point


class Marks(NamedTuple):
    """A whole number for each slot, and the least and the greatest of them under each node."""

    slots: Array
    low: Array
    high: Array


@bare_kernel
def _mark_nodes(marks: Marks) -> None:
    leaves = len(marks.slots) // WIDTH
    for leaf in range(leaves):
        lanes, node = load(marks.slots, leaf * WIDTH), node_of(leaf, leaves)
        marks.low[node], marks.high[node] = least(lanes), greatest(lanes)
    for node in range(leaves - 1, 0, -1):
        marks.low[node] = min(marks.low[2 * node], marks.low[2 * node + 1])
        marks.high[node] = max(marks.high[2 * node], marks.high[2 * node + 1])


def mark(values: Array) -> Marks:
    """Mark the nodes with the range of their slots' values."""
    marks = Marks(values, *np.empty((2, 2 * len(values) // WIDTH), np.int32))
    _mark_nodes(marks)
    return marks


# The rows of a search's scratch array, which has a column for each lane.
_BOUND, _BEST, _BEST_RANK, _PARTNER, _TOTAL, _STATE_ROWS = range(6)
#: Up to so many lanes that reach a leaf, it pays to find out first which of its points they want.
_FEW_LANES = 6


@helper
def _promising(state: Array, totals: Any, rank: int) -> int:
    """The lanes for which something with at least these totals and this rank could win. Ranks prune among ties."""
    within = bits(totals <= load(state, _BOUND * WIDTH))
    if not within:
        return 0
    return within & bits((totals < load(state, _BEST * WIDTH)) | (rank < load(state, _BEST_RANK * WIDTH)))


@helper
def _offer(metric: Any, state: Array, label: Array, own: int, lanes: int, other: int, rank: int) -> None:
    """Make a point the partner of those of the given lanes for which it comes first."""
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        total, bounds = state[_TOTAL, lane], load(state, _BOUND * WIDTH)
        if comes_first(metric, total, rank, state[_BEST, lane], np.int64(state[_BEST_RANK, lane])):
            state[_BEST, lane], state[_BEST_RANK, lane], state[_PARTNER, lane] = total, rank, other
            same_component, bound = load(label, own) == label[own + lane], close_reach(metric, total)
            store(state, _BOUND * WIDTH, where(same_component, np.minimum(bounds, bound), bounds))


@helper
def _screen(
    metric: Any, columns: Array, label: Array, rank: Array, state: Array, own: int, lanes: int, leaf: int, floors: Any
) -> tuple[int, Any]:
    """Take a leaf as the lanes, against each of a few searching ones.

    Returns a bit for each of its points that could win, and the floors with those of the given lanes made exact.
    """
    wanted = 0
    while lanes:
        lane = lowest_bit(lanes)
        lanes &= lanes - 1
        totals = np.minimum(totals_to_point(metric, columns, leaf, columns, own + lane), np.inf)  # drops NaN
        totals = where(load(label, leaf) == label[own + lane], np.inf, totals)
        could_win = (totals < state[_BEST, lane]) | (load(rank, leaf) < state[_BEST_RANK, lane])
        wanted |= bits((totals <= state[_BOUND, lane]) & could_win)
        floors = where(only(lane), least(totals), floors)
    return wanted, floors


@bare_kernel
def _search(
    metric: Any,
    tree: Tree,
    labels: Marks,
    ranks: Marks,
    start: int,
    stop: int,
    floor: Array,
    bound: Array,
    found: Edges,
    state: Array,
    stack: Array,
) -> int:
    """Fill in `foreign_edges`, and return how many there are. Lanes of one component share their bound."""
    columns, leaves, label, count = tree.columns, len(tree.axes), labels.slots, 0
    for own in range(start, stop, WIDTH):
        for lane in range(WIDTH):
            state[_BOUND, lane] = bound[label[np.uint64(own + lane)]]
        open_lanes = load(floor, own) <= load(state, _BOUND * WIDTH)
        if not bits(open_lanes):
            continue
        store(state, _BOUND * WIDTH, where(open_lanes, load(state, _BOUND * WIDTH), -1.0))
        store(state, _BEST * WIDTH, spread(np.inf))
        own_labels, nearest = load(label, own), spread(np.inf)
        height = start_search(stack, node_of(own // WIDTH, leaves))
        while height:
            height -= 1
            node = stack[np.uint64(height)]
            totals = totals_to_box(metric, columns, own, tree.boxes, node)
            pure = labels.low[np.uint64(node)] == labels.high[np.uint64(node)]
            totals = where(own_labels == (np.int64(labels.low[np.uint64(node)]) if pure else -1), np.inf, totals)
            lanes = _promising(state, totals, ranks.low[np.uint64(node)])
            if not lanes:
                nearest = np.minimum(totals, nearest)
                continue
            if node < leaves:
                height = push_children(tree, stack, height, node, own + lowest_bit(bits(open_lanes)))
                continue
            leaf, wanted = WIDTH * leaf_of(node, leaves), 2**WIDTH - 1
            if np.bitwise_count(lanes) <= _FEW_LANES:
                wanted, totals = _screen(metric, columns, label, ranks.slots, state, own, lanes, leaf, totals)
                nearest = np.minimum(totals, nearest)
            while wanted:
                other = leaf + lowest_bit(wanted)
                wanted &= wanted - 1
                totals = totals_to_point(metric, columns, own, columns, other)
                totals = where(own_labels == label[np.uint64(other)], np.inf, totals)
                nearest, rank = np.minimum(totals, nearest), ranks.slots[np.uint64(other)]
                lanes = _promising(state, totals, rank)
                if lanes:
                    store(state, _TOTAL * WIDTH, totals)
                    _offer(metric, state, label, own, lanes, other, rank)
        store(floor, own, np.maximum(nearest, load(floor, own)))
        lanes = bits(load(state, _BEST * WIDTH) <= load(state, _BOUND * WIDTH))
        while lanes:
            lane = lowest_bit(lanes)
            lanes &= lanes - 1
            found.u[count], found.v[count], found.level[count] = own + lane, state[_PARTNER, lane], state[_BEST, lane]
            count += 1
            bound[label[own + lane]] = min(bound[label[own + lane]], state[_BOUND, lane])
    return count


def foreign_edges(
    metric: Any, tree: Tree, labels: Marks, ranks: Marks, slots: slice, floor: Array, bound: Array
) -> Edges:
    """The edges from some leaves' points that could be their component's first.

    ``bound`` holds for each component a total that its first edge is within, or -1 if it is not to be searched.
    Threads lower it without a lock: whichever write wins, it stays true. ``floor`` rises to what the search ruled out.
    """
    found, scratch = blank_edges(slots.stop - slots.start), (aligned(_STATE_ROWS, WIDTH), np.empty(DEPTH, np.int64))
    count = _search(metric, tree, labels, ranks, slots.start, slots.stop, floor, bound, found, *scratch)
    return Edges(*map(np.copy, take(found, slice(count))))
