"""Equal rows merge at level 0 under every method, so an engine need only see one of each."""

from functools import lru_cache
from typing import Any

import numpy as np

from .arrays import NO_MERGES, Array, Edges, Merges
from .intrinsics import prefetch
from .jit import helper, kernel
from .runtime import Runtime, spans

_CELLS_PER_PIECE = 2**19
_AHEAD = 16


@lru_cache(8)
def _factors(width: int) -> Array:
    """An odd multiplier for each column."""
    return np.random.default_rng(0).integers(2**64, size=width, dtype=np.uint64) | np.uint64(1)


@helper
def _word(words: Array, row: int, column: int, minus_zero: int) -> Any:
    word = np.uint64(words[row, column])
    return np.uint64(0) if word == minus_zero else word


@kernel
def _hash_rows(words: Array, minus_zero: int, factors: Array, hashes: Array) -> None:
    for row in range(len(words)):
        total = np.uint64(0)
        for column in range(len(factors)):
            word = _word(words, row, column, minus_zero)
            total += (word ^ word >> np.uint64(32)) * factors[column]  # a round float has only high bits
        hashes[row] = (total ^ total >> np.uint64(29)) * factors[0] >> np.uint64(32)


@kernel
def _find_copies(words: Array, minus_zero: int, hashes: Array, table: Array, copies: Array, originals: Array) -> int:
    """List each row that equals an earlier one, with the first of those. The table holds (hash, row + 1) or 0."""
    count, last = 0, len(table) - 1
    for row in range(len(words)):
        prefetch(table, hashes[min(row + _AHEAD, len(words) - 1)] & last)
        code = np.int64(hashes[row])
        place = code & last
        while table[place]:
            if table[place] >> 31 == code:
                other, equal = (table[place] & 0x7FFFFFFF) - 1, True
                for column in range(words.shape[1]):
                    equal &= _word(words, row, column, minus_zero) == _word(words, other, column, minus_zero)
                if equal:
                    copies[count], originals[count] = row, other
                    count += 1
                    break
            place = (place + 1) & last
        else:
            table[place] = code << 31 | row + 1
    return count


def merge_duplicates(rows: Array, rank: Array, runtime: Runtime) -> tuple[Merges, Array]:
    """The merges of each copy with the lowest-ranked row equal to it, and the objects that remain, in order.

    Examples
    --------
    >>> rows = np.array([[0.0, 1], [2, 3], [-0.0, 1]])
    >>> merges, objects = merge_duplicates(rows, np.array([2, 1, 0]), Runtime())
    >>> merges.a.tolist(), merges.b.tolist(), objects.tolist()
    ([2], [0], [1, 2])
    """
    n, width = rows.shape
    words = np.ascontiguousarray(rows).view(f"u{rows.itemsize}")
    words.flags.writeable = False  # one compiled version then serves read-only rows too
    minus_zero = np.uint64(1 << 8 * rows.itemsize - 1 if rows.dtype.kind == "f" else 0)
    factors = _factors(width)
    hashes = np.empty(n, np.uint32)
    pieces = spans(n, _CELLS_PER_PIECE / width)
    runtime.map(lambda piece: _hash_rows(words[piece], minus_zero, factors, hashes[piece]), pieces, "Finding copies")
    table = np.zeros(1 << (3 * n // 2).bit_length(), np.int64)
    copies, originals = np.empty((2, n), np.int32)
    count = _find_copies(words, minus_zero, hashes, table, copies, originals)
    objects = np.arange(n, dtype=np.int32)
    if not count:
        return NO_MERGES, objects
    copies, originals = copies[:count], originals[:count]
    group = objects.copy()
    group[copies] = originals
    lowest = rank.copy()
    np.minimum.at(lowest, originals, rank[copies])
    leads = lowest[group] == rank
    leader = np.empty(n, np.int32)
    leader[group[leads]] = objects[leads]
    return Merges.uncontested(Edges(leader[group[~leads]], objects[~leads], np.zeros(count))), objects[leads]
