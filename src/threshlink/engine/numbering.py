"""Put merges in order, number them as SciPy does, and lay the leaves out."""

import numpy as np

from .arrays import Array
from .warmup import plain_or_compiled

_FEW = 500


def merge_order(a: Array, b: Array, level: Array, rank: Array) -> Array:
    """The order of the tie rule: by level, then the lower rank, then the higher rank."""
    if len(level) <= _FEW:
        first, second = rank[a], rank[b]
        return np.lexsort((np.maximum(first, second), np.minimum(first, second), level))
    # Sorting values is several times faster than argsort, so each level gives its last bits to its own position.
    position_bits = (1 << len(level).bit_length()) - 1
    bits = (level + 0.0).view(np.int64)
    keys = (bits ^ ((bits >> 63) & np.iinfo(np.int64).max)) & ~position_bits | np.arange(len(level))
    keys.sort()
    order = keys & position_bits
    close = (keys[1:] ^ keys[:-1]).view(np.uint64) <= position_bits
    unsettled = np.flatnonzero(np.append(close, False) | np.append(False, close))
    tied = order[unsettled]
    first, second = rank[a[tied]].astype(np.int64), rank[b[tied]]
    tied = tied[np.argsort(np.minimum(first, second) << 32 | np.maximum(first, second))]
    order[unsettled] = tied[np.argsort(level[tied], kind="stable")]
    return order


@plain_or_compiled
def number(rank: Array, pairs: Array, children: Array, sizes: Array) -> bool:
    """Fill in the two nodes and the size of each merge; return False if the pairs hold a cycle.

    Node ``n + i`` is the result of merge ``i``. The older node comes first, and of two leaves the lower rank.
    A forest is closed by joining its trees in order of rank.
    """
    n = len(rank)
    by_rank = np.empty(n, np.int32)
    parent = np.empty(n, np.int32)  # at a root, minus one minus its node
    for member in range(n):
        by_rank[rank[member]] = member
        parent[member] = -1 - member
    merge = step = 0
    while merge < n - 1:
        if step < len(pairs):
            a, b = pairs[step, 0], pairs[step, 1]
        else:
            a, b = by_rank[0], by_rank[step - len(pairs)]
        step += 1
        while parent[a] >= 0:
            a = parent[a]
        while parent[b] >= 0:
            b = parent[b]
        if a == b:
            if step <= len(pairs):
                return False
            continue
        left, right = -1 - parent[a], -1 - parent[b]
        size_a = 1 if left < n else sizes[left - n]
        size_b = 1 if right < n else sizes[right - n]
        if rank[left] > rank[right] if left < n and right < n else left > right:
            left, right = right, left
        children[merge, 0], children[merge, 1], sizes[merge] = left, right, size_a + size_b
        if size_a < size_b:  # union by size keeps every path logarithmic
            a, b = b, a
        parent[b], parent[a] = a, -1 - n - merge
        merge += 1
    return True


@plain_or_compiled
def lay_out(children: Array, sizes: Array, starts: Array, joins: Array) -> None:
    """Fill in the first position of each node in the leaf order, and the merge between each two positions."""
    n = len(children) + 1
    starts[2 * n - 2] = 0
    for merge in range(n - 2, -1, -1):
        left, right = children[merge, 0], children[merge, 1]
        starts[left] = starts[n + merge]
        starts[right] = starts[left] + (1 if left < n else sizes[left - n])
        joins[starts[right] - 1] = merge
