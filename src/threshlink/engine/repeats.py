"""Find the rows of a long list that hold the same pair. They are dealt into piles, whose hash tables fit the cache."""

import numpy as np

from .arrays import Array
from .intrinsics import highest_bit
from .jit import bare_kernel
from .source import read_only

_PILE_ROWS, _MOST_PILES = 16_000, 4096


@bare_kernel
def _count(u: Array, shift: int, starts: Array) -> None:
    for end in u:
        starts[np.uint64((end >> shift) + 1)] += 1


@bare_kernel
def _deal(u: Array, v: Array | None, values: Array | None, shift: int, places: Array, out: Array) -> None:
    """Put the pairs, or else the values, in their piles."""
    for row in range(len(u)):
        pile = np.uint64(u[row] >> shift)
        if v is not None:
            out[np.uint64(places[pile])] = np.int64(u[row]) << 32 | v[row]
        if values is not None:
            out[np.uint64(places[pile])] = values[row]
        places[pile] += 1


@bare_kernel
def _number(keys: Array, starts: Array, table: Array, groups: Array) -> int:
    """Move the distinct keys to the front, and return how many. Without room for groups, stop at a repeat with -1."""
    count = 0
    for pile in range(len(starts) - 1):
        first, size = count, starts[pile + 1] - starts[pile]
        bits = min(highest_bit(size + 1) + 3, highest_bit(len(table)))
        table[: 1 << bits] = -1
        for row in range(np.uint64(starts[pile]), np.uint64(starts[pile + 1])):
            key = keys[row]
            slot = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(64 - bits)
            while table[slot] >= 0 and keys[np.uint64(first + table[slot])] != key:
                slot = slot + np.uint64(1) & np.uint64((1 << bits) - 1)
            if table[slot] < 0:
                table[slot], keys[np.uint64(count)] = count - first, key
                count += 1
            elif not len(groups):
                return -1
            if len(groups):
                groups[row] = first + table[slot]
    return count


def grouped(u: Array, v: Array, values: Array, n: int) -> tuple[Array, Array, Array] | None:
    """If a pair repeats: the distinct pairs as ``u << 32 | v``, and in a new order each row's place there and value."""
    u, v, shift = read_only(u), read_only(v), (n // min(_MOST_PILES, len(u) // _PILE_ROWS + 1)).bit_length()
    starts, keys = np.zeros((n >> shift) + 2, np.int64), np.empty(len(u), np.int64)
    _count(u, shift, starts)
    table = np.empty(2 << max(17, int(starts.max()).bit_length()), np.int32)
    _deal(u, v, None, shift, (starts := starts.cumsum()).copy(), keys)
    if _number(keys, starts, table, keys[:0]) >= 0:
        return None
    groups, words = np.empty_like(keys), read_only(np.ascontiguousarray(values).view(f"u{values.itemsize}"))
    _deal(u, None, words, shift, starts.copy(), dealt := np.empty_like(words))
    return keys[: _number(keys, starts, table, groups)], groups, dealt.view(values.dtype)
