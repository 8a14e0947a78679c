"""The complete-linkage levels between clusters, as a source of tiles in their own right."""

import threading
from collections import deque
from collections.abc import Iterator
from functools import partial

import numpy as np

from . import maxima
from .arrays import Array, row_offsets
from .jit import bare_kernel
from .runtime import Runtime, spans
from .source import Derived, Job, Selection, Source, Tile, as_tile, read_only
from .stored import Stored

_PAIRS = 2**17
#: A square that takes at most so many nanoseconds is copied whole, or without starting threads.
_ONE_BLOCK, _ONE_THREAD = 450_000, 3_000_000
_PARTIAL_VALUES = 2**19


@bare_kernel
def _member_pairs(
    members: Array,
    starts: Array,
    pairs: tuple[Array, Array, Array],
    known: tuple[Array, ...],
    cursor: Array,
    out: Array,
) -> int:
    """List the pairs of members of some pairs of clusters, from the cursor on, while a row of them fits in ``out``.

    Where estimates between the members are known, leave out those that surely lie below that of their clusters.
    """
    u, v, floors = pairs
    values, offsets, slack = known
    count = 0
    for edge in range(cursor[0], len(u)):
        first, others = starts[u[edge]], members[starts[v[edge]] : starts[v[edge] + 1]]
        for at in range(first + cursor[1], starts[u[edge] + 1]):
            if count + len(others) > out.shape[1]:
                cursor[0], cursor[1] = edge, at - first
                return count
            a = members[at]
            for b in others:
                out[0, count], out[1, count], out[2, count] = edge, a, b
                count += len(slack) == 0 or values[offsets[min(a, b)] + max(a, b)] + slack[a] + slack[b] >= floors[edge]
        cursor[1] = 0
    cursor[0] = len(u)
    return count


class Contracted(Derived):
    """The clusters ``0 .. n - 1`` of a parent's objects. The label ``n`` drops an object.

    Clusters must be numbered in the order of their first members. A computed parent is rearranged cluster by cluster,
    so that its tiles contract to whole tiles. Of any other, a cluster's rows show only the pairs above the diagonal,
    and `store` must join both sides.
    """

    is_computed = False

    def __init__(self, parent: Source, labels: Array, n: int) -> None:
        self._given = parent, labels
        sizes = np.bincount(labels, minlength=n + 1)[:n]
        self._starts = np.append(0, np.cumsum(sizes))
        self._by_label = np.argsort(labels, kind="stable").astype(np.int32)
        members = self._by_label[: self._starts[-1]]
        if parent.is_computed:
            parent, labels = Selection(parent, members), labels[members]
            members = np.arange(len(members), dtype=np.int32)
        super().__init__(n, parent)
        self._members, self._labels = members, labels
        if parent.slack is not None:
            self.slack = np.maximum.reduceat(parent.slack[members], self._starts[:-1])

    @classmethod
    def of(cls, source: Source, labels: Array, n: int) -> Contracted:
        """Contract a source, or what it is contracted from if it is not stored."""
        if isinstance(source, Contracted):
            source, earlier = source._given
            labels = np.append(labels, np.int32(n))[earlier]
        return cls(source, labels, n)

    def _members_of(self, clusters: Array) -> tuple[Array, Array]:
        """The members of some clusters, and for each the place of its cluster among those."""
        sizes = self._starts[clusters + 1] - self._starts[clusters]
        place = np.repeat(np.arange(len(clusters)), sizes)
        return self._members[(self._starts[clusters + 1] - np.cumsum(sizes))[place] + np.arange(len(place))], place

    def block(self, rows: Array, columns: Array) -> Array:
        (rows_in, row_place), (columns_in, column_place) = self._members_of(rows), self._members_of(columns)
        out = np.full((len(rows), len(columns)), -np.inf, self.dtype)
        height, far = min(len(rows_in), self.height), np.empty(maxima.STRIP)
        for part in spans(len(rows_in), height):
            for strip in spans(len(columns_in), self.height * self.width // height):
                block = self.parent.block(rows_in[part], columns_in[strip])
                labels = np.concatenate([row_place[part], column_place[strip]], dtype=np.int32)
                tile = as_tile(block, np.arange(len(block), dtype=np.int32), len(block))
                maxima.reduce_tile(tile, labels, labels, 0, 0, far, out)
        return out

    def jobs(self, order: Array | None = None) -> list[Job]:
        clusters, firsts = np.arange(self.n, dtype=np.int32), self._starts[:-1]
        if not self.parent.is_computed:
            read = np.add.reduceat(self.parent.n - self._members, firsts, dtype=np.int64)
            runs = Stored.split(np.maximum(read, self.n * (Stored.JOB_VALUES // _PARTIAL_VALUES)))
            return [Job(clusters[run], 0, self.n) for run in runs]

        def cuts(start: int, step: int) -> list[tuple[int, int]]:
            """Runs of clusters with at most ``step`` members, or of one cluster."""
            runs = []
            while start < self.n:
                stop = max(start + 1, int(self._starts.searchsorted(self._starts[start] + step, "right")) - 1)
                runs.append((start, stop))
                start = stop
            return runs

        step = self.width * self.tiles_per_job
        return [Job(clusters[low:high], *run) for low, high in cuts(0, self.height) for run in cuts(low, step)]

    def _maxima(self, job: Job) -> Array:
        """The maxima that the rows of a run of clusters show. A last column takes the dropped objects."""
        rows = self._members[self._starts[job.rows[0]] : self._starts[job.rows[-1] + 1]]
        columns = self._starts[[job.start, job.stop]].tolist() if self.parent.is_computed else (0, self.parent.n)
        out, far = np.full((len(job.rows), job.stop - job.start + 1), -np.inf, self.dtype), np.empty(maxima.STRIP)
        for tile in self.parent.tiles(Job(rows, *columns)):
            maxima.reduce_tile(tile, self._labels, self._labels, int(job.rows[0]), job.start, far, out)
        return out

    def tiles(self, job: Job) -> Iterator[Tile]:
        yield as_tile(self._maxima(job), job.rows, job.start)._replace(stop=job.stop)

    def exact(self, u: Array, v: Array, estimates: Array) -> Array:
        parent = self.parent
        if isinstance(parent, StoredEstimates):
            known = parent.values, parent.offsets, parent.slack
        else:
            known = read_only(np.empty(0, self.dtype)), np.empty(0, np.int64), np.empty(0)
        levels, cursor = np.full(len(u), -np.inf), np.zeros(2, np.int64)
        out = np.empty((3, _PAIRS + parent.n), np.int32)
        while cursor[0] < len(u):
            count = _member_pairs(self._members, self._starts, (u, v, estimates), known, cursor, out)
            edge = out[0, :count]
            np.maximum.at(levels, edge, parent.exact(out[1, :count], out[2, :count], estimates[edge]))
        return levels

    def sharper(self) -> Source:
        parent, labels = self._given
        return Contracted.of(parent.sharper(), labels, self.n)

    @property
    def stored_bytes(self) -> int:
        return self.n * (self.n - 1) // 2 * self.dtype.itemsize

    def store(self, runtime: Runtime, band: slice | None = None) -> Stored:
        """Compute the condensed matrix, or a band of its rows, in one pass over the parent."""
        low, high = (0, self.n) if band is None else (band.start, band.stop)
        matrix = np.empty((high - low) * (2 * self.n - low - high - 1) // 2, self.dtype)
        stored = Stored(matrix, n=self.n, band=band) if self.slack is None else StoredEstimates(matrix, self, band)
        parent, label = self.parent, f"Contracting to {self.n:,} clusters"
        if parent.is_computed and parent.n == self.n and not runtime.workers:
            _copy(parent, stored.offsets, matrix, runtime)
            return stored
        runtime.map(lambda part: matrix[part].fill(-np.inf), spans(len(matrix), 2**22), "Reserving memory")
        if not (parent.is_computed or isinstance(parent, Stored)):
            work = partial(maxima.of_chunk, parent, self._labels)
            for found in parent.each(work, parent.jobs(self._by_label), label, runtime):
                maxima.scatter(*found, (low, high), stored.offsets, matrix)
            return stored
        step = (high - low) // min(8, 2 * runtime.threads - 1) + 1
        stripes = [(start, min(start + step, high), threading.Lock()) for start in range(low, high, step)]

        def fold(job: Job, found: Array) -> None:
            for start, stop, lock in stripes:
                if start <= job.rows[-1] and stop > min(job.rows[0], job.start):
                    with lock:
                        maxima.fold(found, job, start, stop, stored.offsets, matrix)

        jobs = [job for job in self.jobs() if job.rows[-1] >= low]
        deque(self.each(self._maxima, jobs, label, runtime, then=fold), 0)
        return stored

    def bands(self, room: float) -> list[slice]:
        """Runs of rows to `store` one after the other, each in about so many bytes."""
        ends = (row_offsets(self.n) + self.n) * self.dtype.itemsize
        cuts = np.unique(ends.searchsorted(np.arange(0, ends[-1], room))).tolist()
        return list(map(slice, cuts, [*cuts[1:], self.n], strict=True))


def _copy(source: Source, offsets: Array, matrix: Array, runtime: Runtime) -> None:
    def copy(job: Job) -> None:
        for tile in source.tiles(job):
            maxima.copy_tile(tile, offsets, matrix)

    # A small source goes in low bands, which waste less below the diagonal.
    everyone = np.arange(source.n, dtype=np.int32)
    low = spans(source.n, min(128, source.n // 8 + 8) if source.cost > 20 else 128)
    bands = [Job(everyone[part], 0, source.n) for part in low] if source.n <= 4096 else source.jobs()
    if source.n**2 * source.cost <= _ONE_THREAD:
        deque(map(copy, bands), 0)
    else:
        runtime.map(copy, bands, "Computing distances")


def stored_copy(source: Source, runtime: Runtime) -> Stored:
    """All the values of an exact source, in memory."""
    if source.n <= 64 or source.n**2 * source.cost <= _ONE_BLOCK:
        everyone = np.arange(source.n, dtype=np.int32)
        return Stored(source.block(everyone, everyone))
    if source.is_computed and not runtime.workers:
        matrix = np.empty(source.n * (source.n - 1) // 2, source.dtype)
        _copy(source, (stored := Stored(matrix, n=source.n)).offsets, matrix, runtime)
    else:
        stored = Contracted.of(source, np.arange(source.n, dtype=np.int32), source.n).store(runtime)
    stored.bytes = stored.values.nbytes
    return stored


class StoredEstimates(Stored):
    """Contracted estimates. A true level is found by descending, through the estimates that could be the largest."""

    is_exact = False
    slack: Array

    def __init__(self, matrix: Array, origin: Contracted, band: slice | None) -> None:
        super().__init__(matrix, n=origin.n, band=band)
        self.parent, self.slack = origin, np.asarray(origin.slack)

    def exact(self, u: Array, v: Array, estimates: Array) -> Array:
        return self.parent.exact(u, v, estimates)

    def estimate_above(self, level: float) -> float:
        return self.parent.estimate_above(level)

    def level_below(self, estimates: Array) -> Array:
        return self.parent.level_below(estimates)

    def sharper(self) -> Source:
        return self.parent.sharper()
