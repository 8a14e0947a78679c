"""A table in any container: its first rows, which tell what it is, and all its rows in batches."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import islice, zip_longest
from typing import Literal

from ..errors import InputError
from .batch import Batch
from .cells import MISSING, meant_as_number
from .request import listed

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
    def batches[Result](self, columns: Sequence[int], work: Callable[[Batch], Result]) -> Iterator[Result]:
        """Yield ``work(batch)`` for some columns of the rows below the header, in order."""

    @abstractmethod
    def count_rows(self, most: int) -> int:
        """The number of rows, the header included. Counting may stop once there are more than ``most``."""

    @cached_property
    def samples(self) -> list[list[str]]:
        """The first cells of each column."""
        columns = zip_longest(self.headings, *self.head[self.has_header :], fillvalue="")
        return [cells for _, *cells in islice(columns, len(self.headings))]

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
    middle_number = next(islice(filter(meant_as_number, filled), (len(filled) - 1) // 2, None), None)
    return "text" if middle_number is None else "numbers"
