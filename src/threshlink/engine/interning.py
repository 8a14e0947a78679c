"""Look names up in a hash table, and add those that are new.

The store is a row of records: one word with a name's position above its size, then its bytes in whole words. A slot
holds a 31-bit hash above the place of a record, or -1. Names are compared in full, so hashes decide nothing.
A name is given by its first byte and its size in a text that has a spare word at its end.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from .arrays import Array
from .intrinsics import address, prefetch
from .jit import bare_kernel, helper

#: How many names ahead a record is fetched from memory. Its slot is fetched twice as far ahead.
_AHEAD = 32
LOW_HALF = 2**32 - 1
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@intrinsic
def _eight_bytes(context: Any, text: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pointer = builder.bitcast(address(context, builder, text, *arguments), ir.IntType(64).as_pointer())
        return builder.load(pointer, align=1)

    return types.int64(text, types.intp), emit


@helper
def _word(text: Array, at: int, end: int) -> int:
    """Up to eight bytes of a name, filled up with zeros."""
    word = _eight_bytes(text, at)
    return word if end - at >= 8 else word & ((1 << 8 * (end - at)) - 1)


@bare_kernel
def hash_names(text: Array, starts: Array, sizes: Array, hashes: Array) -> None:
    for name in range(len(starts)):
        start, end = starts[name], starts[name] + sizes[name]
        mixed = np.uint64(sizes[name])
        for at in range(start, end, 8):
            mixed = (mixed ^ np.uint64(_word(text, at, end))) * _MIXER
            mixed ^= mixed >> np.uint64(32)
        hashes[name] = mixed * _MIXER >> np.uint64(33)


@helper
def _probe(slots: Array, slot: int, hashed: int) -> int:
    """The first slot from this one on that is free or has the hash."""
    slot &= len(slots) - 1
    while slots[np.uint64(slot)] >= 0 and slots[np.uint64(slot)] >> 32 != hashed:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@helper
def _holds(store: Array, record: int, text: Array, start: int, end: int) -> bool:
    if store[np.uint64(record)] & LOW_HALF != end - start:
        return False
    differences = 0
    for at in range(start, end, 8):
        record += 1
        differences |= store[np.uint64(record)] ^ _word(text, at, end)
    return differences == 0


@bare_kernel
def intern(
    text: Array, starts: Array, sizes: Array, hashes: Array, slots: Array, store: Array, tally: Array, positions: Array
) -> None:
    """Fill in each name's position. ``tally`` counts the names and the words in use, and there is room for more."""
    count, used = tally[0], tally[1]
    for name in range(len(starts)):
        if name + 2 * _AHEAD < len(starts):
            prefetch(slots, hashes[name + 2 * _AHEAD] & (len(slots) - 1))
            entry = slots[_probe(slots, hashes[name + _AHEAD], hashes[name + _AHEAD])]
            if entry >= 0:
                prefetch(store, entry & LOW_HALF)
                prefetch(store, (entry & LOW_HALF) + (sizes[name + _AHEAD] + 7 >> 3))
        start, end, hashed = starts[name], starts[name] + sizes[name], hashes[name]
        slot = _probe(slots, hashed, hashed)
        while slots[slot] >= 0 and not _holds(store, slots[slot] & LOW_HALF, text, start, end):
            slot = _probe(slots, slot + 1, hashed)
        if slots[slot] < 0:
            slots[slot], store[used] = hashed << 32 | used, count << 32 | end - start
            count, used = count + 1, used + 1
            for at in range(start, end, 8):
                store[used], used = _word(text, at, end), used + 1
        positions[name] = store[slots[slot] & LOW_HALF] >> 32
    tally[0], tally[1] = count, used


@bare_kernel
def move_entries(old: Array, slots: Array) -> None:
    for entry in old:
        if entry >= 0:
            slots[_probe(slots, entry >> 32, -1)] = entry


@bare_kernel
def locate_records(store: Array, record: int, starts: Array, sizes: Array) -> None:
    """Fill in the first byte in the store and the size of each name from a record on."""
    for name in range(len(starts)):
        starts[name], sizes[name] = 8 * (record + 1), store[record] & LOW_HALF
        record += 1 + (sizes[name] + 7 >> 3)


@bare_kernel
def join_cells(text: Array, starts: Array, sizes: Array, mark: int, joined: Array) -> None:
    """Write one after the other, each followed by the mark."""
    done = np.uint64(0)
    for cell in range(len(starts)):
        for at in range(starts[cell], starts[cell] + sizes[cell]):
            joined[done], done = text[np.uint64(at)], done + np.uint64(1)
        joined[done], done = mark, done + np.uint64(1)
