"""The clusters of one pass of complete linkage, and the search for a cluster's nearest.

A merge only links its parts into a list. The k-d tree holds one member of each part, and stays as it is.
"""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..intrinsics import lowest_bit
from ..jit import helper
from ..lanes import WIDTH, bits, greatest, least, only, spread, where
from .claims import release
from .members import Members, extent, farthest
from .totals import comes_first, reach
from .tree import Tree, leaf_of, node_of, push_children, start_search, totals_to_box, totals_to_point

#: The fate of a cluster. It is held by a chain; its chain ran into another thread's; its chain ran into a cluster with
#: too many parts; it has nothing within the limit; or it is now a part of another.
FREE, HELD, BLOCKED, POSTPONED, FINISHED, ABSORBED = range(6)


class Clusters(NamedTuple):
    """Arrays by slot. A list of parts is known by its head, which has the lowest rank."""

    rank: Array
    fate: Array
    #: The next part in the list, or -1.
    following: Array
    #: At a head: the numbers of its members and of its parts.
    size: Array
    parts: Array
    #: At an absorbed cluster: its merge.
    head: Array
    total: Array
    contested: Array


class Search(NamedTuple):
    """The greatest total that may merge, and one thread's scratch arrays."""

    most: float
    #: A few members of the cluster that searches, one in each lane.
    witnesses: Array
    #: The clusters at the least level so far.
    tied: Array
    stack: Array
    pair_stack: Array


@helper
def merge(clusters: Clusters, a: int, b: int, total: float, contested: bool) -> None:
    """Merge two held clusters, and let go of them."""
    head, part = (a, b) if clusters.rank[a] < clusters.rank[b] else (b, a)
    clusters.head[part], clusters.total[part], clusters.contested[part] = head, total, contested
    clusters.size[head] += clusters.size[part]
    clusters.parts[head] += clusters.parts[part]
    last = head
    while clusters.following[last] >= 0:
        last = clusters.following[last]
    clusters.following[last] = part
    release(clusters.fate, part, ABSORBED)
    release(clusters.fate, head, FREE)


@helper
def _fingerprint(cluster: int, parts: int) -> int:
    mixed = (np.int64(cluster) << 32 | parts) * 0x2545F4914F6CDD1D
    return (mixed ^ mixed >> 29) * 0x5851F42D4C957F2D


@helper
def fingerprint(clusters: Clusters, head: int) -> int:
    """A number for a cluster as it is now. Sums of these tell sets of clusters apart."""
    return _fingerprint(head, 0 if clusters.fate[head] == ABSORBED else clusters.parts[head])


@helper
def _pick_witnesses(members: Members, clusters: Clusters, head: int, witnesses: Array) -> Any:
    """Fill the lanes with members from all over a cluster, and return how many differ."""
    size, part = np.int64(clusters.size[head]), head
    start, count = extent(members, part)
    passed = 0
    for lane in range(WIDTH):
        place = lane * size // WIDTH if size > WIDTH else min(lane, size - 1)
        while place >= passed + count:
            passed, part = passed + count, clusters.following[part]
            start, count = extent(members, part)
        for axis in range(len(witnesses)):
            witnesses[axis, lane] = members.columns[axis, np.uint64(start + place - passed)]
    return min(size, WIDTH)


@helper
def _greatest_total(
    metric: Any, members: Members, clusters: Clusters, search: Search, a: int, b: int, bound: float
) -> tuple[float, int]:
    """The greatest total between two clusters, or else one beyond ``bound``; and how many parts of ``b`` it covers.

    The witnesses of ``a`` and a sample of each part of ``b`` rule out most pairs, and settle those of small clusters.
    """
    settled = clusters.size[np.uint64(a)] <= WIDTH
    totals, part, parts = spread(metric.zero), b, 0
    while part >= 0:
        start, size = extent(members, part)
        settled &= size <= WIDTH
        for step in range(min(size, WIDTH)):
            member = start + step * max(size, WIDTH) // WIDTH
            totals = np.maximum(totals_to_point(metric, search.witnesses, 0, members.columns, member), totals)
            if bits(totals > bound):
                return np.inf, 0
        part, parts = clusters.following[np.uint64(part)], parts + 1
    total = greatest(totals)
    while b >= 0 and not settled:
        part = a
        while part >= 0 and total <= bound:
            total = farthest(metric, members, part, b, total, bound, search.pair_stack)
            part = clusters.following[part]
        b = clusters.following[b]
    return total, parts


@helper
def nearest(
    metric: Any, tree: Tree, members: Members, clusters: Clusters, search: Search, a: int, known: int, best_total: float
) -> tuple[int, float, int, int, bool]:
    """Search for the cluster nearest to ``a``, starting from a ``known`` one and its total, or from -1 and infinity.

    Returns that cluster or -1; its total; how many parts it had; the fingerprint of all the clusters at that level; and
    whether there were several and another thread has meanwhile merged one, so that they may never have existed at once.
    The totals from the witnesses to a cluster's member in the tree bound the cluster's total from below.
    """
    leaves, witnesses = len(tree.axes), search.witnesses
    count = _pick_witnesses(members, clusters, a, witnesses)
    best, best_parts, bound = known, 0, min(reach(best_total), search.most)
    search.tied[0], ties, seen = known, 1, fingerprint(clusters, max(known, 0))
    height = start_search(search.stack, node_of(a // WIDTH, leaves))
    while height:
        height -= 1
        node = search.stack[np.uint64(height)]
        if bits(totals_to_box(metric, witnesses, 0, tree.boxes, node) > bound):
            continue
        if node < leaves:
            height = push_children(tree, search.stack, height, node, a)
            continue
        leaf, floors = WIDTH * leaf_of(node, leaves), spread(metric.zero)
        for witness in range(count):
            floors = np.maximum(floors, totals_to_point(metric, tree.columns, leaf, witnesses, witness))
        floors = where(floors <= bound, where(only(a - leaf) | only(known - leaf), np.inf, floors), np.inf)
        while bits(floors <= bound):
            lane = lowest_bit(bits(floors == least(floors)))
            b, floors = leaf + lane, where(only(lane), np.inf, floors)
            if clusters.fate[np.uint64(b)] == ABSORBED:
                continue
            total, parts = _greatest_total(metric, members, clusters, search, a, b, bound)
            if total > bound or comes_first(metric, best_total, 0, total, 0):
                continue
            if comes_first(metric, total, 0, best_total, 0):
                ties = seen = 0
            search.tied[ties], ties, seen = b, ties + 1, seen + _fingerprint(b, parts)
            if ties == 1 or clusters.rank[b] < clusters.rank[best]:
                best, best_total, best_parts, bound = b, total, parts, min(bound, reach(total))
    now = 0
    for at in range(ties if ties > 1 else 0):
        now += fingerprint(clusters, search.tied[at])
    return best, best_total, best_parts, seen, ties > 1 and now != seen
