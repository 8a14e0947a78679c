"""Nearest-neighbour chains under complete linkage, which threads follow side by side.

A thread holds the clusters of its chain. Its searches may see any other cluster as it was some merges ago. That is
safe: merging never brings a cluster nearer, so two held clusters that are each other's nearest in such a view are so in
truth.
"""

from typing import Any, NamedTuple

import numpy as np

from ..arrays import Array
from ..jit import bare_kernel, helper
from .claims import claim, release
from .clusters import ABSORBED, BLOCKED, FINISHED, FREE, HELD, POSTPONED, Clusters, Search, fingerprint, merge, nearest
from .members import Members
from .tree import Tree

#: A chain of more links is not walked again after it has been blocked.
_SHORT = 8


class Chain(NamedTuple):
    """Arrays by link. Each link's cluster is the nearest to the one before it."""

    cluster: Array
    #: The total from the link before.
    total: Array
    #: The fingerprint of all the clusters that are nearest to this one.
    tied: Array


@helper
def _abandon(clusters: Clusters, chain: Chain, length: int, postponed: bool) -> None:
    fate = POSTPONED if postponed else BLOCKED if length > _SHORT else FREE
    for link in range(length):
        release(clusters.fate, chain.cluster[link], fate)


@bare_kernel
def follow_chains(
    metric: Any,
    tree: Tree,
    members: Members,
    clusters: Clusters,
    search: Search,
    chain: Chain,
    most_parts: int,
    origin: int,
    end: int,
    length: int,
    fresh: bool,
    searches: int,
) -> tuple[int, int, bool]:
    """Run a chain from each cluster from ``origin`` to ``end`` that has not yet merged, until it has or is held up.

    Pauses after so many ``searches``, and returns what it needs to go on: the next ``origin``, the chain's ``length``,
    and whether the link before the top is ``fresh``, which means that it has searched since this thread's last merge.
    """
    while (length or origin < end) and searches:
        if not length:
            if clusters.parts[origin] == 1 and claim(clusters.fate, origin, FREE, HELD) == FREE:
                chain.cluster[0], chain.total[0], length = origin, np.inf, 1
            origin += 1
            continue
        top, searches = length - 1, searches - 1
        a, previous = chain.cluster[top], chain.cluster[top - 1] if top else -1
        b, total, parts, chain.tied[top], outdated = nearest(
            metric, tree, members, clusters, search, a, previous, chain.total[top]
        )
        if outdated:
            continue
        if b < 0:
            release(clusters.fate, a, FINISHED)
            length = 0
        elif b == previous and (fresh or chain.tied[top - 1] == fingerprint(clusters, a)):
            # Unless the same third clusters are at this level from both, the tie rule may have had a say.
            contested = chain.tied[top] + fingerprint(clusters, a) != chain.tied[top - 1] + fingerprint(clusters, b)
            merge(clusters, a, b, total, contested)
            length, fresh = length - 2, False
        elif b == previous:  # its ties may have merged away since, so it looks once more
            chain.cluster[top - 1], chain.tied[top - 1], chain.cluster[top], fresh = a, chain.tied[top], b, True
        else:
            fate = claim(clusters.fate, b, FREE, HELD)
            has_grown = clusters.parts[b] != parts if fate == FREE else fate == FINISHED or fate == ABSORBED
            if fate == FREE:
                if not has_grown and parts < most_parts and length < len(chain.cluster):
                    chain.cluster[length], chain.total[length], length, fresh = b, total, length + 1, True
                    continue
                release(clusters.fate, b, FREE)
            if not has_grown:
                _abandon(clusters, chain, length, fate == POSTPONED or parts >= most_parts)
                length = 0
    return origin, length, fresh
