"""What the passes need of their input: "give me this tile of levels"."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, NamedTuple

import numpy as np

from .arrays import Array, UnusableValue
from .runtime import Runtime, Then, spans

_FLOAT32, _FLOAT64 = np.dtype(np.float32), np.dtype(np.float64)


class Tile(NamedTuple):
    """The level between ``rows[r]`` and the object ``j`` is ``sign * values[offsets[r] + j]``.

    That holds for ``start <= j < stop`` above the diagonal, that is, where ``j > rows[r]``.
    """

    values: Array
    offsets: Array
    rows: Array
    start: int
    stop: int
    sign: float
    #: A level above this is unusable.
    top: float = np.inf


class Job(NamedTuple):
    """A piece of a pass: some rows, against the columns from ``start`` to ``stop``."""

    rows: Array
    start: int
    stop: int


Work = Callable[[Job], Any]


def read_only(array: Array) -> Array:
    """A view that kernels see as the same type whether or not the user's array can be written."""
    view = array.view(np.ndarray)
    view.setflags(False)
    return view


def float_for(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The narrowest floating-point type of the kernels that holds every value of a type."""
    return _FLOAT32 if dtype.itemsize <= 2 or dtype.char == "f" else _FLOAT64


def as_tile(block: Array, rows: Array, start: int) -> Tile:
    width = block.shape[1]
    return Tile(read_only(block.ravel()), np.arange(len(rows)) * width - start, rows, start, start + width, 1.0)


class Source:
    """The levels between ``n`` objects. Positions are int32.

    A source may give cheap *estimates* instead. They are lower bounds on a scale of their own, and they only filter:
    whatever decides a merge comes from `exact`.
    """

    #: A floating-point type that holds the values exactly.
    dtype: np.dtype[Any] = _FLOAT64
    #: Whether tiles hold true levels.
    is_exact = True
    #: For estimates, the truth is less than ``estimate + slack[i] + slack[j]``.
    slack: Array | None = None
    #: Whether tiles cost the same in any order of the objects.
    is_computed = True
    #: Whether a tile costs so much that a small matrix is better stored than computed twice.
    is_dear = False
    #: About how many nanoseconds a computed value takes.
    cost = 10.0
    #: For distances, single linkage refuses any above this.
    top = np.inf
    #: The working memory that the source itself holds, and that a thread takes to read one of its chunks, if any.
    bytes = chunk_bytes = 0
    #: The rows and columns of a tile that stays in the cache, and the tiles in a job of a few hundredths of a second.
    height, width, tiles_per_job = 128, 1024, 8

    def __init__(self, n: int) -> None:
        self.n = n

    def block(self, rows: Array, columns: Array) -> Array:
        """A new matrix of the values between any rows and columns. For an object and itself, any number or inf."""
        raise NotImplementedError

    def blocks(self, rows: Array, strips: Iterable[Array]) -> Iterator[Array]:
        """`block` for each of some sets of columns, none larger than a tile. A block is valid only until the next."""
        return (self.block(rows, columns) for columns in strips)

    def tiles(self, job: Job) -> Iterator[Tile]:
        for part in spans(len(job.rows), self.height):
            rows = job.rows[part]
            starts = range(max(job.start, int(rows.min()) + 1), job.stop, self.width)
            strips = (np.arange(start, min(start + self.width, job.stop), dtype=np.int32) for start in starts)
            for start, block in zip(starts, self.blocks(rows, strips), strict=True):
                yield as_tile(block, rows, start)

    def jobs(self, order: Array | None = None) -> list[Job]:
        """Cover all pairs. A source that is not computed visits its rows in the given order."""
        rows, step = np.arange(self.n, dtype=np.int32), self.width * self.tiles_per_job
        return [
            Job(rows[part], start, min(start + step, self.n))
            for part in spans(self.n, self.height)
            for start in range(part.start, self.n, step)
        ]

    def each(self, work: Work, jobs: list[Job], label: str, runtime: Runtime, then: Then = None) -> Iterator[Any]:
        """Yield the result of each job in order, from wherever this source is best read.

        ``then`` takes each job and its result in this process, on any thread, and replaces the result.
        """
        if self.is_computed and runtime.workers:
            return runtime.each_from(runtime.workers.each(work, jobs), then, jobs, label)
        return runtime.each_then(work, then, jobs, label)

    def exact(self, u: Array, v: Array, estimates: Array) -> Array:
        """The true levels of pairs. One that is surely below its given estimate may come back as ``-inf``."""
        raise NotImplementedError

    def estimate_above(self, level: float) -> float:
        """A value that no estimate of a pair within the level exceeds."""
        return level

    def level_below(self, estimates: Array) -> Array:
        """For each value, a level that every pair with a higher estimate exceeds."""
        return estimates

    def sharper(self) -> Source:
        """The same levels with less slack, at more cost."""
        return self


class Blocks(Source):
    """Exact levels from any function of rows and columns, which checks its own values."""

    is_dear = True
    height, width, tiles_per_job = 256, 256, 4

    def __init__(self, n: int, between: Callable[[Array, Array], Array]) -> None:
        super().__init__(n)
        self._between = between

    def block(self, rows: Array, columns: Array) -> Array:
        block = np.ascontiguousarray(self._between(rows, columns), self.dtype)
        block[rows[:, None] == columns] = np.inf
        return block


class Derived(Source):
    """A source whose values come from another, on the same scale."""

    def __init__(self, n: int, parent: Source) -> None:
        super().__init__(n)
        self.parent = parent
        self.dtype, self.is_exact, self.is_dear = parent.dtype, parent.is_exact, parent.is_dear
        self.height, self.width, self.tiles_per_job = parent.height, parent.width, parent.tiles_per_job

    def each(self, work: Work, jobs: list[Job], label: str, runtime: Runtime, then: Then = None) -> Iterator[Any]:
        return self.parent.each(work, jobs, label, runtime, then)

    def estimate_above(self, level: float) -> float:
        return self.parent.estimate_above(level)

    def level_below(self, estimates: Array) -> Array:
        return self.parent.level_below(estimates)


class Selection(Derived):
    """Some objects of a computed source, in a given order."""

    def __init__(self, parent: Source, objects: Array) -> None:
        super().__init__(len(objects), parent)
        self._objects = objects
        self.slack = None if parent.slack is None else parent.slack[objects]

    def block(self, rows: Array, columns: Array) -> Array:
        return self.parent.block(self._objects[rows], self._objects[columns])

    def blocks(self, rows: Array, strips: Iterable[Array]) -> Iterator[Array]:
        return self.parent.blocks(self._objects[rows], (self._objects[columns] for columns in strips))

    def exact(self, u: Array, v: Array, estimates: Array) -> Array:
        return self.parent.exact(self._objects[u], self._objects[v], estimates)

    def sharper(self) -> Source:
        return Selection(self.parent.sharper(), self._objects)


def check(place: tuple[int, int]) -> None:
    """Raise if a kernel reports the place of an unusable value."""
    if place[0] >= 0:
        raise UnusableValue(*place)
