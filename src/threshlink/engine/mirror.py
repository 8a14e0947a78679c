"""The two triangles of a square matrix: whether they agree, and how to read just one if they nearly do."""

from collections.abc import Callable

import numpy as np

from .arrays import Array, is_rounding
from .intrinsics import greater, prefetch
from .jit import bare_kernel, helper
from .runtime import Runtime, spans
from .source import Source
from .stored import Stored

_PATCH = 128
_is_rounding = helper(is_rounding)


@bare_kernel
def _widest_gap(
    values: Array, offsets: Array, start: int, stop: int, share: float, noise: float, patch: Array
) -> float:
    """Between some rows and their columns, left of the diagonal's end: ``inf`` for NaN or for more than rounding."""
    widest = 0.0
    for first in range(0, stop, _PATCH):
        count = min(_PATCH, stop - first)
        for c in range(count):
            source = values[offsets[first + c] + start :]
            ahead = offsets[min(first + c + 4, stop - 1)] + start
            for r in range(0, stop - start, 8):
                prefetch(values, ahead + r)
            for r in range(stop - start):
                patch[c, r] = source[r]
        for r in range(stop - start):
            source, differ = values[offsets[start + r] + first :], False
            ahead = offsets[min(start + r + 4, stop - 1)] + first
            for c in range(0, count, 8):
                prefetch(values, ahead + c)
            mirror, length = patch[_PATCH], min(count, start + r - first)
            for c in range(length):
                mirror[c] = patch[c, r]
            for c in range(length):
                differ |= source[c] != mirror[c]
            if differ:
                wrong = 0 if share else 1
                for c in range(length):
                    one, other = np.float64(source[c]), np.float64(mirror[c])
                    gap = abs(one - other)
                    wrong += (one != other) & ~_is_rounding(one, other, share, noise)
                    widest = greater(widest, gap if gap > 0 else 0.0)
                if wrong:
                    return np.inf
    return widest


def gaps(square: Stored, share: float, noise: float, runtime: Runtime) -> Array | None:
    """For each row, a bound on the gaps left of the diagonal; or None if one is more than `is_rounding` allows."""

    def work(rows: slice) -> float:
        patch = np.empty(
            (_PATCH + 1, _PATCH + 8), square.values.dtype
        )  # padded, so that a column spreads over the cache
        return _widest_gap(square.values, square.offsets, rows.start, rows.stop, share, noise, patch)

    bands, result = spans(square.n, _PATCH)[::-1], np.empty(square.n)
    for rows, widest in zip(bands, runtime.each(work, bands, "Checking symmetry"), strict=True):
        if widest == np.inf:
            return None
        result[rows] = widest
    return result


class NearlySymmetric(Stored):
    """A pair's level is the higher of its two, so either triangle gives estimates."""

    is_exact = False

    def __init__(self, square: Stored, gaps: Array, sharper: Callable[[], Source]) -> None:
        vars(self).update(vars(square), slack=2 * gaps, sharper=sharper)

    def exact(self, u: Array, v: Array, estimates: Array) -> Array:
        one, other = (self.values[self.offsets[a] + b].astype(np.float64) * self.sign for a, b in ((u, v), (v, u)))
        return np.maximum(one, other)
