"""Rows computed on demand, for the algorithms that go row by row when a source is too large to store."""

from collections.abc import Callable

import numpy as np

from .arrays import Array
from .runtime import Runtime, spans
from .source import Source, read_only

#: The offset of a row that is missing.
NOT_HELD = np.iinfo(np.int64).min
_MOST_GUESSES = 64


class Batches:
    """The latest rows, as a square matrix in which the others are missing.

    Many rows at once are much cheaper each, so it guesses which are wanted next, for as long as the guesses get used.
    """

    def __init__(self, source: Source, count: int, runtime: Runtime) -> None:
        self._source, self._runtime = source, runtime
        self._values, self._owners, self._next = np.empty((count, source.n)), np.full(count, source.n), 0
        self._offsets, self._guesses, self._left = np.full(source.n + 1, NOT_HELD), 1, source.n
        self.matrix = read_only(self._values.ravel()), self._offsets, 1.0, True

    def load(self, member: int, others: Array, urgency: Callable[[Array], Array]) -> None:
        """Compute the levels from an object to others, and from those for which ``urgency(those levels)`` is least."""
        used, self._left = self._left - len(others), len(others)
        self._guesses = min(max(1, 2 * used - 1), _MOST_GUESSES, len(self._values) // 2)
        self._compute(np.array([member], np.int32), others)
        missing = self._offsets[others] == NOT_HELD
        values, wanted = urgency(self._values[self._next - 1, others])[missing], others[missing]
        if len(wanted) > self._guesses:
            near = np.flatnonzero(values <= np.partition(values, self._guesses)[self._guesses])
            wanted = wanted[near[np.argsort(values[near], kind="stable")[: self._guesses]]]
        if len(wanted):
            self._compute(wanted, others)

    def _compute(self, members: Array, others: Array) -> None:
        places = (self._next + np.arange(len(members))) % len(self._values)
        self._offsets[self._owners[places]] = NOT_HELD
        self._owners[places], self._offsets[members], self._next = members, places * self._source.n, places[-1] + 1

        def compute(part: slice) -> None:
            self._values[places[:, None], others[part]] = self._source.block(members, others[part])

        width = self._source.width * self._source.tiles_per_job
        self._runtime.map(compute, spans(len(others), width), "Computing rows")
