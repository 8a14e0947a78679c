"""Complete linkage in passes. Each builds a k-d tree of the clusters, and merges most of them at least once."""

from typing import Any

import numpy as np

from ..arrays import NO_MERGES, Array, Merges, join
from ..metrics import Squares
from ..runtime import Runtime, spans
from .build import build_tree
from .chains import ABSORBED, AT_BORDER, FINISHED, FREE, Clusters, Rules, Scratch, follow_chains
from .lanes import WIDTH, aligned
from .members import Members, regroup
from .totals import finish_all, total_within
from .tree import DEPTH, Tree

_CLUSTERS_PER_PIECE = 256, 16384
PARTS = 8


def _globe(rows: Array, metric: Any) -> float:
    """A little over the squared diameter of a ball about the origin that holds the rows, where that bounds totals."""
    if not isinstance(metric, Squares):
        return np.inf
    return 4 * float(np.einsum("ij,ij->i", rows, rows).max()) * (1 + rows.shape[1] * 2.0**-47) + 1e-300


def _merge_once(metric: Any, tree: Tree, members: Members, rank: Array, rules: Rules, runtime: Runtime) -> Clusters:
    """Follow the chains within each piece on the threads, and then those that cross a border."""
    count = len(rank)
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
    chain, totals = np.empty((count, 2), np.int64), np.empty(count)

    def follow(origins: slice, allowed: slice) -> None:
        stacks = np.empty(DEPTH, np.int64), np.empty((DEPTH, 2))
        scratch = Scratch(chain[allowed], totals[allowed], aligned(len(tree.columns), WIDTH), *stacks)
        own = rules._replace(start=allowed.start, stop=allowed.stop)
        follow_chains(metric, tree, members, clusters, own, scratch, origins.start, origins.stop)

    pieces = spans(count, np.clip(1 << (count // 16).bit_length(), *_CLUSTERS_PER_PIECE))
    runtime.map(lambda piece: follow(piece, piece), pieces, "merging")
    clusters.fate[clusters.fate == AT_BORDER] = FREE
    for piece in pieces:
        follow(piece, slice(0, count))
    return clusters


def complete_linkage(rows: Array, metric: Any, rank: Array, limit: float, runtime: Runtime) -> Merges:
    """The merges of distinct rows, up to the level ``limit``."""
    n = len(rows)
    runtime.need(n * (120 + 56 * rows.shape[1]), f"complete linkage of {n:,} points")
    rules = Rules(0, 0, PARTS, total_within(metric, limit), _globe(rows, metric))
    members = Members(rows.T.copy(), np.arange(n + 1, dtype=np.uint32), np.empty((0, 0, 2)))
    objects = heads = np.arange(n, dtype=np.int32)
    following, sizes, found = np.full(n, -1, np.int32), np.ones(n, np.uint32), []
    while len(heads) > 1:
        tree = build_tree(rows, runtime)
        heads = heads[tree.rows[: len(heads)]]
        members, objects = regroup(members, heads, following, sizes[heads], runtime), objects[heads]
        clusters = _merge_once(metric, tree, members, rank[objects], rules, runtime)
        ended = np.flatnonzero(clusters.fate == ABSORBED)
        found.append(
            Merges(objects[clusters.head[ended]], objects[ended], clusters.total[ended], clusters.contested[ended])
        )
        heads = np.flatnonzero(clusters.fate < FINISHED).astype(np.int32)
        rows, following, sizes = tree.columns.take(heads, axis=1).T, clusters.following, clusters.size
        # Where a few long lists hold up all the chains, longer lists are cheaper than more passes.
        held_up = len(heads) > 0.8 * len(objects) > 1000
        rules = rules._replace(most_parts=2 * rules.most_parts if held_up else PARTS)
    merges = join(NO_MERGES, found)
    finish_all(metric, merges.level)
    return merges
