"""Each object's farthest fellow, from tiles of levels."""

from collections.abc import Callable

import numpy as np

from .arrays import Array
from .runtime import Runtime, spans

LABEL = "Measuring clusters"
#: A tile stays in the cache, and a strip of them is worth a thread's while.
_SIDE, _STRIP = 512, 8


def farthest_by_tiles(levels_of: Callable[[Array, Array], Array], members: Array, runtime: Runtime) -> Array:
    """For each member, its greatest level with another, given a function that makes blocks of levels."""
    n = len(members)
    sides = spans(n, _SIDE)
    strips = [(rows, sides[at:][some]) for at, rows in enumerate(sides) for some in spans(len(sides) - at, _STRIP)]

    def measure(strip: tuple[slice, list[slice]]) -> list[tuple[slice, Array]]:
        rows, found = strip[0], []
        for columns in strip[1]:
            levels = levels_of(members[rows], members[columns])
            if rows == columns:
                np.fill_diagonal(levels, -np.inf)
            found += [(rows, levels.max(axis=1)), (columns, levels.max(axis=0))]
        return found

    farthest = np.full(n, -np.inf)
    for found in runtime.each(measure, strips, LABEL):
        for side, levels in found:
            np.maximum(farthest[side], levels, out=farthest[side])
    return farthest
