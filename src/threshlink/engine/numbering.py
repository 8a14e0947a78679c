"""Put merges in order, number them as SciPy does, and lay the leaves out."""

import numpy as np

from .arrays import Array, fetch_ahead, sort_order
from .warmup import plain_or_compiled

_FEW = 200
_AHEAD = 12


def merge_order(a: Array, b: Array, level: Array, rank: Array) -> Array:
    """The order of the tie rule: by level, then the lower rank, then the higher rank."""
    if len(level) <= _FEW:
        return _settled(level.argsort(kind="stable"), a, b, level, rank)
    if is_in_order(a, b, level, rank):
        return np.arange(len(level))
    if (level[1:] >= level[:-1]).all():
        return _settled(np.arange(len(level)), a, b, level, rank)
    # Sorting values is several times faster than argsort, so each level gives its last bits to its own position.
    position_bits, keys = (1 << len(level).bit_length()) - 1, np.empty(len(level), np.int64)
    _make_keys(level.view(np.int64), position_bits, keys)
    keys.sort()
    unsettled = np.empty(len(level), np.int64)
    unsettled = unsettled[: _unpack_keys(keys, position_bits, unsettled)]
    tied = keys[unsettled]
    levels = level[tied]
    if (levels[1:] < levels[:-1]).any():
        tied = tied[levels.argsort()]
    keys[unsettled] = _settled(tied, a, b, level, rank)
    return keys


@plain_or_compiled
def is_in_order(a: Array, b: Array, level: Array, rank: Array) -> bool:
    """Whether the merges are in `merge_order` as they stand."""
    for at in range(1, len(level)):
        if level[at] <= level[at - 1]:
            one, other, before, beside = rank[a[at]], rank[b[at]], rank[a[at - 1]], rank[b[at - 1]]
            key, last = (min(one, other), max(one, other)), (min(before, beside), max(before, beside))
            if level[at] < level[at - 1] or key < last:
                return False
    return True


@plain_or_compiled
def _make_keys(words: Array, position_bits: int, keys: Array) -> None:
    """Integers in the order of the floats with these bits, each with its position as its last bits."""
    for at in range(len(words)):
        size = words[at] & 0x7FFFFFFFFFFFFFFF
        keys[at] = (-size if words[at] < 0 else size) & ~position_bits | at


@plain_or_compiled
def _unpack_keys(keys: Array, position_bits: int, unsettled: Array) -> int:
    """Turn sorted keys into positions. List the places of those that matched a neighbour, and return how many."""
    count, after_match = 0, False
    for at in range(len(keys)):
        matches = at + 1 < len(keys) and keys[at] | position_bits == keys[at + 1] | position_bits
        keys[at], unsettled[count] = keys[at] & position_bits, at
        count += int(matches or after_match)
        after_match = matches
    return count


def _settled(order: Array, a: Array, b: Array, level: Array, rank: Array) -> Array:
    """Sort each run of equal levels by its ranks, in place."""
    pairs, stop = np.empty(len(order), np.int64), 0
    while stop < len(order):
        start, stop = _settle_short_runs(order, stop, (a, b, level), rank, pairs)
        if start < stop and (pairs[start + 1 : stop] < pairs[start : stop - 1]).any():
            order[start:stop] = order[start:stop][sort_order(pairs[start:stop])]
    return order


@plain_or_compiled
def _settle_short_runs(
    order: Array, start: int, edges: tuple[Array, ...], rank: Array, pairs: Array
) -> tuple[int, int]:
    """Sort runs by insertion from a place on, and return the bounds of the first that is too long for that.

    From the first place, it fills in a number for each pair of ranks, which is inverted where a run starts.
    """
    (a, b, level), before = edges, np.nan
    for at in range(0 if start else len(order)):  # with no branch, the loads overlap
        merge = np.uint64(order[at])
        one, other = rank[np.uint32(a[merge])], rank[np.uint32(b[merge])]
        pairs[at] = (np.int64(min(one, other)) * len(rank) + max(one, other)) ^ -np.int64(level[merge] != before)
        before = level[merge]
    while start < len(order):
        pairs[start], stop = ~pairs[start], start + 1
        while stop < len(order) and pairs[stop] >= 0:
            stop += 1
        if stop - start > _FEW:
            return start, stop
        for end in range(start + 1, stop):
            at, moved, pair = end, order[end], pairs[end]
            while at > start and pairs[at - 1] > pair:
                order[at], pairs[at] = order[at - 1], pairs[at - 1]
                at -= 1
            order[at], pairs[at] = moved, pair
        start = stop
    return start, start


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
