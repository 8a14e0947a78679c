"""Some rows of a sheet: in a Polars frame, or still in the bytes of a large text file."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from ..engine.arrays import Array
from ..errors import InputError
from ..inputs.register import Cells
from .cells import as_column, numbers, numbers_in
lazy from ..engine.marks import marked, pick_cells

_LINE_END, _QUOTE = b'\n"'
#: Whether a byte is surely neither the first nor the last of any kind of space.
_VISIBLE = ~np.isin(np.arange(256), [*range(33), *b"\xc2\xe1\xe2\xe3", *range(0x80, 0xB0)])


def _trimmed(cells: Cells) -> bool:
    """Whether surely no cell is empty or has spaces around it. This is many times quicker than stripping them."""
    text, starts, sizes = cells
    return bool(sizes.all()) and all(_VISIBLE.take(text.take(edge)).all() for edge in (starts, starts + sizes - 1))


@dataclass(frozen=True)
class Batch(ABC):
    """Cells of several columns come row by row."""

    #: Where each row was before any were dropped, and the words for such a place and for a column.
    origins: Array
    describe: Callable[[int], str]
    title: Callable[[int], str]
    decimal_comma: bool

    def __len__(self) -> int:
        return len(self.origins)

    @abstractmethod
    def keep(self, rows: Array) -> Self:
        """The rows that a mask chooses."""

    @abstractmethod
    def cells(self, columns: Sequence[int]) -> Cells:
        """The cells as they are written."""

    @abstractmethod
    def _column(self, column: int) -> pl.Series:
        """The same for one column, with null where it is empty."""

    @abstractmethod
    def _numbers(self, columns: Sequence[int]) -> Array:
        """A matrix, with NaN for a missing value."""

    def place(self, row: int, column: int) -> str:
        return f"{self.describe(int(self.origins[row]))}, column {self.title(column)!r}"

    def text(self, column: int) -> pl.Series:
        """A column without spaces around its cells, and null where it is blank."""
        cells = self._column(column).str.strip_chars()
        return cells.replace("", None) if cells.str.len_bytes().min() == 0 else cells

    def names(self, column: int) -> pl.Series:
        """`text` of a column that must not be blank."""
        if (names := self.text(column)).has_nulls():
            raise InputError(f"{self.place(names.is_null().arg_true()[0], column)}: the name is missing")
        return names

    def name_cells(self, columns: Sequence[int]) -> Cells:
        """The `names` of some columns."""
        return cells if _trimmed(cells := self.cells(columns)) else Cells.of(*map(self.names, columns))

    def numbers(self, columns: Sequence[int], needed: bool = True, advice: str = "") -> Array:
        """A matrix of some columns. A missing value is an error if all are needed, and otherwise NaN."""
        values = self._numbers(columns)
        if needed and values.size and np.isnan(values.min()):
            row, column = np.argwhere(np.isnan(values))[0]
            raise InputError(f"{self.place(row, columns[column])}: the value is missing{advice}")
        return values


@dataclass(frozen=True)
class Framed(Batch):
    """The frame's columns are named by their indices."""

    frame: pl.DataFrame

    def keep(self, rows: Array) -> Self:
        return self if rows.all() else replace(self, frame=self.frame.filter(rows), origins=self.origins[rows])

    def cells(self, columns: Sequence[int]) -> Cells:
        return Cells.of(*self.frame[list(map(str, columns))].cast(pl.String).fill_null(""))

    def _column(self, column: int) -> pl.Series:
        return self.frame[str(column)].cast(pl.String)

    def _numbers(self, columns: Sequence[int]) -> Array:
        chosen = self.frame[list(map(str, columns))]
        if all(dtype.is_numeric() or dtype == pl.Boolean for dtype in set(chosen.dtypes)):
            return chosen.cast({pl.Decimal: pl.Float64, pl.Boolean: pl.UInt8}).to_numpy()
        cells, rows = pl.concat(map(self._column, columns)), len(self)
        values = numbers(cells, self.decimal_comma, lambda at: self.place(at % rows, columns[at // rows]))
        return values.reshape(len(columns), rows).T


@dataclass(frozen=True)
class Located(Batch):
    """Lines that all have the same number of cells, and no marks within quotes. Kernels read them where they lie."""

    block: Array
    mark: int
    #: For each row and column, the first byte of its cell and the byte after it.
    starts: Array
    ends: Array

    @classmethod
    def of(cls, block: bytes, mark: int, width: int, *common: object) -> Self | None:
        """None unless the lines are like that, and each starts with something that is surely not blank."""
        if not block.endswith(b"\n"):
            return None
        text, marks, rows = marked(block, mark)
        if len(marks) != rows * width + 1 or (text[marks[::width]] != _LINE_END).any():
            return None
        starts, ends = (marks[:-1] + 1).reshape(rows, width), marks[1:].reshape(rows, width)
        if b'"' in block:
            quoted = (text.take(starts) == _QUOTE) & (text.take(ends - 1) == _QUOTE) & (ends - starts > 1)
            if 2 * np.count_nonzero(quoted) != np.count_nonzero(text == _QUOTE):
                return None
            starts, ends = starts + quoted, ends - quoted
        if not _VISIBLE.take(text[starts[:, 0]]).all() or (starts[:, 0] == ends[:, 0]).any():
            return None
        return cls(np.arange(rows), *common, text, mark, starts, ends)  # type: ignore[arg-type, call-arg]

    def keep(self, rows: Array) -> Self:
        if rows.all():
            return self
        return replace(self, origins=self.origins[rows], starts=self.starts[rows], ends=self.ends[rows])

    def cells(self, columns: Sequence[int]) -> Cells:
        starts, sizes = np.empty((2, len(self) * len(columns)), np.int64)
        pick_cells(self.starts, self.ends, np.array(columns, np.int64), starts, sizes)
        return Cells(self.block, starts, sizes)

    def text(self, column: int) -> pl.Series:
        return self._column(column) if _trimmed(self.cells([column])) else super().text(column)

    def _column(self, column: int) -> pl.Series:
        return as_column(self.cells([column]).joined(self.mark).data, self.mark, pl.String)

    def _numbers(self, columns: Sequence[int]) -> Array:
        def place(at: int) -> str:
            return self.place(at // len(columns), columns[at % len(columns)])

        text, count = self.cells(columns).joined(self.mark), len(self) * len(columns)
        return numbers_in(text.data, self.mark, count, self.decimal_comma, place, large=True).reshape(-1, len(columns))
