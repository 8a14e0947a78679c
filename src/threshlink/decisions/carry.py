"""Cluster numbers that last from one run to the next.

All that a run must know of the earlier ones is, for each cut, the highest number ever given out. Nearly always that
is the highest number in the table. When it has been retired, the table says so in one more column, on every row: unlike
a file beside it, that survives being piped, copied, sorted and saved again by a spreadsheet.
"""

import os
import re
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from ..engine.arrays import Array
from ..errors import InputError
from ..inputs.register import Cells, Register
from .cuts import CUT_COLUMN, report
from .metadata import as_frame

STATE_COLUMN = "numbers_used"
_VERSION = 1
_STATE = re.compile(rf"v{_VERSION}( \S+:\d{{1,10}})+")
_HIGHEST = 2**31 - 1


class Numbered(NamedTuple):
    """A table of clusters: for each cut, every object's number, and the highest number ever given out."""

    what: str
    names: pl.Series
    numbers: dict[str, Array]
    used: dict[str, int]

    @classmethod
    def of(cls, source: Any, what: str = "the previous table") -> Numbered:
        """Check a file or a data frame that `cluster_table` made."""
        if isinstance(source, cls):
            return source
        what = os.fspath(source) if isinstance(source, str | os.PathLike) else what
        table = as_frame(source, what, carries_numbers)
        columns = {column.lower(): table[column] for column in reversed(table.columns)}
        cuts = [column.lower() for column in table.columns if CUT_COLUMN.fullmatch(column.lower())]
        if "name" not in columns or not cuts or table.is_empty():
            raise InputError(f"{what} is not a table of clusters, which has rows under columns such as name and at_5")
        names = columns["name"].cast(pl.String).fill_null("")
        numbers = {cut: _whole_numbers(columns[cut], names, what) for cut in cuts}
        stated = _read_state(columns[STATE_COLUMN], what) if STATE_COLUMN in columns else {}
        return cls(what, names, numbers, {cut: max(int(numbers[cut].max()), stated.get(cut, 0)) for cut in cuts})

    def check_cuts(self, cuts: Sequence[str]) -> None:
        if set(cuts) != set(self.numbers):
            raise InputError(
                f"{self.what} has the cuts {', '.join(self.numbers)}, but this run has {', '.join(cuts)}; "
                "numbers carry over only between the same cuts"
            )

    def rows_of(self, names: pl.Series) -> Array:
        """The row of each of some distinct names, or -1."""
        places = Register().positions(Cells.of(pl.concat([names, self.names])))[len(names) :]
        rows = np.full(len(names) + len(places), -1, np.int32)
        rows[places] = np.arange(len(places), dtype=np.int32)
        if np.count_nonzero(rows >= 0) < len(places):
            raise InputError(
                f"{self.what} has more than one row for {self.names.filter(self.names.is_duplicated())[0]!r}"
            )
        return rows[: len(names)]


def carries_numbers(column: str) -> bool:
    """Whether the next run reads a column of this name."""
    return column.lower() in ("name", STATE_COLUMN) or bool(CUT_COLUMN.fullmatch(column.lower()))


def _whole_numbers(column: pl.Series, names: pl.Series, what: str) -> Array:
    # pandas may have saved 1 as 1.0. But 1.000 could be a thousand.
    cells = column if column.dtype.is_integer() else column.cast(pl.String).str.strip_suffix(".0")
    values = cells.cast(pl.Int64, strict=False).fill_null(0).to_numpy()
    if not (good := (values >= 1) & (values <= _HIGHEST)).all():
        row = int(np.argmin(good))
        shown = "nothing" if column[row] is None else repr(column[row])
        raise InputError(f"{what} has {shown} for {names[row]!r} under {column.name}, where a cluster's number belongs")
    return values


def _read_state(column: pl.Series, what: str) -> dict[str, int]:
    used: dict[str, int] = {}
    for text in column.cast(pl.String).drop_nulls().unique().str.to_lowercase():
        if not _STATE.fullmatch(text):
            raise InputError(f"{what} has {text!r} under {STATE_COLUMN}: it is damaged, or from a later threshlink")
        for cut, number in (item.rsplit(":", 1) for item in text.split()[1:]):
            used[cut] = max(used.get(cut, 0), int(number))
    return used


def state_text(numbers: dict[str, Array], used: dict[str, int]) -> str | None:
    """What the next run cannot see from the numbers alone, if anything."""
    hidden = [f"{cut}:{used[cut]}" for cut in numbers if used[cut] > numbers[cut].max()]
    return " ".join([f"v{_VERSION}", *hidden]) if hidden else None


def overlaps(old: Array, new: Array) -> tuple[Array, Array, Array]:
    """Each pair of an old and a new number that some objects have, in order, and how many have it."""
    keys = old << 32 | new
    keys.sort()
    firsts = _run_starts(keys)
    return keys[firsts] >> 32, keys[firsts] & _HIGHEST, np.diff(firsts, append=len(keys))


def _run_starts(values: Array) -> Array:
    fresh = np.ones(len(values), np.bool_)
    np.not_equal(values[1:], values[:-1], out=fresh[1:])
    return np.flatnonzero(fresh)


def _inherit(old: Array, new: Array, count: int) -> Array:
    """The number that each of ``count`` new clusters inherits, or 0, from the labels of the objects in both runs."""
    old, new, shared = overlaps(old, new)
    firsts = _run_starts(old)
    # An old number goes to the part with most of its members; of equal parts, to the first.
    heirs = _HIGHEST - (np.maximum.reduceat(shared << 32 | (_HIGHEST - new), firsts) & _HIGHEST)
    oldest = np.full(count, _HIGHEST + 1)
    np.minimum.at(oldest, heirs, old[firsts])
    return oldest & _HIGHEST


def carry_over(previous: Numbered, names: pl.Series, labels: dict[str, Array]) -> Numbered:
    """Number fresh labels, which count from 0, after an earlier run."""
    previous.check_cuts(list(labels))
    rows = previous.rows_of(names)
    stayed = np.flatnonzero(rows >= 0)
    if not len(stayed):
        report(f"{previous.what} has none of these objects, so every cluster is new")
    rows, numbers, used = rows[stayed].astype(np.intp), {}, {}
    for cut, fresh in labels.items():
        number = _inherit(previous.numbers[cut].take(rows), fresh.take(stayed), fresh.max() + 1)
        new = np.flatnonzero(number == 0)
        used[cut] = previous.used[cut] + len(new)
        if used[cut] > _HIGHEST:
            raise InputError(f"{previous.what} has used up the numbers under {cut}, which end at {_HIGHEST:,}")
        number[new] = np.arange(previous.used[cut], used[cut]) + 1
        numbers[cut] = number.take(fresh)
    return Numbered("the table", names, numbers, used)
