"""A table in any container: its first rows, which tell what it is, and all its rows in batches."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, TypeVar

import numpy as np
import polars as pl

from ..engine.arrays import Array
from ..errors import InputError
from .cells import MISSING, meant_as_number, numbers
from .request import listed

Result = TypeVar("Result")
Content = Literal["numbers", "text", "nothing"]


class Sheet(ABC):
    """Columns are known by their index.

    Attributes
    ----------
    head : list of list of str
        The first rows as text, the header included, without blank cells at their ends.
    headings : list of str
        One for each column, and blank where there is none.
    notes : list of str
        What the user should know about how the file was opened.
    """

    head: list[list[str]]
    has_header: bool
    headings: list[str]
    notes: list[str]
    decimal_comma = False

    @abstractmethod
    def batches(self, columns: Sequence[int], work: Callable[["Batch"], Result]) -> Iterator[Result]:
        """Yield ``work(batch)`` for some columns of the rows below the header, in order."""

    @abstractmethod
    def count_rows(self, most: int) -> int:
        """The number of rows, the header included. Counting may stop once there are more than ``most``."""

    @cached_property
    def samples(self) -> list[list[str]]:
        """The first cells of each column."""
        body = self.head[self.has_header :]
        return [[row[at] if at < len(row) else "" for row in body] for at in range(len(self.headings))]

    @cached_property
    def contents(self) -> list[Content]:
        """What each column holds for the most part, so that one mistyped number does not make it text."""
        return list(map(content_of, self.samples))

    def holding(self, content: Content) -> list[int]:
        return [at for at, found in enumerate(self.contents) if found == content]

    def title(self, column: int) -> str:
        """A column's heading, or else its number from 1."""
        return self.headings[column] or str(column + 1)

    @cached_property
    def _by_heading(self) -> dict[str, list[int]]:
        found: dict[str, list[int]] = {}
        for at, heading in enumerate(self.headings):
            for key in {heading, "\0" + simplified(heading)}:
                found.setdefault(key, []).append(at)
        return found

    def column(self, key: str | int) -> int:
        """The column with a heading, in any letter case, or else with a number from 1."""
        if isinstance(key, str) and (
            found := self._by_heading.get(key) or self._by_heading.get("\0" + simplified(key))
        ):
            if len(found) > 1:
                raise InputError(f"several columns are called {key!r}; choose by number")
            return found[0]
        if re.fullmatch("[0-9]{1,9}", str(key)) and 1 <= int(key) <= len(self.headings):
            return int(key) - 1
        known = listed([self.title(at) for at in range(len(self.headings))], 20)
        raise InputError(f"there is no column {key!r}; there are {known}")

    def columns(self, keys: Sequence[str | int]) -> list[int]:
        """Each `column`, where the name of a column of lists stands for all its items."""
        items: dict[str | int, list[int]] = {}
        for at, heading in enumerate(self.headings):
            if item := re.fullmatch(r"(.*)\[\d+\]", heading):
                items.setdefault(item[1], []).append(at)
        return [at for key in keys for at in items.get(key) or [self.column(key)]]


def simplified(heading: str) -> str:
    """A heading without what programs and people change: letter case and the marks between words."""
    return re.sub(r"[\s_.-]+", " ", heading).casefold()


def content_of(cells: Sequence[str]) -> Content:
    filled = [cell for cell in cells if cell.upper() not in MISSING]
    if not filled:
        return "nothing"
    return "numbers" if 2 * sum(map(meant_as_number, filled)) >= len(filled) else "text"


@dataclass(frozen=True)
class Batch:
    """Some rows of a sheet. The frame's columns are named by their indices."""

    sheet: Sheet
    frame: pl.DataFrame
    #: Where each row was before any were dropped, and the words for such a place.
    origins: Array
    describe: Callable[[int], str]
    #: False where it is known that no cell has spaces around it.
    padded: bool = True

    def __len__(self) -> int:
        return self.frame.height

    def keep(self, rows: Array) -> "Batch":
        return self if rows.all() else replace(self, frame=self.frame.filter(rows), origins=self.origins[rows])

    def as_text(self) -> "Batch":
        return replace(self, frame=self.frame.cast(pl.String))

    def place(self, row: int, column: int) -> str:
        return f"{self.describe(int(self.origins[row]))}, column {self.sheet.title(column)!r}"

    def place_among(self, columns: Sequence[int], at: int) -> str:
        """The place of a cell of `cells`."""
        return self.place(at % len(self), columns[at // len(self)])

    def cells(self, columns: Sequence[int]) -> pl.Series:
        """One column after the other, as they are written."""
        return pl.concat([self.frame[str(column)].cast(pl.String) for column in columns])

    def text(self, column: int) -> pl.Series:
        """A column without spaces around its cells, and null where it is blank."""
        cells = self.cells([column]).str.strip_chars() if self.padded else self.cells([column])
        return cells.replace("", None) if cells.str.len_bytes().min() == 0 else cells

    def names(self, column: int) -> pl.Series:
        """`text` of a column that must not be blank."""
        if (names := self.text(column)).has_nulls():
            raise InputError(f"{self.place(names.is_null().arg_true()[0], column)}: the name is missing")
        return names

    def numbers(self, columns: Sequence[int], needed: bool = True, advice: str = "") -> Array:
        """A matrix of some columns. A missing value is an error if all are needed, and otherwise NaN."""
        chosen = self.frame[list(map(str, columns))]
        if all(dtype.is_numeric() or dtype == pl.Boolean for dtype in set(chosen.dtypes)):
            values = chosen.cast({pl.Decimal: pl.Float64, pl.Boolean: pl.UInt8, pl.Int128: pl.Float64}).to_numpy()
        else:
            values = numbers(self.cells(columns), self.sheet.decimal_comma, lambda at: self.place_among(columns, at))
            values = values.reshape(len(columns), len(self)).T
        if needed and values.size and np.isnan(values.min()):
            row, column = np.argwhere(np.isnan(values))[0]
            raise InputError(f"{self.place(row, columns[column])}: the value is missing{advice}")
        return values
