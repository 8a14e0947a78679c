"""A matrix in memory or mapped from a file, read where it lies."""

from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np

from .arrays import Array, row_offsets
from .intrinsics import prefetch
from .jit import bare_kernel, helper
from .source import Job, Source, Tile, check, float_for, read_only

_PATCH = 128
_AHEAD = 48
_CACHED_VALUES = 2**19
_condensed_offsets = lru_cache(maxsize=4)(row_offsets)


@helper
def place_of(ascending: Array, value: int) -> int:
    """The first place that holds the value or more."""
    low, high = 0, len(ascending)
    while low < high:
        middle = (low + high) >> 1
        low, high = (middle + 1, high) if ascending[middle] < value else (low, middle)
    return low


@helper
def _put(out: Array, places: Array | None, at: int, other: int, level: float) -> None:
    out[np.uint64(at) if places is None else np.uint64(places[np.uint64(other)])] = level


@helper
def read_row(matrix: Any, member: int, others: Array, places: Array | None, out: Array) -> None:
    """Write the levels from an object to others in ascending order: one after the other, or each at its place."""
    values, offsets, sign, square = matrix
    split, offset = place_of(others, member), offsets[member]
    after = split + (split < len(others) and others[split] == member)
    if square:
        for at in range(split):
            _put(out, places, at, others[at], sign * values[np.uint64(offset + others[at])])
    else:  # down a column, every value is in another cache line
        ahead = others[_AHEAD:split] if len(values) > _CACHED_VALUES else others[:0]
        for at in range(len(ahead)):
            prefetch(values, offsets[np.uint64(ahead[at])] + member)
            _put(out, places, at, others[at], sign * values[np.uint64(offsets[np.uint64(others[at])] + member)])
        for at in range(np.uint64(len(ahead)), np.uint64(split)):
            _put(out, places, at, others[at], sign * values[np.uint64(offsets[np.uint64(others[at])] + member)])
    for at in range(np.uint64(after), np.uint64(len(others))):
        _put(out, places, at, others[at], sign * values[np.uint64(offset + others[at])])


@helper
def first_unusable(levels: Array, top: float) -> int:
    """The place of the first level that is NaN, ``-inf`` or above the top, or -1."""
    count = 0
    for at in range(len(levels)):
        count += not (levels[at] > -np.inf) & (levels[at] <= top)
    for at in range(len(levels) if count else 0):
        if not -np.inf < levels[at] <= top:
            return at
    return -1


@bare_kernel
def _gather(
    values: Array, offsets: Array, sign: float, square: bool, rows: Array, columns: Array, out: Array
) -> tuple[int, int]:
    """Patch by patch, so that the lines read down a column are used again while they are cached."""
    for start in range(0, len(columns), _PATCH):
        patch = columns[start : start + _PATCH]
        for r in range(len(rows)):
            row, target = rows[r], out[r, start:]
            offset, usable = offsets[row], True
            # Along a row the line for a later row is due; down a column, the next line.
            later = offsets[rows[min(r + 4, len(rows) - 1)]] - offset
            for c in range(len(patch)):
                column = patch[c]
                if square or column > row:
                    at = offset + column
                    prefetch(values, at + later)
                else:
                    at = offsets[np.uint64(column)] + row
                    prefetch(values, at + 8)
                target[c] = level = np.inf if column == row else sign * values[np.uint64(at)]
                usable &= level > -np.inf
            if not usable:
                for c in range(len(patch)):
                    if not target[c] > -np.inf:
                        return rows[r], patch[c]
    return -1, -1


class Stored(Source):
    """A condensed matrix, or a square one with contiguous rows, whose values times ``sign`` are levels."""

    is_computed = False
    #: A few milliseconds of reading.
    JOB_VALUES = 3_000_000

    def __init__(self, matrix: Array, sign: float = 1.0, n: int | None = None, band: slice | None = None) -> None:
        """With ``band``, the condensed matrix holds only those rows, and serves only for passes."""
        self._band = band
        self.n = len(matrix) if n is None else n
        self.sign, self.square = sign, matrix.ndim == 2
        if self.square:
            step = matrix.strides[0] // matrix.itemsize
            self.offsets = np.arange(self.n) * step
            if not matrix.flags.c_contiguous:
                matrix = np.lib.stride_tricks.as_strided(matrix, [(self.n - 1) * step + self.n], [matrix.itemsize])
            matrix = matrix.reshape(-1)
        else:
            self.offsets = _condensed_offsets(self.n)
            if band:
                self.offsets = self.offsets - (self.offsets[band.start] + band.start + 1)
        self.values = read_only(matrix)
        #: What `read_row` takes.
        self.matrix = self.values, self.offsets, sign, self.square
        self.dtype = float_for(matrix.dtype)

    def block(self, rows: Array, columns: Array) -> Array:
        out = np.empty((len(rows), len(columns)))
        check(_gather(self.values, self.offsets, self.sign, self.square, rows, columns, out))
        return out

    def tiles(self, job: Job) -> Iterator[Tile]:
        yield Tile(self.values, self.offsets[job.rows], *job, self.sign, self.top)

    def jobs(self, order: Array | None = None) -> list[Job]:
        rows = np.arange(self.n, dtype=np.int32) if order is None else order
        rows = rows[self._band] if self._band else rows
        return [Job(rows[part], 0, self.n) for part in self.split(self.n - rows)]

    @staticmethod
    def split(lengths: Array) -> list[slice]:
        """Runs of rows with about equally many values."""
        done = np.cumsum(lengths, dtype=np.int64)
        count = max(done[-1] // Stored.JOB_VALUES, 4 if done[-1] > Stored.JOB_VALUES else 1)
        cuts = np.unique(np.append(done.searchsorted(np.arange(count) * (done[-1] / count)), len(lengths))).tolist()
        return list(map(slice, cuts[:-1], cuts[1:], strict=True))
