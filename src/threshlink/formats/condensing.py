"""Fill a condensed matrix from the rows of a square or a triangle as they are read, in half a square's memory."""

from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ..engine.arrays import Array, row_offsets
from ..engine.runtime import Runtime
from ..errors import InputError
from ..inputs import Distances, Graph
from ..inputs.symmetry import reconcile
from .meaning import Evidence, Meaning
from .objects import names_for
from .request import FOR_PAIRS, Found, Request

_BLOCK_CELLS = 500_000


class Grid(NamedTuple):
    """A matrix as a file lays it out."""

    n: int
    names: list[str] | None
    #: For each object in turn: the column of its first value, and its values.
    rows: Iterable[tuple[int, Array]]
    #: The column of each object, if they are not in the order of the rows.
    order: Array | None = None


def read_grid(grid: Grid, request: Request, kind: str, meaning: Meaning | None = None) -> Found:
    """A ``meaning`` comes from a format that defines one, in which a missing value is an absent pair."""
    request.allow("a matrix", *FOR_PAIRS, "objects")
    blocks = _blocks(grid)
    first = next(blocks)
    absent = None if meaning is None else -np.inf if meaning.similarity else np.inf
    meaning = meaning or meaning_of(first, request)
    matrix = _Condensed(grid.n, names_for(request, grid.names, grid.n), meaning.similarity, request.symmetrize)
    for block in chain([first], blocks):
        matrix.add(block)
    data = matrix.finish(absent)
    return Found(data, kind.format(shape=matrix.shape), [meaning.note])


def meaning_of(block: Array, request: Request) -> Meaning:
    """Judged by the first rows of a square."""
    evidence = Evidence()
    evidence.add(block.diagonal(), block[~np.eye(*block.shape, dtype=np.bool_)])
    return evidence.meaning(request.similarity)


def _blocks(grid: Grid) -> Iterator[Array]:
    """Some rows of the square at a time, with NaN where the file has no value."""
    rows = iter(grid.rows)
    while some := list(islice(rows, max(16, _BLOCK_CELLS // grid.n))):
        block = np.empty((len(some), grid.n))
        for row, (start, values) in zip(block, some, strict=True):
            row[:start] = row[start + len(values) :] = np.nan
            row[start : start + len(values)] = values
        yield block if grid.order is None else block[:, grid.order]


class _Condensed:
    """A value above the diagonal is stored, and its twin below is compared with it when that row comes."""

    def __init__(self, n: int, names: list[str] | None, similarity: bool, rule: str | None) -> None:
        self._objects = Graph([], [], [], n, names, similarity, rule)  # checks the names, and words the messages
        self._rule, self._done = rule, 0
        # The system would promise the memory, and end the process once it is used.
        if (size := 4 * n * (n - 1)) > 10**9 and size > 2 * Runtime().memory:
            raise InputError(
                f"a matrix of {n:,} objects takes {size / 1e9:,.1f}GB, which is more than is free; "
                "save it as .npy, which stays on disk, or as a list of the near pairs"
            )
        self._values, self._offsets = np.empty(n * (n - 1) // 2), row_offsets(n)
        #: For the upper and the lower side: whether it has any value, and the first pair that it has none for.
        self._filled = [False, False]
        self._gaps: list[tuple[int, int] | None] = [None, None]

    def add(self, block: Array) -> None:
        start, end = self._done, self._done + len(block)
        for row, values in enumerate(block, start):
            self._values[self._offsets[row] + row + 1 : self._offsets[row] + len(values)] = values[row + 1 :]
        rows = np.arange(start, end)
        if start:
            runs = sliding_window_view(self._values, len(block), writeable=True)
            self._settle(runs, self._offsets[:start] + start, block[:, :start].T, np.arange(start)[:, None], rows)
        a, b = np.triu_indices(len(block), 1)
        self._settle(self._values, self._offsets[rows[a]] + rows[b], block[b, rows[a]], rows[a], rows[b])
        self._done = end

    def _settle(self, store: Array, places: Array, lower: Array, a: Array, b: Array) -> None:
        upper = store[places]
        if (upper == lower).all():
            self._filled = [filled or upper.size > 0 for filled in self._filled]
            return
        for side, gaps in enumerate(missing := (np.isnan(upper), np.isnan(lower))):
            self._filled[side] = self._filled[side] or not gaps.all()
            if self._gaps[side] is None and gaps.any():
                at = np.unravel_index(gaps.argmax(), gaps.shape)
                self._gaps[side] = np.broadcast_to(a, gaps.shape)[at], np.broadcast_to(b, gaps.shape)[at]
        if not self._filled[0]:
            store[places] = lower
        elif self._filled[1]:
            upper, lower = np.where(missing[0], lower, upper), np.where(missing[1], upper, lower)
            store[places] = reconcile(self._objects, upper, lower, self._rule, a, b)

    @property
    def shape(self) -> str:
        upper, lower = self._filled
        return "a square matrix" if upper == lower else "an upper triangle" if upper else "a lower triangle"

    def finish(self, absent: Any) -> Distances:
        objects = self._objects
        for side, gap in enumerate(self._gaps):
            if gap is not None and absent is None and (self._filled[side] or not any(self._filled)):
                row, column = map(objects.name, gap[::-1] if side else gap)
                raise InputError(
                    f"row {row!r}, column {column!r}: the value is missing; "
                    f"write {'-inf' if objects.similarity else 'inf'} for a pair that is never linked"
                )
        if absent is not None:
            self._values[np.isnan(self._values)] = absent
        return Distances(self._values, objects.names, objects.similarity)
