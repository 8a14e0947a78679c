"""Number names in order of first appearance, a batch at a time.

Polars' own categorical type takes several times as long for a million names.
"""

import itertools
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.lib.stride_tricks import sliding_window_view

from ..engine.arrays import Array
from ..engine.warmup import stay_plain
from ..errors import InputError
from ..forks import polars_in_doubt
from ..prefixes import common_start
lazy from ..engine.interning import LOW_HALF, hash_names, intern, join_cells, locate_records, move_entries

#: Kernels read a text in words, and so up to this far beyond its end.
SPARE = bytes(8)
#: So few names are not worth compiling for, even if other kernels are loaded.
_FEW = 20_000


class Cells(NamedTuple):
    """Pieces of UTF-8 text, by their first bytes and their sizes in a larger one that ends with `SPARE`."""

    text: Array
    starts: Array
    sizes: Array

    @classmethod
    def of(cls, *columns: pl.Series) -> Cells:
        """Columns of text without nulls, row by row."""
        cells = pl.concat([*columns, pl.Series([SPARE.decode()])])
        if polars_in_doubt():
            encoded = [cell.encode() for cell in cells]
            text, sizes = b"".join(encoded), np.fromiter(map(len, encoded), np.int64)
        else:
            text, sizes = cells.str.join("").cast(pl.Binary).item(), cells.str.len_bytes().to_numpy().astype(np.int64)
        starts = sizes.cumsum()
        starts -= sizes
        places = (values[:-1].reshape(len(columns), -1).T.ravel() for values in (starts, sizes))
        return cls(np.frombuffer(text, np.uint8), *places)

    def joined(self, mark: int) -> Array:
        """The bytes of each cell, followed by a mark."""
        join_cells(*self, mark, joined := np.empty(self.sizes.sum() + len(self.sizes), np.uint8))
        return joined


class Register:
    """The names seen so far: in a dictionary while they are few, and then in the kernels' hash table.

    Examples
    --------
    >>> register = Register()
    >>> register.positions(Cells.of(pl.Series(["b", "a"]), pl.Series(["c", "b"]))).tolist(), register.names()
    ([0, 1, 2, 0], ['b', 'c', 'a'])
    """

    def __init__(self, names: Sequence[str] | pl.Series = ()) -> None:
        self._few: dict[bytes, int] = defaultdict(itertools.count().__next__)
        self._table: _Table | None = None
        if len(names):
            self.positions(Cells.of(pl.Series(values=names, dtype=pl.String)))

    def names(self, start: int = 0) -> list[str]:
        """Those from a position on."""
        return [name.decode() for name in list(self._few)[start:]] if self._table is None else self._table.names(start)

    def positions(self, cells: Cells) -> Array:
        """The position of each name. New names go to the end."""
        if self._table is None:
            if len(self._few) + len(cells.starts) < _FEW or stay_plain(len(cells.starts) // 2):
                pieces = map(slice, cells.starts.tolist(), (cells.starts + cells.sizes).tolist(), strict=True)
                return np.fromiter(map(self._few.__getitem__, map(cells.text.tobytes().__getitem__, pieces)), np.int32)
            known, self._table = pl.Series(self.names(), dtype=pl.String), _Table()
            self._table.positions(Cells.of(known))
        return self._table.positions(cells)


class _Table:
    def __init__(self) -> None:
        self._slots, self._store, self._tally = np.empty(0, np.int64), np.empty(0, np.int64), np.zeros(2, np.int64)
        #: The position and the record of the first name that has not been asked for.
        self._unread = 0, 0

    def names(self, start: int) -> list[str]:
        (count, used), (first, record) = self._tally.tolist(), self._unread
        first, record = (first, record) if first <= start else (0, 0)
        starts, sizes = np.empty((2, count - first), np.int64)
        locate_records(self._store, record, starts, sizes)
        self._unread, text = (count, used), self._store.view(np.uint8)
        text.setflags(write=False)
        # No UTF-8 text holds the byte 255.
        joined = Cells(text, starts[start - first :], sizes[start - first :]).joined(255)
        return str(joined.data, errors="surrogateescape").split("\udcff")[:-1]

    def positions(self, cells: Cells) -> Array:
        (count, used), size = self._tally.tolist(), len(cells.starts)
        if (words := used + 2 * size + int(cells.sizes.sum()) // 8) > LOW_HALF:
            raise InputError("the names take more than 32GB")
        if len(self._store) < words:
            store, self._store = self._store, np.empty(2 * words, np.int64)
            self._store[:used] = store[:used]
        # With few slots taken, the first that is tried is mostly the right one.
        if len(self._slots) <= (least := max(3 * count, 3 * (count + size) // 2)):
            slots, self._slots = self._slots, np.full(1 << least.bit_length(), -1, np.int64)
            move_entries(slots, self._slots)
        hash_names(*cells, hashes := np.empty(size, np.int64))
        intern(*cells, hashes, self._slots, self._store, self._tally, positions := np.empty(size, np.int32))
        return positions


def sorted_positions(names: pl.Series) -> Array:
    """`pl.Series.arg_sort`, several times faster where the eight bytes after a common start tell most names apart.

    >>> sorted_positions(pl.Series(["s_10", "s_", "s_123456789b", "s_é", "s_123456789a"])).tolist()
    [1, 0, 4, 2, 3]
    """
    text, starts, sizes = Cells.of(names)
    common = common_start(str(names.min()).encode(), str(names.max()).encode())
    words = sliding_window_view(text, 8).view(">u8")[starts + common, 0].astype(np.uint64)
    beyond = (8 * np.maximum(0, common + 8 - sizes)).astype(np.uint64)
    order = (keys := words >> beyond << beyond).argsort()
    keys.sort()
    alike = keys[1:] == keys[:-1]
    tied = np.flatnonzero(np.append(alike, False) | np.append(False, alike))
    order[tied] = order[tied][names.gather(order[tied]).arg_sort().to_numpy()]
    return order
