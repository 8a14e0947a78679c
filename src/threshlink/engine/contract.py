"""The complete-linkage levels between clusters, as a source of tiles in their own right."""

import threading
from collections import deque
from collections.abc import Iterator
from functools import partial

import numpy as np

from .arrays import Array
from .intrinsics import greater, prefetch
from .jit import kernel
from .runtime import Runtime, spans
from .source import Derived, Job, Selection, Source, Tile, as_tile, read_only
from .stored import Stored

_STRIP = 32768
_PAIRS = 2**17
_PARTIAL_VALUES = 2**19


@kernel
def _reduce(
    tile: Tile, labels: Array, column_labels: Array, first_row: int, first_column: int, far: Array, out: Array
) -> None:
    """Raise ``out`` to the maxima of a tile whose rows come cluster by cluster, each in ascending order.

    The maximum over a cluster's rows vectorises, so the scatter by column is paid once per cluster.
    """
    values, offsets, rows, start, stop, sign = tile
    head = 0
    while head < len(rows):
        label, tail = labels[rows[head]], head + 1
        while tail < len(rows) and labels[rows[tail]] == label:
            tail += 1
        target = out[label - first_row]
        for low in range(max(start, rows[head] + 1), stop, len(far)):
            width = min(len(far), stop - low)
            for at in range(width):
                far[at] = -np.inf
            for r in range(head, tail, 2):  # two streams from memory are quicker than one
                partner = min(r + 1, tail - 1)
                skip, both = min(max(0, rows[r] + 1 - low), width), min(max(0, rows[partner] + 1 - low), width)
                one, strip = values[offsets[r] + low + skip :], far[skip:both]
                for at in range(len(strip)):
                    strip[at] = greater(strip[at], sign * one[at])
                one, other, strip = one[len(strip) :], values[offsets[partner] + low + both :], far[both:width]
                for at in range(len(strip)):
                    strip[at] = greater(strip[at], greater(sign * one[at], sign * other[at]))
            columns = column_labels[low : low + width]
            for at in range(width):
                column = np.uint64(columns[at] - first_column)
                target[column] = greater(target[column], far[at])
        head = tail


@kernel
def _fold(partial: Array, job: Job, low: int, high: int, offsets: Array, matrix: Array) -> None:
    """Raise the rows ``low`` to ``high`` of a condensed matrix to a job's maxima, from both sides of the diagonal."""
    rows, start, stop = job
    first, last = rows[0], rows[-1]
    for row in range(max(first, low), min(last + 1, high)):
        begin = min(max(start, row + 1), stop)
        source, target = partial[row - first, begin - start : stop - start], matrix[offsets[row] + begin :]
        for at in range(len(source)):
            target[at] = greater(target[at], source[at])
    for row in range(max(start, low), min(stop, last, high)):
        ahead = offsets[min(row + 4, last)]
        for column in range(first, last + 8, 8):
            prefetch(matrix, ahead + column)
        begin = max(first, row + 1)
        source, target = partial[begin - first :, row - start], matrix[offsets[row] + begin :]
        for at in range(len(source)):
            target[at] = greater(target[at], source[at])


def _contract_chunk(source: Source, labels: Array, job: Job) -> tuple[Array, Array, Array]:
    """The clusters that a job's rows and columns meet, and the maxima between them."""
    (rows, row_place), (columns, column_place) = (
        np.unique(side, return_inverse=True) for side in (labels[job.rows], labels[job.start : job.stop])
    )
    places, maxima = np.zeros((2, len(labels)), np.int32), np.full((len(rows), len(columns)), -np.inf, source.dtype)
    places[0, job.rows], places[1, job.start : job.stop] = row_place, column_place
    for tile in source.tiles(job):
        _reduce(tile, places[0], places[1], 0, 0, np.empty(_STRIP), maxima)
    return rows, columns, maxima


@kernel
def _scatter(rows: Array, columns: Array, maxima: Array, offsets: Array, matrix: Array) -> None:
    """Raise a condensed matrix to the maxima between any clusters. The label after its last drops out."""
    for r in range(len(rows)):
        for c in range(len(columns)):
            low, high = min(rows[r], columns[c]), max(rows[r], columns[c])
            if low < high < len(offsets):
                matrix[offsets[low] + high] = greater(matrix[offsets[low] + high], maxima[r, c])


@kernel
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
    so that its tiles contract to whole tiles. Of a stored one, a cluster's rows show only the pairs above the diagonal:
    until `store` joins both sides, those maxima are lower bounds.
    """

    is_computed = False

    def __init__(self, parent: Source, labels: Array, n: int) -> None:
        self._given = parent, labels
        sizes = np.bincount(labels, minlength=n + 1)[:n]
        self._starts = np.append(0, np.cumsum(sizes))
        self._by_label = np.argsort(labels, kind="stable").astype(np.int32)
        members = self._by_label[: self._starts[-1]]
        if not isinstance(parent, Stored):
            parent, labels = Selection(parent, members), labels[members]
            members = np.arange(len(members), dtype=np.int32)
        super().__init__(n, parent)
        self._members, self._labels = members, labels
        self.is_exact = parent.is_exact and parent.is_computed
        if parent.slack is not None:
            self.slack = np.maximum.reduceat(parent.slack[members], self._starts[:-1])

    @classmethod
    def of(cls, source: Source, labels: Array, n: int) -> "Contracted":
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
        height = min(len(rows_in), self.height)
        for part in spans(len(rows_in), height):
            for strip in spans(len(columns_in), self.height * self.width // height):
                block = self.parent.block(rows_in[part], columns_in[strip])
                labels = np.concatenate([row_place[part], column_place[strip]], dtype=np.int32)
                tile = as_tile(block, np.arange(len(block), dtype=np.int32), len(block))
                _reduce(tile, labels, labels, 0, 0, np.empty(_STRIP), out)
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

    def maxima(self, job: Job) -> Array:
        """The maxima that the rows of a run of clusters show. A last column takes the dropped objects."""
        rows = self._members[self._starts[job.rows[0]] : self._starts[job.rows[-1] + 1]]
        columns = self._starts[[job.start, job.stop]].tolist() if self.parent.is_computed else (0, self.parent.n)
        out, far = np.full((len(job.rows), job.stop - job.start + 1), -np.inf, self.dtype), np.empty(_STRIP)
        for tile in self.parent.tiles(Job(rows, *columns)):
            _reduce(tile, self._labels, self._labels, int(job.rows[0]), job.start, far, out)
        return out

    def tiles(self, job: Job) -> Iterator[Tile]:
        yield as_tile(self.maxima(job), job.rows, job.start)._replace(stop=job.stop)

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

    def store(self, runtime: Runtime) -> Stored:
        """Compute the whole condensed matrix, in one pass over the parent."""
        matrix = np.empty(self.n * (self.n - 1) // 2, self.dtype)
        runtime.map(lambda part: matrix[part].fill(-np.inf), spans(len(matrix), 2**22), "Reserving memory")
        stored = Stored(matrix, n=self.n) if self.slack is None else StoredEstimates(matrix, self)
        stripes = [(part, threading.Lock()) for part in spans(self.n, self.n / min(8, 2 * runtime.threads - 1) + 1)]

        def fold(job: Job, maxima: Array) -> None:
            for part, lock in stripes:
                if part.start <= job.rows[-1] and part.stop > min(job.rows[0], job.start):
                    with lock:
                        _fold(maxima, job, part.start, part.stop, stored.offsets, matrix)

        (parent, labels), label = self._given, f"Contracting to {self.n:,} clusters"
        if parent.is_computed or isinstance(parent, Stored):
            deque(self.each(self.maxima, self.jobs(), label, runtime, then=fold), 0)
        else:
            for maxima in parent.each(
                partial(_contract_chunk, parent, labels), parent.jobs(self._by_label), label, runtime
            ):
                _scatter(*maxima, stored.offsets, matrix)
        return stored


def stored_copy(source: Source, runtime: Runtime) -> Stored:
    """All the values of a source, in memory."""
    if source.n <= source.height:
        return Stored.of(source)
    return Contracted.of(source, np.arange(source.n, dtype=np.int32), source.n).store(runtime)


class StoredEstimates(Stored):
    """Contracted estimates. A true level is found by descending, through the estimates that could be the largest."""

    is_exact = False
    slack: Array

    def __init__(self, matrix: Array, origin: Contracted) -> None:
        super().__init__(matrix, n=origin.n)
        self.parent, self.slack = origin, np.asarray(origin.slack)

    def exact(self, u: Array, v: Array, estimates: Array) -> Array:
        return self.parent.exact(u, v, estimates)

    def estimate_above(self, level: float) -> float:
        return self.parent.estimate_above(level)

    def level_below(self, estimates: Array) -> Array:
        return self.parent.level_below(estimates)

    def sharper(self) -> Source:
        return self.parent.sharper()
