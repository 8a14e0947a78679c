"""Complete linkage of a graph: a nearest-neighbour chain on lists that only shrink.

A cluster's list holds the objects that have an edge to *all* its members, each with the longest of those edges.
Another cluster is a candidate when the list holds all of it, and a merge intersects two lists. The tie rule is
reducible, so merging mutual nearest neighbours in any order gives the same tree.

Each object's list is complete only up to its own *reach*. A cluster with no candidate within its reach does not know
its nearest neighbour, so it waits for a later stage, and so does any cluster whose nearest neighbour is waiting.
"""

from typing import NamedTuple

import numpy as np

from .adjacency import adjacency
from .arrays import Array, Edges, Merges, take
from .intrinsics import greater, lesser, prefetch
from .jit import bare_kernel, helper
from .runtime import Runtime, spans
from .source import read_only

#: One cache line for all that the chain asks about a cluster, which is kept in the slot of one of its members.
_CLUSTER = np.dtype(
    [
        ("start", np.int64),
        ("level", np.float64),  # to the nearest cluster
        ("length", np.int32),
        ("size", np.int32),
        ("rank", np.int32),
        ("leader", np.int32),  # the member of that rank
        ("nearest", np.int32),
        ("nearest_size", np.int32),  # if that has changed, so may the nearest cluster
        ("ties", np.int32),  # how many clusters are that near
        ("next", np.int32),  # the members form a ring
        ("state", np.int16),
        ("searches", np.int16),
        ("padding", np.int32, 3),
    ]
)
#: For each cluster during a search: the longest edge to it, and how many of its members the list has not shown.
_TALLY = np.dtype([("far", np.float64), ("unseen", np.int32)], align=True)
_UNLESS = np.array([np.inf, -np.inf])
_ACTIVE, _PARKED, _WAITING, _LONELY, _GONE = range(5)
#: A longer list is searched only so often in one sweep. Otherwise a hub would be searched again after every merge
#: among its neighbours.
_LONG_LIST = 256
_STEP_ENTRIES = 20_000_000


class Stage(NamedTuple):
    """The merges, each object's cluster by one of its members, and which of those found no candidate."""

    merges: Merges
    cluster: Array
    lonely: Array


@bare_kernel
def _start(low: int, high: int, starts: Array, rank: Array, entries: Array, clusters: Array, tallies: Array) -> None:
    for member in range(low, high):
        one = clusters[member]
        one.start, one.length, one.size = starts[member], starts[member + 1] - starts[member], 1
        one.rank, one.leader, one.next = rank[member], member, member
        tallies[member].far, tallies[member].unseen = -np.inf, 1
        level, nearest, ties = np.inf, -1, 0
        for at in range(np.uint64(starts[member]), np.uint64(starts[member + 1])):
            entry = entries[at]
            ties = 1 if entry.level < level else ties + (entry.level == level)
            nearest = entry.other if entry.level < level else nearest
            level = min(level, entry.level)
        one.level, one.nearest, one.nearest_size, one.ties = level, nearest, 1, ties
        one.searches, one.state = 0, _ACTIVE if ties else _LONELY


@helper
def _search(slot: int, clusters: Array, entries: Array, owner: Array, tallies: Array, holders: Array) -> None:
    """Find a cluster's nearest candidate, and drop from its list the clusters that can never be one.

    Nothing here can be predicted, so it is all done without branches.
    """
    one = clusters[slot]
    listed = entries[one.start : one.start + one.length]
    for at in range(len(listed)):
        holders[at] = holder = owner[np.uint64(listed[at].other)]
        tally = tallies[np.uint64(holder)]
        prefetch(clusters, holder)
        tally.far, tally.unseen = greater(tally.far, listed[at].level), tally.unseen - 1
    level, nearest, ties, kept = np.inf, -1, 0, np.uint64(0)
    for at in range(len(listed)):
        member, tally = listed[at].other, tallies[np.uint64(holders[at])]
        listed[kept].other, listed[kept].level = member, listed[at].level
        kept += np.uint64(tally.unseen == 0)
        far = greater(tally.far, _UNLESS[np.uint64((tally.unseen == 0) & (member == holders[at]))])
        is_nearer = -np.int64(far < level)
        nearest, ties = (nearest & ~is_nearer) | (member & is_nearer), (ties & ~is_nearer) + (far <= level)
        level = lesser(level, far)
    ties = ties if level < np.inf else 0
    for at in range(kept if ties > 1 else 0):
        member = listed[at].other
        if tallies[np.uint64(member)].far == level and clusters[np.uint64(member)].rank < clusters[nearest].rank:
            nearest = member
    for at in range(len(listed)):
        tally = tallies[np.uint64(holders[at])]
        tally.far, tally.unseen = -np.inf, tally.unseen + 1
    one.length, one.level, one.nearest, one.ties = kept, level, nearest, ties
    one.nearest_size = clusters[nearest].size if ties else 0


@helper
def _merge(
    slot: int, gone_slot: int, clusters: Array, entries: Array, owner: Array, marks: Array, reach: Array
) -> None:
    kept, gone = clusters[slot], clusters[gone_slot]
    bound = np.inf
    if len(reach):
        reach[slot] = bound = min(reach[slot], reach[gone_slot])
    for at in range(np.uint64(gone.start), np.uint64(gone.start + gone.length)):
        marks[np.uint64(entries[at].other)] = at - np.uint64(gone.start)
    end = np.uint64(kept.start)
    for at in range(np.uint64(kept.start), np.uint64(kept.start + kept.length)):
        member = entries[at].other
        # A mark left by an earlier merge points outside the list, or at another object.
        twin = entries[np.uint64(gone.start + min(marks[np.uint64(member)], gone.length - 1))]
        level = max(entries[at].level, twin.level)
        entries[end].other, entries[end].level = member, level
        end += np.uint64((twin.other == member) & (level <= bound))
    kept.length = end - np.uint64(kept.start)
    member = gone_slot
    for _ in range(gone.size):
        owner[member] = slot
        member = clusters[member].next
    kept.next, gone.next = gone.next, kept.next
    if gone.rank < kept.rank:
        kept.rank, kept.leader = gone.rank, gone.leader
    kept.size += gone.size
    kept.searches, gone.size, gone.state = 0, 0, _GONE


@bare_kernel
def _sweep(
    clusters: Array,
    tallies: Array,
    entries: Array,
    reach: Array,
    scratch: Array,
    out: Merges,
    patience: int,
    state: tuple[int, int, int],
) -> tuple[int, int, int]:
    """Follow a chain from each active cluster in turn, for a while. The state is (start, chain length, merges)."""
    owner, marks, chain = scratch[0], scratch[1], scratch[2]
    origin, depth, count = state
    work, rivals, doubted = 0, 0, -1
    while origin < len(clusters) and (work < _STEP_ENTRIES or doubted >= 0):
        if depth == 0:
            if clusters[origin].state != _ACTIVE:
                origin += 1
                continue
            chain[0], depth = origin, 1
        slot = chain[depth - 1] if doubted < 0 else doubted
        one = clusters[slot]
        work += one.length + 8
        prefetch(clusters, one.nearest)
        for ahead in range(0, 24, 4):  # a search or a merge will want the list
            prefetch(entries, one.start + ahead)
        verdict = _ACTIVE
        if one.ties != 1 or clusters[one.nearest].size != one.nearest_size:
            if one.length > _LONG_LIST and one.searches >= patience and doubted < 0:
                verdict = _PARKED
            else:
                one.searches += one.length > _LONG_LIST and one.searches < patience
                _search(slot, clusters, entries, owner, tallies, scratch[3])
        if doubted >= 0:
            # A third cluster that was as near to either side must be as near to their union.
            out.contested[count - 1] = rivals > (one.ties if one.level == out.level[count - 1] else 0)
            doubted = -1
            continue
        if verdict == _ACTIVE and one.ties == 0:
            one.state, verdict = _LONELY, _WAITING
            depth -= 1
        elif verdict == _ACTIVE:
            verdict = min(clusters[one.nearest].state, _WAITING)
        if verdict != _ACTIVE:
            for link in range(depth):
                clusters[chain[link]].state = verdict
            depth = 0
        elif depth == 1 or chain[depth - 2] != one.nearest:
            chain[depth] = one.nearest
            depth += 1
        else:
            partner = one.nearest
            other = clusters[partner]
            out.a[count], out.b[count], out.level[count] = one.leader, other.leader, one.level
            rivals = max(one.ties, other.ties) - 1
            kept, gone = (slot, partner) if one.size >= other.size else (partner, slot)
            _merge(kept, gone, clusters, entries, owner, marks, reach)
            clusters[kept].ties, tallies[kept].unseen = 0, clusters[kept].size
            count, depth = count + 1, depth - 2
            # The search of the union is due anyway, and now its list is in the cache.
            doubted = kept
    return origin, depth, count


def _on_cache_lines(n: int) -> Array:
    space = np.empty((n + 1) * _CLUSTER.itemsize, np.uint8)
    return np.frombuffer(space, _CLUSTER, n, -space.ctypes.data % _CLUSTER.itemsize)


def merge_cliques(edges: Edges, rank: Array, runtime: Runtime, reach: Array | None = None) -> Stage:
    """Every merge that is certain, given distinct edges that are complete up to each object's ``reach``.

    The reach of a merged cluster, the least of its members', is left in its slot.
    """
    n = len(rank)
    starts, entries = adjacency(edges, n, runtime, reach)
    clusters, tallies, rank = _on_cache_lines(n), np.empty(n, _TALLY), read_only(rank)
    runtime.map(
        lambda part: _start(part.start, part.stop, starts, rank, entries, clusters, tallies), spans(n, 2**17), "Merging"
    )
    reach = np.empty(0) if reach is None else reach
    scratch = np.zeros((4, n), np.int32)
    scratch[0] = np.arange(n)
    out = Merges(np.empty(n, np.int32), np.empty(n, np.int32), np.empty(n), np.empty(n, np.bool_))
    count, patience = 0, 4
    with runtime.task("Merging", n) as report:
        while True:
            origin = depth = 0
            while origin < n:
                origin, depth, count = _sweep(
                    clusters, tallies, entries, reach, scratch, out, patience, (origin, depth, count)
                )
                report(origin)
            parked = np.flatnonzero(clusters["state"] == _PARKED)
            if not len(parked):
                break
            clusters["state"][parked], clusters["searches"][parked] = _ACTIVE, 0
            patience = min(2 * patience, 2**14)
    return Stage(take(out, slice(count)), scratch[0], clusters["state"] == _LONELY)
