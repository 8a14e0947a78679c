"""Number names in order of first appearance, a batch at a time.

Polars' own categorical type takes several times as long for a million names, because it looks them up one by one.
Nothing here needs Polars' threads, so it works in a forked process.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ..engine.arrays import Array

_FREE = -1
#: Slots for each name. With few of them taken, nearly every name is found at the first try.
_ROOM = 4


class Register:
    """A hash table of names, searched with whole arrays.

    Examples
    --------
    >>> register = Register()
    >>> register.positions(pl.Series(["b", "a"]), pl.Series(["c", "b"])).tolist(), register.names.to_list()
    ([[0, 1], [2, 0]], ['b', 'c', 'a'])
    """

    def __init__(self, names: Sequence[str] | pl.Series = ()) -> None:
        self._start(pl.Series(values=names, dtype=pl.String), seed=0)

    def _start(self, names: pl.Series, seed: int) -> None:
        self.names, self._seed = names.clear(), seed
        self._hashes = np.zeros(1, np.uint64)  # one more than there are names, so that _FREE is a valid index
        self._slots = np.full(1, _FREE, np.int32)
        self._append(names, names.hash(seed).to_numpy())

    def positions(self, *columns: pl.Series) -> Array:
        """The position of each name in columns without nulls. New names go to the end, row by row."""
        known, width = self.names, len(columns)
        hashes = np.column_stack([column.hash(self._seed).to_numpy() for column in columns]).ravel()
        positions = self._find(hashes)
        if len(new := np.flatnonzero(positions == _FREE)):
            firsts = new[pl.Series(hashes[new]).arg_unique().to_numpy()]
            names = pl.concat(columns).gather(firsts % width * len(columns[0]) + firsts // width)
            self._append(names + "", hashes[firsts])  # the sum is a copy, which lets the rest of the batch be freed
            positions[new] = self._find(hashes[new])
        positions = positions.reshape(-1, width)
        found = (self.names.gather(side.astype(np.uint32)) for side in positions.T)
        if all((names == column).all() for names, column in zip(found, columns, strict=True)):
            return positions
        self._start(known, self._seed + 1)  # two names had one hash
        return self.positions(*columns)

    def _find(self, hashes: Array) -> Array:
        mask = len(self._slots) - 1
        slots = hashes.view(np.int64) & mask
        positions = self._slots.take(slots)
        lost = np.flatnonzero((self._hashes.take(positions) != hashes) & (positions != _FREE))
        while len(lost):
            slots[lost] = tried = (slots[lost] + 1) & mask
            positions[lost] = found = self._slots.take(tried)
            lost = lost[(self._hashes.take(found) != hashes[lost]) & (found != _FREE)]
        return positions

    def _append(self, names: pl.Series, hashes: Array) -> None:
        placed = len(self.names)
        self.names = pl.concat([self.names, names], rechunk=True)
        self._hashes = np.concatenate([self._hashes[:-1], hashes, self._hashes[-1:]])
        if len(self._slots) < _ROOM * len(self.names):
            self._slots, placed = np.full(1 << (_ROOM * len(self.names)).bit_length(), _FREE, np.int32), 0
        waiting = np.arange(placed, len(self.names), dtype=np.int32)
        slots = self._hashes[placed:-1].view(np.int64)
        while len(waiting):
            slots = slots & (len(self._slots) - 1)
            free = self._slots.take(slots) == _FREE
            self._slots[slots[free]] = waiting[free]
            beaten = self._slots.take(slots) != waiting
            waiting, slots = waiting[beaten], slots[beaten] + 1
