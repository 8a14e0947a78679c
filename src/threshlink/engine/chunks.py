"""A matrix held as a Dask array, which the passes read chunk by chunk, wherever Dask has or makes the chunks."""

import math
from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import dask
import numpy as np

from .arrays import Array, inverse, row_offsets
from .runtime import Runtime, Then
from .source import Blocks, Job, Tile, Work, as_tile, float_for

#: Turns the values between rows and columns, and their mirror image if there is one, into checked float64 levels.
Levels = Callable[[Array, Array | None, Array, Array], Array]
_CHUNK_VALUES = 2**24
#: What reading a value takes: in a chunk, and in a block that Dask gathers from a condensed or a square matrix.
_CHUNK_BYTES, _GATHERED_BYTES = 40, {1: 96, 2: 32}


class Chunk(NamedTuple):
    """A job whose rows are those from ``first`` on, in any order. On a worker it carries their levels."""

    rows: Array
    start: int
    stop: int
    first: int
    levels: Array | None = None


def _with_levels(levels_of: Levels, work: Callable[[Chunk], Any], chunk: Chunk, given: tuple[Array, ...]) -> Any:
    rows, columns = np.sort(chunk.rows), np.arange(chunk.start, chunk.stop)
    values, mirror = (np.asarray(given[0]), np.asarray(given[1]).T if len(given) > 1 else None)
    if values.ndim == 1:
        above = columns > rows[:, None]
        values, condensed = np.zeros(above.shape, values.dtype), values
        values[above] = condensed
    levels = np.ascontiguousarray(levels_of(values, mirror, rows, columns))
    return work(chunk._replace(levels=levels))


class Chunked(Blocks):
    """`block` gathers from every chunk that it touches, so passes use `jobs`, which are the chunks themselves."""

    is_computed = is_dear = False
    height, width, tiles_per_job = 2048, 2048, 1

    def __init__(self, n: int, between: Callable[[Array, Array], Array], matrix: Any, levels_of: Levels) -> None:
        super().__init__(n, between)
        self._levels_of, self.dtype = levels_of, float_for(matrix.dtype)
        if matrix.ndim == 2:
            side = max(matrix.chunksize) if max(matrix.chunksize) ** 2 <= 2 * _CHUNK_VALUES else int(_CHUNK_VALUES**0.5)
            # Filtering can leave empty chunks, and a chunk is known here by where it starts.
            if matrix.chunks[0] != matrix.chunks[1] or matrix.chunksize[0] != side or 0 in matrix.chunks[0]:
                matrix = matrix.rechunk(side)
            self._cuts = np.cumsum([0, *matrix.chunks[0]]).tolist()
        else:
            starts = row_offsets(n) + np.arange(1, n + 1)
            cuts = np.unique(starts.searchsorted(np.arange(0, starts[-1], min(matrix.chunksize[0], _CHUNK_VALUES))))
            self._cuts = [*cuts[cuts < n - 1].tolist(), n - 1]
            matrix = matrix.rechunk((tuple(np.diff(starts[self._cuts]).tolist()),))
        self._pieces = matrix.to_delayed()
        gathered = min(n * n, self.height * self.width) * _GATHERED_BYTES[matrix.ndim]
        self.chunk_bytes = max(math.prod(matrix.chunksize) * _CHUNK_BYTES, gathered)

    def __getstate__(self) -> dict[str, Any]:
        return {"n": self.n, "dtype": self.dtype}  # a worker is given its chunks

    def jobs(self, order: Array | None = None) -> list[Any]:
        place, bands = np.arange(self.n) if order is None else inverse(order), list(pairwise(self._cuts))
        return [
            Chunk(first + np.argsort(place[first:last]).astype(np.int32), start, stop, first)
            for band, (first, last) in enumerate(bands)
            for start, stop in (bands[band:] if self._pieces.ndim == 2 else [(first, self.n)])
        ]

    def tiles(self, job: Any) -> Iterator[Tile]:
        tile = as_tile(job.levels, job.rows, job.start)
        yield tile._replace(offsets=tile.offsets[job.rows - job.first])

    def _inputs(self, chunk: Chunk) -> Any:
        row, column = self._cuts.index(chunk.first), self._cuts.index(chunk.start)
        pieces = self._pieces
        return dask.delayed(tuple)([pieces[row]] if pieces.ndim == 1 else [pieces[row, column], pieces[column, row]])

    def each(self, work: Work, jobs: list[Job], label: str, runtime: Runtime, then: Then = None) -> Iterator[Any]:
        if not isinstance(jobs[0], Chunk):  # these ask for blocks, which Dask computes
            return runtime.each_then(work, then, jobs, label)
        on_chunk = partial(_with_levels, self._levels_of, work)
        if runtime.workers:
            return runtime.each_from(runtime.workers.each(on_chunk, jobs, self._inputs), then, jobs, label)
        return runtime.each_then(lambda job: on_chunk(job, self._inputs(job).compute()), then, jobs, label)
