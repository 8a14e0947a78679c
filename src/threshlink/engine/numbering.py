"""Put merges in order, number them as SciPy does, and lay the leaves out."""

import numpy as np

from .arrays import Array, fetch_ahead
from .warmup import plain_or_compiled

_FEW = 300
_AHEAD = 12


def merge_order(a: Array, b: Array, level: Array, rank: Array) -> Array:
    """The order of the tie rule: by level, then the lower rank, then the higher rank."""
    if len(level) <= _FEW:
        order = level.argsort(kind="stable")
        _settle_ties(order, a, b, level, rank)
        return order
    if is_in_order(a, b, level, rank):
        return np.arange(len(level))
    # Sorting values is several times faster than argsort, so each level gives its last bits to its own position.
    position_bits = (1 << len(level).bit_length()) - 1
    bits = (level + 0.0).view(np.int64)
    keys = (bits ^ ((bits >> 63) & np.iinfo(np.int64).max)) & ~position_bits | np.arange(len(level))
    keys.sort()
    order = keys & position_bits
    close = (keys[1:] ^ keys[:-1]).view(np.uint64) <= position_bits
    unsettled = np.flatnonzero(np.append(close, False) | np.append(False, close))
    tied = order[unsettled]
    a, b, levels = a[tied], b[tied], level[tied]
    if is_in_order(a, b, levels, rank):
        return order
    first, second, places = rank[a], rank[b], np.arange(len(tied), dtype=np.int32)
    by_level = levels.argsort() if (levels[1:] < levels[:-1]).any() else slice(None)
    runs, levels = np.zeros_like(places), levels[by_level]
    runs[by_level] = np.cumsum(np.append(False, levels[1:] != levels[:-1]), dtype=np.int32)
    for digits in np.maximum(first, second), np.minimum(first, second), runs:
        _count_out(places, digits, np.zeros(digits.max() + 2, np.int32), places := np.empty_like(places))
    order[unsettled] = tied[places]
    return order


@plain_or_compiled
def _count_out(places: Array, digits: Array, starts: Array, result: Array) -> None:
    """A stable counting sort of places by their digits. The starts must be zero."""
    for digit in digits:
        starts[digit + 1] += 1
    for digit in range(1, len(starts)):
        starts[digit] += starts[digit - 1]
    for place in places:
        digit = np.uint64(digits[place])
        result[starts[digit]] = place
        starts[digit] += 1


@plain_or_compiled
def is_in_order(a: Array, b: Array, level: Array, rank: Array) -> bool:
    """Whether the merges are in `merge_order` as they stand."""
    before = -np.inf, 0
    for at in range(len(level)):
        one, other = rank[a[at]], rank[b[at]]
        key = level[at], np.int64(min(one, other)) << 32 | max(one, other)
        if key < before:
            return False
        before = key
    return True


@plain_or_compiled
def _settle_ties(order: Array, a: Array, b: Array, level: Array, rank: Array) -> None:
    """Sort each run of equal levels by insertion."""
    for end in range(1, len(order)):
        at, merge = end, order[end]
        ranks = min(rank[a[merge]], rank[b[merge]]), max(rank[a[merge]], rank[b[merge]])
        while at and level[order[at - 1]] == level[merge]:
            one, other = rank[a[order[at - 1]]], rank[b[order[at - 1]]]
            if (min(one, other), max(one, other)) <= ranks:
                break
            order[at] = order[at - 1]
            at -= 1
        order[at] = merge


@plain_or_compiled
def arrange(order: Array, edges: tuple[Array, ...], rank: Array, sign: float, pairs: Array, heights: Array) -> None:
    """Fill in the pairs, lower rank first, and the heights of merges in a given order."""
    a, b, level = edges
    for at in range(len(order)):
        merge = order[at]
        pairs[at, 0], pairs[at, 1], heights[at] = a[merge], b[merge], sign * level[merge] + 0.0  # never -0.0
    for at in range(len(order)):
        one, other = pairs[at, 0], pairs[at, 1]
        swap = int(rank[one] > rank[other])
        pairs[at, swap], pairs[at, 1 - swap] = one, other


@plain_or_compiled
def as_matrix(children: Array, sizes: Array, levels: Array, matrix: Array) -> None:
    """Fill in SciPy's linkage matrix."""
    for merge in range(len(children)):
        left, right = children[merge, 0], children[merge, 1]
        matrix[merge, 0], matrix[merge, 1] = min(left, right), max(left, right)
        matrix[merge, 2], matrix[merge, 3] = levels[merge] if merge < len(levels) else np.inf, sizes[merge]


@plain_or_compiled
def number(rank: Array, pairs: Array, children: Array, sizes: Array) -> bool:
    """Fill in the two nodes and the size of each merge; return False if the pairs hold a cycle.

    Node ``n + i`` is the result of merge ``i``. The older node comes first, and of two leaves the lower rank.
    A forest is closed by joining its trees in order of rank.
    """
    n = len(rank)
    by_rank = np.empty(n, np.int32)
    # Side by side, to share a cache line: each object's parent, or at a root minus one minus its node; and there
    # the cluster's size, or for a leaf minus one minus its rank.
    forest = np.empty((n, 2), np.int32)
    for member in range(n):
        by_rank[rank[member]] = member
        forest[member, 0], forest[member, 1] = -1 - member, -1 - rank[member]
    merge = step = 0
    while merge < n - 1:
        if step + 2 * _AHEAD < len(pairs):
            for side in range(2):
                fetch_ahead(forest, 2 * pairs[step + 2 * _AHEAD, side])
                fetch_ahead(forest, 2 * max(0, forest[pairs[step + _AHEAD, side], 0]))
        if step < len(pairs):
            a, b = pairs[step, 0], pairs[step, 1]
        else:
            a, b = by_rank[0], by_rank[step - len(pairs)]
        step += 1
        for _ in range(2):  # most paths end within two steps, which need no branch
            a, b = a if forest[a, 0] < 0 else forest[a, 0], b if forest[b, 0] < 0 else forest[b, 0]
        while forest[a, 0] >= 0:
            a = forest[a, 0]
        while forest[b, 0] >= 0:
            b = forest[b, 0]
        if a == b:
            if step <= len(pairs):
                return False
            continue
        left, right, note_a, note_b = -1 - forest[a, 0], -1 - forest[b, 0], forest[a, 1], forest[b, 1]
        swap = int(note_a < note_b if max(note_a, note_b) < 0 else left > right)
        children[merge, swap], children[merge, 1 - swap] = left, right
        sizes[merge] = max(1, note_a) + max(1, note_b)
        root = a if note_a > note_b else b  # union by size keeps every path logarithmic
        forest[a, 0] = forest[b, 0] = root
        forest[root, 0], forest[root, 1] = -1 - n - merge, sizes[merge]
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


@plain_or_compiled
def join_heights(matrix: Array, order: Array, joins: Array, heights: Array) -> None:
    """Fill in a condensed matrix with the height of the merge that joins each pair.

    From one leaf to the next, a row changes only within the cluster in which those two meet.
    """
    n, row = len(order), np.empty(len(order))
    for position in range(n):
        meeting, at = joins[position - 1] if position else n, position - 1
        while at >= 0 and joins[at] <= meeting:
            row[order[at]], at = heights[meeting], at - 1
        highest, at = 0, position
        while at < n - 1 and joins[at] < meeting:
            highest = max(highest, joins[at])
            row[order[at + 1]], at = heights[highest], at + 1
        member = np.int64(order[position])
        later, target = row[member + 1 :], matrix[member * (2 * n - member - 1) // 2 :]
        for at in range(len(later)):
            target[at] = later[at]
