"""Number names in order of first appearance, a batch at a time.

Polars' own categorical type takes several times as long for a million names.
"""

from collections.abc import Sequence

import numpy as np
import polars as pl

from ..engine.arrays import Array
from ..engine.interning import intern
from ..errors import InputError
from ..forks import polars_in_doubt


class Packed:
    """Columns of names without nulls, row by row, in the form that the kernel reads. Any thread may make one."""

    def __init__(self, *columns: pl.Series) -> None:
        self.width, self.names = len(columns), pl.concat(columns)
        if polars_in_doubt():
            encoded = [name.encode() for name in self.names]
            text, lengths = b"".join(encoded), np.fromiter(map(len, encoded), np.int64)
        else:
            text, lengths = self.names.str.join("").cast(pl.Binary).item(), self.names.str.len_bytes().to_numpy()
        tags, sizes = (self.names.hash().to_numpy() >> 33).view(np.int64), lengths.astype(np.int64)
        #: The hash, the first byte and the size of each name.
        self.places = [
            np.column_stack(np.split(values, self.width)).ravel() for values in (tags, sizes.cumsum() - sizes, sizes)
        ]
        self.text = np.frombuffer(text + bytes(16 - len(text) % 8), "<u8")


class Register:
    """The names seen so far.

    Examples
    --------
    >>> register = Register()
    >>> register.positions(Packed(pl.Series(["b", "a"]), pl.Series(["c", "b"]))).tolist(), register.names.to_list()
    ([[0, 1], [2, 0]], ['b', 'c', 'a'])
    """

    def __init__(self, names: Sequence[str] | pl.Series = ()) -> None:
        self._parts, self._count, self._used = [pl.Series(dtype=pl.String)], 0, 0
        self._slots, self._store = np.empty(0, np.int64), np.empty(0, np.uint64)
        if len(names):
            self.positions(Packed(pl.Series(values=names, dtype=pl.String)))

    @property
    def names(self) -> pl.Series:
        self._parts = [pl.concat(self._parts, rechunk=True)]
        return self._parts[0]

    def positions(self, batch: Packed) -> Array:
        """The position of each name, in the shape of the columns. New names go to the end."""
        most, words = self._count + len(batch.names), self._used + 3 * len(batch.names) + len(batch.text) + 3
        if words >= 2**32:
            raise InputError("the names take more than 32GB")
        if len(self._store) < words:
            self._store = np.concatenate([self._store[: self._used], np.empty(words, np.uint64)])
        if 3 * len(self._slots) <= 4 * most:
            self._spread(1 << (2 * most).bit_length())
        table = self._slots, self._store, self._used, self._count
        positions, new, self._used = intern(*batch.places, batch.text, *table)
        if len(new):
            rows, columns = np.divmod(new, batch.width)
            # The sum is a copy, which lets the rest of the batch be freed.
            self._parts.append(batch.names.gather(columns * (len(batch.names) // batch.width) + rows) + "")
            self._count += len(new)
        return positions.reshape(-1, batch.width)

    def _spread(self, size: int) -> None:
        """Move the entries to a larger table."""
        waiting, self._slots = self._slots[self._slots >= 0], np.full(size, -1, np.int64)
        slots = waiting >> 32
        while len(waiting):
            slots &= size - 1
            free = self._slots[slots] < 0
            self._slots[slots[free]] = waiting[free]
            beaten = self._slots[slots] != waiting
            waiting, slots = waiting[beaten], slots[beaten] + 1
