"""Nearest-neighbour chains under complete linkage, on a k-d tree that holds one member of each cluster.

A merge only links its parts into a list. A piece of the tree sees the clusters of other pieces as they were before
the pass. That is safe: merging never brings a cluster nearer, so two clusters that are each other's nearest in such a
view are so in truth.
"""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..intrinsics import lowest_bit
from ..jit import bare_kernel, helper
from .lanes import WIDTH, bits, greatest, least, only, spread, where
from .members import Members, extent, farthest
from .totals import comes_first, reach
from .tree import Tree, leaf_of, node_of, push_children, start_search, totals_to_box, totals_to_point

#: What became of a cluster in a pass: its chain ran into another piece, or into a cluster with too many parts; it has
#: nothing within the limit; or it is now a part of another.
FREE, AT_BORDER, POSTPONED, FINISHED, ABSORBED = range(5)


class Clusters(NamedTuple):
    """Arrays by slot. A list of parts is known by its head, which has the lowest rank."""

    rank: Array
    fate: Array
    following: Array
    #: At a head: the numbers of its members and of its parts.
    size: Array
    parts: Array
    #: At an absorbed cluster: its merge.
    head: Array
    total: Array
    contested: Array


class Rules(NamedTuple):
    #: The slots that may merge.
    start: int
    stop: int
    most_parts: int
    most_total: float
    globe: float


class Scratch(NamedTuple):
    #: For each link of the chain: a cluster and the fingerprint of all that are nearest to it; the total from the last.
    chain: Array
    totals: Array
    witnesses: Array
    stack: Array
    pair_stack: Array


@helper
def _fingerprint(cluster: int) -> int:
    """Sums of these tell sets of clusters apart."""
    mixed = (cluster + 1) * 0x2545F4914F6CDD1D
    return (mixed ^ mixed >> 29) * 0x5851F42D4C957F2D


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
def _total_between(
    metric: Any, members: Members, clusters: Clusters, rules: Rules, scratch: Scratch, a: int, b: int, bound: float
) -> float:
    """The greatest total between two lists of parts, or else any total of theirs beyond ``bound``."""
    own, exact = rules.start <= b < rules.stop, clusters.size[np.uint64(a)] <= WIDTH
    totals, part = spread(metric.zero), b
    while part >= 0:
        start, size = extent(members, part)
        exact &= size <= WIDTH
        for step in range(min(size, WIDTH)):
            member = start + step * max(size, WIDTH) // WIDTH
            totals = np.maximum(totals_to_point(metric, scratch.witnesses, 0, members.columns, member), totals)
            if bits(totals > bound):
                return np.inf
        part = clusters.following[np.uint64(part)] if own else -1
    total = greatest(totals)
    while b >= 0 and not exact:
        part = a
        while part >= 0 and total <= bound:
            total = farthest(metric, members, part, b, total, bound, rules.globe, scratch.pair_stack)
            part = clusters.following[part]
        b = clusters.following[b] if own else -1
    return total


@helper
def _nearest(
    metric: Any, tree: Tree, members: Members, clusters: Clusters, rules: Rules, scratch: Scratch, a: int, known: int,
    best_total: float,
) -> tuple[int, float, int]:  # fmt: skip
    """The cluster nearest to ``a`` or -1, its total, and the fingerprint of all at that level.

    The search starts from a ``known`` cluster and its total, or from -1 and infinity. One member of a cluster and the
    witnesses of ``a`` bound their total from below.
    """
    leaves, witnesses = len(tree.axes), scratch.witnesses
    count = _pick_witnesses(members, clusters, a, witnesses)
    best, tied, bound = known, _fingerprint(known), min(reach(best_total), rules.most_total)
    height = start_search(scratch.stack, node_of(a // WIDTH, leaves))
    while height:
        height -= 1
        node = scratch.stack[np.uint64(height)]
        if bits(totals_to_box(metric, witnesses, 0, tree.boxes, node) > bound):
            continue
        if node < leaves:
            height = push_children(tree, scratch.stack, height, node, a)
            continue
        leaf, floors = WIDTH * leaf_of(node, leaves), spread(metric.zero)
        for witness in range(count):
            floors = np.maximum(floors, totals_to_point(metric, tree.columns, leaf, witnesses, witness))
        floors = where(floors <= bound, where(only(a - leaf) | only(known - leaf), np.inf, floors), np.inf)
        while bits(floors <= bound):
            lane = lowest_bit(bits(floors == least(floors)))
            b, floors = leaf + lane, where(only(lane), np.inf, floors)
            if rules.start <= b < rules.stop and clusters.fate[np.uint64(b)] == ABSORBED:
                continue
            total = _total_between(metric, members, clusters, rules, scratch, a, b, bound)
            if total > bound:
                continue
            if comes_first(metric, total, 0, best_total, 0):
                tied = 0
            elif comes_first(metric, best_total, 0, total, 0):
                continue
            if not tied or clusters.rank[b] < clusters.rank[best]:
                best, best_total, bound = b, total, min(bound, reach(total))
            tied += _fingerprint(b)
    return best, best_total, tied


@helper
def _merge(clusters: Clusters, a: int, b: int, total: float, contested: bool) -> None:
    if clusters.rank[b] < clusters.rank[a]:
        a, b = b, a
    clusters.fate[b], clusters.head[b], clusters.total[b], clusters.contested[b] = ABSORBED, a, total, contested
    clusters.size[a] += clusters.size[b]
    clusters.parts[a] += clusters.parts[b]
    while clusters.following[a] >= 0:
        a = clusters.following[a]
    clusters.following[a] = b


@bare_kernel
def follow_chains(
    metric: Any, tree: Tree, members: Members, clusters: Clusters, rules: Rules, scratch: Scratch, begin: int, end: int
) -> None:
    """Run a chain from each cluster in a range that has not yet merged, until it has or its chain is held up."""
    chain, totals = scratch.chain, scratch.totals
    for origin in range(begin, end):
        if clusters.fate[origin] != FREE or clusters.parts[origin] > 1:
            continue
        chain[0, 0], totals[0], top, fresh = origin, np.inf, 0, False
        while top >= 0:
            a, previous = chain[top, 0], chain[top - 1, 0] if top else -1
            b, total, chain[top, 1] = _nearest(
                metric, tree, members, clusters, rules, scratch, a, previous, totals[top]
            )
            if b < 0:
                clusters.fate[a], top = FINISHED, top - 1
            elif b == previous and (fresh or chain[top - 1, 1] == _fingerprint(a)):
                # Unless the same third clusters are at this level from both, the tie rule may have had a say.
                contested = chain[top, 1] + _fingerprint(a) != chain[top - 1, 1] + _fingerprint(b)
                _merge(clusters, a, b, total, contested)
                top, fresh = top - 2, False
            elif b == previous:  # its ties may have merged away since, so it looks once more
                chain[top - 1, 0], chain[top - 1, 1], chain[top, 0], fresh = a, chain[top, 1], b, True
            else:
                fate = np.int64(clusters.fate[b]) if rules.start <= b < rules.stop else AT_BORDER
                if fate == FREE and clusters.parts[b] < rules.most_parts:
                    chain[top + 1, 0], totals[top + 1], top, fresh = b, total, top + 1, True
                    continue
                for link in range(top + 1):
                    clusters.fate[chain[link, 0]] = AT_BORDER if fate == AT_BORDER else POSTPONED
                top = -1
