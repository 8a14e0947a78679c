"""Look names up in a hash table, and add those that are new.

The store is a row of records: a name's position, its length, and its bytes in whole words. A slot holds a 31-bit hash
above the place of a record, or -1. Names are compared in full, so hashes decide nothing.
"""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from .arrays import Array
from .warmup import stay_plain

_STEPS_PER_NAME = 20
#: How many names ahead a record is fetched from memory. Its slot is fetched twice as far ahead.
_AHEAD = 24
_LOW_HALF = 2**32 - 1
_ONE, _ALL = np.uint64(1), np.uint64(2**64 - 1)


def _fetch(array: Array, index: int) -> None:
    """Compiled, this is a prefetch."""


def _intern(
    tags: Array, starts: Array, sizes: Array, text: Array, slots: Array, store: Array, used: int, count: int
) -> tuple[Array, Array, int]:
    positions, news = np.empty(len(tags), np.int32), np.empty(len(tags), np.int64)
    mask, known = len(slots) - 1, count
    for at in range(len(tags)):
        if at + 2 * _AHEAD < len(tags):
            _fetch(slots, tags[at + 2 * _AHEAD] & mask)
            slot = tags[at + _AHEAD] & mask
            while slots[slot] >= 0 and slots[slot] >> 32 != tags[at + _AHEAD]:
                slot = (slot + 1) & mask
            record = slots[slot] & _LOW_HALF
            _fetch(store, record)
            _fetch(store, record + 3)  # it may reach into the next cache line
        # Write the name as the next record, which stays only if no other equals it.
        words, source, shift = (sizes[at] + 7) >> 3, starts[at] >> 3, np.uint64(8 * (starts[at] & 7))
        store[used], store[used + 1] = count, sizes[at]
        for word in range(words):
            high = text[source + word + 1] << (np.uint64(63) - shift) << _ONE
            store[used + 2 + word] = text[source + word] >> shift | high
        store[used + 1 + words] &= _ALL >> np.uint64(8 * (-sizes[at] & 7))
        slot = tags[at] & mask
        while slots[slot] >= 0:
            if slots[slot] >> 32 == tags[at]:
                record, word = slots[slot] & _LOW_HALF, 1
                while word < words + 2 and store[record + word] == store[used + word]:
                    word += 1
                if word == words + 2:
                    break
            slot = (slot + 1) & mask
        if slots[slot] < 0:
            slots[slot], news[count - known] = tags[at] << 32 | used, at
            used, count = used + words + 2, count + 1
        positions[at] = store[slots[slot] & _LOW_HALF]
    return positions, news[: count - known], used


@functools.cache
def _compiled() -> Callable[..., Any]:
    from numba.extending import overload

    from .intrinsics import prefetch
    from .jit import kernel

    overload(_fetch, strict=False, inline="always")(lambda array, index: lambda array, index: prefetch(array, index))
    return kernel(_intern)


def intern(tags: Array, *arguments: Any) -> tuple[Array, Array, int]:
    """Find names by their hashes, and by their first bytes and sizes in a text that has a spare word at its end.

    Returns their positions, the indices of the new ones, and how many words of the store are now used.
    The slots and the store must have room for all the names.
    """
    return (_intern if stay_plain(_STEPS_PER_NAME * len(tags)) else _compiled())(tags, *arguments)
