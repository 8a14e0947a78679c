"""Complete linkage in passes. Each builds a k-d tree of the clusters, and merges most of them at least once."""

from threading import Event
from typing import Any

import numpy as np

from ..arrays import NO_MERGES, Array, Merges, join
from ..lanes import WIDTH, aligned
from ..runtime import Runtime, spans
from .build import build_tree
from .chains import Chain, follow_chains
from .clusters import ABSORBED, BLOCKED, FINISHED, FREE, Clusters, Search
from .members import Members, regroup, singletons
from .totals import finish_all, total_within
from .tree import DEPTH, Tree

#: A piece of work starts chains from at most so many clusters, whose members have at least so many coordinates.
_MOST_CLUSTERS_PER_PIECE = 4096
_LEAST_CELLS_PER_PIECE = 4096
#: Between two looks at Ctrl-C: searches, times the members of a cluster, times the square of the number of axes.
_WORK_PER_STEP = 2**18
#: Unless the threads have dealt with this share of the clusters, they are taken to have blocked each other.
_ENOUGH = 0.4
#: A cluster of more parts waits for the next pass, since a search has to visit each.
_MOST_PARTS = 8


def complete_bytes(rows: Array) -> int:
    """The most working memory that `complete_linkage` takes."""
    return len(rows) * (100 + 32 * rows.shape[1])


def _merge_once(
    metric: Any, tree: Tree, members: Members, rank: Array, most: float, most_parts: int, runtime: Runtime
) -> Clusters:
    """Follow the chains from all clusters on the threads, and again on one if they have blocked each other."""
    count, n = len(rank), int(members.starts[-1])
    clusters = Clusters(
        rank,
        fate=np.full(count, FREE, np.uint8),
        following=np.full(count, -1, np.int32),
        size=np.diff(members.starts),
        parts=np.ones(count, np.int32),
        head=np.empty(count, np.int32),
        total=np.empty(count),
        contested=np.empty(count, np.bool_),
    )
    searches = max(1, _WORK_PER_STEP * count // (n * len(tree.columns) ** 2))
    interrupted = Event()

    def follow(piece: slice) -> None:
        links = min(count, piece.stop - piece.start + WIDTH)
        chain = Chain(np.empty(links, np.int32), np.empty(links), np.empty(links, np.int64))
        stacks = np.empty(DEPTH, np.int64), np.empty((DEPTH, 2))
        search = Search(most, aligned(len(tree.columns), WIDTH), np.empty(count, np.int32), *stacks)
        origin, length, fresh = piece.start, 0, False
        while (length or origin < piece.stop) and not interrupted.is_set():
            origin, length, fresh = follow_chains(
                metric, tree, members, clusters, search, chain, most_parts, origin, piece.stop, length, fresh, searches
            )

    wanted = min(8 * runtime.threads, members.columns.size / _LEAST_CELLS_PER_PIECE)
    pieces = spans(count, min(max(4, count / wanted), _MOST_CLUSTERS_PER_PIECE))
    if len(pieces) > 1:
        try:
            runtime.map(follow, pieces, "Merging")
        except BaseException:
            interrupted.set()
            raise
    if np.count_nonzero(clusters.fate >= FINISHED) < _ENOUGH * count:
        clusters.fate[clusters.fate == BLOCKED] = FREE
        follow(slice(0, count))
    return clusters


def complete_linkage(rows: Array, metric: Any, rank: Array, limit: float, runtime: Runtime) -> Merges:
    """The merges of distinct rows, up to the level ``limit``."""
    n, most, most_parts = len(rows), total_within(metric, limit), _MOST_PARTS
    runtime.need(complete_bytes(rows), f"complete linkage of {n:,} points")
    members, found = singletons(rows, metric), []
    objects = heads = np.arange(n, dtype=np.int32)
    following, sizes = np.full(n, -1, np.int32), np.ones(n, np.uint32)
    while len(heads) > 1:
        tree = build_tree(rows, runtime)
        heads = heads[tree.rows[: len(heads)]]
        members, objects = regroup(members, heads, following, sizes[heads], runtime), objects[heads]
        clusters = _merge_once(metric, tree, members, rank[objects], most, most_parts, runtime)
        ended = np.flatnonzero(clusters.fate == ABSORBED)
        found.append(
            Merges(objects[clusters.head[ended]], objects[ended], clusters.total[ended], clusters.contested[ended])
        )
        heads = np.flatnonzero(clusters.fate < FINISHED).astype(np.int32)
        rows, following, sizes = tree.columns.take(heads, axis=1).T, clusters.following, clusters.size
        del tree, clusters, ended
        # Where a few long lists hold up all the chains, longer lists are cheaper than more passes.
        held_up = len(heads) > 0.8 * len(objects) > 1000
        most_parts = 2 * most_parts if held_up else _MOST_PARTS
    merges = join(NO_MERGES, found)
    finish_all(metric, merges.level)
    return merges
